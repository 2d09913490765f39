//! What a decoder does at its limits of memory, of time and of names.

use super::*;
use crate::limits::MAX_SPAN_NANOS;
use crate::messages::gaps::Gaps;
use crate::messages::reorder::Reorder;
use crate::messages::traces::Traces;
use crate::messages::update::Update;
use crate::order::Spill;
use crate::{Cause, Problem};

const MIB: usize = 1 << 20;
const CENTURY: i64 = MAX_SPAN_NANOS as i64;

/// Takes the events that are ready, and gives the length of each batch of rows among them.
fn batches(decoder: &mut Decoder) -> Vec<usize> {
    let length = |event| if let Event::Rows { batch, .. } = event { Some(batch.num_rows()) } else { None };
    std::iter::from_fn(|| decoder.next_event()).filter_map(length).collect()
}

/// A run whose rows take 8 KiB each in a batch.
fn wide() -> Run {
    let names = Vec::from_iter((0..1023).map(|field| format!("r.f{field}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    Run::new(&request(&[("r", "r")], &names), Timing::Arrival)
}

#[test]
fn a_full_batch_is_given_once_its_last_instant_is_over() {
    let request = Request { batch_rows: 3, ..request(&[], &["r.value"]) };
    let (mut run, arrivals) = (Run::new(&request, Timing::Arrival), [0, 1, 2, 2, 3, 4, 5, 6]);
    let given = arrivals.map(|arrival| batches(&mut run.say(arrival, "r", "1").decoder));
    assert_eq!(given, [&[][..], &[], &[], &[], &[3], &[], &[], &[3]]);

    let mut sorted = Run::of(Decoder::in_order(&request, Timing::Arrival, Order::Any));
    for arrival in [6, 5, 4, 3, 2, 1, 0] {
        sorted.say(arrival, "r", "1");
    }
    sorted.decoder.close().unwrap();
    let given = [(); 3].map(|()| (sorted.decoder.drain().unwrap(), batches(&mut sorted.decoder)));
    assert_eq!(given, [(true, vec![3]), (true, vec![3]), (false, vec![])]);
}

#[test]
fn wide_rows_are_given_when_they_weigh_16_mib() {
    let mut run = wide();
    let rows = (0..3000).position(|arrival| run.say(arrival, "r", r#"{"f0": 1}"#).decoder.has_events());
    assert!((2030..=2048).contains(&rows.unwrap()), "{rows:?}");
}

#[test]
fn gaps_weigh_as_the_events_that_they_become() {
    let mut run = wide();
    // Each outage has a backdated gap for every signal.
    assert!((1..1000).any(|outage| run.lose(10 * outage, 10 * outage - 5).decoder.has_events()));
    let bytes = std::iter::from_fn(|| run.decoder.next_event()).count() * size_of::<Event>();
    assert!((14 * MIB..17 * MIB).contains(&bytes), "{bytes}");
}

#[test]
fn when_too_much_waits_for_the_lateness_the_earliest_instant_becomes_final() {
    let text = format!(r#"{{"t": 100, "mode": "{}"}}"#, "a".repeat(MAX_HELD_BYTES / 256));
    // The last of the 16 ids is the one for which the limit is passed.
    for (is_shared, earliest) in [(false, 25), (true, 10)] {
        let request = request(&[("r", "r.{id}"), ("g", "g")], &["r.x", "g.mode"]);
        let mut run = Run::new(&request, stamped_with(1000, None, is_shared));
        run.decoder.ties(Some(Ties::Last));
        (0..16).for_each(|id| _ = run.stamps(&format!("r.{id}"), &[10 + id]));
        (16..31).for_each(|arrival| _ = run.say(arrival, "g", &text));
        run.stamps("r.15", &[earliest]).say(32, "g", &text).stamps("r.15", &[earliest, earliest + 1]);
        let late = Vec::from_iter(run.receipts[31..].iter().map(|receipt| receipt.late));
        assert_eq!(late, [false, false, true, false]);
        run.decoder.finish("arrival");
        let last = std::iter::from_fn(|| run.decoder.next_event()).last();
        let Some(Event::End { summary, .. }) = last else { panic!("the last event ends a trace") };
        assert!(summary.warnings[0].contains("some waited less"), "{summary:?}");
    }
}

#[test]
fn an_update_that_is_released_weighs_no_more() {
    let (mut reorder, mut total) = (Reorder::default(), 0);
    let (light, heavy) = (Update::default(), Update::loss(None, vec![0; 100], Cause::Unheard));
    reorder.hold(9, &light, &mut total);
    reorder.hold(7, &heavy, &mut total);
    assert_eq!((reorder.earliest(), total), (Some(7), light.weight() + heavy.weight()));
    let released = [8, 8].map(|last| reorder.release(last, &mut total).map(|(time, _)| time));
    assert_eq!((released, reorder.earliest(), total), ([Some(7), None], Some(9), light.weight()));
}

#[test]
fn every_other_sample_of_the_older_half_is_forgotten() {
    let mut gaps = Gaps::new(8);
    (1..=9).for_each(|step| gaps.sample(0, 10 * step));
    (0..9).for_each(|step| gaps.late(0, 10 * step + 5));
    let spans = Vec::from_iter(gaps.found.iter().map(|&(.., from, to)| (from, to)));
    assert_eq!(spans, [(5, 9), (15, 29), (35, 49), (55, 59), (65, 69), (75, 79), (85, 89)]);
}

#[test]
fn where_nothing_can_be_late_samples_matter_only_to_open_gaps_and_are_not_kept() {
    let mut gaps = Gaps::new(0);
    gaps.open(Cause::Unheard, 0, 5, 4);
    assert!(gaps.needs_samples());
    gaps.sample(0, 10);
    assert!(!gaps.needs_samples());
    gaps.late(0, 7);
    gaps.finish();
    assert_eq!(gaps.found, [(Cause::Unheard, 0, 5, 9), (Cause::Late, 0, 7, i64::MAX)]);
}

#[test]
fn a_late_message_needs_no_gap_of_its_own_within_an_open_one_of_late_messages() {
    for (cause, expected) in [(Cause::Late, &[(12, 19)][..]), (Cause::Untimed, &[(12, 19), (25, 29)])] {
        let mut gaps = Gaps::new(8);
        (1..=3).for_each(|step| gaps.sample(0, 10 * step));
        gaps.open(cause, 0, 15, 30);
        gaps.late(0, 12);
        gaps.late(0, 25);
        assert_eq!(Vec::from_iter(gaps.found.iter().map(|&(.., from, to)| (from, to))), expected);
    }
}

#[test]
fn a_failure_to_sort_is_not_undone_by_a_later_success() {
    let mut traces = Traces::new(&request(&[], &[]), &Timing::Arrival, Some(Spill::default()));
    traces.failure = Some(Problem::NoRows);
    traces.send(Some(0), 1, &Update::default());
    assert!(matches!(traces.failure, Some(Problem::NoRows)));
}

#[test]
fn arrivals_never_go_back_and_span_a_century_at_most() {
    let mut decoder = Decoder::new(&request(&[], &[]), Timing::Arrival);
    let mut tick = |arrival| {
        let receipt = decoder.push(&Entry { arrival, broker: "", what: What::Clock });
        receipt.map(|receipt| receipt.time).map_err(|error| error.to_string())
    };
    let first = 7 * SECOND;
    assert_eq!(tick(first), Ok(Some(first)));
    assert!(tick(2 * SECOND).unwrap_err().contains("goes back by 5 s"));
    assert_eq!(tick(first + CENTURY), Ok(Some(first + CENTURY)));
    assert!(tick(first + CENTURY + 1).unwrap_err().contains("100 years"));
}

#[test]
fn a_shared_message_over_a_century_after_an_ids_first_leaves_a_gap() {
    let (request, last) = (request(&[("r", "r.{id}"), ("g", "g")], &["g.x"]), 10 + CENTURY);
    for (stamp, rows, asides) in
        [(last, format!("10, {last} g.x=1"), ""), (last + 1, "10".to_owned(), "Untimed g.x 10..")]
    {
        let mut run = Run::of(Decoder::in_order(&request, stamped(0), Order::WithLate));
        let seen = run.stamps("r.a", &[10]).say(1, "g", &format!(r#"{{"t": {stamp}, "x": 1}}"#)).only();
        assert_eq!((seen.rows, &*seen.asides), (rows, asides));
    }
}

#[test]
fn a_key_that_is_too_long_has_no_trace_of_its_own() {
    let [longest, longer] = [0, 1].map(|excess| "k".repeat(MAX_NAME_BYTES + excess));
    let mut run = Run::new(&request(&[("r", "r.{id}")], &["r.value"]), Timing::Arrival);
    run.say(0, &format!("r.{longest}"), "1").say(1, &format!("r.{longer}"), "2");
    let keys = Vec::from_iter(run.finish().into_iter().map(|seen| seen.summary.key.unwrap()));
    assert_eq!(keys, [&longest, ".../other keys"]);
}
