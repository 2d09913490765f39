//! What one opening of an input has found out, for all the others of the same job.

use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

/// Its clones share their contents.
#[derive(Clone, Default)]
pub(crate) struct Memo(Arc<Mutex<HashMap<PathBuf, Box<dyn Any + Send>>>>);

impl Memo {
    /// Shows `visit` what is known of `path`. Only the first caller has to `find` that.
    pub(crate) fn with<T: Any + Send, R>(
        &self,
        path: &Path,
        find: impl FnOnce() -> T,
        visit: impl FnOnce(&T) -> Option<R>,
    ) -> Option<R> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        visit(all.entry(path.into()).or_insert_with(|| Box::new(find())).downcast_ref()?)
    }
}

impl fmt::Debug for Memo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Memo")
    }
}
