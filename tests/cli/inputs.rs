//! Directories, joins and merges, and flags that an input has no use for.

use tracegate::{Input, Options, Search, Spec, Verdict};

use crate::support::Scratch;
use crate::watching::Watching;

const STEADY: &str = "G(abs(rate(x)) < 2)";
/// Each is steady, and there is a jump between them.
const PARTS: [(&str, &str); 3] = [
    ("t/run=a/part-10.csv", "time,x\n2,9\n3,9\n"),
    ("t/run=a/part-9.csv", "time,x\n0,0\n1,1\n"),
    ("t/_SUCCESS", ""),
];
const RUNS: [(&str, &str); 5] = [
    ("f/a_pos.csv", "time,z\n0,1\n2,1\n"),
    ("f/a_st.csv", "time,armed\n0,1\n"),
    ("f/b_pos.csv", "time,z\n0,1\n2,9\n"),
    ("f/b_st.csv", "time,armed\n0,1\n"),
    (
        "f/spec.toml",
        "trace.merge = { pos = '*_pos.csv', st = '*_st.csv' }\nproperties.low = 'G(st.armed -> pos.z < 5)'",
    ),
];

#[test]
fn a_jump_between_parts_is_seen_only_when_they_are_joined() {
    let scratch = Scratch::with(&PARTS);
    let apart = scratch.run(&["check", "-f", STEADY, "t"]);
    assert!(apart.status == 0 && apart.stderr.contains("--join"), "{apart:?}");

    let joined = scratch.run(&["check", "-f", STEADY, "t", "--join", "--by", "run", "--format", "json"]);
    let run = &joined.json()["runs"][0];
    assert_eq!((joined.status, joined.stderr.as_str()), (1, ""));
    assert_eq!((&run["trace"], &run["key"]), (&"t/run=a/part-*".into(), &"a".into()));
    assert_eq!(run["properties"]["formula"]["robustness"]["upper"], -6.0);

    let series = scratch.run(&["eval", "-f", "x > 0", "--join", PARTS[0].0, PARTS[1].0]);
    assert_eq!(series.stdout, "time,value\n0,0.0\n1,1.0\n2,9.0\n3,9.0\n");
    let mined = scratch.run(&["mine", "-f", "G(rate(x) <= $c)", "--param", "c=0:10", "t"]);
    assert!(mined.stdout.starts_with("c = 1 ") && mined.stderr.contains("--join"), "{mined:?}");
}

#[test]
fn the_library_joins_and_merges_as_the_spec_says() {
    let (scratch, options) = (Scratch::with(&[&PARTS[..], &RUNS].concat()), Options::default());
    let inputs = tracegate::expand(&[scratch.path("t")]).unwrap();
    let joining = |formula| Spec::from_formula(formula).with_key("trace", "join", true);
    assert_eq!(tracegate::check(&joining(STEADY), &inputs, &options).unwrap().verdict(), Verdict::Violated);
    let mined =
        tracegate::mine(&joining("G(rate(x) <= $c)"), &Search::new("c", 0.0, 10.0), &inputs, &options);
    assert_eq!(mined.unwrap().value, 8.0);

    let spec = Spec::from_file(scratch.path("f/spec.toml")).unwrap();
    assert_eq!(tracegate::check(&spec, &[], &options).unwrap().runs.len(), 2);
    scratch.write("whole.csv", "time,st.armed,pos.z\n0,1,1\n");
    let report = tracegate::check(&spec, &[Input::file(scratch.path("whole.csv"))], &options).unwrap();
    assert!(report.runs.len() == 1 && report.runs[0].warnings[0].contains("`merge` was not judged"));
}

#[test]
fn each_merged_run_has_its_own_verdict_or_error() {
    let scratch = Scratch::with(&RUNS);
    scratch.write("f/c_pos.csv", RUNS[0].1);
    scratch.write("whole.csv", "time,st.armed,pos.z\n0,1,1\n");
    let ran = scratch.run(&["check", "-s", "f/spec.toml", "whole.csv", "--format", "json"]);
    ran.assert_refused(&["c: this run has f/c_pos.csv and lacks f/c_st.csv", "`merge` is judged besides"]);
    let report = ran.json();
    let runs = report["runs"].as_array().unwrap().iter();
    let verdicts = runs.map(|run| format!("{} {}", run["trace"], run["properties"]["low"]["verdict"]));
    assert_eq!(
        Vec::from_iter(verdicts),
        [r#""a" "satisfied""#, r#""b" "violated""#, r#""whole.csv" "satisfied""#]
    );
}

#[test]
fn a_merged_path_may_be_a_directory_of_parts() {
    let (scratch, check) =
        (Scratch::with(&PARTS), ["check", "-f", "G(abs(rate(a.x)) < 2)", "--merge", "a=t"]);
    scratch.run(&check).assert_refused(&["is a directory", "--join"]);
    assert_eq!(scratch.run(&[&check[..], &["--join"]].concat()).status, 1);
}

#[test]
fn a_log_that_cannot_be_read_fails_its_directory() {
    let scratch = Scratch::with(&[("logs/a.csv", "time,x\n0,1\n"), ("logs/b.tlog", "\0\u{1}\u{2}")]);
    scratch.run(&["check", "-f", "G(x < 2)", "logs"]).assert_refused(&["b.tlog", "convert"]);
}

#[test]
fn a_flag_that_is_not_used_is_named() {
    let scratch = Scratch::with(&[("a.jsonl", "{\"time\":0,\"x\":1}\n")]);
    for flag in ["--delimiter=;", "--include-late", "--max-dropout=1s", "--msg-path=.", "--peer-timeout=1s"] {
        let ran = scratch.run(&["check", "-f", "G(x < 2)", "a.jsonl", flag]);
        let name = flag.split('=').next().unwrap();
        assert!(ran.status == 0 && ran.stderr.contains(&format!("{name} was not used")), "{ran:?}");
    }
}

#[test]
fn live_time_is_the_clock_of_a_message_log_and_never_of_a_table() {
    let line =
        |time, at| format!("{{\"time\":{time},\"topic\":\"r\",\"payload\":{{\"at\":{at},\"x\":1}}}}\n");
    let scratch = Scratch::with(&[
        ("spec.toml", "live = { time = 'at', time_unit = 'ms' }\nproperties.p = 'G(r.x < 2)'"),
        ("log.jsonl", &(line(0, 0) + &line(1, 500))),
        ("table.csv", "time,at,r.x\n0,0,1\n1,500,1\n"),
    ]);
    let report =
        scratch.run(&["check", "-s", "spec.toml", "log.jsonl", "table.csv", "--format", "json"]).json();
    assert_eq!([0, 1].map(|run| report["runs"][run]["duration"].as_f64()), [Some(0.5), Some(1.0)]);
}

/// The door opens, and closes again, in a part in which no robot speaks. Robot `b` falls silent after
/// the first part, and `c` takes over a value from it.
#[test]
fn a_fleets_log_gives_the_same_result_whole_and_in_parts() {
    let parts = [
        &[(0, "door", 0), (0, "r/a", 9), (1, "r/b", 1), (2, "r/a", 9)][..],
        &[(3, "door", 1), (4, "door", 0)],
        &[(5, "r/a", 9), (6, "r/c", 1), (9, "r/a", 9), (9, "r/c", 1)],
    ];
    let line = |&(t, topic, x): &(u8, &str, u8)| {
        let t = 10 * t;
        format!("{{\"time\":{t},\"topic\":\"{topic}\",\"payload\":{{\"t\":{t},\"x\":{x}}}}}\n")
    };
    let parts = parts.map(|part| String::from_iter(part.iter().map(line)));
    let spec = "brokers.pipe.url = 'stdin:'\nentities = { r.topic = 'r.{id}', door.topic = 'door' }\n\
                properties.slow = 'G(door.x > 0 -> r.x < 2)'\n\
                properties.alive = { formula = 'G(known(r.x))', stale_after = 50 }\n";
    for clock in ["", "live = { time = 't', clock = 'shared' }"] {
        let scratch =
            Scratch::with(&[("spec.toml", &format!("{spec}{clock}")), ("whole.jsonl", &parts.concat())]);
        let verdicts = |traces: &[&str]| {
            let report =
                scratch.run(&[&["check", "-s", "spec.toml", "--format", "json"], traces].concat()).json();
            let runs = report["runs"].as_array().unwrap().iter();
            Vec::from_iter(
                runs.map(|run| ["slow", "alive"].map(|name| run["properties"][name]["verdict"].clone())),
            )
        };
        let expected = [["violated", "satisfied"], ["satisfied", "violated"], ["satisfied", "satisfied"]];
        parts
            .iter()
            .zip([1, 2, 0])
            .for_each(|(part, name)| scratch.write(&format!("parts/{name}.jsonl"), part));
        assert_eq!(verdicts(&["whole.jsonl"]), expected, "{clock}");
        assert_eq!(verdicts(&["parts", "--join"]), expected, "{clock}");
        if !clock.is_empty() {
            for (number, part) in parts.iter().enumerate() {
                let mut run = Watching::start(&scratch, &["--record", &format!("runs/{number}")]);
                part.lines().for_each(|line| run.write(line));
                run.end_input();
                run.result();
            }
            assert_eq!(verdicts(&["runs", "--join"])[..2], expected[..2]);
            let mixed = scratch.run(&["check", "-s", "spec.toml", "runs/0", "parts/0.jsonl", "--join"]);
            mixed.assert_refused(&["0.jsonl", "does not keep time as"]);
        }
        scratch.write("parts/table.csv", "time,r.x,door.x\n20,1,1\n");
        scratch
            .run(&["check", "-s", "spec.toml", "parts", "--join"])
            .assert_refused(&["table.csv", "no message log"]);
    }
}
