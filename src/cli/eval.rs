//! `tracegate eval`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::{Meaning, Reading, Running, SEMANTICS, Source, one_of, spare};
use super::terminal::{self, STDOUT};
use crate::cli::output::{Layout, Pending};
use crate::commands::eval::{Columns, stream};
use crate::error::{Error, Result};
use crate::{Answer, Options, Semantics, Spec, Step};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Eval {
    #[command(flatten)]
    source: Source,
    /// A file, or with --join its parts; - is standard input
    trace: Vec<PathBuf>,
    /// Print the value of a signal or a named expression, in place of a formula
    #[arg(long, value_name = "NAME", group = "Source", conflicts_with = "formula")]
    signal: Option<String>,
    /// Which trace to follow, if the input has several
    #[arg(long)]
    key: Option<String>,
    /// What is given of the formula, and up to which instant
    #[arg(long, default_value = "delayed-quantitative", value_parser = one_of(SEMANTICS))]
    semantics: Semantics,
    /// Write a .csv or .parquet file, instead of CSV on standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

const AFTER: &str = "\
Examples:
  tracegate eval -f 'F[0,2](speed < 0.1)' run.parquet
  tracegate eval -f 'G[0,10](x > 0)' run.csv --semantics rosi --out margins.parquet
  tracegate eval -f 'rms(past(z - target, 2s))' fleet.csv --by robot --key r7";

type Sink<'a> = &'a mut dyn FnMut(&mut Vec<Step>) -> Result<()>;

impl Eval {
    pub(super) fn run(self) -> Result<u8> {
        let spec = self.signal.iter().fold(self.meaning.apply(self.source.spec()?), Spec::with_number);
        let options = Options { key: self.key.clone(), ..self.running.options(&self.reading) };
        let inputs = self.reading.inputs(&self.trace, &spec)?;
        let [input] = &inputs[..] else {
            let remedy = if inputs.is_empty() {
                "name a file"
            } else {
                "name one, or use --join if they are its parts"
            };
            return Err(Error::Invalid(format!(
                "eval follows one trace, and was given {}; {remedy}",
                inputs.len()
            )));
        };
        if self.meaning.settings().start_grace.is_some() {
            terminal::warn("--start-grace was not used, since it bears only on verdicts");
        }
        let Some(path) = &self.out else {
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            let evaluate = |sink: Sink| stream(&spec, input, self.semantics, &options, Vec::new(), sink);
            return self.csv(&mut out, STDOUT.as_ref(), evaluate).map(finish);
        };
        let evaluate = |sink: Sink| {
            terminal::with_progress(&options, |options| {
                stream(&spec, input, self.semantics, options, Vec::new(), sink)
            })
        };
        spare(path, [input])?;
        terminal::stop_cleanly();
        let (layout, mut file) = (Layout::of(path)?, Pending::create(path)?);
        let warnings = match layout {
            Layout::Csv => self.csv(&mut file, path, evaluate)?,
            Layout::Parquet => {
                let mut columns = Columns::new(self.semantics);
                let mut writer = file.parquet(columns.take().schema())?;
                let warnings = terminal::with_progress(&options, |options| {
                    stream(&spec, input, self.semantics, options, columns, &mut |it| writer.write(&it.take()))
                })?;
                file = writer.finish()?;
                warnings
            }
        };
        file.complete().map(|()| finish(warnings))
    }

    fn csv(
        &self,
        out: &mut dyn Write,
        path: &Path,
        evaluate: impl FnOnce(Sink) -> Result<Vec<String>>,
    ) -> Result<Vec<String>> {
        // The header waits for the first steps, so that a refusal prints nothing.
        let mut header =
            if self.semantics == Semantics::Rosi { "time,lower,upper\n" } else { "time,value\n" };
        let warnings = evaluate(&mut |steps| {
            let rows = out.write_all(std::mem::take(&mut header).as_bytes());
            rows.and_then(|()| steps.drain(..).try_for_each(|step| self.row(out, &step)))
                .map_err(Error::writing(path))
        })?;
        out.flush().map_err(Error::writing(path)).map(|()| warnings)
    }

    fn row(&self, out: &mut dyn Write, Step { time, answer }: &Step) -> io::Result<()> {
        let [mut first, mut second] = [zmij::Buffer::new(), zmij::Buffer::new()];
        match answer {
            Answer::Truth(truth) => writeln!(out, "{time},{truth}"),
            Answer::Robustness(it) if self.semantics == Semantics::Rosi => {
                writeln!(out, "{time},{},{}", first.format(it.lower), second.format(it.upper))
            }
            Answer::Robustness(it) => {
                writeln!(out, "{time},{}", it.exact().map_or("unknown", |it| first.format(it)))
            }
        }
    }
}

fn finish(warnings: Vec<String>) -> u8 {
    warnings.iter().for_each(|warning| terminal::warn(warning));
    0
}
