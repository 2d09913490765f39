use std::fs;

use super::*;
use crate::messages::{Receipt, Timing};
use crate::{Error, TimeUnit};

const MINUTE: i64 = 60_000_000_000;

/// One of each kind, over enough time for several parts.
fn entries() -> Vec<Entry<'static>> {
    let message = Message::new("lab/pump", br#"{"t": 1, "flow": NaN}"#);
    let all = [
        What::Start,
        What::Message(Message { retained: true, ..message }),
        What::Garbled(b"\xff"),
        What::Outage { cause: "gone", heard: 12 * MINUTE - 1 },
        What::Restored,
        What::Message(Message { late: true, ..message }),
        What::Message(message),
        What::Stop,
    ];
    all.into_iter()
        .zip(0..)
        .map(|(what, step)| Entry { arrival: step * 4 * MINUTE, broker: "lab", what })
        .collect()
}

fn record(directory: &Path, entries: &[Entry<'_>]) -> Recorder {
    let timing = Timing::Payload {
        field: "t".into(),
        unit: Some(TimeUnit::Millis),
        lateness: 5,
        max_jump: None,
        is_shared: false,
    };
    let mut recorder = Recorder::create(directory, &timing).unwrap();
    for entry in entries {
        let late = matches!(entry.what, What::Message(message) if message.late);
        recorder.append(entry, &Receipt { late, ..Receipt::default() });
        recorder.commit().unwrap();
    }
    recorder
}

fn read(directory: &Path) -> Result<Vec<String>, Error> {
    let (mut recording, mut seen) = (Recording::open(directory)?, Vec::new());
    while recording.read(|entry| {
        seen.push(format!("{entry:?}"));
        Ok::<_, Error>(())
    })? {}
    Ok(seen)
}

fn shown(entries: &[Entry<'_>]) -> Vec<String> {
    entries.iter().map(|entry| format!("{entry:?}")).collect()
}

#[test]
fn a_finished_recording_is_all_parquet_and_is_never_overwritten() {
    let directory = tempfile::tempdir().unwrap();
    record(directory.path(), &entries()).finish().unwrap();
    let mut names: Vec<_> = fs::read_dir(&directory).unwrap().map(|file| file.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(
        names,
        ["_recording.json", "part-000000.parquet", "part-000001.parquet", "part-000002.parquet"]
    );
    assert!(matches!(Recorder::create(directory.path(), &Timing::Arrival), Err(WriteError::Occupied(_))));
    assert_eq!(read(directory.path()).unwrap(), shown(&entries()));

    fs::remove_file(part_path(directory.path(), 1)).unwrap();
    assert!(read(directory.path()).unwrap_err().to_string().contains("part 1"));
}

#[test]
fn a_journal_cut_anywhere_gives_its_whole_records() {
    let (directory, entries) = (tempfile::tempdir().unwrap(), &entries()[..3]);
    drop(record(directory.path(), entries));
    let journal = journal_path(directory.path(), 0);
    let bytes = fs::read(&journal).unwrap();
    let mut counts = Vec::new();
    for length in 0..=bytes.len() {
        fs::write(&journal, &bytes[..length]).unwrap();
        let seen = read(directory.path()).unwrap();
        assert_eq!(seen, shown(&entries[..seen.len()]));
        counts.push(seen.len());
    }
    counts.dedup();
    assert_eq!(counts, [0, 1, 2, 3]);
}

#[test]
fn only_a_last_tick_is_folded() {
    let directory = tempfile::tempdir().unwrap();
    let entries =
        [(0, What::Start), (1, What::Clock), (2, What::Restored), (3, What::Clock), (4, What::Clock)];
    let entries = entries.map(|(arrival, what)| Entry { arrival, broker: "", what });
    record(directory.path(), &entries).finish().unwrap();
    assert_eq!(read(directory.path()).unwrap(), shown(&[entries[0], entries[2], entries[4]]));
}

#[test]
fn a_part_that_cannot_be_folded_is_an_error_and_keeps_its_journal() {
    let directory = tempfile::tempdir().unwrap();
    let recorder = record(directory.path(), &entries()[..2]);
    fs::create_dir(journal_path(directory.path(), 0).with_extension("partial")).unwrap();
    assert!(matches!(recorder.finish(), Err(WriteError::Io(..))));
    assert_eq!(read(directory.path()).unwrap(), shown(&entries()[..2]));
}

/// Two Parquet parts and a journal, as a killed run leaves them.
#[test]
fn version_1_stays_readable_and_a_later_one_is_refused() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/recording-v1");
    assert_eq!(read(&fixture).unwrap(), shown(&entries()));
    let timing = Timing::Payload {
        field: "t".into(),
        unit: Some(TimeUnit::Millis),
        lateness: 5,
        max_jump: None,
        is_shared: false,
    };
    assert_eq!(manifest::read(&fixture).unwrap(), (timing, None));

    let directory = tempfile::tempdir().unwrap();
    fs::write(manifest::path(directory.path()), r#"{"version": 3}"#).unwrap();
    assert!(read(directory.path()).unwrap_err().to_string().contains("version 3"));
}
