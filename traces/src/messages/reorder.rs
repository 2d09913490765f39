//! The updates of one trace that wait because earlier ones may still come.

use std::collections::BTreeMap;

use super::update::Update;

#[derive(Default)]
pub(super) struct Reorder {
    /// By time, and then in the order in which they came.
    held: BTreeMap<(i64, u64), Update>,
    count: u64,
}

impl Reorder {
    pub(super) fn earliest(&self) -> Option<i64> {
        self.held.keys().next().map(|key| key.0)
    }

    /// Holds an update, and adds its weight to `total`.
    pub(super) fn hold(&mut self, time: i64, update: &Update, total: &mut usize) {
        *total += update.weight();
        self.count += 1;
        self.held.insert((time, self.count), update.clone());
    }

    /// The earliest update, if it is of the instant `last` or before.
    pub(super) fn release(&mut self, last: i64, total: &mut usize) -> Option<(i64, Update)> {
        let ((time, _), update) =
            self.held.first_entry().filter(|first| first.key().0 <= last)?.remove_entry();
        *total -= update.weight();
        Some((time, update))
    }
}
