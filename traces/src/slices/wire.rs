//! How the parts of an event cross from one process to another.

/// A batch, as an Arrow stream.
pub(crate) mod batch {
    use arrow_array::RecordBatch;
    use arrow_ipc::reader::StreamReader;
    use arrow_ipc::writer::StreamWriter;
    use arrow_schema::ArrowError;
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub(crate) fn bytes(batch: &RecordBatch) -> Result<Vec<u8>, ArrowError> {
        let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
        writer.write(batch).and_then(|()| writer.into_inner())
    }

    pub(crate) fn of_bytes(bytes: &[u8]) -> Result<RecordBatch, ArrowError> {
        let missing = || Err(ArrowError::IpcError("a batch is missing".into()));
        StreamReader::try_new(bytes, None)?.next().unwrap_or_else(missing)
    }

    pub(crate) fn serialize<S: Serializer>(batch: &RecordBatch, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&bytes(batch).map_err(ser::Error::custom)?)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<RecordBatch, D::Error> {
        of_bytes(&Vec::<u8>::deserialize(from)?).map_err(de::Error::custom)
    }
}

/// A shared name.
pub(crate) mod name {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(name: &str, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(name)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<str>, D::Error> {
        String::deserialize(from).map(Arc::from)
    }
}
