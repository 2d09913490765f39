//! The shared flags without a command, so that Python's keywords have the same names and messages.

use clap::Parser;

use super::flags::{Meaning, Reading, Running, SEMANTICS, one_of};
use crate::error::{Error, Result};
use crate::{Input, Options, Semantics, Spec};

/// Flags that have been understood.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Keywords {
    /// For `eval`.
    #[arg(long, default_value = "delayed-quantitative", value_parser = one_of(SEMANTICS))]
    pub semantics: Semantics,
    #[arg(long)]
    key: Option<String>,
    #[arg(long)]
    signal: Option<String>,
    #[arg(long, value_delimiter = ',')]
    keep: Vec<String>,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Keywords {
    /// From arguments such as `--at-end=hold`.
    pub fn new(flags: Vec<String>) -> Result<Self> {
        Self::try_parse_from(flags).map_err(|error| {
            let text = error.to_string();
            Error::Invalid(
                text.trim_start_matches("error: ")
                    .split("\n\nUsage")
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .into(),
            )
        })
    }

    /// The spec with the parameters and the settings.
    pub fn apply(&self, spec: Spec) -> Spec {
        self.signal.iter().fold(self.reading.ties.apply(self.meaning.apply(spec)), Spec::with_number)
    }

    /// How to read and to run.
    pub fn options(&self) -> Options {
        Options { key: self.key.clone(), keep: self.keep.clone(), ..self.running.options(&self.reading) }
    }

    /// The merged runs, if there are any, and then the `named` inputs.
    pub fn inputs(&self, spec: &Spec, named: Vec<Input>) -> Result<Vec<Input>> {
        self.reading.gather(named, spec)
    }
}
