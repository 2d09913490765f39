//! Arrow IPC, as a file (Feather) or a stream.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;

use super::memory::slices;
use super::nested::{Batches, Columnar, Leaf};
use super::{Pace, wide};
use crate::Problem;
use crate::error::Result;
use crate::guard::{guarded, guarded_items};
use crate::input::Handle;
use crate::reader::Progress;

const FORMAT: &str = "Arrow IPC";

type Decoder = Box<dyn Iterator<Item = Result<RecordBatch, Problem>> + Send>;

pub(crate) struct Ipc {
    bytes: Patched,
    is_stream: bool,
    schema: SchemaRef,
}

impl Ipc {
    pub(crate) fn open(file: Handle) -> Result<Self> {
        let is_stream = !file.magic()?.starts_with(b"ARROW1");
        let mut patches = Vec::new();
        // What is wrong with a schema that cannot be found is for the Arrow reader to say.
        if let Some((start, bytes)) = schema_bytes(&file, is_stream) {
            let schema = match is_stream {
                true => arrow_ipc::root_as_message(&bytes).ok().and_then(|it| it.header_as_schema()),
                false => arrow_ipc::root_as_footer(&bytes).ok().and_then(|it| it.schema()),
            };
            if schema.is_some_and(|schema| !schema.endianness().equals_to_target_endianness()) {
                let cause = "has its bytes in another order than this machine (it is big-endian, or the machine is); \
                    read it with pyarrow, which converts them, and save it again";
                Err(Problem::Unsupported(cause.into()))?;
            }
            patches.extend(
                schema.into_iter().flat_map(wide::patches).map(|(at, byte)| (start + at as u64, byte)),
            );
        }
        let bytes = Patched { file: file.at(0), patches };
        Ok(Self { schema: decoder(&bytes, is_stream, None, &Progress::default())?.0, bytes, is_stream })
    }
}

/// The first message of a stream or the footer of a file, and where it starts.
fn schema_bytes(file: &Handle, is_stream: bool) -> Option<(u64, Vec<u8>)> {
    let length_at = if is_stream { 4 } else { file.size.checked_sub(10)? };
    let length = u64::from(u32::from_le_bytes(file.at(length_at).bytes(4).ok()?.try_into().ok()?));
    let start = if is_stream { 8 } else { length_at.checked_sub(length)? };
    (start + length <= file.size).then(|| Some((start, file.at(start).bytes(length as usize).ok()?)))?
}

fn decoder(
    bytes: &Patched,
    is_stream: bool,
    roots: Option<Vec<usize>>,
    progress: &Progress,
) -> Result<(SchemaRef, Decoder)> {
    let bytes = BufReader::new(progress.follow(bytes.clone(), bytes.file.size));
    if !is_stream {
        let reader = guarded(FORMAT, || FileReader::try_new(bytes, roots))?;
        return Ok((reader.schema(), Box::new(guarded_items(FORMAT, reader))));
    }
    let mut reader = guarded(FORMAT, || StreamReader::try_new(bytes, roots))?;
    let schema = reader.schema();
    let batches = std::iter::from_fn(move || match reader.next() {
        Some(batch) => Some(batch.map_err(|error| error.to_string())),
        None => {
            let is_followed = reader.get_mut().fill_buf().is_ok_and(|rest| !rest.is_empty());
            is_followed
                .then(|| Err("more follows the end of its stream; save each stream in its own file".into()))
        }
    });
    Ok((schema, Box::new(guarded_items(FORMAT, batches))))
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
            Ok(batch) => slices(batch, rows).map(Ok).collect(),
            Err(problem) => vec![Err(problem.into())],
        };
        Ok(Box::new(decoder(&self.bytes, self.is_stream, Some(roots), &pace.progress)?.1.flat_map(parts)))
    }
}

/// A file, read with some of its bytes changed.
#[derive(Clone)]
struct Patched {
    file: Handle,
    patches: Vec<(u64, u8)>,
}

impl Read for Patched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.stream_position()?;
        let read = self.file.read(buffer)?;
        for &(at, byte) in self.patches.iter().filter(|(at, _)| (start..start + read as u64).contains(at)) {
            buffer[(at - start) as usize] = byte;
        }
        Ok(read)
    }
}

impl Seek for Patched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
