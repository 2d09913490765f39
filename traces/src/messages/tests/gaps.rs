//! What is said beside the rows: gaps and replaced samples.

use super::*;

fn x_at(time: i64) -> String {
    format!(r#"{{"t": {time}, "x": {time}}}"#)
}

#[test]
fn a_dropped_message_and_an_outage_leave_a_gap_until_each_signals_next_sample() {
    let mut run = Run::new(&request(&[("r", "r")], &["r.x", "r.y"]), Timing::Arrival);
    run.say(0, "r", r#"{"x": 1, "y": 1}"#).say(2, "r", "{").say(3, "r", "{").say(5, "r", r#"{"x": 2}"#);
    run.say(7, "r", r#"{"x": "fast", "y": 3}"#).say(9, "r", r#"{"x": 4}"#).lose(11, 10);
    let expected = "Unheard r.x 2..4, Unheard r.y 2..6, Unheard r.x 7..8, Unheard r.x 11.., Unheard r.y 11..";
    assert_eq!(run.only().asides, expected);
}

#[test]
fn an_entity_that_is_read_whole_has_a_gap_before_any_of_its_fields_is_known() {
    let mut request = request(&[("r", "r"), ("s", "s")], &[]);
    request.prefixes.push("r".into());
    let mut run = Run::new(&request, Timing::Arrival);
    run.say(0, "r", "{").say(1, "s", "{").say(4, "r", r#"{"x": 1}"#);
    assert_eq!(run.only().asides, "Unheard r 0..3");
}

#[test]
fn an_outage_that_began_before_another_brokers_messages_is_backdated() {
    let mut run = Run::new(&request(&[("r", "r")], &["r.x"]), Timing::Arrival);
    run.say(0, "r", r#"{"x": 1}"#).lose(9, 4);
    let seen = run.only();
    assert_eq!((&*seen.rows, &*seen.asides), ("0 r.x=1, 9 r.x=?", "Backdated r.x 5..8, Unheard r.x 9.."));
}

#[test]
fn with_stamps_an_outage_is_backdated_to_where_the_clock_stood_when_its_broker_was_heard() {
    let mut request = request(&[("r", "r"), ("s", "s")], &["r.x"]);
    request.entities[1].broker = Some("hall".into());
    for (heard, expected) in [(2, "Backdated r.x 30..49, Unheard r.x 50.."), (4, "Unheard r.x 50..")] {
        let mut run = Run::new(&request, stamped(0));
        run.say(0, "r", &x_at(10));
        for step in 1..=4 {
            run.push(step * SECOND, "hall", says("s", &x_at(10 + step * 10)));
        }
        run.lose(4 * SECOND + 1, heard * SECOND);
        assert_eq!(run.only().asides, expected);
    }
}

#[test]
fn an_unknown_erases_no_sample_and_ties_with_none() {
    for payloads in [["{", r#"{"x": 9}"#], [r#"{"x": 9}"#, "{"]] {
        let mut run = Run::new(&request(&[("r", "r")], &["r.x"]), Timing::Arrival);
        run.say(5, "r", payloads[0]).say(5, "r", payloads[1]).say(8, "r", r#"{"x": 1}"#);
        let seen = run.only();
        assert_eq!((&*seen.rows, seen.summary.replaced), ("5 r.x=9, 6 r.x=?, 8 r.x=1", 0));
        assert!(seen.asides.ends_with("Unheard r.x 6..7") && !seen.asides.contains("Replaced"), "{seen:?}");
    }
    let mut run = Run::new(&request(&[("r", "r")], &["r.x"]), Timing::Arrival);
    run.lose(5, 4).say(5, "r", r#"{"x": 9}"#).say(8, "r", r#"{"x": 1}"#);
    assert_eq!(run.only().rows, "5 r.x=9, 8 r.x=1");
}

#[test]
fn ties_are_set_aside_or_settled_as_asked() {
    let last = "5 a.x=3 b.mode=on, 6 a.x=4";
    for (ties, rows, asides, replaced) in [
        (None, last, "Replaced 5 a.x=1, Replaced 5 a.x=2 b.mode=off", 3),
        (Some(Ties::Last), last, "", 3),
        (Some(Ties::Each), "5 a.x=1 b.mode=off, 6 a.x=2 b.mode=on, 7 a.x=3, 8 a.x=4", "", 0),
    ] {
        let mut run = Run::new(&request(&[], &["a.x", "b.mode"]), Timing::Arrival);
        run.decoder.ties(ties);
        run.say(5, "a", r#"{"x": 1}"#).say(5, "a", r#"{"x": 2}"#).say(5, "a", r#"{"x": 3}"#);
        run.say(5, "b", r#"{"mode": "off"}"#).say(5, "b", r#"{"mode": "on"}"#).say(6, "a", r#"{"x": 4}"#);
        let seen = run.only();
        assert_eq!((&*seen.rows, &*seen.asides, seen.summary.replaced), (rows, asides, replaced));
    }
}

#[test]
fn what_a_new_id_takes_over_at_its_first_instant_can_be_replaced() {
    for timing in [Timing::Arrival, stamped(0)] {
        let mut run = Run::new(&request(&[("r", "r.{id}"), ("g", "g")], &["g.x"]), timing);
        run.say(1, "g", &x_at(1)).say(5, "g", r#"{"t": 5, "x": 99}"#).say(5, "r.a", &x_at(5)).say(
            5,
            "g",
            &x_at(5),
        );
        let seen = run.only();
        assert_eq!((&*seen.rows, &*seen.asides), ("5 g.x=5", "Replaced 5 g.x=99"));
    }
}

#[test]
fn with_each_a_later_message_stays_behind_those_that_were_moved_on() {
    let mut run = Run::new(&request(&[], &["a.value", "b.value"]), Timing::Arrival);
    run.decoder.ties(Some(Ties::Each));
    run.say(5, "a", "1").say(5, "a", "{").say(5, "a", "3").say(6, "b", "4").say(20, "b", "5");
    assert_eq!(run.only().rows, "5 a.value=1, 6 a.value=?, 7 a.value=3, 8 b.value=4, 20 b.value=5");
}

#[test]
fn the_ties_of_one_instant_are_given_before_it_is_over() {
    let mut request = request(&[], &["a.value"]);
    request.batch_rows = 1024;
    let mut run = Run::new(&request, Timing::Arrival);
    (0..1025).for_each(|_| _ = run.say(5, "a", "1"));
    assert!(run.decoder.has_events());
    assert_eq!(run.only().asides.matches("Replaced 5").count(), 1024);
}

#[test]
fn a_32_bit_float_is_told_once_and_its_payload_is_binary() {
    let mut request = request(&[("r", "r")], &["r.x", "r.y"]);
    request.entities[0].payload = crate::Encoding::Msgpack;
    let payload = What::Message(Message::new("r", b"\x82\xa1x\x01\xa1y\xca\x3f\xc0\x00\x00"));
    let mut run = Run::new(&request, Timing::Arrival);
    run.push(0, "lab", payload).push(1, "lab", payload);
    let seen = run.only();
    assert_eq!((&*seen.rows, &*seen.asides), ("0 r.x=1 r.y=1.5, 1 r.x=1 r.y=1.5", "Float32 1"));
}

#[test]
fn a_late_messages_gap_runs_to_the_next_sample_and_is_given_once_that_is_known() {
    let mut run = Run::new(&request(&[("r", "r"), ("s", "s")], &["r.x"]), stamped(0));
    run.stamps("r", &[10, 20, 30]).stamps("s", &[40]).stamps("r", &[12, 15, 20]);
    assert_eq!(run.asides_so_far(), "Late r.x 12..19, Late r.x 20..29");
    run.stamps("r", &[35, 50]);
    assert_eq!(run.asides_so_far(), "Late r.x 12..19, Late r.x 20..29");
    run.stamps("s", &[60]);
    assert!(run.asides_so_far().ends_with("Late r.x 35..49"));
    run.stamps("r", &[55]);
    let seen = run.only();
    assert!(seen.asides.ends_with("Late r.x 35..49, Late r.x 55.."), "{seen:?}");
    assert_eq!(seen.summary.late, 5);
}

#[test]
fn gaps_stay_few_and_cover_all_when_every_message_is_late() {
    let mut run = Run::new(&request(&[("r", "r")], &["r.x"]), stamped(0));
    let (on_time, late): (Vec<_>, Vec<_>) = (1..10_000).map(|step| (10 * step, 10 * step - 5)).unzip();
    run.stamps("r", &on_time).stamps("r", &late);
    let gaps = run.only().gaps;
    assert!((1000..1100).contains(&gaps.len()), "{}", gaps.len());
    assert!(late.iter().all(|time| gaps.iter().any(|gap| gap.from <= *time && time + 4 <= gap.to)));
}

#[test]
fn an_old_late_message_has_a_gap_that_is_too_long_and_a_recent_one_an_exact_one() {
    let mut run = Run::new(&request(&[("r", "r.{id}")], &["r.x"]), stamped(0));
    run.stamps("r.a", &Vec::from_iter((1..=1000).map(|step| 10 * step))).stamps("r.a", &[9705, 5005]);
    let gaps = run.only().gaps;
    assert_eq!((gaps[0].from, gaps[0].to, gaps[1].from), (9705, 9709, 5005));
    assert!((5009..9705).contains(&gaps[1].to));
}

#[test]
fn an_untimed_messages_gap_begins_after_its_entitys_latest() {
    let mut run = Run::new(&request(&[("r", "r"), ("s", "s")], &["r.x"]), stamped(0));
    run.say(0, "r", "{}").stamps("r", &[10]).stamps("s", &[40]).say(5, "r", "{}").stamps("r", &[50]);
    let seen = run.only();
    assert_eq!(seen.rows, "10 r.x=10, 40 r.x=?, 50 r.x=50");
    assert_eq!(seen.asides, "Untimed r.x 9..9, Untimed r.x 11..49");
}

#[test]
fn an_outage_before_an_ids_first_message_concerns_it_too() {
    for timing in [Timing::Arrival, stamped(0)] {
        let mut run = Run::new(&request(&[("r", "r.{id}"), ("g", "g")], &["r.x", "g.x"]), timing);
        run.say(1, "g", &x_at(1)).say(2, "r.a", &x_at(2)).lose(3, 2).say(7, "r.b", &x_at(7)).say(
            9,
            "g",
            &x_at(9),
        );
        let [a, b] = run.finish().try_into().unwrap();
        assert!(!a.asides.contains("Backdated"), "{a:?}");
        assert_eq!(
            (&*b.rows, &*b.asides),
            ("7 r.x=7 g.x=?, 9 g.x=9", "Backdated r.x 6..6, Unheard g.x 7..8")
        );
    }
}

#[test]
fn silence_at_the_end_is_measured_by_arrival_and_by_the_other_ids() {
    let silence = |timing: Timing, stop: i64| {
        let mut run = Run::new(&request(&[("r", "r.{id}")], &["r.x"]), timing);
        for (arrival, (topic, time)) in
            [("r.a", 0), ("r.b", 0), ("r.b", 30), ("r.a", 30), ("r.a", 600)].into_iter().enumerate()
        {
            run.say(arrival as i64, topic, &x_at(time));
        }
        run.push(stop, "", What::Stop);
        let mut traces = run.finish();
        traces.sort_by_key(|seen| seen.summary.key.clone());
        traces
            .into_iter()
            .map(|seen| (seen.silence, seen.rows.rsplit(", ").next().unwrap().to_owned()))
            .collect::<Vec<_>>()
    };
    let (a, b) = ("600 r.x=600".to_owned(), "30 r.x=30".to_owned());
    assert_eq!(silence(stamped(0), 5), [(vec![(600, 1)], a.clone()), (vec![(30, 570)], b.clone())]);
    assert_eq!(silence(stamped_with(0, Some(1000), false), 5), silence(stamped(0), 5));
    assert_eq!(silence(stamped(0), 1004), [(vec![(600, 1000)], a.clone()), (vec![(30, 1002)], b)]);
    assert_eq!(silence(stamped_with(0, None, true), 5), [(vec![(600, 1)], a), (vec![(30, 1)], "600".into())]);
}

#[test]
fn only_its_own_samples_end_the_gap_of_an_entity_that_is_read_whole() {
    let mut request = request(&[("r", "r"), ("s", "s")], &["r.x"]);
    request.prefixes.extend(["r".into(), "s".into()]);
    let mut run = Run::new(&request, Timing::Arrival);
    run.say(0, "r", "{").say(1, "s", "{").say(2, "s", "{}").say(4, "s", r#"{"y": 1}"#).say(7, "r", &x_at(7));
    assert_eq!(run.only().asides, "Unheard s 1..3, Unheard r.x 0..6, Unheard r 0..6");
}

#[test]
fn an_outage_concerns_an_entity_that_a_prefix_reaches_before_it_has_spoken() {
    for (prefix, asides) in [("", "Unheard r 5..6"), ("r.pose", "Unheard r 5..6"), ("rover", "")] {
        let mut request = request(&[("r", "r")], &[]);
        request.prefixes.push(prefix.into());
        let mut run = Run::new(&request, Timing::Arrival);
        run.push(0, "", What::Start).lose(5, 4).say(7, "r", r#"{"pose": {"x": 1}}"#);
        assert_eq!(run.only().asides, asides, "{prefix}");
    }
}

#[test]
fn a_later_ids_ties_are_given_early_only_once_the_ids_before_it_have_appeared() {
    for is_flushed in [false, true] {
        let request = Request { batch_rows: 1024, ..request(&[("r", "r.{id}")], &["r.value"]) };
        let mut run = Run::new(&request, Timing::Arrival);
        run.say(4, "r.a", "1");
        if is_flushed {
            run.decoder.flush();
            assert!(matches!(run.decoder.next_event(), Some(Event::Rows { trace: 0, .. })));
        }
        (0..1025).for_each(|_| _ = run.say(5, "r.b", "1"));
        assert_eq!(run.decoder.next_event().map(|event| event.trace()), is_flushed.then_some(1));
    }
}

#[test]
fn an_untimed_message_does_not_begin_a_trace_before_its_first_stamp() {
    let mut run = Run::new(&request(&[("r", "r"), ("s", "s")], &["r.x", "s.x"]), stamped(20));
    let seen = run.stamps("r", &[35]).say(1, "s", "{").only();
    assert_eq!((&*seen.rows, &*seen.asides), ("35 r.x=35 s.x=?", "Untimed s.x 35.."));
}

#[test]
fn an_untimed_shared_message_goes_after_all_that_a_new_id_took_over() {
    for (latest, rows, asides) in [
        (40, "35 r.x=35 g.x=10, 40 g.x=40, 41 g.x=?, 70 r.x=70", "Untimed g.x 41.."),
        (30, "35 r.x=35 g.x=?, 70 r.x=70", "Untimed g.x 35.."),
    ] {
        let mut run = Run::new(&request(&[("r", "r.{id}"), ("g", "g")], &["r.x", "g.x"]), stamped(20));
        run.stamps("g", &[10, latest]).stamps("r.a", &[35]).say(3, "g", "{").stamps("r.a", &[70]);
        let seen = run.only();
        assert_eq!((&*seen.rows, &*seen.asides), (rows, asides));
    }
}

#[test]
fn the_time_that_a_trace_has_run_through_is_no_silence() {
    let mut run = Run::new(&request(&[("r", "r"), ("s", "s")], &["r.x", "s.x"]), stamped(0));
    // Only `s` is silent, for the two nanoseconds of arrival since its message.
    assert_eq!(run.stamps("s", &[10]).stamps("r", &[10, 600]).only().silence, [(10, 2)]);
}

#[test]
fn a_trace_might_be_longer_if_a_message_that_was_left_out_may_lie_beyond_its_ends() {
    let [before, first, within] = [5, 10, 15].map(x_at);
    // What comes after so many of the id's three good messages, and which ends are then in doubt.
    for (good, what, expected) in [
        (3, says("r.a", &before), (true, false)),
        (3, says("r.a", &first), (false, false)),
        (3, says("r.a", &within), (false, false)),
        (3, says("g", &before), (false, false)),
        (0, says("r.a", "{"), (true, false)),
        (1, says("r.a", "{"), (false, false)),
        (3, says("r.a", "{"), (false, true)),
        (3, GONE, (false, false)),
    ] {
        let mut run = Run::new(&request(&[("r", "r.{id}"), ("g", "g")], &["r.x", "g.x"]), stamped(0));
        let (earlier, later) = [10, 20, 30].split_at(good);
        let summary = run.stamps("r.a", earlier).push(9, "lab", what).stamps("r.a", later).only().summary;
        assert_eq!((summary.may_begin_earlier, summary.may_end_later), expected, "{what:?} after {good}");
    }
}
