//! What the headers of a LabVIEW file say about the rows beneath them.

use crate::cell::{self, DecimalMark};
use crate::error::quote;
use crate::lines::Line;
use crate::{Kind, Problem, TimeUnit, time};

/// The heading of a column of times.
pub(super) const X_VALUE: &str = "X_Value";
const SECOND: i64 = TimeUnit::Seconds.nanos();

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Header,
    /// A block of some other program's own lines.
    Special,
    Rows,
}

/// The state of a reading, line by line.
#[derive(Default)]
pub(super) struct Segments {
    delimiter: u8,
    part: Part,
    /// How many lines of column names there have been, and the names in the last.
    pub(super) headings: u64,
    pub(super) names: Vec<String>,
    /// Whether rows have no times of their own.
    pub(super) is_evenly_spaced: bool,
    /// The last `X0`, `Delta_X` and `X_Dimension` lines, whose cells stand above their channels.
    starts: Vec<String>,
    steps: Vec<String>,
    dimensions: Vec<String>,
    /// When the segment began, by the calendar.
    date: Option<i64>,
    time_of_day: Option<i64>,
    /// The rows of this segment so far.
    rows: u64,
    /// What is added to this segment's X values.
    offset: i64,
    /// The first segment's X value less its time by the calendar.
    origin: Option<i64>,
    latest: Option<i64>,
}

impl Segments {
    pub(super) fn new(delimiter: u8) -> Self {
        Self { delimiter, ..Self::default() }
    }

    /// Takes the next line, and gives its cells if it is a row.
    pub(super) fn read<'a>(&mut self, line: &Line<'a>) -> Result<Option<Vec<&'a [u8]>>, Problem> {
        let cells = Vec::from_iter(line.text.split(|&byte| byte == self.delimiter).map(<[u8]>::trim_ascii));
        let words = || Vec::from_iter(cells.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()));
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let value = cells.get(1).copied().unwrap_or_default();
        let is_tag = cells[0].first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'*');
        match (self.part, cells[0]) {
            _ if filled == 0 => {}
            (_, b"***End_Special***") => self.part = Part::Rows,
            (Part::Special, _) | (_, b"***Start_Special***") => self.part = Part::Special,
            (_, b"***End_of_Header***") => (self.part, self.rows) = (Part::Rows, 0),
            (_, b"X_Value") => {
                (self.part, self.rows, self.headings) = (Part::Rows, 0, self.headings + 1);
                self.names = words()[..filled].to_vec();
            }
            (_, tag) if is_tag => {
                self.part = Part::Header;
                match tag {
                    b"X_Columns" => self.is_evenly_spaced = value == b"No",
                    b"X0" => self.starts = words(),
                    b"Delta_X" => self.steps = words(),
                    b"X_Dimension" => self.dimensions = words(),
                    b"Date" => self.date = time::date(value),
                    b"Time" => self.time_of_day = time_of_day(value),
                    _ => {}
                }
            }
            (Part::Rows, _) if filled <= self.names.len() => return Ok(Some(cells)),
            (Part::Rows, _) if self.headings > 0 => {
                let cause = format!(
                    "has more cells than the {} that its segment names; remove the others",
                    self.names.len()
                );
                return Err(Problem::Malformed(cause));
            }
            _ => {
                let cause = "is a row with no line of names that begins with X_Value above it, or with a line \
                    between them that is no row; correct the lines above";
                return Err(Problem::Malformed(cause.into()));
            }
        }
        Ok(None)
    }

    /// The cells that a row has if every channel has a value.
    pub(super) fn width(&self) -> usize {
        self.names.len() - usize::from(self.names.last().is_some_and(|last| last == "Comment"))
    }

    /// The position of the channel `name`, if this segment has it.
    pub(super) fn place(&self, name: &str) -> Result<Option<usize>, Problem> {
        let mut places = (0..self.names.len()).filter(|&at| self.names[at] == name && name != X_VALUE);
        match (places.next(), places.next()) {
            (place, None) => Ok(place),
            _ => Err(Problem::Duplicate(quote(name))),
        }
    }

    /// Moves on to the row `cells`, and gives the time of its first channel that has one.
    ///
    /// X values that go on from the last segment's are used as they are. Where they start again, the
    /// segment is placed by its date and time.
    pub(super) fn begin_row(&mut self, cells: &[&[u8]]) -> Result<Option<i64>, Problem> {
        self.rows += 1;
        let has_value = |&at: &usize| !cells[at].is_empty() && self.names[at] != X_VALUE;
        let channel = (1..cells.len().min(self.names.len())).find(has_value);
        let Some(channel) = channel.or((!cells[0].is_empty()).then_some(1)) else { return Ok(None) };
        let mut time = self.time(channel, cells)?;
        if let (1, Some(date), Some(time_of_day)) = (self.rows, self.date, self.time_of_day) {
            let began = date.saturating_add(time_of_day);
            let due = began.saturating_add(*self.origin.get_or_insert(time.saturating_sub(began)));
            if self.latest >= Some(time) {
                (self.offset, time) = (self.offset.saturating_add(due.saturating_sub(time)), due);
            }
        }
        self.latest = Some(time);
        Ok(Some(time))
    }

    /// The time of the channel at position `channel` in the current row, which is `cells`.
    pub(super) fn time(&self, channel: usize, cells: &[&[u8]]) -> Result<i64, Problem> {
        let column = self.names.iter().take(channel).rposition(|name| name == X_VALUE).unwrap_or(0);
        // The comment, and a channel that shares the X column before it, may have no cell of their own.
        let own = |line: &'_ [String]| line.iter().take(channel + 1).skip(1).rposition(|it| !it.is_empty());
        if let Some(other) =
            own(&self.dimensions).map(|at| &self.dimensions[at + 1]).filter(|it| *it != "Time")
        {
            let cause = format!(
                "has X values that are {}, not time; name a channel of times with --time",
                quote(other)
            );
            return Err(Problem::Unsupported(cause));
        }
        let refuse = |cell: &[u8], column: &str| match cell {
            [] => Problem::Empty(quote(column)),
            _ => Problem::Cell {
                cell: quote(cell),
                column: quote(column),
                reason: "is not a number of seconds; correct it",
            },
        };
        let nanos = |cell: &[u8], column| seconds(cell).ok_or_else(|| refuse(cell, column));
        let x = if self.is_evenly_spaced {
            let [start, step] =
                [&self.starts, &self.steps].map(|line| own(line).map_or("", |at| &line[at + 1]).as_bytes());
            let step = cell::number(step, Kind::Number, DecimalMark::Either)
                .ok()
                .filter(|step| *step > 0.0)
                .ok_or_else(|| refuse(step, "Delta_X"))?;
            nanos(start, "X0")?.saturating_add((step * 1e9 * (self.rows - 1) as f64).round() as i64)
        } else {
            nanos(cells[column], X_VALUE)?
        };
        Ok(x.saturating_add(self.offset))
    }
}

fn seconds(text: &[u8]) -> Option<i64> {
    time::decimal(&cell::plain(text, DecimalMark::Either).ok()?, SECOND)
}

/// `H:MM:SS`, with more digits after it than nanoseconds have.
fn time_of_day(text: &[u8]) -> Option<i64> {
    let mut parts = text.split(|&byte| byte == b':').map(seconds);
    parts.try_fold(0i64, |sum, part| sum.checked_mul(60)?.checked_add(part?))
}
