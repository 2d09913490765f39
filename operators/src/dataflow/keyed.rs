//! The driver behind every operator. It owns capabilities and per-trace state, and no logic.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashMap;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::generic::OutputBuilder;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::progress::Timestamp;
use timely::progress::operate::FrontierInterest;

use super::{Part, Parts, Round};

/// An operator with a state for each trace, made by `begin` at its first round and dropped at its
/// close. `step` gets the round's part from each of `inputs`, of which there is at least one.
///
/// # Panics
///
/// If the inputs do not all derive from one stream of rounds.
pub fn keyed<'scope, T: Timestamp, S: 'static, D: 'static>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    begin: impl FnMut(&Round) -> S + 'static,
    step: impl FnMut(&mut S, &[Part], &mut Vec<D>) + 'static,
) -> StreamVec<'scope, T, D> {
    keyed_with(name, inputs, begin, step, |_, _, _| ())
}

/// The same for an operator that others read, whose `step` gives one part. It passes on a round that is
/// [abandoned](Round::ABANDONED), after giving the trace's state to `release`.
pub fn keyed_parts<'scope, T: Timestamp, S: 'static>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    begin: impl FnMut(&Round) -> S + 'static,
    step: impl FnMut(&mut S, &[Part], &mut Vec<Part>) + 'static,
    release: impl Fn(S) + 'static,
) -> Parts<'scope, T> {
    keyed_with(name, inputs, begin, step, move |state, round, out| {
        state.into_iter().for_each(&release);
        out.push(Part { round: round.clone(), lanes: Rc::default() });
    })
}

fn keyed_with<'scope, T: Timestamp, S: 'static, D: 'static>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    mut begin: impl FnMut(&Round) -> S + 'static,
    mut step: impl FnMut(&mut S, &[Part], &mut Vec<D>) + 'static,
    abandon: impl Fn(Option<S>, &Rc<Round>, &mut Vec<D>) + 'static,
) -> StreamVec<'scope, T, D> {
    let mut states = HashMap::default();
    let logic = move |parts: &[Part], out: &mut Vec<D>| {
        let round = &parts[0].round;
        let together = parts.iter().all(|part| Rc::ptr_eq(&part.round, round));
        assert!(together, "the operands of an operator must come from one stream of rows");
        if round.clock == Round::ABANDONED {
            return abandon(states.remove(&round.key), round, out);
        }
        step(states.entry(round.key).or_insert_with(|| begin(round)), parts, out);
        if round.clock.closed {
            states.remove(&round.key);
        }
    };
    in_step(name, inputs, Box::new(logic))
}

type Logic<D> = Box<dyn FnMut(&[Part], &mut Vec<D>)>;

/// The logic is boxed so that this is compiled once for each type of output.
fn in_step<'scope, T: Timestamp, D: 'static>(
    name: &str,
    inputs: Vec<Parts<'scope, T>>,
    mut logic: Logic<D>,
) -> StreamVec<'scope, T, D> {
    let mut builder = OperatorBuilder::new(name.to_owned(), inputs[0].scope());
    let (output, stream) = builder.new_output();
    let mut output = OutputBuilder::<T, CapacityContainerBuilder<Vec<D>>>::from(output);
    let mut inputs: Vec<_> =
        inputs.into_iter().map(|input| (builder.new_input(input, Pipeline), VecDeque::new())).collect();
    (0..inputs.len()).for_each(|input| builder.set_notify_for(input, FrontierInterest::Never));

    builder.build(move |_| {
        // For each batch of the first input that is not yet done: its capabilities and its length.
        let mut batches = VecDeque::new();
        let mut parts = Vec::new();
        move |_| {
            for (index, (input, waiting)) in inputs.iter_mut().enumerate() {
                input.for_each(|capability, batch: &mut Vec<Part>| {
                    if index == 0 {
                        batches.push_back((capability.retain_stamp(0), batch.len()));
                    }
                    waiting.extend(batch.drain(..));
                });
            }
            let mut output = output.activate();
            while let Some((capabilities, length)) =
                batches.pop_front_if(|(_, length)| inputs.iter().all(|(_, waiting)| waiting.len() >= *length))
            {
                let mut out = Vec::new();
                for _ in 0..length {
                    parts.extend(inputs.iter_mut().filter_map(|(_, waiting)| waiting.pop_front()));
                    logic(&parts, &mut out);
                    parts.clear();
                }
                if !out.is_empty() {
                    output.session(&capabilities).give_container(&mut out);
                }
            }
        }
    });
    stream
}
