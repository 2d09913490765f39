//! The same for a bag and for a fleet's recording.

use tracegate_traces::messages::{Entry, Message, Receipt, Timing, What};
use tracegate_traces::recording::Recorder;
use tracegate_traces::slices::Slices;

use super::*;

const CHECKS: &str = r#"
[properties]
settles = "G(r.x > 3 -> F[0,4](r.x < 1))"
follows = "G(gate.x > 4 -> O[0,6](r.x > 2))"
peaks = "F(r.x > 4 && gate.x < 1)"

[goals.high]
type = "condition"
when = "r.x > 9"

[scenarios.climb]
goals = ["high"]
"#;

/// Each is a time, a number that picks its topic, and a payload.
fn messages() -> impl Strategy<Value = Vec<(i64, usize, String)>> {
    let value = prop_oneof![30 => (0..6u8).prop_map(|x| x.to_string()), 1 => Just("null".to_owned())];
    let pause = prop_oneof![1 => Just(0), 40 => 1..3i64];
    vec((pause, 0..60usize, value), 1..300).prop_map(|all| {
        let mut now = 0;
        let message = |(pause, topic, value)| {
            now += pause * 1_000_000_000;
            (now, topic, format!(r#"{{"x": {value}}}"#))
        };
        all.into_iter().map(message).collect()
    })
}

/// An MCAP file of JSON on the topics `r` and `gate`.
fn mcap(messages: &[(i64, usize, String)]) -> Vec<u8> {
    let magic = &b"\x89MCAP0\r\n"[..];
    let record = |opcode: u8, fields: &[&[u8]]| {
        [&[opcode][..], &(fields.concat().len() as u64).to_le_bytes(), &fields.concat()].concat()
    };
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let (mut records, mut counts) = (vec![magic.to_vec()], Vec::new());
    for (id, topic) in [&b"r"[..], b"gate"].into_iter().enumerate() {
        records.push(record(4, &[&[id as u8, 0, 0, 0], &sized(topic), &sized(b"json"), &[0; 4]]));
        let count = messages.iter().filter(|message| message.1 % 2 == id).count() as u64;
        counts.extend([id as u8, 0].into_iter().chain(count.to_le_bytes()));
    }
    for (time, topic, payload) in messages {
        let (channel, time) = ([(topic % 2) as u8, 0], time.to_le_bytes());
        records.push(record(5, &[&channel, &[0; 4], &time, &time, payload.as_bytes()]));
    }
    records.extend([record(0x0b, &[&[0; 42], &sized(&counts)]), record(2, &[&[0; 20]]), magic.to_vec()]);
    records.concat()
}

#[test]
fn a_bag_gives_one_report_however_it_is_cut() {
    let spec = Spec::from_toml(CHECKS).unwrap();
    for_all(20, (messages(), any::<Option<Index>>()), |(mut messages, unreadable)| {
        if let Some(place) = unreadable {
            place.get_mut(&mut messages).2 = "{".into();
        }
        let file = saved(mcap(&messages));
        let input = Input::file(file.path());
        prop_assert!(Slices::open(&input, &Default::default(), &Default::default()).is_some());
        same_reports(&spec, &input, &Options::default(), &CUTS)
    });
}

#[test]
fn and_so_does_the_recording_of_a_fleet() {
    let entities = "[entities.r]\ntopic = \"r.{id}\"\n[entities.gate]\ntopic = \"gate\"\n";
    let spec = Spec::from_toml(&format!("{entities}{CHECKS}")).unwrap();
    for_all(20, messages(), |messages| {
        let directory = tempfile::tempdir()?;
        let mut recorder = Recorder::create(directory.path(), &Timing::Arrival)?;
        for (arrival, topic, payload) in &messages {
            let says = |topic| What::Message(Message::new(topic, payload.as_bytes()));
            let what = match topic {
                0 => What::Outage { cause: "gone", heard: arrival - 1_500_000_000 },
                1 => What::Restored,
                _ => says(["gate", "r.a", "r.b", "r.c", "r.d"][topic % 5]),
            };
            recorder.append(&Entry { arrival: *arrival, broker: "lab", what }, &Receipt::default());
            recorder.commit()?;
        }
        recorder.finish()?;
        same_reports(&spec, &Input::file(directory.path()), &Options::default(), &CUTS)
    });
}

#[test]
fn a_32_bit_float_is_one_in_every_stretch_of_an_input_that_has_no_slices() {
    // `{"x": …}` in CBOR. As a 32-bit float, 0.1 is equal to the constant, though a little more when widened.
    let payload = |x: f32| [&b"\xa1\x61x\xfa"[..], &x.to_be_bytes()].concat();
    let directory = tempfile::tempdir().unwrap();
    let mut recorder = Recorder::create(directory.path(), &Timing::Arrival).unwrap();
    for arrival in 0..40_000 {
        let payload = payload(if arrival % 1_000 == 500 { 0.1 } else { 1.0 });
        let what = What::Message(Message::new("r", &payload));
        recorder.append(&Entry { arrival, broker: "lab", what }, &Receipt::default());
    }
    recorder.finish().unwrap();
    let spec = "[entities.r]\npayload = \"cbor\"\n[properties]\nabove = \"G(r.x > 0.1)\"";
    let (spec, input) = (Spec::from_toml(spec).unwrap(), Input::file(directory.path()));
    let report = crate::check(&spec, &[input], &cut(&Options::default(), (2, 1_000))).unwrap();
    assert_eq!(report.runs[0].properties[0].violations.as_ref().unwrap().count, 40);
}
