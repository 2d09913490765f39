//! Flight logs.

use crate::support::Scratch;

/// At 2, 2.5, 3 and 3.5 s, one battery has 16.5, 16.25, 16 and 15.5 V. Another has 11 V, each 0.1 ms later.
const BATTERIES: &[u8] = include_bytes!("../fixtures/flight/two-batteries.ulg");
/// Where the first message of the second battery begins.
const SECOND_BATTERY: usize = 190;
/// Where the messages of 3 s begin.
const THIRD: usize = 241;

const SPEC: &str = r#"
[params]
least = 14

[entities.pack]
topic = "battery_status"

[properties]
charged = "G(pack.voltage_v >= $least)"
"#;

fn flights() -> Scratch {
    let scratch = Scratch::with(&[("spec.toml", SPEC)]);
    scratch.write("flights/a.ulg", BATTERIES);
    scratch
}

/// A DataFlash log in which two IMUs take turns, and only the second reads 9.
fn two_imus() -> Vec<u8> {
    let format = format!("IMU\0{:\0<16}{:\0<64}", "QBB", "TimeUS,I,AccX");
    let mut log = [b"\xa3\x95\x80\x01\x0d", format.as_bytes()].concat();
    for (micros, instance, value) in [(0u64, 1, 9), (0, 0, 1), (1000, 1, 9), (1000, 0, 2)] {
        log.extend([&b"\xa3\x95\x01"[..], &micros.to_le_bytes(), &[instance, value]].concat());
    }
    log
}

#[test]
fn every_command_reads_a_ulog() {
    let scratch = flights();
    let checked = scratch.run(&["check", "-s", "spec.toml", "flights", "--format", "json"]);
    assert_eq!(checked.json()["runs"][0]["properties"]["charged"]["robustness"]["lower"], 1.5, "{checked:?}");
    let evaluated = scratch.run(&["eval", "-f", "battery_status_1.voltage_v > 10", "flights/a.ulg"]);
    assert_eq!((&*evaluated.stdout, &*evaluated.stderr), ("time,value\n2.0001,1.0\n3.5001,1.0\n", ""));
    let swept =
        scratch.run(&["sweep", "-s", "spec.toml", "--param", "least=15,16", "--out", "out.csv", "flights"]);
    let table = std::fs::read_to_string(scratch.path("out.csv")).unwrap();
    assert!(table.contains("15.0,charged,satisfied") && table.contains("16.0,charged,violated"), "{swept:?}");
    let mine = [
        "mine",
        "-s",
        "spec.toml",
        "--property",
        "charged",
        "--param",
        "least=0:20",
        "--format",
        "json",
        "flights",
    ];
    assert!((scratch.run(&mine).json()["value"].as_f64().unwrap() - 15.5).abs() < 1e-3);
    assert!(scratch.run(&["inspect", "flights"]).stdout.contains("battery_status_1.voltage_v"));
}

#[test]
fn goals_watch_a_topic_whole() {
    let scratch = flights();
    let run = |topic: &str, goal: &str| {
        let entity = format!("[entities.pack]\ntopic = \"{topic}\"");
        scratch.write(
            "goal.toml",
            format!("{entity}\n[goals.it]\nentity = \"pack\"\n{goal}\n[scenarios.s]\ngoals = [\"it\"]"),
        );
        scratch.run(&["check", "-s", "goal.toml", "flights"]).status
    };
    assert_eq!(run("battery_status", "type = \"change\"\nfor_duration = 0.6"), 1);
    assert_eq!(run("battery_status_1", "type = \"change\"\nfor_duration = 0.6"), 0);
    assert_eq!(run("battery_status", "type = \"rate\"\ninterval = 0.5\ntolerance = 0.01\nwindow = 3"), 0);
}

#[test]
fn a_dropout_withholds_a_pass_and_hides_no_violation() {
    let scratch = flights();
    scratch.write("b.ulg", [&BATTERIES[..THIRD], b"\x02\0O\x1e\0", &BATTERIES[THIRD..]].concat());
    let check = |flags: &[&str]| scratch.run(&[&["check", "-s", "spec.toml", "b.ulg"], flags].concat());
    let doubted = check(&[]);
    assert!(doubted.status == 3 && doubted.stderr.contains("--max-dropout 30ms"), "{doubted:?}");
    assert_eq!(check(&["--max-dropout", "29ms"]).status, 3);
    assert_eq!(check(&["--max-dropout", "30ms"]).status, 0);
    assert_eq!(check(&["--param", "least=16"]).status, 1);
}

#[test]
fn a_topic_that_begins_after_a_dropout_is_only_late() {
    let scratch = flights();
    scratch.write(
        "b.ulg",
        [&BATTERIES[..SECOND_BATTERY], b"\x02\0O\x1e\0", &BATTERIES[SECOND_BATTERY..]].concat(),
    );
    let status = |formula| scratch.run(&["check", "-f", formula, "b.ulg"]).status;
    assert_eq!(status("G(battery_status_1.voltage_v > 10)"), 0);
    assert_eq!(status("G(battery_status.voltage_v > 10)"), 3);
}

#[test]
fn samples_from_before_the_log_put_in_doubt_only_what_they_could_change() {
    let (scratch, mut log) = (flights(), BATTERIES.to_vec());
    log[8..16].copy_from_slice(&2_700_000u64.to_le_bytes());
    scratch.write("b.ulg", log);
    let status = |formula| scratch.run(&["check", "-f", formula, "b.ulg"]).status;
    assert_eq!(status("G(battery_status.voltage_v < 17)"), 0);
    assert_eq!(status("G(battery_status.voltage_v < 16.4)"), 3);
    assert_eq!(status("G(battery_status.voltage_v < 16.1)"), 1);
}

#[test]
fn one_imu_never_stands_for_another() {
    let scratch = Scratch::with(&[]);
    scratch.write("LOGS/00000001.BIN", two_imus());
    let check = |formula| scratch.run(&["check", "-f", formula, "LOGS"]);
    assert_eq!((check("G(IMU[0].AccX < 5)").status, check("G(IMU[1].AccX < 5)").status), (0, 1));
    check("G(IMU.AccX < 5)").assert_refused(&["several instances", "IMU[1]"]);
}

#[test]
fn an_mdf_file_among_flights_is_refused_with_a_command() {
    let scratch = flights();
    scratch.write("flights/drive.mf4", include_bytes!("../fixtures/flight/drive.mf4"));
    scratch.run(&["check", "-s", "spec.toml", "flights"]).assert_refused(&["MDF", "pip install asammdf"]);
}
