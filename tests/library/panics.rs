//! The process's panic hook is its program's.

use std::panic::{self, PanicHookInfo};

use tracegate::{Input, Options, Spec};

type Hook = Box<dyn Fn(&PanicHookInfo) + Send + Sync>;

fn address(hook: &Hook) -> *const () {
    std::ptr::from_ref(&**hook).cast()
}

/// The address of the hook that is installed.
fn installed() -> *const () {
    let hook = panic::take_hook();
    let address = address(&hook);
    panic::set_hook(hook);
    address
}

/// No other test here reads Parquet, so this is the decoder's first use in the process.
#[test]
fn the_hook_changes_only_when_the_program_asks() {
    let usual = panic::take_hook();
    let own: Hook = Box::new(move |info| usual(info));
    let ours = address(&own);
    panic::set_hook(own);

    let (spec, log) =
        (Spec::from_file("examples/delivery.toml").unwrap(), Input::file("examples/delivery.parquet"));
    assert!(!tracegate::check(&spec, &[log], &Options::default()).unwrap().runs.is_empty());
    assert_eq!(installed(), ours);

    tracegate::quiet_decoder_panics();
    assert_ne!(installed(), ours);
}
