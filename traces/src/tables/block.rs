//! The rows of a delimited file that are beneath one header.
//!
//! Files that were appended to, or joined end to end, repeat their header, and InfluxDB gives each
//! of its tables one. The columns of a later header are found by their names.

use super::dialect::{Dialect, is_annotation, is_number};
use super::tokens::{Cell, End, Extent, Syntax};
use crate::error::quote;
use crate::limits::{MAX_COLUMNS, too_many_columns};
use crate::{Problem, cell};

/// What a row must look like, and where its cells are.
pub(super) struct Block {
    pub(super) syntax: Syntax,
    pub(super) least: usize,
    pub(super) most: usize,
    /// The position of each column that is scanned. It is past any row's end if the header lacks it.
    pub(super) places: Vec<usize>,
    /// What InfluxDB says that an empty cell stands for, by position.
    pub(super) defaults: Vec<String>,
    /// The names in later headers that were in no earlier one.
    pub(super) strangers: Vec<String>,
    /// Whether a later header has changed what a row means.
    pub(super) has_changed: bool,
    time: Option<usize>,
    names: Vec<String>,
    scanned: Vec<String>,
    known: foldhash::HashSet<String>,
    next_defaults: Vec<String>,
    dialect: Dialect,
}

impl Block {
    /// The first block, in which `scanned` are at `places`.
    pub(super) fn new(dialect: &Dialect, places: &[usize], scanned: Vec<String>) -> Self {
        let Dialect { syntax, names, time, .. } = dialect.clone();
        Self {
            syntax,
            least: syntax.least_cells(&names),
            most: names.len(),
            places: places.iter().map(|&at| if at < names.len() { at } else { usize::MAX }).collect(),
            defaults: Vec::new(),
            strangers: Vec::new(),
            has_changed: false,
            time,
            known: names.iter().cloned().chain([String::new()]).collect(),
            names,
            scanned,
            next_defaults: Vec::new(),
            dialect: dialect.clone(),
        }
    }

    /// Cuts up the row at the start of `text`. A comment has no cells.
    #[inline]
    pub(super) fn split(&self, text: &[u8], cells: &mut Vec<Cell>) -> Extent {
        let indent = text.iter().take_while(|&&byte| byte == b' ').count();
        if text.get(indent) != Some(&b'#') {
            return self.syntax.split(text, cells, self.most);
        }
        // A first cell such as `#3` or `#N/A` must not hide its row.
        if text.get(indent + 1) != Some(&b' ') && !is_annotation(text) {
            let extent = self.syntax.split(text, cells, self.most);
            let is_error = cells.first().is_some_and(|first| cell::is_formula_error(&first.text(text)));
            if is_error || self.time != Some(0) && (self.least..=self.most).contains(&cells.len()) {
                return extent;
            }
        }
        cells.clear();
        match memchr::memchr(self.syntax.line_end, text) {
            Some(end) => Extent { bytes: end + 1, lines: 1, end: End::Line },
            None => Extent { bytes: text.len(), lines: 1, end: End::Text },
        }
    }

    /// Takes in `line`, whose cells are `cells`, if it is a part of a header, and says whether it is.
    #[inline]
    pub(super) fn takes(&mut self, line: &[u8], cells: &[Cell]) -> Result<bool, Problem> {
        match self.time {
            Some(time) if !cells.get(time).is_some_and(|cell| cell.begins_with_digit(line)) => {
                self.takes_unusual(line, time, cells.is_empty())
            }
            _ => Ok(false),
        }
    }

    fn takes_unusual(&mut self, line: &[u8], time: usize, is_comment: bool) -> Result<bool, Problem> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if is_annotation(line) {
            let mut words = self.syntax.words(line, MAX_COLUMNS).0;
            if words.first_mut().is_some_and(|tag| std::mem::take(tag) == "#default") {
                (self.next_defaults, self.has_changed) = (words, true);
            }
            return Ok(true);
        }
        if is_comment && !self.dialect.header_is_comment {
            return Ok(false);
        }
        let hashes = line.iter().take_while(|&&byte| is_comment && matches!(byte, b'#' | b' ')).count();
        let words = self.syntax.words(&line[hashes..], MAX_COLUMNS + 1).0;
        if words == self.names {
            self.defaults = std::mem::take(&mut self.next_defaults);
            return Ok(true);
        }
        let time_name = &self.names[time];
        let is_name = |word: &String| self.known.contains(word) || !is_comment && !is_number(word);
        // A row whose time begins with the name of a month comes here too.
        let has_time =
            |word: &String| word.bytes().filter(u8::is_ascii_digit).count() > 3 && !self.known.contains(word);
        let is_header = words.len() > 1
            && !time_name.is_empty()
            && words.contains(time_name)
            && words.iter().all(is_name)
            && !words.get(time).is_some_and(has_time);
        if is_header {
            self.begin(words, time)?;
            return Ok(true);
        }
        Ok(self.dialect.units.contains(&words))
    }

    fn begin(&mut self, names: Vec<String>, time: usize) -> Result<(), Problem> {
        self.has_changed = true;
        let mut places = foldhash::HashMap::default();
        for (at, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            places.entry(name).and_modify(|place| *place = None).or_insert(Some(at));
            if self.known.insert(name.clone()) {
                too_many_columns(self.known.len(), name)?;
                self.strangers.push(name.clone());
            }
        }
        let place = |name: &String| match places.get(name) {
            Some(place) => place.ok_or_else(|| Problem::Duplicate(quote(name))),
            None => Ok(usize::MAX),
        };
        self.places = self.scanned.iter().map(place).collect::<Result<_, _>>()?;
        self.time = Some(place(&self.names[time])?);
        (self.least, self.most) = (self.syntax.least_cells(&names), names.len());
        (self.names, self.defaults) = (names, std::mem::take(&mut self.next_defaults));
        Ok(())
    }

    pub(super) fn misfit(&self, cells: usize) -> Problem {
        Problem::Malformed(match cells < self.least {
            true => format!(
                "has only {cells} of the header's {} cells; complete the row or remove it",
                self.least
            ),
            false => format!(
                "has more cells than the header's {}; put quotes around cells that hold the separator, or name it with --delimiter",
                self.most
            ),
        })
    }
}
