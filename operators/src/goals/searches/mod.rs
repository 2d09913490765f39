//! How each kind of goal without children looks for the instant that ends it.

mod change;
mod condition;
mod punctual;
mod rate;
mod stl;
mod stream;
mod waypoints;

pub(super) use condition::Absence;

use super::scene::Scene;
use super::{Cause, Ending, Kind, Progress, State};
use crate::kernels::FOREVER;

/// The state of one running goal. It may be ahead of its scenario, so it must have no effects.
pub(super) trait Search {
    /// Reads on from `cursor`, at most to `limit`, and moves it to the first instant that is still
    /// in question. It gives an ending, at the old cursor or later, as soon as it has read one.
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending>;

    /// How far it has come, with no ending.
    fn progress(&self) -> Progress;

    /// The next instant at which it may end although nothing that it reads changes, given its cursor.
    fn appointment(&self, _cursor: i64) -> Option<i64> {
        None
    }

    /// Whether it completes if its time runs out.
    fn is_content(&self) -> bool {
        false
    }

    /// When it reached each waypoint.
    fn reached(&self) -> &[i64] {
        &[]
    }
}

/// The search of a goal that starts at `start`, unless it has children.
pub(super) fn begin(kind: &Kind, start: i64, deadline: i64) -> Option<Box<dyn Search>> {
    Some(match *kind {
        Kind::Condition { ref conditions, tag, for_duration } => {
            Box::new(condition::Timers::new(conditions.clone(), tag, for_duration))
        }
        Kind::Change { subject, for_duration } => Box::new(change::Quiet::new(subject, for_duration, start)),
        Kind::Waypoints { ref points } => Box::new(waypoints::Route::new(points.clone())),
        Kind::Stream { ref values, strategy, x } => Box::new(stream::Tally::new(values.clone(), strategy, x)),
        Kind::Stl { formula, horizon } => {
            Box::new(stl::Answer { formula, start, end: start + horizon, deadline })
        }
        Kind::Rate { subject, pace } => Box::new(rate::Spacings::new(subject, pace)),
        Kind::Latency { trigger, response, max_latency } => {
            Box::new(punctual::Latency { trigger, response, max_latency, triggered: None })
        }
        Kind::Deadline { when, after, by } => Box::new(punctual::Appointment { when, after, by }),
        Kind::Complex { .. } | Kind::Repeat { .. } => return None,
    })
}

/// As [`Search::advance`], but the deadline and the close end it too.
pub(super) fn advance(
    search: &mut dyn Search,
    scene: &mut Scene,
    cursor: &mut i64,
    deadline: i64,
) -> Option<Ending> {
    let clock = scene.clock;
    if let Some(ending) = search.advance(scene, cursor, deadline.min(clock.now)) {
        return Some(ending);
    }
    let run_out =
        |time, cause| Ending { cause, ..Ending::decided(search.is_content(), time, search.progress()) };
    if *cursor > deadline {
        Some(run_out(deadline, Cause::TimedOut))
    } else if *cursor > clock.now && clock.closed {
        let ending = run_out(clock.now + 1, Cause::Closed);
        Some(if deadline == FOREVER { ending } else { Ending { state: State::Terminated, ..ending } })
    } else {
        None
    }
}
