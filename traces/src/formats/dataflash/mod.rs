//! DataFlash, the `.BIN` logs that ArduPilot writes.
//!
//! Each message is two marks, the number of its type, and a body. An `FMT` message defines a type.
//! An `FMTU` message gives its units, and so says which field tells its instances apart, but it may
//! come after the type's first messages.

mod formats;

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Format;
use super::flight::{
    self, Channel, Field, Gather, Instance, PARAMETERS, Parser, Shape, Stamp, Verdict, text, walk,
};
use crate::error::{Result, quote};
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::{Options, Problem, Request};

const MARKS: [u8; 2] = [0xa3, 0x95];
const HEADER: usize = 3;
/// The number and the length of `FMT` messages.
const FMT: u8 = 0x80;
const FMT_LENGTH: u8 = 89;
/// The distinct definitions in one log.
const MAX_TYPES: usize = 10_000;

pub(super) struct DataFlash;

impl Format for DataFlash {
    fn is_in_file(&self, start: &[u8], _: &Handle) -> bool {
        matches!(start, [0xa3, 0x95, FMT, _, _, name, ..] if name.is_ascii_alphanumeric())
    }

    fn has_messages(&self) -> bool {
        false
    }

    fn open(
        &self,
        log: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        let (file, mut units) = (log.open()?, HashMap::default());
        flight::read("TimeUS", options, request, progress, |gather| {
            let mut parser = Messages::new(&mut units);
            walk(&mut parser, &file, 0..file.size, gather)?;
            parser.explain_multipliers(gather);
            Ok(())
        })
    }
}

/// The letters that `FMTU` gives a type's fields.
struct Units {
    units: String,
    multipliers: String,
}

/// What a type's messages say about the log itself.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    None,
    Units,
    Multiplier,
    Parameter,
    /// The logger's own counts.
    Statistics,
}

struct Type {
    name: String,
    /// What follows the number in its `FMT`.
    definition: Box<[u8]>,
    shape: Result<Shape, String>,
    stamp: Option<Stamp>,
    role: Role,
    has_begun: bool,
    /// The field that tells its instances apart, if they are wanted.
    instance: Option<Field>,
    /// Its channel, if they are not.
    channel: Option<Channel>,
    instances: BTreeMap<Box<[u8]>, Channel>,
    /// The time and the count of lost messages in the latest of the logger's statistics.
    lost: Option<(i64, f64)>,
}

struct Messages<'a> {
    /// By number: the length of a message, or 0, and its place in `types`.
    lengths: [u8; 256],
    places: [usize; 256],
    types: Vec<Type>,
    /// By the name of a type. These last from one pass over the log to the next.
    units: &'a mut HashMap<String, Units>,
    multipliers: BTreeMap<char, f32>,
    /// By the place of their type, and their name.
    parameters: HashMap<(usize, String), Channel>,
}

/// The position of the field that tells instances apart.
fn instance_of(shape: &Shape, units: Option<&Units>) -> Option<usize> {
    units.map_or_else(|| formats::likely_instance(shape), |it| it.units.chars().position(|unit| unit == '#'))
}

impl<'a> Messages<'a> {
    fn new(units: &'a mut HashMap<String, Units>) -> Self {
        let mut lengths = [0; 256];
        lengths[usize::from(FMT)] = FMT_LENGTH;
        let (types, multipliers, parameters) = Default::default();
        Self { lengths, places: [usize::MAX; 256], types, units, multipliers, parameters }
    }

    #[cold]
    fn define(&mut self, body: &[u8]) -> Result<Verdict> {
        let (number, length, name, definition) =
            (usize::from(body[0]), body[1], text(&body[2..6]), &body[1..]);
        if usize::from(length) < HEADER
            || name.is_empty()
            || !name.chars().all(|c| c.is_ascii_graphic() || c == ' ')
        {
            return Ok(Verdict::Damaged);
        }
        if body[0] == FMT
            || self.types.get(self.places[number]).is_some_and(|it| *it.definition == *definition)
        {
            return Ok(Verdict::Sound);
        }
        if self.types.len() >= MAX_TYPES {
            Err(Problem::limit(MAX_TYPES, "definitions of types", "split the log"))?;
        }
        let shape = formats::shape(&text(&body[6..22]), &text(&body[22..]), usize::from(length) - HEADER);
        (self.lengths[number], self.places[number]) = (length, self.types.len());
        self.types.push(Type {
            stamp: shape.as_ref().ok().and_then(|shape| formats::stamp(&name, shape)),
            role: match &*name {
                "FMTU" => Role::Units,
                "MULT" => Role::Multiplier,
                "PARM" => Role::Parameter,
                "DSF" | "DMS" => Role::Statistics,
                _ => Role::None,
            },
            name: name.into(),
            definition: definition.into(),
            shape,
            has_begun: false,
            instance: None,
            channel: None,
            instances: BTreeMap::new(),
            lost: None,
        });
        Ok(Verdict::Sound)
    }

    /// Takes in what a message says about the log itself.
    #[cold]
    fn learn(&mut self, place: usize, offset: u64, body: &[u8], gather: &mut Gather<'_>) -> Result<()> {
        let Type { shape: Ok(shape), role, stamp, .. } = &self.types[place] else { return Ok(()) };
        let words = |label| shape.field(label).map(|field| text(formats::bytes(field, body)).into_owned());
        let number = |label| match shape.field(label)? {
            Field { shape: Shape::Number(scalar), offset, .. } => Some(scalar.number(&body[*offset..])),
            _ => None,
        };
        match role {
            Role::Units => {
                let described =
                    number("FmtType").and_then(|it| self.types.get(self.places[usize::from(it as u8)]));
                if let (Some(described), Some(units)) = (described, words("UnitIds")) {
                    let units = Units { units, multipliers: words("MultIds").unwrap_or_default() };
                    let differs = |shape| {
                        instance_of(shape, Some(&units))
                            != instance_of(shape, self.units.get(&described.name))
                    };
                    if described.has_begun
                        && gather.may_want(&described.name)
                        && described.shape.as_ref().is_ok_and(differs)
                    {
                        gather.repeat();
                    }
                    self.units.insert(described.name.clone(), units);
                }
            }
            Role::Multiplier => {
                self.multipliers.extend(
                    number("Id").zip(number("Mult")).map(|(id, it)| (char::from(id as u8), it as f32)),
                );
            }
            Role::Parameter if gather.may_want(PARAMETERS) => {
                let Some((name, value)) = words("Name").zip(shape.field("Value")) else { return Ok(()) };
                let key = (place, name);
                let channel = match self.parameters.get(&key) {
                    Some(&channel) => channel,
                    None => {
                        let shape = Shape::record([Field { name: key.1.clone(), ..value.clone() }]);
                        gather.stream(PARAMETERS, Instance::Only, shape, *stamp)?
                    }
                };
                self.parameters.insert(key, channel);
                gather.message(channel, offset, HEADER, body)?;
            }
            Role::Statistics => {
                let Some((time, count)) = stamp.map(|stamp| stamp.read(body)).zip(number("Dp")) else {
                    return Ok(());
                };
                // The first count is of messages that came before the log had its definitions.
                if let Some((before, _)) =
                    self.types[place].lost.replace((time, count)).filter(|it| count > it.1)
                {
                    gather.losses(time.saturating_sub(before).max(0))?;
                }
            }
            Role::Parameter | Role::None => {}
        }
        Ok(())
    }

    /// ArduPilot's tools show values without the multipliers that `FMTU` gives, and so do we. A user
    /// who expects the base unit would get a wrong verdict, and is told.
    fn explain_multipliers(&self, gather: &mut Gather<'_>) {
        for kind in self.types.iter().filter(|kind| kind.has_begun) {
            let (Ok(shape), Some(units)) = (&kind.shape, self.units.get(&kind.name)) else { continue };
            for (field, letter) in shape.fields().iter().zip(units.multipliers.chars()) {
                let is_plain =
                    matches!(field.shape, Shape::Number(_)) && gather.names(&kind.name, &field.name);
                if let Some(factor) =
                    self.multipliers.get(&letter).filter(|&&it| is_plain && it != 0.0 && it != 1.0)
                {
                    gather.warn(format!(
                        "{} is read as it is stored, as MAVExplorer shows it. The log says that multiplying it by \
                         {factor} gives its base unit.",
                        quote(format!("{}.{}", kind.name, field.name))
                    ));
                }
            }
        }
    }
}

impl Type {
    /// The channel of a message that may be the first of its type or of its instance.
    fn channel_of(
        &mut self,
        body: &[u8],
        offset: u64,
        units: &HashMap<String, Units>,
        gather: &mut Gather<'_>,
    ) -> Result<Option<Channel>> {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let shape = match &self.shape {
            Err(cause) if is_first => {
                return Ok(gather.unreadable(&self.name, offset, cause).map(|()| None)?);
            }
            Err(_) => return Ok(None),
            Ok(shape) => shape,
        };
        if is_first && gather.may_want(&self.name) {
            self.instance =
                instance_of(shape, units.get(&self.name)).and_then(|at| shape.fields().get(at)).cloned();
        }
        let Some(field) = &self.instance else {
            self.channel = Some(gather.stream(&self.name, Instance::Only, shape.clone(), self.stamp)?);
            return Ok(self.channel);
        };
        let bytes = formats::bytes(field, body);
        if let Some(&channel) = self.instances.get(bytes) {
            return Ok(Some(channel));
        }
        let key = match field.shape {
            Shape::Number(scalar) => scalar.number(bytes).to_string(),
            _ => format!("\"{}\"", text(bytes).replace('"', "\"\"")),
        };
        let channel = gather.stream(&self.name, Instance::Keyed(key), shape.clone(), self.stamp)?;
        self.instances.insert(bytes.into(), channel);
        Ok(Some(channel))
    }
}

impl Parser for Messages<'_> {
    const FORMAT: &'static str = "DataFlash";
    /// A log in flash memory ends with the rest of its last page.
    const SLACK: u64 = 528;

    #[inline]
    fn length(&self, bytes: &[u8]) -> Option<usize> {
        let &[first, second, number] = bytes.first_chunk()?;
        let length = self.lengths[usize::from(number)];
        ([first, second] == MARKS && length > 0).then_some(length.into())
    }

    fn is_landmark(&self, bytes: &[u8]) -> bool {
        self.length(bytes).is_some()
    }

    fn can_resume(&self) -> bool {
        true
    }

    #[inline]
    fn read(&mut self, message: &[u8], offset: u64, gather: &mut Gather<'_>) -> Result<Verdict> {
        let (place, body) = (self.places[usize::from(message[2])], &message[HEADER..]);
        let Some(kind) = self.types.get_mut(place) else { return self.define(body) };
        let channel = match kind.channel {
            None => kind.channel_of(body, offset, self.units, gather)?,
            open => open,
        };
        if let Some(channel) = channel {
            gather.message(channel, offset, HEADER, body)?;
        }
        if kind.role != Role::None {
            self.learn(place, offset, body, gather)?;
        }
        Ok(Verdict::Sound)
    }
}
