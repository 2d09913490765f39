//! Changing the spec of a run that goes on.
//!
//! A *successor* judges the recording by the new spec on a thread of its own, while the old spec still
//! judges what arrives. When it has only the latest part left to read, it is handed the intake.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use tracegate_sources::{Joining, Waker};
use tracegate_traces::recording::Directory;

use super::marks::Marks;
use crate::Spec;
use crate::commands::watch::board::Board;
use crate::commands::watch::checkpoint::Keeper;
use crate::commands::watch::ingest::{Ingest, Intake, Outlet};
use crate::commands::watch::judge::{Judge, Task};
use crate::commands::watch::setup::Setup;
use crate::commands::watch::{Event, lock};
use crate::error::{Error, Result};

/// Changes the spec of a run that can be resumed, from any thread.
#[derive(Clone)]
pub struct Reloader {
    specs: Sender<Result<Spec>>,
    waker: Waker,
}

impl Reloader {
    pub(in crate::commands::watch) fn new(waker: Waker) -> (Self, Receiver<Result<Spec>>) {
        let (specs, received) = channel();
        (Self { specs, waker }, received)
    }

    /// Has `spec` judge the recording, and then take over with [`Event::Reloaded`]. If it cannot,
    /// [`Event::NotReloaded`] says why, and the old spec goes on.
    pub fn reload(&self, spec: Spec) {
        self.offer(Ok(spec));
    }

    /// The same for a spec that may not even have been read.
    pub(crate) fn offer(&self, spec: Result<Spec>) {
        let _ = self.specs.send(spec);
        self.waker.wake();
    }
}

/// Dropping it calls the reload off.
pub(in crate::commands::watch) struct Successor {
    caught_up: Receiver<Result<()>>,
    handover: SyncSender<(Intake, Marks)>,
    is_called_off: Arc<AtomicBool>,
}

impl Successor {
    /// `task` is that of `judge`, which is at work.
    pub(in crate::commands::watch) fn start(
        spec: &Spec,
        task: &Task,
        judge: &Judge,
        intake: &mut Intake,
        outlet: &Outlet,
    ) -> Result<Self> {
        let mut setup = Setup::new(spec, task.is_judging)?;
        setup.keep_clock(&task.timing, task.ties);
        setup.keep_dashboard(&intake.presence.live);
        let keeper = intake.keeper.as_ref().expect("such a run has one");
        Keeper::admit(&mut setup, keeper.deletes()?)?;
        let history = keeper.history.clone();
        let joinings = intake.subscriptions.widen(&setup, &mut intake.listener, &judge.subscribed)?;
        let directory = intake.directory().clone();
        let task = Task { program: setup.program.clone(), ..task.clone() };
        let ((report, caught_up), (handover, handed)) = (sync_channel(1), sync_channel(1));
        let (is_called_off, waker) = (Arc::<AtomicBool>::default(), intake.listener.waker());
        let successor = Self { caught_up, handover, is_called_off: is_called_off.clone() };
        outlet.spawn(move |outlet| {
            let history = lock(&history);
            let outcome = catch_up(&task, joinings, &directory, outlet, &is_called_off);
            let caught =
                outcome.map_err(|error| report.send(Err(error))).ok().inspect(|_| drop(report.send(Ok(()))));
            waker.wake();
            let Some((mut judge, read)) = caught else { return Ok(()) };
            let Ok((mut intake, marks)) = handed.recv() else { return Ok(()) };
            judge.read(directory.path(), read..outlet.shared.whole_parts.load(Relaxed))?;
            judge.settle()?;
            lock(&judge.board).take_marks(marks);
            intake.presence.live = setup.live;
            intake.keeper.iter_mut().try_for_each(|keeper| keeper.serve(&task, intake.latest))?;
            drop(history);
            let mut ingest = Ingest::new(intake, task, judge, outlet.clone());
            ingest.go_live(setup.warnings, |standings| Some(Event::Reloaded { standings }));
            ingest.run()
        });
        Ok(successor)
    }

    /// Whether it can take over, once that is known.
    pub(in crate::commands::watch) fn outcome(&self) -> Option<Result<()>> {
        self.caught_up.try_recv().ok()
    }

    /// All of the recording lies in whole parts, and the old judge has said all that it will.
    pub(in crate::commands::watch) fn hand_over(self, intake: Intake, marks: Marks) -> Result<()> {
        self.handover
            .send((intake, marks))
            .map_err(|_| Error::Fault("the judge of a new spec has gone".into()))
    }
}

impl Drop for Successor {
    fn drop(&mut self) {
        self.is_called_off.store(true, Relaxed);
    }
}

/// Gives a judge of all the whole parts, and the number of the next.
fn catch_up(
    task: &Task,
    joinings: Vec<Joining>,
    directory: &Directory,
    outlet: &Outlet,
    is_called_off: &AtomicBool,
) -> Result<(Judge, u64)> {
    Vec::from_iter(joinings.into_iter().map(Joining::wait)).into_iter().try_for_each(|joined| joined)?;
    let speech = (Board::marking(task), Some(outlet.words.clone()));
    let (mut judge, mut part) = Judge::of_recording(task, speech, directory.path(), true)?;
    while part < outlet.shared.whole_parts.load(Relaxed) {
        if is_called_off.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        judge.read(directory.path(), part..part + 1)?;
        part += 1;
    }
    Ok((judge, part))
}
