//! When each signal began, for the warnings about late starts.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use tracegate_operators::Time;

use crate::program::{Program, Property};

/// The instants of each signal's first few samples.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Arrivals(Vec<Vec<i64>>);

impl Arrivals {
    /// Enough for `prev` and `rate`, nested several times.
    const KEPT: usize = 8;

    pub(super) fn note(&mut self, batch: &RecordBatch, signals: usize, origin: i64) {
        self.0.resize(signals, Vec::new());
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        for (firsts, column) in self.0.iter_mut().zip(&batch.columns()[1..]) {
            let (missing, time) = (Self::KEPT - firsts.len(), |row: usize| times[row] - origin);
            match column.nulls() {
                Some(nulls) => firsts.extend(nulls.valid_indices().take(missing).map(time)),
                None => firsts.extend((0..times.len().min(missing)).map(time)),
            }
        }
    }

    /// Names the signal that a property waited for, if the wait was long or never ended.
    pub(crate) fn warning(&self, program: &Program, property: &Property, last: i64) -> Option<String> {
        let mut awaited = program.signals_of(property.formula);
        awaited.retain(|(signal, _)| !property.settings.init.contains_key(&program.signals[signal.0].name));
        let came = |&(signal, needed): &(crate::program::SignalId, usize)| {
            self.0[signal.0].get(needed.min(Self::KEPT) - 1).copied()
        };
        let latest = awaited.iter().max_by_key(|need| came(need).unwrap_or(i64::MAX))?;
        let (name, signal) = (&property.name, &program.signals[latest.0.0].name);
        let grace = property.settings.grace(last);
        match came(latest) {
            None if self.0[latest.0.0].is_empty() => {
                Some(format!("`{name}` never started, because `{signal}` has no sample"))
            }
            None => Some(format!("`{name}` never started, because `{signal}` has too few samples")),
            Some(start) if start > grace => Some(format!(
                "`{name}` started at {} s, when `{signal}` began, which is later than start_grace ({} s); \
                 give the signal an init, or raise --start-grace",
                Time::from_nanos(start),
                Time::from_nanos(grace)
            )),
            Some(start) if start > (last / 10).min(1_000_000_000) => {
                let late = self.0[latest.0.0][0] > 0;
                late.then(|| {
                    format!("`{name}` is judged from {} s, when `{signal}` began", Time::from_nanos(start))
                })
            }
            Some(_) => None,
        }
    }
}
