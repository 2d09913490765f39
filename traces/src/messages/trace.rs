//! One trace, to which updates are written in order of time.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::buffer::{Buffer, Cell, Standing, weight};
use super::columns::Columns;
use super::gaps::Gaps;
use super::lanes::Lanes;
use super::news::News;
use super::shared::Inherited;
use super::summary::Tally;
use super::update::{Loss, Update};
use crate::{Cause, Heard, Ties};

/// With `ties = "each"`, so many messages may wait for instants of their own. Past that, the other
/// signals of their instant move on with them.
const MAX_AHEAD: usize = 1 << 18;

/// What all the traces of a run have in common.
pub(super) struct Layout {
    pub(super) columns: Columns,
    pub(super) ties: Option<Ties>,
    /// By source: the name under which its signals are read whole, if they are.
    pub(super) wholes: Vec<Option<Arc<str>>>,
    /// By declared entity: whether signals are computed from its messages. Then it is read whole too.
    pub(super) heard: Vec<bool>,
}

impl Layout {
    /// The update's source, if the update has news for the signals that are computed from it.
    #[inline]
    fn hearer(&self, update: &Update) -> Option<usize> {
        update.source.filter(|&source| update.news.is_some() && self.heard.get(source) == Some(&true))
    }

    /// The subject of gaps that stands for all of a source's signals.
    fn whole(&self, source: Option<usize>) -> Option<usize> {
        source.filter(|&source| self.wholes[source].is_some()).map(|source| self.columns.signals + source)
    }

    /// The subjects of the gaps in these columns of `source`.
    pub(super) fn subjects(&self, source: Option<usize>, columns: &[usize]) -> Vec<usize> {
        let signals = columns.iter().copied().filter(|&column| column < self.columns.signals);
        signals.chain(self.whole(source)).collect()
    }

    pub(super) fn name(&self, subject: usize) -> Arc<str> {
        match subject.checked_sub(self.columns.signals) {
            Some(source) => {
                self.wholes[source].clone().expect("only a source that is read whole is a subject")
            }
            None => Arc::clone(&self.columns.all[subject].name),
        }
    }
}

/// The instants that are taken, with `ties = "each"`.
struct Apart {
    /// The latest time of a message, and the first instant that a message of that time may have.
    time: i64,
    floor: i64,
    /// The first instant after all samples, and after those of each entity that is heard and each column.
    end: i64,
    free: Vec<i64>,
}

#[derive(Default)]
pub(super) struct Trace {
    pub(super) key: Option<String>,
    /// Its number in events, from its first row on.
    pub(super) number: Option<usize>,
    /// How many updates the fleet had shared when its key was first seen.
    pub(super) born: u64,
    /// What it takes over from the fleet, from its first message until its first row.
    pub(super) heritage: Option<Vec<Inherited>>,
    /// The values with no time that came before its first row.
    opening: BTreeMap<usize, Cell>,
    /// The same for computed signals, each with its source.
    opening_news: Vec<(usize, News)>,
    /// The times of its first row and its latest.
    pub(super) span: Option<(i64, i64)>,
    /// Updates that belong after the latest row, by their time and then their order.
    ahead: BTreeMap<(i64, u64), Update>,
    postponed: u64,
    apart: Option<Apart>,
    pub(super) rows: Buffer,
    pub(super) replaced: Buffer,
    pub(super) heard: Vec<Heard>,
    /// By source: the instant at which it was last heard.
    last_heard: BTreeMap<usize, i64>,
    pub(super) gaps: Gaps,
    /// The signals whose first value was a 32-bit float, until that has been told.
    pub(super) float32: Vec<usize>,
    /// About the bytes that were buffered since this was last taken.
    pub(super) added_bytes: usize,
    pub(super) is_waiting: bool,
    /// When the latest message came that was its own.
    pub(super) last_arrival: i64,
    pub(super) lanes: Lanes,
    pub(super) tally: Tally,
}

impl Trace {
    pub(super) fn new(key: Option<&str>, born: u64, gaps: Gaps, signals: usize) -> Self {
        Self { key: key.map(String::from), born, gaps, tally: Tally::new(signals), ..Self::default() }
    }

    /// Takes an update that has no time, and came before any that has.
    pub(super) fn open_with(&mut self, update: &Update, layout: &Layout) {
        self.opening.extend(update.samples.iter().cloned());
        if let Some(source) = layout.hearer(update) {
            self.opening_news.retain(|(other, _)| *other != source || update.news.message().is_some());
            self.opening_news.push((source, update.news.clone()));
        }
        if let Some(loss) = &update.loss {
            self.opening.extend(loss.columns.iter().map(|&column| (column, Cell::UNKNOWN)));
            self.miss(update, layout);
        }
    }

    /// Notes that messages were lost with which the trace might have begun earlier.
    pub(super) fn miss(&mut self, update: &Update, layout: &Layout) {
        let Some(loss) = &update.loss else { return };
        let cause = if loss.cause == Cause::Unheard { Cause::Backdated } else { loss.cause };
        for subject in layout.subjects(update.source, &loss.columns) {
            self.gaps.open_early(cause, subject);
        }
    }

    /// Writes the first row, with the values that it starts from.
    pub(super) fn start(&mut self, time: i64, layout: &Layout) {
        self.span = Some((time, time));
        self.rows.reach(time);
        self.gaps.start(time);
        let mut latest = BTreeMap::new();
        for Inherited { time: since, source, column, value } in
            self.heritage.replace(Vec::new()).unwrap_or_default()
        {
            if since == time {
                latest.remove(&column);
            }
            match value {
                _ if since < time => drop(latest.insert(column, (source, value))),
                Ok(cell) => self
                    .postpone(since, Update { source, samples: vec![(column, cell)], ..Update::default() }),
                Err(cause) => self.postpone(since, Update::loss(source, vec![column], cause)),
            }
        }
        for (column, (source, value)) in latest {
            if let Err(cause) = value {
                for subject in layout.subjects(source, &[column]) {
                    self.gaps.open(cause, subject, time, time.saturating_sub(1));
                }
            }
            self.opening.entry(column).or_insert(value.unwrap_or(Cell::UNKNOWN));
        }
        for sample in std::mem::take(&mut self.opening) {
            self.note_arrival(sample.0, &sample.1, layout);
            self.rows.put(&sample, Standing::Filler, &layout.columns);
        }
        for (source, news) in std::mem::take(&mut self.opening_news) {
            self.hear(time, source, &news, layout);
            self.last_heard.clear();
        }
    }

    /// Adds an update at an instant that is not before that of any other.
    #[inline]
    pub(super) fn write(&mut self, time: i64, update: &Update, layout: &Layout) {
        if self.is_ahead() {
            self.catch_up(time, layout);
        }
        if layout.ties == Some(Ties::Each) {
            return self.write_apart(time, update, layout);
        }
        self.apply(time, update, layout);
    }

    /// Writes at the first instant from `time` on that is after all samples of the update's signals,
    /// and after all messages of earlier times.
    fn write_apart(&mut self, time: i64, update: &Update, layout: &Layout) {
        let lost = update.loss.iter().flat_map(|loss| loss.columns.iter().copied());
        let columns = update.samples.iter().map(|sample| sample.0).chain(lost);
        let columns = columns.map(|column| layout.heard.len() + column).chain(layout.hearer(update));
        if columns.clone().next().is_none() {
            return self.apply(time, update, layout);
        }
        let apart =
            self.apart.get_or_insert_with(|| Apart { time, floor: time, end: time, free: Vec::new() });
        if apart.time < time {
            (apart.time, apart.floor) = (time, time.max(apart.end));
        }
        apart.free.resize(layout.heard.len() + layout.columns.all.len(), i64::MIN);
        let own = columns.clone().map(|column| apart.free[column]).fold(apart.floor, i64::max);
        if update.loss.as_ref().is_none_or(|loss| loss.is_timed) {
            columns.for_each(|column| apart.free[column] = own.saturating_add(1));
            apart.end = apart.end.max(own.saturating_add(1));
        }
        if own == time {
            return self.apply(time, update, layout);
        }
        let overdue =
            self.ahead.keys().next().filter(|_| self.ahead.len() >= MAX_AHEAD).map(|key| key.0.min(own));
        apart.floor = overdue.map_or(apart.floor, |overdue| overdue.saturating_add(1).max(apart.floor));
        self.postpone(own, update.clone());
        overdue.into_iter().for_each(|overdue| self.catch_up(overdue, layout));
    }

    /// Whether anything is postponed.
    pub(super) fn is_ahead(&self) -> bool {
        !self.ahead.is_empty()
    }

    pub(super) fn postpone(&mut self, time: i64, update: Update) {
        self.postponed += 1;
        self.ahead.insert((time, self.postponed), update);
    }

    /// Writes what was postponed to `time` or before.
    pub(super) fn catch_up(&mut self, time: i64, layout: &Layout) {
        while let Some(first) = self.ahead.first_entry().filter(|first| first.key().0 <= time) {
            let ((own, _), update) = first.remove_entry();
            self.apply(own, &update, layout);
        }
    }

    #[inline]
    fn apply(&mut self, time: i64, update: &Update, layout: &Layout) {
        let (_, last) = self.span.as_mut().expect("a trace is started before it is written to");
        if *last > time {
            // Only an update with no signal, which has nothing to add behind messages that were moved on.
            return;
        }
        assert!(*last < time || self.rows.len() > 0, "an instant is over once it has been flushed");
        *last = time;
        self.rows.reach(time);
        for sample in &update.samples {
            if let Some((cell, standing)) = self.rows.put(sample, Standing::Sample, &layout.columns) {
                self.replace(time, update.source, (sample.0, cell), standing, layout);
            }
            self.note_arrival(sample.0, &sample.1, layout);
        }
        if let Some(source) = layout.hearer(update) {
            self.hear(time, source, &update.news, layout);
        }
        if self.gaps.needs_samples() && (!update.samples.is_empty() || update.news.message().is_some()) {
            let signals = update
                .samples
                .iter()
                .map(|sample| sample.0)
                .filter(|&column| column < layout.columns.signals);
            signals.chain(layout.whole(update.source)).for_each(|subject| self.gaps.sample(subject, time));
        }
        if let Some(loss) = &update.loss {
            self.lose(time, update.source, loss, layout);
        }
        // A batch has a slot for every column in every row.
        self.added_bytes += weight(&update.samples) + (layout.columns.all.len() + 1) * size_of::<f64>();
    }

    fn hear(&mut self, time: i64, source: usize, news: &News, layout: &Layout) {
        let is_tie = self.last_heard.insert(source, time) == Some(time) && layout.ties != Some(Ties::Last);
        let entity = layout.name(layout.columns.signals + source);
        self.heard.push(Heard { time, entity, message: news.message().cloned(), is_tie });
        self.added_bytes += size_of::<Heard>() + news.weight();
    }

    #[inline]
    fn note_arrival(&mut self, column: usize, cell: &Cell, layout: &Layout) {
        if let Some(arrived @ false) = self.tally.arrived.get_mut(column)
            && cell.is_known()
        {
            *arrived = true;
            self.float32.extend(layout.columns.all[column].is_float32.then_some(column));
        }
    }

    #[cold]
    fn replace(
        &mut self,
        time: i64,
        source: Option<usize>,
        old: (usize, Cell),
        was: Standing,
        layout: &Layout,
    ) {
        match was {
            Standing::Filler => {}
            Standing::Dropped => {
                let loss = Loss { columns: vec![old.0], cause: Cause::Unheard, from: None, is_timed: true };
                self.postpone(
                    time.saturating_add(1),
                    Update { source, loss: Some(loss), ..Update::default() },
                );
            }
            Standing::Sample => {
                self.tally.replaced += 1;
                if layout.ties != Some(Ties::Last) {
                    self.replaced.add(time, &old, &layout.columns);
                }
            }
        }
    }

    /// A signal that has a sample at this instant keeps it, and is unknown from the next.
    #[cold]
    fn lose(&mut self, time: i64, source: Option<usize>, loss: &Loss, layout: &Layout) {
        let (mut spared, mut lost) = (Vec::new(), Vec::new());
        for &column in &loss.columns {
            match self.rows.standing(column, &layout.columns) {
                Some(Standing::Sample) if time < i64::MAX => spared.push(column),
                was => {
                    let is_dropped = loss.is_timed || was == Some(Standing::Dropped);
                    let standing = if is_dropped { Standing::Dropped } else { Standing::Filler };
                    self.rows.put(&(column, Cell::UNKNOWN), standing, &layout.columns);
                    lost.push(column);
                }
            }
        }
        for subject in layout.subjects(source, &lost) {
            self.gaps.open(loss.cause, subject, loss.from.unwrap_or(time), time.saturating_sub(1));
        }
        if !spared.is_empty() {
            let loss = Some(Loss { columns: spared, ..*loss });
            self.postpone(time + 1, Update { source, loss, ..Update::default() });
        }
    }
}
