//! Timing for the benchmarks' loops, each of which runs on one thread.

use std::time::Instant;

/// Any error ends the benchmark.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints how many samples `work` took in, and its seconds.
pub fn timed(work: impl FnOnce() -> Result<usize>) -> Result<()> {
    let began = Instant::now();
    let samples = work()?;
    println!("{samples} {}", began.elapsed().as_secs_f64());
    Ok(())
}
