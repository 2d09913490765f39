//! A column of any Arrow type, as samples.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BinaryArray, Float64Array};
use arrow_buffer::{BooleanBuffer, NullBufferBuilder};
use arrow_schema::DataType;

use super::convert::{self, Fault, as_text, bad_cell, cast, nanos_per_tick, plain, ticks};
use crate::cell::{self, DecimalMark};
use crate::column::{self, Texts};
use crate::error::quote;
use crate::{Kind, Problem};

const NOT_UTF8: &str = "is not UTF-8; name the file's encoding, as in --encoding windows-1252";
/// From here on, a 64-bit float no longer holds every whole number.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

/// How a table writes its values.
pub(super) struct Spelling {
    pub(super) mark: DecimalMark,
    pub(super) missing: Missing,
}

/// The words that `--missing` gives, and those of them that are numbers.
#[derive(Clone, Default)]
pub(super) struct Missing {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl Missing {
    pub(super) fn new(words: &[String]) -> Self {
        let words = Vec::from_iter(words.iter().map(|word| word.trim().to_owned()));
        Self { numbers: words.iter().filter_map(|word| word.parse().ok()).collect(), words }
    }

    pub(super) fn has_word(&self, cell: &[u8]) -> bool {
        self.words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
    }

    pub(super) fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// The one of its numbers that `sample` is, allowing for the 32 bits in which it may be stored.
    pub(super) fn number(&self, sample: f64, is_float32: bool) -> Option<f64> {
        self.numbers.iter().copied().find(|&it| sample == if is_float32 { f64::from(it as f32) } else { it })
    }
}

/// What has been noticed in a column that the user should know.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Notes {
    /// The cells that say that there is no value, and the first of them.
    missing: u64,
    first_missing: Vec<u8>,
    /// The first whole number that had to be rounded.
    rounded: Option<Vec<u8>>,
    has_samples: bool,
    /// The first text that may have been meant as no value.
    suspect: Option<String>,
}

impl Notes {
    fn add_missing(&mut self, cell: impl FnOnce() -> Vec<u8>) {
        if self.missing == 0 {
            self.first_missing = cell();
        }
        self.missing += 1;
    }

    /// Adds what was noticed in the rows that follow.
    pub(super) fn absorb(&mut self, later: Self) {
        if self.missing == 0 {
            self.first_missing = later.first_missing;
        }
        self.missing += later.missing;
        self.rounded = self.rounded.take().or(later.rounded);
        self.has_samples |= later.has_samples;
        self.suspect = self.suspect.take().or(later.suspect);
    }

    /// `number` is what `cell` was read as.
    #[cold]
    fn check_digits(&mut self, cell: &[u8], number: f64) {
        let whole = str::from_utf8(cell).ok().and_then(|text| text.parse::<i128>().ok());
        if self.rounded.is_none() && whole.is_some_and(|whole| whole != number as i128) {
            self.rounded = Some(cell.to_vec());
        }
    }

    pub(super) fn warnings(&self, column: &str, is_picked: bool) -> impl Iterator<Item = String> + use<> {
        let column = std::fmt::from_fn(|out| out.write_str(&quote(column)));
        let first = std::fmt::from_fn(|out| out.write_str(&quote(&self.first_missing)));
        let missing = match self.missing {
            0 => None,
            1 => Some(format!("1 cell of column {column} says {first}, and was read as unknown.")),
            count => Some(format!(
                "{count} cells of column {column} say {first} or the like, and were read as unknown."
            )),
        };
        let rounded = self.rounded.as_ref().map(|cell| {
            format!(
                "Column {column} has whole numbers with too many digits for a 64-bit float, such as {}, and they \
                 were rounded. To tell them apart, compare the signal with text.",
                quote(cell)
            )
        });
        let never = (is_picked && !self.has_samples).then(|| {
            format!("No row has {column}, so it is unknown throughout. Check the spelling of what it picks.")
        });
        let suspect = self.suspect.as_ref().map(|text| {
            format!(
                "{} in column {column} was read as text. If it means unknown, give it to --missing.",
                quote(text)
            )
        });
        missing.into_iter().chain(suspect).chain(rounded).chain(never)
    }
}

impl Spelling {
    /// The cells of the column `name` in the layout of `kind`. The rows in `unknown` are unknown.
    pub(super) fn samples(
        &self,
        cells: &ArrayRef,
        unknown: Option<&BooleanBuffer>,
        name: &str,
        kind: Kind,
        notes: &mut Notes,
    ) -> Result<ArrayRef, Fault> {
        let cells = plain(cells, name)?;
        notes.has_samples |= cells.null_count() < cells.len();
        let mut samples = self.read(&cells, name, kind, notes)?;
        if let Some(numbers) =
            samples.as_primitive_opt::<Float64Type>().filter(|_| self.missing.has_numbers())
        {
            let is_narrow = convert::is_float32(cells.data_type());
            let sentinel =
                |row| self.missing.number(numbers.value(row), is_narrow).filter(|_| numbers.is_valid(row));
            let found = BooleanBuffer::collect_bool(numbers.len(), |row| {
                sentinel(row).inspect(|it| notes.add_missing(|| it.to_string().into())).is_some()
            });
            samples = column::with_unknown(&samples, &found);
        }
        Ok(unknown.map_or_else(|| samples.clone(), |rows| column::with_unknown(&samples, rows)))
    }

    fn read(&self, cells: &ArrayRef, name: &str, kind: Kind, notes: &mut Notes) -> Result<ArrayRef, Fault> {
        match (cells.data_type(), kind) {
            (DataType::Float64, Kind::Number | Kind::Boolean | Kind::Any) => Ok(cells.clone()),
            (DataType::Binary, Kind::Number | Kind::Boolean) => {
                self.numbers(cells.as_binary(), name, kind, notes)
            }
            (DataType::Binary, Kind::Any) => {
                let mut tried = notes.clone();
                let numbers = self.numbers(cells.as_binary(), name, kind, &mut tried);
                Ok(numbers
                    .inspect(|_| *notes = tried)
                    .unwrap_or_else(|_| self.mixture(cells.as_binary(), notes)))
            }
            (DataType::Float64, Kind::Text) => {
                let mut texts = Texts::default();
                texts.extend(cells);
                Ok(texts.finish())
            }
            (DataType::Boolean | DataType::Interval(_), Kind::Any) | (_, Kind::Text) => {
                self.texts(as_text(cells, name)?.as_binary(), name, notes)
            }
            (other, Kind::Any) if other.is_nested() || matches!(other, DataType::FixedSizeBinary(_)) => {
                self.read(&as_text(cells, name)?, name, kind, notes)
            }
            (DataType::FixedSizeBinary(_), _) => {
                let cause = "holds 128-bit values, which cannot be read as numbers; save it as 64-bit integers or floats";
                Err((0, Problem::Unsupported(format!("column {} {cause}", quote(name)))))
            }
            // By way of text, a decimal gives the same number as in a CSV file.
            (other, _) if other.is_decimal() => {
                let spelling = Self { mark: DecimalMark::Point, missing: Missing::default() };
                spelling.numbers(as_text(cells, name)?.as_binary(), name, kind, notes)
            }
            (other, _) => match nanos_per_tick(other) {
                Some(nanos) => {
                    let seconds = |ticks: i64| ticks as f64 * nanos as f64 / 1e9;
                    Ok(Arc::new(
                        ticks(cells, name)?.as_primitive::<Int64Type>().unary::<_, Float64Type>(seconds),
                    ))
                }
                None => {
                    let samples = cast(cells, &DataType::Float64, name)?;
                    let numbers = samples.as_primitive::<Float64Type>().values();
                    let is_large = |number: &f64| number.abs() >= EXACT_BELOW;
                    if matches!(other, DataType::Int64 | DataType::UInt64)
                        && notes.rounded.is_none()
                        && numbers.iter().fold(false, |any, number| any | is_large(number))
                    {
                        let text = as_text(cells, name)?;
                        for (cell, &number) in text.as_binary::<i32>().iter().zip(numbers) {
                            notes.check_digits(cell.unwrap_or_default(), number);
                        }
                    }
                    Ok(samples)
                }
            },
        }
    }

    fn numbers(
        &self,
        cells: &BinaryArray,
        name: &str,
        kind: Kind,
        notes: &mut Notes,
    ) -> Result<ArrayRef, Fault> {
        let (mut values, mut nulls) = (Vec::with_capacity(cells.len()), NullBufferBuilder::new(cells.len()));
        for (row, cell) in cells.iter().enumerate() {
            let cell = cell.unwrap_or_default().trim_ascii();
            nulls.append(!cell.is_empty());
            values.push(match cell {
                [] => 0.0,
                _ => match cell::number(cell, kind, self.mark) {
                    Ok(number) if number.abs() >= EXACT_BELOW => {
                        notes.check_digits(cell, number);
                        number
                    }
                    Ok(number) => number,
                    // Where a column may hold text, `none` could be one of its values.
                    Err(_) if self.missing.has_word(cell) || kind != Kind::Any && cell::is_missing(cell) => {
                        notes.add_missing(|| cell.to_vec());
                        f64::NAN
                    }
                    Err(reason) => return Err(bad_cell(row, cell, name, reason)),
                },
            });
        }
        Ok(Arc::new(Float64Array::new(values.into(), nulls.finish())))
    }

    fn texts(&self, cells: &BinaryArray, name: &str, notes: &mut Notes) -> Result<ArrayRef, Fault> {
        let mut texts = Texts::default();
        for (row, cell) in cells.iter().enumerate() {
            match cell {
                None => texts.skip(1),
                Some(cell) if cell.eq_ignore_ascii_case(b"nan") => texts.push_unknown(),
                Some(cell) if self.missing.has_word(cell) => {
                    notes.add_missing(|| cell.to_vec());
                    texts.push_unknown();
                }
                Some(cell) => {
                    texts.push(str::from_utf8(cell).map_err(|_| bad_cell(row, cell, name, NOT_UTF8))?)
                }
            }
        }
        let texts = texts.finish();
        // Most words for no value, such as `none`, are as likely the name of a state.
        let is_suspect =
            |text: &&str| ["unavailable", "n/a", "#n/a"].iter().any(|it| text.eq_ignore_ascii_case(it));
        let mut values = texts.as_any_dictionary().values().as_string::<i32>().iter().flatten();
        notes.suspect = notes.suspect.take().or_else(|| values.find(is_suspect).map(str::to_owned));
        Ok(texts)
    }

    /// Text in which numbers and Booleans have one spelling, so that a value reads the same whichever
    /// cells share its chunk.
    fn mixture(&self, cells: &BinaryArray, notes: &mut Notes) -> ArrayRef {
        let mut texts = Texts::default();
        for cell in cells.iter().map(Option::unwrap_or_default) {
            let word = cell.trim_ascii();
            match (cell::boolean(word), cell::number(word, Kind::Number, self.mark)) {
                _ if word.is_empty() => texts.skip(1),
                (_, number)
                    if self.missing.has_word(word)
                        || number.is_ok_and(|it| self.missing.number(it, false).is_some()) =>
                {
                    notes.add_missing(|| word.to_vec());
                    texts.push_unknown();
                }
                (Some(value), _) => texts.push(if value { "true" } else { "false" }),
                (None, Ok(number)) => texts.push_number(number),
                (None, Err(_)) => texts.push(&String::from_utf8_lossy(cell)),
            }
        }
        texts.finish()
    }
}
