//! The column that tells the rows of one instant apart, such as the number of a sensor.
//!
//! It is looked for only once samples have been replaced, by reading the start of the table again
//! with all its columns. It only gives advice, so whatever goes wrong here means that there is none.

use arrow_array::{Array, BinaryArray, cast::AsArray};
use foldhash::{HashMap, HashSet};

use super::{CHUNK_CELLS, CHUNK_ROWS, Clock, Pace, Table, convert};

/// The columns that are tried.
const COLUMNS: usize = 256;
/// The cells that are read at most, which keeps the search short beside the first reading.
const CELLS: usize = 16_000_000;
/// The rows that are compared at most.
const ROWS: usize = 4_096;

/// A table in which samples were replaced.
pub(super) struct Search {
    pub(super) table: Box<dyn Table>,
    /// The time, and then the columns that keep rows apart already: a key, or a signal's name.
    pub(super) axes: Vec<usize>,
    /// The columns whose samples were read. They are tried last.
    pub(super) read: Vec<usize>,
    /// Whether the rows are in order of time from first to last.
    pub(super) is_in_order: bool,
}

type Cells = Vec<Option<Vec<u8>>>;

impl Search {
    /// The name of the column with the fewest values among those that differ in every two rows of
    /// each of `instants`.
    pub(super) fn run(mut self, clock: &Clock, instants: &[i64]) -> Option<String> {
        let all = self.table.columns();
        let is_candidate =
            |at: &usize| !self.axes.contains(at) && !all[*at].name.is_empty() && !all[*at].name.contains('[');
        let mut candidates = Vec::from_iter((0..all.len()).filter(is_candidate).take(COLUMNS));
        candidates.sort_by_key(|column| self.read.contains(column));
        let groups = self.tied_rows(&candidates, clock, instants)?;
        let rows: usize = groups.iter().map(Vec::len).sum();
        let values = |at: usize, column: usize| {
            let mut all = HashSet::default();
            for group in &groups {
                let own = group.iter().map(|row| row[at].as_deref()).collect::<Option<HashSet<_>>>()?;
                all.extend((own.len() == group.len()).then_some(own)?);
            }
            let numbers = || all.iter().filter_map(|value| fast_float2::parse::<f64, _>(value).ok());
            let is_label = numbers().count() == 0 && !self.read.contains(&column);
            let is_id = all.len() * 2 <= rows && numbers().all(|number| number.fract() == 0.0);
            (is_label && groups.len() == 1 || is_id).then_some((all.len(), column))
        };
        let found = candidates.iter().enumerate().filter_map(|(at, &column)| values(at, column));
        let (_, column) = found.min_by_key(|&(values, _)| values).filter(|_| rows > 0)?;
        Some(self.table.columns()[column].name.clone())
    }

    /// The cells of `candidates`, in groups of several rows that are equal in all the axes.
    fn tied_rows(
        &mut self,
        candidates: &[usize],
        clock: &Clock,
        instants: &[i64],
    ) -> Option<Vec<Vec<Cells>>> {
        let columns = [&self.axes, candidates].concat();
        let pace = Pace { rows: CHUNK_ROWS.min(CHUNK_CELLS / columns.len()), ..Pace::default() };
        let mut groups = HashMap::<(i64, Cells), Vec<Cells>>::default();
        let (mut cells, mut rows, clock) = (0, 0, clock.anew());
        for chunk in self.table.scan(&columns, &pace).ok()?.map_while(Result::ok) {
            let Ok(times) = clock.instants(&chunk.columns[0], None) else { break };
            let tied = (0..times.len()).filter(|&row| instants.binary_search(&times[row]).is_ok());
            let tied = Vec::from_iter(tied.take(ROWS - rows).map(|row| row as u32));
            let picks = tied.clone().into();
            let text = |cells| {
                let text = convert::text_of(&crate::rows::take(cells, &picks), "");
                text.map_or_else(|_| BinaryArray::new_null(tied.len()), |text| text.as_binary().clone())
            };
            let texts = Vec::from_iter(chunk.columns[1..].iter().map(|cells| text(cells)));
            for (at, &row) in tied.iter().enumerate() {
                let mut own = texts.iter().map(|text| text.is_valid(at).then(|| text.value(at).to_vec()));
                let axes = own.by_ref().take(self.axes.len() - 1).collect();
                groups.entry((times[row as usize], axes)).or_default().push(own.collect());
            }
            (cells, rows) = (cells + times.len() * columns.len(), rows + tied.len());
            if cells > CELLS || rows == ROWS || self.is_in_order && times.last() > instants.last() {
                break;
            }
        }
        Some(groups.into_values().filter(|group| group.len() > 1).collect())
    }
}
