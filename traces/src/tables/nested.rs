//! Formats with an Arrow schema, flattened: structs give dotted names and lists give `name[0]`.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, UInt64Array};
use arrow_schema::{DataType, Field, SchemaRef};
use foldhash::{HashMap, HashSet};

use super::{Chunk, Chunks, Column, Pace, Places, Table, Wish, convert, is_under};
use crate::Problem;
use crate::error::Result;
use crate::limits::{too_deep, too_many_columns};

/// Batches in step, whose columns together are those asked for.
pub(crate) type Batches = Box<dyn Iterator<Item = Result<Vec<RecordBatch>>> + Send>;

/// A format that gives Arrow batches.
pub(crate) trait Columnar: Send {
    fn schema(&self) -> SchemaRef;

    /// Reads at least these leaves, which are in increasing order.
    fn batches(&self, leaves: &[Leaf], pace: &Pace) -> Result<Batches>;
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

#[derive(Clone)]
enum Step {
    Field(Arc<Field>),
    Element(usize),
}

pub(crate) struct Nested<C> {
    source: C,
    columns: Vec<Column>,
    paths: Vec<Path>,
    /// The columns that are the first element of every list above them. Only the rows can tell
    /// how many more elements there are.
    lists: Vec<usize>,
}

impl<C: Columnar> Nested<C> {
    pub(crate) fn new(source: C) -> Result<Box<Self>> {
        let schema = source.schema();
        let mut table = Self { source, columns: Vec::new(), paths: Vec::new(), lists: Vec::new() };
        for (root, field) in schema.fields().iter().enumerate() {
            table.add_leaves(root, field.data_type(), vec![Step::Field(field.clone())])?;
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
                let is_temporal = convert::nanos_per_tick(data_type).is_some();
                self.add(Path { leaf: Leaf { number: self.columns.len(), root }, steps }, is_temporal)
            }
        }
    }

    fn add(&mut self, path: Path, is_temporal: bool) -> Result<(), Problem> {
        let name = name(&path.steps);
        too_many_columns(self.columns.len() + 1, &name)?;
        self.columns.push(Column { name, is_temporal, ..Column::default() });
        self.paths.push(path);
        Ok(())
    }

    fn batches(&self, columns: &[usize], pace: &Pace) -> Result<Batches> {
        let mut leaves: Vec<_> = columns.iter().map(|&column| self.paths[column].leaf).collect();
        leaves.sort();
        leaves.dedup();
        self.source.batches(&leaves, pace)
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
            return self.add_elements(&follow(cells, &step)?, path, depth + 1, search);
        };
        let longest = spans(cells).1.iter().map(|span| span.len()).max().unwrap_or(0);
        for element in search.elements(&name(&path.steps[..depth]), longest) {
            path.steps[depth] = Step::Element(element);
            self.add_elements(&follow(cells, &path.steps[depth])?, path, depth + 1, search)?;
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
            && let Some(parts) = batches.next().transpose()?
        {
            let roots = roots(&parts);
            for &list in &lists {
                let mut path = self.paths[list].clone();
                self.add_elements(root(&roots, &path)?, &mut path, 1, &mut search)?;
            }
        }
        Ok(())
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let paths: Vec<_> = columns.iter().map(|&column| self.paths[column].clone()).collect();
        let mut before = 0;
        Ok(Box::new(self.batches(columns, pace)?.map(move |parts| {
            let parts = parts?;
            let roots = roots(&parts);
            let cells = |path: &Path| {
                path.steps[1..]
                    .iter()
                    .try_fold(root(&roots, path)?.clone(), |cells, step| follow(&cells, step))
            };
            let columns = paths.iter().map(cells).collect::<Result<_, _>>()?;
            let chunk = Chunk::new(columns, Places::After(before));
            if chunk.columns.iter().any(|cells| cells.len() != chunk.len()) {
                Err(unlike_schema())?;
            }
            before += chunk.len() as u64;
            Ok(chunk)
        })))
    }
}

fn name(steps: &[Step]) -> String {
    let part = |(depth, step): (usize, &Step)| match step {
        Step::Field(field) if depth == 0 => field.name().clone(),
        Step::Field(field) => format!(".{}", field.name()),
        Step::Element(element) => format!("[{element}]"),
    };
    steps.iter().enumerate().map(part).collect()
}

fn unlike_schema() -> Problem {
    Problem::damaged("as a table", "its rows do not match its schema")
}

fn roots(parts: &[RecordBatch]) -> HashMap<&str, &ArrayRef> {
    let columns = parts.iter().flat_map(|part| part.schema_ref().fields().iter().zip(part.columns()));
    columns.map(|(field, cells)| (field.name().as_str(), cells)).collect()
}

fn root<'a>(roots: &HashMap<&str, &'a ArrayRef>, path: &Path) -> Result<&'a ArrayRef, Problem> {
    let Step::Field(field) = &path.steps[0] else { unreachable!("a path starts at a field") };
    roots.get(field.name().as_str()).copied().ok_or_else(unlike_schema)
}

/// One field or element of every row. It is null where the row is, or the list is too short.
fn follow(cells: &ArrayRef, step: &Step) -> Result<ArrayRef, Problem> {
    let followed = match step {
        Step::Field(field) => {
            let inner = cells
                .as_struct_opt()
                .and_then(|cells| cells.column_by_name(field.name()))
                .ok_or_else(unlike_schema)?;
            match cells.nulls() {
                Some(nulls) if !inner.data_type().is_null() => {
                    arrow_select::nullif::nullif(inner, &BooleanArray::from(!nulls.inner()))
                }
                _ => Ok(inner.clone()),
            }
        }
        Step::Element(element) => {
            let (values, spans) = spans(cells);
            let picks: UInt64Array =
                spans.into_iter().map(|mut span| span.nth(*element).map(|at| at as u64)).collect();
            arrow_select::take::take(&values, &picks, None)
        }
    };
    followed.map_err(|_| unlike_schema())
}

/// The elements of a column of lists, and which of them each row has.
fn spans(lists: &ArrayRef) -> (ArrayRef, Vec<std::ops::Range<usize>>) {
    fn rows(lists: &ArrayRef, span: impl Fn(usize) -> (i64, i64)) -> Vec<std::ops::Range<usize>> {
        let spans = (0..lists.len()).map(|row| if lists.is_valid(row) { span(row) } else { (0, 0) });
        spans.map(|(start, size)| start as usize..(start + size) as usize).collect()
    }
    match lists.data_type() {
        DataType::List(_) => {
            let own = lists.as_list::<i32>();
            (
                own.values().clone(),
                rows(lists, |row| (own.offsets()[row].into(), own.value_length(row).into())),
            )
        }
        DataType::LargeList(_) => {
            let own = lists.as_list::<i64>();
            (own.values().clone(), rows(lists, |row| (own.offsets()[row], own.value_length(row))))
        }
        DataType::ListView(_) => {
            let own = lists.as_list_view::<i32>();
            (own.values().clone(), rows(lists, |row| (own.offsets()[row].into(), own.value_size(row).into())))
        }
        DataType::LargeListView(_) => {
            let own = lists.as_list_view::<i64>();
            (own.values().clone(), rows(lists, |row| (own.offsets()[row], own.value_size(row))))
        }
        DataType::FixedSizeList(_, size) => {
            let size = i64::from(*size);
            (lists.as_fixed_size_list().values().clone(), rows(lists, |row| (row as i64 * size, size)))
        }
        DataType::Map(..) => {
            let own = lists.as_map();
            (
                Arc::new(own.entries().clone()),
                rows(lists, |row| (own.offsets()[row].into(), own.value_length(row).into())),
            )
        }
        _ => (lists.clone(), rows(lists, |_| (0, 0))),
    }
}
