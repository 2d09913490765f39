//! A checkpoint on disk.
//!
//! `_checkpoint-N.jsonl` stands for the parts before N. Its first line is the head, each further one
//! is a trace, and the last is a hash of the others. `_checkpoint-N.excerpt` is written before it.
//! Times count from a trace's first instant, in nanoseconds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tracegate_traces::Cause;
use tracegate_traces::messages::{Counts, Tallies};
use tracegate_traces::recording::replace_file;

use super::demands::Reach;
use crate::error::{Error, Result};
use crate::{Explanation, PropertyResult, Robustness, ScenarioResult, Span, Time, Verdict, Violations};

pub(super) const VERSION: u64 = 1;

#[derive(Default)]
pub(super) struct Checkpoint {
    pub(super) head: Head,
    /// In the order in which they began.
    pub(super) traces: Vec<Trace>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) version: u64,
    pub(super) part: u64,
    /// That of the last entry that it stands for.
    pub(super) arrival: i64,
    pub(super) excerpt_crc32: String,
    /// The fingerprints of the checks and metrics that it was made for.
    pub(super) checks: BTreeSet<String>,
    /// By a signal's fingerprint: how far back from each cut the excerpt has all its samples.
    pub(super) signals: BTreeMap<String, Reach>,
    pub(super) tallies: Tally,
    pub(super) entities: Vec<(String, u64)>,
}

/// Messages, those dropped, those late, and a trace's replaced samples or a run's outages.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tally([u64; 4]);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Trace {
    pub(super) key: Option<String>,
    /// Its first instant on its own clock, and its latest.
    pub(super) origin: i64,
    pub(super) last: i64,
    pub(super) cut: i64,
    pub(super) tallies: Tally,
    /// The excerpt has the trace's gaps right from this instant on, and these are the earlier ones.
    pub(super) gaps_from: i64,
    pub(super) gaps: Vec<(Cause, String, i64, i64)>,
    pub(super) has_doubtful_ties: bool,
    /// All by fingerprint. A spacing is the longest time between two samples of a signal.
    pub(super) spacings: BTreeMap<String, i64>,
    pub(super) properties: BTreeMap<String, Property>,
    pub(super) scenarios: BTreeMap<String, Scenario>,
    pub(super) truths: BTreeMap<String, Vec<(i64, Option<bool>)>>,
    /// By watched signal: when it first had a value, and when it first turned unknown.
    pub(super) sightings: BTreeMap<String, (Option<i64>, Option<i64>)>,
    pub(super) closed: Option<Closed>,
}

/// What is final of a trace whose id was forgotten, besides its checks.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Closed {
    pub(super) clock: String,
    pub(super) warnings: Vec<String>,
    pub(super) metrics: BTreeMap<String, (Option<Number>, Vec<String>)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Property {
    pub(super) result: Outcome,
    /// The first instant that is still to be judged, and whether the result has it too.
    pub(super) next: i64,
    pub(super) overlaps: bool,
    /// Whether the excerpt may lack what it needs from there on.
    pub(super) is_broken_off: bool,
    /// If it was not judged on all the trace: a sentence that says so.
    pub(super) lacks: Option<String>,
    /// The violations that were announced, and the latest with their ends.
    pub(super) announced: u64,
    pub(super) recent: Vec<(Time, Option<Time>, Why)>,
    pub(super) margin: Option<Number>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scenario {
    pub(super) has_ended: bool,
    /// Why it can have no verdict, whatever its goals do.
    pub(super) doubts: Vec<String>,
    /// That of a trace that has closed.
    pub(super) result: Option<ScenarioResult>,
}

/// A number as text, since JSON has no infinities.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Number(pub(super) f64);

impl TryFrom<String> for Number {
    type Error = std::num::ParseFloatError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl From<Number> for String {
    fn from(number: Number) -> Self {
        format!("{:?}", number.0)
    }
}

/// A [`PropertyResult`].
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) verdict: Verdict,
    start: Option<Time>,
    robustness: Option<[Number; 2]>,
    violations: Option<(u64, Vec<(Time, Time)>)>,
    why: Option<Why>,
    doubts: Vec<String>,
}

/// An [`Explanation`].
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Why {
    time: Time,
    formula: String,
    robustness: Option<Number>,
    values: Vec<(String, Option<Number>)>,
    text: String,
    warnings: Vec<String>,
    is_exercised: Option<bool>,
}

impl From<&Explanation> for Why {
    fn from(it: &Explanation) -> Self {
        let Explanation { time, formula, robustness, values, text, warnings, is_exercised } = it.clone();
        let values = values.into_iter().map(|(name, value)| (name, value.map(Number))).collect();
        Self { time, formula, robustness: robustness.map(Number), values, text, warnings, is_exercised }
    }
}

impl From<&Why> for Explanation {
    fn from(it: &Why) -> Self {
        let Why { time, formula, robustness, values, text, warnings, is_exercised } = it.clone();
        let values = values.into_iter().map(|(name, value)| (name, value.map(|it| it.0))).collect();
        Self { time, formula, robustness: robustness.map(|it| it.0), values, text, warnings, is_exercised }
    }
}

impl Outcome {
    pub(super) fn new(result: &PropertyResult) -> Self {
        let spans =
            |it: &Violations| (it.count, it.spans.iter().map(|span| (span.start, span.end)).collect());
        Self {
            verdict: result.verdict,
            start: result.start,
            robustness: result.robustness.map(|it| [it.lower, it.upper].map(Number)),
            violations: result.violations.as_ref().map(spans),
            why: result.explanation.as_deref().map(Why::from),
            doubts: result.doubts.clone(),
        }
    }

    pub(super) fn result(&self, name: &str) -> PropertyResult {
        let violations = |(count, spans): &(u64, Vec<_>)| Violations {
            count: *count,
            spans: spans.iter().map(|&(start, end)| Span { start, end }).collect(),
        };
        PropertyResult {
            name: name.into(),
            verdict: self.verdict,
            start: self.start,
            robustness: self.robustness.map(|[lower, upper]| Robustness { lower: lower.0, upper: upper.0 }),
            violations: self.violations.as_ref().map(violations),
            explanation: self.why.as_ref().map(|why| Box::new(why.into())),
            doubts: self.doubts.clone(),
        }
    }
}

impl From<Tallies> for Tally {
    fn from(Tallies { counts, others }: Tallies) -> Self {
        Self([counts.messages, counts.dropped, counts.late, others])
    }
}

impl From<Tally> for Tallies {
    fn from(Tally([messages, dropped, late, others]): Tally) -> Self {
        Self { counts: Counts::new(messages, dropped, late), others }
    }
}

fn path(directory: &Path, number: u64) -> PathBuf {
    directory.join(format!("_checkpoint-{number:06}.jsonl"))
}

pub(super) fn excerpt_path(directory: &Path, number: u64) -> PathBuf {
    path(directory, number).with_extension("excerpt")
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "{}: cannot be read as a checkpoint: {cause}; remove it, and the recording is judged from an earlier one or its start",
        path.display()
    ))
}

/// The files of checkpoints, whole or not, each with its number.
fn files(directory: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut files = Vec::new();
    for file in fs::read_dir(directory)? {
        let path = file?.path();
        let number = path
            .file_stem()
            .and_then(|stem| stem.to_str()?.strip_prefix("_checkpoint-")?.parse::<u64>().ok());
        files.extend(number.map(|number| (number, path)));
    }
    Ok(files)
}

impl Checkpoint {
    /// Those of the checkpoints that there are, in order.
    pub(super) fn numbers(directory: &Path) -> Result<Vec<u64>> {
        let files =
            files(directory).map_err(|error| Error::Invalid(format!("{}: {error}", directory.display())))?;
        let whole = files.into_iter().filter(|(number, file)| *file == path(directory, *number));
        Ok(BTreeSet::from_iter(whole.map(|(number, _)| number)).into_iter().collect())
    }

    pub(super) fn head(directory: &Path, number: u64) -> Result<Head> {
        #[derive(Deserialize)]
        struct AnyVersion {
            version: u64,
        }
        let (path, mut line) = (path(directory, number), String::new());
        File::open(&path)
            .and_then(|file| BufReader::new(file).read_line(&mut line))
            .map_err(|error| unreadable(&path, error))?;
        let AnyVersion { version } = serde_json::from_str(&line).map_err(|error| unreadable(&path, error))?;
        if version > VERSION {
            let path = path.display();
            return Err(Error::Invalid(format!(
                "{path} is a checkpoint of version {version}, and this tracegate reads {VERSION}; upgrade it"
            )));
        }
        serde_json::from_str(&line).map_err(|error| unreadable(&path, error))
    }

    pub(super) fn read(directory: &Path, number: u64) -> Result<Self> {
        let (head, path) = (Self::head(directory, number)?, path(directory, number));
        let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
        let (body, hash) = text.split_at(text.trim_end().rfind('\n').map_or(0, |end| end + 1));
        if hash.trim_end().trim_matches('"') != blake3::hash(body.as_bytes()).to_hex().as_str()
            || head.part != number
        {
            return Err(unreadable(&path, "it does not match its hash"));
        }
        let traces = body.lines().skip(1).map(serde_json::from_str).collect::<Result<_, _>>();
        Ok(Self { head, traces: traces.map_err(|error| unreadable(&path, error))? })
    }

    pub(super) fn write(&self, directory: &Path) -> Result<()> {
        let (path, mut hasher) = (path(directory, self.head.part), blake3::Hasher::new());
        let written = replace_file(&path, |file| {
            for line in [serde_json::to_string(&self.head)]
                .into_iter()
                .chain(self.traces.iter().map(serde_json::to_string))
            {
                let line = line? + "\n";
                hasher.update(line.as_bytes());
                file.write_all(line.as_bytes())?;
            }
            writeln!(file, "\"{}\"", hasher.finalize().to_hex())
        });
        written.map_err(Error::writing(path))
    }

    /// Deletes all but these, and whatever a killed process left of others.
    pub(super) fn keep_only(directory: &Path, kept: &[u64]) -> Result<()> {
        let mut files = files(directory).map_err(Error::writing(directory))?;
        files.retain(|(number, _)| !kept.contains(number));
        // No checkpoint is ever there without its excerpt.
        files.sort_by_key(|(number, file)| *file != path(directory, *number));
        files.into_iter().try_for_each(|(_, file)| fs::remove_file(&file).map_err(Error::writing(file)))
    }
}
