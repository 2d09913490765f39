//! Writes the logs of a simulated warehouse robot that takes a parcel to a dock, at 20 Hz.
//!
//!     cargo run --example delivery_log
//!
//! It passes two people. In `examples/delivery.parquet` it reacts to the second too late.
//! `examples/nights` has two nights of runs with different loads. On the second it reacts a little later.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

const STEP: f64 = 0.05;
const ROUTE: [(f64, f64); 4] = [(14.0, 0.0), (14.0, 12.0), (3.0, 12.0), (3.0, 22.0)];
const PEOPLE: [(f64, f64); 2] = [(8.0, 1.1), (8.0, 12.9)];

fn main() -> Result<(), Box<dyn Error>> {
    drive("delivery", [0.1, 1.2], None)?;
    for (night, delay) in [("monday", 0.1), ("tuesday", 0.35)] {
        for (run, load) in [("light", 5.0), ("medium", 20.0), ("heavy", 40.0)] {
            drive(&format!("nights/{night}/{run}"), [delay; 2], Some(load))?;
        }
    }
    Ok(())
}

/// `delays` are how long it takes to notice each person. A load, in kg, makes it brake less hard.
fn drive(name: &str, delays: [f64; 2], load: Option<f64>) -> Result<(), Box<dyn Error>> {
    let braking = 1.5 / (1.0 + load.unwrap_or(0.0) / 50.0);
    let (mut x, mut y, mut yaw, mut speed, mut battery) = (0.0f64, 0.0f64, 0.0f64, 0.0f64, 81.0);
    let (mut leg, mut near_for, mut seed, mut rows) = (0, 0.0, 1u32, Vec::new());
    let mut noise = || {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(seed) / f64::from(u32::MAX) - 0.5
    };
    for _ in 0..=1200 {
        let (east, north) = (ROUTE[leg].0 - x, ROUTE[leg].1 - y);
        let distances = [0, 1].map(|at| ((PEOPLE[at].0 - x).hypot(PEOPLE[at].1 - y), delays[at]));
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
        speed += (wanted - speed).clamp(-braking * STEP, 0.6 * STEP);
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
    let load = load.map(|load| ("load_kg", Arc::new(Float64Array::from(vec![load; rows.len()])) as ArrayRef));
    let columns = [
        ("time_ms", Arc::new(Int64Array::from_iter_values((0..=1200).map(|row| row * 50))) as ArrayRef),
        ("robot.position.x", column(0)),
        ("robot.position.y", column(1)),
        ("speed", column(2)),
        ("person_distance", column(3)),
        ("battery", column(4)),
        ("estop", Arc::new(BooleanArray::from(vec![false; rows.len()]))),
    ];
    let batch = RecordBatch::try_from_iter(columns.into_iter().chain(load))?;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.parquet"));
    std::fs::create_dir_all(path.parent().ok_or("it has a directory")?)?;
    let file = File::create(path)?;
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_dictionary_enabled(false);
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build()))?;
    writer.write(&batch)?;
    writer.close()?;
    Ok(())
}
