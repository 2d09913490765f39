//! The spans in which the operand of an outermost `G` is false.

use multiversion::multiversion;

use super::pair::Piece;
use super::{FOREVER, Margin, NEVER, Patch, View};
use crate::{Span, Time, Window};

/// Counts the maximal spans in which a formula is false, within a window as placed at the trace's
/// first instant or at the start, and lists the first of them.
#[derive(Clone, Debug)]
pub struct Violations {
    window: Window,
    most_listed: usize,
    /// How many have begun.
    pub count: u64,
    /// The first of them. One that is still open ends at the latest instant seen.
    pub spans: Vec<Span>,
    /// Whether the instant `through` is in a span.
    open: bool,
    current: Margin,
    through: i64,
}

impl Violations {
    /// Lists at most `most_listed`.
    pub fn new(window: Window, most_listed: usize) -> Self {
        Self {
            window,
            most_listed,
            count: 0,
            spans: Vec::new(),
            open: false,
            current: Margin::NONE,
            through: -1,
        }
    }

    /// Takes the next piece of the formula's upper bound. Nothing after `now` counts.
    pub fn step(&mut self, upper: View, start: i64, now: i64) {
        let Window { from, to, .. } = self.window;
        let to = to.unwrap_or(FOREVER);
        let second = (start.saturating_add(from), start.saturating_add(to));
        let windows = match start {
            NEVER => [(from, to), (1, 0)],
            _ if second.0 - 1 <= to => [(from, second.1), (1, 0)],
            _ => [(from, to), second],
        };
        let mut rest = Piece { before: self.current, steps: upper };
        for (first, last) in windows {
            let (from, to) = (first.max(self.through + 1), last.min(upper.through).min(now));
            if from <= to {
                self.open &= from > first;
                rest.take(from);
                self.scan(from, rest.take(to), to);
            }
        }
        (self.current, self.through) = (upper.last_or(self.current), upper.through);
    }

    /// Makes this its window, as a [fold](super::Kernel::confine) does.
    pub fn confine(&mut self, from: i64, to: i64) {
        self.window = Window::of_nanos(from, Some(to));
    }

    /// Forgets the listed spans that have ended, which makes room for more.
    pub fn drop_ended(&mut self) {
        self.spans.drain(..self.spans.len().saturating_sub(usize::from(self.open)));
        self.count = self.spans.len() as u64;
    }

    /// A stretch from `from` to `to`, which was its window, that has the listed spans and ends as the
    /// formula does. With it comes the number of spans that it lacks.
    pub fn patch(&self, from: i64, to: i64) -> (Patch, u64) {
        let mut patch = Patch::constant(from, to, Margin::TRUE);
        for span in &self.spans {
            patch.set(span.start.nanos(), Margin::FALSE);
            patch.set(span.end.nanos(), Margin::TRUE);
        }
        let unlisted = self.count - self.spans.len() as u64;
        if self.open {
            patch.set(to, Margin::FALSE);
        }
        (patch, unlisted.saturating_sub(u64::from(self.open)))
    }

    fn scan(&mut self, from: i64, piece: Piece, to: i64) {
        self.visit(from, piece.before);
        let View { times, values, .. } = piece.steps;
        for (times, values) in times.chunks(256).zip(values.chunks(256)) {
            let (begun, ended) = count_changes(self.open, values);
            if begun + ended > 0 && self.count <= self.most_listed as u64 {
                times.iter().zip(values).for_each(|(&time, &value)| self.visit(time, value));
            } else {
                self.count += begun;
                self.open ^= begun != ended;
            }
        }
        self.extend(to);
    }

    fn visit(&mut self, time: i64, value: Margin) {
        self.extend(time);
        if !self.open && !value.holds() {
            self.count += 1;
            if self.spans.len() < self.most_listed {
                self.spans.push(Span { start: Time::from_nanos(time), end: Time::from_nanos(time) });
            }
        }
        self.open = !value.holds();
    }

    /// Moves the end of the open span, if it is listed.
    fn extend(&mut self, time: i64) {
        if self.open
            && self.count == self.spans.len() as u64
            && let Some(span) = self.spans.last_mut()
        {
            span.end = Time::from_nanos(time);
        }
    }
}

/// How many spans begin in `values`, which are not empty, and how many end.
#[multiversion(targets = "simd")]
fn count_changes(open: bool, values: &[Margin]) -> (u64, u64) {
    let later = values.iter().zip(&values[1..]).map(|(a, b)| u64::from(a.holds() & !b.holds())).sum::<u64>();
    let begun = later + u64::from(!open && !values[0].holds());
    (begun, begun + u64::from(open) - u64::from(!values[values.len() - 1].holds()))
}
