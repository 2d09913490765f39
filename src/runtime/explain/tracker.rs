//! Follows one property through one trace, and explains it at the close.

use std::sync::Arc;

use tracegate_operators::Truth;
use tracegate_operators::dataflow::{Part, Round};
use tracegate_operators::kernels::{Extreme, Interval, NEVER, Peak};

use super::Explanation;
use super::budget::{Crowd, Share};
use super::descent::{Aim, FormulaAt, Found, Scene, negated_if, operands};
use super::history::History;
use super::wording::Wording;
use crate::plan::{Leaf, Site, Witness};
use crate::program::{Formula, FormulaId, Program};
use crate::runtime::slices::Followed;

/// The most steps that are kept, some 32 MB. A descent stops at a window that needs more.
const MOST_KEPT: usize = 1 << 21;
/// A first round of fewer steps, for all properties together, is not trimmed. It may be the whole trace.
const LEAST_TRIMMED: usize = 1 << 14;

/// The most that are kept from the beginning of the trace, for an outermost until.
const MOST_AT_HEAD: usize = 1 << 18;

/// One bound of a leaf, with its window placed at the first instant or at the start.
#[derive(Clone)]
struct Lead {
    peak: Peak,
    /// The peak that was last descended from, and what came of it.
    found: Option<(i64, Found)>,
}

mod live;

pub(crate) struct Tracker {
    program: Arc<Program>,
    property: usize,
    witness: Arc<Witness>,
    point: Vec<f64>,
    /// How far back from an instant a descent may go.
    behind: i64,
    /// Whether a past window has no such bound, so that whatever happens to be kept may be of use.
    reads_all_kept: bool,
    history: History,
    share: Share,
    /// What stands in for the interiors of slices, where the history has wrong values.
    followed: Followed,
    /// The steps that the last trimming left. The next comes when there are half as many again, or
    /// an eighth in a crowd.
    left: usize,
    /// Whether it has yet to end a round.
    is_new: bool,
    /// By leaf, placement and bound.
    leads: Vec<[[Lead; 2]; 2]>,
    /// The premises that have not held yet.
    premises: Vec<FormulaId>,
    /// The operands of `rise`, each with whether it held at its start, once that is known.
    rises: Vec<(FormulaId, Option<bool>)>,
}

fn is_unbounded(formula: Formula) -> bool {
    formula.past().is_some_and(|bounds| bounds.to.is_none())
}

impl Tracker {
    pub(crate) fn new(
        program: &Arc<Program>,
        property: usize,
        witness: &Arc<Witness>,
        crowd: &Crowd,
    ) -> Self {
        let (point, terms) = (program.point(), &program.terms);
        let (mut behind, mut premises, mut rises) = (0i64, Vec::new(), Vec::new());
        for &id in witness.formulas.keys() {
            match terms[id] {
                Formula::Implies(p, _) => premises.push(p),
                Formula::Rise(p) => rises.push((p, None)),
                _ => {}
            }
            behind = behind
                .saturating_add(terms[id].past().map_or(0, |it| it.to.unwrap_or(it.from).nanos(&point)));
        }
        premises.sort_unstable();
        premises.dedup();
        rises.sort_unstable();
        let leads = witness.leaves.iter().map(|leaf| {
            let lead = Lead { peak: Peak::new(leaf.extreme_of.map_or(Extreme::Min, |it| it.0)), found: None };
            [[lead.clone(), lead.clone()], [lead.clone(), lead]]
        });
        Self {
            program: program.clone(),
            property,
            witness: witness.clone(),
            point,
            behind: behind.saturating_add(rises.len() as i64),
            reads_all_kept: witness.formulas.keys().any(|&id| is_unbounded(terms[id])),
            history: History::default(),
            share: crowd.join(),
            followed: Followed::default(),
            left: 0,
            is_new: true,
            leads: leads.collect(),
            premises,
            rises,
        }
    }

    pub(in crate::runtime) fn following(self, followed: Followed) -> Self {
        Self { followed, ..self }
    }

    /// Takes a part for each of the witness's nodes.
    pub(crate) fn take(&mut self, parts: &[Part]) {
        self.history.push(parts);
        self.followed.step(parts);
        self.follow(parts[0].round.clock.now);
    }

    /// Ends the round that it has taken. The last gives the explanation.
    pub(crate) fn end_round(&mut self, round: &Round) -> Option<Explanation> {
        if round.clock.closed {
            return Some(self.explain(round));
        }
        self.let_go(round.clock.now);
        None
    }

    /// Ends a round, and keeps what a later descent may need, as far as there is room.
    fn let_go(&mut self, now: i64) {
        let allowance = self.share.allowance();
        let is_spared = std::mem::take(&mut self.is_new) && !self.reads_all_kept;
        let least = if is_spared { LEAST_TRIMMED / self.program.properties.len() } else { 0 };
        let most =
            allowance.map_or(least.max(self.left + self.left / 2), |it| it.min(self.left + self.left / 8));
        if self.history.size > most.min(MOST_KEPT) {
            let needed = self.descend(now, false).saturating_sub(self.behind);
            self.history.trim(needed, MOST_KEPT / 2);
            self.history.pack();
            if !self.reads_all_kept || allowance.is_some_and(|allowance| self.history.size > allowance) {
                self.history.cut(needed);
            }
            self.history.shed(allowance.unwrap_or(usize::MAX));
            self.left = self.history.size;
        }
        self.history.pack();
        self.share.spend(allowance.map_or(0, |_| self.history.size));
    }

    fn scene(&self, now: i64) -> Scene<'_> {
        let Self { program, witness, point, history, .. } = self;
        Scene { program, settings: &program.properties[self.property].settings, point, witness, history, now }
    }

    /// The first instant and the start.
    fn anchors(&self) -> [i64; 2] {
        [0, self.history.latest(0).start]
    }

    fn follow(&mut self, now: i64) {
        let mut leads = std::mem::take(&mut self.leads);
        let scene = self.scene(now);
        for (leaf, placements) in self.witness.leaves.iter().zip(&mut leads) {
            let Some((extreme, bounds, p)) = leaf.extreme_of else { continue };
            let (slot, _) = self.witness.formulas[&p];
            let spliced = self.followed.latest(Site::Peak(self.witness.nodes[slot], extreme));
            let p = &spliced.filter(|_| bounds.to.is_none()).unwrap_or(self.history.latest(slot)).settled;
            for (placement, (anchor, [lower, upper])) in
                self.anchors().into_iter().zip(placements).enumerate()
            {
                let (first, last) = if anchor == NEVER || (placement, anchor) == (1, 0) {
                    (1, 0)
                } else {
                    scene.ahead(bounds, anchor)
                };
                let alike = !p.is_split() && lower.peak == upper.peak;
                lower.peak.step(p.lower(), first, last);
                if alike { upper.peak = lower.peak.clone() } else { upper.peak.step(p.upper(), first, last) }
            }
        }
        for (_, found) in leads.iter_mut().flatten().flatten().filter_map(|lead| lead.found.as_mut()) {
            if let Some(steps) = found.awaited(&self.witness).map(|slot| &self.history.latest(slot).numbers) {
                found.look_for_recovery(steps.times.iter().copied().zip(steps.values.iter().copied()));
            }
        }
        self.leads = leads;

        let latest = |id| {
            let (slot, negated) = self.witness.formulas[&id];
            let site =
                Site::Premise(self.witness.nodes[slot], if negated { Extreme::Min } else { Extreme::Max });
            (self.followed.latest(site).unwrap_or(self.history.latest(slot)), negated)
        };
        self.premises.retain(|&premise| {
            let (chunk, negated) = latest(premise);
            let lower = if negated { chunk.settled.upper() } else { chunk.settled.lower() };
            lower.values.iter().all(|value| value.holds() == negated)
        });
        for index in 0..self.rises.len() {
            let (p, held) = self.rises[index];
            let start = self.history.latest(self.witness.formulas[&p].0).start;
            if held.is_none() && start != NEVER && self.settled(p) >= start {
                let value = self.scene(now).over(p, false, (start, start));
                self.rises[index].1 =
                    Some(value.first().is_some_and(|(_, value)| value.truth() == Truth::True));
            }
        }
    }

    /// The instant up to which both of a formula's bounds are settled.
    fn settled(&self, id: FormulaId) -> i64 {
        let bounds = &self.history.latest(self.witness.formulas[&id].0).settled;
        bounds.lower().through.min(bounds.upper().through)
    }

    /// Descends from every peak that is new, and gives the earliest instant at which the next may be.
    fn descend(&mut self, now: i64, closed: bool) -> i64 {
        let (mut leads, mut needed) = (std::mem::take(&mut self.leads), i64::MAX);
        let scene = self.scene(now);
        for (&Leaf { id, extreme_of }, placements) in self.witness.leaves.iter().zip(&mut leads) {
            let formula = self.program.terms[id];
            let settled = extreme_of.map_or_else(|| formula.operands(), |(.., p)| vec![p]);
            let settled = settled.into_iter().map(|p| self.settled(p)).min().unwrap_or(0);
            needed = needed.min(settled);
            for (anchor, bounds) in self.anchors().into_iter().zip(placements) {
                for (upper, lead) in [false, true].into_iter().zip(bounds) {
                    let (start, value) = match (extreme_of, lead.peak.time) {
                        (Some((.., id)), Some(time))
                            if lead.found.as_ref().is_none_or(|(from, _)| *from != time) =>
                        {
                            if time > settled {
                                continue;
                            }
                            let value = scene.over(id, false, (time, time)).first().map(|(_, value)| *value);
                            (FormulaAt { id, negated: false, time }, value)
                        }
                        (None, _) if lead.found.is_none() && anchor != NEVER => {
                            let end = formula
                                .future()
                                .filter(|it| it.to.is_some())
                                .map(|it| scene.ahead(it, anchor).1);
                            if !closed
                                && end.is_none_or(|end| end > settled)
                                && self.history.size < MOST_AT_HEAD
                            {
                                needed = needed.min(anchor);
                                continue;
                            }
                            let place = FormulaAt { id, negated: false, time: anchor };
                            (place, Some(scene.until(place, scene.settings.until)))
                        }
                        _ => continue,
                    };
                    lead.found = value.map(|value| (start.time, scene.descend(start, Aim::of(value, upper))));
                }
            }
        }
        self.leads = leads;
        needed
    }

    fn explain(&mut self, round: &Round) -> Explanation {
        let now = round.clock.now;
        self.descend(now, true);
        let (scene, root) = (self.scene(now), self.program.properties[self.property].formula);
        let top = |FormulaAt { id, negated, time }| {
            negated_if(
                negated,
                self.history.latest(self.witness.tops[&id]).settled.at(time, Interval::UNKNOWN),
            )
        };
        let start = Some(self.anchors()[1]).filter(|&start| start != NEVER).unwrap_or(0);
        let [first, judged] = [0, start].map(|time| FormulaAt { id: root, negated: false, time });

        // The first instant decides where it caps the bound in question, or a late start leaves it in doubt.
        let (at_first, at_start) = (top(first), top(judged));
        let violated = at_first.truth() == Truth::False || at_start.truth() == Truth::False;
        let property = &self.program.properties[self.property];
        let is_late = || self.program.starts_late(property, start, now, &round.firsts);
        let (mut place, aim) = match at_start.truth() {
            _ if violated && at_first.upper.below(at_start.upper) => (first, Aim::Upper(at_first.upper)),
            Truth::True if at_first.truth() == Truth::Unknown && is_late() => (first, Aim::Unknown),
            Truth::True if at_first.upper.below(at_start.lower) => (first, Aim::Upper(at_first.upper)),
            _ => (judged, Aim::of(at_start, violated)),
        };
        let inner = |place: FormulaAt| {
            let operands = operands(self.program.terms[place.id]).into_iter();
            operands
                .map(|(id, flip)| FormulaAt { id, negated: place.negated != flip, ..place })
                .find(|&it| aim.fits(top(it)))
        };
        while let Some(operand) = inner(place) {
            place = operand;
        }

        let leaf = self.witness.leaves.iter().position(|leaf| leaf.id == place.id);
        let leads = leaf.iter().flat_map(|&leaf| &self.leads[leaf][usize::from(place.time > 0)]);
        let mut founds = leads.filter_map(|lead| lead.found.clone()).map(|(_, found)| found);
        let found = founds.find(|found| {
            found.aim == aim.negated_if(place.negated) && (aim != Aim::Unknown || found.place.time <= now)
        });
        let found = found.map_or_else(
            || Found::at(place, aim),
            |mut found| {
                found.aim = aim;
                found.guarded.take_if(|_| place.negated);
                [Some(&mut found.place), found.within.as_mut(), found.exclusive.as_mut()]
                    .into_iter()
                    .flatten()
                    .for_each(|it| it.negated ^= place.negated);
                found
            },
        );

        let wording = Wording { scene: &scene, texts: &round.texts, subject: &property.name };
        let mut explanation = wording.explanation(&found);
        let has_premise =
            self.witness.formulas.keys().any(|&id| matches!(self.program.terms[id], Formula::Implies(..)));
        explanation.is_exercised = has_premise.then_some(violated || self.premises.is_empty());
        if !violated && aim != Aim::Unknown {
            let risen = self.rises.iter().filter(|(_, held)| *held == Some(true)).map(|(p, _)| *p);
            explanation.warnings = wording.doubts(root, start, &self.premises, risen);
        }
        explanation
    }
}
