//! The keys of goals.

use tracegate_vocabulary::goals::{Algorithm, Strategy, Tag};

use super::Shape::{Boolean, Duration, List, Number, Scalar, Table, Text, Word};
use super::{Choice, GoalType, Key, NAMES, NOTES, may, must};

const X: Key = must("x", Number, "The x coordinate.");
const Y: Key = must("y", Number, "The y coordinate.");
pub(in crate::spec) const PLANE: &[Key] = &[X, Y];
pub(in crate::spec) const POINT: &[Key] =
    &[Key { required: false, ..X }, Key { required: false, ..Y }, may("z", Number, "The z coordinate.")];
pub(in crate::spec) const FACING: &[Key] = &[
    may("roll", Number, "The turn about x."),
    may("pitch", Number, "The turn about y."),
    may("yaw", Number, "The turn about z."),
];

const GOAL: &[Key] = &[
    must("type", Word(GoalType::WORDS), "The kind of goal."),
    may("max_duration", Duration, "How long it has. Zero means no limit."),
    may("min_duration", Duration, "It fails if it completes sooner than this."),
];
const HOLD: Key = may("for_duration", Duration, "How long the state must last.");
const TAGGED: &[Key] = &[may("tag", Word(Tag::WORDS), "What it wants of its condition."), HOLD];
const WHEN: Key = must("when", Text, "A formula with no future operator.");
const ONE: Key = must("entity", Text, "The entity.");
const SEVERAL: Key = must("entities", NAMES, "The entities. The first to get there decides.");
const RADIUS: Key = must("radius", Number, "The greatest distance in x and y.");
const POSITION: Key = must("position", Table(&[POINT]), "The target. Only the axes given count.");
const ORIENTATION: Key = must("orientation", Table(&[FACING]), "The target. Only the angles given count.");
const DEVIATION: Key = may("deviation", Number, "How far each axis may be off.");
const WANTED: Key = may("x", Number, "The wanted count, for exactly_x and exactly_x_ordered.");

impl GoalType {
    pub(in crate::spec) fn keys(self) -> [&'static [Key]; 4] {
        const RECTANGLE: &[Key] = &[
            SEVERAL,
            must("corner", Table(&[PLANE]), "The corner with the lowest x and y."),
            must("length_x", Number, "Its size along x."),
            must("length_y", Number, "Its size along y."),
        ];
        const REGION: &[Key] = &[
            SEVERAL,
            must("region", Text, "A key of [regions]."),
            may("within", Number, "The greatest distance from it. By default 0."),
        ];
        const POSE: &[Key] = &[
            ONE,
            POSITION,
            ORIENTATION,
            Key { name: "deviation_pos", ..DEVIATION },
            may("deviation_ori", Number, "How far each angle may be off."),
        ];
        const STREAM: &[Key] = &[
            must("signal", Text, "The signal to watch."),
            must("values", List(&Scalar), "The values to look for."),
            may("strategy", Word(Strategy::WORDS), "How many of them are wanted."),
            WANTED,
        ];
        const RATE: &[Key] = &[
            ONE,
            must("interval", Duration, "The wanted mean spacing of messages."),
            must("tolerance", Duration, "How far the mean may be off."),
            may("jitter", Duration, "The greatest standard deviation of the spacing."),
            may("window", Number, "How many messages are judged. By default 20."),
        ];
        const LATENCY: &[Key] = &[
            must("trigger", Text, "The formula that starts the clock."),
            must("response", Text, "The formula that stops it."),
            must("max_latency", Duration, "How long the response may take."),
        ];
        const DEADLINE: &[Key] = &[
            WHEN,
            may("after", Text, "The earliest time: RFC 3339, or HH:MM[:SS] on the trace's first day."),
            must("by", Text, "The latest time: RFC 3339, or HH:MM[:SS] on the trace's first day."),
            may("zone", Text, "The zone of times that have no offset. By default UTC."),
        ];
        const COMPLEX: &[Key] = &[
            must("goals", NAMES, "Its children."),
            may("algorithm", Word(Algorithm::WORDS), "How many must complete, and whether they run in turn."),
            WANTED,
        ];
        const REPEAT: &[Key] = &[
            must("goal", Text, "The goal to repeat."),
            must("times", Number, "How many rounds."),
            may("fresh", Boolean, "Whether the condition must stop being true between rounds."),
        ];
        let (own, shared): (&[Key], &[Key]) = match self {
            Self::Condition => (&[WHEN], TAGGED),
            Self::Rectangle => (RECTANGLE, TAGGED),
            Self::Region => (REGION, TAGGED),
            Self::Circle => {
                (const { &[SEVERAL, must("center", Table(&[PLANE]), "The centre."), RADIUS] }, TAGGED)
            }
            Self::MovingCircle => {
                (const { &[SEVERAL, must("follow", Text, "The entity at the centre."), RADIUS] }, TAGGED)
            }
            Self::Position => (&[ONE, POSITION, DEVIATION], TAGGED),
            Self::Orientation => (&[ONE, ORIENTATION, DEVIATION], TAGGED),
            Self::Pose => (POSE, TAGGED),
            Self::Change => (&[ONE, HOLD], &[]),
            Self::Waypoints => {
                (const { &[ONE, must("waypoints", List(&Table(&[POINT])), "In order."), DEVIATION] }, &[])
            }
            Self::Stream => (STREAM, &[]),
            Self::Stl => (const { &[must("formula", Text, "A formula with finite future windows.")] }, &[]),
            Self::Rate => (RATE, &[]),
            Self::Latency => (LATENCY, &[]),
            Self::Deadline => (DEADLINE, &[]),
            Self::Complex => (COMPLEX, &[]),
            Self::Repeat => (REPEAT, &[]),
        };
        [GOAL, own, shared, NOTES]
    }
}
