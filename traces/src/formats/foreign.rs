//! Not read yet.

use super::Format;
use crate::error::Result;
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::{Options, Problem, Request};

pub(super) struct Foreign;

impl Format for Foreign {
    fn is_in_file(&self, _: &[u8], _: &Handle) -> bool {
        false
    }

    fn open(&self, _: &Location, _: &Options, _: &Request, _: &Progress) -> Result<Events> {
        Err(Problem::Unsupported("cannot be read yet".into()).into())
    }
}
