//! Goals that hear only of the changes in each slice.

use super::*;
use crate::Verdict;

#[test]
fn any_scenario_on_a_long_trace_has_the_report_of_the_whole() {
    let before = abridged();
    let tables = vec(cases(Checks::Scenarios), 3..6);
    for_all(40, tables, |cases| {
        let spec = Spec::from_toml(&cases[0].spec)?;
        let file = saved(end_to_end(cases.into_iter().map(|case| case.table).collect()).to_string());
        same_reports(&spec, &Input::file(file.path()), &Options::default(), &[(3, 25), (4, 160)])
    });
    assert!(abridged()[0] > before[0] + 50);
}

/// 600 rows, whose `x` is 0 unless `cell` says otherwise.
fn log(cell: impl Fn(usize) -> Option<&'static str>) -> NamedTempFile {
    let rows = (0..600).map(|time| format!("{time},{},{}\n", cell(time).unwrap_or("0"), time * 7 % 23));
    saved(format!("t,x,y\n{}", String::from_iter(rows)))
}

fn judged(spec: &str, file: &NamedTempFile) -> crate::ScenarioResult {
    let (spec, input) = (Spec::from_toml(spec).unwrap(), Input::file(file.path()));
    same_reports(&spec, &input, &Options::default(), &[(2, 200)]).unwrap();
    let mut report = crate::check(&spec, &[input], &cut(&Options::default(), (2, 200))).unwrap();
    report.runs.remove(0).scenarios.remove(0)
}

#[test]
fn a_watched_signal_that_is_lost_or_late_within_a_slice_withdraws_the_pass() {
    let spec = "[settings]\nstale_after = 3\nstart_grace = 50\n\
        [goals.safe]\ntype = 'condition'\nwhen = 'x > 1'\ntag = 'avoid'\n[scenarios.run]\ngoals = ['safe']";
    assert_eq!(judged(spec, &log(|_| None)).verdict, Verdict::Satisfied);
    for at in (3..590).step_by(37).chain(195..215) {
        let with =
            |cell, rows: usize| judged(spec, &log(|time| (at..at + rows).contains(&time).then_some(cell)));
        assert_eq!(with("2", 1).verdict, Verdict::Violated);
        assert_eq!(with("", 2).verdict, Verdict::Satisfied);
        assert!(with("", 3).reason.contains(&format!("turned unknown at {}.000000001 s", at + 2)));
        assert!(with("nan", 1).reason.contains(&format!("turned unknown at {at} s")));
        let late = judged(spec, &log(|time| (time < at).then_some("nan")));
        assert_eq!(late.verdict == Verdict::Satisfied, at <= 50, "{}", late.reason);
    }
}

#[test]
fn a_slice_whose_conditions_keep_changing_is_judged_in_order() {
    let spec = "[goals.held]\ntype = 'condition'\nwhen = 'x > 1'\nfor_duration = 4\n[scenarios.run]\ngoals = ['held']";
    let before = abridged();
    for (flipping, held) in [(0..600, 310), (0..230, 450), (200..400, 520), (260..600, 590), (0..600, 198)] {
        let is_high = |time| (held..held + 5).contains(&time) || flipping.contains(&time) && time % 4 == 0;
        let file = log(|time| is_high(time).then_some("2"));
        assert_eq!(judged(spec, &file).goals[0].end, Some(Time::from_secs(held as i64 + 4)));
        // The first batch of a long slice is enough to tell.
        same_reports(
            &Spec::from_toml(spec).unwrap(),
            &Input::file(file.path()),
            &Options::default(),
            &[(2, 600)],
        )
        .unwrap();
    }
    assert!(abridged()[2] >= before[2] + 10);
}

#[test]
fn the_nearest_approach_lies_within_the_life_of_its_goal() {
    let spec = "[goals.first]\ntype = 'condition'\nwhen = 'x < 0'\n\
        [goals.high]\ntype = 'condition'\nwhen = 'x > 9'\nmax_duration = 300\n\
        [scenarios.run]\nrun = 'sequential'\ngoals = ['first', 'high']";
    for at in (110..400).step_by(29) {
        let cells = [(90, "8"), (100, "-1"), (at, "5"), (at + 3, "5"), (410, "7")];
        let file = log(|time| cells.iter().find(|cell| cell.0 == time).map(|cell| cell.1));
        let nearest = judged(spec, &file).goals.remove(1).nearest.unwrap();
        assert_eq!((nearest.missed_by, nearest.time), (4.0, Time::from_nanos(at as i64 * 1_000_000_000)));
    }
}
