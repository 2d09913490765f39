//! What a tracker can tell while its trace goes on.

use foldhash::HashSet;
use tracegate_operators::kernels::Margin;
use tracegate_operators::{Interpolation, Truth};

use super::Tracker;
use crate::Explanation;
use crate::program::Formula;
use crate::runtime::explain::descent::{Aim, FormulaAt, Found, Scene, operands};
use crate::runtime::explain::wording::Wording;

impl Tracker {
    /// If the property is `G p`: the least that the robustness of `p` is known to have been.
    pub(crate) fn least(&self) -> Option<f64> {
        let peaks = self.leads.first()?.iter().filter_map(|[_, upper]| upper.peak.found());
        let has_robustness =
            self.program.properties[self.property].settings.interpolation == Interpolation::Hold;
        peaks.map(|(margin, _)| margin.value()).reduce(f64::min).filter(|_| has_robustness)
    }

    /// Why the property, or its operand if it is `G p`, is false at `time`, which the latest round
    /// has made certain.
    pub(crate) fn blame(&self, time: i64, now: i64, texts: &[String]) -> Explanation {
        let (scene, root) = (self.scene(now), self.program.properties[self.property].formula);
        let id = if let Formula::Always(_, p) = self.program.terms[root] { p } else { root };
        let subject = &self.program.properties[self.property].name;
        let (place, wording) =
            (FormulaAt { id, negated: false, time }, Wording { scene: &scene, texts, subject });
        self.first_false(&scene, place).map_or_else(
            || Explanation {
                robustness: None,
                ..wording.explanation(&Found::at(place, Aim::Upper(Margin::FALSE)))
            },
            |found| wording.explanation(&found),
        )
    }

    /// A violation may be certain before its robustness is. Then its cause is a part that is settled.
    fn first_false(&self, scene: &Scene<'_>, place: FormulaAt) -> Option<Found> {
        // Each place with the last instant at which to look, and the outermost window above it.
        let (mut pending, mut seen) = (vec![(place, place.time, None)], HashSet::default());
        while let Some((place @ FormulaAt { id, negated, time }, until, within)) = pending.pop() {
            let settled = if self.witness.formulas.contains_key(&id) { self.settled(id) } else { -1 };
            let steps = if time <= settled {
                scene.over(id, negated, (time, until.min(settled)))
            } else {
                Vec::new()
            };
            if let Some((time, value)) = steps.into_iter().find(|(_, value)| value.truth() == Truth::False) {
                let found = scene.descend(FormulaAt { time, ..place }, Aim::Upper(value.upper));
                return Some(Found { within: within.or(found.within), ..found });
            } else if until <= settled || !seen.insert((id, negated)) {
                continue;
            }
            let (formula, time) = (self.program.terms[id], time.max(settled + 1));
            let at = |id, flip, time| FormulaAt { id, negated: negated != flip, time };
            if let Some(bounds) = formula.future() {
                let (from, to) = (scene.ahead(bounds, time).0, scene.ahead(bounds, until).1);
                let within = within.or(Some(FormulaAt { time, ..place }));
                pending
                    .extend(formula.operands().into_iter().rev().map(|p| (at(p, false, from), to, within)));
            } else {
                pending.extend(
                    operands(formula).into_iter().rev().map(|(p, flip)| (at(p, flip, time), until, within)),
                );
            }
        }
        None
    }
}
