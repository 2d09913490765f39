//! Whether a property can be judged in slices of time, and how much of its surroundings each needs.

use foldhash::HashMap;
use tracegate_operators::{Aggregate, Interpolation};

use super::Points;
use crate::program::{Bounds, Formula, FormulaId, Length, Program, Property, Settings, Value};

/// What the value of some formulas at an instant can depend on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reach {
    /// In nanoseconds.
    pub(crate) ahead: i64,
    pub(crate) behind: i64,
    /// How many of each signal's latest samples are read at the earliest of those instants.
    pub(crate) samples: usize,
}

impl Reach {
    /// Of a formula and of all under it, at any of the points. An unbounded one has none.
    fn by_formula(
        program: &Program,
        root: FormulaId,
        settings: &Settings,
        points: &Points,
    ) -> Option<HashMap<FormulaId, Option<Self>>> {
        // A line is drawn to the next sample, however far ahead that is.
        if settings.interpolation != Interpolation::Hold {
            return None;
        }
        let (point, mut reaches) = (points.greatest(), HashMap::<FormulaId, Option<Self>>::default());
        for id in program.formulas_of(root) {
            let formula = program.terms[id];
            let length =
                |bounds: Option<Bounds>| bounds.map_or(Some(0), |it| it.to.map(|to| to.nanos(&point)));
            let reach = || {
                let behind =
                    Some(program.looks_back(&formula.values(), &point)).filter(|&it| it < i64::MAX)?;
                // A count reads the instant before its window too.
                let own = Self {
                    samples: samples(program, formula)?,
                    behind: behind + i64::from(behind > 0),
                    ahead: 0,
                };
                let below = formula.operands().iter().try_fold(own, |all, it| Some(all.or(reaches[it]?)))?;
                let behind = length(formula.past())? + i64::from(matches!(formula, Formula::Rise(_)));
                Some(Self {
                    ahead: below.ahead.saturating_add(length(formula.future())?),
                    behind: below.behind.saturating_add(behind),
                    ..below
                })
            };
            reaches.insert(id, reach());
        }
        Some(reaches)
    }

    /// Of formulas that are read at every instant, as those of goals are.
    pub(crate) fn of_all(
        program: &Program,
        formulas: impl IntoIterator<Item = FormulaId>,
        settings: &Settings,
        points: &Points,
    ) -> Option<Self> {
        let own = |id| Self::by_formula(program, id, settings, points)?[&id];
        formulas.into_iter().try_fold(Self::default(), |all, id| Some(all.or(own(id)?)))
    }

    /// There is none if anything is unbounded, apart from an outermost `G` or `F`.
    pub(crate) fn of(program: &Program, property: &Property, points: &Points) -> Option<Self> {
        let reaches = Self::by_formula(program, property.formula, &property.settings, points)?;
        let (mut all, mut pending, mut seen) =
            (Self::default(), vec![property.formula], foldhash::HashSet::default());
        while let Some(id) = pending.pop() {
            match program.terms[id] {
                _ if !seen.insert(id) => {}
                formula if formula.is_boolean() => pending.extend(formula.operands()),
                Formula::Always(Bounds { from: Length::Nanos(0), to: None }, p)
                | Formula::Eventually(Bounds { from: Length::Nanos(0), to: None }, p) => {
                    all = all.or(reaches[&p]?)
                }
                _ => all = all.or(reaches[&id]?),
            }
        }
        Some(all)
    }

    /// That of both.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            ahead: self.ahead.max(other.ahead),
            behind: self.behind.max(other.behind),
            samples: self.samples.max(other.samples),
        }
    }
}

/// There is no number for a sum, whose last bits depend on how many samples came before its window.
/// Nor is there one if time is counted back from a sample, which may be of any age.
fn samples(program: &Program, formula: Formula) -> Option<usize> {
    let mut counts = HashMap::default();
    for (id, _) in program.values_under(&formula.values()).into_iter().rev() {
        let reads_measure =
            || program.values_under(&[id]).iter().any(|&(it, _)| program.terms[it].is_measure());
        let own = match program.terms[id] {
            ref value if value.is_history() && reads_measure() => return None,
            Value::Prev(_) | Value::Rate(_) => 1,
            Value::Last(Aggregate::Min | Aggregate::Max, _, size) => size,
            Value::Last(..) => return None,
            _ => 0,
        };
        let below = program.terms[id].operands().iter().map(|operand| counts[operand]).max();
        counts.insert(id, below.unwrap_or(1) + own);
    }
    Some(counts.into_values().max().unwrap_or(1))
}
