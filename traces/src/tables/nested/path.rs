//! The way from a batch to a field or an element within it.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, UInt64Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field};
use foldhash::HashMap;

use crate::Problem;
use crate::tables::{convert, pandas};

#[derive(Clone)]
pub(super) enum Step {
    Field(Arc<Field>),
    Element(usize),
}

pub(super) fn name(steps: &[Step]) -> String {
    let part = |(depth, step): (usize, &Step)| match step {
        Step::Field(field) if depth == 0 => field.name().clone(),
        Step::Field(field) => format!(".{}", field.name()),
        Step::Element(element) => format!("[{element}]"),
    };
    steps.iter().enumerate().map(part).collect()
}

pub(super) fn unlike_schema() -> Problem {
    Problem::damaged("as a table", "its rows do not match its schema")
}

/// The top-level columns of batches that are in step.
pub(super) struct Roots<'a>(HashMap<&'a str, &'a ArrayRef>);

impl<'a> Roots<'a> {
    pub(super) fn new(batch: &'a RecordBatch) -> Self {
        let columns = batch.schema_ref().fields().iter().zip(batch.columns());
        Self(columns.map(|(field, cells)| (field.name().as_str(), cells)).collect())
    }

    /// The cells that `steps` lead to, and the rows in which a list on the way is too short.
    pub(super) fn cells(&self, steps: &[Step]) -> Result<(ArrayRef, Option<BooleanBuffer>), Problem> {
        let Step::Field(field) = &steps[0] else { unreachable!("a path starts at a field") };
        let root = self.0.get(field.name().as_str()).ok_or_else(unlike_schema)?;
        let (mut cells, mut unknown) = (Arc::clone(root), None::<BooleanBuffer>);
        for step in &steps[1..] {
            let short;
            (cells, short) = follow(&cells, step)?;
            if let Some(short) = short {
                unknown = Some(unknown.map_or_else(|| short.clone(), |above| &above | &short));
            }
        }
        match steps.last() {
            Some(Step::Field(field)) if pandas::is_period(field) => {
                Ok((pandas::period_starts(field, &cells)?, unknown))
            }
            _ => Ok((cells, unknown)),
        }
    }
}

/// One field or element of every row, which is null where the row is or its list is too short, and
/// the rows in which the list is too short, if there are any.
pub(super) fn follow(cells: &ArrayRef, step: &Step) -> Result<(ArrayRef, Option<BooleanBuffer>), Problem> {
    let (followed, short) = match step {
        Step::Field(field) => {
            let inner = cells.as_struct_opt().and_then(|cells| cells.column_by_name(field.name()));
            let inner = inner.ok_or_else(unlike_schema)?;
            let own = match cells.nulls() {
                Some(nulls) => {
                    arrow_select::nullif::nullif(&nullable(inner)?, &BooleanArray::from(!nulls.inner()))
                }
                None => Ok(inner.clone()),
            };
            (own, None)
        }
        Step::Element(element) => {
            let (values, spans) = spans(cells).ok_or_else(unlike_schema)?;
            let picks: UInt64Array =
                spans.into_iter().map(|mut span| span.nth(*element).map(|at| at as u64)).collect();
            let is_short = |row| cells.is_valid(row) && picks.is_null(row);
            let short = (picks.null_count() > cells.null_count())
                .then(|| BooleanBuffer::collect_bool(cells.len(), is_short));
            (arrow_select::take::take(&nullable(&values)?, &picks, None), short)
        }
    };
    Ok((followed.map_err(|_| unlike_schema())?, short))
}

/// The same cells, in a layout that can be given nulls.
fn nullable(cells: &ArrayRef) -> Result<ArrayRef, Problem> {
    match cells.data_type() {
        DataType::Null | DataType::Union(..) | DataType::RunEndEncoded(..) => {
            convert::plain(cells, "").map_err(|_| unlike_schema())
        }
        _ => Ok(cells.clone()),
    }
}

/// The elements of a column of lists, and which of them each row has.
pub(super) fn spans(lists: &ArrayRef) -> Option<(ArrayRef, Vec<Range<usize>>)> {
    fn rows(lists: &ArrayRef, span: impl Fn(usize) -> (i64, i64)) -> Vec<Range<usize>> {
        let spans = (0..lists.len()).map(|row| if lists.is_valid(row) { span(row) } else { (0, 0) });
        spans.map(|(start, size)| start as usize..(start + size) as usize).collect()
    }
    Some(match lists.data_type() {
        DataType::List(_) => {
            let own = lists.as_list::<i32>();
            (
                own.values().clone(),
                rows(lists, |row| (own.offsets()[row].into(), own.value_length(row).into())),
            )
        }
        DataType::LargeList(_) => {
            let own = lists.as_list::<i64>();
            (own.values().clone(), rows(lists, |row| (own.offsets()[row], own.value_length(row))))
        }
        DataType::ListView(_) => {
            let own = lists.as_list_view::<i32>();
            (own.values().clone(), rows(lists, |row| (own.offsets()[row].into(), own.value_size(row).into())))
        }
        DataType::LargeListView(_) => {
            let own = lists.as_list_view::<i64>();
            (own.values().clone(), rows(lists, |row| (own.offsets()[row], own.value_size(row))))
        }
        DataType::FixedSizeList(_, size) => {
            let size = i64::from(*size);
            (lists.as_fixed_size_list().values().clone(), rows(lists, |row| (row as i64 * size, size)))
        }
        DataType::Map(..) => {
            let own = lists.as_map();
            (
                Arc::new(own.entries().clone()),
                rows(lists, |row| (own.offsets()[row].into(), own.value_length(row).into())),
            )
        }
        _ => return None,
    })
}
