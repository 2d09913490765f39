//! The choice of a clock, from a column's first cells and the flags.

use std::cell::RefCell;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::zone::{self, HOUR};
use super::{Clock, Face, Style, unit};
use crate::cell::{self, DecimalMark};
use crate::error::quote;
use crate::tables::naming::{self, Unit};
use crate::tables::{Column, convert};
use crate::time::{self, Moment};
use crate::{Kind, Options, Problem};

/// What is known of a time column besides its cells.
struct Setting<'a> {
    column: &'a str,
    /// The unit that the file states apart from the column's name.
    unit: Option<Unit>,
    options: &'a Options,
    mark: DecimalMark,
}

impl Clock {
    /// The clock of a column whose first cells, written as text, are `sample`.
    pub(crate) fn from_text(
        column: &str,
        sample: &[&[u8]],
        options: &Options,
        mark: DecimalMark,
    ) -> Result<Self, Problem> {
        Setting { column, unit: None, options, mark }.text(sample)
    }

    /// The clock of a column of any type, whose first cells are `sample`.
    pub(in crate::tables) fn from_cells(
        column: &Column,
        sample: &ArrayRef,
        options: &Options,
        mark: DecimalMark,
    ) -> Result<Self, Problem> {
        let name = column.title();
        let setting = Setting { column: name, unit: column.unit, options, mark };
        let sample = convert::plain(sample, name).map_err(|fault| fault.1)?;
        if let Some(nanos) = convert::nanos_per_tick(sample.data_type()) {
            let face = match sample.data_type() {
                DataType::Timestamp(_, None) | DataType::Date32 | DataType::Date64 => Face::Local,
                DataType::Time32(_) | DataType::Time64(_) => Face::TimeOfDay,
                _ => Face::Absolute,
            };
            return setting.clock(Style::Number(nanos), face, "in the unit that the file gives it", false);
        }
        if sample.data_type().is_numeric() && options.time_format.is_none() {
            let numbers = convert::cast(&sample, &DataType::Float64, name).map_err(|fault| fault.1)?;
            return setting.numbers(numbers.as_primitive::<Float64Type>().iter().flatten().collect());
        }
        let text = convert::as_text(&sample, name).map_err(|fault| fault.1)?;
        setting.text(&Vec::from_iter(text.as_binary::<i32>().iter().flatten().map(<[u8]>::trim_ascii)))
    }

    /// Makes times count from the midnight before `first`, which is the first cell.
    pub(in crate::tables) fn count_from_midnight(&mut self, first: &[u8]) {
        if let Ok(first) = self.anew().instant(first) {
            self.origin = first.saturating_sub(first.rem_euclid(24 * HOUR));
            self.description += ", from midnight of the first date";
        }
    }
}

impl Setting<'_> {
    fn text(&self, sample: &[&[u8]]) -> Result<Clock, Problem> {
        let first = sample.first().copied().unwrap_or_default();
        let face = |moment: Option<Moment>| match moment {
            Some(Moment { is_local: false, .. }) => Face::Absolute,
            _ => Face::Local,
        };
        if let Some(pattern) = &self.options.time_format {
            let face = if time::has_date(first, pattern) {
                face(time::formatted(first, pattern))
            } else {
                Face::TimeOfDay
            };
            return self.clock(
                Style::Pattern(pattern.clone()),
                face,
                &format!("as {}", quote(pattern)),
                false,
            );
        }
        if let moment @ Some(_) = time::moment(first) {
            let how = match self.options.time_zone {
                Some(_) => "as ISO 8601",
                None => "as ISO 8601 (UTC unless it has an offset)",
            };
            return self.clock(Style::Date, face(moment), how, false);
        }
        if time::time_of_day(first).is_some() {
            return self.clock(Style::TimeOfDay, Face::TimeOfDay, "as hours, minutes and seconds", false);
        }
        self.numbers(
            sample.iter().map_while(|cell| cell::number(cell, Kind::Number, self.mark).ok()).collect(),
        )
    }

    fn numbers(&self, sample: Vec<f64>) -> Result<Clock, Problem> {
        let (stem, suffix) = naming::split_unit(self.column);
        if let Some((nanos, unit)) = self.options.time_unit.map(naming::unit).or(self.unit).or(suffix) {
            return self.clock(Style::Number(nanos), Face::Absolute, &format!("in {unit}"), true);
        }
        let unclear = |reason| Problem::UnclearUnit { column: quote(self.column), reason };
        let is_date = |number: &f64| number.fract() == 0.0 && (1e7..1e8).contains(number);
        if stem == "date" && !sample.is_empty() && sample.iter().all(is_date) {
            return Err(unclear(
                "its numbers look like dates (for which use --time-format %Y%m%d)".to_owned(),
            ));
        }
        let size = sample.first().copied().unwrap_or_default();
        let (unit, step) = unit::unstated(sample).map_err(unclear)?;
        let how = format!("in {} (no unit stated)", unit.names().1);
        let clock = self.clock(Style::Number(unit.nanos()), Face::Absolute, &how, true)?;
        Ok(Clock { assumed_step: step.map(|step| unit::step_nanos(step, size)), ..clock })
    }

    fn clock(&self, style: Style, face: Face, how: &str, takes_unit: bool) -> Result<Clock, Problem> {
        let Options { time_unit, time_format, time_zone, sort, .. } = self.options;
        // Text whose first row has an offset may have later rows without one.
        let takes_zone = face == Face::Local || face == Face::Absolute && matches!(style, Style::Date);
        let zone = time_zone.as_deref().map(zone::named).transpose()?.filter(|_| takes_zone);
        let unused = [
            ("--time-unit", time_unit.is_some() && !takes_unit),
            ("--time-format", time_format.is_some() && !matches!(style, Style::Pattern(_))),
            ("--time-zone", time_zone.is_some() && !takes_zone),
        ];
        let mut description = format!("column {}, {how}", quote(self.column));
        if let Some(name) = time_zone.as_ref().filter(|_| takes_zone) {
            description += &format!(" (in {} unless it has an offset)", quote(name));
        }
        Ok(Clock {
            column: self.column.to_owned(),
            style,
            face,
            mark: self.mark,
            zone,
            is_sorted: *sort,
            origin: 0,
            passages: RefCell::default(),
            unused: unused.into_iter().filter_map(|(flag, is_unused)| is_unused.then_some(flag)).collect(),
            description,
            assumed_step: None,
        })
    }
}
