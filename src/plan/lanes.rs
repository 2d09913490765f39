//! Parameter points, and the lanes that they need.

use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{NodeId, Plan};
use crate::program::ParamId;

/// Values for all of a program's parameters, any number of times over.
#[derive(Clone, Debug)]
pub(crate) struct Points {
    width: usize,
    count: usize,
    values: Vec<f64>,
}

impl Points {
    /// None yet, for a program with `width` parameters.
    pub(crate) fn new(width: usize) -> Self {
        Self { width, count: 0, values: Vec::new() }
    }

    pub(crate) fn single(point: &[f64]) -> Self {
        let mut points = Self::new(point.len());
        points.push(point);
        points
    }

    /// Adds a point. A parameter that differs between points must be finite in all.
    pub(crate) fn push(&mut self, point: &[f64]) {
        assert_eq!(point.len(), self.width);
        self.values.extend_from_slice(point);
        self.count += 1;
    }

    pub(crate) fn len(&self) -> usize {
        self.count
    }

    pub(crate) fn get(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    /// Those at `positions`, in that order.
    pub(crate) fn picked(&self, positions: &[usize]) -> Self {
        let values = positions.iter().flat_map(|&at| self.get(at)).copied().collect();
        Self { width: self.width, count: positions.len(), values }
    }

    /// Each parameter's greatest value.
    pub(crate) fn greatest(&self) -> Vec<f64> {
        let greatest =
            |param: usize| (0..self.count).map(|index| self.get(index)[param]).fold(f64::MIN, f64::max);
        (0..self.width).map(greatest).collect()
    }

    /// For each parameter, whether it differs between the points.
    pub(crate) fn swept(&self) -> Vec<bool> {
        let differs = |param: usize| {
            (1..self.count).any(|at| self.get(at)[param].to_bits() != self.get(0)[param].to_bits())
        };
        (0..self.width).map(differs).collect()
    }

    /// For each parameter, how many values it has.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let count =
            |param: usize| HashSet::from_iter((0..self.count).map(|at| self.get(at)[param].to_bits())).len();
        (0..self.width).map(count).collect()
    }
}

/// The distinct values that some parameters take together in a block.
#[derive(Debug)]
pub(crate) struct Lanes {
    /// For each lane, the first point that has its values.
    pub(crate) points: Vec<usize>,
    /// For each point of the block, its lane.
    of_point: Vec<u32>,
}

impl Lanes {
    pub(crate) fn new(params: &[ParamId], points: &Points, range: Range<usize>) -> Self {
        let mut lanes =
            Self { points: Vec::from_iter(range.clone().take(1)), of_point: vec![0; range.len()] };
        // Each parameter divides the lanes so far.
        for param in params {
            let mut numbers = HashMap::default();
            lanes.points.clear();
            for (index, lane) in range.clone().zip(&mut lanes.of_point) {
                *lane = *numbers.entry((*lane, points.get(index)[param.0].to_bits())).or_insert_with(|| {
                    lanes.points.push(index);
                    lanes.points.len() as u32 - 1
                });
            }
        }
        lanes
    }

    /// The lane of the point at this position in the block.
    pub(crate) fn of(&self, position: usize) -> usize {
        self.of_point[position] as usize
    }
}

/// Consecutive points, which are evaluated together on one reading of a trace.
#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) points: Range<usize>,
    /// By node.
    lanes: Vec<Rc<Lanes>>,
    signals: usize,
}

impl Block {
    pub(crate) fn new(plan: &Plan, points: &Points, range: Range<usize>) -> Self {
        let mut by_params = HashMap::<&[ParamId], Rc<Lanes>>::default();
        let lanes = plan.nodes.iter().map(|node| {
            let new = || Rc::new(Lanes::new(&node.swept, points, range.clone()));
            by_params.entry(&node.swept).or_insert_with(new).clone()
        });
        Self { lanes: lanes.collect(), points: range, signals: plan.program.signals.len() }
    }

    pub(crate) fn lanes(&self, node: NodeId) -> &Lanes {
        &self.lanes[node]
    }

    /// The lane of a node's stream that serves a point. The signals are the lanes of the source.
    pub(crate) fn lane(&self, node: NodeId, point: usize) -> usize {
        if node < self.signals { node } else { self.lanes[node].of(point - self.points.start) }
    }
}
