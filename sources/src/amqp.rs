//! AMQP 0-9-1: topics are routing keys on a topic exchange, read through a private queue.

use std::pin::Pin;

use futures_core::Stream;
use lapin::options::{BasicAckOptions, QueueDeclareOptions};
use lapin::tcp::OwnedTLSConfig;
use lapin::types::{FieldTable, ShortString};
use lapin::uri::AMQPUri;
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties};

use crate::Broker;
use crate::listener::Outlet;
use crate::protocol::{Cause, PATIENCE, Protocol, SILENT, block_on};
use crate::publisher::Outbox;
use crate::topic::Topic;

/// The most messages that the broker may send ahead. It bounds the client library's own queue.
const PREFETCH: u16 = 4096;

pub(crate) struct Amqp;

/// A connection, a channel on it, and the exchange to use.
async fn connect(broker: &Broker) -> Result<(Connection, Channel, ShortString), Cause> {
    let exchange = broker.url.query_pairs().find(|(option, _)| option == "exchange");
    let exchange = ShortString::try_new(exchange.map_or("amq.topic".into(), |(_, name)| name.into_owned()))?;
    let mut uri: AMQPUri = broker.url[..url::Position::AfterPath].parse()?;
    if uri.vhost.is_empty() {
        uri.vhost = "/".into();
    }
    uri.query.heartbeat = Some(PATIENCE.as_secs() as u16);
    let cert_chain = broker.authority.as_deref().map(|pem| String::from_utf8_lossy(pem).into_owned());
    let tls = OwnedTLSConfig { cert_chain, ..OwnedTLSConfig::default() };
    let properties = ConnectionProperties::default().with_connection_name("tracegate".into());
    let opening =
        Connection::connect_uri_with_config(uri, properties, tls, lapin::runtime::default_runtime()?);
    let connection = tokio::time::timeout(PATIENCE, opening).await.map_err(|_| SILENT)??;
    let channel = connection.create_channel().await?;
    Ok((connection, channel, exchange))
}

impl Protocol for Amqp {
    fn listen(&self, broker: &Broker, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        block_on(async {
            let (connection, channel, exchange) = connect(broker).await?;
            let private = QueueDeclareOptions { exclusive: true, ..QueueDeclareOptions::default() };
            let queue =
                channel.queue_declare("".into(), private, FieldTable::default()).await?.name().clone();
            for topic in topics {
                let key = topic.spelt(str::to_owned, "*").into();
                channel
                    .queue_bind(queue.clone(), exchange.clone(), key, <_>::default(), <_>::default())
                    .await?;
            }
            channel.basic_qos(PREFETCH, <_>::default()).await?;
            let mut consumer =
                channel.basic_consume(queue.clone(), "".into(), <_>::default(), <_>::default()).await?;
            outlet.subscribed();

            let mut closing = outlet.closing.clone();
            let closer = async {
                let _ = closing.wait_for(|closing| *closing).await;
                // A mark sent straight to the queue comes out behind all that is waiting there.
                channel.basic_publish("".into(), queue, <_>::default(), &[], <_>::default()).await?;
                std::future::pending().await
            };
            let reader = async {
                while let Some(delivery) =
                    std::future::poll_fn(|cx| Pin::new(&mut consumer).poll_next(cx)).await
                {
                    let delivery = delivery?;
                    if delivery.exchange.as_str().is_empty() && outlet.is_closing() {
                        let _ = connection.close(200, "done".into()).await;
                        return Ok(());
                    }
                    outlet.add(delivery.routing_key.as_str(), &delivery.data, false);
                    outlet.wake();
                    if delivery.delivery_tag % u64::from(PREFETCH / 4) == 0 {
                        delivery.ack(BasicAckOptions { multiple: true }).await?;
                    }
                }
                Err("it cancelled the subscription".into())
            };
            tokio::select! {
                outcome = closer => outcome,
                outcome = reader => outcome,
            }
        })
    }

    fn publish(&self, broker: &Broker, outbox: &mut Outbox) -> Result<(), Cause> {
        block_on(async {
            let (connection, channel, exchange) = connect(broker).await?;
            channel.confirm_select(<_>::default()).await?;
            outbox.connected();
            // commlib chooses how to read a message by these two.
            let json = BasicProperties::default()
                .with_content_type("application/json".into())
                .with_content_encoding("utf8".into());
            while outbox.fill().await {
                let mut confirmations = Vec::new();
                for message in &outbox.round {
                    let (exchange, key) = (exchange.clone(), message.topic.as_str().into());
                    let sending =
                        channel.basic_publish(exchange, key, <_>::default(), &message.payload, json.clone());
                    confirmations.push(sending.await?);
                }
                for confirmation in confirmations {
                    if confirmation.await?.is_nack() {
                        return Err("it refused a message".into());
                    }
                }
                outbox.sent();
            }
            let _ = connection.close(200, "done".into()).await;
            Ok(())
        })
    }
}
