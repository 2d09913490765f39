//! Random goal trees, against the naive evaluator.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::prelude::*;
use tempfile::NamedTempFile;
use tracegate_operators::Time;
use tracegate_operators::goals::State;

use crate::plan::{Points, Purpose};
use crate::program::Program;
use crate::results::{Findings, GoalResult};
use crate::runtime::{Alone, JobPlan, Notice, request};
use crate::testing::{Table, compare, config, entity_trace, scenarios};
use crate::{Input, Options, ReadOptions, Spec};

/// At the smaller tick, a deadline is often a nanosecond from a sample.
fn cases() -> impl Strategy<Value = (String, Table)> {
    let at = |tick| (scenarios(tick), entity_trace(tick));
    prop_oneof![at(Time::from_millis(100)), at(Time::from_nanos(2))]
}

fn save(table: &Table) -> Result<NamedTempFile, TestCaseError> {
    let file = NamedTempFile::new()?;
    std::fs::write(&file, table.to_string())?;
    Ok(file)
}

/// Judges a trace a few rows at a time, and fails if the naive evaluator disagrees at any point.
fn judge(
    program: Program,
    points: Points,
    purpose: Purpose,
    table: &Table,
    mut notify: impl FnMut(Notice),
) -> Result<Vec<Findings>, TestCaseError> {
    let (file, mut request) = (save(table)?, request(&program));
    request.batch_rows = 5;
    let planned = Arc::new(JobPlan::new(&Arc::new(program), Arc::new(points), purpose));
    let mut judge = Alone::new(planned, &Options { cross_check: true, ..Options::default() });
    let mut findings = Vec::new();
    for event in tracegate_traces::open(&Input::file(file.path()), &ReadOptions::default(), &request)? {
        judge.feed(event?)?;
        let judged = judge.settle(|_, notice| notify(notice))?;
        findings.extend(judged.into_iter().flat_map(|judged| judged.findings));
    }
    Ok(findings)
}

/// The states that goals went through, by scenario and path.
type Heard = BTreeMap<(usize, Vec<usize>), Vec<(State, Time)>>;

fn assert_heard<'a>(
    heard: &Heard,
    scenario: usize,
    parent: &[usize],
    goals: impl Iterator<Item = &'a GoalResult>,
) {
    let mut previous = None;
    for (position, goal) in goals.enumerate() {
        let path = [parent, &[position]].concat();
        let states = heard.get(&(scenario, path.clone())).cloned().unwrap_or_default();
        // A round that takes no time stands for the equal ones after it.
        if previous.replace(goal) == Some(goal) && goal.start == goal.end && states.is_empty() {
            continue;
        }
        let expected =
            goal.start.zip(goal.end).map(|(start, end)| vec![(State::Running, start), (goal.state, end)]);
        assert_eq!(states, expected.unwrap_or_default(), "{} at {path:?}", goal.name);
        assert_heard(heard, scenario, &path, goal.children.iter());
    }
}

proptest! {
    #![proptest_config(config(30))]

    #[test]
    fn batch_sizes_and_workers_agree_with_the_definitions((spec, table) in cases()) {
        compare(&Spec::from_toml(&spec)?, &Input::file(save(&table)?.path()))?;
    }

    #[test]
    fn so_does_each_point_of_a_sweep((spec, table) in cases()) {
        let program = Spec::from_toml(&spec)?.compile()?;
        let mut points = Points::new(program.params.len());
        points.push(&program.point());
        for (param, factor) in (0..program.params.len()).flat_map(|param| [(param, 0.0), (param, 2.0)]) {
            let mut point = program.point();
            point[param] *= factor;
            if program.validate(&point).is_ok() {
                points.push(&point);
            }
        }
        let count = points.len();
        prop_assert_eq!(judge(program, points, Purpose::Report, &table, |_| ())?.len(), count);
    }

    #[test]
    fn notices_tell_the_same_story_in_the_order_of_time((spec, table) in cases()) {
        let program = Spec::from_toml(&spec)?.compile()?;
        let points = Points::single(&program.point());
        let (mut heard, mut latest, mut ended) = (Heard::new(), BTreeMap::new(), BTreeMap::new());
        let findings = judge(program, points, Purpose::Alarm, &table, |notice| match notice {
            Notice::Goal { scenario, path, state, time, .. } => {
                assert!(latest.insert(scenario, time) <= Some(time) && !ended.contains_key(&scenario));
                heard.entry((scenario, path)).or_default().push((state, time));
            }
            Notice::ScenarioEnded { scenario, result } => assert!(ended.insert(scenario, result).is_none()),
            _ => {}
        })?;
        prop_assert_eq!(&ended.into_values().collect::<Vec<_>>(), &findings[0].scenarios);
        for (scenario, result) in findings[0].scenarios.iter().enumerate() {
            assert_heard(&heard, scenario, &[], result.goals.iter().chain(&result.anti_goals).chain(&result.fatal_goals));
        }
    }
}
