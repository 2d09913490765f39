use std::fmt::Write;

use tracegate_vocabulary::Kind;
use tracegate_vocabulary::Window;

use super::MAX_NESTING;
use crate::program::{Formula as Term, Program};
use crate::{Formula, Spec, Time, parse_duration};

fn compile(formula: &str) -> Result<Program, String> {
    let spec = Spec::new().with_param("c", 2).with_param("w", 0.7).with_property("p", formula);
    spec.compile().map_err(|error| error.to_string())
}

fn shown(formula: &str) -> String {
    let program = compile(formula).unwrap();
    program.show(program.properties[0].formula, &program.point())
}

#[test]
fn operators_bind_as_the_reference_says() {
    for (bare, bracketed) in [
        ("a -> b -> c", "a -> (b -> c)"),
        ("a <-> b implies c", "a iff (b -> c)"),
        ("a || b && c -> d", "(a or (b and c)) -> d"),
        ("a && b U c", "a && (b until c)"),
        ("a U b S c", "(a U b) since c"),
        ("!a U G b", "(not a) U (always b)"),
        ("G x > 1 && y", "(globally(x > 1)) && y"),
        ("! x > 1", "!(x > 1)"),
        ("G[0:1] F[1,2min] x", "G[0,1](eventually[1000ms,120](x))"),
        ("H O[0,inf] x", "historically(once(x))"),
        ("a - b - c * d / e > 0", "((a - b) - ((c * d) / e)) > 0"),
        ("-x ^ 2 < 2 ^ 3 ^ -y", "(-(x ^ 2)) < (2 ^ (3 ^ (-y)))"),
        ("F > 3", "`F` > 3"),
        ("F - 3 > 0", "`F` - 3 > 0"),
        ("F[0] > 3", "`F[0]` > 3"),
        ("F F > 3", "F(`F` > 3)"),
        ("G > 1 U U > 2", "(`G` > 1) U (`U` > 2)"),
        ("F && G", "`F` && `G`"),
        ("F U x", "`F` U x"),
        ("x > F and y", "(x > `F`) and y"),
        ("mode == 'it''s'", "mode == \"it's\""),
        ("q['it''s \"'] > 1", "`q[\"it's \"\"\"]` > 1"),
        ("tf.t[ id==-03 ].`a b`[1].x > 1", "`tf.t[id == -3].a b[1].x` > 1"),
        ("min( `my scan`[*] ) > len(q[on == True].v)", "`min(my scan[*])` > `len(q[on == true].v)`"),
        ("F F['z'] > max(G[*])", "F(`F[\"z\"]` > `max(G[*])`)"),
        ("F U[id == 1].x > 0", "F(`U[id == 1].x` > 0)"),
        ("len > min && len(len) > 0", "`len` > `min` && `len(len)` > 0"),
        ("sum(entities['E']['a'][*].x) > len(entities)", "sum(E.a[*].x) > `len(entities)`"),
        ("entities['E']['a'] > 1", "E.a > 1"),
        ("entities[\"E\"].attributes[\"a\"][\"x\"] > 1", "E.a.x > 1"),
        ("entities['E'].get_attr('a')[0] == True", "E.a[0] == true"),
        ("mean(entities['E'].get_buffer('a', 5)) > 1", "mean(last(E.a, 5)) > 1"),
    ] {
        assert_eq!(bare.parse::<Formula>().unwrap(), bracketed.parse().unwrap(), "{bare}");
    }
    assert_ne!("a -> b -> c".parse::<Formula>(), "(a -> b) -> c".parse());
}

#[test]
fn shows_what_it_understood() {
    for (written, expected) in [
        ("1 < x <= $c", "1 < x && x <= 2"),
        ("always[0,$w] fabs(x) > 1", "G[0,0.7](abs(x) > 1)"),
        ("fall(on) -> mode != 'a'", "fall(on) -> mode != \"a\""),
        ("(a || b) && !(x - (y - 1) > 0)", "(a || b) && !(x - (y - 1) > 0)"),
        ("`Motor temp (°C)` < max(last(x, 3))", "`Motor temp (°C)` < max(last(x, 3))"),
        ("min(r[*].d) > q['a'] + len(r)", "min(r[*].d) > q[\"a\"] + len(r)"),
        ("rate(`my list`[id=='a'].x) > 0", "rate(`my list[id == \"a\"].x`) > 0"),
        ("(-2) ^ x > 0 U[1,inf] known(y)", "(-2) ^ x > 0 U[1,inf] known(y)"),
    ] {
        assert_eq!(shown(written), expected);
    }
}

#[test]
fn an_error_points_into_the_formula() {
    let expected = "\
error: unknown function `sqr`
 --> properties.p:1:3
  |
1 | G(sqr(x) > 1)
  |   ^^^
  |
  = help: did you mean `sqrt`?";
    assert_eq!(compile("G(sqr(x) > 1)").unwrap_err(), expected);
}

#[test]
fn errors_name_their_cause() {
    for (formula, cause) in [
        ("", "found the end of the formula"),
        ("G(x > 1", "expected `)`"),
        ("x = 1", "write `==`"),
        ("a AND b", "lower case"),
        ("x > 1,5", "with a point"),
        ("motor temp > 1", "backticks"),
        ("F[5](x)", "two bounds"),
        ("G[5,2] x", "`G[5,2]` ends before it begins"),
        ("G[1,$w] x", "ends before it begins"),
        ("G[-1,2] x", "negative"),
        ("G[0,5days] x", "not a duration"),
        ("G[0,1e30] x", "100 years"),
        ("G[0,800000h] F[0,800000h] x", "add up to more than 100 years"),
        ("x > $limit", "unknown parameter `limit`"),
        ("mode == 'auto", "never closed"),
        ("G(x - 5)", "expected a formula, found a number"),
        ("'speed' > 1", "expected a number, found text"),
        ("prev(3) > 1", "has no samples"),
        ("std(last(x, 1)) > 1", "whole number from 2"),
        ("mean(x) > 1", "`mean(last(x, 5))`"),
        ("last(x, 2) > 1", "cannot be used like this"),
        ("m == 'a' && m > 1", "both as text and as a number"),
        ("m == n && m == 'a' && n > 1", "both as text and as a number"),
        ("r[*] > 1", "`r[*]` is a whole list"),
        ("max(abs(r[*])) > 1", "`max(x[*])`"),
        ("max(r[*], 1) > 1", "put it alone in"),
        ("min(r) > 1", "`min(x[*])`"),
        ("len(r[*]) > 1", "has no `[*]`"),
        ("len(len(r)) > 1", "names a list"),
        ("G(min(r[*]))", "expected a formula, found a number"),
        ("len(r) == 'a'", "text is compared with a number"),
        ("q[elbow] > 1", "`q[\"elbow\"]`"),
        ("q[id > 3].x > 1", "expected `==`"),
        ("q[id == 1.5].x > 1", "a whole number"),
        ("q[id == $c].x > 1", "written out"),
        ("q['a' > 1", "expected `]`"),
        ("q[-1] > 1", "a list is read as in"),
        ("q[a[0] == 1] > 1", "has no brackets"),
        ("q['a']['a']['a']['a']['a']['a']['a']['a']['a'] > 1", "8 picks"),
        ("entities['E'].run('x')", "`get_attr`"),
    ] {
        let error = compile(formula).unwrap_err();
        assert!(error.contains(cause), "{formula}\n{error}");
    }
}

#[test]
fn type_errors_come_all_at_once() {
    let error = compile("'a' + 1 > 0 && (x > 1) * 2 > 0 && G[2,1](abs(true) > $k)").unwrap_err();
    assert_eq!(error.matches("error: ").count(), 5, "{error}");
}

#[test]
fn a_signal_is_read_as_it_is_used_anywhere() {
    let program =
        compile("a == b && p == q && u == v && on && x != false && prev(q) == 'idle' && b > 1").unwrap();
    let kinds: Vec<_> = program.signals.iter().map(|signal| signal.kind).collect();
    use Kind::{Any, Boolean, Number, Text};
    assert_eq!(kinds, [Number, Number, Text, Text, Any, Any, Boolean, Boolean]);
    assert!(matches!(program.terms.formulas()[0], Term::Compare(..)));
}

#[test]
fn a_list_signal_stands_wherever_a_signal_may() {
    let spec = r#"
        [entities.r]
        attributes = ["t", "ranges"]
        position = ["t[frame=='a.b'].x", "max( r.t[*].y )"]
        [settings]
        init = { "r.t[ frame == 'a.b' ].x" = 1, "len( r.ranges )" = 0 }
        [signals]
        count = "len(r.ranges)"
        [properties]
        p = "G(r.position.x + r.position.y > count)"
        [goals.g]
        type = "stream"
        signal = "r.t['elbow']"
        values = ["up"]
    "#;
    let compile = |spec: &str| Spec::from_toml(spec)?.compile();
    let program = compile(spec).unwrap();
    let read: Vec<_> =
        program.signals.iter().map(|it| (&*it.name, it.fallback.as_deref(), it.kind)).collect();
    let expected = [
        (r#"r.t[frame == "a.b"].x"#, Some(r#"t[frame == "a.b"].x"#), Kind::Number),
        ("max(r.t[*].y)", None, Kind::Number),
        ("len(r.ranges)", None, Kind::Number),
        (r#"r.t["elbow"]"#, None, Kind::Text),
    ];
    assert_eq!((&read[..], program.settings.init.len()), (&expected[..], 2));
    for (wrong, cause) in [("len(r.range)", "unknown attribute `range`"), ("len(count)", "and not a list")] {
        let error = compile(&spec.replace("> count", &format!("> {wrong}"))).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn analysis_follows_the_deepest_chain() {
    let program = compile("G[1,2](rate(y) > $c U[0,$w] F[0,0.1] x) && H[0,50] F[0,1] G x").unwrap();
    let formula = program.properties[0].formula;
    assert_eq!(program.horizon(formula, &program.point()), 2_800_000_000);
    assert_eq!(program.horizon(formula, &[0.0, 86_400_000.000_001]), 86_400_002_100_001_000);
    let needs: Vec<_> = program.signals_of(formula).iter().map(|(_, samples)| *samples).collect();
    assert_eq!((needs, program.params_of(formula).len()), (vec![2, 1], 2));
    assert!(program.validate(&[0.0, -1.0]).unwrap_err().contains("`w`"));
}

#[test]
fn durations_are_exact() {
    let nanos = |text| parse_duration(text).map(Time::nanos).ok();
    assert_eq!(nanos("1700000000.123456789"), Some(1_700_000_000_123_456_789));
    assert_eq!(
        ["1e-3", " 2 h ", "5µs", ".5ms"].map(nanos),
        [1_000_000, 7_200_000_000_000, 5_000, 500_000].map(Some)
    );
    assert_eq!(["", "s", "-1", "nan", "inf", "1m", "1,5", "1e99"].map(nanos), [None; 8]);
}

/// What goes before and after a core to nest it one deeper, the core, and what ends the formula.
const NESTINGS: [[&str; 4]; 11] = [
    ["(", ")", "x > 0", ""],
    ["!", "", "x > 0", ""],
    ["G[0,1](", ")", "x > 0", ""],
    ["rise(", ")", "x > 0", ""],
    ["x -> ", "", "x", ""],
    ["x && (", ")", "x", ""],
    ["", " U x", "x", ""],
    ["-", "", "x", " > 0"],
    ["abs(", ")", "x", " > 0"],
    ["", " + x", "x", " > 0"],
    ["x ^ ", "", "x", " > 0"],
];

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    for [open, close, core, end] in NESTINGS {
        let nest = |depth| compile(&format!("{}{core}{}{end}", open.repeat(depth), close.repeat(depth)));
        assert_eq!(nest(MAX_NESTING).err(), None, "{open}{close}");
        for depth in [MAX_NESTING + 1, 10_000] {
            assert!(nest(depth).unwrap_err().contains("nested more than 256"), "{open}{close}");
        }
    }
    for link in ["x < (", "abs(x < ", "+"] {
        assert!(compile(&link.repeat(10_000)).is_err());
    }
}

#[test]
fn a_long_list_is_not_deep() {
    for joint in [" && ", " || ", " < "] {
        let names: Vec<_> = (0..5_000).map(|i| format!("x{i}")).collect();
        assert_eq!(compile(&names.join(joint)).unwrap().signals.len(), names.len());
    }
}

#[test]
fn named_expressions_count_towards_nesting_and_are_shared() {
    let chain = |length: usize, reversed: bool| {
        let mut lines: Vec<_> = (1..=length).map(|i| format!("s{i} = 's{0} + s{0}'", i - 1)).collect();
        if reversed {
            lines.reverse();
        }
        let mut spec = format!("[signals]\n{}\n", lines.join("\n"));
        write!(spec, "[properties]\np = 'G(s{length} > 0)'").unwrap();
        Spec::from_toml(&spec).unwrap().compile()
    };
    for reversed in [false, true] {
        assert_eq!(chain(100, reversed).unwrap().terms.values().len(), 102);
        assert!(chain(5_000, reversed).unwrap_err().to_string().contains("nested"));
    }
}

#[test]
fn constructors_keep_their_grouping() {
    let [a, b, c] = ["a", "F", "two words"].map(|name| move || Formula::signal(name));
    for (built, text) in [
        (a().implies(b()).implies(c()), "(a -> `F`) -> `two words`"),
        (!a().or(b()).and(true), "!((a || `F`) && true)"),
        ((a() - (b() - 1)).at_most(Formula::from(-2.5).pow(2)), "a - (`F` - 1) <= (-2.5) ^ 2"),
        (
            a().until(Window::UNBOUNDED, b().since(Window::UNBOUNDED, false)),
            "a U[0,inf] (`F` S[0,inf] false)",
        ),
        (Formula::call("rate", [a()]).greater(Formula::param("k")), "rate(a) > $k"),
        (a().equal(Formula::text("say \"no\"")), "a == \"say \"\"no\"\"\""),
    ] {
        assert_eq!(built.to_string(), text);
        assert_eq!(built, text.parse().unwrap());
    }
    let formula: Formula = "y > $k U[0,$w] x < y + $k".parse().unwrap();
    assert_eq!([formula.signals(), formula.params()], [["y", "x"], ["k", "w"]]);
}
