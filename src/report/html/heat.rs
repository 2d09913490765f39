//! A check over two parameters.

use std::collections::BTreeMap;
use std::fmt::Write;

use tracegate_operators::Verdict;

use super::figure::{Scale, axis, fill_key, legend, line_key, panel, stretched};
use super::sweep::Spot;
use super::thin::runs;
use crate::words::{markup, rounded};

/// The most cells along an axis. Further values share cells.
const MOST_CELLS: usize = 100;
/// How many shades each verdict has.
const SHADES: f64 = 8.0;
/// The box that cells are drawn in is about as large as the plot, so that hatching keeps its look.
const SIDE: usize = 500;

/// A parameter's values, in order, each as wide as the others.
struct Axis(Vec<f64>);

impl Axis {
    fn new(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        Self(values)
    }

    fn cells(&self) -> usize {
        self.0.len().min(MOST_CELLS)
    }

    fn cell(&self, value: f64) -> usize {
        self.0.partition_point(|&other| other < value) * self.cells() / self.0.len()
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        let count = self.0.len();
        let every = [1, 2, 5]
            .into_iter()
            .cycle()
            .zip(0..)
            .map(|(it, index)| it * 10usize.pow(index / 3))
            .find(|it| it * 6 >= count - 1);
        let ticks = self.0.iter().enumerate().step_by(every.unwrap_or(1));
        ticks.map(|(index, &value)| ((index as f64 + 0.5) * 100.0 / count as f64, rounded(value))).collect()
    }
}

pub(super) fn map(spots: &[([f64; 2], Spot)], [x_name, y_name]: [&str; 2], measure: &str) -> String {
    let [x, y] = [0, 1].map(|axis| Axis::new(spots.iter().map(|(point, _)| point[axis])));
    let (width, height) = (x.cells(), y.cells());
    let mut rows = vec![vec![None::<Spot>; width]; height];
    for &(point, spot) in spots {
        let cell = &mut rows[height - 1 - y.cell(point[1])][x.cell(point[0])];
        *cell = Some(cell.map_or(spot, |other| other.worse(spot)));
    }
    let edge = |cell: usize, cells: usize| cell * SIDE / cells;
    let cells = |test: &dyn Fn(&Spot) -> bool| {
        let mut path = String::new();
        for (row, spots) in rows.iter().enumerate() {
            let (top, bottom) = (edge(row, height), edge(row + 1, height));
            for (first, length) in runs(spots.iter().map(|spot| spot.as_ref().is_some_and(test))) {
                let _ = write!(
                    path,
                    "M{} {top}V{bottom}H{}V{top}z",
                    edge(first, width),
                    edge(first + length, width)
                );
            }
        }
        path
    };

    let (mut paths, mut keys) = (String::new(), Vec::new());
    let looks = [
        (Verdict::Satisfied, "passing", None),
        (Verdict::Inconclusive, "unknown", Some("dotted")),
        (Verdict::Violated, "false", Some("hatched")),
    ];
    for (verdict, class, pattern) in looks {
        let alike = || rows.iter().flatten().flatten().filter(|it| it.verdict == verdict);
        let margins = || alike().map(|it| it.margin).filter(|it| !it.is_nan());
        let scale = Scale::around(margins());
        let shade = |spot: &Spot| {
            let place = if spot.margin.is_nan() { 50.0 } else { scale.at(spot.margin) };
            (if verdict == Verdict::Satisfied { place } else { 100.0 - place } / 100.0 * SHADES) as usize
        };
        let opacity = |shade: usize| 0.12 + 0.68 * shade as f64 / SHADES;
        let shades: BTreeMap<_, _> = alike().map(|spot| (shade(spot), spot.margin)).collect();
        for &level in shades.keys() {
            let path = cells(&|it| it.verdict == verdict && shade(it) == level);
            let _ = write!(
                paths,
                r#"<path class="{class}" opacity="{:.2}" shape-rendering="crispEdges" d="{path}"/>"#,
                opacity(level)
            );
        }
        paths.extend(pattern.map(|pattern| {
            format!(r#"<path class="{pattern}" d="{}"/>"#, cells(&|it| it.verdict == verdict))
        }));
        let mut ends: Vec<_> =
            [margins().reduce(f64::min), margins().reduce(f64::max)].into_iter().flatten().collect();
        ends.dedup();
        ends.extend((ends.is_empty() && !shades.is_empty()).then_some(f64::NAN));
        for margin in ends {
            let level = alike().find(|it| it.margin.to_bits() == margin.to_bits()).map_or(0, shade);
            let swatch =
                format!(r#"<rect class="{class}" opacity="{:.2}" width="22" height="12"/>"#, opacity(level));
            let meaning =
                if margin.is_nan() { verdict.to_string() } else { format!("{verdict}, {}", rounded(margin)) };
            keys.push((swatch + &pattern.map_or_else(String::new, |it| fill_key(it, 12, "").0), meaning));
        }
    }

    let passes = |row: usize, column: usize| rows[row][column].map(|it| it.verdict == Verdict::Satisfied);
    let differ = |a: Option<bool>, b: Option<bool>| a.zip(b).is_some_and(|(a, b)| a != b);
    let mut boundary = String::new();
    for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
        let corner = format!("M{} {}", edge(column, width), edge(row, height));
        if column > 0 && differ(passes(row, column - 1), passes(row, column)) {
            let _ = write!(boundary, "{corner}V{}", edge(row + 1, height));
        }
        if row > 0 && differ(passes(row - 1, column), passes(row, column)) {
            let _ = write!(boundary, "{corner}H{}", edge(column + 1, width));
        }
    }
    let _ = write!(paths, r#"<path class="boundary" d="{boundary}"/>"#);
    keys.push(line_key("boundary", "pass boundary"));
    let label = format!("<code>{}</code> upwards; shades show the {measure}", markup(y_name));
    let plot = panel(&label, "aspect-ratio:1.15", &y.ticks(), &stretched((SIDE, SIDE as f64), &paths));
    format!(r#"<figure class="square">{plot}{}</figure>{}"#, axis(&x.ticks(), x_name), legend(&keys))
}
