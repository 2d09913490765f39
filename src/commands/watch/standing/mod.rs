//! What lets a run stand for months: it is suspended and resumed, and its spec can be changed.
//!
//! The recording is the only source of verdicts. Resuming, reloading and `check` all give it to a new
//! [`Judge`](super::judge::Judge). Beside it lie the [`marks`] of what has been announced.

pub(super) mod marks;
pub(super) mod prints;
pub(super) mod reload;
pub(super) mod suspension;

use std::path::Path;
use std::sync::Arc;

use tracegate_traces::recording::Recording;

use super::board::Board;
use super::judge::{Judge, Task};
use crate::error::Result;
use crate::program::Program;
use crate::{Algorithm, Input, Options, ReadOptions, Run};

fn directory(input: &Input) -> Option<&Path> {
    let [path] = input.paths()[..] else { return None };
    Some(path).filter(|path| !input.is_merge() && !input.is_listed_file() && Recording::is_at(path))
}

/// Whether `input` is the recording of a run that can be resumed, and is to be read as that run read it.
pub(crate) fn is_resumable(input: &Input, reading: &ReadOptions) -> bool {
    let is_plain = !reading.include_late && reading.by.is_none() && reading.long.is_none();
    is_plain && directory(input).is_some_and(|path| Recording::open(path).is_ok_and(|it| it.is_resumable()))
}

/// How such a run stands. `position` is that of its recording among the inputs.
pub(crate) fn check(
    program: &Arc<Program>,
    (input, position): (&Input, usize),
    reading: &ReadOptions,
    options: &Options,
) -> Result<Vec<Run>> {
    let path = directory(input).expect("it is a recording");
    let recording = Recording::open(path)?;
    let (timing, ties) = recording.clock();
    let task = Task {
        program: program.clone(),
        is_judging: true,
        timing: timing.clone(),
        ties: reading.ties.or(ties),
        workers: options.workers(),
        batch_size: options.batch_size,
        cross_check: options.cross_check || options.algorithm == Algorithm::Naive,
    };
    let (mut judge, first) = Judge::of_recording(&task, (Board::mute(program), None), path, false)?;
    let parts = first..Recording::open(path)?.parts().end;
    for part in parts.clone() {
        options.report_progress((part - parts.start) as f64 / (parts.end - parts.start) as f64)?;
        judge.read(path, part..part + 1)?;
    }
    Ok(judge.suspend((&input.name(), position))?.0)
}
