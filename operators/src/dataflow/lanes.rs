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
    weighed_lanes(name, inputs, None, |_, _| (), begin)
}

/// The same, and it tells `weigh` how much a trace's lanes [held](Kernel::held) before each round, and
/// how much after. A fold that is a `reader` of [skips](Round::skips) is given its patches.
pub fn weighed_lanes<'scope, T: Timestamp>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    reader: Option<usize>,
    weigh: impl Fn(usize, usize) + 'static,
    mut begin: impl FnMut(&Round) -> Vec<Lane> + 'static,
) -> Parts<'scope, T> {
    let weigh = Rc::new(weigh);
    let release = weigh.clone();
    let step = move |(lanes, held): &mut (Vec<Lane>, usize), parts: &[Part], out: &mut Vec<Part>| {
        let (round, before) = (parts[0].round.clone(), std::mem::take(held));
        for (skip, reader) in round.skips.iter().filter_map(|skip| Some((skip, reader?))) {
            for (lane, patches) in lanes.iter_mut().zip(&skip.patches[reader]) {
                lane.kernel.patch(patches, skip.origin - round.origin);
            }
        }
        let mut inputs = Vec::new();
        let mut step = |Lane { kernel, reads }: &mut Lane| {
            inputs.clear();
            inputs.extend(reads.iter().map(|&(input, lane)| &*parts[input].lanes[lane]));
            let first = reads.first().map(|&(input, lane)| &parts[input].lanes[lane]);
            Chunk::next(&mut **kernel, Inputs::All(&inputs), first, round.clock)
        };
        // Closing copies a state, so each is dropped before the next is closed.
        let chunks = match round.clock.closed {
            true => lanes.drain(..).map(|mut lane| step(&mut lane)).collect(),
            false => lanes.iter_mut().map(step).collect(),
        };
        *held = lanes.iter().map(|lane| lane.kernel.held()).sum();
        weigh(before, *held);
        out.push(Part { round, lanes: chunks });
    };
    keyed_parts(name, inputs, move |round| (begin(round), 0), step, move |(_, held)| release(held, 0))
}
