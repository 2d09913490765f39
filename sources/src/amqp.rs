//! AMQP 0-9-1: topics are routing keys on a topic exchange, read through a private queue.
//!
//! A subscriber publishes nothing, so it needs no right to.

use std::io;
use std::pin::{Pin, pin};

use futures_core::Stream;
use lapin::options::{BasicAckOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::tcp::AsyncTcpStream;
use lapin::types::ShortString;
use lapin::uri::AMQPUri;
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties, Consumer, ErrorKind, ExchangeKind};
use tokio::time::{Instant, sleep, timeout};

use crate::Broker;
use crate::outlet::Outlet;
use crate::protocol::{Cause, PATIENCE, Protocol, SILENT, block_on};
use crate::publisher::Outbox;
use crate::pulse::{Duty, Pulse};
use crate::topic::Topic;

/// The most messages that the broker may send ahead. It bounds the client library's own queue.
const PREFETCH: u16 = 4096;

pub(crate) struct Amqp;

/// A channel, and the exchange to use on it.
struct Line {
    connection: Connection,
    channel: Channel,
    exchange: ShortString,
}

async fn connect(broker: &Broker) -> Result<Connection, Cause> {
    let mut uri: AMQPUri = broker.url[..url::Position::AfterPath].parse()?;
    if uri.vhost.is_empty() {
        uri.vhost = "/".into();
    }
    uri.query.heartbeat = Some(PATIENCE.as_secs() as u16);
    let properties = ConnectionProperties::default().with_connection_name("tracegate".into());
    let tls = broker.tls.clone();
    let opening = Connection::connector(
        uri,
        lapin::runtime::default_runtime()?,
        async move |uri, runtime| {
            let host = uri.authority.host;
            let addresses = runtime.to_socket_addrs((host.clone(), uri.authority.port));
            let stream = AsyncTcpStream::connect(&runtime, addresses).await?;
            Ok(match tls.clone() {
                Some(config) => stream.into_rustls(&config.into(), &host).await?,
                None => stream,
            })
        },
        properties,
    );
    timeout(PATIENCE, opening).await.map_err(|_| SILENT)?.map_err(|error| match error.kind() {
        ErrorKind::ParsingError(_) => {
            io::Error::new(io::ErrorKind::InvalidData, "it does not speak AMQP 0-9-1").into()
        }
        _ => error.into(),
    })
}

impl Line {
    /// Connects, and declares the exchange if it does not exist yet: durable, and of the type
    /// `topic`, as commlib does.
    async fn open(broker: &Broker) -> Result<Self, Cause> {
        let exchange = ShortString::try_new(broker.option("exchange").unwrap_or("amq.topic"))?;
        let connection = connect(broker).await?;
        let mut line = Self { channel: connection.create_channel().await?, connection, exchange };
        let Err(error) = line.touch().await else { return Ok(line) };
        let not_found = AMQPErrorKind::Soft(AMQPSoftError::NOTFOUND);
        if !matches!(error.kind(), ErrorKind::ProtocolError(error) if *error.kind() == not_found) {
            return Err(error.into());
        }
        line.channel = line.connection.create_channel().await?;
        line.declare(false).await.map_err(|error| {
            format!("the exchange `{}` does not exist, and cannot be declared: {error}", line.exchange)
        })?;
        Ok(line)
    }

    async fn declare(&self, passive: bool) -> lapin::Result<()> {
        let options = ExchangeDeclareOptions { passive, durable: true, ..<_>::default() };
        self.channel
            .exchange_declare(self.exchange.clone(), ExchangeKind::Topic, options, <_>::default())
            .await
    }

    /// A request that changes nothing. It fails if the exchange is gone, as its bindings then are.
    async fn touch(&self) -> lapin::Result<()> {
        let is_built_in = self.exchange.as_str().starts_with("amq.");
        if is_built_in {
            self.channel.basic_qos(PREFETCH, <_>::default()).await
        } else {
            self.declare(true).await
        }
    }

    /// A round trip. With a queue, it says whether messages wait there, and any that had left the
    /// queue before it was asked come ahead of the second answer.
    async fn ask(&self, queue: Option<ShortString>) -> lapin::Result<bool> {
        let passive = QueueDeclareOptions { passive: true, ..<_>::default() };
        let waiting = match queue {
            Some(queue) => self.channel.queue_declare(queue, passive, <_>::default()).await?.message_count(),
            None => 0,
        };
        self.touch().await.map(|()| waiting > 0)
    }

    async fn subscribe(&self, topics: &[Topic]) -> lapin::Result<Consumer> {
        let private = QueueDeclareOptions { exclusive: true, ..<_>::default() };
        let queue = self.channel.queue_declare("".into(), private, <_>::default()).await?.name().clone();
        for topic in topics {
            let (exchange, key) = (self.exchange.clone(), binding(topic).into());
            self.channel.queue_bind(queue.clone(), exchange, key, <_>::default(), <_>::default()).await?;
        }
        self.channel.basic_qos(PREFETCH, <_>::default()).await?;
        self.channel.basic_consume(queue, "".into(), <_>::default(), <_>::default()).await
    }

    async fn listen(&self, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        let mut consumer = self.subscribe(topics).await?;
        outlet.subscribed();
        let (queue, mut closing, mut pulse) = (consumer.queue(), outlet.closing.subscribe(), Pulse::new());
        let (mut request, mut answer) = (None::<Pin<Box<_>>>, None);
        let (mut delivered, mut acknowledged) = (0, 0);
        let mut glance = pin!(sleep(Pulse::glance(outlet)));
        loop {
            let mut has_glanced = false;
            tokio::select! {
                biased;
                delivery = std::future::poll_fn(|cx| Pin::new(&mut consumer).poll_next(cx)) => {
                    let delivery = delivery.ok_or("it cancelled the subscription")??;
                    let key = delivery.routing_key.as_str();
                    if topics.iter().any(|topic| topic.matches(key)) {
                        outlet.add(key, &delivery.data, false);
                        outlet.wake();
                    } else {
                        outlet.pass_over();
                    }
                    pulse.hear();
                    delivered = delivery.delivery_tag;
                }
                // An answer counts once the deliveries that came ahead of it have been taken.
                () = std::future::ready(()), if answer.is_some() => {
                    pulse.answer(outlet, answer.take() == Some(true));
                    glance.as_mut().reset(Instant::now() + Pulse::glance(outlet));
                }
                has_more = async { request.as_mut().expect("there is a request").await }, if request.is_some() => {
                    let has_more: lapin::Result<bool> = has_more;
                    (request, answer) = (None, Some(has_more?));
                }
                () = &mut glance => {
                    has_glanced = true;
                    glance.as_mut().reset(Instant::now() + Pulse::glance(outlet));
                }
                Ok(()) = closing.changed() => {}
            }
            // RabbitMQ closes a channel on which a delivery stays unacknowledged for too long.
            if delivered - acknowledged >= if has_glanced { 1 } else { u64::from(PREFETCH / 4) } {
                self.channel.basic_ack(delivered, BasicAckOptions { multiple: true }).await?;
                acknowledged = delivered;
            }
            match pulse.duty(outlet)? {
                Duty::Ask => request = Some(Box::pin(self.ask(pulse.is_draining().then(|| queue.clone())))),
                Duty::Leave => return Ok(()),
                Duty::Listen | Duty::Remind => {}
            }
        }
    }

    async fn publish(&self, outbox: &mut Outbox) -> Result<(), Cause> {
        self.channel.confirm_select(<_>::default()).await?;
        outbox.connected();
        // commlib chooses how to read a message by these.
        let typed = |kind: &str| BasicProperties::default().with_content_type(kind.into());
        let (json, binary) = (
            typed("application/json").with_content_encoding("utf8".into()),
            typed("application/octet-stream"),
        );
        while outbox.fill().await {
            let mut confirmations = Vec::new();
            for message in &outbox.round {
                let (exchange, key) = (self.exchange.clone(), message.topic.as_str().into());
                let properties = if str::from_utf8(&message.payload).is_ok() { &json } else { &binary };
                let sending = self.channel.basic_publish(
                    exchange,
                    key,
                    <_>::default(),
                    &message.payload,
                    properties.clone(),
                );
                confirmations.push(sending.await?);
            }
            for confirmation in confirmations {
                if confirmation.await?.is_nack() {
                    return Err("it refused a message".into());
                }
            }
            outbox.sent();
        }
        Ok(())
    }

    async fn close(self) -> Result<(), Cause> {
        let _ = timeout(PATIENCE, self.connection.close(200, "done".into())).await;
        Ok(())
    }
}

/// The narrowest binding key for `topic`. Between slashes, an id may have dots.
fn binding(topic: &Topic) -> String {
    let wildcard = if topic.takes_several || topic.has('/') { "#" } else { "*" };
    topic.segments('.').into_iter().map(|word| word.unwrap_or(wildcard)).collect::<Vec<_>>().join(".")
}

impl Protocol for Amqp {
    fn listen(&self, broker: &Broker, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        if broker.option("exchange") == Some("amq.direct") && topics.iter().any(|topic| topic.tail.is_some())
        {
            return Err("a placeholder never matches on `amq.direct`, which is not a topic exchange".into());
        }
        block_on(async {
            let line = Line::open(broker).await?;
            line.listen(topics, outlet).await?;
            line.close().await
        })
    }

    fn publish(&self, broker: &Broker, outbox: &mut Outbox) -> Result<(), Cause> {
        block_on(async {
            let line = Line::open(broker).await?;
            line.publish(outbox).await?;
            line.close().await
        })
    }

    fn cannot_carry(&self, name: &str) -> Option<&'static str> {
        (name.len() > 255 || name.contains('\0'))
            .then_some("cannot be published on AMQP, where a routing key has at most 255 bytes and no NUL")
    }
}
