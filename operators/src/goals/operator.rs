//! Scenarios as one keyed operator.

use std::rc::Rc;

use timely::dataflow::StreamVec;
use timely::progress::Timestamp;

use super::conditions::Conditions;
use super::scene::Scene;
use super::subject::Followed;
use super::tree::Tree;
use super::{Change, Condition, Ground, Judgement, Kind, Scenario, Sight, Subject};
use crate::dataflow::{Part, Parts, Round, keyed};
use crate::kernels::{Clock, FOREVER};

/// All that is to be judged on one trace.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// One for each scenario and each value of the parameters that it reads.
    pub scenarios: Vec<Scenario>,
    /// What their goals ask about.
    pub conditions: Vec<Condition>,
    /// What they follow sample by sample.
    pub subjects: Vec<Subject>,
    /// The initial values of signals.
    pub init: Vec<(String, f64)>,
    /// For how long after its instant a sample is good.
    pub stale_after: Option<i64>,
    /// By when a watched signal needs a value, if not the default.
    pub start_grace: Option<i64>,
    /// Whether to give [`Event::Changed`] and [`Event::Ended`].
    pub with_changes: bool,
}

/// What happens to a scenario. Each is given once it is certain, in the order of time.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// One of its goals starts or ends.
    Changed(Change),
    /// It ends at this instant.
    Ended(i64),
    /// Its verdict. That follows its end at once, unless a pass must wait to see a watched subject.
    Judged(Judgement),
}

/// Runs scenarios on each trace. The first input is the source, whose lanes are the samples of
/// [`Round::signals`]. Each event comes with its round and its position in [`Setup::scenarios`].
///
/// It holds what has come since the earliest instant that a scenario has not passed: nothing, unless
/// a condition lags the clock.
pub fn judge<'scope, T: Timestamp>(
    inputs: Vec<Parts<'scope, T>>,
    mut setup: impl FnMut(&Round) -> Setup + 'static,
) -> StreamVec<'scope, T, (Rc<Round>, usize, Event)> {
    let step = |court: &mut Court, parts: &[Part], out: &mut Vec<_>| {
        court.step(parts, |scenario, event| out.push((parts[0].round.clone(), scenario, event)));
    };
    keyed("Scenarios", inputs, move |round| Court::new(setup(round)), step)
}

/// A scenario whose verdict has not been given.
struct Case {
    position: usize,
    scenario: Scenario,
    tree: Tree,
    /// From its end on.
    judgement: Option<Judgement>,
}

/// The state of [`judge`] on one trace.
pub(super) struct Court {
    cases: Vec<Case>,
    conditions: Conditions,
    subjects: Vec<Followed>,
    stale_after: Option<i64>,
    start_grace: Option<i64>,
}

impl Court {
    pub(super) fn new(setup: Setup) -> Self {
        let mut conditions = Conditions::new(setup.conditions);
        let case = |(position, scenario)| {
            let tree = Tree::new(&scenario, setup.with_changes);
            for kind in tree.kinds() {
                if let Kind::Stl { formula, horizon } = *kind {
                    conditions.keep(formula, horizon);
                }
            }
            Case { position, scenario, tree, judgement: None }
        };
        Self {
            cases: setup.scenarios.into_iter().enumerate().map(case).collect(),
            conditions,
            subjects: setup.subjects.into_iter().map(|subject| Followed::new(subject, &setup.init)).collect(),
            stale_after: setup.stale_after,
            start_grace: setup.start_grace,
        }
    }

    pub(super) fn step(&mut self, parts: &[Part], mut give: impl FnMut(usize, Event)) {
        let (source, clock) = (&parts[0], parts[0].round.clock);
        if self.cases.is_empty() || clock.now < 0 {
            return;
        }
        self.subjects.iter_mut().for_each(|subject| subject.begin_round(source, self.stale_after));
        let mut scene =
            Scene { clock, parts, conditions: &mut self.conditions, subjects: &mut self.subjects };
        self.cases.retain_mut(|case| {
            let position = case.position;
            case.advance(&mut scene, |event| give(position, event));
            let judgement = case.verdict(scene.subjects, self.start_grace, clock);
            judgement.map(|judgement| give(position, Event::Judged(judgement))).is_none()
        });
        assert!(!clock.closed || self.cases.is_empty(), "the close ends every scenario");

        if !clock.closed {
            let present = self.cases.iter().map(|case| case.tree.present()).min().unwrap_or(FOREVER);
            self.conditions.end_round(present, parts);
            self.subjects.iter_mut().for_each(|subject| subject.end_round(present, source));
        }
    }

    /// How many runs and instants it is holding on to.
    #[cfg(test)]
    pub(super) fn held(&self) -> usize {
        self.conditions.held() + self.subjects.iter().map(Followed::held).sum::<usize>()
    }
}

impl Case {
    fn advance(&mut self, scene: &mut Scene, mut give: impl FnMut(Event)) {
        if self.judgement.is_some() {
            return;
        }
        self.tree.advance(scene);
        if let Some(changes) = &mut self.tree.changes {
            changes.drain(..).map(Event::Changed).chain(self.tree.end.map(Event::Ended)).for_each(&mut give);
        }
        self.judgement = self.tree.end.map(|_| Judgement::new(&self.scenario, &self.tree));
    }

    /// Its judgement, if that is certain.
    fn verdict(
        &mut self,
        subjects: &[Followed],
        start_grace: Option<i64>,
        clock: Clock,
    ) -> Option<Judgement> {
        let end = self.tree.end?;
        if let Ground::Passed(sight) = &mut self.judgement.as_mut()?.ground {
            let sights =
                || self.scenario.watched.iter().map(|&id| subjects[id].sight(end, start_grace, clock));
            // Losses are all known by the end, so the one that is named does not depend on the round.
            let lost = sights().flatten().find(|sight| matches!(sight, Sight::Lost(..)));
            if let Some(doubt) =
                lost.map(Some).or_else(|| sights().find(|sight| *sight != Some(Sight::Clear)))
            {
                *sight = doubt?;
            }
        }
        self.judgement.take()
    }
}
