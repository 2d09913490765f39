//! What can be asked of tracegate. Each command is a short use of the runtime, and knows no terminal.

pub(crate) mod check;
pub(crate) mod eval;
mod keep;
pub(crate) mod mine;
pub(crate) mod monitor;
mod nearest;
pub(crate) mod plugin;
pub(crate) mod starter;
pub(crate) mod sweep;
pub(crate) mod watch;
