use std::fs;

use super::{compile, error};
use crate::Spec;

#[test]
fn every_problem_comes_at_once_with_its_line() {
    let lines = [
        ("[entities.robot]", ""),
        ("[goals]", ""),
        ("a = { type = 'complex', goals = ['missing'] }", "unknown goal `missing`"),
        ("b = { type = 'change', entity = 'robto' }", "did you mean `robot`?"),
        ("c = { type = 'repeat', goal = 'c', times = 2 }", "`c` contains itself"),
        ("d = { type = 'condition', when = 'F[0,1] x' }", "future operator"),
        ("e = { type = 'circle', entities = ['robot'], center = { x = 0, y = 0 }, radius = -1 }", "negative"),
        ("f = { type = 'condition', when = 'x', max_duration = '-3s' }", "negative"),
        (
            "g = { type = 'stream', signal = 'x', values = [1, 2], strategy = 'exactly_x', x = 3 }",
            "from 0 to 2",
        ),
        ("h = { type = 'condition', when = 'x', radius = 1 }", "unknown key `radius`"),
        ("i = { type = 'condition', wen = 'x' }", "did you mean `when`?"),
        ("[scenarios.s]", ""),
        ("goals = ['a', 'b']", ""),
        ("weights = [1]", "has a length of 1, and `goals` of 2"),
    ];
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("s.toml");
    fs::write(&path, lines.map(|(line, _)| line).join("\n")).unwrap();
    let error = Spec::from_file(path).unwrap().check().unwrap_err().to_string();
    let expected: Vec<_> = (1..).zip(lines).filter(|(_, (_, cause))| !cause.is_empty()).collect();
    let found: Vec<_> = error.split("\n\n").collect();
    assert_eq!(found.len(), expected.len(), "{error}");
    for (problem, (line, (_, cause))) in found.into_iter().zip(expected) {
        assert!(problem.contains(&format!("s.toml:{line}:")) && problem.contains(cause), "{problem}");
    }
}

#[test]
fn a_goal_is_refused_with_the_cause() {
    for (keys, cause) in [
        ("when = 'x'", "needs the key `type`"),
        ("type = 'circel'", "did you mean `circle`?"),
        ("type = 'condition'", "needs the key `when`"),
        ("type = 'condition', when = 3", "must be a formula in quotes, not a number"),
        ("type = 'condition', when = 'x', tag = 'leave'", "the choices are `enter`"),
        ("type = 'condition', when = 'x', for_duration = '$d'", "unknown parameter `d`"),
        ("type = 'stl', formula = 'H[0,1] F x'", "no upper bound"),
        ("type = 'latency', trigger = 'x', response = 'x U[0,1] y', max_latency = 1", "future operator"),
        ("type = 'stream', signal = 'x', values = []", "is empty"),
        ("type = 'stream', signal = 'x', values = [1, 'a']", "both as text and as a number"),
        ("type = 'stream', signal = 'x', values = [1], x = 1", "belongs to `exactly_x`"),
        ("type = 'complex', goals = ['other'], algorithm = 'exactly_x'", "needs the key `x`"),
        ("type = 'repeat', goal = 'other', times = 0", "from 1 to"),
        ("type = 'repeat', goal = 'other', times = 2, fresh = true", "needs a goal with a condition"),
        ("type = 'position', entity = 'a', position = {}", "needs one of `x`, `y`, `z`"),
        ("type = 'position', entity = 'a', position = { x = nan }", "not a number"),
        ("type = 'position', entity = 'a', position = { x = inf }", "must be finite"),
        ("type = 'moving_circle', entities = ['a'], follow = 'a', radius = 1", "besides the one"),
        ("type = 'rate', entity = 'a', interval = 1, tolerance = 0, jitter = 0, window = 2", "from 3 to"),
        ("type = 'deadline', when = 'x', by = '25:00'", "not a clock time"),
        ("type = 'deadline', when = 'x', by = '12:00+02:00'", "not a clock time"),
        ("type = 'deadline', when = 'x', by = '9999-01-01T00:00:00Z'", "not a clock time"),
        ("type = 'deadline', when = 'x', after = '23:00', by = '01:00'", "earlier than `after`"),
        ("type = 'deadline', when = 'x', by = '12:00', zone = 'Nowhere'", "unknown time zone"),
    ] {
        let error =
            error(&format!("goals.other = {{ type = 'change', entity = 'a' }}\ngoals.g = {{ {keys} }}"));
        assert!(error.contains(cause) && error.contains("\n2 | "), "{keys}\n{error}");
    }
}

#[test]
fn a_spec_is_refused_with_the_cause() {
    let goals = "goals.ok = { type = 'condition', when = 'x' }
                 goals.shun = { type = 'condition', when = 'x', tag = 'stay' }
                 goals.stl = { type = 'stl', formula = 'x' }";
    for (line, cause) in [
        ("version = 2\nnovelty = 1", "of version 2"),
        ("version = '1.0'", "write `version = 1`"),
        ("propertys.p = 'x'", "did you mean `properties`?"),
        ("properties.p = G(x)", "not valid TOML"),
        ("version = 1\rparams.c = 1", "CR alone"),
        ("version\u{a0}= 1", "no-break space"),
        ("```toml", "Markdown fence"),
        ("trace.merge.a = \"C:\\data.csv\"", "single quotes"),
        ("properties = ['x']", "must be a table, not a list"),
        ("signals.x = 'x + 1'", "defined in terms of itself"),
        ("params = { a.b = 1, 'a.b' = 2 }", "given twice"),
        ("settings.init.x = 'high'", "does not suit"),
        ("settings.init.d = 1\nsignals.d = 'x + 1'", "cannot have an `init`"),
        ("trace.long = 'name'", "two columns"),
        ("trace.delimiter = ';;'", "one ASCII character"),
        ("entities.a.broker = 'lab'", "unknown broker"),
        ("entities.a.strict = true", "needs `attributes`"),
        ("entities.a.orientation = ['yaw']", "roll, pitch and yaw"),
        ("entities.a.attributes = ['range']\nproperties.p = 'a.rang'", "did you mean `range`?"),
        ("scenarios.s.goals = []", "is empty"),
        ("scenarios.s = { goals = ['ok'], anti_goals = ['ok'] }", "twice"),
        ("scenarios.s = { goals = ['ok'], weights = [-1] }", "negative"),
        ("scenarios.s = { goals = ['ok'], anti_weights = [1] }", "`anti_goals` of 0"),
        ("scenarios.s = { goals = ['ok'], anti_goals = ['shun'] }", "use the tag `enter`"),
        ("scenarios.s = { goals = ['ok'], fatal_goals = ['stl'] }", "or a property"),
    ] {
        let error = error(&format!("{line}\n{goals}"));
        assert!(error.contains(cause) && error.matches("error: ").count() == 1, "{line}\n{error}");
    }
    assert!(error("params.c = 1").contains("nothing to check"));
    let twice = Spec::from_json(r#"{"properties": {"p": "G x", "p": "G y"}}"#).unwrap();
    assert!(twice.check().unwrap_err().to_string().contains("`properties.p` is given twice"));
}

#[test]
fn no_error_shows_a_password() {
    for spec in [
        "[brokers.lab]\nurl = \"redis://:hunter2@localhost",
        "[brokers.lab]\nurl = redis://:hunter2@localhost",
        "[brokers.lab]\nuri = 'redis://:hunter2@localhost'",
        "[brokers.lab]\nurl = 'redis://localhost'\npw = 'hunter2'",
        "[brokers]\nlab = 'redis://:hunter2@localhost'",
        "[entities.a]\nbroker = 'redis://:hunter2@localhost'",
        "[live]\ntime_unit = 'redis://:hunter2@localhost'",
        "[properties]\nurl = 'redis://:hunter2@localhost'",
    ] {
        assert!(!error(spec).contains("hunter2"), "{}", error(spec));
    }
    assert!(
        !format!("{:?}", Spec::new().with_broker("lab", "redis://:hunter2@localhost")).contains("hunter2")
    );
}

#[test]
fn no_error_holds_a_control_character() {
    for spec in [
        "\"\\u001b[2J\" = 1",
        "properties.\"\\u001b\" = \"x \\u001b[2J\"",
        "a = '\u{1b}[2J'",
        "properties.p = '\u{9b}2J'",
    ] {
        assert!(!error(spec).contains(|char: char| char.is_control() && char != '\n'), "{:?}", error(spec));
    }
}

/// Goals `g1` to `g{length}`, each with these keys, in which `@` is the goal before.
fn chain(length: usize, keys: &str, reversed: bool) -> String {
    let link = |i: usize| format!("goals.g{i} = {{ {} }}\n", keys.replace('@', &format!("'g{}'", i - 1)));
    let mut links: Vec<_> = (1..=length).map(link).collect();
    if reversed {
        links.reverse();
    }
    links.concat() + &format!("goals.g0 = {{ type = 'condition', when = '{}x' }}", "!".repeat(256))
}

#[test]
fn goal_trees_have_limits() {
    for reversed in [false, true] {
        let deep = |length| chain(length, "type = 'complex', goals = [@]", reversed);
        assert_eq!(compile(&deep(63)).goals.len(), 64);
        for length in [64, 5_000] {
            assert!(error(&deep(length)).contains("nested more than 64 deep"));
        }
        for keys in ["type = 'complex', goals = [@, @]", "type = 'repeat', goal = @, times = 1000"] {
            assert!(error(&chain(60, keys, reversed)).contains("limit of 200000 goals"));
        }
    }
    let large = chain(16, "type = 'complex', goals = [@, @]", false);
    assert!(
        error(&(large + "\nscenarios = { a.goals = ['g16'], b.goals = ['g16'] }")).contains("the scenarios")
    );
}

#[test]
fn documents_have_limits() {
    assert!(error(&"#".repeat((4 << 20) + 1)).contains("4 MiB"));
    assert!(error(&format!("a = {}", "[".repeat(100_000))).contains("not valid TOML"));
    assert!(Spec::from_json(&"[".repeat(100_000)).is_err());
    assert!(error(&format!("params.{} = 1", "a".repeat(1001))).contains("1000 bytes"));
    let lines = |line: fn(usize) -> String| (0..1001).map(line).collect::<String>();
    assert!(
        error(&lines(|i| format!("settings.init.x{i} = 0\nproperties.p{i} = 'x{i}'\n")))
            .contains("limit of 1000000")
    );
    let many: String = (0..500).map(|i| format!("k{i} = 1\n")).collect();
    assert!(error(&many).ends_with("and 450 more"));
}
