//! Random goals, each of which can be made both for a spec and for a dataflow.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tracegate::builder::{self, Target};
use tracegate::{Spec, Time, UntilMode, Window};
use tracegate_operators::goals::{self, Algorithm, Tag};
use tracegate_operators::{Formula, Goal, Traces};

/// The signals by number. They take the values 0, 1 and 2.
pub(crate) const SIGNALS: [&str; 3] = ["a.x", "a.y", "b.x"];
const ENTITIES: [(&str, &[usize]); 2] = [("a", &[0, 1]), ("b", &[2])];

/// The second at which the earliest trace begins.
pub(crate) const EPOCH: i64 = 1_700_000_000;

/// A shape of formula, the signal that it reads first, and its window in seconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test(u8, usize, i64);

impl Test {
    fn text(self) -> String {
        let (Self(shape, _, to), [p, q]) = (self, [0, 1].map(|next| SIGNALS[(self.1 + next) % 3]));
        match shape {
            0 => format!("{p} > 1"),
            1 => format!("!({p} > 1) && {q} < 2"),
            2 => format!("H[0,{to}]({p} < 2)"),
            3 => format!("({p} < 2) S[0,{to}] ({q} > 1)"),
            4 => format!("G[0,{to}] F[0,2]({p} > 1)"),
            _ => format!("({p} < 2) U[0,{to}] ({q} > 1)"),
        }
    }

    fn formula<'scope>(self, traces: &Traces<'scope, u64>) -> Formula<'scope, u64> {
        let [p, q] = [0, 1].map(|next| traces.signal((self.1 + next) % 3));
        let [window, short] = [self.2, 2].map(|to| Window::new(Time::ZERO, Time::from_secs(to)).unwrap());
        match self.0 {
            0 => p.greater(1.0),
            1 => (!p.greater(1.0)).and(q.less(2.0)),
            2 => p.less(2.0).historically(window),
            3 => p.less(2.0).since(window, q.greater(1.0), UntilMode::default()),
            4 => p.greater(1.0).eventually(short).always(window),
            _ => p.less(2.0).until(window, q.greater(1.0), UntilMode::default()),
        }
    }
}

/// Durations are seconds.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Condition(Test, Tag, i64),
    Change(usize, i64),
    Waypoints(Vec<i32>),
    Stream(usize, Vec<i32>, goals::Strategy),
    Stl(Test),
    Rate(usize, i64, Option<i64>),
    Latency(Test, Test, i64),
    Deadline(Test, Option<i64>, i64),
    Complex(Vec<Twin>, Algorithm),
    Repeat(Box<Twin>, usize, bool),
}

#[derive(Clone, Debug)]
pub(crate) struct Twin {
    kind: Kind,
    max_duration: i64,
    min_duration: i64,
}

fn timed(kind: impl Strategy<Value = Kind>) -> impl Strategy<Value = Twin> {
    (kind, prop_oneof![Just(0), 1..20i64], prop_oneof![4 => Just(0), 1 => 1..4i64])
        .prop_map(|(kind, max_duration, min_duration)| Twin { kind, max_duration, min_duration })
}

pub(crate) fn twin() -> impl Strategy<Value = Twin> {
    use goals::Strategy::*;
    let test =
        |shapes| (0..shapes, 0..3usize, 0..5i64).prop_map(|(shape, signal, to)| Test(shape, signal, to));
    let tags = select(&[Tag::Enter, Tag::Exit, Tag::Avoid, Tag::Stay][..]);
    let strategies = select(&[All, AllOrdered, None, AtLeastOne, JustOne, ExactlyX, ExactlyXOrdered][..]);
    let leaf = prop_oneof![
        3 => (test(4u8), tags, 0..3i64).prop_map(|(when, tag, lasting)| Kind::Condition(when, tag, lasting)),
        1 => (0..2usize, 0..3i64).prop_map(|(entity, quiet)| Kind::Change(entity, quiet)),
        1 => vec(0..3, 1..4).prop_map(Kind::Waypoints),
        1 => (0..3usize, vec(0..3, 1..4), strategies).prop_map(|(signal, values, how)| Kind::Stream(signal, values, how)),
        1 => test(6).prop_map(Kind::Stl),
        1 => (0..2usize, 1..5i64, prop::option::of(0..2i64)).prop_map(|(entity, each, jitter)| Kind::Rate(entity, each, jitter)),
        1 => (test(4), test(4), 0..5i64).prop_map(|(trigger, response, most)| Kind::Latency(trigger, response, most)),
        1 => (test(4), prop::option::of(0..10i64), 10..30i64).prop_map(|(when, after, by)| Kind::Deadline(when, after, by)),
    ];
    timed(leaf).prop_recursive(2, 6, 3, |child| {
        use Algorithm::*;
        let algorithms = select(&[All, AllOrdered, None, AtLeastOne, ExactlyX, ExactlyXOrdered][..]);
        timed(prop_oneof![
            (vec(child.clone(), 1..4), algorithms).prop_map(|(goals, how)| Kind::Complex(goals, how)),
            (child, 1..4usize, any::<bool>()).prop_map(|(goal, times, fresh)| {
                let fresh = fresh && matches!(goal.kind, Kind::Condition(..));
                Kind::Repeat(Box::new(goal), times, fresh)
            }),
        ])
    })
}

/// Sets on either kind of goal what both set alike.
macro_rules! with_options {
    ($twin:expr, $goal:expr) => {{
        let seconds = Time::from_secs;
        let goal = $goal.max_duration(seconds($twin.max_duration)).min_duration(seconds($twin.min_duration));
        match $twin.kind {
            Kind::Condition(_, tag, lasting) => goal.tag(tag).for_duration(seconds(lasting)),
            Kind::Change(_, quiet) => goal.for_duration(seconds(quiet)),
            Kind::Stream(_, _, goals::Strategy::ExactlyX | goals::Strategy::ExactlyXOrdered)
            | Kind::Complex(_, Algorithm::ExactlyX | Algorithm::ExactlyXOrdered) => goal.x(1),
            Kind::Rate(_, _, Some(jitter)) => goal.window(3).jitter(seconds(jitter)),
            Kind::Rate(..) => goal.window(2),
            Kind::Repeat(_, _, true) => goal.fresh(),
            _ => goal,
        }
    }};
}

impl Twin {
    /// Whether it may be an anti-goal or a fatal goal.
    pub(crate) fn is_bad_news(&self) -> bool {
        !matches!(self.kind, Kind::Stl(_) | Kind::Condition(_, Tag::Avoid | Tag::Stay, _))
    }

    /// Adds it to a spec, with the goals under it.
    pub(crate) fn write(&self, name: &str, mut spec: Spec) -> Spec {
        let date = |second| jiff::Timestamp::from_second(EPOCH + second).unwrap().to_string();
        let goal = match self.kind {
            Kind::Condition(when, ..) => builder::Goal::condition(when.text()),
            Kind::Change(entity, _) => builder::Goal::change(ENTITIES[entity].0),
            Kind::Waypoints(ref points) => {
                builder::Goal::waypoints("a", points.iter().map(|&x| Target::new().x(x))).deviation(0.25)
            }
            Kind::Stream(signal, ref values, how) => {
                builder::Goal::stream(SIGNALS[signal], values.clone(), how)
            }
            Kind::Stl(formula) => builder::Goal::stl(formula.text()),
            Kind::Rate(entity, each, _) => builder::Goal::rate(ENTITIES[entity].0, each, 0.5),
            Kind::Latency(trigger, response, most) => {
                builder::Goal::latency(trigger.text(), response.text(), most)
            }
            Kind::Deadline(when, after, by) => {
                let goal = builder::Goal::deadline(when.text(), &date(by));
                after.into_iter().fold(goal, |goal, after| goal.after(date(after)))
            }
            Kind::Complex(ref goals, how) => {
                let names: Vec<_> = (0..goals.len()).map(|at| format!("{name}_{at}")).collect();
                spec = goals.iter().zip(&names).fold(spec, |spec, (goal, name)| goal.write(name, spec));
                builder::Goal::complex(names, how)
            }
            Kind::Repeat(ref goal, times, _) => {
                spec = goal.write(&format!("{name}_0"), spec);
                builder::Goal::repeat(&format!("{name}_0"), times)
            }
        };
        spec.with_goal(name, with_options!(self, goal))
    }

    /// The same goal over a dataflow's traces.
    pub(crate) fn build<'scope>(&self, name: &str, traces: &Traces<'scope, u64>) -> Goal<'scope, u64> {
        let (signals, date) = (|entity: usize| ENTITIES[entity].1.to_vec(), |at| Time::from_secs(EPOCH + at));
        let goal = match self.kind {
            Kind::Condition(when, ..) => Goal::condition(name, when.formula(traces)),
            Kind::Change(entity, _) => Goal::change(name, signals(entity)),
            Kind::Waypoints(ref points) => {
                Goal::waypoints(name, points.iter().map(|&x| traces.signal(0).equal(x.into())))
            }
            Kind::Stream(signal, ref values, how) => {
                Goal::stream(name, traces.signal(signal), values.iter().map(|&value| value.into()), how)
            }
            Kind::Stl(formula) => Goal::stl(name, formula.formula(traces)),
            Kind::Rate(entity, each, _) => {
                Goal::rate(name, signals(entity), Time::from_secs(each), Time::from_millis(500))
            }
            Kind::Latency(trigger, response, most) => {
                Goal::latency(name, trigger.formula(traces), response.formula(traces), Time::from_secs(most))
            }
            Kind::Deadline(when, after, by) => {
                let goal = Goal::deadline(name, when.formula(traces), date(by));
                after.into_iter().fold(goal, |goal, after| goal.after(date(after)))
            }
            Kind::Complex(ref goals, how) => {
                let goals = goals.iter().enumerate();
                Goal::complex(name, goals.map(|(at, goal)| goal.build(&format!("{name}_{at}"), traces)), how)
            }
            Kind::Repeat(ref goal, times, _) => {
                Goal::repeat(name, goal.build(&format!("{name}_0"), traces), times)
            }
        };
        with_options!(self, goal)
    }
}
