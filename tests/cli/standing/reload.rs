//! SIGHUP.

use serde_json::json;

use super::{MISSION, RESUME, moves, scratch, spec, suspend, told};
use crate::watching::{Watching, assert_replays};

#[test]
fn a_new_threshold_is_judged_from_the_recording_and_puts_the_alerts_right() {
    let scratch = scratch(MISSION);
    let mut run = Watching::start(&scratch, &RESUME);
    moves(&mut run, "a", 1.5, 5.0);
    moves(&mut run, "b", 3.0, 0.0);
    run.wait_for("violation");
    for (limit, violated) in [(1, 2), (5, 0)] {
        scratch.write("spec.toml", spec(&MISSION.replace("limit = 2", &format!("limit = {limit}"))));
        run.signal("HUP");
        assert_eq!(run.wait_for("reloaded")["standings"][0]["violated"], violated);
    }
    moves(&mut run, "b", 6.0, 0.0);
    let (result, _) = suspend(&mut run);
    assert_eq!(told(&run.events, "a")[3..], ["violation speed", "withdrawn speed"]);
    let of_speed = Vec::from_iter(told(&run.events, "b").into_iter().filter(|it| it.ends_with("speed")));
    assert_eq!(of_speed, ["violation speed", "withdrawn speed", "violation speed"]);
    assert_eq!(result["runs"][0]["params"]["limit"], 5.0);
    assert_replays(&scratch, "rec", &result);
}

#[test]
fn a_spec_with_an_error_is_reported_and_the_old_one_goes_on() {
    let scratch = scratch(MISSION);
    let mut run = Watching::start(&scratch, &RESUME);
    let secret = "[brokers.pipe]\nurl = 'mqtt://me:s3cret@127.0.0.1:1'";
    for (text, cause) in [
        (spec(&MISSION.replace("< $limit", "< <")), "spec.toml"),
        (spec(MISSION).replace("[brokers.pipe]\nurl = 'stdin:'", secret), "takes a restart"),
        (format!("{secret} oops"), "spec.toml"),
    ] {
        scratch.write("spec.toml", text);
        run.signal("HUP");
        let warning = run.wait_for("warning");
        let message = warning["message"].as_str().unwrap();
        assert!(
            message.contains("not reloaded") && message.contains(cause) && !message.contains("s3cret"),
            "{message}"
        );
    }
    moves(&mut run, "a", 3.0, 0.0);
    assert_eq!(run.wait_for("violation")["name"], "speed");
}

#[test]
fn no_message_is_lost_or_announced_twice_while_specs_change() {
    let scratch = scratch(MISSION);
    let mut run = Watching::start(&scratch, &RESUME);
    for round in 0..6 {
        let extra = format!("[properties]\nextra{round} = 'G(robot.x < {round})'");
        scratch.write("next.toml", spec(&MISSION.replace("[properties]", &extra)));
        std::fs::rename(scratch.path("next.toml"), scratch.path("spec.toml")).unwrap();
        run.signal("HUP");
        (0..500).for_each(|step| moves(&mut run, "a", f64::from(step % 2 * 3), 0.0));
        run.wait_for("reloaded");
    }
    let (result, _) = suspend(&mut run);
    let announced = told(&run.events, "a").iter().filter(|it| *it == "violation speed").count();
    assert_eq!(
        json!([result["messages"], result["runs"][0]["properties"]["speed"]["violation_count"], announced]),
        json!([3000, 1500, 1500])
    );
    assert_replays(&scratch, "rec", &result);
}
