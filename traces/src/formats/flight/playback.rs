//! The kept messages, in order of time, as the events of a trace.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::asks::Asks;
use super::columns::Columns;
use super::feed::{Feed, Flaw};
use super::gather::{DAMAGE, DROPOUT, Gathered};
use super::spool::Sorted;
use super::table::{Cell, Table};
use super::timing::Timing;
use super::warnings;
use crate::error::{Result, list, quote};
use crate::reader::Progress;
use crate::{Aside, Cause, Event, Gap, Options, Problem, Request, Summary, Ties};

/// The bytes of messages that wait for a nanosecond of their own, under `--ties each`.
const MAX_WAITING_BYTES: usize = 100_000_000;
/// What each costs besides its bytes.
const WAITING_OVERHEAD: usize = 100;

pub(super) struct Playback {
    records: Sorted,
    /// By stream.
    feeds: Vec<Vec<Feed>>,
    trace: Trace,
    end: i64,
    /// Absent once the trace has ended.
    summary: Option<Summary>,
}

/// What is known of a column.
#[derive(Clone, Copy, Default)]
struct State {
    has_sample: bool,
    /// The first instant of the outage that it has had no sample since, and what kind that is.
    lost: Option<(i64, Cause)>,
    is_narrow: bool,
    flaw: Option<Flaw>,
}

struct Trace {
    columns: Columns,
    states: Vec<State>,
    /// The columns that are not lost.
    heard: Vec<usize>,
    begin: i64,
    /// The time of the latest row.
    now: i64,
    rows: Table,
    replaced: Table,
    replacements: u64,
    ties: Option<Ties>,
    /// By stream: the instant of its latest message, under [`Ties::Each`].
    latest: Vec<i64>,
    /// The records that count a little after their own time, by that instant and then in order.
    waiting: BTreeMap<(i64, u64), (u32, Vec<u8>)>,
    waiting_bytes: usize,
    records: u64,
    /// Any message before this instant may have been followed by one that was lost.
    lossy_until: i64,
    events: VecDeque<Event>,
    /// The messages since progress was last reported.
    written: u64,
    progress: Progress,
}

impl Playback {
    pub(super) fn new(
        log: Gathered,
        asks: &Asks,
        timing: Timing<'_>,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Self> {
        let mut columns = Columns::new(&log.streams, asks, request)?;
        let (feeds, count, begin) = (std::mem::take(&mut columns.feeds), columns.all.len(), log.span.begin);
        let mut warnings = log.warnings;
        warnings.append(&mut columns.warnings);
        warnings.extend(warnings::of_stamps(&log.streams, &log.span, timing.chosen));
        warnings.extend(warnings::of_options(options, timing.chosen));
        progress.expect(log.messages);
        let mut trace = Trace {
            states: vec![State::default(); count],
            heard: (0..count).collect(),
            begin,
            now: begin,
            rows: Table::new(count, request.batch_rows),
            replaced: Table::new(count, request.batch_rows),
            replacements: 0,
            ties: options.ties,
            latest: vec![i64::MIN; feeds.len()],
            waiting: BTreeMap::new(),
            waiting_bytes: 0,
            records: 0,
            lossy_until: i64::MIN,
            events: VecDeque::new(),
            written: 0,
            progress: progress.clone(),
            columns,
        };
        trace.rows.start_row(begin);
        trace.columns.narrow.clone().into_iter().for_each(|column| trace.say_narrow(column));
        for (stream, feeds) in log.streams.iter().zip(&feeds) {
            if let Some((from, to)) = stream.order.doubt {
                feeds
                    .iter()
                    .for_each(|feed| trace.gap(Cause::Untimed, feed.column, from.max(begin), to.max(begin)));
            }
        }
        let summary =
            Summary { rows: log.messages, clock: timing.to_string(), warnings, ..Summary::default() };
        Ok(Self { records: log.records, feeds, trace, end: log.span.end, summary: Some(summary) })
    }

    /// Plays until there is an event, or the log has ended.
    fn play(&mut self) -> Result<()> {
        let Self { records, feeds, trace, .. } = self;
        let has_more = records.drain(|time, tag, bytes| trace.offer(time, tag, bytes, feeds))?;
        if trace.waiting_bytes > MAX_WAITING_BYTES {
            let what = "bytes of messages that share an instant";
            Err(Problem::limit(MAX_WAITING_BYTES, what, "check their stamps, or use --ties last"))?;
        }
        if has_more || !trace.catch_up(i64::MAX, feeds) {
            return Ok(());
        }
        trace.advance(self.end);
        trace.flush();
        for column in 0..trace.states.len() {
            if let Some((from, cause)) = trace.states[column].lost {
                trace.gap(cause, column, from, i64::MAX);
            }
        }
        let mut summary = self.summary.take().expect("a trace ends once");
        summary.replaced = trace.replacements;
        summary.warnings.extend(trace.flaws(feeds));
        trace.events.push_back(Event::End { trace: 0, summary });
        Ok(())
    }
}

impl Iterator for Playback {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        while self.trace.events.is_empty() && self.summary.is_some() {
            if let Err(error) = self.play() {
                return Some(Err(error));
            }
        }
        self.trace.events.pop_front().map(Ok)
    }
}

impl Trace {
    /// Takes the next record, unless events should go out first.
    #[inline]
    fn offer(&mut self, time: i64, tag: u32, bytes: &[u8], feeds: &[Vec<Feed>]) -> bool {
        let time = time.max(self.begin);
        if !self.catch_up(time, feeds) || self.waiting_bytes > MAX_WAITING_BYTES {
            return false;
        }
        if let DROPOUT | DAMAGE = tag {
            let until = i64::from_le_bytes(*bytes.first_chunk().expect("an outage has an end"));
            self.lossy_until = self.lossy_until.max(until);
            self.postpone_outage(time, tag);
            return true;
        }
        if self.ties == Some(Ties::Each) {
            let latest = &mut self.latest[tag as usize];
            let own = time.max(*latest + 1);
            *latest = own;
            if own > time {
                self.postpone(own, tag, bytes);
                return true;
            }
        }
        self.write(time, &feeds[tag as usize], bytes);
        true
    }

    /// An outage begins just after `time`, and after every message that is waiting.
    fn postpone_outage(&mut self, time: i64, tag: u32) {
        match self.waiting.last_key_value() {
            Some((key, (waiting, _))) if key.0 > time && (*waiting == tag || *waiting == DAMAGE) => {}
            Some((key, (DROPOUT, _))) if key.0 > time => self.postpone(key.0, tag, &[]),
            last => self.postpone(last.map_or(time, |(key, _)| key.0.max(time)) + 1, tag, &[]),
        }
    }

    fn postpone(&mut self, time: i64, tag: u32, bytes: &[u8]) {
        self.records += 1;
        self.waiting_bytes += WAITING_OVERHEAD + bytes.len();
        self.waiting.insert((time, self.records), (tag, bytes.to_vec()));
    }

    /// Writes what waits for an instant up to `time`. Says whether that is done, with no event ready.
    #[inline]
    fn catch_up(&mut self, time: i64, feeds: &[Vec<Feed>]) -> bool {
        while self.events.is_empty() {
            let Some(first) = self.waiting.first_entry().filter(|first| first.key().0 <= time) else {
                return true;
            };
            let ((time, _), (tag, bytes)) = first.remove_entry();
            self.waiting_bytes -= WAITING_OVERHEAD + bytes.len();
            match feeds.get(tag as usize) {
                Some(feeds) => self.write(time, feeds, &bytes),
                None => self.lose(time, tag),
            }
        }
        false
    }

    /// Makes sure that the last row is not before `time`.
    #[inline]
    fn advance(&mut self, time: i64) {
        if time > self.now {
            if self.rows.is_full() {
                self.flush();
            }
            self.rows.start_row(time);
            self.now = time;
        }
    }

    fn flush(&mut self) {
        self.flush_replaced();
        let Some(batch) = self.rows.take(&self.columns) else { return };
        self.events.push_back(Event::Rows { trace: 0, batch });
        self.progress.advance(std::mem::take(&mut self.written));
    }

    fn flush_replaced(&mut self) {
        if let Some(batch) = self.replaced.take(&self.columns) {
            self.aside(Aside::Replaced(batch));
        }
    }

    #[inline]
    fn write(&mut self, time: i64, feeds: &[Feed], bytes: &[u8]) {
        self.advance(time);
        self.written += 1;
        let mut has_replaced = false;
        for feed in feeds {
            let column = feed.column;
            let Some(cell) = feed.number(bytes).map(Cell::Number).or_else(|| self.sample(feed, bytes)) else {
                continue;
            };
            let earlier = self.rows.put(column, cell);
            self.states[column].has_sample = true;
            if let Some((from, cause)) = self.states[column].lost.take() {
                self.heard.push(column);
                self.gap(cause, column, from, (time - 1).max(from));
            } else if let Some(earlier) = earlier {
                self.replace(column, earlier, &mut has_replaced);
            }
        }
        if time < self.lossy_until {
            self.postpone_outage(time, DROPOUT);
        }
    }

    fn sample(&mut self, feed: &Feed, bytes: &[u8]) -> Option<Cell> {
        let sample = feed.sample(bytes)?;
        if sample.is_narrow && feed.is_pick() {
            self.say_narrow(feed.column);
        }
        Some(sample.cell.unwrap_or_else(|flaw| {
            self.states[feed.column].flaw = Some(flaw);
            Cell::UNKNOWN
        }))
    }

    /// Notes a sample that was replaced. Those of one message share a row, which it says that it `has_row`.
    fn replace(&mut self, column: usize, earlier: Cell, has_row: &mut bool) {
        self.replacements += 1;
        if self.ties.is_some() {
            return;
        }
        if !std::mem::replace(has_row, true) {
            if self.replaced.is_full() {
                self.flush_replaced();
            }
            self.replaced.start_row(self.now);
        }
        self.replaced.put(column, earlier);
    }

    /// Makes every column unknown from `time` on.
    fn lose(&mut self, time: i64, tag: u32) {
        self.advance(time);
        for column in self.heard.drain(..) {
            let state = &mut self.states[column];
            let is_unknown = state.has_sample || tag == DAMAGE;
            state.lost = Some((time, if is_unknown { Cause::Unheard } else { Cause::Unstarted }));
            if is_unknown {
                self.rows.put(column, Cell::UNKNOWN);
            }
        }
    }

    fn say_narrow(&mut self, column: usize) {
        if !std::mem::replace(&mut self.states[column].is_narrow, true) {
            self.aside(Aside::Float32(column));
        }
    }

    fn gap(&mut self, cause: Cause, column: usize, from: i64, to: i64) {
        if let Some(name) = &self.columns.all[column].gap {
            self.aside(Aside::Gap(Gap { cause, name: Arc::clone(name), from, to }));
        }
    }

    fn aside(&mut self, aside: Aside) {
        self.events.push_back(Event::Aside { trace: 0, aside });
    }

    /// The warnings about the requested signals that the log has, and that gave no sound samples.
    fn flaws(&self, feeds: &[Vec<Feed>]) -> Vec<String> {
        let flawed = self.columns.all.iter().zip(&self.states).filter_map(|(column, state)| {
            let what = match state.flaw? {
                Flaw::NotANumber => "it is text where a number is needed".to_owned(),
                Flaw::InList(why) => why.to_string(),
            };
            Some(format!("{} has unknown samples, because {what}.", quote(&*column.name)))
        });
        let unpicked =
            feeds.iter().flatten().filter(|feed| !self.states[feed.column].has_sample && feed.is_pick());
        let unpicked = list(unpicked.map(|feed| &*self.columns.all[feed.column].name));
        let unpicked = (!unpicked.is_empty())
            .then(|| format!("No value ever arrived for {unpicked}: no message has such an element."));
        flawed.chain(unpicked).collect()
    }
}
