//! The unit of times that are plain numbers and come with none.

use crate::TimeUnit;

/// The unit of `sample` and its median step in that unit, or why the unit is unclear.
pub(super) fn unstated(mut sample: Vec<f64>) -> Result<(TimeUnit, Option<f64>), String> {
    sample.retain(|number| number.is_finite());
    if sample.first().is_some_and(|&first| first >= 1e18) {
        return Ok((TimeUnit::Nanos, None));
    }
    if let Some(large) = sample.iter().find(|number| (9.2e9..1e18).contains(&number.abs())) {
        return Err(format!("{large} is too large for seconds"));
    }
    // Rows that share an instant, as in a long table, say nothing of the step.
    sample.sort_by(f64::total_cmp);
    sample.dedup();
    let mut steps: Vec<_> = sample.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_by(f64::total_cmp);
    let median = steps.get(steps.len() / 2).map(|upper| upper.midpoint(steps[(steps.len() - 1) / 2]));
    // A day is 86,400 s, so rows that are whole milliseconds apart have steps with no short decimal.
    let is_round = |step: f64| (step * 1e6 - (step * 1e6).round()).abs() < 1e-3;
    let are_days = |step: f64| {
        (36_526.0..73_051.0).contains(&sample[0])
            && (step < 1e-3 && !is_round(step)
                || are_ticks(&sample, 1.0, 1e-3)
                || are_ticks(&sample, 60.0, 0.44))
    };
    match median {
        Some(step) if are_days(step) => {
            Err("its numbers look like a spreadsheet's days (for which put `(days)` after its name)".into())
        }
        Some(step) if step >= 1_000.0 && sample.iter().all(|number| number.fract() == 0.0) => {
            Err(format!("it holds whole numbers about {step} apart"))
        }
        _ => Ok((TimeUnit::Seconds, median)),
    }
}

/// Whether numbers, taken for days, are all within `slack` seconds of a multiple of `tick` seconds.
/// A short decimal is so too, but only at multiples of 27 s, which is the odd factor of a day.
fn are_ticks(days: &[f64], tick: f64, slack: f64) -> bool {
    let nearest = |day: &f64| (day * 86_400.0 / tick).round() * tick;
    days.len() > 2
        && days.iter().all(|day| (day * 86_400.0 - nearest(day)).abs() < slack)
        && days.iter().any(|day| nearest(day) % 27.0 != 0.0)
}

/// A step between two numbers of seconds near `size`, in nanoseconds, without the digits that
/// floats of that size cannot hold.
pub(super) fn step_nanos(step: f64, size: f64) -> i64 {
    let grain = if size.abs() < 1e6 { 1 } else { 1_000 };
    ((step * 1e9 / grain as f64).round() as i64).saturating_mul(grain)
}
