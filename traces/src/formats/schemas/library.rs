//! Definitions for the types that a log names and does not define.

use std::cell::OnceCell;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::definition::Declared;
use super::msg::{self, Ros};
use super::{MAX_DEFINITION_BYTES, idl};
use crate::Problem;
use crate::error::quote;

/// A line for each type: its name, and its fields with commas between them.
const COMMON: &str = include_str!("common.txt");
/// What ROS 1 has for `time` and `duration`.
const ROS1: &str = "ros1/Time uint32 secs, uint32 nsecs\nros1/Duration int32 secs, int32 nsecs";
/// How far beneath a directory of `--msg-path` files are looked for.
const SEARCH_DEPTH: usize = 8;
/// The best first.
const EXTENSIONS: [&str; 4] = ["msg", "srv", "action", "idl"];

/// A file, after its package if its place tells.
type Found = (Option<String>, PathBuf);

#[derive(Default)]
pub(crate) struct Library {
    directories: Vec<PathBuf>,
    /// The files beneath them, by the name of their type.
    files: OnceCell<HashMap<String, Vec<Found>>>,
}

impl Library {
    pub(crate) fn new(directories: &[PathBuf]) -> Result<Self, Problem> {
        match directories.iter().find(|directory| !directory.is_dir()) {
            Some(path) => Err(Problem::Unsupported(format!(
                "--msg-path {} is not a directory; name one that holds `.msg` files, or their packages",
                quote(path.as_os_str().as_encoded_bytes())
            ))),
            None => Ok(Self { directories: directories.to_vec(), files: OnceCell::new() }),
        }
    }

    /// Declares `name` if it can, and says whether that took one of the user's files.
    pub(super) fn declare(&self, name: &str, ros: Ros, declared: &mut Declared) -> Result<bool, String> {
        if let Some((owner, path)) = self.find(name) {
            let mut bytes = Vec::new();
            fs::File::open(path)
                .and_then(|file| file.take(MAX_DEFINITION_BYTES as u64).read_to_end(&mut bytes))
                .map_err(|error| {
                    let path = quote(path.as_os_str().as_encoded_bytes());
                    format!("is defined in {path}, which cannot be read: {error}")
                })?;
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            match path.extension().is_some_and(|extension| extension == "idl") {
                true => idl::declare(&text, declared)?,
                false => msg::declare(&owner, &text, ros, declared),
            }
            return Ok(true);
        }
        if let Some(fields) = built_in(name, ros) {
            msg::declare(name, &fields.replace(',', "\n"), ros, declared);
        }
        Ok(false)
    }

    /// Whether it has the ROS 2 type `name`.
    pub(super) fn has(&self, name: &str) -> bool {
        built_in(name, Ros::Two).is_some() || self.find(name).is_some()
    }

    /// The file that declares `name`, and the message, service or action that it is named for.
    fn find(&self, name: &str) -> Option<(String, &Path)> {
        let (package, own) = name.split_once('/')?;
        let files = self.files.get_or_init(|| {
            let mut files = HashMap::default();
            for directory in &self.directories {
                gather(&directory.canonicalize().unwrap_or_default(), SEARCH_DEPTH, &mut files);
            }
            files
        });
        let (stem, files) =
            [own, own.split('_').next()?].into_iter().find_map(|stem| files.get_key_value(stem))?;
        let in_package = files.iter().find(|(other, _)| other.as_deref() == Some(package));
        // A loose file must not stand in for a common type that happens to share its name.
        let is_common = || built_in(name, Ros::One).or(built_in(name, Ros::Two)).is_some();
        let (_, path) =
            in_package.or_else(|| files.iter().find(|(other, _)| other.is_none() && !is_common()))?;
        Some((format!("{package}/{stem}"), path))
    }
}

fn built_in(name: &str, ros: Ros) -> Option<&'static str> {
    let known = if ros == Ros::One { ROS1 } else { COMMON };
    known.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))
}

fn gather(directory: &Path, depth: usize, files: &mut HashMap<String, Vec<(Option<String>, PathBuf)>>) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    let rank = |path: &Path| EXTENSIONS.iter().position(|&known| path.extension() == Some(known.as_ref()));
    paths.sort_by_cached_key(|path| (rank(path).unwrap_or(usize::MAX), path.clone()));
    let mut package = None;
    for path in paths {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if stem.starts_with('.') {
            continue;
        }
        if rank(&path).is_some() && path.is_file() {
            let package = package.get_or_insert_with(|| package_of(directory)).clone();
            files.entry(stem).or_default().push((package, path));
        } else if depth > 0 && path.is_dir() {
            gather(&path, depth - 1, files);
        }
    }
}

/// The package whose `msg`, `srv` or `action` directory this is, or is in. A checkout may have
/// another name than its package, so `package.xml` has the last word.
fn package_of(directory: &Path) -> Option<String> {
    let is_for_types = |path: &&Path| EXTENSIONS[..3].iter().any(|name| path.ends_with(name));
    let root = directory.ancestors().take(2).find(is_for_types)?.parent()?;
    let manifest = fs::read_to_string(root.join("package.xml")).unwrap_or_default();
    match manifest.split_once("<name>").and_then(|(_, rest)| rest.split_once('<')) {
        Some((name, _)) => Some(name.trim().to_owned()),
        None => Some(root.file_name()?.to_string_lossy().into_owned()),
    }
}
