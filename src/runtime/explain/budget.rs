//! The memory that the histories of all keys share.
//!
//! A history may keep as much as is still free. So `n` keys that all want more settle at an
//! `(n + 1)`th each, a key that needs little is never refused, and the whole stays within the budget
//! although a key lets go only in its own rounds. Only explanations depend on it.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// In steps, some 100 MB.
const STEPS: usize = 6 << 20;

/// So many traces at once on one worker are files or their parts, and no crowd of keys. They do not
/// draw on the budget, so that their explanations do not depend on what other workers are doing.
const FEW: usize = 4;

/// One for a whole job.
#[derive(Debug)]
pub(crate) struct Budget {
    steps: usize,
    spent: AtomicUsize,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(STEPS)
    }
}

impl Budget {
    pub(crate) fn new(steps: usize) -> Self {
        Self { steps, spent: AtomicUsize::new(0) }
    }

    #[cfg(test)]
    pub(crate) fn spent(&self) -> usize {
        self.spent.load(Relaxed)
    }
}

/// The traces that are open in one property's operator on one worker. It counts them by their shares.
pub(crate) struct Crowd(Rc<Counted>);

/// Its references are the crowd and its shares.
struct Counted(Arc<Budget>);

impl Crowd {
    pub(crate) fn new(budget: &Arc<Budget>) -> Self {
        Self(Rc::new(Counted(budget.clone())))
    }

    pub(super) fn join(&self) -> Share {
        Share { budget: self.0.clone(), spent: 0 }
    }
}

/// What one history has drawn.
pub(super) struct Share {
    budget: Rc<Counted>,
    spent: usize,
}

impl Share {
    /// How many steps it may keep, unless it is one of a few.
    pub(super) fn allowance(&self) -> Option<usize> {
        let by_others = || self.budget.0.spent.load(Relaxed) - self.spent;
        (Rc::strong_count(&self.budget) > FEW + 1)
            .then(|| self.budget.0.steps.saturating_sub(by_others()) / 2)
    }

    pub(super) fn spend(&mut self, steps: usize) {
        if steps != self.spent {
            self.budget.0.spent.fetch_add(steps.wrapping_sub(self.spent), Relaxed);
            self.spent = steps;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.spend(0);
    }
}
