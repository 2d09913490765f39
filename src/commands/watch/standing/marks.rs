//! How far each check has been announced, so that a resumed run repeats nothing and leaves nothing out.
//!
//! The file has a line of JSON for each change. A line is written once its event has been handed over,
//! so a process that is killed between the two repeats that one event.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tracegate_traces::recording::{Directory, replace_file};

use crate::error::{Error, Result};
use crate::{Time, Verdict};

const VERSION: u64 = 1;
/// The file is written anew when it has this many lines more than twice those that it needs.
const SPARE_LINES: usize = 4096;

/// One check on one trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::commands::watch) struct Subject {
    pub(in crate::commands::watch) key: Option<String>,
    /// The trace's first instant, which tells apart those of an id that was forgotten and came back.
    pub(in crate::commands::watch) origin: i64,
    pub(in crate::commands::watch) check: String,
}

/// What has been announced of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::commands::watch) struct Mark {
    /// The start of a property's latest violation.
    pub(in crate::commands::watch) latest: Option<Time>,
    /// What that was when the judge at work began. Up to there it only finds what is known.
    #[serde(skip)]
    pub(in crate::commands::watch) floor: Option<Time>,
    /// Whether that violation has been neither cleared nor withdrawn.
    pub(in crate::commands::watch) is_raised: bool,
    /// The changes of a scenario's goals.
    pub(in crate::commands::watch) changes: u64,
    pub(in crate::commands::watch) has_ended: bool,
    /// The scenario's verdict, unless it has been withdrawn.
    pub(in crate::commands::watch) verdict: Option<Verdict>,
}

/// An entity or an id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sender {
    Entity(String),
    Key(String),
}

impl Sender {
    pub(crate) fn entity(&self) -> Option<&str> {
        if let Self::Entity(name) = self { Some(name) } else { None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::commands::watch) enum Line {
    Version(u64),
    /// The name and the fingerprint of each check that the marks are about.
    Checks(Vec<(String, String)>),
    Mark(Subject, Mark),
    /// Whether it is silent.
    Silence(Sender, Option<Silence>),
}

/// When one that is silent was last heard, if ever.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::commands::watch) struct Silence {
    pub(in crate::commands::watch) heard: Option<i64>,
}

#[derive(Clone, Default)]
pub(in crate::commands::watch) struct Marks {
    /// There are none if nothing is known of what was announced, as for a run that could not be resumed.
    pub(in crate::commands::watch) checks: Option<Vec<(String, String)>>,
    pub(in crate::commands::watch) marks: BTreeMap<Subject, Mark>,
    pub(in crate::commands::watch) silences: BTreeMap<Sender, Silence>,
}

impl Marks {
    fn apply(&mut self, line: Line) {
        match line {
            Line::Version(_) => {}
            Line::Checks(checks) => self.checks = Some(checks),
            Line::Mark(subject, mark) => _ = self.marks.insert(subject, mark),
            Line::Silence(sender, Some(silence)) => _ = self.silences.insert(sender, silence),
            Line::Silence(sender, None) => _ = self.silences.remove(&sender),
        }
    }

    fn lines(&self) -> impl Iterator<Item = Line> {
        let marks = self.marks.iter().map(|(subject, &mark)| Line::Mark(subject.clone(), mark));
        let silences = self.silences.iter().map(|(sender, &it)| Line::Silence(sender.clone(), Some(it)));
        [Line::Version(VERSION)]
            .into_iter()
            .chain(self.checks.clone().map(Line::Checks))
            .chain(marks)
            .chain(silences)
    }
}

/// The marks of a recording.
pub(in crate::commands::watch) struct MarkFile {
    pub(in crate::commands::watch) marks: Marks,
    path: PathBuf,
    file: File,
    lines: usize,
    _lock: Directory,
}

fn text(line: &Line) -> String {
    serde_json::to_string(line).expect("a line is plain data") + "\n"
}

fn rewrite(path: &PathBuf, marks: &Marks) -> io::Result<File> {
    replace_file(path, |file| marks.lines().try_for_each(|line| file.write_all(text(&line).as_bytes())))?;
    File::options().append(true).open(path)
}

impl MarkFile {
    /// A line that cannot be read is passed over, which at worst repeats an event.
    pub(in crate::commands::watch) fn open(directory: &Directory) -> Result<Self> {
        let (path, mut marks) = (directory.path().join("_announced.jsonl"), Marks::default());
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            bytes => bytes.map_err(Error::writing(&path))?,
        };
        for line in bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
            if let Line::Version(version) = line
                && version > VERSION
            {
                let path = path.display();
                return Err(Error::Invalid(format!(
                    "{path} is of version {version}, and this tracegate reads {VERSION}; upgrade it"
                )));
            }
            marks.apply(line);
        }
        let file = rewrite(&path, &marks).map_err(Error::writing(&path))?;
        Ok(Self { marks, path, file, lines: 0, _lock: directory.clone() })
    }

    pub(in crate::commands::watch) fn add(&mut self, line: Line) -> Result<()> {
        self.file.write_all(text(&line).as_bytes()).map_err(Error::writing(&self.path))?;
        self.marks.apply(line);
        self.lines += 1;
        if self.lines > self.marks.marks.len() + self.marks.silences.len() + SPARE_LINES {
            (self.file, self.lines) =
                (rewrite(&self.path, &self.marks).map_err(Error::writing(&self.path))?, 0);
        }
        Ok(())
    }
}
