//! What reading understands of an input.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use foldhash::HashMap;

use crate::error::Result;
use crate::{Event, Input, Options, Request, Summary, cell, column, open};

/// The distinct values of a text signal that are kept as examples.
const EXAMPLES: usize = 5;
/// The first steps of a signal, whose median is its usual step.
const FIRST_STEPS: usize = 101;
/// A gap is more than this many usual steps.
const GAP_STEPS: u64 = 5;

/// One trace of an input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// How it was read.
    pub summary: Summary,
    /// Its first instant, in nanoseconds.
    pub start: i64,
    /// Its last instant, in nanoseconds.
    pub end: i64,
    /// The distinct instants that have a row.
    pub instants: u64,
    /// The signals that have a sample, in the order in which they were found.
    pub signals: Vec<SignalFacts>,
}

/// What a signal's samples can all be read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SignalType {
    /// Numbers.
    Number,
    /// `true` and `false`.
    Boolean,
    /// Anything else.
    Text,
}

/// One signal of a trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SignalFacts {
    /// Its full name.
    pub name: String,
    /// Its type.
    pub signal_type: SignalType,
    /// Its samples, counting those of one instant once.
    pub samples: u64,
    /// The samples that are NaN or otherwise unknown.
    pub unknown: u64,
    /// The least and the greatest of its numbers.
    pub range: Option<(f64, f64)>,
    /// The first few of its values that are not numbers.
    pub examples: Vec<String>,
    /// Whether it has more such values than those.
    pub has_other_values: bool,
    /// The median of the first hundred or so steps between its samples, in nanoseconds.
    pub usual_step: Option<u64>,
    /// The longest step, in nanoseconds.
    pub longest_step: Option<u64>,
    /// The steps that are more than five times the usual one.
    pub gaps: u64,
}

/// Reads every signal of `input`, and describes each of its traces.
pub fn inspect(input: &Input, options: &Options) -> Result<Vec<Inspection>> {
    inspect_some(input, options, &Request { prefixes: vec![String::new()], ..Request::default() })
}

/// The same for the signals that `request` asks for.
pub fn inspect_some(input: &Input, options: &Options, request: &Request) -> Result<Vec<Inspection>> {
    let mut traces: Vec<Survey> = Vec::new();
    for event in open(input, options, request)? {
        let event = event?;
        let trace = event.trace();
        traces.resize_with(traces.len().max(trace + 1), Survey::default);
        match event {
            Event::Rows { batch, .. } => traces[trace].add(&batch),
            Event::Aside { .. } => {}
            Event::End { summary, .. } => traces[trace].found.summary = summary,
        }
    }
    let finish = |trace: Survey| Inspection {
        signals: trace.signals.into_iter().map(Tally::finish).collect(),
        ..trace.found
    };
    Ok(traces.into_iter().map(finish).collect())
}

#[derive(Default)]
struct Survey {
    found: Inspection,
    places: HashMap<Arc<str>, usize>,
    signals: Vec<Tally>,
}

impl Survey {
    fn add(&mut self, batch: &RecordBatch) {
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        if self.found.instants == 0 {
            self.found.start = times[0];
        }
        self.found.end = times[times.len() - 1];
        self.found.instants += times.len() as u64;
        for (field, samples) in batch.schema_ref().fields().iter().zip(batch.columns()).skip(1) {
            if samples.null_count() < samples.len() {
                let place = *self.places.entry(field.name().as_str().into()).or_insert_with(|| {
                    self.signals.push(Tally::new(field.name()));
                    self.signals.len() - 1
                });
                self.signals[place].add(times, samples);
            }
        }
    }
}

struct Tally {
    facts: SignalFacts,
    latest: Option<i64>,
    /// The samples such as `n/a`, which are unknown unless the signal turns out to be text.
    missing: u64,
    /// The steps seen before the usual one is settled.
    first_steps: Vec<u64>,
}

impl Tally {
    fn new(name: &str) -> Self {
        let facts = SignalFacts {
            name: name.to_owned(),
            signal_type: SignalType::Number,
            samples: 0,
            unknown: 0,
            range: None,
            examples: Vec::new(),
            has_other_values: false,
            usual_step: None,
            longest_step: None,
            gaps: 0,
        };
        Self { facts, latest: None, missing: 0, first_steps: Vec::new() }
    }

    fn add(&mut self, times: &[i64], samples: &dyn Array) {
        (0..times.len()).filter(|&row| samples.is_valid(row)).for_each(|row| self.add_instant(times[row]));
        match samples.as_primitive_opt::<Float64Type>() {
            Some(numbers) => numbers.iter().flatten().for_each(|number| self.add_number(number)),
            None => column::texts(samples).flatten().for_each(|text| {
                match text.map(|text| (text, text.parse())) {
                    Some((_, Ok(number))) => self.add_number(number),
                    Some((text, Err(_))) => self.add_word(text),
                    None => self.facts.unknown += 1,
                }
            }),
        }
    }

    fn add_instant(&mut self, time: i64) {
        self.facts.samples += 1;
        let Some(step) = self.latest.replace(time).map(|latest| time.abs_diff(latest)) else { return };
        self.facts.longest_step = self.facts.longest_step.max(Some(step));
        match self.facts.usual_step {
            Some(usual) => self.facts.gaps += u64::from(step > usual.saturating_mul(GAP_STEPS)),
            None => self.first_steps.push(step),
        }
        if self.first_steps.len() == FIRST_STEPS {
            self.settle_step();
        }
    }

    fn settle_step(&mut self) {
        let mut steps = std::mem::take(&mut self.first_steps);
        steps.sort_unstable();
        if let Some(&usual) = steps.get(steps.len().saturating_sub(1) / 2) {
            self.facts.usual_step = Some(usual);
            self.facts.gaps =
                steps.iter().filter(|&&step| step > usual.saturating_mul(GAP_STEPS)).count() as u64;
        }
    }

    fn add_number(&mut self, number: f64) {
        if number.is_nan() {
            self.facts.unknown += 1;
        } else {
            let (least, greatest) = self.facts.range.unwrap_or((number, number));
            self.facts.range = Some((least.min(number), greatest.max(number)));
        }
    }

    fn add_word(&mut self, word: &str) {
        let facts = &mut self.facts;
        let is_boolean = facts.signal_type != SignalType::Text && cell::boolean(word.as_bytes()).is_some();
        if cell::is_missing(word.trim().as_bytes()) {
            self.missing += 1;
        } else {
            facts.signal_type = if is_boolean { SignalType::Boolean } else { SignalType::Text };
        }
        if !facts.examples.iter().any(|example| example == word) {
            facts.has_other_values = facts.examples.len() == EXAMPLES;
            facts.examples.extend((!facts.has_other_values).then(|| word.to_owned()));
        }
    }

    fn finish(mut self) -> SignalFacts {
        self.settle_step();
        if self.facts.signal_type != SignalType::Text {
            self.facts.unknown += self.missing;
            self.facts.examples.retain(|example| cell::boolean(example.as_bytes()).is_some());
            self.facts.has_other_values = false;
        }
        self.facts
    }
}
