//! One spec at work on a run's entries, be they live or recorded.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};

use tracegate_traces::messages::{Counts, Decoder, Entry, Receipt, Timing, What};
use tracegate_traces::recording::{ARRIVAL, Recording};
use tracegate_traces::{Event, Ties};

use super::board::{Board, Word};
use super::checkpoint::{Footing, Seam};
use super::lock;
use super::standing::suspension::reopen;
use crate::Run;
use crate::error::Result;
use crate::program::Program;
use crate::runtime::live::Session;
use crate::runtime::timers::{self, Queue};
use crate::runtime::{self, Memories, Notice, TraceResult};

/// All that a judge is made from.
#[derive(Clone)]
pub(super) struct Task {
    pub(super) program: Arc<Program>,
    /// If not, entries are only decoded, for their recording.
    pub(super) is_judging: bool,
    pub(super) timing: Timing,
    pub(super) ties: Option<Ties>,
    /// The most that a fleet is spread over.
    pub(super) workers: usize,
    pub(super) batch_size: Option<NonZeroUsize>,
    pub(super) cross_check: bool,
}

/// The thread that makes it is worker 0 of its dataflow, so it cannot move to another.
pub(super) struct Judge {
    pub(super) decoder: Decoder,
    pub(super) board: Arc<Mutex<Board>>,
    /// The brokers and topics that its entries say were subscribed to.
    pub(super) subscribed: BTreeSet<(String, String)>,
    /// Present if it begins at a checkpoint.
    pub(super) seam: Option<Seam>,
    program: Arc<Program>,
    session: Option<Session>,
    /// The workers set these.
    timers: Arc<Mutex<Queue>>,
    /// How many traces the board knows of.
    traces: usize,
}

impl Judge {
    /// One for a recording, and the number of the first part that it is to read. See [`Footing::find`].
    pub(super) fn of_recording(
        task: &Task,
        (board, words): (Board, Option<SyncSender<Word>>),
        directory: &Path,
        is_in_haste: bool,
    ) -> Result<(Self, u64)> {
        let seam = Footing::find(directory, task, is_in_haste)?
            .map(|footing| Seam::new(footing, &task.program, None));
        let mut judge = Self::new(task, board, words, seam)?;
        judge.seam.iter().for_each(|seam| seam.add_departed(&mut lock(&judge.board).status));
        let part = judge.read_excerpt(directory)?;
        Ok((judge, part))
    }

    /// What the board has to say goes to `words`.
    pub(super) fn new(
        task: &Task,
        board: Board,
        words: Option<SyncSender<Word>>,
        seam: Option<Seam>,
    ) -> Result<Self> {
        let mut request = runtime::request(&task.program);
        request.batch_rows = task.batch_size.map_or(request.batch_rows, usize::from);
        let mut decoder = Decoder::new(&request, task.timing.clone());
        decoder.ties(task.ties);
        decoder.let_keys_rest();

        let (board, timers) = (Arc::new(Mutex::new(board)), Arc::<Mutex<Queue>>::default());
        let (noting, queue) = (board.clone(), timers.clone());
        let notify = Arc::new(move |trace, notice| match notice {
            Notice::Timer(timer, time) => lock(&queue).set(trace, timer, time),
            notice => {
                // The caller may need the board before it takes another word.
                let said = lock(&noting).hear(trace, notice);
                if let Some(words) = &words {
                    said.into_iter().for_each(|word| drop(words.send(word)));
                }
            }
        });
        let workers = if timers::is_fleet(&task.program.entities) { task.workers } else { 1 };
        let recalling = board.clone();
        let memories: Memories =
            Arc::new(move |trace| lock(&recalling).status.traces[trace].past.as_ref()?.memory());
        // The naive evaluator knows no checkpoints.
        let (program, extras) = match &seam {
            Some(seam) => (seam.masked.clone(), (false, Some(memories))),
            None => (task.program.clone(), (task.cross_check, None)),
        };
        let session =
            task.is_judging.then(|| Session::start(&program, workers, extras, notify)).transpose()?;
        Ok(Self { decoder, board, subscribed: BTreeSet::new(), seam, program, session, timers, traces: 0 })
    }

    /// Decodes an entry. Nothing is judged before [`Self::hand_on`].
    #[inline]
    pub(super) fn push(&mut self, entry: &Entry<'_>) -> Result<Receipt> {
        if let What::Subscribed { topic, .. } = entry.what {
            self.subscribed.insert((entry.broker.into(), topic.into()));
        }
        Ok(self.decoder.push(entry)?)
    }

    /// Judges some parts of a recording.
    pub(super) fn read(&mut self, directory: &Path, parts: Range<u64>) -> Result<()> {
        let mut recording = Recording::open_parts(directory, parts)?;
        while recording.read(|entry| self.take(entry))? {}
        Ok(())
    }

    /// Judges the excerpt that it begins at, if any, and gives the number of the part that follows.
    pub(super) fn read_excerpt(&mut self, directory: &Path) -> Result<u64> {
        self.seam.iter().for_each(|seam| seam.begin_excerpt(&mut self.decoder));
        if let Some(footing) = self.seam.as_ref().map(Seam::footing) {
            footing.read_excerpt(directory, |entry| self.take(entry))?;
        }
        Ok(self.seam.as_mut().map_or(0, |seam| seam.end_excerpt(&mut self.decoder)))
    }

    #[inline]
    fn take(&mut self, entry: &Entry<'_>) -> Result<()> {
        self.push(entry)?;
        if self.decoder.has_events() { self.hand_on() } else { Ok(()) }
    }

    /// About the checks whose past is gone.
    pub(super) fn warnings(&self) -> Vec<String> {
        self.seam.as_ref().map_or_else(Vec::new, |seam| seam.footing().warnings().collect())
    }

    /// Gives a row to each silent key for which time alone may have decided something.
    pub(super) fn wake(&mut self) {
        lock(&self.timers).wake(&mut self.decoder);
    }

    /// Sends the rows that are ready to the workers.
    pub(super) fn hand_on(&mut self) -> Result<()> {
        self.feed(Some)?;
        self.session.as_mut().map_or(Ok(()), Session::flush)
    }

    /// Feeds the events that `sieve` lets through.
    fn feed(&mut self, mut sieve: impl FnMut(Event) -> Option<Event>) -> Result<()> {
        while let Some((key, first)) = self.decoder.origin(self.traces) {
            let past = self.seam.as_mut().map(|seam| seam.begin(key, first));
            lock(&self.board).begin(key.map(String::from), first, past);
            self.traces += 1;
        }
        while let Some(event) = self.decoder.next_event() {
            let mut feed =
                |event| self.session.as_mut().zip(sieve(event)).map_or(Ok(()), |(it, event)| it.feed(event));
            match &mut self.seam {
                Some(seam) => seam.pass(event, &self.board, feed)?,
                None => feed(event)?,
            }
        }
        Ok(())
    }

    fn drain(&mut self) -> Result<()> {
        self.session.as_mut().map_or(Ok(()), Session::drain)
    }

    /// Waits until the board has all that the entries so far decide. The next must arrive later.
    pub(super) fn settle(&mut self) -> Result<()> {
        // The first pass sets the timers that the second obeys.
        for _ in 0..2 {
            self.decoder.tick();
            self.wake();
            self.decoder.flush();
            self.hand_on()?;
            self.drain()?;
        }
        Ok(())
    }

    pub(super) fn counts(&self) -> Counts {
        self.decoder.counts()
    }

    /// Closes every trace. `input` has the name and the position of what they are reported under.
    pub(super) fn close(mut self, input: (&str, usize)) -> Result<(Vec<Run>, Counts)> {
        self.decoder.finish(ARRIVAL);
        self.hand_on()?;
        Ok((self.runs(input)?, self.counts()))
    }

    /// As [`Self::close`], but gives each trace as it stands, and announces nothing that closing would decide.
    pub(super) fn suspend(mut self, input: (&str, usize)) -> Result<(Vec<Run>, Counts)> {
        self.hand_on()?;
        self.decoder.finish(ARRIVAL);
        let mut ends = Vec::new();
        self.feed(|event| match event {
            Event::End { .. } => {
                ends.push(event);
                None
            }
            event => Some(event),
        })?;
        self.drain()?;
        lock(&self.board).suspend();
        if let Some(session) = &mut self.session {
            ends.into_iter().try_for_each(|end| session.feed(end))?;
        }
        let mut runs = self.runs(input)?;
        let status = &lock(&self.board).status;
        runs.iter_mut()
            .zip(&status.traces)
            .for_each(|(run, trace)| trace.past.iter().for_each(|past| past.restore(run)));
        reopen(&mut runs, status);
        if let Some(seam) = &self.seam {
            runs = seam.all_runs(runs, status, input);
        }
        Ok((runs, self.counts()))
    }

    fn runs(&mut self, (name, position): (&str, usize)) -> Result<Vec<Run>> {
        let judged = self.results()?;
        Ok(judged.into_iter().map(|judged| Run::new(&self.program, name.into(), position, judged)).collect())
    }

    /// Those of the traces in order, once they have all ended.
    pub(super) fn results(&mut self) -> Result<Vec<TraceResult>> {
        self.session.take().map_or(Ok(Vec::new()), Session::finish)
    }
}
