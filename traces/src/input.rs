//! What there is to read.

mod identity;
mod location;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
pub(crate) use location::{Handle, Location};

use crate::error::Result;
use crate::{Options, directory, merge};

/// A file, a merge or a join of files, or a table in memory. It holds one trace, or one for each key.
#[derive(Clone, Debug)]
pub struct Input(pub(crate) Origin, pub(crate) Warnings);

/// What finding an input showed. Its first trace to end reports it.
pub(crate) type Warnings = Vec<String>;

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    File(Location),
    /// Its name, and each part with the prefix of its signals.
    Merge(String, Arc<[(String, Input)]>),
    Join(String, Arc<[Input]>),
    Table(String, Arc<[RecordBatch]>),
    /// Something that is known not to be readable, with the cause and the remedy.
    Refused(Arc<Input>, String),
}

impl From<Origin> for Input {
    fn from(origin: Origin) -> Self {
        Self(origin, Warnings::new())
    }
}

impl Input {
    /// A file, a recording or a ROS 2 bag. `-` is standard input, which like any pipe is copied to a
    /// temporary file when it is first opened.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Origin::File(Location::new(path)).into()
    }

    /// Files that make one trace, each with the name that goes before its signals.
    pub fn merge(parts: Vec<(String, PathBuf)>) -> Self {
        let parts: Arc<[_]> = parts.into_iter().map(|(name, path)| (name, Self::file(path))).collect();
        Origin::Merge(short_name(parts.iter().map(|(_, part)| part.name()).collect()), parts).into()
    }

    /// As [`merge`](Self::merge), where a path may hold one `*`. Each text that it stands for is one
    /// input, named by that text. One that lacks a file gives an error when it is read.
    ///
    /// # Errors
    /// If a path has several `*`, or they stand for nothing.
    pub fn merged_runs(parts: Vec<(String, PathBuf)>) -> Result<Vec<Self>> {
        merge::runs(parts)
    }

    /// The parts of one table or log, which are read as one in order of time.
    pub fn join(parts: Vec<Self>) -> Self {
        let flatten = |part: Self| match part {
            Self(Origin::Join(_, parts), warnings) if warnings.is_empty() => parts.to_vec(),
            part => vec![part],
        };
        let parts: Arc<[_]> = parts.into_iter().flat_map(flatten).collect();
        Origin::Join(short_name(parts.iter().map(Self::name).collect()), parts).into()
    }

    /// The batches of a table, which is read as a Parquet file with that schema would be.
    pub fn table(name: impl Into<String>, batches: Vec<RecordBatch>) -> Self {
        Origin::Table(name.into(), batches.into()).into()
    }

    /// Applies [`Options::join`] or, without it, warns of files that seem to need it. Merges have other
    /// signals than plain files, so they are joined apart. Doing this twice changes nothing.
    #[doc(hidden)]
    pub fn arrange(mut inputs: Vec<Self>, options: &Options) -> Vec<Self> {
        if options.join {
            let (merges, others): (Vec<_>, Vec<_>) = inputs.into_iter().partition(Self::is_merge);
            let merges = if merges.len() > 1 { vec![Self::join(merges)] } else { merges };
            return merges.into_iter().chain((!others.is_empty()).then(|| Self::join(others))).collect();
        }
        let files = inputs.iter().enumerate().filter_map(|(at, input)| match &input.0 {
            Origin::File(file) => Some((at, &*file.path)),
            _ => None,
        });
        let (positions, files): (Vec<_>, Vec<_>) = files.unzip();
        if let Some((first, advice)) = directory::advice_on_parts(&files) {
            inputs[positions[first]].warn(advice);
        }
        inputs
    }

    /// Whether its signals have the prefixes of a merge.
    #[doc(hidden)]
    pub fn is_merge(&self) -> bool {
        match &self.0 {
            Origin::Merge(..) => true,
            Origin::Join(_, parts) => parts.iter().any(Self::is_merge),
            Origin::Refused(input, _) => input.is_merge(),
            Origin::File(_) | Origin::Table(..) => false,
        }
    }

    /// Adds a warning to its results, unless it has that one.
    #[doc(hidden)]
    pub fn warn(&mut self, warning: String) {
        if !self.1.contains(&warning) {
            self.1.push(warning);
        }
    }

    pub(crate) fn refused(self, cause: String) -> Self {
        Origin::Refused(Arc::new(self), cause).into()
    }

    pub(crate) fn listed(path: PathBuf, is_file: bool) -> Self {
        let mut location = Location::new(path);
        location.is_listed_file = is_file;
        Origin::File(location).into()
    }

    /// Whether it is known, without a look at the disk, not to be a directory.
    #[doc(hidden)]
    pub fn is_listed_file(&self) -> bool {
        matches!(&self.0, Origin::File(file) if file.is_listed_file)
    }

    pub(crate) fn found_under(&mut self, directory: &Path) {
        if let Origin::File(file) = &mut self.0 {
            file.root = Some(directory.components().count());
        }
    }

    /// What tells each input from the others wherever they are all kept: its path under the directory
    /// or the file that was named or, if several were, under the longest path that those share. A run of
    /// a merge with a `*` has its name.
    #[doc(hidden)]
    pub fn relative_names(inputs: &[Self]) -> Vec<String> {
        // Each path, and how many of its components were named.
        let paths = Vec::from_iter(inputs.iter().map(|input| match &input.0 {
            Origin::File(file) => (file.path.clone(), Some(file.root.unwrap_or(usize::MAX))),
            Origin::Merge(name, parts)
                if *name != short_name(parts.iter().map(|(_, part)| part.name()).collect()) =>
            {
                (name.into(), None)
            }
            _ => (input.name().into(), Some(usize::MAX)),
        }));
        let named =
            Vec::from_iter(paths.iter().filter_map(|(path, count)| Some(path.components().take((*count)?))));
        let shared =
            named.iter().map(|path| path.clone().zip(named[0].clone()).take_while(|(a, b)| a == b).count());
        let common = shared.min().unwrap_or(0);
        let name = |(path, count): &(PathBuf, Option<usize>)| {
            let below = path.components().skip(count.map_or(0, |_| common));
            Vec::from_iter(below.map(|part| part.as_os_str().to_string_lossy())).join("/")
        };
        paths.iter().map(name).collect()
    }

    /// The files that it reads.
    #[doc(hidden)]
    pub fn paths(&self) -> Vec<&Path> {
        match &self.0 {
            Origin::File(file) => vec![&file.path],
            Origin::Merge(_, parts) => parts.iter().flat_map(|(_, part)| part.paths()).collect(),
            Origin::Join(_, parts) => parts.iter().flat_map(Self::paths).collect(),
            Origin::Table(..) => Vec::new(),
            Origin::Refused(input, _) => input.paths(),
        }
    }

    /// Roughly how many bytes it has, or `None` if it reads a pipe, which only one process can.
    #[doc(hidden)]
    pub fn size(&self) -> Option<u64> {
        match &self.0 {
            Origin::File(file) => file.size(),
            Origin::Merge(_, parts) => parts.iter().map(|(_, part)| part.size()).sum(),
            Origin::Join(_, parts) => parts.iter().map(Self::size).sum(),
            Origin::Table(_, batches) => Some(batches.iter().map(|it| 16 * it.num_rows() as u64).sum()),
            Origin::Refused(..) => Some(0),
        }
    }

    /// What reports and errors call it.
    pub fn name(&self) -> String {
        match &self.0 {
            Origin::File(file) if file.is_stdin() => "standard input".to_owned(),
            Origin::File(file) => file.path.display().to_string(),
            Origin::Merge(name, _) | Origin::Join(name, _) | Origin::Table(name, _) => name.clone(),
            Origin::Refused(input, _) => input.name(),
        }
    }
}

/// One name for several: the words with which they all begin and a `*`, if there are any.
fn short_name(names: Vec<String>) -> String {
    let first = names.first().map_or("", String::as_str);
    let same = |other: &String| first.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let common = &first.as_bytes()[..names.iter().map(same).min().unwrap_or(0)];
    match common.iter().rposition(|byte| b"/\\_-.= ".contains(byte)) {
        Some(end @ 2..) if names.len() > 1 => format!("{}*", &first[..=end]),
        _ if names.len() > 2 => format!("{first} + {} more", names.len() - 1),
        _ => names.join(" + "),
    }
}
