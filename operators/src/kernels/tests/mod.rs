//! Each kernel against its definition, at every instant of a trace that is some nanoseconds long.
//!
//! The inputs come in rounds of any size and lag behind one another, so every path is taken.

mod blocks;
mod formulas;
mod fronts;
mod nested;
mod readers;
mod samples;
mod shortcuts;
mod state;
mod values;

use std::fmt::Debug;

use super::{
    Bounds, Chunk, Clock, FOREVER, Inputs, Interval, Kernel, Margin, NEVER, Steps, Tick, Ticks, View,
};
use crate::Window;

/// The choices that a seed stands for.
struct Dice(u64);

impl Dice {
    fn below(&mut self, sides: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as i64 % sides
    }

    fn one_in(&mut self, sides: i64) -> bool {
        self.below(sides) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as i64) as usize]
    }

    /// A trace's last instant. A few traces are long enough for the loops over blocks.
    fn last(&mut self) -> i64 {
        let most = self.pick(&[4, 12, 12, 30, 30, 30, 150, 800]);
        self.below(most)
    }

    fn window(&mut self, last: i64) -> Window {
        let most = self.pick(&[3, 8, 8, (last + 3).min(90)]);
        let from = if self.one_in(2) { 0 } else { self.below(most) };
        Window::of_nanos(from, Some(from + self.below(most)).filter(|_| !self.one_in(4)))
    }

    fn start(&mut self, last: i64) -> i64 {
        let anywhere = self.below(last + 1);
        self.pick(&[0, 0, anywhere, anywhere, anywhere % 5, NEVER])
    }

    /// From 0: on a grid, on one with a few flaws, in bursts, or anywhere.
    fn times(&mut self, last: i64) -> Vec<i64> {
        let (period, flaws, leap) =
            (self.pick(&[1, 1, 2, 3]), self.pick(&[9999, 9999, 40, 12, 1]), self.pick(&[2, 4, 30]));
        let mut times = vec![0];
        while let Some(&time) = times.last().filter(|&&time| time <= last) {
            times.push(time + if self.one_in(flaws) { 1 + self.below(leap) } else { period });
        }
        times.pop();
        times
    }

    /// Whole numbers that jump, dwell, drift, rise or fall.
    fn levels(&mut self, count: usize) -> Vec<f64> {
        let (motion, mut level) = (self.below(7), self.below(7) - 3);
        let next = |_| {
            level = match motion {
                0 => self.below(7) - 3,
                1 => self.below(201) - 100,
                2 | 3 if !self.one_in([5, 60][motion as usize - 2]) => level,
                2 | 3 => self.below(7) - 3,
                4 => level + self.below(3) - 1,
                _ if self.one_in(40) => self.below(7) - 3,
                _ => level + [1, -1][motion as usize - 5],
            };
            level as f64
        };
        (0..count).map(next).collect()
    }

    /// The clock of each round. It may stand still, and the last closes the trace.
    fn rounds(&mut self, last: i64) -> Vec<Clock> {
        let stride = self.pick(&[1, 1, 2, 3, 10, last + 1, 4 * last + 1]).max(last / 100);
        let (mut rounds, mut now) = (Vec::new(), self.below(stride));
        while now <= last {
            rounds.push(Clock { now, closed: false });
            now += if stride == 1 { i64::from(!self.one_in(9)) } else { self.below(stride + 1) };
        }
        rounds.push(Clock { now: last, closed: true });
        rounds
    }
}

/// Runs `test` on so many fixed seeds.
fn for_seeds(count: u64, test: impl Fn(&mut Dice)) {
    (0..count).for_each(|seed| test(&mut Dice(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))));
}

fn steps<V>(times: Vec<i64>, values: Vec<V>) -> Steps<V> {
    Steps { times, values, through: FOREVER }
}

/// Fills `piece` with what follows it in `whole`, up to and including `through`.
fn next_piece<V: Copy>(whole: &Steps<V>, through: i64, piece: &mut Steps<V>) {
    let [from, to] = [piece.through, through].map(|end| whole.times.partition_point(|&time| time <= end));
    *piece = Steps { times: whole.times[from..to].into(), values: whole.values[from..to].into(), through };
}

fn at<V: Copy>(steps: &Steps<V>, time: i64) -> V {
    steps.values[steps.times.partition_point(|&step| step <= time) - 1]
}

/// How far an input has come that is `lag` behind.
fn reached(clock: Clock, lag: i64) -> i64 {
    if clock.closed { FOREVER } else { (clock.now - lag).max(-1) }
}

/// Adds a piece, which must be what [`Steps`] says that it is.
#[track_caller]
fn gather<V: Copy + Debug>(whole: &mut Steps<V>, piece: View<V>) {
    let times = [&[whole.through], piece.times].concat();
    let is_sound = piece.times.len() == piece.values.len() && times.is_sorted_by(|a, b| a < b);
    assert!(is_sound && times[times.len() - 1] <= piece.through, "after {}: {piece:?}", whole.through);
    whole.times.extend(piece.times);
    whole.values.extend(piece.values);
    whole.through = piece.through;
}

fn gather_both(whole: &mut [Steps; 2], piece: &Bounds) {
    gather(&mut whole[0], piece.lower());
    gather(&mut whole[1], piece.upper());
}

/// What unknown is in the lower bound and in the upper.
const UNKNOWN: [Margin; 2] = [Margin::FALSE, Margin::TRUE];

/// The bounds of a robustness whose sign is its truth, and which is NaN if it is unknown.
fn bounds_of(signed: f64) -> [Margin; 2] {
    if signed.is_nan() { UNKNOWN } else { [Margin::new(signed); 2] }
}

/// Equal, and the same text or both unknown if they are NaN.
fn same(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan() && super::Symbol::number(a) == super::Symbol::number(b))
}

/// What a chunk is as a tick, if it can be one.
fn as_tick(Chunk { numbers, settled, is_float32, .. }: &Chunk) -> Option<Tick> {
    let (through, [lower, upper]) =
        (numbers.through.max(settled.lower.through), [settled.lower(), settled.upper()]);
    let bounds = Interval { lower: lower.last_or(Margin::NONE), upper: upper.last_or(Margin::NONE) };
    let is_one = [&numbers.times, lower.times, upper.times].concat().iter().all(|&time| time == through);
    let tick = Tick { through, number: numbers.values.first().copied(), bounds };
    (is_one && lower.through == upper.through && !is_float32).then_some(tick)
}

/// A round, by a tick in most of those that allow it.
fn step(kernel: &mut dyn Kernel, inputs: &[Chunk], clock: Clock, out: &mut Chunk) {
    out.clear();
    let (all, mut tick) = (Vec::from_iter(0..inputs.len()), Tick::default());
    let has_started = out.start != NEVER && out.start == Inputs::Picked(inputs, &all).start();
    if let Some(ticks) = inputs.iter().map(as_tick).collect::<Option<Vec<_>>>()
        && (has_started && !clock.closed && clock.now % 7 != 6)
        && kernel.tick(Ticks(&ticks, &all), &mut tick)
    {
        tick.write(out);
        kernel.foresee(Inputs::Picked(inputs, &all), clock, out);
    } else if clock.now % 2 == 0 {
        kernel.step(Inputs::All(&Vec::from_iter(inputs)), clock, out);
    } else {
        kernel.step(Inputs::Picked(inputs, &all), clock, out);
    }
}

/// The lower bound that an operator gives of a whole trace in one round. Each input is both a
/// value and a formula.
fn at_once(op: super::Op, inputs: &[Steps<f64>], last: i64) -> Steps {
    let chunk = |input: &Steps<f64>| {
        let mut chunk = Chunk::default();
        chunk.numbers = input.clone();
        chunk.settled.lower =
            steps(input.times.clone(), input.values.iter().map(|&it| Margin::new(it)).collect());
        chunk
    };
    let (inputs, mut out) = (Vec::from_iter(inputs.iter().map(chunk)), Chunk::default());
    step(&mut *op.kernel(), &inputs, Clock { now: last, closed: true }, &mut out);
    out.settled.lower
}

/// A formula as another's input.
#[derive(Debug)]
struct Operand {
    bounds: [Steps; 2],
    lags: [i64; 2],
    /// What it is certain to be where it has not come.
    later: [Margin; 2],
    start: i64,
}

impl Operand {
    fn new(dice: &mut Dice, mut times: Vec<i64>, last: i64) -> Self {
        let unknowns = dice.pick(&[9999, 9999, 30, 4]);
        let levels = dice.levels(times.len()).into_iter().map(|level| match dice.below(unknowns) {
            0 if dice.one_in(2) => UNKNOWN,
            0 => [level - 2.0, level + 1.0].map(Margin::new),
            _ => bounds_of(level),
        });
        let mut values = Vec::from_iter(levels);
        if dice.one_in(2) {
            times.push(last + 1);
            values.push(UNKNOWN);
        }
        let lag = dice.pick(&[0, 0, 0, 1, 3, 50]);
        Self {
            bounds: [0, 1].map(|bound| steps(times.clone(), values.iter().map(|it| it[bound]).collect())),
            lags: [lag, if dice.one_in(8) { dice.below(4) } else { lag }],
            later: UNKNOWN,
            start: dice.start(last),
        }
    }

    /// Its next chunk. If it is eager, it has a tail.
    fn advance(&self, clock: Clock, is_eager: bool, chunk: &mut Chunk) {
        let Bounds { lower, upper, split, .. } = &mut chunk.settled;
        next_piece(&self.bounds[0], reached(clock, self.lags[0]), lower);
        next_piece(&self.bounds[1], reached(clock, self.lags[1]), upper);
        *split = self.lags[0] != self.lags[1] || lower != upper;
        chunk.start = if self.start <= clock.now { self.start } else { NEVER };
        chunk.has_tail = is_eager && !clock.closed;
        if chunk.has_tail {
            let [low, high] = self.later;
            let (lower, upper) =
                (steps(vec![lower.through + 1], vec![low]), steps(vec![upper.through + 1], vec![high]));
            chunk.tail = Bounds::apart(lower, upper);
        }
    }
}
