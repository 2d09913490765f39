//! Directories, progress and inspection.

mod joins;
mod merges;

use std::fs;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray, StructArray};

use super::*;
use crate::input::Origin;
use crate::{Aside, SignalType, expand, inspect};

#[test]
fn a_directory_is_its_traces_in_order_of_path() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("b/empty")).unwrap();
    for name in ["c.CSV", "b/z.txt", "a.csv.gz", ".hidden.csv", "spec.toml"] {
        fs::write(root.path().join(name), "t x\n0 1\n1 2\n").unwrap();
    }
    fs::write(root.path().join("notes.txt"), "These runs were made on the bench.\n").unwrap();
    fs::write(root.path().join("d.log"), "time,a,b,c,d\n0,on,on,off,on\n").unwrap();
    let names = Vec::from_iter(expand(&[root.path().into()]).unwrap().iter().map(Input::name));
    assert_eq!(
        names,
        ["a.csv.gz", "b/z.txt", "c.CSV", "d.log"].map(|name| root.path().join(name).display().to_string())
    );
    assert!(expand(&[root.path().join("b/empty")]).unwrap_err().to_string().contains("no traces"));
}

#[test]
fn a_missing_file_is_named() {
    assert_refused(
        read(&Input::file("absent.csv"), &Options::default(), &Request::default()),
        &["absent.csv"],
    );
}

#[test]
fn progress_rises_to_one() {
    let file =
        file(String::from_iter(["t\n".into()].into_iter().chain((0..100_000).map(|t| format!("{t}\n")))));
    let mut reader = open(&Input::file(file.path()), &Options::default(), &Request::default()).unwrap();
    let seen = Vec::from_iter(std::iter::from_fn(|| reader.next().map(|_| reader.progress())));
    assert!(seen.is_sorted() && seen[0] < 0.5 && seen[seen.len() - 1] == 1.0, "{seen:?}");
}

#[test]
fn inspection_gives_types_ranges_steps_and_gaps() {
    let file = file("t,x,on,mode\n0,2,true,up\n1,nan,,7\n2,-1,FALSE,\n2,-3,,\n20,5,,up\n");
    let [trace] = inspect(&Input::file(file.path()), &Options::default()).unwrap().try_into().unwrap();
    assert_eq!((trace.start, trace.end, trace.instants, trace.summary.rows), (0, 20_000_000_000, 4, 5));
    let [x, on, mode] = &trace.signals[..] else { panic!("{trace:?}") };
    assert_eq!(
        [x, on, mode].map(|signal| signal.signal_type),
        [SignalType::Number, SignalType::Boolean, SignalType::Text]
    );
    assert_eq!((x.samples, x.unknown, x.range, x.gaps), (4, 1, Some((-3.0, 5.0)), 1));
    assert_eq!((x.usual_step, x.longest_step), (Some(1_000_000_000), Some(18_000_000_000)));
    assert_eq!(mode.examples, ["up"]);
}

/// A directory with these files.
fn directory(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    root
}

fn found(root: &tempfile::TempDir) -> Vec<Input> {
    expand(&[root.path().into()]).unwrap()
}

/// The asides of an input, with replaced samples as `seconds samples`.
fn asides(input: &Input, request: &Request) -> Vec<String> {
    let mut asides = Vec::new();
    for event in open(input, &Options::default(), request).unwrap() {
        match event.unwrap() {
            Event::Aside { aside: Aside::Replaced(batch), .. } => {
                asides.extend((0..batch.num_rows()).map(|row| {
                    let time = time::seconds(batch.column(0).as_primitive::<Int64Type>().value(row));
                    let cells = batch.columns()[1..]
                        .iter()
                        .map(|it| it.as_primitive::<Float64Type>().iter().nth(row));
                    format!("{time} {:?}", Vec::from_iter(cells.flatten()))
                }))
            }
            Event::Aside { aside, .. } => asides.push(format!("{aside:?}")),
            _ => {}
        }
    }
    asides
}

const TABLE: &str = "time,x\n0,1\n1,2\n";

#[test]
fn whatever_looks_like_a_log_is_a_trace_and_nothing_else_is() {
    let logs = [
        ("000000_0", "PAR1"),
        ("a.csv.1", TABLE),
        ("b.out", TABLE),
        ("c.tlog", "?"),
        ("d.dat", "\u{1}\u{2}\u{3}"),
        ("e.json", r#"[{"time":0,"x":1}]"#),
        ("f.csv.zip", "?"),
        ("g.json", "[\n {\n  \"time\":0,\n  \"x\":1\n },\n {\n  \"time\":1,\n  \"x\":9\n }\n]"),
        ("h.json", "{\n \"x\": [\n  1,\n  9\n ],\n \"time\": [\n  0,\n  1\n ]\n}"),
    ];
    let others = [
        ("_SUCCESS", ""),
        ("_common_metadata", "PAR1"),
        ("_temporary/0/part-0.csv", TABLE),
        ("a.csv.bak", TABLE),
        ("~$book.xlsx", "?"),
        ("LASTLOG.TXT", "12\n"),
        ("README.md", "| time | x |\n|---|---|\n| 0 | 1 |\n"),
        ("notes.txt", "- windy\n- new props\n"),
        ("origin.txt", "Built from\n25304dd36e51cc0fbccf148fded2dd4ba5ccba35 on main\n"),
        ("plot.png", "\u{1}\u{2}\u{3}"),
        ("spec.toml", "[params]\nlimit = 1\nwait = 2\n"),
        ("about.json", "{\n \"pilot\": \"Ann\",\n \"time\": \"noon\"\n}"),
        ("old.zip", "?"),
    ];
    let inputs = found(&directory(&[&logs[..], &others].concat()));
    let names = Vec::from_iter(inputs.iter().map(|it| it.paths()[0].file_name().unwrap().to_str().unwrap()));
    assert_eq!(names, logs.map(|(name, _)| name));
    assert!(inputs[0].1[0].contains("old.zip was not opened"), "{inputs:?}");
}

#[test]
fn parts_of_one_trace_get_advice_and_separate_runs_do_not() {
    let advised = |names: &[&str]| {
        let inputs = Input::arrange(names.iter().map(Input::file).collect(), &Options::default());
        inputs.iter().flat_map(|input| &input.1).any(|warning| warning.contains("--join"))
    };
    for names in [
        ["t/part-0.parquet", "t/part-1.parquet"],
        ["t/day=1/a.csv", "t/day=2/b.csv"],
        ["drive_0.bag", "drive_1.bag"],
        ["log.csv", "log.csv.1.gz"],
    ] {
        assert!(advised(&names), "{names:?}");
    }
    for names in [["run_0.csv", "run_1.csv"], ["a/part-0.csv", "b/part-0.csv"], ["a.csv", "a.csv.gz"]] {
        assert!(!advised(&names), "{names:?}");
    }
}

#[test]
fn a_delta_table_is_read_only_if_its_files_are_its_rows() {
    let refusal = |log: &str| {
        let root = directory(&[("k=1/a b.parquet", ""), ("_delta_log/00000000000000000000.json", log)]);
        let outcomes =
            [root.path().into(), root.path().join("k=1")].map(|path| match &expand(&[path]).unwrap()[..] {
                [Input(Origin::Refused(_, cause), _)] => Some(cause.clone()),
                inputs => inputs.iter().find(|it| !it.name().ends_with("a b.parquet")).map(Input::name),
            });
        assert_eq!(outcomes[0].is_some(), outcomes[1].is_some());
        outcomes[0].clone().unwrap_or_default()
    };
    let add = r#"{"add":{"path":"k=1/a%20b.parquet","deletionVector":null}}"#;
    assert_eq!(refusal(add), "");
    assert!(refusal(&format!("{add}\n{}", r#"{"remove":{"path":"old.parquet"}}"#)).contains("removes"));
    assert!(refusal(&add.replace("null", r#"{"storageType":"u"}"#)).contains("removes"));
    assert!(refusal("").contains("does not list `k=1/a b.parquet`"));
    assert!(
        refusal(&format!("{add}\n{}", add.replace("a%20b", "c"))).contains("lacks its file `k=1/c.parquet`")
    );
    assert!(refusal("{").contains("cannot be read"));
}

#[test]
fn a_checkpoint_of_a_delta_table_adds_and_removes_too() {
    for (action, is_refused) in [("add", false), ("remove", true)] {
        let root = directory(&[("a.parquet", ""), ("_delta_log/_last_checkpoint", "{}")]);
        let paths: ArrayRef = Arc::new(StringArray::from(vec!["a.parquet"]));
        let actions: ArrayRef = Arc::new(StructArray::try_from(vec![("path", paths)]).unwrap());
        let batch = RecordBatch::try_from_iter([(action, actions)]).unwrap();
        let file = fs::File::create(root.path().join("_delta_log/10.checkpoint.parquet")).unwrap();
        let mut writer = parquet::arrow::ArrowWriter::try_new(file, batch.schema(), None).unwrap();
        writer.write(&batch).and_then(|()| writer.close()).unwrap();
        let inputs = found(&root);
        assert_eq!(
            matches!(&inputs[0].0, Origin::Refused(_, cause) if cause.contains("removes")),
            is_refused
        );
        assert_eq!(inputs[0].name().ends_with("a.parquet"), !is_refused);
    }
}
