//! Live runs with a script in place of brokers and a clock.

use std::fmt;
use std::path::Path;

use tracegate_traces::messages::{Decoder, Entry, Message, Timing, What};
use tracegate_traces::recording::{ARRIVAL, Recorder};

use super::mishaps::{Mishap, Mishaps, Setup};
use super::{Case, ENTITIES, Said, fields_of, json, messages};
use crate::runtime::live::{Notify, Session};
use crate::{Error, Run, Spec};

const HOUR: i64 = 3_600_000_000_000;

/// An entry of a run.
#[derive(Clone)]
pub(super) enum Heard {
    Message { topic: String, payload: String },
    Other(What<'static>),
}

/// All that a run hears: when, from which broker, and what.
#[derive(Clone)]
pub(super) struct Script(pub(super) Vec<(i64, &'static str, Heard)>);

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(arrival, broker, heard)| match heard {
            Heard::Message { topic, payload } => write!(f, "\n{arrival} {broker} {topic} {payload}"),
            Heard::Other(what) => write!(f, "\n{arrival} {broker} {what:?}"),
        })
    }
}

/// How quickly a run goes, which must make no difference.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    /// Bit n says whether it has caught up by entry n, and bit n + 1 whether the clock then ticks.
    pub(super) pauses: u64,
    pub(super) batch_size: usize,
    pub(super) workers: usize,
}

pub(super) const HURRIED: Pace = Pace { pauses: 0, batch_size: 1000, workers: 1 };

fn broker(entity: &str) -> &'static str {
    match entity {
        "pulse" => "clock",
        "b" => "hall",
        _ => "lab",
    }
}

impl Setup {
    fn topic(&self, entity: &str, id: &str) -> String {
        let position = ENTITIES.iter().position(|known| *known == entity);
        let has_id = position.map_or(self.has_id.contains(&true), |position| self.has_id[position]);
        if has_id { format!("{entity}.{id}") } else { entity.into() }
    }

    pub(super) fn spec(&self, case: &Case) -> String {
        let mut spec = case.spec.clone() + "\n[brokers]\n";
        spec.extend(["lab", "hall", "clock"].map(|name| format!("{name}.url = 'redis://localhost'\n")));
        spec += "[entities]\n";
        for entity in ENTITIES.into_iter().chain(["pulse"]) {
            let fields = fields_of(&case.table, entity);
            let mut known = Vec::from_iter(fields.iter().filter_map(|(_, name)| name.split('.').next()));
            known.dedup();
            known.push("spare");
            let place = format!("topic = '{}', broker = '{}'", self.topic(entity, "{id}"), broker(entity));
            spec += &format!("{entity} = {{ {place}, strict = true, attributes = {known:?} }}\n");
        }
        if let Some(lateness) = self.lateness {
            let clock = if self.shares_clock { "clock = 'shared'\n" } else { "" };
            spec += &format!("[live]\ntime = 'at'\nlateness = '{lateness}ns'\n{clock}");
        }
        spec
    }

    pub(super) fn timing(&self) -> Timing {
        self.lateness.map_or(Timing::Arrival, |lateness| Timing::Payload {
            field: "at".into(),
            unit: None,
            lateness,
            max_jump: Some(HOUR),
            is_shared: self.shares_clock,
        })
    }

    fn message(&self, said: &Said, id: usize, mishap: Option<Mishap>) -> Heard {
        let (mut fields, mut time) = (said.fields.clone(), self.lateness.map(|_| said.time));
        match mishap {
            Some(Mishap::Garbled) => return Heard::Other(What::Garbled(b"{\"top")),
            Some(Mishap::Stranger) => fields.push(("stranger", "1".into())),
            Some(Mishap::Mistyped) if !fields.is_empty() => fields[0].1 = "{}".into(),
            Some(Mishap::Untimed) => time = None,
            Some(Mishap::Misdated(hours)) => time = time.map(|time| time + hours * HOUR),
            _ => {}
        }
        fields.extend(time.map(|time| ("at", time.to_string())));
        let mut payload = json(&fields).replace("\"{}\"", "{}");
        if mishap == Some(Mishap::Cut) {
            payload.pop();
        }
        Heard::Message { topic: self.topic(said.entity, &id.to_string()), payload }
    }

    /// With `has_pulse`, each id says something on a broker of its own at the first instant and at
    /// the last. No mishap befalls that, so none changes how far a trace runs.
    pub(super) fn script(&self, case: &Case, mishaps: &Mishaps, has_pulse: bool) -> Script {
        let all = messages(&case.table);
        let (first, last) = (all[0].time, all[all.len() - 1].time);
        // Each entry has a turn: four for each message, of which the third is its own.
        let (mut entries, mut deaf) = (Vec::new(), 0..0);
        let outages = mishaps.iter().filter_map(|(at, mishap)| match *mishap {
            Mishap::Outage { lasts, noticed } => Some((all[at.index(all.len())].time, lasts, noticed)),
            _ => None,
        });
        for (position, said) in all.iter().enumerate() {
            let begins_row = position > 0 && all[position - 1].time < said.time;
            if let Some((_, lasts, noticed)) = outages.clone().find(|outage| outage.0 == said.time)
                && begins_row
                && position > deaf.end
            {
                deaf = position..position + lasts;
                let heard = if lasts % 2 == 0 { all[position - 1].time } else { said.time - 1 };
                let lost = (position + noticed, 0, What::Outage { cause: "gone", heard });
                for (before, turn, what) in [lost, (deaf.end, 1, What::Restored)] {
                    let time = all.get(before).map_or(last, |said| said.time);
                    entries.push((4 * before + turn, time, "lab", Heard::Other(what)));
                }
            }
            let mishap = mishaps.iter().find(|(at, _)| at.index(all.len()) == position).map(|(_, it)| *it);
            let turn = match mishap {
                Some(Mishap::Delayed(by)) if self.lateness.is_some() => 4 * (position + by) + 3,
                _ => 4 * position + 2,
            };
            if !deaf.contains(&position) || broker(said.entity) != "lab" {
                let message = self.message(said, self.ids[position % self.ids.len()], mishap);
                entries.push((turn, said.time, broker(said.entity), message));
            }
        }
        entries.sort_by_key(|(turn, ..)| *turn);

        let pulses = |time| {
            let said = Said { time, entity: "pulse", fields: Vec::new() };
            (0..if has_pulse { 2 } else { 0 }).map(move |id| (time, "clock", self.message(&said, id, None)))
        };
        let mut script = vec![(first, "", Heard::Other(What::Start))];
        let entries = entries.into_iter().map(|(_, time, broker, heard)| (time, broker, heard));
        script.extend(pulses(first).chain(entries).chain(pulses(last)));
        script.push((last, "", Heard::Other(What::Stop)));
        for position in 1..script.len() {
            script[position].0 = script[position].0.max(script[position - 1].0);
        }
        Script(script)
    }

    /// Does what `watch` does with each entry of each script, and gives the runs of each.
    pub(super) fn run(
        &self,
        spec: &Spec,
        scripts: &[Script],
        pace: Pace,
        recording: Option<&Path>,
        notify: Notify,
    ) -> Result<Vec<Vec<Run>>, Error> {
        let program = crate::commands::check::runnable(spec)?;
        let mut request = crate::runtime::request(&program);
        request.batch_rows = pace.batch_size;
        let (mut session, mut counts) =
            (Session::start(&program, pace.workers, (false, None), notify)?, Vec::new());
        for Script(script) in scripts {
            let mut recorder = recording.map(|it| Recorder::create(it, &self.timing())).transpose()?;
            let (mut decoder, earlier) =
                (Decoder::new(&request, self.timing()), counts.iter().sum::<usize>());
            let mut enter = |decoder: &mut Decoder, arrival, broker, what| -> Result<(), Error> {
                let entry = Entry { arrival, broker, what };
                let receipt = decoder.push(&entry)?;
                recorder.iter_mut().for_each(|recorder| recorder.append(&entry, &receipt));
                Ok(())
            };
            for (position, (arrival, broker, heard)) in script.iter().enumerate() {
                let (latest, pauses) =
                    (script[position.max(1) - 1].0, pace.pauses.rotate_right(position as u32));
                if *arrival > latest + 1 && pauses & 1 == 1 {
                    // A silent clock moves on only as far as every broker is known to be there.
                    let tick = latest.midpoint(*arrival);
                    let is_deaf = |it: &(_, _, _)| matches!(it.2, Heard::Other(What::Outage { heard, .. }) if heard < tick);
                    if pauses & 2 == 2 && !script[position..].iter().any(is_deaf) {
                        enter(&mut decoder, tick, "", What::Clock)?;
                    }
                    decoder.flush();
                }
                let what = match heard {
                    Heard::Message { topic, payload } => {
                        What::Message(Message::new(topic, payload.as_bytes()))
                    }
                    Heard::Other(what) => *what,
                };
                enter(&mut decoder, *arrival, broker, what)?;
            }
            decoder.finish(ARRIVAL);
            let mut count = 0;
            while let Some(mut event) = decoder.next_event() {
                count = count.max(event.trace() + 1);
                *event.trace_mut() += earlier;
                session.feed(event)?;
            }
            counts.push(count);
            recorder.map_or(Ok(()), Recorder::finish)?;
        }
        let mut runs =
            session.finish()?.into_iter().map(|judged| Run::new(&program, "live".into(), 0, judged));
        Ok(counts.into_iter().map(|count| runs.by_ref().take(count).collect()).collect())
    }
}
