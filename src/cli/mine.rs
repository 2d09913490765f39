//! `tracegate mine`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::flags::{Meaning, Reading, Running, Source, TextOrJson, spare};
use super::output::{Layout, Pending};
use super::terminal;
use crate::Search;
use crate::commands::mine::boundary;
use crate::commands::sweep::{number, values};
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
    /// With two parameters, write the pairs to a .csv or .parquet file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// With two parameters, write a page that plots the pairs
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

const AFTER: &str = "\
One --param is a range to search, NAME=LOW:HIGH. With another range before it, the search is made at
21 values of that one, or at those of NAME=FROM:TO:STEP.

Examples:
  tracegate mine -f 'G(speed <= $limit)' --param limit=0:10 logs/
  tracegate mine -s spec.toml --property stops --param wait=0:5s --tolerance 1ms logs/
  tracegate mine -s spec.toml --param near=1:3 --param wait=0:5s logs/ --html boundary.html";

/// Into how many steps a range is cut, if it has none.
const STEPS: f64 = 20.0;

impl Mine {
    pub(super) fn run(mut self) -> Result<u8> {
        let range = |text: &str| text.split_once(':').and_then(|(low, high)| number(low).zip(number(high)));
        let is_range =
            |text: &str| text.contains([':', ',']) && text.split([':', ',']).all(|it| number(it).is_some());
        let mut ranges: Vec<_> = self.meaning.param.extract_if(.., |(_, text)| is_range(text)).collect();
        // One with a step is never the one that is searched.
        ranges.sort_by_key(|(_, text)| range(text).is_some());
        let searched = ranges.pop().and_then(|(name, text)| Some((name, range(&text)?)));
        let Some((name, (low, high))) = searched.filter(|_| ranges.len() <= 1) else {
            return Err(Error::Invalid(
                "give exactly one parameter a range to search, or two, as --param NAME=LOW:HIGH".into(),
            ));
        };
        let search =
            Search { property: self.property, tolerance: self.tolerance, ..Search::new(name, low, high) };
        let (spec, options) = (self.meaning.apply(self.source.spec()?), self.running.options(&self.reading));
        let inputs = self.reading.inputs(&self.traces, &spec)?;
        if let Some((name, text)) = ranges.pop() {
            let step =
                range(&text).map(|(low, high)| format!(":{:.12e}", (high - low) / STEPS)).unwrap_or_default();
            let values = values(&format!("{text}{step}"));
            let values = values.map_err(|problem| {
                Error::Invalid(format!("the parameter `{name}` is `{text}`: {problem}"))
            })?;
            self.out.as_deref().map(Layout::of).transpose()?;
            terminal::stop_cleanly();
            let create = |path: PathBuf| spare(&path, &inputs).and_then(|()| Pending::create(&path));
            let (table, page) = (self.out.map(create).transpose()?, self.html.map(create).transpose()?);
            let found = terminal::with_progress(&options, |options| {
                boundary(&spec, (&name, &values), &search, &inputs, options)
            })?;
            terminal::warn_of(found.warnings.iter().cloned());
            table.map(|file| file.fill_table(&found.to_table())).transpose()?;
            page.map(|file| file.fill(&found.to_html())).transpose()?;
            let text =
                if self.format == TextOrJson::Json { found.to_json() + "\n" } else { found.to_string() };
            return terminal::print(|out| out.write_all(text.as_bytes())).map(|()| 0);
        } else if self.out.is_some() || self.html.is_some() {
            return Err(Error::Invalid(
                "--out and --html are for the pairs of two parameters; give a second range".into(),
            ));
        }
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
