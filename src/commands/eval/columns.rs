//! A formula's steps as a table.

use std::mem::replace;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch};
use tracegate_operators::kernels::{Interval, View};

use crate::runtime::release::{Outlet, add_each_change};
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

    fn add_changes(
        &mut self,
        semantics: Semantics,
        origin: i64,
        steps: View<impl Copy + Into<Interval>>,
    ) -> Option<i64> {
        let is_exact =
            || steps.values.iter().fold(true, |all, it| all & ((*it).into().lower == (*it).into().upper));
        if semantics != Semantics::DelayedQuantitative || !is_exact() {
            return add_each_change(self, semantics, origin, steps);
        }
        let first = self.nanos.len();
        self.nanos.extend(steps.times[1..].iter().map(|time| origin + time));
        self.lower.extend(steps.values[1..].iter().map(|&it| it.into().lower.value()));
        let (nanos, numbers) = (&mut self.nanos[first..], &mut self.lower[first..]);
        let (mut kept, mut last) = (nanos.len(), steps.values[0].into().lower.value());
        let pairs = numbers.iter().zip(numbers.get(1..).unwrap_or_default());
        if numbers.first() == Some(&last) || pairs.fold(false, |any, (a, b)| any | (a == b)) {
            kept = 0;
            for row in 0..nanos.len() {
                // Always written and only sometimes kept, for noise defeats a branch predictor.
                let number = numbers[row];
                (nanos[kept], numbers[kept]) = (nanos[row], number);
                kept += usize::from(number != replace(&mut last, number));
            }
        }
        self.nanos.truncate(first + kept);
        self.lower.truncate(first + kept);
        self.nanos[first..].last().map(|time| time - origin)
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

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::testing::{config, formula, trace};
    use crate::{Input, Options, Semantics, Spec, Time};

    const TICK: Time = Time::from_millis(100);

    proptest! {
        #![proptest_config(config(100))]

        #[test]
        fn batches_hold_the_steps(formula in formula(TICK), table in trace(TICK), rows in select(vec![0, 9, 50])) {
            let file = tempfile::NamedTempFile::new()?;
            std::fs::write(&file, table.to_string())?;
            let (spec, input, semantics) = (Spec::from_formula(formula), Input::file(file.path()), Semantics::default());
            let whole = crate::eval(&spec, &input, semantics, &Options::default())?.to_batch();
            let options = Options { batch_size: NonZeroUsize::new(rows), ..Options::default() };
            let mut done = 0;
            for batch in crate::eval_batches(&spec, &input, semantics, &options)?.0 {
                prop_assert_eq!(&batch, &whole.slice(done, batch.num_rows()));
                done += batch.num_rows();
            }
            prop_assert_eq!(done, whole.num_rows());
        }
    }
}
