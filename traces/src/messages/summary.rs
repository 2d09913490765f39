//! What a trace's reader should be told about the messages behind it.

use super::columns::Columns;
use super::fields::{Findings, Remarks};
use super::{Counts, Tallies};
use crate::Summary;
use crate::error::{list, printable, quote};
use crate::time::seconds;

/// So many outages are described. The rest are counted.
const DESCRIBED_OUTAGES: usize = 20;

struct Outage {
    broker: String,
    cause: String,
    from: i64,
    to: Option<i64>,
}

/// What befell the run as a whole.
#[derive(Default)]
pub(super) struct History {
    pub(super) remarks: Vec<String>,
    /// The part of a joined log that is being read.
    pub(super) part: Option<String>,
    damaged: u64,
    first_damaged: Option<String>,
    outages: Vec<Outage>,
    more_outages: u64,
    garbled: u64,
    first_garbled: Option<String>,
}

impl History {
    pub(super) fn remark(&mut self, remark: String) {
        match &self.part {
            None => self.remarks.push(remark),
            Some(_) if self.remarks.iter().any(|earlier| earlier.ends_with(&remark)) => {}
            Some(part) => self.remarks.push(format!("{part}: {remark}")),
        }
    }

    pub(super) fn damage(&mut self, what: &str) {
        self.damaged += 1;
        self.first_damaged.get_or_insert_with(|| printable(what));
    }

    pub(super) fn lose(&mut self, broker: &str, cause: &str, from: i64) {
        if self.outages.len() < DESCRIBED_OUTAGES {
            self.outages.push(Outage { broker: broker.into(), cause: printable(cause), from, to: None });
        } else {
            self.more_outages += 1;
        }
    }

    pub(super) fn outages(&self) -> u64 {
        self.outages.len() as u64 + self.more_outages
    }

    pub(super) fn set_outages(&mut self, all: u64) {
        self.more_outages = all.saturating_sub(self.outages.len() as u64);
    }

    pub(super) fn restore(&mut self, broker: &str, to: i64) {
        for outage in self.outages.iter_mut().filter(|outage| broker.is_empty() || outage.broker == broker) {
            outage.to.get_or_insert(to);
        }
    }

    pub(super) fn garble(&mut self, flaw: &str) {
        self.garbled += 1;
        self.first_garbled.get_or_insert_with(|| flaw.to_owned());
    }

    pub(super) fn warnings(&self, start: i64, stop: i64) -> Vec<String> {
        let millis = |nanos: i64| seconds(nanos / 1_000_000 * 1_000_000);
        let describe = |Outage { broker, cause, from, to }: &Outage| {
            let (after, length) = (millis(from - start), millis(to.unwrap_or(stop) - from));
            let whose =
                if broker.is_empty() { String::new() } else { format!(" of broker {}", quote(broker)) };
            format!("There was an outage{whose} for {length} s, from {after} s into the run: {cause}.")
        };
        let more = (self.more_outages > 0).then(|| format!("There were {} more outages.", self.more_outages));
        let garbled = self.first_garbled.as_ref().map(|first| dropped(self.garbled, first));
        let damaged = self.first_damaged.as_ref().map(|first| {
            let (count, after) = (self.damaged, "each signal is unknown until its next sample");
            match count {
                1 => format!("A part of the log cannot be read, and after it {after}: {first}."),
                _ => format!(
                    "{count} parts of the log cannot be read, and after them {after}. The first: {first}."
                ),
            }
        });
        let others = [more, garbled, damaged].into_iter().flatten();
        self.outages.iter().map(describe).chain(others).chain(self.remarks.clone()).collect()
    }
}

fn dropped(count: u64, first: &str) -> String {
    match count {
        1 => format!("1 message was dropped: {first}."),
        _ => format!("{count} messages were dropped. The first: {first}."),
    }
}

/// What befell the messages of one trace.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Tally {
    /// Which of the requested signals have had a value.
    pub(super) arrived: Vec<bool>,
    messages: u64,
    pub(super) late: u64,
    pub(super) replaced: u64,
    pub(super) may_begin_earlier: bool,
    pub(super) may_end_later: bool,
    flawed: u64,
    pub(super) first_flaw: Option<String>,
    /// The warning about a clock that was reset.
    pub(super) reset: Option<String>,
    remarks: Remarks,
}

impl Tally {
    pub(super) fn new(signals: usize) -> Self {
        Self { arrived: vec![false; signals], ..Self::default() }
    }

    /// Counts the message in which `found` was found.
    #[inline]
    pub(super) fn count(&mut self, found: &Findings, flaw: Option<&str>) {
        self.messages += 1;
        self.remarks.note(found);
        if let Some(flaw) = flaw {
            self.drop_one(flaw);
        }
    }

    pub(super) fn tallies(&self) -> Tallies {
        Tallies { counts: Counts::new(self.messages, self.flawed, self.late), others: self.replaced }
    }

    pub(super) fn set_tallies(&mut self, Tallies { counts, others }: Tallies) {
        (self.messages, self.flawed, self.late, self.replaced) =
            (counts.messages, counts.dropped, counts.late, others);
    }

    pub(super) fn drop_one(&mut self, flaw: &str) {
        self.flawed += 1;
        self.first_flaw.get_or_insert_with(|| flaw.to_owned());
    }

    /// Takes in that of another period, in which no message was late or dropped.
    pub(super) fn absorb(&mut self, other: Self) -> Option<()> {
        self.arrived.resize(self.arrived.len().max(other.arrived.len()), false);
        self.arrived.iter_mut().zip(other.arrived).for_each(|(arrived, other)| *arrived |= other);
        self.messages += other.messages;
        self.replaced += other.replaced;
        self.remarks.absorb(other.remarks)
    }

    /// Adds to what all the traces of the run have in `common`.
    pub(super) fn summary(self, key: Option<String>, columns: &Columns, common: &Summary) -> Summary {
        let mut summary =
            Summary { key, rows: self.messages, replaced: self.replaced, late: self.late, ..common.clone() };
        (summary.may_begin_earlier, summary.may_end_later) = (self.may_begin_earlier, self.may_end_later);
        let warnings = &mut summary.warnings;
        warnings.extend(self.reset);
        warnings.extend(self.first_flaw.map(|first| dropped(self.flawed, &first)));
        warnings.extend(self.remarks.warnings(columns));
        let absent = columns.all.iter().zip(&self.arrived).filter(|(_, arrived)| !**arrived);
        let absent = list(absent.map(|(column, _)| &*column.name));
        if !absent.is_empty() {
            warnings
                .push(format!("No value ever arrived for {absent}; check the topics and the fields' names."));
        }
        summary
    }
}
