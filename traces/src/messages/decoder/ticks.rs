//! Which traces get a row when the clock ticks.

use super::Decoder;

impl Decoder {
    /// Has a tick pass over the keys of a fleet that have nothing new, unless they are
    /// [woken](Self::wake). Every trace still runs to the end. Call it before the first entry.
    pub fn let_keys_rest(&mut self) {
        self.traces.keys_rest = self.traces.is_fleet;
    }

    /// If keys rest and have one clock: the instant to which the latest tick has moved it.
    pub fn ticked(&self) -> Option<i64> {
        self.traces.ticked
    }

    /// Moves the trace with this number on to that instant.
    pub fn wake(&mut self, trace: usize) {
        self.traces.wake(trace);
    }

    /// Moves the clock as far as is certain.
    pub fn tick(&mut self) {
        let Self { traces, clocks, span, .. } = self;
        let certain = |index| match &*clocks {
            None => span.map(|(_, latest)| latest),
            Some(clocks) => clocks.last_final(index),
        };
        if traces.keys_rest && clocks.as_ref().is_none_or(|clocks| clocks.is_shared()) {
            return traces.tick(certain(0));
        }
        // A key's own clock moves only with messages.
        let messages = self.counts.messages;
        if traces.keys_rest && std::mem::replace(&mut self.messages_at_tick, messages) == messages {
            return;
        }
        for index in 0..traces.all.len() {
            certain(index).into_iter().for_each(|time| traces.advance(index, time));
        }
    }
}
