//! From a checked program to a graph of kernels, in which whatever is computed twice is one node.
//!
//! A plan is the same at every parameter point. [`Plan::bind`] fills in a node's numbers, and a
//! [`Block`] says at which points a node has to be computed.

mod bind;
mod explain;
mod formulas;
mod goals;
mod groups;
mod lanes;
mod nested;
mod obligations;
mod pacing;
mod properties;
mod reach;
mod sites;
mod stepping;
mod symbols;
mod thresholds;
mod values;
mod witness;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
pub(crate) use goals::{Cases, Memory, Scenarios};
pub(crate) use groups::Group;
pub(crate) use lanes::{Block, Lanes, Points};
pub(crate) use obligations::Obligation;
pub(crate) use properties::{Outlet, Purpose};
pub(crate) use reach::Reach;
pub(crate) use sites::Site;
pub(crate) use stepping::Stepping;
pub(crate) use symbols::Symbols;
use thresholds::Limit;
use tracegate_operators::kernels::{Detail, Extreme, Folded, History, Measure, Nested};
use tracegate_operators::{AtEnd, Comparison, UntilMode};
pub(crate) use witness::{Leaf, Witness};

use crate::program::{Bounds, FormulaId, Length, ParamId, Program, Settings, SignalId, Value, ValueId};

/// A position in [`Plan::nodes`]. The first nodes are the program's signals, in order.
pub(crate) type NodeId = usize;

/// What a node computes: a [`kernels::Op`](tracegate_operators::kernels::Op) before its parameters
/// have values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Task {
    Signal(SignalId),
    Start(usize),
    Samples(usize),
    Hold {
        init: Option<Value>,
        stale_after: Option<i64>,
        at_end: AtEnd,
        needed: usize,
    },
    Resample,
    /// Its width, if it has one, is the length.
    History(History, Option<Length>),
    Truths,
    Measure(Measure, Option<Length>, AtEnd),
    /// In this and the next two, the list has the values that the node's inputs give.
    Compute(ValueId, Vec<ValueId>),
    Test(Atom, Vec<ValueId>, Detail),
    Linear {
        comparison: Comparison,
        sides: (ValueId, ValueId),
        leaves: Vec<ValueId>,
        eager: bool,
    },
    Known(AtEnd),
    Threshold(Limit),
    Not,
    Connective(Extreme),
    Future(Extreme, Bounds, AtEnd),
    Past(Extreme, Bounds),
    Until(Bounds, UntilMode, AtEnd),
    Since(Bounds, UntilMode),
    Nested(Nested, AtEnd),
    Fold(Folded, Bounds, AtEnd),
    /// One lane serves all values of the limit.
    FoldFronts(Limit, Extreme, Bounds, AtEnd),
    Pick(Limit),
}

/// What is asked of values at each instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Constant(bool),
    Compare(Comparison, ValueId, ValueId),
    Same(ValueId, ValueId),
    NonZero(ValueId),
    Known(ValueId),
    Level(ValueId),
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) task: Task,
    pub(crate) inputs: Vec<NodeId>,
    /// The swept parameters that it or its inputs read.
    pub(crate) swept: Vec<ParamId>,
}

/// Nodes, each after its inputs.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) program: Arc<Program>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) symbols: Symbols,
    /// By signal, whether anything reads it. The program of a [`Group`] has signals that nothing does.
    pub(crate) reads: Vec<bool>,
}

impl Plan {
    /// `roots` and all that they read, in order.
    pub(crate) fn under(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let (mut pending, mut found) = (BTreeSet::from_iter(roots), Vec::new());
        while let Some(id) = pending.pop_last() {
            pending.extend(&self.nodes[id].inputs);
            found.push(id);
        }
        found.reverse();
        found
    }
}

/// What a formula is planned under.
#[derive(Clone, Copy)]
pub(crate) struct Mode<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) detail: Detail,
}

/// A plan in the making.
pub(crate) struct Planner {
    plan: Plan,
    /// For each parameter, whether it differs between the points.
    swept: Vec<bool>,
    /// And how many values it has.
    counts: Vec<usize>,
    ids: HashMap<(Task, Vec<NodeId>), NodeId>,
    /// The distinct settings met so far. The memos below use positions in it.
    settings: Vec<Settings>,
    formulas: HashMap<(FormulaId, usize, Detail), NodeId>,
    judged: HashMap<(FormulaId, FormulaId, usize, Detail), NodeId>,
    values: HashMap<(ValueId, usize), NodeId>,
    /// For each value, whether it is worth a node of its own.
    shared: Vec<bool>,
}

impl Planner {
    pub(crate) fn new(program: Arc<Program>, points: &Points) -> Self {
        let swept = points.swept();
        let mut planner = Self {
            shared: values::worth_sharing(&program, &swept),
            plan: Plan { symbols: Symbols::of(&program), program, nodes: Vec::new(), reads: Vec::new() },
            counts: points.counts(),
            swept,
            ids: HashMap::default(),
            settings: Vec::new(),
            formulas: HashMap::default(),
            judged: HashMap::default(),
            values: HashMap::default(),
        };
        for signal in 0..planner.plan.program.signals.len() {
            planner.node(Task::Signal(SignalId(signal)), Vec::new());
        }
        planner
    }

    pub(crate) fn program(&self) -> &Arc<Program> {
        &self.plan.program
    }

    pub(crate) fn finish(mut self) -> Plan {
        let Plan { program, nodes, reads, .. } = &mut self.plan;
        // Goals read signals from the source, and not through nodes.
        reads.resize(program.signals.len(), !program.scenarios.is_empty());
        for &input in
            nodes.iter().flat_map(|node| &node.inputs).filter(|&&input| input < program.signals.len())
        {
            reads[input] = true;
        }
        self.plan
    }

    /// The node that does `task` on `inputs`, added if it is new.
    fn node(&mut self, task: Task, inputs: Vec<NodeId>) -> NodeId {
        let Self { plan, ids, swept, .. } = self;
        *ids.entry((task, inputs)).or_insert_with_key(|(task, inputs)| {
            let own = task.params(&plan.program).into_iter().filter(|param| swept[param.0]);
            let inherited = inputs.iter().flat_map(|&input| plan.nodes[input].swept.iter().copied());
            let swept = own.chain(inherited).collect::<BTreeSet<_>>().into_iter().collect();
            plan.nodes.push(Node { task: task.clone(), inputs: inputs.clone(), swept });
            plan.nodes.len() - 1
        })
    }

    fn settings_id(&mut self, settings: &Settings) -> usize {
        self.settings.iter().position(|known| known == settings).unwrap_or_else(|| {
            self.settings.push(settings.clone());
            self.settings.len() - 1
        })
    }
}

impl Atom {
    fn values(self) -> Vec<ValueId> {
        match self {
            Self::Constant(_) => vec![],
            Self::Compare(_, a, b) | Self::Same(a, b) => vec![a, b],
            Self::NonZero(a) | Self::Known(a) | Self::Level(a) => vec![a],
        }
    }
}

impl Task {
    /// The window that it slides, with −1 if it looks ahead and 1 if it looks back. A fold slides none.
    pub(crate) fn window(&self) -> Option<(Bounds, i64)> {
        match *self {
            Self::Future(_, bounds, _) | Self::Until(bounds, ..) => Some((bounds, -1)),
            Self::Nested(..) => Some((nested::ENDLESS, -1)),
            // It waits to see whether an instant is the last.
            Self::History(History::Integral(_), _) => {
                Some((Bounds { from: Length::Nanos(0), to: Some(Length::Nanos(1)) }, -1))
            }
            Self::Past(_, bounds) | Self::Since(bounds, _) => Some((bounds, 1)),
            _ => None,
        }
    }

    /// The parameters that it reads itself.
    fn params(&self, program: &Program) -> Vec<ParamId> {
        let in_values = |roots: &[ValueId], leaves: &[ValueId]| {
            let param = |id| if let Value::Param(param) = program.terms[id] { Some(param) } else { None };
            values::reach(program, roots, |id| leaves.contains(&id)).into_iter().filter_map(param).collect()
        };
        match self {
            Self::Compute(value, leaves) => in_values(&[*value], leaves),
            Self::Test(atom, leaves, _) => in_values(&atom.values(), leaves),
            Self::Linear { sides, leaves, .. } => in_values(&[sides.0, sides.1], leaves),
            Self::History(_, Some(Length::Param(param)))
            | Self::Measure(_, Some(Length::Param(param)), _)
            | Self::Hold { init: Some(Value::Param(param)), .. }
            | Self::Threshold(Limit { param, .. })
            | Self::Pick(Limit { param, .. }) => vec![*param],
            Self::Future(_, bounds, _)
            | Self::Past(_, bounds)
            | Self::Until(bounds, ..)
            | Self::Since(bounds, _)
            | Self::FoldFronts(_, _, bounds, _)
            | Self::Fold(_, bounds, _) => [Some(bounds.from), bounds.to]
                .into_iter()
                .filter_map(|bound| if let Some(Length::Param(param)) = bound { Some(param) } else { None })
                .collect(),
            _ => Vec::new(),
        }
    }
}
