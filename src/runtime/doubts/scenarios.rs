//! What doubts leave of a scenario's verdict. Its goals' states and its score stay.
//!
//! An unknown value decides no goal, but a goal's time still passes. So unlike a property, a
//! scenario can be misled by an outage too.

use std::collections::BTreeSet;

use tracegate_operators::goals::{Algorithm, Run, State, Strategy, Tag};
use tracegate_operators::{Time, Verdict};
use tracegate_traces::Cause;

use super::Ledger;
use super::ledger::{Doubt, Reason};
use crate::program::{Goal, GoalId, GoalKind, Quantity, Scenario};
use crate::results::{GoalResult, ScenarioResult};

/// How far a score may fall short and still pass.
const SLACK: f64 = 1e-9;

/// One of a scenario's goals, anti-goals or fatal goals.
struct Member<'a> {
    goal: &'a Goal,
    /// It and all the goals under it.
    tree: Vec<&'a Goal>,
    weight: f64,
    state: State,
    /// From its start to its end, unless it stayed idle.
    life: Option<(i64, i64)>,
    doubts: Vec<Doubt<'a>>,
    point: &'a [f64],
}

impl<'a> Member<'a> {
    /// The doubts that it met while it ran, up to `until`.
    fn met(&self, until: i64) -> impl Iterator<Item = Doubt<'a>> {
        let life = self.life.map(|(start, end)| (start, end.min(until))).filter(|(start, end)| start <= end);
        let is_met = move |doubt: &Doubt| life.is_some_and(|(from, to)| doubt.touches(from, to).is_some());
        self.doubts.iter().copied().filter(move |doubt| !doubt.is_silence() && is_met(doubt))
    }

    /// The doubts on which its state rests. What a condition did is a fact, whatever was missed before.
    fn rests_on(&self) -> Vec<Doubt<'a>> {
        let (GoalKind::Condition { tag, for_duration, .. }, Some((_, end))) = (&self.goal.kind, self.life)
        else {
            return self.met(i64::MAX).collect();
        };
        let was_seen = matches!(
            (tag, self.state),
            (Tag::Enter, State::Completed) | (Tag::Avoid | Tag::Stay, State::Failed)
        );
        if !was_seen || self.goal.min_duration.nanos(self.point) > 0 {
            return self.met(i64::MAX).collect();
        }
        let since = end - for_duration.nanos(self.point);
        self.met(i64::MAX).filter(|doubt| !doubt.is_unknown && doubt.touches(since, end).is_some()).collect()
    }

    /// Whether its outcome can depend on how long it ran, and not only on the samples.
    fn is_timed(&self) -> bool {
        self.tree.iter().any(|goal| {
            let mut lengths = goal.kind.numbers().0.into_iter().chain([goal.max_duration, goal.min_duration]);
            matches!(goal.kind, GoalKind::Stl { .. } | GoalKind::Deadline { .. })
                || lengths.any(|length| length.nanos(self.point) > 0)
        })
    }

    /// Whether, having completed, it would also have with more to see, and with an earlier start if
    /// it `follows` a goal that might have ended sooner.
    fn is_safe_to_pass(&self, follows: bool) -> bool {
        let is_ordered = |goal: &&Goal| {
            matches!(
                goal.kind,
                GoalKind::Repeat { .. }
                    | GoalKind::Complex { algorithm: Algorithm::AllOrdered | Algorithm::ExactlyXOrdered, .. }
            )
        };
        let may_shift = |position: usize| follows || position > 0 && self.tree.iter().any(is_ordered);
        self.tree.iter().enumerate().all(|(position, goal)| {
            let is_tied_to_start = goal.max_duration.nanos(self.point) > 0;
            goal.min_duration.nanos(self.point) == 0
                && !(is_tied_to_start && may_shift(position))
                && match goal.kind {
                    GoalKind::Condition { tag: Tag::Enter | Tag::Exit, .. }
                    | GoalKind::Waypoints { .. }
                    | GoalKind::Change { .. }
                    | GoalKind::Deadline { .. }
                    | GoalKind::Repeat { .. }
                    | GoalKind::Stream { strategy: Strategy::All | Strategy::AtLeastOne, .. }
                    | GoalKind::Complex {
                        algorithm: Algorithm::All | Algorithm::AllOrdered | Algorithm::AtLeastOne,
                        ..
                    } => true,
                    GoalKind::Stl { .. } => !may_shift(position),
                    _ => false,
                }
        })
    }
}

/// A scenario's goals, anti-goals and fatal goals.
struct Cast<'a> {
    goals: Vec<Member<'a>>,
    anti_goals: Vec<Member<'a>>,
    fatal_goals: Vec<Member<'a>>,
    is_sequential: bool,
}

impl<'a> Cast<'a> {
    fn all(&self) -> impl Iterator<Item = &Member<'a>> {
        self.goals.iter().chain(&self.anti_goals).chain(&self.fatal_goals)
    }

    /// The goals that come after the one at `position`, and start when it ends.
    fn followers(&self, position: usize) -> &[Member<'a>] {
        if self.is_sequential { &self.goals[position + 1..] } else { &[] }
    }

    /// The doubts by which the goals might all have ended before `time`.
    fn could_end_before(&self, time: i64) -> Vec<Doubt<'a>> {
        let surely_ran = |goal: &Member| {
            goal.life.is_some_and(|(_, end)| end >= time) && goal.met(time - 1).next().is_none()
        };
        if !self.is_sequential && self.goals.iter().any(surely_ran) {
            return Vec::new();
        }
        self.goals.iter().flat_map(|goal| goal.met(time - 1)).collect()
    }

    /// The doubts by which an anti-goal or a fatal goal might not have completed, if it did.
    fn against_completion(&self, member: &Member<'a>) -> Option<Vec<Doubt<'a>>> {
        let (_, end) = member.life.filter(|_| member.state == State::Completed)?;
        Some([member.rests_on(), self.could_end_before(end)].concat())
    }

    fn against_violation(&self, pass_score: f64) -> Vec<Doubt<'a>> {
        let (mut doubts, mut best, mut earlier) = (Vec::new(), 0.0, Vec::new());
        for against in self.fatal_goals.iter().filter_map(|fatal| self.against_completion(fatal)) {
            if against.is_empty() {
                return against;
            }
            doubts.extend(against);
        }
        for goal in &self.goals {
            let against = if goal.state == State::Failed {
                [goal.rests_on(), earlier.clone()].concat()
            } else {
                Vec::new()
            };
            if goal.state != State::Failed || !against.is_empty() {
                best += goal.weight;
            }
            doubts.extend(against);
            earlier.extend(goal.met(i64::MAX).filter(|_| self.is_sequential).take(1));
        }
        for anti in &self.anti_goals {
            match self.against_completion(anti) {
                Some(against) if against.is_empty() => best -= anti.weight,
                against => doubts.extend(against.into_iter().flatten()),
            }
        }
        if best >= pass_score - SLACK { doubts } else { Vec::new() }
    }

    /// The replaced samples that any goal met, and the outages in which a goal might have gone worse.
    fn against_pass(&self) -> Vec<Doubt<'a>> {
        let is_tie = |doubt: &Doubt| matches!(doubt.reason, Reason::Replaced(_));
        let mut doubts: Vec<_> = self.all().flat_map(|it| it.met(i64::MAX)).filter(is_tie).collect();
        for unwanted in
            self.anti_goals.iter().chain(&self.fatal_goals).filter(|it| it.state != State::Completed)
        {
            doubts.extend(unwanted.met(i64::MAX));
        }
        // What completed must still, and what failed might have ended at any time.
        for (position, goal) in self.goals.iter().enumerate() {
            let is_safe =
                |goal: &Member, follows| goal.state != State::Completed || goal.is_safe_to_pass(follows);
            if !is_safe(goal, false) || !self.followers(position).iter().all(|it| is_safe(it, true)) {
                doubts.extend(goal.met(i64::MAX));
            }
        }
        doubts
    }
}

impl Ledger {
    fn member<'a>(
        &'a self,
        (id, weight): (GoalId, Quantity),
        result: Option<&GoalResult>,
        point: usize,
    ) -> Member<'a> {
        let (program, values) = (self.program(), self.points.get(point));
        let (mut pending, mut seen, mut tree) = (vec![id], BTreeSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id.0) {
                tree.push(&program.goals[id.0]);
                pending.extend(program.goals[id.0].kind.children());
            }
        }
        let doubts = tree.iter().flat_map(|goal: &&'a Goal| match &goal.kind {
            GoalKind::Change { entity, .. } => self.of_entity(entity, true),
            GoalKind::Rate { entity, .. } => self.of_entity(entity, false),
            kind => kind
                .formulas()
                .into_iter()
                .flat_map(|it| self.of_formula(it, &program.settings, point))
                .collect(),
        });
        Member {
            goal: tree[0],
            doubts: doubts.collect(),
            tree,
            weight: weight.at(values),
            state: result.map_or(State::Idle, |result| result.state),
            // A goal that starts with the trace would also have seen what came before it.
            life: result
                .and_then(|it| Some((it.start.map(Time::nanos)?, it.end?.nanos())))
                .map(|(start, end)| (if start == 0 { -self.head_start() } else { start }, end)),
            point: values,
        }
    }

    /// Makes a result inconclusive if it is in doubt. If it lacks its goals, every verdict that might
    /// be is taken to be, and then this gives true.
    pub(crate) fn weigh_scenario(
        &self,
        scenario: &Scenario,
        point: usize,
        result: &mut ScenarioResult,
    ) -> bool {
        if result.verdict == Verdict::Inconclusive {
            return false;
        }
        let members = |goals: &[(GoalId, Quantity)], results: &[GoalResult]| -> Vec<_> {
            goals
                .iter()
                .enumerate()
                .map(|(index, &goal)| self.member(goal, results.get(index), point))
                .collect()
        };
        let fatal: Vec<_> = scenario.fatal_goals.iter().map(|&goal| (goal, Quantity::Fixed(0.0))).collect();
        let cast = Cast {
            goals: members(&scenario.goals, &result.goals),
            anti_goals: members(&scenario.anti_goals, &result.anti_goals),
            fatal_goals: members(&fatal, &result.fatal_goals),
            is_sequential: scenario.run == Run::Sequential,
        };
        let (all, lacks_goals) =
            (cast.all().flat_map(|it| it.doubts.iter().copied()), result.goals.is_empty());
        let doubts: Vec<_> = match result.verdict {
            _ if lacks_goals => all.collect(),
            Verdict::Violated => {
                let total = cast.goals.iter().fold(0.0, |sum, goal| sum + goal.weight);
                cast.against_violation(
                    scenario.pass_score.map_or(total, |score| score.at(self.points.get(point))),
                )
            }
            _ => {
                let end = cast.all().filter_map(|it| Some(it.life?.1)).max().unwrap_or(0);
                let spoils = |doubt: &Doubt| match doubt.reason {
                    Reason::Replaced(_) => false,
                    Reason::Gap(Cause::Unheard | Cause::Unstarted | Cause::Backdated)
                        if doubt.touches(i64::MIN, end).is_none() =>
                    {
                        false
                    }
                    Reason::Gap(_) => doubt.spoils_any_pass(&self.program().settings),
                };
                all.filter(spoils).chain(cast.against_pass()).collect()
            }
        };
        result.doubts = self.sentences(&doubts, point);
        if doubts.is_empty() && result.verdict == Verdict::Satisfied {
            let ran_on = |it: &Member| lacks_goals || it.life.is_some_and(|(_, end)| end >= self.last());
            let changes = |it: &Member| {
                let mut formulas = it.tree.iter().flat_map(|goal| goal.kind.formulas());
                it.is_timed()
                    || formulas.any(|it| self.changes_in_silence(it, &self.program().settings, point))
            };
            let rests_on_end = self.may_end_later && cast.all().any(|it| ran_on(it) && changes(it));
            let counts = |it: &Member| {
                it.tree.iter().flat_map(|goal| goal.kind.formulas()).any(|it| self.counts_from_start(it))
            };
            result.doubts.extend(
                self.sentence_on_ends(cast.all().any(|it| it.is_timed() || counts(it)), rests_on_end),
            );
        }
        if !result.doubts.is_empty() {
            result.verdict = Verdict::Inconclusive;
            if !lacks_goals {
                result.reason += ", but some of the data is in doubt";
            }
        }
        lacks_goals && !result.doubts.is_empty()
    }
}
