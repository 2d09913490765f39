//! ROS 2 message definitions: the text of a `.msg` file, followed by those of the types it uses.

use foldhash::HashMap;

use crate::error::quote;

/// Some recorders leave these out.
const BUILT_IN: &str = "MSG: builtin_interfaces/Time\nint32 sec\nuint32 nanosec\n\
    MSG: builtin_interfaces/Duration\nint32 sec\nuint32 nanosec";

/// The fields of each structure. The first is the message itself.
pub(super) struct Definition(pub(super) Vec<Vec<Field>>);

pub(super) struct Field {
    pub(super) name: String,
    pub(super) item: Item,
    pub(super) count: Count,
}

/// A type, with its size in bytes if it is a number.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Boolean,
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    Text,
    Structure(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Count {
    One,
    Exactly(usize),
    /// The length comes first.
    Stated,
}

impl Definition {
    /// The definition of the type `name`, or what is wrong, to follow "a message that".
    pub(super) fn parse(name: &str, text: &str) -> Result<Self, String> {
        let mut sections = vec![(full_name(name), Vec::new())];
        for line in text.lines().chain(BUILT_IN.lines()) {
            let line = line.split('#').next().unwrap_or_default().trim();
            match line.strip_prefix("MSG:") {
                Some(name) => sections.push((full_name(name.trim()), Vec::new())),
                None if line.is_empty() || line.starts_with('=') => {}
                None => sections.last_mut().expect("the message's own section").1.push(line),
            }
        }
        let numbers: HashMap<_, _> =
            sections.iter().enumerate().rev().map(|(number, (name, _))| (&**name, number)).collect();
        let structure = |(name, lines): &(String, Vec<&str>)| {
            let package = name.split('/').next().unwrap_or_default();
            lines.iter().filter_map(|line| field(line, package, &numbers).transpose()).collect()
        };
        sections.iter().map(structure).collect::<Result<_, _>>().map(Self)
    }
}

fn full_name(name: &str) -> String {
    name.replace("/msg/", "/")
}

/// The field that a line declares. A constant is none.
fn field(line: &str, package: &str, structures: &HashMap<&str, usize>) -> Result<Option<Field>, String> {
    let unreadable = || format!("has the field {}, whose type cannot be read", quote(line));
    let (kind, rest) = line.split_once(char::is_whitespace).ok_or_else(unreadable)?;
    let rest = rest.trim_start();
    let (name, after) =
        rest.split_at(rest.find(|c: char| c.is_whitespace() || c == '=').unwrap_or(rest.len()));
    if after.trim_start().starts_with('=') {
        return Ok(None);
    }
    let (kind, count) = match kind.strip_suffix(']').and_then(|kind| kind.split_once('[')) {
        None => (kind, Count::One),
        Some((kind, bound)) if bound.is_empty() || bound.starts_with("<=") => (kind, Count::Stated),
        Some((kind, count)) => {
            (kind, Count::Exactly(count.parse().ok().filter(|&count| count > 0).ok_or_else(unreadable)?))
        }
    };
    let item = match kind.split("<=").next().unwrap_or_default() {
        "bool" => Item::Boolean,
        "int8" => Item::Signed(1),
        "int16" => Item::Signed(2),
        "int32" => Item::Signed(4),
        "int64" => Item::Signed(8),
        "uint8" | "byte" | "char" => Item::Unsigned(1),
        "uint16" => Item::Unsigned(2),
        "uint32" => Item::Unsigned(4),
        "uint64" => Item::Unsigned(8),
        "float32" => Item::Float(4),
        "float64" => Item::Float(8),
        "string" => Item::Text,
        other => {
            let names = [full_name(other), format!("{package}/{other}"), format!("std_msgs/{other}")];
            Item::Structure(*names.iter().find_map(|name| structures.get(&**name)).ok_or_else(unreadable)?)
        }
    };
    Ok(Some(Field { name: name.to_owned(), item, count }))
}
