//! Feeds a monitor one sample a call. Both monitors are libraries, and get the system's allocator.

use std::hint::black_box;
use std::time::Duration;

use mstlo::{DelayedQuantitative, Rosi, Step, StlMonitor, parse_stl};
use tracegate::{Monitor, Semantics, Time};
use tracegate_benches::{Result, timed};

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
        feed(values, |value, second| {
            black_box(monitor.update(&step(value, second)));
            Ok(())
        })
    } else {
        let mut monitor = builder.semantics(DelayedQuantitative).build()?;
        feed(values, |value, second| {
            black_box(monitor.update(&step(value, second)));
            Ok(())
        })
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

fn main() -> Result<()> {
    let [_, which, semantics, formula, samples] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: update mstlo|monitor robustness|rosi FORMULA FILE_OF_F64".into());
    };
    let values: Vec<_> =
        std::fs::read(samples)?.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)).collect();
    let run = if which == "mstlo" { mstlo } else { monitor };
    run(formula, semantics == "rosi", &values)
}
