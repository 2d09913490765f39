//! Where an input is cut.

use super::{Grain, Slice};

/// The rows in a slice, unless the caller names a number. Fewer would make the seams costly, and
/// more would take too much memory.
const LEAST_ROWS: u64 = 1 << 17;
const MOST_ROWS: u64 = 1 << 19;
/// The same for a wide table.
const MOST_CELLS: u64 = 1 << 21;

/// The size and the natural parts of an input.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    /// Where it begins, the places at which cutting costs nothing, and where it ends.
    pub(crate) edges: Vec<u64>,
    /// What a row usually takes, in the unit of the edges.
    pub(crate) per_row: u64,
    /// The most rows in a slice, unless the caller names a number.
    pub(crate) most_rows: u64,
}

impl Extent {
    /// Of an input of which so many columns are read.
    pub(crate) fn new(edges: Vec<u64>, per_row: u64, columns: usize) -> Self {
        Self { edges, per_row, most_rows: MOST_ROWS.min(MOST_CELLS / columns.max(1) as u64) }
    }

    pub(super) fn rows(&self, grain: Grain) -> u64 {
        let all = (self.edges[self.edges.len() - 1] - self.edges[0]) / self.per_row;
        match grain {
            Grain::Rows(rows) => rows as u64,
            Grain::For(workers) => (all / (4 * workers as u64)).max(LEAST_ROWS).min(self.most_rows),
        }
        .max(1)
    }

    /// Small parts are put together, and one of more than twice the size is divided.
    pub(super) fn slices(&self, grain: Grain) -> Vec<Slice> {
        let size = self.rows(grain).saturating_mul(self.per_row);
        let mut slices = Vec::<Slice>::new();
        for part in self.edges.windows(2) {
            let (start, length) = (part[0], part[1] - part[0]);
            match slices.last_mut() {
                Some(last) if part[1] - last.start <= size => last.end = part[1],
                _ if length <= size.saturating_mul(2) => slices.push(Slice { start, end: part[1] }),
                _ => {
                    let starts = (start..part[1]).step_by(size as usize);
                    slices.extend(starts.map(|start| Slice { start, end: part[1].min(start + size) }));
                }
            }
        }
        slices
    }
}
