//! What there is to read, and its bytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::RecordBatch;

/// A file, a merge of files or a table in memory. It holds one trace, or one for each key.
#[derive(Clone, Debug)]
pub struct Input(pub(crate) Origin);

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    File(Location),
    Merge(Arc<[(String, Input)]>),
    Table(String, Arc<[RecordBatch]>),
}

impl Input {
    /// A file or a recording. `-` is standard input, which like any pipe is copied to a temporary
    /// file when it is first opened.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(Origin::File(Location { path: path.into(), spool: Arc::default() }))
    }

    /// Files that make one trace, each with the name that goes before its signals.
    pub fn merge(parts: Vec<(String, PathBuf)>) -> Self {
        Self(Origin::Merge(parts.into_iter().map(|(name, path)| (name, Self::file(path))).collect()))
    }

    /// The batches of a table, which is read as a Parquet file with that schema would be.
    pub fn table(name: impl Into<String>, batches: Vec<RecordBatch>) -> Self {
        Self(Origin::Table(name.into(), batches.into()))
    }

    /// The files that it reads.
    #[doc(hidden)]
    pub fn paths(&self) -> Vec<&Path> {
        match &self.0 {
            Origin::File(file) => vec![&file.path],
            Origin::Merge(parts) => parts.iter().flat_map(|(_, part)| part.paths()).collect(),
            Origin::Table(..) => Vec::new(),
        }
    }

    /// What reports and errors call it.
    pub fn name(&self) -> String {
        match &self.0 {
            Origin::File(file) if file.is_stdin() => "standard input".to_owned(),
            Origin::File(file) => file.path.display().to_string(),
            Origin::Merge(parts) => parts.iter().map(|(_, part)| part.name()).collect::<Vec<_>>().join(" + "),
            Origin::Table(name, _) => name.clone(),
        }
    }
}

/// A path, with the copy of what came through it if it is a pipe.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub(crate) path: PathBuf,
    spool: Arc<Mutex<Option<Handle>>>,
}

impl Location {
    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub(crate) fn open(&self) -> io::Result<Handle> {
        let mut spool = self.spool.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(handle) = &*spool {
            return Ok(handle.clone());
        }
        let mut pipe: Box<dyn Read> = if self.is_stdin() {
            Box::new(io::stdin())
        } else {
            let file = File::open(&self.path)?;
            let metadata = file.metadata()?;
            if metadata.is_file() {
                return Ok(Handle { file: Arc::new(file), position: 0, size: metadata.len() });
            }
            Box::new(file)
        };
        let mut copy = tempfile::tempfile()?;
        let size = io::copy(&mut pipe, &mut copy)?;
        Ok(spool.insert(Handle { file: Arc::new(copy), position: 0, size }).clone())
    }
}

/// An open file. Each clone has its own position, so threads can read different parts of it.
#[derive(Clone, Debug)]
pub(crate) struct Handle {
    file: Arc<File>,
    position: u64,
    /// Its size when it was opened.
    pub(crate) size: u64,
}

impl Handle {
    /// Another handle, at `position`.
    pub(crate) fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// The next so many bytes. Filling their room with zeros first would cost half as much as reading.
    #[cfg(unix)]
    pub(crate) fn bytes(self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let position = self.position + bytes.len() as u64;
            let read =
                || rustix::io::pread(&*self.file, rustix::buffer::spare_capacity(&mut bytes), position);
            if rustix::io::retry_on_intr(read)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        bytes.truncate(length);
        Ok(bytes)
    }

    #[cfg(not(unix))]
    pub(crate) fn bytes(mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    /// The first bytes, which tell formats apart.
    pub(crate) fn magic(&self) -> io::Result<[u8; 8]> {
        let mut magic = [0; 8];
        self.at(0).read_exact(&mut magic[..self.size.min(8) as usize])?;
        Ok(magic)
    }
}

impl Read for Handle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Handle {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
