//! A formula's text on a stream of Arrow batches, in a timely program with two workers.
//!
//!     cargo run --example arrow_stream

use std::sync::Arc;
use std::sync::mpsc::channel;

use tracegate::arrow_array::{ArrayRef, Float64Array, RecordBatch};
use tracegate::timely::dataflow::InputHandleVec;
use tracegate::timely::dataflow::operators::vec::Filter;
use tracegate::timely::dataflow::operators::{Inspect, Probe};
use tracegate::{Answer, Compiled, Semantics, Spec, Time, Truth, timely};

/// Ten seconds of a motor's log. Every motor runs hot at 25 s, and motor 3 stays so.
fn batch(motor: u64, first: u32) -> RecordBatch {
    let column = |of: &dyn Fn(u32) -> f64| {
        Arc::new(Float64Array::from_iter_values((first..first + 10).map(of))) as ArrayRef
    };
    let heat = |second| if (25..if motor == 3 { 60 } else { 28 }).contains(&second) { 95.0 } else { 60.0 };
    RecordBatch::try_from_iter([("time", column(&f64::from)), ("heat", column(&heat))]).unwrap()
}

fn main() -> Result<(), tracegate::Error> {
    let formula =
        Compiled::new(&Spec::from_formula("heat > 90 -> F[0,5](heat < 80)"), Semantics::DelayedQualitative)?;
    let (found, failures) = channel();
    let workers = timely::execute(timely::Config::process(2), move |worker| {
        let (mut input, found) = (InputHandleVec::new(), found.clone());
        let probe = worker.dataflow(|scope| {
            let (steps, errors) = formula.attach(input.to_stream(scope));
            errors.inspect(|(_, error)| panic!("{error}"));
            let failures = steps.filter(|(_, step)| step.answer == Answer::Truth(Truth::False));
            failures.inspect(move |(motor, step)| found.send((*motor, step.time)).unwrap()).probe().0
        });
        for epoch in 0..8 {
            for motor in (worker.index() as u64..4).step_by(worker.peers()) {
                input.send((motor, Some(batch(motor, epoch * 10))));
            }
            input.advance_to(epoch + 1);
            worker.step_while(|| probe.less_than(input.time()));
        }
    });
    drop(workers);

    let failures: Vec<_> = failures.try_iter().collect();
    failures.iter().for_each(|(motor, time)| println!("motor {motor} does not cool down after {time} s"));
    assert_eq!(failures, [(3, Time::from_secs(25))]);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
