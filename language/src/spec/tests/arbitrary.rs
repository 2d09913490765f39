//! Arbitrary text gives a program or an error, and never a panic.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::VERSION_1;
use crate::{Formula, Spec};

const TOKENS: &str = "( ) ( ) [ ] , : . G F H O U S not and or -> <-> && || ! < <= == != + - * / ^ x y a.b[0] \
                      `é é` 'a' \" $c $ 0 1 2.5 1e400 5ms inf true False abs min last mean prev known rise \
                      entities ['e'] .get_buffer [0,1] [2,$c] é \n \u{1b}";

const VALUES: &str = "0 -1 2 0.5 1e400 nan inf true '' 'x' '$limit' '$mode' '$none' 'dock' 'two' 'cart' 'é' \
                      'F(x)' '12:00' [] [1] ['dock'] ['visits'] [[]] {} {x=1} [{}] 1979-05-27 0xff";

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn soup() -> impl Strategy<Value = String> {
    let token = (select(TOKENS.split(' ').collect::<Vec<_>>()), select(vec!["", " "]));
    vec(token, 0..12).prop_map(|tokens| tokens.into_iter().flat_map(<[_; 2]>::from).collect())
}

/// The fixture, with a few of its values replaced or of its keys misspelt.
fn damaged() -> impl Strategy<Value = String> {
    let edit =
        (any::<Index>(), proptest::option::weighted(0.9, select(VALUES.split(' ').collect::<Vec<_>>())));
    vec(edit, 1..4).prop_map(|edits| {
        let mut document: toml::Value = toml::from_str(VERSION_1).unwrap();
        for (index, value) in edits {
            let mut leaves = Vec::new();
            collect(&mut document, &mut leaves);
            let at = index.index(leaves.len());
            let value = value.and_then(|value| value.parse().ok());
            *leaves[at] = value.unwrap_or_else(|| toml::Table::from_iter([("typo".into(), 1.into())]).into());
        }
        toml::to_string(&document).unwrap()
    })
}

fn collect<'a>(value: &'a mut toml::Value, leaves: &mut Vec<&'a mut toml::Value>) {
    match value {
        toml::Value::Table(table) => table.iter_mut().for_each(|(_, value)| collect(value, leaves)),
        toml::Value::Array(list) => list.iter_mut().for_each(|value| collect(value, leaves)),
        leaf => leaves.push(leaf),
    }
}

fn ends_cleanly(spec: Result<Spec, crate::SpecError>) -> bool {
    match spec.and_then(|spec| spec.compile()) {
        Ok(program) => program.properties.len() + program.scenarios.len() > 0,
        Err(error) => error.to_string().starts_with("error: "),
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn any_text_as_a_formula(text in prop_oneof![4 => soup(), 1 => any::<String>()]) {
        prop_assert!(ends_cleanly(Ok(Spec::from_formula(&text).with_param("c", 3))));
    }

    #[test]
    fn a_parsed_formula_keeps_its_meaning_inside_another(text in soup()) {
        if let Ok(formula) = text.parse::<Formula>() {
            let built = (!formula.clone()).implies(formula.clone()).or(false);
            prop_assert_eq!(built, format!("(!({formula}) -> ({formula})) || false").parse().unwrap());
        }
    }

    #[test]
    fn any_text_as_a_spec(text in prop_oneof![soup(), any::<String>()], at in any::<Index>()) {
        prop_assert!(ends_cleanly(Spec::from_toml(&text)) && ends_cleanly(Spec::from_json(&text)));
        let spec = "[goals.g]\ntype = 'condition'\nwhen = \"x > 1\"\n";
        let (before, after) = spec.split_at(at.index(spec.len()));
        prop_assert!(ends_cleanly(Spec::from_toml(&[before, &text, after].concat())));
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn any_value_in_a_spec(text in damaged()) {
        prop_assert!(ends_cleanly(Spec::from_toml(&text)));
    }
}
