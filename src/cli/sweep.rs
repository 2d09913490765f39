//! `tracegate sweep`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::{Meaning, Reading, Running, Source, TextOrJson, spare};
use super::sharing::Sharing;
use super::{FAILED, terminal};
use crate::cli::output::{Layout, Pending};
use crate::commands::check::explain;
use crate::commands::sweep::{Batches, Csv, Grid, Row, stream};
use crate::error::{Error, Result};
use crate::plan::Purpose;
use crate::{Combinations, Input};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Sweep {
    #[command(flatten)]
    source: Source,
    /// Files or directories; - is standard input
    #[arg(value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// A table with a column for each parameter and a row for each combination
    #[arg(long, value_name = "FILE")]
    params_from: Option<PathBuf>,
    /// Write the rows to a .csv or .parquet file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a page with a curve or a heat map for each check
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// How the summary is printed
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// Print the plan and what it shares, and stop
    #[arg(long)]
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
Here --param takes a range, NAME=FROM:TO:STEP, or a list, NAME=A,B,C.
Without --out, the rows go to standard output as CSV if that is not a terminal.

Examples:
  tracegate sweep -s spec.toml --param limit=1:2:0.1 --param wait=250ms,1s logs/ --out sweep.csv
  tracegate sweep -f 'G(speed <= $limit)' --params-from cases.csv logs/ --html sweep.html";

type Sink<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

impl Sweep {
    pub(super) fn run(self) -> Result<u8> {
        let (mut spec, mut options) =
            (self.source.spec()?.only(&self.meaning.only), self.running.options(&self.reading));
        spec.override_settings(&self.meaning.settings());
        let combinations =
            self.params_from.iter().map(Input::file).fold(Combinations::new(), Combinations::with_table);
        let grid = self
            .meaning
            .param
            .iter()
            .fold(combinations, |all, (name, values)| all.with(name, values))
            .grid(&spec)?;
        if self.explain {
            if self.out.is_some() || self.html.is_some() || self.format != TextOrJson::Text {
                terminal::warn("--explain only prints the plan, so --out, --html and --format were not used");
            }
            let inputs =
                if self.traces.is_empty() { Vec::new() } else { self.reading.inputs(&self.traces, &spec)? };
            let plan =
                explain(&spec, (&grid.program, grid.points.clone(), Purpose::Verdict), inputs, &options)?;
            return terminal::print(|out| out.write_all(plan.as_bytes())).map(|()| 0);
        }
        let reports = self.sharing.apply(&mut options)?;
        let inputs = self.reading.inputs(&self.traces, &spec)?;
        let sweep = |sink: Sink| {
            terminal::with_progress(&options, |options| stream(&spec, &grid, &inputs, options, sink))
        };
        if !reports {
            return sweep(&mut |_| Ok(())).map(|_| 0);
        }
        let table = self.params_from.as_ref().map(Input::file);
        self.out.iter().chain(&self.html).try_for_each(|path| spare(path, inputs.iter().chain(&table)))?;
        terminal::stop_cleanly();
        let page = self.html.as_deref().map(Pending::create).transpose()?;

        let piped = self.out.is_none() && self.format == TextOrJson::Text && !io::stdout().is_terminal();
        let done = match &self.out {
            Some(path) => to_file(&grid, path, sweep)?,
            None if piped => to_csv(&grid, io::stdout().lock(), terminal::STDOUT.as_ref(), sweep)?,
            None => sweep(&mut |_| Ok(()))?,
        };
        page.map(|page| page.fill(&done.to_html())).transpose()?;
        terminal::warn_of(done.warnings.iter().cloned());
        done.errors.iter().for_each(terminal::error);
        match self.format {
            TextOrJson::Text if piped => drop(write!(io::stderr(), "{done}")),
            TextOrJson::Text => terminal::show(&done)?,
            TextOrJson::Json => terminal::print(|out| writeln!(out, "{}", done.to_json()))?,
        }
        Ok(if done.errors.is_empty() { 0 } else { FAILED })
    }
}

fn to_csv(
    grid: &Grid,
    out: impl Write,
    path: &Path,
    sweep: impl FnOnce(Sink) -> Result<crate::Sweep>,
) -> Result<crate::Sweep> {
    let mut csv = Csv::new(grid, out).map_err(Error::writing(path))?;
    let done = sweep(&mut |row| csv.push(row).map_err(|error| Error::writing(path)(error)))?;
    csv.finish().map_err(Error::writing(path)).map(|()| done)
}

fn to_file(
    grid: &Grid,
    path: &Path,
    sweep: impl FnOnce(Sink) -> Result<crate::Sweep>,
) -> Result<crate::Sweep> {
    let (layout, mut file) = (Layout::of(path)?, Pending::create(path)?);
    let done = match layout {
        Layout::Csv => to_csv(grid, &mut file, path, sweep)?,
        Layout::Parquet => {
            let mut batches = Batches::new(grid);
            let mut writer = file.parquet(batches.take().schema())?;
            let done = sweep(&mut |row| batches.push(row).map_or(Ok(()), |batch| writer.write(&batch)))?;
            writer.write(&batches.take())?;
            file = writer.finish()?;
            done
        }
    };
    file.complete().map(|()| done)
}
