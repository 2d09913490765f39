//! Fills in the numbers of scenarios, for one trace and the points of one block.
//!
//! A condition, a goal or a scenario is made once for each value of the swept parameters it reads.

use std::rc::Rc;

use foldhash::HashMap;
use tracegate_operators::goals::{
    Condition, Goal, Kind, Pace, Recalled, Scenario, Setup, Sighting, Subject, Truths,
};
use tracegate_operators::kernels::{FOREVER, Predicate};

use super::{Recipe, Scenarios, TRUTH};
use crate::plan::lanes::Lanes;
use crate::plan::{Block, Plan, Points, Symbols};
use crate::program::{
    self, ClockTime, FormulaId, GoalId, GoalKind, Length, ParamId, Program, Quantity, Value,
};

/// Which of a program's scenarios is behind each of a [`Setup`]'s, and the other way round.
#[derive(Debug, Default)]
pub(crate) struct Cases {
    /// By position among the conditions.
    recalled: HashMap<usize, FormulaId>,
    /// For each scenario of the setup: its position in the program, and the first point it serves.
    pub(crate) origins: Vec<(usize, usize)>,
    /// For each scenario of the program and each point of the block: its position in the setup.
    pub(crate) positions: Vec<Vec<usize>>,
}

/// A position in the program or the plan, and the bits of the parameters that are read there.
type Key = (usize, Vec<u64>);

struct Binder<'a> {
    /// There is only one point if there is a memory.
    memory: Option<Memory>,
    recalled: HashMap<FormulaId, usize>,
    planned: &'a Scenarios,
    plan: &'a Plan,
    block: &'a Block,
    /// The trace's first instant, on its own clock.
    origin: i64,
    /// The point at hand, and its values.
    point: usize,
    values: &'a [f64],
    setup: Setup,
    conditions: HashMap<Key, usize>,
    goals: HashMap<Key, Rc<Goal>>,
    subjects: HashMap<Subject, usize>,
}

/// So many goals take about the memory of a lane with a step for each sample.
const GOALS_PER_LANE: usize = 256;

/// What the scenarios of a trace have seen before the instant `until`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Memory {
    pub(crate) until: i64,
    /// Of the formulas that goals read.
    pub(crate) truths: HashMap<FormulaId, Truths>,
    pub(crate) sightings: Vec<Sighting>,
    /// For doubts: the longest time between two samples of each signal before some instant, and that
    /// instant on the trace's own clock.
    pub(crate) spacings: Option<(Vec<i64>, i64)>,
    /// Whether it is to be brought up to date, and told at the close.
    pub(crate) is_wanted_back: bool,
}

impl Cases {
    /// From what their operator gives at the close.
    pub(crate) fn memory(&self, logs: Vec<(usize, Truths)>, sightings: Vec<Sighting>) -> Memory {
        let truths = logs.into_iter().map(|(condition, log)| (self.recalled[&condition], log)).collect();
        Memory { until: FOREVER, truths, sightings, ..Memory::default() }
    }
}

impl Scenarios {
    /// What a block of the first `size` points holds beyond a single point, counted in such lanes.
    pub(crate) fn further_lanes(&self, program: &Program, points: &Points, size: usize) -> usize {
        let mut counts = HashMap::<Vec<ParamId>, usize>::default();
        let mut copies = |params: &Vec<ParamId>| {
            let count = || Lanes::new(params, points, 0..size).points.len().saturating_sub(1);
            *counts.entry(params.clone()).or_insert_with(count)
        };
        let mut sizes = Vec::<usize>::new();
        for goal in &program.goals {
            sizes
                .push(goal.kind.children().iter().fold(1, |size, child| sizes[child.0].saturating_add(size)));
        }
        let trees = program.scenarios.iter().map(|it| it.members().map(|goal| sizes[goal.0]).sum::<usize>());
        let goals: usize = trees.zip(&self.scenario_params).map(|(size, params)| size * copies(params)).sum();
        let tests = self.recipes.iter().filter(|(recipe, _)| matches!(recipe, Recipe::Tested(..)));
        goals / GOALS_PER_LANE + tests.map(|(_, params)| copies(params)).sum::<usize>()
    }

    pub(crate) fn bind(
        &self,
        plan: &Plan,
        points: &Points,
        block: &Block,
        origin: i64,
        mut memory: Option<Memory>,
    ) -> (Setup, Cases) {
        let settings = &plan.program.settings;
        let initial = |(name, value): (&String, &Value)| match value {
            Value::Text(text) => (name.clone(), Symbols::initial(text)),
            _ => (name.clone(), plan.constant(value, true, &[])),
        };
        let setup = Setup {
            init: settings.init.iter().map(initial).collect(),
            stale_after: settings.stale_after,
            start_grace: settings.start_grace,
            with_memory: memory.as_ref().is_some_and(|memory| memory.is_wanted_back),
            sightings: memory
                .as_mut()
                .map(|it| (std::mem::take(&mut it.sightings), it.until))
                .unwrap_or_default(),
            ..Setup::default()
        };
        let (conditions, goals, subjects, recalled) = Default::default();
        let mut binder = Binder {
            planned: self,
            plan,
            block,
            origin,
            point: 0,
            values: &[],
            setup,
            conditions,
            goals,
            subjects,
            memory,
            recalled,
        };

        let (mut cases, mut made) = (Cases::default(), HashMap::<Key, usize>::default());
        for (id, scenario) in plan.program.scenarios.iter().enumerate() {
            let position = |point| {
                (binder.point, binder.values) = (point, points.get(point));
                *made.entry(binder.key(id, &self.scenario_params[id])).or_insert_with(|| {
                    let scenario = binder.scenario(scenario, &self.watched[id]);
                    binder.setup.scenarios.push(scenario);
                    cases.origins.push((id, point));
                    cases.origins.len() - 1
                })
            };
            let positions = block.points.clone().map(position).collect();
            cases.positions.push(positions);
        }
        cases.recalled =
            binder.recalled.into_iter().map(|(formula, condition)| (condition, formula)).collect();
        (binder.setup, cases)
    }
}

impl Binder<'_> {
    fn key(&self, id: usize, params: &[ParamId]) -> Key {
        (id, params.iter().map(|param| self.values[param.0].to_bits()).collect())
    }

    fn scenario(&mut self, scenario: &program::Scenario, watched: &[Subject]) -> Scenario {
        let mut weighed = |goals: &[(GoalId, Quantity)]| -> Vec<_> {
            goals.iter().map(|&(goal, weight)| (self.goal(goal), weight.at(self.values))).collect()
        };
        let (goals, anti_goals) = (weighed(&scenario.goals), weighed(&scenario.anti_goals));
        let total = goals.iter().fold(0.0, |sum, (_, weight)| sum + weight);
        Scenario {
            run: scenario.run,
            goals,
            anti_goals,
            fatal_goals: scenario.fatal_goals.iter().map(|&goal| self.goal(goal)).collect(),
            pass_score: scenario.pass_score.map_or(total, |score| score.at(self.values)),
            watched: watched.iter().map(|subject| self.subject(subject.clone())).collect(),
        }
    }

    fn goal(&mut self, id: GoalId) -> Rc<Goal> {
        let key = self.key(id.0, &self.planned.goal_params[id.0]);
        if let Some(goal) = self.goals.get(&key) {
            return goal.clone();
        }
        let goal = &self.plan.program.goals[id.0];
        let goal = Rc::new(Goal {
            label: id.0,
            max_duration: goal.max_duration.nanos(self.values),
            min_duration: goal.min_duration.nanos(self.values),
            kind: self.kind(&goal.kind),
        });
        self.goals.insert(key, goal.clone());
        goal
    }

    fn kind(&mut self, kind: &GoalKind) -> Kind {
        let values = self.values;
        let nanos = |length: Length| length.nanos(values);
        let count = |quantity: Quantity| quantity.at(values) as usize;
        match *kind {
            GoalKind::Condition { ref conditions, tag, for_duration } => Kind::Condition {
                conditions: self.formulas(conditions),
                tag,
                for_duration: nanos(for_duration),
            },
            GoalKind::Change { ref entity, for_duration } => Kind::Change {
                subject: self.subject(Subject::Entity(entity.clone())),
                for_duration: nanos(for_duration),
            },
            GoalKind::Waypoints { ref points } => Kind::Waypoints { points: self.formulas(points) },
            GoalKind::Stream { ref matches, strategy, x } => {
                Kind::Stream { values: self.formulas(matches), strategy, x: x.map_or(0, count) }
            }
            GoalKind::Stl { formula } => Kind::Stl {
                formula: self.formula(formula),
                horizon: self.plan.program.horizon(formula, values),
            },
            GoalKind::Rate { ref entity, interval, tolerance, jitter, window } => Kind::Rate {
                subject: self.subject(Subject::Entity(entity.clone())),
                pace: Pace {
                    interval: nanos(interval),
                    tolerance: nanos(tolerance),
                    jitter: jitter.map(nanos),
                    window: count(window),
                },
            },
            GoalKind::Latency { trigger, response, max_latency } => Kind::Latency {
                trigger: self.formula(trigger),
                response: self.formula(response),
                max_latency: nanos(max_latency),
            },
            GoalKind::Deadline { when, ref after, ref by } => Kind::Deadline {
                when: self.formula(when),
                after: after.as_ref().map_or(0, |after| self.instant(after)),
                by: self.instant(by),
            },
            GoalKind::Complex { ref goals, algorithm, x } => Kind::Complex {
                goals: goals.iter().map(|&goal| self.goal(goal)).collect(),
                algorithm,
                x: x.map_or(0, count),
            },
            GoalKind::Repeat { goal, times, fresh } => {
                Kind::Repeat { goal: self.goal(goal), times: count(times), fresh }
            }
        }
    }

    /// A clock time in the trace's time, where all that is before the trace is −1.
    fn instant(&self, time: &ClockTime) -> i64 {
        let timestamp = match time {
            ClockTime::At(timestamp) => Ok(*timestamp),
            ClockTime::OfDay(time, zone) => jiff::Timestamp::from_nanosecond(self.origin.into())
                .and_then(|first| zone.to_timestamp(zone.to_datetime(first).date().to_datetime(*time))),
        };
        let nanos = timestamp.expect("a trace lies between the years 1677 and 2262").as_nanosecond();
        i64::try_from((nanos - i128::from(self.origin)).max(-1)).unwrap_or(FOREVER)
    }

    fn subject(&mut self, subject: Subject) -> usize {
        *self.subjects.entry(subject).or_insert_with_key(|subject| {
            self.setup.subjects.push(subject.clone());
            self.setup.subjects.len() - 1
        })
    }

    fn formulas(&mut self, formulas: &[FormulaId]) -> Rc<[usize]> {
        formulas.iter().map(|&formula| self.formula(formula)).collect()
    }

    fn formula(&mut self, formula: FormulaId) -> usize {
        let operand = self.condition(self.planned.of_formula[&formula]);
        let Some(memory) = &mut self.memory else { return operand };
        *self.recalled.entry(formula).or_insert_with(|| {
            let (before, log) =
                (memory.truths.remove(&formula).unwrap_or_default(), memory.is_wanted_back.then(Vec::new));
            self.setup
                .conditions
                .push(Condition::Recalled(Recalled { operand, until: memory.until, before, log }.into()));
            self.setup.conditions.len() - 1
        })
    }

    fn condition(&mut self, id: usize) -> usize {
        let (recipe, params) = &self.planned.recipes[id];
        let key = self.key(id, params);
        if let Some(&condition) = self.conditions.get(&key) {
            return condition;
        }
        // The source is the operator's first input.
        let place = |input: usize| (input + 1, self.block.lane(self.planned.inputs[input], self.point));
        let condition = match *recipe {
            Recipe::Given(input) => Condition::Given(place(input)),
            Recipe::Tested(atom, ref leaves, ref inputs) => {
                let (expression, test) = self.plan.test(atom, leaves, self.values);
                let places = inputs.iter().copied().map(place).collect();
                Condition::Tested(Box::new(Predicate::new(expression, test, TRUTH)), places)
            }
            Recipe::Not(p) => Condition::Not(self.condition(p)),
            Recipe::Connective(extreme, p, q) => {
                Condition::Connective(extreme, self.condition(p), self.condition(q))
            }
        };
        self.setup.conditions.push(condition);
        self.conditions.insert(key, self.setup.conditions.len() - 1);
        self.setup.conditions.len() - 1
    }
}
