//! When each signal began, which decides whether a start is late.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use tracegate_operators::Time;

use crate::program::{Program, Property};

/// The instants of each signal's first few samples.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Arrivals(pub(super) Vec<Vec<i64>>);

impl Arrivals {
    /// How many are needed of each signal: one more than any start waits for.
    pub(super) fn needed(program: &Program) -> usize {
        let needs = program.properties.iter().flat_map(|property| program.signals_of(property.formula));
        needs.map(|(_, needed)| needed + 1).max().unwrap_or(0)
    }

    pub(super) fn note(&mut self, batch: &RecordBatch, (signals, kept): (usize, usize), origin: i64) {
        self.0.resize(signals, Vec::new());
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        for (firsts, column) in self.0.iter_mut().zip(&batch.columns()[1..]) {
            let (missing, time) = (kept - firsts.len(), |row: usize| times[row] - origin);
            match column.nulls() {
                Some(nulls) => firsts.extend(nulls.valid_indices().take(missing).map(time)),
                None => firsts.extend((0..times.len().min(missing)).map(time)),
            }
        }
    }

    /// Names the signal that a property waited for, if the wait was long or never ended.
    pub(crate) fn warning(
        &self,
        program: &Program,
        property: &Property,
        start: Option<Time>,
        last: i64,
    ) -> Option<String> {
        let mut awaited = program.signals_of(property.formula);
        awaited.retain(|(signal, _)| !property.settings.init.contains_key(&program.signals[signal.0].name));
        let came = |&&(signal, needed): &&(crate::program::SignalId, usize)| {
            let (firsts, by) = (&self.0[signal.0], start.map_or(i64::MAX, Time::nanos));
            let wanted = firsts.get(needed - 1).copied().filter(|&time| time <= by);
            (firsts.is_empty(), wanted.or(start.and(firsts.first().copied())).unwrap_or(i64::MAX))
        };
        let &(latest, _) = awaited.iter().max_by_key(came)?;
        let (name, signal, firsts) = (&property.name, &program.signals[latest.0].name, &self.0[latest.0]);
        match start {
            None if firsts.is_empty() => {
                Some(format!("`{name}` never started, because `{signal}` has no sample"))
            }
            None => Some(format!("`{name}` never started, because `{signal}` has too few samples")),
            Some(start) if program.starts_late(property, start.nanos(), last, &self.0) => Some(format!(
                "`{name}` started at {start} s, when `{signal}` began, which is later than start_grace ({} s); \
                 give the signal an init, or raise --start-grace",
                Time::from_nanos(property.settings.grace(last))
            )),
            Some(start) if start.nanos() > (last / 10).min(1_000_000_000) && firsts[0] > 0 => {
                Some(format!("`{name}` is judged from {start} s, when `{signal}` began"))
            }
            Some(_) => None,
        }
    }
}
