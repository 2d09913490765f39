//! What doubts leave of a property's verdict.

use tracegate_operators::{Span, Time, Verdict};
use tracegate_traces::Cause;

use super::Ledger;
use super::ledger::{Doubt, Reason, has_firm_instant};
use crate::program::{Bounds, Formula, FormulaId, Property};
use crate::results::PropertyResult;

/// A part of a property that violates it by being false anywhere in a window, and where it is.
#[derive(Clone, Debug)]
pub(crate) struct Ground {
    /// It, or its negation.
    pub(crate) formula: FormulaId,
    pub(crate) bounds: Bounds,
    /// The first and the latest of the spans in which it is false.
    pub(crate) spans: Vec<Span>,
}

/// All that a property's violation can rest on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grounds {
    /// The property's start, if it has come.
    pub(crate) start: Option<Time>,
    pub(crate) parts: Vec<Ground>,
}

impl Doubt<'_> {
    /// Whether a formula that started at `start` might have started at another instant.
    fn moves(&self, start: Option<Time>) -> bool {
        let start = start.map_or(0, Time::nanos);
        start > 0
            && match self.reason {
                Reason::Replaced(_) => false,
                _ if self.is_silence() => false,
                // The unknown that stands for what was missed is a sample, and can start a formula.
                _ if self.is_unknown => self.covers(start),
                _ => self.first().0 <= start,
            }
    }
}

impl Ledger {
    /// Makes a result inconclusive if it is in doubt. Without `grounds` every violation that might
    /// be is taken to be, and then this gives true.
    pub(crate) fn weigh_property(
        &self,
        property: &Property,
        point: usize,
        grounds: Option<&Grounds>,
        result: &mut PropertyResult,
    ) -> bool {
        let was_violated = result.verdict == Verdict::Violated;
        result.doubts = match result.verdict {
            Verdict::Inconclusive => return false,
            Verdict::Satisfied => self.against_pass(property, point, result.start),
            Verdict::Violated => {
                let unknown = Grounds { start: result.start, parts: Vec::new() };
                self.against_violation(property, point, grounds.unwrap_or(&unknown), (0, i64::MAX))
            }
        };
        if !result.doubts.is_empty() {
            result.verdict = Verdict::Inconclusive;
        }
        was_violated && grounds.is_none() && !result.doubts.is_empty()
    }

    /// For a result on the latest stretch of a trace: adds the doubts that would spoil the pass of an
    /// earlier stretch, which for `F p` is that of the whole.
    pub(crate) fn weigh_earlier_pass(&self, property: &Property, result: &mut PropertyResult) {
        if result.doubts.is_empty() && result.violations.is_none() {
            result.doubts = self.against_pass(property, 0, result.start);
        }
    }

    /// Why the pass of a property that started at `start` is in doubt, if it is.
    fn against_pass(&self, property: &Property, point: usize, start: Option<Time>) -> Vec<String> {
        let (formula, settings) = (property.formula, &property.settings);
        // What was missed before the start might have made it false at the first instant, unless
        // it only waits for something that has come.
        let only_waits =
            matches!(self.program().terms[formula], Formula::Eventually(Bounds { to: None, .. }, _));
        let is_early = |doubt: &Doubt| {
            doubt.reason == Reason::Gap(Cause::Unheard)
                && !only_waits
                && start.is_some_and(|start| doubt.first().0 < start.nanos())
        };
        let mut doubts = self.of_formula(formula, settings, point);
        doubts.retain(|doubt| doubt.spoils_any_pass(settings) || doubt.moves(start) || is_early(doubt));
        let sentences = self.sentences(&doubts, point);
        if !sentences.is_empty() {
            return sentences;
        }
        let rests_on_end = self.may_end_later && self.changes_in_silence(formula, settings, point);
        Vec::from_iter(self.sentence_on_ends(self.rests_on_start(formula, settings), rests_on_end))
    }

    /// Why the violations from `from` to `to` are in doubt, or nothing if any of them stands.
    pub(crate) fn against_violation(
        &self,
        property: &Property,
        point: usize,
        grounds: &Grounds,
        (from, to): (i64, i64),
    ) -> Vec<String> {
        let matters = |doubt: &Doubt| !doubt.is_unknown && !doubt.is_silence();
        let mut all = self.of_formula(property.formula, &property.settings, point);
        let may_have_moved = all.iter().any(|doubt| doubt.moves(grounds.start));
        all.retain(|doubt| matters(doubt) || doubt.moves(grounds.start));
        if self.may_begin_earlier && self.counts_from_start(property.formula) {
            return Vec::from_iter(self.sentence_on_ends(true, false));
        }
        let stands = |ground: &Ground| {
            let mut doubts = self.of_formula(ground.formula, &property.settings, point);
            doubts.retain(matters);
            // If the window may lie elsewhere, only what is in it wherever it lies counts.
            let end = ground
                .bounds
                .to
                .map(|end| end.nanos(self.points.get(point)).saturating_sub(self.head_start()));
            let to = end.filter(|_| may_have_moved || self.head_start() > 0).map_or(to, |end| end.min(to));
            ground.spans.iter().any(|span| {
                let (first, end) = (span.start.nanos(), span.end.nanos());
                has_firm_instant(&doubts, first.max(from), first.max(end - 1).min(to))
            })
        };
        if all.is_empty() || grounds.parts.iter().any(stands) {
            Vec::new()
        } else {
            self.sentences(&all, point)
        }
    }
}
