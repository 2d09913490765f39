use proptest::prelude::*;
use serde_json::{Value, json};

use super::{assert_reads, read, request};
use crate::Encoding;

#[test]
fn elements_past_the_end_are_unknown() {
    assert_reads(
        &["r.q[0]", "r.q[12]", "r.p[1].x", "len(r.p[1].v)"],
        &[
            (r#"{"q": [0,1,2,3,4,5,6,7,8,9,10,11,12,13], "p": [{}, {"x": 1, "v": [0]}]}"#, "0 12 1 1"),
            (r#"{"q": [5], "p": [{}, {}]}"#, "5 ? - -"),
            (r#"{"q": [], "p": [{"x": 1}]}"#, "? ? ? ?"),
        ],
    );
    let mut whole = request(&[], Encoding::Json);
    whole.prefixes.push("r".into());
    assert_eq!(read(&whole, &[r#"{"q": [1, 2]}"#, r#"{"q": [1]}"#]).rows, ["1 2", "1 ?"]);
}

#[test]
fn a_name_picks_the_value_in_its_place() {
    let warnings = assert_reads(
        &[r#"r.position["elbow"]"#],
        &[
            (r#"{"name": ["hip", "elbow"], "position": [1, 2]}"#, "2"),
            (r#"{"position": [3, 4], "name": ["elbow", "hip"]}"#, "3"),
            (r#"{"position": {"hip": 1, "elbow": 5}}"#, "5"),
            (r#"{"name": ["hip"], "position": [1]}"#, "-"),
            (r#"{"name": [], "position": []}"#, "-"),
            (r#"{"name": ["elbow"]}"#, "-"),
            (r#"{"name": ["elbow"], "position": []}"#, "?"),
            (r#"{"name": ["elbow"], "position": null}"#, "?"),
            (r#"{"name": [null], "position": [1]}"#, "?"),
            (r#"{"name": ["elbow", "elbow"], "position": [1, 99]}"#, "?"),
            (r#"{"name": ["elbow", "hip"], "position": [1]}"#, "?"),
            (r#"{"name": ["hip"], "position": [1, 99]}"#, "?"),
            (r#"{"position": [99]}"#, "?"),
            (r#"{"name": ["elbow"], "position": 1}"#, "? !"),
            (r#"{"name": ["elbow"], "position": [[1]]}"#, "? !"),
        ],
    );
    for told in
        ["in 1 message, because more than one element fits", "in 3 messages, because there is no `name`"]
    {
        assert!(warnings.contains(told), "{warnings}");
    }
}

#[test]
fn a_field_picks_its_element() {
    assert_reads(
        &[r#"r.t[h.frame == "base"].x"#, "r.t[n == 9007199254740993].mode", r#"r.t[on == true].v["b"]"#],
        &[
            (r#"{"t": [{"h": {"frame": "map"}, "x": 1}, {"x": 2, "h": {"frame": "base"}}, 7]}"#, "2 - -"),
            (
                r#"{"t": [{"n": 9007199254740992, "mode": "a"}, {"n": "9007199254740993", "mode": 5}]}"#,
                "- 5 -",
            ),
            (r#"{"t": [{"on": false}, {"v": [1, 2], "name": ["a", "b"], "on": true}]}"#, "- - 2"),
            (r#"{"t": [{"h": {"frame": "base"}}]}"#, "- - -"),
            (r#"{"t": []}"#, "- - -"),
            (r#"{"t": [{"h": {"frame": null}, "x": 99}]}"#, "? - -"),
            (r#"{"t": [{"h": {"frame": "base"}, "x": 99}, {"h": {"frame": "base"}, "x": 1}]}"#, "? - -"),
            (r#"{"t": [{"h": {"frame": "base"}, "x": 99, "x": 1}]}"#, "? ? ? !"),
            (r#"{"t": [{"h": {"frame": "base"}, "x": "far"}]}"#, "? - - !"),
            (r#"{"t": {"x": 1}}"#, "? ? ? !"),
        ],
    );
}

#[test]
fn a_reduction_needs_every_element() {
    assert_reads(
        &["min(r.q[*])", "max(r.q[*])", "mean(r.q[*])", "sum(r.q[*])", "len(r.q)"],
        &[
            (r#"{"q": [4, "1", true]}"#, "1 4 2 6 3"),
            (r#"{"q": [inf, 2]}"#, "2 inf inf inf 2"),
            (r#"{"q": [2, nan]}"#, "? ? ? ? 2"),
            (r#"{"q": [null, 2]}"#, "? ? ? ? 2"),
            (r#"{"q": []}"#, "? ? ? ? 0"),
            (r#"{"q": null}"#, "? ? ? ? ?"),
            ("{}", "- - - - -"),
            (r#"{"q": [1, [2]]}"#, "? ? ? ? 2 !"),
            (r#"{"q": "abc"}"#, "? ? ? ? ? !"),
            (r#"{"q": [1"#, "? ? ? ? ? !"),
        ],
    );
    assert_reads(
        &["max(r.p[*].x)", "sum(r.p[*].v[*])", "min(r.p[1].v[*])", "r.p[0].x"],
        &[
            (r#"{"p": [{"x": 1, "v": []}, {"v": [5, 6], "x": 2}]}"#, "2 11 5 1"),
            (r#"{"p": [{"x": 1, "v": [3]}, {}]}"#, "? ? - 1"),
            (r#"{"p": [{"x": 1, "v": [3]}]}"#, "1 3 ? 1"),
        ],
    );
    assert_reads(
        &["max(r.value[*])", "r.value[n == 1].v"],
        &[("[1, 3]", "3 -"), (r#"[{"n": 1, "v": 2}]"#, "? 2 !")],
    );
}

#[test]
fn only_values_that_must_be_kept_have_a_limit() {
    let payload = format!(r#"{{"q": [{}1]}}"#, "0,".repeat(1_000_000));
    assert_reads(&["sum(r.q[*])", "len(r.q)"], &[(&payload, "1 1000001")]);
    assert!(assert_reads(&[r#"r.q["a"]"#], &[(&payload, "? !")]).contains("more than 1000000 values"));
}

#[test]
fn an_index_whose_name_changes_gets_a_warning() {
    let warnings =
        |signals: &[&str], payloads: &[&str]| read(&request(signals, Encoding::Json), payloads).warnings;
    let arms = [r#"{"name": ["a", "z"], "q": [1, 2]}"#, r#"{"q": [1, 2], "name": ["b", "z"]}"#];
    let expected = r#"`r.q[0]` is not always the same element: `r.name[0]` has been `a`, `b`. Pick one by name, as in `r.q["a"]`."#;
    assert_eq!(warnings(&["r.q[0]", "r.q[1]"], &arms), expected);
    let frames =
        [r#"{"t": [{"child_frame_id": "a", "x": 1}]}"#, r#"{"t": [{"x": 1, "child_frame_id": "b"}]}"#];
    assert!(warnings(&["r.t[0].x"], &frames).contains(r#"as in `r.t[child_frame_id == "a"].x`"#));
    assert_eq!(warnings(&["r.t[0].x", "r.t[0].child_frame_id"], &frames), "");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_signal_does_not_depend_on_which_others_are_read(
        elements in prop::collection::vec((0..3, prop::collection::vec(-9..9, 0..4)), 0..4),
        chosen in prop::sample::subsequence(SIGNALS.to_vec(), 1..SIGNALS.len()).prop_shuffle(),
    ) {
        let names = |count| ["a", "b", "c"][..count].to_vec();
        let element = |(n, v): &(i32, Vec<i32>)| json!({"n": n, "v": v, "name": names(v.len())});
        let payload = [json!({"p": Value::from_iter(elements.iter().map(element))}).to_string()];
        let row = |signals: &[&str]| read(&request(signals, Encoding::Json), &payload).rows.remove(0);
        let alone: Vec<_> = chosen.iter().map(|signal| row(&[signal])).collect();
        prop_assert_eq!(row(&chosen), alone.join(" "));
    }
}

const SIGNALS: [&str; 10] = [
    "len(r.p)",
    "r.p[1].v[0]",
    "len(r.p[1].v)",
    "min(r.p[0].v[*])",
    "sum(r.p[*].v[*])",
    "max(r.p[*].v[1])",
    "mean(r.p[n == 1].v[*])",
    r#"r.p[n == 2].v["b"]"#,
    r#"r.p[1].v["a"]"#,
    r#"max(r.p[*].v["a"])"#,
];
