//! Temporal operators on the streams of a timely program with two workers.
//!
//!     cargo run -p tracegate-operators --example own_dataflow

use std::sync::mpsc::channel;

use tracegate_operators::timely::dataflow::InputHandleVec;
use tracegate_operators::timely::dataflow::operators::vec::Filter;
use tracegate_operators::timely::dataflow::operators::{Inspect, Probe};
use tracegate_operators::{Event, IntoTraces, Time, Truth, UntilMode, Window, timely};

const SPEED: usize = 0;
const GAP: usize = 1;

/// Each of four cars closes in on an obstacle. Car 2 brakes too late.
fn sample(car: u64, signal: usize, second: i64) -> f64 {
    match signal {
        SPEED if second < if car == 2 { 19 } else { 12 } => 5.0,
        SPEED => 0.0,
        _ => (20 - second).max(1) as f64,
    }
}

fn main() {
    let (found, failures) = channel();
    let workers = timely::execute(timely::Config::process(2), move |worker| {
        let (mut input, found) = (InputHandleVec::new(), found.clone());
        let probe = worker.dataflow(|scope| {
            let (cars, soon) =
                (input.to_stream(scope).traces(2), Window::new(Time::ZERO, Time::from_secs(15)).unwrap());
            let stops_in_time =
                cars.signal(GAP).greater(3.0).until(soon, cars.signal(SPEED).less(0.1), UntilMode::Inclusive);
            let failures =
                stops_in_time.changes().filter(|it| it.time == Time::ZERO && it.truth == Truth::False);
            failures.inspect(move |it| found.send((it.trace, it.robustness.upper)).unwrap()).probe().0
        });
        // Each worker has one of the sensors, and `traces` brings a car's samples together.
        let signal = worker.index();
        for second in 0..30 {
            (0..4).for_each(|car| {
                input.send(Event::sample(car, signal, Time::from_secs(second), sample(car, signal, second)))
            });
            input.advance_to(second + 1);
            worker.step_while(|| probe.less_than(input.time()));
        }
    });
    drop(workers);

    let failures: Vec<_> = failures.try_iter().collect();
    failures
        .iter()
        .for_each(|(car, robustness)| println!("car {car} does not stop in time: robustness {robustness}"));
    assert_eq!(failures, [(2, -4.9)]);
}

#[test]
fn it_runs() {
    main();
}
