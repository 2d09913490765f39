use std::fs;

use serde_json::Value as Json;
use tracegate_vocabulary::TimeUnit;
use tracegate_vocabulary::{AtEnd, Time, UntilMode};

use super::{VERSION_1, compile, meaning};
use crate::program::{ClockTime, GoalKind, Length, Literal, Quantity, Value};
use crate::{Settings, Spec};

#[test]
fn version_1_stays_readable() {
    let spec = Spec::from_toml(VERSION_1).unwrap();
    let program = spec.compile().unwrap();
    assert_eq!(program.warnings, [""; 0]);
    assert_eq!((program.properties.len(), program.goals.len(), program.scenarios.len()), (2, 16, 2));
    assert_eq!(program.point(), [1.5, 0.5]);
    assert_eq!(program.settings.stale_after, Some(2_000_000_000));
    assert_eq!(program.prefixes, ["robot"]);

    let options = spec.trace_options().unwrap();
    assert_eq!(
        (options.time_unit, options.delimiter, options.sort),
        (Some(TimeUnit::Millis), Some(b';'), true)
    );
    assert_eq!(options.long, Some(("name".into(), "value".into())));
    assert_eq!(spec.sweep().unwrap(), [("limit".into(), "1:2:0.01".into()), ("wait".into(), "0.5,1".into())]);
    assert_eq!(spec.brokers().unwrap()[0].1, "mqtt://monitor:${MQTT_PASSWORD}@localhost:1883");
    assert_eq!(spec.entities().unwrap()[0].topic.as_deref(), Some("robot_1.pose"));
    assert_eq!(spec.live().unwrap().lateness, Some(Time::from_millis(200)));
}

#[test]
fn files_mean_the_same_however_they_are_saved() {
    let directory = tempfile::tempdir().unwrap();
    let json = serde_json::to_string(&toml::from_str::<Json>(VERSION_1).unwrap()).unwrap();
    let utf16 = format!("\u{feff}{VERSION_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("windows.toml", format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n")).into_bytes()),
        ("wide.toml", utf16),
        ("capitals.toml", VERSION_1.replace("\"exactly_x\"", "\"EXACTLY_X\"").into_bytes()),
        ("spec.JSON", json.into_bytes()),
    ] {
        let path = directory.path().join(name);
        fs::write(&path, bytes).unwrap();
        let spec = Spec::from_file(path).unwrap();
        assert_eq!(meaning(&spec.compile().unwrap()), meaning(&compile(VERSION_1)), "{name}");
        assert_eq!(spec.merge().unwrap(), [("pos".into(), directory.path().join("position.csv"))]);
    }
}

#[test]
fn algorithms_may_have_goalees_names() {
    let with = |algorithm: &str| {
        let x = if algorithm.to_lowercase().starts_with("exactly") { ", x = 1" } else { "" };
        meaning(&compile(&format!(
            "goals.c = {{ type = 'condition', when = 'on' }}
             goals.g = {{ type = 'complex', goals = ['c'], algorithm = '{algorithm}'{x} }}"
        )))
    };
    for (theirs, ours) in [
        ("ALL_ACCOMPLISHED", "all"),
        ("ALL_ACCOMPLISHED_ORDERED", "all_ordered"),
        ("NONE_ACCOMPLISHED", "none"),
        ("AT_LEAST_ONE_ACCOMPLISHED", "at_least_one"),
        ("EXACTLY_X_ACCOMPLISHED", "exactly_x"),
        ("exactly_x_accomplished_ordered", "exactly_x_ordered"),
    ] {
        assert_eq!(with(theirs), with(ours), "{theirs}");
        assert_eq!(with(theirs) == with("all"), ours == "all", "{theirs}");
    }
}

#[test]
fn flags_win_over_a_property_which_wins_over_the_spec() {
    let mut spec = Spec::from_toml(
        "settings = { at_end = 'hold', stale_after = 1, start_grace = 5, init = { a.x = 1, m = 7, on = 'TRUE' } }
         properties.p = { formula = 'G(a.x > 0 && m == \"7\" && on)', stale_after = 2, until = 'exclusive' }",
    )
    .unwrap();
    let init = [("a.x".into(), "-3".into())].into();
    spec.override_settings(&Settings { until: Some(UntilMode::Inclusive), init, ..Settings::default() });
    let program = spec.compile().unwrap();
    let settings = &program.properties[0].settings;
    assert_eq!((settings.at_end, settings.until), (AtEnd::Hold, UntilMode::Inclusive));
    assert_eq!(
        [settings.stale_after, program.settings.stale_after],
        [2_000_000_000, 1_000_000_000].map(Some)
    );
    let init: Vec<_> = settings.init.values().cloned().collect();
    assert_eq!(init, [Value::Number(Literal(-3.0)), Value::Text("7".into()), Value::Boolean(true)]);
}

#[test]
fn a_parameter_keeps_its_type() {
    let with = |name, text| {
        let mut spec =
            Spec::from_toml("params = { c = 1, m = 'a' }\nproperties.p = 'x > $c && s == $m'").unwrap();
        spec.set_param(name, text);
        spec.compile().map(|program| program.show(program.properties[0].formula, &program.point()))
    };
    assert_eq!(with("c", "250ms").unwrap(), "x > 0.25 && s == \"a\"");
    assert_eq!(with("m", "007").unwrap(), "x > 1 && s == \"007\"");
    assert!(with("c", "1,5").unwrap_err().to_string().contains("cannot be `1,5`"));
    assert!(with("c", "NaN").is_err());
    assert!(with("C", "2").unwrap_err().to_string().contains("did you mean `c`?"));
}

#[test]
fn a_formula_replaces_what_is_judged_and_keeps_the_rest() {
    let program = Spec::from_toml(VERSION_1).unwrap().with_formula("G(speed < $limit)").compile().unwrap();
    let signals: Vec<_> = program.signals.iter().map(|signal| &signal.name).collect();
    assert_eq!(signals, ["robot.position.x", "robot.position.y"]);
    assert_eq!((&*program.properties[0].name, program.properties.len()), ("formula", 1));
    assert_eq!((program.scenarios.len(), program.entities.len()), (0, 2));
    assert_eq!(program.properties[0].settings.stale_after, Some(2_000_000_000));
}

#[test]
fn goals_alone_form_one_scenario_without_their_children() {
    let program = compile(
        "goals.twice = { type = 'repeat', goal = 'a', times = 1000000 }
         goals.a = { type = 'condition', when = 'x', max_duration = 1700000000.123456789 }
         goals.b = { type = 'condition', when = 'y' }",
    );
    let scenario = &program.scenarios[0];
    let goals: Vec<_> =
        scenario.goals.iter().map(|&(goal, weight)| (&*program.goals[goal.0].name, weight)).collect();
    assert_eq!(goals, [("twice", Quantity::Fixed(0.5)), ("b", Quantity::Fixed(0.5))]);
    assert_eq!(scenario.name, "default");
    assert_eq!(program.goals[0].max_duration, Length::Nanos(1_700_000_000_123_456_789));
}

#[test]
fn warns_of_what_has_no_effect() {
    let program = compile(
        "settings.init.sped = 0
         properties = { now = 'speed > 0', past = 'H(speed > 0)', fine = 'G(speed > 0)' }
         goals = { a = { type = 'condition', when = 'x' }, spare = { type = 'condition', when = 'y' } }
         scenarios.s.goals = ['a']",
    );
    let expected =
        ["`spare` is in no scenario", "did you mean `speed`?", "`now` has no temporal", "`past` looks only"];
    assert_eq!(program.warnings.len(), expected.len(), "{:?}", program.warnings);
    for (warning, expected) in program.warnings.iter().zip(expected) {
        assert!(warning.contains(expected), "{warning}");
    }
    assert!(program.signals.iter().all(|signal| signal.name != "y"));
}

#[test]
fn clock_times_take_their_zone() {
    let by = |keys: &str| match &compile(&format!("goals.g = {{ type = 'deadline', when = 'x', {keys} }}"))
        .goals[0]
        .kind
    {
        GoalKind::Deadline { by: ClockTime::At(instant), .. } => instant.to_string(),
        GoalKind::Deadline { by: ClockTime::OfDay(time, _), .. } => time.to_string(),
        other => panic!("{other:?}"),
    };
    assert_eq!(by("by = '2025-06-01T14:30:00+02:00', zone = '-05:00'"), "2025-06-01T12:30:00Z");
    assert_eq!(by("by = 2025-06-01 14:30:00, zone = '-05:00'"), "2025-06-01T19:30:00Z");
    assert_eq!(by("by = '9:05', zone = 'UTC'"), "09:05:00");
    assert_eq!(by("by = 17:30:01.5"), "17:30:01.5");
}

#[test]
fn a_point_of_a_sweep_keeps_the_rules_of_goals() {
    let program = compile(
        "params = { r = 1, n = 1 }
         goals.c = { type = 'circle', entities = ['a'], center = { x = 0, y = 0 }, radius = '$r' }
         goals.g = { type = 'complex', goals = ['c'], algorithm = 'exactly_x', x = '$n' }",
    );
    assert_eq!(program.validate(&[0.0, 0.0]), Ok(()));
    let negative = "the parameter `r`, as `goals.c.radius`, is -1, and cannot be negative";
    assert_eq!(program.validate(&[-1.0, 1.0]).unwrap_err(), negative);
    for n in [2.0, 0.5] {
        assert!(program.validate(&[1.0, n]).unwrap_err().contains("whole number from 0 to 1"));
    }
}

/// Whether a schema has a place for every key in a document.
fn covers(schema: &Json, document: &Json) -> bool {
    if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return choices.iter().any(|choice| covers(choice, document));
    }
    let required = |key: &Json| document.get(key.as_str().unwrap()).is_some();
    let of_key = |key: &String| schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
    match document {
        _ if schema == false => false,
        Json::Object(table) => {
            schema["required"].as_array().into_iter().flatten().all(required)
                && schema["type"] == "object"
                && table.iter().all(|(key, value)| covers(of_key(key), value))
        }
        Json::Array(list) => {
            schema["type"] == "array" && list.iter().all(|item| covers(&schema["items"], item))
        }
        scalar => {
            schema.get("const").is_none_or(|only| only == scalar)
                && schema["enum"].as_array().is_none_or(|words| words.contains(scalar))
        }
    }
}

#[test]
fn the_schema_describes_version_1() {
    let schema = serde_json::from_str(&Spec::schema()).unwrap();
    assert!(covers(&schema, &toml::from_str(VERSION_1).unwrap()));
    assert!(!covers(&schema, &toml::from_str(&VERSION_1.replace("times =", "radius =")).unwrap()));
}

#[test]
fn reading_flags_win_over_keys_whose_paths_are_relative_to_the_spec() {
    use tracegate_vocabulary::{Encoding, Options, Ties};

    let directory = tempfile::tempdir().unwrap();
    let text = "trace = { time_zone = 'Asia/Tokyo', ties = 'last', join = true, missing = ['--', -999], \
                          max_dropout = '250ms', msg_path = 'msg', include_late = true }
                entities.robot.payload = 'cbor'
                live = { time = 'stamp', max_jump = '1min', clock = 'shared' }";
    fs::write(directory.path().join("spec.toml"), text).unwrap();
    let spec = Spec::from_file(directory.path().join("spec.toml")).unwrap();
    let (keys, live) = (spec.trace_options().unwrap(), spec.live().unwrap());
    assert_eq!((keys.time_zone.as_deref(), keys.ties), (Some("Asia/Tokyo"), Some(Ties::Last)));
    assert_eq!(
        (keys.missing, keys.msg_path),
        (vec!["--".into(), "-999".into()], vec![directory.path().join("msg")])
    );
    assert_eq!((keys.join, keys.include_late, keys.max_dropout.unwrap().as_millis()), (true, true, 250));
    assert_eq!((keys.time, keys.live_time), (None, Some("stamp".into())));
    assert_eq!((live.max_jump, live.shares_clock), (Some(Time::from_secs(60)), true));
    assert_eq!(spec.entities().unwrap()[0].payload, Encoding::Cbor);

    let mut flags = Options::default();
    (flags.time, flags.missing) = (Some("t".into()), vec!["?".into()]);
    let all = spec.with_ties(Some(Ties::Each)).reading(&flags).unwrap();
    assert_eq!((all.ties, all.missing, all.live_time), (Some(Ties::Each), flags.missing, None));
}
