//! Reorders a sweep's points so that its blocks have few lanes in common, and puts the results back in order.
//!
//! In `G(x > $c -> F[0,$w] q)`, the work is in the windows. Blocks of neighbouring points would each have
//! a few thresholds and every window. Here each gets every threshold and a few windows.

use std::sync::Arc;

use super::layout::MOST_POINTS;
use super::order::Verdicts;
use super::{JobPlan, TraceResult};
use crate::plan::{Block, Points};

pub(super) struct Regrouping {
    /// With the points in their new order. The first is still the first.
    pub(super) planned: Arc<JobPlan>,
    /// For each of those, its position among the caller's.
    positions: Vec<usize>,
    /// The blocks so far of the trace whose results are coming.
    gathered: Option<TraceResult>,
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
    pub(super) fn gather(&mut self, (input, block): Verdicts) -> Option<Verdicts> {
        let mut trace = match (self.gathered.take(), block) {
            (_, Err(error)) => return Some((input, Err(error))),
            (None, Ok(first)) => first,
            (Some(mut trace), Ok(later)) => {
                assert_eq!(later.first_point, trace.findings.len(), "a trace's blocks come in order");
                trace.append(later);
                trace
            }
        };
        if trace.findings.len() < self.positions.len() {
            self.gathered = Some(trace);
            return None;
        }
        let mut placed = Vec::from_iter(self.positions.iter().zip(trace.findings));
        placed.sort_by_key(|&(position, _)| position);
        trace.findings = placed.into_iter().map(|(_, findings)| findings).collect();
        Some((input, Ok(trace)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Spec;
    use crate::plan::Purpose;

    /// Of 2 thresholds and 4 windows, for two blocks.
    fn regrouping() -> Regrouping {
        let spec = Spec::from_toml("[params]\nc = 0\nw = 1\n[properties]\np = 'G(x > $c -> F[0,$w](x < 0))'");
        let program = crate::commands::check::runnable(&spec.unwrap()).unwrap();
        let mut points = Points::new(2);
        (0..8).for_each(|at| points.push(&[f64::from(at / 4), f64::from(1 + at % 4)]));
        Regrouping::of(&JobPlan::new(&program, Arc::new(points), Purpose::Verdict), 2).unwrap()
    }

    #[test]
    fn each_block_has_every_threshold_and_every_other_window() {
        assert_eq!(regrouping().positions, [0, 4, 2, 6, 1, 5, 3, 7]);
    }
}
