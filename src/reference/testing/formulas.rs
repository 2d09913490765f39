//! Random formulas, and random settings to judge them under.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::{collection, option};
use tracegate_operators::Time;

/// The parameters and named expressions that a [`Grammar`] with `named` may use.
pub(super) fn preamble(tick: Time) -> String {
    format!(
        "[params]\nlevel = 0.5\nwait = {0}\nspan = {0}\n\n[signals]\ngap = \"x - y\"\nslope = \"prev(y) * 2\"\nhigh = \"x > $level\"\n\n\
         [regions]\nyard.polygon = [[-2, -2], [0, -1], [2, -2], [1, 0], [2, 2], [0, 1], [-1, 3], [-1, 1], [-3, 0]]\n",
        Time::from_nanos(3 * tick.nanos())
    )
}

/// A formula of the whole language, over the signals of [`trace`](super::trace).
///
/// Its windows are whole numbers of `tick`, or a nanosecond off, so they often end on samples.
pub fn formula(tick: Time) -> impl Strategy<Value = String> {
    Grammar { tick, future: Future::Unbounded, named: false }.formula(4)
}

/// A [`formula`] whose future windows all end.
#[cfg(test)]
pub(crate) fn bounded_formula(tick: Time) -> impl Strategy<Value = String> {
    Grammar { tick, future: Future::Bounded, named: false }.formula(4)
}

/// A [`formula`] with at least one future window that does not end.
#[cfg(test)]
pub(crate) fn unbounded_formula(tick: Time) -> impl Strategy<Value = String> {
    let part = Grammar { tick, future: Future::Unbounded, named: false }.formula(2);
    let shapes = vec!["G(P)", "F(P)", "(P) U (Q)", "G((P) -> F(Q))", "(P) S (G(Q))", "H(F(P)) && (Q)"];
    (select(shapes), part.clone(), part).prop_map(|(shape, p, q)| shape.replace('P', &p).replace('Q', &q))
}

/// A spec with a few properties, each under settings of its own.
pub fn properties(tick: Time) -> impl Strategy<Value = String> {
    let formula = Grammar { tick, future: Future::Unbounded, named: true }.formula(4);
    // Only an outermost `G` has violations, and it shows up a fault at any instant.
    let outermost =
        prop_oneof![2 => Just(None), 2 => Just(Some(String::new())), 1 => window(tick, true).prop_map(Some)];
    let grammar = Grammar { tick, future: Future::None, named: true };
    let dwell = (grammar.condition(), grammar.span()).prop_map(|(p, d)| format!("duration({p}{d}) / 2"));
    let metrics =
        prop_oneof![3 => Just(Vec::new()), 1 => collection::vec(prop_oneof![grammar.measure(), dwell], 1..3)];
    (collection::vec((formula, outermost, settings(tick)), 1..=3), metrics).prop_map(
        move |(properties, metrics)| {
            let mut spec = preamble(tick) + "\n[metrics]\n";
            spec.extend(metrics.iter().enumerate().map(|(i, metric)| format!("m{i} = \"{metric}\"\n")));
            for (i, (formula, outermost, settings)) in properties.into_iter().enumerate() {
                let formula = outermost.map_or(formula.clone(), |window| format!("G{window}({formula})"));
                spec += &format!("\n[properties.p{i}]\nformula = \"{formula}\"\n{settings}");
            }
            spec
        },
    )
}

/// The lines of a `[settings]` table.
pub fn settings(tick: Time) -> impl Strategy<Value = String> {
    let init = select(vec!["x = 1.0", "y = -0.5, on = true", "x = 0, y = 2, mode = 'idle'"]);
    let lines = (
        option::weighted(0.25, Just("at_end = \"hold\"\n".to_owned())),
        option::weighted(0.4, Just("until = \"exclusive\"\n".to_owned())),
        option::weighted(0.15, Just("interpolation = \"linear\"\n".to_owned())),
        option::weighted(0.25, length(tick, 1).prop_map(|d| format!("stale_after = \"{d}ns\"\n"))),
        option::weighted(0.3, length(tick, 0).prop_map(|d| format!("start_grace = \"{d}ns\"\n"))),
        option::weighted(0.2, init.prop_map(|init| format!("init = {{ {init} }}\n"))),
    );
    lines.prop_map(|lines| <[_; 6]>::from(lines).into_iter().flatten().collect())
}

/// At least `least` ticks, in nanoseconds. A few are wide enough for the kernels' block paths.
pub(super) fn length(tick: Time, least: i64) -> impl Strategy<Value = i64> + Clone {
    let ticks = prop_oneof![6 => least..5, 2 => 5..16i64, 2 => 16..80i64];
    let nudge = prop_oneof![10 => Just(0), 1 => Just(1), 1 => Just(-1)];
    (ticks, nudge).prop_map(move |(ticks, nudge)| (ticks * tick.nanos() + nudge).max(least))
}

fn window(tick: Time, may_be_unbounded: bool) -> BoxedStrategy<String> {
    let from = prop_oneof![Just(0), length(tick, 0)];
    let bounded =
        (from.clone(), length(tick, 0)).prop_map(|(from, width)| format!("[{from}ns,{}ns]", from + width));
    let unbounded = from.prop_map(|from| format!("[{from}ns,inf]"));
    if may_be_unbounded { prop_oneof![4 => bounded, 1 => unbounded].boxed() } else { bounded.boxed() }
}

/// How far a formula may look ahead.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Future {
    None,
    Bounded,
    Unbounded,
}

/// The part of the language to draw from.
#[derive(Clone, Copy)]
pub(super) struct Grammar {
    pub(super) tick: Time,
    pub(super) future: Future,
    /// Whether the formula goes into a spec that has the [`preamble`].
    pub(super) named: bool,
}

impl Grammar {
    pub(super) fn formula(self, depth: u32) -> BoxedStrategy<String> {
        let (unary, binary) =
            (self.temporal(&["G", "F"], &["H", "O"]), self.temporal(&["U", "U", "W"], &["S"]));
        let connective = select(vec!["&&", "||", "->", "<->"]).prop_map(String::from);
        let infix = prop_oneof![connective, binary];
        let prefix =
            prop_oneof![1 => select(vec!["!", "!", "rise", "fall"]).prop_map(String::from), 3 => unary];
        let grow = move |inner: BoxedStrategy<String>| {
            prop_oneof![
                (prefix.clone(), inner.clone()).prop_map(|(operator, p)| format!("{operator}({p})")),
                (inner.clone(), infix.clone(), inner)
                    .prop_map(|(p, operator, q)| format!("({p}) {operator} ({q})")),
            ]
        };
        self.atom().prop_recursive(depth, 24, 2, grow).boxed()
    }

    /// One of these operators, with a window.
    fn temporal(self, future: &'static [&str], past: &'static [&str]) -> BoxedStrategy<String> {
        let with_window = |operators: &'static [&str], may_be_unbounded| {
            let window = window(self.tick, may_be_unbounded);
            let window =
                prop_oneof![9 => window, 1 => self.word(&["[0,0]"], &["[0,$wait]", "[$wait,$wait]"])];
            (select(operators), window).prop_map(|(operator, window)| format!("{operator}{window}"))
        };
        match self.future {
            Future::None => with_window(past, true).boxed(),
            reach => prop_oneof![3 => with_window(future, reach == Future::Unbounded), 2 => with_window(past, true)].boxed(),
        }
    }

    fn atom(self) -> BoxedStrategy<String> {
        let relation = select(vec!["<", "<=", ">", ">=", "<", ">", "==", "!="]);
        let threshold = self.word(&["0", "1", "-1", "0.5", "2", "-2.5", "3"], &["$level"]);
        let other = prop_oneof![3 => threshold.clone(), 1 => self.number()];
        let plain =
            &["on", "mode == 'auto'", "mode != 'idle'", "on == false", "y", "x == y", "true", "false"];
        prop_oneof![
            10 => (self.number(), relation.clone(), other).prop_map(|(a, relation, b)| format!("{a} {relation} {b}")),
            1 => (threshold, relation, self.number()).prop_map(|(a, relation, b)| format!("{a} {relation} {b}")),
            1 => self.number().prop_map(|a| format!("-1 < {a} <= 2")),
            1 => self.number().prop_map(|a| format!("known({a})")),
            3 => self.word(plain, &["high"]),
            1 => self.word(&["x in {1, 2.5, -1}", "mode in {'idle', 'auto'}", "bit(y, 1)"], &["inside(yard, x, y)"]),
            1 => (self.condition(), self.span(), select(vec!["<", "<=", ">", ">="]), length(self.tick, 0))
                .prop_map(|(p, d, relation, limit)| format!("duration({p}{d}) {relation} {limit}ns")),
            1 => self.word(&["known(mode)", "prev(mode) == 'auto'", "mode != prev(mode)", "prev(on)"], &[]),
        ]
        .boxed()
    }

    /// What a measure asks about.
    fn condition(self) -> BoxedStrategy<String> {
        let conditions =
            &["on", "x > 0", "rise(on)", "x > 0 || y < 1", "H[0,1ns](y >= 0)", "true", "ago(y, 1ns) < 1"];
        self.word(conditions, &["high", "O[0,$wait](on)"])
    }

    /// A measure's last argument, if it has one.
    fn span(self) -> BoxedStrategy<String> {
        // Sweeps take `wait` down to zero, which is no length.
        let others = self.word(&[""], &[", $span"]);
        prop_oneof![4 => length(self.tick, 1).prop_map(|d| format!(", {d}ns")), 1 => others].boxed()
    }

    fn measure(self) -> BoxedStrategy<String> {
        let signal = self.word(&["x", "y", "x - y"], &["slope", "distance(yard, x, y)"]);
        let summary = select(vec!["mean", "min", "max", "sum", "std", "var", "rms", "integral", "integral"]);
        prop_oneof![
            3 => (summary, signal.clone(), self.span()).prop_map(|(f, x, d)| format!("{f}(past({x}{d}))")),
            1 => (signal.clone(), length(self.tick, 1)).prop_map(|(x, d)| format!("ago({x}, {d}ns)")),
            1 => (signal.clone(), self.condition()).prop_map(|(x, p)| format!("latch({x}, {p})")),
            1 => (self.condition(), self.span()).prop_map(|(p, d)| format!("count({p}{d})")),
            1 => (self.condition(), signal).prop_map(|(p, x)| format!("if({p}, {x}, 1)")),
        ]
        .boxed()
    }

    fn number(self) -> BoxedStrategy<String> {
        let signal = self.word(&["x", "y", "x", "y"], &["gap", "slope"]);
        let summary = select(vec!["mean", "min", "max", "sum", "std", "var", "rms"]);
        let leaf = prop_oneof![
            2 => self.measure(),
            8 => signal.clone(),
            1 => (select(vec!["prev", "rate"]), signal.clone()).prop_map(|(f, x)| format!("{f}({x})")),
            2 => (summary, signal, select(vec![2, 3, 5, 40])).prop_map(|(f, x, n)| format!("{f}(last({x}, {n}))")),
        ];
        let grow = |inner: BoxedStrategy<String>| {
            let other = prop_oneof![inner.clone(), select(vec!["2", "0.5", "0"]).prop_map(String::from)];
            prop_oneof![
                (inner.clone(), select(vec!["+", "-", "*", "/", "^", "%"]), other.clone())
                    .prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
                (
                    select(vec!["-", "abs", "sqrt", "exp", "ln", "sin", "cos", "floor", "sign", "wrap"]),
                    inner.clone()
                )
                    .prop_map(|(f, a)| format!("{f}({a})")),
                (select(vec!["min", "max", "hypot", "atan2"]), inner, other)
                    .prop_map(|(f, a, b)| format!("{f}({a}, {b})")),
            ]
        };
        prop_oneof![3 => leaf.clone(), 1 => leaf.prop_recursive(2, 4, 2, grow)].boxed()
    }

    /// One of `words`, or of `named` if the preamble is there.
    fn word(self, words: &[&'static str], named: &[&'static str]) -> BoxedStrategy<String> {
        select([words, if self.named { named } else { &[] }].concat()).prop_map(String::from).boxed()
    }
}
