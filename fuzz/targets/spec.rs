//! Any text is a spec or an error that is safe to print.

#![no_main]

use tracegate::Spec;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let spec = if text.starts_with('{') { Spec::from_json(text) } else { Spec::from_toml(text) };
    if let Err(error) = spec.and_then(|spec| spec.check()) {
        assert!(!error.to_string().contains(|char: char| char.is_control() && char != '\n'));
    }
});
