//! The search for the header among a file's first lines.

use super::{is_number, is_unnamed, unit_in};
use crate::limits::{MAX_COLUMNS, MAX_TITLE_LINES};
use crate::tables::naming::{could_be_time, is_alike, is_index_name, is_time_name};
use crate::tables::tokens::{Syntax, filled};
use crate::{Options, time};

/// The most rows of units beneath a header.
const UNITS_ROWS: usize = 3;

/// The start of a file.
pub(super) struct Sample<'a> {
    pub(super) text: &'a [u8],
    /// Where each line that is not blank starts.
    pub(super) starts: Vec<usize>,
    pub(super) options: &'a Options,
}

/// What passes for a header. A title could pass the lax test, so that is only for files in which no
/// line passes the strict one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rigour {
    /// The time has one of its usual names, and any row of units gives it a unit of time.
    Strict,
    Lax,
}

impl Sample<'_> {
    pub(super) fn is_comment(&self, line: usize) -> bool {
        self.text[self.starts[line]] == b'#'
    }

    pub(super) fn time_column(&self, names: &[String], rigour: Rigour) -> Option<usize> {
        let is_time = |name: &String| match (&self.options.time, rigour) {
            (Some(time), Rigour::Strict) => time == name,
            (Some(time), Rigour::Lax) => {
                is_alike(time, name) || time.split(',').any(|part| is_alike(part.trim(), name))
            }
            (None, Rigour::Strict) => is_time_name(name),
            (None, Rigour::Lax) => could_be_time(name),
        };
        let may_be_index = rigour == Rigour::Lax && self.options.time.as_deref().is_none_or(is_index_name);
        let index = || names.first().filter(|name| may_be_index && is_unnamed(name)).map(|_| 0);
        names.iter().position(is_time).or_else(index)
    }

    /// The cells of a line, without any `#` before them, and where they end.
    pub(super) fn cells(&self, line: usize, syntax: Syntax) -> (Vec<String>, usize) {
        let mut start = self.starts[line];
        if self.is_comment(line)
            && self.text.get(start + 1) != Some(&syntax.delimiter).filter(|&&byte| byte != b' ')
        {
            start += self.text[start..].iter().take_while(|&&byte| byte == b'#').count();
        } else if syntax.delimiter == b' ' && self.text[start..].starts_with(b"% ") {
            start += 1;
        }
        let (cells, bytes) = syntax.words(&self.text[start..], MAX_COLUMNS + 1);
        (cells, start + bytes)
    }

    /// The lines from the byte `from` on.
    fn lines_from(&self, from: usize) -> std::ops::Range<usize> {
        self.starts.partition_point(|&start| start < from)..self.starts.len()
    }

    /// The first line that is no comment, from the byte `from` on.
    fn row_from(&self, from: usize) -> Option<usize> {
        self.lines_from(from).find(|&line| !self.is_comment(line))
    }

    fn is_time(&self, cell: &str) -> bool {
        cell.trim_start_matches(['-', '+', '.', ',', '−']).starts_with(|c: char| c.is_ascii_digit())
            || self.options.time_format.is_some() && cell.contains(|c: char| c.is_ascii_digit())
    }

    /// The rows of units beneath a header that ends at the byte `end`, and where they end.
    pub(super) fn units(
        &self,
        names: &[String],
        time: usize,
        mut end: usize,
        syntax: Syntax,
        rigour: Rigour,
    ) -> (Vec<Vec<String>>, usize) {
        let mut rows = Vec::new();
        for line in self.lines_from(end).take(UNITS_ROWS) {
            let (cells, after) = self.cells(line, syntax);
            let own = cells.get(time).map_or("", String::as_str);
            let is_units = match unit_in(own) {
                Some(_) if self.is_comment(line) && cells.len() != names.len() => false,
                Some(_) => cells.iter().all(|cell| cell == "1" || !is_number(cell)),
                None => {
                    let is_unit =
                        |cell: &String| !is_number(cell) && (cell.len() == 1 || !could_be_time(cell));
                    rigour == Rigour::Lax
                        && !self.is_comment(line)
                        && !self.is_time(own)
                        && cells.iter().all(is_unit)
                }
            };
            if !is_units || filled(&cells) > names.len() {
                break;
            }
            rows.push(cells);
            end = after;
        }
        (rows, end)
    }

    fn is_header(&self, line: usize, syntax: Syntax, rigour: Rigour) -> bool {
        let (names, end) = self.cells(line, syntax);
        let Some(time) = self.time_column(&names, rigour) else { return false };
        let Some(row) = self.row_from(self.units(&names, time, end, syntax, rigour).1) else { return false };
        let cells = self.cells(row, syntax).0;
        let is_time = |cell: &String| match is_unnamed(&names[time]) && self.options.time.is_none() {
            true => time::moment(cell.as_bytes()).is_some() || time::time_of_day(cell.as_bytes()).is_some(),
            false => self.is_time(cell),
        };
        filled(&names) > 1
            && (syntax.least_cells(&names)..).contains(&cells.len())
            && filled(&cells) <= names.len()
            && cells.get(time).is_some_and(is_time)
    }

    pub(super) fn find_header(&self, syntaxes: &[Syntax], rigour: Rigour) -> Option<(usize, Syntax)> {
        let header = |line| {
            syntaxes
                .iter()
                .find(|&&syntax| self.is_header(line, syntax, rigour))
                .map(|&syntax| (line, syntax))
        };
        let (first, syntax) = (0..self.starts.len().min(MAX_TITLE_LINES + 1)).find_map(header)?;
        if self.is_comment(first) {
            return (first..self.starts.len())
                .take_while(|&line| self.is_comment(line))
                .filter_map(header)
                .last();
        }
        // If the same header came before, what lies between is faulty rows and not a title.
        let names = self.cells(first, syntax).0;
        (0..=first)
            .find(|&line| !self.is_comment(line) && self.cells(line, syntax).0 == names)
            .map(|line| (line, syntax))
    }

    /// With no sound header the file will be refused, and this picks the line to explain that by.
    pub(super) fn guess_header(&self, syntaxes: &[Syntax]) -> Option<(usize, Syntax)> {
        let rows = || (0..self.starts.len()).filter(|&line| !self.is_comment(line));
        let names_time =
            |line, syntax| self.time_column(&self.cells(line, syntax).0, Rigour::Strict).is_some();
        let width = |line, syntax| filled(&self.cells(line, syntax).0);
        let last = rows().nth(20).or(rows().next_back())?;
        let syntax = *syntaxes.iter().find(|&&syntax| width(last, syntax) > 1).unwrap_or(&syntaxes[0]);
        let timed = rows().take(20).find_map(|line| {
            let fits = |&&other: &&Syntax| {
                width(line, other) > 1
                    && names_time(line, other)
                    && (other.delimiter != b' ' || syntax.delimiter == b' ')
            };
            syntaxes.iter().find(fits).map(|&syntax| (line, syntax))
        });
        let first = rows().find(|&line| width(line, syntax) >= width(last, syntax))?;
        let is_numbers = self.cells(first, syntax).0.iter().all(|cell| cell.parse::<f64>().is_ok());
        timed.or(Some((first - usize::from(is_numbers && first > 0), syntax)))
    }

    /// Where those lines above the header start that are like the first row, which is from the byte
    /// `from` on: they have a time, and numbers in the same places.
    pub(super) fn rows_above(&self, header: usize, time: usize, from: usize, syntax: Syntax) -> Vec<usize> {
        let Some(first) = self.row_from(from).map(|row| self.cells(row, syntax).0) else { return Vec::new() };
        let is_row = |&line: &usize| {
            let cells = self.cells(line, syntax).0;
            let is_like =
                |(a, b): (&String, &String)| a.is_empty() || b.is_empty() || is_number(a) == is_number(b);
            !self.is_comment(line)
                && cells.len() == first.len()
                && cells.iter().filter(|cell| !cell.is_empty()).count() > 1
                && self.is_time(&cells[time])
                && cells.iter().zip(&first).all(is_like)
        };
        (0..header).filter(is_row).map(|line| self.starts[line]).collect()
    }
}
