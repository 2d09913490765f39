//! A decoder that tests give entries to, and its events in words.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};

use super::*;
use crate::{Aside, Cause, Gap, column};

/// One trace.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Seen {
    /// As `time name=value…`, less the rows within it that only move the clock.
    pub(super) rows: String,
    /// Its 32-bit floats, its gaps other than silence, and its replaced samples.
    pub(super) asides: String,
    pub(super) gaps: Vec<Gap>,
    /// When each silence began, and how long it was.
    pub(super) silence: Vec<(i64, i64)>,
    pub(super) summary: Summary,
}

pub(super) fn shown(batch: &RecordBatch) -> Vec<(i64, String)> {
    let times = batch.column(0).as_primitive::<Int64Type>().values();
    let mut rows: Vec<_> = times.iter().map(|&time| (time, String::new())).collect();
    for (field, cells) in batch.schema().fields().iter().zip(batch.columns()).skip(1) {
        let cells: Vec<_> = match cells.as_primitive_opt::<Float64Type>() {
            Some(numbers) => {
                numbers.iter().map(|cell| cell.map(|x| x.to_string().replace("NaN", "?"))).collect()
            }
            None => {
                column::texts(cells).map(|cell| cell.map(|text| text.unwrap_or("?").to_owned())).collect()
            }
        };
        for (row, cell) in rows.iter_mut().zip(cells) {
            row.1.extend(cell.map(|cell| format!(" {}={cell}", field.name())));
        }
    }
    rows
}

/// The traces of these events, which must keep what [`Event`] promises.
pub(super) fn seen(events: Vec<Event>) -> Vec<Seen> {
    let mut traces = Vec::<(Seen, Vec<(i64, String)>, [Vec<String>; 3])>::new();
    for event in events {
        assert!(event.trace() <= traces.len(), "traces are numbered as they appear");
        traces.resize_with(traces.len().max(event.trace() + 1), Default::default);
        let (seen, rows, [floats, gaps, replaced]) = &mut traces[event.trace()];
        match event {
            Event::Rows { batch, .. } => rows.extend(shown(&batch)),
            Event::Aside { aside: Aside::Heard(_), .. } => panic!("no signal is computed"),
            Event::Aside { aside: Aside::Float32(signal), .. } => floats.push(format!("Float32 {signal}")),
            Event::Aside { aside: Aside::Gap(gap), .. } if gap.cause == Cause::Silent => {
                seen.silence.push((gap.from, gap.to - gap.from));
            }
            Event::Aside { aside: Aside::Gap(gap), .. } => {
                let to = if gap.to == i64::MAX { String::new() } else { gap.to.to_string() };
                gaps.push(format!("{:?} {} {}..{to}", gap.cause, gap.name, gap.from));
                seen.gaps.push(gap);
            }
            Event::Aside { aside: Aside::Replaced(batch), .. } => {
                for (time, row) in shown(&batch) {
                    assert!(rows.last().is_none_or(|last| last.0 < time), "they come before their rows");
                    replaced.push(format!("Replaced {time}{row}"));
                }
            }
            Event::End { summary, .. } => {
                assert!(!rows.is_empty());
                seen.summary = summary;
            }
        }
    }
    let finish = |(seen, rows, asides): (Seen, Vec<(i64, String)>, [Vec<String>; 3])| {
        assert!(rows.is_sorted_by(|a, b| a.0 < b.0));
        let kept =
            rows.iter().enumerate().filter(|(at, row)| !row.1.is_empty() || [0, rows.len() - 1].contains(at));
        let rows: Vec<_> = kept.map(|(_, (time, row))| format!("{time}{row}")).collect();
        Seen { rows: rows.join(", "), asides: asides.concat().join(", "), ..seen }
    };
    traces.into_iter().map(finish).collect()
}

pub(super) struct Run {
    pub(super) decoder: Decoder,
    pub(super) receipts: Vec<Receipt>,
    events: Vec<Event>,
    next: i64,
}

impl Run {
    pub(super) fn new(request: &Request, timing: Timing) -> Self {
        Self::of(Decoder::new(request, timing))
    }

    pub(super) fn of(decoder: Decoder) -> Self {
        Self { decoder, receipts: Vec::new(), events: Vec::new(), next: 0 }
    }

    pub(super) fn push(&mut self, arrival: i64, broker: &str, what: What<'_>) -> &mut Self {
        self.receipts.push(self.decoder.push(&Entry { arrival, broker, what }).unwrap());
        self.next = arrival + 1;
        self
    }

    pub(super) fn say(&mut self, arrival: i64, topic: &str, payload: &str) -> &mut Self {
        self.push(arrival, "lab", says(topic, payload))
    }

    /// Messages that arrive a nanosecond apart, each with its stamp in both `t` and `x`.
    pub(super) fn stamps(&mut self, topic: &str, stamps: &[i64]) -> &mut Self {
        stamps
            .iter()
            .fold(self, |run, time| run.say(run.next, topic, &format!(r#"{{"t": {time}, "x": {time}}}"#)))
    }

    pub(super) fn lose(&mut self, arrival: i64, heard: i64) -> &mut Self {
        self.push(arrival, "lab", What::Outage { cause: "gone", heard })
    }

    fn so_far(&mut self) -> Vec<Seen> {
        self.events.extend(std::iter::from_fn(|| self.decoder.next_event()));
        seen(self.events.clone())
    }

    pub(super) fn asides_so_far(&mut self) -> String {
        self.decoder.flush();
        self.so_far().remove(0).asides
    }

    pub(super) fn finish(&mut self) -> Vec<Seen> {
        self.decoder.close().unwrap();
        while self.decoder.drain().unwrap() {
            self.so_far();
        }
        self.decoder.finish("arrival");
        self.so_far()
    }

    #[track_caller]
    pub(super) fn only(&mut self) -> Seen {
        let [only] = self.finish().try_into().unwrap();
        only
    }
}
