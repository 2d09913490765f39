//! Checkpoints for tests that choose when they are made.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tracegate_traces::recording::{Directory, Recording};

use super::{Demands, writer};
use crate::commands::watch::judge::Task;
use crate::error::Result;
use crate::program::Program;

/// Without the checks that can have no checkpoint.
pub(crate) fn without_hindrances(program: &Program) -> Program {
    let (demands, mut program) = (Demands::new(program, None), program.clone());
    let mut fits = demands.all().map(|demand| demand.reach.is_ok());
    program.properties.retain(|_| fits.next() == Some(true));
    program.scenarios.retain(|_| fits.next() == Some(true));
    program.metrics.retain(|_| fits.next() == Some(true));
    program
}

/// Makes the one that stands for the parts before `part`.
pub(crate) fn write(directory: &Directory, program: &Arc<Program>, part: u64, margin: i64) -> Result<()> {
    let recording = Recording::open(directory.path())?;
    let (timing, ties) = (recording.clock().0.clone(), recording.clock().1);
    let task = Task {
        program: program.clone(),
        is_judging: true,
        timing,
        ties,
        workers: 1,
        batch_size: None,
        cross_check: false,
    };
    writer::write(directory.path(), &task, part, margin, &AtomicBool::new(false))
}
