//! The traces in a directory.

mod lakes;
mod looks;

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub(crate) use self::looks::advice_on_parts;
use crate::error::{Result, printable};
use crate::recording::Recording;
use crate::{Error, Input, Problem, formats};

/// Each path as an input, with a directory replaced by all the traces beneath it, in order of path.
/// A recording and a ROS 2 bag are directories too, and each is one input.
///
/// A file that cannot be read is left for [`open`](crate::open) to report, so that it does not
/// stop the others.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            inputs.push(Input::file(path));
            continue;
        }
        let (archives, mut found): (Vec<_>, Vec<_>) =
            scan(path, &[])?.into_iter().partition(|input| looks::is_archive(input.paths()[0]));
        if found.is_empty() {
            return Err(Error::from(Problem::NoTraces).within(&path.display().to_string()));
        }
        if let Some(first) = archives.first() {
            let more = if archives.len() > 1 { ", like the other archives beside it," } else { "" };
            let name = printable(&first.name());
            found[0].warn(format!("{name}{more} was not opened; unpack it if it holds traces"));
        }
        if let Some(cause) = lakes::refusal_above(path) {
            found = vec![Input::file(path).refused(cause)];
        }
        // A bag or a recording that is named is one trace, as a file is.
        found.iter_mut().filter(|input| input.paths() != [path]).for_each(|input| input.found_under(path));
        inputs.extend(found);
    }
    Ok(inputs)
}

/// The traces and the archives. `above` holds the real paths of the directories that led here, so
/// that links cannot loop.
fn scan(directory: &Path, above: &[PathBuf]) -> Result<Vec<Input>> {
    let named = |error| Error::from(error).within(&directory.display().to_string());
    let real = directory.canonicalize().map_err(named)?;
    if above.contains(&real) {
        return Ok(Vec::new());
    }
    if Recording::is_at(directory) {
        return Ok(vec![Input::file(directory)]);
    }
    if let Some(cause) = lakes::refusal(directory) {
        return Ok(vec![Input::file(directory).refused(cause)]);
    }
    let (above, is_bag) = ([above, &[real]].concat(), formats::of_directory(directory).is_some());
    let mut entries: Vec<_> = fs::read_dir(directory).and_then(Iterator::collect).map_err(named)?;
    entries.retain(|entry: &fs::DirEntry| !looks::is_bookkeeping(&entry.file_name()));
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    let visit = |entry: &fs::DirEntry| {
        let path = entry.path();
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if !is_file && path.is_dir() {
            return scan(&path, &above);
        }
        let is_in_bag = is_bag && formats::is_part_of_directory(&path);
        let counts = !is_in_bag && (looks::is_archive(&path) || looks::is_trace(&path));
        Ok(Vec::from_iter(counts.then(|| Input::listed(path, is_file))))
    };
    // Waking the pool costs more than a few entries do.
    let found: Result<Vec<_>> = if entries.len() < 64 {
        entries.iter().map(visit).collect()
    } else {
        entries.par_iter().map(visit).collect()
    };
    Ok(is_bag.then(|| Input::file(directory)).into_iter().chain(found?.into_iter().flatten()).collect())
}
