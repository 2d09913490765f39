//! A property's plots: what it compares, its robustness, and the truth of its parts.

use tracegate_operators::kernels::Interval;
use tracegate_operators::{Interpolation, Truth, Verdict};

use super::figure::{self, Scale, TIME, bands, fill_key, legend, line_key, panel};
use super::map::{self, Path};
use super::thin::{COLUMNS, Column, Thin};
use crate::program::{Formula, FormulaId, Measure, Program, Property, RegionId, Value, ValueId};
use crate::runtime::{Piece, Reading};
use crate::words::markup;
use crate::{PropertyResult, Run};

const MOST_PANELS: usize = 5;
const MOST_PARTS: usize = 10;
/// A close-up shows at least about this many rows.
const FEWEST_ROWS: i64 = 40;

/// One or two values that are compared, and the constants that they are compared with.
struct Compared {
    values: Vec<ValueId>,
    thresholds: Vec<f64>,
}

pub(super) struct Plots<'a> {
    program: &'a Program,
    property: &'a Property,
    result: &'a PropertyResult,
    /// The formula whose course tells the story: `p` of `G p` and `F p`, or else the whole.
    subject: FormulaId,
    compared: Vec<Compared>,
    parts: Vec<FormulaId>,
    is_partial: bool,
    /// If it reads a distance: the point, its path, and the regions that it is measured against.
    map: Option<([ValueId; 2], Path, Vec<RegionId>)>,
    /// Those of the views, and then the point's two.
    pub(super) readings: Vec<Reading>,
    /// The whole trace, and then any close-up: its span, and a function for each reading.
    views: Vec<((i64, i64), Vec<Thin>)>,
}

impl<'a> Plots<'a> {
    pub(super) fn new(
        program: &'a Program,
        property: &'a Property,
        run: &Run,
        result: &'a PropertyResult,
    ) -> Self {
        let subject = match program.terms[property.formula] {
            Formula::Always(_, p) | Formula::Eventually(_, p) => p,
            _ => property.formula,
        };
        let (point, mut compared, mut parts, mut pending) =
            (program.point(), Vec::<Compared>::new(), Vec::new(), vec![subject]);
        while let Some(id) = pending.pop().filter(|_| parts.len() < 1000) {
            if parts.contains(&id) {
                continue;
            }
            parts.push(id);
            pending.extend(program.terms[id].operands().into_iter().rev());
            let (a, b) = match program.terms[id] {
                Formula::Compare(_, a, b) => (a, b),
                Formula::NonZero(value) => match program.terms[value] {
                    Value::Measure(Measure::Lasts(_, duration, limit)) => (duration, limit),
                    _ => continue,
                },
                _ => continue,
            };
            let (constants, values): (Vec<_>, Vec<_>) = [a, b]
                .into_iter()
                .partition(|&it| program.signals_under(&[it]).is_empty() && !program.terms[it].is_measure());
            let thresholds =
                constants.into_iter().map(|it| program.evaluate(it, &point, &[])).filter(|it| it.is_finite());
            match compared.iter_mut().find(|it| it.values == values) {
                Some(known) => known.thresholds.extend(thresholds),
                None if values.is_empty() => {}
                None => compared.push(Compared { values, thresholds: thresholds.collect() }),
            }
        }
        let is_partial = compared.len() > MOST_PANELS || parts.len() > MOST_PARTS;
        compared.truncate(MOST_PANELS);
        parts.truncate(MOST_PARTS);
        let values = compared.iter().flat_map(|it| &it.values).map(|&id| Reading::Value(id));
        let truths = parts.iter().map(|&id| Reading::Truth(id));
        let mut readings: Vec<_> = values.chain(truths).chain([Reading::Robustness(subject)]).collect();
        let spans = [(0, run.duration.nanos())].into_iter().chain(close_up(
            run,
            result,
            program.horizon(subject, &point),
        ));
        let views = spans.map(|span| (span, vec![Thin::new(span); readings.len()])).collect();
        let mut map = None;
        for (id, _) in program.values_under(&program.read_by(subject)) {
            if let Value::Distance(region, x, y) = program.terms[id] {
                let (point, _, regions) =
                    map.get_or_insert_with(|| ([x, y], Path::new(run.duration.nanos()), Vec::new()));
                regions.extend((*point == [x, y]).then_some(region));
            }
        }
        readings.extend(map.iter().flat_map(|(point, ..)| point.map(Reading::Value)));
        Self { program, property, result, map, subject, compared, parts, is_partial, readings, views }
    }

    /// Takes the next piece of one of its readings.
    pub(super) fn step(&mut self, reading: usize, piece: &Piece) {
        if let Some(((_, path, _), axis)) = self.map.as_mut().zip(reading.checked_sub(self.views[0].1.len()))
        {
            return path.step(axis, &piece.chunk.numbers);
        }
        let margin = |value: Interval| match value.truth() {
            Truth::True => value.lower.value(),
            Truth::False => value.upper.value(),
            Truth::Unknown => f64::NAN,
        };
        let truth = |value: Interval| [0.0, f64::NAN, 1.0][value.truth() as usize];
        for thin in self.views.iter_mut().map(|(_, thins)| &mut thins[reading]) {
            match self.readings[reading] {
                Reading::Value(_) => thin.step(piece.chunk.numbers.view(), |number| number),
                Reading::Truth(_) => thin.step(piece.intervals.view(), truth),
                _ => thin.step(piece.intervals.view(), margin),
            }
        }
    }

    /// `id` is unique in the page.
    pub(super) fn draw(&self, id: &str) -> String {
        let mut keys = vec![
            fill_key("true", 3, "true"),
            fill_key("unknown", 7, "unknown"),
            fill_key("false", 12, "false"),
        ];
        keys.extend(self.result.violations.as_ref().map(|_| fill_key("hatched", 12, "violation")));
        keys.extend([fill_key("dotted", 12, "unknown stretch"), line_key("marker", "deciding instant")]);
        let mut html = self.figure(id, 0) + &legend(&keys);
        if self.is_partial {
            html += &super::note("Only the first parts of this formula are drawn.");
        }
        if self.property.settings.interpolation == Interpolation::Linear {
            html += &super::note(
                "Samples are drawn as steps. The truth rows follow the straight lines between them.",
            );
        }
        if self.views.len() > 1 {
            html = html + "<h4>Close-up of the worst violation</h4>" + &self.figure(id, 1);
        }
        if let Some((point, path, regions)) = &self.map {
            let name = point.map(|it| self.program.show_value(it, &[])).join(", ");
            html += &map::with_regions(self.program, regions, name, path);
        }
        html
    }

    fn figure(&self, id: &str, view: usize) -> String {
        let ((span, thins), point) = (&self.views[view], self.program.point());
        let (time, mut lines) = (Scale::seconds(*span), thins.iter());
        let (truths, robustness) = (&thins[thins.len() - 1 - self.parts.len()..], &thins[thins.len() - 1]);
        let code = |text: String| format!("<code>{}</code>", markup(&text));
        let shade = format!(r##"<use href="#{id}-{view}"/>"##);
        let mut html = format!(
            r#"<figure><svg class="defs" height="0"><defs><g id="{id}-{view}">{}</g></defs></svg>"#,
            self.shading(&truths[0], time)
        );
        let mut plot = |label: String, thins: &[&Thin], thresholds: &[f64]| {
            let numbers = thins.iter().flat_map(|thin| &thin.columns).flat_map(|it| [it.low, it.high]);
            let scale = Scale::around(numbers.chain(thresholds.iter().copied()));
            let lines = thins.iter().enumerate().map(|(series, thin)| figure::steps(series, thin, scale));
            let content: String =
                lines.chain(thresholds.iter().map(|&it| figure::threshold(it, scale))).collect();
            html += &panel(&label, "height:104px", &scale.ticks(4), &(shade.clone() + &content));
        };
        for Compared { values, thresholds } in &self.compared {
            let names: Vec<_> = values.iter().map(|&id| code(self.program.show_value(id, &point))).collect();
            plot(
                names.join(" (solid) and, dashed, "),
                &lines.by_ref().take(values.len()).collect::<Vec<_>>(),
                thresholds,
            );
        }
        if robustness.columns.iter().any(|it| it.low.is_finite() || it.high.is_finite()) {
            plot(
                format!("robustness of {}", code(self.program.show(self.subject, &point))),
                &[robustness],
                &[0.0],
            );
        }
        for (&id, truth) in self.parts.iter().zip(truths) {
            html += &panel(
                &format!("truth of {}", code(self.program.show(id, &point))),
                "height:14px",
                &[],
                &strip(truth),
            );
        }
        html + &figure::axis(&time.ticks(6), TIME) + "</figure>"
    }

    /// Violations, unknown stretches and the deciding instant.
    fn shading(&self, subject: &Thin, time: Scale) -> String {
        let mut shading = bands("dotted", &subject.runs(|_, it| it.has_unknown));
        if let Formula::Always(bounds, _) = self.program.terms[self.property.formula] {
            let (point, start) = (self.program.point(), self.result.start.map_or(0, |it| it.nanos()));
            let (from, to) =
                (bounds.from.nanos(&point), bounds.to.map_or(i64::MAX, |to| start + to.nanos(&point)));
            let counts = |column| subject.start(column + 1) > from && subject.start(column) <= to;
            shading += &bands("hatched", &subject.runs(|column, it| it.low == 0.0 && counts(column)));
        }
        let marker = self.result.explanation.as_ref().map(|it| time.at(it.time.seconds()));
        shading
            .extend(marker.map(|x| format!(r#"<line class="marker" x1="{x:.2}%" x2="{x:.2}%" y2="100%"/>"#)));
        shading
    }
}

/// Truth as bars: low for true, half high for unknown, and full for false.
fn strip(truth: &Thin) -> String {
    let bars = |class, height: usize, test: fn(&Column) -> bool| {
        let bar = |(x, width): (usize, usize)| format!("M{x} 12v-{height}h{}v{height}z", width.max(2));
        format!(
            r#"<path class="{class}" d="{}"/>"#,
            truth.runs(|_, it| test(it)).into_iter().map(bar).collect::<String>()
        )
    };
    let paths = [
        bars("true", 3, |it| it.high == 1.0),
        bars("unknown", 7, |it| it.has_unknown),
        bars("false", 12, |it| it.low == 0.0),
    ];
    figure::stretched((COLUMNS, 12.0), &paths.concat())
}

/// A span around the deciding instant, unless the whole trace is hardly longer.
fn close_up(run: &Run, result: &PropertyResult, horizon: i64) -> Option<(i64, i64)> {
    let at =
        result.explanation.as_ref().filter(|_| result.verdict == Verdict::Violated)?.time.min(run.duration);
    let (last, at) = (run.duration.nanos(), at.nanos());
    // The deciding instant is up to a horizon after the violation that it decides.
    let mut spans = result.violations.iter().flat_map(|it| &it.spans);
    let span = spans.rfind(|it| it.start.nanos() <= at && at - it.end.nanos() <= horizon);
    let (from, to) = span.map_or((at, at), |it| (it.start.nanos(), at.max(it.end.nanos())));
    let wanted = (to - from).max(horizon).saturating_mul(3).min(last / 4);
    let width = wanted.max((last / run.rows.max(1) as i64).saturating_mul(FEWEST_ROWS));
    let middle = if to - from < width { from.midpoint(to) } else { at };
    (width < last / 4 * 3)
        .then(|| (middle - width / 2).clamp(0, last - width))
        .map(|first| (first, first + width))
}
