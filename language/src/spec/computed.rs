//! Signals that the caller's code computes. Only a program can add one, and never a file.

use foldhash::HashSet;
use tracegate_vocabulary::computed::{Computed, Snapshot};
use tracegate_vocabulary::topics::placeholder;
use tracegate_vocabulary::{Entity, Kind};

use super::Spec;
use crate::diagnostics::{Diagnostics, Place, Problem, quoted};
use crate::formulas::Scope;
use crate::program::Program;

impl Spec {
    /// Adds the signal `name`, which has a sample at each message of `entities`: what `closure` gives,
    /// as a number or a Boolean. `None` is unknown.
    ///
    /// The closure sees a trace's messages in order of time, whether they are live or stored. It may
    /// keep state, since each trace gets a clone of it. So does each further reading of a trace, as for
    /// a plot, and so it should depend on nothing but what it is shown.
    #[must_use]
    pub fn with_computed<T: Into<f64>>(
        self,
        name: impl Into<String>,
        entities: impl IntoIterator<Item = impl Into<String>>,
        closure: impl FnMut(&Snapshot<'_>) -> Option<T> + Clone + Send + Sync + 'static,
    ) -> Self {
        let entities = entities.into_iter().map(Into::into).collect();
        self.with_computation(Computed::of_closure(name.into(), entities, closure))
    }

    /// Adds signals that are computed together, many messages at a time.
    #[doc(hidden)]
    #[must_use]
    pub fn with_computation(mut self, computed: Computed) -> Self {
        self.computed.push(computed);
        self
    }
}

/// Reports what is wrong with the computed signals of a program.
pub(super) fn check(program: &Program, scope: &Scope, diagnostics: &Diagnostics) {
    let (place, mut names) = (&Place::default(), HashSet::default());
    for (name, entities) in program.computed.iter().flat_map(|computed| &computed.signals) {
        let is_text = program.signals.iter().any(|it| it.name == *name && it.kind == Kind::Text);
        let (problem, help) = match () {
            () if !names.insert(name) || scope.definitions.contains_key(name) => {
                ("is defined twice", "give it a name of its own")
            }
            () if entities.is_empty() => ("has no entity", "name those whose messages it is computed from"),
            () if is_text => ("is used as text", "it is a number or a Boolean"),
            () => continue,
        };
        diagnostics.add(place, Problem::new(format!("the computed signal {} {problem}", quoted(name)), help));
    }
    let has_ids = |entity: &Entity| entity.topic.as_deref().and_then(placeholder).is_some();
    let (declared, is_fleet) = (&program.entities, program.entities.iter().any(has_ids));
    for name in program.computed.iter().flat_map(|computed| &computed.entities) {
        match declared.iter().find(|entity| entity.name == *name) {
            None if !declared.is_empty() => {
                let known = declared.iter().map(|entity| &*entity.name);
                diagnostics.unknown(place, ("entity", name), known, "declare it under [entities]");
            }
            Some(entity) if is_fleet && !has_ids(entity) => {
                let message =
                    format!("a computed signal reads {}, which the whole fleet shares", quoted(name));
                diagnostics.add(place, Problem::new(message, "read that entity in the formula instead"));
            }
            _ => {}
        }
    }
}
