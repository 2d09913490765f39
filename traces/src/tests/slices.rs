//! Reading in slices, held against reading from the start.

mod fleets;

use std::task::Poll;

use super::*;
use crate::slices::{Grain, Slices};

/// A trace with its gaps, in order.
pub(super) type Seen = (Trace, Vec<crate::Gap>);

fn gather(events: impl IntoIterator<Item = Event>, request: &Request) -> Vec<Seen> {
    let mut traces = Vec::<Seen>::new();
    for event in events {
        assert!(event.trace() <= traces.len(), "traces are numbered as they appear");
        traces.resize_with(traces.len().max(event.trace() + 1), Seen::default);
        let (trace, gaps) = &mut traces[event.trace()];
        match event {
            Event::Rows { batch, .. } => trace.rows.extend(written(&batch, request)),
            Event::Aside { aside: Aside::Replaced(batch), .. } => {
                trace.replaced.extend(written(&batch, request))
            }
            Event::Aside { aside: Aside::Heard(_), .. } => panic!("no signal is computed"),
            Event::Aside { aside: Aside::Float32(signal), .. } => trace.float32.push(signal),
            Event::Aside { aside: Aside::Gap(gap), .. } => gaps.push(gap),
            Event::End { summary, .. } => trace.summary = summary,
        }
    }
    traces
}

/// `None` if reading fails.
pub(super) fn whole(input: &Input, options: &Options, request: &Request) -> Option<Vec<Seen>> {
    Some(gather(open(input, options, request).ok()?.collect::<Result<Vec<_>, _>>().ok()?, request))
}

/// `None` if it cannot be cut, or cutting is given up. Two readers take the slices in turn.
pub(super) fn sliced(
    input: &Input,
    options: &Options,
    request: &Request,
    (rows, shares): (usize, usize),
) -> Option<Vec<Seen>> {
    let open = || Slices::open(input, options, request);
    let mut readers = [open()?, open()?];
    let mut seats = Vec::from_iter((0..shares).map(|_| (open().unwrap().assembly(shares), Vec::new())));
    for (turn, slice) in readers[0].list(Grain::Rows(rows)).into_iter().enumerate() {
        let mut reading = readers[turn % 2].read(slice, shares);
        let mut has_more = true;
        while has_more {
            let Poll::Ready(pieces) = reading() else { continue };
            assert_eq!(pieces.as_ref()?.len(), shares);
            for ((assembly, events), piece) in seats.iter_mut().zip(pieces?) {
                has_more = piece.has_more;
                assembly.push(piece).ok()?;
                while let Some(event) = assembly.next().ok()? {
                    events.push(event);
                }
            }
        }
    }
    let mut ranked = Vec::new();
    for (mut assembly, mut events) in seats {
        assembly.close();
        while let Some(event) = assembly.next().ok()? {
            events.push(event);
        }
        ranked
            .extend(gather(events, request).into_iter().enumerate().map(|(at, it)| (assembly.rank(at), it)));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Some(ranked.into_iter().map(|(_, seen)| seen).collect())
}
