//! `tracegate mine`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::flags::{Meaning, Reading, Running, Source, TextOrJson};
use super::terminal;
use crate::Search;
use crate::commands::sweep::number;
use crate::error::{Error, Result};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Mine {
    #[command(flatten)]
    source: Source,
    /// Files or directories; - is standard input
    #[arg(value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The property to satisfy, if the spec has several
    #[arg(long, value_name = "NAME")]
    property: Option<String>,
    /// How far from the exact bound the value may be [default: a millionth of the range]
    #[arg(long, value_parser = |text: &str| number(text).ok_or("write a number or a duration"))]
    tolerance: Option<f64>,
    /// How the result is printed
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

const AFTER: &str = "\
Exactly one --param is a range to search, NAME=LOW:HIGH.

Examples:
  tracegate mine -f 'G(speed <= $limit)' --param limit=0:10 logs/
  tracegate mine -s spec.toml --property stops --param wait=0:5s --tolerance 1ms logs/";

impl Mine {
    pub(super) fn run(mut self) -> Result<u8> {
        let range = |text: &str| text.split_once(':').and_then(|(low, high)| number(low).zip(number(high)));
        let ranges: Vec<_> = self.meaning.param.extract_if(.., |(_, text)| range(text).is_some()).collect();
        let [(name, Some((low, high)))] =
            ranges.iter().map(|(name, text)| (name, range(text))).collect::<Vec<_>>()[..]
        else {
            return Err(Error::Invalid(
                "give exactly one parameter a range to search, as --param NAME=LOW:HIGH".into(),
            ));
        };
        let search =
            Search { property: self.property, tolerance: self.tolerance, ..Search::new(name, low, high) };
        let (spec, options) = (self.meaning.apply(self.source.spec()?), self.running.options(&self.reading));
        let inputs = self.reading.inputs(&self.traces, &spec)?;
        let mined =
            terminal::with_progress(&options, |options| crate::mine(&spec, &search, &inputs, options))?;
        terminal::warn_of(mined.warnings.iter().cloned());
        match self.format {
            TextOrJson::Text => terminal::show(&mined)?,
            TextOrJson::Json => terminal::print(|out| writeln!(out, "{}", mined.to_json()))?,
        }
        Ok(0)
    }
}
