//! How much the kernels hold, and when those with no fixed delay answer.

use super::*;
use crate::kernels::{Detail, Expression, Extreme, Folded, History, Lookback, Measure, Op, Term, Test};
use crate::{Aggregate, AtEnd, Comparison, UntilMode};

/// Feeds a kernel `p` and `q`, as formulas and as values, with a step at every instant up to these.
fn fed(op: Op, throughs: [i64; 2], p: fn(f64) -> f64, q: fn(f64) -> f64) -> (usize, i64) {
    let (mut kernel, mut out) = (op.kernel(), Chunk::default());
    for now in 0..=throughs[0].max(throughs[1]) {
        let inputs = [(p, throughs[0]), (q, throughs[1])].map(|(value, through)| {
            let mut chunk = Chunk::default();
            if now <= through {
                chunk.numbers.push(now, value(now as f64));
                chunk.settled.lower.push(now, Margin::new(value(now as f64)));
            }
            (chunk.numbers.through, chunk.settled.lower.through) = (now.min(through), now.min(through));
            chunk
        });
        step(&mut *kernel, &inputs, Clock { now, closed: false }, &mut out);
    }
    (kernel.held(), out.settled.lower().through)
}

#[test]
fn a_kernel_counts_all_that_it_holds() {
    let mut sum = Expression::default();
    let (a, b) = (sum.push(Term::Input(0)), sum.push(Term::Input(1)));
    let (window, endless) = (Window::of_nanos(7, Some(20)), Window::of_nanos(7, None));
    let (comparison, detail) = (Comparison::Less, Detail { robustness: true, eager: false });
    let (mode, at_end) = (UntilMode::Inclusive, AtEnd::Unknown);
    let linear =
        Op::Linear { expression: sum.clone(), comparison, sides: (a, b), runs: vec![true; 2], eager: false };
    // One operand is 40 steps ahead. `p` rises and `q` falls, so no step hides an earlier one.
    let cases = [
        (Op::Not, [0, 0]),
        (Op::Known(at_end), [0, 0]),
        (Op::Connective(Extreme::Min), [40, 40]),
        (Op::Fold(Folded::Two(Extreme::Min), window, at_end), [40, 40]),
        (Op::Compute(sum.clone()), [40, 40]),
        (Op::Resample(2), [40, 40]),
        (Op::Predicate(sum, Test::Compare(comparison, a, b), detail), [40, 40]),
        (linear, [42, 42]),
        (Op::History(History::Last(Aggregate::Mean, 9)), [9, 9]),
        (Op::History(History::Past(Aggregate::Std, Lookback { width: Some(9), stale_after: None })), [9, 9]),
        (Op::History(History::Past(Aggregate::Std, Lookback { width: None, stale_after: None })), [0, 0]),
        (Op::Measure(Measure::Ago(9), 2, at_end), [49, 49]),
        (Op::Future(Extreme::Min, window, at_end), [14, 14]),
        (Op::Past(Extreme::Min, window), [21, 21]),
        // These add up what their parts hold.
        (Op::Since(window, mode), [40 + 14 + 7 + 8; 2]),
        (Op::Until(window, mode, at_end), [40 + 14 + 14 + 8 + 53, 40 + 14 + 14 + 40 + 8 + 13]),
        (Op::Until(endless, mode, at_end), [40 + 61 + 8 + 94, 40 + 61 + 8 + 54]),
    ];
    let held =
        |op: &Op| [[100, 60], [60, 100]].map(|throughs| fed(op.clone(), throughs, |t| t + 200.0, |t| -t).0);
    assert_eq!(cases.each_ref().map(|(op, _)| held(op)), cases.map(|(_, expected)| expected));
}

#[test]
fn both_bounds_are_counted_once_they_differ() {
    let (mut kernel, mut chunk) =
        (Op::Future(Extreme::Min, Window::of_nanos(0, Some(9)), AtEnd::Hold).kernel(), Chunk::default());
    let rising = Steps {
        through: 4,
        ..steps(Vec::from_iter(0..5), (0..5).map(|it| Margin::new(it.into())).collect())
    };
    chunk.settled = Bounds::apart(rising.clone(), rising);
    step(&mut *kernel, &[chunk], Clock { now: 4, closed: false }, &mut Chunk::default());
    assert_eq!(kernel.held(), 10);
}

#[test]
fn a_window_with_no_end_answers_what_is_decided_and_holds_equals_as_one() {
    let eventually =
        |last, p| fed(Op::Future(Extreme::Max, Window::UNBOUNDED, AtEnd::Unknown), [last; 2], p, p);
    assert_eq!(eventually(100, |t| if t % 10.0 == 5.0 { f64::INFINITY } else { -t }), (5, 95));
    assert_eq!(eventually(100, |t| t), (1, -1));
    // While many wait, it looks at them again only when there are twice as many.
    let long_wait: fn(f64) -> f64 = |t| if t == 40.0 { f64::INFINITY } else { -t };
    assert_eq!([eventually(62, long_wait), eventually(63, long_wait)], [(63, -1), (23, 40)]);
}

#[test]
fn a_window_with_no_beginning_holds_nothing() {
    assert_eq!(fed(Op::Past(Extreme::Min, Window::UNBOUNDED), [100; 2], |t| t, |t| t), (0, 100));
}

#[test]
fn a_queue_that_is_never_empty_reuses_its_room() {
    for leaving in [1, 3, 40] {
        let (mut queue, mut first) = (crate::kernels::steps::Queue::default(), 0);
        for time in 0..1000 {
            queue.back().push(time, time);
            if queue.len() == leaving + 5 {
                queue.pop(leaving);
                first += leaving as i64;
            }
            assert!(queue.back().times.len() <= 64 && queue.view().values == Vec::from_iter(first..=time));
        }
    }
}
