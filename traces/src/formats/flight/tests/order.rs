//! When samples count: disorder, ties, wrong stamps and dropouts.

use std::collections::BTreeMap;
use std::time::Duration;

use proptest::prelude::*;

use super::writers::Ulog;
use super::{read, read_as, seeded};
use crate::Ties;
use crate::time::seconds;

#[test]
fn a_trace_spans_every_topic() {
    let mut log = Ulog::simple(1.0);
    log.b(2.0, 0.0).a(3.0, 1.0).b(4.0, 0.0);
    assert_eq!(read(&log, &["a.x"]).rows, ["2 -", "3 1", "4 -"]);
    assert_eq!(read(&log, &[]).rows, ["2", "4"]);
}

#[test]
fn samples_from_before_the_log_count_at_its_beginning() {
    let mut log = Ulog::simple(20.0);
    log.a(19.0, 1.0).a(0.0, 99.0).b(21.0, 5.0).a(22.0, 2.0);
    let trace = read(&log, &["a.x", "b.x"]);
    assert_eq!(trace.rows, ["20 1 -", "21 - 5", "22 2 -"]);
    assert_eq!((trace.replaced, trace.gaps), (vec!["20 99 -".into()], vec![]));
    let each = read_as(&log, &["a.x"], |it| it.ties = Some(Ties::Each));
    assert_eq!(
        (each.rows, each.replaced),
        (vec!["20 99".into(), "20.000000001 1".into(), "22 2".into()], vec![])
    );
    let last = read_as(&log, &["a.x"], |it| it.ties = Some(Ties::Last));
    assert_eq!((last.replaced.len(), last.summary.replaced), (0, 1));
}

#[test]
fn a_header_on_another_clock_is_not_believed() {
    for (began, first) in [(1.7e9, 5.0), (0.0, 1.7e9)] {
        let mut log = Ulog::simple(began);
        log.a(first, 1.0).a(first + 1.0, 2.0);
        assert_eq!(read(&log, &["a.x"]).rows, [format!("{first} 1"), format!("{} 2", first + 1.0)]);
    }
}

#[test]
fn a_stamp_from_an_earlier_boot_does_not_lengthen_the_log() {
    let mut log = Ulog::simple(20.0);
    log.a(20.0, 1.0).b(1194.0, 7.0).a(21.0, 2.0).dropout(30).a(22.0, 3.0);
    let rows = read(&log, &["a.x"]).rows;
    assert_eq!(rows, ["20 1", "21 2", "21.000000001 NaN", "22 3"]);
    let trace = read_as(&log, &["b.x"], |it| it.max_dropout = Some(Duration::MAX));
    assert_eq!((&trace.rows[..], &trace.gaps[..]), (&["20 7".into(), "22 -".into()][..], &[][..]));
    trace.assert_warns(&["`b`", "after the log's end"]);
}

#[test]
fn a_topic_on_another_clock_is_in_doubt() {
    let mut log = Ulog::simple(1.0);
    log.a(1.0, 0.0).b(1.7e9, 1.0).a(2.0, 0.0).a(3.0, 0.0).b(1.7e9 + 2.0, 2.0);
    let trace = read(&log, &["b.x"]);
    assert_eq!((trace.rows, trace.gaps), (vec!["1 1".into(), "3 2".into()], vec!["Untimed b.x 1..".into()]));
}

#[test]
fn a_clock_that_starts_again_is_in_doubt() {
    let mut log = Ulog::simple(1.0);
    log.a(1.0, 1.0).a(9.0, 1.0).a(17.0, 1.0).a(2.0, 2.0).a(10.0, 2.0);
    let trace = read(&log, &["a.x"]);
    assert_eq!(trace.gaps, ["Untimed a.x 2..17"]);
    trace.assert_warns(&["go back"]);
}

#[test]
fn sparse_logs_and_pauses_keep_their_times() {
    let mut log = Ulog::simple(0.0);
    for tenth in 0..20 {
        log.b(f64::from(tenth) / 10.0, 0.0);
    }
    log.a(60.0, 1.0).a(7200.0, 2.0);
    let trace = read(&log, &["a.x"]);
    assert_eq!(trace.rows, ["0 -", "60 1", "7200 2"]);
    trace.assert_warns(&["Nothing was logged for 58.1 s", "--stale-after"]);
}

#[test]
fn a_dropout_is_an_outage_unless_it_is_short() {
    let mut log = Ulog::simple(1.0);
    log.a(1.0, 1.0).dropout(30).a(2.0, 2.0).b(3.0, 5.0).dropout(500).b(4.0, 6.0);
    let trace = read(&log, &["a.x", "b.x"]);
    assert_eq!(trace.rows, ["1 1 -", "1.000000001 NaN -", "2 2 -", "3 - 5", "3.000000001 NaN NaN", "4 - 6"]);
    let gaps = [
        "Unheard a.x 1.000000001..1.999999999",
        "Unstarted b.x 1.000000001..2.999999999",
        "Unheard b.x 3.000000001..3.999999999",
        "Unheard a.x 3.000000001..",
    ];
    assert_eq!(trace.gaps, gaps);
    trace.assert_warns(&["2 dropouts", "--max-dropout 500ms"]);
    let holding = |millis| read_as(&log, &["a.x"], |it| it.max_dropout = Some(Duration::from_millis(millis)));
    assert_eq!(holding(30).rows, ["1 1", "2 2", "3.000000001 NaN", "4 -"]);
    assert_eq!((holding(500).rows.len(), holding(500).summary.warnings), (3, vec![]));
}

#[test]
fn old_samples_written_last_move_neither_the_end_nor_a_dropout() {
    let mut log = Ulog::simple(50.0);
    log.a(60.0, 1.0).b(0.0, 0.0).b(0.0, 0.0).dropout(30);
    let rows = read(&log, &["a.x"]).rows;
    assert_eq!(rows[rows.len() - 2..], ["60 1", "60.000000001 NaN"]);
}

#[test]
fn spread_ties_do_not_hide_a_dropout() {
    let mut log = Ulog::simple(1.0);
    log.a(1.0, 1.0).a(1.0, 2.0).dropout(30).a(2.0, 3.0);
    let rows = read_as(&log, &["a.x"], |it| it.ties = Some(Ties::Each)).rows;
    assert_eq!(rows, ["1 1", "1.000000001 2", "1.000000002 NaN", "2 3"]);
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Tests spill small runs, so this merges several.
    #[test]
    fn no_sample_is_lost_in_any_order(samples in prop::collection::vec((any::<bool>(), 0..300i64), 1..250)) {
        let (mut log, mut rows) = (Ulog::simple(0.0), BTreeMap::<i64, [Option<usize>; 2]>::new());
        let mut replaced = Vec::new();
        for (value, &(is_b, tick)) in samples.iter().enumerate() {
            log.data(is_b.into(), tick as f64 / 100.0, &[&(value as f64).to_le_bytes()]);
            if let Some(earlier) = rows.entry(tick).or_default()[usize::from(is_b)].replace(value) {
                replaced.push((tick, if is_b { [None, Some(earlier)] } else { [Some(earlier), None] }));
            }
        }
        replaced.sort_by_key(|&(tick, _)| tick);
        let show = |(tick, cells): (i64, [Option<usize>; 2])| {
            let [a, b] = cells.map(|cell| cell.map_or("-".into(), |value| value.to_string()));
            format!("{} {a} {b}", seconds(tick * 10_000_000))
        };
        let trace = read(&log, &["a.x", "b.x"]);
        prop_assert_eq!(trace.rows, Vec::from_iter(rows.into_iter().map(show)));
        prop_assert_eq!(trace.replaced, Vec::from_iter(replaced.into_iter().map(show)));
    }
}
