//! What is wrong with a spec or a formula, where, and what to do about it.
//!
//! Checking goes on after a problem, so that the user sees all of them at once. A step that fails
//! reports its problem and returns `None`, and its callers add nothing.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// The most problems that one error describes.
const MAX_PROBLEMS: usize = 50;

/// The most characters of the user's text that a message repeats.
const MAX_QUOTED: usize = 80;

/// A spec or a formula that cannot be used. It prints every problem, with its place and remedy.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct SpecError {
    text: String,
}

impl fmt::Debug for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The file that a spec came from.
#[derive(Clone, Default)]
pub(crate) struct Source {
    pub(crate) name: Option<String>,
    pub(crate) text: Arc<str>,
    /// The files that it includes, each with the number from which its bytes count.
    pub(crate) included: Vec<(usize, Source)>,
}

/// Where a problem is.
#[derive(Clone, Default)]
pub(crate) struct Place {
    /// The keys that lead to it, as in `goals.dock.radius`.
    pub(crate) path: String,
    /// Its bytes in the [`Source`], unless it came from a flag or from code.
    pub(crate) span: Option<Range<usize>>,
    /// The formula that is there, and the bytes of it that are meant.
    pub(crate) formula: Option<(Arc<str>, Range<usize>)>,
}

impl Place {
    /// A command-line flag, or the method that does its job.
    pub(crate) fn flag(name: &str) -> Self {
        Self { path: format!("--{}", name.replace('_', "-")), ..Self::default() }
    }

    /// The whole of a formula that is written here.
    pub(crate) fn holding(self, formula: &str) -> Self {
        Self { formula: Some((formula.into(), 0..formula.len())), ..self }
    }

    /// A part of the formula that is here.
    pub(crate) fn part(&self, span: &Range<usize>) -> Self {
        Self { formula: self.formula.clone().map(|(text, _)| (text, span.clone())), ..self.clone() }
    }
}

/// A cause, and perhaps a remedy.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    message: String,
    help: Option<String>,
}

impl<T: Into<String>> From<T> for Problem {
    fn from(message: T) -> Self {
        Self { message: message.into(), help: None }
    }
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: Some(help.into()) }
    }

    /// An error with this problem alone.
    pub(crate) fn error(self, place: &Place, source: &Source) -> SpecError {
        SpecError { text: self.render(place, source) }
    }

    fn render(&self, place: &Place, source: &Source) -> String {
        if let Some(span) = &place.span
            && let Some((start, source)) = source.included.iter().rfind(|(start, _)| *start <= span.start)
        {
            return self.render(
                &Place { span: Some(span.start - start..span.end - start), ..place.clone() },
                source,
            );
        }
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        let name = source.name.as_deref().map(printable);
        let in_file = place.span.clone().map(|span| {
            // A formula is shown in the file, unless TOML's escapes have changed its spelling.
            let exact = place.formula.as_ref().and_then(|(formula, part)| {
                let start = span.start + 1 + source.text.get(span.start + 1..span.end)?.find(&**formula)?;
                Some(start + part.start..start + part.end)
            });
            (exact.is_some(), Line::at(&source.text, exact.unwrap_or(span)))
        });
        let path = (!place.path.is_empty()).then(|| printable(public(&place.path)));
        let (exact, origin) = match in_file {
            Some((_, line)) if line.may_hold_a_password() => {
                group = group.element(Origin::path(name.unwrap_or("spec".into())).line(line.number));
                (false, path)
            }
            Some((exact, line)) => {
                group = group.element(line.snippet().path(name));
                (exact, path.filter(|_| place.formula.is_some() && !exact))
            }
            // Flags are not in the file.
            None if place.path.starts_with("--") || place.path == "properties.formula" => (false, path),
            None => (false, name.into_iter().chain(path).reduce(|name, path| format!("{name}: {path}"))),
        };
        let formula = place.formula.as_ref().map(|(formula, part)| Line::at(formula, part.clone()));
        group = match formula.filter(|line| !exact && !line.text.contains("://")) {
            Some(line) => group.element(line.snippet().path(origin)),
            None => group.elements(origin.map(Origin::path)),
        };
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let text = Renderer::plain().render(&[group.elements(help)]);
        text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
    }
}

/// The line on which a span begins. No other is ever shown.
struct Line<'a> {
    above: &'a str,
    text: &'a str,
    number: usize,
    span: Range<usize>,
}

impl<'a> Line<'a> {
    fn at(source: &'a str, span: Range<usize>) -> Self {
        let at = source.floor_char_boundary(span.start.min(source.trim_end().len()));
        let start = source[..at].rfind('\n').map_or(0, |end| end + 1);
        let text = source[start..].lines().next().unwrap_or_default();
        let within = |offset: usize| text.floor_char_boundary(offset.max(at) - start);
        let (above, span) = (&source[..start], within(at)..within(span.end));
        Self { above, text, number: above.matches('\n').count() + 1, span }
    }

    /// Goes by the text alone, because the file may not parse, or a key may be misspelt.
    fn may_hold_a_password(&self) -> bool {
        let header = self.above.lines().rev().find(|line| line.trim_start().starts_with('['));
        let text = self.text.to_lowercase();
        ["://", "@", "passw", "brokers"].iter().any(|sign| text.contains(sign))
            || header.is_some_and(|header| header.to_lowercase().contains("broker"))
    }

    fn snippet(&self) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
        Snippet::source(self.text)
            .line_start(self.number)
            .annotation(AnnotationKind::Primary.span(self.span.clone()))
    }
}

/// The problems found so far.
#[derive(Default)]
pub(crate) struct Diagnostics {
    problems: RefCell<Vec<(Place, Problem)>>,
    omitted: Cell<usize>,
}

impl Diagnostics {
    pub(crate) fn add(&self, place: &Place, problem: impl Into<Problem>) {
        if self.has_room() {
            self.problems.borrow_mut().push((place.clone(), problem.into()));
        } else {
            self.omitted.update(|omitted| omitted + 1);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.problems.borrow().is_empty()
    }

    fn has_room(&self) -> bool {
        self.problems.borrow().len() < MAX_PROBLEMS
    }

    /// Reports a problem, for a step that then has no result.
    pub(crate) fn fail<T>(&self, place: &Place, problem: impl Into<Problem>) -> Option<T> {
        self.add(place, problem);
        None
    }

    /// Reports a name that is none of `known`, with the nearest of them or else with `remedy`.
    pub(crate) fn unknown<'a>(
        &self,
        place: &Place,
        (what, name): (&str, &str),
        known: impl IntoIterator<Item = &'a str>,
        remedy: &str,
    ) {
        let near = self.has_room().then(|| nearest(name, known)).flatten();
        let help = near.map_or_else(|| remedy.into(), |near| format!("did you mean {}?", quoted(near)));
        self.add(place, Problem::new(format!("unknown {what} {}", quoted(name)), help));
    }

    /// An error, if there is any problem. They come in the file's order.
    pub(crate) fn finish(&self, source: &Source) -> Result<(), SpecError> {
        let (mut problems, omitted) = (self.problems.take(), self.omitted.take());
        problems.sort_by_key(|(place, _)| place.span.as_ref().map(|span| span.start));
        let mut texts: Vec<_> =
            problems.iter().map(|(place, problem)| problem.render(place, source)).collect();
        texts.dedup();
        texts.extend((omitted > 0).then(|| format!("and {omitted} more")));
        if texts.is_empty() { Ok(()) } else { Err(SpecError { text: texts.join("\n\n") }) }
    }
}

/// The one of `known` that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = (name.chars().count() / 3).min(3);
    (known.into_iter())
        .filter(|other| other.len().abs_diff(name.len()) <= 2 * allowed && other.len() <= MAX_QUOTED)
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

/// The user's text as a message repeats it: short, harmless to a terminal, and without the part of
/// a URL that could be a password.
pub fn quoted(text: &str) -> String {
    let shown: String = public(text).chars().take(MAX_QUOTED).collect();
    format!("`{}{}`", printable(&shown), if shown.len() < text.len() { "…" } else { "" })
}

/// Several names, for a message.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().take(30).map(quoted).collect::<Vec<_>>().join(", ")
}

fn public(text: &str) -> &str {
    text.find("://").map_or(text, |scheme| &text[..scheme + 3])
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
