//! The clock that a spec's `[live]` table asks for.

use tracegate_traces::messages::Timing;

use super::setup::invalid;
use crate::error::Result;
use tracegate_language::Live;

/// The default of `max_jump`, in nanoseconds: an hour.
const MAX_JUMP: i64 = 3_600_000_000_000;

pub(super) fn timing(live: &Live) -> Result<Timing> {
    if let Some(field) = &live.time {
        return Ok(Timing::Payload {
            field: field.clone(),
            unit: live.time_unit,
            lateness: live.lateness.unwrap_or_default().nanos(),
            max_jump: Some(live.max_jump.map_or(MAX_JUMP, |jump| jump.nanos())),
            is_shared: live.shares_clock,
        });
    }
    let keys = [
        ("lateness", live.lateness.is_some()),
        ("time_unit", live.time_unit.is_some()),
        ("max_jump", live.max_jump.is_some()),
        ("clock", live.shares_clock),
    ];
    match keys.into_iter().find(|(_, is_set)| *is_set) {
        Some((key, _)) => {
            invalid(format!("`{key}` under [live] needs `time`, the field that holds a message's time"))
        }
        None => Ok(Timing::Arrival),
    }
}
