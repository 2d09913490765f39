use std::num::NonZeroUsize;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::testing::{Table, config, entity_trace, properties, scenarios, trace};

const TICK: Time = Time::from_millis(100);

/// Shapes that the plan treats specially: hoisted thresholds, fused folds and shared arithmetic.
const SPECIAL: [&str; 13] = [
    "G[0.2,2](x > $level -> F[0,$wait](y < 0)) && F(y < 1)",
    "G(O[0,$wait](y > 0) -> G[0,0.2](x <= -$level))",
    "F[$wait,inf](y < $level && x > $level)",
    "G(x < $level || x > y)",
    "G(mean(past(x, $span)) < $level || duration(y > $level, $span) < $wait)",
    "G(x < $level)",
    "!F[0,$wait](-$level >= x) && G[0,1] O[0,$wait](y > $level)",
    "F !H[0,$wait] !(gap <= -$level)",
    "G(x > $level -> F[0,$wait](y < 0))",
    "F[0,3](x >= $level && G[$wait,1] y)",
    "G(G[0,$wait](x > 0) || y > $level)",
    "G(hypot(x, y) < $level + 2 || hypot(x, y) > 3)",
    "(F(x > $level)) U[0,$wait] (y < $level)",
];

fn each_row_is_a_check(spec: &str, table: &Table, workers: usize) -> Result<(), TestCaseError> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, table.to_string())?;
    let (mut spec, inputs) = (Spec::from_toml(spec)?, [Input::file(file.path())]);
    let options = Options { workers: NonZeroUsize::new(workers), ..Options::default() };
    let combinations =
        Combinations::new().with("level", "-1,0,0.5").with("wait", "0,0.3").with("span", "0.1,0.35");
    let rows = sweep(&spec, &combinations, &inputs, &options)?.rows.remove(0);

    let number = |name, row| {
        let column = rows[name].as_primitive::<Float64Type>();
        column.is_valid(row).then(|| column.value(row))
    };
    let mut row = 0;
    while row < rows.num_rows() {
        for name in ["level", "wait", "span"] {
            spec.set_param(name, &number(name, row).unwrap().to_string());
        }
        let run = crate::check(&spec, &inputs, &options)?.runs.remove(0);
        let properties = run.properties.iter().map(|it| {
            (it.verdict, [it.robustness.map(|it| it.lower), it.robustness.map(|it| it.upper), None])
        });
        for (verdict, numbers) in
            properties.chain(run.scenarios.iter().map(|it| (it.verdict, [None, None, Some(it.score)])))
        {
            prop_assert_eq!(rows["verdict"].as_string::<i32>().value(row), verdict.word(), "row {}", row);
            let bits = |numbers: [Option<f64>; 3]| numbers.map(|number| number.map(f64::to_bits));
            prop_assert_eq!(
                bits(["lower", "upper", "score"].map(|name| number(name, row))),
                bits(numbers),
                "row {}",
                row
            );
            row += 1;
        }
    }
    prop_assert_eq!(row % 12, 0);
    Ok(())
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn every_row_of_a_property_equals_a_check(
        spec in properties(TICK),
        special in select(SPECIAL.to_vec()),
        table in trace(TICK),
        workers in 1..=3usize,
    ) {
        each_row_is_a_check(&format!("{spec}\n[properties.special]\nformula = '{special}'"), &table, workers)?;
    }

    #[test]
    fn every_row_of_a_scenario_equals_a_check(spec in scenarios(TICK), table in entity_trace(TICK), workers in 1..=3usize) {
        each_row_is_a_check(&spec, &table, workers)?;
    }
}
