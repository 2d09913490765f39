//! Writes messages as robots' logs, from each format's specification and with none of its reader's code.
//!
//! A format with definitions needs every field in every message.

use std::fs;
use std::path::Path;

use super::{ENTITIES, Said, Type, json, type_of};

pub(super) fn json_lines(messages: &[Said]) -> Vec<u8> {
    let line = |Said { time, entity, fields }: &Said| {
        format!("{{\"time_ns\": {time}, \"topic\": \"{entity}\", \"payload\": {}}}\n", json(fields))
    };
    messages.iter().map(line).collect::<String>().into()
}

/// Each message has its time in `at`, and is logged a while after it, out of order.
pub(super) fn stamped(messages: &[Said]) -> Vec<Said> {
    let stamp = |said: &Said| {
        let delay = 70_000_000 * position(said.entity) as i64;
        let fields = [&said.fields[..], &[("at", said.time.to_string())]].concat();
        Said { time: said.time + delay, fields, ..*said }
    };
    let mut stamped = Vec::from_iter(messages.iter().map(stamp));
    stamped.sort_by_key(|said| said.time);
    stamped
}

fn position(entity: &str) -> usize {
    ENTITIES.iter().position(|known| *known == entity).unwrap()
}

/// The first message of each entity that has one.
fn firsts(messages: &[Said]) -> impl Iterator<Item = &Said> {
    ENTITIES.into_iter().filter_map(|entity| messages.iter().find(|said| said.entity == entity))
}

fn sized(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&(bytes.as_ref().len() as u32).to_le_bytes(), bytes.as_ref()].concat()
}

fn padded(text: &str, size: usize) -> Vec<u8> {
    text.bytes().chain(std::iter::repeat(0)).take(size).collect()
}

/// The fields, little-endian and with no padding.
fn packed(said: &Said, text: impl Fn(&str) -> Vec<u8>) -> Vec<u8> {
    let value = |(name, cell): &(&str, String)| match type_of(name) {
        Type::Number => cell.parse::<f64>().unwrap().to_le_bytes().to_vec(),
        Type::Boolean => vec![u8::from(cell == "true")],
        Type::Text => text(cell),
    };
    said.fields.iter().flat_map(value).collect()
}

/// The type and name of each member of a message, and of each type that is nested in it.
/// `types` are the words for a number, a Boolean and text.
fn members(said: &Said, types: [&str; 3]) -> Vec<(String, Vec<(String, &'static str)>)> {
    let mut all = vec![(said.entity.to_uppercase(), Vec::new())];
    for &(name, _) in &said.fields {
        let kind = types[type_of(name) as usize].to_owned();
        let Some((head, rest)) = name.split_once('.') else {
            all[0].1.push((kind, name));
            continue;
        };
        let nested = format!("{}{head}", all[0].0);
        if all.last().unwrap().0 != nested {
            all[0].1.push((nested.clone(), head));
            all.push((nested, Vec::new()));
        }
        all.last_mut().unwrap().1.push((kind, rest));
    }
    all
}

fn ros_definition(said: &Said) -> String {
    let types =
        members(said, ["float64", "bool", "string"]).into_iter().enumerate().map(|(at, (name, members))| {
            let lines: String = members.iter().map(|(kind, name)| format!("{kind} {name}\n")).collect();
            if at == 0 { lines } else { format!("{}\nMSG: lab/{name}\n{lines}", "=".repeat(80)) }
        });
    types.collect()
}

fn cdr(said: &Said) -> Vec<u8> {
    let mut body = Vec::new();
    for field in &said.fields {
        let alignment = [8, 1, 4][type_of(field.0) as usize];
        body.resize(body.len().next_multiple_of(alignment), 0);
        body.extend(packed(&Said { fields: vec![field.clone()], ..*said }, |text| {
            sized(format!("{text}\0"))
        }));
    }
    [&[0, 1, 0, 0], &body[..]].concat()
}

/// How the payloads of an MCAP file are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Payloads {
    Json,
    Cdr,
    Ros1,
}

/// With a chunk for every few messages, and no summary.
pub(super) fn mcap(messages: &[Said], payloads: Payloads) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x89MCAP0\r\n";
    let record = |code: u8, parts: &[&[u8]]| {
        [&[code][..], &(parts.concat().len() as u64).to_le_bytes(), &parts.concat()].concat()
    };
    let id = |said: &Said| (position(said.entity) as u16 + 1).to_le_bytes();
    let mut file = [MAGIC, &record(1, &[&sized(""), &sized("")])].concat();
    for said in firsts(messages) {
        let (encoding, language, package) = match payloads {
            Payloads::Json => ("json", "jsonschema", ""),
            Payloads::Cdr => ("cdr", "ros2msg", "lab/msg/"),
            Payloads::Ros1 => ("ros1", "ros1msg", "lab/"),
        };
        let definition = if payloads == Payloads::Json { "{}".into() } else { ros_definition(said) };
        let (name, topic) = (format!("{package}{}", said.entity.to_uppercase()), format!("/{}", said.entity));
        file.extend(record(3, &[&id(said), &sized(name), &sized(language), &sized(definition)]));
        file.extend(record(4, &[&id(said), &id(said), &sized(topic), &sized(encoding), &sized("")]));
    }
    for chunk in messages.chunks(7) {
        let records = chunk.iter().flat_map(|said| {
            let payload = match payloads {
                Payloads::Json => json(&said.fields).into(),
                Payloads::Cdr => cdr(said),
                Payloads::Ros1 => packed(said, |text| sized(text)),
            };
            record(5, &[&id(said), &[0; 4], &said.time.to_le_bytes(), &said.time.to_le_bytes(), &payload])
        });
        let records = Vec::from_iter(records);
        let [first, last] = [&chunk[0], &chunk[chunk.len() - 1]].map(|said| said.time.to_le_bytes());
        let size = (records.len() as u64).to_le_bytes();
        file.extend(record(6, &[&first, &last, &size, &[0; 4], &sized(""), &size, &records]));
    }
    [&file, &record(15, &[&[0; 4]]), &record(2, &[&[0; 20]]), MAGIC].concat()
}

fn sqlite(path: &Path, messages: &[Said]) {
    let database = rusqlite::Connection::open(path).unwrap();
    let tables = "PRAGMA synchronous = OFF; BEGIN;
        CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT,
            offered_qos_profiles TEXT, type_description_hash TEXT);
        CREATE TABLE message_definitions(id INTEGER PRIMARY KEY, topic_type TEXT, encoding TEXT,
            encoded_message_definition TEXT, type_description_hash TEXT);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
        CREATE INDEX timestamp_idx ON messages (timestamp ASC);";
    database.execute_batch(tables).unwrap();
    let id = |said: &Said| position(said.entity) as i64 + 1;
    for said in firsts(messages) {
        let name = format!("lab/msg/{}", said.entity.to_uppercase());
        let topic = (id(said), format!("/{}", said.entity), &name);
        database.execute("INSERT INTO topics VALUES (?, ?, ?, 'cdr', '', '')", topic).unwrap();
        let insert = "INSERT INTO message_definitions VALUES (NULL, ?, 'ros2msg', ?, '')";
        database.execute(insert, (&name, ros_definition(said))).unwrap();
    }
    for said in messages {
        database
            .execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (id(said), said.time, cdr(said)))
            .unwrap();
    }
    database.execute_batch("COMMIT").unwrap();
}

/// A directory whose files' order is not that of their names. With no `payloads`, they are SQLite.
pub(super) fn rosbag2(directory: &Path, parts: &[&[Said]], payloads: Option<Payloads>) {
    fs::create_dir(directory).unwrap();
    let (storage, extension) = if payloads.is_some() { ("mcap", "mcap") } else { ("sqlite3", "db3") };
    let mut metadata = format!(
        "rosbag2_bagfile_information:\n  version: 5\n  storage_identifier: {storage}\n  message_count: {}\n  \
         compression_format: \"\"\n  compression_mode: \"\"\n  relative_file_paths:\n",
        parts.concat().len()
    );
    for (part, number) in parts.iter().zip(9..) {
        let name = format!("bag_{number}.{extension}");
        match payloads {
            Some(payloads) => fs::write(directory.join(&name), mcap(part, payloads)).unwrap(),
            None => sqlite(&directory.join(&name), part),
        }
        metadata += &format!("    - {name}\n");
    }
    fs::write(directory.join("metadata.yaml"), metadata).unwrap();
}

/// With no index, as a recorder that was killed leaves it.
pub(super) fn ros1_bag(messages: &[Said]) -> Vec<u8> {
    let header = |fields: &[(&str, &[u8])]| -> Vec<u8> {
        fields.iter().flat_map(|(name, value)| sized([name.as_bytes(), b"=", value].concat())).collect()
    };
    let record = |fields: &[(&str, &[u8])], data: &[u8]| [sized(header(fields)), sized(data)].concat();
    let id = |said: &Said| (position(said.entity) as u32).to_le_bytes();
    let counts: [(_, &[u8]); 4] =
        [("op", &[3]), ("index_pos", &[0; 8]), ("conn_count", &[0; 4]), ("chunk_count", &[0; 4])];
    let (mut file, mut known) =
        ([&b"#ROSBAG V2.0\n"[..], &record(&counts, &[b' '; 4019])].concat(), Vec::new());
    for chunk in messages.chunks(7) {
        let mut records = Vec::new();
        for said in chunk {
            if !known.contains(&said.entity) {
                known.push(said.entity);
                let (topic, name) =
                    (format!("/{}", said.entity), format!("lab/{}", said.entity.to_uppercase()));
                let (topic, definition) = (("topic", topic.as_bytes()), ros_definition(said));
                let about = [
                    topic,
                    ("type", name.as_bytes()),
                    ("md5sum", b"*"),
                    ("message_definition", definition.as_bytes()),
                ];
                records.extend(record(&[("op", &[7]), ("conn", &id(said)), topic], &header(&about)));
            }
            let time = [said.time / 1_000_000_000, said.time % 1_000_000_000]
                .map(|part| (part as u32).to_le_bytes());
            let fields: [(_, &[u8]); 3] = [("op", &[2]), ("conn", &id(said)), ("time", &time.concat())];
            records.extend(record(&fields, &packed(said, |text| sized(text))));
        }
        let size = (records.len() as u32).to_le_bytes();
        file.extend(record(&[("op", &[5]), ("compression", b"none"), ("size", &size)], &records));
    }
    file
}

/// Its times are microseconds.
pub(super) fn ulog(messages: &[Said]) -> Vec<u8> {
    let record = |code: u8, parts: &[&[u8]]| {
        [&(parts.concat().len() as u16).to_le_bytes()[..], &[code], &parts.concat()].concat()
    };
    let micros = |said: &Said| (said.time / 1000).to_le_bytes();
    let id = |said: &Said| (position(said.entity) as u16).to_le_bytes();
    let mut file = [&b"ULog\x01\x12\x35\x01"[..], &micros(&messages[0]), &record(b'B', &[&[0; 40]])].concat();
    for said in firsts(messages) {
        for (at, (name, members)) in members(said, ["double", "bool", "char[8]"]).iter().enumerate() {
            let head =
                if at == 0 { format!("{}:uint64_t timestamp;", said.entity) } else { format!("{name}:") };
            let members: String = members.iter().map(|(kind, name)| format!("{kind} {name};")).collect();
            file.extend(record(b'F', &[head.as_bytes(), members.as_bytes()]));
        }
    }
    file.extend(firsts(messages).flat_map(|said| record(b'A', &[&[0], &id(said), said.entity.as_bytes()])));
    for said in messages {
        file.extend(record(b'D', &[&id(said), &micros(said), &packed(said, |text| padded(text, 8))]));
    }
    file
}

/// Its times are microseconds.
pub(super) fn dataflash(messages: &[Said]) -> Vec<u8> {
    let record = |said: &Said| {
        let head = [0xa3, 0x95, position(said.entity) as u8 + 1];
        [&head[..], &(said.time / 1000).to_le_bytes(), &packed(said, |text| padded(text, 16))].concat()
    };
    let format = |id: u8, size: usize, name: &str, types: &str, labels: &str| {
        [vec![0xa3, 0x95, 0x80, id, size as u8], padded(name, 4), padded(types, 16), padded(labels, 64)]
            .concat()
    };
    let mut file = format(0x80, 89, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns");
    for said in firsts(messages) {
        let types: String =
            said.fields.iter().map(|(name, _)| ['d', 'B', 'N'][type_of(name) as usize]).collect();
        let labels: String = said.fields.iter().map(|(name, _)| format!(",{name}")).collect();
        let first = record(said);
        file.extend(format(
            first[2],
            first.len(),
            said.entity,
            &format!("Q{types}"),
            &format!("TimeUS{labels}"),
        ));
    }
    file.extend(messages.iter().flat_map(record));
    file
}
