//! The traces of a run: one, or one for each key of a fleet.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;

use super::columns::Columns;
use super::gaps::Gaps;
use super::routes::Routes;
use super::shared::Shared;
use super::trace::{Layout, Trace};
use super::update::{Target, Update};
use super::{MAX_FLEET_KEYS, MAX_NAME_BYTES, Timing};
use crate::limits::MAX_SPAN_NANOS;
use crate::order::Spill;
use crate::tables::is_under;
use crate::{Aside, Cause, Event, Gap, Problem, Request};

/// The key of the trace that stands for all the keys that have none of their own.
const OTHER_KEYS: &str = ".../other keys";

/// Rows become batches when they weigh this much in all, in bytes.
const BUFFERED_BYTES: usize = 16 << 20;

/// Where messages can be late, the times of so many samples of each signal are kept to end their
/// gaps: in a run's only trace, and in each trace of a fleet.
const SAMPLE_TIMES: [usize; 2] = [4096, 64];

/// Where messages can be late, so many values of each shared signal are kept for new ids.
const SHARED_VALUES: usize = 1024;

pub(super) struct Traces {
    pub(super) layout: Layout,
    pub(super) routes: Routes,
    pub(super) is_fleet: bool,
    pub(super) all: Vec<Trace>,
    pub(super) events: VecDeque<Event>,
    /// By number: each trace's key and first instant.
    pub(super) origins: Vec<(Option<String>, i64)>,
    /// Where updates wait, if they are put in order only once all have come.
    pub(super) sorter: Option<Spill>,
    /// Why they could not.
    pub(super) failure: Option<Problem>,
    /// Whether a tick passes over the traces that have nothing new.
    pub(super) keys_rest: bool,
    /// The instant of the latest such tick.
    pub(super) ticked: Option<i64>,
    /// The traces that had updates postponed when they were last flushed, which a tick must write.
    ahead: BTreeSet<usize>,
    /// By number: each trace's place in `all`, unless it has been removed.
    numbered: Vec<Option<usize>>,
    pub(super) by_key: HashMap<Box<str>, usize>,
    pub(super) other_keys: Option<usize>,
    /// By key: the first instant that its next trace is known to have had, before messages were left out.
    pub(super) known_origins: HashMap<Option<String>, i64>,
    shared: Shared,
    /// By source: a loss of messages that may have been those of ids not yet seen.
    missed: BTreeMap<Option<usize>, Update>,
    /// The traces with something to give, in the order in which they got it.
    waiting: Vec<usize>,
    /// How many traces have had an event. They must appear in order.
    appeared: usize,
    prefixes: Vec<String>,
    buffered_bytes: usize,
    has_full_batch: bool,
    batch_rows: usize,
    is_stamped: bool,
    can_be_late: bool,
}

impl Traces {
    pub(super) fn new(request: &Request, timing: &Timing, sorter: Option<Spill>) -> Self {
        let mut columns = Columns::new(request);
        let mut routes = Routes::new(&request.entities, &mut columns);
        routes.sources.iter_mut().for_each(|source| source.is_heard = request.heard.contains(&source.name));
        let heard = routes.sources.iter().map(|source| source.is_heard).collect();
        let is_stamped = *timing != Timing::Arrival;
        let mut traces = Self {
            layout: Layout { columns, ties: None, wholes: Vec::new(), heard },
            is_fleet: routes.is_fleet(),
            routes,
            all: Vec::new(),
            events: VecDeque::new(),
            origins: Vec::new(),
            can_be_late: is_stamped && sorter.is_none(),
            sorter,
            failure: None,
            keys_rest: false,
            ticked: None,
            ahead: BTreeSet::new(),
            numbered: Vec::new(),
            by_key: HashMap::default(),
            other_keys: None,
            known_origins: HashMap::default(),
            shared: Shared::default(),
            missed: BTreeMap::new(),
            waiting: Vec::new(),
            appeared: 0,
            prefixes: request.prefixes.clone(),
            buffered_bytes: 0,
            has_full_batch: false,
            batch_rows: request.batch_rows,
            is_stamped,
        };
        traces.note_sources();
        if !traces.is_fleet {
            traces.add(None);
        }
        traces
    }

    /// Takes note of the sources that looking up a topic has added.
    pub(super) fn note_sources(&mut self) {
        for source in &self.routes.sources[self.layout.wholes.len()..] {
            let is_read = |prefix: &String| is_under(&source.name, prefix) || is_under(prefix, &source.name);
            let is_whole = source.is_heard || self.prefixes.iter().any(is_read);
            self.layout.wholes.push(is_whole.then(|| source.name.as_str().into()));
        }
    }

    /// Whether any entity is read whole, so that its columns depend on the messages so far.
    pub(super) fn reads_wholes(&self) -> bool {
        !self.prefixes.is_empty()
    }

    fn add(&mut self, key: Option<&str>) -> usize {
        let gaps = Gaps::new(if self.can_be_late { SAMPLE_TIMES[usize::from(self.is_fleet)] } else { 0 });
        let mut trace = Trace::new(key, self.shared.count, gaps, self.layout.columns.signals);
        if self.is_stamped {
            self.missed.values().for_each(|loss| trace.miss(loss, &self.layout));
        }
        self.all.push(trace);
        self.all.len() - 1
    }

    /// The trace of `key`, unless that is past the limits.
    pub(super) fn of_key(&mut self, key: &str) -> Option<usize> {
        if let Some(&index) = self.by_key.get(key) {
            return Some(index);
        }
        if self.by_key.len() >= MAX_FLEET_KEYS || key.len() > MAX_NAME_BYTES {
            return None;
        }
        let index = self.add(Some(key));
        self.by_key.insert(key.into(), index);
        Some(index)
    }

    /// The trace that stands for all the keys that have none of their own.
    pub(super) fn of_other_keys(&mut self) -> usize {
        let index = self.other_keys.unwrap_or_else(|| self.add(Some(OTHER_KEYS)));
        *self.other_keys.insert(index)
    }

    /// Takes out a key's trace, just after a flush. The last trace moves to its place.
    pub(super) fn remove(&mut self, index: usize) -> Trace {
        let (trace, last) = (self.all.swap_remove(index), self.all.len());
        trace.key.iter().for_each(|key| _ = self.by_key.remove(&**key));
        trace.number.into_iter().for_each(|number| self.numbered[number] = None);
        self.layout.columns.all.iter_mut().for_each(|column| column.move_trace(last, index));
        self.ahead.remove(&index);
        if let Some(moved) = self.all.get(index) {
            moved.number.into_iter().for_each(|number| self.numbered[number] = Some(index));
            let by_key = moved.key.as_deref().and_then(|key| self.by_key.get_mut(key));
            let places = by_key.into_iter().chain(&mut self.other_keys);
            places.filter(|place| **place == last).for_each(|place| *place = index);
            if self.ahead.remove(&last) {
                self.ahead.insert(index);
            }
        }
        trace
    }

    /// The place of the trace with this number, unless it has ended.
    pub(super) fn place(&self, number: usize) -> Option<usize> {
        self.numbered.get(number).copied().flatten().filter(|&index| index < self.all.len())
    }

    pub(super) fn indices(&self, target: Target) -> Range<usize> {
        target.map_or(0..self.all.len(), |index| index..index + 1)
    }

    /// Whether every trace of a fleet gets what `source` says.
    pub(super) fn is_shared(&self, source: Option<usize>) -> bool {
        self.is_fleet && source.is_some_and(|source| self.routes.is_shared(source))
    }

    /// The loss of one message of `source`.
    pub(super) fn loss(&self, source: usize, cause: Cause) -> Update {
        Update::loss(Some(source), self.routes.columns_of(source, &self.layout.columns), cause)
    }

    /// The subjects of the gaps that a message of `source` leaves.
    pub(super) fn subjects(&self, source: usize) -> Vec<usize> {
        self.layout.subjects(Some(source), &self.routes.columns_of(source, &self.layout.columns))
    }

    /// Keeps an update that concerns the whole fleet, for the keys that have yet to come.
    pub(super) fn share(&mut self, time: Option<i64>, update: &Update) {
        if self.is_shared(update.source) {
            self.shared.keep(time, update, if self.can_be_late { SHARED_VALUES } else { 1 });
        } else if self.is_fleet {
            self.missed.insert(update.source, update.clone());
        }
    }

    /// Has a trace take over what the fleet shared before its key was seen. Its first message is at
    /// `first`, and its first row will not be before `earliest`.
    pub(super) fn inherit(&mut self, index: usize, earliest: i64, first: i64, reach: i64) {
        let trace = &mut self.all[index];
        trace.heritage = Some(self.shared.inherit(trace.born, earliest, first, reach));
    }

    /// Writes an update whose time is final, now or once all have been sorted.
    #[inline]
    pub(super) fn send(&mut self, target: Target, time: i64, update: &Update) {
        match (&mut self.sorter, target) {
            (Some(_), _) if self.failure.is_some() => {}
            (Some(sorter), _) => {
                self.failure = sorter.push(0, time, |bytes| update.encode(target, bytes)).err()
            }
            (None, Some(index)) => self.write(index, time, update),
            (None, None) => {
                self.share(Some(time), update);
                for index in 0..self.all.len() {
                    if self.all[index].number.is_some() {
                        self.write(index, time, update);
                    }
                }
            }
        }
    }

    /// Adds an update at an instant that is not before the trace's latest.
    #[inline]
    pub(super) fn write(&mut self, index: usize, time: i64, update: &Update) {
        let first = self.all[index].span.map_or(time, |(first, _)| first);
        if self.all[index].number.is_none() && !self.begin(index, time, update) {
            return;
        }
        if time.abs_diff(first) > MAX_SPAN_NANOS {
            return self.leave_out(index, update);
        }
        self.change(index, |trace, layout| trace.write(time, update, layout));
    }

    /// Starts a trace for its first update, unless that has to wait for the first instant.
    #[cold]
    fn begin(&mut self, index: usize, time: i64, update: &Update) -> bool {
        let trace = &mut self.all[index];
        let origin = self.known_origins.get(&trace.key).copied().unwrap_or(time);
        if time < origin {
            trace.postpone(origin.saturating_add(1), update.clone());
            return false;
        }
        self.known_origins.remove(&trace.key);
        self.start(index, origin);
        true
    }

    fn start(&mut self, index: usize, time: i64) {
        let trace = &mut self.all[index];
        trace.number = Some(self.origins.len());
        self.origins.push((trace.key.clone(), time));
        self.numbered.push(Some(index));
        if !self.is_stamped {
            self.missed.values().for_each(|loss| trace.miss(loss, &self.layout));
        }
        if !self.can_be_late {
            trace.heritage = Some(self.shared.inherit(self.shared.count, time, time, i64::MAX));
        }
        trace.start(time, &self.layout);
    }

    /// A shared entity's clock may be too far from an id's for one trace to hold both.
    #[cold]
    fn leave_out(&mut self, index: usize, update: &Update) {
        let subjects = update.source.map_or_else(Vec::new, |source| self.subjects(source));
        self.change(index, |trace, _| {
            let (_, last) = trace.span.expect("it has a first row");
            subjects.into_iter().for_each(|subject| trace.gaps.open(Cause::Untimed, subject, last, last));
        });
    }

    /// Notes that an outage of these columns began in rows that may have been given.
    pub(super) fn backdate(
        &mut self,
        index: usize,
        source: Option<usize>,
        columns: &[usize],
        span: RangeInclusive<i64>,
    ) {
        let gap = |subject| (Cause::Backdated, subject, *span.start(), *span.end());
        self.change(index, |trace, layout| {
            trace.gaps.found.extend(layout.subjects(source, columns).into_iter().map(gap))
        });
    }

    /// Moves the clock of a trace that has rows on to `time`.
    pub(super) fn advance(&mut self, index: usize, time: i64) {
        if self.all[index].span.is_some_and(|(_, last)| last < time) {
            self.write(index, time, &Update::default());
        }
    }

    /// Moves the one clock of a fleet whose keys rest, and with it the traces that have something new.
    pub(super) fn tick(&mut self, time: Option<i64>) {
        self.ticked = time;
        let Some(time) = time else { return };
        for index in self.waiting.clone().into_iter().chain(std::mem::take(&mut self.ahead)) {
            self.advance(index, time);
            self.note_ahead(index);
        }
    }

    /// Moves the trace with this number on to the latest such tick.
    pub(super) fn wake(&mut self, number: usize) {
        if let Some((index, time)) = self.place(number).zip(self.ticked) {
            self.advance(index, time);
        }
    }

    fn note_ahead(&mut self, index: usize) {
        if self.keys_rest && self.all[index].is_ahead() {
            self.ahead.insert(index);
        }
    }

    /// Does something to a trace, and sees that the next flush gives what comes of it.
    #[inline]
    pub(super) fn change(&mut self, index: usize, change: impl FnOnce(&mut Trace, &Layout)) {
        let trace = &mut self.all[index];
        let gaps = trace.gaps.found.len();
        change(trace, &self.layout);
        self.buffered_bytes += std::mem::take(&mut trace.added_bytes);
        self.buffered_bytes += (trace.gaps.found.len() - gaps) * size_of::<Event>();
        self.has_full_batch |= trace.rows.len() >= self.batch_rows;
        if !trace.is_waiting && trace.number.is_some() {
            trace.is_waiting = true;
            self.waiting.push(index);
        }
        // One instant may have any number of ties, and its row cannot go until it is over.
        if trace.replaced.len() >= self.batch_rows.max(1024) && trace.number <= Some(self.appeared) {
            self.give_asides(index);
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.has_full_batch || self.buffered_bytes >= BUFFERED_BYTES
    }

    fn give_asides(&mut self, index: usize) {
        let Trace { number, float32, gaps, replaced, heard, .. } = &mut self.all[index];
        let trace = number.expect("a trace that waits has a number");
        let gap =
            |(cause, subject, from, to)| Aside::Gap(Gap { cause, name: self.layout.name(subject), from, to });
        let replaced = (replaced.len() > 0).then(|| replaced.take(&self.layout.columns));
        let replaced = replaced.into_iter().flat_map(|rows| rows.into_batches(self.batch_rows));
        let asides = (float32.drain(..).map(Aside::Float32))
            .chain(std::mem::take(&mut gaps.found).into_iter().map(gap))
            .chain(replaced.map(Aside::Replaced))
            .chain((!heard.is_empty()).then(|| Aside::Heard(std::mem::take(heard))));
        self.events.extend(asides.map(|aside| Event::Aside { trace, aside }));
        self.appeared = self.appeared.max(trace + 1);
    }

    pub(super) fn flush(&mut self) {
        for index in std::mem::take(&mut self.waiting) {
            // A gap is weighed against all that has been judged, so its trace must not lag behind.
            if let Some(time) = self.ticked.filter(|_| self.all[index].rows.len() == 0) {
                self.advance(index, time);
            }
            self.note_ahead(index);
            self.give_asides(index);
            let Trace { number, rows, is_waiting, .. } = &mut self.all[index];
            let trace = number.expect("a trace that waits has a number");
            *is_waiting = false;
            if rows.len() > 0 {
                let batches = rows.take(&self.layout.columns).into_batches(self.batch_rows);
                self.events.extend(batches.map(|batch| Event::Rows { trace, batch }));
            }
        }
        (self.buffered_bytes, self.has_full_batch) = (0, false);
    }
}
