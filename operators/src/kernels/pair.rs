//! Brings two step functions onto one time axis.

mod tick;

use super::steps::{FEW, Queue, count_through, fill};
use super::{Extreme, Margin, Steps, View};

/// A piece of a step function, with the value that holds until its first step.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub(crate) before: Margin,
    pub(crate) steps: View<'a>,
}

impl Piece<'_> {
    /// Splits off the part up to and including `limit`.
    #[inline(always)]
    pub(crate) fn take(&mut self, limit: i64) -> Self {
        self.take_first(count_through(self.steps.times, limit), limit)
    }

    /// The same, if it is known that this part has `count` steps.
    #[inline(always)]
    pub(crate) fn take_first(&mut self, count: usize, limit: i64) -> Self {
        let head =
            Self { before: self.before, steps: self.steps.take_first(count, limit.min(self.steps.through)) };
        self.before = head.steps.last_or(self.before);
        head
    }

    /// Whether any of its values, once turned, is below `level`.
    #[inline(always)]
    pub(crate) fn dips_below(&self, level: Margin, extreme: Extreme) -> bool {
        self.before.turn(extreme).below(level) || extreme.any_below(self.steps.values, level)
    }
}

/// Holds back whichever of two operands is ahead, until the other catches up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pair {
    /// At most one of them has steps.
    waiting: [Queue; 2],
    current: [Margin; 2],
}

impl Pair {
    /// Gives `each` pieces of the two that cover the same time, and returns how far they go.
    #[inline(always)]
    pub(crate) fn feed(&mut self, p: View, q: View, mut each: impl FnMut(Piece, Piece)) -> i64 {
        let through = p.through.min(q.through);
        let mut fresh = [p, q];
        let ahead = usize::from(self.waiting[1].len() > 0);
        let mut waiting = self.waiting[ahead].view();
        let held = waiting.times.len();
        // The waiting steps are read where they lie, and then the fresh ones, so only what stays
        // ahead is copied. `each` is called in one place, so that it gets the caller's instructions.
        let mut old = waiting.times.last().map(|&last| last.min(through));
        loop {
            let (p, q) = match old {
                Some(limit) if ahead == 0 => (waiting.take(limit), fresh[1].take(limit)),
                Some(limit) => (fresh[0].take(limit), waiting.take(limit)),
                None => (fresh[0].take(through), fresh[1].take(through)),
            };
            if !(p.times.is_empty() && q.times.is_empty()) {
                let [before_p, before_q] = self.current;
                each(Piece { before: before_p, steps: p }, Piece { before: before_q, steps: q });
                self.current = [p.last_or(before_p), q.last_or(before_q)];
            }
            if old.take().is_none() {
                break;
            }
        }
        let used = held - waiting.times.len();
        self.waiting[ahead].pop(used);
        for (waiting, rest) in self.waiting.iter_mut().zip(fresh) {
            waiting.back().append(rest);
        }
        through
    }

    /// Appends `combine` of the two to `out`, as far as both are known.
    #[inline(always)]
    pub(crate) fn zip<V: Copy>(
        &mut self,
        p: View,
        q: View,
        combine: impl Fn(Margin, Margin) -> V,
        out: &mut Steps<V>,
    ) {
        // Growing would copy all that has been written. Times are mostly shared, or mostly one side's.
        let (fewer, more) = (p.times.len().min(q.times.len()), p.times.len().max(q.times.len()));
        out.reserve(more + fewer.min(more / 8) + self.held().min(more));
        out.through = self.feed(
            p,
            q,
            #[inline(always)]
            |p, q| merge(p, q, &combine, out),
        );
    }

    /// The same, a step at a time, unless it says that there are too many for that.
    #[inline(always)]
    pub(crate) fn zip_few<V: Copy>(
        &mut self,
        p: View,
        q: View,
        combine: impl Fn(Margin, Margin) -> V,
        out: &mut Steps<V>,
    ) -> bool {
        if p.times.len().max(q.times.len()) > FEW {
            return false;
        }
        out.through = p.through.min(q.through);
        let ([of_p, of_q], [a, b]) = (&mut self.waiting, &mut self.current);
        of_p.back().append(p);
        of_q.back().append(q);
        let (p, q, mut i, mut j) = (of_p.view(), of_q.view(), 0, 0);
        loop {
            let [in_p, in_q] = [p.times.get(i), q.times.get(j)].map(|time| time.map_or(i64::MAX, |it| *it));
            let time = in_p.min(in_q);
            if time > out.through || time == i64::MAX {
                break;
            }
            if in_p == time {
                (*a, i) = (p.values[i], i + 1);
            }
            if in_q == time {
                (*b, j) = (q.values[j], j + 1);
            }
            out.push(time, combine(*a, *b));
        }
        of_p.pop(i);
        of_q.pop(j);
        true
    }

    /// Notes a piece that both have in common, while neither is ahead.
    #[inline(always)]
    pub(crate) fn pass(&mut self, both: View) {
        self.current = self.current.map(|current| both.last_or(current));
    }

    /// The values at the last instant that both have reached.
    pub(crate) fn current(&self) -> [Margin; 2] {
        self.current
    }

    #[inline]
    pub(crate) fn held(&self) -> usize {
        self.waiting[0].len() + self.waiting[1].len()
    }
}

/// How many steps must lie alike for a vector loop to pay.
const BLOCK: usize = 8;

/// Appends a step at each time of either piece. Stretches where the times are equal, or where only
/// one piece has steps, go through vector loops.
#[inline(always)]
pub(crate) fn merge<V: Copy>(p: Piece, q: Piece, combine: &impl Fn(Margin, Margin) -> V, out: &mut Steps<V>) {
    let (mut a, mut b, mut p, mut q) = (p.before, q.before, p.steps, q.steps);
    loop {
        let next = |piece: &View, ahead: usize| piece.times.get(ahead).copied().unwrap_or(i64::MAX);
        let (next_p, next_q) = (next(&p, 0), next(&q, 0));
        if next(&p, BLOCK) < next_q {
            let run = p.take_first(count_through(p.times, next_q - 1), 0);
            out.append_map(run, |a| combine(a, b));
            a = run.last_or(a);
        } else if next(&q, BLOCK) < next_p {
            let run = q.take_first(count_through(q.times, next_p - 1), 0);
            out.append_map(run, |b| combine(a, b));
            b = run.last_or(b);
        } else if let shared @ 1.. = shared_times(p.times, q.times) {
            let (run_p, run_q) = (p.take_first(shared, 0), q.take_first(shared, 0));
            out.times.extend_from_slice(run_p.times);
            fill(&mut out.values, run_p.values.iter().zip(run_q.values).map(|(&a, &b)| combine(a, b)));
            (a, b) = (run_p.last_or(a), run_q.last_or(b));
        } else if p.times.is_empty() || q.times.is_empty() {
            out.append_map(p, |a| combine(a, b));
            out.append_map(q, |b| combine(a, b));
            return;
        } else {
            let (mut i, mut j) = (0, 0);
            while i < p.times.len() && j < q.times.len() && i + j < 4 * BLOCK {
                // Selects, not branches: the order of two jittered clocks cannot be predicted.
                let (in_p, in_q) = (p.times[i] <= q.times[j], q.times[j] <= p.times[i]);
                a = std::hint::select_unpredictable(in_p, p.values[i], a);
                b = std::hint::select_unpredictable(in_q, q.values[j], b);
                out.push(p.times[i].min(q.times[j]), combine(a, b));
                i += usize::from(in_p);
                j += usize::from(in_q);
            }
            p.take_first(i, 0);
            q.take_first(j, 0);
        }
    }
}

/// How many leading times are equal, in whole blocks.
#[inline(always)]
fn shared_times(p: &[i64], q: &[i64]) -> usize {
    let blocks = p.as_chunks::<BLOCK>().0.iter().zip(q.as_chunks::<BLOCK>().0);
    let mut shared = 0;
    for (p, q) in blocks {
        if p.iter().zip(q).fold(0, |difference, (p, q)| difference | (p ^ q)) != 0 {
            break;
        }
        shared += BLOCK;
    }
    shared
}
