//! Kernels as timely operators.
//!
//! This module serves the `tracegate` crate, which is released together with this one. It is no
//! part of the stable interface.
//!
//! The timely timestamp is only an epoch; signal time is in the data. Input comes in *rounds*, each
//! a piece of one trace. Every operator gives exactly one [`Part`] for each round, in the order of
//! the rounds, so an operator with several inputs pairs their parts by position and never waits for
//! a frontier. A trace stays on one worker. Within a part, a *lane* is one value of the parameters
//! that the operator reads.

mod epochs;
mod keyed;
mod lanes;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub use epochs::by_epoch;
pub use keyed::{keyed, keyed_parts};
pub use lanes::{Lane, closing_lanes, lanes, weighed_lanes};
use timely::dataflow::StreamVec;

use crate::kernels::{Chunk, Clock, Patch};

/// One piece of one trace, on its way through the dataflow.
#[derive(Clone, Debug)]
pub struct Round {
    /// Tells this trace's state from that of the others on the worker.
    pub key: u64,
    /// The parameter points at which the trace is evaluated.
    pub points: Range<usize>,
    /// If the trace is a slice of a longer one: the first and last instants that are judged in it.
    /// Until the clock has passed the last, a later round may move it on.
    pub interior: Option<(i64, i64)>,
    /// The interiors of slices that were judged elsewhere, each before any row of its slice.
    pub skips: Vec<Rc<Skip>>,
    /// The trace's first instant on its own clock.
    pub origin: i64,
    /// How far the trace has come. A closed clock ends the key.
    pub clock: Clock,
    /// The names of the signals in the source's lanes. Later rounds may add to them.
    pub signals: Rc<[String]>,
    /// In the last round: the trace's texts, by [`Symbol`](crate::kernels::Symbol).
    pub texts: Vec<String>,
    /// In the last round: the instants of each signal's first few samples.
    pub firsts: Vec<Vec<i64>>,
}

impl Round {
    /// The clock of a last round that asks for no results. Operators only drop the trace's state,
    /// which needs no memory, as closing it may.
    pub const ABANDONED: Clock = Clock { now: i64::MIN, closed: true };
}

/// What was found in the interior of a slice, for the readers of some formulas.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Skip {
    /// The instant from which the patches count, on the trace's own clock.
    pub origin: i64,
    /// By reader and lane: what stands in for the lower and the upper bound.
    pub patches: Vec<Vec<[Patch; 2]>>,
    /// By reader: the violations that its patch does not show.
    pub unlisted: Vec<u64>,
    /// For each signal that a scenario watches.
    pub unseen: Vec<crate::goals::Unseen>,
}

/// What one operator gives in one round.
#[derive(Clone, Debug)]
pub struct Part {
    /// The round, which all its parts share.
    pub round: Rc<Round>,
    /// A chunk for each lane. An operator that changes nothing passes its input's on.
    pub lanes: Rc<[Arc<Chunk>]>,
}

/// The output of an operator.
pub type Parts<'scope, T> = StreamVec<'scope, T, Part>;
