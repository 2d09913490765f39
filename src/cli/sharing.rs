//! The flags that share a job among processes.

use std::time::Duration;

use clap::Args;

use super::terminal;
use crate::error::{Error, Result};
use crate::options::Cluster;
use crate::{Options, Time, parse_duration};

const MOST_SHARDS: usize = 1_000_000;
const PEER_TIMEOUT: Time = Time::from_secs(30);

#[derive(Args)]
#[command(next_help_heading = "Several machines")]
pub(super) struct Sharing {
    /// Do part I of N, counting from 0, as in a job array
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// The address of every process of a cluster, on a trusted network
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', requires = "process")]
    hosts: Vec<String>,
    /// Which of the hosts this is, counting from 0; process 0 reports
    #[arg(long, value_name = "I", requires = "hosts")]
    process: Option<usize>,
    /// Where this process listens, such as 0.0.0.0:7000 [default: its entry in --hosts]
    #[arg(long, value_name = "ADDRESS:PORT", requires = "hosts")]
    listen: Option<String>,
    /// How long a process may be absent or silent [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    peer_timeout: Option<Time>,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let pair = text.split_once('/').and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
    pair.filter(|&(index, count)| index < count && count <= MOST_SHARDS)
        .ok_or_else(|| format!("write I/N, with I from 0 to N-1, and N at most {MOST_SHARDS}"))
}

impl Sharing {
    /// Gives whether this process reports.
    pub(super) fn apply(&self, options: &mut Options) -> Result<bool> {
        options.shard = self.shard;
        let Some(process) = self.process else {
            if self.peer_timeout.is_some() {
                terminal::warn("--peer-timeout was not used, since it applies only with --hosts");
            }
            return Ok(true);
        };
        if process >= self.hosts.len() {
            return Err(Error::Invalid(format!("--process must be from 0 to {}", self.hosts.len() - 1)));
        }
        let has_port =
            |host: &&String| host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        if let Some(host) = self.hosts.iter().find(|host| !has_port(host)) {
            return Err(Error::Invalid(format!("`{host}` in --hosts has no port; write HOST:PORT")));
        }
        let timeout = self.peer_timeout.unwrap_or(PEER_TIMEOUT).nanos().max(100_000_000);
        let timeout = Duration::from_nanos(timeout as u64);
        options.cluster = (self.hosts.len() > 1).then(|| Cluster {
            hosts: self.hosts.clone(),
            process,
            listen: self.listen.clone(),
            timeout,
        });
        options.cluster.iter().flat_map(Cluster::warnings).for_each(|warning| terminal::warn(&warning));
        Ok(process == 0)
    }
}
