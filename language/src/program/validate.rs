//! Whether a point gives every window and every number of a goal a meaning.

use tracegate_vocabulary::Time;

use super::{FormulaId, Length, ParamId, Program, ValueId};
use crate::diagnostics::quoted;
use crate::formulas::spell_number;

/// What a number must be.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Finite,
    NotNegative,
    /// Seconds, up to [`Time::LONGEST`].
    Duration,
    /// The same, but at least a nanosecond.
    Span,
    /// Whole, and between these two.
    Count(usize, usize),
}

impl Rule {
    fn allows(self, number: f64) -> bool {
        match self {
            Self::Finite => number.is_finite(),
            Self::NotNegative => number.is_finite() && number >= 0.0,
            Self::Duration => (0.0..=Time::LONGEST.seconds()).contains(&number),
            Self::Span => Self::Duration.allows(number) && nanos(number) > 0,
            Self::Count(least, most) => {
                number.fract() == 0.0 && (least as f64..=most as f64).contains(&number)
            }
        }
    }

    pub fn check(self, subject: &str, number: f64) -> Result<(), String> {
        let need = match self {
            _ if self.allows(number) => return Ok(()),
            Self::NotNegative | Self::Duration if number < 0.0 => "cannot be negative".into(),
            Self::Finite | Self::NotNegative => "must be finite".into(),
            Self::Duration => "must be at most 100 years".into(),
            Self::Span => "must be above zero, and at most 100 years".into(),
            Self::Count(least, most) => format!("must be a whole number from {least} to {most}"),
        };
        let shown = if number.is_finite() { spell_number(number).0 } else { number.to_string() };
        Err(format!("{subject} is {shown}, and {need}"))
    }
}

/// A rule for a parameter that stands for a number of a goal or a scenario.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// The key whose value the parameter is.
    pub path: String,
    pub param: ParamId,
    pub rule: Rule,
}

impl Program {
    /// Says what is wrong with a point, if anything. Nothing may be evaluated at a point that fails.
    pub fn validate(&self, point: &[f64]) -> Result<(), String> {
        let check = |param: ParamId, rule: Rule, role: &str| {
            if rule.allows(point[param.0]) {
                return Ok(());
            }
            let subject = format!("the parameter {}, as {role},", quoted(&self.params[param.0].name));
            rule.check(&subject, point[param.0])
        };
        for requirement in &self.requirements {
            check(requirement.param, requirement.rule, &requirement.path)?;
        }
        for (id, value) in self.terms.values().iter().enumerate() {
            if let Some(Some(Length::Param(param))) = value.span() {
                check(
                    param,
                    Rule::Span,
                    &format!("the length in {}", quoted(&self.show_value(ValueId(id), &[]))),
                )?;
            }
        }
        // For each formula, the most that the windows along one of its chains add up to.
        let mut reaches = Vec::<i64>::with_capacity(self.terms.formulas().len());
        for (id, formula) in self.terms.formulas().iter().enumerate() {
            let mut reach = formula.operands().iter().map(|operand| reaches[operand.0]).max().unwrap_or(0);
            if let Some(bounds) = formula.future().or(formula.past()) {
                let [from, to] = [bounds.from, bounds.to.unwrap_or(bounds.from)];
                for bound in [from, to] {
                    if let Length::Param(param) = bound {
                        check(param, Rule::Duration, "a window's bound")?;
                    }
                }
                let shown = || quoted(&self.show(FormulaId(id), point));
                if from.nanos(point) > to.nanos(point) {
                    let [from, to] = [from, to].map(|bound| Time::from_nanos(bound.nanos(point)));
                    return Err(format!("the window [{from},{to}] of {} ends before it begins", shown()));
                }
                reach += to.nanos(point);
                if reach > Time::LONGEST.nanos() {
                    return Err(format!("the windows nested in {} add up to more than 100 years", shown()));
                }
            }
            reaches.push(reach);
        }
        Ok(())
    }
}

/// Seconds in nanoseconds, by the shortest decimal that gives this float, so that 0.1 is a tenth.
pub fn nanos(seconds: f64) -> i64 {
    let rounded = (seconds * 1e9).round();
    // No two decimals of at most 15 digits give the same float.
    if rounded.abs() < 1e15 && rounded / 1e9 == seconds {
        return rounded as i64;
    }
    tracegate_vocabulary::parse_decimal(&seconds.to_string(), 1_000_000_000).unwrap_or(rounded as i64)
}
