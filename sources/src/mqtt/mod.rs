//! MQTT 3.1.1 at QoS 0 or 1, in a clean session.
//!
//! rumqttc reads and writes the packets. Its event loop is not used: that cannot ping on demand, and
//! reads too slowly for a broker that drops what a subscriber has not yet taken.

mod filters;
mod subscriber;

use std::hash::{BuildHasher, RandomState};
use std::io;

use bytes::BytesMut;
use rumqttc::{Connect, ConnectReturnCode, Login, Packet, Publish, QoS, mqttbytes};

use self::subscriber::Subscriber;
use crate::Broker;
use crate::broker::decoded;
use crate::outlet::Outlet;
use crate::protocol::{Cause, Protocol};
use crate::publisher::{Outbox, Outgoing};
use crate::socket::Socket;
use crate::topic::Topic;

/// The protocol's own limit.
const MAX_PACKET_BYTES: usize = 268_435_455;

/// The seconds of silence after which the broker may take this client for dead.
const KEEP_ALIVE: u16 = 10;

/// The most messages that are published at QoS 1 before any is acknowledged.
const IN_FLIGHT: usize = 20;

pub(crate) struct Mqtt;

fn qos(broker: &Broker) -> QoS {
    if broker.option("qos") == Some("1") { QoS::AtLeastOnce } else { QoS::AtMostOnce }
}

fn not_mqtt(detail: impl std::fmt::Display) -> Cause {
    io::Error::new(io::ErrorKind::InvalidData, format!("it does not speak MQTT 3.1.1: {detail}")).into()
}

/// Packets in both directions.
struct Connection {
    socket: Socket,
    /// Read and not yet parsed, and written and not yet sent.
    incoming: BytesMut,
    outgoing: BytesMut,
}

impl Connection {
    fn open(broker: &Broker) -> Result<Self, Cause> {
        let socket = Socket::connect(broker, if broker.is_secure() { 8883 } else { 1883 })?;
        let mut connection = Self { socket, incoming: BytesMut::new(), outgoing: BytesMut::new() };
        // Two clients with one id would keep throwing each other out. Every broker takes 23 characters.
        let id = format!("tracegate{:014x}", RandomState::new().hash_one(std::process::id()) >> 8);
        let user = Some(decoded(broker.url.username())).filter(|user| !user.is_empty());
        let login = user.map(|user| Login::new(user, broker.password()));
        connection.send(Packet::Connect(Connect { keep_alive: KEEP_ALIVE, login, ..Connect::new(id) }))?;
        match connection.expect()? {
            Packet::ConnAck(answer) if answer.code == ConnectReturnCode::Success => Ok(connection),
            Packet::ConnAck(answer) => Err(format!("it refused the connection ({:?})", answer.code).into()),
            _ => Err(not_mqtt("it did not acknowledge the connection")),
        }
    }

    fn queue(&mut self, packet: Packet) -> Result<(), Cause> {
        Ok(packet.write(&mut self.outgoing, MAX_PACKET_BYTES).map(drop)?)
    }

    fn flush(&mut self) -> Result<(), Cause> {
        if self.outgoing.is_empty() { Ok(()) } else { self.socket.send(&self.outgoing.split()) }
    }

    fn send(&mut self, packet: Packet) -> Result<(), Cause> {
        self.queue(packet).and_then(|()| self.flush())
    }

    /// The next packet, if all of it has been read.
    fn next(&mut self) -> Result<Option<Packet>, Cause> {
        match Packet::read(&mut self.incoming, MAX_PACKET_BYTES) {
            Ok(packet) => Ok(Some(packet)),
            Err(mqttbytes::Error::InsufficientBytes(_)) => Ok(None),
            Err(error) => Err(not_mqtt(error)),
        }
    }

    /// Waits for a packet that is owed.
    fn expect(&mut self) -> Result<Packet, Cause> {
        loop {
            match self.next()? {
                Some(packet) => return Ok(packet),
                None => self.incoming.extend_from_slice(self.socket.expect()?),
            }
        }
    }

    /// Returns when the broker has them all. Nothing confirms QoS 0, but the answer to a later
    /// request shows that it was read.
    fn publish(&mut self, messages: &[Outgoing], qos: QoS) -> Result<(), Cause> {
        for (message, pkid) in messages.iter().zip(1..) {
            let publish = Publish::new(&message.topic, qos, &*message.payload);
            self.queue(Packet::Publish(Publish { pkid, ..publish }))?;
        }
        self.send(Packet::PingReq)?;
        let acknowledgements = if qos == QoS::AtMostOnce { 0 } else { messages.len() };
        (0..=acknowledgements).try_for_each(|_| match self.expect()? {
            Packet::PubAck(_) | Packet::PingResp => Ok(()),
            _ => Err(not_mqtt("it did not acknowledge a message")),
        })
    }
}

impl Protocol for Mqtt {
    fn listen(&self, broker: &Broker, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        Subscriber::new(Connection::open(broker)?, topics, outlet).listen(qos(broker))
    }

    fn publish(&self, broker: &Broker, outbox: &mut Outbox) -> Result<(), Cause> {
        let (mut connection, qos) = (Connection::open(broker)?, qos(broker));
        outbox.connected();
        outbox.drain(|round| match qos {
            QoS::AtLeastOnce if !round.is_empty() => {
                round.chunks(IN_FLIGHT).try_for_each(|some| connection.publish(some, qos))
            }
            _ => connection.publish(round, qos),
        })?;
        let _ = connection.send(Packet::Disconnect);
        Ok(())
    }

    fn separator(&self) -> char {
        '/'
    }

    fn cannot_follow(&self, topic: &Topic) -> Option<&'static str> {
        matches!(topic.head.split_once(['/', '.']), Some(("$share" | "$queue", _))).then_some(
            "is a shared subscription, which would give tracegate only some of the messages and take those \
             from the rest of the group; write the topic without `$share/GROUP/` or `$queue/`",
        )
    }

    fn cannot_carry(&self, name: &str) -> Option<&'static str> {
        (!(1..=usize::from(u16::MAX)).contains(&name.len()) || name.contains(['+', '#', '\0']))
            .then_some("cannot be published on MQTT, where a topic has 1 to 65,535 bytes and no `+` or `#`")
    }
}
