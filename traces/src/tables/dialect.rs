//! How a delimited file was written, worked out from its first lines.
//!
//! The header is the first line that, under some delimiter, names a time column and has a row
//! with a time in that column beneath it, or beneath its units. Whatever is above is a title.

mod search;

use super::Column;
use super::naming::{self, Unit};
use super::tokens::Syntax;
use crate::cell::{self, DecimalMark};
use crate::error::{Place, Result};
use crate::limits::{MAX_TITLE_LINES, too_many_columns};
use crate::lines::Lines;
use crate::{Kind, Options, Problem};
use search::{Rigour, Sample};

const DELIMITERS: [u8; 5] = *b",;|\t ";
/// The lines that InfluxDB puts above each of its tables.
const ANNOTATIONS: [&[u8]; 3] = [b"#group", b"#datatype", b"#default"];

#[derive(Clone)]
pub(super) struct Dialect {
    pub(super) syntax: Syntax,
    pub(super) mark: DecimalMark,
    pub(super) names: Vec<String>,
    /// The position of a column that looks like the time.
    pub(super) time: Option<usize>,
    /// The rows of units beneath the header.
    pub(super) units: Vec<Vec<String>>,
    pub(super) header_is_comment: bool,
    /// Whether InfluxDB wrote it, so that each of its tables may have other columns.
    pub(super) is_annotated: bool,
    /// The bytes and the lines that a scan passes over.
    pub(super) above: (usize, u64),
    pub(super) warnings: Vec<String>,
}

impl Dialect {
    pub(super) fn detect(lines: &mut Lines, options: &Options) -> Result<Self> {
        let (mut starts, mut end, mut annotation) = (Vec::new(), 0, None);
        for line in lines.peek(MAX_TITLE_LINES + 100)? {
            if is_annotation(line) {
                annotation.get_or_insert(end);
            } else if line
                .iter()
                .any(|byte| !DELIMITERS.contains(byte) && !matches!(byte, b'\r' | b'\n' | b'"'))
            {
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
        let sound = |rigour| sample.find_header(&syntaxes, rigour).map(|found| (found, Some(rigour)));
        let ((line, syntax), rigour) = (sound(Rigour::Strict).or_else(|| sound(Rigour::Lax)))
            .or_else(|| Some((sample.guess_header(&syntaxes)?, None)))
            .ok_or(Problem::NoRows)?;

        let lines_before =
            |end: usize| memchr::memchr_iter(syntax.line_end, &sample.text[..end]).count() as u64;
        let (names, header_end) = sample.cells(line, syntax);
        names
            .iter()
            .try_for_each(|name| too_many_columns(names.len(), name))
            .map_err(|problem| problem.at(Place::Line(lines_before(header_end))))?;
        let time = sample.time_column(&names, rigour.unwrap_or(Rigour::Lax));
        let (mut units, mut end, mut warnings) = (Vec::new(), header_end, Vec::new());
        if let (Some(rigour), Some(time)) = (rigour, time) {
            (units, end) = sample.units(&names, time, header_end, syntax, rigour);
            if units.iter().any(|row| row.get(time).and_then(|cell| unit_in(cell)).is_none()) {
                let header = lines_before(header_end);
                warnings.push(format!(
                    "What follows the header (line {header}) has no time, and was taken for units."
                ));
            }
            match sample.rows_above(line, time, end, syntax)[..] {
                [] => {}
                [only] => warnings.push(format!(
                    "Line {} looks like a row, but it is above the header, and was taken for a title.",
                    lines_before(only) + 1
                )),
                [first, ..] => {
                    let cause = "looks like a row, but is above the header; move the header to the top, or put # \
                        before the lines that are not rows";
                    return Err(Problem::Malformed(cause.into()).at(Place::Line(lines_before(first) + 1)));
                }
            }
        }
        let annotation = annotation.filter(|&start| start < header_end && time.is_some());
        let is_annotated =
            annotation.is_some() || names.get(1..3).is_some_and(|it| it == ["result", "table"]);
        let start = annotation.unwrap_or(end);
        Ok(Self {
            syntax,
            mark: decimal_mark(&sample, line, syntax),
            header_is_comment: sample.is_comment(line),
            above: (start, lines_before(start)),
            names,
            time,
            units,
            is_annotated,
            warnings,
        })
    }

    pub(super) fn columns(&self) -> Vec<Column> {
        let column = |(at, name): (usize, &String)| Column {
            is_index: at == 0 && is_unnamed(name) && !self.is_annotated,
            unit: self.units.iter().find_map(|row| unit_in(row.get(at)?)),
            ..Column::untyped(name)
        };
        self.names.iter().enumerate().map(column).collect()
    }

    /// Whether asammdf wrote it, which puts text as Python shows bytes: `b'PARK'`.
    pub(super) fn has_byte_strings(&self) -> bool {
        !self.units.is_empty() && self.names[0] == "timestamps"
    }
}

pub(super) fn is_annotation(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let rest = ANNOTATIONS.iter().find_map(|tag| line.strip_prefix(*tag));
    rest.is_some_and(|rest| matches!(rest.first(), Some(b',' | b';' | b'\t' | b'"')))
}

/// Whether pandas gives this name to an index that has none, in saving it or in saving it again.
fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name == "Unnamed: 0"
}

/// The unit of time in a cell of a units row, such as `ms` or `[s]`.
fn unit_in(cell: &str) -> Option<Unit> {
    naming::unit_called(&cell.trim_matches(['[', ']', '(', ')', ' ']).to_lowercase())
}

pub(super) fn is_number(cell: &str) -> bool {
    cell::number(cell.as_bytes(), Kind::Boolean, DecimalMark::Either).is_ok()
}

fn decimal_mark(sample: &Sample, header: usize, syntax: Syntax) -> DecimalMark {
    if syntax.delimiter == b',' {
        return DecimalMark::Point;
    }
    let rows = (header + 1..sample.starts.len()).filter(|&line| !sample.is_comment(line)).take(100);
    let cells: Vec<_> = rows.flat_map(|line| sample.cells(line, syntax).0).collect();
    let shows = |mark: u8| {
        cells.iter().any(|text| {
            text.bytes().rfind(|byte| matches!(byte, b'.' | b',')) == Some(mark)
                && !cell::is_grouped(text.as_bytes(), mark)
                && is_number(text)
        })
    };
    match (shows(b','), shows(b'.')) {
        (true, _) => DecimalMark::Comma,
        (false, false) if syntax.delimiter == b';' => DecimalMark::Either,
        (false, _) => DecimalMark::Point,
    }
}
