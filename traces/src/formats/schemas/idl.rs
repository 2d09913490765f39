//! Definitions in OMG IDL, as ROS 2 generates them from `.msg` files or as people write them.

use foldhash::HashMap;

use super::definition::{Declared, Structure, Type, full_name, too_deep};
use super::number::Number;
use crate::error::quote;
use crate::limits::MAX_NESTING;

/// Declares every structure in `text`, or says what is wrong, to follow "a message that".
pub(super) fn declare(text: &str, declared: &mut Declared) -> Result<(), String> {
    let tokens = tokens(text.trim_start_matches('\u{feff}'));
    let mut parser = Parser { rest: &tokens, scope: Vec::new(), names: HashMap::default(), declared };
    while !parser.rest.is_empty() {
        parser.statement()?;
    }
    Ok(())
}

/// Words, quoted texts and marks, without comments, `#include`s and the headings between files.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return tokens };
        let past = |end: &str| text.find(end).map_or(text.len(), |start| start + end.len());
        let (length, is_kept) = match first {
            _ if ["//", "#", "===", "IDL:"].iter().any(|start| text.starts_with(start)) => {
                (past("\n"), false)
            }
            _ if text.starts_with("/*") => (past("*/"), false),
            _ if text.starts_with("::") => (2, true),
            '"' | '\'' => {
                let mut is_escaped = false;
                let end = text[1..].find(|c| {
                    let is_end = c == first && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    is_end
                });
                (end.map_or(text.len(), |end| end + 2), true)
            }
            _ if is_word(first) => (text.find(|c| !is_word(c)).unwrap_or(text.len()), true),
            _ => (first.len_utf8(), true),
        };
        tokens.extend(is_kept.then(|| &text[..length]));
        text = &text[length..];
    }
}

#[derive(Clone)]
enum Meaning {
    Type(Type<String>),
    Length(usize),
}

struct Parser<'a> {
    rest: &'a [&'a str],
    /// The modules that are open.
    scope: Vec<&'a str>,
    /// By their names with modules, such as `package::msg::Name`.
    names: HashMap<String, Meaning>,
    declared: &'a mut Declared,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<&'a str, String> {
        Ok(self.rest.split_off_first().ok_or("has a definition in IDL that ends too soon")?)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.next().is_ok()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        let found = self.next()?;
        if found == token { Ok(()) } else { Err(unexpected(found)) }
    }

    /// The tokens before the next `end` that is outside all brackets.
    fn until(&mut self, end: &str) -> Result<&'a [&'a str], String> {
        let (all, mut depth) = (self.rest, 0);
        loop {
            match self.next()? {
                token if token == end && depth == 0 => return Ok(&all[..all.len() - self.rest.len() - 1]),
                "{" | "(" => depth += 1,
                "}" | ")" => depth -= 1,
                _ => {}
            }
        }
    }

    /// The names of the annotations here, with the arguments of those that choose by them.
    fn annotations(&mut self) -> Result<Vec<String>, String> {
        let mut names = Vec::new();
        while self.eat("@") {
            let name = self.next()?;
            let arguments = if self.eat("(") { self.until(")")? } else { &[] };
            names.push(match (name, arguments.last()) {
                ("extensibility", Some(kind)) => kind.to_lowercase(),
                ("bit_bound", Some(bits)) => format!("{bits} bits"),
                _ => name.to_owned(),
            });
        }
        Ok(names)
    }

    fn scoped(&self, modules: usize, name: &str) -> String {
        [&self.scope[..modules], &[name]].concat().join("::")
    }

    fn define(&mut self, name: &str, meaning: Meaning) {
        self.names.insert(self.scoped(self.scope.len(), name), meaning);
    }

    /// Gives `name` a structure, or the reason why a message that uses it cannot be read.
    fn add(&mut self, name: &str, structure: Result<Structure<String>, String>) {
        let full = full_name(&self.scoped(self.scope.len(), name));
        self.define(name, Meaning::Type(Type::Structure(full.clone())));
        self.declared.entry(full).or_insert(structure);
    }

    fn statement(&mut self) -> Result<(), String> {
        let annotations = self.annotations()?;
        match self.next()? {
            ";" => {}
            "}" => drop(self.scope.pop()),
            "module" if self.scope.len() >= MAX_NESTING => return Err(too_deep()),
            "module" => {
                let name = self.next()?;
                self.scope.push(name);
                self.expect("{")?;
            }
            "struct" => self.structure(&annotations)?,
            "typedef" => {
                for (name, kind) in self.declarations()? {
                    self.define(&name, Meaning::Type(kind));
                }
            }
            "const" => {
                if let [.., name, "=", digits] = self.until(";")?
                    && let Ok(length) = digits.parse()
                {
                    self.define(name, Meaning::Length(length));
                }
            }
            "enum" if !annotations.iter().any(|name| name.ends_with(" bits")) => {
                let name = self.next()?;
                self.until(";")?;
                self.define(name, Meaning::Type(Type::Number(Number::I32)));
            }
            kind @ ("enum" | "union" | "bitmask" | "bitset") => {
                let name = self.next()?;
                self.until(";")?;
                self.add(name, Err(format!("has the IDL {kind} {}, which is not read", quote(name))));
            }
            other => return Err(unexpected(other)),
        }
        Ok(())
    }

    fn structure(&mut self, annotations: &[String]) -> Result<(), String> {
        let name = self.next()?;
        if self.eat(";") {
            return Ok(());
        }
        let has = |annotations: &[String], name: &str| annotations.iter().any(|other| other == name);
        let mut refused = has(annotations, "mutable").then_some("is mutable");
        if self.eat(":") {
            self.name()?;
            refused = Some("extends another");
        }
        self.expect("{")?;
        let mut fields = Vec::new();
        while !self.eat("}") {
            if has(&self.annotations()?, "optional") {
                refused = Some("has an optional member");
            }
            fields.extend(self.declarations()?);
        }
        let is_appendable = has(annotations, "appendable");
        let is_appendable = (is_appendable || has(annotations, "final")).then_some(is_appendable);
        let refusal =
            |cause| Err(format!("has the IDL structure {}, which {cause} and is not read", quote(name)));
        self.add(name, refused.map_or(Ok(Structure { fields, is_appendable }), refusal));
        Ok(())
    }

    /// Such as `double x, y[3];`.
    fn declarations(&mut self) -> Result<Vec<(String, Type<String>)>, String> {
        let (item, mut all) = (self.kind(0)?, Vec::new());
        loop {
            let (name, mut lengths) = (self.next()?, Vec::new());
            while self.eat("[") {
                lengths.push(self.length()?);
                self.expect("]")?;
            }
            if lengths.len() + depth(&item) > MAX_NESTING {
                return Err(too_deep());
            }
            let list = |item, &length| Type::List(Box::new(item), Some(length));
            all.push((name.to_owned(), lengths.iter().rfold(item.clone(), list)));
            if !self.eat(",") {
                return self.expect(";").map(|()| all);
            }
        }
    }

    /// A name as it is written, and what it means in the innermost module that has it.
    fn name(&mut self) -> Result<(String, Option<Meaning>), String> {
        let modules = if self.eat("::") { 0 } else { self.scope.len() };
        let mut name = self.next()?.to_owned();
        while self.eat("::") {
            name.extend(["::", self.next()?]);
        }
        let meaning = (0..=modules).rev().find_map(|modules| self.names.get(&self.scoped(modules, &name)));
        let meaning = meaning.cloned();
        Ok((name, meaning))
    }

    fn length(&mut self) -> Result<usize, String> {
        match self.name()? {
            (_, Some(Meaning::Length(length))) => Ok(length),
            (digits, _) => digits.parse().map_err(|_| unexpected(&digits)),
        }
    }

    fn kind(&mut self, depth: usize) -> Result<Type<String>, String> {
        let is_unsigned = self.eat("unsigned");
        let whole = |signed, unsigned| Type::Number(if is_unsigned { unsigned } else { signed });
        let (name, meaning) = self.name()?;
        Ok(match &*name {
            "boolean" => Type::Number(Number::Boolean),
            "octet" => Type::Number(Number::U8),
            "float" => Type::Number(Number::F32),
            "double" => Type::Number(Number::F64),
            "short" => whole(Number::I16, Number::U16),
            "long" if self.eat("long") => whole(Number::I64, Number::U64),
            "long" if self.eat("double") => Type::Structure("long double".to_owned()),
            "long" => whole(Number::I32, Number::U32),
            "string" | "wstring" => {
                if self.eat("<") {
                    self.until(">")?;
                }
                if name == "string" { Type::Text } else { Type::WideText }
            }
            "sequence" if depth >= MAX_NESTING => return Err(too_deep()),
            "sequence" => {
                self.expect("<")?;
                let item = self.kind(depth + 1)?;
                self.until(">")?;
                Type::List(Box::new(item), None)
            }
            _ => match (Number::whole(&name), meaning) {
                (Some(number), _) => Type::Number(number),
                (_, Some(Meaning::Type(kind))) => kind,
                // The files may come in any order, so it may be yet to come.
                _ if name.contains("::") => Type::Structure(full_name(&name)),
                _ => Type::Structure(full_name(&self.scoped(self.scope.len(), &name))),
            },
        })
    }
}

/// How many lists are around a type.
fn depth(kind: &Type<String>) -> usize {
    if let Type::List(item, _) = kind { 1 + depth(item) } else { 0 }
}

fn unexpected(token: &str) -> String {
    format!("has a definition in IDL that cannot be read at {}", quote(token))
}
