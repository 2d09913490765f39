//! The clients against real brokers. Run with `--include-ignored` once those are installed.
#![cfg(all(unix, feature = "redis", feature = "mqtt", feature = "amqp"))]

mod private;
mod tls;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use private::{CONSUMER_TIMEOUT, Kind, PASSWORD, Private, free_ports};
use tracegate_sources::{Broker, Error, Listener, News, Publisher};

fn listen(url: &str, topics: &[&str]) -> Result<Listener, Error> {
    Listener::connect(&[(Broker::new("lab", url)?, topics.iter().map(|&topic| topic.into()).collect())])
}

fn publish(url: &str, messages: &[(&str, &str)]) {
    let publisher = Publisher::connect(&Broker::new("lab", url).unwrap()).unwrap();
    for (topic, payload) in messages {
        publisher.send(topic, payload.as_bytes().to_vec()).unwrap();
    }
    publisher.finish().unwrap();
}

/// What arrives up to the arrival `last` or, with none, up to the end. Topics are given with dots.
fn heard(listener: &mut Listener, last: Option<&str>) -> Vec<String> {
    heard_as_spelt(listener, last).iter().map(|line| line.replace('/', ".")).collect()
}

fn heard_as_spelt(listener: &mut Listener, last: Option<&str>) -> Vec<String> {
    if last.is_none() {
        listener.close();
    }
    let (mut heard, deadline) = (Vec::<String>::new(), Instant::now() + Duration::from_secs(120));
    while !listener.is_exhausted() && !heard.iter().any(|line| Some(&**line) == last) {
        assert!(Instant::now() < deadline, "waiting for {last:?} after {heard:?}");
        heard.extend(listener.take(Duration::from_secs(1)).iter().map(|arrival| match arrival.news {
            News::Message { topic, payload, retained } => {
                let mark = if retained { " (retained)" } else { "" };
                format!("{topic} {}{mark}", String::from_utf8_lossy(payload))
            }
            News::Lost(_) => "lost".into(),
            other => format!("{other:?}"),
        }));
    }
    heard
}

fn refusal(url: &str, topic: &str) -> String {
    let message = listen(url, &[topic]).err().expect("a refusal").to_string();
    assert!(message.contains("broker `lab`") && !message.contains("s3cret"), "{message}");
    message
}

/// What every broker has to do. One test a broker, since RabbitMQ is slow to start.
fn delivers_authenticates_and_recovers(broker: &mut Private) {
    let large = "x".repeat(1 << 20);
    for url in [broker.url(), broker.tls_url()] {
        let mut listener = listen(&url, &["lab.{id}.pose", "lab.a.pose", "lab.gate"]).unwrap();
        publish(&url, &[("lab.a.pose", "1"), ("lab.other", "2"), ("lab.é.pose", "3"), ("lab.gate", &large)]);
        assert!(heard(&mut listener, None) == ["lab.a.pose 1", "lab.é.pose 3", &format!("lab.gate {large}")]);
    }

    // More than a publisher's round and an AMQP prefetch.
    let mut listener = listen(&broker.url(), &["lab.gate"]).unwrap();
    // Silence makes reads time out, which must lose nothing.
    std::thread::sleep(Duration::from_millis(250));
    let counts: Vec<_> = (0..5000).map(|count| count.to_string()).collect();
    publish(&broker.url(), &counts.iter().map(|count| ("lab.gate", &**count)).collect::<Vec<_>>());
    assert!(
        heard(&mut listener, None).into_iter().eq(counts.iter().map(|count| format!("lab.gate {count}")))
    );

    let wrong = broker.url().replace(PASSWORD, "s3cret-guess");
    refusal(&wrong, "lab.gate");
    assert!(Publisher::connect(&Broker::new("lab", &wrong).unwrap()).is_err());
    let untrusted = refusal(broker.tls_url().split_once('?').unwrap().0, "lab.gate");
    assert!(untrusted.contains("certificate"), "{untrusted}");

    follows_awkward_topics(broker);
    has_no_outage_with_few_rights(&broker.reader_url(), broker);
    tls::names_what_is_wrong(broker);

    let mut listener = listen(&broker.url(), &["lab.gate"]).unwrap();
    broker.restart_strictly();
    assert_eq!(heard(&mut listener, Some("Restored")), ["lost", "Restored"]);
    publish(&broker.url(), &[("lab.gate", "again")]);
    assert_eq!(heard(&mut listener, None), ["lab.gate again"]);
    tls::takes_a_self_signed_certificate_and_shows_its_own_over_ipv6(broker);
}

fn follows_awkward_topics(broker: &Private) {
    for (topic, wanted, other) in [
        ("lab.robot_{id}.pose", "lab.robot_7.pose", "lab.gate.pose"),
        ("lab.{id...}", "lab.hall.7.pose", "lab"),
        ("lab.{id...}.pose", "lab.hall.7.pose", "lab.hall.7.twist"),
        ("lab/{id}/pose", "lab/10.0.0.7/pose", "lab/10.0.0.7/twist"),
        ("spBv1.0/{id}", "spBv1.0/press", "lab/press"),
        ("/lab/r", "/lab/r", "lab/r"),
    ] {
        let mut listener = listen(&broker.url(), &[topic]).unwrap();
        publish(&broker.url(), &[(other, "0"), (wanted, "1")]);
        let heard = if topic.contains('/') { heard_as_spelt } else { heard };
        assert_eq!(heard(&mut listener, None), [format!("{wanted} 1")], "{topic}");
    }
    let mut listener = listen(&broker.url(), &["lab.{id}.pose", "lab.a.{id}"]).unwrap();
    publish(&broker.url(), &[("lab.a.pose", "both"), ("lab.a.twist", "one")]);
    assert_eq!(heard(&mut listener, None), ["lab.a.pose both", "lab.a.twist one"]);
}

/// The clock moves on in silence only while the broker answers, which it must do for this user.
fn has_no_outage_with_few_rights(url: &str, broker: &Private) {
    let mut listener = listen(url, &["lab.gate"]).unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        let batch = listener.take(Duration::from_secs(1));
        assert!(batch.is_empty() && Instant::now() < deadline, "{batch:?}");
        if batch.until() > listener.start() + 1_500_000_000 {
            break;
        }
    }
    publish(&broker.url(), &[("lab.gate", "1")]);
    assert_eq!(heard(&mut listener, None), ["lab.gate 1"]);
}

#[test]
#[ignore = "needs redis-server"]
fn redis() {
    let mut broker = Private::start(Kind::Redis);
    delivers_authenticates_and_recovers(&mut broker);
    assert!(refusal(&broker.url(), "forbidden").contains("permission"));
    has_no_outage_with_few_rights(&broker.url().replace("monitor:", "listener:"), &broker);
    publish(&broker.reader_url(), &[("lab.gate", "1")]);
}

#[test]
#[ignore = "needs mosquitto"]
fn mqtt() {
    let mut broker = Private::start(Kind::Mqtt);
    delivers_authenticates_and_recovers(&mut broker);
    for topic in ["$share/group/lab/gate", "$share.group.lab.gate"] {
        assert!(listen(&broker.url(), &[topic]).err().unwrap().to_string().contains("shared subscription"));
    }
    let mut listener = listen(&broker.url(), &["lab/a.pose"]).unwrap();
    publish(&broker.url(), &[("lab/a/pose", "1")]);
    assert_eq!(heard_as_spelt(&mut listener, None), ["lab/a/pose 1"]);

    // Far more than the broker sends before any is acknowledged.
    let url = format!("{}?qos=1", broker.url());
    let mut listener = listen(&url, &["lab.gate"]).unwrap();
    publish(&url, &[("lab.gate", "1"); 500]);
    assert_eq!(heard(&mut listener, None), ["lab.gate 1"; 500]);
}

/// They overflow the broker's queue if the reader is kept waiting, as it may be on a busy machine.
#[test]
#[ignore = "needs mosquitto"]
fn thousands_of_retained_messages_all_come_once_or_there_is_an_outage() {
    let broker = Private::start(Kind::Mqtt);
    broker.retain_all((0..5000).map(|id| format!("lab/{id}/pose")).collect(), &"x".repeat(4096));
    for options in ["", "?qos=1"] {
        let heard = heard(&mut listen(&(broker.url() + options), &["lab.{id}.pose"]).unwrap(), None);
        let retained: Vec<_> = heard.iter().filter(|line| line.ends_with("(retained)")).collect();
        assert_eq!(retained.iter().collect::<HashSet<_>>().len(), retained.len());
        assert!(retained.len() == 5000 || heard.contains(&"lost".into()), "{}", retained.len());
    }
}

#[test]
#[ignore = "needs mosquitto"]
fn a_retained_message_comes_once() {
    let mut broker = Private::start(Kind::Mqtt);
    broker.retain("lab/gate", "open");

    let mut listener = listen(&broker.url(), &["lab.gate"]).unwrap();
    let opening = listener.take(Duration::ZERO);
    assert_eq!(opening.iter().map(|arrival| arrival.time).collect::<Vec<_>>(), [listener.start()]);

    broker.restart();
    assert_eq!(heard(&mut listener, Some("Restored")), ["lost", "Restored"]);
    assert!(heard(&mut listener, None).is_empty());
    let mut newcomer = listen(&broker.url(), &["lab.gate"]).unwrap();
    assert_eq!(heard(&mut newcomer, None), ["lab.gate open (retained)"]);
}

#[test]
#[ignore = "needs redis-server and mosquitto"]
fn a_broker_that_freezes_is_lost_until_it_answers_again() {
    let brokers = [Kind::Redis, Kind::Mqtt].map(Private::start);
    let mut listeners = brokers.each_ref().map(|broker| listen(&broker.url(), &["lab.gate"]).unwrap());
    for (signal, news) in [("STOP", "lost"), ("CONT", "Restored")] {
        brokers.iter().for_each(|broker| broker.signal(signal));
        listeners.iter_mut().for_each(|listener| assert_eq!(heard(listener, Some(news)), [news]));
    }
}

#[test]
#[ignore = "needs rabbitmq-server"]
fn amqp() {
    let mut broker = Private::start(Kind::Amqp);
    delivers_authenticates_and_recovers(&mut broker);

    let reader = format!("{}?exchange=fresh", broker.reader_url());
    assert!(refusal(&reader, "lab.gate").contains("`fresh` does not exist, and cannot be declared"));
    for (exchange, topic) in [("amq.direct", "lab.gate"), ("fresh", "lab.{id}")] {
        let url = format!("{}?exchange={exchange}", broker.url());
        let mut listener = listen(&url, &[topic]).unwrap();
        publish(&broker.url(), &[("lab.gate", "elsewhere")]);
        publish(&url, &[("lab.gate", "here")]);
        assert_eq!(heard(&mut listener, None), ["lab.gate here"]);
    }
    assert!(heard(&mut listen(&reader, &["lab.gate"]).unwrap(), None).is_empty());

    let mut listener = listen(&broker.url(), &["lab.gate"]).unwrap();
    publish(&broker.url(), &[("lab.gate", "slow")]);
    std::thread::sleep(CONSUMER_TIMEOUT + Duration::from_secs(2));
    assert_eq!(heard(&mut listener, None), ["lab.gate slow"]);
}

#[test]
fn an_absent_broker_is_named_without_its_password() {
    for scheme in ["redis", "mqtt", "amqp"] {
        let [port] = free_ports();
        let message = refusal(&format!("{scheme}://monitor:{PASSWORD}@127.0.0.1:{port}"), "lab.gate");
        assert!(message.contains(&format!("{scheme}://127.0.0.1:{port}")), "{message}");
    }
}
