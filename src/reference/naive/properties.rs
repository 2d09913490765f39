//! The verdict of a property, and its violations.

use tracegate_operators::{Interpolation, Robustness, Span, Time, Truth, Verdict};

use super::formulas::Formulas;
use crate::program::{Bounds, Formula, FormulaId, Property};
use crate::results::{PropertyResult, Violations};

/// How many violations are listed.
const LISTED: usize = 100;

pub(super) fn judge(formulas: &Formulas, property: &Property) -> PropertyResult {
    let start = formulas.start(property.formula);
    let judged = start.unwrap_or(0);
    let (at_first, at_start) = (formulas.at(property.formula, 0), formulas.at(property.formula, judged));
    let verdict = match (at_first.truth, at_start.truth) {
        (Truth::False, _) | (_, Truth::False) => Verdict::Violated,
        (Truth::True, Truth::True) => Verdict::Satisfied,
        (Truth::Unknown, Truth::True)
            if !formulas.values.is_late(&formulas.reads(property.formula), judged) =>
        {
            Verdict::Satisfied
        }
        _ => Verdict::Inconclusive,
    };
    let robustness =
        Robustness { lower: at_start.lower.min(at_first.upper), upper: at_start.upper.min(at_first.upper) };
    PropertyResult {
        explanation: None,
        doubts: Vec::new(),
        name: property.name.clone(),
        verdict,
        start: start.map(Time::from_nanos),
        robustness: (property.settings.interpolation == Interpolation::Hold).then_some(robustness),
        violations: match formulas.formula(property.formula) {
            Formula::Always(bounds, p) => Some(violations(formulas, bounds, p, judged)),
            _ => None,
        },
    }
}

/// Where `p` is false, within the window as placed at the first instant or at `judged`.
fn violations(formulas: &Formulas, bounds: Bounds, p: FormulaId, judged: i64) -> Violations {
    let (window, last) = (formulas.future(bounds), formulas.values.trace.last());
    let mut windows: Vec<_> = [0, judged].into_iter().filter_map(|t| window.at(t)).collect();
    if let [(from, first_end), (second_from, to)] = windows[..]
        && second_from - 1 <= first_end
    {
        windows = vec![(from, to)];
    }
    let truth = formulas.over_time(p).map(|answer| answer.truth).merged();
    let mut spans = Vec::new();
    for (from, to) in windows {
        let to = to.min(last);
        spans.extend(truth.pieces(from, to).filter(|&(.., truth)| *truth == Truth::False).map(
            |(first, last, _)| Span {
                start: Time::from_nanos(first),
                end: Time::from_nanos(to.min(last + 1)),
            },
        ));
    }
    let count = spans.len() as u64;
    spans.truncate(LISTED);
    Violations { count, spans }
}
