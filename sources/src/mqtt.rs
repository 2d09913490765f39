//! MQTT 3.1.1 at QoS 0, where a topic's dots are slashes.

use std::hash::{BuildHasher, RandomState};

use rumqttc::{
    AsyncClient, Event, EventLoop, MqttOptions, Outgoing, Packet, QoS, SubscribeFilter, SubscribeReasonCode,
    TlsConfiguration, Transport,
};

use crate::Broker;
use crate::broker::decoded;
use crate::listener::Outlet;
use crate::protocol::{Cause, PATIENCE, Protocol, block_on};
use crate::publisher::Outbox;
use crate::topic::Topic;

/// The protocol's own limit. The client's default is 10 KiB, past which it hangs up.
const MAX_PACKET_BYTES: usize = 268_435_455;

/// Unsubscribing from this does nothing, and its answer comes behind all that went before.
const NO_TOPIC: &str = "tracegate/none";

pub(crate) struct Mqtt;

fn slashed(topic: &str) -> String {
    topic.replace('.', "/")
}

async fn connect(broker: &Broker) -> Result<(AsyncClient, EventLoop), Cause> {
    // Two clients with one id would keep throwing each other out. Every broker takes 23 characters.
    let id = format!("tracegate{:014x}", RandomState::new().hash_one(std::process::id()) >> 8);
    let port = broker.url.port().unwrap_or(if broker.is_secure() { 8883 } else { 1883 });
    let mut options = MqttOptions::new(id, broker.url.host_str().unwrap_or_default(), port);
    options.set_keep_alive(PATIENCE).set_max_packet_size(MAX_PACKET_BYTES, MAX_PACKET_BYTES);
    if !broker.url.username().is_empty() {
        options.set_credentials(decoded(broker.url.username()), broker.password());
    }
    if broker.is_secure() {
        options
            .set_transport(Transport::tls_with_config(TlsConfiguration::Rustls(crate::tls::config(broker)?)));
    }
    let (client, mut events) = AsyncClient::new(options, 64);
    events.network_options.set_tcp_nodelay(true);
    events.poll().await?;
    Ok((client, events))
}

impl Protocol for Mqtt {
    fn listen(&self, broker: &Broker, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause> {
        block_on(async {
            let (client, mut events) = connect(broker).await?;
            let filters: Vec<_> = topics.iter().map(|topic| topic.spelt(slashed, "+")).collect();
            client.try_subscribe_many(
                filters.iter().map(|f| SubscribeFilter::new(f.clone(), QoS::AtMostOnce)),
            )?;

            // A retained message comes again with each subscription, and says nothing about now.
            let before = outlet.subscriptions;
            let pass_on = |outlet: &Outlet, event: &Event| {
                if let Event::Incoming(Packet::Publish(message)) = event
                    && (before == 0 || !message.retain)
                {
                    outlet.add(&message.topic, &message.payload, message.retain);
                    outlet.wake();
                }
            };
            let mut closing = outlet.closing.clone();
            let closer = async {
                let _ = closing.wait_for(|closing| *closing).await;
                client.try_unsubscribe(NO_TOPIC)?;
                std::future::pending().await
            };
            let reader = async {
                loop {
                    match events.poll().await {
                        Ok(Event::Incoming(Packet::SubAck(answer))) => {
                            let mut codes = filters.iter().zip(answer.return_codes);
                            match codes.find(|(_, code)| *code == SubscribeReasonCode::Failure) {
                                Some((filter, _)) => {
                                    Err(format!("it refused the subscription to `{filter}`"))?
                                }
                                // The retained messages are in once one more request has been answered.
                                None => client.try_unsubscribe(NO_TOPIC)?,
                            }
                        }
                        Ok(Event::Incoming(Packet::UnsubAck(_))) if outlet.subscriptions == before => {
                            outlet.subscribed()
                        }
                        Ok(Event::Incoming(Packet::UnsubAck(_))) => client.try_disconnect()?,
                        Ok(Event::Outgoing(Outgoing::Disconnect)) => return Ok(()),
                        Ok(event) => pass_on(outlet, &event),
                        Err(error) => {
                            // These were read together with the end of the connection.
                            events.state.events.iter().for_each(|event| pass_on(outlet, event));
                            return Err(error.into());
                        }
                    }
                }
            };
            tokio::select! {
                outcome = closer => outcome,
                outcome = reader => outcome,
            }
        })
    }

    fn publish(&self, broker: &Broker, outbox: &mut Outbox) -> Result<(), Cause> {
        block_on(async {
            let (client, mut events) = connect(broker).await?;
            outbox.connected();
            let feeder = async {
                while outbox.fill().await {
                    for message in &outbox.round {
                        client
                            .publish(slashed(&message.topic), QoS::AtMostOnce, false, &*message.payload)
                            .await?;
                    }
                    outbox.sent();
                }
                // Nothing confirms QoS 0, but the answer to a later request shows that it was read.
                client.unsubscribe(NO_TOPIC).await?;
                std::future::pending().await
            };
            let driver = async {
                loop {
                    match events.poll().await? {
                        Event::Incoming(Packet::UnsubAck(_)) => client.try_disconnect()?,
                        Event::Outgoing(Outgoing::Disconnect) => return Ok(()),
                        _ => {}
                    }
                }
            };
            tokio::select! {
                outcome = feeder => outcome,
                outcome = driver => outcome,
            }
        })
    }
}
