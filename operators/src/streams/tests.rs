use std::cell::RefCell;
use std::rc::Rc;

use timely::WorkerConfig;
use timely::communication::allocator::Allocator;
use timely::dataflow::InputHandleVec;
use timely::dataflow::operators::Inspect;
use timely::worker::Worker;

use super::*;
use crate::{Time, Truth, UntilMode, Window};

fn worker() -> Worker {
    Worker::new(WorkerConfig::default(), Allocator::Thread(Default::default()), None)
}

fn sample(signal: usize, seconds: i64, value: f64) -> Event {
    Event::sample(1, signal, Time::from_secs(seconds), value)
}

/// The changes of `x > 0 U[0,3] y > 0`, each with the epochs that had been sent, and what was refused.
fn run(epochs: &[&[Event]]) -> (Vec<(usize, f64, Truth)>, Vec<Event>) {
    let (mut worker, mut input) = (worker(), InputHandleVec::new());
    let (changes, refused) = (Rc::<RefCell<Vec<Change>>>::default(), Rc::<RefCell<Vec<_>>>::default());
    let (noted, left_out) = (changes.clone(), refused.clone());
    worker.dataflow::<usize, _, _>(|scope| {
        let (traces, window) =
            (input.to_stream(scope).traces(2), Window::new(Time::ZERO, Time::from_secs(3)).unwrap());
        let until =
            traces.signal(0).greater(0.0).until(window, traces.signal(1).greater(0.0), UntilMode::Inclusive);
        until.changes().inspect(move |change| noted.borrow_mut().push(*change));
        traces.refused().inspect(move |event| left_out.borrow_mut().push(*event));
    });
    let mut seen = Vec::new();
    let mut settle = |sent| {
        (0..20).for_each(|_| _ = worker.step());
        seen.extend(changes.take().into_iter().map(|it| (sent, it.time.seconds(), it.truth)));
    };
    for (sent, events) in (1..).zip(epochs) {
        events.iter().for_each(|&event| input.send(event));
        input.advance_to(sent);
        settle(sent);
    }
    drop(input);
    settle(usize::MAX);
    (seen, refused.take())
}

#[test]
fn changes_come_once_their_window_has_passed_whatever_the_order_within_an_epoch() {
    let (seen, refused) = run(&[
        &[sample(0, 10, 1.0)],
        &[sample(1, 15, 1.0), sample(1, 10, -1.0)],
        &[sample(1, 16, -1.0), sample(0, 30, 1.0)],
        &[Event::end(1)],
    ]);
    let expected = [
        (2, 10.0, Truth::False),
        (3, 12.0, Truth::True),
        (3, 16.0, Truth::False),
        (4, 27.000000001, Truth::Unknown),
    ];
    assert_eq!((&seen[..], &refused[..]), (&expected[..], &[][..]));
}

#[test]
fn a_sample_that_goes_back_is_handed_back_and_the_stream_ends_the_trace() {
    let (seen, refused) =
        run(&[&[sample(0, 5, 1.0), sample(1, 5, 1.0)], &[sample(0, 4, -1.0), sample(2, 6, 0.0)]]);
    assert_eq!(seen, [(usize::MAX, 5.0, Truth::True)]);
    assert_eq!(refused, [sample(0, 4, -1.0), sample(2, 6, 0.0)]);
}

#[test]
fn measures_change_at_their_exact_instants() {
    use crate::{Aggregate, Comparison, Region};
    type Build = for<'s> fn(Signal<'s, u64>, Signal<'s, u64>) -> Formula<'s, u64>;
    const TWO: Option<Time> = Some(Time::from_secs(2));
    // Each with the instants at which it becomes true and false in turn.
    let cases: [(Build, &[f64]); 10] = [
        (|x, _| x.past(Aggregate::Mean, TWO).equal(2.0), &[1.0, 3.0]),
        (|x, _| x.integral(None).equal(9.0), &[4.0, 9.0]),
        (|x, _| x.ago(Time::from_secs(2)).greater(3.0), &[3.0, 5.0, 6.0]),
        (|x, y| y.latch(x.greater(3.0)).equal(1.0), &[1.0, 4.0]),
        (|x, _| x.greater(3.0).count(Some(Time::from_secs(4))).equal(2.0), &[4.0, 5.0]),
        (|x, _| x.greater(3.0).duration(None, Comparison::AtLeast, Time::from_millis(2500)), &[4.5]),
        (|x, _| x.among(&[1.0, 5.0]), &[3.0]),
        (|x, _| x.bit(2), &[1.0, 3.0, 4.0]),
        (|x, y| x.clone().greater(3.0).choose(x, y).equal(3.0), &[3.0, 4.0]),
        (|x, y| x.distance(y, &Region::path(&[[0.0, 3.0], [2.0, 3.0]]).unwrap()).equal(0.0), &[3.0, 4.0]),
    ];
    for (number, (build, expected)) in cases.into_iter().enumerate() {
        let (mut worker, mut input) = (worker(), InputHandleVec::new());
        let changes = Rc::<RefCell<Vec<(f64, bool)>>>::default();
        let noted = changes.clone();
        worker.dataflow::<u64, _, _>(|scope| {
            let traces = input.to_stream(scope).traces(2);
            let changes = build(traces.signal(0), traces.signal(1)).changes();
            changes.inspect(move |it| noted.borrow_mut().push((it.time.seconds(), it.truth == Truth::True)));
        });
        for (time, x) in [(0, 0.0), (1, 4.0), (3, 1.0), (4, 5.0), (9, 5.0)] {
            [sample(0, time, x), sample(1, time, time as f64)].into_iter().for_each(|it| input.send(it));
        }
        drop(input);
        (0..30).for_each(|_| _ = worker.step());
        let mut changes = changes.take();
        changes.dedup_by_key(|change| change.1);
        assert_eq!(Vec::from_iter(changes[1..].iter().map(|change| change.0)), expected, "case {number}");
    }
}
