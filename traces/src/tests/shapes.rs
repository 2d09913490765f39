//! `--long`, `--by`, `--sort` and `--merge`.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;

#[test]
fn the_later_sample_of_an_instant_wins_and_is_counted() {
    let [trace] = read_bytes("t,x,y\n0,1,5\n0,2,\n1,3,\n", &Options::default(), &["x", "y"])
        .unwrap()
        .try_into()
        .unwrap();
    assert_eq!(trace.rows, ["0 2 5", "1 3 -"]);
    assert_eq!((trace.summary.rows, trace.summary.replaced), (3, 1));
}

#[test]
fn time_going_back_is_refused_with_its_line() {
    refuses("# title\nt,x\n0,1\n2,1\n1.5,1\n", &["x"], &["line 5", "0.5 s", "--sort"]);
    let by = options(|options| options.by = Some("run".into()));
    assert_refused(read_bytes("run,t\na,5\nb,0\na,6\nb,1\na,4\n", &by, &[]), &["line 6"]);
    assert_refused(read_bytes("run,t\na,5\n,6\n", &by, &[]), &["line 3", "`run` is empty"]);
}

#[test]
fn a_long_table_has_a_signal_for_each_name() {
    let long = options(|options| options.long = Some(("name".into(), "value".into())));
    let text = "t,name,value\n0,x,1.5\n0,mode,up\n1,other,?\n2,x,2\n";
    assert_eq!(rows_with(text, &long, &["x", "mode$"]), ["0 1.5 up", "1 - -", "2 2 -"]);
    assert_refused(read_bytes(text, &long, &["mod$"]), &["did you mean `mode`"]);
    assert_refused(read_bytes(text, &long, &["other"]), &["line 4", "`?`"]);
}

#[test]
fn a_fallback_is_read_only_when_the_name_is_absent() {
    let mut request = request(&["robot.x", "robot.y"]);
    (request.signals[0].fallback, request.signals[1].fallback) = (Some("x".into()), Some("y".into()));
    let file = file("t,x,robot.x,y\n0,1,2,3\n");
    assert_eq!(read(&Input::file(file.path()), &Options::default(), &request).unwrap()[0].rows, ["0 2 3"]);
}

#[test]
fn merged_files_keep_their_own_rates() {
    let (fast, slow) = (file("t,x\n0,1\n1,2\n2,3\n"), file("time_ms;x\n500;7\n2000;8\n9000;9\n"));
    let input = Input::merge(vec![("a".into(), fast.path().into()), ("b".into(), slow.path().into())]);
    let merged = |signals| read(&input, &Options::default(), &request(signals));
    assert_eq!(
        merged(&["a.x", "b*"]).unwrap()[0].rows,
        ["0 1", "0.5 - b.x=7", "1 2", "2 3 b.x=8", "9 - b.x=9"]
    );
    assert_eq!(merged(&["*"]).unwrap()[0].rows[3], "2 a.x=3 b.x=8");
    assert_refused(merged(&["x"]), &["`a`, `b`"]);
    assert_refused(merged(&["b.y"]), &[&slow.path().display().to_string(), "`y`"]);
}

#[test]
fn a_merge_of_long_files_loses_no_row() {
    let every = |step: usize| {
        file(String::from_iter(
            ["t,x\n".into()].into_iter().chain((0..60_000).step_by(step).map(|t| format!("{t},{t}\n"))),
        ))
    };
    let (a, b) = (every(2), every(3));
    let input = Input::merge(vec![("a".into(), a.path().into()), ("b".into(), b.path().into())]);
    let cell = |t: usize, step| if t.is_multiple_of(step) { t.to_string() } else { "-".into() };
    let expected = (0..60_000)
        .filter(|t| t % 2 == 0 || t % 3 == 0)
        .map(|t| format!("{t} {} {}", cell(t, 2), cell(t, 3)));
    assert!(
        read(&input, &Options::default(), &request(&["a.x", "b.x"])).unwrap()[0]
            .rows
            .iter()
            .cloned()
            .eq(expected)
    );
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The pattern of rows is repeated until it crosses several chunks.
    #[test]
    fn keys_ties_and_disorder_match_a_map(
        pattern in prop::collection::vec((0..3usize, 0..3i64, prop::option::of(0..9i32)), 1..40),
        (sort, long) in any::<(bool, bool)>(),
        batch_rows in prop::sample::select(vec![7, 8192]),
    ) {
        let (mut text, mut expected) = (String::from("run,t,name,x\n"), Vec::<(usize, BTreeMap<i64, Option<i32>>)>::new());
        let mut clocks = [0; 3];
        for &(key, step, value) in pattern.iter().cycle().take(18_000) {
            clocks[key] += if sort { 2 - 2 * step + i64::from(step == 0) } else { step };
            text += &format!("{key},{},x,{}\n", clocks[key], value.map_or(String::new(), |value| value.to_string()));
            let trace = expected.iter().position(|trace| trace.0 == key).unwrap_or_else(|| {
                expected.push((key, BTreeMap::new()));
                expected.len() - 1
            });
            let held = expected[trace].1.entry(clocks[key]).or_default();
            *held = value.or(*held);
        }
        let long = long.then(|| ("name".into(), "x".into()));
        let options = Options::default().with(|it| (it.by, it.sort, it.long) = (Some("run".into()), sort, long));
        let request = Request { batch_rows, ..request(&["x"]) };
        let traces = read(&Input::file(file(text).path()), &options, &request).unwrap();
        prop_assert_eq!(traces.len(), expected.len());
        for (trace, (key, rows)) in traces.into_iter().zip(expected) {
            prop_assert_eq!(trace.summary.key, Some(key.to_string()));
            let rows = rows.into_iter().map(|(t, x)| format!("{t} {}", x.map_or("-".into(), |x| x.to_string())));
            prop_assert!(trace.rows.into_iter().eq(rows));
        }
    }
}

#[test]
fn a_json_value_of_another_shape_is_not_passed_over() {
    let read = |row: &str| {
        let text = format!("{{\"time\":0,\"x\":1,\"p\":{{\"y\":2}}}}\n{{\"time\":1,{row}}}\n");
        read_bytes(text, &Options::default(), &["x", "p.y"])
    };
    for row in [r#""x":[9]"#, r#""x":{"v":9}"#, r#""p":"err""#] {
        assert_refused(read(row), &["line 2", "another shape"]);
    }
    assert_eq!(read(r#""x":3,"x.unit":"m","p":null"#).unwrap()[0].rows, ["0 1 2", "1 3 -"]);
}

#[test]
fn too_many_keys_and_too_much_expansion_are_refused() {
    let rows: String = (0..=crate::limits::MAX_KEYS).map(|key| format!("0,{key}\n")).collect();
    let by_key = options(|options| options.by = Some("k".into()));
    let in_turn = Request { keys: crate::Keys::InTurn, ..request(&[]) };
    let traces = read(&Input::file(file(format!("t,k\n{rows}")).path()), &by_key, &in_turn);
    assert_refused(traces, &["1000000 values of --by"]);
    let padded = format!("t,x\n0,1{}\n", " ".repeat(4 << 20));
    refuses(zstd::encode_all(padded.as_bytes(), 3).unwrap(), &["x"], &["2000 times"]);
}
