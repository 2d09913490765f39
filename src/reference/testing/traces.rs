//! Random traces with awkward timing.
//!
//! A trace is a style for its clock, a style for each signal and a seed for each row. It shrinks
//! by losing rows and by turning plain.

use std::fmt;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tracegate_operators::Time;

/// 2023-11-14 22:13:20 UTC, the first instant of every [`entity_trace`].
pub(super) const ORIGIN: i64 = 1_700_000_000_000_000_000;

const SIGNALS: [(&str, Kind); 11] = [
    ("x", Kind::Number),
    ("y", Kind::Number),
    ("on", Kind::Boolean),
    ("mode", Kind::Text),
    ("a.position.x", Kind::Whole),
    ("a.position.y", Kind::Whole),
    ("a.orientation.yaw", Kind::Angle),
    ("b.position.x", Kind::Whole),
    ("b.position.y", Kind::Whole),
    ("c.level", Kind::Whole),
    ("c.state", Kind::Text),
];

/// A generated trace. It prints as CSV.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The names of its signals.
    pub signals: Vec<&'static str>,
    /// Each row's time and cells. An empty cell is no sample. Two rows may share an instant.
    pub rows: Vec<(Time, Vec<String>)>,
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "time_ns,{}", self.signals.join(","))?;
        self.rows.iter().try_for_each(|(time, cells)| writeln!(f, "{},{}", time.nanos(), cells.join(",")))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

/// A trace of the numbers `x` and `y`, the Boolean `on` and the text `mode`, about `tick` apart.
///
/// Its clock may be regular, jitter, stall or skip. Its signals may be sparse, late, silent, NaN
/// or infinite. Most traces are short, and some have hundreds of rows.
pub fn trace(tick: Time) -> impl Strategy<Value = Table> {
    table(tick, 4, vec![0, ORIGIN + 123_456_789, -7 * tick.nanos()])
}

/// A [`trace`] that also has the moving entities `a` and `b`, and the sensor `c`.
pub fn entity_trace(tick: Time) -> impl Strategy<Value = Table> {
    table(tick, SIGNALS.len(), vec![ORIGIN])
}

fn table(tick: Time, signals: usize, origins: Vec<i64>) -> impl Strategy<Value = Table> {
    let seed = || any::<u64>().no_shrink();
    let seeds = prop_oneof![1 => vec(seed(), 1..6), 5 => vec(seed(), 1..50), 2 => vec(seed(), 1..600)];
    let clock = select(vec![Clock::Regular, Clock::Regular, Clock::Skipping, Clock::Uneven, Clock::Jittery]);
    let plain = vec(style(false), signals);
    let styles = prop_oneof![1 => plain, 2 => vec(style(true), signals)];
    (seeds, clock, styles, select(origins)).prop_map(move |(seeds, clock, styles, mut time)| {
        let mut levels = vec![0; signals];
        let rows = seeds.iter().enumerate().map(|(row, &seed)| {
            let mut dice = Dice(seed);
            time += if row == 0 { 0 } else { clock.step(tick.nanos(), &mut dice) };
            let cells = (0..signals)
                .map(|i| styles[i].cell(SIGNALS[i].1, row * 100 / seeds.len(), &mut levels[i], &mut dice));
            (Time::from_nanos(time), cells.collect())
        });
        Table { rows: rows.collect(), signals: SIGNALS[..signals].iter().map(|(name, _)| *name).collect() }
    })
}

/// The numbers that a row's seed stands for.
struct Dice(u64);

impl Dice {
    fn below(&mut self, sides: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as i64 % sides
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as i64) as usize]
    }
}

#[derive(Clone, Copy, Debug)]
enum Clock {
    Regular,
    /// Regular, but for a few rows that are out of step or come after a long gap.
    Skipping,
    /// On the grid, with ties.
    Uneven,
    /// Off the grid, often by a nanosecond.
    Jittery,
}

impl Clock {
    fn step(self, tick: i64, dice: &mut Dice) -> i64 {
        match self {
            Self::Skipping if dice.below(40) == 0 => dice.pick(&[2 * tick, tick + 1, 20 * tick, 200 * tick]),
            Self::Regular | Self::Skipping => tick,
            Self::Uneven => tick * dice.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 9]),
            Self::Jittery => {
                let anywhere = dice.below(2 * tick + 1);
                dice.pick(&[1, tick - 1, tick, tick + 1, anywhere, anywhere])
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Number,
    Whole,
    Angle,
    Boolean,
    Text,
}

/// How a signal moves from one sample to the next.
#[derive(Clone, Copy, Debug)]
enum Motion {
    /// Among a few round values, which thresholds hit exactly.
    Jumps,
    /// The same, but seldom.
    Dwells,
    /// To a neighbour, so that the extremes of a window are often at its ends.
    Drifts,
    Noise,
    /// Small steps on top of 1e9.
    Offset,
}

#[derive(Clone, Debug)]
struct Style {
    motion: Motion,
    /// The percentage of rows with a sample, and of samples that are NaN, infinite or −0.
    density: i64,
    oddities: i64,
    /// The part of the trace in which it has samples, in percent.
    alive: std::ops::Range<usize>,
}

fn style(awkward: bool) -> impl Strategy<Value = Style> {
    use Motion::{Drifts, Dwells, Jumps, Noise, Offset};
    let motion = select(vec![Jumps, Jumps, Dwells, Dwells, Drifts, Drifts, Noise, Noise, Offset]);
    let density = select(if awkward { vec![100, 100, 80, 50, 15] } else { vec![100] });
    let oddities = select(if awkward { vec![0, 0, 0, 2, 15] } else { vec![0] });
    let alive = prop_oneof![24 => Just(0..100), 3 => Just(5..100), 1 => Just(60..100), 2 => Just(0..40), 1 => Just(0..0)];
    (motion, density, oddities, alive).prop_map(move |(motion, density, oddities, alive)| Style {
        motion,
        density,
        oddities,
        alive: if awkward { alive } else { 0..100 },
    })
}

impl Style {
    fn cell(&self, kind: Kind, progress: usize, level: &mut i64, dice: &mut Dice) -> String {
        if !self.alive.contains(&progress) || dice.below(100) >= self.density {
            return String::new();
        }
        *level = match self.motion {
            Motion::Dwells if dice.below(8) > 0 => *level,
            Motion::Drifts => *level + dice.below(3) - 1,
            _ => dice.below(13) - 6,
        };
        let choose = |words: &[&str]| words[level.rem_euclid(words.len() as i64) as usize].to_owned();
        match (kind, self.motion) {
            (Kind::Text, _) => choose(&["idle", "auto", "manual"]),
            (Kind::Boolean, _) => choose(&["false", "true"]),
            _ if dice.below(100) < self.oddities => {
                dice.pick(&["NaN", "NaN", "NaN", "inf", "-inf", "-0.0"]).to_owned()
            }
            (Kind::Whole, _) => choose(&["0", "1", "2", "3"]),
            (Kind::Angle, _) => choose(&["0", "1.5", "3.1", "-3.1", "-1.5"]),
            (Kind::Number, Motion::Noise) => ((dice.below(6001) - 3000) as f64 / 1000.0).to_string(),
            (Kind::Number, Motion::Offset) => (1e9 + *level as f64 / 10.0).to_string(),
            (Kind::Number, _) => (*level as f64 / 2.0).to_string(),
        }
    }
}
