//! A fleet whose silent keys rest tells of everything at the same tick as one that ticks every key.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use tracegate_traces::Event;
use tracegate_traces::messages::{Decoder, Entry, Message, Timing, What};
use tracegate_traces::recording::ARRIVAL;

use super::mishaps::{Setup, delay, either_clock, garbling, mishaps, outage, setups};
use super::runs::Heard;
use super::{Checks, TICK, cases, for_all, same_results};
use crate::commands::check::runnable;
use crate::plan::{Points, Purpose};
use crate::runtime::timers::Queue;
use crate::runtime::{self, Alone, JobPlan, Notice};
use crate::{Options, Run, Spec, State, Time};

const SECOND: i64 = 1_000_000_000;

/// A live run in which the evaluator keeps up with every entry.
struct Fleet {
    planned: Arc<JobPlan>,
    decoder: Decoder,
    evaluator: Alone,
    timers: Queue,
    /// How many batches of rows have been judged.
    rounds: usize,
    /// Each notice, after the arrival at which it was given and its trace.
    told: Vec<(i64, usize, Notice)>,
    runs: Vec<Run>,
}

impl Fleet {
    fn new(spec: &str, timing: Timing, keys_rest: bool) -> Self {
        let program = runnable(&Spec::from_toml(spec).unwrap()).unwrap();
        let points = Arc::new(Points::single(&program.point()));
        let planned = Arc::new(JobPlan::new(&program, points, Purpose::Alarm));
        let mut decoder = Decoder::new(&runtime::request(&program), timing);
        if keys_rest {
            decoder.let_keys_rest();
        }
        let evaluator = Alone::new(planned.clone(), &Options::default());
        let (timers, rounds, told, runs) = Default::default();
        Self { planned, decoder, evaluator, timers, rounds, told, runs }
    }

    fn enter(&mut self, arrival: i64, broker: &str, what: What) {
        self.decoder.push(&Entry { arrival, broker, what }).unwrap();
        match what {
            What::Clock => self.timers.wake(&mut self.decoder),
            What::Stop => self.decoder.finish(ARRIVAL),
            _ => {}
        }
    }

    fn settle(&mut self, arrival: i64) {
        self.decoder.flush();
        while let Some(event) = self.decoder.next_event() {
            self.rounds += usize::from(matches!(event, Event::Rows { .. }));
            self.evaluator.feed(event).unwrap();
        }
        let before = self.told.len();
        let ended = self.evaluator.settle(|trace, notice| match notice {
            Notice::Timer(timer, time) => self.timers.set(trace, timer, time),
            // These depend on the rounds, and no timer waits for them.
            Notice::Margin { .. } | Notice::Holds { .. } | Notice::Closed(_) => {}
            Notice::Violation { property, time, .. } => {
                self.told.push((arrival, trace, violation(property, time)))
            }
            notice => self.told.push((arrival, trace, notice)),
        });
        self.told[before..].sort_by_key(|(_, trace, _)| *trace);
        let program = &self.planned.plan.program;
        self.runs.extend(ended.unwrap().into_iter().map(|ended| Run::new(program, "live".into(), 0, ended)));
    }

    fn tick(&mut self, arrival: i64) {
        self.enter(arrival, "", What::Clock);
        self.settle(arrival);
    }

    fn say(&mut self, arrival: i64, key: usize, payload: &str) {
        self.enter(arrival, "lab", What::Message(Message::new(&format!("r.{key}"), payload.as_bytes())));
    }
}

fn tells_alike(checks: Checks, count: u32) {
    let mishaps =
        prop_oneof![2 => Just(Vec::new()), 1 => mishaps(prop_oneof![outage(), delay(), garbling()])];
    // Some ticks fall on the bounds of windows, some just beside them, and some far from them.
    let ticks = (select(vec![1, 1, 3]), select(vec![0, 0, 1, -1, TICK.nanos() / 2]));
    // One key that hears every signal has most to tell.
    let whole = Setup { lateness: None, has_id: [true; 5], ids: vec![0], shares_clock: false };
    let setups = prop_oneof![2 => Just(whole), 1 => setups(either_clock())];
    let trials = (cases(checks), 1..14usize, setups, mishaps, ticks);
    for_all(count, trials, |(mut case, rows, mut setup, mishaps, (period, phase))| {
        case.table.rows.truncate(rows);
        setup.has_id[0] = true;
        let case = case.narrowed();
        let (spec, mut script) = (setup.spec(&case), setup.script(&case, &mishaps, false));
        script.0.last_mut().expect("it has a stop").0 += 60 * TICK.nanos();
        let [resting, ticking] = [true, false].map(|keys_rest| {
            let mut fleet = Fleet::new(&spec, setup.timing(), keys_rest);
            let mut latest = script.0[0].0;
            let mut ticks =
                (1..).map(|count| script.0[0].0 + count * period * TICK.nanos() + phase).peekable();
            for (arrival, broker, heard) in &script.0 {
                if *arrival > latest {
                    fleet.settle(latest);
                }
                while let Some(tick) = ticks.next_if(|tick| tick < arrival) {
                    (tick > latest).then(|| fleet.tick(tick));
                }
                latest = *arrival;
                fleet.enter(
                    *arrival,
                    broker,
                    match heard {
                        Heard::Message { topic, payload } => {
                            What::Message(Message::new(topic, payload.as_bytes()))
                        }
                        Heard::Other(what) => *what,
                    },
                );
            }
            fleet.settle(latest);
            fleet
        });
        let subject = format!("\n{spec}{script:?}\nwith keys that rest,");
        if let Some(first) = (0..=ticking.told.len()).find(|&at| resting.told.get(at) != ticking.told.get(at))
        {
            prop_assert_eq!(resting.told.get(first), ticking.told.get(first), "{}", subject);
        }
        same_results(&resting.runs, &ticking.runs, &subject)
    });
}

#[test]
fn a_resting_key_announces_its_violations_on_time() {
    tells_alike(Checks::Properties, 120);
}

#[test]
fn a_resting_key_ends_its_goals_on_time() {
    tells_alike(Checks::Scenarios, 120);
}

fn fleet(checks: &str) -> Fleet {
    let spec = format!("{checks}\n[entities.r]\ntopic = 'r.{{id}}'\n");
    let mut fleet = Fleet::new(&spec, Timing::Arrival, true);
    fleet.enter(-1, "", What::Start);
    fleet
}

const RESPONSE: &str = "[properties]\nslows = 'G(r.d > 5 -> F[0,5min](r.v < 0.5))'";

#[test]
fn a_silent_key_has_a_round_only_when_its_window_closes() {
    let mut fleet = fleet(RESPONSE);
    (0..20).for_each(|key| fleet.say(0, key, r#"{"d": 1, "v": 0}"#));
    fleet.say(10 * SECOND, 7, r#"{"d": 6, "v": 1}"#);
    fleet.settle(10 * SECOND);
    (11..1000).for_each(|second| fleet.tick(second * SECOND));
    let violation = violation(0, Time::from_secs(10));
    assert_eq!(fleet.told, [(310 * SECOND, 7, violation)]);
    assert_eq!(fleet.rounds, 20 + 20 + 1, "the messages, each key's first window, and the violation");
}

#[test]
fn changes_that_have_been_answered_wake_no_key() {
    let mut fleet = fleet(RESPONSE);
    for second in 0..=400 {
        fleet.say(second * SECOND, 0, &format!(r#"{{"d": {}, "v": {}}}"#, second % 2 * 9, second % 2));
        fleet.tick(second * SECOND);
    }
    (401..1000).for_each(|second| fleet.tick(second * SECOND));
    assert_eq!((fleet.rounds, fleet.told.len()), (401, 0));
}

#[test]
fn a_silent_key_has_a_round_only_when_its_goal_runs_out_or_its_sample_goes_stale() {
    let goal = "[goals.dock]\ntype = 'condition'\nwhen = 'r.d < 1'\nmax_duration = 50";
    let mut fleet = fleet(&format!("[settings]\nstale_after = 20\n{goal}"));
    fleet.say(0, 0, r#"{"d": 3}"#);
    (0..1000).for_each(|second| fleet.tick(second * SECOND));
    let failed = fleet.told.iter().find(|(.., it)| matches!(it, Notice::Goal { state: State::Failed, .. }));
    assert_eq!((failed.map(|told| told.0), fleet.rounds), (Some(50 * SECOND), 3));
}

#[test]
fn a_violation_that_outlasts_its_doubt_in_silence_is_announced_then() {
    let mut fleet = fleet("[properties]\nrested = 'G(H[0,30](r.x > 0) || r.y > 0)'");
    fleet.say(0, 0, r#"{"x": 1, "y": 1}"#);
    // The sample that is replaced would have satisfied the property, and the window reads it until 40 s.
    fleet.say(10 * SECOND, 0, r#"{"x": 1}"#);
    fleet.say(10 * SECOND, 0, r#"{"x": -1}"#);
    fleet.say(11 * SECOND, 0, r#"{"y": -1}"#);
    (11..200).for_each(|second| fleet.tick(second * SECOND));
    let violation = violation(0, Time::from_secs(11));
    assert_eq!(fleet.told, [(41 * SECOND, 0, violation)]);
    assert!(fleet.rounds < 40, "{} rounds", fleet.rounds);
}

/// The seconds at which something is told of a key that says these things at 0 s and 10 s, and no more.
fn told_at(checks: &str, payloads: [&str; 2]) -> Vec<i64> {
    let mut fleet = fleet(checks);
    for (arrival, payload) in [0, 10 * SECOND].into_iter().zip(payloads) {
        fleet.say(arrival, 0, payload);
        fleet.settle(arrival);
    }
    (11..100).for_each(|second| fleet.tick(second * SECOND));
    let mut seconds = Vec::from_iter(fleet.told.iter().map(|told| told.0 / SECOND));
    seconds.dedup();
    seconds
}

#[test]
fn a_past_window_or_a_stale_sample_wakes_its_key() {
    let payloads = [r#"{"x": 1}"#, r#"{"x": 0}"#];
    let quiet = "goals.quiet = { type = 'condition', when = 'H[0,30](r.x < 1)' }";
    assert_eq!(told_at(quiet, payloads), [0, 40]);
    assert_eq!(told_at("properties.lively = 'G(O[0,30](r.x > 0))'", payloads), [40]);
    assert_eq!(told_at("properties.heard = 'G(known(r.x))'\nsettings.stale_after = 20", payloads), [31]);
}

/// Without its explanation, which depends on how much was settled.
fn violation(property: usize, time: Time) -> Notice {
    Notice::Violation { property, time, why: crate::Explanation::plain(time, "").into() }
}
