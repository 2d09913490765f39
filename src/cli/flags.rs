//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use crate::error::{Error, Result};
use crate::{
    Algorithm, AtEnd, Input, Interpolation, Options, Semantics, Settings, Spec, Ties, Time, TimeUnit,
    UntilMode, parse_duration,
};

pub(super) const SEMANTICS: &[(&str, Semantics)] = &[
    ("delayed-qualitative", Semantics::DelayedQualitative),
    ("delayed-quantitative", Semantics::DelayedQuantitative),
    ("eager-qualitative", Semantics::EagerQualitative),
    ("rosi", Semantics::Rosi),
];

/// Parses one of some words, which the help and the completions list.
pub(super) fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let chosen =
        |word: String| choices.iter().find(|(name, _)| *name == word).expect("clap has checked it").1;
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).map(chosen)
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    pair.filter(|(name, _)| !name.is_empty()).ok_or("write a name, `=` and a value")
}

/// Refuses to write a result over one of the files that it comes from.
pub(super) fn spare<'a>(out: &Path, sources: impl IntoIterator<Item = &'a Input>) -> Result<()> {
    let Ok(existing) = out.canonicalize() else { return Ok(()) };
    if sources
        .into_iter()
        .flat_map(Input::paths)
        .any(|path| path.canonicalize().is_ok_and(|path| path == existing))
    {
        return Err(Error::Invalid(format!(
            "{}: is one of the traces; write the result elsewhere",
            out.display()
        )));
    }
    Ok(())
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum TextOrJson {
    #[default]
    Text,
    Json,
}

/// What is judged.
#[derive(Args)]
#[group(required = true, multiple = true)]
pub(super) struct Source {
    /// A spec file
    #[arg(short, long, value_name = "FILE")]
    pub(super) spec: Option<PathBuf>,
    /// One formula; beside a spec, it replaces the properties and scenarios
    #[arg(short, long, allow_hyphen_values = true)]
    formula: Option<String>,
}

impl Source {
    pub(super) fn spec(&self) -> Result<Spec> {
        let spec = self.spec.as_ref().map(Spec::from_file).transpose()?.unwrap_or_default();
        Ok(self.formula.iter().fold(spec, Spec::with_formula))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Meaning")]
pub(super) struct Meaning {
    /// Judge only the checks with this name or tag
    #[arg(long, value_name = "NAME|TAG", value_delimiter = ',')]
    pub(super) only: Vec<String>,
    /// A parameter's value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub(super) param: Vec<(String, String)>,
    /// A signal's value before its first sample
    #[arg(long, value_name = "SIGNAL=VALUE", value_parser = assignment)]
    init: Vec<(String, String)>,
    /// What a number does between samples [default: hold]
    #[arg(long, value_parser = one_of(&[("hold", Interpolation::Hold), ("linear", Interpolation::Linear)]))]
    interpolation: Option<Interpolation>,
    /// What signals are after the trace [default: unknown]
    #[arg(long, value_parser = one_of(&[("unknown", AtEnd::Unknown), ("hold", AtEnd::Hold)]))]
    at_end: Option<AtEnd>,
    /// Whether `p U q` needs p at the instant of q [default: inclusive]
    #[arg(long, value_parser = one_of(&[("inclusive", UntilMode::Inclusive), ("exclusive", UntilMode::Exclusive)]))]
    until: Option<UntilMode>,
    /// How long a sample stays good
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    stale_after: Option<Time>,
    /// How late a signal may begin [default: 10s or 1% of the trace]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    start_grace: Option<Time>,
}

impl Meaning {
    pub(super) fn apply(&self, mut spec: Spec) -> Spec {
        self.param.iter().for_each(|(name, value)| spec.set_param(name, value));
        spec.override_settings(&self.settings());
        spec.only(&self.only)
    }

    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.init = self.init.iter().cloned().collect();
        (settings.interpolation, settings.at_end, settings.until) =
            (self.interpolation, self.at_end, self.until);
        (settings.stale_after, settings.start_grace) = (self.stale_after, self.start_grace);
        settings
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct Reading {
    /// The time column, or a message's time field, such as header.stamp
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The unit of times that are plain numbers
    #[arg(long, value_parser = one_of(&[
        ("s", TimeUnit::Seconds), ("ms", TimeUnit::Millis), ("us", TimeUnit::Micros), ("ns", TimeUnit::Nanos),
    ]))]
    time_unit: Option<TimeUnit>,
    /// The strftime pattern of times that are not ISO 8601, such as '%d/%m/%Y %H:%M:%S'
    #[arg(long, value_name = "PATTERN")]
    time_format: Option<String>,
    /// The zone of dates that have no offset, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    #[command(flatten)]
    pub(super) ties: TiesFlag,
    /// Make a trace of each value in this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Read a table with a row per sample
    #[arg(long, value_name = "NAME_COLUMN,VALUE_COLUMN", value_parser = two_columns)]
    long: Option<(String, String)>,
    /// Put files into one trace, each with its name before its signals; a * makes a trace of each run
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    merge: Vec<(String, String)>,
    /// Read all the files as one table, in order of time
    #[arg(long)]
    join: bool,
    /// Put rows in order of time
    #[arg(long)]
    sort: bool,
    /// What separates cells: a character, `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// A word that stands for an unknown number, beside n/a, null and their like
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Hold values across a flight log's dropouts that are no longer than this
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    max_dropout: Option<Time>,
    /// A directory with the .msg files of ROS types that a bag does not define
    #[arg(long, value_name = "DIR")]
    msg_path: Vec<PathBuf>,
    /// Judge a recording's late messages, each in its place
    #[arg(long)]
    include_late: bool,
}

/// The one reading flag that live runs have too.
#[derive(Args)]
pub(super) struct TiesFlag {
    /// Of a signal's samples at one instant, keep the last, or judge each a nanosecond apart
    #[arg(long, value_parser = one_of(&[("last", Ties::Last), ("each", Ties::Each)]))]
    ties: Option<Ties>,
}

impl TiesFlag {
    pub(super) fn apply(&self, spec: Spec) -> Spec {
        spec.with_ties(self.ties)
    }
}

fn two_columns(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once(',').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    pair.ok_or("write the two columns with a comma between them")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("write one ASCII character, `tab` or `space`"),
    }
}

impl Reading {
    /// What is at `paths`, as [`gather`](Self::gather) gives it.
    pub(super) fn inputs(&self, paths: &[PathBuf], spec: &Spec) -> Result<Vec<Input>> {
        self.gather(crate::expand(paths)?, spec)
    }

    /// The merged runs, if the flags or else the spec have a merge, and then the `named` inputs. Both
    /// are joined if that is asked for.
    pub(super) fn gather(&self, mut named: Vec<Input>, spec: &Spec) -> Result<Vec<Input>> {
        let mut parts: Vec<_> = self.merge.iter().map(|(name, path)| (name.clone(), path.into())).collect();
        if parts.is_empty() {
            parts = spec.merge()?;
        }
        let mut all = if parts.is_empty() { Vec::new() } else { Input::merged_runs(parts)? };
        if let ([merged, ..], [first, ..], []) = (&mut all[..], &mut named[..], &self.merge[..]) {
            // Either may fail to be read, and the other still tells.
            let warning = "the spec's `merge` is judged besides the traces that were named; remove that key \
                           to judge only those";
            [merged, first].into_iter().for_each(|input| input.warn(warning.into()));
        }
        all.append(&mut named);
        Ok(Input::arrange(all, &spec.reading(&self.options())?))
    }

    pub(super) fn options(&self) -> crate::ReadOptions {
        let mut options = crate::ReadOptions::default();
        (options.time, options.time_unit) = (self.time.clone(), self.time_unit);
        (options.time_format, options.encoding) = (self.time_format.clone(), self.encoding.clone());
        (options.by, options.long) = (self.by.clone(), self.long.clone());
        (options.sort, options.delimiter) = (self.sort, self.delimiter);
        (options.time_zone, options.ties) = (self.time_zone.clone(), self.ties.ties);
        (options.join, options.include_late) = (self.join, self.include_late);
        (options.missing, options.msg_path) = (self.missing.clone(), self.msg_path.clone());
        options.max_dropout = self.max_dropout.map(|it| Duration::from_nanos(it.nanos().unsigned_abs()));
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running (no result depends on these)")]
pub(super) struct Running {
    /// The most threads that compute [default: the cores]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// The most rows evaluated at a time
    #[arg(long, value_name = "ROWS")]
    batch_size: Option<NonZeroUsize>,
    /// Cut every input into slices of about so many rows [default: only large inputs]
    #[arg(long, value_name = "ROWS")]
    slice_size: Option<NonZeroUsize>,
    /// The dataflow, or the slow evaluator that follows the definitions
    #[arg(long, default_value = "incremental", value_parser = one_of(&[
        ("incremental", Algorithm::Incremental), ("naive", Algorithm::Naive),
    ]))]
    algorithm: Algorithm,
    /// Run both algorithms, and fail if they differ
    #[arg(long)]
    cross_check: bool,
}

impl Running {
    /// It also sizes rayon's pool, so call it before any work is done.
    pub(super) fn options(&self, reading: &Reading) -> Options {
        let Self { workers, batch_size, slice_size, algorithm, cross_check } = *self;
        let options = Options {
            reading: reading.options(),
            workers,
            batch_size,
            slice_size,
            algorithm,
            cross_check,
            ..Options::default()
        };
        // Inside Python the pool may exist already.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(options.workers()).build_global();
        options
    }
}
