//! Goals and scenarios, judged on each trace by the operator that the `tracegate` command uses.

mod goal;
mod results;
mod scenario;
mod setup;

pub use goal::Goal;
pub use results::{GoalChange, GoalResult, ScenarioResult};
pub use scenario::Scenario;
pub use setup::ScenarioError;
use timely::dataflow::StreamVec;
use timely::progress::Timestamp;

use self::results::Names;
use super::Traces;
use crate::dataflow::Round;
use crate::goals::{self, Event};

impl<'scope, T: Timestamp> Traces<'scope, T> {
    /// Runs the scenarios on each trace, from its first instant, and gives each result once it is
    /// certain. That is as the scenario ends, unless a pass must wait for a signal's first value.
    ///
    /// It adds one operator, however many goals there are. For each trace that holds the goals'
    /// states, and the changes of truth within the windows of any [`Goal::stl`].
    ///
    /// ```
    /// use tracegate_operators::timely::dataflow::operators::capture::{Capture, Extract};
    /// use tracegate_operators::timely::dataflow::operators::vec::{Map, ToStream};
    /// use tracegate_operators::{Event, Goal, IntoTraces, Scenario, Time, Verdict, timely};
    ///
    /// let results = timely::example(|scope| {
    ///     let heights = [(0, 0.0), (4, 12.0), (30, 0.0)];
    ///     let events = heights.map(|(time, height)| Event::sample(7, 0, Time::from_secs(time), height));
    ///     let traces = events.to_stream(scope).traces(1);
    ///
    ///     let climb = Goal::condition("climb", traces.signal(0).greater(10.0)).max_duration(Time::from_secs(5));
    ///     let land = Goal::condition("land", traces.signal(0).less(0.1));
    ///     let results = traces.judge(&[Scenario::sequential("hop", [climb, land])]).unwrap();
    ///     results.map(|result| (result.verdict, result.goals[1].start, result.goals[1].end)).capture()
    /// });
    /// let [start, end] = [4, 30].map(|time| Some(Time::from_secs(time)));
    /// assert_eq!(results.extract()[0].1, [(Verdict::Satisfied, start, end)]);
    /// ```
    ///
    /// # Errors
    ///
    /// If a goal or a scenario has no meaning, or is past a limit.
    ///
    /// # Panics
    ///
    /// If a goal's formulas do not come from these traces.
    pub fn judge(
        &self,
        scenarios: &[Scenario<'scope, T>],
    ) -> Result<StreamVec<'scope, T, ScenarioResult>, ScenarioError> {
        self.run(scenarios, false, |names, round, scenario, event| match event {
            Event::Judged(judgement) => Some(names.result(round, scenario, &judgement)),
            _ => None,
        })
    }

    /// As [`judge`](Self::judge), but gives the start and the end of every goal, once it is certain.
    /// Those of one scenario on one trace come in the order of time.
    ///
    /// # Errors
    ///
    /// If a goal or a scenario has no meaning, or is past a limit.
    pub fn goal_changes(
        &self,
        scenarios: &[Scenario<'scope, T>],
    ) -> Result<StreamVec<'scope, T, GoalChange>, ScenarioError> {
        self.run(scenarios, true, |names, round, scenario, event| match event {
            Event::Changed(change) => Some(names.change(round, scenario, &change)),
            _ => None,
        })
    }

    fn run<D: 'static>(
        &self,
        scenarios: &[Scenario<'scope, T>],
        with_changes: bool,
        tell: fn(&Names, &Round, usize, Event) -> Option<D>,
    ) -> Result<StreamVec<'scope, T, D>, ScenarioError> {
        let (inputs, mut setup, names) = setup::of(self, scenarios)?;
        setup.with_changes = with_changes;
        let begin = move |round: &Round| (setup::for_trace(&setup, round.origin), ());
        Ok(goals::judge(inputs, begin, move |(), round, events, out| {
            out.extend(events.into_iter().filter_map(|(at, event)| tell(&names, round, at, event)));
        }))
    }
}
