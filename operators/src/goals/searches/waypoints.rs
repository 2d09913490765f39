//! The `waypoints` goal.

use std::rc::Rc;

use super::{Scene, Search};
use crate::goals::{Ending, Progress};

/// Looks for one point at a time, so the others are not evaluated.
pub(super) struct Route {
    points: Rc<[usize]>,
    reached: Vec<i64>,
}

impl Route {
    pub(super) fn new(points: Rc<[usize]>) -> Self {
        Self { points, reached: Vec::new() }
    }
}

impl Search for Route {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        while let Some(&point) = self.points.get(self.reached.len()) {
            self.reached.push(scene.seek(point, cursor, limit)?);
        }
        Some(Ending::decided(true, *cursor, self.progress()))
    }

    fn progress(&self) -> Progress {
        Progress::Count(self.reached.len())
    }

    fn reached(&self) -> &[i64] {
        &self.reached
    }
}
