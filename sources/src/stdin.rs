//! Standard input as a broker: a message on each line.

use std::io::{BufRead, Read};

use crate::Broker;
use crate::outlet::Outlet;
use crate::protocol::{Cause, Protocol};
#[cfg(feature = "network")]
use crate::publisher::Outbox;
use crate::topic::Topic;

/// The longest line, in bytes. A longer one is cut there, which leaves it unreadable.
const MAX_LINE_BYTES: u64 = 32 << 20;

pub(crate) const READ_ONLY: &str = "nothing can be published to standard input";

pub(crate) struct Stdin;

impl Protocol for Stdin {
    fn listen(&self, _: &Broker, _: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        outlet.subscribed();
        let (mut input, mut line) = (std::io::stdin().lock(), Vec::new());
        while !outlet.is_closing() {
            line.clear();
            match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 {
                0 => break,
                MAX_LINE_BYTES if !line.ends_with(b"\n") => _ = input.skip_until(b'\n')?,
                _ => {}
            }
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                outlet.line(text);
            }
        }
        Ok(())
    }

    #[cfg(feature = "network")]
    fn publish(&self, _: &Broker, _: &mut Outbox) -> Result<(), Cause> {
        Err(READ_ONLY.into())
    }
}
