//! Goals of every type.

use super::{Algorithm, Choice, Item, Keys, Scalar, Strategy, Tag, Target};
use crate::spec::keys::GoalType;

/// Something to achieve or avoid. Each constructor takes the keys that its type needs, and the other
/// methods set those that are optional. One that does not belong to the type is an error when the
/// spec is checked.
#[derive(Clone, Debug)]
#[must_use]
pub struct Goal(pub(super) Keys);

fn of(goal_type: GoalType) -> Keys {
    Keys::default().scalar("type", goal_type.word())
}

impl Goal {
    /// A formula with no future operator is true.
    pub fn condition(when: impl AsRef<str>) -> Self {
        Self(of(GoalType::Condition).scalar("when", when.as_ref()))
    }

    /// One of the entities is strictly inside a rectangle. The corner has the lowest x and y.
    pub fn rectangle(
        entities: impl IntoIterator<Item: Into<Scalar>>,
        corner: Target,
        length_x: impl Into<Scalar>,
        length_y: impl Into<Scalar>,
    ) -> Self {
        let keys = of(GoalType::Rectangle).list("entities", entities).set("corner", corner.0.item());
        Self(keys.scalar("length_x", length_x).scalar("length_y", length_y))
    }

    /// One of the entities is in a circle.
    pub fn circle(
        entities: impl IntoIterator<Item: Into<Scalar>>,
        center: Target,
        radius: impl Into<Scalar>,
    ) -> Self {
        let keys = of(GoalType::Circle).list("entities", entities);
        Self(keys.set("center", center.0.item()).scalar("radius", radius))
    }

    /// One of the entities is in a circle around the entity `follow`.
    pub fn moving_circle(
        entities: impl IntoIterator<Item: Into<Scalar>>,
        follow: &str,
        radius: impl Into<Scalar>,
    ) -> Self {
        let keys = of(GoalType::MovingCircle).list("entities", entities);
        Self(keys.scalar("follow", follow).scalar("radius", radius))
    }

    /// One of the entities is in the named region, or [`within`](Self::within) a distance of it.
    pub fn region(entities: impl IntoIterator<Item: Into<Scalar>>, region: &str) -> Self {
        Self(of(GoalType::Region).list("entities", entities).scalar("region", region))
    }

    /// The entity is at a position.
    pub fn position(entity: &str, position: Target) -> Self {
        Self(of(GoalType::Position).scalar("entity", entity).set("position", position.0.item()))
    }

    /// The entity faces a certain way.
    pub fn orientation(entity: &str, orientation: Target) -> Self {
        Self(of(GoalType::Orientation).scalar("entity", entity).set("orientation", orientation.0.item()))
    }

    /// The entity is at a position, and faces a certain way.
    pub fn pose(entity: &str, position: Target, orientation: Target) -> Self {
        let keys = of(GoalType::Pose).scalar("entity", entity);
        Self(keys.set("position", position.0.item()).set("orientation", orientation.0.item()))
    }

    /// Any signal of the entity changes.
    pub fn change(entity: &str) -> Self {
        Self(of(GoalType::Change).scalar("entity", entity))
    }

    /// The entity reaches each point in turn.
    pub fn waypoints(entity: &str, waypoints: impl IntoIterator<Item = Target>) -> Self {
        let points = waypoints.into_iter().map(|point| point.0.item().into()).collect();
        Self(of(GoalType::Waypoints).scalar("entity", entity).set("waypoints", Item::List(points)))
    }

    /// A signal takes the listed values, as many as the strategy wants.
    pub fn stream(signal: &str, values: impl IntoIterator<Item: Into<Scalar>>, strategy: Strategy) -> Self {
        let keys = of(GoalType::Stream).scalar("signal", signal);
        Self(keys.list("values", values).scalar("strategy", strategy.word()))
    }

    /// A formula with finite future windows is true at the goal's start.
    pub fn stl(formula: impl AsRef<str>) -> Self {
        Self(of(GoalType::Stl).scalar("formula", formula.as_ref()))
    }

    /// The entity's messages have a mean spacing within `tolerance` of `interval`.
    pub fn rate(entity: &str, interval: impl Into<Scalar>, tolerance: impl Into<Scalar>) -> Self {
        let keys = of(GoalType::Rate).scalar("entity", entity);
        Self(keys.scalar("interval", interval).scalar("tolerance", tolerance))
    }

    /// The response is true within `max_latency` of the trigger's first being true.
    pub fn latency(
        trigger: impl AsRef<str>,
        response: impl AsRef<str>,
        max_latency: impl Into<Scalar>,
    ) -> Self {
        let keys = of(GoalType::Latency).scalar("trigger", trigger.as_ref());
        Self(keys.scalar("response", response.as_ref()).scalar("max_latency", max_latency))
    }

    /// A formula is true by a clock time: RFC 3339, or `HH:MM[:SS]` on the trace's first day.
    pub fn deadline(when: impl AsRef<str>, by: &str) -> Self {
        Self(of(GoalType::Deadline).scalar("when", when.as_ref()).scalar("by", by))
    }

    /// The named goals complete, as many as the algorithm wants.
    pub fn complex(goals: impl IntoIterator<Item: Into<Scalar>>, algorithm: Algorithm) -> Self {
        Self(of(GoalType::Complex).list("goals", goals).scalar("algorithm", algorithm.word()))
    }

    /// The named goal completes so many times in a row.
    pub fn repeat(goal: &str, times: impl Into<Scalar>) -> Self {
        Self(of(GoalType::Repeat).scalar("goal", goal).scalar("times", times))
    }

    /// What a goal with a condition wants of it.
    pub fn tag(self, tag: Tag) -> Self {
        Self(self.0.scalar("tag", tag.word()))
    }

    /// Makes a repeat wait, between rounds, for its goal's condition to stop being true.
    pub fn fresh(self) -> Self {
        Self(self.0.scalar("fresh", true))
    }

    setters! {
        /// How long it has. Zero means no limit.
        max_duration: scalar;
        /// It fails if it completes sooner than this.
        min_duration: scalar;
        /// How long its condition must last, or the quiet after a change.
        for_duration: scalar;
        /// How far each axis of a position, an orientation or a waypoint may be off.
        deviation: scalar;
        /// How far each axis of a pose may be off.
        deviation_pos: scalar;
        /// How far each angle of a pose may be off.
        deviation_ori: scalar;
        /// How far from a region an entity may be. By default 0.
        within: scalar;
        /// The wanted count of an `exactly_x` strategy or algorithm, ordered or not.
        x: scalar;
        /// The greatest standard deviation of a rate's spacing.
        jitter: scalar;
        /// How many messages a rate is judged on. By default 20.
        window: scalar;
        /// A deadline's earliest clock time.
        after: scalar;
        /// The zone of a deadline's clock times. By default UTC.
        zone: scalar;
    }
}
