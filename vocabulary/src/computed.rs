//! Signals that the caller's code computes from messages.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::{Data, Time};

/// So many top-level fields of one entity are remembered.
const MAX_FIELDS: usize = 10_000;

/// A message of an entity, or the loss of some.
#[derive(Clone, Debug)]
pub struct Heard {
    /// Its instant, on the trace's own clock.
    pub time: i64,
    /// The entity's name.
    pub entity: Arc<str>,
    /// An object. With `None`, nothing that the entity said before can be relied on.
    pub message: Option<Data>,
    /// Whether it replaces a message of that entity and instant, in a way that leaves a doubt.
    pub is_tie: bool,
}

/// The state of a [`Computed`] in one reading of one trace.
pub trait Compute: Send {
    /// Takes what was heard next. After each, it appends a value for every signal, with NaN for unknown.
    fn compute(&mut self, heard: &[Heard], values: &mut Vec<f64>);
}

/// Signals that one piece of code computes together.
#[derive(Clone)]
pub struct Computed {
    /// The entities whose messages it is given.
    pub entities: Vec<String>,
    /// Each signal's name, and those of the entities at whose messages it has a sample.
    pub signals: Vec<(String, Vec<String>)>,
    /// Gives the state for a reading that begins.
    pub begin: Arc<dyn Fn() -> Box<dyn Compute> + Send + Sync>,
}

// A spec was unwind-safe before it could hold code, and a panic drops the state that it interrupts.
impl UnwindSafe for Computed {}
impl RefUnwindSafe for Computed {}

impl fmt::Debug for Computed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Computed").field("signals", &self.signals).finish_non_exhaustive()
    }
}

impl Computed {
    /// One signal, whose value a clone of `closure` gives in each reading.
    pub fn of_closure<T: Into<f64>>(
        name: String,
        entities: Vec<String>,
        closure: impl FnMut(&Snapshot<'_>) -> Option<T> + Clone + Send + Sync + 'static,
    ) -> Self {
        let begin = move || -> Box<dyn Compute> {
            let mut closure = closure.clone();
            Box::new(Closure {
                call: Box::new(move |snapshot| closure(snapshot).map_or(f64::NAN, Into::into)),
                latest: Latest::new(),
            })
        };
        Self { signals: vec![(name, entities.clone())], entities, begin: Arc::new(begin) }
    }
}

/// By entity, and then by top-level field.
type Latest = BTreeMap<Arc<str>, BTreeMap<Arc<str>, Data>>;

/// What the entities of a computed signal have said, as of one message.
#[derive(Debug)]
pub struct Snapshot<'a> {
    heard: &'a Heard,
    message: &'a Data,
    latest: &'a Latest,
}

impl<'a> Snapshot<'a> {
    /// The latest value of one of an entity's top-level fields. There is none before it has come, nor
    /// from an outage or a dropped message until it comes again.
    pub fn get(&self, entity: &str, field: &str) -> Option<&'a Data> {
        self.latest.get(entity)?.get(field)
    }

    /// The entity whose message this is.
    pub fn entity(&self) -> &'a str {
        &self.heard.entity
    }

    /// The message, as an object. A bare value or list is its field `value`.
    pub fn message(&self) -> &'a Data {
        self.message
    }

    /// Its time, on the trace's own clock.
    pub fn time(&self) -> Time {
        Time::from_nanos(self.heard.time)
    }
}

struct Closure {
    call: Box<dyn FnMut(&Snapshot<'_>) -> f64 + Send>,
    latest: Latest,
}

impl Compute for Closure {
    fn compute(&mut self, heard: &[Heard], values: &mut Vec<f64>) {
        for heard in heard {
            let Some(message) = &heard.message else {
                self.latest.remove(&heard.entity);
                values.push(f64::NAN);
                continue;
            };
            let known = self.latest.entry(heard.entity.clone()).or_default();
            for (name, value) in message.fields() {
                if matches!(value, Data::Unknown) {
                    known.remove(name);
                } else if known.len() < MAX_FIELDS || known.contains_key(name) {
                    known.insert(name.clone(), value.clone());
                }
            }
            values.push((self.call)(&Snapshot { heard, message, latest: &self.latest }));
        }
    }
}
