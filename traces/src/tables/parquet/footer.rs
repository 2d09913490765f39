//! What a Parquet file says of itself.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_schema::SchemaRef;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, parquet_to_arrow_schema};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetStatisticsPolicy::SkipAll;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader};
use parquet::schema::types::SchemaDescriptor;

use super::FORMAT;
use super::stored::Stored;
use crate::Problem;
use crate::guard::guarded;
use crate::tables::wide;

#[derive(Clone)]
pub(super) struct Footer {
    pub(super) metadata: Arc<ParquetMetaData>,
    pub(super) schema: SchemaRef,
}

thread_local! {
    /// That of the latest small file. The next mostly has the same schema, which is slow to convert.
    static LATEST: RefCell<Option<Footer>> = const { RefCell::new(None) };
}

impl Footer {
    pub(super) fn read(bytes: &Stored) -> Result<Self, Problem> {
        let options = ParquetMetaDataOptions::new()
            .with_column_stats_policy(SkipAll)
            .with_encoding_stats_policy(SkipAll)
            .with_size_stats_policy(SkipAll);
        let reader = ParquetMetaDataReader::new().with_metadata_options(Some(options));
        let metadata = Arc::new(guarded(FORMAT, || reader.parse_and_finish(bytes))?);
        let known = LATEST.with_borrow(|latest| {
            let (Self { metadata: other, schema }, own) = (latest.as_ref()?, metadata.file_metadata());
            let other = other.file_metadata();
            (own.schema() == other.schema() && own.key_value_metadata() == other.key_value_metadata())
                .then(|| schema.clone())
        });
        if let Some(schema) = known {
            return Ok(Self { metadata, schema });
        }
        let usual =
            guarded(FORMAT, || ArrowReaderMetadata::try_new(metadata.clone(), ArrowReaderOptions::new()));
        let converted =
            usual.or_else(|problem| guarded(FORMAT, || with_wide_integers(&metadata)).or(Err(problem)))?;
        let footer = Self { metadata, schema: converted.schema().clone() };
        LATEST.set(matches!(bytes, Stored::Memory(_)).then(|| footer.clone()));
        Ok(footer)
    }

    pub(super) fn leaves(&self) -> &SchemaDescriptor {
        self.metadata.file_metadata().schema_descr()
    }
}

/// The metadata of a file whose Arrow schema has 128-bit integers.
fn with_wide_integers(stored: &Arc<ParquetMetaData>) -> Result<ArrowReaderMetadata, ParquetError> {
    let mut keys = stored.file_metadata().key_value_metadata().cloned().unwrap_or_default();
    for entry in keys.iter_mut().filter(|entry| entry.key == ARROW_SCHEMA_META_KEY) {
        entry.value = entry.value.as_deref().and_then(wide::patched).or(entry.value.take());
    }
    let schema = parquet_to_arrow_schema(stored.file_metadata().schema_descr(), Some(&keys))?;
    ArrowReaderMetadata::try_new(stored.clone(), ArrowReaderOptions::new().with_schema(schema.into()))
}
