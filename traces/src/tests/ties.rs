//! Rows that share an instant, and `--sort`.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{Float32Array, Float64Array};
use proptest::prelude::*;

use super::*;
use crate::Ties;
use crate::order::Sorter;
use crate::rows::Rows;

fn trace(text: &str, options: &Options, signals: &[&str]) -> Trace {
    read_bytes(text, options, signals).unwrap().remove(0)
}

#[test]
fn replaced_samples_are_set_aside_unless_ties_are_settled() {
    let text = "t,x,y\n0,1,5\n0,2,6\n0,3,\n1,4,\n1,,7\n";
    let doubted = trace(text, &Options::default(), &["x", "y"]);
    assert_eq!(doubted.rows, ["0 3 6", "1 4 7"]);
    assert_eq!(doubted.replaced, ["0 1 5", "0 2 -"]);
    let last = trace(text, &options(|options| options.ties = Some(Ties::Last)), &["x", "y"]);
    assert_eq!((last.rows, last.replaced.len(), last.summary.replaced), (doubted.rows, 0, 3));
}

#[test]
fn each_tie_gets_a_nanosecond_and_pushes_the_next_rows_on() {
    let mut each = options(|options| options.ties = Some(Ties::Each));
    let wide = trace("t_ns,x,y\n0,1,\n0,2,5\n0,3,\n1,,6\n9,4,\n9,,7\n", &each, &["x", "y"]);
    let expected = ["0 1 -", "0.000000001 2 5", "0.000000002 3 -", "0.000000003 - 6", "0.000000009 4 7"];
    assert_eq!((wide.summary.replaced, wide.rows), (0, expected.map(String::from).to_vec()));
    each.long = Some(("name".into(), "value".into()));
    let long = trace("t,name,value\n0,x,1\n0,x,2\n0,y,5\n0,y,6\n", &each, &["x", "y"]);
    assert_eq!(long.rows, ["0 1 5", "0.000000001 2 6"]);
}

#[test]
fn the_column_that_tells_rows_apart_is_found() {
    let told = |text: &str, options: &Options| trace(text, options, &["x"]).summary.told_apart_by;
    let plain = Options::default();
    let imus = "t,seq,imu,x\n0,1,0,8\n0,2,1,9\n1,3,0,55\n1,4,1,9\n";
    assert_eq!(told(imus, &plain).as_deref(), Some("imu"));
    assert_eq!(told("t,y,x\n0,1,1\n1,2,1\n1,3,2\n", &plain), None);
    assert_eq!(told("t,imu,x\n0,0,1\n1,1,1\n", &plain), None);
    let runs = "run,t,x\na,0,1\na,1,2\nb,0,3\nb,1,4\n";
    assert_eq!(told(runs, &options(|options| options.sort = true)).as_deref(), Some("run"));
    let long = options(|options| options.long = Some(("name".into(), "value".into())));
    let text = "t,name,host,value\n0,x,a,1\n0,y,a,2\n0,x,b,3\n0,y,b,4\n";
    assert_eq!(told(text, &long).as_deref(), Some("host"));
}

#[test]
fn the_complete_cells_of_a_last_row_cut_short_are_set_aside() {
    let json = "{\"t\": 0, \"x\": 1, \"y\": 1}\n{\"t\": 1, \"x\": 99, \"y\": 2";
    for text in ["t,x,y,z\n0,1,1,1\n1,99,2", "t,x,y\n0,1,1\n1,99,2e", json] {
        let cut = trace(text, &Options::default(), &["x", "y"]);
        assert_eq!((cut.rows, cut.replaced), (vec!["0 1 1".into()], vec!["0 99 -".into()]), "{text}");
    }
}

#[test]
fn only_signals_stored_in_32_bits_are_marked() {
    let (wide, narrow) = (Float64Array::from(vec![0.8]), Float32Array::from(vec![0.8]));
    let batch =
        columnar::batch([("t", Arc::new(wide.clone())), ("x", Arc::new(wide)), ("y", Arc::new(narrow))]);
    let [trace] = columnar::in_all_formats(&batch, &["x", "y", "y$"]).unwrap().try_into().unwrap();
    assert_eq!((trace.float32, trace.rows), (vec![1], vec![format!("0.8 0.8 {} 0.8", f64::from(0.8f32))]));
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The pattern is repeated until instants straddle chunks, whose size `batch_rows` changes.
    #[test]
    fn ties_are_the_same_for_every_batch_size(
        pattern in prop::collection::vec((prop::sample::select(vec![0, 0, 1, 5]), 0..4usize), 1..12),
        is_each in any::<bool>(),
    ) {
        let (mut text, mut clock, mut stamp) = (String::from("t_ns,x,y\n"), 0i64, None);
        let (mut expected, mut replaced) = (BTreeMap::<i64, [Option<usize>; 2]>::new(), Vec::new());
        let (mut start, mut free) = (0, [0; 2]);
        let show = |time: i64, cells: [Option<usize>; 2]| {
            let [x, y] = cells.map(|cell| cell.map_or("-".into(), |it| it.to_string()));
            format!("{} {x} {y}", time::seconds(time))
        };
        for (row, &(step, has)) in pattern.iter().cycle().take(17_000).enumerate() {
            clock += step;
            let cells = [1, 2].map(|bit| (has & bit != 0).then_some(row));
            let [x, y] = cells.map(|cell| cell.map_or(String::new(), |it| it.to_string()));
            text += &format!("{clock},{x},{y}\n");
            if stamp.replace(clock) != Some(clock) {
                start = clock.max(expected.last_key_value().map_or(0, |(time, _)| time + 1));
            }
            let own = || (0..2).filter(|&at| cells[at].is_some());
            let time = if is_each { own().map(|at| free[at]).fold(start, i64::max) } else { clock };
            let (held, mut lost) = (expected.entry(time).or_default(), [None; 2]);
            own().for_each(|at| (free[at], lost[at]) = (time + 1, held[at].replace(row)));
            replaced.extend((lost != [None; 2]).then(|| show(time, lost)));
        }
        let expected = Vec::from_iter(expected.into_iter().map(|(time, cells)| show(time, cells)));
        let (file, options) = (file(text), options(|options| options.ties = is_each.then_some(Ties::Each)));
        for batch_rows in [1_000, 16_500] {
            let request = Request { batch_rows, ..request(&["x", "y"]) };
            let trace = read(&Input::file(file.path()), &options, &request).unwrap().remove(0);
            prop_assert!(trace.rows == expected && trace.replaced == replaced);
        }
    }

    #[test]
    fn sorting_on_disk_is_stable_and_loses_nothing(
        rows in prop::collection::vec((0..3usize, -9..9i64, prop::option::of(0..4u8)), 1..400),
        memory_bytes in prop::sample::select(vec![1, 500, 1 << 20]),
    ) {
        let mut sorter = Sorter::within(memory_bytes);
        let word = |word: Option<u8>| word.map(|word| (word > 0).then(|| format!("w{word}")));
        for (part, rows) in rows.chunks(50).enumerate() {
            let mut words = crate::column::Texts::default();
            for row in rows {
                match word(row.2) {
                    Some(Some(word)) => words.push(&word),
                    Some(None) => words.push_unknown(),
                    None => words.skip(1),
                }
            }
            let numbers = Float64Array::from_iter_values((0..rows.len()).map(|row| (50 * part + row) as f64));
            let signals = vec![("row".into(), Arc::new(numbers) as _), ("word".into(), words.finish())];
            let part = Rows { times: rows.iter().map(|row| row.1).collect(), signals, others: Vec::new() };
            sorter.push(&part, |row| rows[row].0).unwrap();
        }
        let (mut sorted, mut found) = (sorter.sorted().unwrap(), Vec::new());
        for trace in 0..3 {
            while let Some(part) = sorted.next_of(trace).unwrap() {
                let numbers = part.signals[0].1.as_primitive::<Float64Type>().values();
                let words = texts(&part.signals[1].1).map(|word| word.map(|word| word.map(String::from)));
                found.extend(words.enumerate().map(|(at, word)| (trace, part.times[at], numbers[at] as usize, word)));
            }
        }
        let mut expected = Vec::from_iter(rows.iter().enumerate().map(|(at, row)| (row.0, row.1, at, word(row.2))));
        expected.sort();
        prop_assert_eq!(found, expected);
    }
}
