//! `tracegate replay`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::flags::Reading;
use super::terminal;
use crate::commands::watch::{self, Speed};
use crate::error::{Error, Result};
use crate::words::counted;
use crate::{Options, Spec};

#[derive(Args)]
#[command(after_help = AFTER)]
pub(super) struct Replay {
    /// A recording or any other trace
    #[arg(value_name = "TRACE")]
    trace: Option<PathBuf>,
    /// The broker to publish to
    #[arg(long, value_name = "URL")]
    to: String,
    /// How many times faster than it happened, or `max`
    #[arg(long, value_name = "X", default_value = "1")]
    speed: Speed,
    /// A spec file, whose entities give a table's signals their topics
    #[arg(short, long, value_name = "FILE")]
    spec: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

const AFTER: &str = "\
Examples:
  tracegate replay today --to mqtt://localhost
  tracegate replay run.csv -s spec.toml --to redis://localhost --speed 10";

impl Replay {
    pub(super) fn run(self) -> Result<u8> {
        let spec = self.spec.map(Spec::from_file).transpose()?.unwrap_or_default();
        let [input] = &self.reading.inputs(self.trace.as_slice(), &spec)?[..] else {
            return Err(Error::Invalid(
                "replay takes one trace; name a recording or a file, or --join the parts of one".into(),
            ));
        };
        let options = Options { reading: self.reading.options(), ..Options::default() };
        let (count, warnings) = watch::replay_and_warn(&spec, input, &self.to, self.speed, &options)?;
        warnings.iter().for_each(|warning| terminal::warn(&format!("{}: {warning}", input.name())));
        terminal::print(|out| writeln!(out, "published {}", counted(count, "message"))).map(|()| 0)
    }
}
