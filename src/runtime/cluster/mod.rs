//! Several processes on one job, as a timely cluster with one worker in each.
//!
//! Each process judges its share of the tasks with its own pool, and only results cross the wire,
//! to process 0. That process and each other one watch each other by heartbeats, and it says when
//! the job is over. The link's threads last as long as the process, so only the command uses it.

mod fingerprint;
mod meeting;
mod socket;

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub(crate) use fingerprint::{Fingerprint, fingerprint};
use serde::{Deserialize, Serialize};
use socket::{Guarded, Loss};
use timely::WorkerConfig;
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::{Allocator, ProcessBuilder};
use timely::dataflow::InputHandleVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::worker::Worker;

use crate::error::{Error, Result};
use crate::runtime::TraceResult;

/// How long process 0 waits for the others to hear its last word.
const FAREWELL: Duration = Duration::from_secs(1);

/// The processes of a job, and which of them this is.
#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub(crate) hosts: Vec<String>,
    pub(crate) process: usize,
    /// How long a peer may be absent or silent.
    pub(crate) timeout: Duration,
}

impl Cluster {
    fn name(&self, process: usize) -> String {
        format!("process {process} at {}", self.hosts[process])
    }
}

/// A task's number, and its results or why its input cannot be read.
type Outcome<E = Error> = (usize, Result<Vec<TraceResult>, E>);

#[derive(Clone, Serialize, Deserialize)]
enum Message {
    Heartbeat,
    Finished(Outcome<String>),
    /// From process 0: the job is done, or why it is given up.
    Over(Option<String>),
}

/// This process's end of the cluster.
pub(crate) struct Link {
    cluster: Cluster,
    /// Each message goes with the process that it is for.
    input: InputHandleVec<u64, (usize, Message)>,
    received: Rc<RefCell<Vec<(usize, Message)>>>,
    /// Dropping it would wait for peers that may be gone.
    worker: ManuallyDrop<Worker>,
    /// The peers that this process watches.
    watched: Vec<(usize, TcpStream)>,
    losses: Receiver<(usize, Loss)>,
    beaten: Instant,
    /// Whether process 0 has said that the job is done.
    pub(crate) over: bool,
}

impl Link {
    /// Waits for the other processes, all of which must name the same `job`.
    pub(crate) fn join(cluster: &Cluster, job: &Fingerprint) -> Result<Self> {
        let sockets = meeting::meet(cluster, job).map_err(Error::Invalid)?;
        let broken = |error| Error::Invalid(format!("cannot set up the cluster: {error}"));
        let ((report, losses), mut watched, mut guarded) = (channel(), Vec::new(), Vec::new());
        for (peer, socket) in sockets.into_iter().enumerate() {
            if let Some(socket) = &socket {
                let watch = peer == 0 || cluster.process == 0;
                socket.set_read_timeout(watch.then_some(cluster.timeout)).map_err(broken)?;
                watched.extend(
                    watch.then(|| socket.try_clone().map(|it| (peer, it))).transpose().map_err(broken)?,
                );
            }
            guarded.push(socket.map(|socket| Guarded { socket, peer, losses: report.clone() }));
        }
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), hooks.spill.clone());
        let (mut builders, threads) =
            initialize_networking_from_sockets(local, guarded, cluster.process, 1, hooks).map_err(broken)?;
        std::mem::forget(threads);

        let mut worker =
            Worker::new(WorkerConfig::default(), Allocator::Tcp(builders.remove(0).build()), None);
        let (mut input, received) = (InputHandleVec::new(), Rc::<RefCell<Vec<_>>>::default());
        let inbox = received.clone();
        worker.dataflow(|scope| {
            let by_process = Exchange::new(|(process, _): &(usize, Message)| *process as u64);
            input.to_stream(scope).sink(by_process, "Deliver", move |(input, _)| {
                input.for_each(|_, batch: &mut Vec<_>| inbox.borrow_mut().append(batch));
            });
        });
        let (cluster, worker) = (cluster.clone(), ManuallyDrop::new(worker));
        Ok(Self { cluster, input, received, worker, watched, losses, beaten: Instant::now(), over: false })
    }

    /// Whether this is process 0.
    pub(crate) fn reports(&self) -> bool {
        self.cluster.process == 0
    }

    pub(crate) fn send(&mut self, (task, outcome): Outcome) {
        self.input.send((0, Message::Finished((task, outcome.map_err(|error| error.to_string())))));
    }

    /// Moves messages both ways, and gives the outcomes that have come. Call it many times a second.
    pub(crate) fn exchange(&mut self) -> Result<Vec<Outcome>> {
        if self.beaten.elapsed() > self.cluster.timeout / 10 {
            self.tell(&Message::Heartbeat);
            self.beaten = Instant::now();
        }
        // Whatever a lost peer said last is read before its loss counts.
        let loss = self.losses.try_iter().find(|(lost, _)| self.watched.iter().any(|(peer, _)| peer == lost));
        self.step();
        let mut outcomes = Vec::new();
        for (_, message) in self.received.take() {
            match message {
                Message::Heartbeat => {}
                Message::Finished((task, outcome)) => outcomes.push((task, outcome.map_err(Error::Invalid))),
                Message::Over(None) => self.over = true,
                Message::Over(Some(reason)) => {
                    return Err(Error::Invalid(format!("process 0 gave up: {reason}")));
                }
            }
        }
        let Some((peer, loss)) = loss.filter(|_| !self.over) else { return Ok(outcomes) };
        self.watched.retain(|(other, _)| *other != peer);
        Err(Error::Invalid(match loss {
            Loss::Gone => format!("{} has gone", self.cluster.name(peer)),
            Loss::Silent => format!(
                "{} has been silent for {} s",
                self.cluster.name(peer),
                self.cluster.timeout.as_secs_f64()
            ),
        }))
    }

    /// Ends the job, with the error that stopped it if there is one.
    pub(crate) fn leave(mut self, error: Option<&Error>) {
        if self.cluster.process == 0 {
            self.tell(&Message::Over(error.map(|error| error.to_string().replace('\n', " "))));
            self.step();
            let deadline = Instant::now() + FAREWELL;
            while !self.watched.is_empty()
                && let Ok((gone, _)) =
                    self.losses.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                self.watched.retain(|(peer, _)| *peer != gone);
            }
        }
        self.watched.iter().for_each(|(_, socket)| drop(socket.shutdown(Shutdown::Write)));
    }

    fn tell(&mut self, message: &Message) {
        self.watched.iter().for_each(|&(peer, _)| self.input.send((peer, message.clone())));
    }

    fn step(&mut self) {
        let next = self.input.time() + 1;
        self.input.advance_to(next);
        self.worker.step();
    }
}
