//! Parameters: those that a spec declares, and those that are set from outside it.

use std::collections::BTreeMap;

use super::document::Item;
use super::field::{Field, Table};
use crate::diagnostics::{Diagnostics, Place, Problem, quoted};
use crate::formulas::{Checker, Scope, parse_duration};
use crate::program::{Literal, Param, ParamId, Value};

/// Puts every parameter in scope, and gives the names of those that the spec does not declare.
pub(super) fn declare<'a>(
    root: &Table<'_>,
    overrides: &'a BTreeMap<String, String>,
    scope: &mut Scope,
    diagnostics: &Diagnostics,
) -> Vec<&'a str> {
    for field in root.dotted("params") {
        let value = match overrides.get(&field.name) {
            Some(text) => overridden(&field.name, text, declared(&field).as_ref(), diagnostics),
            None => declared(&field),
        };
        add(scope, &field.name, value);
    }
    let undeclared: Vec<_> = overrides.iter().filter(|(name, _)| !scope.params.contains_key(*name)).collect();
    for (name, text) in &undeclared {
        add(scope, name, overridden(name, text, None, diagnostics));
    }
    undeclared.into_iter().map(|(name, _)| name.as_str()).collect()
}

/// A parameter that is set but neither declared nor read is a slip, which leaves another unchanged.
pub(super) fn refuse_unread(undeclared: &[&str], checker: &Checker<'_>) {
    let is_meant = |name: &&str| !undeclared.contains(name) || checker.used_params.contains(*name);
    for name in undeclared.iter().filter(|name| !is_meant(name)) {
        let known = checker.scope.params.keys().map(String::as_str).filter(is_meant);
        let remedy = "no formula or goal reads it, and it is not under [params]";
        checker.diagnostics.unknown(&Place::flag("param"), ("parameter", name), known, remedy);
    }
}

fn add(scope: &mut Scope, name: &str, value: Option<Value>) {
    let value = value.map(|value| match value {
        Value::Number(Literal(value)) => {
            scope.numbers.push(Param { name: name.into(), value });
            Value::Param(ParamId(scope.numbers.len() - 1))
        }
        constant => constant,
    });
    scope.params.insert(name.into(), value);
}

fn declared(field: &Field<'_>) -> Option<Value> {
    match field.item() {
        Item::Number(_) => field.number().map(|number| Value::Number(Literal(number))),
        Item::Boolean(truth) => Some(Value::Boolean(*truth)),
        _ => field.spelling().map(|text| seconds(&text).unwrap_or(Value::Text(text))),
    }
}

/// A duration with a unit, as a number of seconds.
fn seconds(text: &str) -> Option<Value> {
    // A text such as "3d" is more often a name than a number of days.
    let has_unit = text.trim_end().ends_with(|last: char| last.is_alphabetic() && last != 'd');
    let time = parse_duration(text).ok().filter(|_| has_unit)?;
    time.to_string().parse().ok().map(|seconds| Value::Number(Literal(seconds)))
}

/// The value of `--param name=text`, which has the type of the one that it replaces.
fn overridden(name: &str, text: &str, old: Option<&Value>, diagnostics: &Diagnostics) -> Option<Value> {
    let unquoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    let plain = text.trim().to_lowercase();
    let number = plain.parse().ok().map(|number| Value::Number(Literal(number))).or_else(|| seconds(text));
    let wanted = match (old, number, plain.parse()) {
        (Some(Value::Number(_)) | None, Some(Value::Number(number)), _) if number.0.is_nan() => "a number",
        (Some(Value::Number(_)) | None, Some(number), _) => return Some(number),
        (Some(Value::Boolean(_)) | None, _, Ok(truth)) => return Some(Value::Boolean(truth)),
        (Some(Value::Number(_)), ..) => "a number such as 1.5, or a duration such as 250ms",
        (Some(Value::Boolean(_)), ..) => "`true` or `false`",
        _ => return Some(Value::Text(unquoted.unwrap_or(text).into())),
    };
    let message = format!("the parameter {} cannot be {}", quoted(name), quoted(text));
    diagnostics.fail(&Place::flag("param"), Problem::new(message, format!("give it {wanted}")))
}
