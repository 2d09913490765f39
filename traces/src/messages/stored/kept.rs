//! The messages that recordings and JSON Lines logs keep as they came.

use std::collections::VecDeque;

use crate::error::Result;
use crate::input::Origin;
use crate::lines::Text;
use crate::messages::log::{Log, Logged};
use crate::messages::{What, refuse_splitting};
use crate::reader::{Layout, Progress, layout};
use crate::recording::Recording;
use crate::{Input, Options, Problem};

/// The messages of one log, or of each part of a join in turn.
pub(super) struct Kept {
    options: Options,
    parts: Vec<Input>,
    /// How many of the parts have been opened.
    opened: usize,
    part: Option<Part>,
    ready: VecDeque<Logged>,
    /// What is not published: late messages, and outages or lines with no topic.
    late: u64,
    gaps: u64,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each file")]
enum Part {
    Recording(Recording),
    Log(Box<Log>),
}

impl Kept {
    /// `None` if `input` is of another kind.
    pub(super) fn open(input: &Input, options: &Options, warnings: &mut Vec<String>) -> Result<Option<Self>> {
        let parts = match &input.0 {
            Origin::Join(_, parts) => parts.to_vec(),
            Origin::Merge(_, parts) => parts.iter().map(|(_, part)| part.clone()).collect(),
            _ => vec![input.clone()],
        };
        let layouts: Vec<_> = parts.iter().map(|part| layout(part, options)).collect();
        let [recordings, logs] = [Layout::Recording, Layout::JsonLog]
            .map(|kind| layouts.iter().filter(|&&it| it == Some(kind)).count());
        if recordings + logs == 0 {
            return Ok(None);
        } else if input.is_merge() || recordings + logs < parts.len() {
            let cause = "has a message log, whose messages are published as they came and so cannot be merged, \
                         or joined to a table; replay it by itself";
            return Err(Problem::Unsupported(cause.into()).into());
        }
        refuse_splitting(options)?;
        let unused = [
            ("--time", options.time.is_some() && logs == 0),
            ("--time-unit", options.time_unit.is_some() && logs == 0),
            ("--time-format", options.time_format.is_some() && logs == 0),
            ("--time-zone", options.time_zone.is_some() && logs == 0),
            ("--sort", options.sort && logs == 0),
            ("--encoding", options.encoding.is_some() && logs == 0),
            ("--include-late", options.include_late && recordings == 0),
            ("--ties", options.ties.is_some()),
            ("--delimiter", options.delimiter.is_some()),
            ("--missing", !options.missing.is_empty()),
            ("--max-dropout", options.max_dropout.is_some()),
            ("--msg-path", !options.msg_path.is_empty()),
        ];
        for (flag, _) in unused.into_iter().filter(|(_, is_unused)| *is_unused) {
            warnings.push(format!("{flag} was not used, since these messages are published as they came."));
        }
        let (options, ready) = (options.clone(), VecDeque::new());
        let mut kept = Self { options, parts, opened: 0, part: None, ready, late: 0, gaps: 0 };
        kept.open_part()?;
        Ok(Some(kept))
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.parts.len() == 1
    }

    fn open_part(&mut self) -> Result<()> {
        self.opened += 1;
        self.part = match self.parts.get(self.opened - 1).map(|part| &part.0) {
            Some(Origin::File(file)) if Recording::is_at(&file.path) => {
                Some(Part::Recording(Recording::open(&file.path)?))
            }
            Some(Origin::File(file)) => {
                let text = Text::open(file.open()?, &self.options)?;
                Some(Part::Log(Log::open(text, &self.options, &Progress::default())?.into()))
            }
            _ => None,
        };
        Ok(())
    }

    pub(super) fn next(&mut self, warnings: &mut Vec<String>) -> Result<Option<Logged>> {
        while self.ready.is_empty() && self.part.is_some() {
            self.read(warnings).map_err(|error| error.within(&self.parts[self.opened - 1].name()))?;
            if self.part.is_none() {
                warnings.extend(self.omissions());
            }
        }
        Ok(self.ready.pop_front())
    }

    fn read(&mut self, warnings: &mut Vec<String>) -> Result<()> {
        let has_more = match &mut self.part {
            Some(Part::Log(log)) => log.next()?.map(|message| self.ready.push_back(message)).is_some(),
            Some(Part::Recording(recording)) => recording.read(|entry| -> Result<()> {
                match entry.what {
                    What::Message(message) if message.late && !self.options.include_late => self.late += 1,
                    What::Message(message) => {
                        let (topic, payload) = (message.topic.into(), message.payload.into());
                        self.ready.push_back(Logged { time: entry.arrival, topic, payload });
                    }
                    What::Start | What::Restored | What::Clock | What::Stop => {}
                    What::Subscribed { .. } | What::Forgotten(_) => {}
                    _ => self.gaps += 1,
                }
                Ok(())
            })?,
            None => true,
        };
        if let (Some(Part::Log(log)), false) = (&self.part, has_more) {
            warnings.extend(log.warnings());
        }
        if has_more { Ok(()) } else { self.open_part() }
    }

    fn omissions(&self) -> impl Iterator<Item = String> {
        let (late, gaps) = (self.late, self.gaps);
        let late = (late > 0).then(|| {
            format!("Messages that had come late were left out ({late}); --include-late publishes them.")
        });
        let gaps = (gaps > 0).then(|| {
            format!(
                "Outages and unreadable lines cannot be published ({gaps}), so a listener will take the values \
                 before them to hold."
            )
        });
        late.into_iter().chain(gaps)
    }
}
