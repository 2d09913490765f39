//! Whatever the bytes, reading keeps the promises of [`Event`] or gives an error that is safe to print.

use parquet::basic::Compression;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

const PIECES: [&str; 36] = [
    "time",
    "t_ms",
    "x",
    "k",
    ",",
    ",",
    ";",
    "\t",
    " ",
    "|",
    "\n",
    "\n",
    "\r",
    "\"",
    "#",
    "0",
    "1",
    "2.5",
    "-",
    "e9",
    "nan",
    "true",
    "{",
    "}",
    "[",
    "]",
    ":",
    "\"time\":",
    "\"x\":",
    "null",
    "2026-01-01",
    "\u{feff}",
    "é",
    "\0",
    "\u{1b}",
    "−",
];
const STARTS: [&str; 6] =
    ["", "time,x,k\n0,1,x\n", "time;x;k\n", "# time x k\n", "{\"time\":0,\"x\":1,\"k\":1}\n", "{"];

fn any_options() -> impl Strategy<Value = Options> {
    any::<[bool; 3]>().prop_map(|[sort, by, long]| {
        Options::default().with(|it| {
            (it.sort, it.by, it.long) = (sort, by.then(|| "k".into()), long.then(|| ("k".into(), "x".into())))
        })
    })
}

pub(super) fn is_sound(bytes: &[u8], options: &Options, signals: &[&str]) -> bool {
    match read_bytes(bytes, options, signals) {
        Ok(traces) => traces.iter().all(|trace| !trace.rows.is_empty() && !trace.summary.clock.is_empty()),
        Err(message) => !message.contains(char::is_control),
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn any_text(start in select(&STARTS[..]), pieces in prop::collection::vec(select(&PIECES[..]), 0..24), options in any_options()) {
        let text = [start, &pieces.concat()].concat();
        prop_assert!(is_sound(text.as_bytes(), &options, &["x"]) && is_sound(text.as_bytes(), &options, &["*"]));
    }

    #[test]
    fn any_damage_to_a_columnar_file(format in 0..3usize, changes in prop::collection::vec(any::<(Index, u8)>(), 1..4)) {
        let batch = columnar::nested();
        let mut bytes = columnar::ipc(&batch).into_iter().nth(format).unwrap_or_else(|| columnar::parquet(&batch, Compression::SNAPPY));
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        prop_assert!(is_sound(&bytes, &Options::default(), &["*"]));
    }

    #[test]
    fn any_damage_to_an_export(
        case in 0..4usize,
        changes in prop::collection::vec((any::<Index>(), 0..4usize, select(&PIECES[..])), 1..4),
    ) {
        let segment = "X_Value\tx\tX_Value\tk\tComment\n0\t1\t0\t5\n1\t2\n";
        let mut bytes = match case {
            0 => exports::labview("Multi", &[(0, segment), (7, segment)]),
            1 => exports::labview("No", &[(0, "X_Value\tx\tComment\n\t1\n\t2\n")]),
            2 => "#default,,7\n,_time,x\n,0,\n\n#default,,,\n,k,x,_time\n,6,2,1\n".into(),
            _ => r#"{"tst":"2026-01-01T00:00:00.5Z+0100","topic":"a","qos":0,"retain":0,"payload":"{\"x\":1}"}"#.into(),
        }
        .into_bytes();
        for (place, length, piece) in changes {
            let at = place.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), piece.bytes());
        }
        prop_assert!(is_sound(&bytes, &Options::default(), &["*"]));
    }

    #[test]
    fn quoted_text_comes_back_as_it_was(
        cells in prop::collection::vec(prop::collection::vec(select(&PIECES[..33]), 0..5), 1..5),
        delimiter in select(vec![',', ';', '|', '\t', ' ']),
    ) {
        let cells: Vec<_> = cells.iter().map(|pieces| format!("<{}>", pieces.concat())).collect();
        let line = |(row, cell): (usize, &String)| format!("{row}{delimiter}\"{}\"\n", cell.replace('"', "\"\""));
        let text = format!("time{delimiter}x\n{}", String::from_iter(cells.iter().enumerate().map(line)));
        prop_assert_eq!(rows(text, &["x$"]), Vec::from_iter(cells.iter().enumerate().map(|(row, cell)| format!("{row} {cell}"))));
    }
}
