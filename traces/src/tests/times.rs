//! Which column is the time, and what its cells mean.

use proptest::prelude::*;

use super::*;
use crate::{TimeUnit, parse_decimal};

#[track_caller]
fn times(name: &str, cells: &[&str], options: &Options) -> Result<Vec<Trace>, String> {
    read_bytes(format!("{name},x\n{},1\n", cells.join(",1\n")), options, &[])
}

#[test]
fn a_spreadsheets_days_are_not_taken_for_seconds() {
    let days = ["45352.5", "45352.500011574", "45352.500023148"];
    assert_refused(times("time", &days, &Options::default()), &["spreadsheet", "--time-unit"]);
    assert_eq!(times("time (days)", &days[..1], &Options::default()).unwrap()[0].rows, ["3918456000"]);
    for days in
        [["45352.4166666667", "45352.4170138889", "45364.5"], ["45352.41667", "45352.45833", "45352.5"]]
    {
        assert_refused(times("time", &days, &Options::default()), &["spreadsheet"]);
    }
    for seconds in [
        ["45352.5", "45352.5001", "45352.5002"],
        ["45352.1", "45352.2", "45352.3"],
        ["45352", "45353", "45354"],
    ] {
        assert!(times("time", &seconds, &Options::default()).is_ok(), "{seconds:?}");
    }
}

#[test]
fn times_are_exact_in_every_spelling() {
    for (name, cell, seconds) in [
        ("time", "1700000000.123456789", "1700000000.123456789"),
        ("stamp", "1700000000123456789", "1700000000.123456789"),
        ("t", "-2.5e-1", "-0.25"),
        ("time_ms", "1500", "1.5"),
        ("Time [us]", "1500", "0.0015"),
        ("t (ns)", "1500", "0.0000015"),
        ("TimeUS", "1500", "0.0015"),
        ("Time/min", "1.5", "90"),
        ("DateTime", "1970-01-01T01:00:01.5+01:00", "1.5"),
        ("timestamp", "1970/01/01 00:01", "60"),
        ("date", "1970-01-02", "86400"),
        ("time", "1:00:00.25", "3600.25"),
        ("time", "1 days 00:00:00.5", "86400.5"),
        ("time", "P0DT0H1M0.25S", "60.25"),
    ] {
        assert_eq!(times(name, &[cell], &Options::default()).unwrap()[0].rows, [seconds], "{name} {cell}");
    }
}

#[test]
fn unclear_times_are_refused_until_a_flag_settles_them() {
    let millis = options(|options| options.time_unit = Some(TimeUnit::Millis));
    let pattern = |pattern: &str| options(|options| options.time_format = Some(pattern.into()));
    for (name, cells, flag, settled, last) in [
        ("time", ["1700000000000", "1700000000100"], "--time-unit", &millis, "1700000000.1"),
        ("time", ["0", "1000"], "--time-unit", &millis, "1"),
        ("timestamps", ["0", "1000"], "--time-unit", &millis, "1"),
        ("ts", ["0", "1000"], "--time-unit", &millis, "1"),
        (
            "time",
            ["01/01/1970 00:00", "02/01/1970 00:01"],
            "--time-format",
            &pattern("%d/%m/%Y %H:%M"),
            "86460",
        ),
        ("date", ["19700101", "19700102"], "--time-format", &pattern("%Y%m%d"), "86400"),
    ] {
        assert_refused(times(name, &cells, &Options::default()), &[flag]);
        assert_eq!(times(name, &cells, settled).unwrap()[0].rows[1], last);
    }
    assert_refused(times("time", &["0", "0", "0", "5000", "5000"], &Options::default()), &["--time-unit"]);
    assert_refused(times("time_s", &["0", "1e10"], &Options::default()), &["line 3", "outside"]);
    assert_refused(times("time", &["1970-01-01", "5"], &Options::default()), &["line 3", "`5`"]);
}

#[test]
fn digits_past_the_nanosecond_round_to_the_nearest() {
    let nanos = ["0.0000000014", "0.0000000015", "-0.0000000015", "1e-400", "1e400", ".", "1.2.3"];
    assert_eq!(
        nanos.map(|text| parse_decimal(text, 1_000_000_000)),
        [Some(1), Some(2), Some(-2), Some(0), None, None, None]
    );
}

fn short_decimal() -> impl Strategy<Value = f64> {
    (any::<i64>(), 0..40u32, 0..10)
        .prop_map(|(digits, shift, places): (i64, u32, i32)| (digits >> shift) as f64 / 10f64.powi(places))
}

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn a_float_is_the_time_of_its_shortest_decimal(
        value in prop_oneof![any::<f64>(), -2e9..2e9, short_decimal()],
        unit in prop::sample::select(vec![1, 1_000, 1_000_000, 1_000_000_000, 60_000_000_000]),
    ) {
        // Of two shortest decimals that are equally near, this has the even one, as Python prints it.
        let decimal = parse_decimal(zmij::Buffer::new().format(value), unit);
        prop_assert_eq!(time::floats(&[value], unit).map(|nanos| nanos[0]), decimal);
    }
}
