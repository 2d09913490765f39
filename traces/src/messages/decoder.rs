//! From entries to events.

mod ends;
mod logs;
mod message;
mod pause;
mod periods;
mod shares;
mod speakers;
mod ticks;

pub(crate) use logs::Topic;
pub use pause::Tallies;
pub(crate) use periods::Period;
pub(crate) use shares::{Parsed, Parser, Writer};
pub use speakers::Speaker;

use std::collections::BTreeMap;
use std::convert::Infallible;

use super::clocks::{Clocks, Rules};
use super::fields::Findings;
use super::routes::Source;
use super::summary::History;
use super::traces::Traces;
use super::update::Update;
use super::{Encoded, Entry, Timing, What};
use crate::computed::Stage;
use crate::error::{Result, quote};
use crate::limits::MAX_SPAN_NANOS;
use crate::order::Spill;
use crate::{Cause, Event, Problem, Request, Ties, time};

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
    traces: Traces,
    /// Present if time is in the payload.
    clocks: Option<Clocks>,
    found: Findings,
    /// What the latest message says. Its buffer serves every message.
    update: Update,
    history: History,
    counts: Counts,
    log: logs::State,
    /// The first arrival and the latest.
    span: Option<(i64, i64)>,
    /// Whether the rows of the latest arrival have been given out.
    is_flushed: bool,
    /// How many messages there had been at the latest tick.
    messages_at_tick: u64,
    /// Present in a live run with computed signals. A reader has its own, after all its parts.
    stage: Option<Stage>,
    /// Whether the first entries are gone, so that no trace is whole.
    pub(crate) lacks_start: bool,
    selection: Option<Box<pause::Selection>>,
}

/// In what order entries come, and what becomes of those that are out of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// They are a run's, or a log's that are in order of time.
    AsGiven,
    /// They are a recording's, whose late messages are put in their place.
    WithLate,
    /// They are a log's, in any order.
    Any,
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
    /// What is wrong with it, or with a message before it that it shows to have a wrong time, as a
    /// phrase that is safe to print.
    pub flaw: Option<String>,
    /// Something that is said only once in a run, and so must be told.
    pub notice: Option<String>,
    /// Whether a notice has given the reason for its being late.
    pub is_explained: bool,
}

impl Decoder {
    /// A decoder of what `request` asks for.
    pub fn new(request: &Request, timing: Timing) -> Self {
        let (stage, inner) = Stage::new(request).unzip();
        Self { stage, ..Self::in_order(inner.as_ref().unwrap_or(request), timing, Order::AsGiven) }
    }

    pub(crate) fn in_order(request: &Request, timing: Timing, order: Order) -> Self {
        let traces = Traces::new(request, &timing, (order != Order::AsGiven).then(Spill::default));
        let clocks = match timing {
            Timing::Arrival => None,
            Timing::Payload { lateness, max_jump, is_shared, .. } => Some(Clocks::new(
                Rules { lateness, max_jump, is_shared, is_log: order == Order::Any },
                &traces,
            )),
        };
        let (found, update, history, counts) = Default::default();
        let log = logs::State::new(order);
        Self {
            timing,
            traces,
            clocks,
            found,
            update,
            history,
            counts,
            log,
            span: None,
            is_flushed: false,
            messages_at_tick: 0,
            stage: None,
            lacks_start: false,
            selection: None,
        }
    }

    /// Says what to make of samples of one signal at one instant. Call it before the first entry.
    pub fn ties(&mut self, ties: Option<Ties>) {
        self.traces.layout.ties = ties;
    }

    /// Takes the next entry. It fails only if time goes back, or runs on for over a century.
    pub fn push(&mut self, entry: &Entry<'_>) -> Result<Receipt> {
        let Entry { arrival, broker, what } = *entry;
        self.arrive(arrival)?;
        let mut receipt = Receipt { time: self.clocks.is_none().then_some(arrival), ..Receipt::default() };
        match what {
            What::Message(message) => {
                self.message(arrival, broker, &message, &Encoded(message.payload), &mut receipt)
            }
            What::Garbled(line) => {
                let flaw = format!("the line {} is not JSON with a `topic` and a `payload`", quote(line));
                self.history.garble(&flaw);
                let cause = if self.clocks.is_some() { Cause::Untimed } else { Cause::Unheard };
                self.lose(broker, cause, arrival, arrival.saturating_sub(1));
                self.counts.messages += 1;
                self.counts.dropped += 1;
                receipt.flaw = Some(flaw);
            }
            What::Outage { cause, heard } => {
                self.outage(broker, cause, arrival, heard.min(arrival.saturating_sub(1)))
            }
            What::Restored => self.history.restore(broker, arrival),
            What::Start | What::Subscribed { late: false, .. } => {}
            What::Subscribed { topic, .. } => self.subscribe_late(broker, topic, arrival),
            What::Forgotten(key) => self.forget(key),
            What::Clock | What::Stop => self.tick(),
        }
        self.number(&what);
        Ok(receipt)
    }

    /// Adds a sentence to every trace's warnings.
    pub(crate) fn warn(&mut self, warning: String) {
        self.history.remark(warning);
    }

    /// Makes events of all the rows that are final. Every later entry must arrive at a later instant.
    pub fn flush(&mut self) {
        self.traces.flush();
        self.is_flushed = true;
    }

    /// The next event that is ready.
    pub fn next_event(&mut self) -> Option<Event> {
        let events = &mut self.traces.events;
        let Some(stage) = &mut self.stage else { return events.pop_front() };
        stage.next(|| events.pop_front().map(Ok::<_, Infallible>))?.ok()
    }

    /// Whether any event is ready. Some become so without a flush, when enough rows have gathered.
    pub fn has_events(&self) -> bool {
        !self.traces.events.is_empty() || self.stage.as_ref().is_some_and(Stage::has_events)
    }

    /// The counts so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Each entity's name, and how many messages it has had.
    pub fn entities(&self) -> impl Iterator<Item = (&str, u64)> {
        let routes = &self.traces.routes;
        routes.sources[..routes.entities].iter().map(|source| (&*source.name, source.messages))
    }

    /// The fleet's key that the trace with this number has, and its first instant.
    pub fn origin(&self, trace: usize) -> Option<(Option<&str>, i64)> {
        self.traces.origins.get(trace).map(|(key, first)| (key.as_deref(), *first))
    }

    #[inline]
    fn arrive(&mut self, arrival: i64) -> Result<(), Problem> {
        let (first, latest) = self.span.unwrap_or((arrival, arrival));
        let is_ordered = self.log.order != Order::Any;
        if is_ordered && (arrival < latest || (arrival == latest && self.is_flushed && self.span.is_some())) {
            return Err(Problem::Backwards(time::seconds(i128::from(latest) - i128::from(arrival))));
        }
        let span = (first.min(arrival), latest.max(arrival));
        if span.1.abs_diff(span.0) > MAX_SPAN_NANOS {
            return Err(Problem::limit(100, "years from the first message", "check the unit of time"));
        }
        if arrival > latest && self.traces.is_full() {
            self.traces.flush();
        }
        if span.0 < first || self.span.is_none() {
            self.begin(arrival);
        }
        (self.span, self.is_flushed) = (Some(span), false);
        Ok(())
    }

    /// On the clock of arrival, a trace that is no fleet's begins with the run.
    #[cold]
    fn begin(&mut self, arrival: i64) {
        if !self.traces.is_fleet && self.clocks.is_none() {
            self.traces.send(Some(0), arrival, &Update::default());
        }
    }

    fn outage(&mut self, broker: &str, cause: &str, arrival: i64, heard: i64) {
        let first = self.span.map_or(arrival, |(first, _)| first);
        self.history.lose(broker, cause, heard.saturating_add(1).max(first));
        self.lose(broker, Cause::Unheard, arrival, heard);
    }

    /// Nothing of a topic was heard before it was subscribed to.
    fn subscribe_late(&mut self, broker: &str, topic: &str, arrival: i64) {
        let first = self.span.map_or(arrival, |(first, _)| first);
        let after = time::seconds((arrival - first) / 1_000_000 * 1_000_000);
        self.warn(format!("The topic {} was not heard until {after} s into the run.", quote(topic)));
        let is_lost =
            |source: Option<&Source>| source.is_some_and(|it| it.is_on(broker) && it.has_topic(topic));
        self.lose_sources(is_lost, Cause::Unheard, arrival, first.min(arrival.saturating_sub(1)));
    }

    /// Makes all that comes from `broker` unknown from `time`. Nothing was missed up to `heard`.
    fn lose(&mut self, broker: &str, cause: Cause, time: i64, heard: i64) {
        self.lose_sources(|source| source.is_none_or(|it| it.is_on(broker)), cause, time, heard);
    }

    /// `None` stands for the signals that belong to no source yet.
    fn lose_sources(
        &mut self,
        is_lost: impl Fn(Option<&Source>) -> bool,
        cause: Cause,
        time: i64,
        heard: i64,
    ) {
        let Self { traces, clocks, .. } = self;
        let sources = traces.routes.sources.iter().map(Some).chain([None]).filter(|&source| is_lost(source));
        let mut owned: BTreeMap<_, _> =
            sources.map(|source| (source.map(|it| it.index), Vec::new())).collect();
        for (index, column) in traces.layout.columns.all.iter().enumerate() {
            owned.entry(column.owner).and_modify(|columns| columns.push(index));
        }
        let target = (!traces.is_fleet).then_some(0);
        for (owner, columns) in owned {
            if traces.layout.subjects(owner, &columns).is_empty() && columns.is_empty() {
                continue;
            }
            let loss = Update::loss(owner, columns.clone(), cause);
            if let Some(clocks) = clocks {
                clocks.take_untimed(traces, target, &loss, heard);
                continue;
            }
            traces.send(target, time, &loss);
            if heard.saturating_add(1) < time {
                for index in traces.indices(target) {
                    traces.backdate(index, owner, &columns, heard + 1..=time - 1);
                }
            }
        }
    }

    fn close_clocks(&mut self) {
        if let Some(clocks) = &mut self.clocks {
            clocks.close(&mut self.traces);
        }
        self.hear_clocks(&mut Receipt::default());
    }

    /// Takes note of what the latest message showed about those before it.
    fn hear_clocks(&mut self, receipt: &mut Receipt) {
        let Some(clocks) = &mut self.clocks else { return };
        let news = std::mem::take(&mut clocks.news);
        self.counts.late += news.late;
        self.counts.dropped += news.refused;
        receipt.flaw = receipt.flaw.take().or(news.flaw);
        (receipt.notice, receipt.is_explained) = (news.reset, news.is_after_reset);
    }
}
