//! The rows of some parts, one part after another, made into traces as those of one table are.

use std::collections::VecDeque;

use foldhash::HashMap;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;

use super::partitions;
use super::survey::{Part, explain};
use crate::error::{Result, printable};
use crate::merge::{in_order, split_off_all_until};
use crate::reader::Progress;
use crate::rows::Rows;
use crate::tables::Split;
use crate::{Aside, Error, Event, Options, Problem, Reader, Request, Summary};

/// The different warnings of parts that are passed on.
const MAX_WARNINGS: usize = 100;

pub(super) struct Table {
    options: Options,
    request: Request,
    /// Those that have not ended. `reader` is of the first.
    parts: VecDeque<Part>,
    reader: Option<Reader>,
    /// By the part's own numbers: what it has said of each trace ahead of that trace's next rows.
    ahead: HashMap<usize, Ahead>,
    split: Split,
    /// By key, in the order in which `split` met them.
    traces: HashMap<Option<String>, Trace>,
    /// A partition column that differs between parts that overlap.
    told_apart_by: Option<String>,
    /// Each with the first part that gave it, and how many did.
    warnings: Vec<(String, String, usize)>,
    common: Summary,
    ready: VecDeque<Event>,
}

#[derive(Default)]
struct Ahead {
    replaced: VecDeque<Rows>,
    gaps: Vec<Aside>,
}

struct Trace {
    number: usize,
    rows: u64,
    late: u64,
}

/// Two parts such that the rows of a trace go back in time from the first to the second.
pub(super) fn overlap<'a>(parts: impl Iterator<Item = &'a Part>) -> Option<[&'a Part; 2]> {
    let mut reached = HashMap::default();
    parts.flat_map(|part| part.spans.iter().map(move |span| (part, span))).find_map(|(part, span)| {
        let (before, last) = reached.insert(&span.key, (part, span.last))?;
        (span.first < last).then_some([before, part])
    })
}

/// The warning about two parts that overlap.
pub(super) fn interleaved(parts: [&Part; 2], remedy: &str) -> String {
    let [a, b] = parts.map(|part| printable(&part.input.name()));
    format!(
        "{a} and {b} overlap in time, so their rows were interleaved; if they are different runs, {remedy}"
    )
}

/// When clocks go back, only the rows before tell which pass a local time is of, and a part starts with none.
fn begins_in_repeated_hour(part: &Part, options: &Options) -> bool {
    let zone = options.time_zone.as_ref().and_then(|name| DateTimeParser::new().parse_time_zone(name).ok());
    let starts = part.spans.iter().filter_map(|span| Timestamp::from_nanosecond(span.first.into()).ok());
    zone.is_some_and(|zone| {
        starts
            .map(|start| zone.to_datetime(start))
            .any(|local| zone.to_ambiguous_timestamp(local).is_ambiguous())
    })
}

impl Table {
    /// Each part has rows. If no order of the parts puts the rows in order, they are sorted on disk.
    pub(super) fn new(mut parts: Vec<Part>, options: &Options, request: &Request) -> Result<Self> {
        let span = |part: &Part| part.spans.iter().map(|span| (span.first, span.last)).min();
        let mut by_time = Vec::from_iter(&parts);
        by_time.sort_by_key(|part| span(part));
        let (is_in_order, mut common) = (overlap(parts.iter()).is_none(), Summary::default());
        let overlapping = overlap(by_time.into_iter()).filter(|_| !is_in_order);
        let told_apart_by = overlapping.and_then(|[a, b]| {
            let [a, b] =
                [a, b].map(|part| Vec::from_iter(part.input.paths().into_iter().flat_map(partitions)));
            a.into_iter().find(|pair| !b.contains(pair)).map(|(column, _)| column)
        });
        if let Some([a, b]) = overlapping {
            if begins_in_repeated_hour(b, options) {
                let cause = format!(
                    "begins in the hour that --time-zone repeats, and overlaps {}, so its times are ambiguous; put \
                     the rows of that hour in one file",
                    printable(&a.input.name())
                );
                return Err(Error::from(Problem::Unsupported(cause)).within(&b.input.name()));
            }
            let remedy = told_apart_by
                .as_ref()
                .map_or("leave out --join".into(), |it| format!("add --by {}", printable(it)));
            common.warnings.push(interleaved([a, b], &remedy));
        }
        let whole = options.clone().with(|it| it.sort = overlapping.is_some());
        if !is_in_order && !whole.sort {
            parts.sort_by_cached_key(span);
        }
        Ok(Self {
            split: Split::new(&whole, &Request { keeps_ties: false, ..request.clone() }),
            options: options.clone(),
            request: request.clone(),
            parts: parts.into(),
            reader: None,
            ahead: HashMap::default(),
            traces: HashMap::default(),
            told_apart_by,
            warnings: Vec::new(),
            common,
            ready: VecDeque::new(),
        })
    }

    /// The next event. `progress` advances by one for each part that ends.
    pub(super) fn step(&mut self, progress: &Progress) -> Result<Option<Event>> {
        while self.ready.is_empty() {
            let Some(part) = self.parts.front() else {
                if !self.split.finish_some(&self.common, &mut self.ready)? {
                    break;
                }
                continue;
            };
            let reader = match &mut self.reader {
                Some(reader) => reader,
                None => {
                    let is_first = self.traces.is_empty();
                    let opened = part.open(&self.options, &self.request, &Progress::default());
                    self.reader.insert(opened.map_err(|error| {
                        if is_first { error } else { explain(error, &self.request, &part.input) }
                    })?)
                }
            };
            match reader.next().transpose()? {
                Some(event) => self.take(event).map_err(|error| error.within(&self.parts[0].input.name()))?,
                None => {
                    (self.reader, _) = (None, self.parts.pop_front());
                    progress.advance(1);
                    self.gather_warnings_if_last();
                }
            }
        }
        let mut event = self.ready.pop_front();
        if let Some(Event::End { summary, .. }) = &mut event {
            let trace = &self.traces[&summary.key];
            (summary.rows, summary.late) = (trace.rows, trace.late);
            summary.told_apart_by = self.told_apart_by.clone().filter(|_| summary.replaced > 0);
        }
        Ok(event)
    }

    fn take(&mut self, event: Event) -> Result<()> {
        let (part, signals) = (&self.parts[0], &self.request.signals);
        let changed = || Error::from(Problem::Unsupported("changed while it was being read".into()));
        let key = &part.spans.get(event.trace()).ok_or_else(changed)?.key;
        let ahead = self.ahead.entry(event.trace()).or_default();
        match event {
            Event::Rows { batch, .. } => {
                let rows = with_replaced(part.rows(&batch, signals), &mut ahead.replaced);
                let number = self.traces.len();
                self.traces.entry(key.clone()).or_insert(Trace { number, rows: 0, late: 0 });
                self.split.push(rows, key.as_deref(), &mut self.ready).map_err(|(_, problem)| problem)?;
            }
            Event::Aside { aside: Aside::Replaced(batch), .. } => {
                ahead.replaced.push_back(part.rows(&batch, signals))
            }
            Event::Aside { aside: Aside::Float32(position), .. } => {
                let mut own = (0..signals.len()).filter(|&at| part.has(&signals[at].name));
                own.nth(position).into_iter().for_each(|at| self.split.mark_float32(at));
            }
            Event::Aside { aside, .. } => ahead.gaps.push(aside),
            Event::End { trace, summary } => {
                let own = self.traces.get_mut(key).ok_or_else(changed)?;
                (own.rows, own.late) = (own.rows + summary.rows, own.late + summary.late);
                self.common.may_begin_earlier |= summary.may_begin_earlier;
                self.common.may_end_later |= summary.may_end_later;
                self.common.assumed_step = self.common.assumed_step.or(summary.assumed_step);
                if self.common.clock.is_empty() {
                    self.common.clock = summary.clock;
                }
                for warning in summary.warnings {
                    match self.warnings.iter().position(|(known, ..)| *known == warning) {
                        Some(at) => self.warnings[at].2 += usize::from(trace == 0),
                        None if self.warnings.len() <= MAX_WARNINGS => {
                            self.warnings.push((warning, part.input.name(), 1))
                        }
                        None => {}
                    }
                }
            }
        }
        // A trace has its number from its first rows on.
        if let Some(&Trace { number: trace, .. }) = self.traces.get(key) {
            self.ready.extend(ahead.gaps.drain(..).map(|aside| Event::Aside { trace, aside }));
        }
        Ok(())
    }

    fn gather_warnings_if_last(&mut self) {
        if !self.parts.is_empty() {
            return;
        }
        let worded = self.warnings.drain(..).enumerate().map(|(at, (warning, part, count))| match count {
            _ if at == MAX_WARNINGS => "further parts have warnings; inspect them without --join".to_owned(),
            1 => format!("{}: {warning}", printable(&part)),
            _ => format!("{} and {} more: {warning}", printable(&part), count - 1),
        });
        self.common.warnings.extend(worded);
    }
}

/// Puts the samples that a message log has replaced back before those that replaced them, so that
/// ties are settled once, for the whole.
fn with_replaced(rows: Rows, replaced: &mut VecDeque<Rows>) -> Rows {
    let mut all = split_off_all_until(replaced, rows.times[rows.len() - 1]);
    if all.is_empty() {
        return rows;
    }
    all.push(rows);
    in_order(all)
}
