//! `--on-event`: a command that is run for each event, in order, on a thread of its own.

use std::io::{self, Seek, Write};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::cli::terminal::warn;
use crate::words::counted;

/// The bytes of events that may wait for the command. Later ones are left out.
const MOST_WAITING: usize = 64 << 20;
/// How long the command may take over one event, and over all that wait when the run has ended.
const LONGEST_CALL: Duration = Duration::from_secs(60);
const LONGEST_END: Duration = Duration::from_secs(10);
/// How often the same trouble is told of.
const COMPLAINING: Duration = Duration::from_secs(60);

/// Dropping it waits for the events that are left.
pub(in crate::cli) struct Hook {
    /// The thread gives the number of events that it had no time for.
    running: Option<(Sender<String>, JoinHandle<u64>)>,
    waiting: Arc<AtomicUsize>,
    deadline: Arc<OnceLock<Instant>>,
    left_out: u64,
    complaints: Complaints,
}

#[derive(Default)]
struct Complaints(Option<Instant>);

impl Complaints {
    fn add(&mut self, complaint: &str) {
        if self.0.is_none_or(|last| last.elapsed() > COMPLAINING) {
            self.0 = Some(Instant::now());
            warn(&format!("the command of --on-event {complaint}"));
        }
    }
}

/// Gives its status, unless it had to be ended.
fn call(command: &str, event: &str, is_overdue: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    // Unlike a pipe, a file cannot keep us waiting for a command that does not read it.
    let mut input = tempfile::tempfile()?;
    writeln!(input, "{event}").and_then(|()| input.rewind())?;
    let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    let mut shell = Command::new(shell);
    // Ctrl-C is for the run, whose last events the command should still get.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    let (mut child, began) =
        (shell.args([flag, command]).stdin(input).stdout(io::stderr()).spawn()?, Instant::now());
    while began.elapsed() < LONGEST_CALL && !is_overdue() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep((began.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(50)));
    }
    child.kill().and_then(|()| child.wait()).map(|_| None)
}

impl Hook {
    pub(in crate::cli) fn new(command: String) -> Self {
        let ((events, queue), waiting) = (channel::<String>(), Arc::<AtomicUsize>::default());
        let deadline = Arc::<OnceLock<Instant>>::default();
        let (bytes, end) = (waiting.clone(), deadline.clone());
        let thread = thread::spawn(move || {
            let (is_overdue, mut complaints) =
                (|| end.get().is_some_and(|&end| Instant::now() > end), Complaints::default());
            while let Ok(event) = queue.recv() {
                match call(&command, &event, is_overdue) {
                    Ok(Some(status)) if status.success() => {}
                    Ok(Some(status)) => complaints.add(&format!("failed, with {status}")),
                    Ok(None) if is_overdue() => return 1 + queue.try_iter().count() as u64,
                    Ok(None) => {
                        complaints.add(&format!("took over {} s, and was ended", LONGEST_CALL.as_secs()))
                    }
                    Err(error) => complaints.add(&format!("could not be run: {error}")),
                }
                bytes.fetch_sub(event.len(), Relaxed);
            }
            0
        });
        Self {
            running: Some((events, thread)),
            waiting,
            deadline,
            left_out: 0,
            complaints: Complaints::default(),
        }
    }

    /// Never waits.
    pub(in crate::cli) fn give(&mut self, event: String) {
        if self.waiting.load(Relaxed) > MOST_WAITING {
            self.left_out += 1;
            return self.complaints.add("is too far behind, and events are being left out; make it quicker");
        }
        self.waiting.fetch_add(event.len(), Relaxed);
        let _ = self.running.as_ref().expect("it runs until it is dropped").0.send(event);
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        let (events, thread) = self.running.take().expect("it is dropped once");
        drop((events, self.deadline.set(Instant::now() + LONGEST_END)));
        if let missed @ 1.. = self.left_out + thread.join().unwrap_or(0) {
            warn(&format!("the command of --on-event was too slow for {}", counted(missed, "event")));
        }
    }
}
