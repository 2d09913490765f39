use std::sync::Arc;

use super::*;
use crate::Spec;
use crate::plan::{Points, Purpose, Task};

const MB: u64 = 1_000_000;

fn planned(spec: &str) -> (JobPlan, Guard) {
    let program = Arc::new(Spec::from_toml(spec).unwrap().compile().unwrap());
    let planned = JobPlan::new(&program, Arc::new(Points::single(&program.point())), Purpose::Report);
    let held = planned.plan.nodes.iter().map(|_| Held::default()).collect();
    (planned, Guard { held, least: 0 })
}

fn room(free: u64) -> impl Fn() -> Vec<Room> {
    move || vec![Room { used: 600 * MB, free: free * MB, limit: "the machine", counts_unused: false }]
}

/// What is said when the last node that `holds` has 160 MB of one trace.
fn blamed(formula: &str, holds: fn(&Task) -> bool) -> String {
    let (planned, mut guard) = planned(&format!("[properties]\nheavy = '{formula}'\nlight = 'G(z > 0)'"));
    guard.held[planned.plan.nodes.iter().rposition(|node| holds(&node.task)).unwrap()].change(0, 10_000_000);
    let message = guard.check_in(&planned, 1, room(500)).unwrap_err();
    message.split_once("500 MB left by the machine: ").unwrap().1.to_owned()
}

#[test]
fn the_check_is_named_with_the_operator_that_makes_it_wait() {
    let is_connective = |task: &Task| matches!(task, Task::Connective(_));
    assert_eq!(
        blamed("G[0,9](x > 0 -> F(y > 0))", is_connective),
        "`heavy` keeps samples until `F[0,inf]`, which has no upper bound, is decided; give it a window"
    );
    let longest = blamed("G(H[0,900](x > 0) -> F[0,60] G[0,2](y > 0))", is_connective);
    assert!(longest.starts_with("`heavy` keeps samples for the window of `F[0,60]`; shorten"), "{longest}");
    let own = blamed("G(H[0,9] F[0,60](x > 0))", |task| matches!(task, Task::Past(..)));
    assert!(own.contains("`H[0,9]`"), "{own}");
}

#[test]
fn many_keys_are_blamed_on_the_largest_check() {
    let (planned, mut guard) =
        planned("[properties]\nheavy = 'G(x > 0 -> F[0,1](y > 0))'\nlight = 'G(z > 0)'");
    assert_eq!(guard.check_in(&planned, 50_000, room(110)), Ok(()));
    let message = guard.check_in(&planned, 60_000, room(90)).unwrap_err();
    assert!(message.contains("of which `heavy` is the largest; judge fewer keys"), "{message}");
}

#[test]
fn a_run_that_is_small_or_has_stopped_growing_is_left_alone() {
    let (planned, mut guard) = planned("[properties]\np = 'G(F[0,1](y > 0))'");
    assert_eq!(guard.check_in(&planned, 10, room(0)), Ok(()));
    guard.held[0].change(0, 10_000_000);
    assert_eq!(guard.check_in(&planned, 10, room(600)), Ok(()));
    guard.held[0].change(10_000_000, 10_100_000);
    assert_eq!(guard.check_in(&planned, 10, room(0)), Ok(()));
    guard.held[0].change(10_100_000, 11_000_000);
    assert!(guard.check_in(&planned, 10, room(600)).is_err());
}

#[test]
fn every_limit_is_read() {
    let left = |more: &[(&str, &str)]| {
        let always = [
            ("/proc/self/status", "VmSize:\t 1900 kB\nVmRSS:\t 100 kB\n"),
            ("/proc/meminfo", "MemAvailable: 8000 kB\nSwapFree: 1000 kB\n"),
            ("/proc/self/cgroup", "4:memory:/job\n0::/pod/job\n"),
            ("/sys/fs/cgroup/pod/job/memory.max", "max\n"),
        ];
        let text = |path: &std::path::Path| {
            always.iter().chain(more).find(|it| path == it.0).map_or(String::new(), |it| it.1.into())
        };
        Room::read(&text).unwrap().iter().map(|room| (room.free >> 10, room.limit)).min().unwrap()
    };
    assert_eq!(left(&[]), (9000, "the machine"));
    let limits = "Max data size  unlimited  unlimited  bytes\nMax address space  2048000  unlimited  bytes\n";
    assert_eq!(left(&[("/proc/self/limits", limits)]), (1400, "`ulimit -v`"));
    let pod =
        [("/sys/fs/cgroup/pod/memory.max", "512000\n"), ("/sys/fs/cgroup/pod/memory.stat", "anon 307200\n")];
    assert_eq!(left(&pod).0, 200);
    assert_eq!(left(&[("/sys/fs/cgroup/memory/memory.limit_in_bytes", "512000\n")]).0, 400);
    assert_eq!(Room::read(&|_| String::new()), None);
}
