//! Says what a measure was, in the terms in which it was asked for.

use tracegate_operators::{Aggregate, Comparison, Time};

use crate::program::{Length, Measure, Program, Value, ValueId};
use crate::words::{counted, rounded};

/// A comparison of a measure with a limit, at an instant.
pub(super) struct Finding<'a> {
    pub(super) program: &'a Program,
    pub(super) point: &'a [f64],
    /// The name of the property.
    pub(super) subject: &'a str,
    pub(super) time: i64,
}

fn in_words(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Less => "less than",
        Comparison::AtMost => "at most",
        Comparison::Greater => "more than",
        Comparison::AtLeast => "at least",
        Comparison::Equal => "exactly",
        Comparison::NotEqual => "anything but",
    }
}

impl Finding<'_> {
    fn show(&self, value: ValueId) -> String {
        self.program.show_value(value, self.point)
    }

    fn window(&self, length: Option<Length>) -> String {
        let time = Time::from_nanos(self.time);
        match length.map(|it| Time::from_nanos(it.nanos(self.point))) {
            Some(length) => format!("in the {length} s up to {time} s"),
            None => format!("from the start up to {time} s"),
        }
    }

    /// For `value`, which is `number` and should compare so with `limit`, if it is a measure.
    pub(super) fn compared(
        &self,
        value: ValueId,
        number: f64,
        comparison: Comparison,
        limit: f64,
    ) -> Option<String> {
        let wanted = format!("wanted {} {}", in_words(comparison), rounded(limit));
        let (what, operand, length) = match self.program.terms[value] {
            Value::Measure(Measure::Count(p, length)) => {
                // A property that is named in the plural names what it counts.
                let is_plural = self.subject.ends_with('s') && self.subject.chars().all(char::is_alphabetic);
                let events = match is_plural && number != 1.0 {
                    true => format!("{number} {}", self.subject),
                    false => counted(number as u64, "time"),
                };
                let (window, p) = (self.window(length), self.show(p));
                return Some(format!(
                    "{events} {window}, {wanted} (counting each time that `{p}` became true)"
                ));
            }
            Value::Distance(region, ..) => {
                let (name, region) = &self.program.regions[region.0];
                let (unit, size) = (if region.is_geo() { " m" } else { "" }, rounded(number.abs()));
                let side = if !region.is_polygon() {
                    "from"
                } else if number > 0.0 {
                    "outside"
                } else {
                    "inside"
                };
                let wanted = match comparison {
                    Comparison::AtMost if limit == 0.0 && region.is_polygon() => "wanted inside".into(),
                    Comparison::Greater if limit == 0.0 && region.is_polygon() => "wanted outside".into(),
                    _ => format!("wanted a distance of {} {}{unit}", in_words(comparison), rounded(limit)),
                };
                return Some(format!(
                    "at {} s, {size}{unit} {side} `{name}`, {wanted}",
                    Time::from_nanos(self.time)
                ));
            }
            Value::Integral(x, length) => ("integral", x, length),
            Value::Past(aggregate, x, length) => (name_of(aggregate), x, length),
            _ => return None,
        };
        Some(format!(
            "the {what} of `{}` {} is {}, {wanted}",
            self.show(operand),
            self.window(length),
            rounded(number)
        ))
    }

    /// For `value`, if it compares a duration. It was wanted true unless it is `negated`.
    pub(super) fn lasted(&self, value: ValueId, negated: bool, holds: bool) -> Option<String> {
        let Value::Measure(Measure::Lasts(comparison, duration, limit)) = self.program.terms[value] else {
            return None;
        };
        let Value::Measure(Measure::Duration(p, length)) = self.program.terms[duration] else { return None };
        let limit = match self.program.evaluate(limit, self.point, &[]) {
            seconds if seconds.is_nan() => format!("`{}`", self.show(limit)),
            seconds => format!("{} s", rounded(seconds)),
        };
        let wanted = if negated { comparison.opposite() } else { comparison };
        let (found, wish) = match holds {
            true => (wanted, "as wanted".into()),
            false => (wanted.opposite(), format!("wanted {} {limit}", in_words(wanted))),
        };
        Some(match self.program.signals_under(&[p]).is_empty() && length.is_none() {
            true => format!(
                "at {} s, {} {limit} have elapsed, {wish}",
                Time::from_nanos(self.time),
                in_words(found)
            ),
            false => format!(
                "`{}` held for {} {limit} {}, {wish}",
                self.show(p),
                in_words(found),
                self.window(length)
            ),
        })
    }
}

fn name_of(aggregate: Aggregate) -> &'static str {
    match aggregate {
        Aggregate::Min => "least",
        Aggregate::Max => "greatest",
        Aggregate::Sum => "sum",
        Aggregate::Std => "standard deviation",
        Aggregate::Var => "variance",
        Aggregate::Rms => "RMS",
        _ => "mean",
    }
}
