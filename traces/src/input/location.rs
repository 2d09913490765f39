//! A file's bytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// A path, with the copy of what came through it if it is a pipe.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub(crate) path: PathBuf,
    /// How many of the path's components name the directory that it was found in, if it was.
    pub(crate) root: Option<usize>,
    /// Whether that directory lists it as a plain file.
    pub(crate) is_listed_file: bool,
    spool: Arc<Mutex<Option<Handle>>>,
}

impl Location {
    pub(crate) fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), root: None, is_listed_file: false, spool: Arc::default() }
    }

    pub(super) fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// That of a file, or of the visible files in a directory. A pipe has none.
    pub(super) fn size(&self) -> Option<u64> {
        match self.path.metadata() {
            _ if self.is_stdin() => None,
            Ok(metadata) if metadata.is_dir() => {
                let entries = self.path.read_dir().into_iter().flatten().flatten();
                let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
                let files =
                    visible.filter_map(|entry| entry.path().metadata().ok()).filter(|it| it.is_file());
                Some(files.map(|file| file.len()).sum())
            }
            Ok(metadata) => metadata.is_file().then_some(metadata.len()),
            Err(_) => Some(0),
        }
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
            } else if metadata.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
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
