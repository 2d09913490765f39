//! How much more memory the process may have. Only Linux tells.

use std::fs::read_to_string;
use std::path::Path;

/// Under one limit, in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Room {
    pub(super) used: u64,
    pub(super) free: u64,
    /// What sets the limit, for people.
    pub(super) limit: &'static str,
    /// Whether memory counts as soon as it is mapped, as the spare half of a growing buffer is.
    pub(super) counts_unused: bool,
}

/// The first word after `label` in the line that begins with it, if that is a number.
fn number(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

impl Room {
    /// Under each limit that there is.
    pub(super) fn now() -> Vec<Self> {
        Self::read(&|path| read_to_string(path).unwrap_or_default()).unwrap_or_default()
    }

    /// `file` gives the text of a file, or none if there is no such file.
    pub(super) fn read(file: &dyn Fn(&Path) -> String) -> Option<Vec<Self>> {
        let [status, machine, limits, groups] =
            ["/proc/self/status", "/proc/meminfo", "/proc/self/limits", "/proc/self/cgroup"]
                .map(|path| file(Path::new(path)));
        let kilobytes = |text: &str, label| number(text, label).map(|it| it << 10);
        let used = kilobytes(&status, "VmRSS:")?;
        let swap = kilobytes(&machine, "SwapFree:").unwrap_or(0);
        let mut rooms = vec![(kilobytes(&machine, "MemAvailable:").map(|it| it + swap), "the machine")];

        for (label, mapped, name) in
            [("Max address space", "VmSize:", "`ulimit -v`"), ("Max data size", "VmData:", "`ulimit -d`")]
        {
            // An allocator maps far ahead of its needs. Stacks and code are taken to be a quarter at most.
            let free = |(limit, mapped): (u64, u64)| limit.saturating_sub(mapped.min(used + limit / 4));
            rooms.push((number(&limits, label).zip(kilobytes(&status, mapped)).map(free), name));
        }
        for (kind, group) in groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':')) {
            // The files that a group has cached do not count, as they give way.
            let (root, limit, taken) = match kind {
                "" => ("/sys/fs/cgroup", "memory.max", "anon "),
                "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "),
                _ => continue,
            };
            for folder in
                Path::new(group.trim_start_matches('/')).ancestors().map(|it| Path::new(root).join(it))
            {
                let taken = || number(&file(&folder.join("memory.stat")), taken).unwrap_or(used);
                let free = number(&file(&folder.join(limit)), "").map(|limit| limit.saturating_sub(taken()));
                rooms.push((free, "its container or control group"));
            }
        }
        let room = |(free, limit): (Option<u64>, &'static str)| {
            Some(Self { used, free: free?, limit, counts_unused: limit.starts_with("`ulimit") })
        };
        Some(rooms.into_iter().filter_map(room).collect())
    }
}
