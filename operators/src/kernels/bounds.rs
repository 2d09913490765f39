//! Makes a kernel of the logic for one bound.

use super::{Bounds, Chunk, Clock, Inputs, Kernel, Margin, Steps, View};

/// A monotone operator on one bound of one or two formulas.
pub(crate) trait Monotone: Clone + Send + Sync + 'static {
    /// Whether it has a second operand. Any further inputs only lend their starts.
    fn binary(&self) -> bool {
        false
    }

    /// Appends to `out` all that `p` and `q` settle. With one operand, `q` is `p`.
    fn step(&mut self, p: View, q: View, context: Context, out: &mut Steps);

    /// Whether its next step may give an unknown although its operands have none.
    fn adds_unknown(&self, context: Context) -> bool {
        context.clock.closed
    }

    /// See [`Kernel::held`].
    fn held(&self) -> usize;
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
    pub(crate) fn boxed(operator: M) -> Box<dyn Kernel> {
        Box::new(Self { lower: operator, upper: None })
    }
}

impl<M: Monotone> Kernel for BothBounds<M> {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let (p, q) = (inputs.get(0), inputs.get(usize::from(self.lower.binary())));
        out.start = inputs.start();
        let context = Context { clock, start: out.start, unknown: Margin::FALSE, provisional: false };
        if self.upper.is_none() && (p.settled.split || q.settled.split || self.lower.adds_unknown(context)) {
            self.upper = Some(self.lower.clone());
        }
        run(&mut self.lower, self.upper.as_mut(), &p.settled, &q.settled, context, &mut out.settled);

        if let (Some(p), Some(q)) = (p.tail(), q.tail()) {
            let mut upper = self.upper.as_ref().unwrap_or(&self.lower).clone();
            let context = Context { provisional: true, ..context };
            run(&mut self.lower.clone(), Some(&mut upper), p, q, context, &mut out.tail);
            out.has_tail = true;
        }
    }

    fn held(&self) -> usize {
        self.lower.held() + self.upper.as_ref().map_or(0, M::held)
    }
}

#[inline(always)]
fn run<M: Monotone>(
    lower: &mut M,
    upper: Option<&mut M>,
    p: &Bounds,
    q: &Bounds,
    context: Context,
    out: &mut Bounds,
) {
    lower.step(p.lower(), q.lower(), context, &mut out.lower);
    if let Some(upper) = upper {
        upper.step(p.upper(), q.upper(), Context { unknown: Margin::TRUE, ..context }, &mut out.upper);
        out.split = true;
    }
}
