//! Writers of both formats.

use std::ops::Deref;

fn micros(seconds: f64) -> [u8; 8] {
    ((seconds * 1e6).round() as u64).to_le_bytes()
}

pub(super) struct Ulog(pub(super) Vec<u8>);

impl Deref for Ulog {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Ulog {
    pub(super) fn new(began: f64, formats: &[&str]) -> Self {
        let mut log = Self([&b"ULog\x01\x12\x35\x01"[..], &micros(began)].concat());
        log.put(b'B', &[&[0; 40]]);
        for format in formats {
            log.put(b'F', &[format.as_bytes()]);
        }
        log
    }

    /// With the topics `a` and `b` as numbers 0 and 1, each with the field `x`.
    pub(super) fn simple(began: f64) -> Self {
        let mut log = Self::new(began, &["a:uint64_t timestamp;double x;", "b:uint64_t timestamp;double x;"]);
        log.subscribe(0, "a", 0).subscribe(1, "b", 0);
        log
    }

    pub(super) fn put(&mut self, kind: u8, parts: &[&[u8]]) -> &mut Self {
        let body = parts.concat();
        self.0.extend([&(body.len() as u16).to_le_bytes()[..], &[kind], &body].concat());
        self
    }

    pub(super) fn subscribe(&mut self, number: u16, topic: &str, instance: u8) -> &mut Self {
        self.put(b'A', &[&[instance], &number.to_le_bytes(), topic.as_bytes()])
    }

    pub(super) fn data(&mut self, number: u16, seconds: f64, fields: &[&[u8]]) -> &mut Self {
        self.put(b'D', &[&number.to_le_bytes(), &micros(seconds), &fields.concat()])
    }

    pub(super) fn a(&mut self, seconds: f64, x: f64) -> &mut Self {
        self.data(0, seconds, &[&x.to_le_bytes()])
    }

    pub(super) fn b(&mut self, seconds: f64, x: f64) -> &mut Self {
        self.data(1, seconds, &[&x.to_le_bytes()])
    }

    pub(super) fn parameter(&mut self, key: &str, value: [u8; 4]) -> &mut Self {
        self.put(b'P', &[&[key.len() as u8], key.as_bytes(), &value])
    }

    pub(super) fn print(&mut self, seconds: f64, level: u8, text: &str) -> &mut Self {
        self.put(b'L', &[&[level], &micros(seconds), text.as_bytes()])
    }

    pub(super) fn dropout(&mut self, millis: u16) -> &mut Self {
        self.put(b'O', &[&millis.to_le_bytes()])
    }
}

pub(super) struct DataFlash(pub(super) Vec<u8>);

impl Deref for DataFlash {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

pub(super) fn padded(text: &str, length: usize) -> Vec<u8> {
    text.bytes().chain(std::iter::repeat(0)).take(length).collect()
}

impl DataFlash {
    pub(super) fn new() -> Self {
        let mut log = Self(Vec::new());
        log.define(0x80, 86, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns");
        log.define(200, 41, "FMTU", "QBNN", "TimeUS,FmtType,UnitIds,MultIds");
        log
    }

    pub(super) fn put(&mut self, number: u8, parts: &[&[u8]]) -> &mut Self {
        self.0.extend([&[0xa3, 0x95, number][..], &parts.concat()].concat());
        self
    }

    pub(super) fn define(
        &mut self,
        number: u8,
        size: u8,
        name: &str,
        letters: &str,
        labels: &str,
    ) -> &mut Self {
        self.put(0x80, &[&[number, size + 3], &padded(name, 4), &padded(letters, 16), &padded(labels, 64)])
    }

    pub(super) fn data(&mut self, number: u8, seconds: f64, fields: &[&[u8]]) -> &mut Self {
        self.put(number, &[&micros(seconds), &fields.concat()])
    }

    pub(super) fn units(&mut self, seconds: f64, number: u8, units: &str, multipliers: &str) -> &mut Self {
        self.data(200, seconds, &[&[number], &padded(units, 16), &padded(multipliers, 16)])
    }
}
