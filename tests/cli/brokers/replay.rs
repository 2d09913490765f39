//! What `replay` publishes.

use serde_json::json;
use tracegate_sources::{Broker, Listener, Publisher};

use super::private::{Kind, Private};
use super::{FLEET, heard, listen, messages, scratch, stop, verdicts};
use crate::watching::Watching;

pub(super) fn publishes_topics_and_payloads_as_they_came(broker: &Private) {
    let sent =
        [("/lab/r", &b"\xa1\x61v\x01"[..]), ("lab/10.0.0.7/pose", b"{ \"v\": 1.0 }"), ("lab/a*/pose", b"on")];
    let rest =
        "[entities.r]\ntopic = '/lab/r'\npayload = 'cbor'\n[entities.robot]\ntopic = 'lab/{id}/pose'\n";
    let (scratch, lab) = (scratch(&broker.url(), rest), Broker::new("lab", &broker.url()).unwrap());
    let run = Watching::spawn(&mut scratch.command(&["record", "-s", "spec.toml", "rec"]));
    let publisher = Publisher::connect(&lab).unwrap();
    sent.iter().for_each(|(topic, payload)| publisher.send(topic, payload.to_vec()).unwrap());
    publisher.finish().unwrap();
    assert_eq!(stop(run).0["messages"], 3);

    for spec in [&[][..], &["-s", "spec.toml"]] {
        let topics = vec!["/lab/r".into(), "lab/{id}/pose".into()];
        let listener = Listener::connect(&[(lab.clone(), topics)]).unwrap();
        let ran = scratch.run(&[&["replay", "rec", "--to", &broker.url(), "--speed", "max"], spec].concat());
        assert_eq!((&*ran.stdout, &*ran.stderr), ("published 3 messages\n", ""));
        assert_eq!(messages(listener), sent.map(|(topic, payload)| (topic.to_owned(), payload.to_vec())));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_table_is_replayed_as_the_messages_that_its_spec_describes() {
    let broker = Private::start(Kind::Redis);
    let scratch = scratch(&broker.url(), &format!("{FLEET}[live]\ntime = 'header.at'\ntime_unit = 'ms'\n"));
    scratch.write(
        "runs.csv",
        "time,id,speed,q[0],q[1],on\n0,a,1,0.5,,true\n0.75,a,3,,,\n0.25,b,1,2,3,\n1,b,NaN,,4,\n",
    );
    let (run, listener) = (Watching::start(&scratch, &[]), listen(&broker, "lab.b.pose"));
    let replay =
        ["replay", "runs.csv", "--by", "id", "-s", "spec.toml", "--to", &broker.url(), "--speed", "10"];
    assert_eq!(scratch.run(&replay).stdout, "published 4 messages\n");
    let checked =
        scratch.run(&["check", "-f", "G(speed < 2)", "runs.csv", "--by", "id", "--format", "json"]).json();
    let (live, _) = stop(run);
    for key in 0..2 {
        let live = live["runs"][key]["properties"]["limit"].to_string().replace("robot.", "");
        assert_eq!(live, checked["runs"][key]["properties"]["formula"].to_string());
    }
    let first = json!({"speed": 1, "q": [2, 3], "header": {"at": "250"}});
    assert_eq!(heard(listener), [first, json!({"speed": null, "q[1]": 4, "header": {"at": "1000"}})]);
}

#[test]
#[ignore = "needs mosquitto"]
fn replaced_samples_are_published_in_each_encoding_and_ids_keep_their_dots() {
    let broker = Private::start(Kind::Mqtt);
    for payload in ["json", "cbor", "msgpack"] {
        let scratch = scratch(
            &broker.url(),
            &FLEET.replace("[properties]", &format!("payload = '{payload}'\n[properties]")),
        );
        scratch.write(
            "runs.csv",
            "time,id,speed,q[0],mode\n0,10.0.0.7,9,1,a\n0,10.0.0.7,1,2,b\n0.5,b,1.5,,\n1,b,-1,,\n",
        );
        let run = Watching::start(&scratch, &[]);
        let replay =
            ["replay", "runs.csv", "--by", "id", "-s", "spec.toml", "--to", &broker.url(), "--speed", "max"];
        assert_eq!(scratch.run(&replay).stdout, "published 4 messages\n");
        assert_eq!(
            verdicts(&stop(run).0),
            json!([["10.0.0.7", "violated"], ["b", "satisfied"]]),
            "{payload}"
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn joined_logs_are_published_in_order_under_the_names_that_the_spec_listens_for() {
    let broker = Private::start(Kind::Redis);
    let scratch = scratch(&broker.url(), FLEET);
    let line = |time| format!("{{\"time\": {time}, \"topic\": \"lab/a/pose\", \"payload\": {time}}}\n");
    scratch.write("odd.jsonl", line(1) + &line(3));
    scratch.write("even.jsonl", line(2));
    scratch.write("table.csv", "time,x\n0,1\n");
    let (listener, url) = (listen(&broker, "lab.a.pose"), broker.url());
    let replay =
        |other| scratch.run(&["replay", other, "--join", "-s", "spec.toml", "--to", &url, "--speed", "max"]);
    replay(".").assert_refused(&["message log", "by itself"]);
    std::fs::remove_file(scratch.path("table.csv")).unwrap();
    assert_eq!(replay(".").stdout, "published 3 messages\n");
    assert_eq!(heard(listener), [1, 2, 3]);
}

#[test]
#[ignore = "needs mosquitto"]
fn robots_logs_are_published_on_their_own_topics() {
    let broker = Private::start(Kind::Mqtt);
    let scratch = scratch(&broker.url(), "");
    for (log, topic, field, first) in [
        ("ros/split-bag", "/motor_temp", "data", json!(60)),
        ("flight/two-batteries.ulg", "battery_status", "voltage_v", json!(16.5)),
    ] {
        let (log, listener) =
            (format!("{}/tests/fixtures/{log}", env!("CARGO_MANIFEST_DIR")), listen(&broker, topic));
        assert_eq!(scratch.run(&["replay", &log, "--to", &broker.url(), "--speed", "max"]).status, 0);
        assert_eq!(heard(listener)[0][field], first, "{log}");
    }
}
