//! Showing a list, of which often only a few elements are wanted, or only their tally.

use super::{Fields, Holds, Level, Step, Value};

impl Fields<'_> {
    /// Says that a list is here, and gives how many of its first elements must be shown. If any are
    /// left out, [`set_length`](Self::set_length) must follow.
    pub(crate) fn open_list(&mut self) -> Result<usize, String> {
        if self.found.levels.is_empty() {
            self.lose_fields(false);
            self.enter(Step::Field("value"))?;
        }
        if self.here.holds == Holds::Nothing {
            self.keep(None);
        }
        self.here.holds = Holds::List;
        let is_tallied = self.here.shape.is_some_and(|shape| self.columns.shapes[shape].is_tallied);
        self.here.tally = self.here.item.filter(|_| is_tallied).map(|list| self.found.kept.add_tally(list));
        Ok(if is_tallied { usize::MAX } else { self.reach() })
    }

    /// So many of the first elements of the list here are wanted for more than its tally.
    fn reach(&self) -> usize {
        let named = self.here.node.map_or(0, |node| self.columns.nodes[node as usize].reach);
        let kept = self.here.shape.map_or(0, |shape| self.columns.shapes[shape].kept);
        if self.here.is_whole || self.here.has_time || self.source.is_heard {
            usize::MAX
        } else {
            named.max(kept)
        }
    }

    /// Says how many elements the list here has.
    pub(crate) fn set_length(&mut self, length: usize) {
        self.here.count = length;
    }

    /// Says that a list of this length is here, and gives how many of its first elements must be shown.
    pub(crate) fn list(&mut self, length: usize) -> Result<usize, String> {
        let shown = self.open_list()?;
        self.set_length(length);
        Ok(shown.min(length))
    }

    /// Says that a list of single values is here. Only the wanted ones are asked for, in order.
    #[inline]
    pub(crate) fn values<'v>(
        &mut self,
        length: usize,
        mut element: impl FnMut(usize) -> Value<'v>,
    ) -> Result<(), String> {
        let shown = self.list(length)?.min(self.reach());
        for index in 0..shown {
            self.enter(Step::Index(index))?;
            self.value(element(index))?;
            self.leave();
        }
        if let Some(tally) = self.here.tally {
            let mut sums = self.found.kept.tallies[tally as usize];
            (shown..length).for_each(|index| sums.add_value(Some(element(index))));
            self.found.kept.tallies[tally as usize] = sums;
        }
        Ok(())
    }

    /// Gives the list signals what is here: a single value, or else something with parts.
    #[inline]
    pub(super) fn keep(&mut self, value: Option<Value<'_>>) {
        if !self.here.is_tallied && self.here.shape.is_none() {
            return;
        }
        let Level { item: parent, tally, .. } = *self.found.levels.last().expect("the top has no shape");
        if let Some(tally) = tally {
            self.found.kept.tallies[tally as usize].add_value(value);
        }
        let Some(shape) = self.here.shape else { return };
        self.here.item = self.found.kept.push(&self.columns.shapes, shape, parent, value);
        if let (Some(node), Some(item)) = (self.here.node, self.here.item) {
            self.found.lists.push((node as usize, item));
        }
    }
}
