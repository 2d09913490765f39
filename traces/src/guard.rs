//! Calls into the Parquet and Arrow decoders, which panic on some damaged files.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::Problem;

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the process from printing the panics of the Parquet and Arrow decoders.
///
/// They panic on some damaged files. That is always caught and reported as an error, but Rust prints
/// a panic first. This installs a [hook](std::panic::set_hook) that passes over those, and gives
/// every other to the hook that was there before. The hook is the whole process's, so call this
/// from `main`. Later calls do nothing.
pub fn quiet_decoder_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_DECODING.get() {
                usual(info);
            }
        }));
    });
}

/// Runs `decode`, whose error or panic means that the file is not valid `format`.
pub(crate) fn guarded<T, E: Display>(
    format: &'static str,
    decode: impl FnOnce() -> Result<T, E>,
) -> Result<T, Problem> {
    let was_decoding = IS_DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    match outcome {
        Ok(decoded) => decoded.map_err(|error| Problem::damaged(format, error)),
        Err(_) => Err(Problem::damaged(format, "its parts contradict each other")),
    }
}

/// The items of a decoder, each [`guarded`], up to the first failure.
pub(crate) fn guarded_items<T, E: Display>(
    format: &'static str,
    decoder: impl Iterator<Item = Result<T, E>>,
) -> impl Iterator<Item = Result<T, Problem>> {
    let mut decoder = Some(decoder);
    std::iter::from_fn(move || {
        let items = decoder.as_mut()?;
        guarded(format, || items.next().transpose()).inspect_err(|_| decoder = None).transpose()
    })
}
