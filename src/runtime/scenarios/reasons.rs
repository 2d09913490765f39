//! Says why a goal or a scenario ended as it did.

use tracegate_operators::goals::{
    Algorithm, Cause, Ending, Ground, Judgement, Progress, Sight, State, Strategy, Tag,
};
use tracegate_operators::{Time, Truth};

use crate::program::{Goal, GoalKind, Program, Quantity};

/// Puts outcomes into words, for a program at one point.
pub(super) struct Teller<'a> {
    pub(super) program: &'a Program,
    pub(super) point: &'a [f64],
}

fn seconds(nanos: i64) -> String {
    format!("{} s", Time::from_nanos(nanos))
}

/// Without the noise that adding up weights leaves.
fn score(score: f64) -> f64 {
    format!("{score:.9}").parse().unwrap_or(score) + 0.0
}

impl Teller<'_> {
    pub(super) fn ground(&self, judgement: &Judgement) -> String {
        let (reached, needed) = (score(judgement.score), score(judgement.pass_score));
        match &judgement.ground {
            Ground::Fatal(position) => {
                let fatal = &judgement.fatal_goals[*position];
                let time = seconds(fatal.life.map_or(0, |(_, ending)| ending.time));
                format!("the fatal goal `{}` completed at {time}", self.program.goals[fatal.label].name)
            }
            Ground::Short(best) if *best > judgement.score => {
                format!("a pass needs {needed}, and the score could reach only {}", score(*best))
            }
            Ground::Short(_) => format!("a pass needs {needed}, and the score is {reached}"),
            Ground::Open { worst, best } => format!(
                "a pass needs {needed}, and the trace ended with the score open between {} and {}",
                score(*worst),
                score(*best)
            ),
            Ground::Passed(Sight::Clear) => format!("the score reaches the {needed} that a pass needs"),
            Ground::Passed(Sight::Missing(signal)) => format!(
                "the score passes, but `{signal}` had no value in time to show that nothing went wrong; \
                 give it an init, or raise --start-grace"
            ),
            Ground::Passed(Sight::Lost(signal, time)) => format!(
                "the score passes, but `{signal}` turned unknown at {}, which may hide that something went wrong",
                seconds(*time)
            ),
        }
    }

    pub(super) fn reason(&self, goal: usize, start: i64, ending: Ending) -> String {
        let (goal, took) = (&self.program.goals[goal], seconds(ending.time - start));
        let story = || self.story(goal, start, ending);
        match (ending.cause, ending.state) {
            (Cause::Decided, _) => story(),
            (Cause::TooSoon, _) => {
                format!(
                    "done after {took}, sooner than its min_duration of {}",
                    seconds(goal.min_duration.nanos(self.point))
                )
            }
            (Cause::TimedOut, State::Completed) => format!("lasted {took}: {}", story()),
            (Cause::TimedOut, _) => format!("timed out after {took}: {}", story()),
            (Cause::Closed, State::Terminated) => format!("the trace ended too soon to tell: {}", story()),
            (Cause::Closed, _) => format!("the trace ended: {}", story()),
            (Cause::ParentEnded, _) => "a goal above it ended first".into(),
            (Cause::ScenarioEnded, _) => "the scenario ended first".into(),
        }
    }

    /// What the goal saw.
    fn story(&self, goal: &Goal, start: i64, ending: Ending) -> String {
        let (at, completed) = (seconds(ending.time), ending.state == State::Completed);
        let count =
            if let Progress::Count(count) | Progress::Waiting(count) = ending.progress { count } else { 0 };
        let x = |x: Option<Quantity>| x.map_or(0, |x| x.at(self.point) as usize);
        match &goal.kind {
            GoalKind::Condition { tag, for_duration, .. } => {
                condition(goal, *tag, for_duration.nanos(self.point), start, ending)
            }
            GoalKind::Change { entity, for_duration } => match for_duration.nanos(self.point) {
                0 if completed => format!("{entity} changed at {at}"),
                quiet if completed => {
                    format!(
                        "{entity} changed at {}, and stayed so for {}",
                        seconds(ending.time - quiet),
                        seconds(quiet)
                    )
                }
                quiet if ending.progress == Progress::Begun => {
                    format!("{entity} changed, but never stayed so for {}", seconds(quiet))
                }
                _ => format!("{entity} never changed"),
            },
            GoalKind::Waypoints { .. } if completed => format!("reached the last waypoint at {at}"),
            GoalKind::Waypoints { points } => {
                format!("never reached waypoint {} of {}", count + 1, points.len())
            }
            GoalKind::Stream { matches, strategy, x: wanted } => {
                let order = if matches!(strategy, Strategy::AllOrdered | Strategy::ExactlyXOrdered) {
                    " in order"
                } else {
                    ""
                };
                let wanted = match strategy {
                    _ if completed => String::new(),
                    Strategy::None => wants("none"),
                    Strategy::AtLeastOne => wants("at least 1"),
                    Strategy::JustOne => wants("exactly 1"),
                    Strategy::ExactlyX | Strategy::ExactlyXOrdered => {
                        wants(&format!("exactly {}", x(*wanted)))
                    }
                    _ => String::new(),
                };
                format!("saw {count} of {}{order}{wanted}", counted(matches.len(), "value"))
            }
            GoalKind::Stl { formula } => match ending.progress {
                Progress::Truth(Truth::Unknown) => format!("the formula is unknown at {}", seconds(start)),
                Progress::Truth(truth) => format!("the formula is {truth} at {}", seconds(start)),
                _ => format!(
                    "the formula needs {}, which its deadline does not leave",
                    seconds(self.program.horizon(*formula, self.point))
                ),
            },
            GoalKind::Rate { entity, window, interval, tolerance, .. } => {
                let window = x(Some(*window));
                let Progress::Spacing(mean) = ending.progress else {
                    return format!("{entity} sent {count} of the {window} messages needed");
                };
                let on_pace = (mean - interval.nanos(self.point)).abs() < tolerance.nanos(self.point).max(1);
                let jitter = if on_pace && !completed { ", but too unevenly" } else { "" };
                format!(
                    "the latest {window} messages of {entity} came {} apart on average{jitter}",
                    seconds(mean)
                )
            }
            GoalKind::Latency { max_latency, .. } => match ending.progress {
                Progress::Triggered(time) if completed => {
                    format!(
                        "triggered at {}, and answered after {}",
                        seconds(time),
                        seconds(ending.time - time)
                    )
                }
                Progress::Triggered(time) if ending.cause == Cause::Decided => {
                    format!(
                        "triggered at {}, and not answered within {}",
                        seconds(time),
                        seconds(max_latency.nanos(self.point))
                    )
                }
                Progress::Triggered(time) => format!("triggered at {}, and not answered", seconds(time)),
                _ => "never triggered".into(),
            },
            GoalKind::Deadline { .. } => match ending.progress {
                _ if completed => format!("the condition was true at {at}, in time"),
                Progress::Unseen => "its `by` had passed before it started".into(),
                _ if ending.cause == Cause::Decided => format!("the condition was not true in time, by {at}"),
                _ => "the condition was not true in its time, and its `by` had not come".into(),
            },
            GoalKind::Complex { goals, algorithm, x: wanted } => {
                let wanted = match algorithm {
                    _ if completed => String::new(),
                    Algorithm::None => wants("none"),
                    Algorithm::ExactlyX | Algorithm::ExactlyXOrdered => {
                        wants(&format!("exactly {}", x(*wanted)))
                    }
                    _ => String::new(),
                };
                format!("{count} of {} completed{wanted}", counted(goals.len(), "goal"))
            }
            GoalKind::Repeat { times, .. } => {
                let waiting = matches!(ending.progress, Progress::Waiting(_));
                let waiting = if waiting { ", and the condition stayed true after the last" } else { "" };
                format!("{count} of {} completed{waiting}", counted(x(Some(*times)), "round"))
            }
        }
    }
}

fn wants(what: &str) -> String {
    format!(", and wants {what}")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What a goal with a condition saw.
fn condition(goal: &Goal, tag: Tag, duration: i64, start: i64, ending: Ending) -> String {
    // The words for the condition's being true and false, and for its becoming so.
    let ([holds, fails], [begins, stops]) = match goal.type_name {
        "condition" => (["true", "false"], ["became true", "became false"]),
        "position" | "orientation" | "pose" => (["on target", "off target"], ["arrived", "left"]),
        _ => (["inside", "outside"], ["entered", "left"]),
    };
    let (deciding, becomes) =
        if matches!(tag, Tag::Enter | Tag::Avoid) { (holds, begins) } else { (fails, stops) };
    let who = match ending.progress {
        _ if goal.type_name == "condition" => "the condition",
        Progress::By(position) => &goal.entities[position],
        _ if goal.entities.len() == 1 => &goal.entities[0],
        _ => "each entity",
    };
    let (since, lasting) = (ending.time - duration, seconds(duration));
    let (event, state) =
        (format!("{who} {becomes} at {}", seconds(since)), format!("{who} was {deciding} from the start"));
    match ending.progress {
        Progress::By(_) if duration == 0 => {
            if since == start {
                state
            } else {
                event
            }
        }
        Progress::By(_) if since == start => format!("{state}, for {lasting}"),
        Progress::By(_) => format!("{event}, and stayed {deciding} for {lasting}"),
        Progress::Unseen if goal.type_name == "condition" => "the condition was unknown throughout".into(),
        Progress::Unseen => format!("where {who} was is unknown throughout"),
        Progress::Begun if tag == Tag::Exit && duration == 0 => {
            format!("{who} was {holds}, and never {fails} afterwards")
        }
        Progress::Begun if tag == Tag::Exit => {
            format!("{who} was {holds}, and never {fails} for {lasting} afterwards")
        }
        Progress::Begun => format!("{who} was never {deciding} for as long as {lasting}"),
        _ if tag == Tag::Exit => format!("{who} was never {holds}"),
        _ => format!("{who} was never {deciding}"),
    }
}
