//! The table of message rates, checks, goals and ids that a terminal shows under a live run's events.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::commands::watch::view::{Condition, Overview, Row, Selection};
use crate::commands::watch::{Counts, Status, Traffic, Watch};
use crate::program::GoalId;
use crate::words::{counted, grouped, inert};
use crate::{State, Verdict};

const REFRESH: Duration = Duration::from_millis(500);
/// The most lines of goals.
const MOST_GOALS: usize = 20;
/// The lines of the screen that are left to the events, and the fewest that the ids get.
const SPARE_LINES: usize = 6;
const FEWEST_IDS: usize = 4;

/// What a line is about, its name, and how it stands.
type Line = (&'static str, String, String);

pub(super) struct LiveTable {
    /// Absent if there is no terminal to draw on.
    area: Option<ProgressBar>,
    drawn: Instant,
    /// The traffic that was shown last, and the messages a second of each entity.
    traffic: Option<Traffic>,
    rates: Vec<u64>,
}

impl LiveTable {
    pub(super) fn new() -> Self {
        let style =
            ProgressStyle::with_template("\n{elapsed_precise}  {msg}").expect("the template is valid");
        let area = io::stderr().is_terminal().then(|| ProgressBar::no_length().with_style(style));
        Self { area, drawn: Instant::now(), traffic: None, rates: Vec::new() }
    }

    /// Draws it if that is due, and says how long it may be until the next call.
    pub(super) fn refresh(&mut self, run: &Watch) -> Duration {
        let since = self.drawn.elapsed();
        if self.area.is_none() {
            return Duration::MAX;
        } else if since < REFRESH {
            return REFRESH - since;
        }
        let (height, width) = console::Term::stderr().size();
        let overview = run.shared.overview(Selection { places: 0..height.into(), ..Selection::default() });
        self.measure(&overview.traffic);
        let table = table(&overview, &self.rates, run.shared.look(|status, _| goals(status)), height.into());
        let lines =
            table.lines().map(|line| console::truncate_str(line, usize::from(width).saturating_sub(1), "…"));
        self.area
            .iter()
            .zip([Vec::from_iter(lines).join("\n")])
            .for_each(|(area, text)| area.set_message(text));
        self.drawn = Instant::now();
        REFRESH
    }

    fn measure(&mut self, traffic: &Traffic) {
        if let Some(before) =
            self.traffic.replace(traffic.clone()).filter(|before| before.taken < traffic.taken)
        {
            let seconds = (traffic.taken.0 - before.taken.0).as_secs_f64();
            let rate = |(name, messages): &(String, u64)| {
                let earlier = before
                    .entities
                    .iter()
                    .find(|entity| entity.0 == *name)
                    .map_or(*messages, |entity| entity.1);
                (messages.saturating_sub(earlier) as f64 / seconds).round() as u64
            };
            self.rates = traffic.entities.iter().map(rate).collect();
        }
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

fn table(overview: &Overview, rates: &[u64], mut goals: Vec<Line>, height: usize) -> String {
    let mut lines = Vec::<Line>::new();
    for (index, (name, messages)) in overview.traffic.entities.iter().enumerate() {
        let rate = HumanCount(rates.get(index).copied().unwrap_or(0));
        let is_silent = overview.traffic.silent.iter().any(|sender| sender.entity() == Some(name));
        let silent = if is_silent { ", SILENT" } else { "" };
        lines.push(("entity", inert(name), format!("{}, {rate}/s{silent}", counted(*messages, "message"))));
    }
    for (check, standing) in overview.standings.iter().enumerate() {
        let is_property = check < overview.program.properties.len();
        let alarm = if is_property && standing.violated > 0 { "VIOLATED: " } else { "" };
        lines.push((
            if is_property { "property" } else { "scenario" },
            inert(&standing.name),
            format!("{alarm}{}", overview.tally(check)),
        ));
    }
    let is_fleet = overview.rows.iter().any(|row| row.key.is_some());
    let room = height.saturating_sub(lines.len() + SPARE_LINES);
    if is_fleet {
        // Each id's line names its running goals, so the ids come first.
        goals.truncate(room.saturating_sub(overview.matches.max(FEWEST_IDS)));
    }
    let (room, mut fleet) = (room.saturating_sub(goals.len()).max(FEWEST_IDS), String::new());
    lines.append(&mut goals);
    if is_fleet {
        let shown = if overview.matches > room { room - 1 } else { room };
        lines.extend(overview.rows.iter().take(shown).map(|row| id(overview, row)));
        lines.extend(
            (overview.matches > shown)
                .then(|| ("id", "…".into(), format!("{} more", grouped((overview.matches - shown) as u64)))),
        );
        let conditions = Condition::ALL.iter().zip(overview.conditions).filter(|&(_, count)| count > 0);
        let conditions =
            Vec::from_iter(conditions.map(|(it, count)| format!("{} {}", grouped(count as u64), it.word())));
        fleet = format!("; {}", conditions.join(", "));
    }

    let Counts { messages, dropped, late, .. } = overview.traffic.counts;
    let trouble = overview.trouble().map_or(String::new(), |trouble| format!("; {}", inert(&trouble)));
    let width = lines.iter().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0).min(40);
    let lines = lines.iter().map(|(kind, name, standing)| format!("\n{kind:8}  {name:width$}  {standing}"));
    format!(
        "{}, {dropped} dropped, {late} late{trouble}{fleet}{}",
        counted(messages, "message"),
        lines.collect::<String>()
    )
}

fn id(overview: &Overview, row: &Row) -> Line {
    let violated =
        overview.standings.iter().zip(&row.checks).filter(|(_, cell)| cell.verdict == Verdict::Violated);
    let violated = violated.map(|(check, cell)| match (inert(&check.name), cell.violations) {
        (name, _) if !cell.is_raised => format!("{name} cleared"),
        (name, times @ 2..) => format!("{name} violated {} times", grouped(times)),
        (name, _) => format!("{name} violated"),
    });
    let running = row.goals.iter().filter(|goal| goal.state == State::Running);
    let running = running.map(|goal| format!("{} running", inert(&overview.program.goals[goal.id.0].name)));
    let word = if row.condition < Condition::Cleared {
        row.condition.word().to_uppercase()
    } else {
        row.condition.word().into()
    };
    let details = Vec::from_iter(violated.chain(running)).join(", ");
    ("id", inert(row.key.as_deref().unwrap_or("")), format!("{word:8}  {:11}  {details}", overview.ago(row)))
}

fn goals(status: &Status) -> Vec<Line> {
    let mut lines = Vec::new();
    for scenario in 0..status.program.scenarios.len() {
        for (root, goal) in status.roots(scenario).enumerate() {
            add_goal(status, (scenario, &[root]), goal, &mut lines);
        }
    }
    lines
}

fn add_goal(status: &Status, (scenario, path): (usize, &[usize]), id: GoalId, lines: &mut Vec<Line>) {
    if lines.len() >= MOST_GOALS {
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
    lines.push(("goal", name, tallies.into_iter().flatten().collect::<Vec<_>>().join(", ")));
    for (step, &child) in status.goal(id).kind.children().iter().enumerate() {
        add_goal(status, (scenario, &[path, &[step]].concat()), child, lines);
    }
}
