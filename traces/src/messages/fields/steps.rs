//! Moving into and out of a payload's parts, and finding what is wanted of each.

use std::fmt::Write;

use super::{Fields, Holds, Level, Step, too_deep};
use crate::error::quote;
use crate::limits::MAX_NESTING;
use crate::messages::MAX_NAME_BYTES;
use crate::tables::is_under;

impl Fields<'_> {
    /// Moves into a part of what is here.
    #[inline]
    pub(crate) fn enter(&mut self, step: Step<'_>) -> Result<(), String> {
        match step {
            Step::Field(_) => self.here.count += 1,
            Step::Index(index) => {
                if self.here.holds != Holds::List {
                    self.open_list()?;
                }
                self.here.count = self.here.count.max(index + 1);
            }
        }
        if self.found.levels.len() >= MAX_NESTING {
            return Err(too_deep());
        }
        let above = self.here;
        self.found.levels.push(above);
        if self.source.is_heard {
            self.found.capture.enter(step);
        }
        let shape = above.shape.and_then(|shape| match step {
            Step::Field(name) => self.columns.shapes[shape].field(name),
            Step::Index(index) => self.columns.shapes[shape].element(index),
        });
        let parent = self.found.path.len() as u32;
        self.here = Level { parent, shape, is_tallied: above.tally.is_some(), ..Level::default() };
        let has_path = match step {
            Step::Field(_) => above.node.is_some() || self.found.levels.len() == 1,
            Step::Index(index) => {
                above.node.is_some_and(|node| index < self.columns.nodes[node as usize].reach)
            }
        };
        if has_path || above.is_whole || above.has_time { self.look_up(step, &above) } else { Ok(()) }
    }

    /// Finds what is wanted of the place just entered, by its path.
    fn look_up(&mut self, step: Step<'_>, above: &Level) -> Result<(), String> {
        let path = &mut self.found.path;
        match step {
            Step::Field(name) => {
                path.push('.');
                path.push_str(name);
            }
            Step::Index(index @ ..10) => path.extend(['[', char::from(b'0' + index as u8), ']']),
            Step::Index(index) => _ = write!(path, "[{index}]"),
        }
        if path.len() > MAX_NAME_BYTES {
            return Err(format!("has a field whose name is over {MAX_NAME_BYTES} bytes"));
        }
        if let Some((field, _)) = self.time.filter(|_| above.has_time) {
            let inner = &path[self.source.name.len() + 1..];
            self.here.has_time = is_under(field, inner) || is_under(inner, field);
        }
        let mut node = self.columns.at(path);
        self.here.is_whole = above.is_whole;
        if let Step::Field(top) = step
            && self.found.levels.len() == 1
            && !self.source.has(top)
        {
            self.here.is_whole = false;
            if node.is_none_or(|node| self.columns.nodes[node].asked_of != Some(self.source.index)) {
                if self.source.strict && !self.here.has_time {
                    self.found.stranger.get_or_insert_with(|| quote(top));
                }
                node = node.filter(|&node| !self.columns.nodes[node].is_read);
            }
        }
        if let Some(node) = node {
            self.here.node = Some(node as u32);
            self.here.is_whole |= self.columns.nodes[node].is_whole;
            self.here.shape = self.columns.nodes[node].shape.or(self.here.shape);
        }
        Ok(())
    }

    /// Moves back out.
    #[inline]
    pub(crate) fn leave(&mut self) {
        let Level { node, item, holds, count, parent, .. } = self.here;
        if holds != Holds::Nothing {
            if let Some(item) = item {
                self.found.kept.close(item, (holds == Holds::List).then_some(count));
            }
            if let Some(node) = node {
                self.lose_misfits(node as usize);
            }
        }
        if self.source.is_heard {
            self.found.capture.leave(holds);
        }
        self.found.path.truncate(parent as usize);
        self.here = self.found.levels.pop().expect("each leave follows an enter");
    }
}
