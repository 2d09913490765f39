//! Local times, and dates that have a column of their own.

use super::*;

/// The minutes after 00:00 UTC on the night that Berlin's clocks went back.
fn minutes(shown: &str, sort: bool) -> Result<Vec<Trace>, String> {
    let rows =
        String::from_iter(shown.split(' ').zip(0..).map(|(it, row)| format!("2025-10-26 {it}:00,{row}\n")));
    let berlin = Options::default().with(|it| (it.time_zone, it.sort) = (Some("Europe/Berlin".into()), sort));
    let mut traces = read_bytes(format!("time,x\n{rows}"), &berlin, &["x"])?;
    for row in &mut traces[0].rows {
        let (seconds, x) = row.split_once(' ').unwrap();
        *row = format!("{}:{x}", (seconds.parse::<i64>().unwrap() - 1_761_436_800) / 60);
    }
    Ok(traces)
}

#[test]
fn the_repeated_hour_is_read_in_the_files_order() {
    for (shown, sort, expected) in [
        ("01:30 02:00 02:30 02:00 02:30 03:00", false, "-30:0 0:1 30:2 60:3 90:4 120:5"),
        ("01:00 02:00 02:00 03:00", false, "-60:0 0:1 60:2 120:3"),
        ("01:00 01:00 02:00 02:00 02:00 02:00", false, "-60:1 0:3 60:5"),
        ("01:59 02:45 02:45 02:20", false, "-1:0 45:2 80:3"),
        ("03:30 03:00 02:30 02:00 02:30 02:00 01:30", true, "-30:6 0:5 30:4 60:3 90:2 120:1 150:0"),
    ] {
        let trace = minutes(shown, sort).unwrap().remove(0);
        assert_eq!((trace.rows.join(" "), trace.summary.warnings), (expected.into(), vec![]), "{shown}");
    }
    assert!(minutes("02:30 03:00", false).unwrap()[0].summary.warnings[0].contains("only once"));
    assert_refused(minutes("01:00 04:00 02:30", true), &["line 4", "out of order"]);
}

#[test]
fn a_time_that_the_zone_skips_is_refused() {
    let zone = |name: &str| options(|options| options.time_zone = Some(name.into()));
    let text = "time,x\n2025-03-30 01:30,1\n2025-03-30 02:30,1\n";
    assert_refused(read_bytes(text, &zone("Europe/Berlin"), &[]), &["line 3", "does not exist"]);
    assert_refused(read_bytes(text, &zone("Berlin"), &[]), &["`Berlin` is unknown"]);
    assert_eq!(
        rows_with("time,x\n1970-01-01 03:00,1\n1970-01-01 02:00Z,1\n", &zone("+02:00"), &[]),
        ["3600", "7200"]
    );
    let unused = &read_bytes("time,x\n0,1\n", &zone("UTC"), &[]).unwrap()[0].summary.warnings;
    assert!(unused[0].starts_with("--time-zone does not apply"), "{unused:?}");
}

#[test]
fn time_that_goes_back_gets_the_remedy_that_fits() {
    let sort = options(|options| options.sort = true);
    for (text, remedy) in [
        ("time,x\n2025-10-26 02:10,1\n2025-10-26 02:50,1\n2025-10-26 02:05,1\n", "--time-zone"),
        ("time,x\n23:59:58,1\n23:59:59,1\n00:00:01,1\n", "--time Date,Time"),
    ] {
        refuses(text, &[], &["line 4", remedy, "--sort"]);
        assert!(read_bytes(text, &sort, &[]).unwrap()[0].summary.warnings[0].contains(remedy));
    }
}

#[test]
fn a_date_column_and_a_time_column_are_read_together() {
    let named = |time: &str| options(|options| options.time = Some(time.into()));
    let text = "Date,Time,x\n1970-01-02,9:00:00,1\n1970-01-03,08:00:00.5,2\n";
    assert_eq!(rows(text, &["x"]), ["118800 1", "201600.5 2"]);
    assert_eq!(rows_with(text, &named("Time"), &["x"]), ["32400 1", "115200.5 2"]);
    refuses(format!("{text}1970-01-04,,3\n"), &["x"], &["line 4", "empty"]);

    let german = "Datum;Zeit;x\n02.01.1970;09:00:00;1\n";
    let mut both = named("Datum,Zeit");
    assert_refused(read_bytes(german, &both, &["x"]), &["--time-format"]);
    both.time_format = Some("%d.%m.%Y %H:%M:%S".into());
    assert_eq!(rows_with(german, &both, &["x"]), ["118800 1"]);

    let unread = "Date,Time,x\n01/01/1970,09:00:00,1\n02/01/1970,10:00:00,1\n";
    assert!(
        read_bytes(unread, &named("Time"), &[]).unwrap()[0].summary.warnings[0].contains("`Date` changes")
    );
}

#[test]
fn seconds_that_were_assumed_come_with_their_step() {
    let step = |text: &str| read_bytes(text, &Options::default(), &[]).unwrap()[0].summary.assumed_step;
    assert_eq!(step("time,x\n84210,1\n84310,1\n84410,1\n"), Some(100_000_000_000));
    assert_eq!(step("time,x\n1700000000.1,1\n1700000000.2,1\n"), Some(100_000_000));
    assert_eq!(step("time_s,x\n0,1\n100,1\n"), None);
    let crowded = format!("time,x\n{}5000,1\n", "0,1\n".repeat(150));
    refuses(crowded, &[], &["--time-unit"]);
}
