//! Several files as one trace.
//!
//! Each file is read as a trace of its own. Rows are final up to the earliest of the times that
//! the files have reached, so only one batch of each is ever held.

mod routing;
mod runs;

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use arrow_array::UInt32Array;
use routing::{Route, route};
pub(crate) use runs::runs;

use crate::error::{Result, printable, quote};
use crate::input::Origin;
use crate::reader::{Events, Progress, is_one_log, open_part};
use crate::rows::{Rows, take};
use crate::tables::is_under;
use crate::{Aside, Event, Gap, Input, Options, Problem, Reader, Request, Summary, expand, lists};

struct Part {
    name: String,
    reader: Reader,
    request: Request,
    /// The rows not yet merged. It stays, empty, when the file has ended.
    rows: Option<Rows>,
    /// The replaced samples of those rows, and perhaps of later ones.
    replaced: VecDeque<Rows>,
    /// The instants that it has reached.
    span: Option<RangeInclusive<i64>>,
    summary: Summary,
    ended: bool,
}

struct Merge {
    parts: Vec<Part>,
    /// By requested signal.
    routes: Vec<Route>,
    batch_rows: usize,
    ready: VecDeque<Event>,
    ended: bool,
}

pub(crate) fn open(
    parts: &[(String, Input)],
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    if parts.is_empty() {
        Err(Problem::NoRows)?;
    }
    let (requests, routes) = route(&Vec::from_iter(parts.iter().map(|(name, _)| name.as_str())), request)?;
    let parts = parts.iter().zip(requests).map(|((name, input), request)| {
        let reader = match &input.0 {
            Origin::File(file) if options.join && file.path.is_dir() && !is_one_log(&file.path) => {
                let table = Input::join(expand(std::slice::from_ref(&file.path))?);
                open_part(&table, options, &request, progress)?
            }
            _ => open_part(input, options, &request, progress)?,
        };
        let (name, replaced, summary) = (name.clone(), VecDeque::new(), Summary::default());
        Ok(Part { name, reader, request, rows: None, replaced, span: None, summary, ended: false })
    });
    let (parts, batch_rows) = (parts.collect::<Result<_>>()?, request.batch_rows);
    Ok(Box::new(Merge { parts, routes, batch_rows, ready: VecDeque::new(), ended: false }))
}

impl Part {
    fn is_hungry(&self) -> bool {
        !self.ended && self.rows.as_ref().is_none_or(|rows| rows.len() == 0)
    }

    /// Takes one event. If it is an aside that need not wait for rows, gives it back.
    fn read(&mut self) -> Result<Option<Aside>> {
        let signals = self.request.signals.len();
        match self.reader.next().transpose()? {
            Some(Event::Rows { trace: 0, batch }) => {
                let rows = self.rows.insert(Rows::from_batch(&batch, signals));
                let first = self.span.as_ref().map_or(rows.times[0], |span| *span.start());
                self.span = Some(first..=rows.times[rows.len() - 1]);
            }
            Some(Event::Aside { trace: 0, aside: Aside::Replaced(batch) }) => {
                self.replaced.push_back(Rows::from_batch(&batch, signals));
            }
            Some(Event::Aside { trace: 0, aside }) => return Ok(Some(aside)),
            Some(Event::End { trace: 0, summary }) => self.summary = summary,
            Some(_) => {
                let name = quote(&self.name);
                Err(Problem::Unsupported(format!(
                    "{name} holds several traces, and --merge needs one from each file"
                )))?;
            }
            None if self.rows.is_none() => Err(Problem::NoRows)?,
            None => self.ended = true,
        }
        Ok(None)
    }
}

/// Takes the rows up to `reached` off the front of `queue`, in parts that are not empty.
pub(crate) fn split_off_all_until(queue: &mut VecDeque<Rows>, reached: i64) -> Vec<Rows> {
    let mut due = Vec::new();
    while let Some(rows) = queue.front_mut().filter(|rows| rows.times[0] <= reached) {
        due.push(split_off_until(rows, reached));
        if rows.len() == 0 {
            queue.pop_front();
        }
    }
    due
}

/// The rows of at least one part, in order of time. Rows of one instant keep their order.
pub(crate) fn in_order(parts: Vec<Rows>) -> Rows {
    let all = Rows::concat(parts);
    let mut order = Vec::from_iter(0..all.len() as u32);
    order.sort_by_key(|&row| all.times[row as usize]);
    all.take(&order)
}

/// Takes the rows up to `reached` off the front of `rows`.
fn split_off_until(rows: &mut Rows, reached: i64) -> Rows {
    let due = rows.times.partition_point(|&time| time <= reached);
    let front = rows.slice(0, due);
    *rows = rows.slice(due, rows.len() - due);
    front
}

impl Merge {
    /// Passes on what a part says, in the names and positions of the whole.
    fn pass_on(&mut self, from: usize, aside: Aside) {
        let part = &self.parts[from];
        let own = self.routes.iter().enumerate().filter(|(_, route)| route.part == from);
        let asides: Vec<_> = match aside {
            Aside::Float32(position) => own
                .filter(|(_, route)| route.position == position)
                .map(|(at, _)| Aside::Float32(at))
                .collect(),
            Aside::Gap(gap) => {
                let name = match lists::path(&gap.name) {
                    "" => part.name.clone(),
                    path => lists::with_path(&gap.name, &format!("{}.{path}", part.name)),
                };
                // An entity may take its columns from a part of another name.
                let elsewhere = own.map(|(_, route)| route).filter(|route| {
                    let there = &part.request.signals[route.position].name;
                    let is_concerned = *there == *gap.name || is_under(lists::path(there), &gap.name);
                    is_concerned && !is_under(lists::path(&route.name), &part.name)
                });
                let names = [name.into()].into_iter().chain(elsewhere.map(|route| route.name.clone()));
                names.map(|name| Aside::Gap(Gap { name, ..gap.clone() })).collect()
            }
            Aside::Replaced(_) => unreachable!("replaced samples wait for their rows"),
            Aside::Heard(_) => unreachable!("signals are computed from the columns of a merge"),
        };
        self.ready.extend(asides.into_iter().map(|aside| Event::Aside { trace: 0, aside }));
    }

    /// Rows at `times` with every signal. Each part's are picked from the rows that `pieces` has for it.
    fn side_by_side(&self, times: Vec<i64>, pieces: &[(&Rows, UInt32Array)]) -> Rows {
        let signals = self.routes.iter().map(|route| {
            let (rows, picks) = &pieces[route.part];
            (route.name.clone(), take(&rows.signals[route.position].1, picks))
        });
        let others = self.parts.iter().zip(pieces).flat_map(|(part, (rows, picks))| {
            rows.others
                .iter()
                .map(|(name, column)| (format!("{}.{name}", part.name).into(), take(column, picks)))
        });
        Rows { times: times.into(), signals: signals.collect(), others: others.collect() }
    }

    /// Merges up to the earliest time that a part has reached, and says whether any had rows left.
    fn merge(&mut self) -> bool {
        let lasts = self.parts.iter().filter_map(|part| part.rows.as_ref()?.times.last());
        let Some(&reached) = lasts.min() else { return false };
        let due: Vec<_> = self
            .parts
            .iter_mut()
            .flat_map(|part| &mut part.rows)
            .map(|rows| split_off_until(rows, reached))
            .collect();

        let mut replaced = Vec::new();
        for from in 0..self.parts.len() {
            for own in split_off_all_until(&mut self.parts[from].replaced, reached) {
                let mut pieces =
                    Vec::from_iter(due.iter().map(|rows| (rows, UInt32Array::new_null(own.len()))));
                pieces[from] = (&own, (0..own.len() as u32).collect());
                replaced.push(self.side_by_side(own.times.to_vec(), &pieces));
            }
        }
        if !replaced.is_empty() {
            let batches = in_order(replaced).into_batches(self.batch_rows);
            self.ready.extend(batches.map(|batch| Event::Aside { trace: 0, aside: Aside::Replaced(batch) }));
        }

        let mut times: Vec<i64> = due.iter().flat_map(|rows| rows.times.iter()).copied().collect();
        times.sort();
        times.dedup();
        let pieces = Vec::from_iter(due.iter().map(|rows| {
            let mut own = rows.times.iter().zip(0..).peekable();
            (rows, times.iter().map(|time| own.next_if(|own| own.0 == time).map(|own| own.1)).collect())
        }));
        let batches = self.side_by_side(times, &pieces).into_batches(self.batch_rows);
        self.ready.extend(batches.map(|batch| Event::Rows { trace: 0, batch }));
        true
    }

    fn summary(&self) -> Result<Summary, Problem> {
        let (mut total, mut clocks) = (Summary::default(), Vec::new());
        for Part { name, summary, .. } in &self.parts {
            let Summary { rows, replaced, told_apart_by, assumed_step, late, clock, warnings, .. } = summary;
            let name = printable(name);
            (total.rows, total.replaced, total.late) =
                (total.rows + rows, total.replaced + replaced, total.late + late);
            total.told_apart_by = total.told_apart_by.or_else(|| told_apart_by.clone());
            total.assumed_step = total.assumed_step.max(*assumed_step);
            total.may_begin_earlier |= summary.may_begin_earlier;
            total.may_end_later |= summary.may_end_later;
            total.warnings.extend(warnings.iter().map(|warning| format!("{name}: {warning}")));
            clocks.push(format!("{name}: {clock}"));
        }
        total.clock = clocks.join("; ");
        let mut keyed =
            self.parts.iter().filter_map(|part| Some((quote(&part.name), part.summary.key.as_ref()?)));
        if let Some((first, key)) = keyed.next()
            && let Some((second, other)) = keyed.find(|(_, other)| *other != key)
        {
            let (key, other) = (quote(key), quote(other));
            let cause = format!("{first} is of {key} and {second} of {other}; merge the files of one run");
            return Err(Problem::Unsupported(cause));
        }
        let spans = || self.parts.iter().filter_map(|part| Some((part.span.as_ref()?, quote(&part.name))));
        // A file with one row only sets its signals.
        let ended = spans().filter(|(span, _)| span.start() < span.end()).min_by_key(|(span, _)| span.end());
        if let Some(((early, first), (late, second))) =
            ended.zip(spans().max_by_key(|(span, _)| span.start()))
            && early.end() < late.start()
            && late.start() < late.end()
        {
            total.warnings.push(format!(
                "{first} ends before {second} begins, and its last values hold; check that they are of one run and one clock"
            ));
        }
        Ok(total)
    }

    fn step(&mut self) -> Result<Option<Event>> {
        while self.ready.is_empty() && !self.ended {
            if let Some(hungry) = self.parts.iter().position(Part::is_hungry) {
                if let Some(aside) = self.parts[hungry].read()? {
                    self.pass_on(hungry, aside);
                }
            } else if !self.merge() {
                self.ended = true;
                self.ready.push_back(Event::End { trace: 0, summary: self.summary()? });
            }
        }
        Ok(self.ready.pop_front())
    }
}

impl Iterator for Merge {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        self.step().transpose()
    }
}
