//! A column of lists and structs, made ready to be walked a row at a time.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

use super::path::spans;
use crate::cell::DecimalMark;
use crate::lists::{Form, Tree};
use crate::messages::Value;
use crate::tables::convert;
use crate::tables::samples::{Missing, Notes, Spelling};
use crate::{Kind, Problem};

pub(super) struct Node {
    nulls: Option<NullBuffer>,
    content: Content,
}

enum Content {
    Numbers(ScalarBuffer<f64>),
    Narrow(ScalarBuffer<f32>),
    Whole(ScalarBuffer<i64>),
    Booleans(BooleanArray),
    Texts(BinaryArray),
    Struct(Vec<(String, Node)>),
    List(Vec<Range<usize>>, Box<Node>),
}

impl Node {
    /// `name` is for messages.
    pub(super) fn new(cells: &ArrayRef, name: &str) -> Result<Self, Problem> {
        use arrow_array::types::{Float32Type, Int64Type};
        let cells = convert::plain(cells, name).map_err(|fault| fault.1)?;
        let content = match (cells.data_type(), spans(&cells)) {
            (_, Some((values, mut spans))) => {
                // The cells may be a slice of a far longer batch.
                let used = || spans.iter().filter(|span| !span.is_empty());
                let start = used().map(|span| span.start).min().unwrap_or(0);
                let values = values.slice(start, used().map(|span| span.end - start).max().unwrap_or(0));
                spans
                    .iter_mut()
                    .for_each(|it| *it = it.start.saturating_sub(start)..it.end.saturating_sub(start));
                Content::List(spans, Box::new(Self::new(&values, name)?))
            }
            (DataType::Struct(fields), _) => {
                let own = fields.iter().zip(cells.as_struct().columns());
                let own = own.map(|(field, cells)| Ok((field.name().clone(), Self::new(cells, name)?)));
                Content::Struct(own.collect::<Result<_, Problem>>()?)
            }
            (DataType::Float32, _) => Content::Narrow(cells.as_primitive::<Float32Type>().values().clone()),
            (DataType::Boolean, _) => Content::Booleans(cells.as_boolean().clone()),
            (whole, _) if whole.is_integer() && *whole != DataType::UInt64 => {
                let wide = convert::ticks(&cells, name).map_err(|fault| fault.1)?;
                Content::Whole(wide.as_primitive::<Int64Type>().values().clone())
            }
            (other, _)
                if other.is_numeric() && !other.is_integer() || convert::nanos_per_tick(other).is_some() =>
            {
                let spelling = Spelling { mark: DecimalMark::Point, missing: Missing::default() };
                let numbers = spelling.samples(&cells, None, name, Kind::Number, &mut Notes::default());
                Content::Numbers(
                    numbers.map_err(|fault| fault.1)?.as_primitive::<Float64Type>().values().clone(),
                )
            }
            _ => Content::Texts(convert::as_text(&cells, name).map_err(|fault| fault.1)?.as_binary().clone()),
        };
        Ok(Self { nulls: cells.nulls().cloned(), content })
    }
}

/// One row of a [`Node`].
#[derive(Clone, Copy)]
pub(super) struct Row<'a>(pub(super) &'a Node, pub(super) usize);

impl Tree for Row<'_> {
    #[inline]
    fn form(&self) -> Form<'_> {
        let Self(Node { nulls, content }, row) = *self;
        Form::Single(match content {
            _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => Value::Null,
            Content::Numbers(numbers) => Value::Number(numbers[row]),
            Content::Narrow(numbers) => Value::Float32(numbers[row]),
            Content::Whole(numbers) => Value::Integer(numbers[row]),
            Content::Booleans(truths) => Value::Boolean(truths.value(row)),
            Content::Texts(texts) => str::from_utf8(texts.value(row)).map_or(Value::Null, Value::Text),
            Content::Struct(_) => return Form::Structure,
            Content::List(spans, _) => return Form::List(spans[row].len()),
        })
    }

    fn field(&self, name: &str) -> Option<Self> {
        let (Content::Struct(fields), Form::Structure) = (&self.0.content, self.form()) else { return None };
        fields.iter().find(|(own, _)| own == name).map(|(_, node)| Self(node, self.1))
    }

    fn elements(&self) -> impl Iterator<Item = Self> {
        let (span, node) = match &self.0.content {
            Content::List(spans, node) => (spans[self.1].clone(), &**node),
            _ => (0..0, self.0),
        };
        span.map(move |at| Self(node, at))
    }
}
