//! The clients against real brokers. Run with `--include-ignored` once those are installed.
#![cfg(all(unix, feature = "redis", feature = "mqtt", feature = "amqp"))]

mod private;

use std::time::{Duration, Instant};

use private::{Kind, PASSWORD, Private, free_ports};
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
    if last.is_none() {
        listener.close();
    }
    let (mut heard, deadline) = (Vec::<String>::new(), Instant::now() + Duration::from_secs(60));
    while !listener.is_exhausted() && !heard.iter().any(|line| Some(&**line) == last) {
        assert!(Instant::now() < deadline, "waiting for {last:?} after {heard:?}");
        heard.extend(listener.take(Duration::from_secs(1)).iter().map(|arrival| match arrival.news {
            News::Message { topic, payload, retained } => {
                let mark = if retained { " (retained)" } else { "" };
                format!("{} {}{mark}", topic.replace('/', "."), String::from_utf8_lossy(payload))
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

    let mut listener = listen(&broker.url(), &["lab.gate"]).unwrap();
    broker.restart();
    assert_eq!(heard(&mut listener, Some("Restored")), ["lost", "Restored"]);
    publish(&broker.url(), &[("lab.gate", "again")]);
    assert_eq!(heard(&mut listener, None), ["lab.gate again"]);
}

#[test]
#[ignore = "needs redis-server"]
fn redis() {
    let mut broker = Private::start(Kind::Redis);
    delivers_authenticates_and_recovers(&mut broker);
    assert!(refusal(&broker.url(), "forbidden").contains("permission"));

    let mut listener = listen(&broker.url(), &["lab.{id}.pose", "lab.a.{id}"]).unwrap();
    publish(&broker.url(), &[("lab.a.pose", "both"), ("lab.a.twist", "one")]);
    assert_eq!(heard(&mut listener, None), ["lab.a.pose both", "lab.a.twist one"]);
}

#[test]
#[ignore = "needs mosquitto"]
fn mqtt() {
    delivers_authenticates_and_recovers(&mut Private::start(Kind::Mqtt));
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
    assert!(refusal(&format!("{}?exchange=absent", broker.url()), "lab.gate").contains("absent"));

    let direct = format!("{}?exchange=amq.direct", broker.url());
    let mut listener = listen(&direct, &["lab.gate"]).unwrap();
    publish(&broker.url(), &[("lab.gate", "elsewhere")]);
    publish(&direct, &[("lab.gate", "here")]);
    assert_eq!(heard(&mut listener, None), ["lab.gate here"]);
}

#[test]
fn an_absent_broker_is_named_without_its_password() {
    for scheme in ["redis", "mqtt", "amqp"] {
        let [port] = free_ports();
        let message = refusal(&format!("{scheme}://monitor:{PASSWORD}@127.0.0.1:{port}"), "lab.gate");
        assert!(message.contains(&format!("{scheme}://127.0.0.1:{port}")), "{message}");
    }
}
