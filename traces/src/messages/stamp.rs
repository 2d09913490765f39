//! A message's own time: a number, a date, or seconds and nanoseconds as ROS has them.

use super::Value;
use crate::TimeUnit;
use crate::error::quote;
use crate::time::{date, decimal, float};

/// With no unit stated, a number below this is seconds.
const SECONDS_BELOW: i64 = 9_200_000_000;
/// And one from this on is nanoseconds.
const NANOS_FROM: i64 = 1_000_000_000_000_000_000;

/// The parts of a time that have been found.
#[derive(Default)]
pub(super) struct Stamp {
    whole: Option<i64>,
    nanos: Option<i64>,
    /// Whether it has a number under a name that is not known, which may be its fraction of a second.
    has_other_part: bool,
    problem: Option<&'static str>,
    /// Whether it has seconds and nanoseconds.
    pub(super) has_parts: bool,
    /// Whether it is a number that was taken for seconds.
    pub(super) is_assumed: bool,
}

fn scaled(value: Value<'_>, unit: TimeUnit) -> Option<i64> {
    match value {
        Value::Digits(digits) => decimal(digits, unit.nanos()),
        Value::Text(text) => decimal(text.trim().as_bytes(), unit.nanos()),
        Value::Integer(whole) => whole.checked_mul(unit.nanos()),
        Value::Number(number) => float(number, unit.nanos()),
        Value::Float32(number) => float(number.into(), unit.nanos()),
        Value::Null | Value::Boolean(_) | Value::Named(..) => None,
    }
}

impl Stamp {
    /// Takes in a value of the time field. `part` is what follows the field's name in its own.
    pub(super) fn read(&mut self, part: &str, value: Value<'_>, unit: Option<TimeUnit>) {
        match (part, scaled(value, TimeUnit::Nanos).map(i64::saturating_abs), unit) {
            (".sec" | ".secs" | ".seconds", ..) => {
                (self.whole, self.has_parts) = (scaled(value, TimeUnit::Seconds), true)
            }
            (".nanosec" | ".nsec" | ".nsecs" | ".nanos" | ".nanoseconds", ..) => {
                self.fraction(value, TimeUnit::Nanos)
            }
            (".usec" | ".usecs" | ".micros" | ".microseconds", ..) => self.fraction(value, TimeUnit::Micros),
            ("", None, _) => {
                self.whole = if let Value::Text(text) = value { date(text.trim().as_bytes()) } else { None }
            }
            ("", _, Some(unit)) => self.whole = scaled(value, unit),
            ("", Some(..SECONDS_BELOW), None) => {
                (self.whole, self.is_assumed) = (scaled(value, TimeUnit::Seconds), true)
            }
            ("", Some(NANOS_FROM..), None) => self.whole = scaled(value, TimeUnit::Nanos),
            ("", ..) => {
                self.problem = Some("whose unit is unclear; give --time-unit, or `time_unit` under [live]")
            }
            (_, number, _) => self.has_other_part |= number.is_some(),
        }
    }

    fn fraction(&mut self, value: Value<'_>, unit: TimeUnit) {
        self.nanos = scaled(value, unit);
        if self.nanos.is_none() {
            self.problem = Some("whose fraction of a second is no number");
        }
    }

    /// The instant, or what is wrong, to follow "a message that".
    pub(super) fn instant(&self, field: &str) -> Result<i64, String> {
        let is_unclear = self.has_parts && self.has_other_part && self.nanos.is_none();
        let unclear =
            is_unclear.then_some("with a number beside its seconds that is neither `nanosec` nor `usec`");
        if let Some(problem) = self.problem.or(unclear) {
            return Err(format!("has a time in {} {problem}", quote(field)));
        }
        let instant = self.whole.and_then(|whole| whole.checked_add(self.nanos.unwrap_or(0)));
        instant.ok_or_else(|| {
            format!("has no time in {}, as a number in range or an ISO 8601 date", quote(field))
        })
    }
}
