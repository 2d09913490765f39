//! The quick ways are taken where they apply. The slow ways give the same values, so no comparison
//! with a definition can tell.

use super::*;
use crate::kernels::ranges::Range;
use crate::kernels::rows::Rows;
use crate::kernels::trailing::Trailing;
use crate::kernels::{Expression, Extreme, Intervals, Op, Term};
use crate::math::{Binary, Unary};
use crate::{AtEnd, Comparison};

fn range(low: f64, high: f64) -> Range {
    Range::new(low, high).unwrap()
}

/// Whether `given` reaches both ends, and less than 1e-9 beyond them.
fn is_tight(given: Option<Range>, (low, high): (f64, f64)) -> bool {
    let points = [low - 1e-9, low, high, high + 1e-9].map(|point| range(point, point));
    points.map(|point| given?.compare(Comparison::Less, point)) == [Some(false), None, None, Some(true)]
}

#[test]
fn the_range_of_a_function_is_no_wider_than_its_values() {
    for (function, x, expected) in [
        (Unary::Negate, range(-1.0, 3.0), (-3.0, 1.0)),
        (Unary::Abs, range(-4.0, 3.0), (0.0, 4.0)),
        (Unary::Sqrt, range(4.0, 9.0), (2.0, 3.0)),
        (Unary::ShortWayDegrees, range(370.0, 380.0), (10.0, 20.0)),
    ] {
        assert!(is_tight(x.unary(function), expected), "{function:?}");
    }
    for (function, other, expected) in [
        (Binary::Add, range(1.0, 2.0), (-5.0, -1.0)),
        (Binary::Subtract, range(1.0, 2.0), (-8.0, -4.0)),
        (Binary::Multiply, range(-1.0, 2.0), (-12.0, 6.0)),
        (Binary::Divide, range(2.0, 3.0), (-3.0, -1.0)),
        (Binary::Power, range(2.0, 2.0), (9.0, 36.0)),
        (Binary::Hypot, range(4.0, 8.0), (5.0, 10.0)),
    ] {
        assert!(is_tight(range(-6.0, -3.0).binary(function, other), expected), "{function:?}");
    }
}

#[test]
fn an_expression_of_columns_with_the_same_times_is_bounded_without_its_rows() {
    let mut expression = Expression::default();
    let (a, b) = (expression.push(Term::Input(0)), expression.push(Term::Input(1)));
    expression.push(Term::Binary(Binary::Add, a, b));
    let chunks = [[1.0, 3.0], [20.0, 10.0]].map(|values| {
        let mut chunk = Chunk::default();
        chunk.numbers = steps(vec![0, 5], values.into());
        chunk
    });
    let (inputs, mut rows) = (chunks.each_ref(), Rows::new(2));
    let table = rows.feed(Inputs::All(&inputs), Clock { now: 5, closed: true });
    assert_eq!(
        expression.bound(table, 0),
        Some(&[range(1.0, 3.0), range(10.0, 20.0), range(11.0, 23.0)][..])
    );
}

#[test]
fn a_window_of_whole_periods_stays_on_its_grid_unless_it_is_wide() {
    // Of a constant, the two stacks give one step, and the blocks one more for each whole window.
    let count = |samples: i64, width| {
        let grid = steps(Vec::from_iter((1..=samples).map(|n| 5 * n)), vec![Margin::TRUE; samples as usize]);
        let mut out = Steps::default();
        Trailing::new(Extreme::Min, Some(width)).step(grid.view(), &mut out);
        out.times.len()
    };
    assert_eq!([count(60, 20), count(60, 100), count(900, 1280)], [1 + 56, 1 + 40, 1 + 644]);
    assert_eq!([count(60, 21), count(60, 105), count(900, 1285)], [1; 3]);
}

#[test]
fn bounds_that_are_one_are_read_as_one() {
    let lower = Steps { through: 3, ..steps(vec![0], vec![Margin::TRUE]) };
    let mut chunk = Chunk::default();
    chunk.settled.lower = lower.clone();
    let (inputs, mut out) = ([chunk], Chunk::default());
    step(&mut *Op::Known(AtEnd::Unknown).kernel(), &inputs, Clock { now: 3, closed: false }, &mut out);
    let both = Intervals::default().exact(&out.settled).map(|both| (both.times, both.values, both.through));
    assert_eq!(both, Some((&[0][..], &[Margin::TRUE][..], 3)));
}
