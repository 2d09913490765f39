//! The rows of a SQLite table, straight from its pages.
//!
//! SQLite itself takes longer over a row than decoding and judging it may, cannot say where damage
//! is, refuses a file that is cut short, and writes files beside one that has a write-ahead log.
//! A bag needs only a table's rows in their order. A table is a tree of pages, whose leaves hold the
//! rows, and a long row goes on in a chain of further pages.

mod log;
mod page;

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use crate::Problem;
use crate::error::Result;
use crate::formats::bag::{self, MAX_RECORD_BYTES, Window, too_large};
use log::Log;
use page::Page;
pub(super) use page::{Cell, Cells, Value};

pub(crate) const MAGIC: &[u8] = b"SQLite format 3\0";
pub(super) const FORMAT: &str = "SQLite";
/// SQLite's own limit on the depth of a tree.
const MAX_DEPTH: usize = 20;

pub(super) fn damaged(offset: u64, detail: impl Display) -> Problem {
    bag::damaged(FORMAT, offset, detail)
}

pub(super) struct Database {
    page_size: u64,
    /// The bytes of a page that are in use.
    usable: usize,
    /// The pages that it should have, and the whole ones that its file has.
    stated: u64,
    present: u64,
    /// Whether it is written through a write-ahead log.
    pub(super) has_log: bool,
    /// Whether a log or a journal beside it shows that its writer never closed it.
    pub(super) is_unfinished: bool,
    log: Option<Log>,
}

/// Neighbouring leaves, by their parent page and their places in it. A lone leaf is its own parent.
#[derive(Clone)]
pub(super) struct Leaves(u32, Range<usize>);

impl Leaves {
    /// Adds `next`, if it is the neighbour.
    pub(super) fn extend(&mut self, next: &Self) -> bool {
        let is_next = self.0 == next.0 && self.1.end == next.1.start;
        self.1.end = if is_next { next.1.end } else { self.1.end };
        is_next
    }
}

/// A row of a small table, read whole.
pub(super) struct Row {
    pub(super) id: i64,
    columns: [Value; 5],
    bytes: Vec<u8>,
}

impl Row {
    pub(super) fn text(&self, column: usize) -> String {
        let Value::Bytes((start, end)) = self.columns[column] else { return String::new() };
        String::from_utf8_lossy(&self.bytes[start as usize..end as usize]).into_owned()
    }

    pub(super) fn whole(&self, column: usize) -> Option<i64> {
        if let Value::Whole(whole) = self.columns[column] { Some(whole) } else { None }
    }
}

/// Where a walk over a tree has come to. A damaged tree may loop, or repeat its rows.
struct Walk {
    pages: u64,
    last_row: Option<i64>,
    has_stopped: bool,
}

impl Database {
    /// `path` is where to look for its write-ahead log.
    pub(super) fn open(file: &mut Window, path: Option<&Path>) -> Result<Self> {
        let header = if file.size < 100 { [0; 100] } else { file.array::<100>(0)? };
        let word = |at: usize| u32::from_be_bytes(*header[at..].first_chunk().expect("within the header"));
        let page_size = match word(16) >> 16 {
            1 => 1 << 16,
            size => u64::from(size),
        };
        if !header.starts_with(MAGIC)
            || !page_size.is_power_of_two()
            || page_size < 480 + u64::from(header[20])
            || word(56) > 1
        {
            return Err(damaged(0, "its header is not that of a file in UTF-8").into());
        }
        let beside =
            |suffix| path.map(|path| [path.as_os_str(), suffix].into_iter().collect::<std::ffi::OsString>());
        let is_there = |path: &std::ffi::OsString| std::fs::metadata(path).is_ok_and(|found| found.len() > 0);
        let log = beside("-wal".as_ref())
            .filter(is_there)
            .map(|path| Log::open(path.into(), page_size))
            .transpose()?;
        Ok(Self {
            page_size,
            usable: page_size as usize - usize::from(header[20]),
            stated: log.as_ref().and_then(|log| log.pages).unwrap_or(word(28).into()),
            present: file.size / page_size,
            has_log: header[18] == 2,
            is_unfinished: log.is_some() || beside("-journal".as_ref()).is_some_and(|path| is_there(&path)),
            log,
        })
    }

    /// Another reader of the same file, unless that has a write-ahead log beside it.
    pub(super) fn copy(&self) -> Option<Self> {
        self.log.is_none().then_some(Self { log: None, ..*self })
    }

    /// Whether it lacks pages at its end.
    pub(super) fn is_cut(&self) -> bool {
        (self.present + 1..=self.stated).any(|number| !self.has(number as u32))
    }

    /// Lets go of any file of its own, until it is next read.
    pub(super) fn close(&mut self) {
        self.log.iter_mut().for_each(Log::close);
    }

    /// No more pages than this can be read.
    pub(super) fn pages(&self) -> u64 {
        self.present + self.log.as_ref().map_or(0, Log::len)
    }

    fn has(&self, number: u32) -> bool {
        (1..=self.present).contains(&number.into()) || self.log.as_ref().is_some_and(|log| log.has(number))
    }

    /// A page's bytes and its offset. `from` is the offset of what points to it.
    fn bytes<'a>(&'a mut self, file: &'a mut Window, number: u32, from: u64) -> Result<(&'a [u8], u64)> {
        if !self.has(number) {
            return Err(damaged(from, "a page points outside the file").into());
        }
        let offset = u64::from(number - 1) * self.page_size;
        match self.log.as_mut().filter(|log| log.has(number)) {
            Some(log) => Ok((log.page(number, self.usable)?, offset)),
            None => Ok((file.get(offset, self.usable)?, offset)),
        }
    }

    /// The pages at one depth of the table at `root`, all above the leaves and, if the table allows,
    /// `wanted` or more. With them come that depth, and the number of pages above. There are none if the
    /// file is cut short, or the table is small or damaged.
    pub(super) fn branches(
        &mut self,
        file: &mut Window,
        root: u32,
        wanted: usize,
    ) -> Option<(Vec<u32>, usize, u64)> {
        let is_cut = self.is_cut();
        let mut children = |number: u32| {
            let (bytes, offset) = self.bytes(file, number, 0).ok()?;
            Page::new(bytes, offset).ok().filter(|page| !page.is_leaf)?.children().ok()
        };
        let (mut level, mut depth, mut above) = (vec![root], 0, 0);
        while level.len() < wanted && depth < MAX_DEPTH && !is_cut {
            let below = level.iter().map(|&page| children(page)).collect::<Option<Vec<_>>>()?.concat();
            if children(below[0]).is_none() {
                break;
            }
            (above, depth, level) = (above + level.len() as u64, depth + 1, below);
        }
        (level.len() > 1).then_some((level, depth, above))
    }

    /// Shows `visit` each leaf under some neighbouring pages at one depth, up to the first that a cut has
    /// taken any of. It gives the number of pages that they take.
    pub(super) fn leaves(
        &mut self,
        file: &mut Window,
        (branches, depth): (&[u32], usize),
        mut visit: impl FnMut(Leaves, &mut Cells<'_>) -> Result<()>,
    ) -> Result<u64> {
        let mut walk = Walk { pages: self.pages(), last_row: None, has_stopped: false };
        for &page in branches {
            self.descend(file, page, Leaves(page, 0..1), depth, &mut walk, &mut visit)?;
        }
        Ok(self.pages() - walk.pages)
    }

    fn descend(
        &mut self,
        file: &mut Window,
        number: u32,
        place: Leaves,
        depth: usize,
        walk: &mut Walk,
        visit: &mut impl FnMut(Leaves, &mut Cells<'_>) -> Result<()>,
    ) -> Result<()> {
        let from = u64::from(place.0.saturating_sub(1)) * self.page_size;
        walk.has_stopped |= !self.has(number) && u64::from(number) <= self.stated && number > 0;
        if walk.has_stopped {
            return Ok(());
        }
        walk.pages = walk
            .pages
            .checked_sub(1)
            .filter(|_| depth <= MAX_DEPTH)
            .ok_or_else(|| damaged(from, "pages form a loop"))?;
        if self.stated > self.present && self.runs_past_the_end(file, number, from)? {
            walk.has_stopped = true;
            return Ok(());
        }
        let (bytes, offset) = self.bytes(file, number, from)?;
        let page = Page::new(bytes, offset)?;
        if page.is_leaf {
            let mut cells = page.cells(walk.last_row);
            visit(place, &mut cells)?;
            let (last_row, chained) = cells.finish()?;
            let pages = walk.pages.checked_sub(chained);
            walk.pages = pages.ok_or_else(|| damaged(offset, "its rows are longer than the file"))?;
            walk.last_row = last_row;
            return Ok(());
        }
        for (index, child) in page.children()?.into_iter().enumerate() {
            self.descend(file, child, Leaves(number, index..index + 1), depth + 1, walk, visit)?;
        }
        Ok(())
    }

    /// Whether a page is a leaf with a row whose chain of pages is cut.
    fn runs_past_the_end(&mut self, file: &mut Window, number: u32, from: u64) -> Result<bool> {
        let (bytes, offset) = self.bytes(file, number, from)?;
        let page = Page::new(bytes, offset)?;
        let cells = page.is_leaf.then(|| page.cells(None)).into_iter().flatten();
        let chains = cells.map(|cell| cell.map(|cell| (cell.next, cell.size - cell.local.len() as u64)));
        for (mut next, rest) in chains.collect::<Result<Vec<_>, _>>()? {
            for _ in 0..rest.div_ceil(self.usable as u64 - 4).min(self.pages() + 1) {
                if !self.has(next) {
                    return Ok(true);
                }
                next = page::word(self.bytes(file, next, offset)?.0);
            }
        }
        Ok(false)
    }

    /// Shows `visit` each row in `leaves`.
    pub(super) fn cells(
        &mut self,
        file: &mut Window,
        Leaves(parent, places): &Leaves,
        mut visit: impl FnMut(&Cell<'_>, &mut Chains<'_>) -> Result<()>,
    ) -> Result<()> {
        let (bytes, from) = self.bytes(file, *parent, 0)?;
        let page = Page::new(bytes, from)?;
        let (children, mut copy) = (if page.is_leaf { vec![*parent] } else { page.children()? }, Vec::new());
        for &number in
            children.get(places.clone()).ok_or_else(|| damaged(from, "a page changed while it was read"))?
        {
            let (bytes, offset) = self.bytes(file, number, from)?;
            bytes.clone_into(&mut copy);
            for cell in Page::new(&copy, offset)?.cells(None) {
                visit(&cell?, &mut Chains(self, file))?;
            }
        }
        Ok(())
    }

    /// All the rows of a small table.
    pub(super) fn rows(&mut self, file: &mut Window, root: u32) -> Result<Vec<Row>> {
        let (mut all, mut rows, mut room) = (Vec::new(), Vec::new(), MAX_RECORD_BYTES as u64);
        self.leaves(file, (&[root], 0), |leaf, _| {
            all.push(leaf);
            Ok(())
        })?;
        for leaves in &all {
            self.cells(file, leaves, |cell, chains| {
                room = room
                    .checked_sub(cell.size.saturating_add(size_of::<Row>() as u64))
                    .ok_or_else(|| too_large(cell.offset))?;
                let mut row = Row { id: cell.id, columns: cell.columns()?, bytes: Vec::new() };
                chains.append(cell, 0..cell.size, &mut row.bytes)?;
                rows.push(row);
                Ok(())
            })?;
        }
        Ok(rows)
    }
}

/// The pages that long rows go on in.
pub(super) struct Chains<'a>(&'a mut Database, &'a mut Window);

impl Chains<'_> {
    /// Adds `range` of a row's bytes to `out`.
    #[inline]
    pub(super) fn append(&mut self, cell: &Cell<'_>, range: Range<u64>, out: &mut Vec<u8>) -> Result<()> {
        let (mut piece, mut next, mut at) = (cell.local, cell.next, 0);
        loop {
            let within = |place: u64| place.saturating_sub(at).min(piece.len() as u64) as usize;
            out.extend_from_slice(&piece[within(range.start)..within(range.end)]);
            at += piece.len() as u64;
            if at >= range.end {
                break;
            }
            let (bytes, _) = self.0.bytes(self.1, next, cell.offset)?;
            (next, piece) = (page::word(bytes), &bytes[4..]);
        }
        if at >= cell.size && next != 0 {
            Err(damaged(cell.offset, "a row goes on past its end").into())
        } else {
            Ok(())
        }
    }
}
