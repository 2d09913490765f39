//! How a goal ends.
//!
//! Each goal is worked out as if nothing could stop it. Whatever does stop it then cuts its story
//! short. The close is the instant after the trace's last, and is reported as the last.

use tracegate_operators::Time;
use tracegate_operators::goals::State;

use crate::program::{GoalId, GoalKind, Program};
use crate::results::GoalResult;

/// How, when and why a goal ends.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub(super) state: State,
    pub(super) time: i64,
    pub(super) reason: &'static str,
}

impl Ending {
    /// Completed if `success`, and otherwise failed.
    pub(super) fn decided(success: bool, time: i64, reason: &'static str) -> Self {
        Self { state: if success { State::Completed } else { State::Failed }, time, reason }
    }

    pub(super) fn terminated(time: i64, reason: &'static str) -> Self {
        Self { state: State::Terminated, time, reason }
    }
}

/// The story of a goal and its children.
#[derive(Clone)]
pub(super) struct Outcome {
    pub(super) goal: GoalId,
    /// Its start and its ending, unless it stays idle.
    pub(super) life: Option<(i64, Ending)>,
    /// When each waypoint was reached.
    pub(super) reached: Vec<i64>,
    pub(super) children: Vec<Outcome>,
}

impl Outcome {
    pub(super) fn idle(program: &Program, goal: GoalId) -> Self {
        let children = match &program.goals[goal.0].kind {
            GoalKind::Complex { goals, .. } => {
                goals.iter().map(|&child| Self::idle(program, child)).collect()
            }
            _ => Vec::new(),
        };
        Self { goal, life: None, reached: Vec::new(), children }
    }

    pub(super) fn state(&self) -> State {
        self.life.map_or(State::Idle, |(_, ending)| ending.state)
    }

    pub(super) fn end(&self) -> Option<i64> {
        self.life.map(|(_, ending)| ending.time)
    }

    pub(super) fn completion(&self) -> Option<i64> {
        self.end().filter(|_| self.state() == State::Completed)
    }

    pub(super) fn is_undecided(&self) -> bool {
        matches!(self.state(), State::Idle | State::Terminated)
    }

    /// Lets all happen that happens at `time`, and terminates whatever is still running then.
    pub(super) fn stop(&mut self, program: &Program, time: i64) {
        match &mut self.life {
            Some((start, _)) if *start > time => *self = Self::idle(program, self.goal),
            Some((_, ending)) if ending.time > time => {
                *ending = Ending::terminated(time, "its parent or its scenario ended");
                self.reached.retain(|&reached| reached <= time);
                self.children.iter_mut().for_each(|child| child.stop(program, time));
                if let GoalKind::Repeat { .. } = program.goals[self.goal.0].kind {
                    self.children.retain(|round| round.life.is_some());
                }
            }
            _ => {}
        }
    }

    pub(super) fn result(&self, program: &Program, last: i64) -> GoalResult {
        GoalResult {
            nearest: None,
            name: program.goals[self.goal.0].name.clone(),
            state: self.state(),
            start: self.life.map(|(start, _)| Time::from_nanos(start)),
            end: self.end().map(|end| Time::from_nanos(end.min(last))),
            reason: self.life.map_or("never started", |(_, ending)| ending.reason).to_owned(),
            reached: self.reached.iter().copied().map(Time::from_nanos).collect(),
            children: self.children.iter().map(|child| child.result(program, last)).collect(),
        }
    }
}
