//! Adds the signals that the caller's code computes to the events of a reader or a decoder.
//!
//! A decoder says what each entity's messages were, in an [`Aside::Heard`] ahead of their rows. Where
//! there are only columns, [`rebuild`] makes messages of them. The code is called a batch of rows at
//! a time, after the rows have been put in order, so it sees the same however a trace came.

mod rebuild;

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use foldhash::HashMap;
use tracegate_vocabulary::computed::{Compute, Computed, Heard};

use crate::error::{Result, list, quote};
use crate::merge::{in_order, split_off_all_until};
use crate::reader::{Layout, Progress, has_messages, layout, open_part};
use crate::rows::{Named, Rows};
use crate::tables::is_under;
use crate::{Aside, Entity, Event, Gap, Input, Options, Problem, Reader, Request, Summary, lists};
use rebuild::Rebuild;

/// Where a requested signal comes from.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// This position of the inner request.
    Read(usize),
    /// This position of [`Stage::signals`].
    Computed(usize),
}

/// A computed signal that was requested.
struct Signal {
    name: Arc<str>,
    entities: Vec<String>,
    /// Its computation, and its position among that one's signals.
    source: (usize, usize),
}

impl Signal {
    fn reads(&self, entity: &str) -> bool {
        self.entities.iter().any(|own| own == entity)
    }
}

/// One reading of one trace.
#[derive(Default)]
struct Trace {
    /// By computation.
    states: Vec<Box<dyn Compute>>,
    /// These wait for their rows.
    heard: VecDeque<Heard>,
    replaced: VecDeque<Rows>,
    rebuild: Rebuild,
    ties: u64,
    /// By signal: whether it has had a value.
    arrived: Vec<bool>,
}

pub(crate) struct Stage {
    computations: Vec<Computed>,
    signals: Vec<Signal>,
    places: Vec<Place>,
    /// All that the computations are given.
    entities: Vec<Arc<str>>,
    /// Those that the caller asked for.
    prefixes: Vec<String>,
    /// If messages are made of columns: whether text in those may be a number.
    rebuilds: Option<bool>,
    traces: HashMap<usize, Trace>,
    ready: VecDeque<Event>,
}

fn overlap(a: &str, b: &str) -> bool {
    is_under(a, b) || is_under(b, a)
}

impl Stage {
    /// The stage that `request` needs, if any, and what to ask of a decoder for it.
    pub(crate) fn new(request: &Request) -> Option<(Self, Request)> {
        let is_wanted = |name: &str| request.signals.iter().any(|wanted| wanted.name == name);
        let is_used =
            |it: &&Computed| it.signals.is_empty() || it.signals.iter().any(|own| is_wanted(&own.0));
        let computations = Vec::from_iter(request.computed.iter().filter(is_used).cloned());
        if computations.is_empty() {
            return None;
        }
        let mut inner = Request { signals: Vec::new(), computed: Vec::new(), ..request.clone() };
        let (mut signals, mut places) = (Vec::new(), Vec::new());
        for wanted in &request.signals {
            let found = computations.iter().enumerate().find_map(|(number, computed)| {
                let at = computed.signals.iter().position(|own| own.0 == wanted.name)?;
                let entities = computed.signals[at].1.clone();
                Some(Signal { name: wanted.name.as_str().into(), entities, source: (number, at) })
            });
            if let Some(signal) = found {
                places.push(Place::Computed(signals.len()));
                signals.push(signal);
            } else {
                places.push(Place::Read(inner.signals.len()));
                inner.signals.push(wanted.clone());
            }
        }
        for name in computations.iter().flat_map(|computed| &computed.entities) {
            if !inner.heard.contains(name) {
                inner.heard.push(name.clone());
            }
            if !inner.entities.iter().any(|entity| entity.name == *name) {
                inner.entities.push(Entity { name: name.clone(), ..Entity::default() });
            }
        }
        let stage = Self {
            computations,
            signals,
            places,
            entities: inner.heard.iter().map(|name| name.as_str().into()).collect(),
            prefixes: request.prefixes.clone(),
            rebuilds: None,
            traces: HashMap::default(),
            ready: VecDeque::new(),
        };
        Some((stage, inner))
    }

    /// Opens `input` for this stage. A table may lack an entity, but not all of a signal's.
    pub(crate) fn open(mut self, input: &Input, options: &Options, mut inner: Request) -> Result<Reader> {
        let mut added = Vec::new();
        if !has_messages(input, options) {
            self.rebuilds = Some(!matches!(layout(input, options), Some(Layout::Columnar | Layout::Robots)));
            added = std::mem::take(&mut inner.heard);
            added.retain(|name| !self.prefixes.iter().any(|prefix| is_under(name, prefix)));
        }
        let mut absent = Vec::new();
        loop {
            inner.prefixes = [&self.prefixes[..], &added].concat();
            let error = match open_part(input, options, &inner, &Progress::default()) {
                Ok(reader) => return Ok(reader.through(self)),
                Err(error) => error,
            };
            let Problem::Missing { what: "signal under", name, .. } = error.problem() else {
                return Err(error);
            };
            let Some(at) = added.iter().position(|entity| quote(entity) == *name) else { return Err(error) };
            absent.push(added.remove(at));
            if self.signals.iter().any(|signal| signal.entities.iter().all(|it| absent.contains(it))) {
                return Err(error);
            }
        }
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.ready.is_empty()
    }

    /// The next event, for which it takes as many from `inner` as it needs.
    pub(crate) fn next<E>(
        &mut self,
        mut inner: impl FnMut() -> Option<Result<Event, E>>,
    ) -> Option<Result<Event, E>> {
        while self.ready.is_empty() {
            match inner()? {
                Ok(event) => self.take(event),
                error => return Some(error),
            }
        }
        self.ready.pop_front().map(Ok)
    }

    fn take(&mut self, event: Event) {
        let number = event.trace();
        let mut trace = self.traces.remove(&number).unwrap_or_else(|| Trace {
            states: self.computations.iter().map(|computed| (computed.begin)()).collect(),
            arrived: vec![false; self.signals.len()],
            ..Trace::default()
        });
        let read = self.places.len() - self.signals.len();
        match event {
            Event::Rows { batch, .. } => self.rows(number, &mut trace, Rows::from_batch(&batch, read)),
            Event::Aside { aside: Aside::Heard(heard), .. } => trace.heard.extend(heard),
            Event::Aside { aside: Aside::Replaced(batch), .. } => {
                trace.replaced.push_back(self.replaced(Rows::from_batch(&batch, read)))
            }
            Event::Aside { aside: Aside::Float32(own), .. } => {
                let at = self.places.iter().position(|&place| place == Place::Read(own));
                self.tell(number, at.map(Aside::Float32));
            }
            Event::Aside { aside: Aside::Gap(gap), .. } => self.gap(number, gap),
            Event::End { mut summary, .. } => {
                // Those of an incomplete last row may come after all rows.
                self.tell(number, trace.replaced.drain(..).flat_map(whole).map(Aside::Replaced));
                self.sum_up(&trace, &mut summary);
                // A trace that ends early gets a second end, and nothing else.
                if summary.is_early {
                    let Trace { ties, arrived, .. } = trace;
                    self.traces.insert(number, Trace { ties, arrived, ..Trace::default() });
                }
                return self.ready.push_back(Event::End { trace: number, summary });
            }
        }
        self.traces.insert(number, trace);
    }

    fn tell(&mut self, trace: usize, asides: impl IntoIterator<Item = Aside>) {
        self.ready.extend(asides.into_iter().map(|aside| Event::Aside { trace, aside }));
    }

    /// A gap in an entity is one in all that is computed from it.
    fn gap(&mut self, trace: usize, gap: Gap) {
        let is_in = |entity: &String| match self.rebuilds {
            Some(_) => overlap(lists::path(&gap.name), entity),
            None => *gap.name == **entity,
        };
        let concerned = self.signals.iter().filter(|signal| signal.entities.iter().any(is_in));
        let mut gaps =
            Vec::from_iter(concerned.map(|signal| Gap { name: signal.name.clone(), ..gap.clone() }));
        // A decoder gives the gaps of the signals that it reads by name apart from their entity's.
        let is_only_ours = self.rebuilds.is_none()
            && self.entities.contains(&gap.name)
            && !self.prefixes.iter().any(|prefix| overlap(&gap.name, prefix));
        gaps.extend((!is_only_ours).then_some(gap));
        self.tell(trace, gaps.into_iter().map(Aside::Gap));
    }

    fn sum_up(&self, trace: &Trace, summary: &mut Summary) {
        summary.replaced += trace.ties;
        let absent = self.signals.iter().zip(&trace.arrived).filter(|(_, arrived)| !**arrived);
        let absent = list(absent.map(|(signal, _)| &*signal.name));
        if !absent.is_empty() && !summary.is_early {
            summary.warnings.push(format!(
                "No value was ever computed for {absent}; check the topics and the fields' names."
            ));
        }
    }

    /// The rows of the inner request, in the layout of the caller's.
    fn widen(&self, rows: Rows, computed: impl Fn(usize) -> ArrayRef) -> Rows {
        let column = |place: &Place| match *place {
            Place::Read(at) => rows.signals[at].clone(),
            Place::Computed(at) => (self.signals[at].name.clone(), computed(at)),
        };
        let is_asked_for = |(name, _): &Named| self.prefixes.iter().any(|prefix| is_under(name, prefix));
        Rows {
            signals: self.places.iter().map(column).collect(),
            others: rows.others.into_iter().filter(is_asked_for).collect(),
            times: rows.times,
        }
    }

    /// The code never sees a table's replaced samples, so what it would have made of them is unknown.
    fn replaced(&self, rows: Rows) -> Rows {
        self.widen(rows.clone(), |at| {
            let is_read = |(name, _): &&Named| self.signals[at].entities.iter().any(|it| is_under(name, it));
            let read = Vec::from_iter(rows.others.iter().filter(|_| self.rebuilds.is_some()).filter(is_read));
            let cell = |row| read.iter().any(|(_, column)| column.is_valid(row)).then_some(f64::NAN);
            Arc::new(Float64Array::from_iter((0..rows.len()).map(cell)))
        })
    }

    fn rows(&mut self, number: usize, trace: &mut Trace, rows: Rows) {
        let last = rows.times[rows.len() - 1];
        let heard = match self.rebuilds {
            Some(is_untyped) => trace.rebuild.messages(&rows, &self.entities, is_untyped),
            None => trace.heard.drain(..trace.heard.partition_point(|it| it.time <= last)).collect(),
        };
        let mut cells = vec![vec![None; rows.len()]; self.signals.len()];
        let mut replaced = split_off_all_until(&mut trace.replaced, last);
        for (own, (computed, state)) in self.computations.iter().zip(&mut trace.states).enumerate() {
            let is_given = |heard: &&Heard| computed.entities.iter().any(|name| **name == *heard.entity);
            let (heard, mut values) = (Vec::from_iter(heard.iter().filter(is_given).cloned()), Vec::new());
            if !heard.is_empty() {
                state.compute(&heard, &mut values);
            }
            for (at, signal) in self.signals.iter().enumerate().filter(|(_, it)| it.source.0 == own) {
                let values = values.iter().copied().skip(signal.source.1).step_by(computed.signals.len());
                let samples = heard.iter().zip(values).filter(|(heard, _)| signal.reads(&heard.entity));
                let ties = place(samples, &rows.times, &mut cells[at]);
                trace.arrived[at] |= cells[at].iter().flatten().any(|value| !value.is_nan());
                trace.ties += ties.len() as u64;
                replaced.extend((!ties.is_empty()).then(|| self.ties(&rows, at, &ties)));
            }
        }
        if !replaced.is_empty() {
            self.tell(number, whole(in_order(replaced)).map(Aside::Replaced));
        }
        let rows = self.widen(rows, |at| Arc::new(Float64Array::from_iter(&cells[at])));
        self.ready.extend(whole(rows).map(|batch| Event::Rows { trace: number, batch }));
    }

    /// Rows that hold nothing but these replaced values of one signal, each after its row in `rows`.
    fn ties(&self, rows: &Rows, signal: usize, ties: &[(usize, f64)]) -> Rows {
        let times = ties.iter().map(|&(row, _)| rows.times[row]).collect();
        let empty = rows.map(times, |column| arrow_array::new_null_array(column.data_type(), ties.len()));
        self.widen(empty, |at| {
            Arc::new(Float64Array::from_iter(ties.iter().map(|&(_, value)| (at == signal).then_some(value))))
        })
    }
}

fn whole(rows: Rows) -> impl Iterator<Item = RecordBatch> {
    rows.into_batches(usize::MAX)
}

/// Puts each sample in its row, and gives those that were replaced, with their rows.
///
/// Messages of different entities at one instant apply together, so what was computed between them
/// never held, and is not given.
fn place<'a>(
    samples: impl Iterator<Item = (&'a Heard, f64)>,
    times: &[i64],
    cells: &mut [Option<f64>],
) -> Vec<(usize, f64)> {
    let (mut row, mut ties) = (0, Vec::new());
    for (heard, value) in samples {
        while times[row] < heard.time {
            row += 1;
        }
        let is_lost = heard.message.is_none();
        let before = cells[row].replace(if is_lost { f64::NAN } else { value });
        ties.extend(before.filter(|it| heard.is_tie || is_lost && !it.is_nan()).map(|it| (row, it)));
    }
    ties
}
