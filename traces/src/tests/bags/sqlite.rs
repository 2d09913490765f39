//! `.db3` files, as SQLite itself writes them.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use rusqlite::{Connection, params};

use super::*;

/// The topics `/t` and `/camera`, as they are before ROS 2 Iron.
fn create(path: &Path, pragmas: &str) -> Connection {
    let database = Connection::open(path).unwrap();
    let tables = "PRAGMA synchronous = OFF;
        CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL, serialization_format TEXT NOT NULL);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL, data BLOB NOT NULL);
        CREATE INDEX timestamp_idx ON messages (timestamp ASC);
        INSERT INTO topics VALUES (1, '/t', 'std_msgs/msg/Float64', 'cdr'), (2, '/camera', 'std_msgs/msg/String', 'cdr');";
    database.execute_batch(&[pragmas, tables].concat()).unwrap();
    database
}

fn insert(database: &Connection, messages: impl Iterator<Item = (i64, u64, Vec<u8>)>) {
    database.execute_batch("BEGIN").unwrap();
    let mut statement = database.prepare("INSERT INTO messages VALUES (NULL, ?, ?, ?)").unwrap();
    for (topic, seconds, data) in messages {
        statement.execute(params![topic, (seconds * SECOND) as i64, data]).unwrap();
    }
    database.execute_batch("COMMIT").unwrap();
}

fn written(page_size: u32, fill: impl FnOnce(&Connection)) -> Vec<u8> {
    let file = file([]);
    fill(&create(file.path(), &format!("PRAGMA page_size = {page_size};")));
    fs::read(file.path()).unwrap()
}

fn floats(seconds: impl Iterator<Item = u64>) -> impl Iterator<Item = (i64, u64, Vec<u8>)> {
    seconds.map(|time| (1, time, float64(time)))
}

/// A file in which `t.data` is the time, at these seconds.
pub(super) fn db3(seconds: impl Iterator<Item = u64>) -> Vec<u8> {
    written(512, |database| insert(database, floats(seconds)))
}

fn string(text: &str) -> Vec<u8> {
    [&[0, 1, 0, 0], &(text.len() as u32 + 1).to_le_bytes(), text.as_bytes(), &[0]].concat()
}

#[test]
fn a_deep_tree_is_read_in_order_of_time_without_its_deleted_rows() {
    assert!(rows(db3(0..5_000), &["t.data"]) == ramp_rows(0..5_000));
    let bytes = written(512, |database| {
        insert(database, floats((0..5_000).map(|index| index * 7 % 5_000)));
        database.execute_batch("DELETE FROM messages WHERE timestamp / 1000000000 % 3 = 1").unwrap();
    });
    assert!(rows(bytes, &["t.data"]) == ramp_rows((0..5_000).filter(|time| time % 3 != 1)));
}

#[test]
fn rows_of_every_length_are_read_whole() {
    for (page_size, lengths) in [(512, 440..1_100), (4_096, 4_030..4_080), (65_536, 65_470..65_500)] {
        let text =
            |length: u64| String::from_iter((0..length).map(|index| char::from(b'a' + (index % 23) as u8)));
        let bytes = written(page_size, |database| {
            insert(database, lengths.clone().map(|length| (2, length, string(&text(length)))))
        });
        assert!(
            rows(bytes, &["camera.data$"])
                == Vec::from_iter(lengths.map(|length| format!("{length} {}", text(length))))
        );
    }
}

#[test]
fn messages_that_are_each_compressed_are_read() {
    let packed =
        floats(1..4).map(|(topic, time, data)| (topic, time, zstd::encode_all(&data[..], 1).unwrap()));
    assert_eq!(rows(written(512, |database| insert(database, packed)), &["t.data"]), ramp_rows(1..4));
}

#[test]
fn a_file_cut_short_is_read_as_far_as_it_goes() {
    assert_read_when_cut(&db3(1..200), 211, 150);
    let bytes = written(512, |database| {
        insert(
            database,
            (1..30).flat_map(|time| [(1, time, float64(time)), (2, time, string(&"x".repeat(1_500)))]),
        );
    });
    assert_read_when_cut(&bytes, 1_001, 25);
    let trace = only(&bytes[..bytes.len() / 2], &["camera.data$"]);
    assert!(trace.rows.len() > 10 && trace.rows.iter().all(|row| row.len() > 1_500));
}

#[test]
fn a_damaged_list_of_tables_is_named_as_damage() {
    let mut bytes = db3(1..3);
    bytes[100] = 0;
    refuses(bytes, &["t.data"], &["SQLite", "at byte"]);
}

/// A file and its write-ahead log, which has three transactions.
static CRASHED: LazyLock<(Vec<u8>, Vec<u8>)> = LazyLock::new(|| {
    let root = TempDir::new().unwrap();
    let [path, log] = ["run_0.db3", "run_0.db3-wal"].map(|name| root.path().join(name));
    let database = create(&path, "PRAGMA journal_mode = WAL;");
    [1..100, 100..200, 200..300].into_iter().for_each(|seconds| insert(&database, floats(seconds)));
    (fs::read(&path).unwrap(), fs::read(log).unwrap())
});

fn crashed(log: &[u8]) -> Result<Vec<Trace>, String> {
    let copy = directory(&[("run_0.db3", &CRASHED.0[..]), ("run_0.db3-wal", log)]);
    let traces =
        read(&Input::file(copy.path().join("run_0.db3")), &Options::default(), &request(&["t.data"]));
    assert_eq!(fs::read_dir(&copy).unwrap().count(), 2);
    traces
}

#[test]
fn the_log_that_a_crash_leaves_is_read_and_left_as_it_is() {
    let log = &CRASHED.1;
    assert_eq!(crashed(log).unwrap()[0].rows, ramp_rows(1..300));
    let torn = crashed(&log[..log.len() - 10]).unwrap().remove(0);
    assert_eq!(torn.rows, ramp_rows(1..200));
    assert_warns(&torn, &["cut short"]);
    let mut damaged = log.clone();
    damaged[log.len() / 2] ^= 1;
    assert_refused(crashed(&damaged), &["run_0.db3-wal", "at byte", "checksum"]);
}

static SMALL: LazyLock<Vec<u8>> = LazyLock::new(|| db3(1..60));

proptest! {
    #![proptest_config(seeded(300))]

    /// SQLite has no checksums, so a value may change, and a message may move to the other topic.
    #[test]
    fn damage_never_loses_a_page_or_a_row_in_silence(changes in changes()) {
        let mut bytes = SMALL.clone();
        change(&mut bytes, &changes);
        let moved = changes.iter().filter(|(_, byte)| *byte == 2).count() as u64;
        if let Some(trace) = unremarked(&bytes) {
            prop_assert!(trace.summary.rows + moved >= 59);
        }
    }

    /// Half of the cases change the header of the log or of one of its frames.
    #[test]
    fn damage_to_the_log_never_loses_a_row_in_silence(frame: Option<Index>, changes in changes()) {
        const FRAME: usize = 24 + 4_096;
        let mut log = CRASHED.1.clone();
        let header = frame.map(|frame| frame.index(log.len() / FRAME) * FRAME).map(|at| at..at + 56);
        change(&mut log[header.unwrap_or(0..CRASHED.1.len())], &changes);
        if let Ok([trace]) = crashed(&log).as_deref() {
            prop_assert!(trace.rows == ramp_rows(1..300) || !trace.summary.warnings.is_empty());
        }
    }
}
