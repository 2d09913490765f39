//! What signals do to a live run.

use std::time::{Duration, Instant};

use crate::Spec;
use crate::cli::FAILED;
use crate::commands::watch::{Stopper, Watch};
use crate::error::Result;

pub(in crate::cli) enum Signals {
    /// SIGINT, SIGTERM and SIGHUP all end the run.
    Plain,
    /// SIGHUP reloads its spec. It is caught from the beginning, since it would otherwise be fatal.
    #[cfg(unix)]
    Reloading(signal_hook::iterator::Signals),
}

/// A later signal ends the process at once. One that comes straight after the first does not,
/// since `timeout` and some terminals send two.
fn stopping(stopper: Stopper) -> impl FnMut() {
    let mut first = None;
    move || {
        stopper.stop();
        if first.get_or_insert_with(Instant::now).elapsed() > Duration::from_secs(1) {
            std::process::exit(FAILED.into());
        }
    }
}

impl Signals {
    #[cfg(unix)]
    pub(in crate::cli) fn listen(can_reload: bool) -> Result<Self> {
        if !can_reload {
            return Ok(Self::Plain);
        }
        let signals = signal_hook::iterator::Signals::new([signal_hook::consts::SIGHUP]);
        signals
            .map(Self::Reloading)
            .map_err(|error| crate::Error::Invalid(format!("cannot catch SIGHUP: {error}")))
    }

    #[cfg(not(unix))]
    pub(in crate::cli) fn listen(_: bool) -> Result<Self> {
        Ok(Self::Plain)
    }

    /// `read` gives the spec as it is now.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "there is no SIGHUP"))]
    pub(in crate::cli) fn obey(self, run: &Watch, read: impl Fn() -> Result<Spec> + Send + 'static) {
        let mut stop = stopping(run.stopper());
        match self {
            Self::Plain => drop(ctrlc::set_handler(stop)),
            #[cfg(unix)]
            Self::Reloading(mut signals) => {
                use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
                [SIGINT, SIGTERM].into_iter().for_each(|signal| drop(signals.add_signal(signal)));
                let reloader = run.reloader().expect("it can be resumed");
                std::thread::spawn(move || {
                    signals
                        .forever()
                        .for_each(|signal| if signal == SIGHUP { reloader.offer(read()) } else { stop() });
                });
            }
        }
    }
}
