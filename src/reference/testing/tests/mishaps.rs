//! How a live run is set up, and what may go wrong in it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::TICK;

/// How a run is set up.
#[derive(Clone, Debug)]
pub(super) struct Setup {
    /// How late a message may be, in nanoseconds, if time is in the payload.
    pub(super) lateness: Option<i64>,
    /// Whether each of the [`ENTITIES`](super::ENTITIES) has an id in its topic. If some have, the fleet shares the rest.
    pub(super) has_id: [bool; 5],
    /// The ids of the messages, over and over.
    pub(super) ids: Vec<usize>,
    /// Whether the fleet has one clock, if time is in the payload.
    pub(super) shares_clock: bool,
}

pub(super) fn setups(lateness: impl Strategy<Value = Option<i64>>) -> impl Strategy<Value = Setup> {
    let has_id = prop_oneof![Just([false; 5]), any::<[bool; 5]>()];
    (lateness, has_id, vec(0..2usize, 1..8), any::<bool>())
        .prop_map(|(lateness, has_id, ids, shares_clock)| Setup { lateness, has_id, ids, shares_clock })
}

pub(super) fn stamped() -> impl Strategy<Value = Option<i64>> {
    select(vec![0, TICK.nanos(), 3 * TICK.nanos()]).prop_map(Some)
}

pub(super) fn either_clock() -> impl Strategy<Value = Option<i64>> {
    prop_oneof![Just(None), stamped()]
}

/// What goes wrong with a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mishap {
    /// The broker `lab` says nothing from this row on, for as long as so many messages take. That is
    /// noticed after so many.
    Outage { lasts: usize, noticed: usize },
    /// It comes after this many others.
    Delayed(usize),
    /// Its payload is cut short.
    Cut,
    /// Not even its topic can be told.
    Garbled,
    /// Its first field is an object.
    Mistyped,
    /// It has a field that its strict entity does not.
    Stranger,
    /// It has no time.
    Untimed,
    /// Its time is wrong by this many hours.
    Misdated(i64),
}

pub(super) type Mishaps = Vec<(Index, Mishap)>;

pub(super) fn mishaps(kind: impl Strategy<Value = Mishap>) -> impl Strategy<Value = Mishaps> {
    vec((any::<Index>(), kind), 1..4)
}

pub(super) fn outage() -> impl Strategy<Value = Mishap> {
    (0..12usize, 0..6usize).prop_map(|(lasts, noticed)| Mishap::Outage { lasts, noticed: noticed.min(lasts) })
}

pub(super) fn delay() -> impl Strategy<Value = Mishap> {
    (1..16usize).prop_map(Mishap::Delayed)
}

pub(super) fn garbling() -> impl Strategy<Value = Mishap> {
    select(vec![Mishap::Cut, Mishap::Garbled, Mishap::Mistyped, Mishap::Stranger])
}

pub(super) fn bad_stamp() -> impl Strategy<Value = Mishap> {
    select(vec![Mishap::Untimed, Mishap::Misdated(48), Mishap::Misdated(-48)])
}
