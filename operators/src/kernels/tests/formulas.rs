//! The operators on formulas.

use super::*;
use crate::kernels::{Extreme, Folded, Op, Threshold};
use crate::{AtEnd, UntilMode};

/// One bound of the operands, as far as a round knows them. The last value holds for ever.
struct Known {
    p: Vec<Margin>,
    q: Vec<Margin>,
    unknown: Margin,
    clock: Clock,
    start: i64,
    /// How far both operands have come.
    through: i64,
}

fn of(values: &[Margin], time: i64) -> Margin {
    values[(time as usize).min(values.len() - 1)]
}

fn pick(extreme: Extreme, values: impl IntoIterator<Item = Margin>) -> Margin {
    match extreme {
        Extreme::Min => values.into_iter().fold(Margin::TRUE, |a, b| if b < a { b } else { a }),
        Extreme::Max => values.into_iter().fold(Margin::FALSE, |a, b| if b > a { b } else { a }),
    }
}

impl Known {
    /// The first and last instants that count of a future window, unless the operator is unknown.
    fn ahead(&self, time: i64, window: Window, at_end: AtEnd) -> Option<(i64, i64)> {
        let first = time + window.from;
        match (window.to, at_end) {
            (Some(to), _) => Some((first, time + to)),
            (None, AtEnd::Unknown) if first > self.clock.now => None,
            (None, AtEnd::Unknown) if self.clock.closed => Some((first, self.clock.now)),
            (None, _) => Some((first, first.max(self.clock.now + 2))),
        }
    }

    /// The same of a past window, which a start that has yet to come may cut anywhere.
    fn behind(&self, time: i64, window: Window) -> Option<(i64, i64)> {
        let cut = if time >= self.start { self.start } else { 0 };
        let first = window.to.map_or(cut, |to| cut.max(time - to));
        (self.start != NEVER || time <= self.through).then_some((first, time - window.from))
    }

    /// The best witness within a window, given `p` all along the `way` there.
    fn search(&self, way: impl Iterator<Item = i64>, (first, last): (i64, i64), mode: UntilMode) -> Margin {
        let mut so_far = Margin::TRUE;
        let witnesses = way.filter_map(|time| {
            let before = so_far;
            so_far = pick(Extreme::Min, [so_far, of(&self.p, time)]);
            let needed = if mode == UntilMode::Inclusive { so_far } else { before };
            (first..=last).contains(&time).then(|| pick(Extreme::Min, [needed, of(&self.q, time)]))
        });
        pick(Extreme::Max, witnesses)
    }

    fn value(&self, op: &Op, time: i64) -> Margin {
        let both = |extreme, time| pick(extreme, [of(&self.p, time), of(&self.q, time)]);
        let over = |extreme, (first, last)| pick(extreme, (first..=last).map(|time| of(&self.p, time)));
        let value = match *op {
            Op::Connective(extreme) => Some(both(extreme, time)),
            Op::Known(at_end) => (time >= self.start && (time <= self.clock.now || at_end == AtEnd::Hold))
                .then(|| of(&self.p, time)),
            Op::Future(extreme, window, at_end) | Op::Fold(Folded::One(extreme), window, at_end) => {
                self.ahead(time, window, at_end).map(|span| over(extreme, span))
            }
            Op::Fold(Folded::Two(extreme), window, at_end) => self.ahead(time, window, at_end).map(|span| {
                let other = if extreme == Extreme::Min { Extreme::Max } else { Extreme::Min };
                pick(extreme, (span.0..=span.1).map(|time| both(other, time)))
            }),
            Op::Until(window, mode, at_end) | Op::Fold(Folded::Until(mode), window, at_end) => {
                self.ahead(time, window, at_end).map(|span| self.search(time..=span.1, span, mode))
            }
            Op::Past(extreme, window) => self.behind(time, window).map(|span| over(extreme, span)),
            Op::Since(window, mode) => {
                self.behind(time, window).map(|span| self.search((span.0..=time).rev(), span, mode))
            }
            _ => unreachable!("{op:?} is not drawn"),
        };
        value.unwrap_or(self.unknown)
    }
}

/// What an operator is drawn from.
struct Choices(Extreme, Window, UntilMode, AtEnd);

/// `draw` gives the operator and how many operands it has.
fn agrees(seeds: u64, draw: impl Fn(Choices) -> (Op, usize)) {
    for_seeds(seeds, |dice| {
        let last = dice.last();
        let (extreme, window) = (dice.pick(&[Extreme::Min, Extreme::Max]), dice.window(last));
        let mode = dice.pick(&[UntilMode::Inclusive, UntilMode::Exclusive]);
        let (op, count) = draw(Choices(extreme, window, mode, dice.pick(&[AtEnd::Unknown, AtEnd::Hold])));
        let is_bounded =
            window.to.is_some() && matches!(op, Op::Connective(_) | Op::Future(..) | Op::Until(..));
        let (shared, is_eager) =
            (dice.times(last), last < if is_bounded { 120 } else { 30 } && dice.one_in(2));
        let operands = Vec::from_iter((0..count).map(|_| {
            let times = if dice.one_in(2) { shared.clone() } else { dice.times(last) };
            let later = if is_bounded && dice.one_in(3) { [-1.0, 1.0].map(Margin::new) } else { UNKNOWN };
            Operand { later, ..Operand::new(dice, times, last) }
        }));
        let (reach, is_fold) = (window.to.unwrap_or(window.from), matches!(op, Op::Fold(..)));
        // How late it is, if that is fixed.
        let delay = match op {
            Op::Future(..) | Op::Until(..) => window.to,
            _ => Some(0).filter(|_| !is_fold),
        };
        let (mut kernel, mut inputs) = (op.clone().kernel(), vec![Chunk::default(); count]);
        let (mut out, mut settled) = (Chunk::default(), <[Steps; 2]>::default());
        for clock in dice.rounds(last) {
            operands.iter().zip(&mut inputs).for_each(|(it, chunk)| it.advance(clock, is_eager, chunk));
            step(&mut *kernel, &inputs, clock, &mut out);
            gather_both(&mut settled, &out.settled);
            let start = inputs.iter().map(|input| input.start).max().unwrap();
            assert_eq!((out.start, out.tail().is_some()), (start, is_eager && !clock.closed));
            let through =
                [0, 1].map(|bound| operands.iter().map(|it| reached(clock, it.lags[bound])).min().unwrap());
            if let Some(delay) = delay.filter(|_| !clock.closed) {
                let may_be_early =
                    matches!(op, Op::Until(..)) && delay >= crate::kernels::steps::CROWD as i64;
                for (settled, due) in settled.iter().zip(through.map(|it| (it - delay).max(-1))) {
                    assert!(settled.through == due || may_be_early && settled.through > due, "{op:?}");
                }
                let behind = clock.now - through[0].min(through[1]);
                assert!(kernel.held() as i64 <= 12 * (reach + behind + 2), "{op:?} holds {}", kernel.held());
            }
            if !is_eager && !clock.closed {
                continue;
            }
            let mut whole = settled.clone();
            out.tail().into_iter().for_each(|tail| gather_both(&mut whole, tail));
            for (bound, unknown) in UNKNOWN.into_iter().enumerate() {
                let [p, q] = [&operands[0], &operands[count - 1]].map(|it| {
                    let value = |time| {
                        if time <= reached(clock, it.lags[bound]) {
                            at(&it.bounds[bound], time)
                        } else {
                            it.later[bound]
                        }
                    };
                    (0..=clock.now + 1).map(value).collect()
                });
                let known = Known { p, q, unknown, clock, start, through: through[bound] };
                assert_eq!(whole[bound].through, FOREVER, "{op:?}");
                for time in (0..clock.now + reach + 4).filter(|&time| !is_fold || time == 0 || time == start)
                {
                    let (given, defined) = (at(&whole[bound], time), known.value(&op, time));
                    assert_eq!(
                        given, defined,
                        "bound {bound} of {op:?} at {time}, by {clock:?}, of {operands:?}"
                    );
                }
            }
        }
    });
}

#[test]
fn connectives() {
    agrees(400, |Choices(extreme, ..)| (Op::Connective(extreme), 2));
}

#[test]
fn known() {
    agrees(300, |Choices(.., at_end)| (Op::Known(at_end), 1));
}

#[test]
fn always_and_eventually() {
    agrees(1000, |Choices(extreme, window, _, at_end)| (Op::Future(extreme, window, at_end), 1));
}

#[test]
fn historically_and_once() {
    agrees(500, |Choices(extreme, window, ..)| (Op::Past(extreme, window), 1));
}

#[test]
fn until() {
    agrees(700, |Choices(_, window, mode, at_end)| (Op::Until(window, mode, at_end), 2));
}

#[test]
fn since() {
    agrees(400, |Choices(_, window, mode, _)| (Op::Since(window, mode), 2));
}

#[test]
fn outermost_operators() {
    agrees(700, |Choices(extreme, window, _, at_end)| (Op::Fold(Folded::One(extreme), window, at_end), 1));
    agrees(1500, |Choices(extreme, window, _, at_end)| (Op::Fold(Folded::Two(extreme), window, at_end), 2));
    agrees(500, |Choices(_, window, mode, at_end)| {
        (Op::Fold(Folded::Until(mode), Window::of_nanos(0, window.to), at_end), 2)
    });
}

#[test]
fn negation_and_thresholds() {
    for_seeds(200, |dice| {
        let (last, strict, is_float32) = (dice.last(), dice.one_in(2), dice.one_in(2));
        let (times, threshold) = (dice.times(last), dice.pick(&[0.0, 1.0, -2.0, 1.0 + 1e-12]));
        let (operand, negates) = (Operand::new(dice, times, last), dice.one_in(2));
        let mut kernel =
            if negates { Op::Not } else { Op::Threshold(Threshold { threshold, strict }) }.kernel();
        let (mut inputs, mut out) = (vec![Chunk::default(); 2], Chunk::default());
        let mut settled = <[Steps; 2]>::default();
        inputs[1].is_float32 = is_float32;
        for clock in dice.rounds(last) {
            operand.advance(clock, true, &mut inputs[0]);
            step(&mut *kernel, &inputs, clock, &mut out);
            gather_both(&mut settled, &out.settled);
            let mut whole = settled.clone();
            out.tail().into_iter().for_each(|tail| gather_both(&mut whole, tail));
            assert_eq!(out.start, inputs[0].start);
            assert!(clock.closed || whole.each_ref().map(|it| at(it, clock.now + 1)) == UNKNOWN);
        }
        for (bound, time) in (0..2).flat_map(|bound| (0..=last + 1).map(move |time| (bound, time))) {
            let (given, level) = (at(&settled[bound], time), at(&operand.bounds[bound], time).value());
            if negates {
                let other = at(&operand.bounds[1 - bound], time);
                assert_eq!((given.value(), given.holds()), (-other.value(), !other.holds()));
            } else {
                let excess =
                    if is_float32 && level == f64::from(threshold as f32) { 0.0 } else { level - threshold };
                assert_eq!(
                    (given.value(), given.holds()),
                    (excess, excess > 0.0 || (excess == 0.0 && !strict))
                );
            }
        }
    });
}
