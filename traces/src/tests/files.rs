//! Directories, progress and inspection.

use std::fs;

use super::*;
use crate::{SignalType, expand, inspect};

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
