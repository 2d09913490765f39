//! Which columns of a table answer a request.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::labels::Watch;
use super::samples::Missing;
use super::{Column, Table, Wish, is_under, naming};
use crate::error::{Result, list, quote};
use crate::{Kind, Problem, Request, Wanted, lists};

/// The columns to scan, in the order time, key, signals, signals under a prefix, and watches.
pub(super) struct Selection {
    pub(super) columns: Vec<usize>,
    /// How many of them come before the signals.
    pub(super) axes: usize,
    pub(super) key: Option<String>,
    pub(super) signals: Vec<Pick>,
    pub(super) watches: Vec<Watch>,
    /// How many of `signals` were asked for by name.
    pub(super) named: usize,
}

pub(super) struct Pick {
    pub(super) signal: Arc<str>,
    pub(super) column: String,
    pub(super) kind: Kind,
    pub(super) is_derived: bool,
}

impl Selection {
    pub(super) fn new(
        table: &mut dyn Table,
        axes: &[usize],
        request: &Request,
        missing: &Missing,
    ) -> Result<Self> {
        let found = find(table, request, missing)?;
        let read = Vec::from_iter(found.iter().map(|&column| table.columns()[column].name.clone()));
        let watches = Watch::all(table, read.iter().map(String::as_str))?;

        let all = table.columns();
        let index = Index::new(all);
        let (mut columns, mut signals) = (axes.to_vec(), Vec::new());
        let mut pick = |column: usize, signal: &str, kind| {
            columns.push(column);
            let Column { name, is_derived, .. } = &all[column];
            signals.push(Pick { signal: signal.into(), column: name.clone(), kind, is_derived: *is_derived });
        };
        for (wanted, column) in request.signals.iter().zip(found) {
            pick(column, &wanted.name, wanted.kind);
        }
        let is_signal = |&(at, column): &(usize, &Column)| {
            !axes.contains(&at) && !column.name.is_empty() && !column.is_derived
        };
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
        columns.extend(watches.iter().map(|watch| watch.column));
        let name = |&column: &usize| all[column].name.clone();
        Ok(Self {
            columns,
            axes: axes.len(),
            key: axes.get(1).map(name),
            signals,
            watches,
            named: request.signals.len(),
        })
    }
}

/// The column of each requested signal: the one with its name, or else with its fallback, or else
/// the one that has either in another letter case.
fn find(table: &mut dyn Table, request: &Request, missing: &Missing) -> Result<Vec<usize>> {
    fn spellings(wanted: &Wanted) -> impl Iterator<Item = &str> {
        [&wanted.name].into_iter().chain(&wanted.fallback).map(String::as_str)
    }
    let wish = |names| Wish { names, missing: missing.clone(), ..Wish::default() };
    let names = request.signals.iter().map(|wanted| wanted.name.as_str());
    table.discover(&Wish { prefixes: &request.prefixes, ..wish(names.collect()) })?;
    let unfound = |table: &dyn Table| {
        let index = Index::new(table.columns());
        Vec::from_iter(
            request.signals.iter().filter(|it| !spellings(it).any(|name| index.places.contains_key(name))),
        )
    };
    let lacking = unfound(table);
    if !lacking.is_empty() {
        table.discover(&wish(lacking.iter().filter_map(|wanted| wanted.fallback.as_deref()).collect()))?;
        // An element has a column only once it is wished for, in the letter case of its list.
        let respelt = |name: &str| {
            let path = lists::path(name);
            let list = path.split('[').next()?;
            let own = spelling(list, table.columns().iter().map(|column| &*column.name))
                .filter(|own| *own != list)?;
            Some(lists::with_path(name, &format!("{own}{}", &path[list.len()..])))
        };
        let respelt = Vec::from_iter(unfound(table).into_iter().flat_map(spellings).filter_map(respelt));
        table.discover(&Wish {
            names: respelt.iter().map(String::as_str).collect(),
            missing: missing.clone(),
            prefixes: &[],
        })?;
    }

    let index = Index::new(table.columns());
    let column = |wanted: &Wanted| {
        let exact = spellings(wanted).find(|name| index.places.contains_key(name));
        let name = exact.or_else(|| spellings(wanted).find(|name| index.has(name))).unwrap_or(&wanted.name);
        index.require("signal", name).map_err(|problem| match problem {
            Problem::Missing { what, name: quoted, .. }
                if index.has(lists::path(name)) && lists::path(name) != name =>
            {
                Problem::Missing {
                    what,
                    name: quoted,
                    hint: format!("{} is not a list", quote(lists::path(name))),
                }
            }
            other => other,
        })
    };
    Ok(request.signals.iter().map(column).collect::<Result<_, _>>()?)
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

    /// The one column that has this very name.
    pub(super) fn exactly(&self, name: &str) -> Option<usize> {
        *self.places.get(name)?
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
