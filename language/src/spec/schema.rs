//! The JSON Schema of a spec, for editors.

use serde_json::{Map, Value, json};

use super::VERSION;
use super::keys::{Choice, GoalType, Key, SPEC, Shape};

pub(super) fn schema() -> Value {
    let mut schema = table(&[SPEC]);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "tracegate spec".into();
    schema
}

fn table(groups: &[&[Key]]) -> Value {
    let keys = || groups.iter().copied().flatten();
    let described = |key: &Key| {
        let mut schema = shape(key.shape);
        schema["description"] = key.about.into();
        (key.name.into(), schema)
    };
    json!({
        "type": "object",
        "properties": keys().map(described).collect::<Map<_, _>>(),
        "required": keys().filter(|key| key.required).map(|key| key.name).collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

fn shape(of: Shape) -> Value {
    match of {
        Shape::Version => json!({ "const": VERSION }),
        Shape::Boolean => json!({ "type": "boolean" }),
        Shape::Text => json!({ "type": "string" }),
        Shape::Scalar => json!({ "type": ["number", "boolean", "string"] }),
        Shape::Number => json!({ "type": ["number", "string"], "pattern": "^\\$" }),
        Shape::Duration => json!({ "type": ["number", "string"], "minimum": 0 }),
        Shape::Word(words) => json!({ "enum": words }),
        Shape::List(element) => json!({ "type": "array", "items": shape(*element) }),
        Shape::Named(value) => json!({ "type": "object", "additionalProperties": shape(*value) }),
        Shape::Dotted(value) => {
            let value = json!({ "anyOf": [shape(*value), { "type": "object" }] });
            json!({ "type": "object", "additionalProperties": value })
        }
        Shape::Table(groups) => table(groups),
        Shape::Either(shapes) => json!({ "anyOf": shapes.iter().copied().map(shape).collect::<Vec<_>>() }),
        Shape::Goal => json!({ "oneOf": GoalType::ALL.iter().copied().map(goal).collect::<Vec<_>>() }),
    }
}

fn goal(of: GoalType) -> Value {
    let mut schema = table(&of.keys());
    schema["properties"]["type"] = json!({ "const": of.word() });
    schema
}
