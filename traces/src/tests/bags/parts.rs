//! Bags that are directories.

use std::ops::Range;

use super::sqlite::db3;
use super::*;
use crate::expand;

fn part(seconds: Range<u64>) -> Vec<u8> {
    ramp(WriteOptions::new().compression(None), seconds)
}

fn metadata(names: &[&str]) -> (&'static str, Vec<u8>) {
    let list = String::from_iter(names.iter().map(|name| format!("    - {name}\n")));
    (
        "bag/metadata.yaml",
        format!("rosbag2_bagfile_information:\n  version: 5\n  relative_file_paths:\n{list}").into(),
    )
}

/// The traces in a directory that holds these files.
fn traces(files: &[(&str, Vec<u8>)]) -> Result<Vec<Trace>, String> {
    let root = directory(files);
    let inputs = expand(&[root.path().into()]).map_err(|error| error.to_string())?;
    let all = inputs.iter().map(|input| read(input, &Options::default(), &request(&["t.data"])));
    Ok(all.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

#[track_caller]
fn one(files: &[(&str, Vec<u8>)]) -> Trace {
    let [trace] = traces(files).unwrap().try_into().unwrap();
    trace
}

#[test]
fn the_listed_parts_are_one_trace_whatever_their_storage() {
    let packed = |bytes: Vec<u8>| zstd::encode_all(&bytes[..], 1).unwrap();
    let trace = one(&[
        metadata(&["bag/z.mcap", "a.db3.zstd", "m.mcap.zstd", "n.db3"]),
        ("bag/z.mcap", part(1..3)),
        ("bag/a.db3.zstd", packed(db3(3..5))),
        ("bag/m.mcap.zstd", packed(part(5..7))),
        ("bag/m.mcap", part(5..7)),
        ("bag/n.db3", db3(7..9)),
    ]);
    assert_eq!(trace.rows, ramp_rows(1..9));
    assert!(trace.summary.warnings.is_empty() && trace.summary.replaced == 0, "{trace:?}");
}

#[test]
fn a_list_that_differs_from_the_directory_is_refused() {
    let [a, b] = [("bag/a.mcap", part(1..3)), ("bag/b.mcap", part(3..5))];
    assert_refused(traces(&[metadata(&["a.mcap", "b.mcap"]), a.clone()]), &["lacks the part `b.mcap`"]);
    assert_refused(traces(&[metadata(&["a.mcap"]), a.clone(), b]), &["`b.mcap`", "does not list"]);
    assert_refused(traces(&[metadata(&["a.mcap", "a.mcap"]), a.clone()]), &["twice"]);
    assert_refused(traces(&[metadata(&["'a.mcap"]), a.clone()]), &["not YAML"]);
    assert_refused(
        traces(&[metadata(&["a.mcap", "b.mcap"]), a, ("bag/b.mcap", vec![1; 99])]),
        &["b.mcap", "at byte 0"],
    );
}

#[test]
fn a_part_cut_short_before_others_is_an_outage() {
    let mut cut = part(1..5);
    cut.truncate(cut.windows(12).position(|payload| payload == float64(3)).unwrap());
    let trace = one(&[metadata(&["a.mcap", "b.mcap"]), ("bag/a.mcap", cut), ("bag/b.mcap", part(5..6))]);
    assert_eq!(trace.rows, ["1 1", "2 2", "2.000000001 NaN", "5 5"]);
    assert_warns(&trace, &["`a.mcap` is cut short"]);
}

#[test]
fn parts_that_overlap_are_merged_with_a_warning() {
    let later = ramp(WriteOptions::new(), [2, 4].into_iter());
    let trace = one(&[
        metadata(&["a.db3", "b.mcap"]),
        ("bag/a.db3", db3([1, 3, 5].into_iter())),
        ("bag/b.mcap", later),
    ]);
    assert_eq!(trace.rows, ramp_rows(1..6));
    assert_warns(&trace, &["`b.mcap` begins 3 s before"]);
}

#[test]
fn the_parts_of_a_crashed_bag_are_one_trace() {
    let names = Vec::from_iter((0..12).map(|number| format!("renamed/run_{number}.mcap")));
    let mut files = Vec::from_iter(names.iter().zip(1..).map(|(name, time)| (&**name, part(time..time + 1))));
    files[11].1.clear();
    let trace = one(&files);
    assert_eq!(trace.rows, ramp_rows(1..12));
    assert_warns(&trace, &["12 numbered files", "`run_11.mcap` is cut short"]);
    files.remove(5);
    assert_refused(traces(&files), &["lacks part 5"]);
    for far_apart in [
        [("run/run_0.mcap", part(1..2)), ("run/run_1.mcap", part(90..91))],
        [("renamed/run_0.db3", db3(1..2)), ("renamed/run_1.db3", db3(90..91))],
    ] {
        assert_eq!(one(&far_apart).rows, ["1 1", "90 90"]);
    }
}

#[test]
fn the_parts_of_a_ros_1_recording_are_one_trace() {
    let trace = one(&[
        ("day/a_2026-01-01-10-00-00_0.bag", ros1::bag("none", &[&[1, 2]], true)),
        ("day/a_2026-01-01-10-00-02_1.bag.active", ros1::bag("none", &[&[3, 4]], false)),
    ]);
    assert_eq!(trace.rows, ramp_rows(1..5));
}

#[test]
fn numbered_runs_stay_apart() {
    for second in [1..3, 90..92] {
        let traces = traces(&[("runs/run_0.mcap", part(1..3)), ("runs/run_1.mcap", part(second))]).unwrap();
        assert!(
            traces.len() == 2 && traces.iter().all(|trace| trace.summary.warnings.is_empty()),
            "{traces:?}"
        );
    }
}

#[test]
fn a_part_that_is_read_alone_says_so() {
    let parts = [("bag/a_0.mcap", part(1..3)), ("bag/a_1.mcap", part(30..32))];
    for other in [metadata(&["a_0.mcap", "a_1.mcap"]), ("bag/b_0.mcap", part(1..3))] {
        let root = directory(&[&parts[..], &[other]].concat());
        let traces =
            read(&Input::file(root.path().join("bag/a_1.mcap")), &Options::default(), &request(&["t.data"]));
        assert_warns(&traces.unwrap()[0], &["one part of a split bag"]);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn damage_to_the_list_or_to_a_packed_part_never_loses_a_row_in_silence(in_list: bool, changes in changes()) {
        let mut packer = zstd::Encoder::new(Vec::new(), 1).unwrap();
        packer.include_checksum(true).unwrap();
        std::io::Write::write_all(&mut packer, &part(3..5)).unwrap();
        let mut files = [
            metadata(&["bag_0.mcap", "bag_1.mcap.zstd"]),
            ("bag/bag_0.mcap", part(1..3)),
            ("bag/bag_1.mcap.zstd", packer.finish().unwrap()),
        ];
        change(&mut files[if in_list { 0 } else { 2 }].1, &changes);
        if let Ok(traces) = traces(&files) {
            prop_assert_eq!(traces.len(), 1);
            prop_assert!(traces[0].rows == ramp_rows(1..5) || !traces[0].summary.warnings.is_empty());
        }
    }
}
