//! ROS 2 bags: a directory of SQLite or MCAP files, which its `metadata.yaml` lists in order.

mod index;
mod messages;
mod sqlite;

use std::io::Read;
use std::path::{Path, PathBuf};

use yaml_rust2::parser::{Event, Parser};

use super::bag::{self, Window, split};
use crate::error::{Result, list, quote};
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::slices::Cut;
use crate::{Options, Problem, Request};
pub(super) use messages::scan;
pub(super) use sqlite::MAGIC as SQLITE_MAGIC;

const METADATA: &str = "metadata.yaml";
/// The key that everything in it is under.
const ROOT_KEY: &str = "rosbag2_bagfile_information";
/// The bytes in it.
const MAX_METADATA_BYTES: u64 = 64 << 20;

pub(super) struct Rosbag2;

impl super::Format for Rosbag2 {
    fn is_in_file(&self, start: &[u8], file: &Handle) -> bool {
        match start.starts_with(bag::ZSTD_MAGIC) {
            true => messages::is_in(Window::of(bag::start_within(file, 1 << 18))) == Some(true),
            false => {
                start.starts_with(SQLITE_MAGIC) && messages::is_in(Window::on(file.clone())) != Some(false)
            }
        }
    }

    fn is_in_directory(&self, directory: &Path) -> bool {
        metadata(directory).is_some() || split::parts(directory).is_some()
    }

    fn open(
        &self,
        log: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        if !log.path.is_dir() {
            return bag::open_file(log, options, request, progress);
        }
        let (parts, warnings) = parts(&log.path)?;
        bag::open(parts, warnings, options, request, progress)
    }

    fn cut(&self, log: &Location, options: &Options, request: &Request) -> Option<Box<dyn Cut>> {
        if !log.path.is_dir() {
            return bag::cut_file(log, options, request);
        }
        bag::cut(log, || parts(&log.path).ok(), options, request)
    }
}

/// The files of a bag's directory in order, and the warnings about it as a whole.
fn parts(directory: &Path) -> Result<(Vec<Location>, Vec<String>), Problem> {
    let (parts, warning) = match metadata(directory) {
        Some(text) => (as_listed(directory, &text)?, None),
        None => as_numbered(directory)?,
    };
    Ok((parts.iter().map(Location::new).collect(), Vec::from_iter(warning)))
}

/// The text of a directory's `metadata.yaml`, if it is a bag's. A crash can leave it empty.
fn metadata(directory: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(directory.join(METADATA))
        .ok()?
        .take(MAX_METADATA_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()).filter(|text| text.contains(ROOT_KEY))
}

/// The files that it lists. Taking the parser's events keeps aliases and nesting from costing anything.
fn paths(text: &str) -> Result<Vec<PathBuf>, Problem> {
    let (mut parser, mut paths) = (Parser::new_from_str(text), Vec::new());
    let (mut is_after_key, mut is_within, mut depth) = (false, false, 0);
    let damaged = |detail: String| {
        Problem::Unsupported(format!(
            "has a {METADATA} {detail}; remove it, or write it again with `ros2 bag reindex`"
        ))
    };
    loop {
        let next = parser.next_token();
        let (event, _) =
            next.map_err(|error| damaged(format!("that is not YAML at line {}", error.marker().line())))?;
        let was_after_key = std::mem::take(&mut is_after_key);
        match event {
            Event::Scalar(path, ..) if is_within => {
                paths.extend(path.rsplit(['/', '\\']).next().map(PathBuf::from))
            }
            Event::Scalar(key, ..) => is_after_key = depth == 2 && key == "relative_file_paths",
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                (is_within, depth) = (was_after_key, depth + 1)
            }
            Event::SequenceEnd | Event::MappingEnd => (is_within, depth) = (false, depth - 1),
            Event::StreamEnd if paths.is_empty() => return Err(damaged("that lists no files".to_owned())),
            Event::StreamEnd => return Ok(paths),
            _ => {}
        }
    }
}

/// The names of the files that a directory's `metadata.yaml` lists, if it has one.
pub(super) fn listed(directory: &Path) -> Option<Vec<PathBuf>> {
    paths(&metadata(directory)?).ok()
}

/// Whether a file in a bag's directory is one of its parts. A ROS 1 bag beside a `metadata.yaml` is not.
pub(super) fn is_part(file: &Path) -> bool {
    let has_list = || file.parent().and_then(metadata).is_some();
    split::plain_name(file).is_some_and(|name| !name.to_lowercase().ends_with(".bag") || !has_list())
}

/// The parts that `metadata` lists, which must be just those that are there.
fn as_listed(directory: &Path, metadata: &str) -> Result<Vec<PathBuf>, Problem> {
    let (mut unlisted, mut parts) = (split::files(directory), Vec::new());
    unlisted.retain(|path| is_part(path));
    for name in paths(metadata)? {
        let found = unlisted.iter().position(|path| split::plain_name(path) == split::plain_name(&name));
        let part = found.map_or_else(|| directory.join(&name), |index| unlisted.remove(index));
        let name = quote(name.as_os_str().as_encoded_bytes());
        if !part.is_file() {
            return Err(Problem::Unsupported(format!(
                "lacks the part {name}, which its {METADATA} lists; copy the bag again, or take it off the list"
            )));
        }
        if found.is_none() && parts.contains(&part) {
            return Err(Problem::Unsupported(format!(
                "has a {METADATA} that lists {name} twice; remove one"
            )));
        }
        parts.push(part);
    }
    let names = list(unlisted.iter().filter_map(|path| path.file_name()?.to_str()));
    if !names.is_empty() {
        return Err(Problem::Unsupported(format!(
            "holds {names}, which its {METADATA} does not list; list it with `ros2 bag reindex`, or move it away"
        )));
    }
    Ok(parts)
}

/// The parts of a bag that has no list of them, and a warning of that.
fn as_numbered(directory: &Path) -> Result<(Vec<PathBuf>, Option<String>), Problem> {
    let parts = split::parts(directory).ok_or(Problem::NoTraces)?;
    if let Some([(before, _), _]) = parts.windows(2).find(|pair| pair[0].0 + 1 != pair[1].0) {
        return Err(Problem::Unsupported(format!(
            "is a bag in parts, and lacks part {}; copy the bag again, or name the files to judge each alone",
            before + 1
        )));
    }
    let warning = format!(
        "With no {METADATA} to list them, the {} numbered files from number {} on were read as the parts of one \
        bag. Name the files to judge each alone.",
        parts.len(),
        parts[0].0
    );
    Ok((parts.into_iter().map(|(_, path)| path).collect(), Some(warning)))
}
