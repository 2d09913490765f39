//! `ago`, `latch`, `count`, `duration` and `integral`, each read off all that came before.

use tracegate_operators::{AtEnd, Comparison, Time, Truth};

use super::aggregate::area;
use super::formulas::Formulas;
use super::linear::first_in;
use super::steps::{FOR_EVER, Steps};
use super::trace::Sample;
use super::values::Values;
use crate::program::{FormulaId, Length, Measure, Value, ValueId};

/// Whether an instant counts for the lower and the upper bound of a duration.
type Counted = Steps<[bool; 2]>;

impl Values<'_> {
    pub(super) fn truth(&self, p: FormulaId) -> Steps<Sample> {
        let answers = Formulas::new(self.program, self.point, self.settings, self.trace).over_time(p);
        let truth = answers.map(|answer| answer.truth).merged();
        truth.map(|&truth| {
            if truth == Truth::Unknown {
                Sample::Unknown
            } else {
                Sample::Number((truth == Truth::True).into())
            }
        })
    }

    /// The first instant that is less than `length` before `t`, or else the trace's first.
    pub(super) fn after(&self, t: i64, length: Option<Length>) -> i64 {
        length.map_or(-1, |length| t - length.nanos(self.point)) + 1
    }

    /// `instants`, and each of them `length` later.
    fn with_echoes(&self, instants: impl Iterator<Item = i64>, length: Option<Length>) -> Vec<i64> {
        instants.flat_map(|t| [t, t.saturating_add(length.map_or(0, |it| it.nanos(self.point)))]).collect()
    }

    pub(super) fn measure(&self, id: ValueId, measure: Measure) -> Steps<Sample> {
        let (start, last) = (self.start(id).unwrap_or(FOR_EVER), self.trace.last());
        let over = |instants: Vec<i64>, at: &dyn Fn(i64) -> Sample| {
            let instants = instants.into_iter().chain([start]).filter(|&t| t <= last);
            Steps::tabulate(instants, |t| if t < start { Sample::Unknown } else { at(t) })
        };
        let steps = match measure {
            Measure::Ago(x, length) => {
                let x = self.over_time(x);
                let at = |t: i64| x.at((t - length.nanos(self.point)).max(start)).clone();
                over(self.with_echoes(x.instants(), Some(length)), &at)
            }
            Measure::Latch(x, p) => {
                let (x, p) = (self.over_time(x), self.over_time(p));
                let at = |t| match p.pieces(0, t).rfind(|(.., p)| p.number() != 0.0) {
                    Some((_, latest, Sample::Number(_))) => x.at(latest).clone(),
                    _ => Sample::Unknown,
                };
                over(x.instants().chain(p.instants()).collect(), &at)
            }
            Measure::Count(p, length) => {
                let p = self.over_time(p);
                let rises = |t: i64| p.at(t).number() == 1.0 && (t == 0 || p.at(t - 1).number() != 1.0);
                let at = |t| {
                    let from = self.after(t, length);
                    let is_known = p.pieces((from - 1).max(start), t).all(|(.., p)| p.is_known());
                    let count = p.pieces(from.max(0), t).filter(|&(first, ..)| rises(first)).count();
                    if is_known { Sample::Number(count as f64) } else { Sample::Unknown }
                };
                over(self.with_echoes(p.instants(), length), &at)
            }
            Measure::Duration(p, length) => {
                let (counted, names) = (self.counted(p), self.reads(p).into_keys());
                let signals = names.flat_map(|name| Vec::from_iter(self.signal(name).instants()));
                // Before the first change, nothing counts, so nothing leaves the window either.
                let changes = counted.instants().filter(|&t| t > 0 || *counted.at(0) != [false; 2]);
                let mut instants = self.with_echoes(changes, length);
                instants.extend(signals.chain(self.over_time(p).instants()).chain([last]));
                over(instants, &|t| match self.bounds(&counted, t, length) {
                    [lower, upper] if lower == upper => Sample::Number(Time::from_nanos(lower).seconds()),
                    _ => Sample::Unknown,
                })
            }
            Measure::Lasts(comparison, duration, limit) => {
                let Value::Measure(Measure::Duration(p, length)) = self.program.terms[duration] else {
                    unreachable!("only a duration lasts")
                };
                let (counted, limit) = (self.counted(p), self.over_time(limit));
                let holds = |t, bound: usize| {
                    compare(comparison, self.bounds(&counted, t, length)[bound], limit.at(t).number())
                };
                let knots = self.with_echoes(counted.instants(), length).into_iter().chain(limit.instants());
                // From one knot to the next, each bound moves one way.
                let mut instants = Vec::new();
                for (first, end, ()) in Steps::tabulate(knots, |_| ()).pieces(0, last) {
                    instants.push(first);
                    for bound in [0, 1].into_iter().filter(|&bound| holds(first, bound) != holds(end, bound))
                    {
                        instants.push(first_in(first, end, |t| holds(t, bound) == holds(end, bound)));
                    }
                }
                over(instants, &|t| match (holds(t, 0), holds(t, 1)) {
                    (Some(lower), Some(upper)) if lower == upper => Sample::Number(lower.into()),
                    _ => Sample::Unknown,
                })
            }
        };
        let holds_on = self.trace.is_closed() && self.settings.at_end == AtEnd::Hold;
        steps
            .after(if holds_on { FOR_EVER } else { self.through(id) }, Sample::Unknown)
            .merged_by(Sample::is_identical)
    }

    fn counted(&self, p: ValueId) -> Counted {
        let (start, p) = (self.start(p), self.over_time(p));
        let counts = |t| {
            [
                p.at(t).number() == 1.0,
                p.at(t).number() == 1.0 || !p.at(t).is_known() && start.is_some_and(|it| t >= it),
            ]
        };
        Steps::tabulate(p.instants().chain(start), counts).merged()
    }

    fn bounds(&self, counted: &Counted, t: i64, length: Option<Length>) -> [i64; 2] {
        let pieces = || counted.pieces((self.after(t, length) - 1).max(0), t - 1);
        [0, 1].map(|bound| {
            pieces().filter(|(.., counts)| counts[bound]).map(|(first, last, _)| last - first + 1).sum()
        })
    }

    /// The area under some samples of `x` up to `t`, which is no earlier than the last of them.
    pub(super) fn integral(
        &self,
        x: ValueId,
        samples: &[(i64, Sample)],
        t: i64,
        length: Option<Length>,
    ) -> Sample {
        let from = (self.after(t, length) - 1).max(samples[0].0);
        let ends = samples[1..].iter().map(|(end, _)| *end).chain([t]);
        let pieces = samples.iter().zip(ends).map(|((first, x), end)| (x.number(), end - from.max(*first)));
        let area = area(&Vec::from_iter(pieces.filter(|(_, nanos)| *nanos > 0)));
        if self.has_gap(x, from, t - 1) { Sample::Unknown } else { Sample::from_number(area) }
    }

    /// Whether a signal that `x` reads is stale at any instant from `from` to `to`.
    pub(super) fn has_gap(&self, x: ValueId, from: i64, to: i64) -> bool {
        let is_stale = |name| {
            let times = || self.trace.samples(name).map(|(t, _)| t);
            let mut lives = times().zip(times().skip(1).chain([FOR_EVER]));
            lives.any(|(t, next)| self.stale_at(t).max(from) <= to.min(next - 1))
        };
        self.settings.stale_after.is_some() && self.reads(x).into_keys().any(is_stale)
    }
}

fn compare(comparison: Comparison, nanos: i64, seconds: f64) -> Option<bool> {
    let order = nanos.cmp(&((seconds * 1e9).round() as i64));
    (!seconds.is_nan()).then_some(match comparison {
        Comparison::Less => order.is_lt(),
        Comparison::AtMost => order.is_le(),
        Comparison::Greater => order.is_gt(),
        _ => order.is_ge(),
    })
}
