//! A scratch directory in which to run the binary.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use tempfile::TempDir;

pub(crate) struct Scratch(TempDir);

/// How a command ended.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Scratch {
    /// A directory with these files, by name and content.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs arguments that have no space in them, given as one line.
    pub(crate) fn line(&self, line: &str) -> Ran {
        self.run(&Vec::from_iter(line.split(' ')))
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tracegate"));
        command.args(arguments).current_dir(self.0.path()).stdin(Stdio::null()).env("NO_COLOR", "1");
        confine(&mut command);
        command
    }

    /// Starts it with all three streams piped.
    pub(crate) fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

/// Makes a process independent of how the tests were started, and harmless if its test fails.
///
/// It starts with no signal ignored or blocked. It ends with the thread that started it, or after ten
/// minutes, so waiting for it never hangs. Its memory and the size of each of its files have a limit.
pub(crate) fn confine(command: &mut Command) -> &mut Command {
    confine_for(command, 600)
}

#[cfg(target_os = "linux")]
pub(crate) fn confine_for(command: &mut Command, seconds: u32) -> &mut Command {
    use std::os::unix::process::CommandExt;

    // The limit counts what is only reserved, such as each worker's stack.
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as libc::rlim_t;
    let limits = [(libc::RLIMIT_DATA, (4 << 30) + cores * (128 << 20)), (libc::RLIMIT_FSIZE, 2 << 30)];
    // SAFETY: between fork and exec, this only makes system calls, on values of its own.
    unsafe {
        command.pre_exec(move || {
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            // This fails only where the limit is lower already.
            for (resource, most) in limits {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
            }
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            libc::alarm(seconds);
            Ok(())
        })
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn confine_for(command: &mut Command, _: u32) -> &mut Command {
    command
}

/// Sends a signal, such as `INT`, to a process of the test's own.
#[cfg(unix)]
pub(crate) fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Writes more rows than a pipe holds, so that the process is at work on them when this returns.
pub(crate) fn keep_busy(child: &mut Child) {
    let rows: String = (0..100_000).map(|second| format!("{second},1\n")).collect();
    write!(child.stdin.as_mut().unwrap(), "time,speed\n{rows}").unwrap();
}

/// The path of a bundled example.
pub(crate) fn example(name: &str) -> String {
    format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Asserts a status, and that the output has all these parts, however their words are spaced.
    #[track_caller]
    pub(crate) fn assert_says(&self, status: i32, parts: &[&str]) {
        let words = Vec::from_iter(self.stdout.split_whitespace()).join(" ");
        let missing = Vec::from_iter(parts.iter().filter(|part| !words.contains(*part)));
        assert!(
            self.status == status && missing.is_empty(),
            "wanted {missing:?}: {}\n{}{}",
            self.status,
            self.stdout,
            self.stderr
        );
    }

    /// Asserts status 2, and an error with all these words.
    #[track_caller]
    pub(crate) fn assert_refused(&self, words: &[&str]) {
        let named = words.iter().all(|word| self.stderr.contains(word));
        assert!(self.status == 2 && named && !self.stderr.contains("panicked"), "wanted {words:?}: {self:?}");
    }
}

#[cfg(target_os = "linux")]
mod tests {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use super::*;

    /// A long sleep, as a shell would start it in the background, and with SIGTERM blocked too.
    fn deaf_sleep() -> Command {
        let mut command = Command::new("sleep");
        // SAFETY: as in `confine_for`.
        unsafe {
            command.arg("60").pre_exec(|| {
                let mut blocked = std::mem::zeroed();
                libc::sigemptyset(&mut blocked);
                libc::sigaddset(&mut blocked, libc::SIGTERM);
                libc::sigprocmask(libc::SIG_BLOCK, &blocked, std::ptr::null_mut());
                libc::signal(libc::SIGINT, libc::SIG_IGN);
                Ok(())
            });
        }
        command
    }

    #[test]
    fn a_confined_process_hears_signals_that_its_parent_does_not() {
        for (name, number) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM)] {
            let mut child = confine(&mut deaf_sleep()).spawn().unwrap();
            signal(&child, name);
            assert_eq!(child.wait().unwrap().signal(), Some(number));
        }
    }

    #[test]
    fn a_confined_process_ends_at_its_deadline_or_with_its_test() {
        assert_eq!(confine_for(&mut deaf_sleep(), 1).status().unwrap().signal(), Some(libc::SIGALRM));
        let left = std::thread::spawn(|| confine(&mut deaf_sleep()).spawn()).join().unwrap();
        assert_eq!(left.unwrap().wait().unwrap().signal(), Some(libc::SIGKILL));
    }
}
