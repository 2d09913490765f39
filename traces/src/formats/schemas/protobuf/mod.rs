//! Showing a protobuf message's fields.
//!
//! A writer leaves out a proto3 field that is zero, so an absent field is never "no sample", which
//! would let its last value hold. It is its zero, or unknown where the schema can tell the two apart.
//!
//! As for ROS, a [`Plan`] picks single values, and anything else takes a walk by name.

mod types;
mod wire;

use super::Survey;
use crate::messages::{Fields, Spot, Step, Value};
pub(super) use types::Types;
use types::{Field, Item, Shape};
use wire::{Flaw, Raw, Wire};

/// The single values that a plan may pick.
const PLANNED_VALUES: usize = 16;
/// The absent messages, each of zeros, that one payload may stand for.
const MAX_ABSENT: usize = 100_000;

/// The wanted fields of a type, for one reader of it.
pub(super) struct Plan {
    picks: Vec<Pick>,
    /// Each value's type and field, and where it goes.
    values: Vec<(usize, usize, Spot)>,
}

struct Pick {
    number: u64,
    /// The places in `values` of it or its parts.
    values: std::ops::Range<usize>,
    parts: Option<Vec<Pick>>,
    is_optional: bool,
}

impl Plan {
    /// A plan for what `fields` wants, unless that takes a walk by name.
    pub(super) fn new(types: &Types, fields: &mut Fields<'_>) -> Option<Self> {
        let mut values = Vec::new();
        let picks = picks(types, 0, fields, &mut values, &mut 10_000)?;
        (values.len() <= PLANNED_VALUES).then_some(Self { picks, values })
    }

    pub(super) fn follow(&self, types: &Types, bytes: &[u8], fields: &mut Fields<'_>) -> Result<(), String> {
        let mut found = [Found::Unknown; PLANNED_VALUES];
        gather(&self.picks, bytes, &mut found)?;
        for ((owner, index, spot), found) in self.values.iter().zip(found) {
            let value = match (&types.0[*owner][*index].item, found) {
                (Item::Scalar(scalar), Found::Zero) => scalar.value(None)?,
                (Item::Scalar(scalar), Found::Given(raw)) => scalar.value(Some(raw))?,
                _ => Value::Null,
            };
            fields.put(spot, value)?;
        }
        Ok(())
    }
}

fn picks(
    types: &Types,
    owner: usize,
    fields: &mut Fields<'_>,
    values: &mut Vec<(usize, usize, Spot)>,
    room: &mut usize,
) -> Option<Vec<Pick>> {
    let mut all = Vec::new();
    fields.is_plain().then_some(())?;
    for (index, field) in types.0[owner].iter().enumerate() {
        *room = room.checked_sub(1)?;
        fields.enter(Step::Field(&field.name)).ok()?;
        let (first, is_wanted) = (values.len(), fields.is_wanted());
        let is_single = matches!(field.shape, Shape::Plain | Shape::Optional);
        let parts = match field.item {
            _ if !is_wanted => Some(None),
            Item::Scalar(_) if is_single => {
                values.push((owner, index, fields.spot()));
                Some(None)
            }
            Item::Message(inner) if is_single => picks(types, inner, fields, values, room).map(Some),
            _ => None,
        };
        fields.leave();
        let (parts, is_optional) = (parts?, field.shape == Shape::Optional);
        all.extend(is_wanted.then_some(Pick {
            number: field.number,
            values: first..values.len(),
            parts,
            is_optional,
        }));
    }
    Some(all)
}

#[derive(Clone, Copy)]
enum Found<'a> {
    Unknown,
    Zero,
    Given(Raw<'a>),
}

fn gather<'a>(picks: &[Pick], bytes: &'a [u8], found: &mut [Found<'a>]) -> Result<(), Flaw> {
    for pick in picks.iter().filter(|pick| !pick.is_optional) {
        match &pick.parts {
            Some(parts) => gather(parts, &[], found)?,
            None if matches!(found[pick.values.start], Found::Unknown) => {
                found[pick.values.start] = Found::Zero
            }
            None => {}
        }
    }
    let mut wire = Wire(bytes);
    while let Some((number, raw)) = wire.field()? {
        match picks.iter().find(|pick| pick.number == number) {
            Some(Pick { parts: Some(parts), .. }) => gather(parts, raw.of_wire(2)?.bytes, found)?,
            Some(pick) => found[pick.values.start] = Found::Given(raw),
            None => {}
        }
    }
    Ok(())
}

/// Shows `fields` around a message by name, or says what is wrong, to follow "a message that".
pub(super) fn walk(
    types: &Types,
    bytes: &[u8],
    survey: &Survey,
    fields: &mut Fields<'_>,
) -> Result<(), String> {
    let mut walk = Walk { types, survey, absent: Vec::new(), room: MAX_ABSENT + bytes.len() };
    walk.message(0, &[Raw { wire: 2, bits: 0, bytes }], fields)
}

struct Walk<'a> {
    types: &'a Types,
    survey: &'a Survey,
    /// The types of the absent messages that are open. One that holds itself would have no end, if
    /// it is read whole.
    absent: Vec<usize>,
    room: usize,
}

impl Walk<'_> {
    /// [`Fields::enter`] bounds the depth. A message that was written several times is them all, merged.
    fn message(&mut self, number: usize, pieces: &[Raw<'_>], fields: &mut Fields<'_>) -> Result<(), String> {
        let own = &self.types.0[number];
        fields.open();
        for (field, raws) in own.iter().zip(sort(own, pieces)?) {
            fields.enter(Step::Field(&field.name))?;
            match field.shape {
                _ if !fields.is_wanted() => {}
                Shape::List => self.list(&field.item, &raws, fields)?,
                Shape::Map => self.map(&field.item, &raws, fields)?,
                Shape::Optional | Shape::OneOf(_) if raws.is_empty() => fields.value(Value::Null)?,
                _ => self.single(&field.item, &raws, fields)?,
            }
            fields.leave();
        }
        Ok(())
    }

    fn single(&mut self, item: &Item, raws: &[Raw<'_>], fields: &mut Fields<'_>) -> Result<(), String> {
        match *item {
            Item::Scalar(ref scalar) => fields.value(scalar.value(raws.last().copied())?),
            Item::Bytes => {
                let bytes = raws.last().map_or(Ok(Raw::default()), |raw| raw.of_wire(2))?.bytes;
                self.items(bytes, true, fields, |_, &byte, fields| fields.value(Value::Integer(byte.into())))
            }
            Item::Message(number) if !raws.is_empty() => self.message(number, raws, fields),
            Item::Message(number) if self.absent.contains(&number) && !fields.is_plain() => {
                fields.value(Value::Null)
            }
            Item::Message(number) => {
                self.room = self.room.checked_sub(1).ok_or("has a schema with too many nested fields")?;
                self.absent.push(number);
                self.message(number, &[], fields)?;
                self.absent.pop();
                Ok(())
            }
        }
    }

    fn list(&mut self, item: &Item, raws: &[Raw<'_>], fields: &mut Fields<'_>) -> Result<(), String> {
        let mut all = Vec::with_capacity(raws.len());
        for raw in raws {
            match item {
                // Numbers may be packed into one run.
                Item::Scalar(scalar) if raw.wire == 2 && scalar.wire() != 2 => {
                    let mut packed = Wire(raw.bytes);
                    while !packed.0.is_empty() {
                        all.push(packed.raw(scalar.wire())?);
                    }
                }
                _ => all.push(*raw),
            }
        }
        let is_bulk = !matches!(item, Item::Scalar(_));
        self.items(&all, is_bulk, fields, |walk, raw, fields| walk.single(item, &[*raw], fields))
    }

    fn items<T>(
        &mut self,
        items: &[T],
        is_bulk: bool,
        fields: &mut Fields<'_>,
        show: impl Fn(&mut Self, &T, &mut Fields<'_>) -> Result<(), String>,
    ) -> Result<(), String> {
        if self.survey.leaves_out(items.len(), is_bulk) {
            return Ok(());
        }
        for (index, item) in items[..fields.list(items.len())?].iter().enumerate() {
            fields.enter(Step::Index(index))?;
            if fields.is_wanted() {
                show(self, item, fields)?;
            }
            fields.leave();
        }
        Ok(())
    }

    /// A map reads as a JSON object does: each key is a field.
    fn map(&mut self, item: &Item, raws: &[Raw<'_>], fields: &mut Fields<'_>) -> Result<(), String> {
        let entry = if let Item::Message(number) = item { &self.types.0[*number][..] } else { &[] };
        let [Field { item: Item::Scalar(key), .. }, value] = entry else {
            return Err("has a map whose schema cannot be read".to_owned());
        };
        let mut latest = std::collections::BTreeMap::new();
        for raw in raws {
            let mut sorted = sort(entry, &[*raw])?;
            let name = match key.value(sorted[0].last().copied())? {
                Value::Text(text) => text.to_owned(),
                Value::Boolean(truth) => truth.to_string(),
                Value::Integer(whole) => whole.to_string(),
                _ => sorted[0].last().map_or(0, |raw| raw.bits).to_string(),
            };
            latest.insert(name, sorted.swap_remove(1));
        }
        fields.open();
        for (name, raws) in latest {
            fields.enter(Step::Field(&name))?;
            self.single(&value.item, &raws, fields)?;
            fields.leave();
        }
        Ok(())
    }
}

/// What was written for each of a type's fields.
fn sort<'a>(own: &[Field], pieces: &[Raw<'a>]) -> Result<Vec<Vec<Raw<'a>>>, Flaw> {
    let mut sorted = vec![Vec::new(); own.len()];
    for piece in pieces {
        let mut wire = Wire(piece.of_wire(2)?.bytes);
        while let Some((number, raw)) = wire.field()? {
            let Ok(index) = own.binary_search_by_key(&number, |field| field.number) else { continue };
            if matches!(own[index].shape, Shape::OneOf(_)) && sorted[index].is_empty() {
                let rivals = own.iter().zip(&mut sorted).filter(|(other, _)| other.shape == own[index].shape);
                rivals.for_each(|(_, raws)| raws.clear());
            }
            sorted[index].push(raw);
        }
    }
    Ok(sorted)
}
