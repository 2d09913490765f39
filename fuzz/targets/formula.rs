//! Any text is a formula or an error, and a formula keeps its meaning inside another.

#![no_main]

use tracegate::{Formula, Spec};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let checked = Spec::from_formula(text).with_param("c", 2).with_signal("d", "x - y").check();
    let Ok(formula) = text.parse::<Formula>() else { return assert!(checked.is_err()) };
    // The bracketed form may be too deep.
    if let Ok(bracketed) = format!("!({formula}) && ({formula})").parse::<Formula>() {
        assert_eq!((!formula.clone()).and(formula), bracketed);
    }
});
