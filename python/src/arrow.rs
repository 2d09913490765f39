//! Tables in and out, through the Arrow C stream interface.

use std::ffi::CStr;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tracegate::Input;
use tracegate::arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use tracegate::arrow_array::{RecordBatch, RecordBatchIterator};

use crate::error;

const CAPSULE: &CStr = c"arrow_array_stream";

/// Shares the table's buffers.
pub(crate) fn input(name: &str, table: &Bound<PyAny>) -> PyResult<Input> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(CAPSULE))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: a capsule of this name holds a stream, and `from_raw` leaves a released one in its place.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) };
    let batches = reader.and_then(Iterator::collect).map_err(|cause| error(format!("{name}: {cause}")))?;
    Ok(Input::table(name, batches))
}

/// At least one batch.
#[pyclass(frozen)]
pub(crate) struct Batches(pub(crate) Vec<RecordBatch>);

#[pymethods]
impl Batches {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer keep its own schema.
        drop(requested_schema);
        let reader = RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), self.0[0].schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), CAPSULE)
    }
}
