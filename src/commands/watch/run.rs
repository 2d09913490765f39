//! A live run, as its caller sees it.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tracegate_traces::messages::{Decoder, Timing};
use tracegate_traces::recording::Recorder;

use super::dashboard::Dashboard;
use super::ingest::{Ended, Ingest, Intake, Word};
use super::setup::{Setup, growth_warnings};
use super::{Event, Outcome, Status, Stopper, Traffic, WatchOptions};
use crate::commands::check::runnable;
use crate::commands::nearest::add_nearest;
use crate::error::{Error, Result};
use crate::program::Program;
use crate::report::Origin;
use crate::runtime::live::Session;
use crate::runtime::timers::Queue;
use crate::runtime::{self, Notice};
use crate::{Input, Options, Report, Run, Spec, Verdict};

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
    let program = runnable(spec)?;
    Watch::start(Setup::new(spec)?, Some(program), options)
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
    Watch::start(Setup::new(spec)?, None, options)
}

/// The events of a live run, from [`Event::Ready`] to [`Event::Result`] or an error.
///
/// Dropping it ends the run, and completes its recording.
pub struct Watch {
    /// Absent once the run has ended.
    running: Option<(Receiver<Word>, JoinHandle<Ended>)>,
    ready: VecDeque<Event>,
    stopper: Stopper,
    traffic: Arc<Mutex<Traffic>>,
    pub(crate) status: Status,
    dashboard: Option<Dashboard>,
    name: String,
    recording: Option<Input>,
    is_judging: bool,
    fail_fast: bool,
    ends_with_scenarios: bool,
    /// If messages can be late: the traces and scenarios that have passed so far. Until the run ends,
    /// a late message can put any of them in doubt.
    withheld: Option<Vec<(usize, usize)>>,
}

impl Watch {
    fn start(setup: Setup, program: Option<Arc<Program>>, options: &WatchOptions) -> Result<Self> {
        let is_judging = program.is_some();
        let program = program
            .unwrap_or_else(|| Arc::new(Program { entities: setup.entities.clone(), ..Program::default() }));
        let mut request = runtime::request(&program);
        request.batch_rows = options.batch_size.map_or(request.batch_rows, usize::from);

        let (words, heard) = sync_channel(UNREAD);
        let timers = Arc::new(Mutex::new(Queue::default()));
        let (notices, queue) = (words.clone(), timers.clone());
        let notify = Arc::new(move |trace, notice| match notice {
            Notice::Timer(timer, time) => {
                queue.lock().unwrap_or_else(PoisonError::into_inner).set(trace, timer, time)
            }
            notice => drop(notices.send(Word::Notice(trace, notice))),
        });
        let workers = if setup.is_fleet() {
            Options { workers: options.workers, ..Options::default() }.workers()
        } else {
            1
        };
        let dashboard = if is_judging { Dashboard::connect(&setup)? } else { None };
        // The recording comes last, so that a run which cannot start leaves none in its retry's way.
        let listener = setup.listen()?;
        let duration = options.duration.map(|duration| Duration::from_nanos(duration.nanos().max(0) as u64));
        let deadline = duration.map(|duration| Instant::now() + duration);
        let recorder = options
            .record
            .as_ref()
            .map(|directory| Recorder::create_with(directory, &setup.timing, setup.ties))
            .transpose()?;

        let mut decoder = Decoder::new(&request, setup.timing.clone());
        decoder.ties(setup.ties);
        decoder.let_keys_rest();
        let (stopper, traffic) = (Stopper::new(&listener), Arc::<Mutex<Traffic>>::default());
        let brokers = setup.subscriptions.iter().map(|(broker, _)| broker.name().to_owned()).collect();
        let intake = Intake { listener, brokers, stopper: stopper.clone(), tick: setup.tick, deadline };
        // The ingest's thread is worker 0 of the dataflow, which cannot move from one thread to another.
        let (judged, counted, (started, has_started)) = (program.clone(), traffic.clone(), sync_channel(1));
        let ingest = thread::spawn(move || {
            let session = is_judging.then(|| Session::start(&judged, workers, notify)).transpose()?;
            let mut ingest = Ingest::new(decoder, recorder, session, words, timers, counted);
            ingest.start(intake.listener.start())?;
            let _ = started.send(());
            ingest.run(intake)
        });
        if has_started.recv().is_err() {
            return Err(ingest
                .join()
                .map_or_else(|panic| Error::of_panic(&*panic), |it| it.expect_err("it did not start")));
        }
        let warnings = program
            .warnings
            .iter()
            .chain(&setup.warnings)
            .cloned()
            .chain(growth_warnings(&program))
            .map(Event::Warning);
        let recording = options.record.as_ref().map(Input::file);
        Ok(Self {
            running: Some((heard, ingest)),
            ready: [Event::Ready].into_iter().chain(warnings).collect(),
            stopper,
            traffic,
            dashboard,
            name: recording.as_ref().filter(|_| !options.is_scratch).map_or("live".into(), Input::name),
            recording,
            is_judging,
            fail_fast: options.fail_fast,
            // A fleet may always gain a key.
            ends_with_scenarios: program.properties.is_empty() && !setup.is_fleet(),
            withheld: matches!(setup.timing, Timing::Payload { .. }).then(Vec::new),
            status: Status { program, traces: Vec::new(), decided: Vec::new() },
        })
    }

    /// A way to end the run.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// As [`Iterator::next`], but it gives up after `timeout`.
    pub fn poll(&mut self, timeout: Duration) -> Poll<Option<Result<Event>>> {
        let since = Instant::now();
        loop {
            if let Some(event) = self.ready.pop_front() {
                self.dashboard.iter().for_each(|dashboard| dashboard.log(&event));
                return Poll::Ready(Some(Ok(event)));
            }
            let Some((words, _)) = &self.running else { return Poll::Ready(None) };
            match words.recv_timeout(timeout.saturating_sub(since.elapsed())) {
                Ok(word) => self.hear(word),
                Err(RecvTimeoutError::Timeout) => return Poll::Pending,
                Err(RecvTimeoutError::Disconnected) => {
                    if let Err(error) = self.conclude() {
                        return Poll::Ready(Some(Err(error)));
                    }
                }
            }
        }
    }

    pub(crate) fn traffic(&self) -> Traffic {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn hear(&mut self, word: Word) {
        match word {
            Word::Event(event) => self.ready.push_back(event),
            Word::Trace(key, origin) => {
                self.status.begin(key, origin);
                self.dashboard.iter().for_each(|dashboard| dashboard.begin(&self.status));
            }
            Word::Notice(trace, notice) => {
                let event = match (&notice, &mut self.withheld) {
                    (&Notice::ScenarioEnded { scenario, ref result }, Some(withheld))
                        if result.verdict == Verdict::Satisfied =>
                    {
                        withheld.push((trace, scenario));
                        self.status.note(trace, &Notice::ScenarioOver { scenario })
                    }
                    _ => self.status.note(trace, &notice),
                };
                self.dashboard.iter().for_each(|dashboard| dashboard.note(&self.status, trace, &notice));
                let has_failed = event.as_ref().and_then(Event::failure) == Some(false);
                let have_ended = !self.status.traces[trace].ended.contains(&false);
                if (self.fail_fast && has_failed) || (self.ends_with_scenarios && have_ended) {
                    self.stopper.stop();
                }
                self.ready.extend(event);
            }
        }
    }

    fn conclude(&mut self) -> Result<()> {
        let (_, ingest) = self.running.take().expect("a run ends once");
        let (judged, counts) = ingest.join().map_err(|panic| Error::of_panic(&*panic))??;
        for (trace, scenario) in self.withheld.take().into_iter().flatten() {
            let result =
                judged[judged.partition_point(|it| it.trace < trace)].findings[0].scenarios[scenario].clone();
            self.ready.extend(self.status.note(trace, &Notice::ScenarioEnded { scenario, result }));
        }
        let program = &self.status.program;
        let runs = judged.into_iter().map(|judged| Run::new(program, self.name.clone(), 0, judged)).collect();
        let origin = Origin { inputs: self.recording.take().into_iter().collect(), ..Origin::default() };
        let mut report = self.is_judging.then(|| Report { runs, origin, ..Report::new(program) });
        report.iter_mut().try_for_each(|report| add_nearest(report, &Options::default()))?;
        let result = Event::Result(Box::new(Outcome { report, counts }));
        if let Some(dashboard) = self.dashboard.take() {
            dashboard.log(&result);
            self.ready.extend(dashboard.finish().map(Event::Warning));
        }
        self.ready.push_back(result);
        Ok(())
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
        if let Some((words, ingest)) = self.running.take() {
            self.stopper.stop();
            drop(words);
            let _ = ingest.join();
        }
    }
}
