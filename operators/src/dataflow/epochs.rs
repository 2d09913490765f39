//! Takes input an epoch at a time, in order.

use std::collections::BTreeMap;

use timely::container::CapacityContainerBuilder;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::ParallelizationContract;
use timely::dataflow::operators::Operator;
use timely::order::TotalOrder;
use timely::progress::Timestamp;

/// Gives `logic` the records of each epoch once it is complete, and `None` when the input has ended.
pub fn by_epoch<'scope, T: Timestamp + TotalOrder, D: 'static, O: 'static>(
    name: &str,
    input: StreamVec<'scope, T, D>,
    pact: impl ParallelizationContract<T, Vec<D>>,
    mut logic: impl FnMut(Option<Vec<D>>, &mut Vec<O>) + 'static,
) -> StreamVec<'scope, T, O> {
    input.unary_frontier::<CapacityContainerBuilder<Vec<O>>, _, _, _>(pact, name, |capability, _| {
        // The capability follows the frontier, so that there is one to end the traces with.
        let (mut held, mut epochs) = (Some(capability), BTreeMap::<T, Vec<D>>::new());
        move |(input, frontier), output| {
            let Some(capability) = &mut held else { return };
            input.for_each(|stamp, records| {
                epochs.entry(stamp.least().unwrap_or(capability.time()).clone()).or_default().append(records);
            });
            let mut out = Vec::new();
            while let Some(epoch) = epochs.first_entry().filter(|epoch| !frontier.less_equal(epoch.key())) {
                capability.downgrade(epoch.key());
                logic(Some(epoch.remove()), &mut out);
                output.session(capability).give_iterator(out.drain(..));
            }
            match frontier.frontier().first() {
                Some(time) => capability.downgrade(time),
                None => {
                    logic(None, &mut out);
                    output.session(capability).give_iterator(out.drain(..));
                    held = None;
                }
            }
        }
    })
}
