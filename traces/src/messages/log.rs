//! JSON Lines with a time, a `topic` and a `payload` on each line.

mod mosquitto;

use jiter::Jiter;

use super::json::members;
use super::{About, Json, read_log, refuse_splitting, split_line};
use crate::cell::DecimalMark;
use crate::error::{Place, Result, list};
use crate::lines::{Lines, Text, cut_short};
use crate::order::{Sorted, Spill};
use crate::reader::{Events, Progress};
use crate::tables::{Clock, is_time_name};
use crate::{Options, Problem, Request};

/// A message that has been read whole.
pub(super) struct Logged {
    pub(super) time: i64,
    pub(super) topic: String,
    pub(super) payload: Vec<u8>,
}

/// Messages in a stable order of time.
pub(super) struct InOrder(Sorted);

/// Sorts all of `messages`, on disk if they are many.
pub(super) fn in_order(mut messages: impl FnMut() -> Result<Option<Logged>>) -> Result<InOrder> {
    let mut spill = Spill::default();
    while let Some(Logged { time, topic, payload }) = messages()? {
        // No UTF-8 has this byte, so it ends the topic.
        spill.push(0, time, |bytes| {
            bytes.extend([topic.as_bytes(), &[0xff], &payload].into_iter().flatten())
        })?;
    }
    Ok(InOrder(spill.sorted()?))
}

impl Iterator for InOrder {
    type Item = Result<Logged>;

    fn next(&mut self) -> Option<Result<Logged>> {
        let record = self.0.next_in(0).map_err(Into::into).transpose()?;
        Some(record.map(|record| {
            let mut parts = record.bytes.splitn(2, |&byte| byte == 0xff);
            let topic = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
            Logged { time: record.time, topic, payload: parts.next().unwrap_or_default().into() }
        }))
    }
}

pub(crate) struct Log {
    lines: Lines,
    /// The key that holds a line's time, and how that is read. A log that goes by its payloads'
    /// times needs none.
    clock: Option<(String, Clock)>,
    /// Whether each payload is written as a string.
    is_quoted: bool,
    /// Whether an empty line stands for a message that its writer left out.
    marks_losses: bool,
    /// Every message that is left, under `--sort`.
    sorted: Option<InOrder>,
    /// The line last read, and whether it was left out as incomplete.
    line: u64,
    is_cut_short: bool,
}

/// The JSON of the value of `key` in `line`.
fn member<'a>(line: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let mut found = None;
    let _ = members(line, |name, value| found = if name == key { Some(value) } else { found });
    found
}

/// The time under `key` in `line`, without its quotes.
fn cell(line: &[u8], key: &str) -> Vec<u8> {
    let found = member(line, key).unwrap_or_default();
    let mut cell = Jiter::new(found).next_str().map_or_else(|_| found.to_vec(), |text| text.trim().into());
    mosquitto::mend_time(&mut cell);
    cell
}

fn first_lines(text: &mut Text) -> Result<Vec<&[u8]>> {
    let mut lines = text.start().peek(Clock::SAMPLE_ROWS)?;
    lines.retain(|line| !line.trim_ascii().is_empty());
    Ok(lines)
}

fn keys(lines: &[&[u8]]) -> Vec<String> {
    let mut keys = Vec::new();
    let _ = members(lines.first().copied().unwrap_or_default(), |key, _| keys.push(key.to_owned()));
    keys
}

fn find_clock(lines: &[&[u8]], options: &Options) -> Result<(String, Clock), Problem> {
    let keys = keys(lines);
    let names = || keys.iter().map(String::as_str);
    let is_time = |key: &&str| match &options.time {
        Some(named) => named == key,
        None => is_time_name(key) || *key == mosquitto::TIME_KEY,
    };
    let key = match (&Vec::from_iter(names().filter(is_time))[..], &options.time) {
        ([only], _) => (*only).to_owned(),
        ([], Some(named)) => return Err(Problem::missing("key", named, names())),
        ([], None) => return Err(Problem::NoTime(list(names()))),
        (several, _) => return Err(Problem::SeveralTimes(list(several.iter().copied()))),
    };
    let cells: Vec<_> = lines.iter().map(|line| cell(line, &key)).collect();
    let cells: Vec<_> = cells.iter().map(Vec::as_slice).collect();
    let clock = Clock::from_text(&key, &cells, options, DecimalMark::Point)?;
    Ok((key, clock))
}

impl Log {
    /// Whether text that begins with `{` is a log, and not a table.
    pub(crate) fn is_in(text: &mut Text, options: &Options) -> Result<bool> {
        Ok(options.long.is_none()
            && first_lines(text)?.first().is_some_and(|line| split_line(line).is_some()))
    }

    fn new(mut text: Text, clock: Option<(String, Clock)>, progress: &Progress) -> Result<Self> {
        let lines = first_lines(&mut text)?;
        let is_mosquittos = keys(&lines).iter().any(|key| key == mosquitto::TIME_KEY);
        let is_quoted = is_mosquittos && mosquitto::is_quoted(&lines);
        Ok(Self {
            lines: text.lines(progress)?,
            clock,
            is_quoted,
            marks_losses: is_mosquittos && !is_quoted,
            sorted: None,
            line: 0,
            is_cut_short: false,
        })
    }

    /// Opens it to give its messages as they are, each with its line's time.
    pub(crate) fn open(mut text: Text, options: &Options, progress: &Progress) -> Result<Self> {
        refuse_splitting(options)?;
        let clock = find_clock(&first_lines(&mut text)?, options)?;
        let mut log = Self::new(text, Some(clock), progress)?;
        if options.sort {
            log.sorted = Some(in_order(|| log.next())?);
        }
        Ok(log)
    }

    pub(super) fn next(&mut self) -> Result<Option<Logged>> {
        if let Some(sorted) = &mut self.sorted {
            return sorted.next().transpose();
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
        let time = self.clock.as_ref().map_or(Ok(0), |(key, clock)| clock.instant(&cell(line.text, key)));
        Ok(Some(Logged {
            time: time.map_err(|problem| problem.at(Place::Line(line.number)))?,
            topic,
            payload: if self.is_quoted { mosquitto::unquote(line.text, payload) } else { payload.into() },
        }))
    }

    /// What there is to say about it, once it has been read.
    pub(super) fn warnings(&self) -> Vec<String> {
        let of_clock = self.clock.iter().flat_map(|(_, clock)| clock.warnings());
        of_clock.chain(self.is_cut_short.then(|| cut_short(self.line))).collect()
    }

    /// The events of the log in `text`. `--time` names a key of its lines, or else a field of its payloads.
    pub(crate) fn read(
        mut text: Text,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        let lines = first_lines(&mut text)?;
        let keys = keys(&lines);
        let is_stamped =
            options.time.as_ref().map_or(options.live_time.is_some(), |name| !keys.contains(name));
        // Beside a payload's time, a line's own only shows how long a topic was silent at the end.
        let clock = match &options.time {
            _ if !is_stamped => Some(find_clock(&lines, options)?),
            Some(_) => find_clock(&lines, &Options::default()).ok(),
            None => find_clock(&lines, options).ok(),
        };
        let description = clock.as_ref().map(|(_, clock)| clock.description.clone()).unwrap_or_default();
        let applies = ["--max-dropout", "--msg-path", "--time-unit", "--time-format", "--time-zone"];
        let about = About {
            clock: &description,
            clock_names: &Vec::from_iter(keys.iter().map(String::as_str)),
            is_ordered: true,
            applies: if is_stamped { &applies[..2] } else { &applies },
        };
        let (mut log, mut latest) = (Self::new(text, clock, progress)?, None);
        read_log(about, options, request, move |decoder| {
            let before = log.line;
            let Some(Logged { time, topic, payload }) = log.next()? else {
                if let Some(latest) = latest.filter(|_| log.marks_losses && log.lines.number > log.line + 1) {
                    decoder.damage(i64::saturating_add(latest, 1), &mosquitto::left_out(log.line + 1))?;
                }
                if is_stamped {
                    log.clock = None;
                }
                decoder.assume_step(log.clock.as_ref().and_then(|(_, clock)| clock.assumed_step));
                log.warnings().into_iter().for_each(|warning| decoder.warn(warning));
                return Ok(false);
            };
            if log.marks_losses && log.line > before + 1 {
                let from = latest.map_or(time, |latest: i64| latest.saturating_add(1));
                decoder.damage(from, &mosquitto::left_out(before + 1))?;
            }
            latest = Some(time);
            decoder.push_message(time, &topic, &Json(&payload)).map_err(|problem| {
                let advised = log.clock.iter().fold(problem, |problem, (_, clock)| clock.advise(problem));
                advised.at(Place::Line(log.line))
            })?;
            Ok(true)
        })
    }
}
