//! The clock that a spec's `[live]` table asks for.

use tracegate_traces::messages::Timing;

use super::setup::invalid;
use crate::error::Result;
use crate::spec::Live;

pub(super) fn timing(live: &Live) -> Result<Timing> {
    match &live.time {
        Some(field) => {
            let lateness = live.lateness.unwrap_or_default().nanos();
            Ok(Timing::Payload { field: field.clone(), unit: live.time_unit, lateness })
        }
        None if live.lateness.is_some() || live.time_unit.is_some() => invalid(
            "`lateness` and `time_unit` under [live] need `time`, the field that holds a message's time",
        ),
        None => Ok(Timing::Arrival),
    }
}
