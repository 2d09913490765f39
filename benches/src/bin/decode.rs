//! Only decodes a Parquet file, a directory of them, or a CSV file, with the `tracegate` command's allocator.

use std::fs::{self, File};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use tracegate_benches::{Result, timed};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BATCH_ROWS: usize = 16_384;

fn parquet(path: &Path) -> Result<usize> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|entry| parquet(&entry?.path())).sum();
    }
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?.with_batch_size(BATCH_ROWS);
    reader.build()?.map(|batch| Ok(black_box(batch?).num_rows())).sum()
}

fn csv(path: &Path) -> Result<usize> {
    let schema = Schema::new(["time", "x"].map(|name| Field::new(name, DataType::Float64, true)).to_vec());
    let reader =
        arrow_csv::ReaderBuilder::new(Arc::new(schema)).with_header(true).with_batch_size(BATCH_ROWS);
    reader.build(File::open(path)?)?.map(|batch| Ok(black_box(batch?).num_rows())).sum()
}

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: decode PATH")?);
    timed(|| if path.extension().is_some_and(|it| it == "csv") { csv(&path) } else { parquet(&path) })
}
