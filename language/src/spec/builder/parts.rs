//! Values, targets, regions, entities and scenarios.

use tracegate_vocabulary::Time;

use super::{Item, Keys};

/// A number, a Boolean or text. As in a file, `"$name"` stands for a parameter in a goal or a
/// scenario, and a duration is seconds or text such as `"250ms"`. A [`Time`] converts into one too.
#[derive(Clone, Debug)]
pub struct Scalar(pub(super) Item);

macro_rules! scalars {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Scalar {
            fn from(value: $type) -> Self {
                Self(Item::$variant(value.to_string()))
            }
        }
    )*)*};
}

scalars! {
    Number: f64, i32, i64, u32, u64, usize, Time;
    Text: &str, &String, String;
}

impl From<bool> for Scalar {
    fn from(truth: bool) -> Self {
        Self(Item::Boolean(truth))
    }
}

/// A position or an orientation. Only the axes or angles that it is given count.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Target(pub(super) Keys);

impl Target {
    /// One with no axis yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A point in the plane.
    pub fn xy(x: impl Into<Scalar>, y: impl Into<Scalar>) -> Self {
        Self::new().x(x).y(y)
    }

    setters! {
        /// The x coordinate.
        x: scalar;
        /// The y coordinate.
        y: scalar;
        /// The z coordinate.
        z: scalar;
        /// The turn about x.
        roll: scalar;
        /// The turn about y.
        pitch: scalar;
        /// The turn about z.
        yaw: scalar;
    }
}

/// A polygon or a path.
#[derive(Clone, Debug)]
#[must_use]
pub struct Region(pub(super) Keys);

impl Region {
    /// The area within these corners.
    pub fn polygon(corners: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self::of("polygon", corners)
    }

    /// The straight lines from each point to the next.
    pub fn path(points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self::of("path", points)
    }

    /// Says that its points are latitude and longitude in degrees. Distances are then metres.
    pub fn geo(self) -> Self {
        Self(self.0.scalar("geo", true))
    }

    fn of(key: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let pair = |point: [f64; 2]| Scalar(Item::List(point.map(|it| Scalar::from(it).0.into()).into()));
        Self(Keys::default().list(key, points.into_iter().map(pair)))
    }
}

/// A source of signals, each of whose names begins with the entity's.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Entity(pub(super) Keys);

impl Entity {
    /// One with no topic, and whatever attributes arrive.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says that its angles, and those in its goals, are in degrees.
    pub fn degrees(self) -> Self {
        Self(self.0.scalar("angles", "deg"))
    }

    /// Drops, and counts, messages with fields other than its attributes.
    pub fn strict(self) -> Self {
        Self(self.0.scalar("strict", true))
    }

    setters! {
        /// Its topic. With `{id}` in it, each id is a trace.
        topic: scalar;
        /// The topic's broker, if there are several.
        broker: scalar;
        /// How its payloads are written: `json`, `cbor` or `msgpack`.
        payload: scalar;
        /// Its top-level fields.
        attributes: list;
        /// The columns of x, y and perhaps z.
        position: list;
        /// The columns of roll, pitch and yaw, or of a quaternion's x, y, z and w.
        orientation: list;
    }
}

/// Goals that are run and scored together. Goals are given by name.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scenario(pub(super) Keys);

impl Scenario {
    /// Starts its goals together.
    pub fn concurrent(goals: impl IntoIterator<Item: Into<Scalar>>) -> Self {
        Self(Keys::default().list("goals", goals))
    }

    /// Starts its goals one after another, going on after a failure.
    pub fn sequential(goals: impl IntoIterator<Item: Into<Scalar>>) -> Self {
        Self(Self::concurrent(goals).0.scalar("run", "sequential"))
    }

    setters! {
        /// What each goal scores. By default 1/n.
        weights: list;
        /// Goals that cost if they complete.
        anti_goals: list;
        /// What each anti-goal costs. By default 1/n.
        anti_weights: list;
        /// Goals that end and violate the scenario if they complete.
        fatal_goals: list;
        /// The score that passes. By default the sum of the weights.
        pass_score: scalar;
    }
}
