//! A file as the Parquet decoder reads it.

use std::io::{BufReader, Read};

use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use crate::input::Handle;

/// A file's bytes, which several threads can read at once.
#[derive(Clone)]
pub(super) enum Stored {
    Memory(Bytes),
    File(Handle),
}

impl Length for Stored {
    fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.size,
        }
    }
}

impl ChunkReader for Stored {
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(bytes.slice(start.min(self.len()) as usize..).reader()),
            Self::File(file) => Box::new(BufReader::with_capacity(512, file.at(start))),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::EOF("a part of it lies past its end".to_owned()));
        }
        match self {
            Self::Memory(bytes) => bytes.get_bytes(start, length),
            Self::File(file) => Ok(file.at(start).bytes(length)?.into()),
        }
    }
}
