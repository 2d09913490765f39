//! Writes a trace as a table.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, RecordBatch, StringArray, TimestampNanosecondArray};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use super::{Table, Type, json, type_of};

/// A format's extension, and its writer.
pub(super) type Format = (&'static str, fn(&Table) -> Vec<u8>);

pub(super) const FORMATS: [Format; 6] = [
    ("csv", |table| table.to_string().into()),
    ("tsv", |table| table.to_string().replace(',', "\t").replace('\n', "\r\n").into()),
    ("jsonl", json_lines),
    ("parquet", parquet),
    ("arrow", arrow_file),
    ("arrows", arrow_stream),
];

/// Only the first row has nulls, which name the signals that never have a sample.
fn json_lines(table: &Table) -> Vec<u8> {
    let lines = table.rows.iter().enumerate().map(|(row, (time, cells))| {
        let mut fields = Vec::from_iter(table.signals.iter().copied().zip(cells.iter().cloned()));
        fields.retain(|(_, cell)| row == 0 || !cell.is_empty());
        fields.push(("time_ns", time.nanos().to_string()));
        fields.sort();
        json(&fields) + "\n"
    });
    lines.collect::<String>().into()
}

/// With a row for each sample, after an empty one for each signal.
pub(super) fn long(table: &Table) -> Vec<u8> {
    let mut text = String::from("time_ns,name,value\n");
    for (row, (time, cells)) in table.rows.iter().enumerate() {
        for (column, (name, cell)) in table.signals.iter().zip(cells).enumerate() {
            if row == 0 || column == 0 || !cell.is_empty() {
                text += &format!("{},{name},{cell}\n", time.nanos());
            }
        }
    }
    text.into()
}

/// A few rows each, so that rows of one instant often lie in two.
pub(super) fn batches(table: &Table) -> Vec<RecordBatch> {
    let times = TimestampNanosecondArray::from_iter_values(table.rows.iter().map(|(time, _)| time.nanos()));
    let columns = table.signals.iter().enumerate().map(|(column, &name)| {
        let cells = table.rows.iter().map(|(_, cells)| Some(&*cells[column]).filter(|cell| !cell.is_empty()));
        let array: ArrayRef = match type_of(name) {
            Type::Number => Arc::new(Float64Array::from_iter(cells.map(|cell| cell?.parse().ok()))),
            Type::Boolean => Arc::new(BooleanArray::from_iter(cells.map(|cell| cell?.parse::<bool>().ok()))),
            Type::Text => Arc::new(StringArray::from_iter(cells)),
        };
        (name, array)
    });
    let whole =
        RecordBatch::try_from_iter([("time", Arc::new(times) as ArrayRef)].into_iter().chain(columns));
    let (whole, rows) = (whole.unwrap(), table.rows.len());
    (0..rows).step_by(7).map(|first| whole.slice(first, 7.min(rows - first))).collect()
}

fn parquet(table: &Table) -> Vec<u8> {
    let (batches, pages) = (batches(table), WriterProperties::builder().set_data_page_row_count_limit(3));
    let properties = pages.set_write_batch_size(3).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batches[0].schema(), Some(properties)).unwrap();
    for batch in &batches {
        writer.write(batch).and_then(|()| writer.flush()).unwrap();
    }
    writer.into_inner().unwrap()
}

fn arrow_file(table: &Table) -> Vec<u8> {
    let batches = batches(table);
    let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), batches[0].schema_ref()).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

fn arrow_stream(table: &Table) -> Vec<u8> {
    let batches = batches(table);
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), batches[0].schema_ref()).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}
