//! The timers of all the traces of a run, in order of time.

use std::collections::BTreeSet;

use foldhash::HashMap;
use tracegate_traces::messages::Decoder;

use super::Timer;

#[derive(Default)]
pub(crate) struct Queue {
    /// Both hold the same timers, with the numbers of their traces.
    in_order: BTreeSet<(i64, usize, Timer)>,
    times: HashMap<(usize, Timer), i64>,
}

impl Queue {
    /// Moves a timer to an instant on its trace's own clock, or stops it.
    pub(crate) fn set(&mut self, trace: usize, timer: Timer, time: Option<i64>) {
        if let Some(before) = self.times.remove(&(trace, timer)) {
            self.in_order.remove(&(before, trace, timer));
        }
        if let Some(time) = time {
            self.times.insert((trace, timer), time);
            self.in_order.insert((time, trace, timer));
        }
    }

    /// Takes out the timers that have come by the decoder's latest tick, and wakes their traces.
    pub(crate) fn wake(&mut self, decoder: &mut Decoder) {
        while let Some(&(time, trace, timer)) = self.in_order.first()
            && Some(time) <= decoder.ticked()
        {
            self.set(trace, timer, None);
            decoder.wake(trace);
        }
    }
}
