//! The file that marks a directory as a recording, with its version and its run's clock.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::replace_file;
use crate::error::Result;
use crate::messages::Timing;
use crate::{Problem, Ties};

/// The version of a run that is neither resumable nor forgets ids, and that of one which is or does.
const PLAIN: u64 = 2;
pub(super) const LATEST: u64 = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) version: u64,
    /// Absent for the instant of arrival.
    time: Option<String>,
    time_unit: Option<String>,
    lateness_ns: i64,
    /// These are absent from version 1, whose runs believed every stamp.
    max_jump_ns: Option<i64>,
    clock: Option<Clock>,
    ties: Option<StoredTies>,
    /// These are from version 3 on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) resumable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) first_part: u64,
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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(super) fn path(directory: &Path) -> PathBuf {
    directory.join("_recording.json")
}

fn damaged(detail: impl std::fmt::Display) -> Problem {
    Problem::damaged("as a recording", format!("_recording.json: {detail}"))
}

impl Manifest {
    pub(super) fn new(timing: &Timing, ties: Option<Ties>) -> Self {
        let ties = ties.map(|ties| match ties {
            Ties::Last => StoredTies::Last,
            Ties::Each => StoredTies::Each,
            _ => unreachable!("every rule for ties is named above"),
        });
        let mut manifest = Self { version: PLAIN, ties, ..Self::default() };
        if let Timing::Payload { field, unit, lateness, max_jump, is_shared } = timing {
            (manifest.time, manifest.time_unit) = (Some(field.clone()), unit.map(|unit| unit.to_string()));
            (manifest.lateness_ns, manifest.max_jump_ns) = (*lateness, *max_jump);
            manifest.clock = Some(if *is_shared { Clock::Shared } else { Clock::Own });
        }
        manifest
    }

    pub(super) fn write(&self, directory: &Path) -> io::Result<()> {
        replace_file(&path(directory), |file| writeln!(file, "{}", serde_json::to_string_pretty(self)?))
    }

    pub(super) fn read(directory: &Path) -> Result<Self> {
        let text = std::fs::read(path(directory))?;
        let AnyVersion { version } = serde_json::from_slice(&text).map_err(damaged)?;
        if !(1..=LATEST).contains(&version) {
            let cause = format!(
                "is a recording of version {version}, and this tracegate reads versions 1 to {LATEST}; upgrade it"
            );
            return Err(Problem::Unsupported(cause).into());
        }
        Ok(serde_json::from_slice(&text).map_err(damaged)?)
    }

    pub(super) fn clock(&self) -> Result<(Timing, Option<Ties>)> {
        let unit = self.time_unit.as_ref().map(|unit| unit.parse()).transpose().map_err(damaged)?;
        let lateness = self.lateness_ns.max(0);
        let (max_jump, is_shared) =
            (self.max_jump_ns.map(|jump| jump.max(0)), self.clock == Some(Clock::Shared));
        let timing = |field| Timing::Payload { field, unit, lateness, max_jump, is_shared };
        let ties = self.ties.as_ref().map(|ties| match ties {
            StoredTies::Last => Ties::Last,
            StoredTies::Each => Ties::Each,
        });
        Ok((self.time.clone().map_or(Timing::Arrival, timing), ties))
    }
}
