use tracegate_vocabulary::Comparison;

use super::compile;
use crate::program::{Formula, GoalKind, Program, Value, ValueId};

/// With a sample for each signal, in the program's order.
fn evaluate(program: &Program, value: ValueId, samples: &[f64]) -> f64 {
    let of = |operand| evaluate(program, operand, samples);
    match program.terms[value] {
        Value::Number(number) => number.0,
        Value::Signal(signal) => samples[signal.0],
        Value::Unary(function, a) => function.apply(of(a)),
        Value::Binary(function, a, b) => function.apply(of(a), of(b)),
        ref other => panic!("{other:?} is not geometry"),
    }
}

/// Whether the entity `a` meets a goal, which must be a single comparison.
fn meets(entity: &str, goal: &str, samples: &[f64]) -> Option<bool> {
    let program = compile(&format!("entities.a = {{ {entity} }}\ngoals.g = {{ {goal} }}"));
    let GoalKind::Condition { conditions, .. } = &program.goals[0].kind else { panic!("{goal}") };
    let Formula::Compare(comparison, a, b) = program.terms[conditions[0]] else { panic!("{goal}") };
    let order = evaluate(&program, a, samples).partial_cmp(&evaluate(&program, b, samples))?;
    Some(if comparison == Comparison::Greater { order.is_gt() } else { order.is_le() })
}

#[test]
fn a_rectangle_is_open_and_a_circle_closed() {
    let rectangle =
        "type = 'rectangle', entities = ['a'], corner = { x = 1, y = 2 }, length_x = 3, length_y = 1";
    let points = [[2.0, 2.5], [1.0, 2.5], [4.0, 2.5], [2.0, 2.0], [2.0, 3.0], [9.0, f64::NAN]];
    let outside = Some(false);
    assert_eq!(
        points.map(|at| meets("", rectangle, &at)),
        [Some(true), outside, outside, outside, outside, None]
    );
    let circle = "type = 'circle', entities = ['a'], center = { x = 1, y = 2 }, radius = 5";
    assert_eq!([[4.0, 6.0], [4.0, 6.001]].map(|at| meets("", circle, &at)), [Some(true), outside]);
}

#[test]
fn a_pose_needs_every_axis_and_wraps_its_angles() {
    let pose = "type = 'pose', entity = 'a', position = { y = 1, z = 2 }, orientation = { yaw = 350 }, \
                deviation_pos = 0.5, deviation_ori = 20";
    let poses =
        [[1.5, 2.0, 10.0], [1.0, 2.6, 10.0], [1.0, 2.0, 10.5], [1.0, 2.0, -30.0], [9.0, 2.0, f64::NAN]];
    let expected = [Some(true), Some(false), Some(false), Some(true), None];
    assert_eq!(poses.map(|at| meets("angles = 'deg'", pose, &at)), expected);
}

#[test]
fn a_quaternion_of_any_length_gives_its_angles() {
    let entity = "orientation = ['qx', 'qy', 'qz', 'qw'], angles = 'deg'";
    for angles @ [roll, pitch, yaw] in [[10.0f64, -20.0, 130.0], [-170.0, 80.0, -5.0]] {
        let [(sr, cr), (sp, cp), (sy, cy)] = angles.map(|angle| (angle.to_radians() / 2.0).sin_cos());
        let unit = [
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        ];
        let target = format!("{{ roll = {roll}, pitch = {pitch}, yaw = {yaw} }}");
        let goal = format!("type = 'orientation', entity = 'a', deviation = 1e-9, orientation = {target}");
        for (scale, expected) in [(1.0, Some(true)), (-3.0, Some(true)), (0.0, None)] {
            assert_eq!(meets(entity, &goal, &unit.map(|part| part * scale)), expected);
        }
        assert_eq!(meets(entity, &goal, &[0.0, 0.0, 0.0, 1.0]), Some(false));
    }
}

#[test]
fn geometry_shares_terms_and_columns_with_formulas() {
    let program = compile(
        "entities.a.position = ['tx', 'a.ty']
         properties.p = 'G(hypot(a.position.x - 1, a.ty - 2) <= 3)'
         goals.g = { type = 'circle', entities = ['a'], center = { x = 1, y = 2 }, radius = 3 }",
    );
    let signals: Vec<_> =
        program.signals.iter().map(|signal| (&*signal.name, signal.fallback.as_deref())).collect();
    assert_eq!(signals, [("a.tx", Some("tx")), ("a.ty", None)]);
    assert_eq!(
        (program.terms.formulas().len(), program.map.tracks.len(), program.map.shapes.len()),
        (2, 1, 1)
    );
}
