//! A first reading of each part, which finds its traces and their spans.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Float64Array};

use crate::column::Texts;
use crate::error::{Result, quote};
use crate::reader::{Layout, Progress, layout, open_part};
use crate::rows::Rows;
use crate::{Error, Event, Input, Kind, Options, Problem, Reader, Request, Wanted};

/// A part, and what it holds.
pub(super) struct Part {
    pub(super) input: Input,
    pub(super) has_rows: bool,
    /// By the number that the part gives each trace. A fleet's log may have rows and no trace.
    pub(super) spans: Vec<Span>,
    /// The signals and prefixes that it does not have.
    lacks: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Span {
    pub(super) key: Option<String>,
    pub(super) first: i64,
    pub(super) last: i64,
}

/// The name of the signal or prefix that `error` finds missing, if it does.
fn missing<'a>(error: &Error, request: &'a Request) -> Option<&'a String> {
    let Problem::Missing { what: "signal" | "signal under", name, .. } = error.problem() else { return None };
    request.signals.iter().map(|wanted| &wanted.name).chain(&request.prefixes).find(|it| quote(it) == *name)
}

impl Part {
    /// Where a table has no header, a signal is there only if it has a sample. So a part of a long
    /// table or of JSON Lines may lack one.
    pub(super) fn survey(
        input: &Input,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Self> {
        let mut part = Self { input: input.clone(), has_rows: false, spans: Vec::new(), lacks: Vec::new() };
        let layout = layout(input, options);
        let has_header =
            options.long.is_none() && matches!(layout, Some(Layout::Columnar | Layout::Delimited));
        let times = Request { signals: Vec::new(), prefixes: Vec::new(), ..request.clone() };
        let request = if has_header { &times } else { request };
        loop {
            match part.find_spans(options, request, progress) {
                Ok(spans) => return Ok(Self { has_rows: true, spans, ..part }),
                Err(error) if matches!(error.problem(), Problem::NoRows) => return Ok(part),
                Err(error) => match missing(&error, request) {
                    Some(name) if layout.is_some() && !part.lacks.contains(name) => {
                        part.lacks.push(name.clone())
                    }
                    _ => return Err(error),
                },
            }
        }
    }

    fn find_spans(&self, options: &Options, request: &Request, progress: &Progress) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        for event in self.open(options, request, progress)? {
            let event = event?;
            if spans.len() <= event.trace() {
                spans.resize(event.trace() + 1, Span { key: None, first: i64::MAX, last: i64::MIN });
            }
            let span = &mut spans[event.trace()];
            match event {
                Event::Rows { batch, .. } => {
                    let times = batch.column(0).as_primitive::<Int64Type>().values();
                    (span.first, span.last) = (span.first.min(times[0]), times[times.len() - 1]);
                }
                Event::End { summary, .. } => span.key = summary.key,
                Event::Aside { .. } => {}
            }
        }
        Ok(spans)
    }

    /// Starts reading as much of `request` as it has.
    pub(super) fn open(&self, options: &Options, request: &Request, progress: &Progress) -> Result<Reader> {
        let mut request = request.clone();
        request.signals.retain(|wanted| self.has(&wanted.name));
        request.prefixes.retain(|prefix| self.has(prefix));
        open_part(&self.input, options, &request, progress)
    }

    /// Whether it has rows, and its traces are by key. With no `--by`, those are a fleet's ids.
    pub(super) fn is_of_fleet(&self) -> bool {
        self.has_rows && self.spans.iter().all(|span| span.key.is_some())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        !self.lacks.iter().any(|lacked| lacked == name)
    }

    /// One of its batches, with a column for each of the `signals`.
    pub(super) fn rows(&self, batch: &arrow_array::RecordBatch, signals: &[Wanted]) -> Rows {
        let mut rows =
            Rows::from_batch(batch, signals.iter().filter(|wanted| self.has(&wanted.name)).count());
        for (at, wanted) in signals.iter().enumerate().filter(|(_, wanted)| !self.has(&wanted.name)) {
            rows.signals.insert(at, (wanted.name.as_str().into(), no_samples(wanted.kind, batch.num_rows())));
        }
        rows
    }
}

fn no_samples(kind: Kind, rows: usize) -> ArrayRef {
    if kind != Kind::Text {
        return Arc::new(Float64Array::new_null(rows));
    }
    let mut texts = Texts::default();
    texts.skip(rows);
    texts.finish()
}

/// Refuses a signal that no part has, in the words of the first part.
pub(super) fn require_signals(parts: &[&Part], options: &Options, request: &Request) -> Result<()> {
    let Some(first) = parts.first() else { return Err(Problem::NoRows.into()) };
    let is_nowhere = |name: &str| parts.iter().all(|part| !part.has(name));
    let mut request = request.clone();
    request.signals.retain(|wanted| is_nowhere(&wanted.name));
    request.prefixes.retain(|prefix| is_nowhere(prefix));
    if request.signals.is_empty() && request.prefixes.is_empty() {
        return Ok(());
    }
    open_part(&first.input, options, &request, &Progress::default())?.try_for_each(|event| event.map(drop))
}

/// Adds to the error of a part with a header that lacks a column.
pub(super) fn explain(error: Error, request: &Request, input: &Input) -> Error {
    match error.problem() {
        Problem::Missing { what, name, hint } if missing(&error, request).is_some() && !input.is_merge() => {
            let hint = format!(
                "{hint} (--join needs it in every file; --merge is for files with different signals)"
            );
            Error::from(Problem::Missing { what, name: name.clone(), hint }).within(&input.name())
        }
        _ => error,
    }
}
