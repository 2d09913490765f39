//! Sets of instants, in bounded memory.

/// With more spans than this, those that lie closest together become one.
const MOST_SPANS: usize = 4096;

/// Spans with both ends included, in order, none touching the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Spans(Vec<(i64, i64)>);

impl Spans {
    pub(super) fn add(&mut self, from: i64, to: i64) {
        let first = self.0.partition_point(|span| span.1.saturating_add(1) < from);
        let end = self.0.partition_point(|span| span.0.saturating_sub(1) <= to).max(first);
        let joined =
            self.0[first..end].iter().fold((from, to), |all, span| (all.0.min(span.0), all.1.max(span.1)));
        self.0.splice(first..end, [joined]);
        if self.0.len() > MOST_SPANS {
            self.coarsen();
        }
    }

    /// Fills the shorter half of the spaces.
    fn coarsen(&mut self) {
        let space = |index: usize| (self.0[index].0.abs_diff(self.0[index - 1].1), index);
        let mut spaces: Vec<_> = (1..self.0.len()).map(space).collect();
        let middle = *spaces.select_nth_unstable(MOST_SPANS / 2).1;
        let mut kept = vec![self.0[0]];
        for index in 1..self.0.len() {
            match kept.last_mut() {
                Some(last) if space(index) < middle => last.1 = self.0[index].1,
                _ => kept.push(self.0[index]),
            }
        }
        self.0 = kept;
    }

    pub(super) fn first(&self) -> Option<(i64, i64)> {
        self.0.first().copied()
    }

    /// The last span that has an instant from `from` to `to`.
    pub(super) fn within(&self, from: i64, to: i64) -> Option<(i64, i64)> {
        self.0[..self.0.partition_point(|span| span.0 <= to)].last().copied().filter(|span| span.1 >= from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_that_touch_are_one() {
        let mut spans = Spans::default();
        for (from, to) in [(10, 12), (20, 20), (0, 3), (13, 15), (5, 5), (2, 4), (30, i64::MAX)] {
            spans.add(from, to);
        }
        assert_eq!(spans.0, [(0, 5), (10, 15), (20, 20), (30, i64::MAX)]);
        assert_eq!(
            [spans.within(6, 9), spans.within(6, 10), spans.within(15, 19)],
            [None, Some((10, 15)), Some((10, 15))]
        );
    }

    #[test]
    fn many_spans_lose_no_instant_and_keep_the_long_spaces() {
        let (mut spans, time) = (Spans::default(), |n: i64| n * 3 + n / 1000 * 1_000_000);
        (0..100_000).for_each(|n| spans.add(time(n), time(n)));
        assert!(spans.0.len() <= MOST_SPANS);
        assert!((0..100_000).all(|n| spans.within(time(n), time(n)).is_some()));
        assert_eq!(spans.within(time(4999) + 1, time(5000) - 1), None);
    }
}
