//! What happens to a signal, or to all the signals of an entity.

use foldhash::HashMap;

use super::Sighting;
use super::signal::Signal;
use crate::dataflow::Part;
use crate::kernels::{Clock, FOREVER};

/// By when a watched signal needs a value. The default is 10 s, or a hundredth of the trace if more.
fn grace(start_grace: Option<i64>, clock: Clock) -> i64 {
    start_grace.unwrap_or((clock.now / 100).max(10_000_000_000))
}

/// Signals that are followed sample by sample.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// The signal of this name.
    Signal(String),
    /// Every signal that has this name, or begins with it and a dot.
    Entity(String),
    /// The signals of these names, of which there is at least one.
    Group(Vec<String>),
}

impl Subject {
    fn includes(&self, signal: &str) -> bool {
        match self {
            Self::Signal(name) => signal == name,
            Self::Entity(name) => signal
                .strip_prefix(name.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
            Self::Group(names) => names.iter().any(|name| name == signal),
        }
    }

    fn name(&self) -> &String {
        match self {
            Self::Signal(name) | Self::Entity(name) => name,
            Self::Group(names) => &names[0],
        }
    }
}

/// Whether a subject was in sight while a scenario ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sight {
    /// It was.
    Clear,
    /// This signal had no value in good time.
    Missing(String),
    /// This signal turned unknown at this instant.
    Lost(String, i64),
}

/// Instants in order, from the earliest that a goal may still ask about.
#[derive(Debug, Default)]
pub(super) struct Instants {
    times: Vec<i64>,
    /// Whether they include this round.
    current: bool,
}

impl Instants {
    /// Those in `[from, to]`.
    pub(super) fn within(&self, from: i64, to: i64) -> &[i64] {
        let later = &self.times[self.times.partition_point(|&time| time < from)..];
        &later[..later.partition_point(|&time| time <= to)]
    }

    /// Adds a round, given a way to append each signal's own instants.
    fn load<S>(&mut self, signals: impl Iterator<Item = S>, mut append: impl FnMut(S, &mut Vec<i64>)) {
        if std::mem::replace(&mut self.current, true) {
            return;
        }
        let merge = |round: &mut Vec<i64>| {
            round.sort();
            round.dedup();
            round.len()
        };
        // The first `merged` instants are in order and distinct.
        let (mut round, mut merged) = (Vec::new(), 0);
        for signal in signals {
            let before = round.len();
            append(signal, &mut round);
            if before == 0 {
                merged = round.len();
            } else if round[..merged] == round[before..] {
                // The signals of one message have the same instants.
                round.truncate(before);
            } else if round.len() > 2 * merged {
                merged = merge(&mut round);
            }
        }
        if round.len() > merged {
            merge(&mut round);
        }
        self.times.append(&mut round);
    }

    fn end_round(&mut self, present: i64) {
        let past = self.times.partition_point(|&time| time < present);
        if 2 * past >= self.times.len() {
            self.times.drain(..past);
        }
        self.current = false;
    }
}

/// A subject on one trace. It keeps up with the clock.
#[derive(Debug)]
pub(super) struct Followed {
    subject: Subject,
    signals: Vec<Signal>,
    positions: HashMap<String, usize>,
    /// How many of the source's lanes have been looked at.
    lanes: usize,
    /// A signal turns unknown.
    pub(super) losses: Instants,
    /// A signal takes a value other than its last known one.
    pub(super) changes: Instants,
    /// A signal has a sample.
    pub(super) messages: Instants,
}

impl Followed {
    pub(super) fn new(subject: Subject, init: &[(String, f64)]) -> Self {
        let init = init.iter().filter(|(name, _)| subject.includes(name));
        let signals: Vec<_> = init.map(|(name, value)| Signal::new(name.clone(), Some(*value))).collect();
        let positions = signals.iter().map(|signal| signal.name.clone()).zip(0..).collect();
        let [losses, changes, messages] = Default::default();
        Self { subject, signals, positions, lanes: 0, losses, changes, messages }
    }

    /// Takes what was seen of its signals before `until`.
    pub(super) fn recall(&mut self, sightings: &[Sighting], until: i64) {
        for Sighting { signal, first_known, first_loss } in
            sightings.iter().filter(|it| self.subject.includes(&it.signal))
        {
            let position = *self.positions.entry(signal.clone()).or_insert_with(|| {
                self.signals.push(Signal::new(signal.clone(), None));
                self.signals.len() - 1
            });
            let signal = &mut self.signals[position];
            (signal.first_known, signal.first_loss, signal.recalled_until) =
                (*first_known, *first_loss, until);
        }
    }

    pub(super) fn sightings(&self) -> impl Iterator<Item = Sighting> {
        let sighting = |it: &Signal| Sighting {
            signal: it.name.clone(),
            first_known: it.first_known,
            first_loss: it.first_loss,
        };
        self.signals.iter().map(sighting)
    }

    pub(super) fn begin_round(&mut self, source: &Part, stale_after: Option<i64>) {
        let names = &source.round.signals;
        for lane in (self.lanes..names.len()).filter(|&lane| self.subject.includes(&names[lane])) {
            let position = *self.positions.entry(names[lane].clone()).or_insert_with(|| {
                self.signals.push(Signal::new(names[lane].clone(), None));
                self.signals.len() - 1
            });
            // A signal may have a second lane, which is made for its entity and tells all texts apart.
            let known = &mut self.signals[position].lane;
            *known = known.filter(|_| matches!(self.subject, Subject::Signal(_))).or(Some(lane));
        }
        self.lanes = names.len();
        for skip in &source.round.skips {
            for signal in &mut self.signals {
                let own = skip.unseen.iter().find(|unseen| Some(unseen.lane) == signal.lane);
                signal.unseen.extend(own.map(|unseen| unseen.moved(skip.origin - source.round.origin)));
            }
        }
        self.losses.load(self.signals.iter_mut(), |signal, losses| {
            if let Some(lane) = signal.lane {
                signal.step(source.lanes[lane].numbers.view(), source.round.clock.now, stale_after, losses);
            }
        });
    }

    pub(super) fn load_changes(&mut self, source: &Part) {
        let lanes = self.signals.iter().filter_map(|signal| Some((signal, signal.lane?)));
        self.changes.load(lanes, |(signal, lane), changes| {
            signal.changes(source.lanes[lane].numbers.view(), changes)
        });
    }

    pub(super) fn load_messages(&mut self, source: &Part) {
        let lanes = self.signals.iter().filter_map(|signal| signal.lane);
        self.messages.load(lanes, |lane, messages| messages.extend(&source.lanes[lane].numbers.times));
    }

    /// Ends a round. Nothing before `present` is still to happen.
    pub(super) fn end_round(&mut self, present: i64, source: &Part) {
        if present <= source.round.clock.now && !matches!(self.subject, Subject::Signal(_)) {
            self.load_changes(source);
            self.load_messages(source);
        }
        for instants in [&mut self.losses, &mut self.changes, &mut self.messages] {
            instants.end_round(present);
        }
    }

    /// Whether it was in sight for a scenario that ended at `end`, or `None` if that is still open.
    pub(super) fn sight(&self, end: i64, start_grace: Option<i64>, clock: Clock) -> Option<Sight> {
        let lost = self.signals.iter().filter(|signal| signal.first_loss <= end);
        if let Some(signal) = lost.min_by_key(|signal| (signal.first_loss, &signal.name)) {
            return Some(Sight::Lost(signal.name.clone(), signal.first_loss));
        }
        let missing = self.missing(grace(start_grace, clock));
        // An entity may yet turn out to have another signal, and the default grace grows.
        let certain = matches!(self.subject, Subject::Signal(_))
            && (missing.is_none() || start_grace.is_some_and(|grace| grace <= clock.now));
        (certain || clock.closed).then(|| missing.cloned().map_or(Sight::Clear, Sight::Missing))
    }

    /// Whether it lacks a value for which there is still time.
    pub(super) fn is_awaited(&self, start_grace: Option<i64>, clock: Clock) -> bool {
        clock.now < grace(start_grace, clock) && self.missing(clock.now).is_some()
    }

    /// The next instant at which the grace ends or, as the default grows, takes in a signal that came late.
    pub(super) fn next_grace(&self, start_grace: Option<i64>, clock: Clock) -> i64 {
        let late = self.signals.iter().filter(|_| start_grace.is_none());
        let ends =
            late.map(|signal| signal.first_known.saturating_mul(100)).chain([grace(start_grace, clock)]);
        ends.filter(|&end| end > clock.now).min().unwrap_or(FOREVER)
    }

    /// Its first loss, change or message from `time` on, or [`FOREVER`].
    pub(super) fn first_from(&self, time: i64) -> i64 {
        let all = [&self.losses, &self.changes, &self.messages];
        all.iter().filter_map(|it| it.within(time, FOREVER).first().copied()).min().unwrap_or(FOREVER)
    }

    /// A signal that has had no value by `time`, or the subject's own name if it has no signal.
    fn missing(&self, time: i64) -> Option<&String> {
        let signals = || self.signals.iter().filter(|signal| signal.exists);
        let late = signals().filter(|signal| signal.first_known > time).map(|signal| &signal.name).min();
        late.or(signals().next().is_none().then_some(self.subject.name()))
    }

    #[cfg(test)]
    pub(super) fn held(&self) -> usize {
        self.losses.times.len() + self.changes.times.len() + self.messages.times.len()
    }
}

/// As many of the instants up to `limit` as a search reads at a go, and the last instant that they
/// cover. A search that is stopped has then wasted little.
pub(super) fn stride(instants: &[i64], limit: i64) -> (&[i64], i64) {
    const STRIDE: usize = 512;
    instants.get(STRIDE).map_or((instants, limit), |next| (&instants[..STRIDE], next - 1))
}
