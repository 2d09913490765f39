//! The command line. It is in the library so that the Python package can offer it too, and is no
//! part of the library's stable interface.

mod check;
mod eval;
mod flags;
mod init;
mod inspect;
mod keywords;
mod lint;
mod mine;
mod output;
mod record;
mod replay;
mod sharing;
mod sweep;
mod terminal;
mod watch;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::{CommandFactory, Parser, Subcommand};
pub use keywords::Keywords;

use crate::error::{Error, Result};
use crate::{Spec, Verdict};

/// The exit status of a command that could not run.
const FAILED: u8 = 2;

/// Checks robots and vehicles against Signal Temporal Logic and goals, on logs and live.
#[derive(Parser)]
#[command(name = "tracegate", version, max_term_width = 110, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  tracegate check -f 'G(speed <= 1.5)' run.parquet
  tracegate check -s spec.toml logs/ --html report.html
  tracegate sweep -s spec.toml --param limit=1:2:0.1 logs/ --out sweep.csv
  tracegate watch -s spec.toml --record today";

#[derive(Subcommand)]
enum Command {
    /// Judge recorded traces
    Check(check::Check),
    /// Print the value of a formula or a number over time
    Eval(eval::Eval),
    /// Judge every combination of parameters on every trace
    Sweep(sweep::Sweep),
    /// Find the tightest value of a parameter, or the tightest pairs of two, that all traces satisfy
    Mine(mine::Mine),
    /// Judge live data from brokers
    Watch(watch::Watch),
    /// Record live data without judging it
    Record(record::Record),
    /// Publish a recording or a trace to a broker
    Replay(replay::Replay),
    /// Show the signals, types, rates, gaps and time column found in traces
    Inspect(inspect::Inspect),
    /// Write a starter spec from a log's signals
    Init(init::Init),
    /// Find a spec's mistakes, without a trace
    Lint(lint::Lint),
    /// Print the JSON Schema of spec files, for editors
    Schema,
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command with these arguments, the first of which is its name, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    crate::quiet_decoder_panics();
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { FAILED } else { 0 };
        }
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| command.run()));
    match outcome.unwrap_or_else(|panic| Err(Error::of_panic(&*panic))) {
        Ok(status) => status,
        Err(Error::Write { source, .. }) if source.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            terminal::error(&error);
            FAILED
        }
    }
}

impl Command {
    fn run(self) -> Result<u8> {
        match self {
            Self::Check(check) => check.run(),
            Self::Eval(eval) => eval.run(),
            Self::Sweep(sweep) => sweep.run(),
            Self::Mine(mine) => mine.run(),
            Self::Watch(watch) => watch.run(),
            Self::Record(record) => record.run(),
            Self::Replay(replay) => replay.run(),
            Self::Inspect(inspect) => inspect.run(),
            Self::Init(init) => init.run(),
            Self::Lint(lint) => lint.run(),
            Self::Schema => terminal::print(|out| writeln!(out, "{}", Spec::schema())).map(|()| 0),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "tracegate", &mut script);
                terminal::print(|out| out.write_all(&script)).map(|()| 0)
            }
        }
    }
}

/// The exit status of `check` and `watch`.
fn status(verdict: Verdict, allow_inconclusive: bool) -> u8 {
    match verdict {
        Verdict::Violated => 1,
        Verdict::Inconclusive if !allow_inconclusive => 3,
        _ => 0,
    }
}
