//! A closure's signal in a live run.

use tracegate::live::{Event, WatchOptions, watch};
use tracegate::{Input, Options, Spec, Verdict};

use super::private::Private;
use super::{heard, listen, publish};

const SPEC: &str = "
[entities.dock]
topic = 'lab.dock'
payload = 'msgpack'
[entities.robot]
topic = 'lab.robot'
[goals.carries]
type = 'condition'
when = 'has_r1'
[goals.drops]
type = 'condition'
when = 'dock.value == 1'
[scenarios.trial]
goals = ['carries']
anti_goals = ['drops']
pass_score = 0
[live]
events_topic = 'monitor.computed'
";

pub(super) fn gives_a_closure_one_result_live_and_on_the_recording(broker: &Private) {
    let spec = Spec::from_toml(&format!("brokers.lab.url = '{}'\n{SPEC}", broker.url())).unwrap();
    let spec = spec.with_computed("has_r1", ["robot", "dock"], |now| {
        let slot = now.get("dock", "value")?.as_number()? as usize;
        Some(now.get("robot", "load")?.as_list()?.get(slot)?.as_text()? == "r1")
    });
    let (directory, events) = (tempfile::tempdir().unwrap(), listen(broker, "monitor.computed"));
    let mut options = WatchOptions::default();
    options.record = Some(directory.path().into());
    options.duration = Some(tracegate::Time::from_secs(60));
    let run = watch(&spec, &options).unwrap();
    let load = |names| format!(r#"{{"load": {names}}}"#);
    publish(broker, &[("lab.dock", "\x01"), ("lab.robot", &load(r#"["r1", "r2"]"#))]);
    publish(broker, &[("lab.robot", &load(r#"["r2", "r1"]"#)), ("lab.robot", &load(r#"["r2", "r3"]"#))]);
    let Some(Ok(Event::Result(outcome))) = run.last() else { panic!("a run ends with its result") };

    let live = outcome.report.unwrap();
    assert_eq!(live.verdict(), Verdict::Satisfied);
    let stored = tracegate::check(&spec, &[Input::file(directory.path())], &Options::default()).unwrap();
    assert_eq!(stored.digest(), live.digest());

    let events = heard(events);
    assert_eq!(events[0]["data"]["goals"][0]["entities"], serde_json::json!(["dock", "robot"]));
    let announced = events.iter().filter(|event| event["type"] == "goal_state");
    assert_eq!(Vec::from_iter(announced.map(|event| &event["data"]["goal_name"])), ["carries"; 2]);
}
