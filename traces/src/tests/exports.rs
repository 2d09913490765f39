//! Text as other tools export it.

use super::*;

#[track_caller]
fn warned(text: &str, options: &Options, signals: &[&str], words: &[&str]) -> Vec<String> {
    let Trace { rows, summary, .. } = read_bytes(text, options, signals).unwrap().remove(0);
    let has = |warning: &String| words.iter().all(|word| warning.contains(word));
    assert!(summary.warnings.iter().any(has), "{:?} lacks {words:?}", summary.warnings);
    rows
}

#[test]
fn every_export_gives_the_same_rows() {
    for text in [
        "time,x,y\nms,km/h,1\n0,1,5\n500,2,6\n",
        "Time;x;y\n[s];[T];\n0;1;5\n0,5;2;6\n",
        "time x y\n# ms m m\n0 1 5\n500 2 6\n",
        "timestamps,x,y\nms,,\n0,1,5\n500,2,6\n",
        "%time,x,y\n0,1,5\n0.5,2,6\n",
        "% a title\n% time x y\n0 1 5\n0.5 2 6\n",
        ",x,y\n1970-01-01 00:00:00,1,5\n1970-01-01 00:00:00.500,2,6\n",
        "Unnamed: 0,x,y\n0 days 00:00:00,1,5\n0 days 00:00:00.5,2,6\n",
        "time,x,y\n0,1,5\n\u{feff}time,x,y\n0.5,2,6\ntime,x,y",
        "time,x,y\nms,m,m\n0,1,5\ntime,x,y\nms,m,m\n500,2,6\n",
        "time,x,y\n0,1,5\ny,time,x\n6,0.5,2\n",
        "# time x y\n0 1 5\n# time jumped here\n# time y x\n0.5 6 2\n",
        "time,x,y,Comment\n0,1,5\n0.5,2,6,fine\n",
        "TIME,X,Y\n0,1,5\n0.5,2,6\n",
        "{\"@timestamp\": 0, \"X\": 1, \"y\": 5}\n{\"@timestamp\": 0.5, \"X\": 2, \"y\": 6}\n",
        "#datatype,long,dateTime,double,double\n#default,,,,5\n,table,_time,x,y\n,0,0,1,\n\n\
         #datatype,long,double,double,dateTime\n,table,y,x,_time\n,1,6,2,0.5\n",
    ] {
        let traces = read_bytes(text, &Options::default(), &["x", "y"])
            .unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(traces[0].rows, ["0 1 5", "0.5 2 6"], "{text:?}");
        assert_eq!(traces[0].summary.warnings, [""; 0], "{text:?}");
    }
}

#[test]
fn nothing_that_could_be_a_row_is_passed_over_in_silence() {
    let plain = Options::default();
    assert_eq!(warned("time,x\nticks,m\n0,1\n", &plain, &["x"], &["units"]), ["0 1"]);
    assert_eq!(warned("0,99\ntime,x\n1,1\n", &plain, &["x"], &["Line 1", "title"]), ["1 1"]);
    assert_eq!(warned("time,x\n0,1\ntime,z\n1,2\n", &plain, &["x"], &["`z`"]), ["0 1", "1 -"]);
    refuses("0,99\n1,99\ntime,x\n2,1\n", &["x"], &["line 1", "above the header"]);
    refuses("time,x\n0,1\n#N/A,99\n", &["x"], &["line 3", "#N/A"]);
    refuses("time,x\nms,m\n0,1\ntime,x\ns,m\n1,1\n", &["x"], &["line 5"]);
    refuses("time,x\nsoon,99\n0,1\n", &["x"], &["line 2"]);
    refuses(",x\n0,1\n1,2\n", &["x"], &["--time index"]);
    assert_eq!(
        rows_with(",x\n0,1\n", &options(|options| options.time = Some("index".into())), &["x"]),
        ["0 1"]
    );
    warned("time,n\n0,9007199254740993\n", &plain, &["n"], &["`9007199254740993`", "rounded"]);
}

#[test]
fn a_temperature_is_not_taken_for_the_time() {
    refuses("_time,T\n0,20\n1,21\n", &[], &["`_time`, `T`"]);
    refuses(",T\n2026-01-01,20\n", &[], &["`index`, `T`"]);
    assert_eq!(rows(",T,x\n0,0.5,7\n", &["x"]), ["0.5 7"]);
}

#[test]
fn a_later_table_of_influxdb_may_add_columns() {
    let text = ",result,table,_time,x\n,,0,0,1\n\n,result,table,_time,host,y\n,,1,1,a,2\n";
    assert_eq!(rows(text, &["x", "y"]), ["0 1 -", "1 - 2"]);
    let quoted = |time| format!("\"#default\",\"\",\"7\"\n\"\",\"_time\",\"x\"\n\"\",\"{time}\",\"\"\n");
    assert_eq!(rows(quoted(0) + &quoted(1), &["x"]), ["0 7", "1 7"]);
}

#[test]
fn words_for_no_value_are_unknown_and_counted() {
    let text = "time,x,mode\n0,n/a,none\n1,#N/A,up\n2,-999.0,offline\n3,NULL,up\n";
    let rows = warned(text, &Options::default(), &["x", "mode$"], &["3 cells", "`x`", "`n/a`"]);
    assert_eq!(rows, ["0 NaN none", "1 NaN up", "2 -999 offline", "3 NaN up"]);
    let more = options(|options| options.missing = vec!["-999".into(), "Offline".into()]);
    assert_eq!(warned(text, &more, &["x", "mode$"], &["4 cells"])[2], "2 NaN NaN");
    warned("time,door\n0,unavailable\n", &Options::default(), &["door$"], &["as text", "--missing"]);
    refuses("time,x\n0,offline\n", &["x"], &["`offline`", "--missing"]);
    let facts =
        crate::inspect(&Input::file(file(text).path()), &Options::default()).unwrap().remove(0).signals;
    assert_eq!((facts[0].signal_type, facts[0].unknown, facts[1].unknown), (crate::SignalType::Number, 3, 0));
}

#[test]
fn a_name_in_another_case_must_fit_only_one_column() {
    assert_eq!(rows("time,X,x\n0,9,1\n", &["x"]), ["0 1"]);
    refuses("time,Ab,aB\n0,9,1\n", &["ab"], &["`Ab`, `aB`"]);
    assert_eq!(rows("time,Robot.x\n0,1\n", &["robot*"]), ["0 robot.x=1"]);
    assert_eq!(rows("timestamps,gear\ns,\n0,b'PARK'\n", &["Gear$"]), ["0 PARK"]);
}

/// A LabVIEW file whose segments each have the second at which they began, a heading and rows.
pub(super) fn labview(x_columns: &str, segments: &[(u8, &str)]) -> String {
    let segment = |(second, rows): &(u8, &str)| {
        format!(
            "\t\nChannels\t2\t\nDate\t2026/01/01\t2026/01/01\nTime\t10:00:0{second},0000000000000000001\nX_Dimension\t\
             Time\tTime\nX0\t0,0E+0\t0,0E+0\nDelta_X\t0,500000\t0,500000\n***End_of_Header***\t\t\n{rows}"
        )
    };
    let head =
        format!("LabVIEW Measurement\t\nSeparator\tTab\nX_Columns\t{x_columns}\n***End_of_Header***\t\n");
    (head + &String::from_iter(segments.iter().map(segment))).replace('\n', "\r\n")
}

#[test]
fn labviews_segments_make_one_trace() {
    let first = (0, "X_Value\tx\ty\tComment\n0,000\t1,500\t5\tstart\n0,500\t2\n");
    let going_on = labview("One", &[first, (7, "X_Value\ty\tz\tComment\n1,000\t6\t9\n")]);
    assert_eq!(rows(going_on, &["x", "y", "z"]), ["0 1.5 5 -", "0.5 2 - -", "1 - 6 9"]);
    let again = labview("One", &[first, (7, "X_Value\tx\tComment\n0,000\t3\n0,500\t4\n")]);
    assert_eq!(rows(again, &["x"]), ["0 1.5", "0.5 2", "7 3", "7.5 4"]);
    let own = labview("Multi", &[(0, "X_Value\tx\tX_Value\ty\tComment\n0\t1\t0\t5\n1\t2\t0,5\t6\n")]);
    assert_eq!(rows(own, &["x", "y"]), ["0 1 5", "0.5 - 6", "1 2 -"]);
    let none = labview("No", &[(0, "X_Value\tx\tComment\n\t1\n\t2\n")]);
    assert_eq!(warned(&none, &Options::default(), &["x"], &["Delta_X"]), ["0 1", "0.5 2"]);

    let whole = labview("One", &[first]);
    assert_eq!(warned(&format!("{whole}1,0\t9"), &Options::default(), &["x"], &["incomplete"]).len(), 2);
    refuses(format!("{whole}oops\t99\r\n1\t1\r\n"), &["x"], &["line 17"]);
    refuses(whole.replace("Time\tTime", "Frequency\tFrequency"), &["x"], &["`Frequency`"]);
}
