//! One row of delimited text, cut into cells.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};

/// The bytes that give a file its shape.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    /// A space stands for any run of blanks.
    pub(super) delimiter: u8,
    pub(super) line_end: u8,
}

/// Where a cell is in its row, without padding or enclosing quotes.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    start: usize,
    end: usize,
    has_doubled_quotes: bool,
}

impl Cell {
    pub(super) fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub(super) fn begins_with_digit(self, row: &[u8]) -> bool {
        row[self.start..self.end].first().is_some_and(u8::is_ascii_digit)
    }

    #[inline]
    pub(super) fn text(self, row: &[u8]) -> Cow<'_, [u8]> {
        let text = &row[self.start..self.end];
        if !self.has_doubled_quotes {
            return text.into();
        }
        let mut is_second = true;
        let keep = |byte: &u8| {
            is_second ^= *byte == b'"';
            *byte != b'"' || is_second
        };
        text.iter().copied().filter(keep).collect()
    }
}

/// How far a row reaches.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) bytes: usize,
    pub(super) lines: u64,
    pub(super) end: End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Line,
    /// The text ran out first.
    Text,
    /// The text ran out inside quotes.
    Quotes,
}

impl Syntax {
    /// Cuts the row at the start of `text` into `cells`, of which it keeps no more than `most`
    /// besides the first after those that is not empty.
    #[inline]
    pub(super) fn split(self, text: &[u8], cells: &mut Vec<Cell>, most: usize) -> Extent {
        cells.clear();
        let (mut at, mut lines) = (0, 1);
        loop {
            at = self.skip_padding(text, at);
            let mut cell = Cell { start: at, end: at, has_doubled_quotes: false };
            if text.get(at) == Some(&b'"') {
                let Some((quoted, after)) = self.quoted(text, at) else {
                    return Extent { bytes: text.len(), lines, end: End::Quotes };
                };
                lines += memchr_iter(self.line_end, &text[at..after]).count() as u64;
                (cell, at) = (quoted, after);
            } else {
                at = self.find_end(text, at);
                cell.end = at;
                while cell.end > cell.start && text[cell.end - 1] <= b' ' {
                    cell.end -= 1;
                }
            }
            let is_trailing_blank = self.delimiter == b' ' && cell.start == at;
            if !is_trailing_blank && (cells.len() < most || cells.len() == most && !cell.is_empty()) {
                cells.push(cell);
            }
            match text.get(at) {
                None => return Extent { bytes: at, lines, end: End::Text },
                Some(&byte) if byte == self.line_end => {
                    return Extent { bytes: at + 1, lines, end: End::Line };
                }
                Some(_) => at += 1,
            }
        }
    }

    /// The cells of the row at the start of `text` as names, and the bytes that it takes.
    pub(super) fn words(self, text: &[u8], most: usize) -> (Vec<String>, usize) {
        let mut cells = Vec::new();
        let extent = self.split(text, &mut cells, most);
        (
            cells.iter().map(|cell| String::from_utf8_lossy(&cell.text(text)).trim().to_owned()).collect(),
            extent.bytes,
        )
    }

    /// The cells that every row beneath the header `names` must have. A shorter row may have lost
    /// any of its cells, so only a last column of remarks, which is mostly empty, may be left out.
    pub(super) fn least_cells(self, names: &[String]) -> usize {
        let is_remark = |name: &str| {
            let name = name.strip_suffix(['s', 'S']).unwrap_or(name);
            ["comment", "note", "remark"].iter().any(|word| name.eq_ignore_ascii_case(word))
        };
        let filled = filled(names);
        filled - usize::from(filled > 2 && self.delimiter != b' ' && is_remark(&names[filled - 1]))
    }

    /// Padding is blanks and control characters, such as the zeros that a crash leaves behind.
    #[inline]
    fn skip_padding(self, text: &[u8], mut at: usize) -> usize {
        let is_padding =
            |byte: u8| byte <= b' ' && byte != self.line_end && (byte != self.delimiter || byte == b' ');
        while text.get(at).is_some_and(|&byte| is_padding(byte)) {
            at += 1;
        }
        at
    }

    /// The next delimiter or line end, found eight bytes at a time, since most cells are too short
    /// to repay a call of `memchr`.
    #[inline]
    fn find_end(self, text: &[u8], mut at: usize) -> usize {
        const ONES: u64 = u64::MAX / 255;
        let other = if self.delimiter == b' ' { b'\t' } else { self.delimiter };
        while let Some(&word) = text[at..].first_chunk() {
            // The lowest bit set marks the first byte that is equal; higher bits may be false.
            let equal = |byte: u8| {
                let difference = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
                difference.wrapping_sub(ONES) & !difference
            };
            match (equal(self.delimiter) | equal(other) | equal(self.line_end)) & (ONES << 7) {
                0 => at += 8,
                found => return at + found.trailing_zeros() as usize / 8,
            }
        }
        let rest = text[at..].iter().position(|byte| [self.delimiter, other, self.line_end].contains(byte));
        rest.map_or(text.len(), |length| at + length)
    }

    /// The cell whose quotes open at `open`, and where it ends. `None` if they do not close.
    fn quoted(self, text: &[u8], open: usize) -> Option<(Cell, usize)> {
        let (mut close, mut has_doubled_quotes) = (open + 1, false);
        loop {
            close += memchr(b'"', &text[close..])?;
            if text.get(close + 1) != Some(&b'"') {
                break;
            }
            (close, has_doubled_quotes) = (close + 2, true);
        }
        let after = self.find_end(text, close + 1);
        if text[close + 1..after].iter().all(|&byte| byte <= b' ') {
            return Some((Cell { start: open + 1, end: close, has_doubled_quotes }, after));
        }
        // Text goes on after the quotes, so they were part of it and must not swallow any rows.
        let after = self.find_end(text, open);
        Some((
            Cell {
                start: open,
                end: open + text[open..after].trim_ascii_end().len(),
                has_doubled_quotes: false,
            },
            after,
        ))
    }
}

/// How many cells there are up to the last that is not empty.
pub(super) fn filled(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
