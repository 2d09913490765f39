//! How a delimited file was written, worked out from its first lines.
//!
//! The header is the first line that, under some delimiter, names a time column and has a row
//! with a time in that column beneath it. Whatever is above is a title.

use super::naming::is_time_name;
use super::tokens::Syntax;
use crate::cell::{self, DecimalMark};
use crate::error::{Place, Result};
use crate::limits::{MAX_COLUMNS, MAX_TITLE_LINES, too_many_columns};
use crate::lines::Lines;
use crate::{Options, Problem};

const DELIMITERS: [u8; 5] = *b",;|\t ";

#[derive(Clone)]
pub(super) struct Dialect {
    pub(super) syntax: Syntax,
    pub(super) mark: DecimalMark,
    pub(super) names: Vec<String>,
    /// Whether the time comes first, so that no row can begin with `#`.
    pub(super) time_is_first: bool,
    /// The bytes and the lines above the first row.
    pub(super) above: (usize, u64),
}

/// The start of a file.
struct Sample<'a> {
    text: &'a [u8],
    /// Where each line that is not blank starts.
    starts: Vec<usize>,
    options: &'a Options,
}

impl Dialect {
    pub(super) fn detect(lines: &mut Lines, options: &Options) -> Result<Self> {
        let (mut starts, mut end) = (Vec::new(), 0);
        for line in lines.peek(MAX_TITLE_LINES + 100)? {
            if line.iter().any(|byte| !DELIMITERS.contains(byte) && !matches!(byte, b'\r' | b'\n' | b'"')) {
                let indent = line.len() - line.trim_ascii_start().len();
                starts.push(if line[indent..].starts_with(b"#") { end + indent } else { end });
            }
            end += line.len();
        }
        if starts.is_empty() && end == 0 && !lines.at_end {
            lines.widen()?;
        }
        let sample = Sample { text: &lines.window()[..end], starts, options };
        let delimiters = options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
        let syntaxes: Vec<_> =
            delimiters.iter().map(|&delimiter| Syntax { delimiter, line_end: lines.line_end }).collect();
        let (line, syntax) = sample
            .find_header(&syntaxes)
            .or_else(|| sample.guess_header(&syntaxes))
            .ok_or(Problem::NoRows)?;

        let (names, end) = sample.cells(line, syntax);
        let above = (end, memchr::memchr_iter(syntax.line_end, &sample.text[..end]).count() as u64);
        names
            .iter()
            .try_for_each(|name| too_many_columns(names.len(), name))
            .map_err(|problem| problem.at(Place::Line(above.1)))?;
        let time_is_first = names.first().is_some_and(|name| sample.is_time(name));
        Ok(Self { syntax, mark: sample.decimal_mark(line, syntax), names, time_is_first, above })
    }
}

impl Sample<'_> {
    fn is_comment(&self, line: usize) -> bool {
        self.text[self.starts[line]] == b'#'
    }

    fn is_time(&self, name: &str) -> bool {
        self.options.time.as_ref().map_or_else(|| is_time_name(name), |time| time == name)
    }

    /// The cells of a line, without any `#` before them, and where they end.
    fn cells(&self, line: usize, syntax: Syntax) -> (Vec<String>, usize) {
        let mut start = self.starts[line];
        if self.is_comment(line)
            && self.text.get(start + 1) != Some(&syntax.delimiter).filter(|&&byte| byte != b' ')
        {
            start += self.text[start..].iter().take_while(|&&byte| byte == b'#').count();
        }
        let (row, mut cells) = (&self.text[start..], Vec::new());
        let extent = syntax.split(row, &mut cells, MAX_COLUMNS + 1);
        (
            cells.iter().map(|cell| String::from_utf8_lossy(&cell.text(row)).trim().to_owned()).collect(),
            start + extent.bytes,
        )
    }

    /// The first line that is no comment, from the byte `from` on.
    fn row_from(&self, from: usize) -> Option<usize> {
        (self.starts.partition_point(|&start| start < from)..self.starts.len())
            .find(|&line| !self.is_comment(line))
    }

    fn is_header(&self, line: usize, syntax: Syntax) -> bool {
        let (names, end) = self.cells(line, syntax);
        let (Some(time), Some(row)) = (names.iter().position(|name| self.is_time(name)), self.row_from(end))
        else {
            return false;
        };
        let cells = self.cells(row, syntax).0;
        let is_time = |cell: &String| {
            cell.trim_start_matches(['-', '+', '.', ',', '−']).starts_with(|c: char| c.is_ascii_digit())
                || self.options.time_format.is_some() && cell.contains(|c: char| c.is_ascii_digit())
        };
        filled(&names) > 1
            && (filled(&names)..).contains(&cells.len())
            && filled(&cells) <= names.len()
            && cells.get(time).is_some_and(is_time)
    }

    fn find_header(&self, syntaxes: &[Syntax]) -> Option<(usize, Syntax)> {
        let header = |line| {
            syntaxes.iter().find(|&&syntax| self.is_header(line, syntax)).map(|&syntax| (line, syntax))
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
    fn guess_header(&self, syntaxes: &[Syntax]) -> Option<(usize, Syntax)> {
        let rows = || (0..self.starts.len()).filter(|&line| !self.is_comment(line));
        let names_time = |line, syntax| self.cells(line, syntax).0.iter().any(|name| self.is_time(name));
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

    fn decimal_mark(&self, header: usize, syntax: Syntax) -> DecimalMark {
        if syntax.delimiter == b',' {
            return DecimalMark::Point;
        }
        let rows = (header + 1..self.starts.len()).filter(|&line| !self.is_comment(line)).take(100);
        let cells: Vec<_> = rows.flat_map(|line| self.cells(line, syntax).0).collect();
        let shows = |mark: u8| {
            cells.iter().any(|text| {
                let is_number =
                    || cell::number(text.as_bytes(), crate::Kind::Number, DecimalMark::Either).is_ok();
                text.bytes().rfind(|byte| matches!(byte, b'.' | b',')) == Some(mark)
                    && !cell::is_grouped(text.as_bytes(), mark)
                    && is_number()
            })
        };
        match (shows(b','), shows(b'.')) {
            (true, _) => DecimalMark::Comma,
            (false, false) if syntax.delimiter == b';' => DecimalMark::Either,
            (false, _) => DecimalMark::Point,
        }
    }
}

/// How many cells there are up to the last that is not empty.
pub(super) fn filled(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
