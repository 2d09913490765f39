//! Arithmetic, and the tests that make a formula of it.

use super::*;
use crate::Comparison;
use crate::kernels::{Detail, Expression, Op, Predicate, Symbol, Term, Test};
use crate::math::{Binary, Unary};

const COMPARISONS: [Comparison; 6] = {
    use Comparison::{AtLeast, AtMost, Equal, Greater, Less, NotEqual};
    [Less, AtMost, Greater, AtLeast, Equal, NotEqual]
};

/// A value as an input.
#[derive(Debug)]
struct Value {
    steps: Steps<f64>,
    lag: i64,
    is_every_row: bool,
    is_float32: bool,
    start: i64,
}

/// Some values, and terms over them.
#[derive(Debug)]
struct Sheet {
    last: i64,
    values: Vec<Value>,
    terms: Vec<Term>,
}

impl Sheet {
    /// `oddities` are what a few of the values are, in place of tenths.
    fn new(dice: &mut Dice, oddities: &[f64]) -> Self {
        use Binary::{Add, Atan2, Divide, Hypot, Max, Min, Multiply, Power, Subtract};
        let last = dice.last();
        let (rows, is_table, odd) = (dice.times(last), dice.one_in(2), dice.pick(&[9999, 9999, 50, 3]));
        let values = Vec::from_iter((0..dice.pick(&[0, 1, 1, 2, 2, 2, 3])).map(|_| {
            let (is_shared, is_float32) = (is_table || dice.one_in(2), dice.one_in(2));
            let (times, offset) = (
                if is_shared { rows.clone() } else { dice.times(last) },
                dice.pick(&[0.0, 0.0, 30.0, -30.0]),
            );
            let tenths = dice.levels(times.len()).into_iter().map(|level| match (level + offset) / 10.0 {
                _ if dice.one_in(odd) => dice.pick(oddities),
                number if is_float32 => f64::from(number as f32),
                number => number,
            });
            let steps = steps(times, tenths.collect());
            let lag = if is_table { 0 } else { dice.pick(&[0, 0, 1, 40]) };
            Value {
                steps,
                lag,
                is_every_row: is_shared && lag == 0 && !dice.one_in(4),
                is_float32,
                start: dice.start(last),
            }
        }));
        let mut terms = Vec::from_iter(
            (0..2).map(|_| Term::Constant(dice.pick(&[0.1, -0.1, 0.0, 2.0, 2.0, 3.1, f64::INFINITY]))),
        );
        terms.extend((0..values.len()).map(Term::Input));
        for _ in 0..dice.below(4) {
            let (a, b) = Self::sides(dice, terms.len());
            terms.push(match dice.one_in(3) {
                true => Term::Unary(
                    dice.pick(&[Unary::Negate, Unary::Abs, Unary::Sqrt, Unary::Sin, Unary::ShortWay]),
                    a,
                ),
                false => Term::Binary(
                    dice.pick(&[Add, Subtract, Subtract, Multiply, Divide, Power, Min, Max, Hypot, Atan2]),
                    a,
                    b,
                ),
            });
        }
        Self { last, values, terms }
    }

    /// Two positions, one of which is the last.
    fn sides(dice: &mut Dice, terms: usize) -> (usize, usize) {
        let other = dice.below(terms as i64) as usize;
        dice.pick(&[(terms - 1, other), (other, terms - 1)])
    }

    fn expression(&self) -> Expression {
        let mut expression = Expression::default();
        self.terms
            .iter()
            .enumerate()
            .for_each(|(position, term)| assert_eq!(expression.push(term.clone()), position));
        expression
    }

    fn is_constant(&self, position: usize) -> bool {
        match self.terms[position] {
            Term::Input(_) | Term::If(..) | Term::Distance(..) => false,
            Term::Constant(_) => true,
            Term::Unary(_, x) => self.is_constant(x),
            Term::Binary(_, a, b) => self.is_constant(a) && self.is_constant(b),
        }
    }

    fn is_float32(&self, position: usize) -> bool {
        match self.terms[position] {
            Term::Input(index) => self.values[index].is_float32,
            Term::Unary(Unary::Negate | Unary::Abs, x) => self.is_float32(x),
            Term::Binary(Binary::Min | Binary::Max, a, b) => self.is_float32(a) && self.is_float32(b),
            _ => false,
        }
    }

    /// Two terms, made equal if one is a constant that rounds to the other's 32-bit float.
    fn pair(&self, (a, b): (usize, usize), input: &dyn Fn(usize) -> f64) -> (f64, f64) {
        let (x, y) = (self.term(a, input), self.term(b, input));
        let rounds =
            (self.is_float32(a) && self.is_constant(b)) || (self.is_float32(b) && self.is_constant(a));
        if rounds && x as f32 == y as f32 && (x as f32).is_finite() { (x, x) } else { (x, y) }
    }

    fn term(&self, position: usize, input: &dyn Fn(usize) -> f64) -> f64 {
        match self.terms[position] {
            Term::Input(index) => input(index),
            Term::Constant(value) => value,
            Term::If(..) | Term::Distance(..) => unreachable!("none is drawn"),
            Term::Unary(function, x) => function.apply(self.term(x, input)),
            Term::Binary(Binary::Subtract, a, b) => {
                let (x, y) = self.pair((a, b), input);
                x - y
            }
            Term::Binary(function, a, b) => function.apply(self.term(a, input), self.term(b, input)),
        }
    }

    fn row(&self, time: i64) -> impl Fn(usize) -> f64 {
        move |index| at(&self.values[index].steps, time)
    }

    /// Gives `each` the inputs of every round, and how far all have come.
    fn feed(&self, dice: &mut Dice, mut each: impl FnMut(&mut [Chunk], Clock, i64)) {
        let mut inputs = vec![Chunk::default(); self.values.len()];
        for clock in dice.rounds(self.last) {
            for (value, chunk) in self.values.iter().zip(&mut inputs) {
                chunk.clear();
                next_piece(&value.steps, reached(clock, value.lag), &mut chunk.numbers);
                (chunk.is_every_row, chunk.is_float32) = (value.is_every_row, value.is_float32);
                chunk.start = if value.start <= clock.now { value.start } else { NEVER };
            }
            each(&mut inputs, clock, reached(clock, self.values.iter().map(|it| it.lag).max().unwrap_or(0)));
        }
    }
}

fn start_of(inputs: &[Chunk]) -> i64 {
    inputs.iter().map(|input| input.start).max().unwrap_or(0)
}

/// The robustness, with the truth as its sign.
fn compared(comparison: Comparison, (a, b): (f64, f64)) -> f64 {
    let truth = [a < b, a <= b, a > b, a >= b, a == b, a != b]
        [COMPARISONS.iter().position(|&it| it == comparison).unwrap()];
    (if a == b { 0.0 } else { a - b }).copysign(if truth { 1.0 } else { -1.0 })
}

fn only_truth(signed: f64) -> f64 {
    if signed.is_nan() { signed } else { f64::INFINITY.copysign(signed) }
}

#[test]
fn an_expression_has_its_value_at_every_instant() {
    for_seeds(600, |dice| {
        let sheet = Sheet::new(dice, &[f64::NAN, f64::INFINITY, 1e200, 2.0]);
        let (mut kernel, mut out, mut whole) =
            (Op::Compute(sheet.expression()).kernel(), Chunk::default(), Steps::default());
        let root = sheet.terms.len() - 1;
        sheet.feed(dice, |inputs, clock, through| {
            step(&mut *kernel, inputs, clock, &mut out);
            gather(&mut whole, out.numbers.view());
            assert_eq!(
                (whole.through, out.start, out.is_float32),
                (through, start_of(inputs), sheet.is_float32(root))
            );
        });
        for time in 0..=sheet.last {
            assert!(same(at(&whole, time), sheet.term(root, &sheet.row(time))), "at {time} of {sheet:?}");
        }
    });
}

#[test]
fn a_value_is_sampled_where_the_signals_are_from_its_start_on() {
    for_seeds(300, |dice| {
        let sheet = std::iter::repeat_with(|| Sheet::new(dice, &[f64::NAN]))
            .find(|it| !it.values.is_empty())
            .unwrap();
        let (value, signals) = sheet.values.split_first().unwrap();
        let (mut kernel, mut out) = (Op::Resample(sheet.values.len()).kernel(), Chunk::default());
        let mut whole = Steps::default();
        sheet.feed(dice, |inputs, clock, through| {
            step(&mut *kernel, inputs, clock, &mut out);
            gather(&mut whole, out.numbers.view());
            assert_eq!(
                (whole.through, out.start, out.is_float32),
                (through, inputs[0].start, value.is_float32)
            );
        });
        let is_sampled = |time: &i64| signals.iter().any(|it| it.steps.times.binary_search(time).is_ok());
        assert_eq!(whole.times, Vec::from_iter((value.start..=sheet.last).filter(is_sampled)));
        assert!(whole.times.iter().all(|&time| same(at(&whole, time), at(&value.steps, time))));
    });
}

#[test]
fn a_test_has_its_truth_and_robustness_at_every_instant() {
    for_seeds(2000, |dice| {
        let (is_of_text, text) =
            (dice.one_in(4), [f64::NAN, Symbol::value(0), Symbol::value(5), Symbol::value(6)]);
        let mut sheet = Sheet::new(dice, if is_of_text { &text } else { &[f64::NAN, f64::INFINITY, -0.0] });
        sheet.terms.truncate(if is_of_text { 2 + sheet.values.len() } else { usize::MAX });
        let (a, b) = Sheet::sides(dice, sheet.terms.len());
        let compare = Test::Compare(dice.pick(&COMPARISONS), a, b);
        let test = match is_of_text {
            true => dice.pick(&[Test::Same(a, b), Test::SameOrNear(a, b), Test::NonZero(a), Test::Known(a)]),
            false => dice.pick(&[compare, compare, compare, compare, Test::Level(a)]),
        };
        let detail = Detail { robustness: dice.one_in(2), eager: dice.one_in(2) };
        let defined = |time| {
            let (row, truth) = (sheet.row(time), |it: bool| only_truth(f64::from(it) - 0.5));
            let (x, y) = (sheet.term(a, &row), sheet.term(b, &row));
            let signed = match test {
                Test::Compare(comparison, ..) => compared(comparison, sheet.pair((a, b), &row)),
                Test::Level(_) => x,
                Test::Known(_) => truth(Symbol::is_known(x)),
                Test::NonZero(_) if Symbol::is_known(x) => truth(!Symbol::same(x, 0.0)),
                _ if !Symbol::is_known(x) || !Symbol::is_known(y) => f64::NAN,
                Test::SameOrNear(..) if !x.is_nan() && !y.is_nan() => compared(Comparison::Equal, (x, y)),
                _ => truth(Symbol::same(x, y)),
            };
            bounds_of(if detail.robustness { signed } else { only_truth(signed) })
        };
        let is_binary = matches!(test, Test::Compare(..) | Test::Same(..) | Test::SameOrNear(..));
        let is_certain =
            sheet.is_constant(a) && (sheet.is_constant(b) || !is_binary) && test != Test::Known(a);
        let may_skip = sheet.values.iter().all(|it| it.lag == 0) && dice.one_in(4);
        let (mut kernel, mut out) = (Predicate::new(sheet.expression(), test, detail), Chunk::default());
        let mut whole = <[Steps; 2]>::default();
        let mut skips = Dice(dice.0);
        sheet.feed(dice, |inputs, clock, through| {
            if may_skip && !clock.closed && skips.one_in(3) {
                kernel.skip(Inputs::All(&Vec::from_iter(&*inputs)), clock);
                return whole.fill(Steps { through, ..Steps::default() });
            }
            let first = whole[0].through.saturating_add(1);
            step(&mut kernel, inputs, clock, &mut out);
            gather_both(&mut whole, &out.settled);
            assert_eq!((whole[0].through, whole[1].through, out.start), (through, through, start_of(inputs)));
            assert_eq!(out.is_float32, test == Test::Level(a) && sheet.is_float32(a));
            for time in first..=through.min(sheet.last) {
                assert_eq!(
                    whole.each_ref().map(|it| at(it, time)),
                    defined(time),
                    "{test:?} at {time} of {sheet:?}"
                );
            }
            let tail = out.tail().map(|tail| [&tail.lower, &tail.upper].map(Steps::clone));
            let later = if is_certain { defined(0) } else { UNKNOWN };
            let expected =
                (detail.eager && !clock.closed).then(|| later.map(|it| steps(vec![through + 1], vec![it])));
            assert_eq!(tail, expected);
        });
    });
}

/// The straight line between two points, or the first value if either is not finite.
fn line((t0, v0): (i64, f64), (t1, v1): (i64, f64), time: i64) -> f64 {
    match time {
        _ if !v0.is_finite() || !v1.is_finite() || time == t0 => v0,
        _ if time == t1 => v1,
        _ => v0 + (v1 - v0) * (time - t0) as f64 / (t1 - t0) as f64,
    }
}

#[test]
fn under_linear_interpolation_the_difference_runs_straight_between_knots() {
    for_seeds(800, |dice| {
        let mut sheets = std::iter::repeat_with(|| Sheet::new(dice, &[f64::NAN, f64::INFINITY]));
        let sheet = sheets.find(|sheet| !sheet.values.is_empty()).unwrap();
        let (sides, comparison, eager) =
            (Sheet::sides(dice, sheet.terms.len()), dice.pick(&COMPARISONS), dice.one_in(2));
        let runs = Vec::from_iter(sheet.values.iter().map(|_| !dice.one_in(4)));
        let first_sample = dice.below(2);
        let op = Op::Linear { expression: sheet.expression(), comparison, sides, runs: runs.clone(), eager };
        let (mut kernel, mut out, mut whole) = (op.kernel(), Chunk::default(), <[Steps; 2]>::default());
        let mut knots = Vec::from_iter(sheet.values.iter().flat_map(|it| it.steps.times.clone()).chain([0]));
        knots.sort();
        knots.dedup();
        // The step of an input that holds at an instant, and whether it runs to the next.
        let place = |index: usize, time| {
            let Steps { times, values, .. } = &sheet.values[index].steps;
            let step = times.partition_point(|&it| it <= time) - 1;
            (step, runs[index] && values[step].is_finite() && times[step] >= first_sample)
        };
        sheet.feed(dice, |inputs, clock, through| {
            inputs.iter_mut().for_each(|input| input.first_sample = first_sample);
            step(&mut *kernel, inputs, clock, &mut out);
            gather_both(&mut whole, &out.settled);
            assert_eq!((out.start, out.tail().is_some()), (start_of(inputs), eager && !clock.closed));
            if through >= 0 && !clock.closed {
                // It waits only for an input that runs, and only from the knot before that one's step.
                let waits = (0..inputs.len()).filter(|&index| place(index, through).1);
                let since = waits.map(|index| sheet.values[index].steps.times[place(index, through).0]).min();
                assert!(
                    (since.unwrap_or(through)..=through).contains(&whole[0].through),
                    "{clock:?} of {sheet:?}"
                );
            }
        });
        assert_eq!(whole.each_ref().map(|it| it.through), [FOREVER; 2], "{sheet:?}");
        let difference = |since, time| {
            let (a, b) = sheet.pair(sides, &|index| {
                let (Steps { times, values, .. }, (step, runs)) =
                    (&sheet.values[index].steps, place(index, since));
                let next = times.get(step + 1).filter(|_| runs).map(|&next| (next, values[step + 1]));
                next.map_or(values[step], |next| line((times[step], values[step]), next, time))
            });
            if a == b { 0.0 } else { a - b }
        };
        for time in 0..=sheet.last {
            let position = knots.partition_point(|&knot| knot <= time);
            let from = (knots[position - 1], difference(knots[position - 1], knots[position - 1]));
            let value =
                knots.get(position).map_or(from.1, |&to| line(from, (to, difference(from.0, to)), time));
            let defined = bounds_of(only_truth(compared(comparison, (value, 0.0))));
            assert_eq!(
                whole.each_ref().map(|it| at(it, time)),
                defined,
                "{comparison:?} at {time} of {sheet:?}"
            );
        }
    });
}

#[test]
fn a_line_arrives_at_its_sample_however_far_it_falls() {
    let mut expression = Expression::default();
    let sides = (expression.push(Term::Input(0)), expression.push(Term::Input(1)));
    let op =
        Op::Linear { expression, comparison: Comparison::Greater, sides, runs: vec![true; 2], eager: false };
    // As floats, both fall by 1e17.
    let given = at_once(op, &[1.0, 0.0].map(|end| steps(vec![0, 10], vec![1e17, end])), 10);
    assert_eq!(given, steps(vec![0, 1], vec![Margin::FALSE, Margin::TRUE]));
}
