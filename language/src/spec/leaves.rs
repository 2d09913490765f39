//! Goals that have no children.

use tracegate_vocabulary::Comparison;
use tracegate_vocabulary::goals::{MAX_WINDOW, Strategy, USUAL_WINDOW};

use super::clock::clock_times;
use super::document::Item;
use super::field::{Field, Table};
use super::goals::Goals;
use super::keys::GoalType;
use super::numbers::param_name;
use crate::diagnostics::{Problem, quoted};
use crate::program::{Formula, FormulaId, GoalKind, Literal, Quantity, Rule, Shape, Value, ValueId};

// Each reads all its keys before it gives up on any, so that all problems are found at once.
impl Goals<'_, '_> {
    /// Also fills in the entities that the goal names.
    pub(super) fn leaf(
        &mut self,
        of: GoalType,
        table: &Table<'_>,
        entities: &mut Vec<String>,
    ) -> Option<(GoalKind, Option<Shape>)> {
        let kind = match of {
            GoalType::Change => {
                let for_duration = self.length_or_zero(table, "for_duration");
                GoalKind::Change { entity: self.whole_entity(table, entities)?, for_duration }
            }
            GoalType::Waypoints => {
                let (points, shape) = self.waypoints(table, entities)?;
                return Some((GoalKind::Waypoints { points }, Some(shape)));
            }
            GoalType::Stream => self.stream(table)?,
            GoalType::Stl => self.stl(table)?,
            GoalType::Rate => self.rate(table, entities)?,
            GoalType::Latency => {
                let [trigger, response] = ["trigger", "response"].map(|key| self.present(table, key));
                let max_latency = self.length(table.require("max_latency")?)?;
                GoalKind::Latency { trigger: trigger?, response: response?, max_latency }
            }
            GoalType::Deadline => {
                let when = self.present(table, "when");
                let (after, by) = clock_times(table)?;
                GoalKind::Deadline { when: when?, after, by }
            }
            _ => return self.conditional(of, table, entities),
        };
        Some((kind, None))
    }

    fn conditional(
        &mut self,
        of: GoalType,
        table: &Table<'_>,
        entities: &mut Vec<String>,
    ) -> Option<(GoalKind, Option<Shape>)> {
        let tag = table.choice("tag").unwrap_or_default();
        let for_duration = self.length_or_zero(table, "for_duration");
        let (conditions, shape) = match of {
            GoalType::Condition => (vec![self.present(table, "when")?], None),
            GoalType::Rectangle => self.rectangle(table, entities)?,
            GoalType::Circle => self.circle(table, entities)?,
            GoalType::Region => self.region(table, entities)?,
            GoalType::MovingCircle => self.moving_circle(table, entities)?,
            _ => self.pose(of, table, entities)?,
        };
        Some((GoalKind::Condition { conditions, tag, for_duration }, shape))
    }

    /// A formula that can be answered at once.
    fn present(&mut self, table: &Table<'_>, key: &str) -> Option<FormulaId> {
        let field = table.require(key)?;
        let formula = self.checker.check(&field.formula()?)?;
        if !self.checker.tenses(formula).future {
            return Some(formula);
        }
        let message = format!("{} has a future operator (`G`, `F` or `U`)", quoted(&field.path));
        field.fail(Problem::new(message, "use `for_duration`, a past operator such as `H`, or an `stl` goal"))
    }

    fn stl(&mut self, table: &Table<'_>) -> Option<GoalKind> {
        let field = table.require("formula")?;
        let formula = self.checker.check(&field.formula()?)?;
        if !self.checker.tenses(formula).unbounded_future {
            return Some(GoalKind::Stl { formula });
        }
        let message = format!("{} has a future operator with no upper bound", quoted(&field.path));
        field.fail(Problem::new(message, "give it a finite window, as in `G[0,10]`, or make it a property"))
    }

    /// The name of an entity. A spec that declares any must declare all that its goals name.
    pub(super) fn entity(&self, field: &Field<'_>) -> Option<String> {
        let (name, frames) = (field.text()?, &self.checker.scope.frames);
        if frames.is_empty() || frames.contains_key(name) {
            return Some(name.into());
        }
        let remedy = "declare it under [entities]; an empty table will do";
        field.diagnostics.unknown(
            &field.place(),
            ("entity", name),
            frames.keys().map(String::as_str),
            remedy,
        );
        None
    }

    /// The entity of a goal that reads all its signals.
    fn whole_entity(&mut self, table: &Table<'_>, entities: &mut Vec<String>) -> Option<String> {
        let entity = self.entity(table.require("entity")?)?;
        self.checker.read_whole(&entity);
        entities.push(entity.clone());
        Some(entity)
    }

    fn rate(&mut self, table: &Table<'_>, entities: &mut Vec<String>) -> Option<GoalKind> {
        let entity = self.whole_entity(table, entities);
        let [interval, tolerance] = ["interval", "tolerance"].map(|key| self.length(table.require(key)?));
        let jitter = table.get("jitter").and_then(|field| self.length(field));
        // A spacing takes two messages, and a standard deviation two spacings.
        let rule = Rule::Count(2 + usize::from(jitter.is_some()), MAX_WINDOW);
        let window = table
            .get("window")
            .map_or(Some(Quantity::Fixed(USUAL_WINDOW as f64)), |field| self.quantity(field, rule))?;
        Some(GoalKind::Rate { entity: entity?, interval: interval?, tolerance: tolerance?, jitter, window })
    }

    fn stream(&mut self, table: &Table<'_>) -> Option<GoalKind> {
        let signal =
            table.require("signal").and_then(|name| self.checker.named_value(name.text()?, &name.place()));
        let matches =
            table.require("values").and_then(|list| list.one_or_more(|value| self.has(signal, &value)));
        let strategy = table.get("strategy").map_or(Some(Strategy::All), Field::choice)?;
        let counts = matches!(strategy, Strategy::ExactlyX | Strategy::ExactlyXOrdered);
        let x = self.wanted_count(table, counts, "values")?;
        Some(GoalKind::Stream { matches: matches?, strategy, x })
    }

    /// Whether a signal has a listed value.
    fn has(&mut self, signal: Option<ValueId>, listed: &Field<'_>) -> Option<FormulaId> {
        let value = match (param_name(listed), listed.item()) {
            (Some(name), _) => self.checker.param(name, &listed.place())?,
            (_, Item::Number(_)) => Value::Number(Literal(listed.number()? + 0.0)),
            (_, Item::Boolean(truth)) => Value::Boolean(*truth),
            _ => Value::Text(listed.spelling()?),
        };
        let (signal, value) = (signal?, self.checker.value(value));
        let formula = match self.checker.comparable(signal, value, &listed.place())? {
            true => Formula::Compare(Comparison::Equal, signal, value),
            false => Formula::Same(signal, value),
        };
        Some(self.checker.formula(formula))
    }
}
