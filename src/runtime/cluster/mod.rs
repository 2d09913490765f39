//! Several processes on one job. Their workers are the workers of one timely dataflow.
//!
//! Timely trusts its sockets, so this module opens and guards them: processes meet within a deadline,
//! make sure that they run the same job, and watch one another. Process 0 says when the job is over.
//! The threads of a link last as long as the process, so only the command uses one.

mod fingerprint;
mod meeting;
mod socket;

use std::net::ToSocketAddrs;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub(crate) use fingerprint::{Fingerprint, fingerprint};
use socket::{Guarded, Heart, News};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};

use crate::error::{Error, Result};
use crate::options::Cluster;

/// How long process 0 waits for the others to hear its last word. They wait as long for it when
/// one of them goes, since that one may have heard it first.
const FAREWELL: Duration = Duration::from_secs(1);

impl Cluster {
    fn name(&self, process: usize) -> String {
        format!("process {process} at {}", self.hosts[process])
    }

    /// Says which host names lead back to this machine, though the cluster seems to have several.
    /// Debian gives a machine's own name such an address.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let is_loopback = |host: &String| {
            let addresses = Vec::from_iter(host.to_socket_addrs().into_iter().flatten());
            !addresses.is_empty() && addresses.iter().all(|address| address.ip().is_loopback())
        };
        let loopbacks = Vec::from_iter(self.hosts.iter().map(is_loopback));
        let warning = |process: usize| {
            let (host, port) = self.hosts[process].rsplit_once(':')?;
            let remedy = match process.cmp(&self.process) {
                std::cmp::Ordering::Equal if self.listen.is_none() => {
                    format!("so other machines cannot reach this process; add --listen 0.0.0.0:{port}")
                }
                std::cmp::Ordering::Less => {
                    format!("so process {process} is sought on this machine; give its real address")
                }
                _ => return None,
            };
            Some(format!("`{host}` in --hosts resolves to a loopback address, {remedy}"))
        };
        let suspects =
            (0..self.hosts.len()).filter(|&process| loopbacks[process] && loopbacks.contains(&false));
        suspects.filter_map(warning).collect()
    }
}

/// This process's end of the cluster.
pub(crate) struct Link {
    cluster: Cluster,
    /// By process.
    pub(crate) workers: Vec<usize>,
    /// By process, until timely has them.
    sockets: Vec<Option<Guarded>>,
    hearts: Vec<(usize, Heart)>,
    news: Receiver<(usize, News)>,
    /// The first loss of a process other than 0, as another such has seen it.
    loss: Option<(Instant, String)>,
}

impl Link {
    /// Waits for the other processes, all of which must name the same `job`. This one has `workers`.
    pub(crate) fn join(cluster: &Cluster, job: &Fingerprint, workers: usize) -> Result<Self> {
        let peers = meeting::meet(cluster, job, workers).map_err(Error::Invalid)?;
        let ((report, news), mut hearts) = (channel(), Vec::new());
        let workers =
            peers.iter().map(|peer| peer.as_ref().map_or(workers, |(_, workers)| *workers)).collect();
        let mut sockets = Vec::new();
        for (peer, socket) in peers.into_iter().enumerate() {
            let guarded =
                socket.map(|(socket, _)| Guarded::new(socket, peer, cluster.timeout, report.clone()));
            let (socket, heart) = guarded.transpose().map_err(broken)?.unzip();
            sockets.push(socket);
            hearts.extend(heart.map(|heart| (peer, heart)));
        }
        Ok(Self { cluster: cluster.clone(), workers, sockets, hearts, news, loss: None })
    }

    /// Hands the sockets to timely, for so many workers in every process.
    pub(crate) fn allocators(&mut self, threads: usize) -> Result<Vec<AllocatorBuilder>> {
        let (hooks, sockets) = (Hooks::default(), std::mem::take(&mut self.sockets));
        let local = ProcessBuilder::new_typed_vector(threads, hooks.refill.clone(), hooks.spill.clone());
        let (builders, guard) =
            initialize_networking_from_sockets(local, sockets, self.cluster.process, threads, hooks)
                .map_err(broken)?;
        // Dropping it would wait for peers that may be gone.
        std::mem::forget(guard);
        Ok(builders.into_iter().map(AllocatorBuilder::Tcp).collect())
    }

    /// Whether process 0 has said that the job is done. It fails if the job cannot go on.
    pub(crate) fn is_over(&mut self) -> Result<bool> {
        while let Ok((peer, news)) = self.news.try_recv() {
            let (name, seconds) = (self.cluster.name(peer), self.cluster.timeout.as_secs_f64());
            let loss = match news {
                News::LastWord(reason) if reason.is_empty() => return Ok(true),
                News::LastWord(reason) => return Err(Error::Invalid(format!("process 0 gave up: {reason}"))),
                News::Gone => format!("{name} has gone"),
                News::Silent => format!("{name} has been silent for {seconds} s"),
            };
            self.hearts.retain(|(other, _)| *other != peer);
            if peer == 0 || self.cluster.process == 0 {
                return Err(Error::Invalid(loss));
            }
            self.loss.get_or_insert((Instant::now(), loss));
        }
        self.loss
            .take_if(|(since, _)| since.elapsed() > FAREWELL)
            .map_or(Ok(false), |(_, it)| Err(Error::Invalid(it)))
    }

    /// Ends the job, with the error that stopped it if there is one.
    pub(crate) fn leave(mut self, error: Option<&Error>) {
        if self.cluster.process == 0 {
            let word = error.map_or(String::new(), |error| error.to_string().replace('\n', " "));
            self.hearts.iter().for_each(|(_, heart)| heart.say_last(word.clone()));
            let deadline = Instant::now() + FAREWELL;
            while !self.hearts.is_empty()
                && let Ok((gone, _)) =
                    self.news.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                self.hearts.retain(|(peer, _)| *peer != gone);
            }
        }
    }
}

fn broken(error: std::io::Error) -> Error {
    Error::Invalid(format!("cannot set up the cluster: {error}"))
}
