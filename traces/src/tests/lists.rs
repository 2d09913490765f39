//! Lists in tables: by index, by meaning and reduced.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::types::Float32Type;
use arrow_array::{ArrayRef, Float64Array, Int64Array, ListArray, RecordBatch, StringArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::Field;

use super::*;

const JSON: &str = r#"{"t": 0, "name": ["a", "b"], "q": [1, 2], "tf": [{"key": "base", "x": 1}, {"key": "arm", "x": 7}]}
{"t": 1, "name": ["b"], "q": [3], "tf": [{"key": "arm", "x": 8}]}
{"t": 2, "name": null, "q": null, "tf": [{"key": "base", "x": 2}]}
{"t": 3, "name": [], "q": [], "tf": []}
{"t": 4, "name": ["b", "a"], "q": [nan, 4], "tf": []}
"#;

/// The same as [`JSON`].
fn batch() -> RecordBatch {
    let mut names = ListBuilder::new(StringBuilder::new());
    let rows = [Some(vec!["a", "b"]), Some(vec!["b"]), None, Some(vec![]), Some(vec!["b", "a"])];
    names.extend(rows.map(|row| row.map(|names| names.into_iter().map(Some))));
    let q = [Some(vec![1.0, 2.0]), Some(vec![3.0]), None, Some(vec![]), Some(vec![f32::NAN, 4.0])];
    let q = ListArray::from_iter_primitive::<Float32Type, _, _>(
        q.map(|row| row.map(|q| q.into_iter().map(Some))),
    );
    let keys: ArrayRef = Arc::new(StringArray::from(vec!["base", "arm", "arm", "base"]));
    let frames =
        StructArray::try_from(vec![("key", keys), ("x", Arc::new(Int64Array::from(vec![1, 7, 8, 2])))]);
    let frames: ArrayRef = Arc::new(frames.unwrap());
    let item = Arc::new(Field::new("item", frames.data_type().clone(), true));
    columnar::batch([
        ("t", Arc::new(Float64Array::from(vec![0.0, 1.0, 2.0, 3.0, 4.0]))),
        ("name", Arc::new(names.finish())),
        ("q", Arc::new(q)),
        ("tf", Arc::new(ListArray::new(item, OffsetBuffer::from_lengths([2, 1, 1, 0, 0]), frames, None))),
    ])
}

/// What every format that has lists gives for one signal.
#[track_caller]
fn read_all(signal: &str) -> Result<Vec<Trace>, String> {
    let (typed, json) =
        (columnar::in_all_formats(&batch(), &[signal]), read_bytes(JSON, &Options::default(), &[signal]));
    let seen = |it: &Result<Vec<Trace>, _>| {
        it.as_ref().ok().map(|it| (it[0].rows.clone(), it[0].summary.warnings.clone()))
    };
    assert_eq!(seen(&typed), seen(&json), "{signal}: {typed:?} {json:?}");
    typed
}

#[test]
fn lists_give_the_same_samples_in_every_format() {
    for (signal, expected) in [
        ("q[1]", "2 NaN - NaN 4"),
        ("Q[1]", "2 NaN - NaN 4"),
        ("name[1]$", "b NaN - NaN a"),
        ("tf[1].x", "7 NaN NaN NaN NaN"),
        ("q[\"a\"]", "1 - - - 4"),
        ("tf[key == \"arm\"].x", "7 8 - - -"),
        ("tf[x == 8].key$", "- arm - - -"),
        ("min(q[*])", "1 3 - NaN NaN"),
        ("sum(Q[*])", "3 3 - NaN NaN"),
        ("max(tf[*].x)", "7 8 2 NaN NaN"),
        ("len(q)", "2 1 - 0 2"),
        ("len(tf)", "2 1 1 0 0"),
    ] {
        let rows = read_all(signal).unwrap().remove(0).rows;
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[2..])).join(" "), expected, "{signal}");
    }
    assert_eq!(read_all("max(q[*])").unwrap()[0].float32, [0]);
    assert_eq!(read_all("mean(q[*])").unwrap()[0].float32, [0; 0]);
}

#[test]
fn what_a_list_cannot_give_is_said() {
    for (signal, words) in [
        ("q[0]", "`name[0]` has been `a`, `b`"),
        ("tf[0].x", "tf[key == \"base\"].x"),
        ("q[\"elbow\"]", "No row has"),
        ("min(q[*])", "the list is empty"),
    ] {
        let warnings = read_all(signal).unwrap().remove(0).summary.warnings;
        assert!(warnings.iter().any(|warning| warning.contains(words)), "{warnings:?}");
    }
    assert_refused(read_all("max(name[*])"), &["row 1", "not a number"]);
    assert_refused(read_all("len(r)"), &["no signal `len(r)`"]);
    assert_refused(columnar::in_all_formats(&batch(), &["max(tf[*].y)"]), &["no signal"]);
    refuses("t,q\n0,1\n", &["len(q)"], &["`q` is not a list"]);
    assert_eq!(rows("t,len(q)\n0,7\n", &["len(q)"]), ["0 7"]);
}

#[test]
fn an_element_that_stands_for_no_value_is_not_reduced() {
    let missing = options(|options| options.missing = vec!["2".into()]);
    assert_eq!(rows_with(JSON, &missing, &["sum(q[*])"])[..2], ["0 NaN", "1 3"]);
}
