//! What reads a formula's bounds.

use super::*;
use crate::kernels::{Extreme, Intervals, Peak, Violations};
use crate::{Robustness, Span, Time, Truth};

/// Gives `each` the rounds of a random formula, and then gives the formula.
fn read(dice: &mut Dice, last: i64, mut each: impl FnMut(&Chunk, Clock)) -> Operand {
    let times = dice.times(last);
    let (operand, mut chunk) = (Operand::new(dice, times, last), Chunk::default());
    for clock in dice.rounds(last) {
        operand.advance(clock, false, &mut chunk);
        each(&chunk, clock);
    }
    operand
}

#[test]
fn intervals_have_both_bounds() {
    for_seeds(300, |dice| {
        let (last, mut intervals, mut whole) = (dice.last(), Intervals::default(), Steps::default());
        let operand = read(dice, last, |chunk, _| {
            let (mut piece, bounds) = (Steps::default(), &chunk.settled);
            intervals.step(bounds, &mut piece);
            let before = whole.values.last().copied().unwrap_or(Interval::UNKNOWN);
            gather(&mut whole, piece.view());
            assert_eq!(whole.through, bounds.lower().through.min(bounds.upper().through));
            assert_eq!(bounds.is_split(), bounds.split);
            if bounds.lower.times == bounds.upper.times && bounds.lower.times == piece.times {
                piece.times.iter().for_each(|&time| assert_eq!(bounds.at(time, before), at(&whole, time)));
            }
        });
        for time in 0..=last + 1 {
            let [lower, upper] = operand.bounds.each_ref().map(|bound| at(bound, time));
            assert_eq!(at(&whole, time), Interval { lower, upper }, "at {time} of {operand:?}");
        }
    });
}

#[test]
fn bounds_may_part_and_meet_again() {
    let piece = |time, value, through| Steps { through, ..steps(vec![time], vec![Margin::new(value)]) };
    let both = |lower| Bounds { lower, ..Bounds::default() };
    // Only the lower bound moves, and it is ahead when they meet.
    let apart = Bounds::apart(piece(3, -1.0, 4), Steps { through: 2, ..Steps::default() });
    let (mut intervals, mut whole) = (Intervals::default(), Steps::default());
    for bounds in [both(piece(0, 2.0, 1)), apart, both(piece(6, 5.0, 7))] {
        intervals.step(&bounds, &mut whole);
    }
    let given = whole.values.iter().map(|it| (it.lower.value(), it.upper.value()));
    assert_eq!((whole.times, given.collect()), (vec![0, 3, 6], vec![(2.0, 2.0), (-1.0, 2.0), (5.0, 5.0)]));
}

#[test]
fn an_interval_has_a_truth_and_a_robustness() {
    for (lower, upper, truth) in
        [(0.0, 2.0, Truth::True), (-2.0, -0.0, Truth::False), (-0.0, 0.0, Truth::Unknown)]
    {
        let interval = Interval { lower: Margin::new(lower), upper: Margin::new(upper) };
        assert_eq!((interval.truth(), interval.robustness()), (truth, Robustness { lower, upper }));
    }
    assert!(Margin::new(-0.0).value().is_sign_positive());
    assert_eq!([true, false].map(Margin::of), [f64::INFINITY, f64::NEG_INFINITY].map(Margin::new));
}

#[test]
fn a_peak_is_the_first_extreme_of_its_stretch() {
    for_seeds(400, |dice| {
        let (last, extreme) = (dice.last(), dice.pick(&[Extreme::Min, Extreme::Max]));
        let (from, to, mut peak) = (dice.below(last / 2 + 1), dice.below(last + 1), Peak::new(extreme));
        let operand = read(dice, last, |chunk, _| peak.step(chunk.settled.lower(), from, to));
        let values = (from..=to).map(|time| (at(&operand.bounds[0], time), time));
        let is_beyond = |a: Margin, b: Margin| if extreme == Extreme::Min { a < b } else { a > b };
        assert_eq!(
            peak.found(),
            values.reduce(|best, next| if is_beyond(next.0, best.0) { next } else { best })
        );
    });
}

#[test]
fn violations_are_the_false_spans_within_either_window() {
    for_seeds(1500, |dice| {
        let (last, listed) = (dice.last(), dice.pick(&[0, 1, 3, 1000]));
        let window = Some(dice.window(last)).filter(|_| !dice.one_in(3)).unwrap_or(Window::UNBOUNDED);
        let (mut all, mut recent) = (Violations::new(window, listed), Violations::new(window, 1000));
        let mut told = Vec::new();
        let operand = read(dice, last, |chunk, clock| {
            all.step(chunk.settled.upper(), chunk.start, clock.now);
            recent.step(chunk.settled.upper(), chunk.start, clock.now);
            told.retain(|span: &Span| recent.spans.iter().all(|again| again.start != span.start));
            told.extend(&recent.spans);
            recent.drop_ended();
            assert!(recent.spans.len() <= 1);
        });
        let counts = |time: i64| {
            let within =
                |origin| time - origin >= window.from && window.to.is_none_or(|to| time - origin <= to);
            time <= last && (within(0) || (operand.start != NEVER && within(operand.start)))
        };
        let mut spans = Vec::<Span>::new();
        for time in (0..=last).filter(|&time| counts(time) && !at(&operand.bounds[1], time).holds()) {
            let [start, end] = [time, time + i64::from(counts(time + 1))].map(Time::from_nanos);
            match spans.last_mut() {
                Some(span) if span.end == start => span.end = end,
                _ => spans.push(Span { start, end }),
            }
        }
        let first = &spans[..listed.min(spans.len())];
        assert_eq!((all.count, &all.spans[..]), (spans.len() as u64, first), "{window:?} of {operand:?}");
        assert_eq!(told, spans, "{window:?} of {operand:?}");
    });
}
