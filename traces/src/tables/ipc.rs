//! Arrow IPC, as a file (Feather) or a stream.

use std::io::BufReader;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;

use super::Pace;
use super::memory::slices;
use super::nested::{Batches, Columnar, Leaf};
use crate::Problem;
use crate::error::Result;
use crate::guard::{guarded, guarded_items};
use crate::input::Handle;
use crate::reader::Progress;

const FORMAT: &str = "Arrow IPC";

pub(crate) struct Ipc {
    file: Handle,
    schema: SchemaRef,
}

impl Ipc {
    pub(crate) fn open(file: Handle) -> Result<Self> {
        Ok(Self { schema: reader(&file, None, &Progress::default())?.schema(), file })
    }
}

fn reader(
    file: &Handle,
    roots: Option<Vec<usize>>,
    progress: &Progress,
) -> Result<Box<dyn RecordBatchReader + Send>> {
    let bytes = BufReader::new(progress.follow(file.at(0), file.size));
    Ok(match file.magic()?.starts_with(b"ARROW1") {
        true => Box::new(guarded(FORMAT, || FileReader::try_new(bytes, roots))?),
        false => Box::new(guarded(FORMAT, || StreamReader::try_new(bytes, roots))?),
    })
}

impl Columnar for Ipc {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn batches(&self, leaves: &[Leaf], pace: &Pace) -> Result<Batches> {
        let mut roots: Vec<_> = leaves.iter().map(|leaf| leaf.root).collect();
        roots.dedup();
        let rows = pace.rows;
        let parts = move |batch: Result<RecordBatch, Problem>| match batch {
            Ok(batch) => slices(batch, rows).map(|slice| Ok(vec![slice])).collect(),
            Err(problem) => vec![Err(problem.into())],
        };
        Ok(Box::new(guarded_items(FORMAT, reader(&self.file, Some(roots), &pace.progress)?).flat_map(parts)))
    }
}
