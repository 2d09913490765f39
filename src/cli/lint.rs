//! `tracegate lint`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::assignment;
use super::{FAILED, terminal};
use crate::commands::check::runnable;
use crate::error::{Error, Result};
use crate::words::{counted, inert};
use crate::{Combinations, Spec};

#[derive(Args)]
#[command(after_help = "Exit status: 0 if every spec can be used, warnings or not, and otherwise 2.")]
pub(super) struct Lint {
    /// Spec files
    #[arg(value_name = "SPEC", required = true)]
    specs: Vec<PathBuf>,
    /// The value of a parameter that the spec leaves open
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    param: Vec<(String, String)>,
}

impl Lint {
    pub(super) fn run(self) -> Result<u8> {
        let mut status = 0;
        for path in &self.specs {
            match self.describe(path) {
                Ok(line) => terminal::print(|out| writeln!(out, "{}", inert(&line)))?,
                Err(error) => {
                    terminal::error(&error);
                    status = FAILED;
                }
            }
        }
        Ok(status)
    }

    fn describe(&self, path: &Path) -> Result<String> {
        let mut spec = Spec::from_file(path)?;
        self.param.iter().for_each(|(name, value)| spec.set_param(name, value));
        // A spec for sweeps may leave its parameters to `[sweep]`.
        let program = if spec.sweep()?.is_empty() {
            runnable(&spec)?
        } else {
            Combinations::new().grid(&spec)?.program
        };
        let reading = crate::Options::default().reading_for(&spec)?;
        tracegate_traces::check_names(&reading)
            .map_err(|problem| Error::Invalid(format!("{}: in `[trace]`, {problem}", path.display())))?;
        // A variable need only be set where the spec is run.
        for (name, url) in spec.brokers()?.iter().filter(|(_, url)| !url.contains("${")) {
            tracegate_sources::Broker::new(name, url)?;
        }
        terminal::warn_of(program.warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
        let checks = program.properties.len() + program.scenarios.len();
        let [checks, goals, metrics, signals] = [
            (checks, "check"),
            (program.goals.len(), "goal"),
            (program.metrics.len(), "metric"),
            (program.signals.len(), "signal"),
        ]
        .map(|(count, noun)| counted(count as u64, noun));
        Ok(format!("{}: {checks}, {goals} and {metrics}, which read {signals}", path.display()))
    }
}
