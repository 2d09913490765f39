use super::*;

#[test]
fn a_name_reads_back_as_itself_and_gives_its_path() {
    for (before, list, after) in [
        ("", "arm.position", r#"["el""bow]"]"#),
        ("", "tf.transforms", r#"[header.frame_id == "a == ]b"].t[2].x"#),
        ("len(", "d.status", "[level == -2].values[ok == true].v)"),
        ("min(", "my scans (m)[0].ranges", "[*])"),
        ("sum(", "a", "[*][*])"),
        ("len(", "scan.ranges", ")"),
    ] {
        let name = format!("{before}{list}{after}");
        assert_eq!(ListSignal::parse(&name).unwrap().to_string(), name);
        assert_eq!(ListSignal::parse(&name).unwrap().outermost().to_string(), name);
        assert_eq!(path(&name), list);
        assert_eq!(with_path(&name, "z"), format!("{before}z{after}"));
    }
}

#[test]
fn other_names_are_plain() {
    for name in
        ["q[0].x", "Time[s]", "max(temp)", "a[*]", "len(a[*])", "len()", r#"a["b"#, "a[x == y]", "len"]
    {
        assert_eq!((ListSignal::parse(name), path(name)), (None, name));
    }
}
