//! A `watch` or `record` that is running, and the events that it prints.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

use crate::support::Scratch;

pub(crate) struct Watching {
    child: Child,
    lines: Receiver<Value>,
    /// The events that have been read.
    pub(crate) events: Vec<Value>,
}

impl Watching {
    /// Watches `spec.toml`, and returns when it is ready.
    pub(crate) fn start(scratch: &Scratch, flags: &[&str]) -> Self {
        Self::spawn(scratch.command(&["watch", "-s", "spec.toml"]).args(flags))
    }

    pub(crate) fn spawn(command: &mut Command) -> Self {
        let command = command.args(["--format", "json"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        Self::of(command.stderr(Stdio::null()).spawn().unwrap())
    }

    /// Follows a process that prints JSON to a pipe.
    pub(crate) fn of(mut child: Child) -> Self {
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        let mut parsed = stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap());
        std::thread::spawn(move || parsed.try_for_each(|event| sender.send(event)));
        let mut watching = Self { child, lines, events: Vec::new() };
        watching.wait_for("ready");
        watching
    }

    /// The next event of this kind.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, kind: &str) -> Value {
        loop {
            let event = self.lines.recv_timeout(Duration::from_secs(120));
            let event = event.unwrap_or_else(|error| panic!("no {kind} after {:#?}: {error}", self.events));
            self.events.push(event.clone());
            if event["event"] == kind {
                return event;
            }
        }
    }

    /// Gives a message to a `stdin:` broker.
    pub(crate) fn say(&mut self, topic: &str, payload: &str) {
        self.write(&format!(r#"{{"topic": "{topic}", "payload": {payload}}}"#));
    }

    pub(crate) fn write(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        crate::support::signal(&self.child, name);
    }

    /// Kills it, and gives every event that it printed.
    pub(crate) fn kill(mut self) -> Vec<Value> {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
        std::mem::take(&mut self.events).into_iter().chain(self.lines.iter()).collect()
    }

    pub(crate) fn end_input(&mut self) {
        self.child.stdin = None;
    }

    /// The last event, and the exit status.
    #[track_caller]
    pub(crate) fn result(&mut self) -> (Value, i32) {
        (self.wait_for("result"), self.child.wait().unwrap().code().unwrap())
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Asserts that `check` concludes from `recording` all that the live run did.
#[track_caller]
pub(crate) fn assert_replays(scratch: &Scratch, recording: &str, live: &Value) {
    for flags in [&["--workers", "1", "--cross-check"][..], &["--workers", "3", "--batch-size", "2"]] {
        let check = ["check", "-s", "spec.toml", recording, "--format", "json"];
        let replayed = scratch.run(&[&check, flags].concat()).json();
        for key in ["runs", "verdict", "digest"] {
            assert_eq!(replayed[key], live[key], "{key} with {flags:?}");
        }
    }
}
