//! Parquet. Only the leaves in use are read, a page at a time.

mod footer;
mod pages;
mod snappy;
mod stored;

use std::fmt::Display;
use std::sync::Arc;

use arrow_schema::SchemaRef;
use footer::Footer;
use pages::Groups;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowSelector};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{Compression, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::errors::ParquetError;

use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use stored::Stored;

use super::nested::{Batches, Columnar, Leaf};
use super::{CHUNK_ROWS, Pace};
use crate::Problem;
use crate::error::{Result, quote};
use crate::guard::{guarded, guarded_items};
use crate::input::Handle;
use crate::limits::MAX_EXPANSION;

const FORMAT: &str = "Parquet";

/// A file up to this size is read in one call, which costs less than a call for each page.
const SMALL_BYTES: u64 = 256 << 10;

/// A reading that begins within a row group may have to decode a dictionary of up to 1 MB for each
/// column. With more columns than these, slices would be too short to repay that. So such a table is
/// cut only if no row group has more than so many cells.
const MANY_COLUMNS: usize = 32;
const GROUP_CELLS: u64 = 1 << 22;

pub(crate) struct Parquet {
    bytes: Stored,
    footer: Footer,
}

impl Parquet {
    pub(crate) fn open(file: Handle) -> Result<Self> {
        let size = file.size;
        let mut bytes = Stored::File(file);
        if size <= SMALL_BYTES {
            bytes = Stored::Memory(bytes.get_bytes(0, size as usize).map_err(damaged)?);
        }
        Ok(Self { footer: Footer::read(&bytes)?, bytes })
    }

    /// The first row of each row group, and then the number of rows.
    fn group_edges(&self) -> Vec<u64> {
        let mut edges = vec![0u64];
        for group in self.footer.metadata.row_groups() {
            edges.push(edges[edges.len() - 1].saturating_add(group.num_rows().max(0) as u64));
        }
        edges
    }

    fn read(&self, leaves: &[Leaf], pace: &Pace) -> Result<Batches> {
        let (edges, schema) = (self.group_edges(), self.footer.leaves());
        let (start, end) = pace.slice.map_or((0, edges[edges.len() - 1]), |slice| (slice.start, slice.end));
        let (mut numbers, mut selection) = (0..edges.len() - 1, None);
        if pace.slice.is_some() {
            numbers =
                edges.partition_point(|&edge| edge <= start) - 1..edges.partition_point(|&edge| edge < end);
            if start > edges[numbers.start] || edges.get(numbers.end) != Some(&end) {
                let skipped = RowSelector::skip((start - edges[numbers.start]) as usize);
                selection = Some(vec![skipped, RowSelector::select((end - start) as usize)].into());
            }
        }
        let (bytes, metadata) = (Arc::new(self.bytes.clone()), self.footer.metadata.clone());
        let rows = pace.rows.min(metadata.file_metadata().num_rows() as usize);
        let groups = Groups { bytes, metadata, numbers, clock: pace.clock };
        let mut reader = guarded(FORMAT, || {
            let mask = ProjectionMask::leaves(schema, leaves.iter().map(|leaf| leaf.number));
            let levels = parquet_to_arrow_field_levels(schema, mask, Some(self.footer.schema.fields()))?;
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, &groups, rows, selection)
        })?;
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
        let (bytes, column) = (Arc::new(self.bytes.clone()), self.footer.leaves().column(leaf));
        for group in self.footer.metadata.row_groups() {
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

fn damaged(error: impl Display) -> Problem {
    Problem::damaged(FORMAT, error)
}

impl Columnar for Parquet {
    fn schema(&self) -> SchemaRef {
        self.footer.schema.clone()
    }

    fn batches(&self, leaves: &[Leaf], pace: &Pace) -> Result<Batches> {
        for leaf in leaves {
            let column = self
                .footer
                .leaves()
                .columns()
                .get(leaf.number)
                .ok_or_else(|| damaged("a column is missing"))?;
            let mut codecs =
                self.footer.metadata.row_groups().iter().filter_map(|it| it.columns().get(leaf.number));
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
        let column = |leaf: &Leaf| self.footer.leaves().columns().get(leaf.number);
        let is_usual =
            leaves.iter().all(|leaf| column(leaf).is_some_and(|it| it.physical_type() != Type::INT96));
        // Damaged metadata may claim any number of rows.
        let mut edges = self.group_edges();
        edges.dedup();
        let is_short = |group: &[u64]| group[1] - group[0] <= GROUP_CELLS / leaves.len() as u64;
        let is_cheap = leaves.len() <= MANY_COLUMNS || edges.windows(2).all(is_short);
        (is_usual && is_cheap && edges[edges.len() - 1] <= self.bytes.len().saturating_mul(MAX_EXPANSION))
            .then_some(edges)
    }
}
