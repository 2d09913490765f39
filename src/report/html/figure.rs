//! The parts of a plot: scales, panels, lines and axes.

use std::fmt::Write;

use super::thin::{COLUMNS, Thin};
use crate::words::{markup, rounded};

/// The height of the box that lines are drawn in. Its width is [`COLUMNS`].
const TALL: f64 = 500.0;

pub(super) const TIME: &str = "time since the trace began (s)";

/// The numbers at the two ends of an axis.
#[derive(Clone, Copy)]
pub(super) struct Scale(pub(super) f64, pub(super) f64);

impl Scale {
    /// With room for all the finite numbers, and a margin.
    pub(super) fn around(numbers: impl IntoIterator<Item = f64>) -> Self {
        let finite =
            numbers.into_iter().filter(|number| number.is_finite()).map(|it| it.clamp(-1e300, 1e300));
        let (low, high) =
            finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
        let margin = if low < high { (high - low) * 0.08 } else { (low.abs() * 0.1).max(1.0) };
        if low <= high { Self(low - margin, high + margin) } else { Self(-1.0, 1.0) }
    }

    pub(super) fn seconds((first, last): (i64, i64)) -> Self {
        Self(first as f64 / 1e9, last.max(first + 1) as f64 / 1e9)
    }

    /// How far along a number is, in percent. Infinities lie on the ends.
    pub(super) fn at(self, number: f64) -> f64 {
        ((number - self.0) / (self.1 - self.0) * 100.0).clamp(0.0, 100.0)
    }

    /// At most about `most` round numbers, each with its place and its label.
    pub(super) fn ticks(self, most: usize) -> Vec<(f64, String)> {
        let least = (self.1 - self.0) / most as f64;
        let exponent = least.log10().floor();
        let unit = 10f64.powf(exponent);
        let step =
            [1.0, 2.0, 5.0].map(|it| it * unit).into_iter().find(|&it| it >= least).unwrap_or(unit * 10.0);
        let places = (-step.log10().floor()).max(0.0) as usize;
        let label = |it: f64| {
            if places > 9 || it.abs() >= 1e8 { format!("{it:.2e}") } else { format!("{it:.places$}") }
        };
        let numbers = (0..=most).map(|index| ((self.0 / step).ceil() + index as f64) * step + 0.0);
        numbers.filter(|&it| it <= self.1).map(|it| (self.at(it), label(it))).collect()
    }

    /// A point in the box that lines are drawn in.
    pub(super) fn point(x: f64, y: f64) -> String {
        format!("{:.1} {:.0}", x * COLUMNS as f64 / 100.0, (100.0 - y) * TALL / 100.0)
    }
}

/// A plot under a label, which is markup. `size` is a CSS declaration.
pub(super) fn panel(label: &str, size: &str, ticks: &[(f64, String)], content: &str) -> String {
    let mut svg = format!(r#"<div class="label">{label}</div><svg role="img" style="{size}">"#);
    for (place, text) in ticks {
        let y = 100.0 - place;
        let _ = write!(svg, r#"<line class="grid" x2="100%" y1="{y:.1}%" y2="{y:.1}%"/>"#);
        let _ = write!(svg, r#"<text x="-6" y="{y:.1}%" dy="4" text-anchor="end">{text}</text>"#);
    }
    svg + content + r#"<rect class="frame" width="100%" height="100%"/></svg>"#
}

/// Paths in a box that fills the panel.
pub(super) fn stretched((width, height): (usize, f64), paths: &str) -> String {
    format!(
        r#"<svg viewBox="0 0 {width} {height}" preserveAspectRatio="none" overflow="visible">{paths}</svg>"#
    )
}

/// A path through [`Scale::point`]s.
pub(super) fn line(series: usize, path: &str) -> String {
    shape(&format!("series{}", series % 3), path)
}

pub(super) fn shape(class: &str, path: &str) -> String {
    stretched((COLUMNS, TALL), &format!(r#"<path class="{class}" d="{path}"/>"#))
}

/// A step function, with gaps where it is unknown.
pub(super) fn steps(series: usize, thin: &Thin, scale: Scale) -> String {
    let y = |number| ((100.0 - scale.at(number)) * TALL / 100.0).round();
    let (mut path, mut pen) = (String::new(), None);
    for (x, column) in thin.columns.iter().enumerate() {
        if column.low <= column.high {
            let mut stops = vec![y(column.low), y(column.high)];
            stops.extend((!column.last.is_nan()).then(|| y(column.last)));
            stops.dedup();
            if stops.iter().any(|&stop| Some(stop) != pen) {
                let _ = if pen.is_some() { write!(path, "H{x}") } else { write!(path, "M{x} {}", stops[0]) };
                path.extend(stops.iter().map(|stop| format!("V{stop}")));
            }
            pen = stops.last().copied();
        }
        if pen.is_some() && (column.last.is_nan() || x + 1 == COLUMNS) {
            let _ = write!(path, "H{}", x + usize::from(column.low <= column.high));
            pen = None;
        }
    }
    line(series, &path)
}

/// A dashed level across a panel, with its number.
pub(super) fn threshold(number: f64, scale: Scale) -> String {
    let (y, text) = (100.0 - scale.at(number), rounded(number));
    let tag = format!(
        r#"<text class="tag" x="100%" y="{y:.1}%" dx="-4" dy="{}" text-anchor="end">{text}</text>"#,
        if y < 15.0 { 12 } else { -4 }
    );
    format!(r#"<line class="threshold" x2="100%" y1="{y:.1}%" y2="{y:.1}%"/>{tag}"#)
}

/// Fills a panel's height between two places, widely enough to be seen.
pub(super) fn band(class: &str, from: f64, to: f64) -> String {
    let width = (to - from).max(0.35);
    format!(
        r#"<rect class="{class}" x="{:.2}%" width="{width:.2}%" height="100%"/>"#,
        from.min(100.0 - width)
    )
}

/// The same for runs of columns.
pub(super) fn bands(class: &str, runs: &[(usize, usize)]) -> String {
    let place = |column: usize| column as f64 * 100.0 / COLUMNS as f64;
    runs.iter().map(|&(first, length)| band(class, place(first), place(first + length))).collect()
}

/// The labels under the last panel. `name` is text.
pub(super) fn axis(ticks: &[(f64, String)], name: &str) -> String {
    let tick = |(x, text): &(f64, String)| {
        let mark = format!(r#"<line class="threshold" x1="{x:.1}%" x2="{x:.1}%" y2="4"/>"#);
        format!(r#"{mark}<text x="{x:.1}%" y="16" text-anchor="middle">{text}</text>"#)
    };
    let ticks: String = ticks.iter().map(tick).collect();
    format!(r#"<svg height="20">{ticks}</svg><div class="axis-name">{}</div>"#, markup(name))
}

/// Swatches, each some SVG of 22 by 12, with their meanings as markup.
pub(super) fn legend(entries: &[(String, String)]) -> String {
    let entry = |(swatch, meaning): &(String, String)| {
        format!(r#"<span><svg width="22" height="12">{swatch}</svg>{meaning}</span>"#)
    };
    format!(r#"<div class="legend">{}</div>"#, entries.iter().map(entry).collect::<String>())
}

/// A legend's entry for a fill that is `height` tall.
pub(super) fn fill_key(class: &str, height: usize, meaning: &str) -> (String, String) {
    (format!(r#"<rect class="{class}" y="{}" width="22" height="{height}"/>"#, 12 - height), meaning.into())
}

/// A legend's entry for a line.
pub(super) fn line_key(class: &str, meaning: &str) -> (String, String) {
    (format!(r#"<line class="{class}" x2="22" y1="6" y2="6"/>"#), meaning.into())
}
