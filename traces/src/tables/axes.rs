//! The time column of a table, and the column that splits it into traces.

use super::dated::{Dated, Pair};
use super::naming::{self, is_index_name};
use super::select::Index;
use super::{Column, Table, Wish, first_cell};
use crate::error::{Result, list, quote};
use crate::{Options, Problem, time};

pub(super) struct Axes {
    /// The time, and then the `--by` column if there is one.
    pub(super) columns: Vec<usize>,
    /// The time column, called by both names if a date column is read with it.
    pub(super) time: Column,
    /// The first time, if times are to count from the midnight before it.
    pub(super) first_day: Option<Vec<u8>>,
}

/// The axes of `table`, and the table to scan for them.
pub(super) fn find(mut table: Box<dyn Table>, options: &Options) -> Result<(Box<dyn Table>, Axes)> {
    let is_one_name = |name: &&String| !name.contains(',');
    let names = options.time.iter().filter(is_one_name).chain(&options.by).map(String::as_str).collect();
    table.discover(&Wish { names, ..Wish::default() })?;
    let (time, pair) = match &options.time {
        Some(name) => named_time(&mut *table, name)?,
        None => unnamed_time(&mut *table)?,
    };
    let key = options.by.as_ref().map(|name| Index::new(table.columns()).require("--by column", name));
    let columns = [time].into_iter().chain(key.transpose()?).collect();
    let mut axes = Axes { columns, time: table.columns()[time].clone(), first_day: None };
    let Some(Date { column, pair, is_implied }) = pair else { return Ok((table, axes)) };
    let is_joined = !is_implied || pair.is_readable(options);
    if is_joined {
        axes.time.name = format!("{},{}", table.columns()[column].name, axes.time.name);
        // A time of day that is asked for by name counts from midnight, as it does with no dates beside it.
        let stands_alone = is_implied && options.time_zone.is_none() && !options.join;
        axes.first_day = stands_alone.then(|| pair.first.clone());
    }
    Ok((Box::new(Dated { table, pair, is_joined }), axes))
}

/// The column that has the date of each time of day.
struct Date {
    column: usize,
    pair: Pair,
    /// Whether `--time` names the time of day alone.
    is_implied: bool,
}

fn named_time(table: &mut dyn Table, name: &str) -> Result<(usize, Option<Date>), Problem> {
    let index = Index::new(table.columns());
    if !index.has(name) {
        if let Some((date, time)) = name.split_once(',') {
            let (column, time) =
                (index.require("time column", date.trim())?, index.require("time column", time.trim())?);
            let cause =
                || format!("--time {} must name a column of dates and then one of times of day", quote(name));
            let pair = Pair::new(table, column, time).ok_or_else(|| Problem::Unsupported(cause()))?;
            return Ok((time, Some(Date { column, pair, is_implied: false })));
        }
        if let Some(unnamed) =
            table.columns().iter().position(|column| column.is_index && is_index_name(name))
        {
            return Ok((unnamed, None));
        }
    }
    let time = index.require("time column", name)?;
    let date = match naming::dates(table.columns())[..] {
        [column] => Pair::new(table, column, time).map(|pair| Date { column, pair, is_implied: true }),
        _ => None,
    };
    Ok((time, date))
}

fn unnamed_time(table: &mut dyn Table) -> Result<(usize, Option<Date>), Problem> {
    let found = naming::times(table.columns());
    if let [only] = found[..] {
        // A capital T is as likely a temperature, so it is the time only where nothing else could be.
        let is_rival = |it: &&Column| it.name != "T" && (it.is_temporal || naming::could_be_time(&it.name));
        if table.columns()[only].name == "T" {
            let index = timed_index(table).map(|index| &table.columns()[index]);
            if let Some(rival) = index.or(table.columns().iter().find(is_rival)) {
                return Err(Problem::SeveralTimes(list([rival.title(), "T"].into_iter())));
            }
        }
        return Ok((only, None));
    }
    if let ([a, b], [column]) = (&found[..], &naming::dates(table.columns())[..])
        && let time = if a == column { *b } else { *a }
        && let Some(pair) = Pair::new(table, *column, time)
    {
        return Ok((time, Some(Date { column: *column, pair, is_implied: false })));
    }
    if found.is_empty()
        && let Some(index) = timed_index(table)
    {
        return Ok((index, None));
    }
    let all = table.columns();
    if !found.is_empty() {
        return Err(Problem::SeveralTimes(list(found.iter().map(|&at| &*all[at].name))));
    }
    let hint = if all.iter().any(|column| column.is_index) {
        ", and an unnamed one for which give --time index"
    } else {
        ""
    };
    Err(Problem::NoTime(list(all.iter().map(|it| &*it.name).filter(|name| !name.is_empty())) + hint))
}

/// The unnamed index, if it begins with a date or a duration. One of numbers may only count the rows.
fn timed_index(table: &mut dyn Table) -> Option<usize> {
    let index = table.columns().iter().position(|column| column.is_index)?;
    let first = first_cell(table, index)?;
    (time::moment(&first).is_some() || time::time_of_day(&first).is_some()).then_some(index)
}
