//! Every key of a spec. Both the reader and the JSON Schema take them from here.

mod goals;

pub(super) use goals::{FACING, PLANE, POINT};
use tracegate_vocabulary::goals::{Algorithm, Run, Strategy, Tag};
use tracegate_vocabulary::{AtEnd, Interpolation, UntilMode};
use tracegate_vocabulary::{Encoding, Ties};

use crate::program::Severity;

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
    Region,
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
    Severity { "error" Error, "warning" Warning }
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
        "exactly_x_ordered" ExactlyXOrdered,
        // As goalee has them.
        "all_accomplished" All, "all_accomplished_ordered" AllOrdered, "none_accomplished" None,
        "at_least_one_accomplished" AtLeastOne, "exactly_x_accomplished" ExactlyX,
        "exactly_x_accomplished_ordered" ExactlyXOrdered
    }
    GoalType {
        "condition" Condition, "rectangle" Rectangle, "circle" Circle, "moving_circle" MovingCircle, "region" Region,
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
    may("include", Either(&[NAMES, Text]), "Further spec files, whose tables are added to this one's."),
    may("params", Dotted(&Scalar), "Values that formulas and goals read as $name."),
    may("trace", Table(&[TRACE]), "How files are read."),
    may("settings", Table(&[SETTINGS]), "What formulas mean."),
    may("brokers", Named(&Table(&[BROKER])), "Where live data comes from."),
    may("entities", Named(&Table(&[ENTITY])), "Sources of signals."),
    may("regions", Named(&Table(&[REGION])), "Polygons and paths, for inside, distance and region goals."),
    may("signals", Dotted(&Text), "Named expressions and sub-formulas."),
    may("properties", Named(&Either(&[Text, Table(&[PROPERTY, SETTINGS, NOTES])])), "Formulas to judge."),
    may("goals", Named(&Shape::Goal), "Things to achieve or avoid."),
    may("scenarios", Named(&Table(&[SCENARIO, NOTES])), "Goals that are run and scored together."),
    may("metrics", Named(&Text), "Numbers to report, each as it is at the trace's last instant."),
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

pub(super) const REGION: &[Key] = &[
    may("polygon", List(&List(&Number)), "The corners of an area, each as [x, y]."),
    may("path", List(&List(&Number)), "The points of a line, each as [x, y]."),
    may("geo", Boolean, "Whether points are [latitude, longitude] in degrees, and distances are metres."),
];

pub(super) const NOTES: &[Key] = &[
    may("description", Text, "What it is for, in words."),
    may("tags", Either(&[NAMES, Text]), "Words by which --only picks it."),
    may("severity", Word(Severity::WORDS), "A warning is reported, and does not change the exit status."),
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
    may("silent_after", Duration, "How long an entity or an id may send nothing before that is announced."),
    may("forget_after", Duration, "How long an id may send nothing before its trace is closed."),
    may("expect", NAMES, "The ids that must appear."),
    may("events_topic", Text, "Where goal and scenario events are published."),
    may("logs_topic", Text, "Where log lines are published."),
    may("broker", Text, "The broker of these two topics, if there are several."),
];
