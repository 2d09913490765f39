//! What geometric goals look like from above. Nothing here bears on a verdict.

use super::{GoalId, Quantity, ValueId};

#[derive(Clone, Debug, Default)]
pub(crate) struct Map {
    /// The entities of which a goal reads both x and y.
    pub(crate) tracks: Vec<Track>,
    pub(crate) shapes: Vec<(GoalId, Shape)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) entity: String,
    pub(crate) x: ValueId,
    pub(crate) y: ValueId,
}

/// Pairs are x and y.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Rectangle {
        corner: [Quantity; 2],
        lengths: [Quantity; 2],
    },
    Circle {
        center: [Quantity; 2],
        radius: Quantity,
    },
    /// The target of a `position` or a `pose`, or the waypoints in order, as far as they name x and y.
    /// Each is a square that reaches `deviation` to every side.
    Targets {
        points: Vec<[Quantity; 2]>,
        deviation: Quantity,
    },
}
