//! A socket whose faults do not reach timely, which would panic on them.
//!
//! Timely's bytes travel in frames, each after its length. Between them a thread of its own sends
//! empty frames as a pulse, so a process is known to be alive even while its workers all wait.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use timely::communication::allocator::zero_copy::stream::Stream;

/// The most bytes in a frame.
const MOST_BYTES: usize = 1 << 20;
/// Is added to the length of a frame that holds process 0's last word.
const LAST_WORD: u32 = 1 << 31;

/// What became of a peer.
#[derive(Clone, Debug)]
pub(super) enum News {
    /// Why process 0 gave the job up, or nothing if it is done.
    LastWord(String),
    Gone,
    Silent,
}

/// On a fault its reader reports the peer, and the threads that use it sleep until the process ends.
pub(super) struct Guarded {
    socket: TcpStream,
    writer: Arc<Mutex<TcpStream>>,
    /// What is left to read of the current frame.
    left: usize,
    peer: usize,
    news: Sender<(usize, News)>,
}

/// Keeps up the pulse to one peer. Dropping it tells the peer that this process has gone.
pub(super) struct Heart(Sender<String>, TcpStream);

impl Heart {
    pub(super) fn say_last(&self, word: String) {
        let _ = self.0.send(word);
    }
}

impl Drop for Heart {
    fn drop(&mut self) {
        let _ = self.1.shutdown(Shutdown::Write);
    }
}

fn send(writer: &Mutex<TcpStream>, mark: u32, bytes: &[u8]) -> io::Result<usize> {
    let bytes = &bytes[..bytes.len().min(MOST_BYTES)];
    let frame = [&(mark + bytes.len() as u32).to_le_bytes(), bytes].concat();
    writer.lock().unwrap_or_else(PoisonError::into_inner).write_all(&frame).map(|()| bytes.len())
}

fn sleep_for_good() -> ! {
    loop {
        std::thread::park();
    }
}

impl Guarded {
    pub(super) fn new(
        socket: TcpStream,
        peer: usize,
        timeout: Duration,
        news: Sender<(usize, News)>,
    ) -> io::Result<(Self, Heart)> {
        socket.set_read_timeout(Some(timeout))?;
        let (writer, (speaker, words)) = (Arc::new(Mutex::new(socket.try_clone()?)), channel::<String>());
        let (pulse, heart) = (writer.clone(), Heart(speaker, socket.try_clone()?));
        std::thread::Builder::new().name("pulse".into()).spawn(move || {
            loop {
                match words.recv_timeout(timeout / 10) {
                    Err(RecvTimeoutError::Timeout) if send(&pulse, 0, &[]).is_ok() => {}
                    Ok(word) => return drop(send(&pulse, LAST_WORD, word.as_bytes())),
                    Err(_) => return,
                }
            }
        })?;
        Ok((Self { socket, writer, left: 0, peer, news }, heart))
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Result<usize, News>> {
        while self.left == 0 {
            let mut head = [0; 4];
            self.socket.read_exact(&mut head)?;
            match u32::from_le_bytes(head) {
                length @ ..LAST_WORD => self.left = length as usize,
                marked => {
                    let mut word = Vec::new();
                    (&self.socket).take(u64::from(marked - LAST_WORD)).read_to_end(&mut word)?;
                    return Ok(Err(News::LastWord(String::from_utf8_lossy(&word).into())));
                }
            }
        }
        let most = self.left.min(buffer.len());
        let count = self.socket.read(&mut buffer[..most])?;
        self.left -= count;
        Ok(if count == 0 { Err(News::Gone) } else { Ok(count) })
    }
}

impl Read for Guarded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let news = loop {
            match self.receive(buffer).map_err(|error| error.kind()) {
                Ok(Ok(count)) => return Ok(count),
                Ok(Err(news)) => break news,
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => break News::Silent,
                Err(_) => break News::Gone,
            }
        };
        let _ = self.news.send((self.peer, news));
        sleep_for_good()
    }
}

impl Write for Guarded {
    /// A fault is left for the reader to report, which may first have a last word to read.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        send(&self.writer, 0, bytes).or_else(|_| sleep_for_good())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Guarded {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            socket: self.socket.try_clone()?,
            writer: self.writer.clone(),
            news: self.news.clone(),
            ..*self
        })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how)
    }
}
