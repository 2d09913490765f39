//! `--join`.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::{option, prelude::any, prop_assert_eq, proptest};

use super::*;
use crate::Ties;

fn joined(files: &[(&str, &str)], options: &Options, signals: &[&str]) -> Result<Vec<Trace>, String> {
    read(&Input::join(found(&directory(files))), options, &request(signals))
}

#[test]
fn a_join_goes_by_time_and_not_by_name() {
    let files = [("a.csv", "t,x\n2,3\n3,4\n"), ("b.csv", "t;x\n0;1,5\n1;2\n"), ("empty.csv", "t,x\n")];
    let [trace] = joined(&files, &Options::default(), &["x"]).unwrap().try_into().unwrap();
    assert_eq!(trace.rows, ["0 1.5", "1 2", "2 3", "3 4"]);
    assert_eq!(trace.summary.rows, 4);
    assert!(
        matches!(&trace.summary.warnings[..], [only] if only.ends_with("empty.csv has no rows")),
        "{trace:?}"
    );
}

#[test]
fn overlapping_parts_are_interleaved_unless_their_partition_splits_them() {
    let files = [("run=a%2Fb/0.csv", "t,x\n0,1\n2,3\n"), ("run=c/0.csv", "t,x\n1,2\n2,4\n")];
    let [trace] = joined(&files, &Options::default(), &["x"]).unwrap().try_into().unwrap();
    assert_eq!(trace.rows, ["0 1", "1 2", "2 4"]);
    assert_eq!((trace.summary.replaced, trace.summary.told_apart_by.as_deref()), (1, Some("run")));
    assert!(trace.summary.warnings[0].contains("--by run"), "{trace:?}");

    let by_run = options(|it| it.by = Some("run".into()));
    let traces = joined(&files, &by_run, &["x"]).unwrap();
    let keyed = traces.iter().map(|it| format!("{} {:?}", it.summary.key.as_ref().unwrap(), it.rows));
    assert_eq!(Vec::from_iter(keyed), [r#"a/b ["0 1", "2 3"]"#, r#"c ["1 2", "2 4"]"#]);
    assert_refused(
        joined(&[("run=__HIVE_DEFAULT_PARTITION__/0.csv", TABLE)], &by_run, &["x"]),
        &["`run` is empty"],
    );
    assert_refused(read(&found(&directory(&files))[0], &by_run, &request(&["x"])), &["--join"]);
}

#[test]
fn a_part_may_lack_a_signal_only_if_it_has_no_header() {
    let lines = [("a.jsonl", "{\"t\":0,\"x\":1}\n"), ("b.jsonl", "{\"t\":1,\"m\":\"up\"}\n")];
    assert_eq!(joined(&lines, &Options::default(), &["m$", "x"]).unwrap()[0].rows, ["0 - 1", "1 up -"]);
    assert_refused(joined(&lines, &Options::default(), &["x", "y"]), &["no signal `y`"]);
    let renamed = [("a.csv", TABLE), ("b.csv", "time,speed\n2,9\n")];
    assert_refused(joined(&renamed, &Options::default(), &["x"]), &["b.csv", "`x`", "--merge"]);
    let backwards = [("a.csv", TABLE), ("b.csv", "time,x\n3,9\n2,9\n")];
    assert_refused(joined(&backwards, &Options::default(), &["x"]), &["b.csv, line 3", "--sort"]);
}

#[test]
fn the_two_passes_of_a_repeated_hour_are_not_interleaved() {
    let hour = "time,x\n2024-10-27 02:10:00,1\n2024-10-27 02:50:00,2\n";
    let berlin = options(|it| it.time_zone = Some("Europe/Berlin".into()));
    assert_refused(joined(&[("a.csv", hour), ("b.csv", hour)], &berlin, &["x"]), &["b.csv", "ambiguous"]);
}

#[test]
fn message_logs_join_too() {
    let line = |time, x| format!("{{\"time\":{time},\"topic\":\"r\",\"payload\":{{\"x\":{x}}}}}\n");
    let (first, second) = (line(0, 1) + &line(1, 2) + &line(1, 3), line(1, 4) + &line(2, 5));
    let root = directory(&[("b.jsonl", &first), ("a.jsonl", &second)]);
    let (input, request) = (Input::join(found(&root)), request(&["r.x"]));
    assert_eq!(read(&input, &Options::default(), &request).unwrap()[0].rows, ["0 1", "1 4", "2 5"]);
    assert_eq!(asides(&input, &request), ["1 [Some(2.0)]", "1 [Some(3.0)]"]);
}

proptest! {
    #![proptest_config(seeded(64))]

    /// The cuts may fall within an instant. Dealt rows make parts that overlap, so they have no ties.
    #[test]
    fn a_table_cut_into_parts_joins_to_itself(
        cells in vec((0..3u32, 0..2u8, option::of(0..9u8), option::of(0..9u8), 0..4usize), 1..30),
        ties in select(vec![None, Some(Ties::Last), Some(Ties::Each)]),
        (is_dealt, is_keyed) in any::<(bool, bool)>(),
    ) {
        const HEADER: &str = "t,k,x,y\n";
        let (mut whole, mut parts, mut time, mut part) = (HEADER.to_owned(), vec![HEADER.to_owned(); 30], 0, 0);
        for (step, key, x, y, lot) in cells {
            time += step + u32::from(is_dealt);
            let [x, y] = [x, y].map(|cell| cell.map_or(String::new(), |it| it.to_string()));
            let row = format!("{time},{key},{x},{y}\n");
            whole += &row;
            parts[if is_dealt { lot } else { part }] += &row;
            part += usize::from(lot == 0);
        }
        let options = options(|it| (it.ties, it.by) = (ties, is_keyed.then(|| "k".into())));
        let names = Vec::from_iter((0..parts.len()).map(|part| format!("{part:02}.csv")));
        let files = Vec::from_iter(names.iter().zip(&parts).map(|(name, rows)| (name.as_str(), rows.as_str())));
        let [joined, whole] = [joined(&files, &options, &["x", "y"]), read_bytes(whole, &options, &["x", "y"])].map(|it| {
            let traces = it.unwrap().into_iter();
            BTreeMap::from_iter(traces.map(|it| (it.summary.key, (it.rows, it.summary.rows, it.summary.replaced))))
        });
        prop_assert_eq!(joined, whole);
    }
}
