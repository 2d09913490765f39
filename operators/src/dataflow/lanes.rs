//! Runs a kernel in each lane.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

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
/// how much after. A fold that is a `reader` of [skips](Round::skips) is given its patches, and is
/// confined to the [interior](Round::interior) of a slice.
pub fn weighed_lanes<'scope, T: Timestamp>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    reader: Option<usize>,
    weigh: impl Fn(usize, usize) + 'static,
    mut begin: impl FnMut(&Round) -> Vec<Lane> + 'static,
) -> Parts<'scope, T> {
    let weigh = Rc::new(weigh);
    let release = weigh.clone();
    // The key of the slice that closed last, and what its lanes have left to the next with that key.
    let estate = Rc::new(RefCell::new((0, Vec::<Option<Box<dyn Kernel>>>::new())));
    let left = estate.clone();
    let begin = move |round: &Round| {
        let (mut lanes, (key, heirs)) = (begin(round), left.take());
        for (lane, heir) in lanes.iter_mut().zip(heirs).filter(|_| key == round.key) {
            heir.into_iter().for_each(|heir| lane.kernel = heir);
        }
        (lanes, 0)
    };
    let step = move |(lanes, held): &mut (Vec<Lane>, usize), parts: &[Part], out: &mut Vec<Part>| {
        let (round, before) = (parts[0].round.clone(), std::mem::take(held));
        for (skip, reader) in round.skips.iter().filter_map(|skip| Some((skip, reader?))) {
            for (lane, patches) in lanes.iter_mut().zip(&skip.patches[reader]) {
                lane.kernel.patch(patches, skip.origin - round.origin);
            }
        }
        if let Some((from, to)) = round.interior.filter(|_| reader.is_some()) {
            lanes.iter_mut().for_each(|lane| lane.kernel.confine(from, to));
            if round.clock.closed {
                estate.replace((round.key, lanes.iter().map(|lane| lane.kernel.heir()).collect()));
            }
        }
        let chunks = step_all(lanes, parts);
        *held = lanes.iter().map(|lane| lane.kernel.held()).sum();
        weigh(before, *held);
        out.push(Part { round, lanes: chunks });
    };
    keyed_parts(name, inputs, begin, step, move |(_, held)| release(held, 0))
}

/// For kernels whose inputs say nothing until the close, as those of folds do. They begin only then, and
/// earlier parts have no lanes.
pub fn closing_lanes<'scope, T: Timestamp>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    mut begin: impl FnMut(&Round) -> Vec<Lane> + 'static,
) -> Parts<'scope, T> {
    let step = move |(): &mut (), parts: &[Part], out: &mut Vec<Part>| {
        let round = parts[0].round.clone();
        let lanes = if round.clock.closed { step_all(&mut begin(&round), parts) } else { Rc::default() };
        out.push(Part { round, lanes });
    };
    keyed_parts(name, inputs, |_| (), step, drop)
}

fn step_all(lanes: &mut Vec<Lane>, parts: &[Part]) -> Rc<[Arc<Chunk>]> {
    let (mut inputs, clock) = (Vec::new(), parts[0].round.clock);
    let mut step = |Lane { kernel, reads }: &mut Lane| {
        inputs.clear();
        inputs.extend(reads.iter().map(|&(input, lane)| &*parts[input].lanes[lane]));
        let first = reads.first().map(|&(input, lane)| &parts[input].lanes[lane]);
        Chunk::next(&mut **kernel, Inputs::All(&inputs), first, clock)
    };
    // Closing copies a state, so each is dropped before the next is closed.
    match clock.closed {
        true => lanes.drain(..).map(|mut lane| step(&mut lane)).collect(),
        false => lanes.iter_mut().map(step).collect(),
    }
}
