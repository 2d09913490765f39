//! The `tracegate` command.

use std::process::ExitCode;

// Every round allocates and frees buffers of a few sizes, which this allocator keeps at hand.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(tracegate::cli::run(std::env::args_os()))
}
