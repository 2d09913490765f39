//! Every key of a spec. Both the reader and the JSON Schema take them from here.

use tracegate_operators::goals::{Algorithm, Run, Strategy, Tag};
use tracegate_operators::{AtEnd, Interpolation, UntilMode};
use tracegate_traces::{Encoding, Ties};

pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) required: bool,
    pub(super) about: &'static str,
}

/// What a value looks like.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Version,
    Boolean,
    Text,
    /// A number, a Boolean or text.
    Scalar,
    /// A number or a `$param`.
    Number,
    Duration,
    Word(&'static [&'static str]),
    List(&'static Shape),
    /// A table whose keys are the user's names.
    Named(&'static Shape),
    /// The same, with names that may be dotted keys.
    Dotted(&'static Shape),
    Table(&'static [&'static [Key]]),
    Either(&'static [Shape]),
    Goal,
}

use Shape::{Boolean, Dotted, Duration, Either, List, Named, Number, Scalar, Table, Text, Word};

const fn may(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, shape, required: false, about }
}

const fn must(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, shape, required: true, about }
}

/// Something that a spec names by one of several words.
pub(super) trait Choice: Copy + PartialEq + 'static {
    const WORDS: &'static [&'static str];
    /// In the order of the words.
    const ALL: &'static [Self];

    fn word(self) -> &'static str {
        Self::WORDS[Self::ALL.iter().position(|choice| *choice == self).expect("every choice has a word")]
    }
}

macro_rules! choices {
    ($($type:ident { $($word:literal $variant:ident),* })*) => {$(
        impl Choice for $type {
            const WORDS: &'static [&'static str] = &[$($word),*];
            const ALL: &'static [Self] = &[$(Self::$variant),*];
        }
    )*};
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Angles {
    Radians,
    Degrees,
}

/// Whose time ends an id's trace in a fleet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FleetClock {
    Own,
    Shared,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum GoalType {
    Condition,
    Rectangle,
    Circle,
    MovingCircle,
    Position,
    Orientation,
    Pose,
    Change,
    Waypoints,
    Stream,
    Stl,
    Rate,
    Latency,
    Deadline,
    Complex,
    Repeat,
}

choices! {
    Interpolation { "hold" Hold, "linear" Linear }
    AtEnd { "unknown" Unknown, "hold" Hold }
    UntilMode { "inclusive" Inclusive, "exclusive" Exclusive }
    Angles { "rad" Radians, "deg" Degrees }
    Ties { "last" Last, "each" Each }
    Encoding { "json" Json, "cbor" Cbor, "msgpack" Msgpack }
    FleetClock { "own" Own, "shared" Shared }
    Run { "concurrent" Concurrent, "sequential" Sequential }
    Tag { "enter" Enter, "exit" Exit, "avoid" Avoid, "stay" Stay }
    Strategy {
        "all" All, "all_ordered" AllOrdered, "none" None, "at_least_one" AtLeastOne, "just_one" JustOne,
        "exactly_x" ExactlyX, "exactly_x_ordered" ExactlyXOrdered
    }
    Algorithm {
        "all" All, "all_ordered" AllOrdered, "none" None, "at_least_one" AtLeastOne, "exactly_x" ExactlyX,
        "exactly_x_ordered" ExactlyXOrdered
    }
    GoalType {
        "condition" Condition, "rectangle" Rectangle, "circle" Circle, "moving_circle" MovingCircle,
        "position" Position, "orientation" Orientation, "pose" Pose, "change" Change, "waypoints" Waypoints,
        "stream" Stream, "stl" Stl, "rate" Rate, "latency" Latency, "deadline" Deadline, "complex" Complex,
        "repeat" Repeat
    }
}

const NAMES: Shape = List(&Text);
const TIME_UNIT: Key =
    may("time_unit", Word(&["s", "ms", "us", "ns"]), "The unit of times that are numbers.");

pub(super) const SPEC: &[Key] = &[
    may("version", Shape::Version, "The version of the spec format."),
    may("params", Dotted(&Scalar), "Values that formulas and goals read as $name."),
    may("trace", Table(&[TRACE]), "How files are read."),
    may("settings", Table(&[SETTINGS]), "What formulas mean."),
    may("brokers", Named(&Table(&[BROKER])), "Where live data comes from."),
    may("entities", Named(&Table(&[ENTITY])), "Sources of signals."),
    may("signals", Dotted(&Text), "Named expressions and sub-formulas."),
    may("properties", Named(&Either(&[Text, Table(&[PROPERTY, SETTINGS])])), "Formulas to judge."),
    may("goals", Named(&Shape::Goal), "Things to achieve or avoid."),
    may("scenarios", Named(&Table(&[SCENARIO])), "Goals that are run and scored together."),
    may("sweep", Dotted(&Either(&[Scalar, List(&Scalar)])), "Values to try: \"FROM:TO:STEP\", or a list."),
    may("live", Table(&[LIVE]), "How a live run keeps time, and where it reports."),
];

pub(super) const TRACE: &[Key] = &[
    may("time", Text, "The time column, or a message's time field."),
    TIME_UNIT,
    may("time_format", Text, "The strftime pattern of times that are text."),
    may("time_zone", Text, "The zone of dates that have no offset. By default UTC."),
    may("ties", Word(Ties::WORDS), "Whether the last of a signal's samples at one instant counts, or each."),
    may("by", Text, "The column whose values split a file into traces."),
    may("long", Either(&[NAMES, Text]), "The name and value columns of a table with a row per sample."),
    may("merge", Dotted(&Text), "Files that make one trace, by the prefix of their signals."),
    may("join", Boolean, "Whether to read all the files as one table, in order of time."),
    may("sort", Boolean, "Whether to put rows in order of time."),
    may("delimiter", Text, "The character between cells."),
    may("encoding", Text, "The encoding of text that is not UTF-8."),
    may("missing", Either(&[NAMES, Text]), "Further words that stand for an unknown number."),
    may("max_dropout", Duration, "Values hold across a flight log's dropouts that are no longer than this."),
    may("msg_path", Either(&[NAMES, Text]), "Directories with the .msg files of ROS types."),
    may("include_late", Boolean, "Whether a recording's late messages are judged, each in its place."),
];

pub(super) const SETTINGS: &[Key] = &[
    may("init", Dotted(&Scalar), "Signals' values before their first samples."),
    may("interpolation", Word(Interpolation::WORDS), "What a number does between samples."),
    may("at_end", Word(AtEnd::WORDS), "What signals are after the last instant."),
    may("until", Word(UntilMode::WORDS), "Whether p U q needs p at the instant at which q holds."),
    may("stale_after", Duration, "How long a sample stays good."),
    may("start_grace", Duration, "How late a signal may begin without putting a pass in doubt."),
];

pub(super) const BROKER: &[Key] = &[must(
    "url",
    Text,
    "redis://, mqtt://, amqp://, each with an s for TLS, or stdin:. ${NAME} is expanded.",
)];

pub(super) const ENTITY: &[Key] = &[
    may("topic", Text, "Its topic. With {id} in it, each id is a trace."),
    may("broker", Text, "The topic's broker, if there are several."),
    may("payload", Word(Encoding::WORDS), "How its payloads are written. By default JSON."),
    may("attributes", NAMES, "Its top-level fields."),
    may("strict", Boolean, "Whether a message with any other field is dropped."),
    may("position", NAMES, "The columns of x, y and perhaps z."),
    may("orientation", NAMES, "The columns of roll, pitch and yaw, or of a quaternion's x, y, z and w."),
    may("angles", Word(Angles::WORDS), "The unit of its angles, and of those in its goals."),
];

pub(super) const PROPERTY: &[Key] = &[must("formula", Text, "What must hold.")];

pub(super) const SCENARIO: &[Key] = &[
    must("goals", NAMES, "The goals that score."),
    may("run", Word(Run::WORDS), "Whether the goals start together or in turn."),
    may("weights", List(&Number), "What each goal scores. By default 1/n."),
    may("anti_goals", NAMES, "Goals that cost if they complete."),
    may("anti_weights", List(&Number), "What each anti-goal costs. By default 1/n."),
    may("fatal_goals", NAMES, "Goals that end and violate the scenario if they complete."),
    may("pass_score", Number, "The score that passes. By default the sum of the weights."),
];

pub(super) const LIVE: &[Key] = &[
    may("time", Text, "The payload's time field. By default, time is that of arrival."),
    TIME_UNIT,
    may("lateness", Duration, "How long to wait for messages that are out of order."),
    may("max_jump", Duration, "How far one stamp may leap ahead of its clock and count. By default 1 h."),
    may(
        "clock",
        Word(FleetClock::WORDS),
        "Whether each id's trace runs to its own latest time, or the fleet's.",
    ),
    may("events_topic", Text, "Where goal and scenario events are published."),
    may("logs_topic", Text, "Where log lines are published."),
    may("broker", Text, "The broker of these two topics, if there are several."),
];

const X: Key = must("x", Number, "The x coordinate.");
const Y: Key = must("y", Number, "The y coordinate.");
pub(super) const PLANE: &[Key] = &[X, Y];
pub(super) const POINT: &[Key] =
    &[Key { required: false, ..X }, Key { required: false, ..Y }, may("z", Number, "The z coordinate.")];
pub(super) const FACING: &[Key] = &[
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
    pub(super) fn keys(self) -> [&'static [Key]; 3] {
        const RECTANGLE: &[Key] = &[
            SEVERAL,
            must("corner", Table(&[PLANE]), "The corner with the lowest x and y."),
            must("length_x", Number, "Its size along x."),
            must("length_y", Number, "Its size along y."),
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
        [GOAL, own, shared]
    }
}
