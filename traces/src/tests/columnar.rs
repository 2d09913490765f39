//! Parquet, Arrow IPC and batches in memory.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{Int96, Int96Type};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;

use super::slices::{sliced, whole};
use super::*;

pub(super) fn parquet(batch: &RecordBatch, compression: Compression) -> Vec<u8> {
    let properties =
        WriterProperties::builder().set_compression(compression).set_max_row_group_row_count(Some(30_000));
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub(super) fn ipc(batch: &RecordBatch) -> [Vec<u8>; 2] {
    let mut file = arrow_ipc::writer::FileWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    let mut stream = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    file.write(batch).and_then(|()| stream.write(batch)).unwrap();
    [file.into_inner().unwrap(), stream.into_inner().unwrap()]
}

pub(super) fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

/// What every columnar format gives for `batch`.
#[track_caller]
pub(super) fn in_all_formats(batch: &RecordBatch, signals: &[&str]) -> Result<Vec<Trace>, String> {
    let from_memory =
        read(&Input::table("table", vec![batch.clone()]), &Options::default(), &request(signals));
    for bytes in ipc(batch).into_iter().chain([parquet(batch, Compression::SNAPPY)]) {
        assert_eq!(read_bytes(bytes, &Options::default(), signals).ok().as_ref(), from_memory.as_ref().ok());
    }
    from_memory
}

fn counts(values: &[Option<i64>], data_type: &DataType) -> ArrayRef {
    let mut counts: ArrayRef = Arc::new(Int64Array::from(values.to_vec()));
    if matches!(data_type, DataType::Date32 | DataType::Time32(_)) {
        counts = arrow_cast::cast(&counts, &DataType::Int32).unwrap();
    }
    arrow_cast::cast(&counts, data_type).unwrap()
}

#[test]
fn every_type_of_number_is_a_signal_and_a_time() {
    use DataType::*;
    let dictionary = Dictionary(Box::new(Int8), Box::new(Utf8));
    let decimals = [Decimal32(5, 2), Decimal64(12, 2), Decimal128(20, 3), Decimal256(50, 3)];
    let whole = [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64];
    for data_type in [Float16, Float32, Float64, Utf8, LargeUtf8, Utf8View, dictionary]
        .iter()
        .chain(&decimals)
        .chain(&whole)
    {
        let batch = batch([
            ("time", counts(&[Some(1), Some(2)], data_type)),
            ("x", counts(&[Some(7), None], data_type)),
        ]);
        assert_eq!(in_all_formats(&batch, &["x"]).unwrap()[0].rows, ["1 7", "2 -"], "{data_type}");
    }
}

#[test]
fn the_only_column_of_a_time_type_is_the_time() {
    for (data_type, seconds) in [
        (DataType::Timestamp(TimeUnit::Second, None), "3"),
        (DataType::Timestamp(TimeUnit::Millisecond, Some("Europe/Paris".into())), "0.003"),
        (DataType::Duration(TimeUnit::Microsecond), "0.000003"),
        (DataType::Time64(TimeUnit::Nanosecond), "0.000000003"),
        (DataType::Time32(TimeUnit::Millisecond), "0.003"),
        (DataType::Date32, "259200"),
    ] {
        let batch = batch([("when", counts(&[Some(3)], &data_type))]);
        assert_eq!(in_all_formats(&batch, &["when"]).unwrap()[0].rows, [format!("{seconds} {seconds}")]);
    }
}

#[test]
fn a_time_that_does_not_fit_or_is_absent_is_refused() {
    let far = counts(&[Some(0), Some(253_402_225_200)], &DataType::Timestamp(TimeUnit::Second, None));
    assert_refused(in_all_formats(&batch([("t", far)]), &[]), &["row 2", "outside"]);
    let huge = Arc::new(UInt64Array::from(vec![0, u64::MAX]));
    assert_refused(in_all_formats(&batch([("t_ns", huge)]), &[]), &["row 2", "outside"]);
    assert_refused(
        in_all_formats(&batch([("t", counts(&[Some(0), None], &DataType::Int64))]), &[]),
        &["row 2", "empty"],
    );
    let nan = Arc::new(Float64Array::from(vec![0.0, f64::NAN]));
    assert_refused(in_all_formats(&batch([("t", nan)]), &[]), &["row 2", "`NaN`"]);
}

#[test]
fn int96_times_keep_their_nanoseconds_and_never_wrap() {
    let on_day = |julian_day: u32| {
        let schema = parquet::schema::parser::parse_message_type("message m { required int96 a; }").unwrap();
        let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int96Type>().write_batch(&[Int96::from(vec![5, 0, julian_day])], None, None).unwrap();
        column.close().and_then(|()| group.close()).unwrap();
        writer.into_inner().unwrap()
    };
    assert_eq!(rows(on_day(2_440_589), &[]), ["86400.000000005"]);
    refuses(on_day(5_373_484), &[], &["`a`", "outside"]);
}

pub(super) fn nested() -> RecordBatch {
    let lists = [Some(vec![Some(1.0)]), Some(vec![Some(2.0), Some(3.0)]), None];
    let q: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(lists));
    let on: ArrayRef = Arc::new(BooleanArray::from(vec![true, false, true]));
    let fields =
        vec![Field::new("q", q.data_type().clone(), true), Field::new("on", DataType::Boolean, false)];
    let robot = StructArray::new(fields.into(), vec![q, on], Some(vec![true, true, false].into()));
    let mode: DictionaryArray<Int8Type> = [Some("up"), None, Some("down")].into_iter().collect();
    batch([
        ("robot", Arc::new(robot)),
        ("t", Arc::new(Float32Array::from(vec![0.1, 0.2, 0.3]))),
        ("mode", Arc::new(mode)),
    ])
}

#[test]
fn structs_and_lists_give_dotted_and_indexed_names() {
    let rows = |signals| in_all_formats(&nested(), signals).unwrap().remove(0).rows;
    assert_eq!(rows(&["robot.q[1]", "robot.on?", "mode$"]), ["0.1 NaN 1 up", "0.2 3 0 -", "0.3 - - down"]);
    assert_eq!(rows(&["robot*"])[1..], ["0.2 robot.q[0]=2 robot.on=false robot.q[1]=3", "0.3"]);
    assert_refused(in_all_formats(&nested(), &["robot.q[2]"]), &["no signal `robot.q[2]`"]);
    assert_refused(in_all_formats(&nested(), &["mode"]), &["row 1", "`up`"]);
}

#[test]
fn codecs_change_nothing() {
    let time = Arc::new(Float64Array::from_iter_values((0..70_000).map(|row| f64::from(row) / 100.0)));
    let batch = batch([("time", time), ("x", Arc::new(Int32Array::from_iter_values(0..70_000)))]);
    let expected: Vec<_> = (0..70_000).map(|row| format!("{} {row}", f64::from(row) / 100.0)).collect();
    let codecs = [
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::ZSTD(Default::default()),
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
    ];
    for codec in codecs {
        let request = request(&["x"]);
        assert!(
            read(&Input::file(file(parquet(&batch, codec)).path()), &Options::default(), &request).unwrap()
                [0]
            .rows
                == expected
        );
    }
}

#[test]
fn snappy_times_are_read_from_every_kind_of_page_and_from_any_row() {
    let times = (0..3000).map(|row| 1_700_000_000_000_000_000 + row * 10_000_000 + row % 7);
    let time = Arc::new(Int64Array::from_iter_values(times));
    let batch = batch([("time_ns", time), ("x", Arc::new(Int32Array::from_iter_values(0..3000)))]);
    let (options, request) = (Options::default(), request(&["x"]));
    let plain = file(parquet(&batch, Compression::UNCOMPRESSED));
    let expected = whole(&Input::file(plain.path()), &options, &request);
    assert!(expected.is_some());
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for dictionary_bytes in [1, 4000, 1 << 20] {
            let properties = WriterProperties::builder()
                .set_compression(Compression::SNAPPY)
                .set_writer_version(version)
                .set_encoding(Encoding::PLAIN)
                .set_dictionary_page_size_limit(dictionary_bytes)
                .set_write_batch_size(100)
                .set_data_page_row_count_limit(300)
                .set_max_row_group_row_count(Some(1700));
            let mut writer =
                ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
            writer.write(&batch).unwrap();
            let saved = file(writer.into_inner().unwrap());
            let input = Input::file(saved.path());
            assert!(whole(&input, &options, &request) == expected);
            assert!(sliced(&input, &options, &request, (450, 1)) == expected);
        }
    }
}

#[test]
fn a_period_is_read_as_its_start() {
    for (frequency, ordinal, start) in [
        ("5min", 7, "1970-01-01T00:07"),
        ("D", -3, "1969-12-29"),
        ("W-SUN", 7, "1970-02-09"),
        ("W-WED", 1, "1970-01-01"),
        ("M", -3, "1969-10-01"),
        ("Q-DEC", 7, "1971-10-01"),
        ("Q-JAN", 1, "1969-05-01"),
        ("Y-JUN", 7, "1976-07-01"),
    ] {
        let extension =
            [("name", "pandas.period".to_owned()), ("metadata", format!("{{\"freq\": \"{frequency}\"}}"))];
        let extension = extension.map(|(key, value)| (format!("ARROW:extension:{key}"), value));
        let field = Field::new("when", DataType::Int64, false)
            .with_metadata(std::collections::HashMap::from(extension));
        let ordinals = vec![counts(&[Some(ordinal)], &DataType::Int64)];
        let batch = RecordBatch::try_new(Arc::new(Schema::new(vec![field])), ordinals).unwrap();
        let start = time::seconds(time::date(start.as_bytes()).unwrap());
        assert_eq!(in_all_formats(&batch, &[]).unwrap()[0].rows, [start], "{frequency}");
    }
}

#[test]
fn a_range_index_is_the_time_only_if_it_fits_the_rows() {
    let indexed = |stop: i64| {
        let index =
            format!(r#"{{"index_columns": [{{"name": "t_ms", "start": 5, "stop": {stop}, "step": 10}}]}}"#);
        let batch = batch([("x", counts(&[Some(7), Some(8)], &DataType::Int64))]);
        let schema = Schema::clone(&batch.schema())
            .with_metadata(std::collections::HashMap::from([("pandas".to_owned(), index)]));
        in_all_formats(&batch.with_schema(schema.into()).unwrap(), &["x"])
    };
    assert_eq!(indexed(25).unwrap()[0].rows, ["0.005 7", "0.015 8"]);
    assert_refused(indexed(15), &["pandas index"]);
    assert_refused(indexed(26), &["pandas index"]);
}

#[test]
fn a_second_stream_in_one_file_is_not_passed_over() {
    let [_, stream] = ipc(&nested());
    refuses(stream.repeat(2), &[], &["each stream in its own file"]);
}
