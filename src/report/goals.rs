//! The goal tree of the text report.

use std::fmt;

use tracegate_operators::Verdict;
use tracegate_operators::goals::State;

use super::checks::about;
use crate::program::{Notebook, Section};
use crate::words::{counted, inert, styled};
use crate::{GoalResult, ScenarioResult};

/// Of a repeat's rounds, so many are shown, and so many more that did not complete.
const MOST_ROUNDS: usize = 3;
const MOST_WAYPOINTS: usize = 10;
/// A longer name pushes the rest of its line to the right.
const WIDEST_NAME: usize = 40;

enum Line<'a> {
    Goal { name: String, result: &'a GoalResult, is_wanted: bool },
    Note(String),
}

/// Writes a line for each goal, indented by its depth.
pub(super) fn tree(
    f: &mut fmt::Formatter<'_>,
    scenario: &ScenarioResult,
    notes: &Notebook,
    colours: bool,
) -> fmt::Result {
    let mut lines = Vec::new();
    for (goals, role) in
        [(&scenario.goals, ""), (&scenario.anti_goals, " (anti)"), (&scenario.fatal_goals, " (fatal)")]
    {
        goals.iter().for_each(|goal| add(&mut lines, goal, role, 0, role.is_empty()));
    }
    let (mut names, mut spans) = (0, 0);
    for line in &lines {
        if let Line::Goal { name, result, .. } = line {
            (names, spans) =
                (names.max(name.chars().count().min(WIDEST_NAME)), spans.max(span(result).len()));
        }
    }
    lines.iter().try_for_each(|line| match line {
        Line::Note(note) => writeln!(f, "{note}"),
        Line::Goal { name, result, is_wanted } => {
            let style = styled(colour(result.state, *is_wanted), colours);
            let (state, span, reason) = (result.state, span(result), inert(&result.reason));
            writeln!(f, "{name:names$}  {style}{state:10}{style:#}  {span:spans$}  {reason}")?;
            match about(notes.of(Section::Goals, &result.name)) {
                about if about.is_empty() => Ok(()),
                about => writeln!(f, "{:names$}  {}", "", inert(&about)),
            }
        }
    })
}

fn add<'a>(lines: &mut Vec<Line<'a>>, result: &'a GoalResult, suffix: &str, indent: usize, is_wanted: bool) {
    lines.push(Line::Goal {
        name: format!("{:indent$}{}{suffix}", "", inert(&result.name)),
        result,
        is_wanted,
    });
    let (indent, children) = (indent + 2, &result.children);
    if !result.reached.is_empty() {
        let mut times: Vec<_> =
            result.reached.iter().take(MOST_WAYPOINTS).map(|time| format!("{time} s")).collect();
        times.extend((result.reached.len() > MOST_WAYPOINTS).then(|| "…".to_owned()));
        lines.push(Line::Note(format!("{:indent$}waypoints reached at {}", "", times.join(", "))));
    }
    if children.len() < 2 || children.iter().any(|child| child.name != children[0].name) {
        return children.iter().for_each(|child| add(lines, child, "", indent, is_wanted));
    }
    let rounds = || (1..).zip(children);
    let amiss = rounds().skip(MOST_ROUNDS).filter(|(_, round)| round.state != State::Completed);
    let mut hidden = children.len();
    for (number, round) in rounds().take(MOST_ROUNDS).chain(amiss.take(MOST_ROUNDS)) {
        add(lines, round, &format!(" #{number}"), indent, is_wanted);
        hidden -= 1;
    }
    if hidden > 0 {
        lines.push(Line::Note(format!(
            "{:indent$}… --format json has {}",
            "",
            counted(hidden as u64, "more round")
        )));
    }
}

fn span(result: &GoalResult) -> String {
    result.start.zip(result.end).map_or_else(String::new, |(start, end)| format!("{start} to {end} s"))
}

/// The verdict whose colour a state is shown in.
fn colour(state: State, is_wanted: bool) -> Verdict {
    match state {
        State::Completed if !is_wanted => Verdict::Violated,
        State::Failed if is_wanted => Verdict::Violated,
        State::Idle | State::Running | State::Terminated if is_wanted => Verdict::Inconclusive,
        _ => Verdict::Satisfied,
    }
}
