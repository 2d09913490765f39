//! The goals of one scenario, and the agenda that ends them in the order of time.
//!
//! Goals are numbered with children before their parents, and the agenda is ordered by instant and
//! then by that number. So all that happens under a goal at an instant happens before the goal's
//! own ending terminates the rest. A repeat has one copy of its goal, which it starts again.

mod node;
mod parents;

use std::collections::BTreeSet;
use std::rc::Rc;

use node::{Life, Node};

use super::scene::Scene;
use super::{
    Algorithm, Cause, Change, Ending, Goal, Kind, Outcome, Progress, Role, Run, Scenario, State, searches,
};
use crate::kernels::{Clock, FOREVER};

/// The entry on the agenda for the end of the scenario, which comes last in its instant.
const FINALE: usize = usize::MAX;

/// One scenario's goals on one trace.
pub(super) struct Tree {
    nodes: Vec<Node>,
    /// A nameless complex goal over the scenario's goals, and then its anti-goals and fatal goals.
    roots: Vec<usize>,
    /// For each goal that searches or is about to end, the first instant that it has not passed.
    agenda: BTreeSet<(i64, usize)>,
    clock: Clock,
    /// When the scenario ended.
    pub(super) end: Option<i64>,
    /// What has happened and has not been taken yet, if it is wanted.
    pub(super) changes: Option<Vec<Change>>,
}

impl Tree {
    /// Starts the scenario at the first instant.
    pub(super) fn new(scenario: &Scenario, with_changes: bool) -> Self {
        let mut tree = Self {
            nodes: Vec::new(),
            roots: Vec::new(),
            agenda: BTreeSet::new(),
            clock: Clock { now: 0, closed: false },
            end: None,
            changes: with_changes.then(Vec::new),
        };
        let goals = scenario.goals.iter().map(|(goal, _)| goal.clone()).collect();
        let algorithm = if scenario.run == Run::Sequential { Algorithm::AllOrdered } else { Algorithm::All };
        let kind = Kind::Complex { goals, algorithm, x: 0 };
        let all = Rc::new(Goal { label: usize::MAX, max_duration: 0, min_duration: 0, kind });
        let anti = scenario.anti_goals.iter().enumerate().map(|(i, (goal, _))| (goal, Role::Anti, i));
        let fatal = scenario.fatal_goals.iter().enumerate().map(|(i, goal)| (goal, Role::Fatal, i));
        for (goal, role, position) in [(&all, Role::Goal, 0)].into_iter().chain(anti).chain(fatal) {
            let root = Node::add(&mut tree.nodes, goal, role, position);
            tree.roots.push(root);
        }
        for root in tree.roots.clone() {
            tree.start(root, 0, FOREVER);
        }
        tree
    }

    /// What its goals want.
    pub(super) fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.nodes.iter().map(|node| &node.goal.kind)
    }

    /// The earliest instant at which something may still happen.
    pub(super) fn present(&self) -> i64 {
        self.agenda.first().map_or(FOREVER, |&(time, _)| time)
    }

    /// The first instant from the present on at which a goal starts, or may end with no news.
    pub(super) fn next_instant(&self) -> i64 {
        let (present, mut next) = (self.present(), FOREVER);
        for &(time, id) in &self.agenda {
            let Some(Node { life, children, .. }) = self.nodes.get(id).filter(|it| it.life.ending.is_none())
            else {
                next = next.min(time);
                continue;
            };
            // The wait of a fresh repeat starts where its last round ended.
            let waits = children.first().and_then(|&round| self.nodes[round].life.ending).map(|it| it.time);
            let own = life.search.as_ref().and_then(|search| search.appointment(time));
            let instants = [Some(life.start), Some(life.deadline), waits, own].into_iter().flatten();
            next = instants.filter(|&instant| instant >= present).fold(next, i64::min);
        }
        next
    }

    /// Lets all happen that is certain.
    pub(super) fn advance(&mut self, scene: &mut Scene) {
        self.clock = scene.clock;
        while let Some(&(time, id)) = self.agenda.first() {
            if id == FINALE {
                self.roots.clone().into_iter().for_each(|root| self.stop(root, time, Cause::ScenarioEnded));
                self.agenda.clear();
                self.end = Some(time.min(self.clock.now));
                return;
            }
            let life = &mut self.nodes[id].life;
            if let Some(ending) = life.ending {
                self.unschedule(id);
                self.arrive(id, ending);
                continue;
            }
            let search = life.search.as_deref_mut().expect("a goal on the agenda ends or searches");
            let mut cursor = time;
            life.ending = searches::advance(search, scene, &mut cursor, life.deadline);
            match life.ending {
                Some(ending) => self.schedule(id, ending.time),
                None if cursor > time => self.schedule(id, cursor),
                None => return,
            }
        }
    }

    fn schedule(&mut self, id: usize, time: i64) {
        if self.nodes[id].life.due != Some(time) {
            self.unschedule(id);
            self.nodes[id].life.due = Some(time);
            self.agenda.insert((time, id));
        }
    }

    fn unschedule(&mut self, id: usize) {
        if let Some(due) = self.nodes[id].life.due.take() {
            self.agenda.remove(&(due, id));
        }
    }

    /// Starts an idle goal under a parent with this deadline.
    fn start(&mut self, id: usize, start: i64, deadline: i64) {
        let Node { goal, life, .. } = &mut self.nodes[id];
        let deadline =
            if goal.max_duration == 0 { deadline } else { deadline.min(start + goal.max_duration) };
        let search = searches::begin(&goal.kind, start, deadline);
        *life = Life { state: State::Running, start, deadline, search, ..Life::IDLE };
        self.announce(id);
        if self.nodes[id].life.search.is_some() { self.schedule(id, start) } else { self.start_children(id) }
    }

    /// Acts on an ending whose instant has come.
    fn arrive(&mut self, id: usize, mut ending: Ending) {
        let Node { goal, life, role, .. } = &self.nodes[id];
        if matches!(goal.kind, Kind::Repeat { .. }) && life.search.is_some() {
            return self.end_wait(id, ending);
        }
        if ending.state == State::Completed
            && ending.time.min(self.clock.now) - life.start < goal.min_duration
        {
            ending = Ending { state: State::Failed, cause: Cause::TooSoon, ..ending };
        }
        let is_final = id == self.roots[0] || (*role == Role::Fatal && ending.state == State::Completed);
        self.finish(id, ending, Cause::ParentEnded);
        match self.nodes[id].parent {
            Some(parent) => self.child_ended(parent, id, ending),
            None if is_final => drop(self.agenda.insert((ending.time, FINALE))),
            None => {}
        }
    }

    /// Terminates a goal, if it is running.
    fn stop(&mut self, id: usize, time: i64, cause: Cause) {
        if self.nodes[id].life.state == State::Running {
            self.unschedule(id);
            self.finish(
                id,
                Ending { state: State::Terminated, time, cause, progress: Progress::None },
                cause,
            );
        }
    }

    /// Ends a goal, after stopping for this `cause` whatever still runs under it.
    fn finish(&mut self, id: usize, ending: Ending, cause: Cause) {
        for position in 0..self.nodes[id].children.len() {
            let child = self.nodes[id].children[position];
            if self.nodes[child].life.state == State::Running {
                self.stop(child, ending.time, cause);
                self.list_rounds(id, 1);
            }
        }
        let life = &mut self.nodes[id].life;
        (life.state, life.ending) =
            (ending.state, Some(Ending { time: ending.time.min(self.clock.now), ..ending }));
        self.announce(id);
    }

    fn announce(&mut self, id: usize) {
        let Some(changes) = self.changes.as_mut().filter(|_| id != self.roots[0]) else { return };
        let Node { goal, life, role, .. } = &self.nodes[id];
        let upwards = std::iter::successors(Some(id), |&id| self.nodes[id].parent);
        let mut path: Vec<_> =
            upwards.filter(|&id| id != self.roots[0]).map(|id| self.nodes[id].position).collect();
        path.reverse();
        changes.push(Change { role: *role, path, label: goal.label, start: life.start, ending: life.ending });
    }

    /// The outcomes of one of the scenario's lists, once it has ended.
    pub(super) fn outcomes(&self, role: Role) -> Vec<Outcome> {
        let listed = if role == Role::Goal { &self.nodes[self.roots[0]].children } else { &self.roots };
        listed
            .iter()
            .filter(|&&id| self.nodes[id].role == role)
            .map(|&id| Node::outcome(&self.nodes, id))
            .collect()
    }
}
