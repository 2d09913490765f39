//! The page of `sweep`.

use std::cmp::Reverse;
use std::fmt::Write;

use tracegate_operators::Verdict;

use super::figure::{self, Scale, axis, band, fill_key, legend, panel};
use super::thin::{self, COLUMNS};
use super::{MOST_BYTES, heat, note, page, table, warnings};
use crate::Sweep;
use crate::words::{counted, markup};

const MOST_LINES: usize = 30;
/// With more values than this, a curve has no dot for each.
const MOST_DOTS: usize = 60;

/// How one check fared at one place of a plot: the worst of the combinations that are there.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) verdict: Verdict,
    /// NaN if there is none.
    pub(super) margin: f64,
    /// The share of the traces that pass, in percent.
    passed: f64,
}

impl Spot {
    pub(super) fn worse(self, other: Self) -> Self {
        let worse = if (other.verdict, -other.margin) > (self.verdict, -self.margin) { other } else { self };
        Self { passed: self.passed.min(other.passed), ..worse }
    }
}

impl Sweep {
    /// One page that needs no network, with a curve or a heat map for each check.
    pub fn to_html(&self) -> String {
        let (summary, mut body) = (&self.summary, format!("<h1>{}</h1>", markup(&self.headline())));
        body += &note(&format!("Digest `{}`", self.digest()));
        body += &(warnings("Error", self.errors.iter()) + &warnings("Warning", self.warnings.iter()));
        let mut checks: Vec<_> = summary.checks.iter().map(|name| (name, Vec::new())).enumerate().collect();
        for (&cell, tally) in &summary.tallies {
            let Some((verdict, _, margin)) = tally.worst() else { continue };
            let passed = 100.0 * tally.counts[0] as f64 / tally.counts.iter().sum::<u64>() as f64;
            let spot = Spot { verdict, margin: margin.unwrap_or(f64::NAN), passed };
            checks[cell % summary.checks.len()].1.1.push((self.points.get(summary.point(cell)), spot));
        }
        let failures =
            |spots: &[(_, Spot)]| spots.iter().filter(|(_, it)| it.verdict != Verdict::Satisfied).count();
        checks.sort_by_key(|(_, (_, spots))| Reverse(failures(spots)));
        for (index, (name, spots)) in checks {
            if body.len() > MOST_BYTES {
                body += &note("The other checks are left out, to keep the page small.");
                break;
            }
            let (passed, all) = (spots.len() - failures(&spots), counted(spots.len() as u64, "combination"));
            let _ = write!(
                body,
                "<section><h3>{}</h3><p>{passed} of {all} pass.</p>{}</section>",
                markup(name),
                self.plot(index, &spots)
            );
        }
        body += &format!("<h2>Where the verdict turns</h2>{}", table(&self.table(MOST_LINES)));
        let worst =
            self.worst_traces().into_iter().map(|(trace, rows)| vec![trace.to_owned(), rows.to_string()]);
        let worst: Vec<_> =
            [vec!["trace".into(), "rows not satisfied".into()]].into_iter().chain(worst).collect();
        body.extend(
            (summary.traces.len() > 1 && worst.len() > 1)
                .then(|| format!("<h2>Worst traces</h2>{}", table(&worst))),
        );
        page(&self.headline(), &body)
    }

    /// Over the parameters that a check reads: the last two, if there are more.
    fn plot(&self, check: usize, spots: &[(&[f64], Spot)]) -> String {
        let (property, name) =
            (self.program.properties.get(check), |param: usize| &*self.program.params[param].name);
        let (read, mut params) = (property.map(|it| self.program.params_of(it.formula)), self.varied.clone());
        params.retain(|&param| read.as_ref().is_none_or(|read| read.iter().any(|it| it.0 == param)));
        let measure = if property.is_some() { "robustness" } else { "score" };
        let measure = if self.summary.traces.len() > 1 {
            format!("worst {measure} of all traces")
        } else {
            measure.into()
        };
        let outcome = |spot: &Spot| (spot.verdict, spot.margin.to_bits(), spot.passed);
        let alike = |(_, spot): &(_, Spot)| outcome(spot) == outcome(&spots[0].1);
        match params[..] {
            _ if spots.is_empty() => String::new(),
            [] => note("It reads no parameter that varies."),
            _ if spots.iter().all(alike) => {
                note(&format!("The verdict and the {measure} are the same at all."))
            }
            [x] => curve(
                spots.iter().map(|(point, spot)| (point[x], *spot)).collect(),
                name(x),
                &measure,
                self.summary.traces.len() > 1,
            ),
            [ref others @ .., y, x] => {
                let others: Vec<_> = others.iter().map(|&param| format!("`{}`", name(param))).collect();
                let hint = (!others.is_empty())
                    .then(|| note(&format!("Each cell is the worst over {}.", others.join(", "))));
                let spots: Vec<_> = spots.iter().map(|(point, spot)| ([point[x], point[y]], *spot)).collect();
                heat::map(&spots, [name(x), name(y)], &measure) + &hint.unwrap_or_default()
            }
        }
    }
}

fn curve(mut spots: Vec<(f64, Spot)>, name: &str, measure: &str, has_rate: bool) -> String {
    spots.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (x, most) = (Scale::around(spots.iter().map(|it| it.0)), spots.len().div_ceil(COLUMNS));
    let worst = |spots: &[(f64, Spot)]| {
        (spots[0].0, spots.iter().map(|it| it.1).reduce(Spot::worse).expect("not empty"))
    };
    let spots: Vec<_> = spots.chunk_by(|a, b| a.0 == b.0).map(worst).collect();
    let spots: Vec<_> = spots.chunks(most.min(spots.len().div_ceil(COLUMNS))).map(worst).collect();
    let edge =
        |index: usize| x.at(spots[index.saturating_sub(1)].0.midpoint(spots[index.min(spots.len() - 1)].0));
    let mut shading = String::new();
    for (class, verdict) in [("hatched", Verdict::Violated), ("dotted", Verdict::Inconclusive)] {
        let runs = thin::runs(spots.iter().map(|it| it.1.verdict == verdict));
        shading
            .extend(runs.into_iter().map(|(first, length)| band(class, edge(first), edge(first + length))));
    }
    let passes = |index: usize| spots[index].1.verdict == Verdict::Satisfied;
    let turns = (1..spots.len()).filter(|&index| passes(index - 1) != passes(index)).map(edge);
    shading.extend(turns.map(|x| format!(r#"<line class="boundary" x1="{x:.2}%" x2="{x:.2}%" y2="100%"/>"#)));
    let plot = |label: &str, of: fn(&Spot) -> f64, anchors: &[f64]| {
        let y = Scale::around(spots.iter().map(|it| of(&it.1)).chain(anchors.iter().copied()));
        let places: Vec<_> =
            spots.iter().filter(|it| !of(&it.1).is_nan()).map(|it| (x.at(it.0), y.at(of(&it.1)))).collect();
        let path: Vec<_> = places.iter().map(|&(x, y)| Scale::point(x, y)).collect();
        let mut content = shading.clone();
        content.extend((!path.is_empty()).then(|| figure::line(0, &format!("M{}", path.join("L")))));
        let dots = places.iter().filter(|_| places.len() <= MOST_DOTS);
        content.extend(
            dots.map(|(x, y)| {
                format!(r#"<circle class="point" r="3" cx="{x:.1}%" cy="{:.1}%"/>"#, 100.0 - y)
            }),
        );
        panel(label, "height:170px", &y.ticks(5), &content)
    };
    let rate =
        if has_rate { plot("traces that pass (%)", |it| it.passed, &[0.0, 100.0]) } else { String::new() };
    let keys = [
        fill_key("hatched", 12, "violated"),
        fill_key("dotted", 12, "inconclusive"),
        figure::line_key("boundary", "pass boundary"),
    ];
    format!(
        "<figure>{}{rate}{}</figure>{}",
        plot(measure, |it| it.margin, &[0.0]),
        axis(&x.ticks(6), name),
        legend(&keys)
    )
}
