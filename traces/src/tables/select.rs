//! Which columns of a table answer a request.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Column, Table, Wish, is_under, naming};
use crate::error::{Result, list, quote};
use crate::{Kind, Problem, Request};

/// The columns to scan, in the order time, key, signals, and signals under a prefix.
pub(super) struct Selection {
    pub(super) columns: Vec<usize>,
    /// How many of them come before the signals.
    pub(super) axes: usize,
    pub(super) key: Option<String>,
    pub(super) signals: Vec<Pick>,
    /// How many of `signals` were asked for by name.
    pub(super) named: usize,
}

pub(super) struct Pick {
    pub(super) signal: Arc<str>,
    pub(super) column: String,
    pub(super) kind: Kind,
}

impl Selection {
    pub(super) fn new(table: &mut dyn Table, axes: &[usize], request: &Request) -> Result<Self> {
        let names = request.signals.iter().map(|wanted| wanted.name.as_str());
        let fallbacks = request.signals.iter().filter_map(|wanted| wanted.fallback.as_deref());
        table.discover(&Wish { names: names.collect(), prefixes: &request.prefixes })?;
        let index = Index::new(table.columns());
        if request.signals.iter().any(|wanted| !index.places.contains_key(&*wanted.name)) {
            table.discover(&Wish { names: fallbacks.collect(), ..Wish::default() })?;
        }

        let all = table.columns();
        let index = Index::new(all);
        let (mut columns, mut signals) = (axes.to_vec(), Vec::new());
        let mut pick = |column: usize, signal: &str, kind| {
            columns.push(column);
            signals.push(Pick { signal: signal.into(), column: all[column].name.clone(), kind });
        };
        for wanted in &request.signals {
            let names = || [&wanted.name].into_iter().chain(&wanted.fallback);
            let exact = names().find(|name| index.places.contains_key(name.as_str()));
            let name = exact.or_else(|| names().find(|name| index.has(name)));
            pick(index.require("signal", name.unwrap_or(&wanted.name))?, &wanted.name, wanted.kind);
        }
        let is_signal = |&(at, column): &(usize, &Column)| !axes.contains(&at) && !column.name.is_empty();
        let candidates = || all.iter().enumerate().filter(is_signal);
        // Each prefix as the request spells it, and as the table does.
        let mut prefixes = Vec::new();
        for prefix in &request.prefixes {
            let names = || candidates().map(|(_, column)| &*column.name);
            let own = if prefix.is_empty() { Some("") } else { spelling(prefix, names()) };
            prefixes.push((prefix, own.ok_or_else(|| Problem::missing("signal under", prefix, names()))?));
        }
        for (at, column) in candidates() {
            if let Some((prefix, own)) = prefixes.iter().find(|(_, own)| is_under(&column.name, own)) {
                pick(at, &format!("{prefix}{}", &column.name[own.len()..]), Kind::Any);
                index.require("signal", &column.name)?;
            }
        }
        let name = |&column: &usize| all[column].name.clone();
        Ok(Self {
            columns,
            axes: axes.len(),
            key: axes.get(1).map(name),
            signals,
            named: request.signals.len(),
        })
    }
}

/// How `names` spell `path`, which is one of them or the start of some: as it is, or else in the
/// only other letter case that they have it in.
fn spelling<'a>(path: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let starts =
        |name: &'a str| name.match_indices(['.', '[']).map(move |(end, _)| &name[..end]).chain([name]);
    let alike = HashSet::from_iter(names.flat_map(starts).filter(|start| naming::is_alike(start, path)));
    alike.get(path).or(alike.iter().next().filter(|_| alike.len() == 1)).copied()
}

/// Columns by name. A name that matches exactly one column apart from letter case is that column.
pub(super) struct Index<'a> {
    columns: &'a [Column],
    /// `None` for a name that several columns have.
    places: HashMap<&'a str, Option<usize>>,
}

impl<'a> Index<'a> {
    pub(super) fn new(columns: &'a [Column]) -> Self {
        let mut places = HashMap::default();
        for (at, column) in columns.iter().enumerate().filter(|(_, column)| !column.name.is_empty()) {
            places.entry(column.name.as_str()).and_modify(|place| *place = None).or_insert(Some(at));
        }
        Self { columns, places }
    }

    /// The columns whose names differ from `name` in letter case at most.
    fn alike(&self, name: &str) -> impl Iterator<Item = usize> {
        let is_alike = move |column: &Column| !name.is_empty() && naming::is_alike(&column.name, name);
        (0..self.columns.len()).filter(move |&at| is_alike(&self.columns[at]))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.places.contains_key(name) || self.alike(name).next().is_some()
    }

    pub(super) fn require(&self, what: &'static str, name: &str) -> Result<usize, Problem> {
        if let Some(place) = self.places.get(name) {
            return place.ok_or_else(|| Problem::Duplicate(quote(name)));
        }
        let names = self.columns.iter().map(|column| column.name.as_str()).filter(|name| !name.is_empty());
        match &Vec::from_iter(self.alike(name))[..] {
            [] => Err(Problem::missing(what, name, names)),
            [only] => Ok(*only),
            several => Err(Problem::Unsupported(format!(
                "{} could be any of the columns {}; write it in the letter case of one",
                quote(name),
                list(several.iter().map(|&at| &*self.columns[at].name))
            ))),
        }
    }
}
