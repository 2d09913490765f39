//! Finds the few edges that can decide a point's distance. It never changes the answer.
//!
//! A square around the outline is quartered again and again. Each cell keeps the edges that may be
//! the nearest to some point in it.

use std::collections::VecDeque;
use std::ops::Range;

use super::edge::{self, Edge, dot, minus};

/// A cell with no more edges is not divided.
const FEW: usize = 6;
/// The first cell is so many times as wide as the outline. Points beyond it try every edge.
const MARGIN: f64 = 64.0;
const DEEPEST: i32 = 22;
/// For each edge of the outline: how many edges all cells together may try, and all bands may list.
const TRIALS: usize = 400;
const LISTINGS: usize = 16;

#[derive(Debug)]
pub(super) struct Index {
    edges: Vec<Edge>,
    whole: Square,
    cells: Vec<Cell>,
    /// Positions in `edges`, for the leaves.
    near: Vec<u32>,
    bands: Bands,
}

#[derive(Clone, Debug)]
enum Cell {
    /// The position of the first of its quarters.
    Divided(u32),
    /// A part of `near`, and whether the cell is inside, if all of it is alike.
    Leaf(Range<u32>, Option<bool>),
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
        let bands = Bands::new(edges, low[1], high[1]);
        let mut index = Self { edges: edges.to_vec(), whole, cells: Vec::new(), near: Vec::new(), bands };

        // Far more than rounding can move a distance or a cell's side.
        let slack = 1e-13 * (whole.reach + middle[0].abs() + middle[1].abs());
        let (smallest, mut trials) = (whole.reach / 2f64.powi(DEEPEST), TRIALS * edges.len());
        // Cells are taken in the order of their positions, so the large ones are divided first.
        let mut pending = VecDeque::from([(whole, Vec::from_iter(0..edges.len() as u32))]);
        while let Some((square, near)) = pending.pop_front() {
            let cell = if near.len() > FEW && square.reach > smallest && trials >= 4 * near.len() {
                trials -= 4 * near.len();
                let first = index.cells.len() + pending.len() + 1;
                let quarters = (0..4).map(|number| square.quarter(number));
                pending.extend(quarters.map(|quarter| (quarter, index.rivals(&near, quarter, slack))));
                Cell::Divided(first as u32)
            } else {
                let is_clear =
                    edge::least(index.picked(&near), square.middle).sqrt() > 1.5 * square.reach + slack;
                let is_inside =
                    if is_closed { is_clear.then(|| index.encloses(square.middle)) } else { Some(false) };
                let first = index.near.len() as u32;
                index.near.extend(near);
                Cell::Leaf(first..index.near.len() as u32, is_inside)
            };
            index.cells.push(cell);
        }
        index
    }

    #[inline(always)]
    fn picked<'a>(&'a self, positions: &'a [u32]) -> impl Iterator<Item = &'a Edge> {
        positions.iter().map(|&position| &self.edges[position as usize])
    }

    /// Those of `near` that may be the nearest somewhere in a square.
    ///
    /// The distance to an edge is convex, so it is nowhere below its tangent at the middle. An edge
    /// is out if at every corner even that tangent is above the distance to the middle's nearest.
    fn rivals(&self, near: &[u32], square: Square, slack: f64) -> Vec<u32> {
        let ways = Vec::from_iter(self.picked(near).map(|edge| edge.way_to(square.middle)));
        let best = self.picked(near).zip(&ways).min_by(|a, b| dot(*a.1, *a.1).total_cmp(&dot(*b.1, *b.1)));
        let best = best.expect("a cell has an edge").0;
        let corners = [0, 1, 2, 3].map(|number| square.corner(number, 1.0));
        let corners = corners.map(|it| (minus(it, square.middle), best.square_to(it).sqrt() + 8.0 * slack));
        let is_out = |way: [f64; 2]| {
            let distance = dot(way, way).sqrt();
            distance > square.reach
                && corners.iter().all(|&(step, most)| distance + dot(way, step) / distance > most)
        };
        near.iter().zip(ways).filter(|(_, way)| !is_out(*way)).map(|(&position, _)| position).collect()
    }

    fn encloses(&self, point: [f64; 2]) -> bool {
        edge::enclose(self.picked(&self.bands.edges[self.bands.at(point[1])]), point)
    }

    /// The signed distance, if the point is in the first cell.
    pub(super) fn distance(&self, point: [f64; 2]) -> Option<f64> {
        let (mut square, mut cell) = (self.whole, 0);
        minus(point, square.middle).iter().all(|off| off.abs() <= square.reach).then_some(())?;
        loop {
            match self.cells[cell] {
                Cell::Divided(first) => {
                    let number = usize::from(point[0] > square.middle[0])
                        + 2 * usize::from(point[1] > square.middle[1]);
                    (square, cell) = (square.quarter(number), first as usize + number);
                }
                Cell::Leaf(Range { start, end }, is_inside) => {
                    let least = edge::least(self.picked(&self.near[start as usize..end as usize]), point);
                    return Some(edge::signed(least, is_inside.unwrap_or_else(|| self.encloses(point))));
                }
            }
        }
    }
}
