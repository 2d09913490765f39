//! Which file of a merge has each signal, and what the signal is called there.

use std::sync::Arc;

use crate::error::{list, quote};
use crate::tables::{CHUNK_ROWS, is_under};
use crate::{Entity, Problem, Request, Wanted, lists};

/// Where a requested signal comes from.
pub(super) struct Route {
    pub(super) name: Arc<str>,
    pub(super) part: usize,
    /// Its position in that part's request.
    pub(super) position: usize,
}

/// What to ask of each of the parts called `names`, and a route for each signal of `request`.
pub(super) fn route(names: &[&str], request: &Request) -> Result<(Vec<Request>, Vec<Route>), Problem> {
    if let Some((_, name)) = names.iter().enumerate().find(|&(at, name)| names[..at].contains(name)) {
        let cause = format!("--merge has the name {} twice; give each file its own", quote(name));
        return Err(Problem::Unsupported(cause));
    }
    // The part with the longest name that `signal` is under, and the signal's name in that part.
    let locate = |signal: &str| {
        let rest = |name: &str| lists::path(signal).strip_prefix(name)?.strip_prefix('.');
        let rests = names.iter().enumerate().filter_map(|(part, name)| Some((part, rest(name)?)));
        rests.min_by_key(|(_, rest)| rest.len()).map(|(part, rest)| (part, lists::with_path(signal, rest)))
    };
    let unplaced = |what, name: &str| Problem::Missing {
        what,
        name: quote(name),
        hint: format!("each begins with the name of its file: {}", list(names.iter().copied())),
    };
    let empty = Request { batch_rows: CHUNK_ROWS, ..Request::default() };
    let (mut requests, mut routes) = (vec![empty; names.len()], Vec::new());
    for wanted in &request.signals {
        let fallback = wanted.fallback.as_deref().and_then(locate);
        let (part, name) =
            locate(&wanted.name).or(fallback.clone()).ok_or_else(|| unplaced("signal", &wanted.name))?;
        routes.push(Route {
            name: wanted.name.as_str().into(),
            part,
            position: requests[part].signals.len(),
        });
        let own = wanted.fallback.clone().filter(|_| fallback.is_none());
        let fallback = fallback.filter(|fallback| fallback.0 == part).map(|fallback| fallback.1).or(own);
        requests[part].signals.push(Wanted { name, fallback, ..wanted.clone() });
    }
    for prefix in &request.prefixes {
        let whole = names.iter().enumerate().filter(|(_, name)| is_under(name, prefix));
        let mut places: Vec<_> = whole.map(|(part, _)| (part, String::new())).collect();
        if places.is_empty() {
            places.push(locate(prefix).ok_or_else(|| unplaced("signal under", prefix))?);
        }
        places.into_iter().for_each(|(part, prefix)| requests[part].prefixes.push(prefix));
    }
    for entity in request.entities.iter().filter(|entity| entity.topic.is_some()) {
        if let Some((part, name)) = locate(&entity.name) {
            requests[part].entities.push(Entity { name, ..entity.clone() });
        }
    }
    Ok((requests, routes))
}
