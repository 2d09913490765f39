//! Results go to standard output; progress, warnings and errors to standard error.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::output::Pending;
use crate::error::{Error, Result};
use crate::words::{counted, inert};
use crate::{Options, Report};

/// What errors call standard output.
pub(super) const STDOUT: &str = "standard output";

/// The most warnings about traces that are printed.
const MOST_WARNINGS: usize = 20;

/// Writes to standard output. A closed pipe is no error, so the exit status still follows the verdict.
pub(super) fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::writing(STDOUT)(error)),
        _ => Ok(()),
    }
}

/// Prints something whose alternate form has colours.
pub(super) fn show(text: &impl std::fmt::Display) -> Result<()> {
    let colours = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    print(|out| if colours { write!(out, "{text:#}") } else { write!(out, "{text}") })
}

pub(super) fn error(error: &Error) {
    let text = error.to_string();
    tell("error", AnsiColor::Red, text.strip_prefix("error: ").unwrap_or(&text));
}

pub(super) fn warn(warning: &str) {
    tell("warning", AnsiColor::Yellow, &inert(warning));
}

/// One whose lines stay apart.
pub(super) fn warn_at_length(warning: &str) {
    tell("warning", AnsiColor::Yellow, warning);
}

fn tell(label: &str, colour: AnsiColor, text: &str) {
    let (style, lines) = (colour.on_default().bold(), text.lines().map(inert).collect::<Vec<_>>());
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}: {}", lines.join("\n"));
}

/// Prints a report's warnings and errors.
pub(super) fn complain(report: &Report) {
    report.warnings.iter().for_each(|warning| warn(warning));
    complain_of_runs(report);
}

/// The same without the warnings about the spec, which a live run gives at its start.
pub(super) fn complain_of_runs(report: &Report) {
    warn_of(
        report.runs.iter().flat_map(|run| run.warnings.iter().map(|it| format!("{}: {it}", run.title()))),
    );
    report.errors.iter().for_each(error);
}

/// Prints the first few warnings, and counts the rest.
pub(super) fn warn_of(mut warnings: impl Iterator<Item = String>) {
    warnings.by_ref().take(MOST_WARNINGS).for_each(|warning| warn(&warning));
    if let more @ 1.. = warnings.count() {
        warn(&format!("{} not shown; --format json has them all", counted(more as u64, "other warning")));
    }
}

/// Runs a job with a progress bar, if standard error is a terminal and the job is not over at once.
pub(super) fn with_progress<T>(options: &Options, job: impl FnOnce(&Options) -> T) -> T {
    const STEPS: u64 = 1000;
    let bar = if io::stderr().is_terminal() { ProgressBar::new(STEPS) } else { ProgressBar::hidden() };
    let style =
        ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left").expect("the template is valid");
    let (bar, mut options) = (bar.with_style(style), options.clone());
    let moved = bar.clone();
    options.progress = Some(Arc::new(move |done| {
        if moved.elapsed().as_millis() > 200 {
            moved.set_position((done * STEPS as f64) as u64);
        }
        ControlFlow::Continue(())
    }));
    let result = job(&options);
    bar.finish_and_clear();
    result
}

/// Makes SIGINT and SIGTERM remove the files that are not complete, and end the process.
pub(super) fn stop_cleanly() {
    let _ = ctrlc::set_handler(|| {
        let _discarded = Pending::discard_all();
        error(&Error::Interrupted);
        std::process::exit(super::FAILED.into());
    });
}
