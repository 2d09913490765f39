//! Puts the results of units, which end in any order, in the order of input, trace and point.
//!
//! Each block of an input has its own reading. If the input changed between them, some points could pass
//! only because they were judged on fewer rows, so that is an error.

use std::collections::BTreeMap;
use std::ops::Range;

use tracegate_traces::Input;

use super::TraceResult;
use super::result::{Extent, changed};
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
    /// What its first block has read.
    extents: Option<Vec<Extent>>,
    failed: bool,
}

impl Order {
    pub(super) fn new(units: Range<usize>, blocks: usize) -> Self {
        Self { blocks, left: units, early: BTreeMap::new(), later: Vec::new(), extents: None, failed: false }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.left.is_empty()
    }

    pub(super) fn add(
        &mut self,
        (unit, outcome): (usize, Result<Vec<TraceResult>>),
        inputs: &[Input],
        sink: &mut dyn FnMut(Verdicts) -> Result<()>,
    ) -> Result<()> {
        self.early.insert(unit, outcome);
        while let Some(outcome) = self.early.remove(&self.left.start) {
            let input = self.left.start / self.blocks;
            let outcome = outcome.and_then(|traces| {
                let extents = || traces.iter().map(TraceResult::extent);
                let is_alike = self.blocks == 1
                    || extents().eq(self.extents.get_or_insert_with(|| extents().collect()).iter().copied());
                if is_alike { Ok(traces) } else { Err(changed(&inputs[input])) }
            });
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
                (self.failed, self.extents) = (false, None);
                self.later.sort_by_key(|judged| judged.trace);
                self.later.drain(..).try_for_each(|judged| sink((input, Ok(judged))))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What comes of two inputs, if the first's second block has read `second`.
    fn given(second: Vec<TraceResult>) -> Vec<std::result::Result<(usize, usize), String>> {
        let (mut order, mut given) = (Order::new(0..4, 2), Vec::new());
        let inputs = [Input::file("a.csv"), Input::file("b.csv")];
        let mut sink = |(input, judged): Verdicts| {
            given.push(judged.map(|it| (input, it.trace)).map_err(|error| error.to_string()));
            Ok(())
        };
        for (unit, traces) in
            [(3, vec![trace(0, 9)]), (1, second), (0, vec![trace(0, 5)]), (2, vec![trace(0, 9)])]
        {
            order.add((unit, Ok(traces)), &inputs, &mut sink).unwrap();
        }
        given
    }

    fn trace(trace: usize, last: i64) -> TraceResult {
        TraceResult { trace, last, ..TraceResult::default() }
    }

    #[test]
    fn blocks_that_have_read_different_rows_are_an_error_of_their_input() {
        assert_eq!(given(vec![trace(0, 5)]), [Ok((0, 0)), Ok((0, 0)), Ok((1, 0)), Ok((1, 0))]);
        let mut tied = trace(0, 5);
        tied.summary.rows += 1;
        for second in [vec![trace(0, 6)], vec![trace(0, 5), trace(1, 5)], vec![], vec![tied]] {
            let error = Err("a.csv: changed while it was being read".to_owned());
            assert_eq!(given(second), [Ok((0, 0)), error, Ok((1, 0)), Ok((1, 0))]);
        }
    }
}
