//! ROS 1 bags.

use std::io::Write;

use super::*;

const COMPRESSIONS: [&str; 3] = ["none", "bz2", "lz4"];

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn fields(all: &[(&str, &[u8])]) -> Vec<u8> {
    all.iter().flat_map(|(name, value)| sized(&[name.as_bytes(), b"=", value].concat())).collect()
}

fn record(opcode: u8, header: &[(&str, &[u8])], data: &[u8]) -> Vec<u8> {
    [sized(&[fields(header), fields(&[("op", &[opcode])])].concat()), sized(data)].concat()
}

fn pack(compression: &str, bytes: &[u8]) -> Vec<u8> {
    match compression {
        "bz2" => {
            let mut packer = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
            packer.write_all(bytes).and_then(|()| packer.finish()).unwrap()
        }
        "lz4" => {
            let mut packer = lz4_flex::frame::FrameEncoder::new(Vec::new());
            packer.write_all(bytes).unwrap();
            packer.finish().unwrap()
        }
        _ => bytes.to_vec(),
    }
}

/// A bag in which `t.data` is the time, with these seconds in each chunk. A bag that is not closed
/// has no index at its end, and its last chunk is open.
pub(super) fn bag(compression: &str, chunks: &[&[u64]], is_closed: bool) -> Vec<u8> {
    let (id, word) = (("conn", &[0; 4][..]), |count: usize| (count as u32).to_le_bytes());
    let about =
        fields(&[("type", b"a/M"), ("message_definition", b"time at\nbyte sign\nstring note\nfloat64 data")]);
    let connection = record(7, &[id, ("topic", b"/t")], &about);
    let start = |index: usize| {
        let counts = [1, chunks.len()].map(|count| word(if index == 0 { 0 } else { count }));
        let header = [
            ("index_pos", &(index as u64).to_le_bytes()[..]),
            ("conn_count", &counts[0]),
            ("chunk_count", &counts[1]),
        ];
        [&b"#ROSBAG V2.0\n"[..], &record(3, &header, b"    ")].concat()
    };
    let (mut bytes, mut end) = (start(0), connection.clone());
    for (number, seconds) in chunks.iter().enumerate() {
        let (mut records, mut index) =
            (if number == 0 { connection.clone() } else { Vec::new() }, Vec::new());
        for time in seconds.iter().map(|time| time.to_le_bytes()) {
            index.extend([&time[..], &word(records.len())].concat());
            let data = [&time[..], &[0xff], &sized(b"hi"), &float64(u64::from_le_bytes(time))[4..]].concat();
            records.extend(record(2, &[id, ("time", &time)], &data));
        }
        let (method, packed) = (("compression", compression.as_bytes()), pack(compression, &records));
        if !is_closed && number + 1 == chunks.len() {
            return [bytes, record(5, &[method, ("size", &word(0))], &[]), packed].concat();
        }
        let [first, last] =
            [seconds.iter().min(), seconds.iter().max()].map(|time| time.unwrap().to_le_bytes());
        let info = [
            ("chunk_pos", &(bytes.len() as u64).to_le_bytes()[..]),
            ("start_time", &first),
            ("end_time", &last),
        ];
        end.extend(record(6, &info, &[word(0), word(seconds.len())].concat()));
        bytes.extend(record(5, &[method, ("size", &word(records.len()))], &packed));
        bytes.extend(record(4, &[id, ("count", &word(seconds.len()))], &index));
    }
    let start = start(bytes.len());
    [&start[..], &bytes[start.len()..], &end].concat()
}

#[test]
fn every_compression_is_read_in_order_of_time() {
    for compression in COMPRESSIONS {
        let trace =
            only(bag(compression, &[&[1, 3], &[4, 2]], true), &["t.data", "t.at.secs", "t.sign", "t.note$"]);
        assert_eq!(trace.rows, [1, 2, 3, 4].map(|time| format!("{time} {time} {time} -1 hi")));
        assert!(trace.summary.warnings.is_empty(), "{trace:?}");
    }
}

#[test]
fn a_bag_that_was_never_closed_is_read_to_the_end_of_its_open_chunk() {
    for compression in COMPRESSIONS {
        let trace = only(bag(compression, &[&[1, 2], &[3, 4]], false), &["t.data"]);
        assert_eq!(trace.rows, ramp_rows(1..5));
        assert_warns(&trace, &["cut short"]);
        assert_read_when_cut(&bag(compression, &[&[1, 2], &[3, 4]], true), 7, 4);
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    refuses(b"#ROSRECORD V1.2\n", &["t.data"], &["rosbag fix"]);
    let mut bytes = bag("bz2", &[&[1, 2]], true);
    let packed = bytes.windows(3).position(|magic| magic == b"BZh").unwrap();
    bytes[packed + 60] ^= 1;
    refuses(bytes, &["t.data"], &["at byte 94", "chunk"]);
    let mut bytes = bag("none", &[&[1, 2]], true);
    let last_time = bytes.windows(6).position(|field| field == b"time=\x02").unwrap();
    bytes[last_time + 8] = 1;
    refuses(bytes, &["t.data"], &["at byte", "time is not in its chunk's index"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    /// Only bz2 has a checksum, so a value may change.
    #[test]
    fn damage_never_loses_a_message_in_silence(compression in 0..3usize, changes in changes()) {
        let mut bytes = bag(COMPRESSIONS[compression], &[&[10, 20], &[30, 40]], true);
        change(&mut bytes, &changes);
        if let Some(trace) = unremarked(&bytes) {
            prop_assert_eq!(trace.summary.rows, 4);
        }
    }
}
