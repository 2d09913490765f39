//! Puts the results of units, which end in any order, in the order of input, trace and point.

use std::collections::BTreeMap;
use std::ops::Range;

use super::TraceResult;
use crate::error::Result;

/// An input's position, and the next of its results or why it has none. Results come by trace, and
/// then by point.
pub(crate) type Verdicts = (usize, Result<TraceResult>);

pub(super) struct Order {
    /// The units in an input.
    blocks: usize,
    /// The units whose results have not been given yet.
    left: Range<usize>,
    early: BTreeMap<usize, Result<Vec<TraceResult>>>,
    /// The current input's traces after its first, which wait for its last block.
    later: Vec<TraceResult>,
    failed: bool,
}

impl Order {
    pub(super) fn new(units: Range<usize>, blocks: usize) -> Self {
        Self { blocks, left: units, early: BTreeMap::new(), later: Vec::new(), failed: false }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.left.is_empty()
    }

    pub(super) fn add(
        &mut self,
        (unit, outcome): (usize, Result<Vec<TraceResult>>),
        sink: &mut dyn FnMut(Verdicts) -> Result<()>,
    ) -> Result<()> {
        self.early.insert(unit, outcome);
        while let Some(outcome) = self.early.remove(&self.left.start) {
            let input = self.left.start / self.blocks;
            match outcome {
                _ if self.failed => {}
                Ok(traces) => {
                    let mut traces = traces.into_iter();
                    traces.next().map_or(Ok(()), |first| sink((input, Ok(first))))?;
                    self.later.extend(traces);
                }
                Err(error) => {
                    (self.failed, self.later) = (true, Vec::new());
                    sink((input, Err(error)))?;
                }
            }
            self.left.start += 1;
            if self.left.start.is_multiple_of(self.blocks) || self.is_complete() {
                self.failed = false;
                self.later.sort_by_key(|judged| judged.trace);
                self.later.drain(..).try_for_each(|judged| sink((input, Ok(judged))))?;
            }
        }
        Ok(())
    }
}
