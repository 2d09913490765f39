//! `--sort` for rows. Each becomes a record of the samples that it has, so empty cells cost nothing.

use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, Float64Builder};
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef, Float64Array, Int32Array, StringArray, cast::AsArray};
use foldhash::HashMap;

use super::{Sorted, Spill};
use crate::Problem;
use crate::column::Texts;
use crate::rows::Rows;
use crate::tables::{CHUNK_CELLS, CHUNK_ROWS};

/// A sample is written as its signal's number times four plus one of these, and then its value.
const NUMBER: u32 = 0;
const TEXT: u32 = 1;
const UNKNOWN_TEXT: u32 = 2;

/// The records after which a chunk of long rows ends early.
const CHUNK_BYTES: usize = 8 << 20;

/// Takes the rows of several traces in any order.
#[derive(Default)]
pub(crate) struct Sorter {
    spill: Spill,
    /// The requested signals, each with whether it is text, and then the others as they came.
    signals: Vec<(Arc<str>, bool)>,
    requested: usize,
    others: HashMap<Arc<str>, u32>,
}

enum Samples<'a> {
    Numbers(&'a Float64Array),
    Texts(&'a Int32Array, &'a StringArray),
}

impl<'a> Samples<'a> {
    fn new(column: &'a ArrayRef) -> Self {
        match column.as_dictionary_opt::<Int32Type>() {
            Some(texts) => Self::Texts(texts.keys(), texts.values().as_string()),
            None => Self::Numbers(column.as_primitive::<Float64Type>()),
        }
    }

    #[inline]
    fn write(&self, signal: u32, row: usize, out: &mut Vec<u8>) {
        let mut begin = |form: u32| out.extend_from_slice(&(signal << 2 | form).to_ne_bytes());
        match self {
            Self::Numbers(numbers) if numbers.is_valid(row) => {
                begin(NUMBER);
                out.extend_from_slice(&numbers.value(row).to_ne_bytes());
            }
            Self::Texts(keys, texts) if keys.is_valid(row) => match keys.value(row) as usize {
                key if texts.is_null(key) => begin(UNKNOWN_TEXT),
                key => {
                    begin(TEXT);
                    out.extend_from_slice(&(texts.value(key).len() as u32).to_ne_bytes());
                    out.extend_from_slice(texts.value(key).as_bytes());
                }
            },
            _ => {}
        }
    }
}

impl Sorter {
    #[cfg(test)]
    pub(crate) fn within(memory_bytes: usize) -> Self {
        Self { spill: Spill::within(memory_bytes), ..Self::default() }
    }

    /// Adds rows, each to the trace that `trace` gives for its index.
    pub(crate) fn push(&mut self, rows: &Rows, trace: impl Fn(usize) -> usize) -> Result<(), Problem> {
        if self.signals.is_empty() {
            let is_text = |column| matches!(Samples::new(column), Samples::Texts(..));
            self.signals.extend(rows.signals.iter().map(|(name, column)| (name.clone(), is_text(column))));
            self.requested = self.signals.len();
        }
        let mut columns = Vec::from_iter((0..).zip(rows.signals.iter().map(|(_, it)| Samples::new(it))));
        for (name, column) in &rows.others {
            let number = *self.others.entry(name.clone()).or_insert_with(|| {
                self.signals.push((name.clone(), false));
                self.signals.len() as u32 - 1
            });
            columns.push((number, Samples::new(column)));
        }
        rows.times.iter().enumerate().try_for_each(|(row, &time)| {
            let write =
                |out: &mut Vec<u8>| columns.iter().for_each(|(signal, it)| it.write(*signal, row, out));
            self.spill.push(trace(row) as u32, time, write)
        })
    }

    pub(crate) fn sorted(self) -> Result<SortedRows, Problem> {
        Ok(SortedRows { records: self.spill.sorted()?, signals: self.signals, requested: self.requested })
    }
}

/// Gives each trace's rows in order of time, trace by trace. Rows of one instant keep their order.
pub(crate) struct SortedRows {
    records: Sorted,
    signals: Vec<(Arc<str>, bool)>,
    requested: usize,
}

impl SortedRows {
    /// The next rows, until all those of `trace` have been given.
    pub(crate) fn next_of(&mut self, trace: usize) -> Result<Option<Rows>, Problem> {
        fn word<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
            let (word, rest) = bytes.split_first_chunk().expect("a record as it was written");
            *bytes = rest;
            *word
        }
        let most = CHUNK_ROWS.min(CHUNK_CELLS / (1 + self.signals.len())).max(1);
        let mut columns = Vec::from_iter(self.signals.iter().map(|&(_, is_text)| Gathered::new(is_text)));
        let (mut times, mut size) = (Vec::new(), 0);
        while times.len() < most
            && size < CHUNK_BYTES
            && let Some(record) = self.records.next_in(trace as u32)?
        {
            let mut bytes = record.bytes;
            while !bytes.is_empty() {
                let head = u32::from_ne_bytes(word(&mut bytes));
                let column = &mut columns[(head >> 2) as usize];
                column.pad(times.len());
                match head & 3 {
                    NUMBER => column.push_number(f64::from_ne_bytes(word(&mut bytes))),
                    TEXT => {
                        let length = u32::from_ne_bytes(word(&mut bytes)) as usize;
                        column.texts().push(&String::from_utf8_lossy(&bytes[..length]));
                        bytes = &bytes[length..];
                    }
                    _ => column.texts().push_unknown(),
                }
            }
            size += record.bytes.len();
            times.push(record.time);
        }
        let named = self.signals.iter().zip(columns).enumerate();
        let mut columns = named
            .filter(|(at, (_, column))| *at < self.requested || column.len() > 0)
            .map(|(_, ((name, _), column))| (name.clone(), column.finish(times.len())));
        let (signals, others) = (columns.by_ref().take(self.requested).collect(), columns.collect());
        Ok((!times.is_empty()).then(|| Rows { times: times.into(), signals, others }))
    }
}

/// A column that holds numbers until it is given text.
struct Gathered {
    numbers: Float64Builder,
    texts: Option<Texts>,
}

impl Gathered {
    fn new(is_text: bool) -> Self {
        Self { numbers: Float64Builder::with_capacity(0), texts: is_text.then(Texts::default) }
    }

    fn len(&self) -> usize {
        self.texts.as_ref().map_or(self.numbers.len(), Texts::len)
    }

    #[inline]
    fn pad(&mut self, rows: usize) {
        match (rows - self.len(), &mut self.texts) {
            (0, _) => {}
            (empty, Some(texts)) => texts.skip(empty),
            (empty, None) => self.numbers.append_nulls(empty),
        }
    }

    #[inline]
    fn push_number(&mut self, number: f64) {
        match &mut self.texts {
            Some(texts) => texts.push_number(number),
            None => self.numbers.append_value(number),
        }
    }

    fn texts(&mut self) -> &mut Texts {
        self.texts.get_or_insert_with(|| {
            let mut texts = Texts::default();
            texts.extend(&self.numbers.finish());
            texts
        })
    }

    fn finish(mut self, rows: usize) -> ArrayRef {
        self.pad(rows);
        match self.texts {
            Some(texts) => texts.finish(),
            None => Arc::new(self.numbers.finish()),
        }
    }
}
