//! What a trace's reader should be told about the messages behind it.

use super::columns::Columns;
use super::traces::Trace;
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
    outages: Vec<Outage>,
    more_outages: u64,
    garbled: u64,
    first_garbled: Option<String>,
}

impl History {
    pub(super) fn lose(&mut self, broker: &str, cause: &str, from: i64) {
        if self.outages.len() < DESCRIBED_OUTAGES {
            self.outages.push(Outage { broker: quote(broker), cause: printable(cause), from, to: None });
        } else {
            self.more_outages += 1;
        }
    }

    pub(super) fn restore(&mut self, broker: &str, to: i64) {
        let broker = quote(broker);
        for outage in self.outages.iter_mut().filter(|outage| outage.broker == broker) {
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
            format!(
                "There was an outage of broker {broker} for {length} s, from {after} s into the run: {cause}."
            )
        };
        let more = (self.more_outages > 0).then(|| format!("There were {} more outages.", self.more_outages));
        let garbled = self.first_garbled.as_ref().map(|first| dropped(self.garbled, first));
        self.outages.iter().map(describe).chain(more).chain(garbled).chain(self.remarks.clone()).collect()
    }
}

fn dropped(count: u64, first: &str) -> String {
    match count {
        1 => format!("1 message was dropped: {first}."),
        _ => format!("{count} messages were dropped. The first: {first}."),
    }
}

impl Trace {
    pub(super) fn count(&mut self, is_late: bool, flaw: Option<&str>) {
        self.messages += 1;
        self.late += u64::from(is_late);
        if let Some(flaw) = flaw {
            self.flawed += 1;
            self.first_flaw.get_or_insert_with(|| flaw.to_owned());
        }
    }

    pub(super) fn summary(self, columns: &Columns, clock: &str, shared: &[String]) -> Summary {
        let mut warnings = shared.to_vec();
        warnings.extend(self.first_flaw.map(|first| dropped(self.flawed, &first)));
        warnings.extend(self.remarks.warnings(columns));
        let absent = columns.all.iter().zip(&self.arrived).filter(|(_, arrived)| !**arrived);
        let absent = list(absent.map(|(column, _)| &*column.name));
        if !absent.is_empty() {
            warnings
                .push(format!("No value ever arrived for {absent}; check the topics and the fields' names."));
        }
        Summary {
            key: self.key,
            rows: self.messages,
            replaced: self.buffer.replaced,
            late: self.late,
            clock: clock.to_owned(),
            warnings,
            ..Summary::default()
        }
    }
}
