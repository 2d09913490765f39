//! The loops that take many steps at once, on inputs that random ones seldom are.

use super::*;
use crate::kernels::{Detail, Expression, Extreme, Folded, Op, Term, Test};
use crate::{AtEnd, Comparison};

fn sampled(period: usize, last: i64, value: impl Fn(i64) -> f64) -> Steps<f64> {
    let times = (0..=last).step_by(period);
    steps(times.clone().collect(), times.map(value).collect())
}

/// At every instant: −1 at `dip`, and otherwise 1.
fn dipping(dip: i64, last: i64) -> Steps<f64> {
    sampled(1, last, |time| if time == dip { -1.0 } else { 1.0 })
}

#[test]
fn a_comparison_finds_one_bad_sample_wherever_it_lies() {
    let mut expression = Expression::default();
    let (x, zero) = (expression.push(Term::Input(0)), expression.push(Term::Constant(0.0)));
    let (test, detail) =
        (Test::Compare(Comparison::Greater, x, zero), Detail { robustness: false, eager: false });
    for dip in 1..800 {
        let given = at_once(Op::Predicate(expression.clone(), test, detail), &[dipping(dip, 800)], 800);
        assert_eq!(given, steps(vec![0, dip, dip + 1], [true, false, true].map(Margin::of).into()));
    }
}

#[test]
fn always_either_is_false_only_if_both_dip_at_one_instant() {
    let op = Op::Fold(Folded::Two(Extreme::Min), Window::UNBOUNDED, AtEnd::Unknown);
    for (dip, other) in (3..200).flat_map(|dip| (dip - 2..=dip + 2).map(move |other| (dip, other))) {
        let sparse = steps(vec![0, other, other + 1], vec![1.0, -1.0, 1.0]);
        let given = at_once(op.clone(), &[dipping(dip, 210), sparse], 210);
        assert_eq!(at(&given, 0).holds(), dip != other, "at {dip} and {other}");
    }
}

#[test]
fn operands_on_different_grids_are_paired_by_time() {
    for (one, other) in (1..=16).flat_map(|one| (1..=16).map(move |other| (one, other))) {
        let inputs =
            [sampled(one, 300, |time| (time % 7) as f64), sampled(other, 300, |time| (time % 5) as f64)];
        let given = at_once(Op::Connective(Extreme::Min), &inputs, 300);
        for time in 0..=300 {
            let least = at(&inputs[0], time).min(at(&inputs[1], time));
            assert_eq!(at(&given, time).value(), least, "at {time}, with periods of {one} and {other}");
        }
    }
}
