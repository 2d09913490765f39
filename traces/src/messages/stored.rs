//! Any input as messages again, to be published.

use std::collections::{BTreeMap, VecDeque};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use serde_json::Value;

use super::log::{Log, Logged, sorted};
use super::routes::dotted;
use super::{Timing, What};
use crate::error::Result;
use crate::input::Origin;
use crate::lines::Text;
use crate::reader::Progress;
use crate::recording::Recording;
use crate::tables::is_under;
use crate::{Entity, Event, Input, Options, Reader, Request, TimeUnit, cell, column, open, time};

/// The messages of an input: each one's time in nanoseconds, its topic with dots, and its payload.
///
/// A recording or a JSON Lines log gives its own, less those that were late. Any other trace gives
/// one JSON object for each topic at each instant.
pub struct Stored {
    name: String,
    ready: VecDeque<Logged>,
    rest: Rest,
}

enum Rest {
    Recording(Recording),
    Log(Box<Log>),
    Table(Reader, Layout),
    Nothing,
}

/// How signals become topics and fields.
struct Layout {
    entities: Vec<Entity>,
    timing: Timing,
    /// By trace.
    keys: Vec<String>,
}

impl Stored {
    /// Opens `input`. A table's signal goes to the entity that it is under, or else to the only
    /// entity, or else to the topic that begins its name. `timing` says which field holds the time.
    pub fn open(input: &Input, options: &Options, entities: &[Entity], timing: &Timing) -> Result<Self> {
        let name = input.name();
        let mut stored = Self { rest: Rest::Nothing, ready: VecDeque::new(), name: name.clone() };
        stored.rest = match logged(input, options).map_err(|error| error.within(&name))? {
            Some(rest) => rest,
            None => {
                let mut request = Request { entities: entities.to_vec(), ..Request::default() };
                let mut layout =
                    Layout { entities: entities.to_vec(), timing: timing.clone(), keys: Vec::new() };
                // A trace's key comes only with its end.
                for event in open(input, options, &request)? {
                    if let Event::End { summary, .. } = event? {
                        layout.keys.extend(summary.key);
                    }
                }
                request.prefixes.push(String::new());
                Rest::Table(open(input, options, &request)?, layout)
            }
        };
        if matches!(&stored.rest, Rest::Table(_, layout) if layout.keys.len() > 1) {
            stored.ready = sorted(|| stored.pull()).map_err(|error| error.within(&name))?.into();
        }
        Ok(stored)
    }

    fn pull(&mut self) -> Result<Option<Logged>> {
        while self.ready.is_empty() {
            let more = match &mut self.rest {
                Rest::Nothing => return Ok(None),
                Rest::Log(log) => return log.next(),
                Rest::Recording(recording) => recording.read(|entry| -> Result<()> {
                    if let What::Message(message) = entry.what
                        && !message.late
                    {
                        let (topic, payload) = (message.topic.into(), message.payload.into());
                        self.ready.push_back(Logged { time: entry.arrival, topic, payload });
                    }
                    Ok(())
                })?,
                Rest::Table(reader, layout) => match reader.next().transpose()? {
                    Some(Event::Rows { trace, batch }) => {
                        self.ready = layout.messages(trace, &batch);
                        true
                    }
                    end => end.is_some(),
                },
            };
            if !more {
                self.rest = Rest::Nothing;
            }
        }
        Ok(self.ready.pop_front())
    }
}

impl Iterator for Stored {
    type Item = Result<(i64, String, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let message = self.pull().map_err(|error| error.within(&self.name)).transpose()?;
        Some(message.map(|Logged { time, topic, payload }| (time, dotted(&topic), payload)))
    }
}

fn logged(input: &Input, options: &Options) -> Result<Option<Rest>> {
    let Origin::File(location) = &input.0 else { return Ok(None) };
    if Recording::is_at(&location.path) {
        return Ok(Some(Rest::Recording(Recording::open(&location.path)?)));
    }
    // Whatever fails here is no log, and is reported when it is read as a table.
    let Ok(mut text) = Text::open(location.open()?, options) else { return Ok(None) };
    if !Log::is_in(&mut text, options).unwrap_or(false) {
        return Ok(None);
    }
    Ok(Some(Rest::Log(Log::open(text, options, &Progress::default())?.into())))
}

impl Layout {
    fn place<'a>(&self, trace: usize, name: &'a str) -> (String, &'a str) {
        let above = self.entities.iter().filter(|entity| name != entity.name && is_under(name, &entity.name));
        let (entity, field) = match (above.max_by_key(|entity| entity.name.len()), &self.entities[..]) {
            (Some(entity), _) => (entity, name[entity.name.len()..].trim_start_matches('.')),
            (None, [only]) => (only, name),
            (None, _) => {
                return name
                    .split_once('.')
                    .map_or((name.into(), "value"), |(head, rest)| (head.into(), rest));
            }
        };
        let topic = entity.topic.as_ref().unwrap_or(&entity.name);
        let parts = topic.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?.1)));
        let key = self.keys.get(trace).map_or("0", String::as_str);
        (parts.map_or_else(|| topic.clone(), |(head, tail)| format!("{head}{key}{tail}")), field)
    }

    fn messages(&self, trace: usize, batch: &RecordBatch) -> VecDeque<Logged> {
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        let fields = batch.schema_ref().fields().iter().skip(1);
        let places: Vec<_> = fields.map(|field| self.place(trace, field.name())).collect();
        let mut bodies = BTreeMap::<_, Value>::new();
        for ((topic, field), samples) in places.iter().zip(&batch.columns()[1..]) {
            for (row, value) in
                values(samples).into_iter().enumerate().filter_map(|(row, value)| Some((row, value?)))
            {
                insert(bodies.entry((times[row], topic)).or_default(), field, value);
            }
        }
        let message = |((time, topic), mut body): ((i64, &String), Value)| {
            if let Timing::Payload { field, unit, .. } = &self.timing {
                // As text, so that no digit is lost on the way.
                let scale = TimeUnit::Seconds.nanos() / unit.unwrap_or(TimeUnit::Seconds).nanos();
                insert(&mut body, field, time::seconds(i128::from(time) * i128::from(scale)).into());
            }
            Logged { time, topic: topic.clone(), payload: body.to_string().into_bytes() }
        };
        bodies.into_iter().map(message).collect()
    }
}

fn values(samples: &dyn Array) -> Vec<Option<Value>> {
    let number = |number: f64| match number {
        _ if number.is_infinite() => Value::from(if number > 0.0 { "Infinity" } else { "-Infinity" }),
        _ if number.fract() == 0.0 && number.abs() < 1e15 => Value::from(number as i64),
        _ => Value::from(number),
    };
    let text = |text: &str| match (cell::boolean(text.as_bytes()), text.parse::<serde_json::Number>()) {
        (Some(truth), _) => Value::from(truth),
        (_, Ok(number)) if number.to_string() == text => Value::from(number),
        _ => Value::from(text),
    };
    match samples.as_primitive_opt::<Float64Type>() {
        Some(numbers) => numbers.iter().map(|sample| sample.map(number)).collect(),
        None => column::texts(samples).map(|sample| Some(sample?.map_or(Value::Null, text))).collect(),
    }
}

/// Puts `value` at a path such as `pose.q[2]`. A part of the path that cannot be nested, because
/// its place is taken or an element before it is absent, stays in the key, which reads the same.
fn insert(mut body: &mut Value, mut path: &str, value: Value) {
    for _ in 0..crate::limits::MAX_NESTING - 2 {
        match path.split_once('.') {
            Some((head, rest)) if body.get(head).is_none_or(Value::is_object) => {
                (body, path) = (&mut body[head], rest)
            }
            _ => break,
        }
    }
    let element = path.strip_suffix(']').and_then(|path| path.rsplit_once('['));
    let Some((list, index)) = element.and_then(|(list, index)| Some((list, index.parse::<usize>().ok()?)))
    else {
        return body[path] = value;
    };
    match body.get_mut(list) {
        None if index == 0 => body[list] = Value::Array(vec![value]),
        Some(Value::Array(elements)) if elements.len() == index => elements.push(value),
        _ => body[path] = value,
    }
}
