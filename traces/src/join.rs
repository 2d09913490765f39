//! Several files as one table.
//!
//! Each part is read twice. A [`survey`] finds when it begins and ends, which gives the order of the
//! parts. Then their rows go through one [`table`], a part at a time, so that neither memory nor
//! open files grow with their number. The parts of a [`fleet`]'s log go through one decoder instead.

mod fleet;
mod survey;
mod table;

use std::collections::VecDeque;
use std::path::Path;

use foldhash::HashMap;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use survey::Part;
use table::Table;

use crate::error::{Result, printable, quote};
use crate::reader::{Events, Progress};
use crate::{Error, Event, Input, Options, Problem, Request};

/// What Hive and Spark write for a partition's null.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The columns and values that the directories above a file give it, as `run=a/` does, innermost first.
pub(crate) fn partitions(file: &Path) -> impl Iterator<Item = (String, String)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    file.iter().rev().skip(1).filter_map(move |name| {
        name.to_string_lossy().split_once('=').map(|(column, value)| (decoded(column), decoded(value)))
    })
}

/// The value that its path gives `input` in `column`, whose letter case counts only if it must.
pub(crate) fn partition(input: &Input, column: &str) -> Option<String> {
    let path = *input.paths().first()?;
    let exact = partitions(path).find(|(name, _)| name == column);
    exact
        .or_else(|| partitions(path).find(|(name, _)| name.eq_ignore_ascii_case(column)))
        .map(|(_, value)| value)
}

/// The parts that make one table, with their value of the `--by` column if that is a partition column.
type Group = (Option<String>, Vec<Part>);

struct Join {
    options: Options,
    request: Request,
    progress: Progress,
    is_fleet: bool,
    groups: VecDeque<Group>,
    current: Option<(Option<String>, Events)>,
    /// The numbers of the current table's traces.
    traces: std::ops::Range<usize>,
    /// About parts with no rows. It goes with the first trace that ends.
    warning: Option<String>,
}

pub(crate) fn open(
    inputs: &[Input],
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    let values: Option<Vec<_>> =
        options.by.as_ref().and_then(|by| inputs.iter().map(|input| partition(input, by)).collect());
    let by = options.by.clone().filter(|_| values.is_none());
    let (column, options) =
        (options.by.as_deref().unwrap_or_default(), options.clone().with(|it| it.by = by));
    let request = Request { keeps_ties: true, ..request.clone() };

    progress.expect(2 * inputs.len() as u64);
    let alone = Request { spare_threads: 0, ..request.clone() };
    let survey =
        |input| Part::survey(input, &options, &alone, &Progress::default()).inspect(|_| progress.advance(1));
    let mut parts = Vec::with_capacity(inputs.len());
    for some in inputs.chunks(16 * (request.spare_threads + 1)) {
        // All are surveyed before one's error counts, so that it is the same one every time.
        let surveyed: Vec<_> = match request.spare_threads {
            0 => some.iter().map(survey).collect(),
            _ => some.par_iter().map(survey).collect(),
        };
        surveyed.into_iter().try_for_each(|part| part.map(|part| parts.push(part)))?;
    }
    survey::require_signals(
        &Vec::from_iter(parts.iter().filter(|part| !part.spans.is_empty())),
        &options,
        &request,
    )?;

    let is_fleet =
        options.by.is_none() && parts.iter().any(|part| part.is_of_fleet() && !part.input.is_merge());
    let mut empty = parts.iter().filter(|part| !part.has_rows).map(|part| printable(&part.input.name()));
    let warning = empty.next().map(|first| match empty.count() {
        0 => format!("{first} has no rows"),
        more => format!("{first} and {more} more parts have no rows"),
    });

    let (mut groups, mut positions) = (VecDeque::<Group>::new(), HashMap::default());
    for (at, part) in parts.into_iter().enumerate().filter(|(_, part)| part.has_rows) {
        let value = values.as_ref().map(|values| values[at].clone());
        if matches!(value.as_deref(), Some("" | NULL_PARTITION)) {
            return Err(Error::from(Problem::Empty(quote(column))).within(&part.input.name()));
        }
        let position = *positions.entry(value.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push_back((value, Vec::new()));
        }
        groups[position].1.push(part);
    }
    Ok(Box::new(Join {
        options,
        request,
        progress: progress.clone(),
        is_fleet,
        groups,
        current: None,
        traces: 0..0,
        warning,
    }))
}

impl Join {
    fn step(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some((value, events)) = &mut self.current
                && let Some(mut event) = events.next().transpose()?
            {
                *event.trace_mut() += self.traces.start;
                self.traces.end = self.traces.end.max(event.trace() + 1);
                if let Event::End { summary, .. } = &mut event {
                    summary.warnings.extend(self.warning.take());
                }
                if let (Event::End { summary, .. }, Some(value)) = (&mut event, value) {
                    summary.key =
                        Some(summary.key.take().map_or_else(|| value.clone(), |id| format!("{value}, {id}")));
                }
                return Ok(Some(event));
            }
            let Some((value, parts)) = self.groups.pop_front() else { return Ok(None) };
            let events: Events = if self.is_fleet {
                fleet::open(parts, &self.options, &self.request, &self.progress)?
            } else {
                let (mut table, progress) =
                    (Table::new(parts, &self.options, &self.request)?, self.progress.clone());
                Box::new(std::iter::from_fn(move || table.step(&progress).transpose()))
            };
            self.current = Some((value, events));
            self.traces.start = self.traces.end;
        }
    }
}

impl Iterator for Join {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        self.step().transpose()
    }
}
