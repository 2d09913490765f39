//! The values of one parameter: a list, or a range that is stepped in decimal.

use crate::parse_duration;

/// The most combinations in a sweep.
pub(super) const MOST_COMBINATIONS: usize = 1_000_000;

/// A finite number, or a duration with a unit as seconds.
pub(crate) fn number(text: &str) -> Option<f64> {
    let number = text.trim().parse().ok().or_else(|| parse_duration(text).ok()?.to_string().parse().ok());
    number.filter(|number: &f64| number.is_finite()).map(|number| number + 0.0)
}

/// `digits` × 10^`exponent`, as the float that its decimal spelling gives.
pub(crate) fn decimal(digits: i128, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().expect("it is a number")
}

/// The digits and the exponent of the shortest decimal that gives a float.
fn digits(number: f64) -> (i128, i32) {
    let text = format!("{number:e}");
    let (mantissa, exponent) = text.split_once('e').expect("it was asked for");
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    (
        mantissa.replace('.', "").parse().expect("at most 17 digits"),
        exponent.parse::<i32>().expect("a number") - places,
    )
}

/// Reads `FROM:TO:STEP` or `A,B,C`.
pub(crate) fn parse(text: &str) -> Result<Vec<f64>, String> {
    let read = |text: &str| {
        number(text).ok_or_else(|| format!("`{}` is not a finite number or a duration", text.trim()))
    };
    match text.split(':').collect::<Vec<_>>()[..] {
        [list] => list.split(',').map(read).collect(),
        [from, to, step] => range(read(from)?, read(to)?, read(step)?),
        _ => Err("write a range as FROM:TO:STEP, or a list as A,B,C".into()),
    }
}

fn range(from: f64, to: f64, step: f64) -> Result<Vec<f64>, String> {
    if step <= 0.0 || to < from {
        return Err("the step must be above zero, and the range must not run backwards".into());
    }
    let too_many =
        || format!("the range has more values than the limit of {MOST_COMBINATIONS}; take a larger step");
    if (to - from) / step > 2.0 * MOST_COMBINATIONS as f64 {
        return Err(too_many());
    }
    let numbers = [from, to, step].map(digits);
    let exponent =
        numbers.iter().filter(|(digits, _)| *digits != 0).map(|(_, exponent)| *exponent).min().unwrap_or(0);
    let scaled = numbers.map(|(digits, own)| {
        let factor = if digits == 0 { Some(0) } else { 10i128.checked_pow((own - exponent) as u32) };
        digits.checked_mul(factor?).filter(|digits| digits.abs() < i128::MAX / 2)
    });
    let [Some(from), Some(to), Some(step)] = scaled else {
        return Err("the numbers of the range differ too much in size; list the values instead".into());
    };
    match (to - from) / step {
        steps if steps < MOST_COMBINATIONS as i128 => {
            Ok((0..=steps).map(|k| decimal(from + k * step, exponent)).collect())
        }
        _ => Err(too_many()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_stepped_in_decimal_and_include_their_end() {
        assert_eq!(parse("0:1:0.1").unwrap(), [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]);
        assert_eq!(parse("-1 : 0.2 : 0.5").unwrap(), [-1.0, -0.5, 0.0]);
        assert_eq!(parse("100ms:0.3:100ms").unwrap(), [0.1, 0.2, 0.3]);
        assert_eq!(parse("1e3, 2min").unwrap(), [1000.0, 120.0]);
    }

    #[test]
    fn bad_ranges_are_refused() {
        for text in [
            "0:1:0",
            "0:1:-1",
            "1:0:1",
            "0:1",
            "0:1:1e-6",
            "0:1e300:1e-300",
            "1e-300:1:1",
            "1,,2",
            "1,nan",
            "inf",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
