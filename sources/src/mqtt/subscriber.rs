//! One connection's subscriptions, from the retained messages to the farewell.
//!
//! A broker drops what it cannot queue for a subscriber, and says nothing. Mosquitto drops its own
//! answers with the messages, so an answer that a later one overtakes is a sign of loss.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rumqttc::{Packet, PubAck, Publish, QoS, Subscribe, SubscribeFilter, SubscribeReasonCode, Unsubscribe};

use super::Connection;
use super::filters::{disjoint, filter, union};
use crate::outlet::Outlet;
use crate::protocol::Cause;
use crate::pulse::{Duty, Pulse};
use crate::topic::Topic;

/// Unsubscribing from this does nothing. It is the request that follows an overdue ping.
const NO_TOPIC: &str = "tracegate/none";

/// So many retained messages may have overflowed a broker's queue. Subscribing again sends them all
/// again, which is done up to `PASSES` times, until it brings no new one.
const MANY_RETAINED: usize = 100;
const PASSES: usize = 6;

/// How long closing waits for a pause in messages at QoS 1, which an answer can overtake.
const LONGEST_DRAIN: Duration = Duration::from_secs(1);

const DROPPED: &str =
    "it dropped messages for which it had no room (in Mosquitto, raise `max_queued_messages`)";

/// The answer that is owed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owed {
    Nothing,
    Subscription,
    Ping,
}

pub(super) struct Subscriber<'a> {
    connection: Connection,
    outlet: &'a mut Outlet,
    pulse: Pulse,
    /// For each of the spec's topics, the ways in which the broker may spell it.
    topics: Vec<Vec<Topic>>,
    owed: Owed,
    codes: Vec<SubscribeReasonCode>,
    /// The number of the latest ping, which its reminders carry.
    ping: u16,
    /// Whether an answer has gone missing.
    has_dropped: bool,
    /// Whether a message that is retained or is at QoS 1 has come since the latest ping.
    has_retained: bool,
    has_queued: bool,
    closing_since: Option<Instant>,
    /// On the first connection: the topics that were heard while subscribing. A retained message
    /// counts only as its topic's first. On a later connection it says nothing about now.
    seen: Option<HashSet<String>>,
    retained: usize,
    is_open: bool,
}

impl<'a> Subscriber<'a> {
    pub(super) fn new(connection: Connection, topics: &[Topic], outlet: &'a mut Outlet) -> Self {
        Self {
            connection,
            pulse: Pulse::new(),
            topics: topics.iter().map(Topic::with_slashes).collect(),
            owed: Owed::Nothing,
            codes: Vec::new(),
            ping: 0,
            has_dropped: false,
            has_retained: false,
            has_queued: false,
            closing_since: None,
            seen: (outlet.subscriptions == 0).then(HashSet::new),
            retained: 0,
            is_open: false,
            outlet,
        }
    }

    pub(super) fn listen(mut self, qos: QoS) -> Result<(), Cause> {
        // Retained messages are fetched at QoS 0, of which a broker sends far more before it drops any.
        if self.seen.is_some() {
            for _ in 0..PASSES {
                let before = self.retained;
                self.has_dropped = false;
                self.subscribe(QoS::AtMostOnce)?;
                self.has_dropped |= self.retained >= MANY_RETAINED && self.retained > before;
                if !self.has_dropped {
                    break;
                }
            }
        }
        if self.seen.is_none() || qos != QoS::AtMostOnce {
            self.subscribe(qos)?;
        }
        if self.has_dropped {
            self.outlet.missed(DROPPED, self.pulse.answered);
        }
        self.is_open = true;
        self.outlet.subscribed();
        while self.turn()? {}
        let _ = self.connection.send(Packet::Disconnect);
        Ok(())
    }

    /// Subscribes, and takes the retained messages: they are in when a ping's round trip brings none.
    fn subscribe(&mut self, qos: QoS) -> Result<(), Cause> {
        let filters = disjoint(&self.topics.concat());
        let wanted = filters.iter().map(|filter| SubscribeFilter::new(filter.clone(), qos)).collect();
        self.connection.send(Packet::Subscribe(Subscribe { pkid: 1, filters: wanted }))?;
        self.owed = Owed::Subscription;
        self.await_answer()?;
        self.check_codes(&filters, qos)?;
        loop {
            self.ask()?;
            self.await_answer()?;
            if !self.has_retained {
                return Ok(());
            }
        }
    }

    /// Each topic needs a subscription in one of its spellings.
    fn check_codes(&self, filters: &[String], qos: QoS) -> Result<(), Cause> {
        let answers = || filters.iter().zip(&self.codes);
        if answers().any(|(_, code)| matches!(code, SubscribeReasonCode::Success(granted) if *granted < qos))
        {
            return Err("it allows only QoS 0, and the URL has `qos=1`".into());
        }
        let is_granted = |topic: &Topic| {
            let own = filter(topic);
            answers()
                .any(|(filter, code)| *code != SubscribeReasonCode::Failure && union(filter, &own).is_some())
        };
        match self.topics.iter().find(|spellings| !spellings.iter().any(is_granted)) {
            Some(spellings) => {
                Err(format!("it refused the subscription to `{}`", filter(&spellings[0])).into())
            }
            None => Ok(()),
        }
    }

    fn ask(&mut self) -> Result<(), Cause> {
        (self.owed, self.has_retained, self.has_queued) = (Owed::Ping, false, false);
        self.ping = self.ping % u16::MAX + 1;
        self.connection.send(Packet::PingReq)
    }

    fn await_answer(&mut self) -> Result<(), Cause> {
        self.pulse.ask(self.outlet);
        while self.owed != Owed::Nothing {
            if !self.turn()? {
                return Err("the run has ended".into());
            }
        }
        Ok(())
    }

    /// Reads once, and does what is due. False when it is time to leave.
    fn turn(&mut self) -> Result<bool, Cause> {
        if let bytes @ [_, ..] = self.connection.socket.receive(Pulse::glance(self.outlet))? {
            self.pulse.hear();
            self.connection.incoming.extend_from_slice(bytes);
        }
        while let Some(packet) = self.connection.next()? {
            match (packet, self.owed) {
                (Packet::Publish(message), _) => self.take(message)?,
                (Packet::SubAck(answer), Owed::Subscription) => {
                    self.codes = answer.return_codes;
                    self.answer();
                }
                (Packet::PingResp, Owed::Ping) => self.answer(),
                (Packet::UnsubAck(answer), Owed::Ping) if answer.pkid == self.ping => {
                    self.has_dropped = true;
                    if self.is_open {
                        self.outlet.missed(DROPPED, self.pulse.answered);
                    }
                    self.answer();
                }
                _ => {}
            }
        }
        self.outlet.wake();
        self.connection.flush()?;
        if !self.is_open && self.owed == Owed::Nothing {
            return Ok(true);
        }
        match self.pulse.duty(self.outlet)? {
            Duty::Ask => self.ask()?,
            Duty::Remind if self.owed == Owed::Ping => {
                self.connection.send(Packet::Unsubscribe(Unsubscribe {
                    pkid: self.ping,
                    ..Unsubscribe::new(NO_TOPIC)
                }))?;
            }
            Duty::Leave => return Ok(false),
            Duty::Listen | Duty::Remind => {}
        }
        Ok(true)
    }

    fn answer(&mut self) {
        let may_wait = self.pulse.is_draining()
            && self.closing_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_DRAIN;
        self.pulse.answer(self.outlet, self.has_queued && may_wait);
        self.owed = Owed::Nothing;
    }

    fn take(&mut self, message: Publish) -> Result<(), Cause> {
        if message.qos != QoS::AtMostOnce {
            self.has_queued = true;
            self.connection.queue(Packet::PubAck(PubAck::new(message.pkid)))?;
        }
        self.has_retained |= message.retain;
        let is_wanted = self.topics.iter().flatten().any(|topic| topic.matches(&message.topic));
        let is_first = is_wanted
            && (message.retain || !self.is_open)
            && self.seen.as_mut().is_some_and(|seen| seen.insert(message.topic.clone()));
        if is_wanted && (is_first || !message.retain) {
            self.retained += usize::from(message.retain);
            self.outlet.add(&message.topic, &message.payload, message.retain);
        } else {
            self.outlet.pass_over();
        }
        Ok(())
    }
}
