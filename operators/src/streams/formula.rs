//! The Boolean and temporal operators.

use std::collections::BTreeSet;
use std::ops::Not;

use timely::dataflow::StreamVec;
use timely::progress::Timestamp;

use super::apply;
use crate::dataflow::{Parts, keyed};
use crate::kernels::{Extreme, FOREVER, Interval, Intervals, Op, Steps};
use crate::{AtEnd, Robustness, Time, Truth, UntilMode, Window};

/// A truth and a robustness at every instant of every trace. `!` negates it, and a clone shares its
/// operator.
///
/// Windows include both their ends. An operator's cost for each sample does not depend on its
/// window, and it holds the steps within one window. A future operator answers once its window
/// has passed, which without an upper bound is at the end of the trace.
///
/// # Panics
///
/// If two operands do not come from the same [`Traces`](crate::Traces), or nested windows add up to
/// more than 100 years.
#[derive(Clone)]
pub struct Formula<'scope, T: Timestamp> {
    pub(super) parts: Parts<'scope, T>,
    /// The samples of all signals.
    pub(super) source: Parts<'scope, T>,
    pub(super) at_end: AtEnd,
    /// The sum of the windows along the deepest chain.
    pub(super) reach: i64,
    /// The same for future windows alone, if it has any. It is [`FOREVER`] if one is unbounded.
    pub(super) horizon: Option<i64>,
    /// The signals that it reads.
    pub(super) signals: BTreeSet<usize>,
}

/// A formula's value from an instant of a trace until its next change.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The trace.
    pub trace: u64,
    /// The instant.
    pub time: Time,
    /// The truth.
    pub truth: Truth,
    /// The robustness.
    pub robustness: Robustness,
}

impl<'scope, T: Timestamp> Formula<'scope, T> {
    /// `self && other`.
    pub fn and(self, other: Self) -> Self {
        self.then("And", Op::Connective(Extreme::Min), None, Some(other))
    }

    /// `self || other`.
    pub fn or(self, other: Self) -> Self {
        self.then("Or", Op::Connective(Extreme::Max), None, Some(other))
    }

    /// `self -> other`.
    pub fn implies(self, other: Self) -> Self {
        (!self).or(other)
    }

    /// `G[a,b] self`: at every instant from t+a to t+b.
    pub fn always(self, window: Window) -> Self {
        let op = Op::Future(Extreme::Min, window, self.at_end);
        self.then("Always", op, Some(window), None)
    }

    /// `F[a,b] self`: at some instant from t+a to t+b.
    pub fn eventually(self, window: Window) -> Self {
        let op = Op::Future(Extreme::Max, window, self.at_end);
        self.then("Eventually", op, Some(window), None)
    }

    /// `H[a,b] self`: at every instant from t−b to t−a, since its signals began.
    pub fn historically(self, window: Window) -> Self {
        self.then("Historically", Op::Past(Extreme::Min, window), Some(window), None)
    }

    /// `O[a,b] self`: at some instant from t−b to t−a, since its signals began.
    pub fn once(self, window: Window) -> Self {
        self.then("Once", Op::Past(Extreme::Max, window), Some(window), None)
    }

    /// `self U[a,b] other`: `other` at some instant from t+a to t+b, and `self` from t until then.
    pub fn until(self, window: Window, other: Self, mode: UntilMode) -> Self {
        let op = Op::Until(window, mode, self.at_end);
        self.then("Until", op, Some(window), Some(other))
    }

    /// `self W[a,b] other`: as [`until`](Self::until), or else `self` from t to t+b.
    pub fn unless(self, window: Window, other: Self, mode: UntilMode) -> Self {
        self.clone().until(window, other, mode).or(self.always(Window::of_nanos(0, window.to)))
    }

    /// `self S[a,b] other`: `other` at some instant from t−b to t−a, and `self` from then until t.
    pub fn since(self, window: Window, other: Self, mode: UntilMode) -> Self {
        self.then("Since", Op::Since(window, mode), Some(window), Some(other))
    }

    /// Its value at each trace's first instant, and each change up to the last, as they become final.
    /// A trace's changes come in order, on the worker that has it.
    pub fn changes(self) -> StreamVec<'scope, T, Change> {
        let begin = |_: &_| (Intervals::default(), Steps::<Interval>::default(), None);
        keyed("Changes", vec![self.parts], begin, |(intervals, steps, given), parts, out| {
            let round = &parts[0].round;
            intervals.step(&parts[0].lanes[0].settled, steps);
            // A past operator may be ahead of the trace, which could still end before that.
            let count = steps.times.partition_point(|&time| time <= round.clock.now);
            for (time, value) in steps.times.drain(..count).zip(steps.values.drain(..count)) {
                if given.replace(value) != Some(value) {
                    let time = Time::from_nanos(round.origin + time);
                    out.push(Change {
                        trace: round.key,
                        time,
                        truth: value.truth(),
                        robustness: value.robustness(),
                    });
                }
            }
        })
    }

    fn then(self, name: &str, op: Op, window: Option<Window>, other: Option<Self>) -> Self {
        let reach = self.reach.max(other.as_ref().map_or(0, |it| it.reach))
            + window.map_or(0, |it| it.to.unwrap_or(it.from));
        assert!(reach <= Time::LONGEST.nanos(), "the nested windows add up to more than 100 years");
        let mut horizon = self.horizon.max(other.as_ref().and_then(|it| it.horizon));
        if let Op::Future(_, window, _) | Op::Until(window, ..) = op {
            horizon = Some(horizon.unwrap_or(0).saturating_add(window.to.unwrap_or(FOREVER)));
        }
        let mut signals = self.signals;
        signals.extend(other.iter().flat_map(|it| &it.signals));
        let inputs = [self.parts].into_iter().chain(other.map(|it| it.parts)).map(|parts| (parts, 0));
        Self {
            parts: apply(name, op, inputs.collect()),
            source: self.source,
            at_end: self.at_end,
            reach,
            horizon,
            signals,
        }
    }
}

impl<T: Timestamp> Not for Formula<'_, T> {
    type Output = Self;

    fn not(self) -> Self {
        self.then("Not", Op::Not, None, None)
    }
}
