//! Runs that would outgrow their memory. Only Linux says how much is left.
#![cfg(target_os = "linux")]

use std::io::{BufWriter, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::support::{Ran, Scratch};

/// Runs in 600 MB, and feeds it lines for as long as it takes them.
fn starved(spec: &str, arguments: &[&str], line: impl Fn(usize) -> String) -> Ran {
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
    let fed = (0..5_000_000).try_for_each(|number| writeln!(input, "{}", line(number)));
    drop(input);
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(fed.is_err(), "it took all the lines: {ran:?}");
    ran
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
    let ran =
        starved(
            &spec,
            &["check", "-"],
            |row| if row == 0 { "time,x".into() } else { format!("{row},{row}") },
        );
    assert_stopped(&ran, "`answers` keeps samples until `F[0,inf]`, which has no upper bound, is decided");
}

#[test]
fn watch_names_the_largest_check_of_too_many_keys() {
    let waits = Vec::from_iter((0..30).map(|level| format!("F[0,60](r.x > {level})")));
    let spec = format!(
        "brokers.pipe.url = 'stdin:'\nentities.r.topic = 'r.{{id}}'\n[properties]\nlimit = 'G(r.x > 0)'\nlarge = 'G({})'",
        waits.join(" || ")
    );
    let ran = starved(&spec, &["watch"], |key| {
        format!(r#"{{"topic": "r.{}", "payload": {{"x": 1}}}}"#, key % 90_000)
    });
    assert_stopped(&ran, "`large` is the largest; judge fewer keys");
}
