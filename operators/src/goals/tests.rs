//! When events come, and how much is held and evaluated. Values are compared with the naive
//! evaluator in the `tracegate` crate.

use std::rc::Rc;

use super::operator::Court;
use super::*;
use crate::Comparison;
use crate::dataflow::{Part, Round};
use crate::kernels::{Chunk, Clock, Detail, Expression, Inputs, Kernel, Predicate, Term, Test};

/// The condition `e.x > 0`, tested on demand or given with a lag, and the subjects `e` and `e.x`.
const TESTED: usize = 0;
const LAGGING: usize = 1;
const ENTITY: usize = 0;
const SIGNAL: usize = 1;

fn is_positive() -> Predicate {
    let mut expression = Expression::default();
    let [x, zero] = [Term::Input(0), Term::Constant(0.0)].map(|term| expression.push(term));
    Predicate::new(
        expression,
        Test::Compare(Comparison::Greater, x, zero),
        Detail { robustness: false, eager: false },
    )
}

fn goal(label: usize, max_duration: i64, kind: Kind) -> Rc<Goal> {
    Rc::new(Goal { label, max_duration, min_duration: 0, kind })
}

fn when(condition: usize, tag: Tag) -> Kind {
    Kind::Condition { conditions: [condition].into(), tag, for_duration: 0 }
}

fn scenario(run: Run, goals: &[Rc<Goal>]) -> Scenario {
    let goals: Vec<_> = goals.iter().map(|goal| (goal.clone(), 1.0)).collect();
    let pass_score = goals.len() as f64;
    Scenario { run, goals, anti_goals: Vec::new(), fatal_goals: Vec::new(), pass_score, watched: Vec::new() }
}

/// One scenario over the signal `e.x`.
struct Bench {
    court: Court,
    lagging: Predicate,
    /// The round that the lagging condition has yet to see.
    delayed: Chunk,
}

impl Bench {
    fn new(scenario: Scenario) -> Self {
        let setup = Setup {
            scenarios: vec![scenario],
            conditions: vec![
                Condition::Tested(Box::new(is_positive()), vec![(0, 0)]),
                Condition::Given((1, 0)),
            ],
            subjects: vec![Subject::Entity("e".into()), Subject::Signal("e.x".into())],
            with_changes: true,
            ..Setup::default()
        };
        Self { court: Court::new(setup), lagging: is_positive(), delayed: Chunk::default() }
    }

    fn round(&mut self, samples: &[(i64, f64)], clock: Clock) -> Vec<Event> {
        let (mut source, mut given) = (Chunk::default(), Chunk::default());
        samples.iter().for_each(|&(time, value)| source.numbers.push(time, value));
        source.numbers.through = clock.now;
        let earlier = std::mem::replace(&mut self.delayed, source.clone());
        self.lagging.step(Inputs::All(&[&earlier]), clock, &mut given);
        let round = Rc::new(Round {
            key: 0,
            points: 0..1,
            interior: None,
            skips: Vec::new(),
            origin: 0,
            clock,
            signals: ["e.x".to_owned()].into(),
            texts: Vec::new(),
            firsts: Vec::new(),
        });
        let parts = [source, given]
            .map(|chunk| Part { round: round.clone(), lanes: [std::sync::Arc::new(chunk)].into() });
        self.court.step(&parts).into_iter().map(|(_, event)| event).collect()
    }

    /// The events of a round, each in a few words.
    fn hear(&mut self, samples: &[(i64, f64)], now: i64) -> Vec<String> {
        self.round(samples, Clock { now, closed: false }).into_iter().map(describe).collect()
    }

    fn close(&mut self, now: i64) -> Vec<String> {
        self.round(&[], Clock { now, closed: true }).into_iter().map(describe).collect()
    }
}

fn describe(event: Event) -> String {
    match event {
        Event::Changed(Change { path, start, ending: None, .. }) => format!("{path:?} starts at {start}"),
        Event::Changed(Change { path, ending: Some(Ending { state, time, .. }), .. }) => {
            format!("{path:?} {state:?} at {time}")
        }
        Event::Over => "over".into(),
        Event::Saw(..) => "saw".into(),
        Event::Awaits(time) => format!("awaits {time}"),
        Event::Judged(judgement) => judgement.ground.verdict().to_string(),
    }
}

#[test]
fn a_deadline_fires_in_silence_as_soon_as_the_clock_reaches_it() {
    let goals = [goal(0, 10, when(TESTED, Tag::Enter)), goal(1, 0, when(TESTED, Tag::Enter))];
    let mut bench = Bench::new(scenario(Run::Sequential, &goals));
    assert_eq!(bench.hear(&[(0, 0.0)], 9), ["[0] starts at 0"]);
    assert_eq!(bench.hear(&[], 10), ["[0] Failed at 10", "[1] starts at 10"]);
    assert_eq!(bench.hear(&[(15, 1.0)], 15), ["[1] Completed at 15", "violated"]);
    assert_eq!(bench.close(20), [""; 0]);
}

#[test]
fn nothing_is_announced_that_a_lagging_fatal_goal_could_undo() {
    let held = Kind::Condition { conditions: [TESTED].into(), tag: Tag::Enter, for_duration: 3 };
    let fatal_goals = vec![goal(1, 0, when(LAGGING, Tag::Enter))];
    let mut bench = Bench::new(Scenario { fatal_goals, ..scenario(Run::Concurrent, &[goal(0, 0, held)]) });
    assert_eq!(bench.hear(&[(0, 0.0), (5, 1.0)], 9), ["[0] starts at 0", "[0] starts at 0"]);
    assert_eq!(bench.hear(&[], 10), ["[0] Completed at 5", "[0] Terminated at 5", "violated"]);
}

#[test]
fn a_goal_that_starts_in_an_earlier_round_sees_that_round() {
    let goals = [goal(0, 0, when(LAGGING, Tag::Enter)), goal(1, 0, when(TESTED, Tag::Exit))];
    let mut bench = Bench::new(scenario(Run::Sequential, &goals));
    bench.hear(&[(0, 0.0), (2, 1.0), (4, 0.0)], 5);
    assert_eq!(
        bench.hear(&[(6, 1.0)], 6),
        ["[0] Completed at 2", "[1] starts at 2", "[1] Completed at 4", "satisfied"]
    );
}

#[test]
fn a_pass_waits_to_see_what_it_watches() {
    let avoid = [goal(0, 2, when(TESTED, Tag::Avoid))];
    let begin = |subject| {
        let mut bench = Bench::new(Scenario { watched: vec![subject], ..scenario(Run::Concurrent, &avoid) });
        assert_eq!(bench.hear(&[], 3), ["[0] starts at 0", "[0] Completed at 2"]);
        bench
    };
    assert_eq!(begin(SIGNAL).hear(&[(4, 0.0)], 4), ["satisfied"]);
    assert_eq!(begin(SIGNAL).close(3), ["inconclusive"]);

    let mut silent = begin(SIGNAL);
    assert_eq!(silent.hear(&[], 10_000_000_000), ["over"]);
    assert_eq!(silent.close(10_000_000_000), ["inconclusive"]);

    let mut whole = begin(ENTITY);
    assert_eq!(whole.hear(&[(4, 0.0)], 4), ["over"]);
    assert_eq!(whole.close(4), ["satisfied"]);
}

#[test]
fn rounds_are_counted_and_not_kept() {
    let repeat = |kind| goal(1, 0, Kind::Repeat { goal: goal(0, 0, kind), times: 20_000, fresh: false });
    let goals = [repeat(when(TESTED, Tag::Exit)), repeat(Kind::Change { subject: ENTITY, for_duration: 1 })];
    let mut bench = Bench::new(scenario(Run::Concurrent, &goals));
    let mut last = None;
    for round in 0..500 {
        let samples: Vec<_> =
            (round * 100..(round + 1) * 100).map(|row| (2 * row, (row % 2) as f64)).collect();
        last = bench.round(&samples, Clock { now: samples[99].0, closed: false }).pop().or(last);
        assert!(bench.court.held() <= 202, "{} held in round {round}", bench.court.held());
    }
    let Some(Event::Judged(judgement)) = last else { panic!("it has not ended: {last:?}") };
    let ends: Vec<_> =
        judgement.goals.iter().map(|goal| (goal.life.unwrap().1.time, goal.children.len())).collect();
    assert_eq!((judgement.score, ends), (2.0, vec![(80_000, 100), (40_001, 100)]));
}

#[test]
fn rounds_that_take_no_time_are_not_run_one_by_one() {
    let repeat = |goal_under| goal(1, 0, Kind::Repeat { goal: goal_under, times: 1 << 40, fresh: false });
    let mut bench =
        Bench::new(scenario(Run::Concurrent, &[repeat(repeat(goal(0, 0, when(TESTED, Tag::Enter))))]));
    assert_eq!(bench.hear(&[(0, 1.0)], 0).last().unwrap(), "satisfied");
}

#[test]
fn a_condition_is_not_evaluated_until_its_goal_starts() {
    let wait = goal(0, 0, Kind::Deadline { when: TESTED, after: 100, by: 200 });
    let mut bench = Bench::new(scenario(Run::Concurrent, &[wait]));
    bench.hear(&[(0, 0.0), (1, 1.0)], 50);
    assert_eq!(bench.court.held(), 0);
    assert_eq!(bench.hear(&[], 150), ["[0] Completed at 100", "satisfied"]);
}
