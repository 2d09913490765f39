//! How the parts of an event cross from one process to another.

/// A batch, as an Arrow stream.
pub(crate) mod batch {
    use arrow_array::RecordBatch;
    use arrow_ipc::reader::StreamReader;
    use arrow_ipc::writer::StreamWriter;
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub(crate) fn serialize<S: Serializer>(batch: &RecordBatch, out: S) -> Result<S::Ok, S::Error> {
        let bytes = StreamWriter::try_new(Vec::new(), batch.schema_ref())
            .and_then(|mut writer| writer.write(batch).and_then(|()| writer.into_inner()));
        out.serialize_bytes(&bytes.map_err(ser::Error::custom)?)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<RecordBatch, D::Error> {
        let bytes = Vec::<u8>::deserialize(from)?;
        let batch = StreamReader::try_new(&bytes[..], None).and_then(|mut reader| reader.next().transpose());
        batch.map_err(de::Error::custom)?.ok_or_else(|| de::Error::custom("a batch is missing"))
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
