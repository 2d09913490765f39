//! `tracegate check`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::flags::{Meaning, Reading, Running, Source};
use super::{FAILED, status, terminal};
use crate::error::Result;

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
    /// Exit with 0 instead of 3 when the verdict is inconclusive
    #[arg(long)]
    allow_inconclusive: bool,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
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
}

impl Check {
    pub(super) fn run(self) -> Result<u8> {
        let (spec, options) = (self.meaning.apply(self.source.spec()?), self.running.options(&self.reading));
        let inputs = self.reading.inputs(&self.traces, &spec)?;
        let report = terminal::with_progress(&options, |options| crate::check(&spec, &inputs, options))?;
        terminal::complain(&report);
        match self.format {
            Format::Text => terminal::show(&report)?,
            Format::Json => terminal::print(|out| {
                serde_json::to_writer(&mut *out, &report.json())?;
                writeln!(out)
            })?,
        }
        Ok(if report.errors.is_empty() { status(report.verdict(), self.allow_inconclusive) } else { FAILED })
    }
}
