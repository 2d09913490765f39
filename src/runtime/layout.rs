//! How a job is divided: into blocks of points, into slices, and into groups of checks or of keys.
//!
//! Every process of a cluster works this out alike. None of it can change a result.

use std::ops::Range;

use tracegate_traces::slices::{Grain, Slices};
use tracegate_traces::{Input, Request};

use super::JobPlan;
use super::memory::MOST_HELD;
use super::timers::is_fleet;
use crate::plan::{Block, Group, Purpose, Reach};
use crate::words::counted;
use crate::{Algorithm, Options, ReadOptions};

/// The most points in a block.
pub(super) const MOST_POINTS: usize = 16_384;
/// The most lanes, beyond one for each node, that write a step for each sample.
const MOST_LANES: usize = 1024;
/// The most steps of one round that all lanes together hold at once.
const MOST_STEPS: usize = 1 << 21;
/// With so few lanes, the fixed cost of a round shows, and its batch is twice as long. That is not so in a
/// slice, where a second batch waits.
const FEW_LANES: usize = 12;
/// With more lanes of a sweep, its batch is a quarter as long, so that a round stays in a core's own cache.
const MANY_LANES: usize = 24;
/// The parts of a job array must cut it alike, whatever their cores, so each is taken to have this many.
const CORES_OF_A_SHARD: usize = 4;
/// An input of fewer bytes is not worth sharing.
const LARGE: u64 = 2 << 20;
/// A slice must be so many times as long as a property's windows, or its seams would be most of it.
const SLICE_PER_REACH: i64 = 8;

/// Rough costs, in steps of one lane. Every slice begins and ends each fold, and fills each window again.
const STEPS_PER_FOLD: usize = 1000;
const STEPS_PER_HELD: usize = 3;
/// Every block decodes the input again.
const BYTES_PER_STEP: u64 = 2;

/// Each property that is explained keeps some rows of every slice, so more than these are spread instead.
const MOST_EXPLAINED: usize = 32;

/// How one input is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    /// By the worker that judges it.
    Whole,
    /// In slices if its format allows, and otherwise whole.
    Sliced,
    /// In slices, and otherwise by one worker that passes its rows on to others.
    Shared,
    /// In that last way.
    Streamed,
}

pub(super) struct Layout {
    points: usize,
    block_size: usize,
    pub(super) blocks: usize,
    /// The units whose results are reported: all, or those of a shard. Each is a block on an input.
    pub(super) units: Range<usize>,
    /// By input. A pipe has no size, and with one worker none is needed.
    pub(super) sizes: Vec<Option<u64>>,
    pub(super) ways: Vec<Way>,
    /// Whether an input that is shared is divided by key. If not, it goes to each of `groups`, or
    /// to one worker if there are none.
    pub(super) has_keys: bool,
    pub(super) groups: Vec<Group>,
    pub(super) grain: Grain,
    /// The rows in a batch, which keep all its lanes within bounds.
    pub(super) batch_rows: usize,
}

impl Layout {
    /// For one point, on inputs that are read in the given way.
    pub(super) fn plain(ways: Vec<Way>, options: &Options) -> Self {
        Self {
            points: 1,
            block_size: 1,
            blocks: 1,
            units: 0..ways.len(),
            sizes: vec![Some(0); ways.len()],
            ways,
            has_keys: false,
            groups: Vec::new(),
            grain: options.slice_size.map_or(Grain::For(options.workers()), |rows| Grain::Rows(rows.get())),
            batch_rows: usize::MAX,
        }
    }

    pub(super) fn is_large(size: Option<u64>, options: &Options) -> bool {
        options.slice_size.is_some() || size >= Some(LARGE)
    }

    /// `workers` has the number in each process.
    pub(super) fn new(
        planned: &JobPlan,
        (inputs, reading, request): (&[Input], &ReadOptions, &Request),
        options: &Options,
        workers: &[usize],
    ) -> Self {
        let (program, points, all) =
            (&*planned.plan.program, &*planned.points, workers.iter().sum::<usize>());
        let is_forced = options.slice_size.is_some();
        let grain = options.slice_size.map_or(Grain::For(all), |rows| Grain::Rows(rows.get()));
        let sizes =
            Vec::from_iter(inputs.iter().map(|input| if all > 1 || is_forced { input.size() } else { None }));
        let has_keys = reading.by.is_some() || is_fleet(&program.entities);

        let largest =
            (0..inputs.len()).max_by_key(|&at| sizes[at]).filter(|&at| Self::is_large(sizes[at], options));
        let (mut reaches, mut pace) = (vec![None; program.properties.len()], None);
        let (mut slice_count, mut rows) = (0, 0);
        // The longest reach that suits the slices.
        let mut most = -1;
        let fits = |reach: &Reach, most: i64| reach.ahead.saturating_add(reach.behind) <= most;
        let needs_all_rows = options.cross_check || options.algorithm == Algorithm::Naive;
        let is_explained = planned.purpose == Purpose::Report;
        if let Some(largest) =
            largest.filter(|_| !(has_keys || needs_all_rows || is_explained && points.len() > 1))
        {
            let slices = Slices::open(&inputs[largest], reading, request).filter(|_| !is_forced);
            // If the pace of the rows is not known, a sweep is surer to keep all workers busy by its points.
            let unknown = if is_forced || points.len() == 1 { i64::MAX } else { -1 };
            (slice_count, rows) = slices.as_ref().map_or((0, 0), |it| (it.list(grain).len(), it.rows()));
            pace = slices.map(|slices| slices.pace(grain));
            most = pace.map_or(unknown, |(step, rows)| step.saturating_mul(rows as i64) / SLICE_PER_REACH);
            let found = Vec::from_iter(
                program
                    .properties
                    .iter()
                    .map(|it| Reach::of(program, it, points).filter(|it| fits(it, most))),
            );
            if !is_explained || found.iter().flatten().count() <= MOST_EXPLAINED.max(2 * all) {
                reaches = found;
            }
        }

        let reach = reaches.iter().flatten().copied().reduce(Reach::or);
        let window_rows = reach
            .zip(pace)
            .map(|(reach, (step, _))| ((reach.ahead + reach.behind) / step.max(1)) as usize + reach.samples);

        let block = |size: usize| Block::new(&planned.plan, points, 0..size);
        let of_goals = |size: usize| planned.scenarios.further_lanes(program, points, size);
        let lanes =
            |size: usize| planned.plan.dense_lanes(&block(size)).iter().sum::<usize>() + of_goals(size);
        let folds = |size: usize| planned.plan.fold_lanes(&block(size));
        let held = |size: usize| (lanes(size) + folds(size)).saturating_mul(window_rows.unwrap_or(0));

        // With fewer inputs than workers, either time or the points are shared out, whichever costs less.
        let are_slices_cheaper = |input: usize| {
            let (count, blocks) = (points.len(), all.div_ceil(inputs.len()));
            if pace.is_none() || count < blocks || count > blocks * MOST_POINTS {
                return true;
            }
            let of_slice =
                (folds(count) * STEPS_PER_FOLD).saturating_add(held(count).saturating_mul(STEPS_PER_HELD));
            let decoding = (sizes[input].unwrap_or(0) / BYTES_PER_STEP) as f64;
            let work = |size: usize| decoding + rows as f64 * lanes(size) as f64;
            // A worker that gets no slice waits for as long as one takes.
            let spells = slice_count.max(blocks) as f64;
            let by_time = spells * (work(count) / slice_count as f64 + of_slice as f64);
            by_time <= blocks as f64 * work(count.div_ceil(blocks))
        };
        let is_all_cut = program.scenarios.is_empty()
            && program.metrics.is_empty()
            && reaches.iter().all(Option::is_some)
            && largest.is_some_and(are_slices_cheaper);
        let (shard, shards) = options.shard.unwrap_or((0, 1));
        let spread = match shards {
            1 if is_all_cut => 1,
            1 => all,
            _ => workers.len() * shards * CORES_OF_A_SHARD,
        };
        let mut blocks = spread.div_ceil(inputs.len().max(1)).max(points.len().div_ceil(MOST_POINTS));
        while lanes(points.len().div_ceil(blocks)) > MOST_LANES + planned.plan.nodes.len() {
            blocks *= 2;
        }
        // A worker that reads an input whole finds out for itself how many points fit.
        while blocks < points.len() && held(points.len().div_ceil(blocks)) > MOST_HELD {
            blocks *= 2;
        }
        let block_size = points.len().div_ceil(blocks);
        let blocks = points.len().div_ceil(block_size);
        let edge = |shard: usize| (blocks * inputs.len() * shard).div_ceil(shards);
        let units = edge(shard)..edge(shard + 1);

        // Sharing an input costs a little, and pays only if it is much of what one worker would do.
        let total: u128 = units.clone().map(|unit| u128::from(sizes[unit / blocks].unwrap_or(0))).sum();
        let way = |&size: &Option<u64>| match u128::from(size.unwrap_or(0)) * all as u128 {
            _ if size.is_none() || !Self::is_large(size, options) => Way::Whole,
            _ if is_forced => Way::Shared,
            share if 2 * share > 3 * total => Way::Shared,
            share if 2 * share > total && blocks == 1 => Way::Sliced,
            _ => Way::Whole,
        };
        let ways = Vec::from_iter(sizes.iter().map(way));
        let at_once = planned.plan.lanes_at_once(&block(block_size)) + of_goals(block_size);
        let is_grouped = !has_keys && ways.iter().any(|&way| way != Way::Whole);
        let mut groups = if is_grouped { Group::all(program, &reaches, all) } else { Vec::new() };
        for group in groups.iter_mut().filter(|group| group.reach.is_none()) {
            let helpers = if is_forced { usize::MAX } else { all };
            group.reach = group.reach_of_goals(program, points, helpers).filter(|it| fits(it, most));
        }
        let is_abridged = groups.iter().any(|group| group.reach.is_some());
        Self {
            groups,
            batch_rows: match at_once {
                ..=FEW_LANES if !is_abridged => 2 * request.batch_rows,
                MANY_LANES.. if points.len() > 1 => (MOST_STEPS / at_once).clamp(256, request.batch_rows / 4),
                _ => (MOST_STEPS / at_once).clamp(256, request.batch_rows),
            },
            points: points.len(),
            block_size,
            blocks,
            units,
            sizes,
            ways,
            has_keys,
            grain,
        }
    }

    pub(super) fn points(&self, unit: usize) -> Range<usize> {
        let first = unit % self.blocks * self.block_size;
        first..self.points.min(first + self.block_size)
    }

    pub(super) fn way(&self, unit: usize) -> Way {
        self.ways[unit / self.blocks]
    }

    /// How many workers could have something to do.
    pub(super) fn most_workers(&self) -> usize {
        if self.ways.iter().all(|&way| way == Way::Whole) { self.units.len().max(1) } else { usize::MAX }
    }

    /// Says which way is taken, a line for each choice.
    pub(super) fn explain(
        &self,
        planned: &JobPlan,
        (inputs, reading, request): (&[Input], &ReadOptions, &Request),
    ) -> String {
        let (mut lines, mut whole, program) = (Vec::new(), 0, &planned.plan.program);
        if self.blocks > 1 {
            lines.push(format!(
                "The combinations are judged in {} blocks, each on its own reading.",
                self.blocks
            ));
        }
        for (input, &way) in inputs.iter().zip(&self.ways) {
            let name = tracegate_traces::printable(&input.name());
            match (way != Way::Whole).then(|| Slices::open(input, reading, request)).flatten() {
                Some(slices) => {
                    lines.push(format!(
                        "{name} is read in {}.",
                        counted(slices.list(self.grain).len() as u64, "slice")
                    ));
                }
                None if way == Way::Shared => {
                    lines.push(format!("{name} is read by one worker, for the others."))
                }
                None => whole += 1,
            }
        }
        if whole < inputs.len() && self.has_keys {
            lines.push("The keys are divided among the workers.".into());
        }
        for group in self.groups.iter().filter(|_| whole < inputs.len()) {
            let properties = group.properties.iter().map(|&at| &*program.properties[at].name);
            let scenarios = group.scenarios.iter().map(|&at| &*program.scenarios[at].name);
            let metrics = program.metrics.iter().filter(|_| group.has_metrics).map(|metric| &*metric.name);
            let names = Vec::from_iter(properties.chain(scenarios).chain(metrics));
            let how = match group.reach {
                Some(_) if group.scenarios.is_empty() => "Cut in time, for all workers",
                Some(_) => "Conditions cut in time, and their changes in order on one worker",
                None => "In order, on one worker",
            };
            lines.push(format!("{how}: {}.", tracegate_traces::printable(&names.join(", "))));
        }
        if whole > 0 {
            lines.push(format!(
                "Read and judged whole, on one worker each: {}.",
                counted(whole as u64, "input")
            ));
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}
