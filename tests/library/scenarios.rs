//! Goals and scenarios in a dataflow of one's own.

use std::sync::Arc;
use std::sync::mpsc::channel;

use proptest::collection::vec;
use proptest::prelude::*;
use tracegate::arrow_array::{ArrayRef, Float64Array, RecordBatch, TimestampSecondArray};
use tracegate::builder::{self, Entity};
use tracegate::{Input, Options, Spec, State, Time, Verdict, Window};
use tracegate_operators::goals::{Algorithm, Tag};
use tracegate_operators::timely::dataflow::operators::Inspect;
use tracegate_operators::timely::dataflow::{InputHandleVec, StreamVec};
use tracegate_operators::{Event, Goal, GoalResult, IntoTraces, Scenario, Traces, timely};

use crate::twins::{EPOCH, SIGNALS, Twin, twin};

/// What a dataflow over three signals gives, each with the number of epochs that had been sent.
fn run<D: Clone + Send + 'static>(
    epochs: Vec<Vec<Event>>,
    build: impl for<'scope> FnOnce(Traces<'scope, u64>) -> StreamVec<'scope, u64, D> + Send + Sync + 'static,
) -> Vec<(usize, D)> {
    timely::execute_directly(move |worker| {
        let (mut input, (give, given), mut seen) = (InputHandleVec::new(), channel(), Vec::new());
        worker.dataflow(|scope| {
            build(input.to_stream(scope).traces(3)).inspect(move |it| give.send(it.clone()).unwrap());
        });
        for (sent, events) in (1..).zip(epochs) {
            events.into_iter().for_each(|event| input.send(event));
            input.advance_to(sent as u64);
            (0..4).for_each(|_| _ = worker.step());
            seen.extend(given.try_iter().map(|it| (sent, it)));
        }
        drop(input);
        while worker.step() {}
        seen.extend(given.try_iter().map(|it| (usize::MAX, it)));
        seen
    })
}

/// A second, and each signal's sample if it has one.
type Row = (i64, [Option<f64>; 3]);

/// Every row has a sample, and the last has all. A signal may come later than its grace.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    let value = || prop_oneof![40 => (0..3).prop_map(f64::from), 1 => Just(f64::NAN)];
    let row = (prop_oneof![9 => 1..4i64, 1 => 9..14i64], [value(), value(), value()], 1..8u8);
    (0..15i64, vec(row, 1..25)).prop_map(|(mut time, rows)| {
        let last = rows.len() - 1;
        let row = |(at, (gap, values, mask)): (usize, (i64, [f64; 3], u8))| {
            time += gap;
            (
                EPOCH + time,
                [0, 1, 2].map(|signal| (at == last || mask >> signal & 1 == 1).then_some(values[signal])),
            )
        };
        rows.into_iter().enumerate().map(row).collect()
    })
}

fn table(rows: &[Row]) -> Input {
    let times: ArrayRef = Arc::new(TimestampSecondArray::from_iter_values(rows.iter().map(|row| row.0)));
    let column = |at: usize| Arc::new(Float64Array::from_iter(rows.iter().map(|row| row.1[at]))) as ArrayRef;
    let columns = [("time", times)].into_iter().chain((0..3).map(|at| (SIGNALS[at], column(at))));
    Input::table("rows", vec![RecordBatch::try_from_iter(columns).unwrap()])
}

fn events(trace: u64, rows: &[Row]) -> impl Iterator<Item = Event> {
    rows.iter().flat_map(move |&(time, values)| {
        (0..3).filter_map(move |at| Some(Event::sample(trace, at, Time::from_secs(time), values[at]?)))
    })
}

fn assert_same(ours: &[GoalResult], theirs: &[tracegate::GoalResult], origin: Time) {
    let moved = |time: Time| Time::from_nanos(origin.nanos() + time.nanos());
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        let reached: Vec<_> = theirs.reached.iter().copied().map(moved).collect();
        assert_eq!(
            (&ours.name, ours.state, ours.start, ours.end, &ours.reached),
            (&theirs.name, theirs.state, theirs.start.map(moved), theirs.end.map(moved), &reached),
        );
        assert_same(&ours.children, &theirs.children, origin);
    }
}

fn unwanted() -> impl Strategy<Value = Vec<Twin>> {
    vec(twin().prop_filter("its completion is bad news", Twin::is_bad_news), 0..2)
}

proptest! {
    #[test]
    fn the_operator_agrees_with_check(
        lists in (vec(twin(), 1..4), unwanted(), unwanted()),
        traces in [rows(), rows()],
        pass_score in prop::option::of(-1.0..1.0f64),
        rows_per_epoch in 1..8usize,
    ) {
        let lists: [Vec<Twin>; 3] = lists.into();
        let names: [Vec<_>; 3] = [0, 1, 2].map(|list| (0..lists[list].len()).map(|at| format!("g{list}{at}")).collect());
        let weights: Vec<_> = (0..lists[0].len()).map(|at| 0.25 + at as f64).collect();

        let mut spec = Spec::new()
            .with_entity("a", Entity::new().position(["x", "y"]))
            .with_entity("b", Entity::new());
        for (goal, name) in lists.iter().flatten().zip(names.iter().flatten()) {
            spec = goal.write(name, spec);
        }
        let in_turn = builder::Scenario::sequential(&names[0]).weights(weights.clone());
        for (name, scenario) in [("together", builder::Scenario::concurrent(&names[0])), ("in_turn", in_turn)] {
            let scenario = scenario.anti_goals(&names[1]).fatal_goals(&names[2]);
            spec = spec.with_scenario(name, pass_score.into_iter().fold(scenario, |it, score| it.pass_score(score)));
        }
        let report = tracegate::check(&spec, &traces.each_ref().map(|rows| table(rows)), &Options::default()).unwrap();

        let mut epochs = vec![Vec::new(); 25];
        for (trace, rows) in (0..).zip(&traces) {
            epochs.iter_mut().zip(rows.chunks(rows_per_epoch)).for_each(|(epoch, rows)| epoch.extend(events(trace, rows)));
        }
        let results = run(epochs, move |traces| {
            let [goals, anti, fatal]: [Vec<_>; 3] = [0, 1, 2].map(|list| {
                lists[list].iter().zip(&names[list]).map(|(goal, name)| goal.build(name, &traces)).collect()
            });
            let scenarios =
                [Scenario::concurrent("together", goals.clone()), Scenario::sequential("in_turn", goals).weights(weights)];
            let scenarios = scenarios.map(|scenario| {
                let scenario = scenario.anti_goals(anti.clone()).fatal_goals(fatal.clone());
                pass_score.into_iter().fold(scenario, Scenario::pass_score)
            });
            traces.judge(&scenarios).unwrap()
        });

        assert_eq!((results.len(), report.runs.len()), (4, 2));
        for (trace, run) in (0..).zip(&report.runs) {
            for theirs in &run.scenarios {
                let (_, ours) = results.iter().find(|(_, it)| it.trace == trace && it.name == theirs.name).unwrap();
                assert_same(&ours.goals, &theirs.goals, run.start);
                assert_same(&ours.anti_goals, &theirs.anti_goals, run.start);
                assert_same(&ours.fatal_goals, &theirs.fatal_goals, run.start);
                assert_eq!((ours.verdict, ours.score), (theirs.verdict, theirs.score), "{}", theirs.reason);
            }
        }
    }
}

fn sample(signal: usize, second: i64, value: f64) -> Vec<Event> {
    vec![Event::sample(1, signal, Time::from_secs(second), value)]
}

#[test]
fn changes_and_results_come_once_their_instant_has_passed() {
    fn scenario<'scope>(traces: &Traces<'scope, u64>) -> [Scenario<'scope, u64>; 1] {
        let (up, down) = (traces.signal(0).greater(1.0), traces.signal(0).less(1.0));
        [Scenario::sequential("s", [Goal::condition("up", up), Goal::condition("down", down)])]
    }
    let epochs = [(10, 0.0), (12, 2.0), (15, 0.0), (16, 0.0), (20, 0.0)].map(|(at, x)| sample(0, at, x));

    let changes = run(epochs.to_vec(), |traces| traces.goal_changes(&scenario(&traces)).unwrap());
    let changes: Vec<_> =
        changes.iter().map(|(sent, it)| (*sent, &*it.goal, it.state, it.time.seconds())).collect();
    let expected = [
        (2, "up", State::Running, 10.0),
        (3, "up", State::Completed, 12.0),
        (3, "down", State::Running, 12.0),
        (4, "down", State::Completed, 15.0),
    ];
    assert_eq!(changes, expected);

    let results = run(epochs.to_vec(), |traces| traces.judge(&scenario(&traces)).unwrap());
    assert_eq!(
        Vec::from_iter(results.iter().map(|(sent, it)| (*sent, it.verdict))),
        [(4, Verdict::Satisfied)]
    );
}

#[test]
fn a_pass_needs_the_signal_of_a_fatal_goal_within_the_grace() {
    for (grace, expected) in [(4, (Verdict::Inconclusive, Some(2))), (5, (Verdict::Satisfied, None))] {
        let results = run(vec![sample(0, 0, 0.0), sample(2, 5, 0.0), sample(0, 8, 2.0)], move |traces| {
            let [goal, fatal] =
                [0, 2].map(|signal| Goal::condition("high", traces.signal(signal).greater(1.0)));
            let scenario = Scenario::concurrent("s", [goal]).fatal_goals([fatal]);
            traces.start_grace(Time::from_secs(grace)).judge(&[scenario]).unwrap()
        });
        assert_eq!(Vec::from_iter(results.iter().map(|(_, it)| (it.verdict, it.unseen))), [expected]);
    }
}

#[test]
fn a_goal_with_no_meaning_is_refused_by_name() {
    run(Vec::new(), |traces| {
        let (high, second) = (|| traces.signal(0).greater(1.0), Time::from_secs(1));
        let (plain, future) = (|| Goal::condition("plain", high()), || high().always(Window::UNBOUNDED));
        let alone = |goal| Scenario::concurrent("s", [Goal::complex("outer", [goal], Algorithm::All)]);
        let nested = |depth, times| (0..depth).fold(plain(), |goal, _| Goal::repeat("deep", goal, times));
        for (scenario, name, words) in [
            (alone(Goal::condition("g", future())), "g", "future operator; use"),
            (alone(Goal::stl("g", future())), "g", "no upper bound"),
            (alone(plain().jitter(second)), "plain", "no use for `jitter`"),
            (alone(plain().max_duration(Time::from_secs(-1))), "plain", "`max_duration` of -1 s"),
            (alone(Goal::waypoints("g", [])), "g", "empty list"),
            (alone(Goal::change("g", [3])), "g", "reads signal 3"),
            (alone(Goal::rate("g", [0], second, second).jitter(second).window(2)), "g", "from 3 to"),
            (alone(Goal::deadline("g", high(), Time::ZERO).after(second)), "g", "earlier than"),
            (alone(Goal::complex("g", [plain()], Algorithm::ExactlyX)), "g", "give it with `x`"),
            (alone(Goal::complex("g", [plain()], Algorithm::ExactlyX).x(2)), "g", "from 0 to 1"),
            (alone(Goal::complex("g", [plain()], Algorithm::All).x(1)), "g", "no use for `x`"),
            (alone(Goal::repeat("g", plain(), 0)), "g", "from 1 to"),
            (alone(Goal::repeat("g", Goal::change("c", [0]), 2).fresh()), "g", "needs a `condition`"),
            (alone(nested(70, 1)), "deep", "more than 64 deep"),
            (alone(nested(3, 100)), "plain", "limit of 200000"),
            (alone(plain()).fatal_goals([plain().tag(Tag::Avoid)]), "plain", "when all is well"),
            (alone(plain()).anti_goals([Goal::stl("g", high())]), "g", "could answer after"),
            (alone(plain()).weights([1.0, 1.0]), "s", "2 weights for 1"),
            (alone(plain()).weights([f64::NAN]), "s", "not finite"),
            (Scenario::concurrent("s", []), "s", "has no goal"),
        ] {
            let error = traces.judge(&[scenario]).map(drop).expect_err(words);
            assert!(error.name() == name && error.to_string().contains(words), "{words}: {error}");
        }
        traces.refused()
    });
}
