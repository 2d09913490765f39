//! Redis channels. They are the same in every database, so a subscriber selects none.

mod replies;

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use redis::{Client, TlsCertificates};

use self::replies::Replies;
use crate::broker::decoded;
use crate::listener::Outlet;
use crate::protocol::{Cause, PATIENCE, Protocol, SILENT};
use crate::publisher::Outbox;
use crate::topic::Topic;
use crate::{Broker, tls};

/// How long a read may block before the thread looks at whether it should close.
const GLANCE: Duration = Duration::from_millis(100);

/// The silence after which the server is asked whether it is still there.
const QUIET: Duration = Duration::from_secs(1);

pub(crate) struct Redis;

trait Socket: Read + Write {}
impl<T: Read + Write> Socket for T {}

fn connect(broker: &Broker) -> Result<Box<dyn Socket>, Cause> {
    let host = broker.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let mut attempt = Err(ErrorKind::NotFound.into());
    for address in std::net::ToSocketAddrs::to_socket_addrs(&(host, broker.url.port().unwrap_or(6379)))? {
        attempt = attempt.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
    }
    let mut socket = attempt?;
    socket.set_nodelay(true)?;
    socket.set_write_timeout(Some(PATIENCE))?;
    let mut session = None;
    if broker.is_secure() {
        socket.set_read_timeout(Some(PATIENCE))?;
        let name = host.to_owned().try_into()?;
        session
            .insert(rustls::ClientConnection::new(tls::config(broker)?, name)?)
            .complete_io(&mut socket)?;
    }
    socket.set_read_timeout(Some(GLANCE))?;
    Ok(match session {
        Some(session) => Box::new(rustls::StreamOwned::new(session, socket)),
        None => Box::new(socket),
    })
}

fn send(socket: &mut dyn Socket, words: &[&str]) -> std::io::Result<()> {
    socket.write_all(&redis::Cmd::new().arg(words).get_packed_command())?;
    socket.flush()
}

fn escape(literal: &str) -> String {
    literal.replace('\\', r"\\").replace('?', r"\?").replace('[', r"\[")
}

impl Protocol for Redis {
    fn listen(&self, broker: &Broker, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        let socket = &mut *connect(broker)?;
        match (&*decoded(broker.url.username()), &*broker.password()) {
            ("", "") => {}
            ("", password) => send(socket, &["AUTH", password])?,
            (user, password) => send(socket, &["AUTH", user, password])?,
        }
        let mut names = Vec::new();
        for topic in topics {
            let (command, name) = match topic.tail {
                Some(_) => ("PSUBSCRIBE", topic.spelt(escape, "*")),
                None => ("SUBSCRIBE", topic.head.clone()),
            };
            send(socket, &[command, &name])?;
            names.push(name);
        }

        // A message comes once for each subscription that it matches. The first one's copy counts.
        let overlapping = topics.len() > 1 && topics.iter().any(|topic| topic.tail.is_some());
        let pass_on = |outlet: &Outlet, subscription: &[u8], channel: &[u8], payload: &[u8]| {
            let channel = String::from_utf8_lossy(channel);
            let matches = |topic: &Topic| {
                topic.filling(&channel).is_some() || (topic.tail.is_none() && topic.head == channel)
            };
            if !overlapping
                || topics.iter().position(matches).is_none_or(|first| names[first].as_bytes() == subscription)
            {
                outlet.add(&channel, payload, false);
            }
        };
        let (mut replies, mut unconfirmed, mut closing) = (Replies::default(), topics.len(), false);
        // When the server was last heard or asked, and whether it owes an answer.
        let (mut since, mut asked) = (Instant::now(), false);
        loop {
            if !closing && outlet.is_closing() {
                closing = true;
                send(socket, &["PING", "last"])?;
            }
            match replies.fill(socket) {
                Ok(()) => (since, asked) = (Instant::now(), false),
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                    ) =>
                {
                    if asked && since.elapsed() > PATIENCE {
                        return Err(SILENT.into());
                    } else if !asked && since.elapsed() > QUIET {
                        (since, asked) = (Instant::now(), true);
                        send(socket, &["PING"])?;
                    }
                }
                Err(error) => return Err(error.into()),
            }
            while let Some(reply) = replies.next()? {
                match reply {
                    [b"message", channel, payload, _] => pass_on(outlet, channel, channel, payload),
                    [b"pmessage", pattern, channel, payload] => pass_on(outlet, pattern, channel, payload),
                    [b"subscribe" | b"psubscribe", ..] => {
                        unconfirmed = unconfirmed.saturating_sub(1);
                        if unconfirmed == 0 {
                            outlet.subscribed();
                        }
                    }
                    [b"pong", b"last", ..] => return Ok(()),
                    _ => {}
                }
            }
            outlet.wake();
        }
    }

    fn publish(&self, broker: &Broker, outbox: &mut Outbox) -> Result<(), Cause> {
        let url = broker.url.clone();
        let client = match broker.authority.clone() {
            None => Client::open(url)?,
            root_cert => Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert })?,
        };
        let mut connection = client.get_connection_with_timeout(PATIENCE)?;
        connection.set_read_timeout(Some(PATIENCE))?;
        connection.set_write_timeout(Some(PATIENCE))?;
        // A server that wants a password says so only when it is first asked for something.
        redis::cmd("PING").exec(&mut connection)?;
        outbox.connected();
        while outbox.blocking_fill() {
            let mut request = redis::pipe();
            for message in &outbox.round {
                request.cmd("PUBLISH").arg(&message.topic).arg(&message.payload);
            }
            request.exec(&mut connection)?;
            outbox.sent();
        }
        Ok(())
    }
}
