//! The temporal operators, each read off its window at one instant at a time.

use std::rc::Rc;

use tracegate_operators::UntilMode;

use super::answer::Answer;
use super::steps::{FOR_EVER, Steps};

/// Where an operator looks from an instant `t`.
#[derive(Clone, Copy)]
pub(super) enum Window {
    /// `[t + from, t + to]`.
    Future { from: i64, to: i64 },
    /// From `t + from` on, for ever.
    Endless { from: i64 },
    /// `[t + from, end]`, and the operator is unknown where that would begin after `last`.
    Unbounded { from: i64, last: i64, end: i64 },
    /// `[t − to, t − from]`, cut at the operator's start, or before that at the first instant.
    Past { from: i64, to: i64, start: i64 },
}

impl Window {
    /// Its first and last instants, or `None` where the operator is unknown.
    pub(super) fn at(self, t: i64) -> Option<(i64, i64)> {
        match self {
            Self::Future { from, to } => Some((t + from, t + to)),
            Self::Endless { from } => Some((t + from, FOR_EVER)),
            Self::Unbounded { from, last, end } => (t + from <= last).then_some((t + from, end)),
            Self::Past { from, to, start } => {
                Some(((t - to).max(if t < start { 0 } else { start }), t - from))
            }
        }
    }

    /// The instants at which an end of the window meets one of `changes`, or the place of its cut.
    fn meetings(self, changes: impl Iterator<Item = i64>) -> Vec<i64> {
        match self {
            Self::Future { from, to } => changes.flat_map(|c| [c - from, c - to]).collect(),
            Self::Endless { from } => changes.map(|c| c - from).collect(),
            Self::Unbounded { from, last, .. } => changes.chain([last + 1]).map(|c| c - from).collect(),
            Self::Past { from, to, start } => {
                let to = if to == FOR_EVER { from } else { to };
                changes.chain([start]).flat_map(|c| [c + from, c + to]).chain([start]).collect()
            }
        }
    }
}

/// What an operator makes of its window.
pub(super) enum Reading {
    /// `G` and `H`.
    Min(Rc<Steps<Answer>>),
    /// `F` and `O`.
    Max(Rc<Steps<Answer>>),
    /// `p && O(!p)`.
    Rise(Rc<Steps<Answer>>),
    /// `U` and `S`, of `p` and `q` side by side.
    Until(Steps<(Answer, Answer)>, UntilMode),
}

pub(super) struct Temporal {
    pub(super) window: Window,
    pub(super) reading: Reading,
}

impl Temporal {
    pub(super) fn at(&self, t: i64) -> Answer {
        let Some((from, to)) = self.window.at(t) else { return Answer::UNKNOWN };
        let min = |p: &Steps<Answer>| p.pieces(from, to).fold(Answer::TRUE, |min, (.., p)| min.min(*p));
        match &self.reading {
            Reading::Min(p) => min(p),
            Reading::Max(p) => p.pieces(from, to).fold(Answer::FALSE, |max, (.., p)| max.max(*p)),
            Reading::Rise(p) => p.at(t).min(!min(p)),
            Reading::Until(operands, mode) => match self.window {
                Window::Past { .. } => {
                    let pieces = operands.pieces(from, t).rev();
                    until(pieces.map(|(first, last, pair)| (t - last, t - first, pair)), t - to, *mode)
                }
                _ => {
                    let pieces = operands.pieces(t, to);
                    until(pieces.map(|(first, last, pair)| (first - t, last - t, pair)), from - t, *mode)
                }
            },
        }
    }

    pub(super) fn over_time(&self) -> Steps<Answer> {
        let instants = match &self.reading {
            Reading::Min(p) | Reading::Max(p) => self.window.meetings(p.instants()),
            Reading::Rise(p) => self.window.meetings(p.instants()).into_iter().chain(p.instants()).collect(),
            // It matters too whether the window's near end is the very first or last of a step.
            Reading::Until(operands, _) => {
                let meetings = self.window.meetings(operands.instants()).into_iter();
                meetings.flat_map(|t| [t - 1, t, t + 1]).chain(operands.instants()).collect()
            }
        };
        Steps::tabulate(instants, |t| self.at(t))
    }
}

/// The max over the witnesses `u` of min(`q` at `u`, `p` all the way to `u`).
///
/// `pieces` are the operands from the present to the far end of the window, with the distances of
/// their nearest and farthest instants. A witness is at a distance of at least `from`. Within one
/// piece the nearest witness is the best, since going farther only asks more of `p`.
fn until<'a>(
    pieces: impl Iterator<Item = (i64, i64, &'a (Answer, Answer))>,
    from: i64,
    mode: UntilMode,
) -> Answer {
    let (mut best, mut p_before) = (Answer::FALSE, Answer::TRUE);
    for (nearest, farthest, &(p, q)) in pieces {
        let witness = nearest.max(from);
        if witness <= farthest {
            let needs_p = mode == UntilMode::Inclusive || witness > nearest;
            best = best.max(q.min(if needs_p { p_before.min(p) } else { p_before }));
        }
        p_before = p_before.min(p);
    }
    best
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tracegate_operators::Comparison;

    use super::*;

    /// Nothing changes after this instant, in operands or results.
    const SETTLED: i64 = 50;

    fn operand() -> impl Strategy<Value = Steps<Answer>> {
        prop::collection::btree_map(0..20i64, -3..4, 0..8).prop_map(|samples| {
            Steps::tabulate(samples.keys().copied(), |t| match samples.get(&t) {
                None | Some(3) => Answer::UNKNOWN,
                Some(&x) => Answer::compare(Comparison::Greater, x.into(), 0.0),
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// Steps only save time: the answers are those of visiting every nanosecond.
        #[test]
        fn agrees_with_visiting_every_instant(
            p in operand(), q in operand(), from in 0..5i64, width in 0..6i64, mark in 0..20i64, exclusive: bool,
        ) {
            let mode = if exclusive { UntilMode::Exclusive } else { UntilMode::Inclusive };
            for window in [
                Window::Future { from, to: from + width },
                Window::Endless { from },
                Window::Unbounded { from, last: mark, end: mark },
                Window::Past { from, to: from + width, start: mark },
                Window::Past { from, to: FOR_EVER, start: mark },
            ] {
                let until = Temporal { window, reading: Reading::Until(p.zip(&q, |&p, &q| (p, q)), mode) }.over_time();
                let max = Temporal { window, reading: Reading::Max(Rc::new(q.clone())) }.over_time();
                for t in 0..SETTLED - 10 {
                    let visit = |term: &dyn Fn(i64) -> Answer| {
                        let fold = |(from, to): (i64, i64)| (from..=to.min(SETTLED)).map(term).fold(Answer::FALSE, Answer::max);
                        window.at(t).map_or(Answer::UNKNOWN, fold)
                    };
                    let witness = |u: i64| {
                        let way = (t.min(u)..=t.max(u)).filter(|&v| !(exclusive && v == u));
                        way.map(|v| *p.at(v)).fold(*q.at(u), Answer::min)
                    };
                    prop_assert_eq!(*max.at(t), visit(&|u| *q.at(u)));
                    prop_assert_eq!(*until.at(t), visit(&witness));
                }
            }
        }
    }
}
