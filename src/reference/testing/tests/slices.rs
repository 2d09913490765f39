//! However a trace is cut, and among however many workers, its report is the same.

mod goals;
mod logs;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestCaseResult;
use tempfile::NamedTempFile;

use super::super::formulas::{Future, Grammar, preamble};
use super::super::{Table, settings, trace};
use super::{Checks, TICK, cases, for_all, same_results, tables};
use crate::runtime::slices::ABRIDGED;
use crate::{Algorithm, Combinations, Input, Options, Spec, Time};

/// Workers and rows in a slice.
const CUTS: [(usize, usize); 4] = [(2, 1), (3, 25), (1, 70), (4, 160)];

fn cut(options: &Options, (workers, rows): (usize, usize)) -> Options {
    Options { workers: NonZeroUsize::new(workers), slice_size: NonZeroUsize::new(rows), ..options.clone() }
}

/// The slices so far, the batches that went before their ends, and the slices that were too restless.
fn abridged() -> [usize; 3] {
    ABRIDGED.each_ref().map(|count| count.load(Relaxed))
}

fn saved(text: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

/// The whole report, with its explanations and warnings, or the error.
fn report(spec: &Spec, input: &Input, options: &Options) -> String {
    crate::check(spec, std::slice::from_ref(input), options)
        .map_or_else(|error| error.to_string(), |report| report.to_json())
}

fn same_reports(spec: &Spec, input: &Input, options: &Options, cuts: &[(usize, usize)]) -> TestCaseResult {
    let expected = report(spec, input, &cut(options, (1, 0)));
    for &way in cuts {
        let found = report(spec, input, &cut(options, way));
        let lines = found.lines().zip(expected.lines()).find(|(a, b)| a != b);
        prop_assert!(found == expected, "with {:?}: {:#?}", way, lines);
    }
    Ok(())
}

/// Mostly properties that can be cut in time.
fn specs() -> impl Strategy<Value = String> {
    let part = Grammar { tick: TICK, future: Future::Bounded, named: true }.formula(2);
    // How far back an explanation can look into an unbounded window depends on the batches.
    let part = part.prop_map(|part| part.replace(",inf]", ",9s]"));
    let shapes = vec![
        "G(P)",
        "G(P)",
        "G((P) -> (Q))",
        "F(P)",
        "F((P) && (Q))",
        "G(P) || !F(Q)",
        "(P) -> G(Q)",
        "(P) U (Q)",
    ];
    vec((select(shapes), part.clone(), part, settings(TICK)), 1..=2).prop_map(|properties| {
        let property = |(at, (shape, p, q, settings)): (usize, &(&str, String, String, String))| {
            format!(
                "\n[properties.p{at}]\nformula = \"{}\"\n{settings}",
                shape.replace('P', p).replace('Q', q)
            )
        };
        preamble(TICK) + &String::from_iter(properties.iter().enumerate().map(property))
    })
}

/// A few traces end to end, so that the pace, the gaps and the ties change along the way.
fn long_trace() -> impl Strategy<Value = Table> {
    vec(trace(TICK), 3..6).prop_map(end_to_end)
}

fn end_to_end(mut tables: Vec<Table>) -> Table {
    let mut all = tables.remove(0);
    for table in tables {
        let later = all.rows[all.rows.len() - 1].0.nanos() + TICK.nanos() - table.rows[0].0.nanos();
        all.rows.extend(
            table.rows.into_iter().map(|(time, cells)| (Time::from_nanos(time.nanos() + later), cells)),
        );
    }
    all
}

#[test]
fn slices_of_time_give_the_report_of_the_whole_and_the_results_of_the_definitions() {
    let before = abridged();
    for_all(40, (specs(), long_trace()), |(spec, table)| {
        let (spec, file) = (Spec::from_toml(&spec)?, saved(table.to_string()));
        let (inputs, options) = ([Input::file(file.path())], Options::default());
        same_reports(&spec, &inputs[0], &options, &CUTS)?;
        let naive =
            crate::check(&spec, &inputs, &Options { algorithm: Algorithm::Naive, ..options.clone() })?;
        same_results(&crate::check(&spec, &inputs, &cut(&options, CUTS[1]))?.runs, &naive.runs, "slices")
    });
    assert!(abridged()[0] > before[0] + 100 && abridged()[1] > before[1] + 100);
}

#[test]
fn and_so_does_a_sweep() {
    let combinations = Combinations::new().with("level", "-1,0.5,2").with("wait", "0,0.3,0.45");
    let swept = [
        "G(x > $level -> F[0,$wait](y < 1))",
        "F(G[0,$wait](y > 0) && x <= $level) || !G(x < $level)",
        "G(x > $level || O[0,$wait](y >= $level)) && G[0,1](x < $level || y > 0)",
    ];
    let swept = (0..).zip(swept).map(|(at, it)| format!("[properties.swept{at}]\nformula = '{it}'\n"));
    let swept = String::from_iter(swept);
    for_all(30, (specs(), long_trace()), |(spec, table)| {
        let spec = Spec::from_toml(&format!("{spec}\n{swept}"))?;
        let file = saved(table.to_string());
        let sweep = |way| {
            let sweep = crate::sweep(
                &spec,
                &combinations,
                &[Input::file(file.path())],
                &cut(&Options::default(), way),
            );
            sweep.map(|sweep| (sweep.digest().to_owned(), sweep.warnings))
        };
        let expected = sweep((1, 0))?;
        for &way in &CUTS[1..] {
            prop_assert_eq!(&sweep(way)?, &expected, "with {:?}", way);
        }
        Ok(())
    });
}

#[test]
fn and_so_do_scenarios_in_every_format() {
    for_all(15, cases(Checks::Either), |case| {
        let spec = Spec::from_toml(&case.spec)?;
        let batches = tables::batches(&case.table);
        let groups = WriterProperties::builder().set_max_row_group_row_count(Some(30)).build();
        let mut writer = ArrowWriter::try_new(Vec::new(), batches[0].schema(), Some(groups))?;
        batches.iter().try_for_each(|batch| writer.write(batch))?;
        let files = tables::FORMATS.iter().map(|(_, save)| save(&case.table)).chain([writer.into_inner()?]);
        let files = Vec::from_iter(files.map(saved));
        let mut inputs =
            files.iter().map(|file| Input::file(file.path())).chain([Input::table("table", batches)]);
        inputs.try_for_each(|input| same_reports(&spec, &input, &Options::default(), &[(3, 7), (2, 70)]))
    });
}

#[test]
fn violations_that_cross_seams_are_counted_once() {
    for (period, low) in [(2, 1), (3, 2), (7, 5), (500, 499), (900, 10)] {
        let rows = (0..2_000).map(|time| format!("{time},{}\n", u8::from(time % period >= low)));
        let file = saved(format!("t,x\n{}", String::from_iter(rows)));
        let (spec, input) = (Spec::from_formula("G(x > 0)"), Input::file(file.path()));
        let cuts = [(2, 9), (2, 204), (3, 611)];
        same_reports(&spec, &input, &Options::default(), &cuts).unwrap();
        let report = crate::check(&spec, &[input], &cut(&Options::default(), cuts[2])).unwrap();
        assert_eq!(
            report.runs[0].properties[0].violations.as_ref().unwrap().count,
            2_000u64.div_ceil(period)
        );
    }
}

#[test]
fn a_function_of_history_is_known_again_when_it_is_in_the_whole() {
    // From 1,000 s, `x` is unknown at every other row, and `y` is negative.
    let row = |time| match time {
        1_000..1_100 => format!("{time},{},-1\n", if time % 2 == 0 { "NaN" } else { "1" }),
        _ => format!("{time},1,1\n"),
    };
    let file = saved(format!("t,x,y\n{}", String::from_iter((0..3_000).map(row))));
    let input = Input::file(file.path());
    for (value, until) in [
        ("rate(x)", 1_100),
        ("max(last(x, 5))", 1_103),
        ("count(x > 5, 10)", 1_109),
        ("prev(sqrt(y)) - 1", 1_101),
    ] {
        let spec = Spec::from_formula(format!("G({value} < 2)"));
        let whole = report(&spec, &input, &Options::default());
        assert!(whole.contains(&format!("until {until} s")), "{whole}");
        for batch_size in [None, NonZeroUsize::new(7)] {
            let cuts = [(2, 30), (3, 350), (2, 800), (2, 1_300)];
            same_reports(&spec, &input, &Options { batch_size, ..Options::default() }, &cuts).unwrap();
        }
    }
}

#[test]
fn a_signal_that_dies_or_is_rare_gives_the_report_of_the_whole() {
    let row = |time: usize| {
        let (dead, back) =
            [("1", "1"), ("NaN", "NaN"), ("NaN", "3")][usize::from(time > 300) + usize::from(time > 2_200)];
        format!("{time},{dead},{back},{},{}\n", if time.is_multiple_of(701) { "1" } else { "" }, time % 17)
    };
    let file = saved(format!("t,dead,back,rare,x\n{}", String::from_iter((0..3_000).map(row))));
    for formula in ["G(dead < 2)", "G(back < 2)", "G(rate(back) < 1)", "G(x + prev(rare) < 17)"] {
        // Many batches are then held, and are not searched after each.
        let options = Options { batch_size: NonZeroUsize::new(5), ..Options::default() };
        let (spec, input) = (Spec::from_formula(formula), Input::file(file.path()));
        same_reports(&spec, &input, &options, &[(2, 900), (2, 3_000)]).unwrap();
    }
}

#[test]
fn the_first_text_that_looks_like_a_constant_is_the_one_named() {
    let text = |time| match time {
        ..300 => "on",
        300 => "AUTO",
        _ => "Auto",
    };
    let rows = (0..2_000).map(|time| format!("{time},{}\n", text(time)));
    let file = saved(format!("t,mode\n{}", String::from_iter(rows)));
    let (spec, input) = (Spec::from_formula("F(mode == 'auto')"), Input::file(file.path()));
    assert!(report(&spec, &input, &Options::default()).contains("AUTO"));
    same_reports(&spec, &input, &Options::default(), &[(2, 1), (3, 200), (2, 900)]).unwrap();
}

#[test]
fn an_error_names_one_line_and_a_quoted_line_break_is_no_seam() {
    let faults = vec![
        "",
        "0,1,back\n",
        "TIME,fast,a\n",
        "TIME,1,a,b\n",
        "TIME,1,\"open\n",
        "t,note,x\n",
        "TIME,n/a,a\n",
    ];
    let notes = vec(select(vec!["a", "a", "\"b\n9,9,c\n\"", "\"\"\"\n\"", ""]), 5..60);
    for_all(60, (notes, select(faults), any::<Index>(), any::<bool>()), |(notes, fault, place, is_ended)| {
        let mut rows = Vec::from_iter(
            notes.iter().enumerate().map(|(time, note)| format!("{},{},{note}\n", time + 1, time % 5)),
        );
        let place = 1 + place.index(rows.len());
        rows.insert(place, fault.replace("TIME", &format!("{place}.5")));
        let text = format!("t,x,note\n{}", rows.concat());
        let file = saved(if is_ended { &text } else { text.trim_end() });
        let cuts = [(2, 1), (3, 4), (2, 17)];
        same_reports(&Spec::from_formula("G(x < 4)"), &Input::file(file.path()), &Options::default(), &cuts)
    });
}

/// Each key's result must be that of its rows in a file of their own.
#[test]
fn keys_give_the_results_of_separate_files_in_whatever_order_their_rows_come() {
    let spec = Spec::from_formula("G(x > 3 -> F[0,2](x < 1))");
    let mut options = Options::default();
    options.reading.by = Some("run".into());
    // Runs end to end; the same, with a key that comes back; and more keys in turn than stay open.
    let orders: [Vec<usize>; 3] = [
        (0..12 * 50).map(|row| row / 50).collect(),
        (0..12 * 2_000 + 40).map(|row| if row < 12 * 2_000 { row / 2_000 } else { 7 }).collect(),
        (0..300 * 6).map(|row| row % 300).collect(),
    ];
    for keys in orders {
        let (mut own, mut text) =
            (vec![Vec::new(); keys.iter().max().unwrap() + 1], String::from("run,t,x\n"));
        for (row, &key) in keys.iter().enumerate() {
            let cells = format!(
                "{},{}\n",
                own[key].len(),
                if row % 97 == 96 { "n/a".into() } else { (row * row / 7 % 6).to_string() }
            );
            text += &format!("r{key},{cells}");
            own[key].push(cells);
        }
        let (file, parts) =
            (saved(text), Vec::from_iter(own.iter().map(|rows| saved(format!("t,x\n{}", rows.concat())))));
        let apart = Vec::from_iter(parts.iter().map(|part| Input::file(part.path())));
        let mut expected = crate::check(&spec, &apart, &Options::default()).unwrap().runs;
        expected.iter_mut().enumerate().for_each(|(key, run)| run.key = Some(format!("r{key}")));
        let input = Input::file(file.path());
        let runs = crate::check(&spec, std::slice::from_ref(&input), &options).unwrap().runs;
        same_results(&runs, &expected, "--by").unwrap();
        assert!(
            runs.iter().all(|run| run.warnings.iter().any(|it| it.contains("`n/a`"))),
            "{:?}",
            runs[5].warnings
        );
        same_reports(&spec, &input, &options, &[(1, 130), (2, 700), (3, 190)]).unwrap();
    }
}

#[test]
fn a_large_input_is_cut_unasked_and_a_slice_is_judged_in_several_pieces() {
    let rows = 300_000;
    let x = Float64Array::from_iter_values((0..rows).map(|row: i64| (row * row % 100_003) as f64));
    let columns: [(_, ArrayRef); 2] =
        [("t", Arc::new(Int64Array::from_iter_values(0..rows))), ("x", Arc::new(x))];
    let input = Input::table("table", vec![RecordBatch::try_from_iter(columns).unwrap()]);
    let (spec, before) = (Spec::from_formula("G(x > 9e4 -> F[0,3](x < 5e4))"), abridged());
    same_reports(&spec, &input, &Options::default(), &[(3, 0)]).unwrap();
    assert!(abridged()[0] >= before[0] + 4 && abridged()[1] >= before[1] + 8);
}

#[test]
fn and_so_is_a_slice_with_keys() {
    let column =
        |cell: fn(i64) -> i64| Arc::new(Int64Array::from_iter_values((0..200_000).map(cell))) as ArrayRef;
    // Some keys first appear in the second piece.
    let columns = [
        ("t", column(|row| row)),
        ("x", column(|row| row * row % 101)),
        ("run", column(|row| row % 3 + row / 70_000 * 9)),
    ];
    let (input, mut options) =
        (Input::table("table", vec![RecordBatch::try_from_iter(columns).unwrap()]), Options::default());
    options.reading.by = Some("run".into());
    same_reports(&Spec::from_formula("G(x < 100)"), &input, &options, &[(3, 200_000)]).unwrap();
}
