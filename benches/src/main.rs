//! Runs one loop on one thread, and prints how many samples it took in and its seconds.
//!
//!     loops mstlo|monitor robustness|rosi FORMULA SAMPLES_FILE COUNT
//!     loops parquet FILE_OR_DIRECTORY
//!     loops csv FILE

use std::error::Error;
use std::fs::{self, File};
use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow_schema::{DataType, Field, Schema};
use mstlo::{DelayedQuantitative, Rosi, Step, StlMonitor, parse_stl};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use tracegate::{Monitor, Semantics, Time};

/// The peers get the allocator that the `tracegate` command has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BATCH_ROWS: usize = 8192;

fn timed(work: impl FnOnce() -> Result<usize>) -> Result<()> {
    let began = Instant::now();
    let samples = work()?;
    println!("{samples} {}", began.elapsed().as_secs_f64());
    Ok(())
}

/// Feeds a sample a second.
fn feed(values: &[f64], mut update: impl FnMut(f64, u64) -> Result<()>) -> Result<()> {
    timed(|| {
        values.iter().zip(0..).try_for_each(|(&value, second)| update(value, second))?;
        Ok(values.len())
    })
}

fn mstlo(formula: &str, rosi: bool, values: &[f64]) -> Result<()> {
    let builder = StlMonitor::builder().formula(parse_stl(formula)?);
    let step = |value, second| Step::new("x", value, Duration::from_secs(second));
    if rosi {
        let mut monitor = builder.semantics(Rosi).build()?;
        feed(values, |value, second| Ok(drop(black_box(monitor.update(&step(value, second))))))
    } else {
        let mut monitor = builder.semantics(DelayedQuantitative).build()?;
        feed(values, |value, second| Ok(drop(black_box(monitor.update(&step(value, second))))))
    }
}

fn monitor(formula: &str, rosi: bool, values: &[f64]) -> Result<()> {
    let semantics = if rosi { Semantics::Rosi } else { Semantics::DelayedQuantitative };
    let mut monitor = Monitor::builder(formula).semantics(semantics).build()?;
    feed(values, |value, second| {
        black_box(monitor.update("x", value, Time::from_secs(second as i64))?);
        Ok(())
    })
}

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
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["parquet", path] => timed(|| parquet(path.as_ref())),
        ["csv", path] => timed(|| csv(path.as_ref())),
        [which @ ("mstlo" | "monitor"), semantics, formula, samples, count] => {
            let bytes = fs::read(samples)?;
            let values = bytes.as_chunks().0.iter().take(count.parse()?).map(|&it| f64::from_le_bytes(it));
            let run = if which == "mstlo" { mstlo } else { monitor };
            run(formula, semantics == "rosi", &values.collect::<Vec<_>>())
        }
        _ => Err("see the top of benches/src/main.rs for the arguments".into()),
    }
}
