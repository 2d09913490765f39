//! What has changed since an earlier report.

mod stored;
mod wording;

use foldhash::{HashMap, HashSet};
pub(crate) use stored::Baseline;
use stored::{Reading, Stored};
use tracegate_language::quoted;
use tracegate_operators::Verdict;

use super::definitions::definitions;
use super::{Report, Run};
use crate::program::Section;
use crate::words::{rounded, title};
use crate::{PropertyResult, State};

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A worse verdict, or something new that is not satisfied.
    Failure,
    Missing,
    /// A margin that fell by more than the tolerance.
    Fall,
    Fix,
    /// A violation has become inconclusive, or a premise no longer holds at all.
    Blind,
    /// Something new that is satisfied.
    New,
    Margin,
    Metric,
}

/// A verdict, and a margin or a metric's value.
type Standing = (Option<Verdict>, Option<f64>);

#[derive(Debug)]
struct Change {
    kind: Kind,
    /// With none, it is about every trace.
    trace: Option<String>,
    /// With none, it is about the whole trace.
    name: Option<String>,
    before: Standing,
    now: Standing,
    is_regression: bool,
}

#[derive(Debug)]
pub(crate) struct Comparison {
    baseline: String,
    /// By kind, and then from the largest.
    changes: Vec<Change>,
    /// About the two specs, a sentence each.
    pub(super) remarks: Vec<String>,
    is_complete: bool,
}

impl Change {
    /// By how much its number rose. A number that has become unknown, or known, has changed most.
    fn rise(&self) -> f64 {
        match (self.before.1, self.now.1) {
            (before, now) if before == now => 0.0,
            (Some(before), Some(now)) => now - before,
            _ => f64::INFINITY,
        }
    }

    /// Checks have units of their own, so this is a share of the number before.
    fn size(&self) -> f64 {
        let share = self.rise() / self.before.1.map_or(1.0, |before| before.abs().min(f64::MAX));
        if self.kind == Kind::Failure {
            -self.now.1.unwrap_or(0.0)
        } else if share.is_nan() {
            0.0
        } else {
            share.abs()
        }
    }
}

impl Comparison {
    pub(crate) fn regressions(&self) -> usize {
        self.changes.iter().filter(|change| change.is_regression).count()
    }

    pub(super) fn verdict(&self) -> Verdict {
        match self.regressions() {
            0 if self.is_complete => Verdict::Satisfied,
            0 => Verdict::Inconclusive,
            _ => Verdict::Violated,
        }
    }
}

impl Baseline {
    /// A margin that fell by more than `tolerance` is a regression.
    pub(crate) fn compare(&self, report: &Report, tolerance: Option<f64>) -> Comparison {
        let (mut changes, paths) = (Vec::new(), self.paths(report));
        // Runs that share a path and a key are matched in their order.
        let mut unmatched = HashMap::<_, Vec<usize>>::default();
        for (at, (path, run)) in paths.iter().zip(&self.runs).enumerate().rev() {
            unmatched.entry((&**path, run.key.as_deref())).or_default().push(at);
        }
        for run in &report.runs {
            match unmatched.get_mut(&(&*run.path, run.key.as_deref())).and_then(Vec::pop) {
                Some(at) => {
                    changes.extend(of_run(run, Some(&self.runs[at]), tolerance));
                    changes.extend(of_goals(run, &self.runs[at]));
                }
                None if run.outcomes().any(|it| it.verdict != Verdict::Satisfied) => {
                    changes.extend(of_run(run, None, None))
                }
                None => changes.push(whole(Kind::New, Some(run.title()), None, false)),
            }
        }
        let mut missing = Vec::from_iter(unmatched.into_values().flatten());
        missing.sort_unstable();
        for run in missing.into_iter().map(|at| &self.runs[at]) {
            changes.push(whole(Kind::Missing, Some(title(&run.trace, run.key.as_deref())), None, true));
        }
        let is_gone = |path: &&String| report.runs.iter().all(|run| run.path != **path);
        changes.extend(
            self.unread
                .iter()
                .filter(is_gone)
                .map(|path| whole(Kind::Missing, Some(path.clone()), None, true)),
        );
        let remarks = self.compare_specs(report, &mut changes);
        changes.sort_by(|a, b| {
            (a.kind, b.is_regression).cmp(&(b.kind, a.is_regression)).then(b.size().total_cmp(&a.size()))
        });
        Comparison { baseline: self.name.clone(), changes, remarks, is_complete: report.errors.is_empty() }
    }

    /// Each run's path under the directory that was named. A report that does not have those has so
    /// much cut from the front of its traces' names as matches the most.
    fn paths(&self, report: &Report) -> Vec<String> {
        if let Some(paths) = self.runs.iter().map(|run| run.path.clone()).collect() {
            return paths;
        }
        let today = HashSet::from_iter(report.runs.iter().map(|run| &*run.path));
        let parts = Vec::from_iter(
            self.runs
                .iter()
                .map(|run| Vec::from_iter(run.trace.split(['/', '\\']).filter(|it| !it.is_empty()))),
        );
        let cut = |count: usize| {
            Vec::from_iter(parts.iter().map(|parts| parts[count.min(parts.len())..].join("/")))
        };
        let matches = |paths: &Vec<String>| {
            HashSet::from_iter(paths.iter().filter(|path| today.contains(&***path))).len()
        };
        let shortest = parts.iter().map(Vec::len).min().unwrap_or(0);
        (0..=shortest).rev().map(cut).max_by_key(matches).unwrap_or_default()
    }

    /// Adds the checks that have gone or come, and says which have changed.
    fn compare_specs(&self, report: &Report, changes: &mut Vec<Change>) -> Vec<String> {
        let (today, mut remarks) = (definitions(&report.program), Vec::new());
        let Some(first) = self.runs.first() else { return vec!["The baseline has no trace.".into()] };
        let names = HashSet::from_iter(today.iter().map(|it| (it.section, it.name)));
        for (section, name) in first.names().filter(|name| !names.contains(name)) {
            if !report.program.notes.is_left_out(section, name) {
                let was_warning = self.definition(section, name).is_some_and(|it| it.severity == "warning");
                changes.push(whole(Kind::Missing, None, Some(name.into()), !was_warning));
            }
        }
        for now in &today {
            let (name, is_warning) =
                (quoted(now.name), report.program.notes.of(now.section, now.name).is_warning());
            match self.definition(now.section, now.name) {
                None if first.reading(now.section, now.name).is_none() => {
                    changes.push(whole(Kind::New, None, Some(now.name.into()), false))
                }
                Some(before) if before.fingerprint != now.fingerprint => {
                    remarks.push(match (before.formula.as_deref(), now.text) {
                        (Some(before), Some(now)) if before != now => {
                            format!("The formula of {name} changed from `{before}` to `{now}`.")
                        }
                        _ => format!("{name} changed in a named expression, a region, a goal or a setting."),
                    })
                }
                _ => {}
            }
            match self.definition(now.section, now.name).map(|before| &*before.severity) {
                Some("error") if is_warning => remarks.push(format!("{name} has become a warning.")),
                Some("warning") if !is_warning => {
                    remarks.push(format!("{name} is no longer only a warning."))
                }
                _ => {}
            }
        }
        for param in &report.program.params {
            if let Some(before) =
                first.params.get(&param.name).map(|it| it.0).filter(|&before| before != param.value)
            {
                let [before, now] = [before, param.value].map(rounded);
                remarks
                    .push(format!("The parameter {} changed from {before} to {now}.", quoted(&param.name)));
            }
        }
        remarks.extend(self.spec.is_none().then(|| {
            "The baseline does not record its formulas, so a change in them cannot be told.".into()
        }));
        remarks
    }
}

fn whole(kind: Kind, trace: Option<String>, name: Option<String>, is_regression: bool) -> Change {
    Change { kind, trace, name, before: (None, None), now: (None, None), is_regression }
}

fn of_run(run: &Run, earlier: Option<&Stored>, tolerance: Option<f64>) -> Vec<Change> {
    let checks =
        run.outcomes().map(|it| (it.section, it.name, (Some(it.verdict), it.margin), it.notes.is_warning()));
    let metrics = run.metrics.iter().map(|it| (Section::Metrics, &*it.name, (None, it.value), true));
    let is_idle =
        |it: &&PropertyResult| it.explanation.as_ref().is_some_and(|it| it.is_exercised == Some(false));
    let idle = run.properties.iter().filter(is_idle).map(|it| &*it.name);
    let unexercised =
        HashSet::from_iter(idle.filter(|name| earlier.is_some_and(|run| run.was_exercised(name))));
    let change = |(section, name, now, is_harmless): (Section, &str, Standing, bool)| {
        let before = earlier
            .and_then(|run| run.reading(section, name))
            .map(|Reading { verdict, number }| (verdict, number));
        let mut change =
            Change { before: before.unwrap_or_default(), now, ..whole(Kind::Margin, None, None, false) };
        // What is new is held against a pass.
        change.kind = match now.0.map(|verdict| verdict.cmp(&change.before.0.unwrap_or(Verdict::Satisfied))) {
            Some(std::cmp::Ordering::Greater) => Kind::Failure,
            Some(std::cmp::Ordering::Less) if now.0 == Some(Verdict::Inconclusive) => Kind::Blind,
            Some(std::cmp::Ordering::Less) => Kind::Fix,
            _ if before.is_none() || change.rise() == 0.0 => return None,
            None => Kind::Metric,
            _ if tolerance.is_some_and(|tolerance| -change.rise() > tolerance) => Kind::Fall,
            _ if section == Section::Properties && unexercised.contains(name) => Kind::Blind,
            _ => Kind::Margin,
        };
        let is_regression = matches!(change.kind, Kind::Failure | Kind::Fall) && !is_harmless;
        Some(Change { trace: Some(run.title()), name: Some(name.into()), is_regression, ..change })
    };
    checks.chain(metrics).filter_map(change).collect()
}

/// The goals that newly fail in a scenario that failed already, and whose verdict therefore hides them.
fn of_goals(run: &Run, earlier: &Stored) -> Vec<Change> {
    let mut changes = Vec::new();
    for scenario in run.scenarios.iter().filter(|it| it.verdict != Verdict::Satisfied) {
        if earlier
            .reading(Section::Scenarios, &scenario.name)
            .is_none_or(|it| it.verdict < Some(scenario.verdict))
        {
            continue;
        }
        let unwanted = scenario.anti_goals.iter().chain(&scenario.fatal_goals).map(|goal| (goal, false));
        for (goal, is_wanted) in scenario.goals.iter().map(|goal| (goal, true)).chain(unwanted) {
            let is_well = (goal.state == State::Completed) == is_wanted;
            if !is_well && earlier.completed(&scenario.name, &goal.name) != Some(!is_wanted) {
                let (name, is_warning) = (
                    format!("{}: {}", scenario.name, goal.name),
                    run.notes.of(Section::Scenarios, &scenario.name).is_warning(),
                );
                let before = earlier.completed(&scenario.name, &goal.name).map(|_| Verdict::Satisfied);
                let change = whole(Kind::Failure, Some(run.title()), Some(name), !is_warning);
                changes.push(Change {
                    before: (before, None),
                    now: (Some(scenario.verdict), None),
                    ..change
                });
            }
        }
    }
    changes
}
