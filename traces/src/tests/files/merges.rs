//! What a merge is called, and what it passes on.

use super::*;
use crate::Entity;

#[test]
fn a_star_makes_a_merge_of_each_run() {
    let root =
        directory(&[("a_pos.csv", TABLE), ("a/st.csv", TABLE), ("b_pos.csv", TABLE), ("map.csv", TABLE)]);
    let runs = |parts: &[(&str, &str)]| {
        let runs = Input::merged_runs(
            parts.iter().map(|(name, path)| ((*name).into(), root.path().join(path))).collect(),
        );
        runs.map_err(|error| error.to_string())
    };
    let [a, b] =
        runs(&[("pos", "*_pos.csv"), ("st", "*/st.csv"), ("map", "map.csv")]).unwrap().try_into().unwrap();
    assert_eq!([a.name(), b.name()], ["a", "b"]);
    let read = |input| read(input, &Options::default(), &request(&["pos.x", "st.x", "map.x"]));
    assert_eq!(read(&a).unwrap()[0].rows, ["0 1 1 1", "1 2 2 2"]);
    assert_refused(read(&b), &["b: this run has", "b_pos.csv and lacks", "st.csv"]);
    assert!(runs(&[("pos", "*_*.csv")]).unwrap_err().contains("more than one `*`"));
    assert!(runs(&[("pos", "*.parquet")]).unwrap_err().contains("matches no file"));
}

#[test]
fn a_merge_has_a_short_name() {
    let name = |paths: &[&str]| {
        Input::merge(paths.iter().map(|path| ((*path).into(), path.into())).collect()).name()
    };
    assert_eq!(name(&["logs/m1_battery.csv", "logs/m1_baro.csv"]), "logs/m1_*");
    assert_eq!(name(&["imu.csv", "gps.csv"]), "imu.csv + gps.csv");
    assert_eq!(name(&["imu.csv", "gps.csv", "baro.csv"]), "imu.csv + 2 more");
}

#[test]
fn a_merge_passes_on_what_its_parts_replaced_in_order_of_time() {
    let root = directory(&[("a.csv", "t,x\n0,1\n2,7\n2,3\n"), ("b.csv", "t,x\n1,8\n1,2\n3,9\n3,4\n")]);
    let input = Input::merge(
        ["a", "b"].map(|name| (name.into(), root.path().join(name).with_extension("csv"))).into(),
    );
    assert_eq!(
        asides(&input, &request(&["b.x", "a.x"])),
        ["1 [Some(8.0), None]", "2 [None, Some(7.0)]", "3 [Some(9.0), None]"]
    );
}

#[test]
fn a_merge_renames_gaps() {
    let log = "{\"time\":0,\"topic\":\"r\",\"payload\":{\"x\":1}}\n{\"time\":1,\"topic\":\"r\",\"payload\":{\"y\":1}}\n";
    let root = directory(&[("a.jsonl", log)]);
    let mut request = request(&["a.r.x"]);
    let (name, topic, attributes) = ("a.r".into(), Some("r".into()), vec!["x".into()]);
    request.entities.push(Entity { name, topic, attributes, strict: true, ..Entity::default() });
    let asides = asides(&Input::merge(vec![("a".into(), root.path().join("a.jsonl"))]), &request);
    assert!(
        matches!(&asides[..], [gap] if gap.contains("Unheard") && gap.contains("\"a.r.x\"")),
        "{asides:?}"
    );
}

#[test]
fn a_merge_refuses_files_of_different_runs() {
    let root = directory(&[("a.csv", "t,run,x\n0,1,1\n"), ("b.csv", "t,run,x\n0,2,1\n")]);
    let input = Input::merge(
        ["a", "b"].map(|name| (name.into(), root.path().join(name).with_extension("csv"))).into(),
    );
    assert_refused(read(&input, &options(|it| it.by = Some("run".into())), &request(&["a.x"])), &["one run"]);
}
