//! From Arrow batches to the source's lanes.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use foldhash::HashMap;
use tracegate_operators::Time;
use tracegate_operators::dataflow::{Part, Round, Skip};
use tracegate_operators::kernels::{Chunk, Clock, Symbol, samples};
use tracegate_traces::{Aside, Kind};

use super::arrivals::Arrivals;
use crate::plan::{Plan, Symbols};
use crate::program::Value;

/// A trace's first instant and its length once it has `batch` too, unless that is too long.
pub(crate) fn extend(span: Option<(i64, i64)>, batch: &RecordBatch) -> Result<(i64, i64), String> {
    let times = batch.column(0).as_primitive::<Int64Type>().values();
    let origin = span.map_or(times[0], |(origin, _)| origin);
    let length = times[times.len() - 1].checked_sub(origin).filter(|&length| length <= Time::LONGEST.nanos());
    let too_long = "is longer than 100 years; check its time column, and name the unit with --time-unit";
    length.map(|length| (origin, length)).ok_or_else(|| too_long.to_owned())
}

/// Makes the rounds of one trace.
pub(crate) struct Rounds {
    key: u64,
    points: Range<usize>,
    /// As in a [`Round`]. The skips go with the next.
    pub(super) interior: Option<(i64, i64)>,
    pub(super) skips: Vec<Rc<Skip>>,
    /// The first instant, and the latest counted from it.
    span: Option<(i64, i64)>,
    /// For each of the program's signals, whether only its samples tell its type.
    loose: Vec<bool>,
    /// Those that are stored as 32-bit floats.
    float32: Vec<usize>,
    symbols: Symbols,
    /// The program's signals, and then those of the entities that are read whole.
    names: Rc<[String]>,
    others: HashMap<String, Other>,
    plan: Arc<Plan>,
}

/// A signal that matters only for whether it changes, so that its latest text is all there is to keep.
struct Other {
    lane: usize,
    text: String,
    changes: u64,
}

impl Rounds {
    pub(crate) fn new(plan: &Arc<Plan>, key: u64, points: Range<usize>) -> Self {
        let signals = &plan.program.signals;
        Self {
            key,
            points,
            interior: None,
            skips: Vec::new(),
            span: None,
            loose: signals.iter().map(|signal| signal.kind == Kind::Any).collect(),
            float32: Vec::new(),
            symbols: plan.symbols.clone(),
            names: signals.iter().map(|signal| signal.name.clone()).collect(),
            others: HashMap::default(),
            plan: plan.clone(),
        }
    }

    pub(crate) fn note(&mut self, aside: &Aside) {
        if let Aside::Float32(signal) = aside
            && !self.float32.contains(signal)
        {
            self.float32.push(*signal);
        }
    }

    /// Takes a batch in the layout of [`Event::Rows`](tracegate_traces::Event::Rows).
    pub(crate) fn rows(&mut self, batch: &RecordBatch) -> Result<Part, String> {
        let (origin, now) = *self.span.insert(extend(self.span, batch)?);
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        let mut lanes = vec![Chunk::default(); self.names.len()];
        for (lane, &loose) in self.loose.iter().enumerate().filter(|&(lane, _)| self.plan.reads[lane]) {
            let symbols = &mut self.symbols;
            read(times, origin, batch.column(lane + 1), &mut lanes[lane], |text| symbols.sample(text, loose));
        }
        let others = batch.schema_ref().fields().iter().zip(batch.columns()).skip(self.loose.len() + 1);
        for (field, column) in others.filter(|_| !self.plan.program.prefixes.is_empty()) {
            if !self.others.contains_key(field.name()) {
                let text = match self.plan.program.settings.init.get(field.name()) {
                    Some(Value::Text(text)) => text.clone(),
                    _ => String::new(),
                };
                self.others.insert(field.name().clone(), Other { lane: lanes.len(), text, changes: 0 });
                lanes.push(Chunk::default());
            }
            let other = self.others.get_mut(field.name()).expect("it has just been added");
            read(times, origin, column, &mut lanes[other.lane], |text| other.value(text));
        }
        if lanes.len() > self.names.len() {
            let mut names = self.names.to_vec();
            names.resize(lanes.len(), String::new());
            self.others.iter().for_each(|(name, other)| names[other.lane].clone_from(name));
            self.names = names.into();
        }
        Ok(self.part(lanes, Clock { now, closed: false }, Vec::new()))
    }

    /// The last round, unless there has been none.
    pub(crate) fn close(self) -> Option<Part> {
        self.close_after(&Arrivals::default())
    }

    /// The same for a trace on which properties are judged.
    pub(super) fn close_after(mut self, arrivals: &Arrivals) -> Option<Part> {
        let (_, now) = self.span?;
        Some(self.part(
            vec![Chunk::default(); self.names.len()],
            Clock { now, closed: true },
            arrivals.0.clone(),
        ))
    }

    /// A last round that drops the trace.
    pub(super) fn abandon(mut self) -> Part {
        self.part(vec![Chunk::default(); self.names.len()], Round::ABANDONED, Vec::new())
    }

    fn part(&mut self, mut lanes: Vec<Chunk>, clock: Clock, firsts: Vec<Vec<i64>>) -> Part {
        self.float32.iter().for_each(|&signal| lanes[signal].is_float32 = true);
        lanes.iter_mut().for_each(|lane| lane.numbers.through = clock.now);
        self.symbols.pass(&lanes[..self.loose.len()]);
        let origin = self.span.map_or(0, |(origin, _)| origin);
        let texts = if clock.closed { self.symbols.texts() } else { Vec::new() };
        let round = Round {
            key: self.key,
            points: self.points.clone(),
            interior: self.interior,
            skips: std::mem::take(&mut self.skips),
            origin,
            clock,
            signals: self.names.clone(),
            texts,
            firsts,
        };
        Part { round: Rc::new(round), lanes: lanes.into_iter().map(Arc::new).collect() }
    }
}

impl Other {
    fn value(&mut self, text: &str) -> f64 {
        Symbols::spelt(text).unwrap_or_else(|| {
            if text != self.text {
                text.clone_into(&mut self.text);
                self.changes += 1;
            }
            Symbol::value(Symbol::FALSE + 2 + self.changes)
        })
    }
}

fn read(
    times: &[i64],
    origin: i64,
    column: &dyn Array,
    lane: &mut Chunk,
    mut value: impl FnMut(&str) -> f64,
) {
    lane.is_every_row = column.null_count() == 0;
    let out = &mut lane.numbers;
    let Some(texts) = column.as_dictionary_opt::<Int32Type>() else {
        let numbers = column.as_primitive::<Float64Type>().values();
        return match column.nulls().filter(|nulls| nulls.null_count() > 0) {
            None => samples(times, origin, numbers, out),
            Some(nulls) => nulls
                .valid_indices()
                .for_each(|row| out.push(times[row] - origin, Symbol::plain(numbers[row]))),
        };
    };
    let (words, mut last) = (texts.values().as_string::<i32>(), (-1, f64::NAN));
    for (time, key) in times.iter().zip(texts.keys()) {
        let Some(key) = key else { continue };
        if key != last.0 {
            last =
                (key, if words.is_valid(key as usize) { value(words.value(key as usize)) } else { f64::NAN });
        }
        out.push(time - origin, last.1);
    }
}
