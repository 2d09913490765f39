//! The binary payloads here were written by Python's cbor2 and msgpack.

use proptest::prelude::*;

use super::{assert_reads, read, request};
use crate::Encoding::{self, Cbor, Json, Msgpack};
use crate::messages::split_line;

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

const SIGNALS: [&str; 9] = ["r.x", "r.n", "r.mode", "r.on", "r.no", "r.q[1].a", "r.id", "sum(r.b[*])", "r.7"];

/// One message: as JSON, as CBOR of plain, shortest and open-ended form, and with 64 and 32 bits.
fn samples() -> [(Encoding, Vec<u8>); 6] {
    let json = r#"{"x":-1.5,"n":-70000,"mode":"auto","on":true,"no":nan,"q":[1,{"a":1099511627776}],"id":18446744073709551615,"b":[1,255],"7":8}"#;
    [
        (Json, json.into()),
        (
            Cbor,
            bytes(
                "a96178fbbff8000000000000616e3a0001116f646d6f6465646175746f626f6ef5626e6ff661718201a161611b00000100000000006269641bffffffffffffffff61624201ff0708",
            ),
        ),
        (
            Cbor,
            bytes(
                "a9070861624201ff616e3a0001116f61718201a161611b00000100000000006178f9be006269641bffffffffffffffff626e6ff6626f6ef5646d6f6465646175746f",
            ),
        ),
        (
            Cbor,
            bytes(
                "bf6178fbbff8000000000000616e3a0001116f646d6f6465646175746f626f6ef5626e6ff661719f01bf61611b0000010000000000ffff6269641bffffffffffffffff61624201ff0708ff",
            ),
        ),
        (
            Msgpack,
            bytes(
                "89a178cbbff8000000000000a16ed2fffeee90a46d6f6465a46175746fa26f6ec3a26e6fc0a171920181a161cf0000010000000000a26964cfffffffffffffffffa162c40201ff0708",
            ),
        ),
        (
            Msgpack,
            bytes(
                "89a178cabfc00000a16ed2fffeee90a46d6f6465a46175746fa26f6ec3a26e6fc0a171920181a161cf0000010000000000a26964cfffffffffffffffffa162c40201ff0708",
            ),
        ),
    ]
}

const UNREADABLE: &str = "? ? ? ? ? ? ? ? ? !";

#[test]
fn every_encoding_gives_the_same_samples() {
    for (encoding, payload) in samples() {
        let rows = read(&request(&SIGNALS, encoding), &[payload]).rows;
        assert_eq!(rows, ["-1.5 -70000 auto 1 ? 1099511627776 18446744073709551615 256 8"], "{encoding:?}");
    }
}

#[test]
fn a_payload_that_is_cut_short_or_goes_on_is_unreadable() {
    for (encoding, payload) in samples() {
        let mut damaged: Vec<_> = (0..payload.len()).map(|length| payload[..length].to_vec()).collect();
        damaged.push([&payload[..], b"1"].concat());
        let rows = read(&request(&SIGNALS, encoding), &damaged).rows;
        assert!(rows.iter().all(|row| row == UNREADABLE), "{encoding:?}: {rows:?}");
    }
}

#[test]
fn nesting_and_size_are_bounded() {
    let nested = |open: u8, depth| [vec![open; depth], vec![1]].concat();
    for (encoding, payload, cause) in [
        (Cbor, nested(0x81, 100_000), "64 deep"),
        (Cbor, nested(0x9f, 100_000), "64 deep"),
        (Cbor, nested(0xde, 100_000), "not CBOR"),
        (Cbor, bytes("9bffffffffffffffff01"), "not CBOR"),
        (Cbor, bytes("a1f401"), "a key that is neither"),
        (Cbor, vec![0; 17 << 20], "16 MiB"),
        (Cbor, br#"{"x": 1}"#.into(), "not CBOR"),
        (Msgpack, nested(0x91, 100_000), "64 deep"),
        (Msgpack, bytes("ddffffffff01"), "ends too soon"),
        (Msgpack, bytes("c6ffffffff01"), "ends too soon"),
        (Msgpack, bytes("81c201"), "a key that is neither"),
        (Msgpack, vec![0; 17 << 20], "16 MiB"),
        (Msgpack, br#"{"x": 1}"#.into(), "not MessagePack"),
    ] {
        let read = read(&request(&SIGNALS, encoding), &[payload]);
        assert!(read.rows == [UNREADABLE] && read.warnings.contains(cause), "{cause}: {}", read.warnings);
    }
}

#[test]
fn a_tagged_value_is_understood_or_unknown() {
    for (encoding, signal, hex, expected) in [
        (Cbor, "r.x", "a16178c48221196ab3", "273.15"),
        (Cbor, "r.x", "d9d9f7a16178c3493fffffffffffffffff", "-1180591620717411300000"),
        (Cbor, "r.x", "a16178f7", "?"),
        (Cbor, "min(r.x[*])", "a16178d855480000003f000000c0", "-2"),
        (Cbor, "sum(r.x[*])", "a16178d849440005fffe", "3"),
        // A third, and a reference to the second text, are not the numbers that they are written with.
        (Cbor, "r.x[0]", "a16178d81e820103", "? !"),
        (Cbor, "r.x", "d90100a2646d6f6465636162636178d81901", "? !"),
        (Cbor, "r.mode", "d90100a2646d6f6465636162636178d81901", "abc"),
        (Cbor, "r.x", "a16178c1fb41d954fc40200000", "1700000000.5"),
        (Msgpack, "r.x", "81a178d6ff6553f100", "1700000000"),
        (Msgpack, "r.x", "81a178d7ff1d6f34546553f100", "1700000000.1234567"),
        (Msgpack, "r.x", "81a178c70cff1dcd6500fffffffffffffffe", "-1.5"),
        (Msgpack, "r.x", "81a178d40501", "? !"),
    ] {
        assert_eq!(read(&request(&[signal], encoding), &[bytes(hex)]).rows, [expected], "{hex}");
    }
}

#[test]
fn nan_and_inf_are_numbers_in_any_case() {
    assert_reads(
        &["r.x", "r.y", "r.mode"],
        &[
            (r#"{"y": 1, "x": nan, "mode": "\" nan \\", "z": [-nan, INF]}"#, "? 1 \" nan \\"),
            (r#"{"x":-inf,"y":+Inf,"mode":"inf"}"#, "-inf inf inf"),
            ("\u{feff}{\"x\": infinity}\0", "inf - -"),
            (r#"{"x": 1nan}"#, "? ? ? !"),
            (r#"{"x": info}"#, "? ? ? !"),
            (r#"{"x": nan, "y": }"#, "? ? ? !"),
        ],
    );
    let line = br#"{"topic": "r", "payload": {"x": -inf}, "qos": nan}"#;
    assert_eq!(split_line(line), Some(("r".into(), &br#"{"x": -inf}"#[..])));
}

#[test]
fn bare_text_is_a_value_unless_it_could_be_a_damaged_payload() {
    let mut text = request(&["r.value"], Json);
    text.signals[0].kind = crate::Kind::Text;
    let words = ["on", " not_home\r\n", "Connection lost", "12:30", "007"];
    assert_eq!(read(&text, &words).rows, words.map(str::trim));
    let broken: [&[u8]; 8] = [b"", b" ", b"{on", b"x\": 1}", b"[1, 2", b"\"on", b"o\x01n", b"\xff"];
    assert_eq!(read(&text, &broken).rows, ["? !"; 8]);
    assert_reads(
        &["r.value"],
        &[("+.5", "0.5"), ("True", "1"), ("nan", "?"), ("-inf", "-inf"), ("on", "? !")],
    );

    let mut whole = request(&[], Json);
    whole.prefixes.push("r".into());
    assert_eq!(read(&whole, &["on", "no good"]).rows, ["on", "? !"]);
    assert_eq!(read(&whole, &[r#"{"x": 1}"#, "garbage"]).rows, ["1", "? !"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_payload_leaves_no_trace_on_the_next(
        which in 0..6usize,
        is_whole: bool,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), 0..3), 1..4),
    ) {
        let (encoding, sound) = samples()[which].clone();
        let mut mutated = sound.clone();
        for (at, byte, change) in changes {
            let at = at.index(mutated.len());
            match change {
                0 => mutated[at] = byte,
                1 => mutated.insert(at, byte),
                _ => _ = mutated.remove(at),
            }
        }
        let mut request = request(&SIGNALS, encoding);
        let expected = read(&request, &[&sound]).rows.remove(0);
        request.prefixes.extend(is_whole.then(|| "r".to_owned()));
        let rows = read(&request, &[mutated, sound]).rows;
        prop_assert!(rows[1].starts_with(&expected) && !rows[1].ends_with('!'), "{rows:?}");
    }
}
