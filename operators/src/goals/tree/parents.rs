//! How `complex` and `repeat` goals start their children and count them.

use tracegate_vocabulary::goals::LISTED_ROUNDS;

use super::Tree;
use super::node::{Life, Node};
use crate::goals::searches::Absence;
use crate::goals::{Algorithm, Cause, Ending, Kind, Progress, State};

fn is_ordered(algorithm: Algorithm) -> bool {
    matches!(algorithm, Algorithm::AllOrdered | Algorithm::ExactlyXOrdered)
}

impl Node {
    /// How many children or rounds it has, and how many it wants completed.
    fn quota(&self) -> (usize, usize) {
        match self.goal.kind {
            Kind::Repeat { times, .. } => (times, times),
            Kind::Complex { ref goals, algorithm, x } => match algorithm {
                Algorithm::All | Algorithm::AllOrdered => (goals.len(), goals.len()),
                Algorithm::None => (goals.len(), 0),
                Algorithm::AtLeastOne => (goals.len(), 1),
                Algorithm::ExactlyX | Algorithm::ExactlyXOrdered => (goals.len(), x),
                _ => unreachable!("every algorithm is named above"),
            },
            _ => unreachable!("it has children"),
        }
    }
}

impl Tree {
    pub(super) fn start_children(&mut self, id: usize) {
        let Life { start, deadline, .. } = self.nodes[id].life;
        match self.nodes[id].goal.kind {
            _ if self.nodes[id].quota().0 == 0 => self.conclude(id, start),
            Kind::Complex { algorithm, .. } => {
                for position in 0..if is_ordered(algorithm) { 1 } else { self.nodes[id].children.len() } {
                    self.start(self.nodes[id].children[position], start, deadline);
                }
            }
            _ => self.start_round(id, start),
        }
    }

    pub(super) fn child_ended(&mut self, id: usize, child: usize, ending: Ending) {
        let (node, time) = (&self.nodes[id], ending.time);
        let left = node.quota().0 - node.life.ended;
        // A round that takes no time leaves all as it was, so the rest are the same. But the first
        // round of a fresh repeat has not waited as the rest must.
        let copies = match node.goal.kind {
            Kind::Repeat { fresh, .. }
                if self.nodes[child].life.start == time && !(fresh && node.life.ended == 0) =>
            {
                left
            }
            _ => 1,
        };
        self.list_rounds(id, copies);
        let life = &mut self.nodes[id].life;
        life.ended += copies;
        life.completed += if ending.state == State::Completed { copies } else { 0 };
        life.failed += if ending.state == State::Failed { copies } else { 0 };

        let may_start = self.may_start(id, time);
        let Node { goal, life, children, .. } = &mut self.nodes[id];
        match &goal.kind {
            _ if copies == left => self.conclude(id, time),
            Kind::Complex { algorithm: Algorithm::AtLeastOne, .. } if life.completed > 0 => {
                self.conclude(id, time)
            }
            Kind::Complex { algorithm, .. } if !is_ordered(*algorithm) => {}
            _ if !may_start => self.conclude(id, time),
            Kind::Repeat { goal, fresh: true, .. } => {
                let Kind::Condition { conditions, .. } = &goal.kind else {
                    unreachable!("it has a condition")
                };
                life.search = Some(Box::new(Absence(conditions.clone())));
                self.schedule(id, time);
            }
            Kind::Repeat { .. } => self.start_round(id, time),
            _ => {
                let (next, deadline) = (children[life.ended], life.deadline);
                self.start(next, time, deadline);
            }
        }
    }

    /// No child starts at its parent's deadline, or at the close.
    fn may_start(&self, id: usize, time: i64) -> bool {
        time < self.nodes[id].life.deadline && time <= self.clock.now
    }

    fn start_round(&mut self, id: usize, time: i64) {
        let Node { first, life: Life { ended, deadline, .. }, .. } = self.nodes[id];
        let child = self.nodes[id].children[0];
        self.nodes[first..child].iter_mut().for_each(|node| node.life = Life::IDLE);
        self.nodes[child].position = ended;
        self.start(child, time, deadline);
    }

    /// Acts on the end of a fresh repeat's wait.
    pub(super) fn end_wait(&mut self, id: usize, wait: Ending) {
        let life = &mut self.nodes[id].life;
        (life.search, life.ending) = (None, None);
        let progress = Progress::Waiting(life.completed);
        match wait.state {
            State::Completed if self.may_start(id, wait.time) => self.start_round(id, wait.time),
            State::Completed => {
                self.decide(id, Ending { state: State::Failed, cause: Cause::TimedOut, progress, ..wait })
            }
            State::Failed => self.decide(id, Ending { progress, ..wait }),
            _ => self.conclude(id, wait.time),
        }
    }

    /// If the goal is a repeat, keeps so many copies of the round that has just ended.
    pub(super) fn list_rounds(&mut self, id: usize, copies: usize) {
        let Node { goal, life, children, .. } = &self.nodes[id];
        let copies = copies.min(LISTED_ROUNDS - life.rounds.len());
        if matches!(goal.kind, Kind::Repeat { .. }) && copies > 0 {
            let round = Node::outcome(&self.nodes, children[0]);
            self.nodes[id].life.rounds.extend(std::iter::repeat_n(round, copies));
        }
    }

    /// Ends a parent by the count of its children.
    fn conclude(&mut self, id: usize, time: i64) {
        let Node { goal, life, .. } = &self.nodes[id];
        let (all, wanted) = self.nodes[id].quota();
        let (least, most) = (life.completed, all - life.failed);
        let mut ending = Ending::decided(least == wanted, time, Progress::Count(least));
        if least > 0 && matches!(goal.kind, Kind::Complex { algorithm: Algorithm::AtLeastOne, .. }) {
            ending.state = State::Completed;
        } else if time > self.clock.now {
            ending.cause = Cause::Closed;
            if least < most && (least..=most).contains(&wanted) {
                ending.state = State::Terminated;
            }
        } else if time == life.deadline {
            ending.cause = Cause::TimedOut;
        }
        self.decide(id, ending);
    }

    fn decide(&mut self, id: usize, ending: Ending) {
        self.nodes[id].life.ending = Some(ending);
        self.schedule(id, ending.time);
    }
}
