//! The file that marks a directory as a recording, with its version and its run's clock.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::error::Result;
use crate::messages::Timing;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u64,
    /// Absent for the instant of arrival.
    time: Option<String>,
    time_unit: Option<String>,
    lateness_ns: i64,
}

#[derive(Deserialize)]
struct AnyVersion {
    version: u64,
}

pub(super) fn path(directory: &Path) -> PathBuf {
    directory.join("_recording.json")
}

pub(super) fn text(timing: &Timing) -> String {
    let (time, time_unit, lateness_ns) = match timing {
        Timing::Arrival => (None, None, 0),
        Timing::Payload { field, unit, lateness } => {
            (Some(field.clone()), unit.map(|unit| unit.to_string()), *lateness)
        }
    };
    let manifest = Manifest { version: VERSION, time, time_unit, lateness_ns };
    serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n"
}

pub(super) fn read(directory: &Path) -> Result<Timing> {
    let damaged = |detail: &dyn std::fmt::Display| {
        Problem::damaged("as a recording", format!("_recording.json: {detail}"))
    };
    let text = std::fs::read(path(directory))?;
    let AnyVersion { version } = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
    if version != VERSION {
        let cause = format!(
            "is a recording of version {version}, and this tracegate reads version {VERSION}; upgrade it"
        );
        return Err(Problem::Unsupported(cause).into());
    }
    let manifest: Manifest = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
    let unit = manifest.time_unit.map(|unit| unit.parse()).transpose().map_err(|error| damaged(&error))?;
    let lateness = manifest.lateness_ns.max(0);
    Ok(manifest.time.map_or(Timing::Arrival, |field| Timing::Payload { field, unit, lateness }))
}
