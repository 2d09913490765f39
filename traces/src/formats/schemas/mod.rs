//! The encodings of the messages in a bag, and the definitions that they need.
//!
//! A bag describes each topic with a [`Schema`]. If the topic is wanted, that becomes a [`Codec`],
//! which shows a payload's fields. A schema that cannot be used fails no run: each of its messages
//! is then unreadable, with the cause.

mod cursor;
mod definition;
mod idl;
mod library;
mod msg;
mod number;
mod protobuf;
mod ros;

use std::cell::{Cell, OnceCell, RefCell};

use crate::error::quote;
use crate::messages::{Cbor, Fields, Json, Msgpack, Payload, Value};
use cursor::{Cursor, Flaw, Wire};
use definition::{Declared, Definition, full_name};
pub(super) use library::Library;
use msg::Ros;

/// The bytes in the definition of one type, with all those that it uses.
const MAX_DEFINITION_BYTES: usize = 4 << 20;
/// The elements of a list of bytes or structures that a [`Survey`] shows.
const MAX_SURVEYED_BULK: usize = 256;
/// And those of any other list.
const MAX_SURVEYED_ITEMS: usize = 2048;

/// A message type, as a bag describes it. Any part may be empty.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Schema {
    pub(super) name: String,
    /// Such as `ros2msg`.
    pub(super) language: String,
    pub(super) text: Vec<u8>,
}

/// Reading every field of every topic, as `inspect` does, leaves out images, clouds and maps: each
/// of their elements would be a signal.
pub(super) struct Survey {
    is_on: bool,
    has_left_out: Cell<bool>,
}

impl Survey {
    fn leaves_out(&self, count: usize, is_bulk: bool) -> bool {
        let is_left_out = self.is_on && count > if is_bulk { MAX_SURVEYED_BULK } else { MAX_SURVEYED_ITEMS };
        self.has_left_out.set(self.has_left_out.get() || is_left_out);
        is_left_out
    }
}

/// How one topic's payloads are read.
pub(super) struct Codec {
    kind: Kind,
    survey: Survey,
}

enum Kind {
    Json,
    Cbor,
    Msgpack,
    Ros(RosType),
    Protobuf(protobuf::Types, Plans<(), protobuf::Plan>),
    /// Why not, to follow "a message that".
    Unreadable(String),
}

struct RosType {
    ros: Ros,
    stated: Definition,
    /// The library's definition of the same type. Some bags hold a wrong or partial one.
    spare: Option<Definition>,
    /// Whether the first message fitted the spare definition alone.
    is_overruled: OnceCell<bool>,
    plans: Plans<Wire, ros::Plan>,
}

impl RosType {
    fn new(schema: &Schema, ros: Ros, library: &Library) -> Result<Self, String> {
        let stated = definition(schema, ros, library)?;
        let bare = Schema { name: schema.name.clone(), ..Schema::default() };
        let spare = definition(&bare, ros, library).ok();
        Ok(Self { ros, stated, spare, is_overruled: OnceCell::new(), plans: Plans(RefCell::default()) })
    }

    #[inline]
    fn cursor<'a>(&'a self, bytes: &'a [u8]) -> Result<Cursor<'a>, Flaw> {
        let with = |definition| match self.ros {
            Ros::One => Ok(Cursor::ros1(definition, bytes)),
            Ros::Two => Cursor::cdr(definition, bytes),
        };
        let fits = |definition| with(definition).is_ok_and(Cursor::fits);
        let overrules = |spare| *self.is_overruled.get_or_init(|| !fits(&self.stated) && fits(spare));
        with(self.spare.as_ref().filter(|spare| overrules(spare)).unwrap_or(&self.stated))
    }
}

/// The plans made so far, for each entity that reads the topic and each layout of its bytes.
struct Plans<Layout, Plan>(RefCell<Vec<Planned<Layout, Plan>>>);

type Planned<Layout, Plan> = ((usize, Layout), Option<Plan>);

impl<Layout: PartialEq, Plan> Plans<Layout, Plan> {
    /// Has `read` use the plan for `fields`, if `make` can give one.
    #[inline]
    fn with<T>(
        &self,
        layout: Layout,
        fields: &mut Fields<'_>,
        make: impl FnOnce(&mut Fields<'_>) -> Option<Plan>,
        read: impl FnOnce(Option<&Plan>, &mut Fields<'_>) -> T,
    ) -> T {
        let (mut plans, key) = (self.0.borrow_mut(), (fields.source(), layout));
        let index = plans.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            plans.push((key, make(fields)));
            plans.len() - 1
        });
        read(plans[index].1.as_ref(), fields)
    }
}

impl Codec {
    /// `encoding` is that of the messages, such as `cdr`.
    pub(super) fn new(encoding: &str, schema: &Schema, library: &Library, is_survey: bool) -> Self {
        let ros = |ros| RosType::new(schema, ros, library).map(Kind::Ros);
        let kind = match encoding {
            "json" => Ok(Kind::Json),
            "cbor" => Ok(Kind::Cbor),
            "msgpack" => Ok(Kind::Msgpack),
            _ if schema.text.len() > MAX_DEFINITION_BYTES => {
                Err(format!("has a definition of over {} MiB", MAX_DEFINITION_BYTES >> 20))
            }
            "cdr" | "ros1" | "protobuf" if schema.name.is_empty() => {
                Err(format!("is encoded as {}, and has no definition in the bag", quote(encoding)))
            }
            "cdr" => ros(Ros::Two),
            "ros1" => ros(Ros::One),
            "protobuf" => {
                protobuf::Types::new(schema).map(|types| Kind::Protobuf(types, Plans(RefCell::default())))
            }
            other => Err(format!("is encoded as {}, which is not read", quote(other))),
        };
        let survey = Survey { is_on: is_survey, has_left_out: Cell::new(false) };
        Self { kind: kind.unwrap_or_else(Kind::Unreadable), survey }
    }

    /// Whether the library's definition is used in place of the bag's.
    pub(super) fn is_overruled(&self) -> bool {
        matches!(&self.kind, Kind::Ros(kind) if kind.is_overruled.get() == Some(&true))
    }

    /// Whether a [`Survey`] has left out any list.
    pub(super) fn has_left_out(&self) -> bool {
        self.survey.has_left_out.get()
    }
}

fn definition(schema: &Schema, ros: Ros, library: &Library) -> Result<Definition, String> {
    let (text, mut declared) = (String::from_utf8_lossy(&schema.text), Declared::default());
    let name = full_name(&schema.name);
    match (&*schema.language, text.trim().is_empty()) {
        // Either the type has no fields, or the recorder could not find them.
        ("ros2msg", true) if library.has(&name) => {}
        ("ros1msg" | "ros2msg", _) => msg::declare(&name, &text, ros, &mut declared),
        (_, true) => {}
        ("ros2idl" | "omgidl", _) => idl::declare(&text, &mut declared)?,
        (other, _) => return Err(format!("is defined in {}, which is not read", quote(other))),
    }
    Definition::resolve(&name, declared, &|name, declared| library.declare(name, ros, declared))
}

/// A payload, and how to read it.
pub(super) struct Encoded<'a>(pub(super) &'a Codec, pub(super) &'a [u8]);

impl Payload for Encoded<'_> {
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String> {
        let Self(Codec { kind, survey }, bytes) = *self;
        match kind {
            Kind::Json => Json(bytes).walk(fields),
            Kind::Cbor => Cbor(bytes).walk(fields),
            Kind::Msgpack => Msgpack(bytes).walk(fields),
            Kind::Ros(kind) => {
                let cursor = kind.cursor(bytes)?;
                let (definition, wire, plans) = (cursor.definition, cursor.wire, &kind.plans);
                let make = |fields: &mut Fields<'_>| ros::Plan::new(definition, wire, fields);
                plans.with(wire, fields, make, |plan, fields| match plan {
                    Some(plan) => plan.follow(cursor, survey, fields),
                    None => ros::walk(cursor, survey, fields),
                })
            }
            Kind::Protobuf(types, plans) => {
                let make = |fields: &mut Fields<'_>| protobuf::Plan::new(types, fields);
                plans.with((), fields, make, |plan, fields| match plan {
                    Some(plan) => plan.follow(types, bytes, fields),
                    None => protobuf::walk(types, bytes, survey, fields),
                })
            }
            Kind::Unreadable(cause) => Err(cause.clone()),
        }
    }
}

fn unsigned(whole: u64) -> Value<'static> {
    whole.try_into().map_or(Value::Number(whole as f64), Value::Integer)
}
