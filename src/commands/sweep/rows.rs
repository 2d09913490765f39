//! The table of a sweep's results, as Arrow and as CSV.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, Float64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use tracegate_operators::Verdict;

use super::Grid;
use crate::MetricResult;

/// One check, at one point, on one trace.
pub(crate) struct Row<'a> {
    pub(crate) trace: &'a str,
    pub(crate) point: &'a [f64],
    /// A spec with only metrics has a row with no check.
    pub(crate) check: Option<(&'a str, Verdict)>,
    /// `lower`, `upper` and `score`.
    pub(crate) numbers: [Option<f64>; 3],
    pub(crate) metrics: &'a [MetricResult],
}

const OWN: [&str; 6] = ["trace", "name", "verdict", "lower", "upper", "score"];

/// A parameter that is named like another column keeps its `$`, and such a metric gets `metrics.`.
fn headings(grid: &Grid) -> Vec<String> {
    let params = grid.columns.iter().map(|&param| &grid.program.params[param].name);
    let params =
        params.map(|name| if OWN.contains(&name.as_str()) { format!("${name}") } else { name.clone() });
    let own = OWN[1..].iter().map(|&name| name.to_owned());
    let mut headings = Vec::from_iter([OWN[0].to_owned()].into_iter().chain(params).chain(own));
    for name in grid.program.metrics.iter().map(|metric| &metric.name) {
        headings.push(if headings.contains(name) { format!("metrics.{name}") } else { name.clone() });
    }
    headings
}

impl Row<'_> {
    fn texts(&self) -> [Option<&str>; 3] {
        [Some(self.trace), self.check.map(|(name, _)| name), self.check.map(|(_, verdict)| verdict.word())]
    }

    fn results(&self) -> impl Iterator<Item = Option<f64>> {
        self.numbers.into_iter().chain(self.metrics.iter().map(|metric| metric.value))
    }
}

/// Gathers rows into batches.
pub(crate) struct Batches<'a> {
    grid: &'a Grid,
    /// `trace`, `name` and `verdict`.
    texts: [StringBuilder; 3],
    /// The parameters, and then the row's numbers.
    numbers: Vec<Float64Builder>,
}

impl<'a> Batches<'a> {
    const ROWS: usize = 1 << 14;

    pub(crate) fn new(grid: &'a Grid) -> Self {
        let numbers =
            (0..grid.columns.len() + 3 + grid.program.metrics.len()).map(|_| Float64Builder::new()).collect();
        Self { grid, texts: Default::default(), numbers }
    }

    /// Gives a batch when there is a full one.
    pub(crate) fn push(&mut self, row: &Row) -> Option<RecordBatch> {
        self.texts.iter_mut().zip(row.texts()).for_each(|(column, text)| column.append_option(text));
        let numbers = self.grid.columns.iter().map(|&param| Some(row.point[param])).chain(row.results());
        self.numbers.iter_mut().zip(numbers).for_each(|(column, number)| column.append_option(number));
        (self.texts[0].len() >= Self::ROWS).then(|| self.take())
    }

    /// The rows that have not been given yet.
    pub(crate) fn take(&mut self) -> RecordBatch {
        let [trace, name, verdict] =
            self.texts.each_mut().map(|column| Arc::new(column.finish()) as ArrayRef);
        let mut numbers: Vec<_> =
            self.numbers.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
        let results = numbers.split_off(self.grid.columns.len());
        let columns = [trace].into_iter().chain(numbers).chain([name, verdict]).chain(results);
        let named = headings(self.grid).into_iter().zip(columns).map(|(name, column)| (name, column, true));
        RecordBatch::try_from_iter_with_nullable(named).expect("the columns are equally long")
    }
}

/// Writes rows as CSV.
pub(crate) struct Csv<'a, W: Write> {
    grid: &'a Grid,
    writer: csv::Writer<W>,
}

impl<'a, W: Write> Csv<'a, W> {
    pub(crate) fn new(grid: &'a Grid, out: W) -> io::Result<Self> {
        let mut csv = Self { grid, writer: csv::Writer::from_writer(out) };
        headings(grid).iter().try_for_each(|heading| csv.text(heading))?;
        csv.writer.write_record(None::<&[u8]>)?;
        Ok(csv)
    }

    pub(crate) fn push(&mut self, row: &Row) -> io::Result<()> {
        self.text(row.trace)?;
        self.grid.columns.iter().try_for_each(|&param| self.number(Some(row.point[param])))?;
        row.texts()[1..].iter().try_for_each(|text| self.text(text.unwrap_or_default()))?;
        row.results().try_for_each(|number| self.number(number))?;
        self.writer.write_record(None::<&[u8]>).map_err(cause)
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.writer.write_field(&*crate::words::for_spreadsheet(text)).map_err(cause)
    }

    fn number(&mut self, number: Option<f64>) -> io::Result<()> {
        let mut buffer = zmij::Buffer::new();
        self.writer.write_field(number.map_or("", |number| buffer.format(number))).map_err(cause)
    }
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
