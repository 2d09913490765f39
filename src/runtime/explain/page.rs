//! A stretch of the [history](super::history): one large round as it came, or small ones copied together.

use std::sync::Arc;

use tracegate_operators::kernels::{Chunk, FOREVER, Interval, Margin, View};

/// What a chunk costs beyond its steps, in steps.
const OVERHEAD: usize = 24;

/// Small rounds are copied together up to this many steps, which is where their buffer is full.
const PAGE_STEPS: usize = 256;

/// One of a slot's step functions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Line {
    Numbers = 1,
    Lower = 2,
    Upper = 4,
}

/// So many low bits of a tag say which lines a step belongs to. The rest are its slot.
const LINE_BITS: u32 = 3;

/// A bound is kept as its [signed](Margin::signed) robustness.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Step {
    time: i64,
    value: f64,
    tag: u32,
}

impl Step {
    fn slot(self) -> usize {
        (self.tag >> LINE_BITS) as usize
    }

    fn is_in(self, line: Line) -> bool {
        self.tag & line as u32 != 0
    }
}

/// A slot's values at the last instant of what has been let go.
#[derive(Clone, Copy)]
pub(super) struct Before {
    pub(super) time: i64,
    number: f64,
    interval: Interval,
}

impl Before {
    pub(super) const NOTHING: Self = Self { time: 0, number: f64::NAN, interval: Interval::UNKNOWN };

    pub(super) fn value(&self, line: Line) -> f64 {
        match line {
            Line::Numbers => self.number,
            Line::Lower => self.interval.lower.signed(),
            Line::Upper => self.interval.upper.signed(),
        }
    }

    fn pass(&mut self, step: Step) {
        let (Interval { lower, upper }, bound) = (&mut self.interval, Margin::new(step.value));
        self.number = if step.is_in(Line::Numbers) { step.value } else { self.number };
        *lower = if step.is_in(Line::Lower) { bound } else { *lower };
        *upper = if step.is_in(Line::Upper) { bound } else { *upper };
    }
}

pub(super) enum Page {
    /// A chunk for each slot, shared with the dataflow until it is cut.
    Shared(Vec<Arc<Chunk>>),
    /// The steps of each line are in order. By slot, `reaches` has the last instant that it covers.
    Copied { steps: Vec<Step>, reaches: Vec<i64> },
}

fn reach(chunk: &Chunk) -> i64 {
    chunk.numbers.through.max(chunk.settled.lower().through).max(chunk.settled.upper().through)
}

/// How many of a round's steps lie after `time`.
fn count_after(round: &[Arc<Chunk>], time: i64) -> usize {
    // Old steps are not in the cache, and most calls need no look at them.
    let count = |times: &[i64]| match time {
        ..0 => times.len(),
        FOREVER => 0,
        _ => times.len() - times.partition_point(|&it| it <= time),
    };
    let of_chunk = |Chunk { numbers, settled, .. }: &Chunk| {
        let of_upper = if settled.is_split() { count(settled.upper().times) } else { 0 };
        count(&numbers.times) + count(settled.lower().times) + of_upper
    };
    round.iter().map(|chunk| of_chunk(chunk)).sum()
}

/// Appends those steps.
fn copy_after(round: &[Arc<Chunk>], time: i64, steps: &mut Vec<Step>) {
    fn copy<V: Copy>(
        mut view: View<V>,
        after: i64,
        tag: u32,
        value: impl Fn(V) -> f64,
        steps: &mut Vec<Step>,
    ) {
        view.take(after);
        steps.extend(view.times.iter().zip(view.values).map(|(&time, &it)| Step {
            time,
            value: value(it),
            tag,
        }));
    }
    for (slot, Chunk { numbers, settled, .. }) in round.iter().map(Arc::as_ref).enumerate() {
        let tag = |line: Line| (slot as u32) << LINE_BITS | line as u32;
        copy(numbers.view(), time, tag(Line::Numbers), std::convert::identity, steps);
        if settled.is_split() {
            copy(settled.lower(), time, tag(Line::Lower), Margin::signed, steps);
            copy(settled.upper(), time, tag(Line::Upper), Margin::signed, steps);
        } else {
            copy(settled.lower(), time, tag(Line::Lower) | tag(Line::Upper), Margin::signed, steps);
        }
    }
}

impl Page {
    pub(super) const EMPTY: Self = Self::Copied { steps: Vec::new(), reaches: Vec::new() };

    /// Roughly, in steps of 16 bytes.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Shared(round) => OVERHEAD * round.len() + count_after(round, -1),
            Self::Copied { steps, reaches } => {
                (steps.capacity() * size_of::<Step>() + reaches.len() * 8) / 16
            }
        }
    }

    /// Whether it is a round that takes more room as it is than its steps would.
    pub(super) fn is_worth_copying(&self) -> bool {
        matches!(self, Self::Shared(round) if count_after(round, -1) <= 2 * OVERHEAD * round.len())
    }

    /// How many of its steps lie after `time`.
    pub(super) fn count_after(&self, time: i64) -> usize {
        match self {
            Self::Shared(round) => count_after(round, time),
            Self::Copied { steps, .. } => steps.iter().filter(|&&Step { time: own, .. }| own > time).count(),
        }
    }

    pub(super) fn ends_before(&self, time: i64) -> bool {
        match self {
            Self::Shared(round) => round.iter().all(|chunk| reach(chunk) < time),
            Self::Copied { reaches, .. } => reaches.iter().all(|&reach| reach < time),
        }
    }

    /// Whether it has been copied, and can take `next` too.
    pub(super) fn has_room(&self, next: &Self) -> bool {
        matches!(self, Self::Copied { steps, .. } if steps.len() + next.count_after(-1) <= PAGE_STEPS)
    }

    /// Copies the next round into a page that has room.
    pub(super) fn append(&mut self, next: &Self) {
        let (Self::Copied { steps, reaches }, Self::Shared(round)) = (&mut *self, next) else {
            unreachable!("only a round is copied, and only into a copy");
        };
        let needed = steps.len() + count_after(round, -1);
        steps.reserve_exact(needed.next_power_of_two().min(PAGE_STEPS).max(needed) - steps.len());
        copy_after(round, -1, steps);
        reaches.clear();
        reaches.extend(round.iter().map(|chunk| reach(chunk)));
    }

    /// Lets go of the steps up to `time`, which `before` then stands for. It must be the oldest page.
    pub(super) fn cut(&mut self, time: i64, before: &mut [Before]) {
        match self {
            Self::Shared(round) => {
                for (before, chunk) in before.iter_mut().zip(&*round) {
                    before.interval = chunk.settled.at(time, before.interval);
                    before.number = chunk.numbers.view().take(time).last_or(before.number);
                    before.time = before.time.max(reach(chunk).min(time));
                }
                let count = count_after(round, time);
                if count > 2 * OVERHEAD * round.len() {
                    round.iter_mut().for_each(|chunk| *chunk = Arc::new(chunk.after(time)));
                } else {
                    let mut steps = Vec::with_capacity(count);
                    copy_after(round, time, &mut steps);
                    *self = Self::Copied { steps, reaches: round.iter().map(|chunk| reach(chunk)).collect() };
                }
            }
            Self::Copied { steps, reaches } => {
                for (before, &reach) in before.iter_mut().zip(&*reaches) {
                    before.time = before.time.max(reach.min(time));
                }
                steps.extract_if(.., |step| { step.time } <= time).for_each(|it| before[it.slot()].pass(it));
                // An allocator may leave a buffer that shrinks as large as it was.
                *steps = steps.clone();
            }
        }
    }

    /// Adds a line's steps up to `to`, and says whether there can be more. The first of `out` is the
    /// value at an instant, and takes in the steps up to there.
    pub(super) fn read(&self, slot: usize, line: Line, to: i64, out: &mut Vec<(i64, f64)>) -> bool {
        fn read<V: Copy>(
            mut view: View<V>,
            to: i64,
            value: impl Fn(V) -> f64,
            out: &mut Vec<(i64, f64)>,
        ) -> bool {
            out[0].1 = view.take(out[0].0).values.last().map_or(out[0].1, |&last| value(last));
            let within = view.take(to);
            out.extend(within.times.iter().zip(within.values).map(|(&time, &it)| (time, value(it))));
            view.through < to
        }
        match (self, line) {
            (Self::Shared(round), Line::Numbers) => {
                read(round[slot].numbers.view(), to, std::convert::identity, out)
            }
            (Self::Shared(round), Line::Lower) => read(round[slot].settled.lower(), to, Margin::signed, out),
            (Self::Shared(round), Line::Upper) => read(round[slot].settled.upper(), to, Margin::signed, out),
            (Self::Copied { steps, .. }, _) => {
                for &Step { time, value, .. } in steps.iter().filter(|it| it.slot() == slot && it.is_in(line))
                {
                    match time {
                        _ if time > to => return false,
                        _ if time <= out[0].0 => out[0].1 = value,
                        _ => out.push((time, value)),
                    }
                }
                true
            }
        }
    }
}
