//! One column's sample, out of one message.

use super::shape::{Scalar, Shape, Stored, text};
use super::table::Cell;
use crate::lists::{ListSignal, Reading, Why};
use crate::{Kind, cell};

/// A part of a stream's messages that gives a column its samples.
pub(super) struct Feed {
    pub(super) column: usize,
    /// Within the bytes that were kept.
    pub(super) offset: usize,
    pub(super) shape: Shape,
    pub(super) list: Option<ListSignal>,
    pub(super) kind: Kind,
}

/// What is wrong with a sample that is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    NotANumber,
    InList(Why),
}

/// A message's sample of one column.
pub(super) struct Sample {
    pub(super) cell: Result<Cell, Flaw>,
    pub(super) is_narrow: bool,
}

impl Feed {
    /// Whether it picks from a list, or reduces it.
    pub(super) fn is_pick(&self) -> bool {
        self.list.is_some()
    }

    /// Its number, if that is all there is to it.
    #[inline]
    pub(super) fn number(&self, kept: &[u8]) -> Option<f64> {
        match (&self.shape, self.kind) {
            (Shape::Number(Scalar::Bool), Kind::Any) | (_, Kind::Text) => None,
            (Shape::Number(scalar), _) => Some(scalar.number(&kept[self.offset..])),
            (Shape::Scaled(scalar, factor), _) => Some(scalar.number(&kept[self.offset..]) / factor),
            _ => None,
        }
    }

    /// Its sample, unless the message lacks the element that it picks.
    pub(super) fn sample(&self, kept: &[u8]) -> Option<Sample> {
        let mut value = Stored { shape: &self.shape, bytes: &kept[self.offset..] };
        if let Some(signal) = &self.list {
            value = match crate::lists::read(signal, value, None) {
                Reading::Absent => return None,
                Reading::Unknown(why) => {
                    return Some(Sample { cell: Err(Flaw::InList(why)), is_narrow: false });
                }
                Reading::Number { value, is_float32 } => {
                    return Some(Sample { cell: Ok(Cell::Number(value)), is_narrow: is_float32 });
                }
                Reading::Element(element) => element,
            };
        }
        let (bytes, as_words) = (value.own(), matches!(self.kind, Kind::Text | Kind::Any));
        let cell = match *value.shape {
            Shape::Number(Scalar::Bool) if as_words => Ok(Cell::Text((bytes[0] != 0).to_string().into())),
            Shape::Number(scalar) => Ok(match scalar.whole(bytes).filter(|_| self.kind == Kind::Text) {
                // An identifier may have more digits than a float keeps.
                Some(whole) => Cell::Text(whole.to_string().into()),
                None => Cell::Number(scalar.number(bytes)),
            }),
            Shape::Scaled(scalar, factor) => Ok(Cell::Number(scalar.number(bytes) / factor)),
            Shape::Text(_) if as_words => Ok(Cell::Text(text(bytes).into())),
            Shape::Text(_) => {
                let number = cell::number(text(bytes).trim().as_bytes(), self.kind, cell::DecimalMark::Point);
                number.map(Cell::Number).map_err(|_| Flaw::NotANumber)
            }
            Shape::List(..) | Shape::Record(..) => Err(Flaw::InList(Why::NoSingle)),
        };
        Some(Sample { cell, is_narrow: matches!(value.shape, Shape::Number(Scalar::F32)) })
    }
}
