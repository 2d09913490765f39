//! A goal over formulas and signals.

use timely::progress::Timestamp;

use crate::goals::{Algorithm, Strategy, Tag};
use crate::{Formula, Signal, Time};

/// Something to achieve or avoid, as a goal of a spec file is. Its name comes back in its results.
///
/// Each constructor takes what its type of goal needs, and the other methods set what is optional.
/// One that does not belong to the type is an error from [`Traces::judge`](crate::Traces::judge).
/// Only [`Goal::stl`] takes a formula with a future operator.
#[derive(Clone)]
#[must_use]
pub struct Goal<'scope, T: Timestamp> {
    pub(super) name: String,
    pub(super) want: Want<'scope, T>,
    pub(super) options: Options,
}

#[derive(Clone)]
pub(super) enum Want<'scope, T: Timestamp> {
    Condition(Formula<'scope, T>),
    Change(Vec<usize>),
    Waypoints(Vec<Formula<'scope, T>>),
    Stream(Vec<Formula<'scope, T>>, Strategy),
    Stl(Formula<'scope, T>),
    Rate { signals: Vec<usize>, interval: Time, tolerance: Time },
    Latency { trigger: Formula<'scope, T>, response: Formula<'scope, T>, max_latency: Time },
    Deadline { when: Formula<'scope, T>, by: Time },
    Complex(Vec<Goal<'scope, T>>, Algorithm),
    Repeat(Box<Goal<'scope, T>>, usize),
}

/// What has been set. Each is taken out as it is used, so that what remains does not belong.
#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub(super) max_duration: Option<Time>,
    pub(super) min_duration: Option<Time>,
    pub(super) for_duration: Option<Time>,
    pub(super) tag: Option<Tag>,
    pub(super) x: Option<usize>,
    pub(super) jitter: Option<Time>,
    pub(super) window: Option<usize>,
    pub(super) after: Option<Time>,
    pub(super) fresh: bool,
}

impl Options {
    /// The method behind one that remains.
    pub(super) fn remaining(&self) -> Option<&'static str> {
        let set = [
            ("for_duration", self.for_duration.is_some()),
            ("tag", self.tag.is_some()),
            ("x", self.x.is_some()),
            ("jitter", self.jitter.is_some()),
            ("window", self.window.is_some()),
            ("after", self.after.is_some()),
            ("fresh", self.fresh),
        ];
        set.into_iter().find_map(|(method, is_set)| is_set.then_some(method))
    }
}

impl<'scope, T: Timestamp> Goal<'scope, T> {
    fn new(name: &str, want: Want<'scope, T>) -> Self {
        Self { name: name.to_owned(), want, options: Options::default() }
    }

    /// The formula becomes true, or does what [`tag`](Self::tag) says.
    pub fn condition(name: &str, when: Formula<'scope, T>) -> Self {
        Self::new(name, Want::Condition(when))
    }

    /// Any of the signals with these numbers changes.
    pub fn change(name: &str, signals: impl IntoIterator<Item = usize>) -> Self {
        Self::new(name, Want::Change(signals.into_iter().collect()))
    }

    /// Each formula is true in turn.
    pub fn waypoints(name: &str, points: impl IntoIterator<Item = Formula<'scope, T>>) -> Self {
        Self::new(name, Want::Waypoints(points.into_iter().collect()))
    }

    /// The signal takes the listed values, as many as the strategy wants.
    pub fn stream(
        name: &str,
        signal: Signal<'scope, T>,
        values: impl IntoIterator<Item = f64>,
        strategy: Strategy,
    ) -> Self {
        // A value that is listed twice must be one condition.
        let (mut listed, mut matches) = (Vec::new(), Vec::<Formula<_>>::new());
        for value in values {
            let earlier = listed.iter().position(|&other| other == value);
            matches.push(earlier.map_or_else(|| signal.clone().equal(value), |at| matches[at].clone()));
            listed.push(value);
        }
        Self::new(name, Want::Stream(matches, strategy))
    }

    /// A formula with finite future windows is true at the goal's start. It ends once they have passed.
    pub fn stl(name: &str, formula: Formula<'scope, T>) -> Self {
        Self::new(name, Want::Stl(formula))
    }

    /// Messages have a mean spacing within `tolerance` of `interval`. A message is an instant at which
    /// any of the signals with these numbers has a sample.
    pub fn rate(
        name: &str,
        signals: impl IntoIterator<Item = usize>,
        interval: Time,
        tolerance: Time,
    ) -> Self {
        Self::new(name, Want::Rate { signals: signals.into_iter().collect(), interval, tolerance })
    }

    /// The response is true within `max_latency` of the trigger's first being true.
    pub fn latency(
        name: &str,
        trigger: Formula<'scope, T>,
        response: Formula<'scope, T>,
        max_latency: Time,
    ) -> Self {
        Self::new(name, Want::Latency { trigger, response, max_latency })
    }

    /// The formula is true by an instant on the trace's own clock.
    pub fn deadline(name: &str, when: Formula<'scope, T>, by: Time) -> Self {
        Self::new(name, Want::Deadline { when, by })
    }

    /// The goals complete, as many as the algorithm wants.
    pub fn complex(name: &str, goals: impl IntoIterator<Item = Self>, algorithm: Algorithm) -> Self {
        Self::new(name, Want::Complex(goals.into_iter().collect(), algorithm))
    }

    /// The goal completes so many times in a row.
    pub fn repeat(name: &str, goal: Self, times: usize) -> Self {
        Self::new(name, Want::Repeat(Box::new(goal), times))
    }

    /// How long it has. Zero, the default, means no limit.
    pub fn max_duration(mut self, duration: Time) -> Self {
        self.options.max_duration = Some(duration);
        self
    }

    /// It fails if it completes sooner than this.
    pub fn min_duration(mut self, duration: Time) -> Self {
        self.options.min_duration = Some(duration);
        self
    }

    /// How long a [`condition`](Self::condition) must last, or the quiet after a [`change`](Self::change).
    pub fn for_duration(mut self, duration: Time) -> Self {
        self.options.for_duration = Some(duration);
        self
    }

    /// What a [`condition`](Self::condition) goal wants of its formula.
    pub fn tag(mut self, tag: Tag) -> Self {
        self.options.tag = Some(tag);
        self
    }

    /// The count that a strategy or an algorithm `ExactlyX` or `ExactlyXOrdered` wants.
    pub fn x(mut self, count: usize) -> Self {
        self.options.x = Some(count);
        self
    }

    /// The greatest standard deviation of a [`rate`](Self::rate)'s spacing.
    pub fn jitter(mut self, jitter: Time) -> Self {
        self.options.jitter = Some(jitter);
        self
    }

    /// How many messages a [`rate`](Self::rate) is judged on. By default 20.
    pub fn window(mut self, messages: usize) -> Self {
        self.options.window = Some(messages);
        self
    }

    /// A [`deadline`](Self::deadline)'s earliest instant, on the trace's own clock.
    pub fn after(mut self, time: Time) -> Self {
        self.options.after = Some(time);
        self
    }

    /// Makes a [`repeat`](Self::repeat) wait, between rounds, for its goal's condition to stop being true.
    pub fn fresh(mut self) -> Self {
        self.options.fresh = true;
        self
    }
}
