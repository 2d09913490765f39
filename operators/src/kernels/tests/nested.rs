//! An unbounded operator under an outermost one, against the definition.

use super::*;
use crate::kernels::{Extreme, Nested, Op};
use crate::{AtEnd, UntilMode};

/// One bound at each instant up to `last`.
fn defined(nested: Nested, operands: &[Operand], bound: usize, last: i64) -> Vec<Margin> {
    let (mut after, mut values) = (nested.extreme.identity(), Vec::new());
    for time in (0..=last).rev() {
        let [q, r, p] = [0, 1, 2].map(|operand| at(&operands[operand].bounds[bound], time));
        after = match (nested.until, nested.extreme) {
            (Some(UntilMode::Inclusive), _) => q.min(r.max(after)),
            (Some(_), _) => r.max(q.min(after)),
            (None, Extreme::Min) => q.min(after),
            (None, Extreme::Max) => q.max(after),
        };
        values.push(nested.beside.map_or(after, |it| p.turn(it).min(after.turn(it)).turn(it)));
    }
    values.reverse();
    values
}

#[test]
fn truth_and_the_outer_extreme_are_kept() {
    for_seeds(3000, |dice| {
        let extremes = [Some(Extreme::Min), Some(Extreme::Max), None];
        let until = dice.pick(&[None, None, Some(UntilMode::Inclusive), Some(UntilMode::Exclusive)]);
        let extreme = dice.pick(&extremes).filter(|_| until.is_none()).unwrap_or(Extreme::Max);
        let nested = Nested { extreme, until, beside: dice.pick(&extremes), outer: dice.pick(&extremes) };
        let last = dice.last();
        let operands = [(); 3].map(|()| {
            let times = dice.times(last);
            Operand::new(dice, times, last)
        });
        let (mut kernel, mut inputs) =
            (Op::Nested(nested, AtEnd::Unknown).kernel(), vec![Chunk::default(); 3]);
        let (mut out, mut settled) = (Chunk::default(), <[Steps; 2]>::default());
        for clock in dice.rounds(last) {
            operands.iter().zip(&mut inputs).for_each(|(it, chunk)| it.advance(clock, false, chunk));
            step(&mut *kernel, &inputs, clock, &mut out);
            gather_both(&mut settled, &out.settled);
        }
        for (bound, wider) in [Extreme::Min, Extreme::Max].into_iter().enumerate() {
            let given = Vec::from_iter((0..=last).map(|time| at(&settled[bound], time)));
            let defined = defined(nested, &operands, bound, last);
            let loose =
                nested.outer.map_or(wider, |it| if it == Extreme::Min { Extreme::Max } else { Extreme::Min });
            for (given, defined) in given.iter().zip(&defined) {
                assert!(given.turn(loose) <= defined.turn(loose), "{nested:?} of {operands:?}");
                assert!(
                    nested.outer.is_none() || given.holds() == defined.holds(),
                    "{nested:?} of {operands:?}"
                );
            }
            match nested.outer {
                Some(outer) => {
                    for from in [0, out.start.min(last) as usize]
                        .into_iter()
                        .filter(|&it| it == 0 || out.start != NEVER)
                    {
                        assert_eq!(
                            outer.least(&given[from..]),
                            outer.least(&defined[from..]),
                            "{nested:?} of {operands:?}"
                        );
                    }
                }
                None => assert!(last >= 20 || given == defined, "{nested:?} of {operands:?}"),
            }
        }
    });
}
