//! The tutorial, done as it is written.
//!
//! An `sh` block is run, and the `text` block after it has lines of its output, in order. `…` stands for
//! anything. A `toml` block is added to the file that its first line names.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Ran, Scratch, confine, example};

fn matches(pattern: &str, line: &str) -> bool {
    let mut rest = line;
    let is_found = |part: &str| rest.split_once(part).map(|(_, after)| rest = after).is_some();
    if pattern.contains('…') { pattern.split('…').all(is_found) } else { pattern == line }
}

#[test]
#[cfg(unix)]
fn every_command_prints_what_the_tutorial_shows() {
    let scratch = Scratch::with(&[]);
    std::os::unix::fs::symlink(example(""), scratch.path("examples")).unwrap();
    let directory = Path::new(env!("CARGO_BIN_EXE_tracegate")).parent().unwrap();
    let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());
    let blocks = include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2);
    let (mut printed, mut commands) = (String::new(), 0);
    for (language, body) in blocks.map(|block| block.split_once('\n').unwrap()) {
        match language {
            "toml" => {
                let name = body.lines().next().and_then(|line| line.rsplit(' ').next()).unwrap();
                scratch.write(name, fs::read_to_string(scratch.path(name)).unwrap_or_default() + body);
            }
            "sh" => {
                let mut shell = Command::new("sh");
                shell.args(["-c", &format!("exec 2>&1\n{body}")]).current_dir(scratch.path(""));
                let ran = Ran::from(confine(shell.env("PATH", &path).env("NO_COLOR", "1")).output().unwrap());
                assert!([0, 1, 3].contains(&ran.status) && !ran.stdout.contains("error"), "{body}{ran:?}");
                (printed, commands) = (ran.stdout, commands + 1);
            }
            "text" => {
                let mut lines = printed.lines();
                for wanted in body.lines().filter(|line| line.trim() != "…") {
                    assert!(lines.any(|line| matches(wanted, line)), "`{wanted}` is not in\n{printed}");
                }
            }
            other => panic!("a block of {other} is not tested"),
        }
    }
    assert!(commands >= 10);
}
