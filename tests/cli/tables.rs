//! Tables as tools export them.

use crate::support::{Ran, Scratch};

fn run(command: &[&str], flags: &str, file: &str) -> Ran {
    let file = format!("{}/tests/fixtures/tables/{file}", env!("CARGO_MANIFEST_DIR"));
    Scratch::with(&[]).run(&[command, &Vec::from_iter(flags.split_whitespace()), &[&file]].concat())
}

#[test]
fn each_export_shows_its_violation() {
    for (file, flags, formula, margin) in [
        ("influx.csv", "--long _field,_value --sort", "G(rpm > 1000 -> pressure < 6)", -1.5),
        ("home-assistant.csv", "--long entity_id,state --sort", "G(`sensor.freezer` < -15)", -3.0),
        ("units-row.csv", "", "G(Gear == 'DRIVE' -> Speed <= 30)", -5.0),
        ("two-imus.csv", "--time TimeUS --ties each", "G(VibeZ < 30)", -25.0),
        ("clocks-go-back.csv", "--time-zone Europe/Berlin", "G(temp < 8)", -3.0),
        ("date-and-time.csv", "", "G(RSSI < 40 -> F[0,10](RSSI >= 40))", -10.0),
        ("period.parquet", "", "F[0,10](x > 5)", -4.0),
        ("range-index.parquet", "", "G[0,15ms](x < 5)", -4.0),
        ("int128.parquet", "", "G(x < 5)", -4.0),
        ("union.arrow", "", "G(x < 5)", -4.0),
    ] {
        let ran = run(&["check", "--format", "json", "-f", formula], flags, file);
        let upper = ran.json()["runs"][0]["properties"]["formula"]["robustness"]["upper"].as_f64();
        assert_eq!((ran.status, upper), (1, Some(margin)), "{file}: {ran:?}");
        assert_eq!(run(&["inspect"], flags, file).status, 0, "{file}");
    }
}

#[test]
fn what_would_be_misread_is_refused() {
    for (file, formula, words) in [
        ("bad-checksum.parquet", "G(x < 5)", "checksum"),
        ("big-endian.arrows", "G(speed < 2)", "endian"),
        ("int128.parquet", "G(y < 5)", "128-bit"),
        ("clocks-go-back.csv", "G(temp < 8)", "--time-zone"),
    ] {
        run(&["check", "-f", formula], "", file).assert_refused(&[file, words]);
    }
}

#[test]
fn inspect_names_the_column_that_tells_rows_apart() {
    let ran = run(&["inspect"], "--time TimeUS", "two-imus.csv");
    assert!(ran.stdout.contains("--by IMU"), "{ran:?}");
}
