//! Where the updates of a run with stamps go, and the gaps that they leave.

use std::cmp::Reverse;

use super::{Clocks, Stamped, slot};
use crate::Cause;
use crate::limits::MAX_SPAN_NANOS;
use crate::messages::MAX_HELD_BYTES;
use crate::messages::traces::Traces;
use crate::messages::update::{Target, Update};

impl Clocks {
    /// Places an update that is on time, and writes whatever has become final.
    #[inline]
    pub(super) fn place(&mut self, traces: &mut Traces, target: Target, time: i64, update: &Update) {
        traces.indices(target).for_each(|index| traces.all[index].tally.may_end_later = false);
        if self.is_sorted {
            return traces.send(target, time, update);
        }
        for index in traces.indices(target) {
            if traces.all[index].heritage.is_none() {
                self.begin(traces, index, time);
            }
            self.hold(traces, index, time, update);
        }
        if target.is_none() {
            traces.share(Some(time), update);
        }
        self.release_due(traces);
    }

    /// Has a trace take over what the fleet shares, at its first message.
    fn begin(&mut self, traces: &mut Traces, index: usize, time: i64) {
        let reach = self.rules.max_jump.unwrap_or(i64::MAX).saturating_add(self.rules.lateness);
        traces.inherit(
            index,
            time.saturating_sub(self.rules.lateness),
            time,
            reach.min(MAX_SPAN_NANOS as i64 / 2),
        );
        if self.rules.is_shared {
            return;
        }
        for inherited in
            traces.all[index].heritage.iter().flatten().filter(|inherited| inherited.value.is_ok())
        {
            let Some(source) = inherited.source.filter(|_| inherited.time > time) else { continue };
            let voice = self.lines[index + 1].voices.entry(source).or_default();
            voice.latest = voice.latest.max(Some(inherited.time));
        }
    }

    fn hold(&mut self, traces: &mut Traces, index: usize, time: i64, update: &Update) {
        let timekeeper = self.timekeeper(Some(index));
        self.lines[index + 1].reorder.hold(time, update, &mut self.held_bytes);
        if self.rules.is_shared {
            self.due.push(Reverse((time, index)));
        }
        if self.held_bytes > MAX_HELD_BYTES {
            let earliest = self.due.peek().map(|due| due.0.0).or(self.lines[index + 1].reorder.earliest());
            if let (Some(clock), Some(earliest)) = (&mut self.lines[timekeeper].clock, earliest) {
                clock.frontier = clock.frontier.max(earliest.min(clock.latest).saturating_add(1));
                self.has_hurried = true;
            }
        }
        if !self.rules.is_shared {
            self.release_final(traces, index);
        }
    }

    /// The last instant of a trace that is final.
    pub(in crate::messages) fn last_final(&self, index: usize) -> Option<i64> {
        self.clock(Some(index)).filter(|_| !self.is_sorted)?.frontier.checked_sub(1)
    }

    /// Ticks write a trace up to the same instant, so whatever this adds comes in the same order
    /// with them and without.
    fn release_final(&mut self, traces: &mut Traces, index: usize) {
        if let Some(last) = self.last_final(index) {
            self.release(traces, index, last);
        }
    }

    fn release(&mut self, traces: &mut Traces, index: usize, last: i64) {
        while let Some((time, update)) = self.lines[index + 1].reorder.release(last, &mut self.held_bytes) {
            traces.write(index, time, &update);
        }
        if traces.all[index].is_ahead() {
            traces.change(index, |trace, layout| trace.catch_up(last, layout));
        }
    }

    fn release_due(&mut self, traces: &mut Traces) {
        while let Some(&Reverse((time, index))) = self.due.peek()
            && Some(time) <= self.last_final(index)
        {
            self.due.pop();
            self.release(traces, index, time);
        }
    }

    /// Leaves out a late message. If its stamp is astray, `latest` is the last good one of its entity.
    #[cold]
    pub(super) fn leave_out(
        &mut self,
        traces: &mut Traces,
        message: &Stamped,
        update: &Update,
        latest: Option<i64>,
    ) {
        let (subjects, is_own) = (traces.subjects(message.source), !traces.is_shared(Some(message.source)));
        for index in traces.indices(message.target) {
            self.release_final(traces, index);
            traces.change(index, |trace, _| {
                trace.tally.late += 1;
                trace.tally.may_begin_earlier |=
                    is_own && trace.span.is_none_or(|(first, _)| message.time < first);
                for &subject in &subjects {
                    trace.gaps.late(subject, message.time);
                    if let Some(latest) = latest.filter(|&latest| latest > message.time) {
                        trace.gaps.open(Cause::Late, subject, latest.saturating_add(1), latest);
                    }
                }
            });
        }
        if message.target.is_none() {
            traces.share(Some(message.time), update);
        }
    }

    /// Takes an update that has no time: a loss, or a retained message. `heard` is the arrival up
    /// to which nothing was missed.
    pub(in crate::messages) fn take_untimed(
        &mut self,
        traces: &mut Traces,
        target: Target,
        update: &Update,
        heard: i64,
    ) {
        self.grow(traces);
        if target.is_none() && !(self.is_fleet_a_target() && traces.is_shared(update.source)) {
            traces.share(None, update);
            return traces
                .indices(None)
                .for_each(|index| self.take_untimed(traces, Some(index), update, heard));
        }
        let timekeeper = self.timekeeper(target);
        let is_queued = self.lines[timekeeper].jumps.queue(target, update, heard);
        // Rows go on behind a suspect, unless its clock has not begun.
        if !is_queued || self.clock(target).is_some() {
            self.place_untimed(traces, target, update, heard);
        }
        if let Some(source) = update.source.filter(|_| update.loss.is_none()) {
            self.lines[slot(target)].voices.entry(source).or_default().heard = Some((heard, self.odometer));
        }
    }

    /// Such an update goes as early as it may belong: just after its entity's latest message.
    pub(super) fn place_untimed(&mut self, traces: &mut Traces, target: Target, update: &Update, heard: i64) {
        let voice = update.source.and_then(|source| self.lines[slot(target)].voices.get(&source));
        let own = voice.and_then(|voice| voice.latest).map(|latest| latest.saturating_add(1));
        let cause = update.loss.as_ref().map(|loss| loss.cause);
        if cause == Some(Cause::Untimed) {
            let has_begun = self.lines[slot(target)].voices.values().any(|voice| voice.latest.is_some());
            let may_be_first = !has_begun && update.source.is_some() && !traces.is_shared(update.source);
            for index in traces.indices(target) {
                let tally = &mut traces.all[index].tally;
                tally.may_begin_earlier |= may_be_first;
                tally.may_end_later = true;
            }
        }
        // What an outage lost was sent after its broker was last heard.
        let since = self.clock(target).map(|clock| match cause {
            Some(Cause::Unheard) => clock.frontier_at(heard).max(own.unwrap_or(i64::MIN)),
            _ => own.unwrap_or(clock.first),
        });
        if self.is_sorted {
            return match (since.filter(|_| own.is_some()), target) {
                (Some(since), _) => traces.send(target, since, update),
                (None, Some(index)) => traces.change(index, |trace, layout| trace.open_with(update, layout)),
                (None, None) => traces.share(None, update),
            };
        }
        if target.is_none() {
            traces.share(None, update);
        }
        for index in traces.indices(target) {
            let frontier = self.clock(target).map(|clock| clock.frontier);
            let Some((since, frontier)) =
                since.zip(frontier).filter(|_| traces.all[index].heritage.is_some())
            else {
                traces.change(index, |trace, layout| trace.open_with(update, layout));
                continue;
            };
            self.release_final(traces, index);
            let earliest =
                self.lines[index + 1].reorder.earliest().filter(|_| traces.all[index].number.is_none());
            let time = own.or(earliest).map_or(frontier, |time| time.max(frontier));
            let mut update = update.clone();
            match &mut update.loss {
                Some(loss) if loss.cause == Cause::Untimed => loss.from = Some(since.min(time)),
                Some(loss) if since < frontier && traces.all[index].number.is_some() => {
                    traces.backdate(index, update.source, &loss.columns, since..=frontier - 1);
                }
                _ => {}
            }
            self.hold(traces, index, time, &update);
        }
        self.release_due(traces);
    }

    /// Writes all that is held.
    pub(in crate::messages) fn release_all(&mut self, traces: &mut Traces, index: usize) {
        self.release(traces, index, i64::MAX);
    }

    /// The instant to which every trace runs, if they share a clock.
    pub(in crate::messages) fn common_end(&self) -> Option<i64> {
        self.clock(None).filter(|_| self.rules.is_shared).map(|clock| clock.latest)
    }

    /// Gives each entity of a trace a gap for the silence with which the run ended at `stop`.
    pub(in crate::messages) fn note_silence(&self, traces: &mut Traces, index: usize, stop: i64) {
        let (Some(clock), Some((first, _))) = (self.clock(Some(index)), traces.all[index].span) else {
            return;
        };
        for (&source, voice) in self.lines[0].voices.iter().chain(&self.lines[index + 1].voices) {
            let Some((arrival, reading)) = voice.heard else { continue };
            let silence = if !self.rules.is_shared {
                let by_others = if clock.reading < self.odometer { self.odometer - reading } else { 0 };
                stop.saturating_sub(arrival).max(by_others)
            } else {
                // The trace has run as far as any id could tell, which leaves the silence of them all.
                stop.saturating_sub(clock.arrival)
            };
            let (from, subjects) = (voice.latest.unwrap_or(first), traces.subjects(source));
            let gaps = subjects
                .into_iter()
                .map(|subject| (Cause::Silent, subject, from, from.saturating_add(silence)));
            if silence > 0 {
                traces.change(index, |trace, _| trace.gaps.found.extend(gaps));
            }
        }
    }
}
