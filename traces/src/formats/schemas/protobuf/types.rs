//! The message types of a protobuf schema.

use foldhash::HashMap;
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor, Syntax};

use super::super::{Schema, unsigned};
use super::wire::{Flaw, Raw};
use crate::error::{printable, quote};
use crate::messages::Value;

/// The fields of each type, in order of their numbers. The first type is the message itself.
pub(in super::super) struct Types(pub(super) Vec<Vec<Field>>);

pub(super) struct Field {
    pub(super) name: String,
    pub(super) number: u64,
    pub(super) item: Item,
    pub(super) shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// When it is absent, it is its zero.
    Plain,
    /// When it is absent, it is unknown.
    Optional,
    /// The same, and of the fields with this number only the last to be written is present.
    OneOf(usize),
    List,
    Map,
}

pub(super) enum Item {
    Scalar(Scalar),
    Bytes,
    Message(usize),
}

pub(super) enum Scalar {
    Double,
    Float,
    Boolean,
    Text,
    Whole { is_wide: bool, sign: Sign, is_fixed: bool },
    Enum(HashMap<i32, String>),
}

#[derive(Clone, Copy)]
pub(super) enum Sign {
    Unsigned,
    Signed,
    /// The lowest bit is the sign.
    Zigzag,
}

impl Types {
    /// The types, or what is wrong, to follow "a message that".
    pub(in super::super) fn new(schema: &Schema) -> Result<Self, String> {
        let pool = crate::guard::guarded("protobuf", || {
            Ok::<_, String>(DescriptorPool::decode(&schema.text[..]).map_err(|error| error.to_string()))
        });
        let pool = pool.unwrap_or_else(|_| Err("its parts contradict each other".to_owned()));
        let pool = pool
            .map_err(|error| format!("has a protobuf schema that cannot be read ({})", printable(&error)))?;
        let root = pool.get_message_by_name(schema.name.trim_start_matches('.'));
        let root =
            root.ok_or_else(|| format!("is of the type {}, which its schema lacks", quote(&schema.name)))?;
        let mut numbers = HashMap::from_iter([(root.full_name().to_owned(), 0)]);
        let (mut found, mut types) = (vec![root], Vec::new());
        while let Some(message) = found.get(types.len()).cloned() {
            let mut number = |message: MessageDescriptor| {
                *numbers.entry(message.full_name().to_owned()).or_insert_with(|| {
                    found.push(message);
                    found.len() - 1
                })
            };
            let mut fields: Vec<_> = message.fields().map(|field| Field::new(&field, &mut number)).collect();
            fields.sort_by_key(|field| field.number);
            types.push(fields);
        }
        Ok(Self(types))
    }
}

impl Field {
    fn new(field: &FieldDescriptor, number: &mut impl FnMut(MessageDescriptor) -> usize) -> Self {
        let whole = |is_wide, sign, is_fixed| Item::Scalar(Scalar::Whole { is_wide, sign, is_fixed });
        // Wrappers and times are there to be absent: a zero would be a value that nobody gave.
        let is_well_known = |message: &MessageDescriptor| message.package_name() == "google.protobuf";
        let is_zero_if_absent = match field.kind() {
            Kind::Message(message) => {
                field.parent_file().syntax() == Syntax::Proto3 && !is_well_known(&message)
            }
            _ => !field.supports_presence() || field.parent_message().is_map_entry(),
        };
        let shape = match field.field_descriptor_proto().oneof_index {
            _ if field.is_map() => Shape::Map,
            _ if field.is_list() => Shape::List,
            Some(group) => Shape::OneOf(group as usize),
            None if is_zero_if_absent => Shape::Plain,
            None => Shape::Optional,
        };
        let item = match field.kind() {
            Kind::Double => Item::Scalar(Scalar::Double),
            Kind::Float => Item::Scalar(Scalar::Float),
            Kind::Bool => Item::Scalar(Scalar::Boolean),
            Kind::String => Item::Scalar(Scalar::Text),
            Kind::Int32 => whole(false, Sign::Signed, false),
            Kind::Int64 => whole(true, Sign::Signed, false),
            Kind::Uint32 => whole(false, Sign::Unsigned, false),
            Kind::Uint64 => whole(true, Sign::Unsigned, false),
            Kind::Sint32 => whole(false, Sign::Zigzag, false),
            Kind::Sint64 => whole(true, Sign::Zigzag, false),
            Kind::Fixed32 => whole(false, Sign::Unsigned, true),
            Kind::Fixed64 => whole(true, Sign::Unsigned, true),
            Kind::Sfixed32 => whole(false, Sign::Signed, true),
            Kind::Sfixed64 => whole(true, Sign::Signed, true),
            Kind::Enum(names) => {
                let mut all = HashMap::default();
                for name in names.enum_descriptor_proto().value.iter().rev() {
                    all.insert(name.number(), name.name().to_owned());
                }
                Item::Scalar(Scalar::Enum(all))
            }
            Kind::Bytes => Item::Bytes,
            Kind::Message(message) => Item::Message(number(message)),
        };
        Self { name: field.name().to_owned(), number: field.number().into(), item, shape }
    }
}

impl Scalar {
    /// The wire type that it is written as.
    pub(super) fn wire(&self) -> u8 {
        match self {
            Self::Double | Self::Whole { is_wide: true, is_fixed: true, .. } => 1,
            Self::Text => 2,
            Self::Float | Self::Whole { is_fixed: true, .. } => 5,
            Self::Boolean | Self::Whole { .. } | Self::Enum(_) => 0,
        }
    }

    /// What `raw` stands for, or its zero.
    #[inline]
    pub(super) fn value<'a>(&'a self, raw: Option<Raw<'a>>) -> Result<Value<'a>, Flaw> {
        let Raw { bits, bytes, .. } = raw.map_or(Ok(Raw::default()), |raw| raw.of_wire(self.wire()))?;
        Ok(match *self {
            Self::Double => Value::Number(f64::from_bits(bits)),
            Self::Float => Value::Float32(f32::from_bits(bits as u32)),
            Self::Boolean => Value::Boolean(bits != 0),
            Self::Text => Value::Text(str::from_utf8(bytes).map_err(|_| "has a string that is not UTF-8")?),
            Self::Whole { is_wide, sign, .. } => {
                let bits = if is_wide { bits } else { (bits as u32).into() };
                match sign {
                    Sign::Unsigned => unsigned(bits),
                    Sign::Signed => Value::Integer(if is_wide { bits as i64 } else { (bits as i32).into() }),
                    Sign::Zigzag => Value::Integer((bits >> 1) as i64 ^ -((bits & 1) as i64)),
                }
            }
            Self::Enum(ref names) => match (bits as i32, names.get(&(bits as i32))) {
                (number, Some(name)) => Value::Named(number.into(), name),
                (number, None) => Value::Integer(number.into()),
            },
        })
    }
}
