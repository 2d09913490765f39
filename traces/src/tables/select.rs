//! Which columns of a table answer a request.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Column, Table, Wish, is_under, naming};
use crate::error::{Result, quote};
use crate::{Kind, Options, Problem, Request};

/// The columns to scan, in the order time, key, signals, and signals under a prefix.
pub(super) struct Selection {
    pub(super) columns: Vec<usize>,
    pub(super) time: String,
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

/// The time column, and the `--by` column if there is one.
pub(super) fn axes(table: &mut dyn Table, options: &Options) -> Result<Vec<usize>> {
    let names = options.time.iter().chain(&options.by).map(String::as_str).collect();
    table.discover(&Wish { names, ..Wish::default() })?;
    let time = match &options.time {
        Some(name) => Index::new(table.columns()).require("time column", name)?,
        None => naming::find_time(table.columns())?,
    };
    let key = options.by.as_ref().map(|name| Index::new(table.columns()).require("--by column", name));
    Ok([time].into_iter().chain(key.transpose()?).collect())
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
            let names = [&wanted.name].into_iter().chain(&wanted.fallback);
            let name = names.into_iter().find(|name| index.places.contains_key(name.as_str()));
            pick(index.require("signal", name.unwrap_or(&wanted.name))?, &wanted.name, wanted.kind);
        }
        let is_signal = |&(at, column): &(usize, &Column)| !axes.contains(&at) && !column.name.is_empty();
        let candidates = || all.iter().enumerate().filter(is_signal);
        for prefix in request.prefixes.iter().filter(|prefix| !prefix.is_empty()) {
            if !candidates().any(|(_, column)| is_under(&column.name, prefix)) {
                Err(Problem::missing("signal under", prefix, candidates().map(|(_, column)| &*column.name)))?;
            }
        }
        for (at, column) in candidates() {
            if request.prefixes.iter().any(|prefix| is_under(&column.name, prefix)) {
                pick(at, &column.name, Kind::Any);
                index.require("signal", &column.name)?;
            }
        }
        let name = |&column: &usize| all[column].name.clone();
        Ok(Self {
            columns,
            time: name(&axes[0]),
            key: axes.get(1).map(name),
            signals,
            named: request.signals.len(),
        })
    }
}

/// Columns by name.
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

    pub(super) fn require(&self, what: &'static str, name: &str) -> Result<usize, Problem> {
        let names = self.columns.iter().map(|column| column.name.as_str()).filter(|name| !name.is_empty());
        let place = self.places.get(name).ok_or_else(|| Problem::missing(what, name, names))?;
        place.ok_or_else(|| Problem::Duplicate(quote(name)))
    }
}
