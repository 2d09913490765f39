//! Makes a kernel of the logic for one bound.

use super::tick::BoundTick;
use super::{Bounds, Chunk, Clock, Inputs, Interval, Kernel, Margin, Patch, Steps, Tick, Ticks, View};

/// A monotone operator on one bound of one or two formulas.
pub(crate) trait Monotone: Clone + Send + Sync + 'static {
    /// Whether it has a second operand. Any further inputs only lend their starts.
    fn binary(&self) -> bool {
        false
    }

    /// Whether it has a third, which then has no tail.
    fn ternary(&self) -> bool {
        false
    }

    /// Takes the next piece of that, before each step.
    fn take_third(&mut self, _: View) {}

    /// Appends to `out` all that `p` and `q` settle. With one operand, `q` is `p`.
    fn step(&mut self, p: View, q: View, context: Context, out: &mut Steps);

    /// If it can tick on operands that come this far: how far its output then comes.
    fn fits(&self, _p: i64, _q: i64) -> Option<i64> {
        None
    }

    /// In place of a step, on operands that [fit](Self::fits).
    fn tick(&mut self, _p: BoundTick, _q: BoundTick) -> BoundTick {
        unreachable!("nothing fits")
    }

    /// What a step would give on tails. It changes nothing that later steps give.
    fn foresee(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        step_copy(self, p, q, context, out);
    }

    /// Whether its next step may give an unknown although its operands have none.
    fn adds_unknown(&self, context: Context) -> bool {
        context.clock.closed
    }

    /// See [`Kernel::patch`]. It gets the first and last instants, and the value.
    fn patch(&mut self, _: (i64, i64, Margin)) {}

    /// See [`Kernel::confine`].
    fn confine(&mut self, _from: i64, _to: i64) {}

    /// See [`Kernel::held`].
    fn held(&self) -> usize;
}

/// The way to foresee that suits any operator.
#[inline(never)]
pub(crate) fn step_copy(operator: &impl Monotone, p: View, q: View, context: Context, out: &mut Steps) {
    operator.clone().step(p, q, context, out);
}

/// What an operator may need to know besides its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    pub(crate) clock: Clock,
    /// The operator's start.
    pub(crate) start: i64,
    /// What an unknown is in the bound at hand.
    pub(crate) unknown: Margin,
    /// Whether this is a copy of the state being fed the tail.
    pub(crate) provisional: bool,
}

/// Runs a [`Monotone`] on both bounds, and on the tail.
pub(crate) struct BothBounds<M> {
    lower: M,
    /// `None` for as long as the bounds have been equal.
    upper: Option<M>,
}

impl<M: Monotone> BothBounds<M> {
    pub(crate) fn new(operator: M) -> Self {
        Self { lower: operator, upper: None }
    }

    pub(crate) fn boxed(operator: M) -> Box<dyn Kernel> {
        Box::new(Self::new(operator))
    }

    #[inline(never)]
    fn step_upper(&mut self, p: &Bounds, q: &Bounds, context: Context, out: &mut Bounds) {
        let Some(upper) = &mut self.upper else { return };
        upper.step(p.upper(), q.upper(), Context { unknown: Margin::TRUE, ..context }, &mut out.upper);
        out.split = true;
    }

    #[inline(never)]
    fn tick_both(&mut self, p: &Tick, q: &Tick, out: &mut Tick) -> bool {
        let (lower, Some(upper)) = (&mut self.lower, &mut self.upper) else { return false };
        let Some(through) = lower.fits(p.through, q.through) else { return false };
        if upper.fits(p.through, q.through) != Some(through) {
            return false;
        }
        let (lower, upper) = (lower.tick(p.lower(), q.lower()), upper.tick(p.upper(), q.upper()));
        (out.through, out.bounds) = (through, Interval { lower: lower.value, upper: upper.value });
        true
    }
}

impl<M: Monotone> Kernel for BothBounds<M> {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let (p, q) = (inputs.get(0), inputs.get(usize::from(self.lower.binary())));
        out.start = inputs.start();
        let context = Context { clock, start: out.start, unknown: Margin::FALSE, provisional: false };
        let third = self.lower.ternary().then(|| &inputs.get(2).settled);
        let is_split = p.settled.split || q.settled.split || third.is_some_and(|third| third.split);
        if self.upper.is_none() && (is_split || self.lower.adds_unknown(context)) {
            self.upper = Some(self.lower.clone());
        }
        if let Some(third) = third {
            self.lower.take_third(third.lower());
            self.upper.iter_mut().for_each(|upper| upper.take_third(third.upper()));
        }
        self.lower.step(p.settled.lower(), q.settled.lower(), context, &mut out.settled.lower);
        if self.upper.is_some() {
            self.step_upper(&p.settled, &q.settled, context, &mut out.settled);
        }

        if p.has_tail {
            self.foresee(inputs, clock, out);
        }
    }

    #[inline(always)]
    fn tick(&mut self, inputs: Ticks, out: &mut Tick) -> bool {
        let (p, q) = (inputs.get(0), inputs.get(usize::from(self.lower.binary())));
        if self.upper.is_some() || p.is_split() || q.is_split() {
            return self.tick_both(p, q, out);
        }
        if self.lower.fits(p.through, q.through).is_none() {
            return false;
        }
        let both = self.lower.tick(p.lower(), q.lower());
        (out.through, out.bounds) = (both.through, both.value.into());
        true
    }

    #[inline(never)]
    fn foresee(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let (p, q) = (inputs.get(0), inputs.get(usize::from(self.lower.binary())));
        let (Some(p), Some(q)) = (p.tail(), q.tail()) else { return };
        let context = |unknown| Context { clock, start: out.start, unknown, provisional: true };
        self.lower.foresee(p.lower(), q.lower(), context(Margin::FALSE), &mut out.tail.lower);
        let upper = self.upper.as_mut().unwrap_or(&mut self.lower);
        upper.foresee(p.upper(), q.upper(), context(Margin::TRUE), &mut out.tail.upper);
        (out.tail.split, out.has_tail) = (true, true);
    }

    fn confine(&mut self, from: i64, to: i64) {
        std::iter::once(&mut self.lower).chain(&mut self.upper).for_each(|it| it.confine(from, to));
    }

    fn patch(&mut self, patches: &[Patch; 2], later: i64) {
        let [lower, upper] = patches.each_ref().map(|patch| patch.as_constant(later));
        if lower != upper && self.upper.is_none() {
            self.upper = Some(self.lower.clone());
        }
        self.lower.patch(lower);
        self.upper.iter_mut().for_each(|it| it.patch(upper));
    }

    fn held(&self) -> usize {
        self.lower.held() + self.upper.as_ref().map_or(0, M::held)
    }
}
