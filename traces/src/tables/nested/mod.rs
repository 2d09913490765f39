//! Formats with an Arrow schema, flattened: structs give dotted names and lists give `name[0]`.

mod list;
mod path;
mod tree;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, SchemaRef};
use foldhash::HashSet;

use super::pandas::{self, RangeIndex};
use super::picker::Picker;
use super::{Chunk, Chunks, Column, Pace, Places, Table, Wish, convert, is_under};
use crate::Problem;
use crate::error::Result;
use crate::limits::{too_deep, too_many_columns};
use crate::slices::Extent;
use list::ListColumn;
use path::{Roots, Step, follow, name, spans, unlike_schema};

pub(crate) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A format that gives Arrow batches.
pub(crate) trait Columnar: Send {
    fn schema(&self) -> SchemaRef;

    /// Reads at least these leaves, which are in increasing order.
    fn batches(&self, leaves: &[Leaf], pace: &Pace) -> Result<Batches>;

    /// The [edges](Extent::edges) in rows, if these leaves can be read in slices.
    fn edges(&self, _leaves: &[Leaf]) -> Option<Vec<u64>> {
        None
    }
}

/// A field that has no fields within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Leaf {
    /// Its number among all leaves, depth first.
    pub(super) number: usize,
    /// The number of the top-level field that it is in.
    pub(super) root: usize,
}

/// The way from a batch to a column.
#[derive(Clone)]
struct Path {
    leaf: Leaf,
    steps: Vec<Step>,
}

/// Where a column's cells come from.
#[derive(Clone)]
enum Origin {
    Path(Path),
    List(Box<ListColumn>),
    Range(RangeIndex),
}

pub(crate) struct Nested<C> {
    source: C,
    columns: Vec<Column>,
    origins: Vec<Origin>,
    /// The way to each leaf. These are the first columns.
    paths: Vec<Path>,
    /// The columns that are the first element of every list above them. Only the rows can tell
    /// how many more elements there are.
    lists: Vec<usize>,
}

impl<C: Columnar> Nested<C> {
    pub(crate) fn new(source: C) -> Result<Box<Self>> {
        let schema = source.schema();
        let mut table =
            Self { source, columns: Vec::new(), origins: Vec::new(), paths: Vec::new(), lists: Vec::new() };
        for (root, field) in schema.fields().iter().enumerate() {
            table.add_leaves(root, field.data_type(), vec![Step::Field(field.clone())])?;
        }
        if let Some((index, column)) = RangeIndex::of(&schema).filter(|_| !table.paths.is_empty()) {
            table.columns.push(column);
            table.origins.push(Origin::Range(index));
        }
        Ok(Box::new(table))
    }

    fn add_leaves(&mut self, root: usize, data_type: &DataType, steps: Vec<Step>) -> Result<(), Problem> {
        too_deep(steps.len())?;
        let then = |step| [&steps[..], &[step]].concat();
        match data_type {
            DataType::Struct(fields) => fields.iter().try_for_each(|field| {
                self.add_leaves(root, field.data_type(), then(Step::Field(field.clone())))
            }),
            DataType::List(item)
            | DataType::LargeList(item)
            | DataType::FixedSizeList(item, _)
            | DataType::Map(item, _)
            | DataType::ListView(item)
            | DataType::LargeListView(item) => {
                self.add_leaves(root, item.data_type(), then(Step::Element(0)))
            }
            _ => {
                if steps.iter().any(|step| matches!(step, Step::Element(_))) {
                    self.lists.push(self.columns.len());
                }
                let is_period = matches!(steps.last(), Some(Step::Field(field)) if pandas::is_period(field));
                let path = Path { leaf: Leaf { number: self.paths.len(), root }, steps };
                self.paths.push(path.clone());
                self.add(path, is_period || convert::nanos_per_tick(data_type).is_some())
            }
        }
    }

    fn add(&mut self, path: Path, is_temporal: bool) -> Result<(), Problem> {
        let name = name(&path.steps);
        too_many_columns(self.columns.len() + 1, &name)?;
        let is_index = name == pandas::UNNAMED_INDEX;
        self.columns.push(Column { name, is_temporal, is_index, ..Column::default() });
        self.origins.push(Origin::Path(path));
        Ok(())
    }

    fn batches(&self, columns: &[usize], pace: &Pace) -> Result<Batches> {
        let mut leaves = Vec::new();
        for &column in columns {
            match &self.origins[column] {
                Origin::Path(path) => leaves.push(path.leaf),
                Origin::List(list) => leaves.extend(&list.leaves),
                Origin::Range(_) => {}
            }
        }
        // Only a leaf can tell how many rows there are.
        if leaves.is_empty() {
            leaves.extend(self.paths.first().map(|path| path.leaf));
        }
        let clock = leaves.first().map(|leaf| leaf.number);
        leaves.sort();
        leaves.dedup();
        self.source.batches(&leaves, &Pace { clock, ..pace.clone() })
    }

    /// Adds a column for each element that `cells` has, where `steps[..depth]` led to `cells`.
    fn add_elements(
        &mut self,
        cells: &ArrayRef,
        path: &mut Path,
        depth: usize,
        search: &mut Search,
    ) -> Result<(), Problem> {
        let Some(step) = path.steps.get(depth).cloned() else {
            let is_new = search.known.insert(name(&path.steps));
            return if is_new { self.add(path.clone(), false) } else { Ok(()) };
        };
        let Step::Element(_) = step else {
            return self.add_elements(&follow(cells, &step)?.0, path, depth + 1, search);
        };
        let longest =
            spans(cells).ok_or_else(unlike_schema)?.1.iter().map(|span| span.len()).max().unwrap_or(0);
        for element in search.elements(&name(&path.steps[..depth]), longest) {
            path.steps[depth] = Step::Element(element);
            self.add_elements(&follow(cells, &path.steps[depth])?.0, path, depth + 1, search)?;
        }
        Ok(())
    }
}

struct Search<'a> {
    wish: &'a Wish<'a>,
    known: HashSet<String>,
}

impl Search<'_> {
    /// The elements of `list` that are wished for, among its first `longest`.
    fn elements(&self, list: &str, longest: usize) -> Box<dyn Iterator<Item = usize>> {
        if self.wish.prefixes.iter().any(|prefix| is_under(list, prefix)) {
            return Box::new(0..longest);
        }
        let element =
            |name: &str| name.strip_prefix(list)?.strip_prefix('[')?.split_once(']')?.0.parse().ok();
        let names = self.wish.names.iter().copied().chain(self.wish.prefixes.iter().map(String::as_str));
        Box::new(Vec::from_iter(names.filter_map(element).filter(|&element| element < longest)).into_iter())
    }
}

impl<C: Columnar> Table for Nested<C> {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn discover(&mut self, wish: &Wish) -> Result<()> {
        for picker in Picker::wished(wish, |name| self.columns.iter().any(|column| column.name == name)) {
            if let Some(list) = ListColumn::new(picker, &self.paths) {
                self.columns.push(Column { is_derived: true, ..Column::untyped(&list.picker.name) });
                self.origins.push(Origin::List(Box::new(list)));
            }
        }
        if self.lists.is_empty() {
            return Ok(());
        }
        let mut search =
            Search { wish, known: self.columns.iter().map(|column| column.name.clone()).collect() };
        let is_wished = |&column: &usize| {
            let steps = &self.paths[column].steps;
            let above = steps.iter().take_while(|step| matches!(step, Step::Field(_))).count();
            search.elements(&name(&steps[..above]), usize::MAX).next().is_some()
        };
        let lists: Vec<_> = self.lists.iter().copied().filter(is_wished).collect();
        if lists.is_empty() {
            return Ok(());
        }
        let mut batches = self.batches(&lists, &Pace { rows: 256, ..Pace::default() })?;
        while !wish.is_met(|name| search.known.contains(name))
            && let Some(batch) = batches.next().transpose()?
        {
            let roots = Roots::new(&batch);
            for &list in &lists {
                let mut path = self.paths[list].clone();
                self.add_elements(&roots.cells(&path.steps[..1])?.0, &mut path, 1, &mut search)?;
            }
        }
        Ok(())
    }

    fn extent(&self, columns: &[usize]) -> Option<Extent> {
        let leaf = |&column: &usize| {
            if let Origin::Path(path) = &self.origins[column] { Some(path.leaf) } else { None }
        };
        let edges = self.source.edges(&columns.iter().map(leaf).collect::<Option<Vec<_>>>()?)?;
        (edges.last() > Some(&0)).then_some(Extent::new(edges, 1, columns.len()))
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let mut origins: Vec<_> = columns.iter().map(|&column| self.origins[column].clone()).collect();
        let mut range =
            origins.iter().find_map(|it| if let Origin::Range(range) = it { Some(*range) } else { None });
        let (mut batches, mut before) = (self.batches(columns, pace)?, 0);
        Ok(Box::new(std::iter::from_fn(move || match batches.next() {
            Some(batch) => Some(
                batch.and_then(|it| chunk(&it, &mut origins, before)).inspect(|it| before += it.len() as u64),
            ),
            None => Some(Err(range.take()?.end(before).err()?.into())),
        })))
    }
}

/// The cells of the rows in `batch`, which come after `before` others.
fn chunk(batch: &RecordBatch, origins: &mut [Origin], before: u64) -> Result<Chunk> {
    let (roots, rows) = (Roots::new(batch), batch.num_rows());
    let mut chunk = Chunk::new(Vec::with_capacity(origins.len()), Places::After(before));
    for (at, origin) in origins.iter_mut().enumerate() {
        let cells = match origin {
            Origin::Path(path) => {
                let (cells, unknown) = roots.cells(&path.steps)?;
                chunk.unknown.extend(unknown.map(|rows| (at, rows)));
                cells
            }
            Origin::List(list) => list
                .cells(&roots, rows, &mut chunk.warnings)
                .map_err(|(row, problem)| problem.at(chunk.places.of(row)))?,
            Origin::Range(range) => range.cells(before, rows)?,
        };
        if cells.len() != rows {
            Err(unlike_schema())?;
        }
        chunk.columns.push(cells);
    }
    Ok(chunk)
}
