//! The truth of conditions, worked out only in the rounds in which a goal asks for it.

use super::track::Track;
use super::{Recalled, Truths};
use crate::Truth;
use crate::dataflow::Part;
use crate::kernels::{Chunk, Extreme, FOREVER, Inputs, Interval, Intervals, Kernel, Predicate, Steps};

/// A position among the operator's inputs, and a lane of that input.
pub type LaneAt = (usize, usize);

/// Where a condition's truth comes from. Operands are earlier conditions, and none is `Given`.
#[derive(Clone, Debug)]
pub enum Condition {
    /// From another operator. It may lag the clock.
    Given(LaneAt),
    /// From a test of values that keep up with the clock.
    Tested(Box<Predicate>, Vec<LaneAt>),
    /// `!p`.
    Not(usize),
    /// `p && q` or `p || q`.
    Connective(Extreme, usize, usize),
    /// Another condition of any kind, but for its early truth.
    Recalled(Box<Recalled>),
}

struct Entry {
    condition: Condition,
    intervals: Intervals,
    /// How long before the present a goal may ask about it.
    look_back: i64,
    /// Whether its track includes this round.
    current: bool,
}

/// The conditions of all the scenarios on one trace.
pub(super) struct Conditions {
    entries: Vec<Entry>,
    tracks: Vec<Track>,
    tested: Chunk,
    intervals: Steps<Interval>,
}

impl Conditions {
    pub(super) fn new(conditions: Vec<Condition>) -> Self {
        let entry =
            |condition| Entry { condition, intervals: Intervals::default(), look_back: 0, current: false };
        Self {
            tracks: conditions.iter().map(|_| Track::new()).collect(),
            entries: conditions.into_iter().map(entry).collect(),
            tested: Chunk::default(),
            intervals: Steps::default(),
        }
    }

    /// Keeps at least so much of a condition's past.
    pub(super) fn keep(&mut self, id: usize, look_back: i64) {
        self.entries[id].look_back = self.entries[id].look_back.max(look_back);
    }

    /// The track of a condition that has been loaded in this round.
    pub(super) fn track(&self, id: usize) -> &Track {
        &self.tracks[id]
    }

    /// Adds this round to a condition's track, unless that has been done.
    pub(super) fn load(&mut self, id: usize, parts: &[Part]) {
        if std::mem::replace(&mut self.entries[id].current, true) {
            return;
        }
        if let Condition::Recalled(recalled) = &self.entries[id].condition {
            self.load(recalled.operand, parts);
        }
        let Entry { condition, intervals, .. } = &mut self.entries[id];
        let chunk = match *condition {
            Condition::Recalled(ref mut recalled) => {
                let (operands, later) = self.tracks.split_at_mut(id);
                return recalled.follow(&operands[recalled.operand], &mut later[0]);
            }
            Condition::Given((input, lane)) => &*parts[input].lanes[lane],
            Condition::Tested(ref mut predicate, ref places) => {
                self.tested.clear();
                predicate.step(Inputs::All(&chunks(places, parts)), parts[0].round.clock, &mut self.tested);
                &self.tested
            }
            Condition::Not(p) => return self.combine(id, (p, p), |p, _| negate(p), parts),
            Condition::Connective(Extreme::Min, p, q) => return self.combine(id, (p, q), Truth::min, parts),
            Condition::Connective(Extreme::Max, p, q) => return self.combine(id, (p, q), Truth::max, parts),
        };
        self.intervals.clear();
        intervals.step(&chunk.settled, &mut self.intervals);
        let track = &mut self.tracks[id];
        for (&time, interval) in self.intervals.times.iter().zip(&self.intervals.values) {
            track.push(time, interval.truth());
        }
        track.through = self.intervals.through;
    }

    fn combine(
        &mut self,
        id: usize,
        (p, q): (usize, usize),
        rule: fn(Truth, Truth) -> Truth,
        parts: &[Part],
    ) {
        self.load(p, parts);
        self.load(q, parts);
        let (operands, [track, ..]) = self.tracks.split_at_mut(id) else { unreachable!("it has a track") };
        let (from, to) = (track.through + 1, parts[0].round.clock.now);
        let mut others = operands[q].stretches(from, to).peekable();
        for one in operands[p].stretches(from, to) {
            while let Some(&other) = others.peek().filter(|other| other.first <= one.last) {
                track.push(one.first.max(other.first), rule(one.truth, other.truth));
                if others.next_if(|other| other.last <= one.last).is_none() {
                    break;
                }
            }
        }
        track.through = to;
    }

    /// Ends a round. Nothing before `present` is still to happen.
    pub(super) fn end_round(&mut self, present: i64, parts: &[Part]) {
        let clock = parts[0].round.clock;
        // A scenario that lags may yet start any of its goals within this round.
        for id in 0..self.entries.len() {
            if present <= clock.now
                || matches!(self.entries[id].condition, Condition::Given(_) | Condition::Recalled(_))
            {
                self.load(id, parts);
            }
        }
        for (entry, track) in self.entries.iter_mut().zip(&mut self.tracks) {
            if std::mem::take(&mut entry.current) {
                track.forget_before(present - entry.look_back);
                continue;
            }
            if let Condition::Tested(predicate, places) = &mut entry.condition {
                predicate.skip(Inputs::All(&chunks(places, parts)), clock);
            }
            track.skip_through(clock.now);
        }
    }

    /// Takes the logs of the recalled conditions, each with its position.
    pub(super) fn take_logs(&mut self) -> Vec<(usize, Truths)> {
        let log = |(id, entry): (usize, &mut Entry)| match &mut entry.condition {
            Condition::Recalled(recalled) => Some((id, recalled.log.take()?)),
            _ => None,
        };
        self.entries.iter_mut().enumerate().filter_map(log).collect()
    }

    /// The first instant from `time` on at which any is known to change, or [`FOREVER`].
    pub(super) fn first_from(&self, time: i64) -> i64 {
        self.tracks.iter().filter_map(|track| track.first_from(time)).min().unwrap_or(FOREVER)
    }

    #[cfg(test)]
    pub(super) fn held(&self) -> usize {
        self.tracks.iter().map(Track::held).sum()
    }
}

fn chunks<'a>(places: &[LaneAt], parts: &'a [Part]) -> Vec<&'a Chunk> {
    places.iter().map(|&(input, lane)| &*parts[input].lanes[lane]).collect()
}

fn negate(truth: Truth) -> Truth {
    match truth {
        Truth::False => Truth::True,
        Truth::Unknown => Truth::Unknown,
        Truth::True => Truth::False,
    }
}
