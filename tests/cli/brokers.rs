//! `watch` and `replay` against real brokers. Run with `--include-ignored` once those are installed.
#![cfg(all(unix, feature = "redis", feature = "mqtt", feature = "amqp"))]

#[path = "../../sources/tests/brokers/private.rs"]
pub(crate) mod private;

mod computed;
mod outages;
mod replay;
mod standing;

use std::time::Duration;

use private::{Kind, PASSWORD, Private};
use serde_json::{Value, json};
use tracegate_sources::{Broker, Listener, News, Publisher};

use crate::support::Scratch;
use crate::watching::{Watching, assert_replays};

const FLEET: &str = "[entities.robot]\ntopic = 'lab.{id}.pose'\n[properties]\nlimit = 'G(robot.speed < 2)'\n";

const MISSION: &str = "
[entities.robot]
topic = 'lab.a.pose'
[goals.moves]
type = 'condition'
when = 'robot.speed > 1'
max_duration = 600
[goals.leg]
type = 'complex'
goals = ['moves']
[scenarios.trial]
goals = ['leg']
[live]
events_topic = 'monitor.event'
logs_topic = 'monitor.log'
";

fn scratch(url: &str, rest: &str) -> Scratch {
    Scratch::with(&[("spec.toml", &format!("[brokers.lab]\nurl = '{url}'\n{rest}"))])
}

fn publish(broker: &Private, messages: &[(&str, &str)]) {
    let publisher = Publisher::connect(&Broker::new("lab", &broker.url()).unwrap()).unwrap();
    for (topic, payload) in messages {
        publisher.send(topic, payload.as_bytes().to_vec()).unwrap();
    }
    publisher.finish().unwrap();
}

fn listen(broker: &Private, topic: &str) -> Listener {
    Listener::connect(&[(Broker::new("lab", &broker.url()).unwrap(), vec![topic.into()])]).unwrap()
}

/// Each message's topic and payload. Once it is closed, a listener has only so many batches left.
fn messages(mut listener: Listener) -> Vec<(String, Vec<u8>)> {
    listener.close();
    let mut messages = Vec::new();
    while !listener.is_exhausted() {
        messages.extend(listener.take(Duration::ZERO).iter().map(|arrival| match arrival.news {
            News::Message { topic, payload, .. } => (topic.into(), payload.into()),
            other => panic!("{other:?}"),
        }));
    }
    messages
}

fn heard(listener: Listener) -> Vec<Value> {
    messages(listener).iter().map(|(_, payload)| serde_json::from_slice(payload).unwrap()).collect()
}

fn verdicts(result: &Value) -> Value {
    result["runs"].as_array().unwrap().iter().map(|run| json!([run["key"], run["verdict"]])).collect()
}

fn stop(mut run: Watching) -> (Value, i32) {
    run.signal("INT");
    run.result()
}

fn judges_a_fleet_as_its_recording_is_judged(broker: &Private) {
    let large = format!(r#"{{"speed": 1, "image": "{}"}}"#, "x".repeat(1 << 20));
    let messages = [
        ("lab.a.pose", r#"{"speed": "1.5"}"#),
        ("lab.b.pose", &large),
        ("lab.c.pose", r#"{"speed": NaN}"#),
        ("lab.a.pose", r#"{"speed": Infinity}"#),
    ];
    let expected = json!([["a", "violated"], ["b", "satisfied"], ["c", "inconclusive"]]);
    for (url, workers) in [(broker.url(), "1"), (broker.tls_url(), "3")] {
        let scratch = scratch(&url.replace(PASSWORD, "${LAB_PASSWORD}"), FLEET);
        let watch = |flags: &[&str]| {
            Watching::spawn(
                scratch.command(&["watch", "-s", "spec.toml"]).args(flags).env("LAB_PASSWORD", PASSWORD),
            )
        };
        let mut run = watch(&["--record", "rec", "--workers", workers]);
        publish(broker, &messages);
        run.wait_for("violation");
        let (result, status) = stop(run);
        assert_eq!((verdicts(&result), status, &result["messages"]), (expected.clone(), 1, &json!(4)));
        assert_replays(&scratch, "rec", &result);

        let run = watch(&[]);
        assert_eq!(
            scratch.run(&["replay", "rec", "--to", &url, "--speed", "max"]).stdout,
            "published 4 messages\n"
        );
        assert_eq!(verdicts(&stop(run).0), expected);
    }
}

fn refuses_a_wrong_password_and_does_not_show_it(broker: &Private) {
    let scratch = scratch(&broker.url().replace(PASSWORD, "s3cret-guess"), FLEET);
    let ran = scratch.run(&["watch", "-s", "spec.toml", "--record", "rec"]);
    ran.assert_refused(&["broker `lab`", &broker.ports[0].to_string()]);
    assert!(!format!("{ran:?}").contains("s3cret") && !scratch.path("rec").exists(), "{ran:?}");
}

fn keeps_a_dashboard_informed(broker: &Private) {
    let (events, logs) = (listen(broker, "monitor.event"), listen(broker, "monitor.log"));
    let mut run = Watching::start(&scratch(&broker.url(), MISSION), &[]);
    publish(broker, &[("lab.a.pose", r#"{"speed": 2}"#)]);
    let (result, status) = run.result();
    assert_eq!(status, 0);

    let events = heard(events);
    let outline = events.iter().map(|event| match event["type"].as_str().unwrap() {
        "goal_state" => format!(
            "{} {} {}",
            event["data"]["goal_name"], event["data"]["state"], event["data"]["state_int"]
        ),
        other => other.to_owned(),
    });
    assert_eq!(
        outline.collect::<Vec<_>>().join(", ").replace('"', ""),
        "scenario_started, leg RUNNING 1, leg COMPLETED 2, scenario_update, scenario_finished"
    );
    let (start, end) = (&events[1]["data"]["ts_start"], &events[4]["data"]["goals"][0]["ts_exit"]);
    let elapsed = &result["runs"][0]["scenarios"]["trial"]["goals"]["leg"]["end"];
    assert!((start.as_f64().unwrap() - result["runs"][0]["start_ns"].as_f64().unwrap() / 1e9).abs() < 1e-6);
    assert_eq!([&events[2]["data"]["duration"], &events[2]["data"]["elapsed_time"]], [elapsed; 2]);
    let moves = json!({
        "name": "moves", "type": "EntityStateCondition", "state": "COMPLETED", "max_duration": 600.0,
        "min_duration": null, "for_duration": null, "elapsed": elapsed, "ts_start": start, "ts_exit": end,
        "entities": ["robot"],
    });
    let leg = json!({
        "name": "leg", "type": "ComplexGoal", "state": "COMPLETED", "max_duration": null, "min_duration": null,
        "for_duration": null, "elapsed": elapsed, "ts_start": start, "ts_exit": end, "entities": [],
        "algorithm": "ALL_ACCOMPLISHED", "goals": [moves],
    });
    let finished = json!({
        "name": "trial", "goals": [leg], "anti_goals": [], "fatal_goals": [], "goal_weights": [1.0],
        "antigoal_weights": [], "execution": "concurrent", "score": 1.0, "results": [["leg", true]],
        "timestamp": events[3]["data"]["timestamp"], "elapsed_time": (elapsed.as_f64().unwrap() * 1e3) as u64,
    });
    assert_eq!(events[4]["data"], finished);
    assert_eq!(heard(logs)[0], json!({"msg": "ready", "level": "INFO"}));
}

fn finds_no_pass_across_a_restart(broker: &mut Private) {
    let scratch = scratch(&broker.url(), FLEET);
    let mut run = Watching::start(&scratch, &["--record", "rec"]);
    publish(broker, &[("lab.a.pose", r#"{"speed": 1}"#), ("lab.b.pose", r#"{"speed": 3}"#)]);
    run.wait_for("violation");
    broker.restart();
    run.wait_for("outage");
    run.wait_for("restored");
    publish(broker, &[("lab.a.pose", r#"{"speed": 1}"#)]);
    let (result, _) = stop(run);
    assert_eq!(
        (verdicts(&result), &result["messages"]),
        (json!([["a", "inconclusive"], ["b", "violated"]]), &json!(3))
    );
    assert!(result["runs"][0]["warnings"][0].as_str().unwrap().contains("outage of broker `lab`"));
    assert_replays(&scratch, "rec", &result);
}

/// One test for each broker, since RabbitMQ is slow to start.
fn serves_a_live_run(kind: Kind) {
    let mut broker = Private::start(kind);
    judges_a_fleet_as_its_recording_is_judged(&broker);
    refuses_a_wrong_password_and_does_not_show_it(&broker);
    keeps_a_dashboard_informed(&broker);
    computed::gives_a_closure_one_result_live_and_on_the_recording(&broker);
    outages::dates_a_stall_from_when_the_broker_was_last_heard(&broker);
    replay::publishes_topics_and_payloads_as_they_came(&broker);
    standing::follows_a_new_entity_and_hears_each_message_once(&broker);
    standing::is_killed_at_random_and_equals_an_unbroken_run(&broker);
    finds_no_pass_across_a_restart(&mut broker);
}

#[test]
#[ignore = "needs redis-server"]
fn redis() {
    serves_a_live_run(Kind::Redis);
}

#[test]
#[ignore = "needs mosquitto"]
fn mqtt() {
    serves_a_live_run(Kind::Mqtt);
}

#[test]
#[ignore = "needs rabbitmq-server"]
fn amqp() {
    serves_a_live_run(Kind::Amqp);
}

#[test]
#[ignore = "needs redis-server and mosquitto"]
fn one_spec_listens_on_several_brokers() {
    let (lab, hall) = (Private::start(Kind::Redis), Private::start(Kind::Mqtt));
    let rest = format!(
        "[brokers.hall]\nurl = '{}'\n[entities.a]\ntopic = 'lab.gate'\nbroker = 'lab'\n\
         [entities.b]\ntopic = 'lab.gate'\nbroker = 'hall'\n[properties]\napart = 'G(b.value - a.value == 1)'\n",
        hall.url()
    );
    let run = Watching::start(&scratch(&lab.url(), &rest), &["--start-grace", "1h"]);
    publish(&lab, &[("lab.gate", "1")]);
    publish(&hall, &[("lab.gate", "2")]);
    assert_eq!(stop(run).1, 0);
}

#[test]
#[ignore = "needs redis-server"]
fn a_broker_that_has_frozen_by_the_end_is_an_outage() {
    let broker = Private::start(Kind::Redis);
    let mut run = Watching::start(&scratch(&broker.url(), FLEET), &[]);
    publish(&broker, &[("lab.a.pose", r#"{"speed": 1}"#), ("lab.b.pose", r#"{"speed": 3}"#)]);
    run.wait_for("violation");
    broker.signal("STOP");
    let (result, _) = stop(run);
    assert_eq!(verdicts(&result), json!([["a", "inconclusive"], ["b", "violated"]]));
}

#[test]
#[ignore = "needs redis-server"]
fn goalees_variables_choose_the_logs() {
    let broker = Private::start(Kind::Redis);
    let scratch = scratch(&broker.url(), MISSION);
    for (variable, value, levels) in
        [("GOALDSL_LOG_LEVEL", "error", json!(["ERROR"])), ("GOALDSL_ZERO_LOGS", "1", json!([]))]
    {
        let logs = listen(&broker, "monitor.log");
        let watch = ["watch", "-s", "spec.toml", "-f", "G(false)", "--fail-fast"];
        assert_eq!(scratch.command(&watch).env(variable, value).output().unwrap().status.code(), Some(1));
        assert_eq!(heard(logs).iter().map(|line| line["level"].clone()).collect::<Value>(), levels);
    }
}

#[test]
#[ignore = "needs mosquitto"]
fn a_retained_message_is_a_value_to_start_from_and_no_change() {
    let broker = Private::start(Kind::Mqtt);
    broker.retain("lab/gate", r#"{"open": true}"#);
    let rest = "[entities.gate]\ntopic = 'lab.gate'\n[properties]\nopen = 'gate.open'\n\
                [goals.moves]\ntype = 'change'\nentity = 'gate'\n[scenarios.trial]\ngoals = ['moves']\n";
    let scratch = scratch(&broker.url(), rest);
    let (result, _) = stop(Watching::start(&scratch, &["--record", "rec"]));
    let (open, trial) = (&result["runs"][0]["properties"]["open"], &result["runs"][0]["scenarios"]["trial"]);
    assert_eq!(
        json!([open["verdict"], open["start"], trial["goals"]["moves"]["state"]]),
        json!(["satisfied", 0.0, "failed"])
    );
    assert_replays(&scratch, "rec", &result);
}
