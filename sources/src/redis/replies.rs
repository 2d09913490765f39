//! What a Redis server sends to a subscriber, parsed in place.
//!
//! The `redis` crate's own reader cannot serve a subscriber that also sends pings: after a read
//! times out, it discards the next reply, which is then a message.

use std::io::{self, Read};

use crate::protocol::Cause;

/// The most that is asked of the socket at a time.
const READ_BYTES: usize = 256 << 10;

/// The longest string that Redis itself accepts, and the longest line that is not one.
const MAX_STRING_BYTES: usize = 512 << 20;
const MAX_LINE_BYTES: usize = 64 << 10;

const NOT_REDIS: &str = "it does not speak the Redis protocol";

/// The strings of a reply, such as `pmessage`, a pattern, a channel and a payload. The rest are empty.
pub(super) type Reply<'a> = [&'a [u8]; 4];

#[derive(Default)]
pub(super) struct Replies {
    /// `bytes[start..end]` is read and not yet parsed.
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

impl Replies {
    /// Reads once.
    pub(super) fn fill(&mut self, socket: &mut dyn Read) -> io::Result<()> {
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.bytes.resize(self.bytes.len().max(self.end + READ_BYTES), 0);
        match socket.read(&mut self.bytes[self.end..][..READ_BYTES])? {
            0 => return Err(io::Error::other("it closed the connection")),
            read => self.end += read,
        }
        Ok(())
    }

    /// The next reply, if all of it has been read. One that reports an error is that error.
    pub(super) fn next(&mut self) -> Result<Option<Reply<'_>>, Cause> {
        let (mut rest, mut reply) = (&self.bytes[self.start..self.end], Reply::default());
        let parts = match line(&mut rest)? {
            None => return Ok(None),
            Some([b'+', ..]) => 0,
            Some([b'-', error @ ..]) => return Err(String::from_utf8_lossy(error).into()),
            Some([b'*', digits @ ..]) => number(digits, reply.len())?,
            Some(_) => return Err(NOT_REDIS.into()),
        };
        for part in &mut reply[..parts] {
            match line(&mut rest)? {
                None => return Ok(None),
                Some([b':', ..]) => {}
                Some([b'$', digits @ ..]) => {
                    let length = number(digits, MAX_STRING_BYTES)?;
                    let Some(string) = rest.split_off(..length + 2) else { return Ok(None) };
                    *part = &string[..length];
                }
                Some(_) => return Err(NOT_REDIS.into()),
            }
        }
        self.start = self.end - rest.len();
        Ok(Some(reply))
    }
}

fn line<'a>(rest: &mut &'a [u8]) -> Result<Option<&'a [u8]>, &'static str> {
    match rest.iter().position(|&byte| byte == b'\n') {
        Some(end) => Ok(rest.split_off(..=end).map(<[u8]>::trim_ascii_end)),
        None if rest.len() > MAX_LINE_BYTES => Err(NOT_REDIS),
        None => Ok(None),
    }
}

fn number(digits: &[u8], most: usize) -> Result<usize, &'static str> {
    str::from_utf8(digits)
        .ok()
        .and_then(|digits| digits.parse().ok())
        .filter(|&number| number <= most)
        .ok_or(NOT_REDIS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_are_the_same_wherever_the_reads_end() {
        let sent = b"+OK\r\n*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n*3\r\n$7\r\nmessage\r\n$1\r\na\r\n$4\r\n\r\n*1\r\n";
        for size in 1..=sent.len() {
            let (mut replies, mut seen) = (Replies::default(), Vec::new());
            for mut piece in sent.chunks(size) {
                replies.fill(&mut piece).unwrap();
                while let Some(reply) = replies.next().unwrap() {
                    seen.push(reply.map(|part| str::from_utf8(part).unwrap()).join("|"));
                }
            }
            assert_eq!(seen, ["|||", "subscribe|a||", "message|a|\r\n*1|"]);
        }
    }

    #[test]
    fn another_protocol_is_refused() {
        for mut sent in
            [&b"HTTP/1.1 400\r\n"[..], b"*5\r\n", b"*1\r\n$99999999999\r\n", &[0; MAX_LINE_BYTES + 1]]
        {
            let mut replies = Replies::default();
            replies.fill(&mut sent).unwrap();
            assert_eq!(replies.next().unwrap_err().to_string(), NOT_REDIS);
        }
    }
}
