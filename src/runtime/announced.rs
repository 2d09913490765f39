//! What a live run has announced of one trace, kept so that a later doubt can withdraw it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use tracegate_operators::{Span, Time, Verdict};

use super::Notice;
use super::timers::{self, Timer};
use crate::program::{Formula, Program};
use crate::results::{Explanation, Findings, ScenarioResult};
use crate::runtime::doubts::{Grounds, Ledger};

/// So many of a trace's latest violations can be withdrawn one by one.
const KEPT: usize = 256;
/// So many of those keep their explanations, in case they are announced again.
const EXPLAINED: usize = 8;

struct Violation {
    property: usize,
    time: Time,
    why: Option<Arc<Explanation>>,
    /// Whether the last word on it was its announcement.
    stands: bool,
}

#[derive(Default)]
pub(super) struct Announced {
    violations: VecDeque<Violation>,
    /// The scenarios that have ended with a verdict that is not inconclusive, by position.
    scenarios: Vec<(usize, ScenarioResult)>,
    /// How far the grounds of the violations in doubt reached at the last review.
    reaches: Vec<Time>,
}

/// The whole stretch around `time` in which any part of a property is false, if that is still known.
fn stretch(grounds: &Grounds, time: Time) -> Option<(i64, i64)> {
    let mut spans: Vec<Span> = grounds.parts.iter().flat_map(|part| part.spans.iter().copied()).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, span| {
        let touches = next.start <= span.end;
        span.end = if touches { span.end.max(next.end) } else { span.end };
        touches
    });
    let span = spans.iter().find(|span| span.start <= time && time <= span.end)?;
    Some((span.start.nanos(), span.end.nanos()))
}

impl Announced {
    /// Gives `notify` what doubts leave of a notice. `grounds` are by property, and there is one point.
    pub(super) fn pass_on(
        &mut self,
        (program, ledger, grounds): (&Program, &Ledger, &HashMap<usize, Vec<Grounds>>),
        mut notice: Notice,
        notify: &mut dyn FnMut(Notice),
    ) {
        match &mut notice {
            &mut Notice::Violation { property, time, ref why } => {
                let stands = against(program, ledger, grounds, property, time).is_none_or(|it| it.is_empty());
                self.violations.drain(..self.violations.len().saturating_sub(KEPT - 1));
                self.violations.push_back(Violation { property, time, why: Some(why.clone()), stands });
                self.violations
                    .iter_mut()
                    .rev()
                    .nth(EXPLAINED)
                    .into_iter()
                    .for_each(|older| older.why = None);
                if !stands {
                    return;
                }
            }
            Notice::ScenarioEnded { scenario, result } => {
                ledger.weigh_scenario(&program.scenarios[*scenario], 0, result);
                if result.verdict != Verdict::Inconclusive {
                    self.scenarios.push((*scenario, result.clone()));
                }
            }
            _ => {}
        }
        notify(notice);
    }

    /// Withdraws what has come into doubt, and announces a violation that has outlasted its doubt.
    pub(super) fn review(
        &mut self,
        (program, ledger, grounds): (&Program, &Ledger, &HashMap<usize, Vec<Grounds>>),
        notify: &mut dyn FnMut(Notice),
    ) {
        for violation in &mut self.violations {
            let doubts = against(program, ledger, grounds, violation.property, violation.time);
            doubts.into_iter().for_each(|doubts| violation.revise(&doubts, notify));
        }
        self.scenarios.retain_mut(|(scenario, result)| {
            ledger.weigh_scenario(&program.scenarios[*scenario], 0, result);
            if !result.doubts.is_empty() {
                notify(Notice::ScenarioWithdrawn {
                    scenario: *scenario,
                    reason: result.doubts.join(". Also, "),
                });
            }
            result.doubts.is_empty()
        });
        if timers::is_fleet(&program.entities) && self.may_change_in_silence(ledger, grounds) {
            notify(Notice::Timer(Timer::Doubts, ledger.next_instant()));
        }
    }

    /// Whether a violation that is in doubt is still growing, or the doubts against any word are.
    fn may_change_in_silence(&mut self, ledger: &Ledger, grounds: &HashMap<usize, Vec<Grounds>>) -> bool {
        let doubted = self.violations.iter().filter(|it| !it.stands).map(|it| it.property);
        let parts = BTreeSet::from_iter(doubted).into_iter().filter_map(|property| grounds.get(&property));
        let reaches = parts.flat_map(|it| &it[0].parts).filter_map(|part| Some(part.spans.last()?.end));
        let before = std::mem::replace(&mut self.reaches, reaches.collect());
        let any_stands = !self.scenarios.is_empty() || self.violations.iter().any(|it| it.stands);
        before != self.reaches || (any_stands && ledger.widens_in_silence())
    }

    /// Withdraws every violation of a property that is in doubt in the end.
    pub(super) fn close(mut self, findings: &Findings, notify: &mut dyn FnMut(Notice)) {
        for violation in self.violations.iter_mut().filter(|violation| violation.stands) {
            violation.revise(&findings.properties[violation.property].doubts, notify);
        }
    }
}

impl Violation {
    fn revise(&mut self, doubts: &[String], notify: &mut dyn FnMut(Notice)) {
        let Self { property, time, .. } = *self;
        match (std::mem::replace(&mut self.stands, doubts.is_empty()), self.stands) {
            (true, false) => {
                notify(Notice::ViolationWithdrawn { property, time, reason: doubts.join(". Also, ") })
            }
            (false, true) => {
                let why = self
                    .why
                    .clone()
                    .unwrap_or_else(|| Explanation::plain(time, "it is no longer in doubt").into());
                notify(Notice::Violation { property, time, why })
            }
            _ => {}
        }
    }
}

/// The doubts against the violation from `time`, or `None` if too little is known of it to tell.
fn against(
    program: &Program,
    ledger: &Ledger,
    grounds: &HashMap<usize, Vec<Grounds>>,
    property: usize,
    time: Time,
) -> Option<Vec<String>> {
    if ledger.is_clear() {
        return Some(Vec::new());
    }
    let (grounds, property) = (&grounds.get(&property)?[0], &program.properties[property]);
    let is_always = matches!(program.terms[property.formula], Formula::Always(..));
    let stretch = if is_always { stretch(grounds, time)? } else { (0, i64::MAX) };
    Some(ledger.against_violation(property, 0, grounds, stretch))
}
