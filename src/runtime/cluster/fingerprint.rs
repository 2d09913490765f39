//! All that two processes must agree on. Their directories may be mounted in different places.

use std::fmt;

use rayon::prelude::*;

use super::Cluster;
use crate::runtime::JobPlan;
use crate::{Input, Options, ReadOptions};

/// Two hashes, so that a refusal can say which differs.
pub(crate) struct Fingerprint {
    /// Of the spec and the flags.
    job: String,
    files: String,
}

pub(crate) fn fingerprint(
    cluster: &Cluster,
    JobPlan { plan, points, purpose, .. }: &JobPlan,
    inputs: &[Input],
    reading: &ReadOptions,
    options: &Options,
) -> Fingerprint {
    let program = &*plan.program;
    let terms = (program.terms.values(), program.terms.formulas(), &program.signals, &program.entities);
    let checks = (&program.settings, &program.properties, &program.goals, &program.scenarios);
    let mut reading = reading.clone();
    let definitions: Vec<_> = reading.msg_path.drain(..).map(Input::file).collect();
    // These decide which operators the dataflow has.
    let division = (options.shard, options.slice_size, options.algorithm, options.cross_check);
    let job = format!("{:?}", (terms, checks, points, purpose, reading, division, cluster.hosts.len()));

    // With one point, an input is read by one process alone, whose pipe is then the only one.
    let identity = |input: &Input| {
        let mut hasher = blake3::Hasher::new();
        input.identify(points.len() > 1, &mut hasher).expect("a hasher takes all that it is given");
        *hasher.finalize().as_bytes()
    };
    let files: Vec<_> = inputs.par_iter().chain(&definitions).map(identity).collect();
    let short = |bytes: &[u8]| blake3::hash(bytes).to_hex()[..32].to_owned();
    Fingerprint { job: short(job.as_bytes()), files: short(files.as_flattened()) }
}

impl Fingerprint {
    /// How a process that has written `theirs` differs, and the remedy.
    pub(super) fn difference(&self, theirs: &str) -> Option<&'static str> {
        match theirs.split_once(':') {
            Some((job, files)) if job == self.job => (files != self.files).then_some(
                "runs another job, on files with other names, sizes or contents; give all the same traces",
            ),
            _ => Some("runs another job; give all the same spec, flags and --hosts"),
        }
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.job, self.files)
    }
}
