//! Scenarios as one keyed operator.

use timely::dataflow::StreamVec;
use timely::progress::Timestamp;

use super::conditions::Conditions;
use super::scene::Scene;
use super::subject::Followed;
use super::tree::Tree;
use super::{Change, Condition, Ground, Judgement, Kind, Scenario, Sight, Sighting, Subject, Truths};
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
    /// Whether to give [`Event::Changed`] and [`Event::Over`].
    pub with_changes: bool,
    /// Whether to give [`Event::Awaits`].
    pub with_waits: bool,
    /// Whether to give [`Event::Saw`].
    pub with_memory: bool,
    /// What was seen of the watched signals before an instant, and that instant.
    pub sightings: (Vec<Sighting>, i64),
}

/// What happens to a scenario. Each is given once it is certain, in the order of time.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// One of its goals starts or ends.
    Changed(Change),
    /// It has ended with a passing score, and there is no use in waiting for its verdict, which may
    /// take until the close: a watched entity may yet show a late signal, or the default grace grow.
    Over,
    /// Its verdict. That follows its end at once, unless a pass depends on a watched subject.
    Judged(Judgement),
    /// At the end of each round before its verdict. Until a condition or a subject gives something new,
    /// nothing happens before all that it reads has reached this instant, which may be [`FOREVER`].
    Awaits(i64),
    /// At the close, and of no one scenario: the logs of the recalled conditions by position, and
    /// what was seen of the watched signals. Both reach as far as any scenario has needed them.
    Saw(Vec<(usize, Truths)>, Vec<Sighting>),
}

/// Runs scenarios on each trace. The first input is the source, whose lanes are the samples of
/// [`Round::signals`].
///
/// `begin` gives a trace's setup, and a state for `tell`. That gets the events of every round, each
/// with its position in [`Setup::scenarios`].
///
/// It holds what has come since the earliest instant that a scenario has not passed: nothing, unless
/// a condition lags the clock.
pub fn judge<'scope, T: Timestamp, S: 'static, D: 'static>(
    inputs: Vec<Parts<'scope, T>>,
    mut begin: impl FnMut(&Round) -> (Setup, S) + 'static,
    mut tell: impl FnMut(&mut S, &Round, Vec<(usize, Event)>, &mut Vec<D>) + 'static,
) -> StreamVec<'scope, T, D> {
    let begin = move |round: &Round| {
        let (setup, state) = begin(round);
        (Court::new(setup), state)
    };
    keyed("Scenarios", inputs, begin, move |(court, state), parts, out| {
        tell(state, &parts[0].round, court.step(parts), out);
    })
}

/// A scenario whose verdict has not been given.
struct Case {
    position: usize,
    scenario: Scenario,
    tree: Tree,
    /// From its end on.
    judgement: Option<Judgement>,
    /// Whether [`Event::Over`] is wanted and has not been given.
    owes_over: bool,
}

/// The state of [`judge`] on one trace.
pub(super) struct Court {
    cases: Vec<Case>,
    conditions: Conditions,
    subjects: Vec<Followed>,
    stale_after: Option<i64>,
    start_grace: Option<i64>,
    with_waits: bool,
    with_memory: bool,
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
            Case { position, scenario, tree, judgement: None, owes_over: setup.with_changes }
        };
        let follow = |subject| {
            let mut followed = Followed::new(subject, &setup.init);
            followed.recall(&setup.sightings.0, setup.sightings.1);
            followed
        };
        Self {
            cases: setup.scenarios.into_iter().enumerate().map(case).collect(),
            conditions,
            subjects: setup.subjects.into_iter().map(follow).collect(),
            stale_after: setup.stale_after,
            start_grace: setup.start_grace,
            with_waits: setup.with_waits,
            with_memory: setup.with_memory,
        }
    }

    pub(super) fn step(&mut self, parts: &[Part]) -> Vec<(usize, Event)> {
        let mut events = self.hear_cases(parts);
        if self.with_memory && parts[0].round.clock.closed {
            let sightings = self.subjects.iter().flat_map(Followed::sightings).collect();
            events.push((0, Event::Saw(self.conditions.take_logs(), sightings)));
        }
        events
    }

    fn hear_cases(&mut self, parts: &[Part]) -> Vec<(usize, Event)> {
        let mut events = Vec::new();
        let (source, clock) = (&parts[0], parts[0].round.clock);
        if self.cases.is_empty() || clock.now < 0 {
            return events;
        }
        self.subjects.iter_mut().for_each(|subject| subject.begin_round(source, self.stale_after));
        let mut scene =
            Scene { clock, parts, conditions: &mut self.conditions, subjects: &mut self.subjects };
        self.cases.retain_mut(|case| {
            let position = case.position;
            let mut give = |event| events.push((position, event));
            case.advance(&mut scene, &mut give);
            !case.conclude(&scene, self.start_grace, &mut give)
        });
        assert!(!clock.closed || self.cases.is_empty(), "the close ends every scenario");

        if !clock.closed {
            let present = self.cases.iter().map(|case| case.tree.present()).min().unwrap_or(FOREVER);
            self.conditions.end_round(present, parts);
            self.subjects.iter_mut().for_each(|subject| subject.end_round(present, source));
        }
        if self.with_waits {
            events.extend(
                self.cases.iter().map(|case| (case.position, Event::Awaits(self.awaited(case, clock)))),
            );
        }
        events
    }

    fn awaited(&self, case: &Case, clock: Clock) -> i64 {
        if case.tree.end.is_some() {
            let watched = case.scenario.watched.iter().map(|&id| &self.subjects[id]);
            return watched
                .map(|subject| subject.next_grace(self.start_grace, clock))
                .min()
                .unwrap_or(FOREVER);
        }
        let (present, own) = (case.tree.present(), case.tree.next_instant());
        if present > clock.now {
            return own;
        }
        // A condition lags, so some of what has come is still to be acted on.
        let unread = self.subjects.iter().map(|subject| subject.first_from(present));
        unread.fold(own.min(self.conditions.first_from(present)), i64::min)
    }

    /// How many runs and instants it is holding on to.
    #[cfg(test)]
    pub(super) fn held(&self) -> usize {
        self.conditions.held() + self.subjects.iter().map(Followed::held).sum::<usize>()
    }
}

impl Case {
    fn advance(&mut self, scene: &mut Scene, give: &mut impl FnMut(Event)) {
        if self.judgement.is_none() {
            self.tree.advance(scene);
            self.tree
                .changes
                .iter_mut()
                .flat_map(|changes| changes.drain(..))
                .map(Event::Changed)
                .for_each(give);
            self.judgement = self.tree.end.map(|_| Judgement::new(&self.scenario, &self.tree));
        }
    }

    /// Gives its verdict, if that is certain, and says whether it did.
    fn conclude(&mut self, scene: &Scene, start_grace: Option<i64>, give: &mut impl FnMut(Event)) -> bool {
        let (Some(end), Some(judgement)) = (self.tree.end, &mut self.judgement) else { return false };
        if let Ground::Passed(sight) = &mut judgement.ground {
            let watched = || self.scenario.watched.iter().map(|&id| &scene.subjects[id]);
            let sights = || watched().map(|subject| subject.sight(end, start_grace, scene.clock));
            // Losses are all known by the end, so the one that is named does not depend on the round.
            let lost = sights().find(|sight| matches!(sight, Some(Sight::Lost(..))));
            match lost.or_else(|| sights().find(|sight| *sight != Some(Sight::Clear))) {
                None => {}
                Some(Some(doubt)) => *sight = doubt,
                Some(None) => {
                    let waits = watched().any(|subject| subject.is_awaited(start_grace, scene.clock));
                    if !waits && std::mem::take(&mut self.owes_over) {
                        give(Event::Over);
                    }
                    return false;
                }
            }
        }
        self.judgement.take().into_iter().map(Event::Judged).for_each(give);
        true
    }
}
