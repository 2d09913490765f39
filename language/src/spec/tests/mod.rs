mod arbitrary;
mod building;
mod geometry;
mod reading;
mod refusals;

use super::Spec;
use crate::program::Program;

const VERSION_1: &str = include_str!("version-1.toml");

fn compile(toml: &str) -> Program {
    Spec::from_toml(toml).unwrap().compile().unwrap()
}

fn error(toml: &str) -> String {
    Spec::from_toml(toml).and_then(|spec| spec.check()).expect_err(toml).to_string()
}

/// All of a program that bears on a result.
fn meaning(program: &Program) -> String {
    let Program {
        terms, signals, prefixes, entities, params, settings, properties, goals, scenarios, ..
    } = program;
    let terms = (terms.values(), terms.formulas());
    format!("{:#?}", (terms, signals, prefixes, entities, params, settings, properties, goals, scenarios))
}
