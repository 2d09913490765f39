//! Random goal trees and scenarios.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use tracegate_operators::Time;

use super::formulas::{Future, Grammar, length, preamble, settings};
use super::traces::ORIGIN;

/// A goal's own lines of TOML, and the goals under it.
#[derive(Clone, Debug)]
struct Tree {
    lines: String,
    children: Vec<Tree>,
}

impl Tree {
    fn leaf(lines: String) -> Self {
        Self { lines, children: Vec::new() }
    }

    /// Whether it may be an anti-goal or a fatal goal.
    fn may_be_unwanted(&self) -> bool {
        !["'avoid'", "'stay'", "'stl'"].iter().any(|word| self.lines.contains(word))
    }

    /// Adds its table and those under it to a spec, and gives its name in quotes.
    fn write(&self, name: &str, spec: &mut String) -> String {
        let children = write_all(&self.children, &format!("{name}_"), spec);
        *spec += &format!("\n[goals.{name}]\n{}", self.lines.replace("CHILDREN", &children));
        format!("'{name}'")
    }
}

fn write_all(trees: &[Tree], prefix: &str, spec: &mut String) -> String {
    let names = trees.iter().enumerate().map(|(i, tree)| tree.write(&format!("{prefix}{i}"), spec));
    names.collect::<Vec<_>>().join(", ")
}

/// A spec with one or two scenarios over goals of every type, for an
/// [`entity_trace`](super::entity_trace).
pub fn scenarios(tick: Time) -> impl Strategy<Value = String> {
    let weighed = |count| vec((tree(tick), select(vec![1.0, 0.25, 0.1, 2.0])), count);
    let unwanted = || prop_oneof![2 => weighed(0..1), 1 => weighed(1..3)];
    let keys = (
        select(vec!["concurrent", "sequential"]),
        any::<bool>(),
        weighted(0.5, select(vec![0.0, 0.3, 1.0, -1.0])),
    );
    let scenario = ([weighed(1..4).boxed(), unwanted().boxed(), unwanted().boxed()], keys);
    (vec(scenario, 1..=2), settings(tick)).prop_map(move |(scenarios, settings)| {
        let mut spec = format!("{}\n[settings]\n{settings}", preamble(tick));
        for (i, (lists, (run, has_weights, pass_score))) in scenarios.into_iter().enumerate() {
            let mut lines = format!("run = '{run}'\n{}", line("pass_score", pass_score));
            for (list, role) in lists.into_iter().zip(["", "anti_", "fatal_"]) {
                let allowed = list.into_iter().filter(|(tree, _)| role.is_empty() || tree.may_be_unwanted());
                let (trees, weights): (Vec<_>, Vec<f64>) = allowed.unzip();
                if !trees.is_empty() {
                    lines += &format!(
                        "{role}goals = [{}]\n",
                        write_all(&trees, &format!("s{i}_{role}g"), &mut spec)
                    );
                    if has_weights && role != "fatal_" {
                        lines += &format!("{role}weights = {weights:?}\n");
                    }
                }
            }
            spec += &format!("\n[scenarios.s{i}]\n{lines}");
        }
        spec
    })
}

fn line(key: &str, value: Option<impl std::fmt::Display>) -> String {
    value.map_or_else(String::new, |value| format!("{key} = {value}\n"))
}

/// A line that sets a duration, with this probability.
fn duration(key: &'static str, probability: f64, tick: Time) -> BoxedStrategy<String> {
    let value =
        prop_oneof![12 => length(tick, 0).prop_map(|d| format!("'{d}ns'")), 1 => Just("'$wait'".to_owned())];
    weighted(probability, value).prop_map(move |value| line(key, value)).boxed()
}

fn tree(tick: Time) -> BoxedStrategy<Tree> {
    let timed = move |tree: BoxedStrategy<Tree>, stretch: i64| {
        let most = duration("max_duration", 0.5, Time::from_nanos(stretch * tick.nanos()));
        (tree, most, duration("min_duration", 0.12, tick))
            .prop_map(|(tree, most, least)| Tree { lines: tree.lines + &most + &least, ..tree })
            .boxed()
    };
    let conditional = timed(with_condition(tick).prop_map(Tree::leaf).boxed(), 1);
    let leaf = prop_oneof![2 => conditional.clone(), 3 => timed(other(tick).prop_map(Tree::leaf).boxed(), 1)];
    let grow = move |inner: BoxedStrategy<Tree>| {
        let algorithms = vec!["all", "all_ordered", "none", "at_least_one", "exactly_x", "exactly_x_ordered"];
        let complex = (vec(inner.clone(), 1..4), select(algorithms), any::<Index>()).prop_map(
            |(children, algorithm, x)| {
                let x = line("x", algorithm.starts_with("exactly").then(|| 1 + x.index(children.len())));
                Tree {
                    lines: format!("type = 'complex'\ngoals = [CHILDREN]\nalgorithm = '{algorithm}'\n{x}"),
                    children,
                }
            },
        );
        let round = prop_oneof![(inner, Just(false)), (conditional.clone(), any::<bool>())];
        let repeat = (round, select(vec![1, 2, 2, 3, 3, 7, 120])).prop_map(|((goal, fresh), times)| Tree {
            lines: format!("type = 'repeat'\ngoal = CHILDREN\ntimes = {times}\nfresh = {fresh}\n"),
            children: vec![goal],
        });
        timed(prop_oneof![2 => complex, 1 => repeat].boxed(), 2)
    };
    leaf.prop_recursive(2, 8, 3, grow).boxed()
}

fn point() -> impl Strategy<Value = String> {
    (0..4, 0..4).prop_map(|(x, y)| format!("{{ x = {x}, y = {y} }}"))
}

fn when(tick: Time) -> BoxedStrategy<String> {
    Grammar { tick, future: Future::None, named: true }.formula(1)
}

fn with_condition(tick: Time) -> BoxedStrategy<String> {
    let entities = || select(vec!["['a']", "['b']", "['a', 'b']"]);
    let size = || select(vec![1.0, 1.5, 2.0, 3.0]);
    let facing = || {
        select(vec![0.0, 3.0, -1.5]).prop_map(|yaw| format!("entity = 'a'\norientation = {{ yaw = {yaw} }}"))
    };
    let shape = prop_oneof![
        4 => when(tick).prop_map(|when| format!("'condition'\nwhen = \"{when}\"")),
        1 => (entities(), point(), size()).prop_map(|(entities, corner, length)| {
            format!("'rectangle'\nentities = {entities}\ncorner = {corner}\nlength_x = {length}\nlength_y = 3")
        }),
        2 => (entities(), point(), size()).prop_map(|(entities, center, radius)| {
            format!("'circle'\nentities = {entities}\ncenter = {center}\nradius = {radius}")
        }),
        1 => size().prop_map(|radius| format!("'moving_circle'\nentities = ['a', 'b']\nfollow = 'b'\nradius = {radius}")),
        1 => (point(), 0..2).prop_map(|(point, off)| format!("'position'\nentity = 'b'\nposition = {point}\ndeviation = {off}")),
        1 => facing().prop_map(|facing| format!("'orientation'\n{facing}\ndeviation = 0.2")),
        1 => (facing(), point()).prop_map(|(facing, point)| {
            format!("'pose'\n{facing}\nposition = {point}\ndeviation_pos = 1\ndeviation_ori = 1.6")
        }),
    ];
    (shape, select(vec!["enter", "enter", "exit", "avoid", "stay"]), duration("for_duration", 0.5, tick))
        .prop_map(|(shape, tag, hold)| format!("type = {shape}\ntag = '{tag}'\n{hold}"))
        .boxed()
}

fn other(tick: Time) -> BoxedStrategy<String> {
    let entity = || select(vec!["c", "a", "b"]);
    let change = (entity(), duration("for_duration", 0.5, tick))
        .prop_map(|(entity, quiet)| format!("'change'\nentity = '{entity}'\n{quiet}"));
    let waypoints = (vec(point(), 1..4), 0..2).prop_map(|(points, off)| {
        format!("'waypoints'\nentity = 'a'\nwaypoints = [{}]\ndeviation = {off}\n", points.join(", "))
    });
    let stl = Grammar { tick, future: Future::Bounded, named: true }
        .formula(2)
        .prop_map(|formula| format!("'stl'\nformula = \"{formula}\"\n"));
    let rate = (entity(), 1..3i64, 0..3i64, duration("jitter", 0.5, Time::from_nanos(tick.nanos() / 2)), 3..7).prop_map(
        move |(entity, ticks, halves, jitter, window)| {
            let (interval, tolerance) = (ticks * tick.nanos(), halves * tick.nanos() / 2);
            format!(
                "'rate'\nentity = '{entity}'\ninterval = '{interval}ns'\ntolerance = '{tolerance}ns'\nwindow = {window}\n{jitter}"
            )
        },
    );
    let latency = (when(tick), when(tick), length(tick, 0)).prop_map(|(trigger, response, most)| {
        format!("'latency'\ntrigger = \"{trigger}\"\nresponse = \"{response}\"\nmax_latency = '{most}ns'\n")
    });
    prop_oneof![2 => change, 1 => waypoints, 3 => stream(), 2 => stl, 1 => rate, 1 => latency, 1 => deadline(tick)]
        .prop_map(|lines| format!("type = {lines}"))
        .boxed()
}

fn stream() -> impl Strategy<Value = String> {
    let listed = |values: Vec<&'static str>| subsequence(values, 1..=3).prop_shuffle();
    let values = prop_oneof![
        (Just("c.level"), listed(vec!["0", "1", "2", "3", "4"])),
        (Just("c.state"), listed(vec!["'idle'", "'auto'", "'manual'", "'off'"])),
    ];
    let strategies =
        vec!["all", "all_ordered", "none", "at_least_one", "just_one", "exactly_x", "exactly_x_ordered"];
    (values, select(strategies), any::<Index>()).prop_map(|((signal, values), strategy, x)| {
        let x = line("x", strategy.starts_with("exactly").then(|| 1 + x.index(values.len())));
        format!(
            "'stream'\nsignal = '{signal}'\nvalues = [{}]\nstrategy = '{strategy}'\n{x}",
            values.join(", ")
        )
    })
}

fn deadline(tick: Time) -> impl Strategy<Value = String> {
    // The times begin a little before the trace does.
    let clock = move |offset: i64| {
        let nanos = ORIGIN + offset - tick.nanos();
        format!("'{}'", jiff::Timestamp::from_nanosecond(nanos.into()).expect("it is in 2023"))
    };
    let exact = (weighted(0.5, length(tick, 0)), length(tick, 0)).prop_map(move |(after, width)| {
        line("after", after.map(clock)) + &line("by", Some(clock(after.unwrap_or(0) + width)))
    });
    let of_day = (19..25).prop_map(|second| format!("by = '22:13:{second}'\n"));
    (when(tick), prop_oneof![4 => exact, 1 => of_day])
        .prop_map(|(when, times)| format!("'deadline'\nwhen = \"{when}\"\n{times}"))
}
