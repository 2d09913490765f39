//! Numbers the values of `--by`, in the order in which they first appear.

use std::sync::Arc;

use arrow_array::{ArrayRef, UInt32Array, cast::AsArray};
use arrow_ord::partition::partition;
use foldhash::HashMap;

use super::convert::{self, Fault};
use crate::Problem;
use crate::error::quote;
use crate::limits::{MAX_KEY_BYTES, MAX_KEYS};

pub(super) struct Numbers {
    numbers: HashMap<Arc<[u8]>, usize>,
    /// By number.
    pub(super) keys: Vec<Arc<[u8]>>,
    pub(super) most: usize,
}

impl Default for Numbers {
    fn default() -> Self {
        Self { numbers: HashMap::default(), keys: Vec::new(), most: MAX_KEYS }
    }
}

impl Numbers {
    pub(super) fn of(&mut self, key: &[u8]) -> Result<usize, Problem> {
        if let Some(&number) = self.numbers.get(key) {
            return Ok(number);
        }
        let remedy = "check that it names the column that tells runs apart";
        if self.keys.len() == self.most {
            return Err(Problem::limit(MAX_KEYS, "values of --by", remedy));
        }
        if key.len() > MAX_KEY_BYTES {
            return Err(Problem::limit(MAX_KEY_BYTES, "bytes in a value of --by", remedy));
        }
        self.keys.push(key.into());
        self.numbers.insert(self.keys[self.keys.len() - 1].clone(), self.keys.len() - 1);
        Ok(self.keys.len() - 1)
    }

    /// The number of each row, by its cell in the column `name`. A run of equal cells is looked up once.
    pub(super) fn of_rows(&mut self, name: &str, cells: &ArrayRef) -> Result<Vec<usize>, Fault> {
        let runs = partition(std::slice::from_ref(cells)).ok().filter(|runs| 4 * runs.len() <= cells.len());
        let Some(runs) = runs.map(|runs| runs.ranges()) else { return self.of_each(name, cells) };
        let heads =
            crate::rows::take(cells, &UInt32Array::from_iter_values(runs.iter().map(|it| it.start as u32)));
        let numbers = self.of_each(name, &heads).map_err(|(run, problem)| (runs[run].start, problem))?;
        let mut all = Vec::with_capacity(cells.len());
        runs.iter().zip(numbers).for_each(|(run, number)| all.resize(run.end, number));
        Ok(all)
    }

    fn of_each(&mut self, name: &str, cells: &ArrayRef) -> Result<Vec<usize>, Fault> {
        let keys = convert::text_of(cells, name)?;
        let number = |(row, key): (usize, Option<&[u8]>)| {
            let key = key.ok_or_else(|| Problem::Empty(quote(name)));
            key.and_then(|key| self.of(key)).map_err(|problem| (row, problem))
        };
        keys.as_binary::<i32>().iter().enumerate().map(number).collect()
    }
}

/// Whether each key's rows are together, and many enough that the table looks like runs put end to end.
pub(super) fn is_consecutive(numbers: &[usize]) -> bool {
    const LEAST_RUN: usize = 32;
    numbers.is_sorted() && (numbers[numbers.len() - 1] - numbers[0]) * LEAST_RUN <= numbers.len()
}
