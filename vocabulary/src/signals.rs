//! The signals that a spec reads, and the entities that send them.

/// How a signal's samples are read, and the Arrow type that they come in.
///
/// In every column a null is "no sample".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `Float64`, where NaN is an unknown sample. A Boolean column gives 0 and 1.
    Number,
    /// `Float64` as for a number, and the words `true` and `false` in any letter case give 1 and 0.
    Boolean,
    /// `Dictionary(Int32, Utf8)`, where a key that points at a null value is an unknown sample.
    Text,
    /// Whichever of the two layouts loses nothing, which may differ from batch to batch: numbers
    /// as for [`Kind::Number`], or anything as for [`Kind::Text`], with Booleans spelt out.
    Any,
}

/// One signal to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    /// The signal's full name, such as `robot.position.x`.
    pub name: String,
    /// The column to read from a table that has no column called `name`.
    pub fallback: Option<String>,
    /// How to read it.
    pub kind: Kind,
}

impl Wanted {
    /// The signal `name`, read as `kind`.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), fallback: None, kind }
    }
}

/// A named source of messages. Its signals are `name.field`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entity {
    /// The prefix of its signals.
    pub name: String,
    /// Its topic. One `{placeholder}` segment makes a trace of each value that it takes.
    pub topic: Option<String>,
    /// The broker that the topic is on, when there are several.
    pub broker: Option<String>,
    /// The top-level fields that it has. If empty, it has whatever arrives.
    pub attributes: Vec<String>,
    /// Whether a message with any other field is dropped and counted.
    pub strict: bool,
    /// How its payloads are written.
    pub payload: Encoding,
}

/// How a payload is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// JSON, or a bare word.
    #[default]
    Json,
    /// CBOR.
    Cbor,
    /// MessagePack.
    Msgpack,
}
