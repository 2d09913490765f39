//! One place in a tree of goals.

use std::rc::Rc;

use crate::goals::searches::Search;
use crate::goals::{Ending, Goal, Kind, Outcome, Role, State};

/// A goal at one place in a scenario.
pub(super) struct Node {
    pub(super) goal: Rc<Goal>,
    pub(super) role: Role,
    pub(super) parent: Option<usize>,
    /// Its position among its parent's children, or the number of its round.
    pub(super) position: usize,
    pub(super) children: Vec<usize>,
    /// The nodes under it are those from this one up to itself.
    pub(super) first: usize,
    pub(super) life: Life,
}

/// All that a goal forgets when a repeat starts it again.
pub(super) struct Life {
    pub(super) state: State,
    pub(super) start: i64,
    /// [`FOREVER`](crate::kernels::FOREVER) if it has none.
    pub(super) deadline: i64,
    /// Its instant on the agenda.
    pub(super) due: Option<i64>,
    /// While it is running, how it will end unless it is stopped first.
    pub(super) ending: Option<Ending>,
    /// A repeat has one while it waits to start a round afresh.
    pub(super) search: Option<Box<dyn Search>>,
    /// How many children or rounds have ended, and how many of those completed and failed.
    pub(super) ended: usize,
    pub(super) completed: usize,
    pub(super) failed: usize,
    pub(super) rounds: Vec<Outcome>,
}

impl Life {
    pub(super) const IDLE: Self = Self {
        state: State::Idle,
        start: 0,
        deadline: 0,
        due: None,
        ending: None,
        search: None,
        ended: 0,
        completed: 0,
        failed: 0,
        rounds: Vec::new(),
    };
}

impl Node {
    /// Appends a goal after those under it, and returns its number.
    pub(super) fn add(nodes: &mut Vec<Self>, goal: &Rc<Goal>, role: Role, position: usize) -> usize {
        let first = nodes.len();
        let goals = match &goal.kind {
            Kind::Complex { goals, .. } => goals.as_slice(),
            Kind::Repeat { goal, .. } => std::slice::from_ref(goal),
            _ => &[],
        };
        let children: Vec<_> =
            goals.iter().enumerate().map(|(i, goal)| Self::add(nodes, goal, role, i)).collect();
        let id = nodes.len();
        children.iter().for_each(|&child| nodes[child].parent = Some(id));
        nodes.push(Self {
            goal: goal.clone(),
            role,
            parent: None,
            position,
            children,
            first,
            life: Life::IDLE,
        });
        id
    }

    /// The story of a goal that is not running.
    pub(super) fn outcome(nodes: &[Self], id: usize) -> Outcome {
        let Self { goal, life, children, .. } = &nodes[id];
        let mut reached = life.search.as_ref().map_or(Vec::new(), |search| search.reached().to_vec());
        // A search that was stopped may have been ahead.
        reached.retain(|&time| life.ending.is_some_and(|ending| time <= ending.time));
        let children = match goal.kind {
            Kind::Repeat { .. } => life.rounds.clone(),
            _ => children.iter().map(|&child| Self::outcome(nodes, child)).collect(),
        };
        Outcome { label: goal.label, life: life.ending.map(|ending| (life.start, ending)), reached, children }
    }
}
