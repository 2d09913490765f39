//! The parts of a spec that say where data comes from, and not how it is judged.

use std::path::PathBuf;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use tracegate_vocabulary::Time;
use tracegate_vocabulary::{Entity, Options, TimeUnit};

use super::document::Item;
use super::field::{Field, Table};
use super::keys::{Angles, BROKER, ENTITY, FleetClock, LIVE, TRACE};
use crate::diagnostics::{Problem, quoted};
use crate::formulas::Frame;

/// The `[live]` table.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Live {
    pub time: Option<String>,
    pub time_unit: Option<TimeUnit>,
    pub lateness: Option<Time>,
    pub max_jump: Option<Time>,
    /// Whether every id's trace runs to the fleet's latest time.
    pub shares_clock: bool,
    pub silent_after: Option<Time>,
    pub forget_after: Option<Time>,
    /// The ids that must appear.
    pub expect: Vec<String>,
    pub events_topic: Option<String>,
    pub logs_topic: Option<String>,
    /// The broker of the two topics.
    pub broker: Option<String>,
}

impl Live {
    /// A warning for each key that does nothing without another.
    pub(super) fn idle_keys(&self) -> impl Iterator<Item = String> {
        let (timed, reports) =
            (self.time.is_some(), self.events_topic.is_some() || self.logs_topic.is_some());
        [
            (self.time_unit.is_some() && !timed, "time_unit", "`time`"),
            (self.lateness.is_some() && !timed, "lateness", "`time`"),
            (self.max_jump.is_some() && !timed, "max_jump", "`time`"),
            (self.broker.is_some() && !reports, "broker", "`events_topic` or `logs_topic`"),
        ]
        .into_iter()
        .filter(|(is_idle, ..)| *is_idle)
        .map(|(_, key, needed)| format!("`{key}` under [live] does nothing without {needed}"))
    }
}

#[derive(Default)]
pub(super) struct Inputs {
    pub(super) options: Options,
    pub(super) merge: Vec<(String, PathBuf)>,
    pub(super) sweep: Vec<(String, String)>,
    pub(super) brokers: Vec<(String, String)>,
    broker_names: HashSet<String>,
    pub(super) entities: Vec<(Entity, Frame)>,
    pub(super) live: Live,
}

impl Inputs {
    pub(super) fn read(root: &Table<'_>) -> Self {
        let mut inputs = Self::default();
        if let Some(table) = root.get("trace").and_then(|field| field.table(&[TRACE])) {
            inputs.options = options(&table);
            let file = |field: Field<'_>| Some((field.name.clone(), field.text()?.into()));
            inputs.merge = table.dotted("merge").into_iter().filter_map(file).collect();
        }
        inputs.sweep = root.dotted("sweep").iter().filter_map(axis).collect();
        for field in root.named("brokers") {
            let url = field.table(&[BROKER]).and_then(|table| table.require("url")?.string());
            inputs.broker_names.insert(field.name.clone());
            inputs.brokers.push((field.name, url.unwrap_or_default()));
        }
        let entities = root.named("entities");
        inputs.entities = entities.iter().map(|field| inputs.entity(field)).collect();
        check_topics(entities.iter().zip(inputs.entities.iter().map(|(entity, _)| entity)));
        if let Some(table) = root.get("live").and_then(|field| field.table(&[LIVE])) {
            inputs.live = inputs.live(&table);
        }
        inputs
    }

    fn entity(&self, field: &Field<'_>) -> (Entity, Frame) {
        let mut entity = Entity::default();
        entity.name.clone_from(&field.name);
        let Some(table) = field.table(&[ENTITY]) else { return (entity, Frame::default()) };
        let attributes = table.get("attributes").and_then(|list| list.each(|name| name.string()));
        entity.topic = table.string("topic");
        entity.broker = self.broker(&table);
        entity.attributes = attributes.unwrap_or_default();
        entity.payload = table.choice("payload").unwrap_or_default();
        entity.strict = table.flag("strict");
        if entity.strict && entity.attributes.is_empty() {
            table.fail::<()>(format!("{} is strict, so it needs `attributes`", quoted(&field.path)));
        }
        let columns = |key, fewest, meaning: &str| {
            let field = table.get(key)?;
            let columns = field.each(|column| column.string())?;
            if (fewest..=fewest + 1).contains(&columns.len()) { Some(columns) } else { field.refuse(meaning) }
        };
        let angles = "must name the columns of roll, pitch and yaw, or of a quaternion's x, y, z and w";
        let frame = Frame {
            attributes: entity.attributes.iter().cloned().collect(),
            position: columns("position", 2, "must name the columns of x, y and perhaps z")
                .unwrap_or_default(),
            orientation: columns("orientation", 3, angles).unwrap_or_default(),
            degrees: table.choice("angles") == Some(Angles::Degrees),
        };
        (entity, frame)
    }

    fn broker(&self, table: &Table<'_>) -> Option<String> {
        let field = table.get("broker")?;
        let name = field.text()?;
        if !self.broker_names.contains(name) {
            let known = self.broker_names.iter().map(String::as_str);
            let remedy = "name one of the tables under [brokers]";
            field.diagnostics.unknown(&field.place(), ("broker", name), known, remedy);
        }
        Some(name.into())
    }

    fn live(&self, table: &Table<'_>) -> Live {
        let positive = |key| {
            let field = table.get(key)?;
            let duration = field.clone().duration()?;
            if duration > Time::ZERO { Some(duration) } else { field.refuse("must be more than zero") }
        };
        let mut expect = table.get("expect").and_then(|it| it.each(|id| id.spelling())).unwrap_or_default();
        let mut seen = HashSet::default();
        expect.retain(|id| seen.insert(id.clone()));
        Live {
            silent_after: positive("silent_after"),
            forget_after: positive("forget_after"),
            expect,
            time: table.string("time"),
            time_unit: table.get("time_unit").and_then(time_unit),
            lateness: table.get("lateness").and_then(Field::duration),
            max_jump: table.get("max_jump").and_then(Field::duration),
            shares_clock: table.choice("clock") == Some(FleetClock::Shared),
            events_topic: table.string("events_topic"),
            logs_topic: table.string("logs_topic"),
            broker: self.broker(table),
        }
    }
}

/// Topics are compared only if they have the same letters around their placeholders, so that many
/// entities do not cost the square of their number.
fn check_topics<'a>(entities: impl Iterator<Item = (&'a Field<'a>, &'a Entity)>) {
    let mut alike = HashMap::<String, Vec<Entity>>::default();
    for (field, entity) in entities {
        let Some((head, rest)) = entity.topic.as_ref().and_then(|topic| topic.split_once('{')) else {
            continue;
        };
        let tail = rest.split_once('}').map_or("", |(_, tail)| tail);
        let earlier = alike
            .entry(head.chars().chain(tail.chars()).filter(|c| c.is_alphanumeric()).collect())
            .or_default();
        if let Some(((cause, remedy), topic)) = entity.topic_problem(earlier).zip(field.child("topic")) {
            topic.fail::<()>(Problem::new(cause, remedy));
        }
        if !earlier.iter().any(|other| (&other.topic, &other.broker) == (&entity.topic, &entity.broker)) {
            earlier.push(entity.clone());
        }
    }
}

fn options(table: &Table<'_>) -> Options {
    let mut options = Options::default();
    options.time = table.string("time");
    options.time_unit = table.get("time_unit").and_then(time_unit);
    options.time_format = table.string("time_format");
    options.by = table.string("by");
    options.long = table.get("long").and_then(long);
    options.sort = table.flag("sort");
    options.delimiter = table.get("delimiter").and_then(delimiter);
    options.encoding = table.string("encoding");
    options.time_zone = table.string("time_zone");
    options.ties = table.choice("ties");
    options.join = table.flag("join");
    options.missing =
        table.get("missing").and_then(|it| one_or_list(it, Field::spelling)).unwrap_or_default();
    let max_dropout = table.get("max_dropout").and_then(Field::duration);
    options.max_dropout = max_dropout.map(|it| Duration::from_nanos(it.nanos().unsigned_abs()));
    let directories = table.get("msg_path").and_then(|it| one_or_list(it, Field::string));
    options.msg_path = directories.into_iter().flatten().map(PathBuf::from).collect();
    options.include_late = table.flag("include_late");
    options
}

fn one_or_list<'a>(field: &Field<'a>, read: fn(&Field<'a>) -> Option<String>) -> Option<Vec<String>> {
    match field.item() {
        Item::List(_) => field.each(|element| read(&element)),
        _ => Some(vec![read(field)?]),
    }
}

fn time_unit(field: &Field<'_>) -> Option<TimeUnit> {
    field.text()?.parse().ok().or_else(|| field.refuse("must be `s`, `ms`, `us` or `ns`"))
}

fn long(field: &Field<'_>) -> Option<(String, String)> {
    let columns = match field.item() {
        Item::Text(both) => both.split(',').map(|column| column.trim().into()).collect(),
        _ => field.each(|column| column.string())?,
    };
    let pair = <[String; 2]>::try_from(columns).ok().map(<(_, _)>::from);
    pair.or_else(|| field.refuse("must name two columns: that of the names, and that of the values"))
}

fn delimiter(field: &Field<'_>) -> Option<u8> {
    match field.text()?.as_bytes() {
        b"tab" | b"\\t" => Some(b'\t'),
        b"space" => Some(b' '),
        &[byte] => Some(byte),
        _ => field.refuse("must be one ASCII character, \"tab\" or \"space\""),
    }
}

/// A parameter's values, as `--param` has them.
fn axis(field: &Field<'_>) -> Option<(String, String)> {
    let element = |value: Field<'_>| match value.spelling()? {
        text if text.contains([',', ':']) => value
            .fail(Problem::new("a listed value cannot hold `,` or `:`", "write a range without brackets")),
        text => Some(text),
    };
    let values = match field.item() {
        Item::List(_) => field.one_or_more(element)?.join(","),
        _ => field.spelling()?,
    };
    Some((field.name.clone(), values))
}
