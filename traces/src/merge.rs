//! Several files as one trace.
//!
//! Each file is read as a trace of its own. Rows are final up to the earliest of the times that
//! the files have reached, so only one batch of each is ever held.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{RecordBatch, UInt32Array};

use crate::error::{Result, printable, quote};
use crate::order::Order;
use crate::reader::{Events, Progress, open_part};
use crate::rows::{Rows, take};
use crate::tables::CHUNK_ROWS;
use crate::{Event, Input, Options, Problem, Reader, Request, Summary, Wanted};

struct Part {
    name: String,
    reader: Reader,
    /// The rows not yet merged. It stays, empty, when the file has ended.
    rows: Option<Rows>,
    signals: usize,
    ended: bool,
}

struct Merge {
    parts: Vec<Part>,
    /// For each requested signal: its name, its part, and its place among that part's signals.
    signals: Vec<(Arc<str>, usize, usize)>,
    batch_rows: usize,
    order: Order,
    ready: VecDeque<RecordBatch>,
    /// Absent once the trace has ended.
    summary: Option<Summary>,
}

pub(crate) fn open(
    parts: &[(String, Input)],
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    let names = || parts.iter().map(|(name, _)| name.as_str());
    if let Some((_, name)) =
        names().enumerate().find(|&(index, name)| names().take(index).any(|other| other == name))
    {
        Err(Problem::Unsupported(format!(
            "--merge has the name {} twice; give each file its own",
            quote(name)
        )))?;
    }
    if parts.is_empty() {
        Err(Problem::NoRows)?;
    }
    // The part with the longest name that `signal` is under, and the rest of `signal`.
    let locate = |signal: &str| {
        let rests = names()
            .enumerate()
            .filter_map(|(part, name)| Some((part, signal.strip_prefix(name)?.strip_prefix('.')?)));
        rests.min_by_key(|(_, rest)| rest.len()).map(|(part, rest)| (part, rest.to_owned()))
    };
    let unplaced = |what, name: &str| Problem::Missing {
        what,
        name: quote(name),
        hint: format!("each begins with the name of its file: {}", crate::error::list(names())),
    };
    let empty = Request {
        batch_rows: CHUNK_ROWS,
        spare_threads: request.spare_threads / parts.len(),
        ..Request::default()
    };
    let (mut requests, mut signals) = (vec![empty; parts.len()], Vec::new());
    for wanted in &request.signals {
        let fallback = wanted.fallback.as_deref().and_then(locate);
        let (part, name) =
            locate(&wanted.name).or(fallback.clone()).ok_or_else(|| unplaced("signal", &wanted.name))?;
        signals.push((wanted.name.as_str().into(), part, requests[part].signals.len()));
        let own = wanted.fallback.clone().filter(|_| fallback.is_none());
        let fallback = fallback.filter(|fallback| fallback.0 == part).map(|fallback| fallback.1).or(own);
        requests[part].signals.push(Wanted { name, fallback, kind: wanted.kind });
    }
    for prefix in &request.prefixes {
        let whole = names().enumerate().filter(|(_, name)| crate::tables::is_under(name, prefix));
        let mut places: Vec<_> = whole.map(|(part, _)| (part, String::new())).collect();
        if places.is_empty() {
            places.push(locate(prefix).ok_or_else(|| unplaced("signal under", prefix))?);
        }
        places.into_iter().for_each(|(part, prefix)| requests[part].prefixes.push(prefix));
    }
    let parts = parts.iter().zip(&requests).map(|((name, input), request)| {
        let reader = open_part(input, options, request, progress)?;
        Ok(Part { name: name.clone(), reader, rows: None, signals: request.signals.len(), ended: false })
    });
    Ok(Box::new(Merge {
        parts: parts.collect::<Result<_>>()?,
        signals,
        batch_rows: request.batch_rows,
        order: Order::default(),
        ready: VecDeque::new(),
        summary: Some(Summary::default()),
    }))
}

impl Part {
    /// Reads until there are rows to merge or the file has ended.
    fn refill(&mut self, total: &mut Summary) -> Result<()> {
        while !self.ended && self.rows.as_ref().is_none_or(|rows| rows.len() == 0) {
            match self.reader.next().transpose()? {
                Some(Event::Rows { trace: 0, batch }) => {
                    self.rows = Some(Rows::from_batch(&batch, self.signals))
                }
                Some(Event::End { trace: 0, summary }) => {
                    let name = printable(&self.name);
                    total.rows += summary.rows;
                    total.replaced += summary.replaced;
                    total.late += summary.late;
                    total
                        .warnings
                        .extend(summary.warnings.iter().map(|warning| format!("{name}: {warning}")));
                    let separator = if total.clock.is_empty() { "" } else { "; " };
                    total.clock += &format!("{separator}{name}: {}", summary.clock);
                }
                Some(Event::Aside { trace: 0, .. }) => {}
                Some(_) => {
                    let cause = format!(
                        "{} holds several traces, and --merge needs one from each file",
                        quote(&self.name)
                    );
                    Err(Problem::Unsupported(cause))?;
                }
                None => self.ended = true,
            }
        }
        Ok(())
    }
}

impl Merge {
    /// The rows up to the earliest time that a part has reached, or `None` when all have ended.
    fn merge(&mut self) -> Option<Rows> {
        let mut parts: Vec<_> = self
            .parts
            .iter_mut()
            .map(|part| Some((&part.name, part.rows.as_mut()?)))
            .collect::<Option<_>>()?;
        let reached = *parts.iter().filter_map(|(_, rows)| rows.times.last()).min()?;
        let due = |rows: &Rows| rows.times.partition_point(|&time| time <= reached);
        let mut times: Vec<i64> =
            parts.iter().flat_map(|(_, rows)| &rows.times[..due(rows)]).copied().collect();
        times.sort();
        times.dedup();
        let (mut spread, mut others) = (Vec::new(), Vec::new());
        for (prefix, rows) in &mut parts {
            let mut own = rows.times.iter().zip(0..).peekable();
            let picks: UInt32Array =
                times.iter().map(|time| own.next_if(|own| own.0 == time).map(|own| own.1)).collect();
            let named = rows
                .others
                .iter()
                .map(|(name, column)| (format!("{prefix}.{name}").into(), take(column, &picks)));
            others.extend(named);
            spread.push(rows.signals.iter().map(|(_, column)| take(column, &picks)).collect::<Vec<_>>());
            **rows = rows.slice(due(rows), rows.len() - due(rows));
        }
        let signals =
            self.signals.iter().map(|(name, part, at)| (name.clone(), spread[*part][*at].clone())).collect();
        Some(Rows { times: times.into(), signals, others })
    }

    fn step(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(batch) = self.ready.pop_front() {
                return Ok(Some(Event::Rows { trace: 0, batch }));
            }
            let Some(summary) = &mut self.summary else { return Ok(None) };
            self.parts.iter_mut().try_for_each(|part| part.refill(summary))?;
            let done = match self.merge() {
                Some(rows) => self.order.push(rows).map_err(|(_, problem)| problem)?,
                None => match self.order.finish() {
                    None => return Ok(self.summary.take().map(|summary| Event::End { trace: 0, summary })),
                    rest => rest,
                },
            };
            self.ready.extend(done.into_iter().flat_map(|rows| rows.into_batches(self.batch_rows)));
        }
    }
}

impl Iterator for Merge {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        self.step().transpose()
    }
}
