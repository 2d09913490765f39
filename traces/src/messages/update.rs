//! What one message or outage does to a trace.

use std::sync::Arc;

use super::buffer::{Cell, Sample, weight};
use super::news::News;
use crate::Cause;

/// A trace's position among those of the run, or `None` for every trace of a fleet.
pub(super) type Target = Option<usize>;

/// The samples of one message, and the signals that it leaves unknown.
#[derive(Clone, Debug, Default)]
pub(super) struct Update {
    /// `None` stands for the signals that belong to no topic yet.
    pub(super) source: Option<usize>,
    pub(super) samples: Vec<Sample>,
    pub(super) loss: Option<Loss>,
    pub(super) news: News,
}

/// Signals that become unknown because data was not judged. These are no samples: they tie with
/// none and erase none.
#[derive(Clone, Debug)]
pub(super) struct Loss {
    pub(super) columns: Vec<usize>,
    pub(super) cause: Cause,
    /// Where its gap begins, if that is before the instant at which it is written.
    pub(super) from: Option<i64>,
    /// Whether it stands for a message of that very instant, which a sample there does not make up for.
    pub(super) is_timed: bool,
}

impl Update {
    pub(super) fn loss(source: Option<usize>, columns: Vec<usize>, cause: Cause) -> Self {
        let loss = Some(Loss { columns, cause, from: None, is_timed: false });
        Self { source, samples: Vec::new(), loss, news: News::Lost }
    }

    /// About the bytes that it takes while it waits.
    pub(super) fn weight(&self) -> usize {
        let lost = self.loss.as_ref().map_or(0, |loss| size_of_val(&*loss.columns));
        size_of::<Self>() + weight(&self.samples) + lost + self.news.weight()
    }

    /// Appends it to `bytes`, for [`Self::decode`] where the columns are the same.
    pub(super) fn encode(&self, target: Target, bytes: &mut Vec<u8>) {
        let optional = |index: Option<usize>| index.map_or(0, |index| index + 1);
        for count in [optional(target), optional(self.source), self.samples.len()] {
            put(bytes, count);
        }
        for (column, cell) in &self.samples {
            match cell {
                Cell::Number(number) => {
                    put(bytes, column << 1);
                    bytes.extend_from_slice(&number.to_le_bytes());
                }
                Cell::Text(text) => {
                    put(bytes, column << 1 | 1);
                    put(bytes, text.len());
                    bytes.extend_from_slice(text.as_bytes());
                }
            }
        }
        self.news.encode(bytes);
        if let Some(loss) = &self.loss {
            put(bytes, usize::from(loss.cause == Cause::Untimed) << 1 | usize::from(loss.is_timed));
            loss.columns.iter().for_each(|&column| put(bytes, column));
        }
    }

    /// Becomes what was encoded. Nothing that is sorted is late, so no gap begins before its loss.
    pub(super) fn decode(&mut self, mut bytes: &[u8]) -> Option<Target> {
        let bytes = &mut bytes;
        let target = get(bytes)?.checked_sub(1);
        (self.source, self.loss) = (get(bytes)?.checked_sub(1), None);
        self.samples.clear();
        for _ in 0..get(bytes)? {
            let tagged = get(bytes)?;
            let cell = if tagged & 1 == 0 {
                Cell::Number(f64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
            } else {
                let length = get(bytes)?;
                Cell::Text(Arc::from(str::from_utf8(bytes.split_off(..length)?).ok()?))
            };
            self.samples.push((tagged >> 1, cell));
        }
        self.news = News::decode(bytes)?;
        if let Some(flags) = get(bytes) {
            let cause = if flags & 2 == 0 { Cause::Unheard } else { Cause::Untimed };
            let columns = std::iter::from_fn(|| get(bytes)).collect();
            self.loss = Some(Loss { columns, cause, from: None, is_timed: flags & 1 == 1 });
        }
        Some(target)
    }
}

pub(super) fn put(bytes: &mut Vec<u8>, number: usize) {
    bytes.extend_from_slice(&(number as u32).to_le_bytes());
}

pub(super) fn get(bytes: &mut &[u8]) -> Option<usize> {
    let (number, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u32::from_le_bytes(*number) as usize)
}
