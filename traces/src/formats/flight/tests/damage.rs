//! Logs that were cut short or damaged, and files that are no logs.

use std::time::Duration;

use proptest::prelude::*;

use super::writers::{DataFlash, Ulog};
use super::{Trace, dataflash, options, read, read_as, read_once, refuses, request, seeded, ulog};
use crate::Ties;

/// A log of either format with `a.x` = 0.1 at each second up to `count`, and where each message starts.
fn steady(is_ulog: bool, count: u32) -> (Vec<u8>, Vec<usize>) {
    let (mut ulog, mut flash, mut starts) = (Ulog::simple(1.0), DataFlash::new(), Vec::new());
    flash.define(1, 16, "a", "Qd", "TimeUS,x");
    for second in (1..=count).map(f64::from) {
        starts.push(if is_ulog { ulog.len() } else { flash.len() });
        ulog.a(second, 0.1);
        flash.data(1, second, &[&0.1f64.to_le_bytes()]);
    }
    (if is_ulog { ulog.0 } else { flash.0 }, starts)
}

fn has_unknown(trace: &Trace) -> bool {
    trace.rows.iter().any(|row| row.ends_with("NaN"))
}

#[test]
fn a_log_cut_anywhere_is_read_as_far_as_it_goes() {
    for is_ulog in [true, false] {
        let (log, starts) = steady(is_ulog, 3);
        for cut in starts[2] + 1..log.len() {
            let trace = read(&log[..cut], &["a.x"]);
            assert_eq!(trace.rows, ["1 0.1", "2 0.1"]);
            trace.assert_warns(&["cut short", &format!("byte {}", starts[2])]);
            // Storage that was never written gives no sample of 0.
            for fill in [0, 0xff] {
                let trace = read(&[&log[..cut], &[fill; 600]].concat(), &["a.x"]);
                assert!(
                    trace.rows.iter().skip(2).all(|row| row.ends_with("NaN") || row.ends_with('-')),
                    "{trace:?}"
                );
                trace.assert_warns(&["cut short"]);
            }
        }
        assert_eq!(read(&[&log[..], &[0; 600]].concat(), &["a.x"]).rows.len(), 3);
        refuses(&log[..starts[0]], &["a.x"], &["no rows"]);
    }
}

#[test]
fn damage_is_an_outage_with_its_offset() {
    for is_ulog in [true, false] {
        let (mut log, starts) = steady(is_ulog, 8);
        log[starts[2] + 14..starts[4] + 2].fill(0);
        let trace = read(&log, &["a.x"]);
        assert_eq!(trace.rows, ["1 0.1", "2 0.1", "2.000000001 NaN", "6 0.1", "7 0.1", "8 0.1"]);
        trace.assert_warns(&[
            &format!("from byte {} to byte {}", starts[3], starts[5]),
            "--max-dropout 4000ms",
        ]);
        assert!(!has_unknown(&read_as(&log, &["a.x"], |it| it.max_dropout = Some(Duration::from_secs(4)))));
    }
}

#[test]
fn damage_to_the_end_is_no_clean_end() {
    for is_ulog in [true, false] {
        let (mut log, starts) = steady(is_ulog, 60);
        log[starts[5]..].fill(0x17);
        assert_eq!(read(&log, &["a.x"]).rows[3..], ["4 0.1", "4.000000001 NaN"]);
    }
}

#[test]
fn no_change_to_a_header_loses_a_message_in_silence() {
    for (is_ulog, header) in [(true, 5), (false, 3)] {
        let (log, starts) = steady(is_ulog, 16);
        for (at, bit) in (starts[3]..starts[3] + header).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
            let mut log = log.clone();
            log[at] ^= 1 << bit;
            // Nothing tells this from a message of `b`.
            let is_sound = is_ulog && (at - starts[3], bit) == (3, 0);
            assert!(is_sound || has_unknown(&read(&log, &["a.x"])), "byte {at}, bit {bit}");
        }
    }
}

#[test]
fn a_wrong_length_swallows_no_data() {
    let mut log = Ulog::simple(1.0);
    let start = log.a(1.0, 1.0).len();
    log.print(1.5, b'6', "hello").a(2.0, 99.0).a(3.0, 1.0);
    log.0[start] += 21;
    assert!(read(&log, &["a.x"]).rows.contains(&"2 99".to_owned()));
}

#[test]
fn damage_among_the_definitions_is_an_error() {
    let (mut log, _) = steady(true, 3);
    log[61] = 0;
    refuses(&log, &["a.x"], &["ULog", "byte 59"]);
}

#[test]
fn other_formats_are_refused_with_a_command() {
    let mat = |version: &str| [format!("MATLAB {version} MAT-file{:107}", "").as_bytes(), b"IM"].concat();
    for (file, words) in [
        (b"MDF     4.10    \0\0".to_vec(), ["MDF", "asammdf"]),
        (b"LOGG\x90\0\0\0".to_vec(), ["BLF", "cantools"]),
        (mat("5.0"), ["MAT", "scipy"]),
        (mat("7.3"), ["MAT", "h5py"]),
        (b"\x89HDF\r\n\x1a\n".to_vec(), ["HDF5", "h5py"]),
        (b"PK\x03\x04\0\0xl/workbook.xml".to_vec(), ["xlsx", "read_excel"]),
        (b"FMT, 128, 89, FMT, BBnNZ, Type\n".to_vec(), ["DataFlash", ".BIN"]),
    ] {
        refuses(&file, &["x"], &words);
    }
    assert_eq!(read(b"MDF     time\n1     2\n", &["MDF"]).rows, ["2 1"]);
}

/// A log with every kind of message, and signals that it has.
fn seed(is_ulog: bool) -> (Vec<u8>, [&'static str; 3]) {
    if !is_ulog {
        let mut log = dataflash::copter();
        log.define(6, 12, "DSF", "QI", "TimeUS,Dp").data(6, 3.0, &[&[0; 4]]).data(6, 4.0, &[&[1; 4]]);
        return (log.0, ["ATT.Roll", "IMU[1].AccX$", "parameters*"]);
    }
    let mut log = ulog::motors();
    log.parameter("float V_MAX", [1; 4]).dropout(20).print(3.0, b'6', "Landed");
    log.put(b'F', &[b"a:uint64_t timestamp;double x;"])
        .subscribe(0, "a", 1)
        .a(2.0, 1.0)
        .a(2.0, 2.0)
        .a(4.0, 3.0);
    (log.0, ["max(esc_status.esc[*].rpm)", "esc_status.name$", "a_1*"])
}

proptest! {
    #![proptest_config(seeded(600))]

    /// `read_once` asserts that whatever is read keeps the promises of events.
    #[test]
    fn a_mutated_log_is_a_trace_or_an_error(
        (is_ulog, reads_all, spreads, retimes) in any::<(bool, bool, bool, bool)>(),
        changes in prop::collection::vec((0..6u8, any::<prop::sample::Index>(), any::<prop::sample::Index>(), any::<u8>()), 1..5),
    ) {
        let (mut log, signals) = seed(is_ulog);
        for (how, at, other, byte) in changes {
            let (at, other) = (8 + at.index(log.len() - 8), other.index(log.len()));
            let end = log.len().min(at + usize::from(byte % 48));
            match how {
                0 => log[at] = byte,
                1 => log[at] ^= 1 << (byte % 8),
                2 => log[at..end].fill(if byte < 128 { 0 } else { 0xff }),
                3 => drop(log.drain(at + 1..end.max(at + 1))),
                4 => drop(log.splice(at..at, log[other..log.len().min(other + usize::from(byte))].to_vec())),
                _ => log.truncate(at + 1),
            }
        }
        let options = options(|it| {
            it.ties = spreads.then_some(Ties::Each);
            it.time = (retimes && spreads).then(|| if is_ulog { "x" } else { "AccX" }.into());
        });
        if let Err(message) = read_once(&log, &options, &request(if reads_all { &["*"] } else { &signals })) {
            prop_assert!(!message.contains("panic") && !message.contains("failed to fill"), "{message}");
        }
    }
}
