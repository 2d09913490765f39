//! Kernels wired together, for a caller that drives them itself.

use super::bounds::BothBounds;
use super::connective::Connective;
use super::future::Future;
use super::hold::{Hold, Start};
use super::{Chunk, Clock, Inputs, Kernel, Op, Predicate, Tick, Ticks};
use crate::Window;

/// A kernel, and the positions of its inputs among the nodes before it.
pub struct Stage {
    kind: Kind,
    inputs: Box<[usize]>,
}

/// The commonest kernels are known by name, since a call would cost as much as their ticks do.
#[repr(u8)]
enum Kind {
    Hold(Hold),
    Predicate(Predicate),
    Connective(BothBounds<Connective>),
    Future(BothBounds<Future>),
    Other(Box<dyn Kernel>),
}

macro_rules! with_kernel {
    ($kind:expr, $kernel:ident => $body:expr) => {
        match $kind {
            Kind::Hold($kernel) => $body,
            Kind::Predicate($kernel) => $body,
            Kind::Connective($kernel) => $body,
            Kind::Future($kernel) => $body,
            Kind::Other($kernel) => $body,
        }
    };
}

impl Stage {
    /// At the beginning of a trace.
    pub fn new(op: Op, inputs: &[usize]) -> Self {
        let kind = match op {
            Op::Hold(holding, needed) => Kind::Hold(Hold::new(holding, Start::new(needed))),
            Op::Predicate(expression, test, detail) => {
                Kind::Predicate(Predicate::new(expression, test, detail))
            }
            Op::Connective(extreme) => Kind::Connective(BothBounds::new(Connective::new(extreme))),
            Op::Future(extreme, Window { from, to: Some(to), .. }, _) => {
                Kind::Future(BothBounds::new(Future::new(extreme, from, to)))
            }
            op => Kind::Other(op.kernel()),
        };
        Self { kind, inputs: inputs.into() }
    }

    /// Ticks one stage after another, and gives the position of the first that cannot, or else the
    /// number of nodes. `ticks` has the signals' and then one for each stage.
    pub fn tick_all(stages: &mut [Self], ticks: &mut [Tick]) -> usize {
        let (mut node, nodes) = (ticks.len() - stages.len(), ticks.len());
        let mut stages = stages.iter_mut();
        while node < nodes
            && let Some(Self { kind, inputs }) = stages.next()
        {
            let (earlier, rest) = ticks.split_at_mut(node);
            if !with_kernel!(kind, kernel => kernel.tick(Ticks(earlier, inputs), &mut rest[0])) {
                break;
            }
            node += 1;
        }
        node
    }

    /// Fills the stages' chunks, which follow the signals'. Those of the first nodes come from their
    /// `ticks`, and the others from steps.
    pub fn step_all(stages: &mut [Self], ticks: &[Tick], clock: Clock, chunks: &mut [Chunk]) {
        let signals = chunks.len() - stages.len();
        for (Self { kind, inputs }, node) in stages.iter_mut().zip(signals..) {
            let (earlier, rest) = chunks.split_at_mut(node);
            let (inputs, out) = (Inputs::Picked(earlier, inputs), &mut rest[0]);
            out.clear();
            if let Some(tick) = ticks.get(node) {
                tick.write(out);
                with_kernel!(kind, kernel => kernel.foresee(inputs, clock, out));
            } else {
                with_kernel!(kind, kernel => kernel.step(inputs, clock, out));
            }
        }
    }

    /// See [`Kernel::held`].
    pub fn held(&self) -> usize {
        with_kernel!(&self.kind, kernel => kernel.held())
    }
}
