//! Signals that a closure computes.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use tracegate::{Algorithm, Data, Input, Options, Report, Snapshot, Spec, Ties, Verdict};

fn check_with(
    spec: &Spec,
    text: &str,
    change: impl FnOnce(&mut Options),
) -> Result<Report, tracegate::Error> {
    let mut log = tempfile::NamedTempFile::new().unwrap();
    log.write_all(text.as_bytes()).unwrap();
    let mut options = Options::default();
    change(&mut options);
    tracegate::check(spec, &[Input::file(log.path())], &options)
}

fn verdict(spec: &Spec, text: &str) -> Verdict {
    check_with(spec, text, |_| {}).unwrap().verdict()
}

fn log(messages: &[(u32, &str, &str)]) -> String {
    let line = |(time, topic, payload): &(u32, &str, &str)| {
        format!("{{\"time\": {time}, \"topic\": \"{topic}\", \"payload\": {payload}}}\n")
    };
    messages.iter().map(line).collect()
}

/// The messages that a closure on the entity `e` is shown.
fn shown(text: &str, change: impl FnOnce(&mut Options)) -> Vec<Data> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let kept = seen.clone();
    let spec = Spec::from_formula("G(s)").with_computed("s", ["e"], move |now| {
        kept.lock().unwrap().push(now.message().clone());
        Some(true)
    });
    check_with(&spec, text, change).unwrap();
    std::mem::take(&mut *seen.lock().unwrap())
}

fn object<const N: usize>(fields: [(&str, Data); N]) -> Data {
    Data::Object(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn list<const N: usize>(elements: [Data; N]) -> Data {
    Data::List(elements.into())
}

fn a_below_b(now: &Snapshot) -> Option<bool> {
    Some(now.get("a", "v")?.as_number()? < now.get("b", "v")?.as_number()?)
}

#[test]
fn a_message_is_shown_as_it_was_sent_even_after_sorting() {
    let payload =
        r#"{"n": 18446744073709551615, "x": 2.0, "t": "7", "l": [[], {}, null, true], "o": {"a.b": false}}"#;
    let sent = object([
        ("n", Data::Integer(u64::MAX.into())),
        ("x", Data::Number(2.0)),
        ("t", Data::Text("7".into())),
        ("l", list([list([]), object([]), Data::Null, Data::Boolean(true)])),
        ("o", object([("a.b", Data::Boolean(false))])),
    ]);
    let expected = [sent, object([("value", list([Data::Integer(1)]))])];
    assert_eq!(shown(&log(&[(1, "e", payload), (2, "other", "{}"), (3, "e", "[1]")]), |_| {}), expected);
    assert_eq!(shown(&log(&[(3, "e", "[1]"), (1, "e", payload)]), |it| it.reading.sort = true), expected);
}

#[test]
fn a_row_of_a_table_is_a_message() {
    let table = "time,e.p.x,e.p.y,e.q[0],e.q[1],e.mode,other\n0,1,2.5,1,2,on,1\n1,,,,,,2\n2,3,,4,NaN,7,\n3,NaN,NaN,,,true,\n";
    let at = |x| object([("x", Data::Integer(x)), ("y", Data::Number(2.5))]);
    let expected = [
        object([("mode", Data::Text("on".into())), ("p", at(1)), ("q", list([1, 2].map(Data::Integer)))]),
        object([("mode", Data::Integer(7)), ("p", at(3)), ("q", list([Data::Integer(4)]))]),
        object([("mode", Data::Boolean(true)), ("p", Data::Unknown)]),
    ];
    for rows in [1, 100] {
        assert_eq!(shown(table, |it| it.batch_size = NonZeroUsize::new(rows)), expected);
    }
}

#[test]
fn a_table_may_lack_some_of_the_entities_but_not_all() {
    let spec =
        Spec::from_formula("G(s)").with_computed("s", ["a", "b"], |now| now.get("a", "v")?.as_number());
    assert_eq!(verdict(&spec, "time,a.v\n0,1\n"), Verdict::Satisfied);
    let error = check_with(&spec, "time,v\n0,1\n", |_| {}).unwrap_err().to_string();
    assert!(error.contains("no signal under"), "{error}");
}

#[test]
fn messages_of_one_instant_apply_together_and_a_replaced_one_leaves_a_doubt() {
    let spec = Spec::from_formula("G(s)").with_computed("s", ["a", "b"], a_below_b);
    let start = log(&[(0, "a", r#"{"v": 1}"#), (0, "b", r#"{"v": 2}"#)]);
    let both = start.clone() + &log(&[(1, "a", r#"{"v": 5}"#), (1, "b", r#"{"v": 6}"#)]);
    assert_eq!(verdict(&spec, &both), Verdict::Satisfied);

    let spike = start + &log(&[(1, "a", r#"{"v": 5}"#), (1, "a", r#"{"v": 1}"#), (2, "a", "{}")]);
    for text in [&spike, "time,a.v,b.v\n0,1,2\n1,5,\n1,1,\n2,1,\n"] {
        let under = |ties| check_with(&spec, text, |it| it.reading.ties = ties).unwrap().verdict();
        assert_eq!(
            [None, Some(Ties::Each), Some(Ties::Last)].map(under),
            [Verdict::Inconclusive, Verdict::Violated, Verdict::Satisfied]
        );
    }
}

#[test]
fn nothing_that_an_entity_said_holds_across_a_dropped_message() {
    let text = "
        entities = { a = { attributes = ['v'], strict = true }, b = {} }
        goals.reach = { type = 'condition', when = 's', max_duration = 5 }";
    let spec = Spec::from_toml(text).unwrap().with_computed("s", ["a", "b"], a_below_b);
    let with = |second| {
        let ends = [(0, "a", r#"{"v": 3}"#), (1, "a", second), (2, "b", r#"{"v": 4}"#), (9, "b", "{}")];
        verdict(&spec, &log(&ends))
    };
    assert_eq!([r#"{}"#, r#"{"v": 4}"#].map(with), [Verdict::Satisfied, Verdict::Violated]);
    assert_eq!([r#"{"stranger": 1}"#, "7"].map(with), [Verdict::Inconclusive; 2]);
}

#[test]
fn each_id_of_a_fleet_has_a_closure_of_its_own() {
    let mut count = 0;
    let spec = Spec::from_toml("entities.robot.topic = 'r.{id}'\nproperties.few = 'G(n <= 2)'").unwrap();
    let spec = spec.with_computed("n", ["robot"], move |_| {
        count += 1;
        Some(count)
    });
    let text = log(&["r.a", "r.b", "r.a", "r.b", "r.b"]
        .into_iter()
        .zip(0..)
        .map(|(topic, time)| (time, topic, "{}"))
        .collect::<Vec<_>>());
    let report = check_with(&spec, &text, |_| {}).unwrap();
    assert_eq!(
        Vec::from_iter(report.runs.iter().map(|run| run.verdict())),
        [Verdict::Satisfied, Verdict::Violated]
    );
}

#[test]
fn a_computed_signal_that_can_have_no_meaning_is_refused() {
    for (text, entities, cause) in [
        ("properties.p = 'G(s == \"on\")'", &["a"][..], "is used as text"),
        ("properties.p = 'G(s)'\nsignals.s = 'x > 1'", &["a"], "is defined twice"),
        ("properties.p = 'G(s)'", &[], "has no entity"),
        ("properties.p = 'G(s)'\nentities.arm = {}", &["a"], "unknown entity `a`"),
        ("properties.p = 'G(s)'\nentities = { a = {}, r.topic = 'r.{id}' }", &["a"], "whole fleet shares"),
    ] {
        let spec = Spec::from_toml(text).unwrap().with_computed("s", entities.iter().copied(), a_below_b);
        let error = spec.check().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_closure_gives_what_the_same_formula_gives(
        steps in prop::collection::vec((1..4u32, any::<bool>(), 0..4u32), 1..30),
        rows in 1..8usize,
    ) {
        let text = "
            entities = { a = {}, b = {} }
            goals.holds = { type = 'condition', when = 's', for_duration = 3, max_duration = 20 }
            goals.moves = { type = 'change', entity = 'b' }
            properties.answers = 'G(a.v > 2 -> F[0,4] s)'";
        let native = Spec::from_toml(&format!("{text}\nsignals.s = 'a.v < b.v'")).unwrap();
        let computed = Spec::from_toml(text).unwrap().with_computed("s", ["a", "b"], a_below_b);
        let mut messages = log(&[(0, "a", r#"{"v": 0}"#), (0, "b", r#"{"v": 0}"#)]);
        let (mut time, mut table) = (0, "time,a.v,b.v\n0,0,0\n".to_owned());
        for (step, is_a, value) in steps {
            time += step;
            messages += &log(&[(time, if is_a { "a" } else { "b" }, &format!("{{\"v\": {value}}}"))]);
            table += &if is_a { format!("{time},{value},\n") } else { format!("{time},,{value}\n") };
        }
        let outcome = |spec, text, algorithm| {
            let report = check_with(spec, text, |it| {
                (it.batch_size, it.slice_size) = (NonZeroUsize::new(rows), NonZeroUsize::new(rows));
                (it.workers, it.algorithm) = (NonZeroUsize::new(2), algorithm);
            });
            let run = &report.unwrap().runs[0];
            let goals = Vec::from_iter(run.scenarios[0].goals.iter().map(|goal| (goal.state, goal.end)));
            (goals, run.properties[0].verdict, run.properties[0].violations.clone())
        };
        let expected = outcome(&native, &messages, Algorithm::Incremental);
        prop_assert_eq!(&outcome(&computed, &messages, Algorithm::Incremental), &expected);
        prop_assert_eq!(&outcome(&computed, &messages, Algorithm::Naive), &expected);
        prop_assert_eq!(&outcome(&computed, &table, Algorithm::Incremental), &expected);
    }
}
