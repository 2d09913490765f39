//! `tracegate check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::flags::{Meaning, Reading, Running, Source, spare};
use super::sharing::Sharing;
use super::{FAILED, status, terminal};
use crate::cli::output::{Layout, Pending};
use crate::commands::check::{explain, runnable};
use crate::error::{Error, Result};
use crate::plan::{Points, Purpose};
use crate::report::baseline::Baseline;
use crate::{Input, Options, Report};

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
    /// Compare with an earlier run's JSON report, and fail only on what got worse
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    baseline: Option<PathBuf>,
    /// With --baseline, also fail if a margin fell by more than this
    #[arg(long, requires = "baseline", allow_hyphen_values = true, value_parser = tolerance)]
    tolerance: Option<f64>,
    /// Print the operators, and how the work would be divided, instead of checking
    #[arg(long, conflicts_with_all = ["Files", "format", "hosts", "baseline"])]
    explain: bool,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(Args)]
#[command(next_help_heading = "Files to write")]
struct Files {
    /// A page with plots, which needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The report as JSON, which can be a later run's baseline
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// A summary in Markdown, for a CI job's page
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// A .csv or .parquet table, with a row for each trace and check
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Constant columns, log parameters or partitions to carry into the results
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    keep: Vec<String>,
}

const AFTER: &str = "\
Exit status: 0 satisfied, 1 violated, 2 could not run, 3 inconclusive.
With --baseline: 0 nothing got worse, 1 something did, 2 could not run.

Examples:
  tracegate check -f 'G(request -> F[0,500ms] ack)' run.parquet
  tracegate check -s spec.toml tonight/ --baseline yesterday.json --json tonight.json --junit tests.xml
  tracegate check -f 'G(abs(imu.az) < 20)' --merge imu=imu.csv --merge gps=gps.csv";

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Junit,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| *number >= 0.0).ok_or("write a number that is not negative")
}

/// A path with no link and no `..` in it, though its file need not exist.
fn real(path: &Path) -> PathBuf {
    let beside = || Some(Path::new(".").join(path).parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(beside).unwrap_or_else(|| path.into())
}

impl Files {
    /// Makes sure that each can be written, before any work is done.
    fn open(
        &self,
        inputs: &[Input],
        spec: Option<&Path>,
        baseline: Option<&Path>,
    ) -> Result<[Option<Pending>; 5]> {
        let paths = [&self.json, &self.junit, &self.markdown, &self.out, &self.html].map(Option::as_deref);
        let (mut files, mut taken) = (<[_; 5]>::default(), Vec::new());
        self.out.as_deref().map(Layout::of).transpose()?;
        for (file, path) in files.iter_mut().zip(paths).filter_map(|(file, path)| Some((file, path?))) {
            let whole = real(path);
            let is_read = |other: Option<&Path>| other.is_some_and(|other| real(other) == whole);
            if is_read(spec) || is_read(baseline) && Some(path) != self.json.as_deref() {
                return Err(Error::Invalid(format!(
                    "{}: is read by this run; write the result elsewhere",
                    path.display()
                )));
            }
            if taken.contains(&whole) {
                return Err(Error::Invalid(format!(
                    "{}: is named for two results; give each its own",
                    path.display()
                )));
            }
            taken.push(whole);
            terminal::stop_cleanly();
            spare(path, inputs)?;
            *file = Some(Pending::create(path)?);
        }
        Ok(files)
    }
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
        } else if !reports {
            return terminal::with_progress(&options, |options| crate::check(&spec, &inputs, options))
                .map(|_| 0);
        }
        options.keep = self.files.keep.iter().map(|name| name.trim().into()).collect();
        let (baseline, files) = (
            self.baseline.as_deref().map(Baseline::read).transpose()?,
            self.files.open(&inputs, self.source.spec.as_deref(), self.baseline.as_deref())?,
        );
        let mut report = terminal::with_progress(&options, |options| crate::check(&spec, &inputs, options))?;
        report.comparison = baseline.map(|baseline| baseline.compare(&report, self.tolerance));
        terminal::complain(&report);
        match self.format {
            Format::Text => terminal::show(&report)?,
            Format::Json => terminal::print(|out| report.write_json(out))?,
            Format::Junit => {
                terminal::print(|out| out.write_all(report.junit(self.allow_inconclusive).as_bytes()))?
            }
        }
        self.write(&report, files, &options)?;
        Ok(match (&report.errors[..], &report.runs[..], &report.comparison) {
            ([_, ..], ..) => FAILED,
            (.., Some(comparison)) => u8::from(comparison.regressions() > 0),
            // A job array may have more parts than there are traces.
            (_, [], _) if options.shard.is_some() => 0,
            _ => status(report.verdict(), self.allow_inconclusive),
        })
    }

    fn write(&self, report: &Report, files: [Option<Pending>; 5], options: &Options) -> Result<()> {
        let [json, junit, markdown, table, page] = files;
        if let Some((mut file, path)) = json.zip(self.files.json.as_deref().map(Path::to_owned)) {
            report.write_json(&mut file).map_err(Error::writing(path))?;
            file.complete()?;
        }
        junit.map(|file| file.fill(&report.junit(self.allow_inconclusive))).transpose()?;
        markdown.map(|file| file.fill(&report.markdown())).transpose()?;
        table.map(|file| file.fill_table(&report.to_table())).transpose()?;
        let html = || terminal::with_progress(options, |options| report.to_html(options));
        page.map_or(Ok(()), |file| file.fill(&html()?))
    }
}
