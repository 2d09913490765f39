//! Which field of a message is its stamp.

use std::fmt;

use super::stream::Stream;
use super::{Shape, Stamp};
use crate::error::quote;
use crate::{Options, Problem, TimeUnit};

/// It is displayed as how time was read.
#[derive(Clone, Copy)]
pub(super) struct Timing<'a> {
    /// The format's own field.
    usual: &'a str,
    /// The one that the user chose in its place.
    pub(super) chosen: Option<&'a str>,
    unit: TimeUnit,
}

impl<'a> Timing<'a> {
    pub(super) fn new(usual: &'a str, options: &'a Options) -> Self {
        let (chosen, unit) = match (options.time.as_deref(), options.live_time.as_deref()) {
            (None, None) => (None, None),
            (None, live) => (live, options.time_unit.or(options.live_time_unit)),
            (flag, _) => (flag, options.time_unit),
        };
        let is_millis = chosen.is_some_and(|field| field.ends_with("MS") || field.ends_with("_ms"));
        Self {
            usual,
            chosen,
            unit: unit.unwrap_or(if is_millis { TimeUnit::Millis } else { TimeUnit::Micros }),
        }
    }

    /// The chosen field, in messages of this shape.
    pub(super) fn stamp(self, shape: &Shape) -> Option<Stamp> {
        let (offset, &Shape::Number(scalar)) = shape.find(&format!(".{}", self.chosen?))? else {
            return None;
        };
        Some(Stamp { offset, scalar, unit: self.unit.nanos() })
    }

    /// Refuses a chosen field that no stream has.
    pub(super) fn check(self, streams: &[Stream]) -> Result<(), Problem> {
        let Some(field) = self.chosen.filter(|_| streams.iter().all(|it| it.lacks_time)) else {
            return Ok(());
        };
        let fields = streams.iter().flat_map(|stream| stream.shape.fields());
        let numbers = fields.filter(|field| matches!(field.shape, Shape::Number(_)));
        let mut names: Vec<_> = numbers.take(crate::limits::MAX_COLUMNS).map(|field| &*field.name).collect();
        names.sort_by_key(|name| (!name.to_lowercase().contains("time"), *name));
        names.dedup();
        Err(Problem::missing("field of time", field, names.into_iter()))
    }
}

impl fmt::Display for Timing<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "the field {} of each message, in {}",
            quote(self.chosen.unwrap_or(self.usual)),
            self.unit.names().1
        )
    }
}
