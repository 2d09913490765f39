//! `H[a,b]` and `O[a,b]`, and the cut that every past operator makes at its start.

use super::bounds::{Context, Monotone};
use super::shift::Delay;
use super::tick::BoundTick;
use super::trailing::Trailing;
use super::{Extreme, FOREVER, NEVER, Steps, View};
use crate::Window;

/// An operator whose output at t depends on its input up to t, back to the input's first step.
pub(crate) trait LooksBack: Clone {
    type Value: Copy;

    fn step(&mut self, input: View<Self::Value>, context: Context, out: &mut Steps);
}

/// Makes an operator forget, at its start, all that came before.
#[derive(Clone, Debug)]
pub(crate) struct Cut<L: LooksBack> {
    pub(crate) operator: L,
    /// The operator as new, until the start.
    unused: Option<Box<L>>,
    /// The input's latest value, until the start.
    current: Option<L::Value>,
    through: i64,
}

impl<L: LooksBack> Cut<L> {
    pub(crate) fn new(operator: L) -> Self {
        Self { unused: Some(Box::new(operator.clone())), operator, current: None, through: -1 }
    }

    pub(crate) fn step(&mut self, mut input: View<L::Value>, context: Context, out: &mut Steps) {
        let start = context.start;
        if start == NEVER && context.provisional {
            // The start may yet fall anywhere in the tail, and cut off whatever looks certain.
            out.push(self.through + 1, context.unknown);
            out.through = FOREVER;
            return;
        }
        self.through = input.through;
        if let Some(unused) = self.unused.take_if(|_| start != NEVER && start <= input.through) {
            let before = input.take(start - 1);
            self.operator.step(before, context, out);
            self.operator = *unused;
            let first = input.take(start).values.last().or(before.values.last()).copied().or(self.current);
            let first = first.expect("a step function has a value from its first instant");
            self.operator.step(View { times: &[start], values: &[first], through: start }, context, out);
        }
        self.current = input.values.last().copied().or(self.current);
        self.operator.step(input, context, out);
    }
}

/// At t, the extreme over [t − b, t − a], both ends included.
///
/// It has no delay, and holds the steps of the last `b`, or of the last `a` if `b` is infinite.
#[derive(Clone, Debug)]
pub(crate) struct Past {
    delay: Delay,
    window: Trailing,
    delayed: Steps,
}

impl Past {
    pub(crate) fn cut(extreme: Extreme, window: Window) -> Cut<Self> {
        Cut::new(Self {
            delay: Delay::new(window.from, extreme.identity()),
            window: Trailing::new(extreme, window.width()),
            delayed: Steps::default(),
        })
    }
}

impl LooksBack for Past {
    type Value = super::Margin;

    fn step(&mut self, input: View, _: Context, out: &mut Steps) {
        self.delay.step(input, &mut self.delayed);
        self.window.step(self.delayed.view(), out);
        self.delayed.clear();
    }
}

impl Monotone for Cut<Past> {
    fn step(&mut self, p: View, _: View, context: Context, out: &mut Steps) {
        Cut::step(self, p, context, out);
    }

    #[inline(always)]
    fn fits(&self, p: i64, _: i64) -> Option<i64> {
        (self.unused.is_none() && self.operator.delay.fits(p) && self.operator.window.fits(p)).then_some(p)
    }

    #[inline(always)]
    fn tick(&mut self, p: BoundTick, _: BoundTick) -> BoundTick {
        self.operator.window.tick(self.operator.delay.tick(p))
    }

    fn held(&self) -> usize {
        self.operator.delay.held() + self.operator.window.held()
    }
}
