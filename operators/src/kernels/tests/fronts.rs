//! Fronts, against the fold of each threshold's own margins, which is tested against its definition.

use super::*;
use crate::AtEnd;
use crate::kernels::{Extreme, Folded, Op, Patch, Threshold};

#[test]
fn a_front_gives_what_folding_at_each_threshold_does() {
    for_seeds(2500, |dice| {
        let last = dice.last();
        let (extreme, window) = (dice.pick(&[Extreme::Min, Extreme::Max]), dice.window(last));
        let (at_end, shared) = (dice.pick(&[AtEnd::Unknown, AtEnd::Hold]), dice.times(last));
        let operands = [(); 2].map(|()| {
            let times = if dice.one_in(2) { shared.clone() } else { dice.times(last) };
            Operand::new(dice, times, last)
        });
        let thresholds = [-2.0, 0.0, 1.0 - 1e-12, 1.0, 1.0 + 1e-12, 30.0]
            .map(|threshold| Threshold { threshold, strict: dice.one_in(2) });
        let mut finder = Op::FoldFronts([thresholds, thresholds].concat(), extreme, window, at_end).kernel();
        let mut lanes = thresholds.map(|threshold| {
            let plain = [Op::Threshold(threshold), Op::Fold(Folded::Two(extreme), window, at_end)];
            (Op::Pick(threshold).kernel(), plain.map(Op::kernel))
        });
        if dice.one_in(3) {
            let (from, length) = (dice.below(last + 1), dice.below(last + 1));
            let (times, elsewhere) = (dice.times(last), Clock { now: last, closed: true });
            let mut inputs = [(); 3].map(|()| Chunk::default());
            (0..2).for_each(|at| {
                Operand::new(dice, times.clone(), last).advance(elsewhere, false, &mut inputs[at])
            });
            let patch = |op: Op, inputs: &[Chunk]| {
                let mut folded = Chunk::default();
                step(&mut *op.kernel(), inputs, elsewhere, &mut folded);
                Patch::of_fold(&folded, from, from + length)
            };
            let whole = Window::of_nanos(0, Some(last));
            finder.patch(&patch(Op::FoldFronts(thresholds.to_vec(), extreme, whole, at_end), &inputs), 0);
            for (_, [threshold, fold]) in &mut lanes {
                let mut p = Chunk::default();
                step(&mut **threshold, &[inputs[0].clone(), inputs[2].clone()], elsewhere, &mut p);
                fold.patch(&patch(Op::Fold(Folded::Two(extreme), whole, at_end), &[p, inputs[1].clone()]), 0);
            }
        }
        let [mut level, mut q, mut test, mut fronts, mut p, mut given, mut expected] =
            [(); 7].map(|()| Chunk::default());
        test.is_float32 = dice.one_in(2);
        for clock in dice.rounds(last) {
            operands[0].advance(clock, false, &mut level);
            operands[1].advance(clock, false, &mut q);
            step(&mut *finder, &[level.clone(), q.clone(), test.clone()], clock, &mut fronts);
            for (quick, [threshold, fold]) in &mut lanes {
                step(&mut **quick, std::slice::from_ref(&fronts), clock, &mut given);
                step(&mut **threshold, &[level.clone(), test.clone()], clock, &mut p);
                step(&mut **fold, &[p.clone(), q.clone()], clock, &mut expected);
                let seen = |it: &Chunk| {
                    let bounds = [it.settled.lower(), it.settled.upper()];
                    (it.start, bounds.map(|it| (it.times.to_vec(), it.values.to_vec(), it.through)))
                };
                assert_eq!(
                    seen(&given),
                    seen(&expected),
                    "{extreme:?} in {window:?}, by {clock:?}, of {operands:?}"
                );
            }
        }
    });
}
