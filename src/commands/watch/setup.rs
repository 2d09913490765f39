//! What a spec and the environment say about a live run, checked before anything connects.

use std::sync::Arc;
use std::time::Duration;

use tracegate_sources::{Broker, Listener};
use tracegate_traces::messages::Timing;
use tracegate_traces::{Encoding, Entity, Ties};

use super::timing::timing;
use crate::commands::check::runnable;
use crate::error::{Error, Result};
use crate::program::{Formula, FormulaId, Program};
use crate::runtime::timers;
use crate::{Interpolation, Spec};
use tracegate_language::Live;

pub(super) struct Setup {
    /// If nothing is judged, it has only the entities.
    pub(super) program: Arc<Program>,
    /// The brokers to listen on, each with its topics.
    pub(super) subscriptions: Vec<(Broker, Vec<String>)>,
    entities: Vec<Entity>,
    pub(super) timing: Timing,
    pub(super) ties: Option<Ties>,
    /// How often the clock moves on in silence.
    pub(super) tick: Duration,
    pub(super) live: Live,
    /// About the spec, and the keys that this run has no use for.
    pub(super) warnings: Vec<String>,
    brokers: Vec<(String, String)>,
}

pub(super) fn invalid<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(problem.into()))
}

/// A warning of the keys under `[trace]` that apply only to files, if there are any.
fn keys_for_files(spec: &Spec) -> Result<Option<String>> {
    let keys = spec.trace_options()?;
    let given = [
        ("time", keys.time.is_some()),
        ("time_unit", keys.time_unit.is_some()),
        ("time_format", keys.time_format.is_some()),
        ("time_zone", keys.time_zone.is_some()),
        ("by", keys.by.is_some()),
        ("long", keys.long.is_some()),
        ("merge", !spec.merge()?.is_empty()),
        ("join", keys.join),
        ("sort", keys.sort),
        ("delimiter", keys.delimiter.is_some()),
        ("encoding", keys.encoding.is_some()),
        ("missing", !keys.missing.is_empty()),
        ("max_dropout", keys.max_dropout.is_some()),
        ("msg_path", !keys.msg_path.is_empty()),
        ("include_late", keys.include_late),
    ];
    let names = Vec::from_iter(given.iter().filter(|key| key.1).map(|key| format!("`{}`", key.0)));
    Ok((!names.is_empty()).then(|| {
        format!("a live run does not use {} under [trace]; its clock is set under [live]", names.join(", "))
    }))
}

impl Setup {
    pub(super) fn new(spec: &Spec, is_judging: bool) -> Result<Self> {
        let program = is_judging.then(|| runnable(spec)).transpose()?;
        let (live, entities, brokers) = (spec.live()?, spec.entities()?, spec.brokers()?);
        if brokers.is_empty() {
            return invalid(
                "the spec names no broker; add one, such as [brokers.lab] with url = \"mqtt://localhost\" or \"stdin:\"",
            );
        }
        let program =
            program.unwrap_or_else(|| Arc::new(Program { entities: entities.clone(), ..Program::default() }));
        let mut setup = Self {
            subscriptions: Vec::new(),
            timing: timing(&live)?,
            ties: spec.trace_options()?.ties,
            tick: tick()?,
            live,
            warnings: program.warnings.iter().cloned().chain(keys_for_files(spec)?).collect(),
            program,
            entities,
            brokers,
        };
        let mut topics = vec![Vec::new(); setup.brokers.len()];
        for entity in &setup.entities {
            let table = format!("[entities.{}]", entity.name);
            let Some(topic) = &entity.topic else {
                return invalid(format!("{table} needs a `topic` in a live run"));
            };
            let position = setup.position(entity.broker.as_deref(), &table)?;
            let (name, url) = &setup.brokers[position];
            if entity.payload != Encoding::Json && Broker::new(name, url)?.is_stdin() {
                return invalid(format!(
                    "{table} has a binary `payload`, and standard input carries only JSON; remove that key, \
                     or name another broker"
                ));
            }
            topics[position].push(topic.clone());
        }
        for ((name, url), topics) in setup.brokers.iter().zip(topics) {
            if !topics.is_empty() || (setup.entities.is_empty() && url.trim() == "stdin:") {
                setup.subscriptions.push((Broker::new(name, url)?, topics));
            }
        }
        if setup.subscriptions.is_empty() {
            return invalid(
                "there is nothing to subscribe to; add an entity, such as [entities.robot] with its `topic`",
            );
        }
        if !setup.is_fleet() && !setup.live.expect.is_empty() {
            return invalid(
                "`expect` under [live] names ids, and needs a topic with a placeholder, such as `robots.{id}.pose`",
            );
        }
        for (key, is_set) in
            [("clock", setup.live.shares_clock), ("forget_after", setup.live.forget_after.is_some())]
        {
            if is_set && !setup.is_fleet() {
                setup.warnings.push(format!(
                    "`{key}` under [live] does nothing without a topic that has a placeholder"
                ));
            }
        }
        setup.warnings.extend(growth_warnings(&setup.program));
        Ok(setup)
    }

    /// Goes by the clock of a recording, which cannot change.
    pub(super) fn keep_clock(&mut self, timing: &Timing, ties: Option<Ties>) {
        if (timing, ties) != (&self.timing, self.ties) {
            let kept = "a recording keeps the `time`, `time_unit`, `lateness`, `max_jump`, `clock` and `ties` that it began \
                        with, and these differ from the spec's; to change them, record to a new directory";
            self.warnings.push(kept.into());
            (self.timing, self.ties) = (timing.clone(), ties);
        }
    }

    /// Goes on with the dashboard of the run, which is connected once.
    pub(super) fn keep_dashboard(&mut self, old: &Live) {
        let new = &mut self.live;
        if (&new.events_topic, &new.logs_topic) != (&old.events_topic, &old.logs_topic) {
            self.warnings
                .push("`events_topic` and `logs_topic` under [live] change only with a restart".into());
            (new.events_topic, new.logs_topic) = (old.events_topic.clone(), old.logs_topic.clone());
        }
    }

    /// As the spec has it, so it may hold a password.
    pub(super) fn url(&self, broker: &str) -> &str {
        self.brokers.iter().find(|(name, _)| name == broker).map_or("", |(_, url)| url)
    }

    fn position(&self, name: Option<&str>, table: &str) -> Result<usize> {
        match self.brokers.iter().position(|(known, _)| Some(&**known) == name) {
            Some(position) => Ok(position),
            None if self.brokers.len() == 1 => Ok(0),
            None => invalid(format!("{table} needs a `broker`, since the spec has several")),
        }
    }

    /// Subscribes. A clock that is in the payloads does not move in silence, so it sets no pace.
    /// Everything arrives after the instant `after`.
    pub(super) fn listen(&self, after: i64) -> Result<Listener> {
        let pace = if self.timing == Timing::Arrival { self.tick } else { Duration::MAX };
        Ok(Listener::connect_after(&self.subscriptions, pace, after)?)
    }

    /// The broker of `events_topic` and `logs_topic`.
    pub(super) fn dashboard_broker(&self) -> Result<Broker> {
        let (name, url) = &self.brokers[self.position(self.live.broker.as_deref(), "[live]")?];
        Ok(Broker::new(name, url)?)
    }

    pub(super) fn is_fleet(&self) -> bool {
        timers::is_fleet(&self.entities)
    }
}

/// An environment variable that is set to something.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn tick() -> Result<Duration> {
    match variable("GOAL_TICK_FREQ_HZ").map_or(Ok(10.0), |text| text.parse()) {
        Ok(frequency @ 0.01..=10_000.0) => Ok(Duration::from_secs_f64(1.0 / frequency)),
        _ => invalid("GOAL_TICK_FREQ_HZ must be a number from 0.01 to 10000"),
    }
}

/// A sentence for each property whose memory is not bounded by its windows.
fn growth_warnings(program: &Program) -> impl Iterator<Item = String> {
    program.properties.iter().filter_map(|property| {
        let is_unbounded =
            |id: FormulaId| program.terms[id].future().is_some_and(|bounds| bounds.to.is_none());
        let is_temporal = |formula: &Formula| formula.future().or(formula.past()).is_some();
        let temporal =
            program.formulas_of(property.formula).into_iter().filter(|&id| is_temporal(&program.terms[id]));
        let mut operands = temporal.flat_map(|id| program.terms[id].operands());
        let cause = if operands.any(|operand| program.formulas_of(operand).into_iter().any(is_unbounded)) {
            "has an unbounded future operator inside another; give it a window, or"
        } else if property.settings.interpolation == Interpolation::Linear
            && property.settings.stale_after.is_none()
        {
            "waits for each signal's next sample under linear interpolation; set stale_after, or"
        } else {
            return None;
        };
        Some(format!("`{}` {cause} its memory grows for as long as it is undecided", property.name))
    })
}
