//! Connections that stall without closing.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use super::private::{Kind, Private};
use super::{publish, scratch, stop};
use crate::watching::{Watching, assert_replays};

/// `alarm` is violated by the last message that gets through. The other two would pass within the
/// time that it takes to notice a stall.
const SPEC: &str = "
[entities.gate]
topic = 'lab.gate'
broker = 'lab'
[properties]
alarm = 'G(gate.level < 1)'
calm = 'G[0,1](gate.level < 2)'
[goals.heard]
type = 'condition'
when = 'gate.level > 0'
[goals.dry]
type = 'condition'
when = 'gate.level > 2'
tag = 'avoid'
max_duration = 1
[scenarios.watch]
run = 'sequential'
goals = ['heard', 'dry']
[settings]
start_grace = '1h'
";

const LAST_WORDS: &str = r#"{"level": 1, "note": "last words"}"#;

/// The URL of a proxy for one connection. Once it has passed on [`LAST_WORDS`] it forwards nothing.
fn stalling(broker: &Private) -> String {
    let (door, port) = (TcpListener::bind("127.0.0.1:0").unwrap(), broker.ports[0]);
    let url = broker.url_with("", door.local_addr().unwrap().port());
    std::thread::spawn(move || {
        let ends = [door.accept().unwrap().0, TcpStream::connect(("127.0.0.1", port)).unwrap()];
        let has_stalled = Arc::new(AtomicBool::new(false));
        for (from, to) in [(0, 1), (1, 0)] {
            let [mut from, mut to] = [from, to].map(|end| ends[end].try_clone().unwrap());
            let (has_stalled, mut bytes, mut seen) = (has_stalled.clone(), [0; 4096], Vec::new());
            std::thread::spawn(move || {
                while let Ok(length @ 1..) = from.read(&mut bytes) {
                    if !has_stalled.load(SeqCst) {
                        seen.extend(&bytes[..length]);
                        has_stalled.fetch_or(String::from_utf8_lossy(&seen).contains(LAST_WORDS), SeqCst);
                        let _ = to.write_all(&bytes[..length]);
                    }
                }
            });
        }
    });
    url
}

pub(super) fn dates_a_stall_from_when_the_broker_was_last_heard(broker: &Private) {
    for is_noticed_in_time in [true, false] {
        let scratch = scratch(&stalling(broker), SPEC);
        let mut run = Watching::start(&scratch, &["--record", "rec"]);
        publish(broker, &[("lab.gate", LAST_WORDS)]);
        run.wait_for("violation");
        assert!(run.events.iter().all(|event| event["event"] != "outage"));
        if is_noticed_in_time {
            run.wait_for("outage");
        }
        run.signal("INT");
        let (result, _) = run.result();
        let (properties, scenario) =
            (&result["runs"][0]["properties"], &result["runs"][0]["scenarios"]["watch"]);
        let verdicts =
            json!([properties["alarm"]["verdict"], properties["calm"]["verdict"], scenario["verdict"]]);
        assert_eq!(verdicts, json!(["violated", "inconclusive", "inconclusive"]), "{result}");
        assert!(run.events.iter().all(|event| event["verdict"] != "satisfied"), "{:?}", run.events);
        assert_replays(&scratch, "rec", &result);
    }
}

#[test]
#[ignore = "needs redis-server and mosquitto"]
fn another_brokers_messages_carry_no_pass_across_a_stall() {
    let (lab, hall) = (Private::start(Kind::Mqtt), Private::start(Kind::Redis));
    let rest = format!(
        "[brokers.hall]\nurl = '{}'\n[entities.door]\ntopic = 'lab.door'\nbroker = 'hall'\n{}",
        hall.url(),
        SPEC.replace("[properties]", "[properties]\nshut = 'G(door.value < 1)'")
    );
    let scratch = scratch(&stalling(&lab), &rest);
    let mut run = Watching::start(&scratch, &["--record", "rec"]);
    publish(&lab, &[("lab.gate", LAST_WORDS)]);
    run.wait_for("violation");
    std::thread::sleep(std::time::Duration::from_millis(1500));
    publish(&hall, &[("lab.door", "0")]);
    let (result, _) = stop(run);
    let (properties, scenario) = (&result["runs"][0]["properties"], &result["runs"][0]["scenarios"]["watch"]);
    let verdicts = json!([properties["shut"]["verdict"], properties["calm"]["verdict"], scenario["verdict"]]);
    assert_eq!(verdicts, json!(["satisfied", "inconclusive", "inconclusive"]), "{result}");
    assert_replays(&scratch, "rec", &result);
}
