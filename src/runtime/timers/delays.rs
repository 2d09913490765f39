//! How long after a comparison changes its truth a formula can become certain of something new.
//!
//! A window moves each change of its operand by one of its two bounds. So a change of a comparison
//! at `s` shows in a formula only at `s + a`, where the *shift* `a` is a sum of such bounds. The
//! unknown future is moved in the same way, from `now` to `now + b`. In silence the first kind stand
//! still and the second move on, and nothing new becomes certain until two meet: at `now = s + a − b`.
//! Those differences are the formula's *delays*. For `p -> F[0,5] q` they are 0 and 5 s.

use tracegate_operators::Window;
use tracegate_operators::kernels::NEVER;

use crate::plan::{NodeId, Plan, Task};

/// Nested windows can double the shifts at each level, so the closest are joined beyond this many.
const MOST_RANGES: usize = 32;

/// Ranges of nanoseconds in order, both ends included.
type Ranges = Vec<(i64, i64)>;

pub(in crate::runtime) struct Delays {
    /// All that can be positive.
    ranges: Ranges,
    /// How far back from an instant the formulas read, or [`NEVER`] if there is no bound.
    pub(super) behind: i64,
}

impl Delays {
    /// Those of the formulas that `roots` give, at a parameter point.
    pub(in crate::runtime) fn of(plan: &Plan, roots: &[NodeId], point: &[f64]) -> Self {
        let (mut shifts, mut has_no_bound) = (vec![Ranges::new(); plan.nodes.len()], false);
        for id in plan.under(roots.iter().copied()) {
            let (node, mut own) = (&plan.nodes[id], vec![(0, 0)]);
            if let Some((bounds, sign)) = node.task.window() {
                let Window { from, to, .. } = bounds.window(point);
                // An exclusive until or since stops one instant short of a bound.
                let slack = i64::from(matches!(node.task, Task::Until(..) | Task::Since(..)));
                own.extend(
                    [Some(from), to].into_iter().flatten().map(|it| (sign * it - slack, sign * it + slack)),
                );
                has_no_bound |= sign > 0 && to.is_none();
            }
            let below = joined(node.inputs.iter().flat_map(|&input| shifts[input].clone()).chain([(0, 0)]));
            shifts[id] = sums(&below, &own);
        }
        let shifts = joined(roots.iter().flat_map(|&root| shifts[root].clone()).chain([(0, 0)]));
        // The first unknown instant is the one after `now`, so a meeting may count one instant sooner.
        let negated: Ranges = shifts.iter().map(|&(least, most)| (-most - 1, -least)).collect();
        let mut ranges = sums(&shifts, &negated);
        ranges.retain(|range| range.1 >= 0);
        Self { ranges, behind: if has_no_bound { NEVER } else { shifts[shifts.len() - 1].1 } }
    }

    pub(super) fn longest(&self) -> i64 {
        self.ranges[self.ranges.len() - 1].1
    }

    /// The first instant after `now` that is a delay after `change`, or [`NEVER`].
    pub(in crate::runtime) fn after(&self, change: i64, now: i64) -> i64 {
        self.after_any(now, |earliest| (change >= earliest && change != NEVER).then_some(change))
    }

    /// The same for any of some changes, given a way to find the first from an instant on.
    pub(super) fn after_any(&self, now: i64, first_from: impl Fn(i64) -> Option<i64>) -> i64 {
        let next = |&(least, most): &(i64, i64)| {
            first_from(now + 1 - most).map(|change| change.saturating_add(least).max(now + 1))
        };
        self.ranges.iter().filter_map(next).min().unwrap_or(NEVER)
    }
}

fn sums(these: &Ranges, those: &Ranges) -> Ranges {
    let add = |a: (i64, i64), b: (i64, i64)| (a.0.saturating_add(b.0), a.1.saturating_add(b.1));
    joined(these.iter().flat_map(|&a| those.iter().map(move |&b| add(a, b))))
}

/// At most [`MOST_RANGES`] that cover them all.
fn joined(ranges: impl Iterator<Item = (i64, i64)>) -> Ranges {
    let (mut ranges, mut gap) = (Ranges::from_iter(ranges), 1u64);
    ranges.sort_unstable();
    loop {
        ranges.dedup_by(|next, range| {
            let is_close = next.0 <= range.1.saturating_add_unsigned(gap);
            range.1 = if is_close { range.1.max(next.1) } else { range.1 };
            is_close
        });
        if ranges.len() <= MOST_RANGES {
            return ranges;
        }
        gap = gap.saturating_mul(2);
    }
}
