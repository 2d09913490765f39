//! The table of properties, goals and message rates that a terminal shows under a live run's events.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use tracegate_operators::scoreboard::Tally;

use crate::commands::watch::{Counts, Standings, Status, Traffic, Watch};
use crate::program::GoalId;
use crate::words::{counted, inert};
use crate::{State, Verdict};

const REFRESH: Duration = Duration::from_millis(500);

/// The most rows of goals, so that the table fits on a screen.
const MOST_GOALS: usize = 20;

/// What a row is about, its name, and how it stands.
type Row = (&'static str, String, String);

pub(super) struct LiveTable {
    /// Absent if there is no terminal to draw on.
    area: Option<ProgressBar>,
    /// When it was last drawn, and the traffic by then.
    drawn: (Instant, Traffic),
    standings: Standings,
}

impl LiveTable {
    pub(super) fn new() -> Self {
        let style =
            ProgressStyle::with_template("\n{elapsed_precise}  {msg}").expect("the template is valid");
        let area = io::stderr().is_terminal().then(|| ProgressBar::no_length().with_style(style));
        Self { area, drawn: (Instant::now(), Traffic::default()), standings: Standings::default() }
    }

    /// Draws it if that is due, and says how long it may be until the next call.
    pub(super) fn refresh(&mut self, run: &Watch) -> Duration {
        let Some(area) = &self.area else { return Duration::MAX };
        let since = self.drawn.0.elapsed();
        if since < REFRESH {
            return REFRESH - since;
        }
        let traffic = run.traffic();
        area.set_message(table(
            &run.status,
            &self.standings.revise(&run.status),
            &traffic,
            &self.drawn.1,
            since,
        ));
        self.drawn = (Instant::now(), traffic);
        REFRESH
    }

    /// Takes it off the screen while something else is printed.
    pub(super) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.area {
            Some(area) => area.suspend(print),
            None => print(),
        }
    }

    pub(super) fn remove(&mut self) {
        self.area.take().inspect(|area| area.finish_and_clear());
    }
}

fn table(status: &Status, tallies: &[Tally], traffic: &Traffic, before: &Traffic, since: Duration) -> String {
    let mut rows = Vec::<Row>::new();
    for (index, (name, messages)) in traffic.entities.iter().enumerate() {
        let rate =
            (messages - before.entities.get(index).map_or(0, |entity| entity.1)) as f64 / since.as_secs_f64();
        rows.push((
            "entity",
            inert(name),
            format!("{}, {}/s", counted(*messages, "message"), HumanCount(rate.round() as u64)),
        ));
    }
    let (of_properties, of_scenarios) = tallies.split_at(status.program.properties.len());
    for (property, tally) in status.program.properties.iter().zip(of_properties) {
        let standing = match tally.worst() {
            Some((Verdict::Violated, trace, Some(time))) => match &status.traces[trace].key {
                Some(key) => format!(
                    "VIOLATED by {}, soonest by {} at {time:.3} s",
                    counted(tally.counts[2], "key"),
                    inert(key)
                ),
                None => format!("VIOLATED at {time:.3} s"),
            },
            _ => "no violation so far".into(),
        };
        rows.push(("property", inert(&property.name), standing));
    }
    for (scenario, Tally { counts: [satisfied, open, violated], .. }) in
        status.program.scenarios.iter().zip(of_scenarios)
    {
        rows.push((
            "scenario",
            inert(&scenario.name),
            format!("{satisfied} satisfied, {violated} violated, {open} undecided"),
        ));
    }
    let limit = rows.len() + MOST_GOALS;
    for scenario in 0..status.program.scenarios.len() {
        for (root, goal) in status.roots(scenario).enumerate() {
            add_goal(status, (scenario, &[root]), goal, limit, &mut rows);
        }
    }
    let Counts { messages, dropped, late, .. } = traffic.counts;
    let keys = status.traces.iter().filter(|trace| trace.key.is_some()).count() as u64;
    let fleet = if keys > 0 { format!(", {}", counted(keys, "key")) } else { String::new() };
    let width = rows.iter().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0).min(40);
    let lines = rows.iter().map(|(kind, name, standing)| format!("\n{kind:8}  {name:width$}  {standing}"));
    format!(
        "{}, {dropped} dropped, {late} late{fleet}{}",
        counted(messages, "message"),
        lines.collect::<String>()
    )
}

fn add_goal(
    status: &Status,
    (scenario, path): (usize, &[usize]),
    id: GoalId,
    limit: usize,
    rows: &mut Vec<Row>,
) {
    if rows.len() >= limit {
        return;
    }
    let states: Vec<_> = status.traces.iter().map(|trace| trace.standing(scenario, path).state).collect();
    let tally = |state| match states.iter().filter(|&&each| each == state).count() {
        0 => None,
        _ if states.len() == 1 => Some(state.to_string()),
        count => Some(format!("{count} {state}")),
    };
    let tallies =
        [State::Failed, State::Completed, State::Running, State::Terminated, State::Idle].map(tally);
    let name = "  ".repeat(path.len() - 1) + &inert(&status.goal(id).name);
    rows.push(("goal", name, tallies.into_iter().flatten().collect::<Vec<_>>().join(", ")));
    for (step, &child) in status.goal(id).kind.children().iter().enumerate() {
        add_goal(status, (scenario, &[path, &[step]].concat()), child, limit, rows);
    }
}
