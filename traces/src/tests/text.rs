//! Delimited text and JSON Lines, as tools and people save them.

use std::io::Write;

use super::*;
use crate::limits::{MAX_COLUMNS, MAX_LINE_BYTES};

const PLAIN: &str = "time,x,on\n0,1.5,true\n0.5,1250.5,false\n";
const ROWS: [&str; 2] = ["0 1.5 1", "0.5 1250.5 0"];

#[test]
fn every_saved_form_gives_the_same_rows() {
    for text in [
        PLAIN,
        "\u{feff}time,x,on\r\n0,1.5,true\r\n0.5,1250.5,false",
        "time,x,on\r0,1.5,true\r0.5,1250.5,false\r",
        "time,x,on\r\r\n0,1.5,true\r\r\n0.5,1250.5,false\r\r\n",
        "time;x;on\n0;1,5;TRUE\n0,5;1.250,5;False\n",
        "sep=;\ntime;x;on\n0;1.5;1\n0.5;1250.5;0\n",
        "time\tx\ton\n0\t1,5\ttrue\n0,5\t1250,5\tfalse\n",
        "time|x|on\n0|1.5|true\n0.5|1250.5|false\n",
        "# rig 4\n# time x on\n  0   1.5\ttrue  \n# paused\n0.5 1250.5 false\n",
        "Date,2026-01-01\nTime,10:00\nRun at time 5,,\n\ntime,x,on\n0,1.5,true\n,,\n\n0.5,1250.5,false\n\n",
        "time,x,on\n0,1.5,true,\n0.5,1250.5,false,,\n",
        "time,x,on,\n0,1.5,true\n0.5,1250.5,false,\n",
        " Time , x , on \n 0 , 1.5 , true \n 0.5 , 1250.5 , false \n",
        "\"time\",\"x\",\"on\"\n\"0\",\"1.5\",\"true\"\n\"0.5\", \"1,250.5\" ,\"false\"\n",
        ",time,x,on\n0,0,1.5,true\n1,0.5,1250.5,false\n",
        "#,time,x,on\n1,0,1.5,true\n2,0.5,1250.5,false\n",
        "lap,time,x,on\n#1,0,1.5,true\n# a comment\n#2,0.5,1250.5,false\n",
        "note,time,x,on\n\"two\nlines\",0,1.5,true\n5\" pipe,0.5,1250.5,false\n",
        "T,time,x,on\n20,0,1.5,true\n19,0.5,1250.5,false\n\0\0\0",
        "{\"time\": 0, \"x\": 1.5, \"on\": true}\n\n{\"on\": false, \"x\": \"1250.5\", \"time\": 0.5}",
    ] {
        let traces = read_bytes(text, &Options::default(), &["x", "on?"])
            .unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(traces[0].rows, ROWS, "{text:?}");
        assert_eq!(traces[0].summary.warnings, [""; 0], "{text:?}");
    }
}

#[test]
fn compression_and_encodings_change_nothing() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(PLAIN.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let utf16 = Vec::from_iter(format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [&gzip, &zstd::encode_all(PLAIN.as_bytes(), 1).unwrap(), &utf16] {
        assert_eq!(rows(bytes, &["x", "on?"]), ROWS);
    }
    refuses(&gzip[..gzip.len() - 9], &["x"], &["cut short"]);

    let latin = b"time,\xb0C,mode\n0,1,arr\xeat\n";
    refuses(latin, &["°C"], &["--encoding"]);
    refuses(latin, &["mode$"], &["line 2", "--encoding"]);
    let encoding = options(|options| options.encoding = Some("windows-1252".into()));
    assert_eq!(rows_with(latin, &encoding, &["°C", "mode$"]), ["0 1 arrêt"]);
}

#[test]
fn cells_are_read_as_they_are_used() {
    let text = "time,x\n0,007\n1,\n2,NAN\n3,-Inf\n";
    assert_eq!(rows(text, &["x", "x$"]), ["0 7 007", "1 - -", "2 NaN NaN", "3 -inf -Inf"]);
    assert_eq!(rows("time,x\n0,\"a \"\"b\"\", c\"\n", &["x$"]), ["0 a \"b\", c"]);
    assert_eq!(
        rows("time,a.x,ab\n0,1.0,1\n1,TRUE,1\n2,up,1\n", &["a*"]),
        ["0 a.x=1", "1 a.x=true", "2 a.x=up"]
    );
}

#[test]
fn a_last_row_cut_short_is_left_out_with_a_warning() {
    let json = "{\"time\": 0, \"x\": 1.5, \"on\": true}\n{\"time\": 0.5, \"x\": 1250.5, \"on\": false}\n\n";
    for (whole, end) in [
        (PLAIN, "1"),
        (PLAIN, "1,2."),
        (PLAIN, "1,2,tr"),
        (PLAIN, "1,2,\"t"),
        (json, "{\"time\": 1, \"x\": 2"),
    ] {
        let [trace] = read_bytes([whole, end].concat(), &Options::default(), &["x", "on?"])
            .unwrap()
            .try_into()
            .unwrap();
        assert_eq!(trace.rows, ROWS, "{end}");
        assert_eq!(trace.summary.warnings, ["The last row (line 4) is incomplete, and was left out."]);
    }
    assert_eq!(rows("time,gear\n0,d\n1,n", &["gear$"]), ["0 d", "1 n"]);
}

#[test]
fn what_could_be_misread_is_refused_by_line() {
    refuses("time,x\n0,1\n\n1,12..5\n", &["x"], &["line 4", "`12..5`", "`x`"]);
    refuses("time,x\n0,1\n1,1,5\n", &["x"], &["line 3", "more cells"]);
    refuses("time,x,y\n0,1\n1,1,5\ntime,x,y\n2,1,1\n", &["x"], &["line 2", "only 2"]);
    refuses("time,x\n0,\"1,250\"\n", &["x"], &["`1,250`", "thousands"]);
    refuses("time;x\n0,5;1.250\n", &["x"], &["`1.250`", "thousands"]);
    refuses("time,x\n0,\"1\n1,2\n", &["x"], &["line 2", "never closed"]);
    refuses("time,x\n0,1\n,2\n", &["x"], &["line 3", "`time` is empty"]);
    refuses("time,x,x\n0,1,2\n", &["x"], &["several columns", "`x`"]);
    refuses("time,speed\n0,1\n", &["sped"], &["did you mean `speed`"]);
    refuses("time,x\n0,\u{1b}[2Jz\n", &["x"], &["2Jz"]);
    refuses("a;x\n0;1\n", &["x"], &["--time", "`a`, `x`"]);
    refuses("date,time,x\n2026-01-01,0.5,1\n", &["x"], &["`date`, `time`", "--time"]);
    refuses("time,x\n", &["x"], &["no rows"]);
    refuses("", &["x"], &["no rows"]);
    refuses("[{\"time\": 0}]", &["x"], &["JSON array"]);
    refuses("{\"time\": 0, \"x\": 1}\n{\"time\": 1, \"x\"\n{\"time\": 2}\n", &["x"], &["line 2", "JSON"]);
}

#[test]
fn json_columns_may_first_come_in_any_row() {
    let text = "{\"t\": 0, \"a\": null}\n{\"t\": 1, \"a\": {\"q\": [1, NaN]}}\n{\"t\": 2, \"a\": {\"s\": \"\\u00e9\"}}\n";
    assert_eq!(rows(text, &["a.q[1]", "a.s$"]), ["0 - -", "1 NaN -", "2 - é"]);
    assert_eq!(rows(text, &["a*"]), ["0", "1 a.q[0]=1 a.q[1]=NaN", "2 a.s=é"]);
    refuses(text, &["a.q[2]"], &["no signal `a.q[2]`"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    refuses(
        format!("time,x\n0,1\n1,{}\n", "1".repeat(MAX_LINE_BYTES + 1)),
        &["x"],
        &["line 3", "bytes in one row"],
    );
    refuses(format!("time{0}\n0{0}\n", ",1".repeat(MAX_COLUMNS)), &["x"], &["100000 columns"]);
    refuses(format!("{{\"t\": 0, \"x\": {}", "[".repeat(100_000)), &["x"], &["nesting"]);
    refuses("time,x\n0,1\n0.5,1\n4000000000,1\n", &["x"], &["line 4", "100 years"]);
}
