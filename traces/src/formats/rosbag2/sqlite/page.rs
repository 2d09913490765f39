//! One page of a table's tree, and the rows in it.
//!
//! SQLite has no checksums. But every byte of a page belongs to a cell or is listed as free, so a
//! cell that damage has hidden shows as bytes that nothing accounts for.

use std::ops::Range;

use super::damaged;
use crate::Problem;

const BRANCH: u8 = 5;
const LEAF: u8 = 13;
/// The first page begins with the file's header.
const FILE_HEADER: usize = 100;

pub(super) fn word(bytes: &[u8]) -> u32 {
    bytes.first_chunk().map_or(0, |word| u32::from_be_bytes(*word))
}

#[inline]
fn half(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut whole = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        whole = whole << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(whole);
        }
    }
    Some(whole << 8 | u64::from(*bytes.split_off_first()?))
}

#[derive(Clone, Copy)]
pub(super) struct Page<'a> {
    bytes: &'a [u8],
    offset: u64,
    header: &'a [u8],
    /// Where each cell is.
    pointers: &'a [[u8; 2]],
    pub(super) is_leaf: bool,
}

impl<'a> Page<'a> {
    pub(super) fn new(bytes: &'a [u8], offset: u64) -> Result<Self, Problem> {
        let header = &bytes[if offset == 0 { FILE_HEADER } else { 0 }..];
        let pointers = match header[0] {
            LEAF => header[8..].as_chunks().0,
            BRANCH => header[12..].as_chunks().0,
            _ => return Err(damaged(offset, "a page of a table is of another kind")),
        };
        let pointers =
            half(header, 3).and_then(|count| pointers.get(..count)).ok_or_else(|| unsound(offset))?;
        Ok(Self { bytes, offset, header, pointers, is_leaf: header[0] == LEAF })
    }

    /// Checks that its cells, which take `used` bytes, and its free bytes fill it.
    fn account(&self, mut used: usize) -> Result<(), Problem> {
        let mut is_filled = || {
            let mut free = half(self.header, 1)?;
            while free != 0 {
                used += half(self.bytes, free + 2)?;
                free = half(self.bytes, free).filter(|&next| next == 0 || next > free)?;
            }
            let start = half(self.header, 5).map(|start| if start == 0 { 1 << 16 } else { start })?;
            (start + used + usize::from(self.header[7]) == self.bytes.len()).then_some(())
        };
        is_filled().ok_or_else(|| unsound(self.offset))
    }

    /// The pages beneath a branch.
    pub(super) fn children(&self) -> Result<Vec<u32>, Problem> {
        let mut used = 0;
        let child = |pointer: &[u8; 2]| {
            let cell = self.bytes.get(u16::from_be_bytes(*pointer).into()..)?;
            let mut rest = cell.get(4..)?;
            varint(&mut rest)?;
            used += cell.len() - rest.len();
            Some(word(cell))
        };
        let children = self.pointers.iter().map(child).chain([Some(word(&self.header[8..]))]);
        let children = children.collect::<Option<_>>().ok_or_else(|| unsound(self.offset))?;
        self.account(used).map(|()| children)
    }

    /// The rows of a leaf, which come after the row `last`.
    pub(super) fn cells(self, last: Option<i64>) -> Cells<'a> {
        Cells { page: self, rest: self.pointers.iter(), last, used: 0, chained: 0 }
    }
}

#[cold]
fn unsound(offset: u64) -> Problem {
    damaged(offset, "the parts of a page contradict each other")
}

pub(crate) struct Cells<'a> {
    page: Page<'a>,
    rest: std::slice::Iter<'a, [u8; 2]>,
    last: Option<i64>,
    used: usize,
    /// The further pages that its rows go on in.
    chained: u64,
}

/// A row: the part of it that is in its leaf, and where the rest is.
pub(crate) struct Cell<'a> {
    pub(crate) offset: u64,
    pub(crate) size: u64,
    pub(crate) id: i64,
    pub(super) local: &'a [u8],
    pub(super) next: u32,
}

impl<'a> Cells<'a> {
    #[inline(always)]
    fn cell(&mut self, at: usize) -> Option<Cell<'a>> {
        let all = self.page.bytes.get(at..)?;
        let mut rest = all;
        let (size, id) = (varint(&mut rest)?, varint(&mut rest)? as i64);
        // The format's rule for how much of a row stays in its leaf.
        let usable = self.page.bytes.len() as u64;
        let (most, least) = (usable - 35, (usable - 12) * 32 / 255 - 23);
        let (local, next) = if size <= most {
            (rest.split_off(..size as usize)?, 0)
        } else {
            self.chained = self.chained.saturating_add((size - most).div_ceil(usable - 4));
            let filling = least + (size - least) % (usable - 4);
            (
                rest.split_off(..if filling <= most { filling } else { least } as usize)?,
                word(rest.split_off(..4)?),
            )
        };
        self.used += (all.len() - rest.len()).max(4);
        (self.last.replace(id) < Some(id) && size <= i32::MAX as u64).then_some(Cell {
            offset: self.page.offset + at as u64,
            size,
            id,
            local,
            next,
        })
    }

    /// Checks the page, and gives the last row so far and the pages that its rows go on in.
    pub(super) fn finish(mut self) -> Result<(Option<i64>, u64), Problem> {
        self.by_ref().try_for_each(|cell| cell.map(drop))?;
        self.page.account(self.used).map(|()| (self.last, self.chained))
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Result<Cell<'a>, Problem>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let at = u16::from_be_bytes(*self.rest.next()?);
        Some(self.cell(at.into()).ok_or_else(|| unsound(self.page.offset)))
    }
}

/// What is in one column of a row.
#[derive(Clone, Copy)]
pub(crate) enum Value {
    Other,
    Whole(i64),
    /// Text or a blob: where in the row it starts and ends.
    Bytes((u64, u64)),
}

impl Cell<'_> {
    /// A message's topic, time and data, in the form that nearly every row has: a header of single
    /// bytes but for the data's size, a null, a topic of up to a byte, and a time of eight.
    #[inline(always)]
    pub(crate) fn usual_message(&self) -> Option<(i64, i64, Range<u64>)> {
        let &[size @ 5..=9, 0, topic @ (1 | 9), 6, ..] = self.local else { return None };
        let (mut kind, mut rest) = self.local[4..].split_at_checked(usize::from(size) - 4)?;
        let length = varint(&mut kind).filter(|_| kind.is_empty())?.checked_sub(12)? / 2;
        let topic = if topic == 9 { 1 } else { *rest.split_off_first()? as i8 };
        let time = i64::from_be_bytes(*rest.first_chunk()?);
        let start = (self.local.len() - rest.len() + 8) as u64;
        (start + length == self.size).then_some((topic.into(), time, start..self.size))
    }

    /// Its first columns.
    #[inline]
    pub(crate) fn columns<const N: usize>(&self) -> Result<[Value; N], Problem> {
        let read = || {
            let (mut kinds, mut columns) = (self.local, [Value::Other; N]);
            let mut at = varint(&mut kinds)?;
            kinds = self.local.get(self.local.len() - kinds.len()..at.try_into().ok()?)?;
            for column in &mut columns {
                let kind = if kinds.is_empty() { 0 } else { varint(&mut kinds)? };
                let size = match kind {
                    0..=4 => kind,
                    5 => 6,
                    6 | 7 => 8,
                    8..=11 => 0,
                    _ => (kind - 12) / 2,
                };
                let end = at.checked_add(size).filter(|&end| end <= self.size)?;
                *column = match (kind, self.local.get(at as usize..end as usize)) {
                    (1..=6, Some([first, rest @ ..])) => Value::Whole(
                        rest.iter().fold((*first as i8).into(), |whole, &byte| whole << 8 | i64::from(byte)),
                    ),
                    (8 | 9, _) => Value::Whole(kind as i64 - 8),
                    (12.., _) => Value::Bytes((at, end)),
                    _ => Value::Other,
                };
                at = end;
            }
            (!kinds.is_empty() || at == self.size).then_some(columns)
        };
        read().ok_or_else(|| damaged(self.offset, "a row is not of the size that it states"))
    }
}
