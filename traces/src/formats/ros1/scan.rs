//! Going over the records outside chunks.
//!
//! Each chunk is followed by an index of its messages, even in a bag that was never closed. A closed
//! bag ends with its connections and a second account of each chunk. Neither has a checksum, so a
//! chunk is skipped only if the two agree.

use std::ops::Range;

use foldhash::HashMap;

use super::MAGIC;
use super::records::{
    BAG_HEADER, CHUNK, CHUNK_INFO, CONNECTION, FORMAT, INDEX, MESSAGE, Place, Records, bytes, damaged,
    record, time,
};
use crate::Problem;
use crate::error::{Result, quote};
use crate::formats::bag::{Catalog, Container, Packing, STRETCH_BYTES, Scan, Sink, Span, Stretch, Window};

/// What is said of a chunk: its times, and how many messages each connection has in it.
#[derive(Default, PartialEq)]
struct Account {
    span: Span,
    counts: Vec<(u64, u64)>,
}

#[derive(Default)]
struct Scanner {
    records: Records,
    /// For each stretch, from the indexes after it.
    indexed: Vec<Account>,
    /// By the offset of each chunk, from the end of the bag.
    summed: HashMap<u64, Account>,
}

pub(crate) fn scan(file: &mut Window, catalog: &mut Catalog) -> Result<Scan> {
    let (mut scanner, mut at, mut end) = (Scanner::default(), MAGIC.len() as u64, file.size);
    // Where the last records begin, and how many connections and chunks they list.
    let mut closing: Option<(u64, u64, u64)> = None;
    while at < end {
        let is_whole = closing.is_some_and(|(start, ..)| at < start);
        let Some((header, data)) = record(file, at, end, at)? else {
            if is_whole {
                return Err(damaged(at, "a record runs past the end of the file").into());
            } else {
                break;
            }
        };
        let opcode = header.number::<1>("op")? as u8;
        if is_whole && data.end > end {
            return Err(damaged(at, "a record runs past the end of the file").into());
        }
        match opcode {
            CHUNK => {
                let packing = packing(&header.text("compression")?, at)?;
                // Its sizes are filled in when it ends. Until then its records follow as they come.
                let is_cut = data.end > end || data.is_empty() && packing.is_some() && !is_whole;
                let size = Some(header.number::<4>("size")?).filter(|_| !is_cut);
                let records = data.start..if is_cut { end } else { data.end };
                scanner.add(Place { offset: at, records, packing, size });
                if is_cut {
                    break;
                }
            }
            _ if data.end > end => break,
            BAG_HEADER if at == MAGIC.len() as u64 => {
                if header.find("encryptor").is_some_and(|name| !name.ends_with(b"NoEncryptor")) {
                    Err(Problem::Unsupported("is encrypted; use `rosbag decrypt` first".to_owned()))?;
                }
                let counts = (header.number::<4>("conn_count")?, header.number::<4>("chunk_count")?);
                match header.number::<8>("index_pos")? {
                    start if (1..=end).contains(&start) => closing = Some((start, counts.0, counts.1)),
                    _ => end = file.written()?.max(data.end),
                }
            }
            MESSAGE => {
                let logged = time(header.number::<8>("time")?);
                scanner.loose(at..data.end).span.add(Some(logged));
            }
            CONNECTION => {
                let names = (header.number::<4>("conn")?, header.text("topic")?);
                scanner.records.connect(names, bytes(file, &data)?, at, catalog)?;
            }
            INDEX => {
                let (id, account) = (header.number::<4>("conn")?, scanner.indexed.last_mut());
                let account = account.ok_or_else(|| damaged(at, "an index follows no chunk"))?;
                let (entries, _) = bytes(file, &data)?.as_chunks::<12>();
                for [both @ .., _, _, _, _] in entries {
                    account.span.add(Some(time(u64::from_le_bytes(*both))));
                }
                account.counts.push((id, entries.len() as u64));
            }
            CHUNK_INFO => {
                let span = Span(Some((
                    time(header.number::<8>("start_time")?),
                    time(header.number::<8>("end_time")?),
                )));
                let offset = header.number::<8>("chunk_pos")?;
                let entries =
                    bytes(file, &data)?.as_chunks().0.iter().map(|entry| u64::from_le_bytes(*entry));
                let counts = entries.map(|both| (both & 0xffff_ffff, both >> 32)).collect();
                scanner.summed.insert(offset, Account { span, counts });
            }
            _ => return Err(damaged(at, "a record is of no known kind").into()),
        }
        at = data.end;
    }
    let is_closed = closing.is_some_and(|(_, connections, chunks)| {
        scanner.records.connections.len() as u64 >= connections && scanner.summed.len() as u64 >= chunks
    });
    scanner.finish((!is_closed).then_some(at), file, catalog)
}

fn packing(name: &str, offset: u64) -> Result<Option<Packing>, Problem> {
    match name {
        "none" => Ok(None),
        "bz2" => Ok(Some(Packing::Bzip2)),
        "lz4" => Ok(Some(Packing::Lz4)),
        other => Err(damaged(offset, format!("a chunk has the compression {}", quote(other)))),
    }
}

impl Scanner {
    fn add(&mut self, place: Place) {
        self.records.places.push(place);
        self.indexed.push(Account::default());
    }

    /// Takes a message that is outside any finished chunk, and gives the account of its stretch.
    fn loose(&mut self, record: Range<u64>) -> &mut Account {
        match self.records.places.last_mut() {
            Some(Place { offset, records, .. })
                if *offset == records.start
                    && records.end == record.start
                    && record.start - *offset < STRETCH_BYTES =>
            {
                records.end = record.end;
            }
            _ => self.add(Place { offset: record.start, records: record, packing: None, size: Some(0) }),
        }
        self.indexed.last_mut().expect("the message's own")
    }

    fn finish(mut self, cut: Option<u64>, file: &mut Window, catalog: &mut Catalog) -> Result<Scan> {
        let (mut stretches, mut totals, count) =
            (Vec::new(), HashMap::<_, [u64; 2]>::default(), self.indexed.len());
        let mut add = |account: &mut Account, which: usize| {
            account.counts.retain(|&(_, count)| count > 0);
            account.counts.sort_unstable();
            account.counts.iter().for_each(|&(id, count)| totals.entry(id).or_default()[which] += count);
        };
        self.summed.values_mut().for_each(|account| add(account, 0));
        for (index, mut account) in self.indexed.into_iter().enumerate() {
            add(&mut account, 1);
            let is_certain =
                cut.is_none() && self.summed.get(&self.records.places[index].offset) == Some(&account);
            let channels = account.counts.iter().map(|(id, _)| self.records.connections.get(id).copied());
            let channels = channels.collect::<Option<_>>().filter(|_| is_certain);
            // The last chunk of a bag that was cut short may have only some of its indexes.
            let span = match account.span.0.is_none() || cut.is_some() && index + 1 == count {
                true => Sink::measure(catalog, |sink| self.records.read(index, file, sink))?,
                false => account.span,
            };
            stretches.push(Stretch { span, channels });
        }
        self.records.spans = stretches.iter().map(|stretch| stretch.span).collect();
        let total = |(id, [summed, indexed]): (u64, [u64; 2])| {
            Some((*self.records.connections.get(&id)?, summed.max(indexed)))
        };
        let mut counts: Vec<_> = totals.into_iter().filter_map(total).collect();
        counts.sort_unstable();
        Ok(Scan { format: FORMAT, container: Box::new(self.records), stretches, counts, cut })
    }
}
