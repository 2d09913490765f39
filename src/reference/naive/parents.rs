//! Goals made of other goals.

use tracegate_operators::Truth;
use tracegate_operators::goals::{Algorithm, Run, State};

use super::goals::{Allowance, Goals};
use super::outcome::{Ending, Outcome};
use crate::program::{GoalId, GoalKind};

/// How many of a repeat's rounds are listed.
const LISTED: usize = 100;

impl Allowance {
    /// What is left for a child that would start at `start`. None starts at the deadline or the close.
    fn rest(self, start: i64) -> Option<Self> {
        (start < self.deadline && start < self.close()).then_some(Self { start, ..self })
    }
}

impl Goals<'_> {
    /// Starts goals together, or each when the one before has ended.
    pub(super) fn run_all(
        &self,
        goals: impl Iterator<Item = GoalId>,
        run: Run,
        time: Allowance,
    ) -> Vec<Outcome> {
        let mut next = Some(time);
        let run_one = |goal| {
            let outcome = next.map_or_else(|| Outcome::idle(self.program, goal), |time| self.run(goal, time));
            if run == Run::Sequential {
                next = outcome.end().and_then(|end| time.rest(end));
            }
            outcome
        };
        goals.map(run_one).collect()
    }

    pub(super) fn complex(
        &self,
        goals: &[GoalId],
        algorithm: Algorithm,
        x: usize,
        time: Allowance,
        children: &mut Vec<Outcome>,
    ) -> Ending {
        let ordered = matches!(algorithm, Algorithm::AllOrdered | Algorithm::ExactlyXOrdered);
        *children = self.run_all(
            goals.iter().copied(),
            if ordered { Run::Sequential } else { Run::Concurrent },
            time,
        );
        if algorithm == Algorithm::AtLeastOne
            && let Some(first) = children.iter().filter_map(Outcome::completion).min()
        {
            children.iter_mut().for_each(|child| child.stop(self.program, first));
            return Ending::decided(true, first, "one of its goals completed");
        }
        let wanted = match algorithm {
            Algorithm::None => 0,
            Algorithm::AtLeastOne => 1,
            Algorithm::ExactlyX | Algorithm::ExactlyXOrdered => x,
            _ => goals.len(),
        };
        let end = children.iter().filter_map(Outcome::end).max().unwrap_or(time.start);
        let completed = children.iter().filter_map(Outcome::completion).count();
        conclude(wanted, completed, children.iter().filter(|child| child.is_undecided()).count(), end, time)
    }

    pub(super) fn repeat(
        &self,
        goal: GoalId,
        times: usize,
        fresh: bool,
        time: Allowance,
        rounds: &mut Vec<Outcome>,
    ) -> Ending {
        let (mut completed, mut failed, mut end) = (0, 0, time.start);
        while completed + failed < times
            && let Some(mut rest) = time.rest(end)
        {
            let waits = fresh && completed + failed > 0;
            if waits {
                match self.first_away(goal, rest).and_then(|away| time.rest(away)) {
                    Some(after_waiting) => rest = after_waiting,
                    None if time.run_out(false).state == State::Failed => return time.run_out(false),
                    None => {
                        end = time.close();
                        break;
                    }
                }
            }
            let round = self.run(goal, rest);
            end = round.end().expect("it has started");
            // A round that takes no time, and need not wait again, is followed by the very same round.
            let copies = if end == rest.start && (waits || !fresh) { times - completed - failed } else { 1 };
            match round.state() {
                State::Completed => completed += copies,
                State::Failed => failed += copies,
                _ => {}
            }
            rounds.extend(std::iter::repeat_n(round, copies.min(LISTED - rounds.len())));
        }
        conclude(times, completed, times - completed - failed, end, time)
    }

    /// The first instant at which a goal's condition is true for none of its entities.
    fn first_away(&self, goal: GoalId, time: Allowance) -> Option<i64> {
        let GoalKind::Condition { conditions, .. } = &self.program.goals[goal.0].kind else {
            unreachable!("only a goal with a condition is repeated afresh")
        };
        let truths: Vec<_> = conditions.iter().map(|&condition| self.truth(condition)).collect();
        let mut t = time.start;
        while let Some(truth) = truths.iter().find(|truth| *truth.at(t) == Truth::True) {
            (t, ..) = truth.pieces(t, time.limit()).find(|&(.., truth)| *truth != Truth::True)?;
        }
        Some(t)
    }
}

/// How a parent ends whose last child has ended. Children that are `undecided` count as not
/// completed, unless it was the close that left them so.
fn conclude(wanted: usize, completed: usize, undecided: usize, end: i64, time: Allowance) -> Ending {
    if end == time.close() && undecided > 0 && (completed..=completed + undecided).contains(&wanted) {
        Ending::terminated(end, "the trace ended before its goals did")
    } else if completed == wanted {
        Ending::decided(true, end, "the wanted number of its goals completed")
    } else {
        Ending::decided(false, end, "the wrong number of its goals completed")
    }
}
