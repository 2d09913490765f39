//! What a run listens to, and what a new spec adds to that.

use std::collections::BTreeSet;

use tracegate_sources::{Joining, Listener};
use tracegate_traces::topics::{SEVERAL, placeholder};

use super::setup::{Setup, invalid};
use crate::error::Result;

/// A broker's name, and a topic.
type Subscription = (String, String);

pub(super) struct Subscriptions {
    /// The name and the URL of each broker that the listener has been given.
    brokers: Vec<(String, String)>,
    /// What the listener follows, and what it has been asked to.
    confirmed: BTreeSet<Subscription>,
    asked: Vec<(Subscription, Joining)>,
    /// What is yet to be recorded, each with whether the run had gone on without it.
    pub(super) unrecorded: Vec<(Subscription, bool)>,
}

/// Whether following the topic `old` gives all that following `new` does.
fn covers(old: &str, new: &str) -> bool {
    let Some((head, name, tail)) = placeholder(old) else { return old == new };
    match placeholder(new) {
        Some((before, own, after)) => {
            (before, after) == (head, tail) && name.ends_with(SEVERAL) >= own.ends_with(SEVERAL)
        }
        None => {
            let id = new.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
            id.is_some_and(|id| name.ends_with(SEVERAL) || !id.contains(['.', '/']))
        }
    }
}

fn is_among(all: &BTreeSet<Subscription>, (broker, topic): &Subscription) -> bool {
    all.iter().any(|(other, old)| other == broker && covers(old, topic))
}

/// Standard input has no subscriptions, since every line is recorded.
fn of(setup: &Setup) -> impl Iterator<Item = Subscription> {
    let networked = setup.subscriptions.iter().filter(|(broker, _)| !broker.is_stdin());
    networked.flat_map(|(broker, topics)| topics.iter().map(|topic| (broker.name().into(), topic.clone())))
}

impl Subscriptions {
    /// Those of a listener that has just been made from `setup`.
    pub(super) fn new(setup: &Setup) -> Self {
        let brokers = setup
            .subscriptions
            .iter()
            .map(|(broker, _)| (broker.name().into(), setup.url(broker.name()).into()));
        Self {
            brokers: brokers.collect(),
            confirmed: of(setup).collect(),
            asked: Vec::new(),
            unrecorded: Vec::new(),
        }
    }

    /// Has the recording say what it lacks. If it names no topic, it is taken to have had them all.
    pub(super) fn record(&mut self, recorded: &BTreeSet<Subscription>, is_whole: bool) {
        let new = self.confirmed.iter().filter(|it| !is_among(recorded, it));
        self.unrecorded = new.map(|it| (it.clone(), !is_whole)).collect();
    }

    /// Starts to follow the topics that `setup` adds, and gives a way to wait for each broker.
    pub(super) fn widen(
        &mut self,
        setup: &Setup,
        listener: &mut Listener,
        recorded: &BTreeSet<Subscription>,
    ) -> Result<Vec<Joining>> {
        self.asked.retain(|(_, joining)| !joining.has_failed());
        let mut followed = self.confirmed.clone();
        followed.extend(self.asked.iter().map(|(subscription, _)| subscription.clone()));
        let in_use = |name: &str| followed.iter().any(|(broker, _)| broker == name);
        for (broker, _) in &setup.subscriptions {
            let (name, url) = (broker.name(), setup.url(broker.name()));
            let old = self
                .brokers
                .iter()
                .rfind(|(old, _)| old == name)
                .filter(|(_, old)| in_use(name) || old.trim() == "stdin:");
            if old.map_or(broker.is_stdin(), |(_, old)| old != url) {
                return invalid(format!("the `url` of [brokers.{name}] is new, which takes a restart"));
            }
        }
        for (broker, _) in &setup.subscriptions {
            let new =
                Vec::from_iter(of(setup).filter(|it| it.0 == broker.name() && !is_among(&followed, it)));
            if !new.is_empty() {
                let joining =
                    listener.join(broker, &Vec::from_iter(new.iter().map(|(_, topic)| topic.clone())))?;
                self.brokers.push((broker.name().into(), setup.url(broker.name()).into()));
                self.unrecorded
                    .extend(new.iter().filter(|it| !is_among(recorded, it)).map(|it| (it.clone(), true)));
                self.asked.extend(new.into_iter().map(|subscription| (subscription, joining.clone())));
            }
        }
        Ok(self.asked.iter().map(|(_, joining)| joining.clone()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_topic_covers_another_only_if_every_broker_would_deliver_it() {
        for (old, new, expected) in [
            ("r.{id}.pose", "r.{name}.pose", true),
            ("r.{id}.pose", "r.a.pose", true),
            ("r.{id...}.pose", "r.{id}.pose", true),
            ("r.{id...}", "r.a.pose", true),
            ("r.{id}.pose", "r.{id...}.pose", false),
            ("r.{id}", "r.a.pose", false),
            ("r.a.pose", "r.{id}.pose", false),
            ("r.a", "r/a", false),
        ] {
            assert_eq!(covers(old, new), expected, "{old} and {new}");
        }
    }
}
