//! `tracegate watch`.

mod hook;
mod http;
mod signals;
mod table;

use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::task::Poll;

use clap::Args;
use hook::Hook;
use http::Http;
pub(super) use signals::Signals;
use table::LiveTable;

use super::flags::{Meaning, Source, TextOrJson, TiesFlag};
use super::{status, terminal};
use crate::cli::output::Pending;
use crate::commands::watch::{self, Event, WatchOptions};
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
    /// Go on from the recording if there is one; a stop then only suspends the run, and SIGHUP reloads the spec
    #[arg(long, requires = "record")]
    resume: bool,
    /// Delete recorded messages that are older than this, such as 7d; checkpoints keep what was found in them
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, requires = "resume")]
    retain: Option<Time>,
    /// Serve a page, /status, /metrics and /healthz, with no authentication; a bare port is on loopback
    #[arg(long, value_name = "ADDRESS")]
    http: Option<String>,
    /// Run this shell command for each event, which it gets as JSON on its standard input
    #[arg(long, value_name = "COMMAND")]
    on_event: Option<String>,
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
  tracegate watch -s spec.toml --duration 5min --fail-fast --format json
  tracegate watch -s spec.toml --record fleet --resume --http 9464 --on-event ./alert.sh";

impl Watch {
    pub(super) fn run(self) -> Result<u8> {
        let Self {
            source,
            ties,
            meaning,
            record,
            resume,
            retain,
            duration,
            fail_fast,
            workers,
            batch_size,
            ..
        } = self;
        let (signals, read) =
            (Signals::listen(resume)?, move || Ok(ties.apply(meaning.apply(source.spec()?))));
        let (spec, http) = (read()?, self.http.as_deref().map(Http::bind).transpose()?);
        let page = self.html.as_deref().map(Pending::create).transpose()?;
        // The plots are drawn from a recording.
        let scratch = (page.is_some() && record.is_none()).then(tempfile::tempdir).transpose();
        let scratch = scratch.map_err(Error::writing(std::env::temp_dir()))?;
        let (record, is_scratch) =
            (record.or(scratch.as_ref().map(|it| it.path().into())), scratch.is_some());
        let options =
            WatchOptions { record, resume, retain, duration, fail_fast, workers, batch_size, is_scratch };
        let run = watch::watch(&spec, &options)?;
        signals.obey(&run, read);
        http.into_iter().for_each(|http| http.serve(&run.shared));
        let report =
            follow(run, self.format, self.on_event.map(Hook::new))?.expect("a run that judges has a report");
        if let Some(page) = page {
            page.fill(&report.to_html(&Options { workers, ..Options::default() })?)?;
        }
        Ok(status(report.verdict(), self.allow_inconclusive))
    }
}

/// Prints a run's events until it ends, and gives its report if it has one.
pub(super) fn follow(
    mut run: watch::Watch,
    format: TextOrJson,
    mut hook: Option<Hook>,
) -> Result<Option<Report>> {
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
        hook.iter_mut().for_each(|hook| hook.give(event.to_json()));
        match table.suspend(|| print(&event, format)).inspect_err(|_| run.go_unheard()) {
            // Nobody is listening any more. The status still follows the verdict.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            printed => printed.map_err(Error::writing(terminal::STDOUT))?,
        }
        if let Event::Result(outcome) = event {
            report = outcome.report;
        }
    }
}

fn print(event: &Event, format: TextOrJson) -> io::Result<()> {
    let is_warning = matches!(
        event,
        Event::Warning(_) | Event::Outage { .. } | Event::Restored { .. } | Event::NotReloaded { .. }
    );
    if is_warning {
        terminal::warn_at_length(&event.to_string());
    }
    match format {
        TextOrJson::Json => io::stdout().write_all((event.to_json() + "\n").as_bytes()),
        TextOrJson::Text if is_warning => Ok(()),
        TextOrJson::Text => {
            anstream::stdout().write_all(format!("{}\n", format!("{event:#}").trim_end()).as_bytes())
        }
    }
}
