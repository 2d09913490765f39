//! How a listener tells its threads that it is closing.

use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that is raised once.
#[derive(Default)]
pub(crate) struct Closing {
    is_raised: AtomicBool,
    /// Wakes the asynchronous clients.
    #[cfg(feature = "network")]
    news: tokio::sync::watch::Sender<()>,
}

impl Closing {
    /// Raises it, and says whether it had been raised before.
    pub(crate) fn raise(&self) -> bool {
        let was_raised = self.is_raised.swap(true, Ordering::SeqCst);
        #[cfg(feature = "network")]
        self.news.send_replace(());
        was_raised
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.is_raised.load(Ordering::SeqCst)
    }

    /// A channel that changes when it is next raised.
    #[cfg(feature = "network")]
    pub(crate) fn subscribe(&self) -> tokio::sync::watch::Receiver<()> {
        self.news.subscribe()
    }
}
