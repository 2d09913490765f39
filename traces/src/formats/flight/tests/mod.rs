//! Flight logs, written byte by byte and read through the crate's public interface.

mod damage;
mod dataflash;
mod order;
mod ulog;
mod writers;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};

use crate::column::texts;
use crate::time::seconds;
use crate::{Aside, Event, Gap, Input, Kind, Options, Request, Summary, Wanted, open};

/// A trace, with each row written as `seconds sample sample…` and `-` for no sample.
#[derive(Debug, Default, PartialEq)]
struct Trace {
    rows: Vec<String>,
    replaced: Vec<String>,
    narrow: Vec<usize>,
    gaps: Vec<String>,
    summary: Summary,
}

impl Trace {
    #[track_caller]
    fn assert_warns(&self, words: &[&str]) {
        let warnings = &self.summary.warnings;
        assert!(
            warnings.iter().any(|it| words.iter().all(|word| it.contains(word))),
            "{warnings:?} lack {words:?}"
        );
    }
}

/// Signals such as `a.x`, `a.mode$` (text) and `a*` (a prefix).
fn request(signals: &[&str]) -> Request {
    let mut request = Request::default();
    for signal in signals {
        match (signal.strip_suffix('*'), signal.strip_suffix('$')) {
            (Some(prefix), _) => request.prefixes.push(prefix.to_owned()),
            (_, Some(name)) => request.signals.push(Wanted::new(name, Kind::Text)),
            _ => request.signals.push(Wanted::new(*signal, Kind::Number)),
        }
    }
    request
}

fn times(batch: &RecordBatch) -> &[i64] {
    batch.column(0).as_primitive::<Int64Type>().values()
}

fn show(batch: &RecordBatch, signals: usize) -> Vec<String> {
    let mut rows: Vec<_> = times(batch).iter().map(|&time| seconds(time)).collect();
    for (index, column) in batch.columns().iter().enumerate().skip(1) {
        let cells: Vec<_> = match column.as_primitive_opt::<Float64Type>() {
            Some(numbers) => numbers.iter().map(|cell| cell.map(|number| number.to_string())).collect(),
            None => texts(column).map(|cell| cell.map(|text| text.unwrap_or("NaN").to_owned())).collect(),
        };
        for (row, cell) in rows.iter_mut().zip(cells) {
            if index <= signals {
                *row += &format!(" {}", cell.as_deref().unwrap_or("-"));
            } else if let Some(cell) = cell {
                *row += &format!(" {}={cell}", batch.schema_ref().field(index).name());
            }
        }
    }
    rows
}

/// Reads all of `log`, and asserts what [`Event`] promises.
fn read_once(log: &[u8], options: &Options, request: &Request) -> Result<Trace, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    let unnamed = |error: crate::Error| error.to_string().replace(file.path().to_str().unwrap(), "log");
    let (mut trace, mut latest, mut ends) = (Trace::default(), None, 0);
    for event in open(&Input::file(file.path()), options, request).map_err(unnamed)? {
        assert_eq!(ends, 0);
        match event.map_err(unnamed)? {
            Event::Rows { batch, .. } => {
                assert!((1..=request.batch_rows).contains(&batch.num_rows()));
                assert!(times(&batch).iter().all(|&time| latest.replace(time) < Some(time)));
                trace.rows.extend(show(&batch, request.signals.len()));
            }
            Event::Aside { aside: Aside::Replaced(batch), .. } => {
                assert!(times(&batch).is_sorted() && latest < Some(times(&batch)[0]));
                trace.replaced.extend(show(&batch, request.signals.len()));
            }
            Event::Aside { aside: Aside::Heard(_), .. } => panic!("no signal is computed"),
            Event::Aside { aside: Aside::Float32(signal), .. } => trace.narrow.push(signal),
            Event::Aside { aside: Aside::Gap(Gap { cause, name, from, to }), .. } => {
                assert!(from <= to);
                let to = if to == i64::MAX { String::new() } else { seconds(to) };
                trace.gaps.push(format!("{cause:?} {name} {}..{to}", seconds(from)));
            }
            Event::End { summary, .. } => (trace.summary, ends) = (summary, ends + 1),
        }
    }
    assert!(ends == 1 && latest.is_some());
    Ok(trace)
}

/// The same, and asserts that the size of a batch changes nothing.
fn read_with(log: &[u8], options: &Options, request: &Request) -> Result<Trace, String> {
    let [whole, single] = [request.batch_rows, 1]
        .map(|batch_rows| read_once(log, options, &Request { batch_rows, ..request.clone() }));
    assert_eq!(whole, single);
    whole
}

#[track_caller]
fn read(log: &[u8], signals: &[&str]) -> Trace {
    read_as(log, signals, |_| {})
}

#[track_caller]
fn read_as(log: &[u8], signals: &[&str], change: impl FnOnce(&mut Options)) -> Trace {
    read_with(log, &options(change), &request(signals)).unwrap()
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

#[track_caller]
fn assert_refused(outcome: Result<Trace, String>, words: &[&str]) {
    let message = outcome.unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

#[track_caller]
fn refuses(log: &[u8], signals: &[&str], words: &[&str]) {
    assert_refused(read_with(log, &Options::default(), &request(signals)), words);
}

/// Seeded cases. `PROPTEST_CASES` asks for more.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
