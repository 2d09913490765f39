//! Jobs whose state is cut down as they go. Tests have small limits, so short traces reach them.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tempfile::NamedTempFile;

use super::{TICK, for_all};
use crate::testing::{bounded_formula, compare, settings, trace};
use crate::{Combinations, Input, Options, Spec};

fn saved(text: String) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn an_unbounded_operator_under_the_outermost_one_agrees_with_the_naive_evaluator() {
    let shapes =
        ["G(P -> F Q)", "G(P -> Q U R)", "F(G P)", "G(F P)", "F(P && G Q)", "G(F Q || P)", "G(G Q && P)"];
    let part = || prop_oneof![2 => select(vec!["x > 0", "y < 1", "x < y"]).prop_map(String::from), 1 => bounded_formula(TICK)];
    let cases = (select(shapes.to_vec()), [part(), part(), part()], settings(TICK), trace(TICK));
    for_all(60, cases, |(shape, parts, settings, table)| {
        let filled = |letter: char| "PQR".find(letter).map_or(letter.into(), |at| format!("({})", parts[at]));
        let formula = String::from_iter(shape.chars().map(filled));
        let spec = Spec::from_toml(&format!("[properties.p]\nformula = \"{formula}\"\n{settings}"))?;
        Ok(compare(&spec, &Input::file(saved(table.to_string()).path()))?)
    });
}

#[test]
fn texts_that_are_forgotten_are_never_compared_again() {
    let formulas = ["a == b", "a != prev(b)", "prev(prev(a)) == b || b == 't3'", "a != prev(a)"];
    let cell = || {
        prop::option::weighted(0.7, 0..25u8).prop_map(|it| it.map_or(String::new(), |it| format!("t{it}")))
    };
    for_all(30, (select(formulas.to_vec()), vec((cell(), cell()), 1..300)), |(formula, cells)| {
        let rows = cells.iter().enumerate().map(|(time, (a, b))| format!("{},{a},{b}\n", time + 1));
        let file = saved(format!("time,a,b\n0,t0,t1\n{}", String::from_iter(rows)));
        Ok(compare(&Spec::from_formula(format!("G({formula})")), &Input::file(file.path()))?)
    });
}

#[test]
fn a_sweep_whose_windows_do_not_fit_together_gives_every_row() {
    // On a ramp, a window's least value is its first, and every sample in it is held.
    let file = saved(format!("time,x\n{}", String::from_iter((0..4000).map(|t| format!("{t},{t}\n")))));
    let spec = Spec::from_toml("params.w = 1\nproperties.p = 'F(H[0,$w](x > 0))'").unwrap();
    let combinations = Combinations::new().with("w", "100:2000:100");
    let swept = crate::sweep(&spec, &combinations, &[Input::file(file.path())], &Options::default()).unwrap();
    let lower =
        swept.rows.iter().flat_map(|rows| rows["lower"].as_primitive::<Float64Type>().values().to_vec());
    assert_eq!(Vec::from_iter(lower), Vec::from_iter((1..=20).map(|n| f64::from(3999 - 100 * n))));
}
