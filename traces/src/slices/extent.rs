//! Where an input is cut.

use super::{Grain, Slice};

/// The rows in a slice, unless the caller names a number. Fewer would make the seams costly, and
/// more would take too much memory.
const LEAST_ROWS: u64 = 1 << 17;
const MOST_ROWS: u64 = 1 << 19;
/// The same for a wide table.
const MOST_CELLS: u64 = 1 << 21;

/// The last slices are so many times shorter, and the very last as much again, so that the workers end together.
const TAPER: u64 = 4;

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

    pub(super) fn all_rows(&self) -> u64 {
        (self.edges[self.edges.len() - 1] - self.edges[0]) / self.per_row
    }

    pub(super) fn rows(&self, grain: Grain) -> u64 {
        match grain {
            Grain::Rows(rows) => rows as u64,
            Grain::For(workers) => {
                (self.all_rows() / (4 * workers as u64)).max(LEAST_ROWS).min(self.most_rows)
            }
        }
        .max(1)
    }

    pub(super) fn slices(&self, grain: Grain) -> Vec<Slice> {
        let mut slices = of_size(&self.edges, self.rows(grain).saturating_mul(self.per_row));
        if let (Grain::For(2..), [first, .., last]) = (grain, &slices[..]) {
            let (length, end) = (first.length(), last.end);
            let size = length.max(LEAST_ROWS * self.per_row) / TAPER;
            self.shorten(&mut slices, end - length, size);
            // Cutting within a part has a price, such as a dictionary that is decoded again.
            let mut parts = self.edges.windows(2).filter(|part| part[1] + size > end);
            if self.edges.len() == 2 || parts.all(|part| part[1] - part[0] <= 2 * size / TAPER) {
                self.shorten(&mut slices, end.saturating_sub(size), size / TAPER);
            }
        }
        slices
    }

    /// Cuts anew, to `size`, from the slice that has `place` on.
    fn shorten(&self, slices: &mut Vec<Slice>, place: u64, size: u64) {
        let kept = slices.partition_point(|slice| slice.end <= place);
        let start = slices[kept].start;
        let later = self.edges.iter().copied().filter(|&edge| edge > start);
        slices.truncate(kept);
        slices.extend(of_size(&Vec::from_iter([start].into_iter().chain(later)), size));
    }
}

/// Small parts are put together, and one of more than twice the size is divided. Only a lone slice can be empty.
fn of_size(edges: &[u64], size: u64) -> Vec<Slice> {
    let mut slices = Vec::<Slice>::new();
    for part in edges.windows(2) {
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
    if slices.len() > 1 {
        slices.retain(|slice| slice.length() > 0);
    }
    slices
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In units of 2¹⁵ rows.
    fn lengths(edges: impl IntoIterator<Item = u64>, workers: usize) -> Vec<u64> {
        let extent = Extent::new(edges.into_iter().map(|edge| 7 + (edge << 15)).collect(), 1, 2);
        let slices = extent.slices(Grain::For(workers));
        assert!(slices[0].start == 7 && slices.windows(2).all(|pair| pair[0].end == pair[1].start));
        slices.iter().map(|slice| slice.length() >> 15).collect()
    }

    #[test]
    fn the_last_slices_are_shorter_as_far_as_cutting_is_cheap() {
        let tapered = [16, 16, 16, 16, 16, 16, 16, 4, 4, 4, 1, 1, 1, 1];
        assert_eq!(lengths([0, 128], 2), tapered);
        assert_eq!(lengths(0..=128, 2), tapered);
        assert_eq!(lengths([0, 32, 64, 96, 128], 2), [32, 32, 32, 8, 8, 8, 8]);
        assert_eq!(lengths([0, 64], 1), [16; 4]);
    }

    #[test]
    fn an_empty_part_changes_nothing() {
        assert_eq!(lengths([0, 0, 64, 64, 128, 128], 2), lengths([0, 64, 128], 2));
        assert_eq!(lengths([0, 0, 0], 2), [0]);
    }
}
