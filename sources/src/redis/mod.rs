//! Redis channels. They are the same in every database, so none is selected.
//!
//! A user who has only `+@pubsub` may not `PING`. Any reply to a request, a refusal included, shows
//! that the server is there.

mod replies;

use self::replies::Replies;
use crate::Broker;
use crate::broker::decoded;
use crate::outlet::Outlet;
use crate::protocol::{Cause, Protocol};
use crate::publisher::Outbox;
use crate::pulse::{Duty, Pulse};
use crate::socket::Socket;
use crate::topic::Topic;

/// A request that does nothing, and that `+@pubsub` allows. No topic has a wildcard in it.
const NOTHING: [&str; 2] = ["UNSUBSCRIBE", "*"];

pub(crate) struct Redis;

fn command(words: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut command = redis::Cmd::new();
    words.iter().for_each(|word| _ = command.arg(word.as_ref()));
    command.get_packed_command()
}

fn refusal(text: &[u8]) -> Cause {
    String::from_utf8_lossy(text).into()
}

/// Waits for so many replies, none of which may be a refusal, unless it is one that `is_harmless`.
fn confirm(socket: &mut Socket, count: usize, is_harmless: fn(&[u8]) -> bool) -> Result<(), Cause> {
    let (mut replies, mut owed) = (Replies::default(), count);
    while owed > 0 {
        match replies.next()? {
            Some([b"-", error, ..]) if !is_harmless(error) => return Err(refusal(error)),
            Some(_) => owed -= 1,
            None => replies.extend(socket.expect()?),
        }
    }
    Ok(())
}

fn is_denial(error: &[u8]) -> bool {
    error.starts_with(b"NOPERM") || error.starts_with(b"ERR unknown command")
}

fn connect(broker: &Broker) -> Result<Socket, Cause> {
    let mut socket = Socket::connect(broker, 6379)?;
    match (&*decoded(broker.url.username()), &*broker.password()) {
        ("", "") => return Ok(socket),
        ("", password) => socket.send(&command(&["AUTH", password]))?,
        (user, password) => socket.send(&command(&["AUTH", user, password]))?,
    }
    confirm(&mut socket, 1, |_| false)?;
    Ok(socket)
}

/// The command and the name that subscribe to `topic`.
fn subscription(topic: &Topic) -> (&'static str, String) {
    let escape = |literal: &str| literal.replace('\\', r"\\").replace('?', r"\?").replace('[', r"\[");
    match &topic.tail {
        Some(tail) => ("PSUBSCRIBE", format!("{}*{}", escape(&topic.head), escape(tail))),
        None => ("SUBSCRIBE", topic.head.clone()),
    }
}

impl Protocol for Redis {
    fn listen(&self, broker: &Broker, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        let is_covered =
            |topic: &Topic| topics.iter().any(|other| other.tail.is_some() && other.matches(&topic.head));
        let topics: Vec<_> =
            topics.iter().filter(|topic| topic.tail.is_some() || !is_covered(topic)).collect();
        let subscriptions: Vec<_> = topics.iter().map(|topic| subscription(topic)).collect();
        let mut socket = connect(broker)?;
        let requests = subscriptions.iter().flat_map(|(verb, name)| command(&[verb, name.as_str()]));
        socket.send(&requests.collect::<Vec<_>>())?;

        // A message comes once for each pattern that it matches. The first one's copy counts.
        let overlapping = topics.iter().filter(|topic| topic.tail.is_some()).count() > 1;
        let is_first = |pattern: &[u8], channel: &str| {
            let first = topics.iter().position(|topic| topic.matches(channel));
            first.is_none_or(|first| subscriptions[first].1.as_bytes() == pattern)
        };
        let (mut replies, mut unconfirmed, mut pulse) = (Replies::default(), topics.len(), Pulse::new());
        loop {
            if let bytes @ [_, ..] = socket.receive(Pulse::glance(outlet))? {
                pulse.hear();
                replies.extend(bytes);
            }
            while let Some(reply) = replies.next()? {
                match reply {
                    [b"message", channel, payload, _] => {
                        outlet.add(&String::from_utf8_lossy(channel), payload, false)
                    }
                    [b"pmessage", pattern, channel, payload] => {
                        let channel = String::from_utf8_lossy(channel);
                        if !overlapping || is_first(pattern, &channel) {
                            outlet.add(&channel, payload, false);
                        }
                    }
                    [b"subscribe" | b"psubscribe", ..] => {
                        unconfirmed = unconfirmed.saturating_sub(1);
                        if unconfirmed == 0 {
                            outlet.subscribed();
                        }
                    }
                    [b"-", error, ..] if unconfirmed > 0 => {
                        let (verb, name) = &subscriptions[topics.len() - unconfirmed];
                        return Err(format!("it refused `{verb} {name}`: {}", refusal(error)).into());
                    }
                    [b"-", error, ..] if !is_denial(error) => return Err(refusal(error)),
                    [b"unsubscribe" | b"-", ..] => pulse.answer(outlet, false),
                    _ => {}
                }
            }
            outlet.wake();
            match pulse.duty(outlet)? {
                Duty::Ask => socket.send(&command(&NOTHING))?,
                Duty::Leave => return Ok(()),
                Duty::Listen | Duty::Remind => {}
            }
        }
    }

    fn publish(&self, broker: &Broker, outbox: &mut Outbox) -> Result<(), Cause> {
        let mut socket = connect(broker)?;
        let greet = |socket: &mut Socket| {
            socket.send(&command(&NOTHING)).and_then(|()| confirm(socket, 1, is_denial))
        };
        // A server that wants a password says so only when it is first asked for something.
        greet(&mut socket)?;
        outbox.connected();
        outbox.drain(|round| {
            if round.is_empty() {
                return greet(&mut socket);
            }
            let mut requests = Vec::new();
            for message in round {
                requests.extend(command(&[b"PUBLISH", message.topic.as_bytes(), &message.payload]));
            }
            socket.send(&requests)?;
            confirm(&mut socket, round.len(), |_| false)
        })
    }
}
