//! What DataFlash's names and types mean.

use std::time::Duration;

use super::writers::{DataFlash, padded};
use super::{read, read_as, refuses};

/// Attitude, two IMUs, a parameter that changes, and named values, whose units come late.
pub(super) fn copter() -> DataFlash {
    let mut log = DataFlash::new();
    log.define(1, 14, "ATT", "QcL", "TimeUS,Roll,Lat").define(2, 13, "IMU", "QBf", "TimeUS,I,AccX");
    log.define(3, 28, "PARM", "QNf", "TimeUS,Name,Value").define(4, 26, "NVF", "QNh", "TimeUS,Name,Value");
    log.define(5, 17, "MULT", "Qbd", "TimeUS,Id,Mult");
    log.data(3, 1.0, &[&padded("ANGLE_MAX", 16), &30f32.to_le_bytes()]);
    for (seconds, value) in [(1.0, 1i16), (2.0, 2)] {
        log.data(1, seconds, &[&(-1234 * value).to_le_bytes(), &(-351_332_423i32).to_le_bytes()]);
        log.data(2, seconds, &[&[0], &0.5f32.to_le_bytes()]).data(
            2,
            seconds,
            &[&[1], &f32::from(value).to_le_bytes()],
        );
        log.data(4, seconds, &[&padded("rpm", 16), &value.to_le_bytes()]);
        log.data(4, seconds, &[&padded("fuel", 16), &(10 * value).to_le_bytes()]);
    }
    log.units(2.0, 2, "s#o", "F-0").units(2.0, 4, "s#-", "F-B").data(5, 2.0, &[b"B", &0.01f64.to_le_bytes()]);
    log.data(3, 3.0, &[&padded("ANGLE_MAX", 16), &45f32.to_le_bytes()]);
    log
}

#[test]
fn fields_are_scaled_as_their_types_say() {
    let trace = read(&copter(), &["ATT.Roll", "ATT.Lat", "parameters.ANGLE_MAX"]);
    assert_eq!(trace.rows, ["1 -12.34 -35.1332423 30", "2 -24.68 -35.1332423 -", "3 - - 45"]);
    assert_eq!((trace.narrow, trace.summary.warnings), (vec![2], vec![]));
}

#[test]
fn instances_are_apart_even_before_their_units_come() {
    let trace = read(&copter(), &["IMU[0].AccX", "IMU[1].AccX", "NVF[\"fuel\"].Value"]);
    assert_eq!(trace.rows, ["1 0.5 1 10", "2 0.5 2 20", "3 - - -"]);
    assert_eq!(trace.summary.replaced, 0);
    trace.assert_warns(&["`NVF.Value`", "by 0.01"]);
    assert_eq!(read(&copter(), &["IMU*"]).rows[0], "1 IMU[0].I=0 IMU[0].AccX=0.5 IMU[1].I=1 IMU[1].AccX=1");
}

#[test]
fn a_bare_name_is_the_only_instance_or_refused() {
    refuses(&copter(), &["IMU.AccX"], &["`IMU[0]`, `IMU[1]`", "`IMU[0].AccX`"]);
    read(&copter(), &["IMU[2].AccX"]).assert_warns(&["did you mean `IMU[0]`?"]);
    let mut log = DataFlash::new();
    log.define(1, 10, "BAT", "QBB", "TimeUS,Inst,Volt").data(1, 1.0, &[&[1, 12]]);
    assert_eq!(read(&log, &["BAT.Volt", "BAT[1].Volt"]).rows, ["1 12 12"]);
    log.data(1, 2.0, &[&[0, 9]]);
    refuses(&log, &["BAT.Volt"], &["several instances"]);
    // Its units say that it has none.
    assert_eq!(read(log.units(2.0, 1, "s-v", "F--"), &["BAT.Volt"]).rows, ["1 12", "2 9"]);
}

#[test]
fn old_logs_count_milliseconds_and_may_have_no_stamp() {
    let mut log = DataFlash::new();
    log.define(1, 5, "ATT", "IB", "TimeMS,Yaw").define(2, 1, "EV", "B", "Id").define(
        3,
        9,
        "GPS",
        "BII",
        "Status,TimeMS,T",
    );
    log.put(1, &[&1500u32.to_le_bytes(), &[7]]).put(2, &[&[10]]);
    log.put(3, &[&[3], &400_000_000u32.to_le_bytes(), &2000u32.to_le_bytes()]);
    let trace = read(&log, &["ATT.Yaw", "EV.Id", "GPS.Status"]);
    assert_eq!(trace.rows, ["1.5 7 10 -", "2 - - 3"]);
    trace.assert_warns(&["`EV`", "no stamp"]);
}

#[test]
fn a_type_may_be_defined_again_or_be_unreadable() {
    let mut log = DataFlash::new();
    log.define(1, 9, "A", "QB", "TimeUS,X").define(2, 9, "ODD", "Q?", "TimeUS,X");
    log.data(1, 1.0, &[&[1]]).data(2, 1.5, &[&[0]]);
    log.define(1, 12, "A", "Qgh", "TimeUS,Half,X").data(1, 2.0, &[&[0, 0x3e, 2, 0]]);
    assert_eq!(read(&log, &["A.X", "A.Half"]).rows, ["1 1 -", "2 2 1.5"]);
    refuses(&log, &["ODD.X"], &["`?` is no type"]);
}

#[test]
fn while_the_logger_loses_messages_samples_do_not_hold() {
    let mut log = DataFlash::new();
    log.define(1, 9, "A", "QB", "TimeUS,X").define(2, 12, "DSF", "QI", "TimeUS,Dp");
    for (second, lost) in [(1u8, 8u32), (2, 8), (3, 11), (4, 11)] {
        log.data(1, f64::from(second) - 0.5, &[&[second]]).data(2, second.into(), &[&lost.to_le_bytes()]);
    }
    let trace = read(&log, &["A.X"]);
    assert_eq!(trace.rows, ["0.5 1", "1.5 2", "2.000000001 NaN", "2.5 3", "2.500000001 NaN", "3.5 4", "4 -"]);
    trace.assert_warns(&["--max-dropout 1000ms"]);
    assert_eq!(read_as(&log, &["A.X"], |it| it.max_dropout = Some(Duration::from_secs(1))).rows.len(), 5);
}
