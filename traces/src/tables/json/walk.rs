//! The values in one line, each under its full name.

use std::fmt::Write;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use crate::Problem;
use crate::error::{Place, Result, quote};
use crate::limits::too_deep;
use crate::lines::Line;
use crate::lists::{Form, Tree};
use crate::messages::{Value, mask};

/// What a line has under a name.
pub(super) enum Seen<'a, 'line> {
    /// The text of a single value, unless it is null.
    Single(Option<&'a [u8]>),
    /// A list with its length, or an object, as it is written. It comes after what is in it.
    Whole(Option<usize>, &'line [u8]),
}

type Visitor<'a, 'line> = dyn FnMut(&str, Seen<'_, 'line>) -> Result<(), Problem> + 'a;

enum Stop {
    Syntax(JiterError),
    Refused(Problem),
}

impl From<JiterError> for Stop {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

struct Walk<'a, 'line> {
    line: &'line [u8],
    name: &'a mut String,
    visitor: &'a mut Visitor<'a, 'line>,
    /// The visits so far, and how many of them an earlier try has made already.
    visits: usize,
    repeated: usize,
}

/// Visits the values of a line, and says whether it was whole. Of a line that is cut short, it
/// visits those that are complete.
pub(super) fn visit<'a, 'line>(
    line: &Line<'line>,
    name: &'a mut String,
    visitor: &'a mut Visitor<'a, 'line>,
) -> Result<bool> {
    use JsonErrorType::{
        EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
    };
    let mut walk = Walk { line: line.text, name, visitor, visits: 0, repeated: 0 };
    let mut outcome = walk.object(line.text);
    if matches!(outcome, Err(Stop::Syntax(_)))
        && let Some(masked) = mask(line.text)
    {
        outcome = walk.object(&masked);
    }
    let problem = match outcome {
        Ok(()) => return Ok(true),
        Err(Stop::Refused(problem)) => problem,
        Err(Stop::Syntax(error)) => match error.error_type {
            JiterErrorType::JsonError(
                EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue,
            ) if !line.is_ended => return Ok(false),
            cause => Problem::Malformed(format!(
                "is not a JSON object ({cause} at byte {}); write one whole object on each line, in UTF-8 or with --encoding",
                error.index + 1
            )),
        },
    };
    Err(problem.at(Place::Line(line.number)))
}

impl Walk<'_, '_> {
    /// `text` is the line, or a copy with digits in the place of `nan` and `inf`.
    fn object(&mut self, text: &[u8]) -> Result<(), Stop> {
        let mut json = Jiter::new(text).with_allow_inf_nan();
        self.name.clear();
        self.repeated = std::mem::take(&mut self.visits);
        self.value(&mut json, Peek::Object, 0)?;
        Ok(json.finish()?)
    }

    fn value(&mut self, json: &mut Jiter, next: Peek, depth: usize) -> Result<(), Stop> {
        too_deep(depth).map_err(Stop::Refused)?;
        let (stem, start) = (self.name.len(), json.current_index());
        let seen = match next {
            Peek::Object => {
                let mut key = json.next_object()?;
                while let Some(field) = key {
                    self.name.extend([if depth == 0 { "" } else { "." }, field]);
                    let next = json.peek()?;
                    self.value(json, next, depth + 1)?;
                    self.name.truncate(stem);
                    key = json.next_key()?;
                }
                if depth == 0 {
                    return Ok(());
                }
                Seen::Whole(None, &self.line[start..json.current_index()])
            }
            Peek::Array => {
                let (mut element, mut index) = (json.known_array()?, 0);
                while let Some(next) = element {
                    write!(self.name, "[{index}]").expect("writing to a string");
                    self.value(json, next, depth + 1)?;
                    self.name.truncate(stem);
                    (element, index) = (json.array_step()?, index + 1);
                }
                Seen::Whole(Some(index), &self.line[start..json.current_index()])
            }
            Peek::String => Seen::Single(Some(json.known_str()?.as_bytes())),
            Peek::Null => json.known_null().map(|()| Seen::Single(None))?,
            _ => {
                json.known_skip(next)?;
                // A number at the very end of a line may have lost digits.
                let end = json.current_index();
                Seen::Single((end < self.line.len()).then(|| &self.line[start..end]))
            }
        };
        self.visits += 1;
        if self.visits > self.repeated {
            (self.visitor)(self.name, seen).map_err(Stop::Refused)
        } else {
            Ok(())
        }
    }
}

/// A value that a list signal reads.
pub(super) enum Json<'a> {
    Single(Value<'a>),
    Text(String),
    List(Vec<Self>),
    /// In order of name.
    Object(Vec<(String, Self)>),
}

impl<'a> Json<'a> {
    /// `text` is a list or an object that has been visited, or any single value.
    pub(super) fn parse(text: &'a [u8]) -> Result<Self, Problem> {
        let read = |masked: &[u8]| {
            let mut json = Jiter::new(masked).with_allow_inf_nan();
            let first = json.peek()?;
            Self::read(&mut json, first, text)
        };
        read(text).or_else(|stop| read(&mask(text).ok_or(stop)?)).map_err(|stop| match stop {
            Stop::Refused(problem) => problem,
            Stop::Syntax(error) => Problem::damaged("JSON", error.error_type),
        })
    }

    fn read(json: &mut Jiter, next: Peek, original: &'a [u8]) -> Result<Self, Stop> {
        Ok(match next {
            Peek::Object => {
                let (mut fields, mut key) = (Vec::new(), json.known_object()?.map(str::to_owned));
                while let Some(name) = key {
                    let next = json.peek()?;
                    fields.push((name, Self::read(json, next, original)?));
                    key = json.next_key()?.map(str::to_owned);
                }
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                if let Some(twice) = fields.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                    return Err(Stop::Refused(Problem::Duplicate(quote(&twice[0].0))));
                }
                Self::Object(fields)
            }
            Peek::Array => {
                let (mut elements, mut element) = (Vec::new(), json.known_array()?);
                while let Some(next) = element {
                    elements.push(Self::read(json, next, original)?);
                    element = json.array_step()?;
                }
                Self::List(elements)
            }
            Peek::String => Self::Text(json.known_str()?.to_owned()),
            Peek::Null => json.known_null().map(|()| Self::Single(Value::Null))?,
            Peek::True | Peek::False => Self::Single(Value::Boolean(json.known_bool(next)?)),
            _ => {
                let start = json.current_index();
                json.known_skip(next)?;
                Self::Single(Value::Digits(&original[start..json.current_index()]))
            }
        })
    }
}

impl Tree for &Json<'_> {
    fn form(&self) -> Form<'_> {
        match self {
            Json::Single(value) => Form::Single(*value),
            Json::Text(text) => Form::Single(Value::Text(text)),
            Json::List(elements) => Form::List(elements.len()),
            Json::Object(_) => Form::Structure,
        }
    }

    fn field(&self, name: &str) -> Option<Self> {
        let Json::Object(fields) = *self else { return None };
        fields.binary_search_by(|field| field.0.as_str().cmp(name)).ok().map(|at| &fields[at].1)
    }

    fn elements(&self) -> impl Iterator<Item = Self> {
        if let Json::List(elements) = *self { elements.iter() } else { [].iter() }
    }
}
