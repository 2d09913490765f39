//! Writes `examples/delivery.parquet`: a warehouse robot that takes a parcel to a dock, at 20 Hz.
//!
//!     cargo run --example delivery_log
//!
//! It slows down for a person in the first aisle. At the second one it reacts too late.

use std::error::Error;
use std::fs::File;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

const STEP: f64 = 0.05;
const ROUTE: [(f64, f64); 4] = [(14.0, 0.0), (14.0, 12.0), (3.0, 12.0), (3.0, 22.0)];
/// Where people stand, and how long the robot takes to notice each.
const PEOPLE: [(f64, f64, f64); 2] = [(8.0, 1.1, 0.1), (8.0, 12.9, 1.2)];

fn main() -> Result<(), Box<dyn Error>> {
    let (mut x, mut y, mut yaw, mut speed, mut battery) = (0.0f64, 0.0f64, 0.0f64, 0.0f64, 81.0);
    let (mut leg, mut near_for, mut seed, mut rows) = (0, 0.0, 1u32, Vec::new());
    let mut noise = || {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(seed) / f64::from(u32::MAX) - 0.5
    };
    for _ in 0..=1200 {
        let (east, north) = (ROUTE[leg].0 - x, ROUTE[leg].1 - y);
        let distances = PEOPLE.map(|(at_x, at_y, delay)| ((at_x - x).hypot(at_y - y), delay));
        let (gap, delay) = if distances[0].0 < distances[1].0 { distances[0] } else { distances[1] };
        near_for = if gap < 2.0 { near_for + STEP } else { 0.0 };
        let left = east.hypot(north);
        let wanted = match leg + 1 == ROUTE.len() {
            _ if near_for > delay => 0.4,
            true => (left - 0.05).clamp(0.0, 1.3),
            false => (0.3 + 0.5 * left).min(1.3),
        };
        leg += usize::from(left < 0.8 && leg + 1 < ROUTE.len());
        yaw += (north.atan2(east) - yaw).sin() * 1.8 * speed.min(1.0) * STEP;
        speed += (wanted - speed).clamp(-1.5 * STEP, 0.6 * STEP);
        (x, y, battery) = (
            x + speed * yaw.cos() * STEP,
            y + speed * yaw.sin() * STEP,
            battery - (0.01 + 0.03 * speed) * STEP,
        );
        rows.push([x, y, (speed + 0.03 * noise()).max(0.0), gap.min(6.0) + 0.02 * noise(), battery]);
    }

    let column = |index: usize| {
        Arc::new(Float64Array::from_iter_values(rows.iter().map(|row| (row[index] * 1e3).round() / 1e3)))
            as ArrayRef
    };
    let batch = RecordBatch::try_from_iter([
        ("time_ms", Arc::new(Int64Array::from_iter_values((0..=1200).map(|row| row * 50))) as ArrayRef),
        ("robot.position.x", column(0)),
        ("robot.position.y", column(1)),
        ("speed", column(2)),
        ("person_distance", column(3)),
        ("battery", column(4)),
        ("estop", Arc::new(BooleanArray::from(vec![false; rows.len()]))),
    ])?;
    let file = File::create(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/delivery.parquet"))?;
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_dictionary_enabled(false);
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build()))?;
    writer.write(&batch)?;
    writer.close()?;
    Ok(())
}
