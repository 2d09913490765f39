//! A blocking connection to a broker, with or without TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use rustls::{ClientConnection, Stream};

use crate::Broker;
use crate::protocol::{Cause, PATIENCE, SILENT};

/// The most that is read at a time.
const READ_BYTES: usize = 256 << 10;

pub(crate) struct Socket {
    tcp: TcpStream,
    tls: Option<ClientConnection>,
    /// The timeout that `tcp` has for reading.
    wait: Duration,
    buffer: Vec<u8>,
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

fn cause(error: io::Error) -> Cause {
    match error.kind() {
        _ if is_timeout(&error) => SILENT.into(),
        ErrorKind::UnexpectedEof => io::Error::new(error.kind(), "it closed the connection").into(),
        _ => error.into(),
    }
}

impl Socket {
    pub(crate) fn connect(broker: &Broker, usual_port: u16) -> Result<Self, Cause> {
        let mut attempt = Err(ErrorKind::NotFound.into());
        for address in (broker.host(), broker.url.port().unwrap_or(usual_port)).to_socket_addrs()? {
            attempt = attempt.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
        }
        let (mut tcp, mut tls) = (attempt.map_err(cause)?, None);
        tcp.set_nodelay(true)?;
        tcp.set_write_timeout(Some(PATIENCE))?;
        tcp.set_read_timeout(Some(PATIENCE))?;
        if let Some(config) = &broker.tls {
            let session = ClientConnection::new(config.clone(), broker.host().to_owned().try_into()?)?;
            let session = tls.insert(session);
            while session.is_handshaking() {
                session.complete_io(&mut tcp).map_err(cause)?;
            }
        }
        Ok(Self { tcp, tls, wait: PATIENCE, buffer: vec![0; READ_BYTES] })
    }

    pub(crate) fn send(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        let Some(session) = &mut self.tls else { return self.tcp.write_all(bytes).map_err(cause) };
        let mut stream = Stream::new(session, &mut self.tcp);
        let Err(error) = stream.write_all(bytes).and_then(|()| stream.flush()) else { return Ok(()) };
        // A server that refuses a client's certificate says why, and then hangs up.
        if !is_timeout(&error) && session.read_tls(&mut self.tcp).is_ok() {
            session.process_new_packets()?;
        }
        Err(cause(error))
    }

    /// The bytes that come next, or none after `wait`.
    pub(crate) fn receive(&mut self, wait: Duration) -> Result<&[u8], Cause> {
        if std::mem::replace(&mut self.wait, wait) != wait {
            self.tcp.set_read_timeout(Some(wait))?;
        }
        let read = match &mut self.tls {
            Some(session) => Stream::new(session, &mut self.tcp).read(&mut self.buffer),
            None => self.tcp.read(&mut self.buffer),
        };
        match read {
            Ok(0) => Err(cause(ErrorKind::UnexpectedEof.into())),
            Ok(length) => Ok(&self.buffer[..length]),
            Err(error) if is_timeout(&error) || error.kind() == ErrorKind::Interrupted => Ok(&[]),
            Err(error) => Err(cause(error)),
        }
    }

    /// The next bytes of an answer that is owed.
    pub(crate) fn expect(&mut self) -> Result<&[u8], Cause> {
        let since = std::time::Instant::now();
        while since.elapsed() < PATIENCE {
            if let length @ 1.. = self.receive(PATIENCE / 10)?.len() {
                return Ok(&self.buffer[..length]);
            }
        }
        Err(SILENT.into())
    }
}
