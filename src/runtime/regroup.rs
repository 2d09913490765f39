//! Reorders a sweep's points so that its blocks have few lanes in common, and puts the results back in order.
//!
//! In `G(x > $c -> F[0,$w] q)`, the work is in the windows. Blocks of neighbouring points would each have
//! a few thresholds and every window. Here each gets every threshold and a few windows.

use std::sync::Arc;

use tracegate_traces::Input;

use super::layout::MOST_POINTS;
use super::order::Verdicts;
use super::result::changed;
use super::{JobPlan, TraceResult};
use crate::error::Result;
use crate::plan::{Block, Points};

pub(super) struct Regrouping {
    /// With the points in their new order. The first is still the first.
    pub(super) planned: Arc<JobPlan>,
    /// For each of those, its position among the caller's.
    positions: Vec<usize>,
    /// An input, and the blocks so far of the trace whose results are coming.
    gathered: Option<(usize, TraceResult)>,
}

impl Regrouping {
    /// For so many blocks. There is none if it cannot help, or if more results would wait than those blocks hold.
    pub(super) fn of(planned: &JobPlan, blocks: usize) -> Option<Self> {
        let JobPlan { plan, points, purpose, .. } = planned;
        if blocks < 2 || points.len() <= blocks || points.len() > blocks * MOST_POINTS {
            return None;
        }
        let all = Block::new(plan, points, 0..points.len());
        let (widest, _) = plan.dense_lanes(&all).into_iter().enumerate().max_by_key(|&(_, lanes)| lanes)?;
        // Its lanes are dealt in turn, since neighbours tend to cost alike.
        let mut positions = Vec::from_iter(0..points.len());
        positions.sort_by_key(|&point| (all.lane(widest, point) % blocks, all.lane(widest, point)));
        let reordered = points.picked(&positions);
        let lanes = |points: &Points| {
            let first = Block::new(plan, points, 0..points.len().div_ceil(blocks));
            plan.dense_lanes(&first).iter().sum::<usize>()
        };
        (!positions.is_sorted() && lanes(&reordered) <= lanes(points)).then(|| {
            let planned = Arc::new(JobPlan::new(&plan.program, Arc::new(reordered), *purpose));
            Self { planned, positions, gathered: None }
        })
    }

    /// Takes the next block's results. After a trace's last, it gives them all in the caller's order.
    pub(super) fn gather(&mut self, (input, block): Verdicts, inputs: &[Input]) -> Result<Option<Verdicts>> {
        let earlier = self.gathered.take_if(|(of, _)| *of == input).map(|(_, trace)| trace);
        self.end(inputs)?;
        let mut trace = match (earlier, block) {
            (_, Err(error)) => return Ok(Some((input, Err(error)))),
            (None, Ok(first)) if first.first_point == 0 => first,
            (Some(mut trace), Ok(later))
                if trace.is_alike(&later) && later.first_point == trace.findings.len() =>
            {
                trace.append(later);
                trace
            }
            _ => return Err(changed(&inputs[input])),
        };
        if trace.findings.len() < self.positions.len() {
            self.gathered = Some((input, trace));
            return Ok(None);
        }
        let mut placed = Vec::from_iter(self.positions.iter().zip(trace.findings));
        placed.sort_by_key(|&(position, _)| position);
        trace.findings = placed.into_iter().map(|(_, findings)| findings).collect();
        Ok(Some((input, Ok(trace))))
    }

    /// Fails if only some of the blocks have found a trace.
    pub(super) fn end(&self, inputs: &[Input]) -> Result<()> {
        self.gathered.as_ref().map_or(Ok(()), |(input, _)| Err(changed(&inputs[*input])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Spec;
    use crate::plan::Purpose;
    use crate::results::Findings;

    /// Of 2 thresholds and 4 windows, for two blocks.
    fn regrouping() -> Regrouping {
        let spec = Spec::from_toml("[params]\nc = 0\nw = 1\n[properties]\np = 'G(x > $c -> F[0,$w](x < 0))'");
        let program = crate::commands::check::runnable(&spec.unwrap()).unwrap();
        let mut points = Points::new(2);
        (0..8).for_each(|at| points.push(&[f64::from(at / 4), f64::from(1 + at % 4)]));
        Regrouping::of(&JobPlan::new(&program, Arc::new(points), Purpose::Verdict), 2).unwrap()
    }

    fn block(input: usize, trace: usize, first_point: usize) -> Verdicts {
        let findings = vec![Findings::default(); 4];
        (input, Ok(TraceResult { trace, first_point, findings, ..TraceResult::default() }))
    }

    #[test]
    fn each_block_has_every_threshold_and_every_other_window() {
        assert_eq!(regrouping().positions, [0, 4, 2, 6, 1, 5, 3, 7]);
    }

    #[test]
    fn a_trace_that_only_one_block_has_found_is_an_error() {
        let inputs = [Input::file("a.csv"), Input::file("b.csv")];
        for rest in [vec![block(0, 1, 0)], vec![block(0, 1, 4)], vec![block(0, 1, 0), block(1, 0, 0)]] {
            let mut it = regrouping();
            assert!(it.gather(block(0, 0, 0), &inputs).unwrap().is_none());
            let (_, whole) = it.gather(block(0, 0, 4), &inputs).unwrap().unwrap();
            assert_eq!(whole.unwrap().findings.len(), 8);
            let taken = rest.into_iter().try_for_each(|block| it.gather(block, &inputs).map(drop));
            let error = taken.and_then(|()| it.end(&inputs)).unwrap_err();
            assert_eq!(error.to_string(), "a.csv: changed while it was being read");
        }
    }

    #[test]
    fn a_trace_that_has_grown_between_two_blocks_is_an_error() {
        let (mut it, inputs) = (regrouping(), [Input::file("a.csv")]);
        assert!(it.gather(block(0, 0, 0), &inputs).unwrap().is_none());
        let longer = block(0, 0, 4).1.map(|result| TraceResult { last: 1, ..result });
        let error = it.gather((0, longer), &inputs).unwrap_err();
        assert_eq!(error.to_string(), "a.csv: changed while it was being read");
    }
}
