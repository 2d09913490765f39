//! Runs that would outgrow their memory. Only Linux says how much is left.
#![cfg(target_os = "linux")]

use std::io::{BufWriter, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::support::{Ran, Scratch};

/// Runs in 600 MB, and feeds it so many lines, or as many as it takes.
fn starved(spec: &str, arguments: &[&str], (count, line): (usize, fn(usize) -> String)) -> Ran {
    let scratch = Scratch::with(&[("spec.toml", spec)]);
    let mut command = scratch.command(&[arguments, &["-s", "spec.toml", "--workers", "1"]].concat());
    // SAFETY: between fork and exec, this only makes a system call, on a value of its own.
    unsafe {
        command.pre_exec(|| {
            libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: 600 << 20, rlim_max: 600 << 20 });
            Ok(())
        })
    };
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = BufWriter::new(child.stdin.take().unwrap());
    let _ = (0..count).try_for_each(|number| writeln!(input, "{}", line(number)));
    drop(input);
    child.wait_with_output().unwrap().into()
}

#[track_caller]
fn assert_stopped(ran: &Ran, cause: &str) {
    let said = [&*ran.stdout, &ran.stderr].concat();
    assert!(ran.status == 2 && said.contains("before memory runs out") && said.contains(cause), "{ran:?}");
}

#[test]
fn check_names_the_property_that_waits_without_end() {
    let waits = Vec::from_iter((0..10).map(|level| format!("(x > {level} -> F(x < -{level}))")));
    let spec = format!("[properties]\nlimit = 'G(x > 0)'\nanswers = 'G({})'", waits.join(" && "));
    let row = |row| if row == 0 { "time,x".into() } else { format!("{row},{row}") };
    let ran = starved(&spec, &["check", "-"], (1_000_000, row));
    assert_stopped(&ran, "`answers` keeps samples until `F[0,inf]`, which has no upper bound, is decided");
}

#[test]
fn watch_names_the_largest_check_of_too_many_keys() {
    let waits = Vec::from_iter((0..30).map(|level| format!("F[0,60](r.x > {level})")));
    let spec = format!(
        "brokers.pipe.url = 'stdin:'\nentities.r.topic = 'r.{{id}}'\n[properties]\nlimit = 'G(r.x > 0)'\nlarge = 'G({})'",
        waits.join(" || ")
    );
    let message = |key| format!(r#"{{"topic": "r.{key}", "payload": {{"x": 1}}}}"#);
    let ran = starved(&spec, &["watch"], (10_000, message));
    assert_stopped(&ran, "`large` is the largest; judge fewer keys");
}
