//! Live fleets whose keys fall silent.

use serde_json::json;

use crate::support::Scratch;
use crate::watching::{Watching, assert_replays};

const SPEC: &str = "
brokers.pipe.url = 'stdin:'
entities.robot.topic = 'robots.{id}'
properties.slows = 'G(robot.d > 5 -> F[0,400ms](robot.v < 0.5))'
goals.parks = { type = 'condition', when = 'robot.v < 0.5', for_duration = '900ms', max_duration = '1200ms' }
";

#[test]
fn a_silent_key_is_told_of_when_its_time_runs_out_and_its_recording_agrees() {
    let scratch = Scratch::with(&[("spec.toml", SPEC)]);
    let mut run = Watching::start(&scratch, &["--record", "rec", "--workers", "2"]);
    run.say("robots.calm", r#"{"d": 9, "v": 0}"#);
    run.say("robots.rash", r#"{"d": 9, "v": 2}"#);
    let violation = run.wait_for("violation");
    assert_eq!((&violation["key"], &violation["time"]), (&json!("rash"), &json!(0.0)));
    while run.events.iter().filter(|event| event["event"] == "scenario").count() < 2 {
        run.wait_for("scenario");
    }
    for (key, ending) in [("calm", json!(["completed", 0.9])), ("rash", json!(["failed", 1.2]))] {
        let last = run.events.iter().rfind(|event| event["event"] == "goal" && event["key"] == key).unwrap();
        assert_eq!(json!([last["state"], last["time"]]), ending);
    }
    run.end_input();
    let (result, status) = run.result();
    assert_eq!(status, 1);
    assert_replays(&scratch, "rec", &result);
}
