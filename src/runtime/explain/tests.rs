use std::num::NonZeroUsize;

use proptest::prelude::*;
use proptest::sample::select;

use crate::testing::{config, formula, trace};
use crate::{Algorithm, Answer, Input, Options, Run, Semantics, Spec, Time, Verdict};

const TICK: Time = Time::from_millis(100);

fn checked(spec: &Spec, log: &str, options: &Options) -> (Run, tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    // An explanation is of what was judged, so no doubt may change the verdict.
    let mut options = options.clone();
    options.reading.ties = Some(crate::Ties::Last);
    (crate::check(spec, &[Input::file(file.path())], &options).unwrap().runs.remove(0), file)
}

fn said(formula: &str, log: &str) -> String {
    let (run, _) = checked(&Spec::from_formula(formula), log, &Options::default());
    [&[run.properties[0].explanation.as_ref().unwrap().text.clone()][..], &run.warnings].concat().join("\n")
}

proptest! {
    #![proptest_config(config(200))]

    /// The naive evaluator gives the named formula, at the named instant, the property's robustness.
    #[test]
    fn the_deciding_comparison_has_the_reported_robustness(
        formula in formula(TICK),
        outermost in select(vec!["", "G", "G", "F", "!G[0.2,3]"]),
        table in trace(TICK),
        rows in select(vec![1, 3, 50]),
    ) {
        let options = Options { batch_size: NonZeroUsize::new(rows), ..Options::default() };
        let (spec, log) = (Spec::from_formula(format!("{outermost}({formula})")), table.to_string());
        let (run, file) = checked(&spec, &log, &options);
        if !formula.contains("inf") {
            let at_once = checked(&spec, &log, &Options::default()).0;
            prop_assert_eq!(&run.properties[0].explanation, &at_once.properties[0].explanation);
        }
        let (property, why) = (&run.properties[0], run.properties[0].explanation.as_ref().unwrap());
        let bounds = property.robustness.unwrap();
        let reported = match property.verdict {
            Verdict::Violated => Some(bounds.upper),
            Verdict::Satisfied => Some(bounds.lower),
            Verdict::Inconclusive => None,
        };
        prop_assert_eq!(why.robustness, reported, "{}", why.text);

        // Windows that reach without bound are the only ones that may be too long to look into.
        let whole = Spec::from_formula(&why.formula).compile();
        prop_assume!(!why.formula.ends_with('…'));
        let whole = whole?;
        let root = whole.terms[whole.properties[0].formula];
        let negated = if let crate::program::Formula::Not(p) = root { whole.terms[p] } else { root };
        if reported.is_some_and(f64::is_finite) && !formula.contains("inf") {
            prop_assert!(negated.operands().is_empty(), "it stopped at {}", why.formula);
        }
        let naive = Options { algorithm: Algorithm::Naive, ..Options::default() };
        let series = crate::eval(&Spec::from_formula(&why.formula), &Input::file(file.path()), Semantics::Rosi, &naive)?;
        let there = series.steps.iter().take_while(|step| step.time.nanos() <= run.start.nanos() + why.time.nanos()).last();
        if let (Some(Answer::Robustness(there)), true) = (there.map(|step| step.answer), why.time <= run.duration) {
            let fits = reported.map_or(there.lower <= 0.0 && there.upper >= 0.0, |it| [there.lower, there.upper].contains(&it));
            prop_assert!(fits, "{} is {there:?}", why.text);
        }
    }
}

const LOG: &str =
    "time,z,req,ack,mode\n0,-1,0,0,idle\n1,-3.05,1,0,auto\n2,NaN,0,0,fault\n4,-2.5,0,1,idle\n5,-2,1,0,idle\n";

#[test]
fn a_violation_names_the_comparison_and_the_values() {
    assert_eq!(said("G(z > -3)", LOG), "at 1 s, `z` = -3.05, wanted `> -3`");
    assert_eq!(said("!F(3 < abs(z))", LOG), "at 1 s, `abs(z)` = 3.05, wanted `<= 3` (`z` = -3.05)");
    assert_eq!(
        said("G(req -> F[0,1] ack)", LOG),
        "`F[0,1](ack)` fails at 1 s: at 1 s, `ack` is false, wanted true"
    );
    assert_eq!(said("G(x <= 0.1)", "t,x\n0,0.10000001\n"), "at 0 s, `x` = 0.10000001, wanted `<= 0.1`");
    assert!(said("G(mode == 'idle' || mode == 'auto')", LOG).ends_with("(`mode` = \"fault\")"));
    assert_eq!(said("G[0,1](z > -4)", LOG), "closest at 1 s, `z` = -3.05, wanted `> -4`");
}

#[test]
fn an_inconclusive_verdict_says_what_is_missing() {
    assert_eq!(said("G(z > -4)", LOG), "`z` is unknown at 2 s, until 4 s");
    assert_eq!(
        said("G(req -> F[0,3] ack)", LOG),
        "`F[0,3](ack)`, begun at 5 s, is still open when the trace ends at 5 s"
    );
}

#[test]
fn an_empty_pass_is_warned_of() {
    assert!(said("G(req && ack -> z > 0)", LOG).contains("premise `req && ack` never held"));
    assert!(said("G(rise(!ack) -> req)", LOG).contains("`!ack` already held at the start"));
    assert!(said("!ack || F[9,10] req", LOG).contains("`F[9,10](req)` lies wholly after the end"));
    assert!(!said("G(req -> !ack)", LOG).contains('\n'));
}

#[test]
fn an_until_that_would_hold_as_exclusive_gets_a_hint() {
    assert!(said("!ack U ack", LOG).ends_with("at 0 s it would hold with `until = \"exclusive\"`"));
    assert!(!said("!req U ack", LOG).contains("exclusive"));
}

#[test]
fn a_missed_goal_says_how_near_it_came() {
    let spec = "[goals.dock]\ntype = 'circle'\nentities = ['r']\ncenter = {x = 5, y = 0}\nradius = 1\n";
    let log = "time,r.position.x,r.position.y\n0,0,0\n2,3.5,0\n3,1,0\n";
    let (run, _) = checked(&Spec::from_toml(spec).unwrap(), log, &Options::default());
    assert_eq!(
        run.scenarios[0].goals[0].nearest,
        Some(crate::Nearest { missed_by: 0.5, time: Time::from_secs(2) })
    );
    assert!(run.scenarios[0].goals[0].reason.ends_with("came within 0.5 of it, at 2 s"));
}
