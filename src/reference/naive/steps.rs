//! Step functions of time, and a memo to keep them in.

use std::cell::RefCell;
use std::collections::BTreeMap;

/// The end of a stretch that has none.
pub(super) const FOR_EVER: i64 = i64::MAX;

/// A value at every instant from 0 on. The first step is at 0, and the last holds for ever.
#[derive(Clone, Debug)]
pub(super) struct Steps<T>(Vec<(i64, T)>);

impl<T> Steps<T> {
    /// The function `at`, which must change nowhere but at `instants`.
    pub(super) fn tabulate(instants: impl IntoIterator<Item = i64>, mut at: impl FnMut(i64) -> T) -> Self {
        let mut instants: Vec<i64> = instants.into_iter().filter(|&t| t > 0).chain([0]).collect();
        instants.sort();
        instants.dedup();
        Self(instants.into_iter().map(|t| (t, at(t))).collect())
    }

    pub(super) fn at(&self, t: i64) -> &T {
        &self.0[self.index(t)].1
    }

    pub(super) fn instants(&self) -> impl Iterator<Item = i64> {
        self.0.iter().map(|&(t, _)| t)
    }

    /// The steps cut to `[from, to]`, each as its first instant, its last instant and its value.
    pub(super) fn pieces(&self, from: i64, to: i64) -> impl DoubleEndedIterator<Item = (i64, i64, &T)> {
        let indices = if from <= to { self.index(from)..self.index(to) + 1 } else { 0..0 };
        indices.map(move |i| {
            let last = self.0.get(i + 1).map_or(FOR_EVER, |(next, _)| next - 1);
            (self.0[i].0.max(from), last.min(to), &self.0[i].1)
        })
    }

    pub(super) fn map<U>(&self, f: impl Fn(&T) -> U) -> Steps<U> {
        Steps(self.0.iter().map(|(t, value)| (*t, f(value))).collect())
    }

    pub(super) fn zip<U, V>(&self, other: &Steps<U>, f: impl Fn(&T, &U) -> V) -> Steps<V> {
        Steps::tabulate(self.instants().chain(other.instants()), |t| f(self.at(t), other.at(t)))
    }

    /// The same up to and at `last`, and `value` after it.
    pub(super) fn after(mut self, last: i64, value: T) -> Self {
        if last < FOR_EVER {
            self.0.retain(|&(t, _)| t <= last);
            self.0.push((last + 1, value));
        }
        self
    }

    /// The same function, with a step only where it changes.
    pub(super) fn merged(self) -> Self
    where
        T: PartialEq,
    {
        self.merged_by(T::eq)
    }

    pub(super) fn merged_by(mut self, is_same: impl Fn(&T, &T) -> bool) -> Self {
        self.0.dedup_by(|(_, later), (_, earlier)| is_same(later, earlier));
        self
    }

    fn index(&self, t: i64) -> usize {
        self.0.partition_point(|&(from, _)| from <= t) - 1
    }
}

/// Results that are worked out once, even by a recursive function.
pub(super) struct Memo<K, V>(RefCell<BTreeMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Ord, V: Clone> Memo<K, V> {
    pub(super) fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(value) = self.0.borrow().get(&key) {
            return value.clone();
        }
        let value = work_out();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}
