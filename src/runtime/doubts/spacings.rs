//! The longest time between two samples of each signal, which bounds how far a doubt reaches.

use std::collections::VecDeque;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;

use super::Atoms;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Spacings {
    /// By signal, where it is needed: its latest sample's instant, and the longest time between two.
    signals: Vec<(Option<i64>, i64)>,
    /// The first and last instants of the slices ahead from which rows are missing.
    abridged: VecDeque<(i64, i64)>,
    /// Samples before this instant may have been left out, and the longest times up to there are known.
    recalled_until: Option<i64>,
}

impl Spacings {
    pub(crate) fn note(&mut self, atoms: &Atoms, batch: &RecordBatch) {
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        while self.abridged.pop_front_if(|slice| slice.1 < times[0]).is_some() {}
        let signals = atoms.readers.iter().zip(&batch.columns()[1..]).enumerate();
        for (signal, (_, column)) in signals.filter(|(_, (readers, _))| readers.needs_spacing) {
            self.signals.resize(atoms.readers.len(), (None, 0));
            let (latest, longest) = &mut self.signals[signal];
            let mut add = |time: i64| {
                if Some(time) < self.recalled_until {
                    return *latest = Some(time);
                }
                let is_real =
                    |&before: &i64| self.abridged.iter().all(|slice| before < slice.0 || slice.1 < time);
                *longest = latest
                    .replace(time)
                    .filter(is_real)
                    .map_or(*longest, |before| (time - before).max(*longest));
            };
            match column.nulls() {
                Some(nulls) => nulls.valid_indices().for_each(|row| add(times[row])),
                None if !self.abridged.is_empty() || Some(times[0]) < self.recalled_until => {
                    times.iter().copied().for_each(add)
                }
                None => {
                    add(times[0]);
                    *longest =
                        times.iter().zip(&times[1..]).fold(*longest, |longest, (a, b)| longest.max(b - a));
                    *latest = times.last().copied();
                }
            }
        }
    }

    /// Takes those of a slice from `first` to `last`, before any of the rows that are left of it.
    pub(crate) fn absorb(&mut self, slice: &Self, first: i64, last: i64) {
        self.signals.resize(self.signals.len().max(slice.signals.len()), (None, 0));
        self.signals.iter_mut().zip(&slice.signals).for_each(|(own, other)| own.1 = own.1.max(other.1));
        self.abridged.push_back((first, last));
    }

    /// Takes the longest of each signal, by position, for all that comes before `until`.
    pub(crate) fn recall(&mut self, longest: &[i64], until: i64) {
        (self.signals, self.recalled_until) =
            (longest.iter().map(|&longest| (None, longest)).collect(), Some(until));
    }

    /// The longest of each signal so far, or zero where that is not needed.
    pub(crate) fn all(&self) -> Vec<i64> {
        self.signals.iter().map(|&(_, longest)| longest).collect()
    }

    /// The longest that a sample of a signal has been its latest, up to `now`.
    pub(super) fn longest(&self, signal: usize, now: i64) -> Option<i64> {
        let (latest, longest) = *self.signals.get(signal)?;
        Some(longest.max(now - latest? + 1))
    }
}
