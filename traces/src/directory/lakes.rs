//! Directories in which a log says which Parquet files make up a table.
//!
//! Such a table keeps the files that it has removed or replaced. Reading them all would judge rows
//! that are no longer there, so it is read only if its files are exactly its rows.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use arrow_array::{Array, RecordBatch, cast::AsArray};
use arrow_schema::DataType;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use percent_encoding::percent_decode_str;

use super::looks::is_bookkeeping;
use crate::error::{printable, quote};
use crate::guard::{guarded, guarded_items};

const LOG: &str = "_delta_log";
const REMOVES: &str = "whose log removes files or rows";

type Failure = Box<dyn std::error::Error>;

/// Why the files beneath `directory` are not its table's rows, if it has such a table.
pub(super) fn refusal(directory: &Path) -> Option<String> {
    let has_snapshots = || {
        let mut names = fs::read_dir(directory.join("metadata")).into_iter().flatten().flatten();
        names.any(|entry| entry.file_name().to_string_lossy().contains(".metadata.json"))
    };
    let what = if directory.join(LOG).is_dir() {
        let unreadable =
            |error: Failure| format!("whose log cannot be read ({})", printable(&error.to_string()));
        format!("a Delta table {}", delta_fault(directory).unwrap_or_else(|error| Some(unreadable(error)))?)
    } else if directory.join(".hoodie").is_dir() {
        "a Hudi table".to_owned()
    } else if has_snapshots() {
        "an Iceberg table".to_owned()
    } else {
        return None;
    };
    Some(format!("is {what}, so its files may not be its rows; export the table to plain Parquet"))
}

/// The same for the table of which `directory` is a partition.
pub(super) fn refusal_above(directory: &Path) -> Option<String> {
    let real = directory.canonicalize().ok()?;
    let is_partition =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'='));
    let root = real.ancestors().find(|path| !is_partition(path)).filter(|root| *root != real)?;
    refusal(root)
        .map(|cause| format!("is a part of {}, which {cause}", printable(&root.display().to_string())))
}

fn delta_fault(table: &Path) -> Result<Option<String>, Failure> {
    let (log, mut added) = (table.join(LOG), Vec::new());
    let mut records = entries(&log)?;
    records.extend(entries(&log.join("_sidecars")).unwrap_or_default());
    for record in records {
        let removes = match record.extension().and_then(|it| it.to_str()) {
            Some("json") => read_commit(&record, &mut added)?,
            Some("parquet") => read_checkpoint(&record, &mut added)?,
            _ => false,
        };
        if removes {
            return Ok(Some(REMOVES.to_owned()));
        }
    }
    // A checkpoint forgets old removals, and a write that failed leaves files that were never added.
    let listed: BTreeSet<_> =
        added.iter().map(|path| PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy())).collect();
    let mut present = BTreeSet::new();
    data_files(table, Path::new(""), &mut present)?;
    let name = |path: &PathBuf| quote(path.as_os_str().as_encoded_bytes());
    let stray = present.difference(&listed).next().map(|it| format!("whose log does not list {}", name(it)));
    Ok(stray
        .or_else(|| listed.difference(&present).next().map(|it| format!("that lacks its file {}", name(it)))))
}

fn entries(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory)?.collect::<Result<Vec<_>, _>>()?;
    Ok(entries.iter().filter(|it| !is_bookkeeping(&it.file_name())).map(fs::DirEntry::path).collect())
}

fn data_files(directory: &Path, relative: &Path, found: &mut BTreeSet<PathBuf>) -> std::io::Result<()> {
    for path in entries(directory)? {
        let relative = relative.join(path.file_name().unwrap_or_default());
        if path.is_dir() && !path.is_symlink() {
            data_files(&path, &relative, found)?;
        } else if path.extension().is_some_and(|it| it == "parquet") {
            found.insert(relative);
        }
    }
    Ok(())
}

/// Gathers the paths that a commit adds, and says whether it removes anything.
fn read_commit(path: &Path, added: &mut Vec<String>) -> Result<bool, Failure> {
    for line in BufReader::new(File::open(path)?).lines() {
        for action in serde_json::Deserializer::from_str(&line?).into_iter::<serde_json::Value>() {
            let action = action?;
            if !action["remove"].is_null() || !action["add"]["deletionVector"].is_null() {
                return Ok(true);
            }
            added.extend(action["add"]["path"].as_str().map(String::from));
        }
    }
    Ok(false)
}

/// The same for a checkpoint, which has a row for each action.
fn read_checkpoint(path: &Path, added: &mut Vec<String>) -> Result<bool, Failure> {
    let file = File::open(path)?;
    let batches = guarded("Parquet", || {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
        let columns = ["add.path", "add.deletionVector.storageType", "remove.path"];
        let mask = ProjectionMask::columns(builder.parquet_schema(), columns);
        builder.with_projection(mask).build()
    })?;
    for batch in guarded_items("Parquet", batches) {
        let batch = batch?;
        let removals =
            [texts(&batch, &["remove", "path"])?, texts(&batch, &["add", "deletionVector", "storageType"])?];
        if removals.iter().any(|it| !it.is_empty()) {
            return Ok(true);
        }
        added.extend(texts(&batch, &["add", "path"])?);
    }
    Ok(false)
}

/// The values of a nested column, in the rows that have one.
fn texts(batch: &RecordBatch, path: &[&str]) -> Result<Vec<String>, Failure> {
    let mut levels = Vec::from_iter(batch.column_by_name(path[0]));
    for name in &path[1..] {
        levels.extend(levels.last().and_then(|it| it.as_struct_opt()?.column_by_name(name)));
    }
    let Some(leaf) = levels.get(path.len() - 1) else { return Ok(Vec::new()) };
    let leaf = arrow_cast::cast(leaf, &DataType::Utf8)?;
    let cells = leaf.as_string::<i32>().iter().enumerate();
    let present = cells.filter(|&(row, _)| levels.iter().all(|level| level.is_valid(row)));
    Ok(present.filter_map(|(_, cell)| cell.map(String::from)).collect())
}
