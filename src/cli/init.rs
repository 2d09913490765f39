//! `tracegate init`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::flags::Reading;
use super::output::Pending;
use super::terminal;
use crate::Spec;
use crate::commands::starter::{starter, widened};
use crate::error::{Error, Refusal, Result};

#[derive(Args)]
#[command(after_help = "Example:\n  tracegate init flight.ulg --out spec.toml")]
pub(super) struct Init {
    /// A log, or a directory whose first log is taken
    #[arg(value_name = "TRACE")]
    trace: PathBuf,
    /// Write the spec to this new file, instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Init {
    pub(super) fn run(self) -> Result<u8> {
        if let Some(path) = self.out.as_ref().filter(|path| path.exists()) {
            return Err(Error::Invalid(format!("{}: exists already; name a new file", path.display())));
        }
        let (inputs, reading) = (self.reading.inputs(&[self.trace], &Spec::new())?, self.reading.options());
        let nothing = || Error::refused(Refusal::NoTraces, "start from; name a log");
        let input = inputs.first().ok_or_else(nothing)?;
        let traces = tracegate_traces::inspect(input, &reading)?;
        let trace = &traces.into_iter().reduce(widened).ok_or_else(nothing)?;
        terminal::warn_of(trace.summary.warnings.iter().cloned());
        let spec = starter(&input.name(), trace, &reading);
        match &self.out {
            Some(path) => Pending::create(path)?.fill(&spec)?,
            None => terminal::print(|out| out.write_all(spec.as_bytes()))?,
        }
        Ok(0)
    }
}
