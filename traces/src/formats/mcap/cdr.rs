//! ROS 2 payloads: plain CDR, in which each number is aligned to its own size.

use super::definition::{Count, Definition, Item};
use crate::messages::{Fields, Step, Value};

/// Shows `fields` around a payload, or says what is wrong, to follow "a message that".
pub(super) fn walk(definition: &Definition, payload: &[u8], fields: &mut Fields<'_>) -> Result<(), String> {
    let [0, order @ (0 | 1), _, _, body @ ..] = payload else {
        return Err("is not in plain CDR".to_owned());
    };
    let mut cursor = Cursor { definition, body, at: 0, is_big_endian: *order == 0 };
    cursor.item(Item::Structure(0), fields)?;
    // A writer may pad the end. Anything longer means that the fields were read from the wrong places.
    if body.len() - cursor.at < 8 { Ok(()) } else { Err("is longer than its definition".to_owned()) }
}

struct Cursor<'a> {
    definition: &'a Definition,
    body: &'a [u8],
    at: usize,
    is_big_endian: bool,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, bytes: usize, alignment: usize) -> Result<&'a [u8], String> {
        let start = self.at.next_multiple_of(alignment);
        let taken = self
            .body
            .get(start..)
            .and_then(|rest| rest.get(..bytes))
            .ok_or("is shorter than its definition")?;
        self.at = start + bytes;
        Ok(taken)
    }

    fn bits(&mut self, size: usize) -> Result<u64, String> {
        let (bytes, append) = (self.take(size, size)?.iter(), |bits, &byte| bits << 8 | u64::from(byte));
        Ok(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    /// [`Fields::enter`] bounds the depth, and every item takes a byte at least.
    fn item(&mut self, item: Item, fields: &mut Fields<'_>) -> Result<(), String> {
        let value = match item {
            Item::Structure(number) => return self.structure(number, fields),
            Item::Boolean => Value::Boolean(self.bits(1)? != 0),
            Item::Signed(size) => {
                Value::Integer((self.bits(size)? << (64 - 8 * size)) as i64 >> (64 - 8 * size))
            }
            Item::Unsigned(size) => {
                let whole = self.bits(size)?;
                whole.try_into().map_or(Value::Number(whole as f64), Value::Integer)
            }
            Item::Float(4) => Value::Number(f32::from_bits(self.bits(4)? as u32).into()),
            Item::Float(_) => Value::Number(f64::from_bits(self.bits(8)?)),
            Item::Text => {
                let length = self.bits(4)? as usize;
                let text = self.take(length, 1)?;
                return fields
                    .value(Value::Text(&String::from_utf8_lossy(text.strip_suffix(&[0]).unwrap_or(text))));
            }
        };
        fields.value(value)
    }

    fn structure(&mut self, number: usize, fields: &mut Fields<'_>) -> Result<(), String> {
        fields.open();
        let own = &self.definition.0[number];
        if own.is_empty() {
            self.take(1, 1)?;
        }
        for field in own {
            fields.enter(Step::Field(&field.name))?;
            match field.count {
                Count::One => self.item(field.item, fields)?,
                Count::Exactly(count) => self.list(field.item, count, fields)?,
                Count::Stated => {
                    let count = self.bits(4)? as usize;
                    self.list(field.item, count, fields)?;
                }
            }
            fields.leave();
        }
        Ok(())
    }

    fn list(&mut self, item: Item, count: usize, fields: &mut Fields<'_>) -> Result<(), String> {
        fields.open();
        if let Item::Signed(size) | Item::Unsigned(size) | Item::Float(size) = item
            && count > 0
            && !fields.is_wanted()
        {
            return self.take(count.saturating_mul(size), size).map(drop);
        }
        for index in 0..count {
            fields.enter(Step::Index(index))?;
            self.item(item, fields)?;
            fields.leave();
        }
        Ok(())
    }
}
