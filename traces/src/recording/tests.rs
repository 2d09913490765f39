use std::fs;

use super::*;
use crate::messages::{Receipt, Timing};
use crate::{Error, Event, Input, Options, Request, Summary, Ties, TimeUnit};

const MINUTE: i64 = 60_000_000_000;

/// One of each kind, over enough time for several parts.
fn entries() -> Vec<Entry<'static>> {
    let message = Message::new("lab/pump", br#"{"t": 1, "flow": NaN}"#);
    let all = [
        What::Start,
        What::Message(Message { retained: true, ..message }),
        What::Garbled(b"\xff"),
        What::Outage { cause: "gone", heard: 11 * MINUTE },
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

#[test]
fn zeros_after_the_last_record_are_left_out_and_time_that_goes_back_is_damage() {
    let (directory, entries) = (tempfile::tempdir().unwrap(), &entries()[..3]);
    drop(record(directory.path(), entries));
    let journal = journal_path(directory.path(), 0);
    let bytes = fs::read(&journal).unwrap();
    fs::write(&journal, [&bytes[..], &[0; 100]].concat()).unwrap();
    assert_eq!(read(directory.path()).unwrap(), shown(entries));
    let warnings = summary(directory.path(), &Options::default()).unwrap().warnings.join(" ");
    assert!(warnings.contains("has no end") && warnings.contains("last 100 bytes"), "{warnings}");

    fs::write(&journal, bytes.repeat(2)).unwrap();
    assert!(read(directory.path()).unwrap_err().to_string().contains("arrival go back"));
}

#[test]
fn a_part_with_any_byte_changed_is_refused_or_reads_the_same() {
    let (directory, entries) = (tempfile::tempdir().unwrap(), &entries()[..3]);
    record(directory.path(), entries).finish().unwrap();
    let part = part_path(directory.path(), 0);
    let bytes = fs::read(&part).unwrap();
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x11;
        fs::write(&part, damaged).unwrap();
        match read(directory.path()) {
            Ok(seen) => assert_eq!(seen, shown(entries), "byte {at}"),
            Err(error) => assert!(error.to_string().contains("part 0"), "{error}"),
        }
    }
}

fn summary(directory: &Path, options: &Options) -> Result<Summary, Error> {
    let request = Request { prefixes: vec![String::new()], ..Request::default() };
    match crate::open(&Input::file(directory), options, &request)?.last() {
        Some(Ok(Event::End { summary, .. })) => Ok(summary),
        last => Err(last.unwrap().unwrap_err()),
    }
}

#[test]
fn it_keeps_its_runs_clock_and_ties_and_says_which_flags_do_not_apply() {
    let directory = tempfile::tempdir().unwrap();
    let mut recorder = Recorder::create_with(directory.path(), &Timing::Arrival, Some(Ties::Each)).unwrap();
    let message = What::Message(Message::new("pump", b"1"));
    for what in [message, message, What::Stop] {
        recorder.append(&Entry { arrival: 7, broker: "lab", what }, &Receipt::default());
    }
    recorder.finish().unwrap();
    let read = |change: fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        summary(directory.path(), &options)
    };
    let kept = read(|options| options.live_time = Some("t".into())).unwrap();
    assert_eq!((kept.replaced, &*kept.clock, kept.warnings), (0, ARRIVAL, Vec::new()));
    assert_eq!(read(|options| options.ties = Some(Ties::Last)).unwrap().replaced, 1);
    assert!(read(|options| options.time = Some("t".into())).unwrap().warnings[0].contains("its own clock"));
    assert!(read(|options| options.include_late = true).unwrap().warnings[0].contains("--include-late"));
    assert!(read(|options| options.by = Some("x".into())).unwrap_err().to_string().contains("--by"));
}

/// Each has two Parquet parts and a journal, as a killed run leaves them.
#[test]
fn versions_1_and_2_stay_readable_and_a_later_one_is_refused() {
    for (version, heard, max_jump, ties) in
        [(1, 12 * MINUTE - 1, None, None), (2, 11 * MINUTE, Some(9), Some(Ties::Each))]
    {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/recording-v{version}"));
        let mut entries = entries();
        entries[3].what = What::Outage { cause: "gone", heard };
        let (field, unit) = ("t".into(), Some(TimeUnit::Millis));
        let timing = Timing::Payload { field, unit, lateness: 5, max_jump, is_shared: version == 2 };
        assert_eq!(read(&fixture).unwrap(), shown(&entries));
        assert_eq!(manifest::Manifest::read(&fixture).unwrap().clock().unwrap(), (timing, ties));
    }

    let directory = tempfile::tempdir().unwrap();
    fs::write(manifest::path(directory.path()), r#"{"version": 4}"#).unwrap();
    assert!(read(directory.path()).unwrap_err().to_string().contains("version 4"));
}
