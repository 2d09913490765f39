//! Opens a socket between every two processes, within a deadline, and makes sure that they run the
//! same job.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::{Cluster, Fingerprint};
use crate::Options;

const RETRY: Duration = Duration::from_millis(20);
/// How long something that has connected may take to say what it is.
const GREETING_TIME: Duration = Duration::from_secs(2);
const GREETING_BYTES: usize = 128;

/// For each process but this one, a socket and its number of workers. Each process calls the earlier ones, and waits for the later.
pub(super) fn meet(
    cluster: &Cluster,
    job: &Fingerprint,
    workers: usize,
) -> Result<Vec<Option<(TcpStream, usize)>>, String> {
    let Cluster { hosts, process, listen, timeout } = cluster;
    let deadline = Instant::now() + *timeout;
    let absent = |peer| format!("{} did not join within {} s", cluster.name(peer), timeout.as_secs_f64());
    let ours = format!("tracegate {} {process} {job}/{workers}", env!("CARGO_PKG_VERSION"));
    let address = listen.as_ref().unwrap_or(&hosts[*process]);
    let listener = TcpListener::bind(address).and_then(|it| it.set_nonblocking(true).map(|()| it));
    let listener = listener.map_err(|error| {
        format!("cannot listen on {address}: {error}; name another address with --listen")
    })?;

    let mut sockets: Vec<_> = hosts.iter().map(|_| None).collect();
    while let Some(peer) = (0..hosts.len()).find(|&peer| peer != *process && sockets[peer].is_none()) {
        let left = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        let left = left.ok_or_else(|| absent(peer))?;
        // The callee may still be calling others, so its answer gets all the time that is left.
        let (socket, patience) = match peer < *process {
            true => (call(&hosts[peer], left), left),
            false => (listener.accept().map(|(socket, _)| socket), left.min(GREETING_TIME)),
        };
        let Ok((socket, greeting)) = socket.and_then(|socket| greet(socket, &ours, patience)) else {
            std::thread::sleep(RETRY);
            continue;
        };
        let ["tracegate", version, number, theirs] = greeting.split_whitespace().collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let number = number.parse().ok().filter(|&number| number < hosts.len());
        let name = number.map_or("a process".into(), |number| cluster.name(number));
        let (theirs, workers) = theirs.split_once('/').unwrap_or_default();
        if version != env!("CARGO_PKG_VERSION") {
            return Err(format!(
                "{name} runs tracegate {version}, and this is {}",
                env!("CARGO_PKG_VERSION")
            ));
        } else if let Some(difference) = job.difference(theirs) {
            return Err(format!("{name} {difference}"));
        }
        match number.filter(|&number| if peer < *process { number == peer } else { number > *process }) {
            Some(number) if sockets[number].is_none() => {
                sockets[number] =
                    Some((socket, workers.parse().unwrap_or(1).clamp(1, Options::MOST_WORKERS)));
            }
            _ => {
                return Err(format!(
                    "{name} is not where --hosts says, or runs twice; give each its own --process"
                ));
            }
        }
    }
    Ok(sockets)
}

fn call(host: &str, patience: Duration) -> io::Result<TcpStream> {
    let mut sockets = host.to_socket_addrs()?.map(|address| TcpStream::connect_timeout(&address, patience));
    sockets.find(Result::is_ok).unwrap_or(Err(ErrorKind::NotConnected.into()))
}

fn greet(mut socket: TcpStream, ours: &str, patience: Duration) -> io::Result<(TcpStream, String)> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(patience))?;
    socket.write_all(format!("{ours:GREETING_BYTES$}").as_bytes())?;
    let mut theirs = [0; GREETING_BYTES];
    socket.read_exact(&mut theirs)?;
    Ok((socket, String::from_utf8_lossy(&theirs).into_owned()))
}
