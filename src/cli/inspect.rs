//! `tracegate inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use tracegate_traces::{Inspection, SignalFacts, SignalType, inspect};

use super::flags::Reading;
use super::{FAILED, terminal};
use crate::error::{Error, Result};
use crate::words::{counted, inert, rounded};
use crate::{Options, Spec, Time};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Inspect {
    /// Files or directories; - is standard input
    traces: Vec<PathBuf>,
    /// A spec file, for its [trace] keys
    #[arg(short, long, value_name = "FILE")]
    spec: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

const AFTER: &str = "\
A signal's rate comes from the median of its first steps, and a gap is over five times that step.

Examples:
  tracegate inspect run.parquet
  tracegate inspect flight.csv --time-unit us";

/// The characters of a text value that are shown.
const EXAMPLE_CHARS: usize = 24;

impl Inspect {
    pub(super) fn run(self) -> Result<u8> {
        let spec = self.spec.as_ref().map(Spec::from_file).transpose()?.unwrap_or_default();
        let options = Options { reading: self.reading.options(), ..Options::default() }.reading_for(&spec)?;
        let inputs = self.reading.inputs(&self.traces, &spec)?;
        if inputs.is_empty() {
            return Err(Error::Invalid(
                "there is no trace to inspect; name a file or a directory".to_owned(),
            ));
        }
        let mut status = 0;
        for input in inputs {
            let (name, traces) = (input.name(), inspect(&input, &options).map_err(Error::from));
            if let Err(error) = &traces {
                terminal::error(error);
                status = FAILED;
            }
            for trace in traces.iter().flatten() {
                let title = trace.summary.key.as_ref().map_or(name.clone(), |key| format!("{name} [{key}]"));
                terminal::print(|out| describe(out, &title, trace))?;
                trace
                    .summary
                    .warnings
                    .iter()
                    .for_each(|warning| terminal::warn(&format!("{title}: {warning}")));
            }
        }
        Ok(status)
    }
}

fn describe(out: &mut impl Write, title: &str, trace: &Inspection) -> io::Result<()> {
    let Inspection { summary, start, end, instants, .. } = trace;
    writeln!(out, "{}", inert(title))?;
    writeln!(out, "  time  {}", inert(&summary.clock))?;
    writeln!(
        out,
        "  span  {} s, from {} to {}",
        Time::from_nanos(end - start),
        instant(*start),
        instant(*end)
    )?;
    write!(out, "  rows  {} at {}", indicatif::HumanCount(summary.rows), counted(*instants, "instant"))?;
    if summary.replaced > 0 {
        write!(out, "; {} replaced by a later one at a repeated time", counted(summary.replaced, "sample"))?;
        if let Some(column) = &summary.told_apart_by {
            write!(out, " (--by {} tells those rows apart)", inert(column))?;
        }
    }
    writeln!(out, "\n")?;

    let heading =
        ["signal", "type", "samples", "NaN", "rate", "gaps", "longest step", "values"].map(String::from);
    let rows = Vec::from_iter([heading].into_iter().chain(trace.signals.iter().map(row)));
    let widths: [usize; 7] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).fold(0, usize::max));
    for [cells @ .., values] in &rows {
        let pad = |(column, (cell, width)): (usize, (&String, usize))| {
            if column < 2 { format!("  {cell:width$}") } else { format!("  {cell:>width$}") }
        };
        let line = String::from_iter(cells.iter().zip(widths).enumerate().map(pad)) + "  " + values;
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out)
}

fn row(signal: &SignalFacts) -> [String; 8] {
    let signal_type = match signal.signal_type {
        SignalType::Number => "number",
        SignalType::Boolean => "Boolean",
        _ => "text",
    };
    let seconds = |nanos: u64| format!("{} s", rounded(nanos as f64 / 1e9));
    let rate = signal.usual_step.map(|step| match step {
        ..=1_000_000_000 => format!("{} Hz", rounded((1e11 / step as f64).round() / 100.0)),
        _ => format!("every {}", seconds(step)),
    });
    let range = signal.range.map(|(least, greatest)| match [least, greatest].map(rounded) {
        [only, _] if least == greatest => only,
        [least, greatest] => format!("{least} to {greatest}"),
    });
    let example = |text: &String| match text.char_indices().nth(EXAMPLE_CHARS) {
        _ if signal.signal_type == SignalType::Boolean => text.clone(),
        Some((end, _)) => format!("\"{}…\"", inert(&text[..end])),
        None => format!("\"{}\"", inert(text)),
    };
    let more = signal.has_other_values.then(|| "…".to_owned());
    [
        inert(&signal.name),
        signal_type.to_owned(),
        indicatif::HumanCount(signal.samples).to_string(),
        indicatif::HumanCount(signal.unknown).to_string(),
        rate.unwrap_or_else(|| "-".to_owned()),
        indicatif::HumanCount(signal.gaps).to_string(),
        signal.longest_step.map_or_else(|| "-".to_owned(), seconds),
        Vec::from_iter(range.into_iter().chain(signal.examples.iter().map(example)).chain(more)).join(", "),
    ]
}

/// A date if the clock plainly counts from 1970, and otherwise seconds.
fn instant(nanos: i64) -> String {
    const TEN_YEARS: i64 = 3_652 * 86_400 * 1_000_000_000;
    match jiff::Timestamp::from_nanosecond(nanos.into()) {
        Ok(date) if nanos > TEN_YEARS => date.to_string(),
        _ => format!("{} s", Time::from_nanos(nanos)),
    }
}
