//! Makes a formula unknown where it has no meaning.

use super::bounds::{Context, Monotone};
use super::{FOREVER, Margin, NEVER, Steps, View};
use crate::AtEnd;

/// Its operand, but unknown at one or both ends of the trace. It has no delay and holds one value.
#[derive(Clone, Debug)]
pub(crate) struct Mask {
    /// Whether it is unknown before its start, and that has not been passed.
    before_start: bool,
    /// It is unknown after this long before the last instant. The operand must be at least as late.
    before_end: Option<i64>,
    current: Margin,
    through: i64,
}

impl Mask {
    /// For `known(e)`.
    pub(crate) fn outside_life(at_end: AtEnd) -> Self {
        Self { before_start: true, before_end: (at_end == AtEnd::Unknown).then_some(0), ..Self::near_end(0) }
    }

    pub(crate) fn near_end(distance: i64) -> Self {
        Self { before_start: false, before_end: Some(distance), current: Margin::NONE, through: -1 }
    }
}

impl Monotone for Mask {
    fn step(&mut self, mut p: View, _: View, context: Context, out: &mut Steps) {
        let (from, through) = (self.through + 1, p.through);
        let last = match self.before_end {
            Some(distance) if through == FOREVER => (context.clock.now - distance).max(-1),
            _ => through,
        };
        let mut shown = p.take(last);
        if self.before_start {
            if from == 0 && last >= 0 && context.start > 0 {
                out.push(0, context.unknown);
            }
            self.current = shown.take(context.start).last_or(self.current);
            if context.start != NEVER && context.start <= last {
                out.push(context.start, self.current);
                self.before_start = false;
            }
        }
        out.append(shown);
        if last < through {
            out.push((last + 1).max(from), context.unknown);
        }
        (out.through, self.through) = (through, through);
    }

    fn adds_unknown(&self, context: Context) -> bool {
        context.clock.closed || (self.before_start && context.start > 0)
    }

    fn held(&self) -> usize {
        0
    }
}
