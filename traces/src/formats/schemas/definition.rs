//! The fields of a ROS message type, with every type that it uses resolved.

use foldhash::HashMap;

use super::number::Number;
use crate::error::quote;
use crate::limits::MAX_NESTING;

/// The fields of each structure. A structure comes after those that it holds, so the last is the
/// message itself.
pub(super) struct Definition {
    pub(super) structures: Vec<Structure<usize>>,
    pub(super) has_wide_text: bool,
    /// Whether any part came from `--msg-path`, and so may be of another version than was recorded.
    pub(super) is_borrowed: bool,
}

/// `Name` is how it refers to other types: by name as it is parsed, and then by number.
#[derive(Clone, Default)]
pub(super) struct Structure<Name> {
    pub(super) fields: Vec<(String, Type<Name>)>,
    /// Whether XCDR2 puts its length before it, if its definition says.
    pub(super) is_appendable: Option<bool>,
}

#[derive(Clone)]
pub(super) enum Type<Name = usize> {
    Number(Number),
    Text,
    WideText,
    Structure(Name),
    /// With no length here, each message states it.
    List(Box<Self>, Option<usize>),
}

/// Structures by their [`full_name`], or why each cannot be read, to follow "a message that".
pub(super) type Declared = HashMap<String, Result<Structure<String>, String>>;

/// `package/Type`, from any of the ways in which a type's name is written.
pub(super) fn full_name(name: &str) -> String {
    let name = name.trim().trim_start_matches("::").replace("::", "/");
    match name.split('/').collect::<Vec<_>>()[..] {
        [package, "msg" | "srv" | "action", name] => format!("{package}/{name}"),
        _ => name,
    }
}

impl Definition {
    /// The type `name`. `declare` adds a type that is not yet declared, if it can, and says whether
    /// that was borrowed.
    pub(super) fn resolve(
        name: &str,
        declared: Declared,
        declare: &dyn Fn(&str, &mut Declared) -> Result<bool, String>,
    ) -> Result<Self, String> {
        let definition = Self { structures: Vec::new(), has_wide_text: false, is_borrowed: false };
        let mut resolver = Resolver { definition, declared, declare, numbers: HashMap::default() };
        resolver.structure(&full_name(name), 0)?;
        Ok(resolver.definition)
    }

    pub(super) fn root(&self) -> usize {
        self.structures.len() - 1
    }
}

struct Resolver<'a> {
    definition: Definition,
    declared: Declared,
    declare: &'a dyn Fn(&str, &mut Declared) -> Result<bool, String>,
    numbers: HashMap<String, usize>,
}

impl Resolver<'_> {
    fn structure(&mut self, name: &str, depth: usize) -> Result<usize, String> {
        if let Some(&number) = self.numbers.get(name) {
            return Ok(number);
        }
        if !self.declared.contains_key(name) {
            self.definition.is_borrowed |= (self.declare)(name, &mut self.declared)?;
        }
        let Some(structure) = self.declared.get(name).cloned().or_else(|| generated(name).map(Ok)) else {
            // A bare `Header` means the usual one, unless its package has its own.
            if name.ends_with("/Header") && name != "std_msgs/Header" {
                return self.structure("std_msgs/Header", depth);
            }
            return Err(format!(
                "needs the type {}, which the log does not define; name a directory that has its `.msg` file \
                with --msg-path",
                quote(name)
            ));
        };
        let Structure { fields, is_appendable } = structure?;
        let fields = fields.into_iter().map(|(name, kind)| Ok((name, self.kind(kind, depth + 1)?)));
        let fields = fields.collect::<Result<_, String>>()?;
        self.definition.structures.push(Structure { fields, is_appendable });
        self.numbers.insert(name.to_owned(), self.definition.root());
        Ok(self.definition.root())
    }

    fn kind(&mut self, kind: Type<String>, depth: usize) -> Result<Type, String> {
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        Ok(match kind {
            Type::Number(number) => Type::Number(number),
            Type::Text => Type::Text,
            Type::WideText => {
                self.definition.has_wide_text = true;
                Type::WideText
            }
            Type::Structure(name) => Type::Structure(self.structure(&name, depth)?),
            Type::List(item, length) => Type::List(Box::new(self.kind(*item, depth + 1)?), length),
        })
    }
}

pub(super) fn too_deep() -> String {
    format!("is nested more than {MAX_NESTING} deep")
}

/// A type that ROS 2 generates for each service or action, and that no file declares.
fn generated(name: &str) -> Option<Structure<String>> {
    let (stem, suffix) = name.rsplit_once('_')?;
    let named = |name: &str| Type::Structure(name.to_owned());
    let part = |stem: &str, suffix: &str| Type::Structure(format!("{stem}_{suffix}"));
    let optional = |suffix| Type::List(Box::new(part(stem, suffix)), None);
    let goal_id = ("goal_id", named("unique_identifier_msgs/UUID"));
    let fields = match (stem.rsplit_once('_'), suffix) {
        (_, "Event") => vec![
            ("info", named("service_msgs/ServiceEventInfo")),
            ("request", optional("Request")),
            ("response", optional("Response")),
        ],
        (_, "FeedbackMessage") => vec![goal_id, ("feedback", part(stem, "Feedback"))],
        (Some((action, "SendGoal")), "Request") => vec![goal_id, ("goal", part(action, "Goal"))],
        (Some((_, "SendGoal")), "Response") => {
            vec![("accepted", Type::Number(Number::Boolean)), ("stamp", named("builtin_interfaces/Time"))]
        }
        (Some((_, "GetResult")), "Request") => vec![goal_id],
        (Some((action, "GetResult")), "Response") => {
            vec![("status", Type::Number(Number::I8)), ("result", part(action, "Result"))]
        }
        _ => return None,
    };
    let fields = fields.into_iter().map(|(name, kind)| (name.to_owned(), kind)).collect();
    Some(Structure { fields, is_appendable: None })
}
