//! Stamps that jump, reset or are shared.

use super::*;

fn one_robot(max_jump: i64) -> Run {
    Run::new(&request(&[("r", "r"), ("s", "s")], &["r.x", "s.x"]), stamped_with(0, Some(max_jump), false))
}

fn fleet(timing: Timing) -> Run {
    Run::new(&request(&[("r", "r.{id}"), ("g", "g")], &["r.x", "g.x"]), timing)
}

#[test]
fn a_stamp_far_ahead_counts_only_if_the_next_follows_it() {
    for (stamps, rows, asides) in [
        (&[10, 20, 5000, 30][..], "10 r.x=10, 20 r.x=20, 21 r.x=?, 30 r.x=30", "Untimed r.x 21..29"),
        (&[10, 20, 5000], "10 r.x=10, 20 r.x=20, 21 r.x=?", "Untimed r.x 21.."),
        (&[10, 20, 122, 30], "10 r.x=10, 20 r.x=20, 21 r.x=?, 30 r.x=30", "Untimed r.x 21..29"),
        (&[10, 20, 121], "10 r.x=10, 20 r.x=20, 121 r.x=121", ""),
        (&[10, 20, 5000, 5010], "10 r.x=10, 20 r.x=20, 5000 r.x=5000, 5010 r.x=5010", ""),
        (&[10, 20, 5000, 4990], "10 r.x=10, 20 r.x=20, 5000 r.x=5000", "Late r.x 4990..4999"),
    ] {
        let mut run = one_robot(100);
        run.stamps("r", stamps);
        let seen = run.only();
        assert_eq!((&*seen.rows, &*seen.asides), (rows, asides), "{stamps:?}");
    }
}

#[test]
fn the_time_between_arrivals_is_no_jump() {
    let mut run = one_robot(100);
    run.stamps("r", &[10, 20]).say(4900, "r", r#"{"t": 5000, "x": 1}"#);
    assert_eq!(run.only().rows, "10 r.x=10, 20 r.x=20, 5000 r.x=1");
}

#[test]
fn a_first_stamp_counts_unless_the_next_is_far_from_it() {
    for (stamps, rows, dropped) in [
        (&[-5000, 10, 20][..], "10 r.x=10, 20 r.x=20", 1),
        (&[5000, 10, 20], "10 r.x=10, 20 r.x=20", 1),
        (&[5000], "5000 r.x=5000", 0),
        (&[0, 1000, 2000, 2010], "1000 r.x=1000, 2000 r.x=2000, 2010 r.x=2010", 1),
    ] {
        let mut run = one_robot(100);
        run.stamps("r", stamps);
        let seen = run.only();
        assert_eq!((&*seen.rows, run.decoder.counts().dropped), (rows, dropped), "{stamps:?}");
        assert_eq!(seen.gaps.len() as u64, dropped);
        assert_eq!(seen.summary.warnings[0].contains("`max_jump`"), dropped == 1);
    }
}

#[test]
fn an_ids_only_stamp_does_not_stand_against_a_shared_one() {
    let mut run = fleet(stamped_with(0, Some(100), false));
    run.stamps("r.a", &[-5000]).stamps("g", &[10]);
    let seen = run.only();
    assert_eq!((&*seen.rows, &*seen.asides), ("10 r.x=? g.x=10", "Untimed r.x 10.."));
}

#[test]
fn entities_that_jump_together_lose_nothing() {
    let mut run = one_robot(100);
    run.stamps("r", &[10]).stamps("s", &[10, 5000]).stamps("r", &[5001, 5002]);
    let seen = run.only();
    assert_eq!(
        (&*seen.rows, &*seen.asides),
        ("10 r.x=10 s.x=10, 5000 s.x=5000, 5001 r.x=5001, 5002 r.x=5002", "")
    );
}

#[test]
fn an_outage_keeps_its_place_behind_a_stamp_that_waits() {
    let mut run = one_robot(100);
    run.stamps("r", &[10]).lose(5, 4).stamps("r", &[20]);
    assert_eq!(run.only().rows, "10 r.x=10 s.x=?, 11 r.x=?, 20 r.x=20");
}

#[test]
fn each_kind_of_loss_keeps_its_place_behind_a_stamp_that_waits() {
    let mut run = Run::new(&request(&[("r", "r")], &["r.x"]), stamped_with(0, Some(100), false));
    run.stamps("r", &[10]).lose(5, 4).say(6, "r", "{").stamps("r", &[20]);
    assert_eq!(run.only().asides, "Unheard r.x 11..19, Untimed r.x 11..19");
}

#[test]
fn a_stamp_that_its_clock_has_reached_while_it_waited_counts_if_the_next_is_near_it() {
    for (others, next, late, dropped, asides) in [
        (&[110, 200][..], 190, 1, 0, "Late r.x 190..199"),
        (&[110, 200, 210], 220, 1, 0, "Late r.x 200..219"),
        (&[110, 200, 300, 400], 410, 0, 1, "Untimed r.x 21..409"),
    ] {
        let mut run = one_robot(100);
        let seen = run.stamps("r", &[10, 20, 200]).stamps("s", others).stamps("r", &[next]).only();
        let counts = run.decoder.counts();
        assert_eq!((counts.late, counts.dropped, &*seen.asides), (late, dropped, asides));
    }
}

#[test]
fn only_stamps_that_rise_from_far_behind_show_a_reset() {
    let notice = |seconds: &[i64]| {
        let mut run = one_robot(3600 * SECOND);
        run.stamps("r", &Vec::from_iter(seconds.iter().map(|time| time * SECOND)));
        run.receipts.into_iter().find_map(|receipt| receipt.notice)
    };
    assert_eq!([notice(&[60, 70, 1, 1]), notice(&[60, 70, 5, 1])], [None, None]);
    assert!(notice(&[60, 70, 5, 1, 2]).unwrap().contains("went back by 69 s"));
}

#[test]
fn a_reset_is_told_once_and_the_old_values_are_in_doubt_from_then_on() {
    let mut run = one_robot(3600 * SECOND);
    run.stamps("r", &[50, 60, 58, 70, 1, 2, 3].map(|time| time * SECOND));
    let told: Vec<_> = run
        .receipts
        .iter()
        .map(|receipt| (receipt.late, receipt.notice.is_some(), receipt.is_explained))
        .collect();
    let (fine, late) = ((false, false, false), (true, false, false));
    assert_eq!(told, [fine, fine, late, fine, late, (true, true, true), (true, false, true)]);
    let seen = run.only();
    let notice = run.receipts[5].notice.as_ref().unwrap();
    assert!(notice.contains("went back by 69 s") && notice.contains("start a new run"), "{notice}");
    assert_eq!(seen.summary.warnings.iter().filter(|warning| *warning == notice).count(), 1);
    assert!(seen.gaps.iter().any(|gap| gap.from <= 70 * SECOND + 1 && gap.to == i64::MAX));
}

#[test]
fn a_late_stamp_that_is_astray_says_nothing_of_when_it_was_sent() {
    for (stray, asides) in [
        (1005, "Late r.x 1005..1009"),
        (920, "Late r.x 920..999"),
        (919, "Late r.x 919..999, Late r.x 1011..1029"),
        (0, "Late r.x 0..999, Late r.x 1011..1029"),
        (7, "Late r.x 7..999, Late r.x 1011..1029"),
    ] {
        let mut run = one_robot(100);
        run.stamps("r", &[1000, 1010]).stamps("s", &[1020]).stamps("r", &[stray, 1030]);
        assert_eq!(run.only().asides, asides);
    }
}

#[test]
fn no_stamp_of_one_id_touches_another() {
    for max_jump in [None, Some(100)] {
        for stamp in [i64::MIN, i64::MIN + 1, -4_000_000_000 * SECOND, 4_000_000_000 * SECOND, i64::MAX] {
            let mut run = fleet(stamped_with(5, max_jump, false));
            run.stamps("g", &[10]).stamps("r.a", &[20]).stamps("r.bad", &[stamp, stamp]).say(9, "r.bad", "{");
            run.stamps("g", &[30, 40]).stamps("r.a", &[50]);
            let mut traces = run.finish();
            traces.sort_by_key(|seen| seen.summary.key.clone());
            let good = "20 r.x=20 g.x=10, 30 g.x=30, 40 g.x=40, 50 r.x=50";
            assert_eq!((&*traces[0].rows, &*traces[0].asides), (good, ""));
            assert!(traces[1].asides.contains(" g.x"), "{:?}", traces[1]);
        }
    }
}

#[test]
fn a_new_id_takes_over_what_was_shared_for_its_own_time() {
    for is_shared in [false, true] {
        let mut run = fleet(stamped_with(20, Some(100), is_shared));
        run.stamps("g", &[10, 20, 30, 40]).stamps("r.a", &[35, 25, 50]);
        assert_eq!(run.only().rows, "25 r.x=25 g.x=20, 30 g.x=30, 35 r.x=35, 40 g.x=40, 50 r.x=50");
    }
}

#[test]
fn a_shared_message_that_is_late_for_some_ids_is_on_time_for_later_ones() {
    for (is_shared, was_late) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut run = fleet(stamped_with(1, Some(1000), is_shared));
        let late = Message { late: was_late, ..Message::new("g", br#"{"t": 50, "x": 7}"#) };
        run.stamps("g", &[1]).stamps("r.a", &[100]).push(5, "lab", What::Message(late)).stamps("r.b", &[101]);
        assert!(run.receipts[2].late);
        let [a, b] = run.finish().try_into().unwrap();
        assert_eq!((&*a.asides, &*b.rows, &*b.asides), ("Late g.x 50..", "101 r.x=101 g.x=7", ""));
    }
}

#[test]
fn a_shared_stamp_that_is_astray_or_forgotten_leaves_a_new_id_in_doubt() {
    let many = Vec::from_iter(10..1100);
    for (shared, asides) in [
        (&[10, 9000][..], "Untimed g.x 20.."),
        (&[10, -9000], "Untimed g.x 20.."),
        (&[10, 9000, 15], ""),
        (&many, "Late g.x 20..75"),
    ] {
        let mut run = fleet(stamped_with(0, Some(2000), false));
        run.stamps("g", shared).stamps("r.a", &[20, 30]);
        assert_eq!(run.only().asides, asides);
    }
}

#[test]
fn a_new_id_takes_over_no_stamp_that_is_over_half_a_century_ahead() {
    for (years, asides) in [(49, ""), (51, "Untimed g.x 20..")] {
        let mut run = fleet(stamped(0));
        run.stamps("g", &[10, years * 365 * 86_400 * SECOND]).stamps("r.a", &[20, 30]);
        assert_eq!(run.only().asides, asides);
    }
}

#[test]
fn a_shared_message_is_counted_as_late_if_it_is_for_any_id_and_left_out_if_for_all() {
    let mut run = fleet(stamped(0));
    run.stamps("r.a", &[10]).stamps("r.b", &[30]);
    let told = [5, 20, 40].map(|stamp| {
        run.stamps("g", &[stamp]);
        (run.receipts.last().unwrap().late, run.decoder.counts().late)
    });
    assert_eq!(told, [(true, 1), (false, 2), (false, 2)]);
}

#[test]
fn with_a_shared_clock_a_silent_id_moves_on_while_the_run_does() {
    let mut run = fleet(stamped_with(0, Some(100), true));
    run.stamps("r.b", &[10]).stamps("r.a", &[10, 50]).push(9, "", What::Clock);
    run.decoder.flush();
    let ends: Vec<_> = std::iter::from_fn(|| run.decoder.next_event())
        .map(|event| match event {
            Event::Rows { trace, batch } => (trace, shown(&batch).pop().unwrap().0),
            other => panic!("{other:?}"),
        })
        .collect();
    assert_eq!(ends, [(0, 49), (1, 49)]);
    assert!(run.stamps("r.b", &[40]).receipts.last().unwrap().late);
}

#[test]
fn a_recordings_late_messages_can_be_put_in_their_place() {
    let request = request(&[("r", "r.{id}"), ("g", "g")], &["r.x", "g.x"]);
    let mut run = Run::of(Decoder::in_order(&request, stamped_with(0, Some(100), false), Order::WithLate));
    let late = Message { late: true, ..Message::new("r.a", br#"{"t": 25, "x": 25}"#) };
    run.stamps("g", &[5]).stamps("r.a", &[20, 30, 9000, 40]).stamps("g", &[15]).push(
        9,
        "lab",
        What::Message(late),
    );
    run.stamps("r.a", &[-9000]);
    let seen = run.only();
    assert_eq!(seen.rows, "20 r.x=20 g.x=15, 25 r.x=25, 30 r.x=30, 31 r.x=?, 40 r.x=40, 41 r.x=?");
    assert_eq!((&*seen.asides, seen.summary.late), ("Untimed r.x 31..39, Untimed r.x 41..", 0));
}

#[test]
fn the_usual_step_is_given_only_for_numbers_with_no_unit() {
    for (unit, step) in [(None, Some(100 * SECOND)), (Some(TimeUnit::Seconds), None)] {
        let timing =
            Timing::Payload { field: "t".into(), unit, lateness: 0, max_jump: None, is_shared: false };
        let mut run = Run::new(&request(&[("r", "r")], &["r.x"]), timing);
        run.stamps("r", &[0, 0, 0, 0, 0, 0, 0, 100, 200, 201, 900, 1000]);
        assert_eq!(run.only().summary.assumed_step, step);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_run_equals_its_recording_whenever_ticks_and_flushes_fall(
        script in prop::collection::vec((0..20usize, 0..12i64, any::<bool>()), 1..60),
        lateness in prop::option::of(0..8i64),
        (is_fleet, is_shared) in any::<(bool, bool)>(),
        max_jump in prop::option::of(1..30i64),
        ties in prop::sample::select(&[None, Some(Ties::Last), Some(Ties::Each)][..]),
        batch_rows in 1..5usize,
    ) {
        let mut request = request(&[("r", if is_fleet { "r.{id}" } else { "r.a" }), ("g", "g")], &["r.x", "g.x"]);
        request.prefixes.push("g".into());
        // A recording has the marks of its run, and none of its ticks.
        let play = |request: &Request, marks: Option<&[bool]>| {
            let mut run = Run::new(request, lateness.map_or(Timing::Arrival, |late| stamped_with(late, max_jump, is_shared)));
            run.decoder.ties(ties);
            let mut late = Vec::new();
            for (&(choice, jitter, pause), step) in script.iter().zip(0..) {
                let time = step / 2 + jitter + [500, -500, 0][choice.min(2)];
                let payload = format!(r#"{{"t": {time}, "x": {}}}"#, if choice == 5 { "[]".into() } else { step.to_string() });
                let topic = ["r.a", "r.b", "g"][(choice + jitter as usize) % 3];
                let was_late = marks.is_some_and(|marks| marks[step as usize]);
                let what = match choice {
                    2 => What::Outage { cause: "gone", heard: 2 * step - 1 - jitter },
                    3 => says(topic, "{"),
                    4 => What::Garbled(b"?"),
                    _ => What::Message(Message { late: was_late, retained: choice == 6, ..Message::new(topic, payload.as_bytes()) }),
                };
                if marks.is_none() && pause && step > 0 {
                    run.push(2 * step - 1, "", What::Clock).decoder.flush();
                }
                late.push(run.push(2 * step, "lab", what).receipts.last().unwrap().late);
            }
            (run.finish(), run.decoder.counts(), late)
        };
        let live = play(&Request { batch_rows, ..request.clone() }, None);
        prop_assert_eq!(&play(&request, Some(&live.2)), &live);
    }
}
