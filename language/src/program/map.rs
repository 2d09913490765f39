//! What geometric goals look like from above. Nothing here bears on a verdict.

use super::{GoalId, Quantity, RegionId, ValueId};

#[derive(Clone, Debug, Default)]
pub struct Map {
    /// The entities of which a goal reads both x and y.
    pub tracks: Vec<Track>,
    pub shapes: Vec<(GoalId, Shape)>,
}

#[derive(Clone, Debug)]
pub struct Track {
    pub entity: String,
    pub x: ValueId,
    pub y: ValueId,
}

/// Pairs are x and y.
#[derive(Clone, Debug)]
pub enum Shape {
    Rectangle {
        corner: [Quantity; 2],
        lengths: [Quantity; 2],
    },
    Circle {
        center: [Quantity; 2],
        radius: Quantity,
    },
    Region(RegionId),
    /// The target of a `position` or a `pose`, or the waypoints in order, as far as they name x and y.
    /// Each is a square that reaches `deviation` to every side.
    Targets {
        points: Vec<[Quantity; 2]>,
        deviation: Quantity,
    },
}
