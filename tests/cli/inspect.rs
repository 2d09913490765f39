//! `tracegate inspect`, and the reading flags.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Ran, Scratch};

const LOG: &str =
    "time_ms;speed;on;mode\n0;1,5;TRUE;idle\n100;nan;;\n200;2;FALSE;\"go\x1b[2J\"\n200;3;;\n900;0;;\n";

#[test]
fn it_shows_what_was_understood() {
    let ran = Scratch::with(&[("run.csv", LOG)]).run(&["inspect", "run.csv"]);
    let expected = r#"run.csv
  time  column `time_ms`, in milliseconds
  span  0.9 s, from 0 s to 0.9 s
  rows  5 at 4 instants; 1 sample replaced by a later one at a repeated time

  signal  type     samples  NaN   rate  gaps  longest step  values
  speed   number         4    1  10 Hz     1         0.7 s  0 to 3
  on      Boolean        2    0   5 Hz     0         0.2 s  true, false
  mode    text           2    0   5 Hz     0         0.2 s  "idle", "go\u{1b}[2J"

"#;
    assert_eq!((ran.status, &*ran.stdout, &*ran.stderr), (0, expected, ""));
}

#[test]
fn a_file_that_is_no_trace_does_not_stop_the_others() {
    let ran = Scratch::with(&[("logs/a.csv", "a,b\n1,2\n"), ("logs/b.csv", LOG)]).run(&["inspect", "logs"]);
    ran.assert_refused(&["a.csv", "no time column", "--time"]);
    assert!(ran.stdout.contains("b.csv"), "{ran:?}");
}

#[test]
fn flags_and_the_spec_say_how_to_read() {
    let log = "run,at,x\na,02/01/2026,1\nb,03/01/2026,2\n";
    let scratch = Scratch::with(&[("runs.csv", log), ("spec.toml", "[trace]\ntime = 'at'\nby = 'run'\n")]);
    let ran = scratch.run(&["inspect", "-s", "spec.toml", "--time-format", "%d/%m/%Y", "runs.csv"]);
    assert!(
        ran.stdout.contains("runs.csv [b]") && ran.stdout.contains("from 2026-01-03T00:00:00Z"),
        "{ran:?}"
    );
}

#[test]
fn standard_input_is_a_trace() {
    let scratch = Scratch::with(&[]);
    let mut command = scratch.command(&["check", "-f", "G(speed < 3)", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(LOG.as_bytes()).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(ran.status == 1 && ran.stdout.contains("standard input"), "{ran:?}");
}
