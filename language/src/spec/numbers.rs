//! The numbers of goals and scenarios, any of which may be a parameter.

use super::document::Item;
use super::field::{Field, Table};
use super::goals::Goals;
use crate::diagnostics::quoted;
use crate::program::{Length, ParamId, Quantity, Requirement, Rule, Value, ValueId};

/// The name after the `$`, if a field is a parameter.
pub(super) fn param_name<'a>(field: &Field<'a>) -> Option<&'a str> {
    if let Item::Text(text) = field.item() { text.trim().strip_prefix('$') } else { None }
}

impl Goals<'_, '_> {
    pub(super) fn quantity(&mut self, field: &Field<'_>, rule: Rule) -> Option<Quantity> {
        if let Some(name) = param_name(field) {
            return self.param(name, field, rule).map(Quantity::Param);
        }
        let number = field.number()?;
        let checked = rule.check(&quoted(&field.path), number);
        checked.map_or_else(|problem| field.fail(problem), |()| Some(Quantity::Fixed(number)))
    }

    pub(super) fn length(&mut self, field: &Field<'_>) -> Option<Length> {
        match param_name(field) {
            Some(name) => self.param(name, field, Rule::Duration).map(Length::Param),
            None => field.duration().map(|time| Length::Nanos(time.nanos())),
        }
    }

    pub(super) fn length_or_zero(&mut self, table: &Table<'_>, key: &str) -> Length {
        table.get(key).and_then(|field| self.length(field)).unwrap_or(Length::Nanos(0))
    }

    /// A parameter that must keep a rule, at its own value and at every point of a sweep.
    fn param(&mut self, name: &str, field: &Field<'_>, rule: Rule) -> Option<ParamId> {
        let (param, value) = self.checker.numeric_param(name, &field.place())?;
        self.checker.program.requirements.push(Requirement { path: quoted(&field.path), param, rule });
        let subject = format!("the parameter {}, as {},", quoted(name), quoted(&field.path));
        rule.check(&subject, value).map_or_else(|problem| field.fail(problem), |()| Some(param))
    }

    pub(super) fn constant(&mut self, quantity: Quantity) -> ValueId {
        match quantity {
            Quantity::Fixed(number) => self.checker.number(number),
            Quantity::Param(param) => self.checker.value(Value::Param(param)),
        }
    }
}
