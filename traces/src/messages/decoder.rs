//! From entries to events.

use super::buffer::{Cell, Sample};
use super::columns::Columns;
use super::fields::Findings;
use super::routes::Routes;
use super::summary::History;
use super::traces::Traces;
use super::{Encoded, Entry, Fields, MAX_FLEET_KEYS, Message, Payload, Timing, What};
use crate::error::{Result, quote};
use crate::limits::MAX_SPAN_NANOS;
use crate::{Event, Problem, Request, time};

/// Turns a run's entries into the events of its traces.
///
/// ```
/// use tracegate_traces::messages::{Decoder, Entry, Message, Timing, What};
/// use tracegate_traces::{Event, Kind, Request, Wanted};
///
/// let mut request = Request::default();
/// request.signals.push(Wanted::new("pump.flow", Kind::Number));
/// let mut decoder = Decoder::new(&request, Timing::Arrival);
/// let what = What::Message(Message::new("pump", br#"{"flow": "1.5"}"#));
/// decoder.push(&Entry { arrival: 7, broker: "lab", what })?;
/// decoder.flush();
/// assert!(matches!(decoder.next_event(), Some(Event::Rows { batch, .. }) if batch.num_rows() == 1));
/// # Ok::<(), tracegate_traces::Error>(())
/// ```
pub struct Decoder {
    timing: Timing,
    columns: Columns,
    routes: Routes,
    traces: Traces,
    found: Findings,
    history: History,
    counts: Counts,
    is_fleet: bool,
    /// The first arrival and the latest.
    span: Option<(i64, i64)>,
    /// Whether the rows of the latest arrival have been given out.
    is_flushed: bool,
}

/// How many messages there have been.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// All of them.
    pub messages: u64,
    /// Those that could not be read in full, or that a strict entity refused.
    pub dropped: u64,
    /// Those left out for being late.
    pub late: u64,
}

/// What became of an entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// Its instant on the trace's clock, if it has one.
    pub time: Option<i64>,
    /// Whether it was left out of every trace for being late.
    pub late: bool,
    /// What is wrong with it, as a phrase that is safe to print.
    pub flaw: Option<String>,
}

impl Decoder {
    /// A decoder of what `request` asks for.
    pub fn new(request: &Request, timing: Timing) -> Self {
        let mut columns = Columns::new(request);
        let routes = Routes::new(&request.entities, &mut columns);
        let (mut traces, is_fleet) = (Traces::new(columns.signals, request.batch_rows), routes.is_fleet());
        if !is_fleet {
            traces.add(None);
        }
        let (found, history, counts) = Default::default();
        Self {
            timing,
            columns,
            routes,
            traces,
            found,
            history,
            counts,
            is_fleet,
            span: None,
            is_flushed: false,
        }
    }

    /// Takes the next entry. It fails only if time goes back, or runs on for over a century.
    pub fn push(&mut self, entry: &Entry<'_>) -> Result<Receipt> {
        self.arrive(entry.arrival)?;
        let time = (self.timing == Timing::Arrival).then_some(entry.arrival);
        let mut receipt = Receipt { time, ..Receipt::default() };
        match entry.what {
            What::Message(message) => {
                self.message(entry.broker, &message, &Encoded(message.payload), &mut receipt)
            }
            What::Garbled(line) => {
                let flaw = format!("the line {} is not JSON with a `topic` and a `payload`", quote(line));
                self.history.garble(&flaw);
                self.lose(entry.broker);
                self.counts.messages += 1;
                receipt.flaw = Some(flaw);
            }
            What::Lost(cause) => {
                self.history.lose(entry.broker, cause, entry.arrival);
                self.lose(entry.broker);
            }
            What::Restored => self.history.restore(entry.broker, entry.arrival),
            What::Start => {}
            What::Clock | What::Stop => self.tick(),
        }
        self.counts.dropped += u64::from(receipt.flaw.is_some());
        Ok(receipt)
    }

    /// Takes the next message of a log.
    pub(crate) fn push_message(
        &mut self,
        time: i64,
        topic: &str,
        payload: &dyn Payload,
    ) -> Result<(), Problem> {
        self.arrive(time)?;
        let mut receipt = Receipt { time: Some(time), ..Receipt::default() };
        self.message("", &Message::new(topic, &[]), payload, &mut receipt);
        Ok(())
    }

    /// Whether messages on `topic` are read at all.
    pub(crate) fn wants(&mut self, topic: &str) -> bool {
        !self.routes.find(topic, &self.columns).is_empty()
    }

    /// Whether it has had no entry.
    pub(super) fn is_empty(&self) -> bool {
        self.span.is_none()
    }

    /// Adds a sentence to every trace's warnings.
    pub(crate) fn warn(&mut self, warning: String) {
        self.history.remarks.push(warning);
    }

    /// Makes events of all the rows that are final. Every later entry must arrive at a later instant.
    pub fn flush(&mut self) {
        self.traces.flush(&self.columns);
        self.is_flushed = true;
    }

    /// Ends every trace. `arrival` says for people what the entries' own times are.
    pub fn finish(&mut self, arrival: &str) {
        let Some((first, last)) = self.span else { return };
        for index in 0..self.traces.all.len() {
            self.traces.release(index, true);
            if self.traces.all[index].number.is_none() {
                self.traces.write(index, first, &[]);
            }
        }
        self.tick();
        self.flush();
        let clock = match &self.timing {
            Timing::Arrival => arrival.to_owned(),
            Timing::Payload { field, .. } => format!("the field {} of each message", quote(field)),
        };
        let warnings = self.history.warnings(first, last);
        self.traces.all.sort_by_key(|trace| trace.number);
        for (number, trace) in std::mem::take(&mut self.traces.all).into_iter().enumerate() {
            let summary = trace.summary(&self.columns, &clock, &warnings);
            self.traces.events.push_back(Event::End { trace: number, summary });
        }
    }

    /// The next event that is ready.
    pub fn next_event(&mut self) -> Option<Event> {
        self.traces.events.pop_front()
    }

    /// Whether any event is ready. Some become so without a flush, when enough rows have gathered.
    pub fn has_events(&self) -> bool {
        !self.traces.events.is_empty()
    }

    /// The counts so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Each entity's name, and how many messages it has had.
    pub fn entities(&self) -> impl Iterator<Item = (&str, u64)> {
        self.routes.sources[..self.routes.entities].iter().map(|source| (&*source.name, source.messages))
    }

    /// The fleet's key that the trace with this number has, and its first instant.
    pub fn origin(&self, trace: usize) -> Option<(Option<&str>, i64)> {
        self.traces.origins.get(trace).map(|(key, first)| (key.as_deref(), *first))
    }

    fn arrive(&mut self, arrival: i64) -> Result<(), Problem> {
        let (first, latest) = self.span.unwrap_or((arrival, arrival));
        if arrival < latest || (arrival == latest && self.is_flushed && self.span.is_some()) {
            return Err(Problem::Backwards(time::seconds(i128::from(latest) - i128::from(arrival))));
        }
        if arrival.abs_diff(first) > MAX_SPAN_NANOS {
            return Err(Problem::limit(100, "years from the first message", "check the unit of time"));
        }
        if arrival > latest && self.traces.is_full() {
            self.traces.flush(&self.columns);
        }
        if self.span.is_none() && !self.is_fleet && self.timing == Timing::Arrival {
            self.traces.write(0, arrival, &[]);
        }
        (self.span, self.is_flushed) = (Some((first, arrival)), false);
        Ok(())
    }

    fn now(&self) -> i64 {
        self.span.expect("an entry has arrived").1
    }

    /// Moves each trace's clock as far as is certain.
    fn tick(&mut self) {
        for index in 0..self.traces.all.len() {
            let certain = match self.timing {
                Timing::Arrival => Some(self.now()),
                Timing::Payload { .. } => {
                    self.traces.all[index].reorder.frontier().map(|open| open.saturating_sub(1))
                }
            };
            if let Some(time) = certain {
                self.traces.advance(index, time);
            }
        }
    }

    fn message(&mut self, broker: &str, message: &Message<'_>, payload: &dyn Payload, receipt: &mut Receipt) {
        self.counts.messages += 1;
        let (mut taken, mut late) = (false, false);
        let routes = self.routes.find(message.topic, &self.columns);
        if routes.is_empty() && self.routes.nearly_fits(message.topic) {
            let flaw = format!("a message on {} has an id that is not one segment", quote(message.topic));
            self.history.garble(receipt.flaw.insert(flaw));
        }
        for (source, key) in &*routes {
            if !self.routes.sources[*source].is_on(broker) {
                continue;
            }
            self.routes.sources[*source].messages += 1;
            let own = key.as_ref().map(|key| self.traces.of_key(key));
            let targets = own.map_or(0..self.traces.all.len(), |(index, _)| index..index + 1);
            let (time, flaw) = self.read(*source, message, payload, own);
            let flaw = flaw.map(|flaw| format!("a message on {} {flaw}", quote(message.topic)));
            let samples = std::mem::take(&mut self.found.samples);
            if self.is_fleet && own.is_none() && !message.late {
                self.traces.share(time, &samples);
            }
            for index in targets {
                let trace = &mut self.traces.all[index];
                let is_late = message.late || time.is_some_and(|time| trace.reorder.is_late(time));
                trace.count(is_late, flaw.as_deref());
                (taken, late) = (taken || !is_late, late || is_late);
                if !is_late {
                    trace.remarks.note(&self.found);
                    self.place(index, Some(*source), time, &samples);
                }
            }
            self.found.samples = samples;
            receipt.time = receipt.time.or(time);
            receipt.flaw = receipt.flaw.take().or(flaw);
        }
        self.counts.late += u64::from(late);
        receipt.late = late && !taken;
    }

    /// Leaves a message's samples in `found`, and gives its time and what is wrong with it.
    fn read(
        &mut self,
        source: usize,
        message: &Message<'_>,
        payload: &dyn Payload,
        own: Option<(usize, bool)>,
    ) -> (Option<i64>, Option<String>) {
        let field = match &self.timing {
            // A retained message's own time is long past. It only gives values to start from.
            Timing::Payload { field, unit, .. } if !message.retained => Some((&**field, *unit)),
            _ => None,
        };
        let walked = Fields::new(&mut self.columns, &self.routes.sources[source], field, &mut self.found)
            .read(payload);
        let first = self.traces.all.get(own.map_or(0, |(index, _)| index)).and_then(|trace| trace.first);
        let stamp = field.map(|(field, _)| match self.found.stamp.instant(field)? {
            time if first.is_some_and(|first| time.abs_diff(first) > MAX_SPAN_NANOS) => {
                Err("has a time that is over 100 years from the first".to_owned())
            }
            time => Ok(time),
        });
        let arrival = (self.timing == Timing::Arrival).then(|| self.now());
        let (time, failure) = match (walked, stamp.transpose()) {
            (Err(failure), _) | (_, Err(failure)) => (arrival, Some(failure)),
            (_, Ok(stamp)) => (stamp.or(arrival), None),
        };
        let crowded =
            || format!("has no room in the fleet, which may have {MAX_FLEET_KEYS} keys of up to 1024 bytes");
        let failure = own.filter(|(_, has_room)| !has_room).map(|_| crowded()).or(failure);
        if let Some(stranger) = self.found.stranger.take().filter(|_| failure.is_none()) {
            self.found.samples.clear();
            return (time, Some(format!("has the field {stranger}, which its strict entity does not")));
        }
        if failure.is_some() {
            self.found.samples = unknown(self.routes.columns_of(source, &self.columns));
        }
        (time, failure.or(self.found.flaw.take()))
    }

    /// Makes all that comes from `broker` unknown.
    fn lose(&mut self, broker: &str) {
        let time = (self.timing == Timing::Arrival).then(|| self.now());
        let sources = self.routes.sources.iter().filter(|source| source.is_on(broker));
        for owner in sources.map(|source| Some(source.index)).chain([None]).collect::<Vec<_>>() {
            let samples = unknown(
                (0..self.columns.all.len()).filter(|&column| self.columns.all[column].owner == owner),
            );
            if samples.is_empty() {
                continue;
            }
            if self.is_fleet && owner.is_some_and(|source| self.routes.is_shared(source)) {
                self.traces.share(time, &samples);
            }
            (0..self.traces.all.len()).for_each(|index| self.place(index, owner, time, &samples));
        }
    }

    /// Puts samples in a trace. With no time, they go as early as they may belong.
    fn place(&mut self, index: usize, source: Option<usize>, time: Option<i64>, samples: &[Sample]) {
        if let Some(time) = time {
            self.traces.begin(index, time);
        }
        let trace = &mut self.traces.all[index];
        match (&self.timing, time.zip(source)) {
            (Timing::Arrival, _) => self.traces.write(index, self.now(), samples),
            (Timing::Payload { lateness, .. }, Some((time, source))) => {
                trace.reorder.see(source, time, *lateness);
                self.traces.hold(index, time, samples);
            }
            (Timing::Payload { .. }, None) => match trace.reorder.after(source) {
                Some(time) => self.traces.hold(index, time, samples),
                None => trace.opening.extend(samples.iter().cloned()),
            },
        }
    }
}

fn unknown(columns: impl IntoIterator<Item = usize>) -> Vec<Sample> {
    columns.into_iter().map(|column| (column, Cell::UNKNOWN)).collect()
}
