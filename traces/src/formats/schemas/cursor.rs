//! The bytes of a ROS message: CDR, XCDR2, or ROS 1's own form.

use std::borrow::Cow;

use super::definition::{Definition, Type};
use super::number::{Number, ordered, value};
use crate::limits::MAX_NESTING;
use crate::messages::Value;

/// What is wrong, to follow "a message that".
pub(super) type Flaw = &'static str;

const SHORT: Flaw = "is shorter than its definition";
const TANGLED: Flaw = "has a definition that is nested too deeply, or holds too many empty structures";

/// How values are laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wire {
    /// Nothing is aligned.
    Ros1,
    /// Each number is aligned to its own size.
    Cdr,
    /// No alignment is over 4, and a list of anything but numbers begins with its size in bytes.
    /// So does an appendable structure, which `is_delimited` makes the default.
    Xcdr2 { is_delimited: bool },
}

impl Wire {
    pub(super) fn alignment(self, size: usize) -> usize {
        match self {
            Self::Ros1 => 1,
            Self::Cdr => size,
            Self::Xcdr2 { .. } => size.min(4),
        }
    }

    /// Whether a structure begins with its size.
    pub(super) fn delimits(self, is_appendable: Option<bool>) -> bool {
        matches!(self, Self::Xcdr2 { is_delimited } if is_appendable.unwrap_or(is_delimited))
    }
}

/// Middlewares differ in how they write a `wstring`, and a message does not say which wrote it.
#[derive(Clone, Copy)]
pub(super) enum Wide {
    /// A count of units, and four bytes for each.
    Words,
    /// A count of bytes, and UTF-16.
    Bytes,
    /// A count of units, and UTF-16.
    Units,
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub(super) definition: &'a Definition,
    pub(super) wire: Wire,
    is_big_endian: bool,
    wide: Wide,
    body: &'a [u8],
    at: usize,
    depth: usize,
    /// How many more structures and lists may be entered. One that is empty can take no bytes.
    fuel: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn ros1(definition: &'a Definition, body: &'a [u8]) -> Self {
        let fuel = body.len().saturating_mul(MAX_NESTING).saturating_add(4096);
        Self {
            definition,
            wire: Wire::Ros1,
            is_big_endian: false,
            wide: Wide::Words,
            body,
            at: 0,
            depth: 0,
            fuel,
        }
    }

    #[inline]
    pub(super) fn cdr(definition: &'a Definition, payload: &'a [u8]) -> Result<Self, Flaw> {
        let [0, kind, _, _, body @ ..] = payload else { return Err("is not in CDR") };
        // Two editions of the standard number XCDR2 differently.
        let wire = match kind & !1 {
            0x00 => Wire::Cdr,
            0x06 | 0x10 => Wire::Xcdr2 { is_delimited: false },
            0x08 | 0x14 => Wire::Xcdr2 { is_delimited: true },
            0x02 | 0x0a | 0x12 => {
                return Err("is of a mutable type (CDR with a list of parameters), which is not read");
            }
            _ => return Err("is not in CDR"),
        };
        let cursor = Self { wire, is_big_endian: kind & 1 == 0, ..Self::ros1(definition, body) };
        Ok(if definition.has_wide_text { cursor.fit_wide() } else { cursor })
    }

    /// Takes the first form of `wstring` in which the whole message fits its definition.
    fn fit_wide(self) -> Self {
        let forms = match self.wire {
            Wire::Xcdr2 { .. } => [Wide::Bytes, Wide::Units, Wide::Words],
            _ => [Wide::Words, Wide::Units, Wide::Bytes],
        };
        let fits = |&wide: &Wide| Self { wide, ..self.clone() }.fits();
        Self { wide: forms.into_iter().find(fits).unwrap_or(forms[0]), ..self }
    }

    /// Whether the message is just as long as its definition says.
    pub(super) fn fits(mut self) -> bool {
        self.skip(&Type::Structure(self.definition.root())).is_ok() && self.body.len() - self.at < 4
    }

    /// A writer may pad the end. Anything longer means that the fields were read from the wrong places.
    #[inline]
    pub(super) fn finish(&self) -> Result<(), Flaw> {
        let padding = match self.wire {
            Wire::Ros1 => 0,
            _ if self.definition.is_borrowed => 3,
            _ => 7,
        };
        if self.body.len() - self.at <= padding { Ok(()) } else { Err("is longer than its definition") }
    }

    #[inline]
    pub(super) fn take(&mut self, bytes: usize, alignment: usize) -> Result<&'a [u8], Flaw> {
        let start = (self.at + alignment - 1) & !(alignment - 1);
        let taken = self.body.get(start..).and_then(|rest| rest.get(..bytes)).ok_or(SHORT)?;
        self.at = start + bytes;
        Ok(taken)
    }

    /// The next number's bytes, in little-endian order.
    #[inline]
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Flaw> {
        Ok(ordered(self.take(N, self.wire.alignment(N))?, self.is_big_endian))
    }

    #[inline]
    fn count(&mut self) -> Result<usize, Flaw> {
        Ok(u32::from_le_bytes(self.bytes()?) as usize)
    }

    #[inline]
    pub(super) fn number(&mut self, number: Number) -> Result<Value<'static>, Flaw> {
        let bytes = self.take(number.size(), self.wire.alignment(number.size()))?;
        Ok(value(number, bytes, self.is_big_endian))
    }

    /// Passes so many numbers, and gives any of them by its index. An empty list is not aligned.
    #[inline]
    pub(super) fn numbers(
        &mut self,
        number: Number,
        count: usize,
    ) -> Result<impl Fn(usize) -> Value<'static> + use<'a>, Flaw> {
        let (size, is_big_endian) = (number.size(), self.is_big_endian);
        let bytes =
            self.take(count.saturating_mul(size), if count == 0 { 1 } else { self.wire.alignment(size) })?;
        Ok(move |index: usize| value(number, &bytes[index * size..], is_big_endian))
    }

    #[inline]
    pub(super) fn text_bytes(&mut self) -> Result<&'a [u8], Flaw> {
        let length = self.count()?;
        self.take(length, 1)
    }

    pub(super) fn text(&mut self) -> Result<Cow<'a, str>, Flaw> {
        let text = self.text_bytes()?;
        Ok(String::from_utf8_lossy(
            text.strip_suffix(&[0]).filter(|_| self.wire != Wire::Ros1).unwrap_or(text),
        ))
    }

    pub(super) fn wide_text(&mut self) -> Result<String, Flaw> {
        const NOT_WIDE: Flaw = "has a `wstring` in no known form";
        let (count, mut units) = (self.count()?, Vec::new());
        match self.wide {
            Wide::Words => {
                for _ in 0..count {
                    let word = self.count()? as u32;
                    match (u16::try_from(word), char::from_u32(word)) {
                        (Ok(unit), _) => units.push(unit),
                        (_, whole) => units.extend(&*whole.ok_or(NOT_WIDE)?.encode_utf16(&mut [0; 2])),
                    }
                }
            }
            Wide::Bytes if count % 2 == 1 => return Err(NOT_WIDE),
            Wide::Bytes | Wide::Units => {
                for _ in 0..if matches!(self.wide, Wide::Bytes) { count / 2 } else { count } {
                    units.push(u16::from_le_bytes(self.bytes()?));
                }
            }
        }
        Ok(String::from_utf16_lossy(units.strip_suffix(&[0]).unwrap_or(&units)))
    }

    /// Runs `inside` on a part that may begin with its size. `may_grow` is whether bytes may follow
    /// those that the definition knows.
    fn within<E: From<Flaw>>(
        &mut self,
        is_sized: bool,
        may_grow: bool,
        inside: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| self.depth <= MAX_NESTING).ok_or(TANGLED)?;
        let end = if is_sized { Some(self.count()?.saturating_add(self.at)) } else { None };
        self.depth += 1;
        inside(self)?;
        self.depth -= 1;
        match end.map(|end| end.checked_sub(self.at)) {
            None => {}
            Some(Some(rest)) if may_grow || rest < 4 => drop(self.take(rest, 1)?),
            Some(_) => Err("has a part whose stated size does not fit its definition")?,
        }
        Ok(())
    }

    /// Has `field` read each field of a structure.
    pub(super) fn structure<E: From<Flaw>>(
        &mut self,
        number: usize,
        mut field: impl FnMut(&mut Self, &'a str, &'a Type) -> Result<(), E>,
    ) -> Result<(), E> {
        let structure = &self.definition.structures[number];
        let may_grow = self.depth == 0 || structure.is_appendable == Some(true);
        self.within(self.wire.delimits(structure.is_appendable), may_grow, |cursor| {
            // ROS 2 gives a type with no fields a byte.
            if structure.fields.is_empty() && cursor.wire != Wire::Ros1 {
                cursor.take(1, 1)?;
            }
            structure.fields.iter().try_for_each(|(name, kind)| field(cursor, name, kind))
        })
    }

    /// Has `items` read a list, given how many they are.
    pub(super) fn list<E: From<Flaw>>(
        &mut self,
        item: &Type,
        length: Option<usize>,
        items: impl FnOnce(&mut Self, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_sized = matches!(self.wire, Wire::Xcdr2 { .. }) && !matches!(item, Type::Number(_));
        if is_sized && length.is_some() && matches!(item, Type::List(_, Some(_))) {
            Err("has an array of several dimensions in XCDR2, which is not read")?;
        }
        self.within(is_sized, false, |cursor| {
            let count = length.map_or_else(|| cursor.count(), Ok)?;
            items(cursor, count)
        })
    }

    pub(super) fn skip(&mut self, kind: &Type) -> Result<(), Flaw> {
        match kind {
            Type::Number(_) => self.skip_items(kind, 1),
            Type::Text => self.text_bytes().map(drop),
            Type::WideText => self.wide_text().map(drop),
            Type::Structure(number) => self.structure(*number, |cursor, _, kind| cursor.skip(kind)),
            Type::List(item, length) => {
                self.list(item, *length, |cursor, count| cursor.skip_items(item, count))
            }
        }
    }

    pub(super) fn skip_items(&mut self, item: &Type, count: usize) -> Result<(), Flaw> {
        match item {
            Type::Number(number) => self.numbers(*number, count).map(drop),
            _ => (0..count).try_for_each(|_| self.skip(item)),
        }
    }
}
