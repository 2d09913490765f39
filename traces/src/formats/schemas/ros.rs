//! Showing a ROS message's fields.
//!
//! A [`Plan`] jumps to the wanted fields. Only a list, or an entity that is read whole, is walked by
//! name, so that [`Fields`] can pick from it. Both ways check the whole message's length.

use super::Survey;
use super::cursor::{Cursor, Wire};
use super::definition::{Definition, Type};
use super::number::Number;
use crate::messages::{Fields, Spot, Step, Value};

/// The fields that a plan may pass, counting those of the structures within.
const PLANNED_FIELDS: usize = 10_000;

/// The way through every message of a type, for one reader of it.
pub(super) struct Plan(Vec<Move>);

enum Move {
    Pass { bytes: usize, alignment: usize },
    PassText,
    PassOther(Type),
    Number(Number, Spot),
    Text(Spot),
    Show(Type, Spot),
}

impl Plan {
    /// A plan for what `fields` wants, unless the whole message must be walked by name.
    pub(super) fn new(definition: &Definition, wire: Wire, fields: &mut Fields<'_>) -> Option<Self> {
        let (mut plan, mut room) = (Self(Vec::new()), PLANNED_FIELDS);
        fields.is_plain().then_some(())?;
        plan.add(&Type::Structure(definition.root()), definition, wire, fields, &mut room)?;
        Some(plan)
    }

    fn add(
        &mut self,
        kind: &Type,
        definition: &Definition,
        wire: Wire,
        fields: &mut Fields<'_>,
        room: &mut usize,
    ) -> Option<()> {
        *room = room.checked_sub(1)?;
        match (kind, fields.is_wanted()) {
            (Type::Structure(number), _) if fields.is_plain() => {
                let structure = &definition.structures[*number];
                if wire.delimits(structure.is_appendable) {
                    return None;
                }
                if structure.fields.is_empty() && wire != Wire::Ros1 {
                    self.pass(1, 1);
                }
                for (name, kind) in &structure.fields {
                    fields.enter(Step::Field(name)).ok()?;
                    let added = self.add(kind, definition, wire, fields, room);
                    fields.leave();
                    added?;
                }
            }
            (Type::Number(number), true) => self.0.push(Move::Number(*number, fields.spot())),
            (Type::Text, true) => self.0.push(Move::Text(fields.spot())),
            (other, true) => self.0.push(Move::Show(other.clone(), fields.spot())),
            (Type::Number(number), false) => self.pass(number.size(), wire.alignment(number.size())),
            (Type::Text, false) => self.0.push(Move::PassText),
            (Type::List(item, Some(count @ 1..=0xffff)), false) if matches!(**item, Type::Number(_)) => {
                let Type::Number(number) = **item else { return None };
                self.pass(count * number.size(), wire.alignment(number.size()));
            }
            (other, false) => self.0.push(Move::PassOther(other.clone())),
        }
        Some(())
    }

    /// After an alignment that is no less than this one, the padding is the same in every message.
    fn pass(&mut self, bytes: usize, alignment: usize) {
        match self.0.last_mut() {
            Some(Move::Pass { bytes: before, alignment: first }) if *first >= alignment => {
                *before = before.next_multiple_of(alignment) + bytes;
            }
            _ => self.0.push(Move::Pass { bytes, alignment }),
        }
    }

    pub(super) fn follow(
        &self,
        mut cursor: Cursor<'_>,
        survey: &Survey,
        fields: &mut Fields<'_>,
    ) -> Result<(), String> {
        for step in &self.0 {
            match step {
                Move::Pass { bytes, alignment } => drop(cursor.take(*bytes, *alignment)?),
                Move::PassText => drop(cursor.text_bytes()?),
                Move::PassOther(kind) => cursor.skip(kind)?,
                Move::Number(number, spot) => fields.put(spot, cursor.number(*number)?)?,
                Move::Text(spot) => fields.put(spot, Value::Text(&cursor.text()?))?,
                Move::Show(kind, spot) => {
                    fields.jump(spot);
                    show(&mut cursor, kind, survey, fields)?;
                    fields.leave();
                }
            }
        }
        Ok(cursor.finish()?)
    }
}

/// Shows `fields` around a message by name, or says what is wrong, to follow "a message that".
pub(super) fn walk(mut cursor: Cursor<'_>, survey: &Survey, fields: &mut Fields<'_>) -> Result<(), String> {
    let root = Type::Structure(cursor.definition.root());
    show(&mut cursor, &root, survey, fields)?;
    Ok(cursor.finish()?)
}

fn show(
    cursor: &mut Cursor<'_>,
    kind: &Type,
    survey: &Survey,
    fields: &mut Fields<'_>,
) -> Result<(), String> {
    if !fields.is_wanted() {
        return Ok(cursor.skip(kind)?);
    }
    let part = |cursor: &mut Cursor<'_>, step: Step<'_>, kind: &Type, fields: &mut Fields<'_>| {
        fields.enter(step)?;
        show(cursor, kind, survey, fields)?;
        fields.leave();
        Ok(())
    };
    match kind {
        Type::Number(number) => fields.value(cursor.number(*number)?),
        Type::Text => fields.value(Value::Text(&cursor.text()?)),
        Type::WideText => fields.value(Value::Text(&cursor.wide_text()?)),
        Type::Structure(number) => {
            fields.open();
            cursor.structure(*number, |cursor, name, kind| part(cursor, Step::Field(name), kind, fields))
        }
        Type::List(item, length) => cursor.list(item, *length, |cursor, count| {
            if survey.leaves_out(
                count,
                matches!(**item, Type::Number(Number::U8 | Number::I8) | Type::Structure(_)),
            ) {
                return Ok(cursor.skip_items(item, count)?);
            }
            if let Type::Number(number) = **item {
                return fields.values(count, cursor.numbers(number, count)?);
            }
            let shown = fields.list(count)?;
            (0..shown).try_for_each(|index| part(cursor, Step::Index(index), item, fields))?;
            Ok(cursor.skip_items(item, count - shown)?)
        }),
    }
}
