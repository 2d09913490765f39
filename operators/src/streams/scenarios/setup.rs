//! Checks scenarios, and turns them into the inputs and the setup of their operator.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::rc::Rc;

use timely::progress::Timestamp;
use tracegate_vocabulary::goals::{LISTED_ROUNDS, MAX_DEPTH, MAX_SIZE, MAX_TIMES, MAX_WINDOW, USUAL_WINDOW};

use super::goal::{Options, Want};
use super::{Goal, Names, Scenario};
use crate::dataflow::Parts;
use crate::goals::{self, Algorithm, Condition, Kind, Pace, Setup, Strategy, Subject, Tag};
use crate::kernels::FOREVER;
use crate::{Formula, Time, Traces};

/// A goal or a scenario that has no meaning, or is past a limit. Its text names it and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {what} `{name}` {problem}")]
pub struct ScenarioError {
    what: &'static str,
    name: String,
    problem: String,
}

impl ScenarioError {
    /// The name of the goal or the scenario that is at fault.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// What is wrong with the goal or the scenario at hand, or with a goal under it.
enum Fault {
    Here(String),
    Under(ScenarioError),
}

impl Fault {
    fn of(self, what: &'static str, name: &str) -> ScenarioError {
        match self {
            Self::Here(problem) => ScenarioError { what, name: name.to_owned(), problem },
            Self::Under(error) => error,
        }
    }
}

type Checked<T> = Result<T, Fault>;

fn require(holds: bool, problem: impl Into<String>) -> Checked<()> {
    if holds { Ok(()) } else { Err(Fault::Here(problem.into())) }
}

fn length(key: &str, time: Option<Time>) -> Checked<i64> {
    let time = time.unwrap_or_default();
    let problem = format!("has a `{key}` of {time} s, which must be from 0 to 100 years");
    require((Time::ZERO..=Time::LONGEST).contains(&time), problem).map(|()| time.nanos())
}

fn count(key: &str, count: usize, allowed: RangeInclusive<usize>) -> Checked<usize> {
    let problem =
        format!("has `{key}` = {count}, which must be from {} to {}", allowed.start(), allowed.end());
    require(allowed.contains(&count), problem).map(|()| count)
}

/// `x`, which a goal needs if it `counts` its `listed` values or children.
fn wanted(options: &mut Options, counts: bool, listed: usize) -> Checked<usize> {
    require(!counts || options.x.is_some(), "wants an exact count; give it with `x`")?;
    count("x", options.x.take_if(|_| counts).unwrap_or(0), 0..=listed)
}

fn weigh(goals: Vec<Rc<goals::Goal>>, weights: Option<&[f64]>) -> Checked<Vec<(Rc<goals::Goal>, f64)>> {
    let even = vec![1.0 / goals.len() as f64; goals.len()];
    let weights = weights.unwrap_or(&even);
    require(
        weights.len() == goals.len(),
        format!("has {} weights for {} goals", weights.len(), goals.len()),
    )?;
    let is_weight = |weight: &f64| weight.is_finite() && *weight >= 0.0;
    require(weights.iter().all(is_weight), "has a weight that is negative or not finite")?;
    Ok(goals.into_iter().zip(weights.iter().copied()).collect())
}

/// Where a goal stands in its scenario.
#[derive(Clone, Copy)]
struct Standing {
    depth: usize,
    /// How many results of it there may be, by the repeats above it.
    copies: usize,
    /// Whether a pass may rest on what it, or a goal above it, did not see.
    is_watched: bool,
}

struct Builder<'scope, T: Timestamp> {
    signals: usize,
    /// The source, and then each condition's formula.
    inputs: Vec<Parts<'scope, T>>,
    setup: Setup,
    names: Names,
    /// The signals that the scenario at hand cannot pass without seeing.
    watched: BTreeSet<usize>,
    size: usize,
}

/// The setup has its deadlines on the traces' own clock, until [`for_trace`] moves them.
pub(super) fn of<'scope, T: Timestamp>(
    traces: &Traces<'scope, T>,
    scenarios: &[Scenario<'scope, T>],
) -> Result<(Vec<Parts<'scope, T>>, Setup, Names), ScenarioError> {
    let mut builder = Builder {
        signals: traces.signals,
        inputs: vec![traces.parts.clone()],
        setup: Setup { start_grace: traces.start_grace, ..Setup::default() },
        names: Names::default(),
        watched: BTreeSet::new(),
        size: 0,
    };
    for scenario in scenarios {
        builder.scenario(scenario).map_err(|fault| fault.of("scenario", &scenario.name))?;
    }
    Ok((builder.inputs, builder.setup, builder.names))
}

/// The setup for a trace whose first instant is `origin`.
pub(super) fn for_trace(setup: &Setup, origin: i64) -> Setup {
    let mut setup = setup.clone();
    for scenario in &mut setup.scenarios {
        let weighed = scenario.goals.iter_mut().chain(&mut scenario.anti_goals).map(|(goal, _)| goal);
        weighed.chain(&mut scenario.fatal_goals).for_each(|goal| move_deadlines(goal, origin));
    }
    setup
}

/// A goal with no deadline under it stays shared between the traces.
fn move_deadlines(goal: &mut Rc<goals::Goal>, origin: i64) {
    if !has_deadline(goal) {
        return;
    }
    match &mut Rc::make_mut(goal).kind {
        Kind::Deadline { after, by, .. } => {
            [*after, *by] = [*after, *by].map(|time| time.saturating_sub(origin).max(-1));
        }
        Kind::Complex { goals, .. } => goals.iter_mut().for_each(|goal| move_deadlines(goal, origin)),
        Kind::Repeat { goal, .. } => move_deadlines(goal, origin),
        _ => {}
    }
}

fn has_deadline(goal: &goals::Goal) -> bool {
    match &goal.kind {
        Kind::Complex { goals, .. } => goals.iter().any(|goal| has_deadline(goal)),
        Kind::Repeat { goal, .. } => has_deadline(goal),
        kind => matches!(kind, Kind::Deadline { .. }),
    }
}

impl<'scope, T: Timestamp> Builder<'scope, T> {
    fn scenario(&mut self, scenario: &Scenario<'scope, T>) -> Checked<()> {
        require(!scenario.goals.is_empty(), "has no goal; give it one or more")?;
        require(scenario.pass_score.is_none_or(f64::is_finite), "has a `pass_score` that is not finite")?;
        let wanted = Standing { depth: 1, copies: 1, is_watched: false };
        let goals = weigh(self.goals(&scenario.goals, wanted)?, scenario.weights.as_deref())?;
        let anti_goals = weigh(self.unwanted(&scenario.anti_goals)?, scenario.anti_weights.as_deref())?;
        let fatal_goals = self.unwanted(&scenario.fatal_goals)?;
        let pass_score = scenario.pass_score.unwrap_or(goals.iter().map(|(_, weight)| weight).sum());
        let watched = std::mem::take(&mut self.watched).into_iter();
        let watched = watched.map(|signal| self.subject(Subject::Signal(signal.to_string()))).collect();
        let run = scenario.run;
        self.setup.scenarios.push(goals::Scenario {
            run,
            goals,
            anti_goals,
            fatal_goals,
            pass_score,
            watched,
        });
        self.names.scenarios.push(scenario.name.clone());
        Ok(())
    }

    /// Anti-goals or fatal goals, whose completion must be bad news.
    fn unwanted(&mut self, goals: &[Goal<'scope, T>]) -> Checked<Vec<Rc<goals::Goal>>> {
        for Goal { name, want, options } in goals {
            let why = match want {
                Want::Stl(_) => "could answer after the scenario has ended; use a `condition`",
                Want::Condition(_) if options.tag.is_some_and(Tag::rewards_silence) => {
                    "completes when all is well; use `Tag::Enter`, with what must not come about"
                }
                _ => continue,
            };
            let problem = format!("cannot be an anti-goal or a fatal goal, as it {why}");
            return Err(Fault::Under(Fault::Here(problem).of("goal", name)));
        }
        self.goals(goals, Standing { depth: 1, copies: 1, is_watched: true })
    }

    fn goals(&mut self, goals: &[Goal<'scope, T>], standing: Standing) -> Checked<Vec<Rc<goals::Goal>>> {
        let named = |goal: &Goal<_>, fault: Fault| Fault::Under(fault.of("goal", &goal.name));
        goals.iter().map(|goal| self.goal(goal, standing).map_err(|fault| named(goal, fault))).collect()
    }

    fn goal(&mut self, goal: &Goal<'scope, T>, mut standing: Standing) -> Checked<Rc<goals::Goal>> {
        self.size += standing.copies;
        require(standing.depth <= MAX_DEPTH, format!("is nested more than {MAX_DEPTH} deep"))?;
        let too_large =
            format!("is past the limit of {MAX_SIZE} goals, in which a repeat's first rounds count");
        require(self.size <= MAX_SIZE, too_large)?;
        standing.is_watched |= match goal.want {
            Want::Stream(_, strategy) => strategy.rewards_silence(),
            Want::Complex(_, algorithm) => algorithm.rewards_silence(),
            _ => goal.options.tag.is_some_and(Tag::rewards_silence),
        };
        let mut options = goal.options;
        let kind = self.kind(&goal.want, &mut options, standing)?;
        if let Some(method) = options.remaining() {
            return Err(Fault::Here(format!("has no use for `{method}`; leave it out")));
        }
        self.names.goals.push(goal.name.clone());
        Ok(Rc::new(goals::Goal {
            label: self.names.goals.len() - 1,
            max_duration: length("max_duration", options.max_duration)?,
            min_duration: length("min_duration", options.min_duration)?,
            kind,
        }))
    }

    fn kind(&mut self, want: &Want<'scope, T>, options: &mut Options, standing: Standing) -> Checked<Kind> {
        let under = Standing { depth: standing.depth + 1, ..standing };
        Ok(match *want {
            Want::Condition(ref when) => Kind::Condition {
                conditions: [self.present(when, standing)?].into(),
                tag: options.tag.take().unwrap_or_default(),
                for_duration: length("for_duration", options.for_duration.take())?,
            },
            Want::Change(ref signals) => Kind::Change {
                subject: self.group(signals, standing)?,
                for_duration: length("for_duration", options.for_duration.take())?,
            },
            Want::Waypoints(ref points) => Kind::Waypoints { points: self.list(points, standing)? },
            Want::Stream(ref matches, strategy) => {
                let counts = matches!(strategy, Strategy::ExactlyX | Strategy::ExactlyXOrdered);
                let values = self.list(matches, standing)?;
                Kind::Stream { values, strategy, x: wanted(options, counts, matches.len())? }
            }
            Want::Stl(ref formula) => {
                let horizon = formula.horizon.unwrap_or(0);
                require(horizon < FOREVER, "has a future operator with no upper bound; give it one")?;
                Kind::Stl { formula: self.condition(formula, standing), horizon }
            }
            Want::Rate { ref signals, interval, tolerance } => {
                let jitter =
                    options.jitter.take().map(|jitter| length("jitter", Some(jitter))).transpose()?;
                // A spacing takes two messages, and a standard deviation two spacings.
                let windows = 2 + usize::from(jitter.is_some())..=MAX_WINDOW;
                let pace = Pace {
                    interval: length("interval", Some(interval))?,
                    tolerance: length("tolerance", Some(tolerance))?,
                    jitter,
                    window: count("window", options.window.take().unwrap_or(USUAL_WINDOW), windows)?,
                };
                Kind::Rate { subject: self.group(signals, standing)?, pace }
            }
            Want::Latency { ref trigger, ref response, max_latency } => Kind::Latency {
                trigger: self.present(trigger, standing)?,
                response: self.present(response, standing)?,
                max_latency: length("max_latency", Some(max_latency))?,
            },
            Want::Deadline { ref when, by } => {
                let (after, by) = (options.after.take().map_or(i64::MIN, Time::nanos), by.nanos());
                require(after <= by, "has a `by` that is earlier than its `after`")?;
                Kind::Deadline { when: self.present(when, standing)?, after, by }
            }
            Want::Complex(ref goals, algorithm) => {
                require(!goals.is_empty(), "has no goal; give it one or more")?;
                let counts = matches!(algorithm, Algorithm::ExactlyX | Algorithm::ExactlyXOrdered);
                let x = wanted(options, counts, goals.len())?;
                Kind::Complex { goals: self.goals(goals, under)?, algorithm, x }
            }
            Want::Repeat(ref goal, times) => {
                let (times, fresh) =
                    (count("times", times, 1..=MAX_TIMES)?, std::mem::take(&mut options.fresh));
                let has_condition = matches!(goal.want, Want::Condition(_));
                require(!fresh || has_condition, "is `fresh`, which needs a `condition` goal")?;
                let rounds = Standing { copies: under.copies * times.min(LISTED_ROUNDS), ..under };
                Kind::Repeat { goal: self.goals(std::slice::from_ref(goal), rounds)?.remove(0), times, fresh }
            }
        })
    }

    fn list(&mut self, formulas: &[Formula<'scope, T>], standing: Standing) -> Checked<Rc<[usize]>> {
        require(!formulas.is_empty(), "has an empty list; give it one or more")?;
        formulas.iter().map(|formula| self.present(formula, standing)).collect()
    }

    /// A condition that can be answered at once.
    fn present(&mut self, formula: &Formula<'scope, T>, standing: Standing) -> Checked<usize> {
        let problem = "has a future operator; use `for_duration`, a past operator, or an `stl` goal";
        require(formula.horizon.is_none(), problem).map(|()| self.condition(formula, standing))
    }

    /// The clones of a formula are one condition.
    fn condition(&mut self, formula: &Formula<'scope, T>, standing: Standing) -> usize {
        self.watched.extend(formula.signals.iter().filter(|_| standing.is_watched));
        self.inputs[1..].iter().position(|input| input.name() == formula.parts.name()).unwrap_or_else(|| {
            self.setup.conditions.push(Condition::Given((self.inputs.len(), 0)));
            self.inputs.push(formula.parts.clone());
            self.setup.conditions.len() - 1
        })
    }

    fn group(&mut self, signals: &[usize], standing: Standing) -> Checked<usize> {
        require(!signals.is_empty(), "has no signal; give it one or more")?;
        if let Some(signal) = signals.iter().find(|&&signal| signal >= self.signals) {
            return Err(Fault::Here(format!("reads signal {signal}, and there are only {}", self.signals)));
        }
        self.watched.extend(signals.iter().filter(|_| standing.is_watched));
        Ok(self.subject(Subject::Group(signals.iter().map(usize::to_string).collect())))
    }

    fn subject(&mut self, subject: Subject) -> usize {
        let subjects = &mut self.setup.subjects;
        subjects.iter().position(|other| *other == subject).unwrap_or_else(|| {
            subjects.push(subject);
            subjects.len() - 1
        })
    }
}
