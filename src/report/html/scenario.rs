//! A scenario's goals on a time axis.

use tracegate_operators::goals::State;

use super::figure::{Scale, TIME, axis, band, panel};
use super::{note, sentence};
use crate::program::Section;
use crate::report::checks::about;
use crate::words::markup;
use crate::{GoalResult, Run, ScenarioResult};

const MOST_GOALS: usize = 60;

pub(super) fn timeline(run: &Run, scenario: &ScenarioResult) -> String {
    let (time, mut html) = (Scale::seconds((0, run.duration.nanos())), String::from("<figure>"));
    let roles =
        [(&scenario.goals, ""), (&scenario.anti_goals, " (anti-goal)"), (&scenario.fatal_goals, " (fatal)")];
    let roots = roles.into_iter().flat_map(|(goals, role)| goals.iter().map(move |goal| (goal, role, 0)));
    let mut pending: Vec<_> = roots.rev().collect();
    for _ in 0..MOST_GOALS {
        let Some((goal, role, depth)) = pending.pop() else { break };
        pending.extend(goal.children.iter().rev().map(|child| (child, role, depth + 1)));
        let (state, colour) = (goal.state, colour(goal, role.is_empty()));
        let (name, reason) = ("› ".repeat(depth) + &markup(&goal.name), sentence(&goal.reason));
        let about = markup(&about(run.notes.of(Section::Goals, &goal.name)));
        let label =
            format!(r#"<code>{name}</code>{role} <b class="{colour}">{state}</b>: {reason} <i>{about}</i>"#);
        let span =
            goal.start.zip(goal.end).map(|(start, end)| (time.at(start.seconds()), time.at(end.seconds())));
        let reached = goal.reached.iter().take(200).map(|it| time.at(it.seconds()));
        let marks =
            reached.map(|x| format!(r#"<line class="boundary" x1="{x:.2}%" x2="{x:.2}%" y2="100%"/>"#));
        let bars: String = span
            .map(|(from, to)| band(&format!("bar {colour}"), from, to))
            .into_iter()
            .chain(marks)
            .collect();
        html += &panel(&label, "height:14px", &[], &bars);
    }
    html = html + &axis(&time.ticks(6), TIME) + "</figure>";
    html.extend(
        (!pending.is_empty()).then(|| note(&format!("Only the first {MOST_GOALS} goals are drawn."))),
    );
    html
}

/// The state whose colour says whether a goal went well.
pub(super) fn colour(goal: &GoalResult, is_wanted: bool) -> State {
    match goal.state {
        state if is_wanted => state,
        State::Completed => State::Failed,
        _ => State::Completed,
    }
}
