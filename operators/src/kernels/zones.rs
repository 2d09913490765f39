//! Divides time among the two windows of a [fold](super::fold).

use std::collections::VecDeque;

use super::bounds::Context;
use super::pair::{Pair, Piece};
use super::{FOREVER, Margin, NEVER, View};
use crate::{AtEnd, Window};

/// The zone that counts in both windows.
pub(crate) const BOTH: usize = 1;

/// A window is placed at the trace's first instant, and at the start. Zone 0 is in the first only, and
/// zone 2 in the second only.
#[derive(Clone, Debug)]
pub(crate) struct Zones<P = Margin> {
    pub(crate) window: Window,
    at_end: AtEnd,
    pair: Pair,
    through: i64,
    /// The stretches ahead that were folded elsewhere: their first and last instants, and their values.
    patches: VecDeque<(i64, i64, P)>,
}

/// Some time within one zone.
pub(crate) enum Stretch<'a, P> {
    /// What was found for it elsewhere.
    Patched(&'a P),
    /// The operands, whose `before` values are those at its first instant.
    Own(Piece<'a>, Piece<'a>),
}

impl<P> Zones<P> {
    pub(crate) fn new(window: Window, at_end: AtEnd) -> Self {
        Self { window, at_end, pair: Pair::default(), through: -1, patches: VecDeque::new() }
    }

    /// With nothing seen.
    pub(crate) fn anew(&self) -> Self {
        Self::new(self.window, self.at_end)
    }

    pub(crate) fn ends_with_trace(&self) -> bool {
        self.window.to.is_none() && self.at_end == AtEnd::Unknown
    }

    /// Whether the window that is placed `at` an instant has nothing known in it, for that reason.
    pub(crate) fn begins_after_end(&self, at: i64, context: Context) -> bool {
        self.ends_with_trace() && at + self.window.from > context.clock.now
    }

    /// The first and last instants of the zones.
    fn limits(&self, context: Context) -> [(i64, i64); 3] {
        let (from, start) = (self.window.from, context.start);
        let (first_end, second_end) = match self.window.to {
            Some(to) => (to, start.saturating_add(to)),
            None if self.ends_with_trace() => (context.clock.now, context.clock.now),
            None => (FOREVER - 1, FOREVER - 1),
        };
        if start == NEVER {
            return [(from, first_end), (1, 0), (1, 0)];
        }
        let second = start + from;
        [(from, first_end.min(second - 1)), (second, first_end), (second.max(first_end + 1), second_end)]
    }

    /// Gives `each` the next stretches in order, with their zones, and returns how far both operands go.
    #[inline(always)]
    pub(crate) fn feed(
        &mut self,
        p: View,
        q: View,
        context: Context,
        mut each: impl FnMut(usize, Stretch<P>),
    ) -> i64 {
        let limits = self.limits(context);
        let (done, patches) = (&mut self.through, &mut self.patches);
        let mut add = |mut p: Piece, mut q: Piece| {
            while *done < p.steps.through {
                let (end, patch) = match patches.front() {
                    Some((from, to, value)) if *from <= *done + 1 => (*to, Some(value)),
                    next => (next.map_or(FOREVER, |&(from, ..)| from - 1), None),
                };
                let end = end.min(p.steps.through);
                for (zone, (first, last)) in limits.into_iter().enumerate() {
                    let (first, last) = (first.max(*done + 1), last.min(end));
                    match patch {
                        _ if first > last => {}
                        Some(value) => each(zone, Stretch::Patched(value)),
                        None => {
                            p.take(first);
                            q.take(first);
                            each(zone, Stretch::Own(p.take(last), q.take(last)));
                        }
                    }
                }
                patches.pop_front_if(|&mut (_, to, _)| to <= end);
                *done = end;
            }
        };
        let through = self.pair.feed(p, q, &mut add);
        // The time since the last step counts too.
        let nothing = View { times: &[], values: &[], through };
        let [p, q] = self.pair.current().map(|before| Piece { before, steps: nothing });
        add(p, q);
        through
    }

    pub(crate) fn patch(&mut self, patch: (i64, i64, P)) {
        self.patches.push_back(patch);
    }

    pub(crate) fn held(&self) -> usize {
        self.pair.held()
    }
}
