//! What a Redis server sends to a subscriber or a publisher, parsed in place.
//!
//! The `redis` crate's own reader cannot serve a subscriber that also sends pings: after a read
//! times out, it discards the next reply, which is then a message.

use std::io;

/// The longest string that Redis itself accepts, and the longest line that is not one.
const MAX_STRING_BYTES: usize = 512 << 20;
const MAX_LINE_BYTES: usize = 64 << 10;

const NOT_REDIS: &str = "it does not speak the Redis protocol";

/// The strings of a reply, such as `pmessage`, a pattern, a channel and a payload. The rest are empty.
/// A reply of one line is its sign, such as `-` for an error, and its text.
pub(super) type Reply<'a> = [&'a [u8]; 4];

#[derive(Default)]
pub(super) struct Replies {
    /// `bytes[start..]` is read and not yet parsed.
    bytes: Vec<u8>,
    start: usize,
}

impl Replies {
    pub(super) fn extend(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.start));
        self.bytes.extend_from_slice(bytes);
    }

    /// The next reply, if all of it has been read.
    pub(super) fn next(&mut self) -> io::Result<Option<Reply<'_>>> {
        let (mut rest, mut reply) = (&self.bytes[self.start..], Reply::default());
        let parts = match line(&mut rest)? {
            None => return Ok(None),
            Some(line @ [b'+' | b'-' | b':', ..]) => {
                (reply[0], reply[1]) = line.split_at(1);
                0
            }
            Some([b'*', digits @ ..]) => number(digits, reply.len())?,
            Some(_) => return Err(not_redis()),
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
                Some(_) => return Err(not_redis()),
            }
        }
        self.start = self.bytes.len() - rest.len();
        Ok(Some(reply))
    }
}

fn not_redis() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, NOT_REDIS)
}

fn line<'a>(rest: &mut &'a [u8]) -> io::Result<Option<&'a [u8]>> {
    match rest.iter().position(|&byte| byte == b'\n') {
        Some(end) => Ok(rest.split_off(..=end).map(<[u8]>::trim_ascii_end)),
        None if rest.len() > MAX_LINE_BYTES => Err(not_redis()),
        None => Ok(None),
    }
}

fn number(digits: &[u8], most: usize) -> io::Result<usize> {
    let append = |number: usize, digit: &u8| {
        number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)? as usize)
    };
    digits
        .iter()
        .try_fold(0, append)
        .filter(|&number| number <= most && !digits.is_empty())
        .ok_or_else(not_redis)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_are_the_same_wherever_the_reads_end() {
        let sent = b"+OK\r\n*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n*3\r\n$7\r\nmessage\r\n$1\r\na\r\n$4\r\n\r\n*1\r\n";
        for size in 1..=sent.len() {
            let (mut replies, mut seen) = (Replies::default(), Vec::new());
            for piece in sent.chunks(size) {
                replies.extend(piece);
                while let Some(reply) = replies.next().unwrap() {
                    seen.push(reply.map(|part| str::from_utf8(part).unwrap()).join("|"));
                }
            }
            assert_eq!(seen, ["+|OK||", "subscribe|a||", "message|a|\r\n*1|"]);
        }
    }

    #[test]
    fn another_protocol_is_refused() {
        for sent in [&b"HTTP/1.1 400\r\n"[..], b"*5\r\n", b"*1\r\n$99999999999\r\n", &[0; MAX_LINE_BYTES + 1]]
        {
            let mut replies = Replies::default();
            replies.extend(sent);
            assert_eq!(replies.next().unwrap_err().to_string(), NOT_REDIS);
        }
    }
}
