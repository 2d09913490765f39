//! Which bytes of which streams become which columns.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::PARAMETERS;
use super::asks::{Asks, Prefix, Signal, topic_of};
use super::feed::Feed;
use super::shape::{Scalar, Shape};
use super::stream::{Instance, Stream};
use crate::error::{list, quote};
use crate::limits::too_many_columns;
use crate::{Kind, Problem, Request, Wanted};

/// So many signals that the log lacks are described. The rest are counted.
const DESCRIBED: usize = 12;

pub(super) struct Column {
    pub(super) name: Arc<str>,
    pub(super) is_text: bool,
    /// What a gap in it is called. Of a topic that is read whole, one column speaks for all.
    pub(super) gap: Option<Arc<str>>,
}

/// The requested signals, then those under the requested prefixes.
#[derive(Default)]
pub(super) struct Columns {
    pub(super) all: Vec<Column>,
    /// How many were requested by name.
    pub(super) signals: usize,
    /// By stream.
    pub(super) feeds: Vec<Vec<Feed>>,
    /// The requested signals that are stored as 32-bit floats.
    pub(super) narrow: Vec<usize>,
    pub(super) warnings: Vec<String>,
}

/// The streams that `path` is under, each with its number and the rest of the path.
///
/// A topic's own name comes before the same name for an instance of another topic.
fn streams_of<'a>(streams: &'a [Stream], path: &'a str) -> Vec<(usize, &'a Stream, &'a str)> {
    let found = streams.iter().enumerate().filter_map(|(number, it)| Some((number, it, it.rest(path)?)));
    let mut found: Vec<_> = found.collect();
    let is_own = |(_, stream, rest): &(usize, &Stream, &str)| stream.topic.len() + rest.len() == path.len();
    if found.iter().any(is_own) {
        found.retain(is_own);
    }
    found
}

/// The instances among `found`, if there are several.
fn instances<'a>(found: &[(usize, &'a Stream, &str)]) -> Option<Vec<&'a str>> {
    let mut seen = HashSet::default();
    let keyed = found.iter().filter(|(_, stream, _)| matches!(stream.instance, Instance::Keyed(_)));
    let names: Vec<_> =
        keyed.map(|(_, stream, _)| &*stream.names[0]).filter(|name| seen.insert(*name)).collect();
    (names.len() > 1).then_some(names)
}

impl Columns {
    pub(super) fn new(streams: &[Stream], asks: &Asks, request: &Request) -> Result<Self, Problem> {
        refuse_strangers(streams, asks)?;
        let feeds = streams.iter().map(|_| Vec::new()).collect();
        let mut columns = Self { signals: asks.signals.len(), feeds, ..Self::default() };
        let mut absent = Vec::new();
        for (signal, wanted) in asks.signals.iter().zip(&request.signals) {
            if !columns.add_signal(streams, signal, wanted)? {
                absent.push((&*wanted.name, &*signal.paths[0]));
            }
        }
        let mut known = HashMap::default();
        for prefix in &asks.prefixes {
            if !columns.add_prefix(streams, prefix, &mut known)? {
                absent.push((&prefix.name, &prefix.path));
            }
        }
        let describe = |&(name, path): &(&str, &str)| {
            let why = why_absent(streams, path);
            let stop = if why.ends_with('?') { "" } else { "." };
            format!("No value ever arrived for {}: the log {why}{stop}", quote(name))
        };
        columns.warnings.extend(absent.iter().take(DESCRIBED).map(describe));
        let more = list(absent.iter().skip(DESCRIBED).map(|(name, _)| *name));
        columns.warnings.extend((!more.is_empty()).then(|| format!("No value ever arrived for {more}.")));
        Ok(columns)
    }

    /// Says whether the log has it.
    fn add_signal(&mut self, streams: &[Stream], signal: &Signal, wanted: &Wanted) -> Result<bool, Problem> {
        let (column, name) = (self.all.len(), Arc::<str>::from(&*wanted.name));
        self.all.push(Column { gap: Some(Arc::clone(&name)), name, is_text: wanted.kind == Kind::Text });
        let (mut fed, mut narrow) = (0, 0);
        for path in &signal.paths {
            let found = streams_of(streams, path);
            if let Some(names) = instances(&found) {
                return Err(Problem::Unsupported(format!(
                    "has several instances of {}, which are {}; name one, as in {}",
                    quote(&found[0].1.topic),
                    list(names.iter().copied()),
                    quote(format!("{}{}", names[0], found[0].2))
                )));
            }
            for (number, stream, rest) in found {
                let fits = |shape: &Shape| match signal.list {
                    Some(_) => matches!(shape, Shape::List(..)),
                    None => shape.is_single(),
                };
                let Some((offset, shape)) = stream.shape.find(rest).filter(|(_, shape)| fits(shape)) else {
                    continue;
                };
                let feed = Feed {
                    column,
                    offset,
                    shape: shape.clone(),
                    list: signal.list.clone(),
                    kind: wanted.kind,
                };
                (fed, narrow) = (fed + 1, narrow + usize::from(matches!(shape, Shape::Number(Scalar::F32))));
                self.add_feed(number, stream, feed);
            }
            if fed > 0 {
                self.narrow.extend((narrow == fed).then_some(column));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether the log has anything under it. `known` has the columns so far, each with the
    /// streams that feed it.
    fn add_prefix(
        &mut self,
        streams: &[Stream],
        prefix: &Prefix,
        known: &mut HashMap<Arc<str>, (usize, Vec<usize>)>,
    ) -> Result<bool, Problem> {
        let is_all = prefix.path.is_empty();
        let mut found = match is_all {
            true => streams.iter().enumerate().map(|(number, stream)| (number, stream, "")).collect(),
            false => streams_of(streams, &prefix.path),
        };
        found.sort_by_key(|(_, stream, _)| (stream.topic == PARAMETERS, &stream.names[0]));
        let topics: HashSet<_> = streams.iter().map(|stream| &*stream.topic).collect();
        let (has_instances, mut has_any) = (instances(&found).is_some(), is_all);
        for (number, stream, rest) in found {
            let Some((start, shape)) = stream.shape.find(rest) else { continue };
            let name = match &stream.instance {
                Instance::Numbered(1..) if is_all && topics.contains(&*stream.names[0]) => {
                    stream.names[1].clone()
                }
                _ if is_all => stream.names[0].clone(),
                Instance::Keyed(key) if has_instances => {
                    format!("{}[{key}]{rest}", prefix.name.strip_suffix(rest).unwrap_or(&prefix.name))
                }
                _ => prefix.name.clone(),
            };
            let mut gap = Some(Arc::from(&*name));
            shape.singles(&name, start, &mut |name, offset, shape| {
                // The stamp is the time of a sample, and a `change` goal must not see it change.
                if rest.is_empty() && stream.stamp.is_some_and(|stamp| stamp.offset == offset) {
                    return Ok(());
                }
                too_many_columns(self.all.len() + 1, name)?;
                let (column, fed_by) = known.entry(name.into()).or_insert_with_key(|name| {
                    self.all.push(Column { name: Arc::clone(name), is_text: false, gap: gap.take() });
                    (self.all.len() - 1, Vec::new())
                });
                if !fed_by.contains(&number) {
                    fed_by.push(number);
                    let feed =
                        Feed { column: *column, offset, shape: shape.clone(), list: None, kind: Kind::Any };
                    self.add_feed(number, stream, feed);
                }
                Ok::<_, Problem>(())
            })?;
            has_any = true;
        }
        Ok(has_any)
    }

    fn add_feed(&mut self, number: usize, stream: &Stream, mut feed: Feed) {
        feed.offset -= stream.kept.as_ref().expect("what is asked for is kept").start;
        let is_words = matches!(feed.shape, Shape::Text(_) | Shape::Number(Scalar::Bool) | Shape::List(..));
        self.all[feed.column].is_text |= feed.kind == Kind::Any && is_words;
        self.feeds[number].push(feed);
    }
}

/// Every message of a topic has the same fields, so a strict entity would refuse them all.
fn refuse_strangers(streams: &[Stream], asks: &Asks) -> Result<(), Problem> {
    for entity in asks.entities.iter().filter(|entity| entity.strict && !entity.attributes.is_empty()) {
        for (_, stream, _) in streams_of(streams, topic_of(entity)) {
            let fields = stream
                .shape
                .fields()
                .iter()
                .filter(|it| stream.stamp.is_none_or(|stamp| stamp.offset != it.offset));
            let strangers = list(
                fields
                    .map(|field| &field.name)
                    .filter(|it| !entity.attributes.contains(it))
                    .map(String::as_str),
            );
            if !strangers.is_empty() {
                return Err(Problem::Unsupported(format!(
                    "has {strangers} in every message of {}, which the strict entity {} would drop; list them in \
                     its `attributes`, or remove `strict`",
                    quote(topic_of(entity)),
                    quote(&entity.name)
                )));
            }
        }
    }
    Ok(())
}

/// Why `path` gives no samples, to follow "the log".
fn why_absent(streams: &[Stream], path: &str) -> String {
    let found = streams_of(streams, path);
    let Some(&(_, _, rest)) = found.first() else {
        let mut seen = HashSet::default();
        let names = streams.iter().map(|stream| &*stream.names[0]).filter(|name| seen.insert(*name));
        return Problem::missing("topic", path.split('.').next().unwrap_or(path), names).to_string();
    };
    let topic = &path[..path.len() - rest.len()];
    let mut names = Vec::new();
    for (_, stream, _) in found {
        if stream.shape.find(rest).is_some_and(|(_, shape)| shape.is_single()) {
            return format!("has one value in {}, and no list", quote(path));
        }
        _ = stream.shape.singles("", 0, &mut |name, _, _| {
            names.push(name[1..].to_owned());
            too_many_columns(names.len(), "")
        });
    }
    let field = rest.trim_start_matches('.');
    match Problem::missing("field", field, names.iter().map(String::as_str)) {
        Problem::Missing { name, hint, .. } => {
            format!("has no single value {name} in {}; {hint}", quote(topic))
        }
        other => other.to_string(),
    }
}
