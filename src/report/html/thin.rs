//! Thins a step function to what a screen can show, keeping every extreme.

use tracegate_operators::kernels::View;

/// How many columns a plot has.
pub(super) const COLUMNS: usize = 720;

/// What a function does within one column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Column {
    /// Of its known values. If there is none, `low` is above `high`.
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) last: f64,
    pub(super) has_unknown: bool,
}

impl Column {
    const EMPTY: Self =
        Self { low: f64::INFINITY, high: f64::NEG_INFINITY, last: f64::NAN, has_unknown: false };

    fn add(&mut self, value: f64) {
        (self.low, self.high, self.last) = (self.low.min(value), self.high.max(value), value);
        self.has_unknown |= value.is_nan();
    }
}

/// A function from one instant to another, both included. NaN is unknown.
#[derive(Clone, Debug)]
pub(super) struct Thin {
    span: (i64, i64),
    pub(super) columns: Vec<Column>,
    /// The first column that is not complete.
    next: usize,
    /// The first instant that has not been seen, and the value before it.
    unseen: (i64, f64),
}

impl Thin {
    pub(super) fn new(span: (i64, i64)) -> Self {
        Self { span, columns: vec![Column::EMPTY; COLUMNS], next: 0, unseen: (0, f64::NAN) }
    }

    /// The first instant of a column.
    pub(super) fn start(&self, column: usize) -> i64 {
        let (first, last) = self.span;
        first + ((last - first + 1) as i128 * column as i128 / COLUMNS as i128) as i64
    }

    /// Takes the next piece.
    pub(super) fn step<V: Copy>(&mut self, mut steps: View<V>, number: impl Fn(V) -> f64) {
        let (unseen, mut held) = self.unseen;
        while self.next < COLUMNS {
            let first = self.start(self.next).max(unseen);
            let last = (self.start(self.next + 1) - 1).max(first);
            if first > steps.through {
                break;
            }
            held = steps.take(first).values.last().map_or(held, |&value| number(value));
            let column = &mut self.columns[self.next];
            column.add(held);
            steps.take(last).values.iter().for_each(|&value| column.add(number(value)));
            held = column.last;
            if last > steps.through {
                break;
            }
            self.next += 1;
        }
        self.unseen =
            (steps.through.saturating_add(1), steps.values.last().map_or(held, |&value| number(value)));
    }

    /// The runs of columns that pass a test, each as its first column and its length.
    pub(super) fn runs(&self, test: impl Fn(usize, &Column) -> bool) -> Vec<(usize, usize)> {
        runs(self.columns.iter().enumerate().map(|(index, column)| test(index, column)))
    }
}

pub(super) fn runs(chosen: impl Iterator<Item = bool>) -> Vec<(usize, usize)> {
    let mut runs = Vec::<(usize, usize)>::new();
    for (index, _) in chosen.enumerate().filter(|(_, is_chosen)| *is_chosen) {
        match runs.last_mut() {
            Some((first, length)) if *first + *length == index => *length += 1,
            _ => runs.push((index, 1)),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_sample_spikes_stay_wherever_the_pieces_end() {
        let times: Vec<i64> = (0..72_000).collect();
        let mut values = vec![0.0; times.len()];
        (values[299], values[300], values[5_000]) = (9.0, -4.0, f64::NAN);
        for size in [1, 77, 300, 72_000] {
            let mut thin = Thin::new((0, 71_999));
            for (times, values) in times.chunks(size).zip(values.chunks(size)) {
                thin.step(View { times, values, through: times[times.len() - 1] }, |value| value);
            }
            assert_eq!(thin.runs(|_, it| it.high == 9.0), [(2, 1)]);
            assert_eq!(thin.runs(|_, it| it.low == -4.0), [(3, 1)]);
            assert_eq!(thin.runs(|_, it| it.has_unknown), [(50, 1)]);
            assert_eq!(thin.runs(|_, it| it.last == 0.0 || it.last == 9.0), [(0, COLUMNS)]);
        }
    }
}
