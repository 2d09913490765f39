//! An unbounded operator under an outermost `G` or `F`, as in `G(p -> F q)`, in flat memory.
//!
//! Each instant that waits is a [`Clamp`] of the one thing that is not known: the inner operator's
//! value from now on. The outermost operator reads only truth, and one extreme. An instant whose
//! clamp is nowhere beyond those of the instants before it cannot be the first to reach that extreme,
//! so it needs only its truth. Then long runs of instants are equal, and are held as one.

use std::collections::VecDeque;

use super::clamp::Clamp;
use super::steps::{Queue, count_through};
use super::{Extreme, Margin, Steps, View};
use crate::UntilMode;

/// On a ramp, every instant is a new record. Any one of the last decides the extreme, and the
/// others only which of several instants that tie is named.
const MOST_RECORDS: usize = if cfg!(test) { 3 } else { 1024 };

/// `G q`, `F q` or `q U r` from 0 with no upper bound, alone or joined to a third input.
///
/// Its truth is right at every instant. Its robustness is right where it has the extreme `outer`,
/// whether that is sought from the first instant or from the start. Elsewhere it is further from that
/// extreme than it should be. It holds the changes of truth that are undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Nested {
    /// `Max` for `F` and `U`.
    pub extreme: Extreme,
    /// If it is an until.
    pub until: Option<UntilMode>,
    /// The connective that joins it to the third input. Inputs after its operands make its start later.
    pub beside: Option<Extreme>,
    /// With none, it serves an explanation: it is right, but partly unknown where it has waited long.
    pub outer: Option<Extreme>,
}

/// The formula on the other side of the connective.
#[derive(Clone, Debug)]
pub(super) struct Beside {
    connective: Extreme,
    pub(super) waiting: Queue,
    /// The latest values that have been joined.
    current: (Margin, Clamp),
}

impl Beside {
    pub(super) fn new(connective: Extreme) -> Self {
        Self { connective, waiting: Queue::default(), current: (Margin::FALSE, Clamp::EMPTY) }
    }

    /// Appends the connective of the two, as far as `stretches` go. Each of those reaches their end.
    pub(super) fn join(&mut self, stretches: View<Clamp>, out: &mut Steps<Clamp>) {
        let own = self.waiting.view().take(stretches.through);
        let (mut p, mut stretch) = self.current;
        stretch = stretches.values.first().map_or(stretch, |&all| stretch.then(all));
        let (mut i, mut j) = (0, 0);
        while i < own.times.len() || j < stretches.times.len() {
            let [a, b] = [own.times.get(i), stretches.times.get(j)].map(|it| it.map_or(i64::MAX, |it| *it));
            if a <= b {
                (p, i) = (own.values[i], i + 1);
            }
            if b <= a {
                (stretch, j) = (stretches.values[j], j + 1);
            }
            let Clamp { hold, witness } = stretch;
            out.push(
                a.min(b),
                match self.connective {
                    Extreme::Max => Clamp { hold, witness: witness.max(p) },
                    Extreme::Min => Clamp { hold: hold.min(p), witness: witness.min(p) },
                },
            );
        }
        (self.current, out.through) = ((p, stretch), stretches.through);
        self.waiting.pop(i);
    }
}

/// Leaves only their truth to the steps that cannot be the first to reach the extreme `outer`, either
/// of all or of those from `start` on.
pub(super) fn thin(steps: &mut Steps<Clamp>, outer: Extreme, start: i64) {
    let Some(last) = steps.values.len().checked_sub(1) else { return };
    let ends = |stretch: Clamp| [stretch.witness, stretch.witness.max(stretch.hold)].map(|it| it.turn(outer));
    let at_start = count_through(&steps.times, start).saturating_sub(1);
    // The last step may last until a start that has not come.
    let mut kept = vec![(last, steps.values[last])];
    for part in [0..at_start, at_start..last] {
        let (mut least, mut records) = ([Margin::NONE; 2], [VecDeque::new(), VecDeque::new()]);
        for at in part {
            for ((end, least), records) in
                ends(steps.values[at]).into_iter().zip(&mut least).zip(&mut records)
            {
                if end.below(*least) {
                    *least = end;
                    records.drain(..(records.len() + 1).saturating_sub(MOST_RECORDS));
                    records.push_back((at, steps.values[at]));
                }
            }
        }
        kept.extend(records.into_iter().flatten());
    }
    let truth = |end: Margin| if end.holds() { Margin::TRUE } else { Margin::new(-0.0) }.turn(outer);
    for stretch in &mut steps.values {
        let [witness, hold] = ends(*stretch).map(truth);
        *stretch = Clamp { hold, witness };
    }
    kept.into_iter().for_each(|(at, stretch)| steps.values[at] = stretch);
}
