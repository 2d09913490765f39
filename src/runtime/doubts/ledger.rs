//! All that is in doubt in one trace, and which of it a formula or an entity is exposed to.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use tracegate_traces::{Aside, Cause, Gap, Summary, lists};

use super::spans::Spans;
use super::ties::{Job, Ties};
use super::{Atoms, Spacings};
use crate::plan::{Plan, Points};
use crate::program::{FormulaId, Program, Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    /// A replaced sample would have changed this atom, or else would have been a change of its entity.
    Replaced(Option<FormulaId>),
    Gap(Cause),
}

/// Some spans, as one formula or goal is exposed to them.
#[derive(Clone, Copy)]
pub(super) struct Doubt<'a> {
    pub(super) reason: Reason,
    /// The signal or entity concerned.
    pub(super) name: &'a str,
    /// On the trace's own clock.
    spans: &'a Spans,
    origin: i64,
    /// The instants that an evaluation reads, counted from its own.
    reach: (i64, i64),
    /// Whether the evaluators have already taken these spans as unknown.
    pub(super) is_unknown: bool,
}

impl Doubt<'_> {
    /// The first span, counted from the trace's first instant.
    pub(super) fn first(&self) -> (i64, i64) {
        let (from, to) = self.spans.first().expect("a doubt has a span");
        (from.saturating_sub(self.origin), to.saturating_sub(self.origin))
    }

    /// Whether `time` itself lies in a span.
    pub(super) fn covers(&self, time: i64) -> bool {
        self.spans.within(self.origin + time, self.origin + time).is_some()
    }

    /// If evaluating at any instant from `from` to `to` reads a span: the last instant that reads it.
    pub(super) fn touches(&self, from: i64, to: i64) -> Option<i64> {
        let read = |time: i64, offset: i64| time.saturating_add(offset).saturating_add(self.origin);
        let (_, end) = self.spans.within(read(from, self.reach.0), read(to, self.reach.1))?;
        Some(end.saturating_sub(self.origin).saturating_sub(self.reach.0).max(from))
    }

    /// Whether the value at `time` reads a span, or was left so by a silence.
    pub(super) fn may_hold_at(&self, time: i64) -> bool {
        self.is_silence() || self.touches(time, time).is_some()
    }

    pub(super) fn is_silence(&self) -> bool {
        self.reason == Reason::Gap(Cause::Silent)
    }

    /// Whether it withdraws a pass whenever it happened.
    pub(super) fn spoils_any_pass(&self, settings: &Settings) -> bool {
        let (from, to) = self.first();
        match self.reason {
            Reason::Gap(Cause::Silent) => {
                settings.stale_after.is_some_and(|limit| to.saturating_sub(from) > limit)
            }
            _ => !self.is_unknown,
        }
    }
}

/// Whether some instant from `from` to `to` reads none of the spans.
pub(super) fn has_firm_instant(doubts: &[Doubt], mut from: i64, to: i64) -> bool {
    while from <= to {
        match doubts.iter().filter_map(|doubt| doubt.touches(from, from)).max() {
            None => return true,
            Some(end) if end >= to => return false,
            Some(end) => from = end + 1,
        }
    }
    false
}

/// The doubts of one trace, at the points of one block.
pub(crate) struct Ledger {
    plan: Arc<Plan>,
    atoms: Arc<Atoms>,
    pub(super) points: Arc<Points>,
    block: Range<usize>,
    wants_all: bool,
    gaps: BTreeMap<(Cause, Arc<str>), Spans>,
    ties: Ties,
    /// The first instant and the latest, on the trace's own clock.
    span: Option<(i64, i64)>,
    pub(crate) spacings: Spacings,
    /// A column that tells apart the rows of one instant.
    pub(super) told_apart_by: Option<String>,
    /// Whether the only samples given as replaced are those of an incomplete last row.
    pub(super) is_cut_short: bool,
    /// Whether a message that was left out might have been the trace's first, or its last.
    pub(super) may_begin_earlier: bool,
    pub(super) may_end_later: bool,
}

fn is_under(name: &str, prefix: &str) -> bool {
    let is_part = |rest: &str| rest.is_empty() || rest.starts_with(['.', '[']);
    prefix.is_empty() || name == prefix || lists::path(name).strip_prefix(prefix).is_some_and(is_part)
}

impl Ledger {
    /// Unless `wants_all`, it can tell whether a check is in doubt, but not whether a violation stands.
    pub(crate) fn new(
        (plan, atoms, points): (Arc<Plan>, Arc<Atoms>, Arc<Points>),
        block: Range<usize>,
        wants_all: bool,
    ) -> Self {
        let (gaps, ties, spacings) = Default::default();
        Self {
            plan,
            atoms,
            points,
            block,
            wants_all,
            gaps,
            ties,
            span: None,
            spacings,
            told_apart_by: None,
            is_cut_short: false,
            may_begin_earlier: false,
            may_end_later: false,
        }
    }

    pub(super) fn program(&self) -> &Program {
        &self.plan.program
    }

    /// Whether nothing at all is in doubt.
    pub(crate) fn is_clear(&self) -> bool {
        self.gaps.is_empty()
            && self.ties.harm.is_empty()
            && self.ties.changes.is_empty()
            && !self.may_begin_earlier
            && !self.may_end_later
    }

    pub(crate) fn has_doubtful_ties(&self) -> bool {
        !self.ties.harm.is_empty() || !self.ties.changes.is_empty()
    }

    pub(crate) fn note(&mut self, aside: &Aside) {
        match aside {
            Aside::Replaced(batch) => self.ties.note_replaced(&self.plan, batch),
            Aside::Float32(signal) => self.ties.note_float32(*signal),
            Aside::Heard(_) => {}
            Aside::Gap(Gap { cause, name, from, to }) => {
                self.gaps.entry((*cause, name.clone())).or_default().add(*from, *to.max(from));
            }
        }
    }

    pub(crate) fn note_end(&mut self, summary: &Summary) {
        (self.told_apart_by, self.is_cut_short) = (summary.told_apart_by.clone(), summary.replaced == 0);
        (self.may_begin_earlier, self.may_end_later) = (summary.may_begin_earlier, summary.may_end_later);
    }

    pub(crate) fn note_rows(&mut self, batch: &RecordBatch) {
        let Self { plan, atoms, points, block, wants_all, ties, .. } = self;
        ties.note_rows(Job { plan, atoms, points, block, wants_all: *wants_all }, batch);
        let times = batch.column(0).as_primitive::<Int64Type>().values();
        self.span = Some((self.span.map_or(times[0], |span| span.0), times[times.len() - 1]));
        self.spacings.note(&self.atoms, batch);
    }

    fn doubt<'a>(&self, reason: Reason, name: &'a str, spans: &'a Spans, reach: (i64, i64)) -> Doubt<'a> {
        let (origin, is_unknown) = (
            self.span.map_or(0, |span| span.0),
            matches!(reason, Reason::Gap(Cause::Unheard | Cause::Unstarted)),
        );
        Doubt { reason, name, spans, origin, reach, is_unknown }
    }

    /// The longest that a sample of a signal has been its latest.
    fn spacing(&self, signal: usize) -> i64 {
        self.span.and_then(|(_, now)| self.spacings.longest(signal, now)).unwrap_or(i64::MAX)
    }

    /// What evaluating `formula` at the point with this number is exposed to.
    pub(super) fn of_formula(&self, formula: FormulaId, settings: &Settings, point: usize) -> Vec<Doubt<'_>> {
        let (program, mut doubts) = (self.program(), Vec::new());
        for (id, (earliest, latest)) in self.atoms.under(program, formula, settings, self.points.get(point)) {
            let atom = &self.atoms.all[id];
            // A sample is read until the last that the atom keeps has been succeeded, and a line is
            // drawn to it from the one before.
            let reach = |signal: usize| {
                let behind = if atom.samples > 1 { atom.samples } else { usize::from(atom.is_linear) };
                let span = |samples: usize| self.spacing(signal).saturating_mul(samples as i64);
                (earliest.saturating_sub(span(behind)), latest.saturating_add(span(atom.is_linear.into())))
            };
            let harm =
                self.ties.harm.get(&id).map(|harm| &harm.found[harm.lanes.of(point - self.block.start)]);
            if let Some((spans, signal)) = harm.filter(|(spans, _)| spans.first().is_some()) {
                let reach = atom
                    .signals
                    .iter()
                    .map(|it| reach(it.0))
                    .fold((earliest, latest), |a, b| (a.0.min(b.0), a.1.max(b.1)));
                doubts.push(self.doubt(
                    Reason::Replaced(Some(atom.formula)),
                    &program.signals[signal.0].name,
                    spans,
                    reach,
                ));
            }
            for signal in &atom.signals {
                let name = &program.signals[signal.0].name;
                for ((cause, _), spans) in self.gaps.iter().filter(|((_, prefix), _)| is_under(name, prefix))
                {
                    let doubt = self.doubt(Reason::Gap(*cause), name, spans, reach(signal.0));
                    doubts.push(Doubt { is_unknown: doubt.is_unknown && !atom.guesses, ..doubt });
                }
            }
        }
        doubts
    }

    /// Whether `formula` can change while no sample comes.
    pub(super) fn changes_in_silence(&self, formula: FormulaId, settings: &Settings, point: usize) -> bool {
        let reaches = self.atoms.under(self.program(), formula, settings, self.points.get(point));
        settings.stale_after.is_some() || reaches.iter().any(|(_, (earliest, _))| *earliest < -1)
    }

    /// Whether `formula` could be different in a trace that began earlier, with the same samples.
    pub(super) fn rests_on_start(&self, formula: FormulaId, settings: &Settings) -> bool {
        !settings.init.is_empty() || self.counts_from_start(formula)
    }

    /// Whether it has a measure that reads no signal, as `elapsed()` is.
    pub(super) fn counts_from_start(&self, formula: FormulaId) -> bool {
        let program = self.program();
        let mut values = program.values_under(&program.read_by(formula)).into_iter();
        values.any(|(id, _)| program.terms[id].is_measure() && program.signals_under(&[id]).is_empty())
    }

    /// The last instant, counted from the first.
    pub(super) fn last(&self) -> i64 {
        self.span.map_or(0, |(first, last)| last - first)
    }

    /// The instant after the last, on the trace's own clock.
    pub(crate) fn next_instant(&self) -> Option<i64> {
        self.span.map(|(_, last)| last.saturating_add(1))
    }

    /// Whether doubts reach further for as long as no sample comes.
    pub(crate) fn widens_in_silence(&self) -> bool {
        self.atoms.readers.iter().any(|readers| readers.needs_spacing)
    }

    /// What a goal that reads an entity whole is exposed to. Only changes can hide in replaced samples.
    pub(super) fn of_entity<'a>(&'a self, entity: &'a str, sees_changes: bool) -> Vec<Doubt<'a>> {
        let gaps = self.gaps.iter().filter(|((_, name), _)| is_under(name, entity) || is_under(entity, name));
        let gaps = gaps.map(|((cause, _), spans)| self.doubt(Reason::Gap(*cause), entity, spans, (0, 0)));
        let changes = self.ties.changes.iter().filter(|(name, _)| sees_changes && is_under(name, entity));
        gaps.chain(changes.map(|(name, spans)| self.doubt(Reason::Replaced(None), name, spans, (0, 0))))
            .collect()
    }

    /// How much earlier the trace would begin with the messages that were left out.
    pub(super) fn head_start(&self) -> i64 {
        let left_out =
            self.gaps.iter().filter(|((cause, _), _)| matches!(cause, Cause::Late | Cause::Untimed));
        let earliest = left_out.filter_map(|(_, spans)| Some(spans.first()?.0)).min();
        earliest.zip(self.span).map_or(0, |(earliest, (origin, _))| origin.saturating_sub(earliest).max(0))
    }
}
