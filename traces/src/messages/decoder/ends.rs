//! Ending traces: all at the end of a run, or one whose id has gone.

use super::Decoder;
use crate::error::quote;
use crate::messages::Timing;
use crate::messages::clocks::Clocks;
use crate::messages::trace::Trace;
use crate::messages::update::Update;
use crate::recording::ARRIVAL;
use crate::{Aside, Cause, Event, Gap, Summary};

impl Decoder {
    /// Ends every trace. `arrival` says for people what the entries' own times are.
    pub fn finish(&mut self, arrival: &str) {
        let Some(span) = self.span else { return };
        self.close_clocks();
        self.traces.ticked = None;
        (0..self.traces.all.len()).for_each(|index| self.run_out(index, span));
        self.flush();

        if self.clocks.as_ref().is_some_and(|clocks| clocks.has_hurried) {
            let hurried = "Too many messages waited for `lateness` to pass, so some waited less; lower it.";
            self.warn(hurried.into());
        }
        self.end_all(arrival, span);
    }

    pub(super) fn end_all(&mut self, arrival: &str, span: (i64, i64)) {
        let common = self.common(arrival, span);
        self.traces.all.sort_by_key(|trace| trace.number);
        std::mem::take(&mut self.traces.all).into_iter().for_each(|trace| self.end(trace, &common));
    }

    /// Ends the trace of one key. Where updates are sorted, none is written yet, and the trace goes on.
    pub(super) fn forget(&mut self, key: &str) {
        let index = self.traces.by_key.get(key).copied().filter(|_| self.traces.sorter.is_none());
        let Some((index, span)) = index.zip(self.span) else { return };
        if let Some(clocks) = &mut self.clocks {
            clocks.close_trace(&mut self.traces, index);
        }
        self.run_out(index, span);
        self.traces.flush();
        let trace = self.traces.remove(index);
        self.clocks.iter_mut().for_each(|clocks| clocks.remove(index));
        self.end(trace, &self.common(ARRIVAL, span));
    }

    /// Writes all that a trace has left, given the first arrival and the last.
    fn run_out(&mut self, index: usize, (first, last): (i64, i64)) {
        let end = self.clocks.as_ref().map_or(Some(last), Clocks::common_end);
        if let Some(clocks) = &mut self.clocks {
            clocks.release_all(&mut self.traces, index);
        }
        if self.traces.all[index].number.is_none() {
            self.traces.write(index, end.unwrap_or(first), &Update::default());
        }
        end.into_iter().for_each(|end| self.traces.advance(index, end));
        self.traces.change(index, |trace, layout| {
            trace.catch_up(i64::MAX, layout);
            trace.gaps.finish();
        });
        if let Some(clocks) = &self.clocks {
            clocks.note_silence(&mut self.traces, index, last);
        }
    }

    /// What there is to say of every trace.
    fn common(&self, arrival: &str, (first, last): (i64, i64)) -> Summary {
        Summary {
            clock: match &self.timing {
                Timing::Arrival => arrival.to_owned(),
                Timing::Payload { field, .. } => format!("the field {} of each message", quote(field)),
            },
            warnings: self.history.warnings(first, last),
            assumed_step: self.clocks.as_ref().map_or(self.log.assumed_step, Clocks::assumed_step),
            topics: self.traces.routes.topics(),
            ..Summary::default()
        }
    }

    fn end(&mut self, ended: Trace, common: &Summary) {
        let trace = ended.number.expect("a trace that has run out has a row");
        if self.lacks_start {
            let gap = Gap { cause: Cause::Deleted, name: "".into(), from: i64::MIN, to: i64::MAX };
            self.traces.events.push_back(Event::Aside { trace, aside: Aside::Gap(gap) });
        }
        let summary = ended.tally.summary(ended.key, &self.traces.layout.columns, common);
        self.traces.events.push_back(Event::End { trace, summary });
    }
}
