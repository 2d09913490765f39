//! One input, cut into slices that different threads or machines can read.
//!
//! Reading a [`Slice`] gives a [`Piece`], or one for each share of the keys. An [`Assembly`] takes
//! the pieces of one share in order, and gives the events that [`open`](crate::open) would.
//!
//! Cutting is optimistic. A slice that holds anything unusual, such as a bad cell or the middle of a
//! quoted text, is given up, and the caller then reads the input from its start. So every error and
//! its line are found by one reading, however the input was cut.

mod extent;
mod memo;
pub(crate) mod wire;

use std::task::Poll;

pub(crate) use extent::Extent;
pub(crate) use memo::Memo;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{Aside, Error, Event, Input, Options, Problem, Request, formats, reader, recording, tables};

/// A stretch of an input, in a unit that suits its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slice {
    pub(crate) start: u64,
    pub(crate) end: u64,
}

impl Slice {
    /// In that unit.
    pub fn length(self) -> u64 {
        self.end - self.start
    }
}

/// How large slices are to be.
#[derive(Clone, Copy, Debug)]
pub enum Grain {
    /// Large enough that seams cost little, and small enough to keep so many workers busy.
    For(usize),
    /// About so many rows.
    Rows(usize),
}

/// What was read from one stretch of an input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Piece {
    /// Those from a slice are not final, since rows may still share an instant or go back in time.
    pub events: Vec<Event>,
    /// Whether all its rows are of trace 0 and increase strictly in time, with no sample replaced.
    /// Rows other than the first and the last may then be left out before it is assembled.
    pub is_plain: bool,
    /// Whether its slice goes on in another piece.
    pub has_more: bool,
    /// Whether only a few batches of its slice seem to be left, so that it is time to ask for the next.
    pub is_late: bool,
    pub(crate) notes: Notes,
}

impl Piece {
    /// Adds the next piece of the same slice, or becomes it if it is the default.
    pub fn join(&mut self, mut later: Self) {
        if let (Notes::Table(earlier), Notes::Table(later)) =
            (std::mem::take(&mut self.notes), &mut later.notes)
        {
            later.follow(earlier);
        }
        self.events.append(&mut later.events);
        *self = Self { events: std::mem::take(&mut self.events), ..later };
    }
}

/// What a format has learnt from a slice besides its rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Notes {
    #[default]
    None,
    Table(tables::SliceNotes),
    Bag(Box<formats::SliceNotes>),
    Recording(Box<recording::SliceNotes>),
}

/// Reads a little more at each call. It ends with a piece for each share, or `None` if it gives up.
/// It is called again after a piece that [has more](Piece::has_more).
pub type Reading<'a> = Box<dyn FnMut() -> Poll<Option<Vec<Piece>>> + 'a>;

/// An open input of a format that can be cut.
pub(crate) trait Cut {
    fn extent(&self) -> &Extent;

    /// The usual time from one row to the next, in nanoseconds.
    fn step(&self) -> i64;

    fn has_keys(&self) -> bool;

    fn read(&mut self, slice: Slice, shares: usize) -> Reading<'_>;

    fn assembly(self: Box<Self>, shares: usize) -> Box<dyn Assembly>;
}

/// Puts the pieces of one share together. After an error, the input must be read again.
pub trait Assembly {
    /// Takes the piece of the next slice.
    fn push(&mut self, piece: Piece) -> Result<()>;

    /// Says that there are no more pieces.
    fn close(&mut self);

    /// The next event, until more pieces are needed. Each share numbers its own traces.
    fn next(&mut self) -> Result<Option<Event>>;

    /// Puts the traces of all shares in the order in which they first appear.
    fn rank(&self, trace: usize) -> (u64, u64);
}

/// An input that can be read in slices.
pub struct Slices {
    cut: Box<dyn Cut>,
    /// About the input as a whole. They belong to its first trace.
    pub warnings: Vec<String>,
}

impl Slices {
    /// `None` if the input can only be read from its start, or not at all. Its files must not change
    /// for as long as `request` or a clone of it is used for slices.
    pub fn open(input: &Input, options: &Options, request: &Request) -> Option<Self> {
        reader::cut(input, options, request).map(|(cut, warnings)| Self { cut, warnings })
    }

    /// The slices, in order. There is at least one.
    pub fn list(&self, grain: Grain) -> Vec<Slice> {
        self.cut.extent().slices(grain)
    }

    /// The usual time from one row to the next, in nanoseconds, and about how many rows a slice has.
    pub fn pace(&self, grain: Grain) -> (i64, u64) {
        (self.cut.step(), self.cut.extent().rows(grain))
    }

    /// About how many rows it has.
    pub fn rows(&self) -> u64 {
        self.cut.extent().all_rows()
    }

    /// Whether it holds a trace for each key. If not, there is only one share.
    pub fn has_keys(&self) -> bool {
        self.cut.has_keys()
    }

    /// Starts on a slice.
    pub fn read(&mut self, slice: Slice, shares: usize) -> Reading<'_> {
        self.cut.read(slice, shares)
    }

    /// For one of `shares`.
    pub fn assembly(self, shares: usize) -> Box<dyn Assembly> {
        self.cut.assembly(shares)
    }
}

/// Packs the events of an input that is read from its start into pieces, which need no assembly.
#[derive(Default)]
pub struct Packer {
    /// The latest instant with a replaced sample, whose row may be in a later piece.
    replaced: Option<i64>,
    /// The signals of trace 0 that are 32-bit floats. A plain piece is judged apart, so it repeats them.
    float32: Vec<usize>,
}

impl Packer {
    /// Takes the next events.
    pub fn pack(&mut self, mut events: Vec<Event>) -> Piece {
        let (mut is_plain, told) = (true, self.float32.len());
        for event in &events {
            is_plain &= event.trace() == 0;
            match event {
                Event::Rows { batch, .. } => {
                    is_plain &= self.replaced < crate::rows::times(batch).first().copied()
                }
                Event::Aside { aside: Aside::Replaced(batch), .. } => {
                    (is_plain, self.replaced) = (false, crate::rows::times(batch).last().copied());
                }
                Event::Aside { trace: 0, aside: Aside::Float32(signal) } => self.float32.push(*signal),
                Event::Aside { .. } | Event::End { .. } => {}
            }
        }
        if is_plain && events.iter().any(|event| matches!(event, Event::Rows { .. })) {
            let asides = self.float32[..told].iter().map(|&signal| Aside::Float32(signal));
            events.splice(..0, asides.map(|aside| Event::Aside { trace: 0, aside }));
        }
        Piece { events, is_plain, ..Piece::default() }
    }
}

/// How an assembly gives up.
pub(crate) fn unsliceable() -> Error {
    Problem::Unsupported("can only be read from its start".into()).into()
}

/// The share that a key belongs to. All processes must agree on it, so the hash has no seed.
pub(crate) fn share_of(key: &[u8], shares: usize) -> usize {
    // Keys that count up, as most do, then fall to the shares in turn.
    key.iter().fold(0u64, |hash, &byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into())) as usize
        % shares
}
