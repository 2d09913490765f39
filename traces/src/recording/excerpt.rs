//! Some of a recording's entries, in a file of their own that is laid out as a journal.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Record;
use super::journal::{self, Checksum, Journal};
use crate::messages::{Entry, What};
use crate::{Error, Problem};

/// One that is being written.
pub struct Excerpt {
    file: BufWriter<File>,
    checksum: Checksum,
    bytes: Vec<u8>,
}

impl Excerpt {
    /// Starts one, in place of whatever is at `path`.
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufWriter::new(File::create(path)?),
            checksum: Checksum::default(),
            bytes: Vec::new(),
        })
    }

    /// Adds an entry.
    pub fn append(&mut self, entry: &Entry<'_>) -> io::Result<()> {
        let record = Record::new(entry, None, matches!(entry.what, What::Message(message) if message.late));
        self.checksum.add(&record);
        self.bytes.clear();
        journal::encode(&record, &mut self.bytes);
        self.file.write_all(&self.bytes)
    }

    /// Waits until it is on the disk, and gives its checksum.
    pub fn finish(mut self) -> io::Result<String> {
        self.file.into_inner()?.sync_all().map(|()| self.checksum.text())
    }

    /// Shows `visit` each entry, if they have this checksum.
    pub fn read<E: From<Error>>(
        path: &Path,
        stated: &str,
        mut visit: impl FnMut(&Entry<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let damaged = |detail: &dyn std::fmt::Display| {
            Error::from(Problem::damaged("as a checkpoint", detail.to_string()))
                .within(&path.display().to_string())
        };
        let open = || File::open(path).and_then(Journal::new).map_err(|error| damaged(&error));
        let (mut journal, mut checksum) = (open()?, Checksum::default());
        while let Some(record) = journal.next().map_err(|error| damaged(&error))? {
            checksum.add(&record);
        }
        if checksum.text() != stated {
            return Err(damaged(&"its entries do not match their checksum").into());
        }
        journal = open()?;
        while let Some(record) = journal.next().map_err(|error| damaged(&error))? {
            visit(&record.entry().ok_or_else(|| damaged(&"an entry of no known kind"))?)?;
        }
        Ok(())
    }
}
