use super::*;

#[test]
fn no_reduction_passes_over_what_is_unknown() {
    let all = |elements: &[f64]| {
        let mut tally = Tally::default();
        elements.iter().for_each(|&element| tally.add(element));
        ["min", "max", "mean", "sum", "len"]
            .map(|word| tally.get(Reduction::named(word).unwrap()).to_string())
    };
    assert_eq!(all(&[3.0, -1.0, 4.0]), ["-1", "4", "2", "6", "3"]);
    assert_eq!(all(&[0.1; 3])[2], "0.1");
    assert_eq!(all(&[]), ["NaN", "NaN", "NaN", "NaN", "0"]);
    assert_eq!(all(&[1.0, f64::NAN, 2.0]), ["NaN", "NaN", "NaN", "NaN", "3"]);
    assert_eq!(all(&[1.0, f64::INFINITY]), ["1", "inf", "inf", "inf", "2"]);
    assert_eq!(all(&[f64::NEG_INFINITY, f64::INFINITY]), ["-inf", "inf", "NaN", "NaN", "2"]);
}

#[test]
fn an_index_has_labels_beside_it_and_within_it() {
    let paths = |name| labels(name).into_iter().map(|label| label.path).collect::<Vec<_>>();
    assert_eq!(paths("arm.position[2]"), ["arm.name[2]"]);
    assert_eq!(paths("position[2]"), ["name[2]"]);
    assert!(paths("arm.name[2]").is_empty() && paths("arm.x").is_empty());
    let warning = labels("max(tf.t[0].v[*])")[1].warning(&["a", "b"]);
    assert!(warning.contains("`tf.t[0].child_frame_id` has been `a`, `b`"), "{warning}");
    assert!(warning.contains(r#"`max(tf.t[child_frame_id == "a"].v[*])`"#), "{warning}");
}
