use super::*;

/// A number from 0 to 1.
fn draw(seed: &mut u64) -> f64 {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*seed >> 11) as f64 / (1u64 << 53) as f64
}

#[test]
fn the_index_changes_no_distance() {
    let seed = &mut 1;
    for (corners, roughness, offset) in [(9, 0.0, 0.0), (200, 0.0, 5e6), (150, 0.9, 0.0), (40, 5.0, -3.0)] {
        let corner = |at: usize| {
            let (turn, radius) =
                (at as f64 / corners as f64 * std::f64::consts::TAU, 1.0 - roughness * draw(seed));
            [turn.cos(), turn.sin()].map(|it| offset + (it * radius * 64.0).round() / 8.0)
        };
        let points = Vec::from_iter((0..corners).map(corner));
        for region in [Region::polygon(&points).unwrap(), Region::path(&points).unwrap()] {
            let anywhere = (0..3000).map(|at| {
                let spread = [0.1, 20.0, 20.0, 3000.0][at % 4];
                [(); 2]
                    .map(|()| offset + (draw(seed) - 0.5) * spread)
                    .map(|it| if at % 3 == 0 { it.round() } else { it })
            });
            // Cells are divided where points come again and again.
            let all = Vec::from_iter(anywhere.chain(points.clone()));
            for &[x, y] in all.iter().step_by(7).cycle().take(100_000) {
                region.distance(x, y);
            }
            for [x, y] in all {
                assert_eq!(
                    region.distance(x, y),
                    region.plain_distance(x, y),
                    "{corners} corners, at {x}, {y}"
                );
            }
        }
    }
}

#[test]
fn the_edge_is_at_zero_and_the_unknown_spreads() {
    let yard = Region::polygon(&[[0.1, 0.1], [0.7, 0.1], [0.7, 0.9], [0.1, 0.9]]).unwrap();
    assert_eq!([yard.distance(0.3, 0.1), yard.distance(0.7, 0.3), yard.distance(0.1, 0.9)], [0.0; 3]);
    assert_eq!(yard.distance(f64::INFINITY, 0.5), f64::INFINITY);
    assert!(yard.distance(f64::NAN, f64::INFINITY).is_nan());
}

#[test]
fn no_place_on_the_far_side_of_the_earth_is_inside() {
    let fence = Region::polygon(&[[-0.01, 179.99], [-0.01, -179.99], [0.01, -179.99], [0.01, 179.99]]);
    let fence = fence.and_then(Region::geo).unwrap();
    // A hundredth of a degree of latitude at the equator is 1,105.74 m.
    assert!((fence.distance(0.0, 180.0) + 1105.74).abs() < 0.01, "{}", fence.distance(0.0, 180.0));
    assert!([(0.0, 0.0), (0.01, -0.01)].iter().all(|&(lat, lon)| fence.distance(lat, lon) > 1e7));
    assert!(fence.distance(474_962_000.0, 87_326_000.0).is_nan());
}

#[test]
fn too_few_points_are_refused() {
    let refusal = |region: Result<Region, RegionError>| region.unwrap_err().to_string();
    assert!(refusal(Region::polygon(&[[0.0, 0.0], [1.0, 1.0], [0.0, 0.0]])).contains("three different"));
    assert!(refusal(Region::path(&[])).contains("two points"));
    assert!(refusal(Region::path(&[[0.0, 0.0], [100.0, 0.0]]).and_then(Region::geo)).contains("point 2"));
}
