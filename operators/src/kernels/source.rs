//! From columns to samples.

use multiversion::multiversion;

use super::steps::fill;
use super::{Steps, Symbol};

/// Appends a sample for each row, with its time counted from `origin`.
pub fn samples(times: &[i64], origin: i64, values: &[f64], out: &mut Steps<f64>) {
    copy(times, origin, values, out);
}

#[multiversion(targets = "simd")]
fn copy(times: &[i64], origin: i64, values: &[f64], out: &mut Steps<f64>) {
    fill(&mut out.times, times.iter().map(|time| time.wrapping_sub(origin)));
    fill(&mut out.values, values.iter().map(|&value| Symbol::plain(value)));
}
