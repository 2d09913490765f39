//! A trace's rows as messages: an object for each topic at each instant.

use std::collections::{BTreeMap, VecDeque};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use serde_json::Value;

use super::body::{encode, insert, values};
use crate::error::{Result, quote};
use crate::messages::Timing;
use crate::messages::log::Logged;
use crate::messages::routes::{SEVERAL, dotted, placeholder};
use crate::tables::is_under;
use crate::{Aside, Encoding, Entity, Event, Input, Options, Reader, Request, TimeUnit, open, time};

/// So many of the traces' warnings are passed on.
const MOST_WARNINGS: usize = 20;

pub(super) struct Rows {
    reader: Reader,
    entities: Vec<Entity>,
    /// The log's own topics, each after the name that it gives its signals.
    topics: Vec<(String, String)>,
    timing: Timing,
    separator: char,
    /// By trace.
    keys: Vec<String>,
    /// By trace: the samples that were replaced at their instants, until the rows of those come.
    /// They are published too, each ahead of the one that replaced it.
    replaced: BTreeMap<usize, VecDeque<Logged>>,
    ready: VecDeque<Logged>,
}

impl Rows {
    pub(super) fn open(
        input: &Input,
        options: &Options,
        entities: &[Entity],
        timing: &Timing,
        separator: char,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut request = Request { entities: entities.to_vec(), ..Request::default() };
        let (mut keys, mut topics) = (BTreeMap::new(), Vec::new());
        // A trace's key and topics come only with its end.
        for event in open(input, options, &request)? {
            if let Event::End { trace, summary } = event? {
                keys.extend(summary.key.map(|key| (trace, key)));
                topics.extend(summary.topics.into_iter().map(|topic| (dotted(&topic), topic)));
            }
        }
        request.prefixes.push(String::new());
        let rows = Self {
            reader: open(input, options, &request)?,
            entities: entities.to_vec(),
            topics,
            timing: timing.clone(),
            separator,
            keys: keys.into_values().collect(),
            replaced: BTreeMap::new(),
            ready: VecDeque::new(),
        };
        warnings.extend(rows.muddle());
        Ok(rows)
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.keys.len() <= 1
    }

    /// Why a listener could not tell the traces apart again.
    fn muddle(&self) -> Option<String> {
        let topics = self.entities.iter().flat_map(|entity| &entity.topic);
        let fleets: Vec<_> = topics.filter_map(|topic| Some((topic, placeholder(topic)?.1))).collect();
        if fleets.is_empty() && self.keys.len() > 1 {
            return Some(format!(
                "Its {} traces were published on the same topics; give an entity a topic such as \
                 `robots.{{id}}.pose` to keep them apart.",
                self.keys.len()
            ));
        }
        let (topic, _) = fleets.into_iter().find(|(_, name)| !name.ends_with(SEVERAL))?;
        let is_dotted = !self.spelt(topic, "").contains('/');
        let key = self.keys.iter().find(|key| key.contains('/') || (is_dotted && key.contains('.')))?;
        Some(format!(
            "The id {} has several segments, so a listener on {} will not see it; write the placeholder as \
             `{{id...}}`.",
            quote(key),
            quote(topic)
        ))
    }

    pub(super) fn next(&mut self, warnings: &mut Vec<String>) -> Result<Option<Logged>> {
        while self.ready.is_empty() {
            match self.reader.next().transpose()? {
                None => break,
                Some(Event::Rows { trace, batch }) => {
                    let (last, mut ready) = (times(&batch)[batch.num_rows() - 1], Vec::new());
                    if let Some(replaced) = self.replaced.get_mut(&trace) {
                        ready.extend(replaced.drain(..replaced.partition_point(|it| it.time <= last)));
                    }
                    ready.extend(self.messages(trace, &batch));
                    ready.sort_by_key(|message| message.time);
                    self.ready = ready.into();
                }
                Some(Event::Aside { trace, aside: Aside::Replaced(batch) }) => {
                    let messages = self.messages(trace, &batch);
                    self.replaced.entry(trace).or_default().extend(messages);
                }
                // A gap's signals are unknown in the rows, or else a warning tells of it.
                Some(Event::Aside { .. }) => {}
                Some(Event::End { summary, .. }) => {
                    let new: Vec<_> =
                        summary.warnings.into_iter().filter(|it| !warnings.contains(it)).collect();
                    warnings.extend(new.into_iter().take(MOST_WARNINGS.saturating_sub(warnings.len())));
                }
            }
        }
        Ok(self.ready.pop_front())
    }

    /// An entity's topic as the broker spells it, with `key` for its placeholder.
    fn spelt(&self, topic: &str, key: &str) -> String {
        let (head, key, tail) =
            placeholder(topic).map_or((topic, "", ""), |(head, _, tail)| (head, key, tail));
        let separator = if topic.contains('/') { '.' } else { self.separator }.to_string();
        head.replace('.', &separator) + key + &tail.replace('.', &separator)
    }

    /// The topic of the signal `name`, how its payloads are written, and the signal's field in them.
    fn place<'a>(&self, trace: usize, name: &'a str) -> (String, Encoding, &'a str) {
        let is_above = |prefix: &str| name != prefix && is_under(name, prefix);
        let field = |prefix: &str| name[prefix.len()..].trim_start_matches('.');
        let topic =
            self.topics.iter().filter(|(prefix, _)| is_above(prefix)).max_by_key(|(prefix, _)| prefix.len());
        let above = self.entities.iter().filter(|entity| is_above(&entity.name));
        let (entity, field) = match (topic, above.max_by_key(|entity| entity.name.len()), &self.entities[..])
        {
            (Some((prefix, topic)), entity, _) => {
                return (
                    topic.clone(),
                    entity.map_or(Encoding::Json, |entity| entity.payload),
                    field(prefix),
                );
            }
            (None, Some(entity), _) => (entity, field(&entity.name)),
            (None, None, [only]) => (only, name),
            (None, None, _) => {
                let (topic, field) = name.split_once('.').unwrap_or((name, "value"));
                return (topic.into(), Encoding::Json, field);
            }
        };
        let key = self.keys.get(trace).map_or("0", String::as_str);
        (self.spelt(entity.topic.as_ref().unwrap_or(&entity.name), key), entity.payload, field)
    }

    fn messages(&self, trace: usize, batch: &RecordBatch) -> Vec<Logged> {
        let fields = batch.schema_ref().fields().iter().skip(1);
        let places: Vec<_> = fields.map(|field| self.place(trace, field.name())).collect();
        let mut bodies = BTreeMap::<_, (Encoding, Value)>::new();
        for ((topic, encoding, field), samples) in places.iter().zip(&batch.columns()[1..]) {
            for (row, value) in
                values(samples).into_iter().enumerate().filter_map(|(row, value)| Some((row, value?)))
            {
                insert(&mut bodies.entry((row, topic)).or_insert((*encoding, Value::Null)).1, field, value);
            }
        }
        let message = |((row, topic), (encoding, mut body)): ((usize, &String), (Encoding, Value))| {
            let time = times(batch)[row];
            // A stamp with fields of its own, as a ROS header has, is there already.
            if let Timing::Payload { field, unit, .. } = &self.timing
                && !field.split('.').fold(&body, |body, name| &body[name]).is_object()
            {
                // As text, so that no digit is lost on the way.
                let scale = TimeUnit::Seconds.nanos() / unit.unwrap_or(TimeUnit::Seconds).nanos();
                insert(&mut body, field, time::seconds(i128::from(time) * i128::from(scale)).into());
            }
            Logged { time, topic: topic.clone(), payload: encode(&body, encoding) }
        };
        bodies.into_iter().map(message).collect()
    }
}

fn times(batch: &RecordBatch) -> &[i64] {
    batch.column(0).as_primitive::<Int64Type>().values()
}
