//! Runs a kernel in each lane.

use std::rc::Rc;

use timely::progress::Timestamp;

use super::{Part, Parts, Round, keyed_parts};
use crate::kernels::{Chunk, Inputs, Kernel};

/// One kernel of an operator.
pub struct Lane {
    /// Its state.
    pub kernel: Box<dyn Kernel>,
    /// What it reads: each a position among the operator's inputs, and a lane of that input.
    pub reads: Vec<(usize, usize)>,
}

/// An operator whose lanes, for each trace, are made by `begin`.
pub fn lanes<'scope, T: Timestamp>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    begin: impl FnMut(&Round) -> Vec<Lane> + 'static,
) -> Parts<'scope, T> {
    weighed_lanes(name, inputs, |_, _| (), begin)
}

/// The same, and it tells `weigh` how much a trace's lanes [held](Kernel::held) before each round, and
/// how much after.
pub fn weighed_lanes<'scope, T: Timestamp>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    weigh: impl Fn(usize, usize) + 'static,
    mut begin: impl FnMut(&Round) -> Vec<Lane> + 'static,
) -> Parts<'scope, T> {
    let weigh = Rc::new(weigh);
    let release = weigh.clone();
    let step = move |(lanes, held): &mut (Vec<Lane>, usize), parts: &[Part], out: &mut Vec<Part>| {
        let (round, before) = (parts[0].round.clone(), std::mem::take(held));
        let mut inputs = Vec::new();
        let chunks = lanes.iter_mut().map(|Lane { kernel, reads }| {
            inputs.clear();
            inputs.extend(reads.iter().map(|&(input, lane)| &parts[input].lanes[lane]));
            let mut chunk = Chunk::default();
            kernel.step(Inputs::All(&inputs), round.clock, &mut chunk);
            *held += if round.clock.closed { 0 } else { kernel.held() };
            chunk
        });
        let lanes = chunks.collect();
        weigh(before, *held);
        out.push(Part { round, lanes });
    };
    keyed_parts(name, inputs, move |round| (begin(round), 0), step, move |(_, held)| release(held, 0))
}
