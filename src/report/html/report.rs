//! The page of `check` and `watch`.

use std::cmp::Reverse;
use std::fmt::Write;

use super::map::{self, MOST_TRACKS, Path};
use super::property::Plots;
use super::{MOST_BYTES, badge, note, page, scenario, sentence, table, warnings};
use crate::error::{Error, Result};
use crate::report::checks::about;
use crate::runtime::{Decoding, Probe, Reading, rescan};
use crate::words::{counted, markup, rounded};
use crate::{MetricResult, Options, Report, Run};

/// How many traces get plots, and how many of a trace's checks.
const MOST_RUNS: usize = 3;
const MOST_CHECKS: usize = 30;
/// How many changes of each kind since a baseline are listed.
const MOST_CHANGES: usize = 50;

impl Report {
    /// One page with plots, which needs no network. The worst few traces are read again for it.
    ///
    /// # Errors
    ///
    /// If `options.progress` stops it.
    pub fn to_html(&self, options: &Options) -> Result<String> {
        let runs = self.worst_first();
        let subject = if let [run] = runs[..] { run.title() } else { counted(runs.len() as u64, "trace") };
        let mut body = format!("<h1>{} {}</h1>", badge(self.verdict()), markup(&subject));
        body += &note(&format!("Digest `{}`", self.digest()));
        body += &(warnings("Error", self.errors.iter()) + &warnings("Warning", self.warnings.iter()));
        if let Some(comparison) = &self.comparison {
            let _ = write!(
                body,
                r#"<h2 class="{}">{}</h2>"#,
                comparison.verdict(),
                markup(&comparison.headline())
            );
            body += &warnings("Note", comparison.remarks.iter());
            for (heading, lines) in comparison.tables(MOST_CHANGES) {
                let _ = write!(body, "<h4>{heading}</h4>{}", table(&lines));
            }
            body += "<h2>Results</h2>";
        }
        body.extend([self.check_table(), self.metric_table()].iter().flatten().map(|lines| table(lines)));
        if runs.len() > 1 {
            body += &(super::runs::section(self, &runs) + &super::spread::sections(self));
        }
        if runs.len() > MOST_RUNS {
            body += &format!("<h2>The {MOST_RUNS} worst of {subject}</h2>");
        }
        // The plots of the worst runs have room of their own.
        let head = std::mem::take(&mut body);
        for (number, run) in runs.into_iter().take(MOST_RUNS).enumerate() {
            if self.runs.len() > 1 {
                let _ = write!(body, "<h2>{} {}</h2>", badge(run.verdict()), markup(&run.title()));
            }
            self.run(run, number, options, &mut body)?;
        }
        Ok(page(&format!("{subject}: {}", self.verdict()), &(head + &body)))
    }

    fn run(&self, run: &Run, number: usize, options: &Options, body: &mut String) -> Result<()> {
        let program = &*self.program;
        let mut checks: Vec<_> = run.checks(false).into_iter().enumerate().collect();
        checks.sort_by_key(|(_, check)| Reverse(check.verdict));
        *body += &note(&format!("{} s, {}; time from {}", run.duration, counted(run.rows, "row"), run.clock));
        *body += &warnings("Warning", run.warnings.iter());
        if !run.metrics.is_empty() {
            let value = |it: &MetricResult| {
                it.value.map_or_else(
                    || {
                        ["unknown".into()]
                            .iter()
                            .chain(&it.doubts)
                            .cloned()
                            .collect::<Vec<String>>()
                            .join(": ")
                    },
                    rounded,
                )
            };
            let lines = run.metrics.iter().map(|metric| vec![metric.name.clone(), value(metric)]);
            *body +=
                &table(&Vec::from_iter([vec!["metric".into(), "value".into()]].into_iter().chain(lines)));
        }
        let hidden = checks.split_off(checks.len().min(MOST_CHECKS));
        let entries = checks.iter().map(|(index, check)| {
            let (badge, name) = (badge(check.verdict), markup(check.name));
            let gist = sentence(&check.lines().take(2).collect::<Vec<_>>().join("; "));
            format!(r##"<div class="entry"><div>{badge}</div><a href="#c{number}-{index}">{name}</a><div>{gist}</div></div>"##)
        });
        let _ = write!(body, r#"<div class="wide">{}</div>"#, entries.collect::<String>());
        body.extend((!hidden.is_empty()).then(|| {
            note(&format!("{} that fared no worse are left out.", counted(hidden.len() as u64, "more check")))
        }));

        let plot = |index: usize| {
            Some(Plots::new(program, program.properties.get(index)?, run, &run.properties[index]))
        };
        let mut plots: Vec<_> = checks.iter().map(|(index, _)| plot(*index)).collect();
        let tracks = &program.map.tracks[..program.map.tracks.len().min(MOST_TRACKS)];
        let mut paths: Vec<_> = tracks.iter().map(|_| Path::new(run.duration.nanos())).collect();

        // Each probe serves a check's plots, or else a path, as one of its readings.
        let (mut probes, mut owners) = (Vec::new(), Vec::new());
        let mut add = |owner, readings: &[Reading], settings| {
            probes.extend(readings.iter().map(|&reading| Probe {
                trace: run.source.1,
                reading,
                settings,
                until: i64::MAX,
            }));
            owners.extend((0..readings.len()).map(|reading| (owner, reading)));
        };
        for (owner, (plots, (index, _))) in plots.iter().zip(&checks).enumerate() {
            plots.iter().for_each(|plots| add(owner, &plots.readings, &program.properties[*index].settings));
        }
        for (owner, track) in (checks.len()..).zip(tracks) {
            add(owner, &[Reading::Value(track.x), Reading::Value(track.y)], &program.settings);
        }
        let input = self
            .origin
            .inputs
            .get(run.source.0)
            .ok_or_else(|| Error::Invalid("the run was not recorded".into()));
        let looked = input.and_then(|input| {
            rescan(
                &self.program,
                (input, &self.origin.reading),
                &probes,
                Decoding::InOrder,
                options,
                |probe, piece| {
                    let (owner, reading) = owners[probe];
                    match plots.get_mut(owner) {
                        Some(plots) => plots.iter_mut().for_each(|plots| plots.step(reading, piece)),
                        None => paths[owner - checks.len()].step(reading, &piece.chunk.numbers),
                    }
                },
            )
        });
        match &looked {
            Err(Error::Interrupted) => return looked,
            Err(error) => *body += &warnings("Signals are not plotted", [error].into_iter()),
            Ok(()) => {}
        }

        for ((index, check), plots) in checks.iter().zip(plots) {
            let id = format!("c{number}-{index}");
            let _ = write!(
                body,
                r#"<section id="{id}"><h3>{} {}</h3>"#,
                badge(check.verdict),
                markup(check.name)
            );
            body.extend(program.properties.get(*index).map(|it| {
                format!("<p><code>{}</code></p>", markup(&it.text.replace(['\n', '\r', '\t'], " ")))
            }));
            body.extend(about(check.notes).lines().map(|about| format!("<p><i>{}</i></p>", markup(about))));
            body.extend(check.lines().map(|line| format!("<p>{}</p>", sentence(line))));
            let figures = match (plots, index.checked_sub(program.properties.len())) {
                (Some(plots), _) if looked.is_ok() => plots.draw(&id),
                (_, Some(index)) => {
                    let result = &run.scenarios[index];
                    scenario::timeline(run, result)
                        + &map::draw(program, &program.scenarios[index], result, &paths)
                }
                _ => String::new(),
            };
            let fits = body.len() + figures.len() <= MOST_BYTES;
            *body += &if fits { figures } else { note("Its plots are left out, to keep the page small.") };
            *body += "</section>";
        }
        Ok(())
    }
}
