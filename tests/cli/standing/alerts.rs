//! The events that an alert can be made of.

use serde_json::{Value, json};

use super::{MISSION, RESUME, moves, scratch, suspend, told};
use crate::watching::{Watching, assert_replays};

#[test]
fn a_violation_says_when_and_why_and_is_cleared_only_by_a_good_value() {
    let rest = "[live]\ntime = 't'\n[properties]\nspeed = 'G(robot.speed < 2)'\nbrakes = 'G(robot.near -> G[0,5] robot.speed < 1)'\n";
    let mut run = Watching::start(&scratch(rest), &[]);
    for (second, speed, near) in [
        (0, "0", false),
        (1, "0", true),
        (2, "2.5", false),
        (3, "NaN", false),
        (4, "0", false),
        (5, "0", false),
    ] {
        run.say(
            "lab.a",
            &format!(r#"{{"t": {}, "speed": {speed}, "near": {near}}}"#, 1_700_000_000 + second),
        );
    }
    let cleared = run.wait_for("cleared");
    suspend(&mut run);
    let violation =
        |name| run.events.iter().find(|it| it["event"] == "violation" && it["name"] == name).unwrap();
    assert_eq!(
        *violation("speed"),
        json!({
            "event": "violation", "name": "speed", "time": 2.0, "key": "a", "at": "2023-11-14T22:13:22.000Z",
            "values": {"robot.speed": 2.5}, "robustness": -0.5, "explanation": "at 2 s, `robot.speed` = 2.5, wanted `< 2`",
            "severity": "error",
        })
    );
    // It is certain before its window has closed.
    assert_eq!(
        json!([violation("brakes")["time"], violation("brakes")["values"]]),
        json!([1.0, {"robot.speed": 2.5}])
    );
    let of_speed = run.events.iter().filter(|it| it["event"] == "cleared" && it["name"] == "speed");
    assert_eq!(
        of_speed.map(|it| json!([it["since"], it["time"]])).collect::<Value>(),
        json!([[2.0, 4.0]]),
        "{cleared}"
    );
}

#[test]
fn silence_is_told_once_across_a_restart_and_an_expected_id_is_named() {
    let scratch = scratch(
        "[entities.gate]\ntopic = 'gate'\n[live]\nsilent_after = '300ms'\nexpect = ['a', 'lost']\n[properties]\nspeed = 'G(robot.speed < 2)'\n",
    );
    let mut run = Watching::start(&scratch, &RESUME);
    moves(&mut run, "a", 1.0, 0.0);
    while told(&run.events, "lost").is_empty()
        || told(&run.events, "a").last().is_none_or(|it| it != "silent")
    {
        run.wait_for("silent");
    }
    let (result, status) = suspend(&mut run);
    assert!(
        run.events
            .iter()
            .any(|it| it["event"] == "silent" && it["entity"] == "gate" && it["since"].is_null())
    );
    let lost = &result["runs"][1];
    assert_eq!(
        json!([status, result["runs"][0]["verdict"], lost["key"], lost["verdict"]]),
        json!([3, "satisfied", "lost", "inconclusive"])
    );
    assert_replays(&scratch, "rec", &result);
    let checked = scratch.run(&["check", "-s", "spec.toml", "rec", "--html", "page.html"]);
    assert!(checked.status == 3 && checked.stdout.contains("never heard"), "{checked:?}");

    let mut run = Watching::start(&scratch, &RESUME);
    moves(&mut run, "a", 1.0, 0.0);
    run.wait_for("silent");
    assert_eq!(
        (told(&run.events, "a"), told(&run.events, "lost")),
        (vec!["heard".into(), "silent".into()], vec![])
    );
}

#[test]
fn an_id_that_has_gone_is_closed_and_has_a_new_trace_if_it_returns() {
    for (clock, flags) in [
        ("", &RESUME[..2]),
        ("", &RESUME),
        ("time = 't'", &RESUME),
        ("time = 't'\nclock = 'shared'", &RESUME[..2]),
    ] {
        let scratch = scratch(&format!("{MISSION}[live]\nforget_after = '500ms'\n{clock}\n"));
        let (mut run, mut second) = (Watching::start(&scratch, flags), 0);
        let mut say = |run: &mut Watching, id: &str, speed: u32| {
            second += 1;
            run.say(&format!("lab.{id}"), &json!({"t": second, "speed": speed, "x": 0}).to_string());
        };
        say(&mut run, "a", 1);
        say(&mut run, "a", 1);
        // `b` moves to the place of `a`, with messages that are not yet final.
        for _ in 0..20 {
            say(&mut run, "b", 1);
            std::thread::sleep(std::time::Duration::from_millis(40));
        }
        assert_eq!(run.wait_for("forgotten")["key"], "a");
        say(&mut run, "a", 3);
        say(&mut run, "b", 4);
        let (result, _) = suspend(&mut run);
        let runs = result["runs"].as_array().unwrap();
        let of = |id| {
            runs.iter()
                .filter(move |run| run["key"] == id)
                .map(|run| &run["properties"]["speed"]["robustness"]["upper"])
        };
        assert_eq!(
            json!([Vec::from_iter(of("a")), of("b").next_back()]),
            json!([[1.0, -1.0], -2.0]),
            "{clock}"
        );
        assert_eq!(runs[0]["scenarios"]["mission"]["verdict"], "violated");
        assert!(told(&run.events, "a").contains(&"scenario mission violated".into()));
        assert_replays(&scratch, "rec", &result);
    }
}

#[test]
fn a_command_gets_each_event_as_it_is_and_holds_nothing_up() {
    let scratch = scratch(MISSION);
    let command = "until [ -e go ]; do sleep 0.02; done; cat >> events.jsonl; echo this is no event";
    let mut run = Watching::start(&scratch, &["--on-event", command]);
    moves(&mut run, "$(touch ran)`touch ran`';touch ran;'", 3.0, 0.0);
    run.wait_for("violation");
    assert!(!scratch.path("events.jsonl").exists());
    scratch.write("go", "");
    suspend(&mut run);
    let given = std::fs::read_to_string(scratch.path("events.jsonl")).unwrap();
    assert_eq!(
        Vec::from_iter(given.lines().map(|line| serde_json::from_str::<Value>(line).unwrap())),
        run.events
    );
    assert!(!scratch.path("ran").exists());

    let ran = scratch.run(&["watch", "-s", "spec.toml", "--on-event", "exit 7"]);
    assert!(ran.status == 3 && ran.stderr.contains("--on-event failed"), "{ran:?}");
}
