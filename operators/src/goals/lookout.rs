//! A watched signal in the interior of a slice, whose samples the scenarios will not see.

use super::signal::Signal;
use crate::dataflow::Part;
use crate::kernels::{NEVER, Symbol};

/// All that scenarios need of a signal after one instant, and up to another.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Unseen {
    /// The signal's lane in the source.
    pub(super) lane: usize,
    pub(super) after: i64,
    pub(super) to: i64,
    /// The first instants in that time at which it has a known sample and turns unknown, or [`NEVER`].
    pub(super) first_known: i64,
    pub(super) first_loss: i64,
}

impl Unseen {
    pub(super) fn moved(self, later: i64) -> Self {
        let [after, to, first_known, first_loss] = [self.after, self.to, self.first_known, self.first_loss]
            .map(|time| if time == NEVER { NEVER } else { time + later });
        Self { after, to, first_known, first_loss, ..self }
    }

    pub(super) fn covers(&self, time: i64) -> bool {
        self.after < time && time <= self.to
    }
}

/// Follows one signal through a slice, in which it has a sample by the time that the interior begins.
pub struct Lookout {
    signal: Signal,
    stale_after: Option<i64>,
    /// What it has found so far.
    pub found: Unseen,
}

impl Lookout {
    /// For a lane of the source.
    pub fn new(lane: usize, stale_after: Option<i64>) -> Self {
        let found = Unseen { lane, after: 0, to: 0, first_known: NEVER, first_loss: NEVER };
        Self { signal: Signal::new(String::new(), None), stale_after, found }
    }

    /// Takes the source's part of a round.
    ///
    /// # Panics
    ///
    /// If the round has no interior.
    pub fn step(&mut self, Part { round, lanes }: &Part) {
        let found = &mut self.found;
        (found.after, found.to) = round.interior.expect("a slice has an interior");
        let (mut samples, mut losses) = (lanes[found.lane].numbers.view(), Vec::new());
        if found.first_loss == NEVER {
            self.signal.step(samples, round.clock.now, self.stale_after, &mut losses);
            found.first_loss = losses.into_iter().find(|&time| found.covers(time)).unwrap_or(NEVER);
        }
        if found.first_known == NEVER {
            samples.take(found.after);
            let inner = samples.take(found.to);
            let known = inner.values.iter().position(|&value| Symbol::is_known(value));
            found.first_known = known.map_or(NEVER, |position| inner.times[position]);
        }
    }
}
