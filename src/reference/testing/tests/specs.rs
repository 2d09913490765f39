//! What the strategies write is a spec, and reads back as it is shown.

use proptest::prelude::*;

use crate::{Spec, Time, testing};

fn shown(formula: &str) -> String {
    let program = Spec::from_formula(formula).compile().unwrap();
    program.show(program.properties[0].formula, &[])
}

proptest! {
    #![proptest_config(testing::config(300))]

    #[test]
    fn a_shown_formula_reads_back(formula in testing::formula(Time::from_millis(100))) {
        let text = shown(&formula);
        prop_assume!(!text.ends_with('…'));
        prop_assert_eq!(shown(&text), text);
    }

    #[test]
    fn generated_specs_are_accepted(
        text in prop_oneof![testing::properties(Time::from_millis(100)), testing::scenarios(Time::from_millis(100))],
    ) {
        prop_assert_eq!(Spec::from_toml(&text).unwrap().check().err(), None);
    }
}
