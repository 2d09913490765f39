//! Decoding ahead on spare threads.
//!
//! A lane is a sequence that one thread at a time can advance, such as a column of a file. Helpers
//! on rayon's pool fill the lanes' short queues and leave when they are full, so they never block
//! the pool. The caller works on a lane too whenever it would otherwise wait, which balances the
//! load and means that a busy pool, or none, only makes it slower.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;

/// The items that a lane may be ahead by. A page of Parquet is about 8 chunks, and the first of
/// them pays for decompressing all.
const DEPTH: usize = 16;

pub(crate) type Source<T> = Box<dyn Iterator<Item = T> + Send>;

/// Gives the next item of every lane together. Lanes that have ended are left out.
pub(crate) struct Ahead<T> {
    shared: Arc<Shared<T>>,
    spare_threads: usize,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    advanced: Condvar,
}

struct State<T> {
    lanes: Vec<Lane<T>>,
    helpers: usize,
}

struct Lane<T> {
    /// Absent while a thread is advancing it, and once it has ended.
    source: Option<Source<T>>,
    /// A panic is carried to the caller in its turn.
    queue: VecDeque<thread::Result<T>>,
    ended: bool,
}

type Guard<'a, T> = MutexGuard<'a, State<T>>;

impl<T> Shared<T> {
    fn lock(&self) -> Guard<'_, T> {
        self.state.lock().expect("no panic under the lock")
    }

    /// Advances the free lane that is furthest behind, and says whether there was one with room.
    fn advance<'a>(&'a self, mut state: Guard<'a, T>) -> (Guard<'a, T>, bool) {
        let free = state.lanes.iter_mut().enumerate().filter(|(_, lane)| lane.queue.len() < DEPTH);
        let behind = free.filter(|(_, lane)| lane.source.is_some()).min_by_key(|(_, lane)| lane.queue.len());
        let Some((index, Some(mut source))) = behind.map(|(index, lane)| (index, lane.source.take())) else {
            return (state, false);
        };
        drop(state);
        let item = catch_unwind(AssertUnwindSafe(|| source.next())).transpose();
        let mut state = self.lock();
        let lane = &mut state.lanes[index];
        lane.ended = !matches!(item, Some(Ok(_)));
        lane.source = (!lane.ended).then_some(source);
        lane.queue.extend(item);
        // The caller only ever waits for a helper, and waking nobody still costs a system call.
        if state.helpers > 0 {
            self.advanced.notify_one();
        }
        (state, true)
    }

    fn help(&self) {
        let (mut state, mut busy) = (self.lock(), true);
        while busy {
            (state, busy) = self.advance(state);
        }
        state.helpers -= 1;
    }
}

impl<T> Ahead<T> {
    pub(crate) fn new(sources: Vec<Source<T>>, spare_threads: usize) -> Self {
        let lane = |source| Lane { source: Some(source), queue: VecDeque::new(), ended: false };
        let spare_threads = spare_threads.min(sources.len());
        let state = Mutex::new(State { lanes: sources.into_iter().map(lane).collect(), helpers: 0 });
        Self { shared: Arc::new(Shared { state, advanced: Condvar::new() }), spare_threads }
    }
}

impl<T: Send + 'static> Iterator for Ahead<T> {
    type Item = Vec<T>;

    fn next(&mut self) -> Option<Vec<T>> {
        let mut state = self.shared.lock();
        while state.lanes.iter().any(|lane| lane.queue.is_empty() && !lane.ended) {
            let advanced;
            (state, advanced) = self.shared.advance(state);
            if !advanced {
                state = self.shared.advanced.wait(state).expect("no panic under the lock");
            }
        }
        let items: Vec<_> = state.lanes.iter_mut().filter_map(|lane| lane.queue.pop_front()).collect();
        if state.lanes.iter().any(|lane| lane.source.is_some() && lane.queue.len() <= DEPTH * 3 / 4) {
            while state.helpers < self.spare_threads {
                state.helpers += 1;
                let shared = Arc::clone(&self.shared);
                rayon::spawn(move || shared.help());
            }
        }
        drop(state);
        let items: Vec<_> =
            items.into_iter().map(|item| item.unwrap_or_else(|panic| resume_unwind(panic))).collect();
        (!items.is_empty()).then_some(items)
    }
}
