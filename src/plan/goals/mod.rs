//! Plans what goals read.
//!
//! A condition that needs no memory gets no node. The scenarios' operator works it out from the
//! nodes of its values, and only while a goal wants it.

mod bind;
mod watched;

use std::collections::BTreeSet;

pub(crate) use bind::{Cases, Memory};
use foldhash::HashMap;
use tracegate_operators::Interpolation;
use tracegate_operators::goals::Subject;
use tracegate_operators::kernels::{Detail, Extreme};

use super::{Atom, Mode, NodeId, Planner};
use crate::program::{Formula, FormulaId, Length, ParamId, Program, Quantity, Scenario, ValueId};

/// Goals read only truth.
const TRUTH: Detail = Detail { robustness: false, eager: false };

/// A [`goals::Condition`](tracegate_operators::goals::Condition) before its parameters have values.
/// Inputs are positions in [`Scenarios::inputs`].
#[derive(Debug)]
enum Recipe {
    Given(usize),
    Tested(Atom, Vec<ValueId>, Vec<usize>),
    Not(usize),
    Connective(Extreme, usize, usize),
}

/// All of a program's scenarios.
#[derive(Debug, Default)]
pub(crate) struct Scenarios {
    /// The nodes that their operator reads, after the source.
    pub(crate) inputs: Vec<NodeId>,
    /// Each with the swept parameters that it reads.
    recipes: Vec<(Recipe, Vec<ParamId>)>,
    of_formula: HashMap<FormulaId, usize>,
    /// By goal and by scenario: the swept parameters that it reads.
    goal_params: Vec<Vec<ParamId>>,
    scenario_params: Vec<Vec<ParamId>>,
    /// By scenario.
    watched: Vec<Vec<Subject>>,
}

impl Scenarios {
    /// The positions of the signals that are watched one by one.
    pub(crate) fn watched_signals(&self, program: &Program) -> impl Iterator<Item = usize> {
        let is_watched = |name: &String| {
            self.watched.iter().flatten().any(|it| matches!(it, Subject::Signal(signal) if signal == name))
        };
        (0..program.signals.len()).filter(move |&at| is_watched(&program.signals[at].name))
    }
}

fn of_length(length: Length) -> Option<ParamId> {
    if let Length::Param(param) = length { Some(param) } else { None }
}

fn of_quantity(quantity: Quantity) -> Option<ParamId> {
    if let Quantity::Param(param) = quantity { Some(param) } else { None }
}

/// For each formula, whether it follows from values at the same instant.
fn stateless(program: &Program) -> Vec<bool> {
    let mut stateless = Vec::<bool>::new();
    for formula in program.terms.formulas() {
        let has_measure =
            program.values_under(&formula.values()).iter().any(|&(id, _)| program.terms[id].is_measure());
        stateless.push(match formula {
            // A measure may lag behind the signals.
            _ if has_measure => false,
            Formula::Constant(_) | Formula::Same(..) | Formula::NonZero(_) => true,
            Formula::Compare(..) => program.settings.interpolation == Interpolation::Hold,
            Formula::Not(_)
            | Formula::And(..)
            | Formula::Or(..)
            | Formula::Implies(..)
            | Formula::Iff(..) => formula.operands().iter().all(|operand| stateless[operand.0]),
            _ => false,
        });
    }
    stateless
}

impl Planner {
    /// If the trace `is_cut` in time, every condition gets a node, and no signal is read besides theirs.
    pub(crate) fn scenarios(&mut self, is_cut: bool) -> Scenarios {
        let program = self.program().clone();
        let mut used = vec![false; program.goals.len()];
        program.scenarios.iter().flat_map(Scenario::members).for_each(|goal| used[goal.0] = true);
        for (id, goal) in program.goals.iter().enumerate().rev() {
            goal.kind.children().iter().for_each(|child| used[child.0] |= used[id]);
        }

        let (mut stateless, inputs) = (stateless(&program), HashMap::default());
        stateless.iter_mut().for_each(|is_stateless| *is_stateless &= !is_cut);
        let mut conditions =
            Conditions { planner: self, program: &program, stateless, inputs, planned: Scenarios::default() };
        for (goal, used) in program.goals.iter().zip(used) {
            let (lengths, count) = goal.kind.numbers();
            let lengths = lengths.into_iter().chain([goal.max_duration, goal.min_duration]);
            let mut params: Vec<_> =
                lengths.filter_map(of_length).chain(count.and_then(of_quantity)).collect();
            for formula in goal.kind.formulas().into_iter().filter(|_| used) {
                let recipe = conditions.formula(formula);
                params.extend(&conditions.planned.recipes[recipe].1);
            }
            params.extend(
                goal.kind.children().iter().flat_map(|child| &conditions.planned.goal_params[child.0]),
            );
            conditions.planned.goal_params.push(conditions.planner.swept_among(params));
        }

        let mut planned = conditions.planned;
        for scenario in &program.scenarios {
            let weights = scenario.goals.iter().chain(&scenario.anti_goals).map(|&(_, weight)| weight);
            let own = weights.chain(scenario.pass_score).filter_map(of_quantity);
            let inherited = scenario.members().flat_map(|goal| planned.goal_params[goal.0].iter().copied());
            planned.scenario_params.push(self.swept_among(own.chain(inherited)));
            planned.watched.push(watched::subjects(&program, scenario));
        }
        if is_cut {
            self.plan.reads = vec![false; program.signals.len()];
            planned.watched_signals(&program).for_each(|signal| self.plan.reads[signal] = true);
        }
        planned
    }

    fn swept_among(&self, params: impl IntoIterator<Item = ParamId>) -> Vec<ParamId> {
        params.into_iter().filter(|param| self.swept[param.0]).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// Plans the formulas of goals.
struct Conditions<'a> {
    planner: &'a mut Planner,
    program: &'a Program,
    stateless: Vec<bool>,
    inputs: HashMap<NodeId, usize>,
    planned: Scenarios,
}

impl Conditions<'_> {
    fn formula(&mut self, id: FormulaId) -> usize {
        if let Some(&recipe) = self.planned.of_formula.get(&id) {
            return recipe;
        }
        let recipe = match self.program.terms[id] {
            _ if !self.stateless[id.0] => {
                let node = self.planner.formula(id, Mode { settings: &self.program.settings, detail: TRUTH });
                Recipe::Given(self.input(node))
            }
            Formula::Constant(holds) => self.tested(Atom::Constant(holds)),
            Formula::Compare(comparison, a, b) => self.tested(Atom::Compare(comparison, a, b)),
            Formula::Same(a, b) => self.tested(Atom::Same(a, b)),
            Formula::NonZero(a) => self.tested(Atom::NonZero(a)),
            Formula::Not(p) => Recipe::Not(self.formula(p)),
            Formula::And(p, q) => Recipe::Connective(Extreme::Min, self.formula(p), self.formula(q)),
            Formula::Or(p, q) => Recipe::Connective(Extreme::Max, self.formula(p), self.formula(q)),
            Formula::Implies(p, q) => self.implication(p, q, id),
            Formula::Iff(p, q) => {
                let [there, back] = [(p, q), (q, p)].map(|(p, q)| {
                    let implication = self.implication(p, q, id);
                    self.add(implication, id)
                });
                Recipe::Connective(Extreme::Min, there, back)
            }
            formula => unreachable!("{formula:?} has a state"),
        };
        let recipe = self.add(recipe, id);
        self.planned.of_formula.insert(id, recipe);
        recipe
    }

    fn implication(&mut self, p: FormulaId, q: FormulaId, whole: FormulaId) -> Recipe {
        let not = Recipe::Not(self.formula(p));
        Recipe::Connective(Extreme::Max, self.add(not, whole), self.formula(q))
    }

    fn tested(&mut self, atom: Atom) -> Recipe {
        let (leaves, nodes) = self.planner.leaves(&atom.values(), true, &self.program.settings);
        Recipe::Tested(atom, leaves, nodes.into_iter().map(|node| self.input(node)).collect())
    }

    /// Adds a recipe that is all or part of a formula.
    fn add(&mut self, recipe: Recipe, formula: FormulaId) -> usize {
        self.planned.recipes.push((recipe, self.planner.swept_among(self.program.params_of(formula))));
        self.planned.recipes.len() - 1
    }

    fn input(&mut self, node: NodeId) -> usize {
        *self.inputs.entry(node).or_insert_with(|| {
            self.planned.inputs.push(node);
            self.planned.inputs.len() - 1
        })
    }
}
