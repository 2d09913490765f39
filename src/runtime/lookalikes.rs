//! Warnings about a spec and a trace that fit each other, but probably not as was meant.

use std::collections::BTreeMap;
use std::ops::RangeBounds;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use tracegate_operators::Time;

use crate::program::{Formula, Program, Value};
use tracegate_language::quoted;

/// The texts that each signal is compared with, by signal.
#[derive(Debug)]
pub(crate) struct Constants(Vec<(usize, Vec<String>)>);

/// For each signal, the first of its texts that differs from a constant only in letter case or
/// padding: its instant, that text and that constant.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Lookalikes(BTreeMap<usize, (i64, String, String)>);

impl Constants {
    pub(super) fn of(program: &Program) -> Self {
        let mut all = BTreeMap::<usize, Vec<String>>::new();
        for formula in program.terms.formulas() {
            let Formula::Same(a, b) = *formula else { continue };
            for (constant, other) in [(a, b), (b, a)] {
                let Value::Text(text) = &program.terms[constant] else { continue };
                for (signal, _) in program.signals_under(&[other]) {
                    all.entry(signal.0).or_default().push(text.clone());
                }
            }
        }
        Self(all.into_iter().collect())
    }
}

fn is_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.trim_matches(|c: char| c.is_whitespace() || c == '\0').chars());
    a.flat_map(char::to_lowercase).eq(b.flat_map(char::to_lowercase))
}

impl Lookalikes {
    /// Looks at the rows whose instants are `within` some bounds.
    pub(super) fn note(&mut self, constants: &Constants, batch: &RecordBatch, within: impl RangeBounds<i64>) {
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        for (signal, constants) in &constants.0 {
            let column = batch.column(signal + 1).as_dictionary_opt::<Int32Type>();
            let is_earlier = self.0.get(signal).is_none_or(|found| times.first() < Some(&found.0));
            let Some(column) = column.filter(|_| is_earlier) else { continue };
            let words = column.values().as_string::<i32>();
            let constant = |word: &str| {
                constants
                    .iter()
                    .find(|it| is_alike(it, word))
                    .filter(|_| constants.iter().all(|it| it != word))
            };
            // A dictionary may have words that no row uses.
            if words.iter().flatten().any(|word| constant(word).is_some()) {
                let mut rows = times.iter().zip(column.keys_iter()).filter(|(time, _)| within.contains(time));
                let found = rows.find_map(|(&time, key)| {
                    let word = words.value(key.filter(|&key| words.is_valid(key))?);
                    constant(word).map(|constant| (*signal, (time, word.to_owned(), constant.clone())))
                });
                self.absorb(Self(found.into_iter().collect()));
            }
        }
    }

    /// Adds those of other rows.
    pub(super) fn absorb(&mut self, other: Self) {
        for (signal, found) in other.0 {
            if self.0.get(&signal).is_none_or(|own| found.0 < own.0) {
                self.0.insert(signal, found);
            }
        }
    }

    pub(crate) fn warnings(&self, program: &Program) -> impl Iterator<Item = String> {
        self.0.iter().map(|(&signal, (_, word, constant))| {
            format!(
                "{} has the text {word:?}, which is not equal to {constant:?}: text is compared exactly, with its \
                 letter case and padding",
                quoted(&program.signals[signal].name)
            )
        })
    }
}

/// If times with no stated unit were taken for seconds, and so are `step` apart: whether a window or
/// a goal's time is shorter than that.
pub(crate) fn short_window(program: &Program, point: &[f64], step: i64) -> Option<String> {
    let windows =
        program.terms.formulas().iter().filter_map(|formula| formula.future().or(formula.past())?.to);
    let windows = windows.chain(program.terms.values().iter().filter_map(|value| value.span()?));
    let lengths =
        windows.chain(program.goals.iter().flat_map(|goal| {
            goal.kind.numbers().0.into_iter().chain([goal.max_duration, goal.min_duration])
        }));
    let shortest = lengths.map(|length| length.nanos(point)).filter(|&length| length > 0).min()?;
    (shortest < step).then(|| {
        format!(
            "the times have no stated unit and were taken for seconds, which puts rows {} s apart, further than a \
             window of {} s reaches; give the unit with --time-unit, or for a live run with `time_unit` under [live]",
            Time::from_nanos(step),
            Time::from_nanos(shortest)
        )
    })
}
