//! What a file's name and first bytes say that it is.
//!
//! Passing over a log could hide a violation, so whatever looks like one counts as a trace, even in
//! a format that cannot be read. Opening it then gives the error.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;

use foldhash::HashMap;

use crate::error::printable;
use crate::formats;
use crate::input::Location;
use crate::join::partitions;
use crate::tables::could_be_time;

const LOGS: &[&str] = &[
    "active", "arrow", "arrows", "avro", "bag", "bbl", "bin", "blf", "csv", "db3", "feather", "h5", "hdf5",
    "ipc", "jsonl", "lvm", "mat", "mcap", "mdf", "mf4", "ndjson", "ods", "orc", "parq", "parquet", "pq",
    "psv", "px4log", "tdms", "tlog", "tsv", "ulg", "ulog", "wpilog", "xls", "xlsx",
];
/// Extensions that logs share with the notes and settings kept beside them.
const PERHAPS_LOGS: &[&str] = &["asc", "dat", "json", "log", "trc", "txt"];
/// Copies of other files, and documents, which may hold a table and are no log.
const NO_LOGS: &[&str] = &["bak", "md", "orig", "rst"];
const COMPRESSIONS: &[&str] = &["br", "bz2", "gz", "lz4", "xz", "zip", "zst", "zstd"];
const ARCHIVES: &[&str] = &["7z", "rar", "tar", "tgz"];
/// What the writers of tables in parts leave beside the parts.
const MARKERS: &[&str] = &["_SUCCESS", "_common_metadata", "_delta_log", "_metadata", "_spark_metadata"];
const SCRATCH: &[&str] =
    &["__MACOSX", "_change_data", "_delta_index", "_symlink_format_manifest", "_temporary"];

/// A file's name in lower case, taken apart: `run.csv.2.gz` is `run` and `csv`, rotated and compressed.
struct Name {
    stem: String,
    extension: String,
    is_compressed: bool,
    is_rotated: bool,
}

impl Name {
    fn of(path: &Path) -> Self {
        let whole = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (mut rest, mut is_compressed, mut is_rotated) = (whole.as_str(), false, false);
        loop {
            let (stem, extension) = rest.rsplit_once('.').unwrap_or((rest, ""));
            if COMPRESSIONS.contains(&extension) {
                is_compressed = true;
            } else if !extension.is_empty() && extension.chars().all(|c| c.is_ascii_digit() || c == '-') {
                is_rotated = true;
            } else {
                return Self { stem: stem.into(), extension: extension.into(), is_compressed, is_rotated };
            }
            rest = stem;
        }
    }

    fn is(&self, extensions: &[&str]) -> bool {
        extensions.contains(&self.extension.as_str())
    }
}

/// Whether an entry of a directory is hidden, a lock, a backup or a table writer's own record.
pub(super) fn is_bookkeeping(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    [".", "~$", "_committed_", "_started_"].iter().any(|start| name.starts_with(start))
        || name.ends_with('~')
        || MARKERS.contains(&&*name)
        || SCRATCH.contains(&&*name)
}

/// Whether it is packed, and its name does not say what is inside.
pub(super) fn is_archive(path: &Path) -> bool {
    let name = Name::of(path);
    (name.is(ARCHIVES) || name.is_compressed && name.extension.is_empty()) && !path.is_dir()
}

pub(super) fn is_trace(path: &Path) -> bool {
    let name = Name::of(path);
    match name.is(PERHAPS_LOGS) {
        _ if name.is(LOGS) => true,
        _ if name.is(NO_LOGS) => false,
        true if name.is_compressed => true,
        // Reading from a pipe or a device could wait for ever.
        is_likely if !path.is_file() => is_likely,
        is_likely => has_samples(path, is_likely).unwrap_or(is_likely),
    }
}

/// `is_likely` is whether logs often have such a name. If not, text must plainly be a table.
fn has_samples(path: &Path, is_likely: bool) -> io::Result<bool> {
    let (file, mut start) = (Location::new(path).open()?, Vec::new());
    file.at(0).take(if is_likely { 1 << 16 } else { 1 << 12 }).read_to_end(&mut start)?;
    if start.starts_with(b"PAR1") || start.starts_with(b"ARROW1") || formats::of_file(&file)?.is_some() {
        return Ok(true);
    }
    let is_wide_text = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    if !is_wide_text && start.iter().filter(|byte| (1..=6).contains(*byte)).count() * 100 > start.len() {
        return Ok(is_likely);
    }
    let text = String::from_utf8_lossy(&start).replace('\0', "");
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let (rows, prose): (Vec<_>, Vec<_>) = lines.clone().partition(|line| is_row(line));
    let (has_header, has_rows) =
        (lines.take(3).any(is_header), !rows.is_empty() && rows.len() >= prose.len());
    let has_timed_objects =
        rows.len() > 1 && rows[0].starts_with('{') && rows[0].split('"').any(could_be_time);
    Ok(if is_likely {
        has_header || has_rows || is_json_table(&text)
    } else {
        has_rows && (has_header || has_timed_objects)
    })
}

/// Whether text is one JSON document, however indented, with a time in each record or a column of times.
fn is_json_table(text: &str) -> bool {
    let (text, is_list) =
        (text.trim_start_matches('\u{feff}').trim_start(), |text: &str| text.starts_with('['));
    let pieces = Vec::from_iter(text.split('"'));
    let timed = pieces.windows(2).filter(|pair| could_be_time(pair[0]));
    let values = Vec::from_iter(timed.filter_map(|pair| pair[1].trim_start().strip_prefix(':')));
    text.starts_with(['[', '{'])
        && (values.len() > 1 || values.iter().any(|value| is_list(value.trim_start())))
}

/// Whether a line is an object, or has numbers and separators, as rows do and prose does not.
fn is_row(line: &str) -> bool {
    let cells = || line.split([',', ';', '|', '\t', ' ']).filter(|cell| !cell.is_empty());
    // Not a list's bullet, nor a hash.
    let is_number = |cell: &&str| {
        let digits = cell.trim_start_matches('"').trim_start_matches(['-', '.']);
        digits.starts_with(|c: char| c.is_ascii_digit()) && cell.len() < 40
    };
    let numbers = cells().filter(is_number).count();
    line.trim_start_matches(['\u{feff}', '[']).starts_with("{\"")
        || numbers > 0 && cells().count() > 1 && numbers * 4 >= cells().count()
}

fn is_header(line: &str) -> bool {
    let cells: Vec<_> = line.split([',', ';', '|', '\t']).collect();
    cells.len() > 1 && cells.iter().any(|cell| could_be_time(cell.trim_matches([' ', '"', '\u{feff}'])))
}

/// If some of these files look like parts of one trace: the position of the first, and what to tell the user.
pub(crate) fn advice_on_parts(files: &[&Path]) -> Option<(usize, String)> {
    let (mut firsts, mut marked, mut bags) = (HashMap::default(), HashMap::default(), HashMap::default());
    files.iter().enumerate().find_map(|(at, &path)| {
        let (name, directory) = (Name::of(path), path.parent()?);
        let series = name.stem.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let is_marked = || MARKERS.iter().any(|marker| directory.join(marker).exists());
        let whole = if partitions(path).next().is_some() {
            let root = directory.ancestors().find(|it| partitions(&it.join("part")).next().is_none());
            (root.unwrap_or(directory), String::new())
        } else if ["part-", "part.", "part_"].iter().any(|start| name.stem.starts_with(start))
            || name.stem == "part"
            || *marked.entry(directory).or_insert_with(is_marked)
        {
            (directory, String::new())
        } else if name.is(&["bag", "db3", "mcap"]) && series.ends_with('_') && series != name.stem {
            (directory, series)
        } else {
            (directory, format!("{}.{}", name.stem, name.extension))
        };
        // Files of one name are a series only if one is rotated: a copy may just be compressed.
        let is_series = name.is_rotated || !whole.1.contains('.') || whole.1.ends_with('_');
        let (first, was_series) = *firsts.entry(whole).or_insert((at, is_series));
        // A bag's parts give advice of their own.
        let mut is_bag =
            || *bags.entry(directory).or_insert_with(|| formats::of_directory(directory).is_some());
        (first != at && (is_series || was_series) && !is_bag()).then(|| {
            let other = printable(&path.display().to_string());
            let cause =
                format!("this and {other} look like parts of one trace, and each is judged by itself");
            (first, format!("{cause}, so nothing between them is seen; use --join to read them as one"))
        })
    })
}
