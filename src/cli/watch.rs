//! `tracegate watch`.

use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::task::Poll;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};

use super::flags::{Meaning, Source};
use super::live_table::LiveTable;
use super::{FAILED, status, terminal};
use crate::error::{Error, Result};
use crate::live::{self, Event, Stopper, WatchOptions};
use crate::{Time, Verdict, parse_duration};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Watch {
    #[command(flatten)]
    source: Source,
    /// Record to this new directory, which `check` then judges alike
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Stop after this long
    #[arg(long, value_parser = parse_duration)]
    duration: Option<Time>,
    /// Stop at the first violation
    #[arg(long)]
    fail_fast: bool,
    /// How events are printed
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 0 instead of 3 when the verdict is inconclusive
    #[arg(long)]
    allow_inconclusive: bool,
    /// The most threads that judge a fleet [default: the cores]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// The most rows evaluated at a time
    #[arg(long, value_name = "ROWS")]
    batch_size: Option<NonZeroUsize>,
    #[command(flatten)]
    meaning: Meaning,
}

const AFTER: &str = "\
It runs until --duration, Ctrl-C or the end of standard input or, if the spec has no properties,
until the scenarios have ended.

Exit status: 0 satisfied, 1 violated, 2 could not run, 3 inconclusive.

Examples:
  tracegate watch -s spec.toml --record today
  tracegate watch -s spec.toml --duration 5min --fail-fast --format json";

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
}

impl Watch {
    pub(super) fn run(self) -> Result<u8> {
        let spec = self.meaning.apply(self.source.spec()?);
        let Self { record, duration, fail_fast, workers, batch_size, .. } = self;
        let run = live::watch(&spec, &WatchOptions { record, duration, fail_fast, workers, batch_size })?;
        let verdict = follow(run, self.format)?.expect("a run that judges has a verdict");
        Ok(status(verdict, self.allow_inconclusive))
    }
}

/// Prints a run's events until it ends, and gives its verdict if it has one.
pub(super) fn follow(mut run: live::Watch, format: Format) -> Result<Option<Verdict>> {
    stop_on_signal(run.stopper());
    let (mut table, mut verdict) = (LiveTable::new(), None);
    loop {
        let event = match run.poll(table.refresh(&run)) {
            Poll::Pending => continue,
            Poll::Ready(None) => return Ok(verdict),
            Poll::Ready(Some(event)) => event?,
        };
        if let Event::Result(outcome) = &event {
            table.remove();
            let of_runs = outcome.report.iter().inspect(|report| verdict = Some(report.verdict()));
            of_runs.for_each(terminal::complain_of_runs);
        }
        match table.suspend(|| print(&event, format)) {
            // Nobody is listening any more. The status still follows the verdict.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => run.stopper().stop(),
            printed => printed.map_err(Error::writing(terminal::STDOUT))?,
        }
    }
}

fn print(event: &Event, format: Format) -> io::Result<()> {
    let is_warning = matches!(event, Event::Warning(_) | Event::Outage { .. } | Event::Restored { .. });
    if is_warning {
        terminal::warn(&event.to_string());
    }
    match format {
        Format::Json => io::stdout().write_all((event.to_json() + "\n").as_bytes()),
        Format::Text if is_warning => Ok(()),
        Format::Text => {
            anstream::stdout().write_all(format!("{}\n", format!("{event:#}").trim_end()).as_bytes())
        }
    }
}

/// A later signal ends the process at once. One that comes straight after the first does not,
/// since `timeout` and some terminals send two.
fn stop_on_signal(stopper: Stopper) {
    let mut first = None;
    let _ = ctrlc::set_handler(move || {
        stopper.stop();
        if first.get_or_insert_with(Instant::now).elapsed() > Duration::from_secs(1) {
            std::process::exit(FAILED.into());
        }
    });
}
