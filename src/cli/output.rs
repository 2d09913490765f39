//! Files of results, which appear whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// The version of the columns in tables of results, kept in a Parquet file's metadata.
const VERSION: &str = "1";

/// The layout of a table of results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Csv,
    Parquet,
}

impl Layout {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "csv" => Ok(Self::Csv),
            Some(extension) if extension == "parquet" => Ok(Self::Parquet),
            _ => Err(Error::Invalid(format!("{}: the name must end in .csv or .parquet", path.display()))),
        }
    }
}

/// The hidden names that have been used.
static PARTIAL: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn partial() -> MutexGuard<'static, Vec<PathBuf>> {
    PARTIAL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is written under a hidden name, and takes its own when it is complete.
pub(crate) struct Pending {
    path: PathBuf,
    file: BufWriter<NamedTempFile>,
}

impl Pending {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Err(Error::Invalid(format!("{}: is not a regular file; name one", path.display())));
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".tracegate-").suffix(".partial");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let directory =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut partial = partial();
        // The library's own error would name the hidden file.
        directory.metadata().map_err(Error::writing(path))?;
        let file =
            builder.tempfile_in(directory).map_err(|error| Error::writing(path)(error.kind().into()))?;
        partial.push(file.path().to_owned());
        Ok(Self { path: path.to_owned(), file: BufWriter::with_capacity(1 << 16, file) })
    }

    /// Removes all that are not complete. No other is made or completed while the result is held.
    pub(crate) fn discard_all() -> impl Sized {
        let partial = partial();
        partial.iter().for_each(|path| drop(std::fs::remove_file(path)));
        partial
    }

    pub(crate) fn complete(self) -> Result<()> {
        let _turn = partial();
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error);
        let persist = |file: NamedTempFile| file.persist(&self.path).map_err(|error| error.error);
        file.and_then(persist).map(drop).map_err(Error::writing(&self.path))
    }

    /// Completes it with `text`.
    pub(crate) fn fill(mut self, text: &str) -> Result<()> {
        self.write_all(text.as_bytes()).map_err(Error::writing(&self.path))?;
        self.complete()
    }

    /// Completes it with a table, in the layout that its name asks for.
    pub(crate) fn fill_table(mut self, table: &RecordBatch) -> Result<()> {
        if Layout::of(&self.path)? == Layout::Csv {
            crate::report::table::write_csv(table, &mut self).map_err(Error::writing(&self.path))?;
            return self.complete();
        }
        let mut writer = self.parquet(table.schema())?;
        writer.write(table)?;
        writer.finish()?.complete()
    }

    pub(crate) fn parquet(self, schema: SchemaRef) -> Result<Parquet> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_key_value_metadata(Some(vec![KeyValue::new(
                "tracegate.version".into(),
                VERSION.to_owned(),
            )]));
        let path = self.path.clone();
        let writer = ArrowWriter::try_new(self, schema, Some(properties.build())).map_err(failed(&path))?;
        Ok(Parquet { path, writer })
    }
}

/// A [`Pending`] file that takes batches.
pub(crate) struct Parquet {
    path: PathBuf,
    writer: ArrowWriter<Pending>,
}

impl Parquet {
    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.writer.write(batch).map_err(failed(&self.path))
    }

    pub(crate) fn finish(self) -> Result<Pending> {
        self.writer.into_inner().map_err(failed(&self.path))
    }
}

fn failed(path: &Path) -> impl FnOnce(ParquetError) -> Error {
    move |error| Error::writing(path)(error.into())
}

impl Write for Pending {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
