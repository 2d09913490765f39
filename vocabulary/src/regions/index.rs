//! Finds the few edges that can decide a point's distance. It never changes the answer.
//!
//! A square around the outline is quartered again and again, wherever points keep falling. Each cell
//! keeps the edges that may be the nearest to some point in it.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use super::edge::{self, Edge, dot, minus};

/// A cell with no more edges is not divided.
const FEW: usize = 16;
/// The first cell is so many times as wide as the outline. Points beyond it try every edge.
const MARGIN: f64 = 64.0;
const DEEPEST: i32 = 22;
/// Dividing a cell costs about as much as so many visits, so it waits for them.
const VISITS: u8 = 12;
/// For each edge of the outline: how many bytes all cells together may take, and how many edges all
/// bands may list.
const BYTES: usize = 16_000;
const LISTINGS: usize = 16;
const MOST_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub(super) struct Index {
    edges: Vec<Edge>,
    is_closed: bool,
    whole: Square,
    first: Cell,
    bands: Bands,
    /// Far more than rounding can move a distance or a cell's side.
    slack: f64,
    bytes: AtomicUsize,
}

#[derive(Debug)]
struct Cell {
    quarters: OnceLock<Box<[Cell; 4]>>,
    /// Positions in `edges`.
    near: Box<[u32]>,
    /// If all of the cell is alike.
    is_inside: Option<bool>,
    visits: AtomicU8,
}

impl Cell {
    fn new(near: Box<[u32]>, is_inside: Option<bool>) -> Self {
        Self { quarters: OnceLock::new(), near, is_inside, visits: AtomicU8::new(0) }
    }
}

#[derive(Clone, Copy, Debug)]
struct Square {
    middle: [f64; 2],
    /// Half its width.
    reach: f64,
}

impl Square {
    #[inline(always)]
    fn corner(self, number: usize, share: f64) -> [f64; 2] {
        [0, 1].map(|axis| self.middle[axis] + self.reach * share * ((number >> axis & 1) as f64 * 2.0 - 1.0))
    }

    #[inline(always)]
    fn quarter(self, number: usize) -> Self {
        Self { middle: self.corner(number, 0.5), reach: self.reach / 2.0 }
    }
}

/// The edges that reach into each of some equal bands of y. No others can cross a ray along x.
#[derive(Debug)]
struct Bands {
    lowest: f64,
    height: f64,
    edges: Vec<Vec<u32>>,
}

impl Bands {
    fn new(edges: &[Edge], lowest: f64, highest: f64) -> Self {
        let climb: f64 = edges.iter().map(|edge| (edge.to[1] - edge.from[1]).abs()).sum();
        let count = ((LISTINGS * edges.len()) as f64 * (highest - lowest) / climb) as usize;
        let count = count.clamp(1, edges.len());
        let mut bands =
            Self { lowest, height: (highest - lowest) / count as f64, edges: vec![Vec::new(); count] };
        for (position, edge) in (0..).zip(edges) {
            let [first, last] = [edge.from[1], edge.to[1]].map(|y| bands.at(y));
            bands.edges[first.min(last)..=first.max(last)].iter_mut().for_each(|band| band.push(position));
        }
        bands
    }

    fn at(&self, y: f64) -> usize {
        (((y - self.lowest) / self.height) as usize).min(self.edges.len() - 1)
    }
}

impl Index {
    pub(super) fn new(edges: &[Edge], is_closed: bool) -> Self {
        let ends = |axis: usize| edges.iter().flat_map(move |edge| [edge.from[axis], edge.to[axis]]);
        let low = [0, 1].map(|axis| ends(axis).fold(f64::INFINITY, f64::min));
        let high = [0, 1].map(|axis| ends(axis).fold(f64::NEG_INFINITY, f64::max));
        let (middle, size) = ([0, 1].map(|axis| low[axis].midpoint(high[axis])), minus(high, low));
        let whole = Square { middle, reach: size[0].max(size[1]) * MARGIN / 2.0 };
        Self {
            edges: edges.to_vec(),
            is_closed,
            whole,
            first: Cell::new((0..edges.len() as u32).collect(), None),
            bands: Bands::new(edges, low[1], high[1]),
            slack: 1e-13 * (whole.reach + middle[0].abs() + middle[1].abs()),
            bytes: AtomicUsize::new(0),
        }
    }

    /// Notes a visit to a cell with many edges, and says whether to divide it now.
    fn is_due(&self, cell: &Cell) -> bool {
        let has_room = self.bytes.load(Relaxed) < MOST_BYTES.min(BYTES * self.edges.len());
        has_room && cell.visits.fetch_add(1, Relaxed) >= VISITS
    }

    #[inline(never)]
    fn divide(&self, cell: &Cell, square: Square) {
        let quarter = |number| {
            let square = square.quarter(number);
            let near = self.rivals(&cell.near, square);
            let is_clear =
                || edge::least(self.picked(&near), square.middle).sqrt() > 1.5 * square.reach + self.slack;
            let is_inside = cell.is_inside.or_else(|| is_clear().then(|| self.encloses(square.middle)));
            self.bytes.fetch_add(size_of::<Cell>() + size_of_val(&*near), Relaxed);
            Cell::new(near, is_inside)
        };
        cell.quarters.get_or_init(|| Box::new([0, 1, 2, 3].map(quarter)));
    }

    #[inline(always)]
    fn picked<'a>(&'a self, positions: &'a [u32]) -> impl Iterator<Item = &'a Edge> {
        positions.iter().map(|&position| &self.edges[position as usize])
    }

    /// Those of `near` that may be the nearest somewhere in a square.
    ///
    /// The distance to an edge is convex, so it is nowhere below its tangent at the middle. An edge
    /// is out if at every corner even that tangent is above the distance to the middle's nearest.
    fn rivals(&self, near: &[u32], square: Square) -> Box<[u32]> {
        let ways = Vec::from_iter(self.picked(near).map(|edge| edge.way_to(square.middle)));
        let best = self.picked(near).zip(&ways).min_by(|a, b| dot(*a.1, *a.1).total_cmp(&dot(*b.1, *b.1)));
        let best = best.expect("a cell has an edge").0;
        let corners = [0, 1, 2, 3].map(|number| square.corner(number, 1.0));
        let corners =
            corners.map(|it| (minus(it, square.middle), best.square_to(it).sqrt() + 8.0 * self.slack));
        let is_out = |way: [f64; 2]| {
            let distance = dot(way, way).sqrt();
            distance > square.reach
                && corners.iter().all(|&(step, most)| distance + dot(way, step) / distance > most)
        };
        near.iter().zip(ways).filter(|(_, way)| !is_out(*way)).map(|(&position, _)| position).collect()
    }

    fn encloses(&self, point: [f64; 2]) -> bool {
        self.is_closed && edge::enclose(self.picked(&self.bands.edges[self.bands.at(point[1])]), point)
    }

    /// The signed distance, if the point is in the first cell.
    pub(super) fn distance(&self, point: [f64; 2]) -> Option<f64> {
        let Square { middle, reach } = self.whole;
        let off = minus(point, middle);
        off.iter().all(|off| off.abs() < reach).then_some(())?;
        // Each bit of these says which half the point is in, at one depth.
        let scale = f64::from(1 << (DEEPEST - 1)) / reach;
        let [x, y] = off.map(|off| (((off + reach) * scale) as usize).min((1 << DEEPEST) - 1));
        let quarter = |depth: i32| (x >> (DEEPEST - 1 - depth) & 1) + 2 * (y >> (DEEPEST - 1 - depth) & 1);
        let (mut cell, mut depth) = (&self.first, 0);
        while let Some(quarters) = cell.quarters.get() {
            (cell, depth) = (&quarters[quarter(depth)], depth + 1);
        }
        if cell.near.len() > FEW && depth < DEEPEST && self.is_due(cell) {
            self.divide(cell, (0..depth).map(quarter).fold(self.whole, Square::quarter));
        }
        let least = edge::least(self.picked(&cell.near), point);
        Some(edge::signed(least, cell.is_inside.unwrap_or_else(|| self.encloses(point))))
    }
}
