//! The file that marks a directory as a recording, with its version and its run's clock.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::messages::Timing;
use crate::{Problem, Ties};

const VERSION: u64 = 2;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    version: u64,
    /// Absent for the instant of arrival.
    time: Option<String>,
    time_unit: Option<String>,
    lateness_ns: i64,
    /// These are absent from version 1, whose runs believed every stamp.
    max_jump_ns: Option<i64>,
    clock: Option<Clock>,
    ties: Option<StoredTies>,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Clock {
    Own,
    Shared,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredTies {
    Last,
    Each,
}

#[derive(Deserialize)]
struct AnyVersion {
    version: u64,
}

pub(super) fn path(directory: &Path) -> PathBuf {
    directory.join("_recording.json")
}

pub(super) fn text(timing: &Timing, ties: Option<Ties>) -> String {
    let ties = ties.map(|ties| match ties {
        Ties::Last => StoredTies::Last,
        Ties::Each => StoredTies::Each,
        _ => unreachable!("every rule for ties is named above"),
    });
    let mut manifest = Manifest { version: VERSION, ties, ..Manifest::default() };
    if let Timing::Payload { field, unit, lateness, max_jump, is_shared } = timing {
        (manifest.time, manifest.time_unit) = (Some(field.clone()), unit.map(|unit| unit.to_string()));
        (manifest.lateness_ns, manifest.max_jump_ns) = (*lateness, *max_jump);
        manifest.clock = Some(if *is_shared { Clock::Shared } else { Clock::Own });
    }
    serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n"
}

pub(super) fn read(directory: &Path) -> Result<(Timing, Option<Ties>)> {
    let damaged = |detail: &dyn std::fmt::Display| {
        Problem::damaged("as a recording", format!("_recording.json: {detail}"))
    };
    let text = std::fs::read(path(directory))?;
    let AnyVersion { version } = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
    if !(1..=VERSION).contains(&version) {
        let cause = format!(
            "is a recording of version {version}, and this tracegate reads versions 1 to {VERSION}; upgrade it"
        );
        return Err(Problem::Unsupported(cause).into());
    }
    let manifest: Manifest = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
    let unit = manifest.time_unit.map(|unit| unit.parse()).transpose().map_err(|error| damaged(&error))?;
    let lateness = manifest.lateness_ns.max(0);
    let (max_jump, is_shared) =
        (manifest.max_jump_ns.map(|jump| jump.max(0)), manifest.clock == Some(Clock::Shared));
    let timing = |field| Timing::Payload { field, unit, lateness, max_jump, is_shared };
    let ties = manifest.ties.map(|ties| match ties {
        StoredTies::Last => Ties::Last,
        StoredTies::Each => Ties::Each,
    });
    Ok((manifest.time.map_or(Timing::Arrival, timing), ties))
}
