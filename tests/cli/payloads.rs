//! Payloads and lists, from logs and live.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::watching::{Watching, assert_replays};

/// Each property's verdict, with the time of its first violation.
fn verdicts(result: &Value) -> Value {
    let properties = result["runs"][0]["properties"].as_object().unwrap();
    let verdict = |judged: &Value| json!([judged["verdict"], judged["violations"][0]["start"]]);
    properties.iter().map(|(name, judged)| (name.clone(), verdict(judged))).collect()
}

fn check(spec: &str, log: &str) -> Value {
    let scratch = Scratch::with(&[("spec.toml", spec), ("log.jsonl", log)]);
    scratch.run(&["check", "-s", "spec.toml", "log.jsonl", "--format", "json", "--cross-check"]).json()
}

fn log(messages: &[(&str, &str)]) -> String {
    let line = |(time, (topic, payload))| {
        format!("{{\"time\": {time}, \"topic\": \"{topic}\", \"payload\": {payload}}}\n")
    };
    messages.iter().copied().enumerate().map(line).collect()
}

#[test]
fn a_list_that_empties_is_not_judged_by_its_old_elements() {
    let log = log(&[("a", r#"{"q": [1]}"#), ("a", r#"{"q": []}"#), ("a", r#"{"q": [1]}"#)]);
    let result = check("[properties]\nlow = 'G(a.q[0] < 2)'\nseen = 'G(known(a.q[0]))'", &log);
    assert_eq!(verdicts(&result), json!({"low": ["inconclusive", null], "seen": ["violated", 1.0]}));
}

#[test]
fn an_entity_is_placed_by_a_pick() {
    let spec = r#"
        [entities.robot]
        topic = "/tf"
        position = ["transforms[child_frame_id == 'base'].x", "transforms[child_frame_id == 'base'].y"]
        [goals.dock]
        type = "circle"
        entities = ["robot"]
        center = { x = 5, y = 5 }
        radius = 1
        [scenarios.trip]
        goals = ["dock"]
    "#;
    let at = |frame, x| json!({"transforms": [{"x": x, "y": 5, "child_frame_id": frame}]}).to_string();
    let result =
        check(spec, &log(&[("/tf", &at("base", 0)), ("/tf", &at("arm", 5)), ("/tf", &at("base", 5))]));
    let dock = &result["runs"][0]["scenarios"]["trip"]["goals"]["dock"];
    assert_eq!((&dock["state"], &dock["end"]), (&json!("completed"), &json!(2.0)));
}

#[test]
fn only_the_robot_whose_names_change_is_warned_of() {
    let named = |name| json!({"name": [name], "q": [1]}).to_string();
    let log =
        log(&[("r/a", &named("a1")), ("r/b", &named("b1")), ("r/a", &named("a1")), ("r/b", &named("b2"))]);
    let result = check("[entities.r]\ntopic = 'r.{id}'\n[properties]\np = 'G(r.q[0] < 2)'", &log);
    assert_eq!(result["runs"][0]["warnings"], json!([]));
    assert!(result["runs"][1]["warnings"][0].as_str().unwrap().contains("has been `b1`, `b2`"), "{result}");
}

#[test]
fn a_robot_loses_only_the_elements_that_it_had() {
    let spec = r#"
        entities.r.topic = "r.{id}"
        goals.settles = { type = "change", entity = "r", for_duration = 100 }
        goals.on = { type = "condition", when = "r.on", tag = "stay" }
        scenarios.s = { goals = ["on"], anti_goals = ["settles"] }
    "#;
    let (short, long) = (r#"{"on": true, "q": [1]}"#, r#"{"on": true, "q": [1, 2]}"#);
    let result = check(spec, &log(&[("r/a", long), ("r/b", short), ("r/a", short), ("r/b", short)]));
    assert_eq!([0, 1].map(|run| &result["runs"][run]["verdict"]), ["inconclusive", "satisfied"]);
}

#[test]
fn an_encoding_that_a_log_overrules_gets_a_warning() {
    let spec = "[entities.a]\npayload = 'cbor'\n[properties]\np = 'G(a.value == 5)'";
    let result = check(spec, &log(&[("a", "5")]));
    assert_eq!(result["verdict"], "satisfied");
    assert!(result["runs"][0]["warnings"].to_string().contains("`payload` does not apply"), "{result}");
}

#[test]
fn lists_are_read_live_as_from_the_recording() {
    let spec = r#"
        [brokers.pipe]
        url = "stdin:"
        [entities.arm]
        topic = "arm"
        [live]
        time = "t"
        [properties]
        elbow = 'G(arm.q["elbow"] < 1)'
        all = "G(max(arm.q[*]) < 9)"
    "#;
    let scratch = Scratch::with(&[("spec.toml", spec)]);
    let mut run = Watching::start(&scratch, &["--record", "rec"]);
    run.say("arm", r#"{"t": 0, "q": [5, 0], "name": ["hip", "elbow"]}"#);
    run.say("arm", r#"{"t": 1, "q": [5, nan], "name": ["hip", "knee"]}"#);
    run.say("arm", r#"{"t": 2, "q": [2, 0], "name": ["elbow", "hip"]}"#);
    run.end_input();
    let (result, _) = run.result();
    assert_eq!(verdicts(&result), json!({"elbow": ["violated", 2.0], "all": ["inconclusive", null]}));
    assert_replays(&scratch, "rec", &result);
}

#[test]
#[ignore = "needs mosquitto"]
#[cfg(all(unix, feature = "redis", feature = "mqtt", feature = "amqp"))]
fn each_entity_on_a_broker_has_its_own_encoding() {
    use tracegate_sources::{Broker, Publisher};

    use crate::brokers::private::{Kind, Private};

    let broker = Private::start(Kind::Mqtt);
    let spec = r#"
        [entities]
        lamp = { topic = "lamp" }
        left = { topic = "left", payload = "cbor" }
        right = { topic = "right", payload = "msgpack" }
        [properties]
        lit = 'G(lamp.value == "on")'
        left = "G(min(left.q[*]) == -2)"
        right = "G(right.x < 0)"
    "#;
    let scratch = Scratch::with(&[("spec.toml", &format!("brokers.lab.url = '{}'\n{spec}", broker.url()))]);
    let mut run = Watching::start(&scratch, &["--record", "rec"]);
    let publisher = Publisher::connect(&Broker::new("lab", &broker.url()).unwrap()).unwrap();
    let messages: [(_, &[u8]); 3] =
        [("lamp", b"on"), ("left", b"\xa1\x61q\x82\x05\x21"), ("right", b"\x81\xa1x\x07")];
    for (topic, payload) in messages {
        publisher.send(topic, payload.into()).unwrap();
    }
    publisher.finish().unwrap();
    run.wait_for("violation");
    run.signal("INT");
    let (result, _) = run.result();
    let judged = verdicts(&result);
    assert_eq!(["lit", "left", "right"].map(|name| &judged[name][0]), ["satisfied", "satisfied", "violated"]);
    assert_eq!(result["dropped"], 0);
    assert_replays(&scratch, "rec", &result);
}
