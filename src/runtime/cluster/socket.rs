//! A socket whose faults do not reach timely, which would panic on them.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::Sender;

use timely::communication::allocator::zero_copy::stream::Stream;

/// What became of a peer.
#[derive(Clone, Copy, Debug)]
pub(super) enum Loss {
    Gone,
    Silent,
}

/// On a fault it reports the peer, and its thread sleeps until the process ends.
pub(super) struct Guarded {
    pub(super) socket: TcpStream,
    pub(super) peer: usize,
    pub(super) losses: Sender<(usize, Loss)>,
}

impl Guarded {
    fn guard(&mut self, mut transfer: impl FnMut(&mut TcpStream) -> io::Result<usize>) -> io::Result<usize> {
        let loss = loop {
            match transfer(&mut self.socket).map_err(|error| error.kind()) {
                Ok(count @ 1..) => return Ok(count),
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => break Loss::Silent,
                _ => break Loss::Gone,
            }
        };
        let _ = self.losses.send((self.peer, loss));
        loop {
            std::thread::park();
        }
    }
}

impl Read for Guarded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.guard(|socket| socket.read(buffer))
    }
}

impl Write for Guarded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.guard(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Guarded {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { socket: self.socket.try_clone()?, peer: self.peer, losses: self.losses.clone() })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how)
    }
}
