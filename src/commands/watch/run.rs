//! A live run, as its caller sees it.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant};

use tracegate_traces::recording::{Directory, Recorder, Recording};

use super::board::{Audience, Board, Ended, Word};
use super::checkpoint::Keeper;
use super::dashboard::Dashboard;
use super::ingest::{Ingest, Intake, Outlet, Shared};
use super::judge::{Judge, Task};
use super::presence::Presence;
use super::setup::{Setup, invalid};
use super::standing::marks::{Line, MarkFile};
use super::subscriptions::Subscriptions;
use super::traffic::Traffic;
use super::{Event, Outcome, Reloader, Stopper, WatchOptions, lock};
use crate::commands::nearest::add_nearest;
use crate::error::{Error, Result};
use crate::report::Origin;
use crate::{Input, Options, Report, Spec, Time};

/// The events that may wait for the caller. Then the run waits, and in the end has an outage.
const UNREAD: usize = 65_536;

/// Judges the messages on the spec's brokers. It returns once every subscription is confirmed.
///
/// ```no_run
/// use tracegate::live::{Event, WatchOptions, watch};
///
/// let spec = tracegate::Spec::from_file("spec.toml")?;
/// for event in watch(&spec, &WatchOptions::default())? {
///     if let Event::Violation { name, time, .. } = event? {
///         println!("{name} is violated from {time} s");
///     }
/// }
/// # Ok::<(), tracegate::Error>(())
/// ```
///
/// # Errors
///
/// If the spec is wrong, a broker cannot be used, or the recording cannot be made.
pub fn watch(spec: &Spec, options: &WatchOptions) -> Result<Watch> {
    Watch::start(spec, true, options)
}

/// As [`watch`], but it only records, so the spec needs nothing but brokers and entities.
///
/// # Errors
///
/// As for [`watch`], and if `options` has no directory to record to.
pub fn record(spec: &Spec, options: &WatchOptions) -> Result<Watch> {
    if options.record.is_none() {
        return Err(Error::Invalid("there is no directory to record to".into()));
    }
    Watch::start(spec, false, options)
}

/// The events of a live run, from [`Event::Ready`] to [`Event::Result`] or an error.
///
/// Dropping it ends the run, and completes its recording.
pub struct Watch {
    /// Absent once the run has ended.
    words: Option<Receiver<Word>>,
    ready: VecDeque<(Event, Option<Line>)>,
    ended: Option<Result<Ended>>,
    stopper: Stopper,
    reloader: Option<Reloader>,
    pub(crate) shared: Arc<Shared>,
    dashboard: Option<Arc<Dashboard>>,
    marks: Option<MarkFile>,
    /// That of the latest event. It is written once the caller comes back for more.
    handed_over: Option<Line>,
    recording: Option<Input>,
    is_judging: bool,
}

/// Takes the recording that is to be resumed, if there is one, and has `setup` go by its clock.
fn reopen(setup: &mut Setup, options: &WatchOptions) -> Result<Option<Directory>> {
    let path = match (&options.record, options.resume, options.retain) {
        (_, _, Some(retain)) if retain <= Time::ZERO => return invalid("--retain must be more than zero"),
        (Some(path), true, _) => path,
        (None, true, _) => return invalid("a run can be resumed only from a recording; name its directory"),
        (_, false, Some(_)) => return invalid("--retain is for a run that can be resumed; add --resume"),
        (_, false, None) => return Ok(None),
    };
    let mut deletes = options.retain.is_some();
    if Recording::is_at(path) {
        let recording = Recording::open(path)?;
        setup.keep_clock(recording.clock().0, recording.clock().1);
        deletes |= recording.parts().start > 0;
    }
    Keeper::admit(setup, deletes)?;
    Ok(Directory::reopen(path)?)
}

/// The recorder of a run that has one. `reopened` is its recording, unless that is new.
fn recorder(setup: &Setup, reopened: Option<Directory>, options: &WatchOptions) -> Result<Option<Recorder>> {
    let Some(path) = &options.record else { return Ok(None) };
    let recorder = match reopened {
        Some(directory) => Recorder::append_to(&directory)?,
        None if options.resume => Recorder::append_to(&Directory::create(path, &setup.timing, setup.ties)?)?,
        None => Recorder::create_with(path, &setup.timing, setup.ties)?,
    };
    if options.resume || setup.live.forget_after.is_some() {
        recorder.directory().upgrade(options.resume)?;
    }
    Ok(Some(recorder))
}

impl Watch {
    fn start(spec: &Spec, is_judging: bool, options: &WatchOptions) -> Result<Self> {
        let mut setup = Setup::new(spec, is_judging)?;
        let reopened = reopen(&mut setup, options)?;
        let last = reopened.as_ref().map(Directory::last_entry).transpose()?.flatten();
        let task = Task {
            program: setup.program.clone(),
            is_judging,
            timing: setup.timing.clone(),
            ties: setup.ties,
            workers: Options { workers: options.workers, ..Options::default() }.workers(),
            batch_size: options.batch_size,
            cross_check: false,
        };
        let dashboard = if is_judging { Dashboard::connect(&setup)?.map(Arc::new) } else { None };

        // The recording comes last, so that a run which cannot start leaves none in its retry's way.
        let listener = setup.listen(last.map_or(i64::MIN, |(arrival, _)| arrival + 1))?;
        let duration = options.duration.map(|duration| Duration::from_nanos(duration.nanos().max(0) as u64));
        let deadline = duration.map(|duration| Instant::now() + duration);
        let recorder = recorder(&setup, reopened, options)?;
        let resumable = recorder.as_ref().filter(|_| options.resume);
        let mut marks = resumable.map(|recorder| MarkFile::open(recorder.directory())).transpose()?;
        let mut keeper = resumable.map(|recorder| Keeper::new(recorder.directory(), options.retain));
        keeper.iter_mut().try_for_each(|keeper| keeper.serve(&task, listener.start()))?;
        let mut board = if options.resume { Board::marking(&task) } else { Board::plain(&task) };
        if let Some(file) = &mut marks {
            if last.is_none() {
                file.add(board.checks())?;
            }
            board.take_marks(file.marks.clone());
        }

        let (start, stopper, recording) =
            (listener.start(), Stopper::new(&listener), options.record.as_ref().map(Input::file));
        let (reloader, reloads) = options.resume.then(|| Reloader::new(listener.waker())).unzip();
        let shared = Arc::new(Shared {
            board: Mutex::new(Arc::new(Mutex::new(Board::mute(&task.program)))),
            traffic: Mutex::new(Traffic::new(start, setup.tick)),
            whole_parts: AtomicU64::new(recorder.as_ref().map_or(0, Recorder::part)),
        });
        let silences = marks.as_ref().map(|file| file.marks.silences.clone()).unwrap_or_default();
        let intake = Intake {
            listener,
            subscriptions: Subscriptions::new(&setup),
            recorder,
            keeper,
            presence: Presence { live: setup.live, silences, start, restored: start },
            audience: Audience {
                dashboard: dashboard.clone(),
                stopper: stopper.clone(),
                fail_fast: options.fail_fast,
            },
            traffic: Traffic::new(start, setup.tick),
            reloads,
            name: recording.as_ref().filter(|_| !options.is_scratch).map_or("live".into(), Input::name),
            tick: setup.tick,
            deadline,
            latest: start,
            resumed: last.map(|_| start),
        };

        let ((words, heard), (started, has_started)) = (sync_channel(UNREAD), sync_channel(1));
        Outlet { words, shared: shared.clone() }.spawn(move |outlet| {
            let words = Some(outlet.words.clone());
            let Some((last, has_stopped)) = last else {
                let judge = Judge::new(&task, board, words, None)?;
                let mut ingest = Ingest::new(intake, task, judge, outlet.clone());
                ingest.go_live(Vec::new(), |_| None);
                ingest.begin()?;
                let _ = started.send(());
                return ingest.run();
            };
            let (judge, first) = Judge::of_recording(&task, (board, words), intake.directory().path(), true)?;
            let mut ingest = Ingest::new(intake, task, judge, outlet.clone());
            let _ = started.send(());
            ingest.resume(first, last, has_stopped)?;
            ingest.run()
        });
        if has_started.recv().is_err() {
            let mut failures = heard
                .iter()
                .filter_map(|word| if let Word::Ended(ended) = word { ended.err() } else { None });
            return Err(failures.next().expect("a run that does not start says why"));
        }
        let first = [Event::Ready].into_iter().chain(setup.warnings.into_iter().map(Event::Warning));
        Ok(Self {
            words: Some(heard),
            ready: first.map(|event| (event, None)).collect(),
            ended: None,
            stopper,
            reloader,
            shared,
            dashboard,
            marks,
            handed_over: None,
            recording,
            is_judging,
        })
    }

    /// A way to end the run, or to suspend one that can be resumed.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// A way to change the spec, if the run can be resumed.
    pub fn reloader(&self) -> Option<Reloader> {
        self.reloader.clone()
    }

    /// As [`Iterator::next`], but it gives up after `timeout`.
    pub fn poll(&mut self, timeout: Duration) -> Poll<Option<Result<Event>>> {
        self.next_event(timeout).unwrap_or_else(|error| {
            self.abandon();
            Poll::Ready(Some(Err(error)))
        })
    }

    fn next_event(&mut self, timeout: Duration) -> Result<Poll<Option<Result<Event>>>> {
        let since = Instant::now();
        loop {
            self.mark()?;
            if let Some((event, line)) = self.ready.pop_front() {
                self.dashboard.iter().for_each(|dashboard| dashboard.log(&event));
                self.handed_over = line;
                return Ok(Poll::Ready(Some(Ok(event))));
            }
            let Some(words) = &self.words else { return Ok(Poll::Ready(None)) };
            match words.recv_timeout(timeout.saturating_sub(since.elapsed())) {
                Ok(Word::Event(event, line)) => self.ready.push_back((event, line)),
                Ok(Word::Line(line)) => self.handed_over = Some(line),
                Ok(Word::Ended(ended)) => {
                    self.stopper.stop();
                    self.ended.get_or_insert(ended);
                }
                Err(RecvTimeoutError::Timeout) => return Ok(Poll::Pending),
                Err(RecvTimeoutError::Disconnected) => self.conclude()?,
            }
        }
    }

    /// Notes that the latest event has been announced.
    fn mark(&mut self) -> Result<()> {
        self.marks.as_mut().zip(self.handed_over.take()).map_or(Ok(()), |(marks, line)| marks.add(line))
    }

    /// Says that the latest event has reached nobody. Neither it nor any later one counts as announced.
    pub(crate) fn go_unheard(&mut self) {
        self.marks = None;
        self.stopper.stop();
    }

    fn conclude(&mut self) -> Result<()> {
        (self.words, self.marks) = (None, None);
        let Ended { program, runs, counts } = self.ended.take().expect("a run says how it ended")?;
        let origin = Origin { inputs: self.recording.take().into_iter().collect(), ..Origin::default() };
        let mut report = self.is_judging.then(|| Report { runs, origin, ..Report::new(&program) });
        report.iter_mut().try_for_each(|report| add_nearest(report, &Options::default()))?;
        let result = Event::Result(Box::new(Outcome { report, counts }));
        lock(&lock(&self.shared.board)).audience = None;
        if let Some(dashboard) = self.dashboard.take().and_then(Arc::into_inner) {
            dashboard.log(&result);
            self.ready.extend(dashboard.finish().map(|warning| (Event::Warning(warning), None)));
        }
        self.ready.push_back((result, None));
        Ok(())
    }

    /// Ends the run, and waits for its recording. What it still says is not announced.
    fn abandon(&mut self) {
        self.go_unheard();
        self.ready.clear();
        self.words.take().into_iter().flatten().for_each(drop);
    }
}

impl Iterator for Watch {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        loop {
            if let Poll::Ready(event) = self.poll(Duration::MAX) {
                return event;
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.mark();
        self.abandon();
    }
}
