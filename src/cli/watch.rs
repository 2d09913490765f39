//! `tracegate watch`.

use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::task::Poll;
use std::time::{Duration, Instant};

use clap::Args;

use super::flags::{Meaning, Source, TextOrJson, TiesFlag};
use super::live_table::LiveTable;
use super::{FAILED, status, terminal};
use crate::cli::output::Pending;
use crate::commands::watch::{self, Event, Stopper, WatchOptions};
use crate::error::{Error, Result};
use crate::{Options, Report, Time, parse_duration};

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
    format: TextOrJson,
    /// At the end, write a page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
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
    ties: TiesFlag,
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

impl Watch {
    pub(super) fn run(self) -> Result<u8> {
        let spec = self.ties.apply(self.meaning.apply(self.source.spec()?));
        let Self { record, duration, fail_fast, workers, batch_size, .. } = self;
        let page = self.html.as_deref().map(Pending::create).transpose()?;
        // The plots are drawn from a recording.
        let scratch = (page.is_some() && record.is_none()).then(tempfile::tempdir).transpose();
        let scratch = scratch.map_err(Error::writing(std::env::temp_dir()))?;
        let (record, is_scratch) =
            (record.or(scratch.as_ref().map(|it| it.path().into())), scratch.is_some());
        let run = watch::watch(
            &spec,
            &WatchOptions { record, duration, fail_fast, workers, batch_size, is_scratch },
        )?;
        let report = follow(run, self.format)?.expect("a run that judges has a report");
        if let Some(page) = page {
            page.fill(&report.to_html(&Options { workers, ..Options::default() })?)?;
        }
        Ok(status(report.verdict(), self.allow_inconclusive))
    }
}

/// Prints a run's events until it ends, and gives its report if it has one.
pub(super) fn follow(mut run: watch::Watch, format: TextOrJson) -> Result<Option<Report>> {
    stop_on_signal(run.stopper());
    let (mut table, mut report) = (LiveTable::new(), None);
    loop {
        let event = match run.poll(table.refresh(&run)) {
            Poll::Pending => continue,
            Poll::Ready(None) => return Ok(report),
            Poll::Ready(Some(event)) => event?,
        };
        if let Event::Result(outcome) = &event {
            table.remove();
            outcome.report.iter().for_each(terminal::complain_of_runs);
        }
        match table.suspend(|| print(&event, format)) {
            // Nobody is listening any more. The status still follows the verdict.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => run.stopper().stop(),
            printed => printed.map_err(Error::writing(terminal::STDOUT))?,
        }
        if let Event::Result(outcome) = event {
            report = outcome.report;
        }
    }
}

fn print(event: &Event, format: TextOrJson) -> io::Result<()> {
    let is_warning = matches!(event, Event::Warning(_) | Event::Outage { .. } | Event::Restored { .. });
    if is_warning {
        terminal::warn(&event.to_string());
    }
    match format {
        TextOrJson::Json => io::stdout().write_all((event.to_json() + "\n").as_bytes()),
        TextOrJson::Text if is_warning => Ok(()),
        TextOrJson::Text => {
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
