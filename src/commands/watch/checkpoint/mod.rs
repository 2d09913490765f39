//! Checkpoints, which stand for the start of a recording so that it need not be read, or even kept.
//!
//! One holds no state of any kernel, only facts about the run, of three kinds:
//!
//! - An *excerpt*: the messages that give each trace's first rows, and its rows around the checkpoint
//!   as far as checks reach. Between the two, the rows that it gives are wrong.
//! - For each property, its result up to the trace's *cut*, a little before the checkpoint. A mask
//!   ([`masks`]) hides the rows before the cut, and the two results are then joined ([`past`]).
//! - For the scenarios, the truth of their conditions up to the cut, from which they are run again.
//!
//! The [`seam`] puts these together with the rows that follow. The [`writer`] makes the next checkpoint
//! by judging from the last one, apart from the live run, whenever the [`keeper`] says.

#[cfg(test)]
pub(crate) mod by_hand;
mod demands;
mod format;
mod keeper;
mod masks;
mod past;
mod rows;
mod seam;
mod writer;

use std::path::Path;
use std::sync::Arc;

use demands::Demand;
pub(super) use demands::Demands;
use format::Checkpoint;
pub(super) use keeper::Keeper;
pub(super) use past::Past;
pub(super) use seam::Seam;
use tracegate_traces::recording::Recording;

use super::judge::Task;
use crate::Time;
use crate::error::{Error, Result};
use crate::words::clock_time;

/// Where the judging of a recording begins, if not at its first part.
pub(super) struct Footing {
    demands: Demands,
    /// Its excerpt is read, and then the parts after it.
    base: Arc<Checkpoint>,
    /// It has the results. It is later than the base if a check is new, and the base is the oldest.
    latest: Arc<Checkpoint>,
    /// Whether any part has been deleted.
    is_pruned: bool,
}

impl Footing {
    /// The latest checkpoint if `is_in_haste` and that knows every check. Otherwise the start, or as
    /// near to it as is left.
    pub(super) fn find(directory: &Path, task: &Task, is_in_haste: bool) -> Result<Option<Self>> {
        let (first, numbers) = (Recording::open(directory)?.parts().start, Checkpoint::numbers(directory)?);
        let demands = Demands::new(&task.program, task.ties);
        let knows_all = |number| Ok::<_, Error>(demands.are_known_to(&Checkpoint::head(directory, number)?));
        let latest = numbers.last().copied().filter(|&latest| latest >= first && (is_in_haste || first > 0));
        let (base, latest) = match latest {
            Some(latest) if knows_all(latest)? => (latest, latest),
            _ if first == 0 => return Ok(None),
            Some(latest) if numbers.contains(&first) => (first, latest),
            _ => {
                return Err(Error::Invalid(format!(
                    "{}: its parts before {first} were deleted, and the checkpoint that stands for them is missing; \
                     put it back, or record to a new directory",
                    directory.display()
                )));
            }
        };
        let latest = Arc::new(Checkpoint::read(directory, latest)?);
        let base =
            if base == latest.head.part { latest.clone() } else { Checkpoint::read(directory, base)?.into() };
        Ok(Some(Self { demands, base, latest, is_pruned: first > 0 }))
    }

    /// A warning for each check whose past is gone.
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let new = self.demands.all().filter(|it| !self.latest.head.checks.contains(&it.print));
        let deleted = clock_time(Time::from_nanos(self.base.head.arrival));
        new.map(move |Demand { name, .. }| {
            format!("`{name}` is new or changed, and the recording before {deleted} was deleted, so it cannot pass for the ids of that time")
        })
    }
}
