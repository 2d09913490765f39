//! A stored log of messages, as events.

use super::Decoder;
use crate::error::Result;
use crate::reader::Events;
use crate::{Event, Problem};

/// Pulls on a log whenever its decoder has no event ready.
pub(crate) struct Decoded<F> {
    decoder: Decoder,
    /// How the log's times were read, until the log has ended.
    clock: Option<String>,
    feed: F,
}

impl<F: FnMut(&mut Decoder) -> Result<bool> + Send + 'static> Decoded<F> {
    /// `feed` gives the decoder some more of the log, and says whether more may follow.
    #[expect(clippy::new_ret_no_self, reason = "readers are used only as `Events`")]
    pub(crate) fn new(decoder: Decoder, clock: impl Into<String>, feed: F) -> Events {
        Box::new(Self { decoder, clock: Some(clock.into()), feed })
    }
}

impl<F: FnMut(&mut Decoder) -> Result<bool>> Iterator for Decoded<F> {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        loop {
            if let Some(event) = self.decoder.next_event() {
                return Some(Ok(event));
            }
            self.clock.as_ref()?;
            match (self.feed)(&mut self.decoder) {
                Ok(true) => {}
                Ok(false) if self.decoder.is_empty() => return Some(Err(Problem::NoRows.into())),
                Ok(false) => self.decoder.finish(&self.clock.take()?),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}
