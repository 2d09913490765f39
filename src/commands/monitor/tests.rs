use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::testing::{Table, bounded_formula, config, formula, settings, trace, unbounded_formula};
use crate::{Answer, Robustness, Spec, Step, Truth};

const TICK: Time = Time::from_millis(100);
const SEMANTICS: [Semantics; 4] = [
    Semantics::Rosi,
    Semantics::EagerQualitative,
    Semantics::DelayedQuantitative,
    Semantics::DelayedQualitative,
];

fn second(seconds: i64) -> Time {
    Time::from_secs(seconds)
}

fn exactly(seconds: i64, robustness: f64) -> Step {
    Step {
        time: second(seconds),
        answer: Answer::Robustness(Robustness { lower: robustness, upper: robustness }),
    }
}

/// A monitor, and all that it has said.
struct Followed {
    monitor: Monitor,
    settled: Vec<Step>,
    /// The changes in what is settled and what is open.
    view: Vec<Step>,
}

impl Followed {
    fn call(&mut self, call: impl FnOnce(&mut Monitor) -> Verdicts<'_>) {
        let verdicts = call(&mut self.monitor);
        self.settled.extend(verdicts.settled);
        self.view = [&self.settled, verdicts.open].concat();
        self.view.dedup_by_key(|step| step.answer);
    }
}

enum Call<'a> {
    Update(&'a str, Sample<'a>, Time),
    Advance(Time),
}

impl Call<'_> {
    fn make<'a>(&self, monitor: &'a mut Monitor) -> Verdicts<'a> {
        match *self {
            Self::Update(signal, sample, time) => monitor.update(signal, sample, time).unwrap(),
            Self::Advance(time) => monitor.advance_to(time).unwrap(),
        }
    }
}

/// The samples of a table's first rows, with each signal `lags` rows late, and an advance after so many.
fn calls<'a>(
    table: &'a Table,
    rows: usize,
    signals: &[String],
    lags: [usize; 4],
    between: usize,
) -> Vec<Call<'a>> {
    let mut rows: Vec<_> = table.rows.iter().take(rows).collect();
    rows.dedup_by_key(|(time, _)| *time);
    let (mut calls, longest) = (Vec::new(), lags.into_iter().max().unwrap_or(0));
    for turn in 0..rows.len() + longest {
        for (column, &name) in
            table.signals.iter().enumerate().filter(|(_, name)| signals.iter().any(|it| it == *name))
        {
            if let Some((time, cells)) = turn.checked_sub(lags[column]).and_then(|row| rows.get(row)) {
                let cell = cells[column].as_str();
                let sample = cell.parse::<f64>().map(Sample::from).or(cell.parse::<bool>().map(Sample::from));
                calls.extend(
                    (!cell.is_empty()).then(|| Call::Update(name, sample.unwrap_or(cell.into()), *time)),
                );
            }
        }
        calls.extend(
            turn.checked_sub(longest)
                .filter(|row| (row + 1) % between == 0)
                .map(|row| Call::Advance(rows[row].0)),
        );
    }
    calls
}

/// Linear interpolation has no robustness, so with that it is eager and qualitative.
fn builder(
    formula: &str,
    settings: &str,
    semantics: Semantics,
    table: &Table,
    started: bool,
) -> MonitorBuilder {
    let semantics = if settings.contains("linear") { Semantics::EagerQualitative } else { semantics };
    let spec = Spec::from_toml(&format!("[settings]\n{settings}")).unwrap().with_formula(formula);
    let builder = MonitorBuilder::from_spec(spec).semantics(semantics);
    if started || settings.contains("init") { builder.start_at(table.rows[0].0) } else { builder }
}

fn narrows(from: Answer, to: Answer) -> bool {
    match (from, to) {
        (Answer::Robustness(from), Answer::Robustness(to)) => {
            from.lower <= to.lower && to.upper <= from.upper
        }
        _ => from == to || from == Answer::Truth(Truth::Unknown),
    }
}

fn at(steps: &[Step], time: Time) -> Option<Answer> {
    steps.iter().take_while(|step| step.time <= time).last().map(|step| step.answer)
}

proptest! {
    #![proptest_config(config(300))]

    /// On every prefix the eager semantics say all that the definitions do, so each verdict comes at
    /// the first call that decides it. And each view narrows the one before, down to the last.
    #[test]
    fn it_agrees_with_the_definitions_after_every_call(
        formula in formula(TICK),
        settings in settings(TICK),
        table in trace(TICK),
        lags in prop::array::uniform4(select(vec![0usize, 0, 1, 5])),
        semantics in select(SEMANTICS.to_vec()),
        started in any::<bool>(),
    ) {
        let builder = builder(&formula, &settings, semantics, &table, started);
        let [mut fast, mut slow] = [Algorithm::Incremental, Algorithm::Naive].map(|algorithm| {
            Followed { monitor: builder.clone().algorithm(algorithm).build().unwrap(), settled: vec![], view: vec![] }
        });
        let signals: Vec<_> = fast.monitor.signals().map(String::from).collect();
        let mut views = Vec::new();
        for call in calls(&table, 30, &signals, lags, 4) {
            for followed in [&mut fast, &mut slow] {
                followed.call(|monitor| call.make(monitor));
            }
            if !fast.monitor.semantics().is_delayed() {
                prop_assert_eq!(&fast.view, &slow.view, "after call {}", views.len());
                views.push((fast.view.clone(), fast.monitor.state.span.map(|(_, last)| Time::from_nanos(last))));
            }
        }
        fast.call(Monitor::finish);
        slow.call(Monitor::finish);
        prop_assert_eq!(&fast.settled, &slow.settled);

        views.push((fast.view, None));
        for [(before, now), (after, _)] in views.array_windows() {
            for time in before.iter().chain(after).map(|step| step.time).filter(|&time| Some(time) <= *now) {
                let (from, to) = (at(before, time), at(after, time));
                prop_assert!(from.is_none_or(|from| to.is_some_and(|to| narrows(from, to))), "at {time}: {from:?}, then {to:?}");
            }
        }
    }

    /// `update` takes a sample as a tick where it can, and `update_batch` never does.
    #[test]
    fn ticks_give_what_steps_give_at_every_call(
        formula in prop_oneof![bounded_formula(TICK), formula(TICK)],
        settings in prop_oneof![Just(String::new()), settings(TICK)],
        table in trace(TICK),
        lags in prop::array::uniform4(select(vec![0usize, 0, 0, 1, 5])),
        semantics in select(SEMANTICS.to_vec()),
        started in any::<bool>(),
    ) {
        let builder = builder(&formula, &settings, semantics, &table, started);
        let [mut ticking, mut stepping] = [(); 2].map(|()| builder.clone().build().unwrap());
        let signals: Vec<_> = ticking.signals().map(String::from).collect();
        for (position, call) in calls(&table, 300, &signals, lags, 37).into_iter().enumerate() {
            let stepped = match call {
                Call::Update(signal, sample, time) => stepping.update_batch([(signal, sample, time)])?,
                Call::Advance(_) => call.make(&mut stepping),
            };
            prop_assert_eq!(call.make(&mut ticking), stepped, "at call {}", position);
        }
        prop_assert_eq!(ticking.finish(), stepping.finish());
    }

    #[test]
    fn at_each_sample_it_gives_the_same_value_and_a_step_at_every_sample(
        formula in bounded_formula(TICK),
        table in trace(TICK),
        semantics in select(SEMANTICS.to_vec()),
    ) {
        let builder = builder(&formula, "", semantics, &table, true);
        let [mut plain, mut marked] = [builder.clone(), builder.at_each_sample()]
            .map(|builder| Followed { monitor: builder.build().unwrap(), settled: vec![], view: vec![] });
        let (signals, mut times) = (Vec::from_iter(plain.monitor.signals().map(String::from)), Vec::new());
        for call in calls(&table, 60, &signals, [0; 4], 37) {
            let (Call::Update(.., time) | Call::Advance(time)) = call;
            times.push(time);
            plain.call(|monitor| call.make(monitor));
            marked.call(|monitor| call.make(monitor));
            prop_assert_eq!(&plain.view, &marked.view);
        }
        let (given, due) = (&marked.settled, marked.monitor.advance_to(table.rows[0].0)?.through);
        prop_assert!(given.is_sorted_by(|a, b| a.time < b.time));
        for time in times.into_iter().filter(|&time| at(given, time).is_some() && Some(time) <= due) {
            prop_assert!(given.iter().any(|step| step.time == time), "none at {time}");
        }
    }

    #[test]
    fn state_is_bounded_by_the_windows(formula in bounded_formula(TICK), semantics in select(SEMANTICS.to_vec())) {
        let (most, allowed) = (most_held(&formula, semantics, 4000, f64::sin), allowance(&formula, 0));
        prop_assert!(most <= allowed, "it held {most}, not {allowed}");
    }
}

proptest! {
    #![proptest_config(config(100))]

    /// A window with no end may be undecided about every row so far, and about no more.
    #[test]
    fn or_by_the_rows_if_a_window_has_no_end(formula in unbounded_formula(TICK), semantics in select(SEMANTICS.to_vec())) {
        let (most, allowed) = (most_held(&formula, semantics, 1000, f64::sin), allowance(&formula, 1000));
        prop_assert!(most <= allowed, "it held {most}, not {allowed}");
    }
}

/// The most that a monitor holds while every number is `value` of the row's position.
fn most_held(formula: &str, semantics: Semantics, rows: i64, value: fn(f64) -> f64) -> usize {
    let mut monitor = Monitor::builder(formula).semantics(semantics).build().unwrap();
    let signals: Vec<_> = monitor.signals().map(String::from).collect();
    let held = (0..rows).step_by(50).map(|first| {
        let samples = (first..first + 50).flat_map(|row| {
            signals.iter().map(move |signal| {
                let mode = ["idle", "auto"][row as usize % 2];
                let sample = if signal == "mode" { mode.into() } else { value(row as f64).into() };
                (signal.as_str(), sample, Time::from_nanos(row * TICK.nanos()))
            })
        });
        monitor.update_batch::<Sample>(samples).unwrap();
        monitor.held()
    });
    held.max().unwrap()
}

/// The most that it may hold: what its windows reach, and so many `undecided` rows.
fn allowance(formula: &str, undecided: usize) -> usize {
    let program = Monitor::builder(formula).build().unwrap().program;
    let formulas = program.formulas_of(program.properties[0].formula);
    let windows = formulas.iter().map(|&id| program.terms[id]).filter_map(|it| it.future().or(it.past()));
    let rows: i64 = windows.map(|bounds| bounds.to.unwrap_or(bounds.from).nanos(&[]) / TICK.nanos()).sum();
    80 * formula.matches("last").count() + 4 * formulas.len() * (rows as usize + undecided + 2)
}

#[test]
fn a_window_with_no_end_holds_only_what_is_undecided() {
    for formula in ["F(x > 0)", "G(x > -2)", "G(x > 0 -> F(y < 0))", "x > -2 U y > 0", "F[1,inf](x > 2)"] {
        for semantics in [Semantics::EagerQualitative, Semantics::DelayedQualitative] {
            let most = most_held(formula, semantics, 4000, f64::sin);
            assert!(most <= 100, "{formula} held {most} in {semantics}");
        }
    }
    // Each sample is the greatest from its instant on, for all that is known, so none can be let go.
    let falling = most_held("F(x > 0)", Semantics::DelayedQuantitative, 4000, |row| -row);
    assert!((4000..=8000).contains(&falling), "it held {falling}");
    assert!(falling > allowance("F(x > 0)", 0));
    assert!(most_held("F(x > 0)", Semantics::DelayedQuantitative, 4000, |row| row) <= 100);
}

#[test]
fn a_crowded_window_lets_go_of_lone_samples_too() {
    for formula in ["G[0,1000h](x > 0)", "x > 0 U[0,1000h] x < 0"] {
        let mut monitor = Monitor::builder(formula).build().unwrap();
        for row in 0..20_000 {
            monitor.update("x", (row as f64).sin(), second(row)).unwrap();
        }
        assert!(monitor.held() < 10_000, "{formula} held {}", monitor.held());
    }
}

#[test]
fn a_refused_sample_changes_nothing() {
    let mut monitor = Monitor::builder("x > 0 && mode == 'auto'").build().unwrap();
    monitor.update("x", 2.0, second(5)).unwrap();
    let back = monitor.update("x", -1.0, second(5)).unwrap_err();
    assert_eq!(back.to_string(), "the sample of `x` at 5 s goes back in time: it is known up to 5 s");
    assert_eq!(monitor.update("y", 1.0, second(6)), Err(MonitorError::UnknownSignal("y".into())));
    assert_eq!(monitor.update("mode", 1.0, second(6)), Err(MonitorError::WrongType("mode".into())));
    let far = Time::from_nanos(i64::MIN);
    assert_eq!(monitor.update("mode", "auto", far), Err(MonitorError::TooFar(far)));
    assert_eq!(monitor.update("mode", "auto", second(4)).unwrap().settled, []);
    assert_eq!(monitor.finish().settled, [exactly(5, 2.0)]);
    assert_eq!(monitor.update("x", 1.0, second(9)), Err(MonitorError::Finished));
    monitor.reset();
    assert!(monitor.update("x", 1.0, second(0)).is_ok());
}

#[test]
fn an_advance_lets_a_silent_signal_hold() {
    let mut monitor = Monitor::builder("G[0,2](x > y)").build().unwrap();
    assert_eq!(monitor.horizon(), second(2));
    monitor.update_batch([("y", 1.0, second(0)), ("x", 4.0, second(0)), ("x", 3.0, second(3))]).unwrap();
    let verdicts = monitor.advance_to(second(4)).unwrap();
    assert_eq!(
        (verdicts.settled, verdicts.through),
        (&[exactly(0, 3.0), exactly(1, 2.0)][..], Some(second(2)))
    );
}

#[test]
fn a_changed_variable_applies_to_later_samples() {
    for algorithm in [Algorithm::Incremental, Algorithm::Naive] {
        let builder = Monitor::builder("H[0,$w](x > $c)").variable("c", 1.0).variable("w", 0.0);
        let mut monitor = builder.algorithm(algorithm).build().unwrap();
        assert_eq!(monitor.update("x", 5.0, second(0)).unwrap().settled, [exactly(0, 4.0)]);
        monitor.set_variable("c", 7.0).unwrap();
        assert_eq!(monitor.advance_to(second(1)).unwrap().settled, []);
        assert_eq!(monitor.update("x", 5.0, second(2)).unwrap().settled, [exactly(2, -2.0)]);
        assert_eq!(monitor.set_variable("w", 1.0), Err(MonitorError::UnknownVariable("w".into())));
        assert_eq!(monitor.signals().collect::<Vec<_>>(), ["x"]);
    }
}

#[test]
fn it_can_repeat_the_verdict_at_each_sample() {
    let mut monitor = Monitor::builder("G[0,1](x > 0)").at_each_sample().build().unwrap();
    let verdicts = monitor.update_batch([0, 1, 2, 3].map(|time| ("x", 2.0, second(time)))).unwrap();
    assert_eq!(verdicts.settled, [0, 1, 2].map(|time| exactly(time, 2.0)));
}
