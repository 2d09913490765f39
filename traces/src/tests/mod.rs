//! Tests through the crate's public interface, and what they share.

mod arbitrary;
mod bags;
mod columnar;
mod exports;
mod files;
mod lists;
mod shapes;
mod slices;
mod text;
mod ties;
mod times;
mod zones;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use tempfile::NamedTempFile;

use crate::column::texts;
use crate::{Aside, Event, Input, Kind, Options, Request, Summary, Wanted, open, time};

/// A trace's rows, each written as `seconds sample sample…` with `-` for no sample.
#[derive(Debug, Default, PartialEq)]
struct Trace {
    rows: Vec<String>,
    /// The samples that were set aside, written in the same way.
    replaced: Vec<String>,
    float32: Vec<usize>,
    summary: Summary,
}

/// Signals such as `x`, `on?` (a Boolean), `mode$` (text) and `robot*` (a prefix).
fn request(signals: &[&str]) -> Request {
    let mut request = Request::default();
    for signal in signals {
        let stem = signal.trim_end_matches(['?', '$', '*']);
        match &signal[stem.len()..] {
            "*" => request.prefixes.push(stem.to_owned()),
            "?" => request.signals.push(Wanted::new(stem, Kind::Boolean)),
            "$" => request.signals.push(Wanted::new(stem, Kind::Text)),
            _ => request.signals.push(Wanted::new(stem, Kind::Number)),
        }
    }
    request
}

/// Reads all of `input`, and asserts what [`Event`] promises.
fn read(input: &Input, options: &Options, request: &Request) -> Result<Vec<Trace>, String> {
    let (mut traces, mut latest) = (Vec::<Trace>::new(), std::collections::HashMap::new());
    for event in open(input, options, request).map_err(|error| error.to_string())? {
        match event.map_err(|error| error.to_string())? {
            Event::Rows { trace, batch } => {
                assert!((1..=request.batch_rows).contains(&batch.num_rows()));
                traces.resize_with(traces.len().max(trace + 1), Trace::default);
                let times = batch.column(0).as_primitive::<Int64Type>().values();
                assert!(times.iter().all(|&time| latest.insert(trace, time) < Some(time)));
                traces[trace].rows.extend(written(&batch, request));
            }
            Event::Aside { trace, aside: Aside::Replaced(batch) } => {
                let first = batch.column(0).as_primitive::<Int64Type>().value(0);
                assert!(latest.get(&trace) < Some(&first), "replaced samples come before their instant");
                traces.resize_with(traces.len().max(trace + 1), Trace::default);
                traces[trace].replaced.extend(written(&batch, request));
            }
            Event::Aside { trace, aside: Aside::Float32(signal) } => {
                traces.resize_with(traces.len().max(trace + 1), Trace::default);
                traces[trace].float32.push(signal);
            }
            Event::Aside { .. } => continue,
            Event::End { trace, summary } => {
                assert!(latest.remove(&trace).is_some(), "an end follows rows");
                traces[trace].summary = summary;
            }
        }
    }
    assert!(latest.is_empty(), "every trace ends");
    Ok(traces)
}

fn written(batch: &RecordBatch, request: &Request) -> Vec<String> {
    let times = batch.column(0).as_primitive::<Int64Type>().values();
    let mut rows: Vec<_> = times.iter().map(|&instant| time::seconds(instant)).collect();
    for (index, column) in batch.columns().iter().enumerate().skip(1) {
        let cells: Vec<_> = match column.as_primitive_opt::<Float64Type>() {
            Some(numbers) => numbers.iter().map(|cell| cell.map(|number| number.to_string())).collect(),
            None => texts(column).map(|cell| cell.map(|text| text.unwrap_or("NaN").to_owned())).collect(),
        };
        for (row, cell) in rows.iter_mut().zip(cells) {
            if index <= request.signals.len() {
                *row += &format!(" {}", cell.as_deref().unwrap_or("-"));
            } else if let Some(cell) = cell {
                *row += &format!(" {}={cell}", batch.schema_ref().field(index).name());
            }
        }
    }
    rows
}

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn read_bytes(bytes: impl AsRef<[u8]>, options: &Options, signals: &[&str]) -> Result<Vec<Trace>, String> {
    read(&Input::file(file(bytes).path()), options, &request(signals))
}

#[track_caller]
fn rows_with(bytes: impl AsRef<[u8]>, options: &Options, signals: &[&str]) -> Vec<String> {
    let [trace] = read_bytes(bytes, options, signals).unwrap().try_into().unwrap();
    trace.rows
}

#[track_caller]
fn rows(bytes: impl AsRef<[u8]>, signals: &[&str]) -> Vec<String> {
    rows_with(bytes, &Options::default(), signals)
}

#[track_caller]
fn assert_refused(outcome: Result<Vec<Trace>, String>, words: &[&str]) {
    let message = outcome.unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

#[track_caller]
fn refuses(bytes: impl AsRef<[u8]>, signals: &[&str], words: &[&str]) {
    assert_refused(read_bytes(bytes, &Options::default(), signals), words);
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
