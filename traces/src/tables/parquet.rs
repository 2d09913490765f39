//! Parquet. Only the leaves in use are read, a page at a time.

use std::fmt::Display;
use std::io::{BufReader, Read};
use std::sync::Arc;

use arrow_schema::SchemaRef;
use bytes::{Buf, Bytes};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask, parquet_to_arrow_schema};
use parquet::basic::{Compression, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetStatisticsPolicy::SkipAll;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::nested::{Batches, Columnar, Leaf};
use super::{CHUNK_ROWS, Pace, wide};
use crate::Problem;
use crate::error::{Result, quote};
use crate::guard::{guarded, guarded_items};
use crate::input::Handle;
use crate::limits::MAX_EXPANSION;

const FORMAT: &str = "Parquet";

/// A file up to this size is read in one call, which costs less than a call for each page.
const SMALL_BYTES: u64 = 256 << 10;

pub(crate) struct Parquet {
    bytes: Stored,
    metadata: ArrowReaderMetadata,
}

impl Parquet {
    pub(crate) fn open(file: Handle) -> Result<Self> {
        let size = file.size;
        let mut bytes = Stored::File(file);
        if size <= SMALL_BYTES {
            bytes = Stored::Memory(bytes.get_bytes(0, size as usize).map_err(damaged)?);
        }
        let options = ArrowReaderOptions::new()
            .with_column_stats_policy(SkipAll)
            .with_encoding_stats_policy(SkipAll)
            .with_size_stats_policy(SkipAll);
        let usual = guarded(FORMAT, || ArrowReaderMetadata::load(&bytes, options.clone()));
        let metadata = usual
            .or_else(|problem| guarded(FORMAT, || with_wide_integers(&bytes, options)).or(Err(problem)))?;
        Ok(Self { metadata, bytes })
    }

    /// The first row of each row group, and then the number of rows.
    fn group_edges(&self) -> Vec<u64> {
        let mut edges = vec![0u64];
        for group in self.metadata.metadata().row_groups() {
            edges.push(edges[edges.len() - 1].saturating_add(group.num_rows().max(0) as u64));
        }
        edges
    }

    fn read(&self, leaves: &[Leaf], pace: &Pace) -> Result<Batches> {
        let mask =
            ProjectionMask::leaves(self.metadata.parquet_schema(), leaves.iter().map(|leaf| leaf.number));
        let mut builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.bytes.clone(), self.metadata.clone());
        let edges = self.group_edges();
        let (start, end) = pace.slice.map_or((0, edges[edges.len() - 1]), |slice| (slice.start, slice.end));
        if pace.slice.is_some() {
            let groups =
                edges.partition_point(|&edge| edge <= start) - 1..edges.partition_point(|&edge| edge < end);
            if start > edges[groups.start] {
                builder = builder.with_offset((start - edges[groups.start]) as usize);
            }
            if edges.get(groups.end) != Some(&end) {
                builder = builder.with_limit((end - start) as usize);
            }
            builder = builder.with_row_groups(groups.collect());
        }
        let mut reader =
            guarded(FORMAT, || builder.with_projection(mask).with_batch_size(pace.rows).build())?;
        // A column whose pages end early would otherwise pass for a shorter table.
        let (mut left, is_slice, progress) =
            (i128::from(end - start), pace.slice.is_some(), pace.progress.clone());
        progress.expect(end - start);
        let batches = std::iter::from_fn(move || match reader.next() {
            Some(batch) => {
                let rows = batch.as_ref().map_or(0, |batch| batch.num_rows() as u64);
                left -= i128::from(rows);
                progress.advance(rows);
                Some(batch.map_err(|it| it.to_string()))
            }
            None => {
                (left > 0 || is_slice && left < 0).then(|| Err(format!("its last {left} rows are missing")))
            }
        });
        Ok(Box::new(guarded_items(FORMAT, batches).map(|batch| Ok(batch?))))
    }

    /// The first INT96 time, in seconds, that nanoseconds cannot hold. The Arrow reader would wrap it.
    fn int96_out_of_range(&self, leaf: usize) -> Result<Option<i64>, ParquetError> {
        let (bytes, column) = (Arc::new(self.bytes.clone()), self.metadata.parquet_schema().column(leaf));
        for group in self.metadata.metadata().row_groups() {
            let pages = SerializedPageReader::new(
                bytes.clone(),
                group.column(leaf),
                group.num_rows() as usize,
                None,
            )?;
            let mut reader = ColumnReaderImpl::<Int96Type>::new(column.clone(), Box::new(pages));
            let mut times = Vec::new();
            while reader.read_records(CHUNK_ROWS, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut times)?.0
                > 0
            {
                let is_too_far = |seconds: &i64| seconds.unsigned_abs() >= i64::MAX as u64 / 1_000_000_000;
                if let Some(seconds) = times.drain(..).map(|time| time.to_seconds()).find(is_too_far) {
                    return Ok(Some(seconds));
                }
            }
        }
        Ok(None)
    }
}

/// The metadata of a file whose Arrow schema has 128-bit integers.
fn with_wide_integers(
    bytes: &Stored,
    options: ArrowReaderOptions,
) -> Result<ArrowReaderMetadata, ParquetError> {
    let stored =
        ArrowReaderMetadata::load(bytes, options.clone().with_skip_arrow_metadata(true))?.metadata().clone();
    let mut keys = stored.file_metadata().key_value_metadata().cloned().unwrap_or_default();
    for entry in keys.iter_mut().filter(|entry| entry.key == ARROW_SCHEMA_META_KEY) {
        entry.value = entry.value.as_deref().and_then(wide::patched).or(entry.value.take());
    }
    let schema = parquet_to_arrow_schema(stored.file_metadata().schema_descr(), Some(&keys))?;
    ArrowReaderMetadata::try_new(stored, options.with_schema(schema.into()))
}

fn damaged(error: impl Display) -> Problem {
    Problem::damaged(FORMAT, error)
}

impl Columnar for Parquet {
    fn schema(&self) -> SchemaRef {
        self.metadata.schema().clone()
    }

    fn batches(&self, leaves: &[Leaf], pace: &Pace) -> Result<Batches> {
        for leaf in leaves {
            let column = self
                .metadata
                .parquet_schema()
                .columns()
                .get(leaf.number)
                .ok_or_else(|| damaged("a column is missing"))?;
            let mut codecs =
                self.metadata.metadata().row_groups().iter().filter_map(|it| it.columns().get(leaf.number));
            if codecs.any(|chunk| chunk.compression() == Compression::LZO) {
                Err(Problem::Unsupported(
                    "is compressed with LZO; save it with Snappy, zstd, gzip, Brotli or LZ4".into(),
                ))?;
            }
            if column.physical_type() == Type::INT96
                && let Some(seconds) = guarded(FORMAT, || self.int96_out_of_range(leaf.number))?
            {
                let (cell, column) = (quote(format!("{seconds} s")), quote(column.path().string()));
                Err(Problem::Cell {
                    cell,
                    column,
                    reason: "is outside the years 1678 to 2261; remove that row",
                })?;
            }
        }
        self.read(leaves, pace)
    }

    /// Each reading of an INT96 column begins with a search of all of it.
    fn edges(&self, leaves: &[Leaf]) -> Option<Vec<u64>> {
        let column = |leaf: &Leaf| self.metadata.parquet_schema().columns().get(leaf.number);
        let is_usual =
            leaves.iter().all(|leaf| column(leaf).is_some_and(|it| it.physical_type() != Type::INT96));
        // Damaged metadata may claim any number of rows.
        let mut edges = self.group_edges();
        edges.dedup();
        (is_usual && edges[edges.len() - 1] <= self.bytes.len().saturating_mul(MAX_EXPANSION))
            .then_some(edges)
    }
}

/// A file's bytes, which several threads can read at once.
#[derive(Clone)]
enum Stored {
    Memory(Bytes),
    File(Handle),
}

impl Length for Stored {
    fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.size,
        }
    }
}

impl ChunkReader for Stored {
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(bytes.slice(start.min(self.len()) as usize..).reader()),
            Self::File(file) => Box::new(BufReader::with_capacity(512, file.at(start))),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::EOF("a part of it lies past its end".to_owned()));
        }
        match self {
            Self::Memory(bytes) => bytes.get_bytes(start, length),
            Self::File(file) => Ok(file.at(start).bytes(length)?.into()),
        }
    }
}
