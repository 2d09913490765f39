//! `--hosts`, with real processes on loopback.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use crate::support::{Ran, Scratch, keep_busy};

const CHECK: [&str; 3] = ["check", "-f", "G(speed < 3)"];

struct Cluster {
    scratch: Scratch,
    hosts: [String; 2],
}

impl Cluster {
    fn new() -> Self {
        let scratch = Scratch::with(&[]);
        (0..5)
            .for_each(|n| scratch.write(&format!("logs/{n}.csv"), format!("time,speed\n0,1\n1,{n}\n2,0\n")));
        let held = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        Self { scratch, hosts: held.map(|listener| listener.local_addr().unwrap().to_string()) }
    }

    fn start(&self, process: usize, arguments: &[&str]) -> Child {
        let (hosts, process) = (self.hosts.join(","), process.to_string());
        self.scratch.spawn(&[arguments, &["--hosts", &hosts, "--process", &process]].concat())
    }
}

fn end(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

#[track_caller]
fn assert_gives_up(child: Child, words: &[&str]) {
    let ran = end(child);
    ran.assert_refused(words);
    assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("", 1), "{ran:?}");
}

#[test]
fn one_worker_three_workers_and_two_processes_give_one_result() {
    let sweep =
        ["sweep", "-f", "G(speed > $c -> F[0,$w](speed < 1))", "--param", "c=0:4:1", "--param", "w=0,1"];
    for (job, traces) in [(&CHECK[..], "logs"), (&sweep, "logs"), (&sweep, "logs/3.csv")] {
        let (cluster, job) = (Cluster::new(), [job, &[traces, "--format", "json"]].concat());
        let alone = |workers| cluster.scratch.run(&[&job[..], &["--workers", workers]].concat());
        let [first, second] = [0, 1].map(|process| cluster.start(process, &job)).map(end);
        assert!(alone("1").json()["digest"].is_string());
        assert_eq!(alone("3").json(), alone("1").json());
        assert_eq!((first.json(), first.status), (alone("1").json(), alone("1").status));
        assert_eq!((second.status, second.stdout.as_str()), (0, ""));
    }
}

#[test]
fn an_absent_peer_is_named() {
    for process in [0, 1] {
        let cluster = Cluster::new();
        let alone = cluster.start(process, &[&CHECK[..], &["logs", "--peer-timeout", "200ms"]].concat());
        assert_gives_up(alone, &[&cluster.hosts[1 - process], "did not join within 0.2 s"]);
    }
}

#[test]
fn peers_must_run_one_job() {
    let cluster = Cluster::new();
    let first = cluster.start(0, &[&CHECK[..], &["logs"]].concat());
    let second = cluster.start(1, &["check", "-f", "G(speed < 4)", "logs"]);
    [first, second].into_iter().for_each(|child| assert_gives_up(child, &["another job"]));
}

#[test]
fn peers_must_run_one_version() {
    let cluster = Cluster::new();
    let mut first = cluster.start(0, &[&CHECK[..], &["logs"]].concat());
    let mut socket = loop {
        match TcpStream::connect(&cluster.hosts[0]) {
            Ok(socket) => break socket,
            Err(_) => assert_eq!(first.try_wait().unwrap(), None),
        }
    };
    socket.write_all(format!("{:128}", "tracegate 0.0.1 1 job").as_bytes()).unwrap();
    assert_gives_up(first, &["runs tracegate 0.0.1"]);
}

#[test]
#[cfg(unix)]
fn a_killed_or_frozen_peer_ends_the_other() {
    for (signal, words) in [("KILL", "has gone"), ("STOP", "has been silent for 3 s")] {
        // Standard input is the victim's share, and keeps it in the middle of the job.
        for (victim, traces) in [(0, ["-", "logs/0.csv"]), (1, ["logs/0.csv", "-"])] {
            let (cluster, job) = (Cluster::new(), [&CHECK[..], &traces, &["--peer-timeout", "3s"]].concat());
            let [mut lost, survivor] = [victim, 1 - victim].map(|process| cluster.start(process, &job));
            keep_busy(&mut lost);
            crate::support::signal(&lost, signal);
            let ran = end(survivor);
            lost.kill().and_then(|()| lost.wait()).unwrap();
            ran.assert_refused(&[&cluster.hosts[victim], words]);
            assert_eq!(ran.stderr.lines().count(), 1, "{ran:?}");
        }
    }
}

#[test]
fn peers_must_have_the_same_files_wherever_they_are() {
    let cluster = Cluster::new();
    for (day, speed) in [("monday", 9), ("tuesday", 1), ("copy", 9)] {
        cluster.scratch.write(&format!("{day}/0.csv"), "time,speed\n0,1\n");
        cluster.scratch.write(&format!("{day}/1.csv"), format!("time,speed\n0,{speed}\n"));
    }
    let both = |second: &[&str]| {
        [
            cluster.start(0, &[&CHECK[..], &["monday"]].concat()),
            cluster.start(1, &[&CHECK[..], second].concat()),
        ]
    };
    both(&["tuesday"])
        .into_iter()
        .for_each(|child| assert_gives_up(child, &["other names, sizes or contents"]));
    both(&["monday", "--ties", "last"]).into_iter().for_each(|child| assert_gives_up(child, &["flags"]));
    assert_eq!(both(&["copy"]).map(|child| end(child).status), [1, 0]);
}

#[test]
fn processes_with_different_cores_share_one_long_trace() {
    let spec = "[properties]\ncut = 'G(x > 3 -> F[0,4](x < 1))'\nwhole = 'G(x > 4 -> F(x < 1))'\nsums = 'G(sum(last(x, 3)) < 14)'\n";
    let rows = (0..3_000).map(|row| format!("{row},{},r{}\n", row * row / 11 % 6, row % 7));
    let rows = format!("time,x,robot\n{}", String::from_iter(rows));
    for (trace, more) in
        [(rows.clone(), &[][..]), (rows.clone(), &["--by", "robot"]), (rows + "3000,fast,r0\n", &[])]
    {
        let cluster = Cluster::new();
        cluster.scratch.write("spec.toml", spec);
        cluster.scratch.write("long.csv", trace);
        let job = [&["check", "-s", "spec.toml", "long.csv", "--format", "json"], more].concat();
        let shared = |(process, workers)| {
            cluster.start(process, &[&job[..], &["--slice-size", "200", "--workers", workers]].concat())
        };
        let (alone, [first, second]) = (cluster.scratch.run(&job), [(0, "1"), (1, "3")].map(shared).map(end));
        assert!(alone.stdout.contains("digest") || alone.stderr.contains("line 3002"), "{alone:?}");
        assert_eq!((first.status, first.stdout, first.stderr), (alone.status, alone.stdout, alone.stderr));
        assert_eq!(second.stdout, "");
    }
}

#[test]
fn a_reader_that_pauses_does_not_end_the_run() {
    let cluster = Cluster::new();
    let job = ["sweep", "-f", "G(speed < $c)", "--param", "c=1:4000:1", "logs", "--peer-timeout", "2s"];
    let [mut first, second] = [0, 1].map(|process| cluster.start(process, &job));
    // The rows are many times what a pipe holds, so process 0 waits for all of the pause.
    first.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(5));
    let [first, second] = [first, second].map(end);
    assert_eq!((first.stdout.lines().count(), second.status), (1 + 5 * 4_000, 0), "{}", second.stderr);
}

#[test]
fn a_name_for_loopback_is_reported_and_listen_overrides_it() {
    let cluster = Cluster::new();
    let port = cluster.hosts[0].rsplit_once(':').unwrap().1;
    // Process 0 calls nobody, so the other address is never used.
    let hosts = format!("localhost:{port},192.0.2.1:7000");
    let job =
        [&CHECK[..], &["logs", "--hosts", &hosts, "--process", "0", "--peer-timeout", "100ms"]].concat();
    assert!(cluster.scratch.run(&job).stderr.contains(&format!("add --listen 0.0.0.0:{port}")));
    assert!(
        !cluster
            .scratch
            .run(&[&job[..], &["--listen", &cluster.hosts[0]]].concat())
            .stderr
            .contains("loopback")
    );

    let hosts = format!("192.0.2.1:7000,{}", cluster.hosts[1]);
    let first =
        [&CHECK[..], &["logs", "--hosts", &hosts, "--process", "0", "--listen", &cluster.hosts[0]]].concat();
    let [first, second] =
        [cluster.scratch.spawn(&first), cluster.start(1, &[&CHECK[..], &["logs"]].concat())].map(end);
    assert_eq!((first.status, second.status), (1, 0), "{first:?}");
}
