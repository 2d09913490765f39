//! Has checkpoints made when they are due, and deletes what is older than a run retains.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use tracegate_traces::recording::{Directory, Recorder, Recording};

use super::format::Checkpoint;
use super::{Demands, writer};
use crate::Time;
use crate::commands::watch::judge::Task;
use crate::commands::watch::lock;
use crate::commands::watch::setup::{Setup, invalid};
use crate::error::{Error, Result};

/// One is due after so many parts, and so many times within what is retained.
const PARTS: u64 = 8;
const WITHIN_RETAINED: i64 = 8;
/// A doubt that comes later, such as an outage that is noticed late, reaches back less than so many nanoseconds.
const MARGIN: i64 = 10_000_000_000;

pub(in crate::commands::watch) struct Keeper {
    directory: Directory,
    retain: Option<Time>,
    /// Nothing is deleted while anything else holds this.
    pub(in crate::commands::watch) history: Arc<Mutex<()>>,
    job: Option<(JoinHandle<Result<()>>, Arc<AtomicBool>)>,
    /// The part and the arrival at which the latest for this spec was begun, unless it can have none.
    latest: Option<(u64, i64)>,
    /// The highest number that one for any spec may have. None is ever written over.
    highest: u64,
}

impl Keeper {
    /// Refuses a spec that would need what is deleted, and warns of one that can have no checkpoints.
    pub(in crate::commands::watch) fn admit(setup: &mut Setup, deletes: bool) -> Result<()> {
        match Demands::new(&setup.program, setup.ties).hindrance() {
            Some(hindrance) if deletes => invalid(format!(
                "{hindrance}, so it needs the whole recording, whose start --retain deletes; change it, or keep a \
                 recording without --retain"
            )),
            hindrance => {
                let warning =
                    |it| format!("{it}, so no checkpoints are made, and resuming reads the whole recording");
                setup.warnings.extend(hindrance.map(warning));
                Ok(())
            }
        }
    }

    pub(in crate::commands::watch) fn new(directory: &Directory, retain: Option<Time>) -> Self {
        Self {
            directory: directory.clone(),
            retain,
            history: Arc::default(),
            job: None,
            latest: None,
            highest: 0,
        }
    }

    /// Whether any of the recording is or will be deleted.
    pub(in crate::commands::watch) fn deletes(&self) -> Result<bool> {
        Ok(self.retain.is_some() || Recording::open(self.directory.path())?.parts().start > 0)
    }

    /// Makes them for this task from `now` on.
    pub(in crate::commands::watch) fn serve(&mut self, task: &Task, now: i64) -> Result<()> {
        self.job.iter().for_each(|(_, is_called_off)| is_called_off.store(true, Relaxed));
        let (path, demands) = (self.directory.path(), Demands::new(&task.program, task.ties));
        let head =
            Checkpoint::numbers(path)?.last().map(|&number| Checkpoint::head(path, number)).transpose()?;
        self.highest = self.highest.max(head.as_ref().map_or(0, |head| head.part));
        let latest =
            head.filter(|head| demands.are_known_to(head)).map_or((0, now), |head| (head.part, head.arrival));
        self.latest = demands.hindrance().is_none().then_some(latest);
        Ok(())
    }

    /// Starts one if that is due, and gives the warning about the one before if that failed.
    pub(in crate::commands::watch) fn tend(
        &mut self,
        task: &Task,
        recorder: &mut Recorder,
        now: i64,
    ) -> Result<Option<String>> {
        if let Some((job, _)) = self.job.take_if(|(job, _)| job.is_finished()) {
            match job.join().unwrap_or_else(|panic| Err(Error::of_panic(&*panic))) {
                Ok(()) | Err(Error::Interrupted) => {}
                Err(error) => {
                    return Ok(Some(format!(
                        "a checkpoint could not be made, so nothing was deleted: {error}"
                    )));
                }
            }
        }
        let Some((part, arrival)) = self.latest.filter(|_| self.job.is_none()) else { return Ok(None) };
        if recorder.part() < part + PARTS
            && self.retain.is_none_or(|retain| now - arrival < retain.nanos() / WITHIN_RETAINED)
        {
            return Ok(None);
        }
        recorder.end_part()?;
        if recorder.part() > self.highest {
            self.highest = recorder.part();
            let (part, task, is_called_off) = (recorder.part(), task.clone(), Arc::<AtomicBool>::default());
            let (directory, retain, history, flag) =
                (self.directory.clone(), self.retain, self.history.clone(), is_called_off.clone());
            let job = thread::spawn(move || {
                writer::write(directory.path(), &task, part, MARGIN, &flag)?;
                let _history = lock(&history);
                // Nothing may go before the spec at work has a checkpoint.
                if flag.load(Relaxed) { Ok(()) } else { tidy(&directory, retain, now) }
            });
            (self.job, self.latest) = (Some((job, is_called_off)), Some((part, now)));
        }
        Ok(None)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        if let Some((job, is_called_off)) = self.job.take() {
            is_called_off.store(true, Relaxed);
            let _ = job.join();
        }
    }
}

/// Deletes the parts that are no longer retained. It keeps the checkpoint that stands for those, the
/// latest, and enough others for the next to be deleted up to.
pub(super) fn tidy(directory: &Directory, retain: Option<Time>, now: i64) -> Result<()> {
    let (path, retain) = (directory.path(), retain.map(Time::nanos));
    let arrival = |number| Ok((number, Checkpoint::head(path, number)?.arrival));
    let all = Checkpoint::numbers(path)?.into_iter().map(arrival).collect::<Result<Vec<_>>>()?;
    if let Some(&(first, _)) =
        all.iter().rfind(|(_, arrival)| retain.is_some_and(|retain| now - arrival >= retain))
    {
        directory.delete_before(first)?;
    }
    let (first, mut kept, mut before) = (Recording::open(path)?.parts().start, Vec::new(), None);
    for &(number, arrival) in all.iter().filter(|(number, _)| *number >= first) {
        let is_apart = |retain| before.is_none_or(|before| arrival - before >= retain / WITHIN_RETAINED / 2);
        if number == first || retain.is_some_and(is_apart) {
            kept.push(number);
            before = Some(arrival);
        }
    }
    kept.extend(all.last().map(|latest| latest.0));
    Checkpoint::keep_only(path, &kept)
}
