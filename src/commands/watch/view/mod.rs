//! How a run stands at this moment: for a terminal, a browser, a script and Prometheus.

mod json;
mod metrics;
mod page;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use page::PAGE_ROWS;

use super::standing::marks::Sender;
use super::status::{Episode, Status, TraceStatus};
use super::traffic::Traffic;
use super::{Shared, Standing, lock};
use crate::program::{GoalId, Program};
use crate::words::{counted, grouped, rounded};
use crate::{State, Time, Verdict};

/// A run that is this far behind its messages is not well.
const LONGEST_LAG: Duration = Duration::from_secs(30);
/// The most goals that are listed for a trace.
const MOST_GOALS: usize = 200;

/// How an id is doing, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    /// A violation has not been cleared, or a scenario is violated.
    Violated,
    /// It is expected, and has never been heard.
    Missing,
    Silent,
    /// Its violations are over.
    Cleared,
    Fine,
    /// It has been forgotten.
    Gone,
}

impl Condition {
    pub(crate) const ALL: [Self; 6] =
        [Self::Violated, Self::Missing, Self::Silent, Self::Cleared, Self::Fine, Self::Gone];

    pub(crate) fn word(self) -> &'static str {
        ["violated", "missing", "silent", "cleared", "ok", "gone"][self as usize]
    }
}

/// One trace, or an id that has none.
pub(crate) struct Row {
    pub(crate) key: Option<String>,
    pub(crate) condition: Condition,
    pub(crate) is_silent: bool,
    pub(crate) heard: Option<i64>,
    origin: i64,
    /// The properties, and then the scenarios. There are none if it is missing.
    pub(crate) checks: Vec<Cell>,
    pub(crate) goals: Vec<GoalLine>,
    /// The latest first, each with the position of its property.
    violations: Vec<(usize, Episode)>,
}

/// One check on one trace.
pub(crate) struct Cell {
    pub(crate) verdict: Verdict,
    pub(crate) is_raised: bool,
    pub(crate) violations: u64,
    margin: Option<f64>,
    is_withheld: bool,
}

pub(crate) struct GoalLine {
    scenario: usize,
    pub(crate) id: GoalId,
    pub(crate) depth: usize,
    pub(crate) state: State,
}

/// Which rows are wanted.
#[derive(Clone, Default)]
pub(crate) struct Selection {
    /// A part of their ids.
    pub(crate) text: String,
    /// Their places among those, from the worst.
    pub(crate) places: Range<usize>,
}

pub(crate) struct Overview {
    pub(crate) program: Arc<Program>,
    pub(crate) traffic: Traffic,
    pub(crate) is_catching_up: bool,
    /// The properties, and then the scenarios.
    pub(crate) standings: Vec<Standing>,
    /// The number of ids in each condition.
    pub(crate) conditions: [usize; 6],
    /// The ids that are silent, whatever else they are.
    silent: usize,
    selection: Selection,
    /// How many rows have the selection's text.
    pub(crate) matches: usize,
    pub(crate) rows: Vec<Row>,
}

impl Shared {
    /// The workers wait while `look` does.
    pub(crate) fn look<T>(&self, look: impl FnOnce(&Status, bool) -> T) -> T {
        let board = lock(&self.board).clone();
        let board = lock(&board);
        look(&board.status, board.is_catching_up())
    }

    pub(crate) fn overview(&self, selection: Selection) -> Overview {
        let traffic = lock(&self.traffic).clone();
        self.look(|status, is_catching_up| Overview::new(status, traffic, is_catching_up, selection))
    }
}

fn condition(trace: &TraceStatus, is_silent: bool) -> Condition {
    let has_failed = trace.scenarios.iter().any(|scenario| scenario.verdict() == Verdict::Violated);
    match () {
        _ if trace.is_closed => Condition::Gone,
        _ if has_failed || trace.properties.iter().any(|it| it.is_raised()) => Condition::Violated,
        _ if is_silent => Condition::Silent,
        _ if trace.properties.iter().any(|it| it.violations > 0) => Condition::Cleared,
        _ => Condition::Fine,
    }
}

impl Overview {
    fn new(status: &Status, traffic: Traffic, is_catching_up: bool, selection: Selection) -> Self {
        let keys = traffic
            .silent
            .iter()
            .filter_map(|it| if let Sender::Key(key) = it { Some(&**key) } else { None });
        let silent = foldhash::HashSet::from_iter(keys);
        let is_silent =
            |key: Option<&str>| key.map_or(!traffic.silent.is_empty(), |key| silent.contains(key));
        let mut missing = foldhash::HashSet::from_iter(traffic.expected.iter().map(String::as_str));
        let traces = Vec::from_iter(status.all_traces());
        let mut ranks = Vec::from_iter(traces.iter().enumerate().map(|(number, trace)| {
            let (key, violations) =
                (trace.key.as_deref(), trace.properties.iter().map(|it| it.violations).sum::<u64>());
            key.into_iter().for_each(|key| _ = missing.remove(key));
            (condition(trace, is_silent(key)), Reverse(violations), key, Some(number))
        }));
        ranks.extend(missing.iter().map(|&key| (Condition::Missing, Reverse(0), Some(key), None)));
        let mut conditions = [0; 6];
        ranks.iter().for_each(|rank| conditions[rank.0 as usize] += 1);

        ranks.retain(|rank| rank.2.unwrap_or("").contains(&selection.text));
        let matches = ranks.len();
        if selection.places.end < matches {
            ranks.select_nth_unstable(selection.places.end);
            ranks.truncate(selection.places.end);
        }
        ranks.sort_unstable();
        let rows = ranks.into_iter().skip(selection.places.start).map(|(condition, _, key, number)| {
            let (heard, origin, checks, goals, violations) = Default::default();
            let row = Row {
                key: key.map(String::from),
                condition,
                is_silent: is_silent(key),
                heard,
                origin,
                checks,
                goals,
                violations,
            };
            number.into_iter().fold(row, |row, number| row.fill(status, traces[number]))
        });
        let (rows, silent, mut standings) = (rows.collect(), silent.len(), status.standings());
        standings
            .iter_mut()
            .for_each(|standing| standing.undecided += conditions[Condition::Missing as usize] as u64);
        Self {
            program: status.program.clone(),
            is_catching_up,
            standings,
            conditions,
            silent,
            selection,
            matches,
            rows,
            traffic,
        }
    }

    /// The present instant, on the clock of arrival.
    fn now(&self) -> i64 {
        self.traffic.taken.1 + self.traffic.taken.0.elapsed().as_nanos() as i64
    }

    /// How long messages wait to be judged. A run that is held up shows no new traffic, so that counts too.
    pub(crate) fn lag(&self) -> Duration {
        self.traffic.lag.max(self.traffic.taken.0.elapsed().saturating_sub(self.traffic.period))
    }

    /// Why messages are not being judged as they come, if they are not.
    pub(crate) fn trouble(&self) -> Option<String> {
        match self.traffic.down.first() {
            _ if self.is_catching_up => Some("catching up with the recording".into()),
            Some(broker) => Some(format!("broker `{broker}` is in an outage")),
            None => {
                (self.lag() > LONGEST_LAG).then(|| format!("{} s behind its messages", self.lag().as_secs()))
            }
        }
    }

    /// When a row was last heard, for people.
    pub(crate) fn ago(&self, row: &Row) -> String {
        match row.heard.map(|heard| (self.now() - heard).max(0) / 1_000_000_000) {
            None => "never".into(),
            Some(0) => "now".into(),
            Some(seconds @ ..120) => format!("{seconds} s ago"),
            Some(seconds @ ..7200) => format!("{} min ago", seconds / 60),
            Some(seconds @ ..172_800) => format!("{} h ago", seconds / 3600),
            Some(seconds) => format!("{} d ago", seconds / 86_400),
        }
    }

    /// How a check stands over all the traces, for people.
    pub(crate) fn tally(&self, check: usize) -> String {
        let Standing { satisfied, violated, undecided, raised, violations, margin, .. } =
            self.standings[check];
        let margin = margin.map_or(String::new(), |margin| format!("; least margin {}", rounded(margin)));
        let is_one = satisfied + violated + undecided == 1 && self.rows.iter().all(|row| row.key.is_none());
        match violations {
            _ if check >= self.program.properties.len() => {
                let [satisfied, violated, undecided] = [satisfied, violated, undecided].map(grouped);
                format!("{satisfied} satisfied, {violated} violated, {undecided} undecided")
            }
            0 if violated == 0 => format!("no violation so far{margin}"),
            _ if is_one => format!(
                "{}{}{margin}",
                counted(violations, "violation"),
                if raised > 0 { ", not cleared" } else { "" }
            ),
            _ => format!(
                "{} by {}, {raised} not cleared{margin}",
                counted(violations, "violation"),
                counted(violated, "id")
            ),
        }
    }
}

impl Row {
    fn fill(mut self, status: &Status, trace: &TraceStatus) -> Self {
        (self.heard, self.origin) = (trace.heard, trace.origin);
        for (position, property) in trace.properties.iter().enumerate() {
            let (verdict, is_raised) = (property.verdict(), property.is_raised());
            self.checks.push(Cell {
                verdict,
                is_raised,
                violations: property.violations,
                margin: property.margin,
                is_withheld: false,
            });
            self.violations.extend(property.recent.iter().map(|episode| (position, episode.clone())));
        }
        self.violations.sort_by_key(|(_, episode)| Reverse(episode.start));
        for (position, scenario) in trace.scenarios.iter().enumerate() {
            let (verdict, is_withheld) = (scenario.verdict(), scenario.is_withheld);
            self.checks.push(Cell {
                verdict,
                is_raised: verdict == Verdict::Violated,
                violations: 0,
                margin: None,
                is_withheld,
            });
            let mut pending =
                Vec::from_iter(status.roots(position).enumerate().map(|(root, id)| (id, vec![root])));
            pending.reverse();
            while let Some((id, path)) = pending.pop().filter(|_| self.goals.len() < MOST_GOALS) {
                let state = trace.standing(position, &path).state;
                self.goals.push(GoalLine { scenario: position, id, depth: path.len() - 1, state });
                let children = status.goal(id).kind.children().iter().enumerate().rev();
                pending.extend(children.map(|(step, &child)| (child, [&path[..], &[step]].concat())));
            }
        }
        self
    }

    /// An instant of its trace, on the run's clock.
    fn at(&self, time: Time) -> Time {
        Time::from_nanos(self.origin.saturating_add(time.nanos()))
    }
}

/// A run that goes on has not found a check inconclusive: it has yet to decide it.
fn word(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Inconclusive { "undecided" } else { verdict.word() }
}
