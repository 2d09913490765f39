//! A formula's steps as a table.

use std::mem::replace;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch};

use crate::clip::Outlet;
use crate::{Answer, Semantics, Step, Time, Truth};

/// The columns of [`Series::to_batch`](super::Series::to_batch), as they fill.
pub(crate) struct Columns {
    semantics: Semantics,
    nanos: Vec<i64>,
    /// In the delayed semantics, NaN is unknown.
    lower: Vec<f64>,
    upper: Vec<f64>,
    truths: Vec<Option<bool>>,
}

impl Outlet for Columns {
    #[inline(always)]
    fn add(&mut self, Step { time, answer }: Step) {
        self.nanos.push(time.nanos());
        match answer {
            Answer::Truth(truth) => {
                self.truths.push((truth != Truth::Unknown).then_some(truth == Truth::True))
            }
            Answer::Robustness(bounds) if self.semantics == Semantics::Rosi => {
                self.lower.push(bounds.lower);
                self.upper.push(bounds.upper);
            }
            Answer::Robustness(bounds) => self.lower.push(bounds.exact().unwrap_or(f64::NAN)),
        }
    }
}

/// Leaves room for as many again, and no spare room in what it gives.
fn take<T>(column: &mut Vec<T>) -> Vec<T> {
    let mut taken = replace(column, Vec::with_capacity(column.len()));
    taken.shrink_to_fit();
    taken
}

impl Columns {
    pub(crate) fn new(semantics: Semantics) -> Self {
        Self { semantics, nanos: Vec::new(), lower: Vec::new(), upper: Vec::new(), truths: Vec::new() }
    }

    /// The rows so far.
    pub(crate) fn take(&mut self) -> RecordBatch {
        let numbers =
            |numbers: Vec<f64>, nulls| Arc::new(Float64Array::new(numbers.into(), nulls)) as ArrayRef;
        let (nanos, lower) = (take(&mut self.nanos), take(&mut self.lower));
        let seconds = nanos.iter().map(|&nanos| Time::from_nanos(nanos).seconds()).collect();
        let mut columns = vec![("time", numbers(seconds, None), false)];
        match self.semantics {
            Semantics::Rosi => columns.extend([
                ("lower", numbers(lower, None), false),
                ("upper", numbers(take(&mut self.upper), None), false),
            ]),
            Semantics::DelayedQuantitative => {
                let has_unknown = lower.iter().fold(false, |any, number| any | number.is_nan());
                let known = has_unknown.then(|| lower.iter().map(|number| !number.is_nan()).collect());
                columns.push(("value", numbers(lower, known), true));
            }
            _ => columns.push(("value", Arc::new(BooleanArray::from(take(&mut self.truths))), true)),
        }
        columns.push(("time_ns", Arc::new(Int64Array::from(nanos)), false));
        RecordBatch::try_from_iter_with_nullable(columns).expect("the columns are equally long")
    }
}
