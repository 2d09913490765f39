//! JSON Lines with a time, a `topic` and a `payload` on each line.

use jiter::Jiter;

use super::json::members;
use super::{Decoded, Decoder, Json, Timing, split_line};
use crate::cell::DecimalMark;
use crate::error::{Place, Result, list};
use crate::limits::MAX_SORTED_BYTES;
use crate::lines::{Lines, Text, cut_short};
use crate::reader::{Events, Progress};
use crate::tables::{Clock, is_time_name};
use crate::{Options, Problem, Request};

/// A message that has been read whole.
pub(super) struct Logged {
    pub(super) time: i64,
    pub(super) topic: String,
    pub(super) payload: Vec<u8>,
}

/// All of `messages`, in a stable order of time.
pub(super) fn sorted(mut messages: impl FnMut() -> Result<Option<Logged>>) -> Result<Vec<Logged>> {
    let (mut all, mut bytes) = (Vec::new(), 0);
    while let Some(message) = messages()? {
        bytes += size_of::<Logged>() + message.topic.len() + message.payload.len();
        if bytes > MAX_SORTED_BYTES {
            return Err(
                Problem::limit(MAX_SORTED_BYTES, "bytes of messages to sort", "split the file").into()
            );
        }
        all.push(message);
    }
    all.sort_by_key(|message| message.time);
    Ok(all)
}

pub(crate) struct Log {
    lines: Lines,
    time_key: String,
    clock: Clock,
    /// Every message that is left, under `--sort`.
    sorted: Option<std::vec::IntoIter<Logged>>,
    /// The line last read, and whether it was left out as incomplete.
    line: u64,
    is_cut_short: bool,
}

/// The value of `key` in `line`, without its quotes.
fn cell(line: &[u8], key: &str) -> Vec<u8> {
    let mut found: &[u8] = b"";
    let _ = members(line, |name, value| found = if name == key { value } else { found });
    Jiter::new(found).next_str().map_or_else(|_| found.to_vec(), |text| text.trim().into())
}

impl Log {
    /// Whether text that begins with `{` is a log, and not a table.
    pub(crate) fn is_in(text: &mut Text, options: &Options) -> Result<bool> {
        let lines = text.start().peek(Clock::SAMPLE_ROWS)?;
        let first = lines.iter().find(|line| !line.trim_ascii().is_empty());
        Ok(options.long.is_none() && first.is_some_and(|line| split_line(line).is_some()))
    }

    pub(crate) fn open(mut text: Text, options: &Options, progress: &Progress) -> Result<Self> {
        if options.by.is_some() {
            let cause = "is a message log, which --by cannot split; give an entity a topic such as `robots.{id}.pose`";
            return Err(Problem::Unsupported(cause.into()).into());
        }
        let mut sample = text.start().peek(Clock::SAMPLE_ROWS)?;
        sample.retain(|line| !line.trim_ascii().is_empty());
        let mut keys = Vec::new();
        let _ = members(sample.first().copied().unwrap_or_default(), |key, _| keys.push(key.to_owned()));
        let names = || keys.iter().map(String::as_str);
        let is_time =
            |key: &&str| options.time.as_ref().map_or_else(|| is_time_name(key), |named| named == key);
        let time_key = match (&Vec::from_iter(names().filter(is_time))[..], &options.time) {
            ([only], _) => (*only).to_owned(),
            ([], Some(named)) => return Err(Problem::missing("key", named, names()).into()),
            ([], None) => return Err(Problem::NoTime(list(names())).into()),
            (several, _) => return Err(Problem::SeveralTimes(list(several.iter().copied())).into()),
        };
        let cells: Vec<_> = sample.iter().map(|line| cell(line, &time_key)).collect();
        let cells: Vec<_> = cells.iter().map(Vec::as_slice).collect();
        let clock = Clock::from_text(&time_key, &cells, options, DecimalMark::Point)?;
        let mut log = Self {
            lines: text.lines(progress)?,
            time_key,
            clock,
            sorted: None,
            line: 0,
            is_cut_short: false,
        };
        if options.sort {
            log.sorted = Some(sorted(|| log.next())?.into_iter());
        }
        Ok(log)
    }

    pub(super) fn next(&mut self) -> Result<Option<Logged>> {
        if let Some(sorted) = &mut self.sorted {
            return Ok(sorted.next());
        }
        let Some(line) = self.lines.next_line()? else { return Ok(None) };
        self.line = line.number;
        let Some((topic, payload)) = split_line(line.text) else {
            self.is_cut_short = !line.is_ended;
            let cause = "is not a JSON object with a `topic` and a `payload`; correct or remove the line";
            return if line.is_ended {
                Err(Problem::Malformed(cause.into()).at(Place::Line(line.number)))
            } else {
                Ok(None)
            };
        };
        let time = self.clock.instant(&cell(line.text, &self.time_key));
        Ok(Some(Logged {
            time: time.map_err(|problem| problem.at(Place::Line(line.number)))?,
            topic,
            payload: payload.into(),
        }))
    }

    pub(crate) fn events(mut self, request: &Request) -> Events {
        Decoded::new(Decoder::new(request, Timing::Arrival), self.clock.description.clone(), move |decoder| {
            let Some(Logged { time, topic, payload }) = self.next()? else {
                if self.is_cut_short {
                    decoder.warn(cut_short(self.line));
                }
                return Ok(false);
            };
            decoder
                .push_message(time, &topic, &Json(&payload))
                .map_err(|problem| problem.at(Place::Line(self.line)))?;
            Ok(true)
        })
    }
}
