//! The traces in a directory.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::Result;
use crate::recording::Recording;
use crate::tables::is_time_name;
use crate::{Error, Input, Problem};

const TRACES: [&str; 12] =
    ["csv", "tsv", "psv", "parquet", "pq", "jsonl", "ndjson", "arrow", "arrows", "feather", "ipc", "mcap"];
/// Extensions that traces share with the notes and settings kept beside them.
const PERHAPS_TRACES: [&str; 4] = ["txt", "dat", "log", "json"];

/// Each path as an input, with a directory replaced by all the traces beneath it, in order of path.
///
/// A file that cannot be read is left for [`open`](crate::open) to report, so that it does not
/// stop the others.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        let found = if path.is_dir() { scan(path, &[])? } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(Error::from(Problem::NoTraces).within(&path.display().to_string()));
        }
        inputs.extend(found.into_iter().map(Input::file));
    }
    Ok(inputs)
}

/// `above` holds the real paths of the directories that led here, so that links cannot loop.
fn scan(directory: &Path, above: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let named = |error| Error::from(error).within(&directory.display().to_string());
    let real = directory.canonicalize().map_err(named)?;
    if above.contains(&real) {
        return Ok(Vec::new());
    }
    if Recording::is_at(directory) {
        return Ok(vec![directory.into()]);
    }
    let above = [above, &[real]].concat();
    let mut entries: Vec<_> = fs::read_dir(directory).and_then(Iterator::collect).map_err(named)?;
    entries.retain(|entry: &fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    let visit = |entry: &fs::DirEntry| {
        let path = entry.path();
        if !entry.file_type().is_ok_and(|kind| kind.is_file()) && path.is_dir() {
            return scan(&path, &above);
        }
        Ok(Vec::from_iter(is_trace(&path).then_some(path)))
    };
    // Waking the pool costs more than a few entries do.
    let found: Result<Vec<_>> = if entries.len() < 64 {
        entries.iter().map(visit).collect()
    } else {
        entries.par_iter().map(visit).collect()
    };
    Ok(found?.concat())
}

fn is_trace(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // The last two cannot be read, and passing over them would hide their traces.
    let plain = [".gz", ".zst", ".zstd", ".bz2", ".xz"].iter().find_map(|suffix| name.strip_suffix(suffix));
    let extension = plain.unwrap_or(&name).rsplit_once('.').map_or("", |(_, extension)| extension);
    TRACES.contains(&extension) || PERHAPS_TRACES.contains(&extension) && (plain.is_some() || has_rows(path))
}

/// Whether a file has a header with a time column, or most of its first lines hold a digit and a
/// separator, as rows do and prose does not.
fn has_rows(path: &Path) -> bool {
    let mut start = Vec::new();
    if fs::File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start)).is_err() {
        return true;
    }
    let text = String::from_utf8_lossy(&start).replace('\0', "");
    let is_row = |line: &&str| {
        let cells = || line.split([',', ';', '|', '\t', ' ']).filter(|cell| !cell.is_empty());
        let numbers =
            cells().filter(|cell| cell.starts_with(|c: char| c.is_ascii_digit() || c == '-')).count();
        line.starts_with("{\"") || numbers > 0 && cells().count() > 1 && numbers * 4 >= cells().count()
    };
    let is_header = |line: &str| {
        let cells: Vec<_> = line.split([',', ';', '|', '\t']).collect();
        cells.len() > 1 && cells.iter().any(|cell| is_time_name(cell.trim_matches([' ', '"', '\u{feff}'])))
    };
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let (rows, prose): (Vec<_>, Vec<_>) = lines.clone().partition(is_row);
    lines.take(3).any(is_header) || !rows.is_empty() && rows.len() >= prose.len()
}
