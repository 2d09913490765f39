//! `tracegate check`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::flags::{Meaning, Reading, Running, Source, spare};
use super::sharing::Sharing;
use super::{FAILED, status, terminal};
use crate::cli::output::Pending;
use crate::commands::check::{explain, runnable};
use crate::error::Result;
use crate::plan::{Points, Purpose};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Check {
    #[command(flatten)]
    source: Source,
    /// Files or directories; - is standard input
    #[arg(value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// How the report is printed
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write a page with plots, which needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit with 0 instead of 3 when the verdict is inconclusive
    #[arg(long)]
    allow_inconclusive: bool,
    /// Print the operators, and how the work would be divided, instead of checking
    #[arg(long, conflicts_with_all = ["html", "format", "hosts"])]
    explain: bool,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    sharing: Sharing,
}

const AFTER: &str = "\
Exit status: 0 satisfied, 1 violated, 2 could not run, 3 inconclusive.

Examples:
  tracegate check -f 'G(request -> F[0,500ms] ack)' run.parquet
  tracegate check -s spec.toml --param limit=2 logs/ --format json
  tracegate check -f 'G(abs(imu.az) < 20)' --merge imu=imu.csv --merge gps=gps.csv";

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Junit,
}

impl Check {
    pub(super) fn run(self) -> Result<u8> {
        let (spec, mut options) =
            (self.meaning.apply(self.source.spec()?), self.running.options(&self.reading));
        let (reports, inputs) =
            (self.sharing.apply(&mut options)?, self.reading.inputs(&self.traces, &spec)?);
        if self.explain {
            let program = runnable(&spec)?;
            let job = (&program, Points::single(&program.point()).into(), Purpose::Report);
            let plan = explain(&spec, job, inputs, &options)?;
            return terminal::print(|out| out.write_all(plan.as_bytes())).map(|()| 0);
        }
        let page = self.html.as_deref().filter(|_| reports).map(|path| {
            terminal::stop_cleanly();
            spare(path, &inputs).and_then(|()| Pending::create(path))
        });
        let page = page.transpose()?;
        let report = terminal::with_progress(&options, |options| crate::check(&spec, &inputs, options))?;
        if !reports {
            return Ok(0);
        }
        terminal::complain(&report);
        match self.format {
            Format::Text => terminal::show(&report)?,
            Format::Json => terminal::print(|out| report.write_json(&mut *out).and_then(|()| writeln!(out)))?,
            Format::Junit => {
                terminal::print(|out| out.write_all(report.junit(self.allow_inconclusive).as_bytes()))?
            }
        }
        if let Some(page) = page {
            page.fill(&terminal::with_progress(&options, |options| report.to_html(options))?)?;
        }
        Ok(match (&report.errors[..], &report.runs[..]) {
            // A job array may have more parts than there are traces.
            ([], []) if options.shard.is_some() => 0,
            ([], _) => status(report.verdict(), self.allow_inconclusive),
            _ => FAILED,
        })
    }
}
