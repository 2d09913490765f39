//! The stretches of one trace that were not judged, each until its signal's next sample.
//!
//! A gap belongs to a *subject*: a requested signal, by its column, or else an entity that is read
//! whole, by its source's position after those columns.

use std::collections::VecDeque;

use crate::Cause;

/// So many gaps of late messages may be given in a row, and each sample allows one more. The rest
/// are joined, and run to the next sample that is on time.
const MAX_LATE_GAPS: usize = 1024;

/// A gap's cause, its subject, and its first and last instants.
pub(super) type Found = (Cause, usize, i64, i64);

/// A gap whose end is not known.
#[derive(Clone, Copy)]
struct Open {
    cause: Cause,
    from: i64,
    /// It ends with the first sample after this instant.
    after: i64,
}

#[derive(Default)]
struct Subject {
    /// At most one for each cause.
    open: Vec<Open>,
    /// The times of some samples, in order. The older they are, the fewer are kept.
    recent: VecDeque<i64>,
    /// The latest gap that was found from `recent`.
    late: Option<(i64, i64)>,
}

#[derive(Default)]
pub(super) struct Gaps {
    subjects: Vec<Subject>,
    open: usize,
    /// How many samples' times each subject keeps. It is zero where no message can be late.
    memory: usize,
    /// How much of [`MAX_LATE_GAPS`] is used up.
    spent: usize,
    /// Those that began before the trace's first instant, while that is not known.
    early: Vec<(Cause, usize)>,
    pub(super) found: Vec<Found>,
}

impl Gaps {
    pub(super) fn new(memory: usize) -> Self {
        Self { memory, ..Self::default() }
    }

    fn subject(&mut self, subject: usize) -> &mut Subject {
        if self.subjects.len() <= subject {
            self.subjects.resize_with(subject + 1, Subject::default);
        }
        &mut self.subjects[subject]
    }

    /// Whether [`Self::sample`] has anything to do.
    #[inline]
    pub(super) fn needs_samples(&self) -> bool {
        self.open > 0 || self.memory > 0
    }

    /// Notes a sample. They come in order of time.
    pub(super) fn sample(&mut self, subject: usize, time: i64) {
        self.subject(subject);
        let Subject { open, recent, .. } = &mut self.subjects[subject];
        for Open { cause, from, .. } in open.extract_if(.., |gap| gap.after < time) {
            self.found.push((cause, subject, from, (time - 1).max(from)));
            self.open -= 1;
        }
        if self.memory > 0 {
            if recent.len() >= self.memory {
                // A forgotten sample only makes a gap longer.
                let mut position = 0;
                recent.retain(|_| {
                    position += 1;
                    position % 2 == 1 || position > self.memory / 2
                });
            }
            recent.push_back(time);
            self.spent = self.spent.saturating_sub(1);
        }
    }

    /// Begins a gap that runs until the first sample after the instant `after`.
    pub(super) fn open(&mut self, cause: Cause, subject: usize, from: i64, after: i64) {
        let open = &mut self.subject(subject).open;
        match open.iter_mut().find(|gap| gap.cause == cause) {
            Some(gap) => (gap.from, gap.after) = (gap.from.min(from), gap.after.max(after)),
            None => {
                open.push(Open { cause, from, after });
                self.open += 1;
            }
        }
    }

    /// Begins a gap before the trace's first instant.
    pub(super) fn open_early(&mut self, cause: Cause, subject: usize) {
        if !self.early.contains(&(cause, subject)) {
            self.early.push((cause, subject));
        }
    }

    /// Notes the trace's first instant.
    pub(super) fn start(&mut self, time: i64) {
        let before = time.saturating_sub(1);
        for (cause, subject) in std::mem::take(&mut self.early) {
            self.open(cause, subject, before, before);
        }
    }

    /// Notes a message of the instant `time` that came too late.
    pub(super) fn late(&mut self, subject: usize, time: i64) {
        let may_give = self.spent < MAX_LATE_GAPS;
        let Subject { open, recent, late } = self.subject(subject);
        if late.is_some_and(|(from, to)| (from..=to).contains(&time)) {
            return;
        }
        let is_within_open = open.iter().any(|gap| gap.cause == Cause::Late && gap.from <= time);
        match recent.get(recent.partition_point(|&sample| sample <= time)) {
            Some(&next) if may_give && !is_within_open => {
                *late = Some((time, next - 1));
                self.found.push((Cause::Late, subject, time, next - 1));
                self.spent += 1;
            }
            _ => self.open(Cause::Late, subject, time, time),
        }
    }

    /// Ends those for which no sample came.
    pub(super) fn finish(&mut self) {
        for (subject, Subject { open, .. }) in self.subjects.drain(..).enumerate() {
            self.found.extend(open.iter().map(|gap| (gap.cause, subject, gap.from, i64::MAX)));
        }
    }
}
