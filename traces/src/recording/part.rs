//! Records as Parquet.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{BinaryBuilder, BooleanBuilder, StringBuilder, TimestampNanosecondBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::TimestampNanosecondType;
use arrow_array::{Array, ArrayRef, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::journal::{Checksum, Journal};
use super::{CLOCK, KINDS, Record, journal_path, part_path};

/// Rows go to the writer so many at a time, or fewer if their payloads reach so many bytes.
pub(super) const CHUNK_ROWS: usize = 8192;
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Builder {
    times: [TimestampNanosecondBuilder; 2],
    texts: [StringBuilder; 3],
    payloads: BinaryBuilder,
    flags: [BooleanBuilder; 2],
    rows: usize,
    /// Of all the rows so far.
    checksum: Checksum,
}

impl Builder {
    fn push(&mut self, record: &Record<'_>) {
        self.times[0].append_value(record.arrival);
        self.times[1].append_option(record.time);
        let texts = [KINDS[usize::from(record.kind)], record.broker, record.topic];
        self.texts.iter_mut().zip(texts).for_each(|(column, text)| column.append_value(text));
        self.payloads.append_value(record.payload);
        self.flags[0].append_value(record.retained);
        self.flags[1].append_value(record.late);
        self.rows += 1;
        self.checksum.add(record);
    }

    fn take(&mut self) -> RecordBatch {
        self.rows = 0;
        let [arrival, time] =
            self.times.each_mut().map(|times| Arc::new(times.finish().with_timezone("UTC")) as ArrayRef);
        let [kind, broker, topic] = self.texts.each_mut().map(|texts| Arc::new(texts.finish()) as ArrayRef);
        let [retained, late] = self.flags.each_mut().map(|flags| Arc::new(flags.finish()) as ArrayRef);
        RecordBatch::try_from_iter_with_nullable([
            ("arrival", arrival, false),
            ("time", time, true),
            ("kind", kind, false),
            ("broker", broker, false),
            ("topic", topic, false),
            ("payload", Arc::new(self.payloads.finish()), false),
            ("retained", retained, false),
            ("late", late, false),
        ])
        .expect("columns of one length")
    }
}

fn properties() -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_dictionary_enabled("payload".into(), false);
    for column in ["arrival", "time"] {
        properties = properties
            .set_column_dictionary_enabled(column.into(), false)
            .set_column_encoding(column.into(), Encoding::DELTA_BINARY_PACKED)
            .set_column_statistics_enabled(column.into(), EnabledStatistics::Chunk);
    }
    properties.build()
}

/// Replaces a finished journal with its Parquet part. Until that is whole, the journal stays.
pub(super) fn fold(directory: &Path, number: u64) -> io::Result<()> {
    let journal = journal_path(directory, number);
    let partial = journal.with_extension("partial");
    if let Err(error) = convert(&journal, &partial) {
        let _ = fs::remove_file(&partial);
        return Err(error);
    }
    fs::rename(&partial, part_path(directory, number))?;
    fs::remove_file(journal)
}

fn convert(journal: &Path, parquet: &Path) -> io::Result<()> {
    let (mut journal, mut builder) = (Journal::new(File::open(journal)?)?, Builder::default());
    let mut writer =
        ArrowWriter::try_new(File::create(parquet)?, builder.take().schema(), Some(properties()))?;
    // A tick of the clock matters only if nothing follows it.
    let mut tick = None;
    while let Some(record) = journal.next()? {
        tick = (record.kind == CLOCK).then_some((record.arrival, record.time));
        if tick.is_none() {
            builder.push(&record);
        }
        if builder.rows >= CHUNK_ROWS || builder.payloads.values_slice().len() >= CHUNK_BYTES {
            writer.write(&builder.take())?;
        }
    }
    if let Some((arrival, time)) = tick {
        let (broker, topic, payload) = Default::default();
        builder.push(&Record {
            arrival,
            time,
            kind: CLOCK,
            broker,
            topic,
            payload,
            retained: false,
            late: false,
        });
    }
    writer.write(&builder.take())?;
    writer.append_key_value_metadata(KeyValue::new(Checksum::KEY.into(), builder.checksum.text()));
    writer.into_inner()?.sync_all()
}

/// The records of a batch, or `None` if its columns are not a recording's.
pub(super) fn records(batch: &RecordBatch) -> Option<impl Iterator<Item = Record<'_>>> {
    let times = |name| batch.column_by_name(name)?.as_primitive_opt::<TimestampNanosecondType>();
    let texts = |name| batch.column_by_name(name)?.as_string_opt::<i32>();
    let flags = |name| batch.column_by_name(name)?.as_boolean_opt();
    let (arrival, time, retained, late) =
        (times("arrival")?, times("time")?, flags("retained")?, flags("late")?);
    let (kind, broker, topic) = (texts("kind")?, texts("broker")?, texts("topic")?);
    let payload = batch.column_by_name("payload")?.as_binary_opt::<i32>()?;
    Some((0..batch.num_rows()).map(move |row| Record {
        arrival: arrival.value(row),
        time: time.is_valid(row).then(|| time.value(row)),
        kind: KINDS.iter().position(|&name| name == kind.value(row)).map_or(u8::MAX, |kind| kind as u8),
        broker: broker.value(row),
        topic: topic.value(row),
        payload: payload.value(row),
        retained: retained.value(row),
        late: late.value(row),
    }))
}
