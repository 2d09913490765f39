//! Goals and a scenario on the streams of a timely program with two workers.
//!
//!     cargo run -p tracegate-operators --example own_scenario

use std::sync::mpsc::channel;

use tracegate_operators::goals::State;
use tracegate_operators::timely::dataflow::InputHandleVec;
use tracegate_operators::timely::dataflow::operators::{Inspect, Probe};
use tracegate_operators::{Event, Goal, IntoTraces, Scenario, Time, Verdict, timely};

const HEIGHT: usize = 0;
const BATTERY: usize = 1;

/// Each of three drones takes off, hovers and lands. Drone 1 climbs too slowly, and drone 2 runs flat.
fn sample(drone: u64, signal: usize, second: i64) -> f64 {
    let (climb, drain) = [(2, 1), (1, 1), (2, 4)][drone as usize];
    match signal {
        HEIGHT => (climb * second).min(10).min(30 - second) as f64,
        _ => (100 - drain * second).max(0) as f64,
    }
}

fn main() {
    let (judged, results) = channel();
    let workers = timely::execute(timely::Config::process(2), move |worker| {
        let (mut input, judged) = (InputHandleVec::new(), judged.clone());
        let probe = worker.dataflow(|scope| {
            let drones = input.to_stream(scope).traces(2);
            let (height, battery) = (drones.signal(HEIGHT), drones.signal(BATTERY));
            let high = height.clone().at_least(10.0);
            let goals = [
                Goal::condition("climb", high.clone()).max_duration(Time::from_secs(8)),
                Goal::condition("hover", high).for_duration(Time::from_secs(5)),
                Goal::condition("land", height.less(0.5)),
            ];
            let flight = Scenario::sequential("flight", goals)
                .fatal_goals([Goal::condition("flat", battery.less(10.0))]);
            let results = drones.judge(&[flight]).expect("the scenario has a meaning");
            results.inspect(move |result| judged.send(result.clone()).unwrap()).probe().0
        });
        // Each worker has one of the sensors, and `traces` brings a drone's samples together.
        let signal = worker.index();
        for second in 0..=30 {
            for drone in 0..3 {
                input.send(Event::sample(
                    drone,
                    signal,
                    Time::from_secs(second),
                    sample(drone, signal, second),
                ));
            }
            input.advance_to(second + 1);
            worker.step_while(|| probe.less_than(input.time()));
        }
    });
    drop(workers);

    let mut results: Vec<_> = results.try_iter().collect();
    results.sort_by_key(|result| result.trace);
    for result in &results {
        println!("drone {}: {}, with a score of {:.2}", result.trace, result.verdict, result.score);
    }
    let verdicts: Vec<_> = results.iter().map(|result| result.verdict).collect();
    assert_eq!(verdicts, [Verdict::Satisfied, Verdict::Violated, Verdict::Violated]);
    let (slow, flat) = (&results[1].goals[0], &results[2].fatal_goals[0]);
    assert_eq!((slow.state, slow.end), (State::Failed, Some(Time::from_secs(8))));
    assert_eq!((flat.state, flat.end), (State::Completed, Some(Time::from_secs(23))));
}

#[test]
fn it_runs() {
    main();
}
