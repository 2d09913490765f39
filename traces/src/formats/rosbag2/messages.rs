//! The tables of a `.db3` file: `topics`, `messages` and, since ROS 2 Iron, `message_definitions`.

use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;

use super::index::Index;
use super::sqlite::{Cell, Database, FORMAT, Leaves, Row, Value, damaged};
use crate::Problem;
use crate::error::Result;
use crate::formats::bag::{Catalog, Channel, Container, Description, Message, Scan, Sink, Window};
use crate::formats::schemas::Schema;

/// Each table's name, and its first columns.
const TOPICS: [&str; 5] = ["topics", "id", "name", "type", "serialization_format"];
const DEFINITIONS: [&str; 5] =
    ["message_definitions", "id", "topic_type", "encoding", "encoded_message_definition"];
const MESSAGES: [&str; 5] = ["messages", "id", "topic_id", "timestamp", "data"];

/// Whether a SQLite file is a bag. After a crash, even its tables may be only in its write-ahead log.
/// It cannot be told of one whose list of tables is damaged.
pub(super) fn is_in(mut file: Window) -> Option<bool> {
    let mut is_bag = || -> Result<bool> {
        let mut database = Database::open(&mut file, None)?;
        let tables = database.rows(&mut file, 1)?;
        Ok(root(&tables, &TOPICS).is_some() || tables.is_empty() && database.has_log)
    };
    is_bag().ok()
}

/// The first page of a table, if it is there with these columns.
fn root(tables: &[Row], [name, columns @ ..]: &[&str; 5]) -> Option<u32> {
    let table = tables.iter().find(|row| row.text(0) == "table" && row.text(1) == *name)?;
    let statement = table.text(4);
    let declared =
        statement.split_once('(')?.1.split(',').filter_map(|column| column.split_whitespace().next());
    let declared = declared.map(|name| name.trim_matches(['"', '`', '[', ']']));
    declared.take(columns.len()).eq(columns.iter().copied()).then_some(table.whole(3)?.try_into().ok()?)
}

struct Messages {
    database: Database,
    channels: HashMap<i64, Channel>,
    stretches: Vec<Leaves>,
}

/// A message's channel, its time, and where in its row its data is.
#[inline(always)]
pub(super) fn header(
    cell: &Cell<'_>,
    channels: &HashMap<i64, Channel>,
) -> Result<(Channel, i64, Range<u64>), Problem> {
    let (topic, time, data) = cell.usual_message().map_or_else(|| any_header(cell), Ok)?;
    Ok((*channels.get(&topic).ok_or_else(|| damaged(cell.offset, "a message has no topic"))?, time, data))
}

fn any_header(cell: &Cell<'_>) -> Result<(i64, i64, Range<u64>), Problem> {
    match cell.columns()? {
        [_, Value::Whole(topic), Value::Whole(time), Value::Bytes((start, end))] => {
            Ok((topic, time, start..end))
        }
        _ => Err(damaged(cell.offset, "a message lacks its topic, its time or its data")),
    }
}

pub(crate) fn scan(file: &mut Window, path: &Path, catalog: &mut Catalog, threads: usize) -> Result<Scan> {
    let mut database = Database::open(file, Some(path))?;
    let tables = database.rows(file, 1)?;
    let mut rows = |table| root(&tables, table).map_or(Ok(Vec::new()), |root| database.rows(file, root));
    let (topics, definitions) = (rows(&TOPICS)?, rows(&DEFINITIONS)?);
    let definitions: HashMap<_, _> = definitions.iter().map(|row| (row.text(1), row)).collect();
    let channel = |topic: &Row| {
        let name = topic.text(2);
        // A service's events are defined under the name of the service.
        let found = definitions.get(&name).or_else(|| definitions.get(name.strip_suffix("_Event")?));
        let (language, text) = found.map(|row| (row.text(2), row.text(3).into_bytes())).unwrap_or_default();
        let schema = catalog.share(Schema { name, language, text });
        (topic.id, catalog.add(Description { topic: topic.text(1), encoding: topic.text(3), schema }))
    };
    let channels: HashMap<_, _> = topics.iter().map(channel).collect();
    let Index { places, stretches, counts, .. } =
        match root(&tables, &MESSAGES).filter(|_| root(&tables, &TOPICS).is_some()) {
            Some(root) => Index::of((&mut database, file), root, &channels, threads)?,
            None if tables.is_empty() || database.is_cut() => Index::default(),
            None => Err(Problem::Unsupported("is SQLite, but lacks the tables of a ROS 2 bag".to_owned()))?,
        };
    let cut = (database.is_cut() || database.is_unfinished || tables.is_empty()).then_some(file.size);
    database.close();
    let container = Box::new(Messages { database, channels, stretches: places });
    let counts = counts.into_iter().enumerate().filter(|&(_, count)| count > 0).collect();
    Ok(Scan { format: FORMAT, container, stretches, counts, cut })
}

impl Container for Messages {
    fn read(&mut self, stretch: usize, file: &mut Window, sink: &mut Sink<'_>) -> Result<()> {
        self.database.cells(file, &self.stretches[stretch], |cell, rest| {
            let (channel, time, data) = header(cell, &self.channels)?;
            let message = Message { channel, log_time: Some(time), publish_time: None, offset: cell.offset };
            sink.put_with(message, data.end - data.start, |payloads| rest.append(cell, data, payloads))
        })
    }

    fn copy(&self) -> Option<Box<dyn Container>> {
        let (channels, stretches) = (self.channels.clone(), self.stretches.clone());
        Some(Box::new(Self { database: self.database.copy()?, channels, stretches }))
    }
}
