//! `tracegate record`.

use std::path::PathBuf;

use clap::Args;

use super::flags::TextOrJson;
use super::watch::{Signals, follow};
use crate::commands::watch::{self, WatchOptions};
use crate::error::Result;
use crate::{Spec, Time, parse_duration};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Record {
    /// A spec file, with brokers and entities
    #[arg(short, long, value_name = "FILE")]
    spec: PathBuf,
    /// A new directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Stop after this long
    #[arg(long, value_parser = parse_duration)]
    duration: Option<Time>,
    /// How events are printed
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

const AFTER: &str = "\
Examples:
  tracegate record -s spec.toml today --duration 1h
  tracegate check -s spec.toml today";

impl Record {
    pub(super) fn run(self) -> Result<u8> {
        let options =
            WatchOptions { record: Some(self.directory), duration: self.duration, ..WatchOptions::default() };
        let run = watch::record(&Spec::from_file(self.spec)?, &options)?;
        Signals::Plain.obey(&run, || unreachable!("only a run that can be resumed is reloaded"));
        follow(run, self.format, None).map(|_| 0)
    }
}
