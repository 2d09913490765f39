//! Tests of many keys under one budget.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};
use proptest::prelude::*;
use proptest::sample::select;
use tracegate_traces::{Event, Summary};

use super::Budget;
use crate::plan::{Points, Purpose};
use crate::runtime::{Alone, JobPlan};
use crate::testing::{config, formula, trace};
use crate::{Input, Options, PropertyResult, Spec, Time};

const TICK: Time = Time::from_millis(100);

/// The results of `keys` keys with the same events, and the most steps that they drew at once.
fn judged(formula: &str, events: &[Event], keys: usize, budget: Budget) -> (Vec<PropertyResult>, usize) {
    let program = Arc::new(Spec::from_formula(formula).compile().unwrap());
    let mut planned = JobPlan::new(&program, Arc::new(Points::single(&program.point())), Purpose::Report);
    let budget = Arc::new(budget);
    planned.budget = budget.clone();
    let (mut evaluator, mut results, mut most) =
        (Alone::new(Arc::new(planned), &Options::default()), Vec::new(), 0);
    for event in events {
        for key in 0..keys {
            let mut event = event.clone();
            *event.trace_mut() = key;
            evaluator.feed(event).unwrap();
        }
        let ended = evaluator.settle(|_, _| ()).unwrap();
        results.extend(ended.into_iter().map(|mut ended| ended.findings[0].properties.remove(0)));
        most = most.max(budget.spent());
    }
    assert_eq!((results.len(), budget.spent()), (keys, 0));
    (results, most)
}

const RESPONSE: &str = "G(d > 5 -> F[0,5min](v < 0.5))";

/// A sample a second, `rows` at a time. From 700 s to 1,100 s, `v` stays high.
fn drive(seconds: i64, rows: usize) -> Vec<Event> {
    let batch = |seconds: &[i64]| {
        let column = |value: fn(i64) -> f64| {
            Arc::new(Float64Array::from_iter_values(seconds.iter().map(|&it| value(it))))
        };
        let times = Int64Array::from_iter_values(seconds.iter().map(|second| second * 1_000_000_000));
        let speed = |second| (second * 37 % 101) as f64 / 100.0 + f64::from((700..1100).contains(&second));
        let columns: [(_, ArrayRef); 3] = [
            ("time", Arc::new(times)),
            ("d", column(|second| (second * 7 % 11) as f64)),
            ("v", column(speed)),
        ];
        Event::Rows { trace: 0, batch: RecordBatch::try_from_iter(columns).unwrap() }
    };
    let end = Event::End { trace: 0, summary: Summary::default() };
    Vec::from_iter(0..seconds).chunks(rows).map(batch).chain([end]).collect()
}

#[test]
fn a_key_keeps_about_one_window_however_its_rows_come() {
    for (seconds, rows) in [(1500, 1), (20_000, 10_000)] {
        let (results, most) = judged(RESPONSE, &drive(seconds, rows), 6, Budget::default());
        let alone = judged(RESPONSE, &drive(seconds, 1 << 20), 1, Budget::default()).0.remove(0);
        assert!(alone.explanation.as_ref().unwrap().text.contains("`v` = 1"), "{alone:?}");
        assert!(results.iter().all(|result| *result == alone));
        // Five slots have a step a second.
        assert!((1..6 * 5 * 300 * 2).contains(&most), "{most} steps, with {rows} rows at a time");
    }
}

#[test]
fn keys_stay_within_a_budget_that_is_too_small_and_lose_only_detail() {
    let events = drive(1200, 10);
    let (full, wanted) = judged(RESPONSE, &events, 20, Budget::default());
    let (short, most) = judged(RESPONSE, &events, 20, Budget::new(5000));
    assert!(most <= 5000 && wanted > 20_000, "{most} and {wanted}");
    for (mut full, mut short) in full.into_iter().zip(short) {
        let [whole, brief] = [&mut full, &mut short].map(|result| result.explanation.take().unwrap());
        assert_eq!((full, whole.robustness), (short, brief.robustness));
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_key_in_a_crowd_is_explained_as_if_alone_and_judged_alike_with_no_budget(
        formula in formula(TICK),
        outermost in select(vec!["", "G", "G", "F"]),
        table in trace(TICK),
        rows in select(vec![1, 3, 50]),
    ) {
        let (formula, file) = (format!("{outermost}({formula})"), tempfile::NamedTempFile::new()?);
        std::fs::write(&file, table.to_string())?;
        let mut request = crate::runtime::request(&Spec::from_formula(&formula).compile()?);
        request.batch_rows = rows;
        let reader = tracegate_traces::open(&Input::file(file.path()), &Default::default(), &request)?;
        let events = reader.collect::<Result<Vec<_>, _>>()?;
        let [mut alone, crowded, mut starved] = [(1, Budget::default()), (6, Budget::default()), (6, Budget::new(0))]
            .map(|(keys, budget)| judged(&formula, &events, keys, budget).0.remove(keys - 1));
        prop_assert_eq!(&crowded, &alone);
        (alone.explanation, starved.explanation) = (None, None);
        prop_assert_eq!(starved, alone);
    }
}
