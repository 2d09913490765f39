//! Goals with a condition.

use std::rc::Rc;

use super::{Scene, Search};
use crate::Truth;
use crate::goals::{Ending, Progress, Tag};

#[derive(Clone, Copy)]
struct Timer {
    /// Whether it may run. Under `exit`, that takes the condition to have been true.
    armed: bool,
    /// Since when the condition has had the deciding truth.
    since: Option<i64>,
}

/// A timer for each entity. The first to run for the whole duration decides.
pub(super) struct Timers {
    conditions: Rc<[usize]>,
    timers: Vec<Timer>,
    tag: Tag,
    duration: i64,
    seen: bool,
    begun: bool,
}

impl Timers {
    pub(super) fn new(conditions: Rc<[usize]>, tag: Tag, duration: i64) -> Self {
        let timers = vec![Timer { armed: tag != Tag::Exit, since: None }; conditions.len()];
        Self { conditions, timers, tag, duration, seen: false, begun: false }
    }
}

impl Search for Timers {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        let deciding = if matches!(self.tag, Tag::Enter | Tag::Avoid) { Truth::True } else { Truth::False };
        let mut to = scene.stride(&self.conditions, *cursor, limit);
        let mut ending = None;
        for (position, (timer, &condition)) in self.timers.iter_mut().zip(&*self.conditions).enumerate() {
            for stretch in scene.track(condition).stretches(*cursor, to) {
                self.seen |= stretch.truth != Truth::Unknown;
                if !timer.armed {
                    timer.armed = stretch.truth == Truth::True;
                    self.begun |= timer.armed;
                } else if stretch.truth == deciding {
                    self.begun = true;
                    let due = *timer.since.get_or_insert(stretch.first) + self.duration;
                    if due <= stretch.last {
                        let success = matches!(self.tag, Tag::Enter | Tag::Exit);
                        ending = Some(Ending::decided(success, due, Progress::By(position)));
                        // A later entity counts only if it is sooner.
                        to = due - 1;
                        break;
                    }
                } else {
                    timer.since = None;
                }
            }
        }
        *cursor = to + 1;
        ending
    }

    fn progress(&self) -> Progress {
        match (self.seen, self.begun) {
            (false, _) => Progress::Unseen,
            (_, true) => Progress::Begun,
            _ => Progress::None,
        }
    }

    fn appointment(&self, _: i64) -> Option<i64> {
        self.timers.iter().filter_map(|timer| timer.since).min().map(|since| since + self.duration)
    }

    fn is_content(&self) -> bool {
        matches!(self.tag, Tag::Avoid | Tag::Stay)
    }
}

/// Completes at the first instant at which none of some conditions is true.
pub(in crate::goals) struct Absence(pub(in crate::goals) Rc<[usize]>);

impl Search for Absence {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        let to = scene.stride(&self.0, *cursor, limit);
        while *cursor <= to {
            let stretches = self.0.iter().map(|&condition| scene.track(condition).at(*cursor));
            match stretches.filter(|stretch| stretch.truth == Truth::True).map(|stretch| stretch.last).max() {
                Some(last) => *cursor = last.min(to) + 1,
                None => return Some(Ending::decided(true, *cursor, Progress::None)),
            }
        }
        None
    }

    fn progress(&self) -> Progress {
        Progress::None
    }
}
