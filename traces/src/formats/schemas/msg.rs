//! The text of a `.msg`, `.srv` or `.action` file, followed by those of the types that it uses.

use super::definition::{Declared, Structure, Type, full_name};
use super::number::Number;
use crate::error::quote;

/// The two differ in `byte`, and in the names of a time's parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ros {
    One,
    Two,
}

/// Declares `name`, which the text begins with, and each type that follows it. The first
/// declaration of a name stands.
pub(super) fn declare(name: &str, text: &str, ros: Ros, declared: &mut Declared) {
    let mut sections = vec![(full_name(name), Vec::new())];
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        let line = line.split('#').next().unwrap_or_default().trim();
        match line.split_once(':') {
            Some(("MSG" | "SRV" | "ACTION", name)) => sections.push((full_name(name), Vec::new())),
            _ if line.is_empty() || line.starts_with('=') => {}
            _ => sections.last_mut().expect("the first section").1.push(line),
        }
    }
    // The text of a service's event may begin with the heading of the service.
    let is_headed =
        sections[0].1.is_empty() && sections.get(1).is_some_and(|(next, _)| sections[0].0.starts_with(next));
    for (name, lines) in &sections[usize::from(is_headed)..] {
        let package = name.split('/').next().unwrap_or_default();
        let parts: Vec<_> = lines.split(|line| line.starts_with("---")).collect();
        // A service's or an action's own name has no underscore, and those of its types add one.
        let stem = &name[..name[package.len()..].find('_').map_or(name.len(), |end| package.len() + end)];
        let (stem, suffixes, parts): (_, &[_], _) = match parts.len() {
            2 => (stem, &["_Request", "_Response"], parts),
            3 => (stem, &["_Goal", "_Result", "_Feedback"], parts),
            _ => (&**name, &[""], vec![&lines[..]]),
        };
        for (suffix, lines) in suffixes.iter().zip(parts) {
            declared.entry(format!("{stem}{suffix}")).or_insert_with(|| {
                let fields = lines.iter().filter_map(|line| field(line, package, ros).transpose());
                Ok(Structure { fields: fields.collect::<Result<_, _>>()?, is_appendable: None })
            });
        }
    }
}

/// The field that a line declares. A constant is none.
fn field(line: &str, package: &str, ros: Ros) -> Result<Option<(String, Type<String>)>, String> {
    let unreadable = || format!("has the field {}, whose type cannot be read", quote(line));
    let (kind, rest) = line.split_once(char::is_whitespace).ok_or_else(unreadable)?;
    let rest = rest.trim_start();
    let (name, after) =
        rest.split_at(rest.find(|c: char| c.is_whitespace() || c == '=').unwrap_or(rest.len()));
    if after.trim_start().starts_with('=') {
        return Ok(None);
    }
    let kind = match kind.strip_suffix(']').and_then(|kind| kind.split_once('[')) {
        None => single(kind, package, ros),
        Some((item, bound)) => {
            let is_stated = bound.is_empty() || bound.starts_with("<=");
            let length = if is_stated { None } else { Some(bound.parse().map_err(|_| unreadable())?) };
            Type::List(Box::new(single(item, package, ros)), length)
        }
    };
    Ok(Some((name.to_owned(), kind)))
}

fn single(kind: &str, package: &str, ros: Ros) -> Type<String> {
    let named = |name: &str| Type::Structure(name.to_owned());
    match (kind.split("<=").next().unwrap_or_default(), ros) {
        ("bool", _) => Type::Number(Number::Boolean),
        ("byte", Ros::One) => Type::Number(Number::I8),
        ("byte", Ros::Two) => Type::Number(Number::U8),
        ("float32", _) => Type::Number(Number::F32),
        ("float64", _) => Type::Number(Number::F64),
        ("string", _) => Type::Text,
        ("wstring", Ros::Two) => Type::WideText,
        ("time", Ros::One) => named("ros1/Time"),
        ("duration", Ros::One) => named("ros1/Duration"),
        ("time", Ros::Two) => named("builtin_interfaces/Time"),
        ("duration", Ros::Two) => named("builtin_interfaces/Duration"),
        ("Header", Ros::One) => named("std_msgs/Header"),
        (other, _) if other.contains('/') => Type::Structure(full_name(other)),
        (other, _) => {
            Number::whole(other).map_or_else(|| Type::Structure(format!("{package}/{other}")), Type::Number)
        }
    }
}
