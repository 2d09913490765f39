//! The kernels that read a signal's samples.

use super::*;
use crate::kernels::{History, Holding, Op, Symbol, samples};
use crate::{Aggregate, AtEnd};

fn signal(dice: &mut Dice, last: i64) -> Steps<f64> {
    let mut times = dice.times(last);
    times.drain(..times.len().min(dice.pick(&[0, 0, 1, 3, 999])));
    let values = dice.levels(times.len());
    steps(times, values)
}

/// Feeds a kernel a signal that may lag. Gives all its numbers, and its last chunk.
fn run(dice: &mut Dice, op: Op, signal: &Steps<f64>, last: i64, is_float32: bool) -> (Steps<f64>, Chunk) {
    let (mut kernel, mut input, mut out) = (op.clone().kernel(), [Chunk::default()], Chunk::default());
    let (lag, mut whole) = (dice.pick(&[0, 0, 2]), Steps::default());
    for clock in dice.rounds(last) {
        next_piece(signal, reached(clock, lag), &mut input[0].numbers);
        (input[0].is_every_row, input[0].is_float32) = (dice.one_in(2), is_float32);
        if dice.one_in(2) && kernel.passes(Inputs::All(&[&input[0]]), clock) {
            out = input[0].clone();
        } else {
            step(&mut *kernel, &input, clock, &mut out);
        }
        gather(&mut whole, out.numbers.view());
        assert!(matches!(op, Op::Start(_)) || whole.through == input[0].numbers.through);
        assert!(out.start <= clock.now || out.start == NEVER);
        assert!(!out.is_every_row || (input[0].is_every_row && out.numbers.times == input[0].numbers.times));
    }
    (whole, out)
}

#[test]
fn a_sample_holds_until_the_next_or_until_it_is_stale() {
    for_seeds(600, |dice| {
        let (last, needed, is_float32) = (dice.last().min(60), dice.below(4) as usize, dice.one_in(2));
        let holding = Holding {
            init: dice.pick(&[None, Some(7.5)]),
            stale_after: dice.pick(&[None, Some(1), Some(2), Some(5)]),
            at_end: dice.pick(&[AtEnd::Unknown, AtEnd::Hold]),
        };
        let signal = signal(dice, last);
        let (held, out) = run(dice, Op::Hold(holding, needed), &signal, last, is_float32);
        for time in 0..last + 9 {
            let value = match signal.times.iter().rposition(|&sampled| sampled <= time) {
                _ if time > last && holding.at_end == AtEnd::Unknown => f64::NAN,
                Some(latest)
                    if holding.stale_after.is_some_and(|it| time.min(last) - signal.times[latest] > it) =>
                {
                    f64::NAN
                }
                Some(latest) => signal.values[latest],
                None => holding.init.unwrap_or(f64::NAN),
            };
            assert!(same(at(&held, time), value), "at {time}: {holding:?} of {signal:?} gives {held:?}");
        }
        let nth = |n: usize| n.checked_sub(1).map_or(0, |n| signal.times.get(n).copied().unwrap_or(NEVER));
        assert_eq!((out.start, out.first_sample, out.is_float32), (nth(needed), nth(1), is_float32));
        assert_eq!(run(dice, Op::Start(needed), &signal, last, false).1.start, nth(needed));
        let (passed, out) = run(dice, Op::Samples(needed), &signal, last, is_float32);
        assert_eq!((&passed, out.start, out.is_float32), (&signal, nth(needed), is_float32));
    });
}

/// The float that is nearest to a fraction.
fn nearest(numerator: i128, denominator: i128) -> f64 {
    let shift = numerator.unsigned_abs().leading_zeros().min(120) - 1;
    let scaled = numerator.abs() << shift;
    let rounded = ((scaled / denominator) | i128::from(scaled % denominator != 0)) as f64;
    (rounded / (1u128 << shift) as f64).copysign(numerator as f64)
}

/// Of whole numbers, with a single rounding.
fn exactly(aggregate: Aggregate, values: &[f64]) -> f64 {
    let count = values.len() as i128;
    let sum = || values.iter().map(|&value| value as i128).sum::<i128>();
    let variance = || {
        let distances = || values.iter().map(|&value| value as i128 - values[0] as i128);
        let spread = count * distances().map(|it| it * it).sum::<i128>() - distances().sum::<i128>().pow(2);
        if count < 2 { f64::NAN } else { nearest(spread, count * (count - 1)) }
    };
    match aggregate {
        _ if values.iter().any(|value| value.is_nan()) => f64::NAN,
        Aggregate::Min => values.iter().copied().fold(f64::INFINITY, f64::min),
        Aggregate::Max => values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        Aggregate::Sum | Aggregate::Mean if values.contains(&f64::INFINITY) => f64::INFINITY,
        _ if values.contains(&f64::INFINITY) => f64::NAN,
        Aggregate::Sum => sum() as f64,
        Aggregate::Mean => nearest(sum(), count),
        Aggregate::Var => variance(),
        _ => variance().sqrt(),
    }
}

#[test]
fn a_history_is_exact_whatever_the_sizes_of_its_samples() {
    use Aggregate::{Max, Mean, Min, Std, Sum, Var};
    for_seeds(600, |dice| {
        let (last, size, is_float32) = (dice.last().min(80), dice.pick(&[1, 2, 3, 7, 20]), dice.one_in(2));
        let (mut signal, spread) = (signal(dice, last), dice.pick(&[1, 30, 56, 56]));
        let offset = dice.pick(&[0, 0, 1 << 52]);
        for value in &mut signal.values {
            let noise =
                ((dice.below(1 << 28) << 28 | dice.below(1 << 28)) - (1 << 55)) >> (55 - dice.below(spread));
            *value =
                if dice.one_in(60) { dice.pick(&[f64::NAN, f64::INFINITY]) } else { (offset + noise) as f64 };
        }
        let aggregate = History::Last(dice.pick(&[Min, Max, Sum, Mean, Var, Std]), size);
        let history = dice.pick(&[History::Prev, History::Rate, aggregate, aggregate, aggregate, aggregate]);
        let (given, out) = run(dice, Op::History(history), &signal, last, is_float32);
        let Steps { times, values, .. } = &signal;
        assert_eq!(&given.times, times);
        for (n, &given) in given.values.iter().enumerate() {
            let defined = match history {
                History::Last(aggregate, _) => exactly(aggregate, &values[(n + 1).saturating_sub(size)..=n]),
                _ if n == 0 => f64::NAN,
                History::Prev => values[n - 1],
                _ => (values[n] - values[n - 1]) / ((times[n] - times[n - 1]) as f64 / 1e9),
            };
            assert!(same(given, defined), "{history:?} gives {given}, not {defined}, at {n} of {values:?}");
        }
        assert_eq!(
            out.is_float32,
            is_float32 && matches!(history, History::Prev | History::Last(Min | Max, _))
        );
    });
}

#[test]
fn a_mean_keeps_what_is_left_when_huge_samples_cancel() {
    let [huge, large] = [1u128 << 110, 1 << 55].map(|it| it as f64);
    let signal = steps(Vec::from_iter(0..8), vec![0.0, 0.0, 0.0, huge, large, 0.0, -huge, 3.0]);
    let (means, _) = run(&mut Dice(1), Op::History(History::Last(Aggregate::Mean, 5)), &signal, 7, false);
    assert_eq!(means.values[7], nearest((1 << 55) + 3, 5));
}

#[test]
fn a_sum_too_large_for_the_exact_way_is_the_plain_one() {
    let (signal, mean) =
        (steps(vec![0, 1, 2], vec![1e308, -1e308, 6e307]), History::Last(Aggregate::Mean, 3));
    assert_eq!(run(&mut Dice(1), Op::History(mean), &signal, 2, false).0.values, [1e308, 0.0, 6e307 / 3.0]);
}

#[test]
fn a_column_counts_from_its_origin_and_no_nan_passes_for_text() {
    let mut out = Steps::default();
    samples(&[10, 12], 10, &[1.5, Symbol::value(5)], &mut out);
    assert_eq!((&out.times[..], out.values[0]), (&[0, 2][..], 1.5));
    assert!(!Symbol::is_known(out.values[1]));
}

#[test]
fn text_equals_itself_and_a_boolean_its_number() {
    for number in [0, 1, 2, 3, (1 << 48) - 1] {
        let symbol = Symbol::value(number);
        assert!(symbol.is_nan() && Symbol::is_known(symbol) && Symbol::same(symbol, symbol));
        assert_eq!((Symbol::number(symbol), Symbol::number(number as f64)), (Some(number), None));
        assert_eq!(Symbol::same(symbol, number as f64), number <= 1);
        assert!(!Symbol::same(symbol, Symbol::value(4)) && !Symbol::same(symbol, 7.0));
    }
    assert!(Symbol::same(0.0, -0.0) && Symbol::is_known(f64::INFINITY));
}

#[test]
fn sums_do_not_drift() {
    use crate::kernels::Lookback;
    const COUNT: i64 = 1_000_000;
    let mut values = vec![0.1; COUNT as usize];
    values[7] = 1e15;
    let signal = steps(Vec::from_iter(0..COUNT), values);
    let last = |aggregate, width| {
        let history = History::Past(aggregate, Lookback { width, stale_after: None });
        run(&mut Dice(1), Op::History(history), &signal, COUNT - 1, false).0.values[COUNT as usize - 1]
    };
    assert_eq!([last(Aggregate::Mean, Some(1000)), last(Aggregate::Std, Some(1000))], [0.1, 0.0]);
    assert_eq!(last(Aggregate::Sum, None), 1e15 + 99_999.9);
}
