//! A whole trace in memory, sample by sample.

use std::collections::{BTreeMap, BTreeSet};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};

/// A value at one instant. Booleans are the numbers 0 and 1.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sample {
    Number(f64),
    Text(String),
    Unknown,
}

impl Sample {
    pub(super) fn from_number(number: f64) -> Self {
        if number.is_nan() { Self::Unknown } else { Self::Number(number) }
    }

    pub(super) fn is_known(&self) -> bool {
        *self != Self::Unknown
    }

    /// Equality that tells 0 from −0.
    pub(super) fn is_identical(&self, other: &Self) -> bool {
        self == other && self.number().is_sign_negative() == other.number().is_sign_negative()
    }

    /// The number that it is or spells.
    pub(super) fn numeral(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.parse().ok().filter(|number: &f64| !number.is_nan()),
            Self::Unknown => None,
        }
    }

    /// What it counts as in arithmetic: NaN unless it is or spells a number or a Boolean.
    pub(super) fn number(&self) -> f64 {
        match self {
            Self::Text(text) if text.eq_ignore_ascii_case("true") => 1.0,
            Self::Text(text) if text.eq_ignore_ascii_case("false") => 0.0,
            _ => self.numeral().unwrap_or(f64::NAN),
        }
    }

    /// Equality for a signal of no fixed kind, whose numbers may come spelt out in some batches.
    pub(super) fn means(&self, other: &Self) -> bool {
        self == other || self.number() == other.number()
    }
}

/// The samples so far. Times given to it are on the trace's own clock.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    signals: BTreeMap<String, BTreeMap<i64, Sample>>,
    /// The earliest and the latest instant that have been mentioned.
    span: Option<(i64, i64)>,
    /// Every signal is known up to here.
    clock: Option<i64>,
    closed: bool,
    /// The positions in the program of the signals that are stored as 32-bit floats.
    float32: BTreeSet<usize>,
}

impl Trace {
    /// Adds rows in the layout of [`Event::Rows`](tracegate_traces::Event::Rows).
    pub(crate) fn push_batch(&mut self, batch: &RecordBatch) {
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        // A signal that is wanted by name may come again with its entity, in a looser layout.
        let mut names = BTreeSet::new();
        for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()).skip(1) {
            if names.insert(field.name()) {
                for (row, &time) in times.iter().enumerate().filter(|&(row, _)| column.is_valid(row)) {
                    self.push_sample(field.name(), time, cell(column, row));
                }
            }
        }
        times.iter().for_each(|&time| self.advance_to(time));
    }

    /// Adds a sample, in place of any that the signal has at that instant.
    pub(crate) fn push_sample(&mut self, name: &str, time: i64, sample: Sample) {
        let sample = if let Sample::Number(number) = sample { Sample::from_number(number) } else { sample };
        self.signals.entry(name.to_owned()).or_default().insert(time, sample);
        self.include(time);
    }

    /// Declares that the program's signal at this position is stored as 32-bit floats.
    pub(crate) fn note_float32(&mut self, signal: usize) {
        self.float32.insert(signal);
    }

    pub(super) fn is_float32(&self, signal: usize) -> bool {
        self.float32.contains(&signal)
    }

    /// Declares that every sample up to and at `time` has come.
    pub(crate) fn advance_to(&mut self, time: i64) {
        self.clock = self.clock.max(Some(time));
        self.include(time);
    }

    /// Ends the trace at the latest instant so far.
    pub(crate) fn close(&mut self) {
        self.clock = self.span.map(|(_, last)| last);
        self.closed = true;
    }

    /// Declares that the trace reaches to `time`.
    pub(crate) fn include(&mut self, time: i64) {
        let (first, last) = self.span.unwrap_or((time, time));
        self.span = Some((first.min(time), last.max(time)));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.span.is_none()
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed
    }

    /// The first instant, on the trace's own clock. The methods below count from it.
    pub(super) fn origin(&self) -> i64 {
        self.span.map_or(0, |(first, _)| first)
    }

    /// The last instant, or the latest so far.
    pub(super) fn last(&self) -> i64 {
        self.span.map_or(0, |(first, last)| last - first)
    }

    /// The signals that have had a sample.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.signals.keys().map(String::as_str)
    }

    pub(super) fn samples(&self, name: &str) -> impl Iterator<Item = (i64, &Sample)> {
        self.signals.get(name).into_iter().flatten().map(|(time, sample)| (time - self.origin(), sample))
    }

    /// The instant up to which a signal is known, or −1 if nothing is known of it.
    pub(super) fn known_until(&self, name: &str) -> i64 {
        let latest = self.signals.get(name).and_then(|samples| samples.keys().next_back().copied());
        latest.max(self.clock).map_or(-1, |time| time - self.origin())
    }
}

fn cell(column: &dyn Array, row: usize) -> Sample {
    let Some(texts) = column.as_dictionary_opt::<Int32Type>() else {
        return Sample::Number(column.as_primitive::<Float64Type>().value(row));
    };
    let words = texts.values().as_string::<i32>();
    let key = texts.key(row).filter(|&key| words.is_valid(key));
    key.map_or(Sample::Unknown, |key| Sample::Text(words.value(key).to_owned()))
}
