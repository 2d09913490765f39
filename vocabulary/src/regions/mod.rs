//! Polygons and paths, and the distance to them.

mod earth;
mod edge;
mod index;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use earth::Plane;
use edge::Edge;
use index::Index;

/// The most points in a region.
const MAX_POINTS: usize = 100_000;
/// With no more edges than this, trying each is quicker than looking any up.
const FEW_EDGES: usize = 8;
/// The squares of larger coordinates could overflow.
const LARGEST: f64 = 1e50;

/// A polygon or a path. A clone shares its points.
///
/// ```
/// use tracegate_vocabulary::regions::Region;
///
/// let yard = Region::polygon(&[[0.0, 0.0], [4.0, 0.0], [4.0, 4.0], [0.0, 4.0]])?;
/// assert_eq!([yard.distance(1.0, 2.0), yard.distance(7.0, 8.0)], [-1.0, 5.0]);
/// # Ok::<(), tracegate_vocabulary::regions::RegionError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Region(Arc<Outline>);

#[derive(Debug)]
struct Outline {
    /// As they were given.
    points: Vec<[f64; 2]>,
    is_closed: bool,
    /// What latitudes and longitudes are laid out on.
    plane: Option<Plane>,
    edges: Vec<Edge>,
    index: OnceLock<Index>,
}

/// Points that make no region.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RegionError(String);

impl Region {
    /// The area within these corners, by the even-odd rule. The last is joined to the first.
    ///
    /// # Errors
    /// If there are fewer than three different corners or more than 100,000, or one is not finite.
    pub fn polygon(corners: &[[f64; 2]]) -> Result<Self, RegionError> {
        Self::new(corners, true, None)
    }

    /// The straight lines from each point to the next.
    ///
    /// # Errors
    /// If there are fewer than two points or more than 100,000, or one is not finite.
    pub fn path(points: &[[f64; 2]]) -> Result<Self, RegionError> {
        Self::new(points, false, None)
    }

    /// The same region, with points that are latitude and longitude in degrees. Distances are then
    /// metres on WGS 84.
    ///
    /// # Errors
    /// If a point is no such pair.
    pub fn geo(self) -> Result<Self, RegionError> {
        let Outline { points, is_closed, .. } = &*self.0;
        match points.iter().position(|&point| !earth::is_place(point)) {
            Some(at) => Err(RegionError(format!(
                "point {} is no place on Earth; write [latitude, longitude], in degrees",
                at + 1
            ))),
            None => Self::new(points, *is_closed, Some(Plane::at(points[0]))),
        }
    }

    fn new(points: &[[f64; 2]], is_closed: bool, plane: Option<Plane>) -> Result<Self, RegionError> {
        let other = points.iter().find(|&point| *point != points[0]);
        let has_three = points.iter().any(|point| *point != points[0] && Some(point) != other);
        let problem = match points.iter().position(|point| !point.iter().all(|it| it.abs() <= LARGEST)) {
            _ if points.len() > MAX_POINTS => format!("it has more than the limit of {MAX_POINTS} points"),
            Some(at) => format!("point {} is not finite, or is beyond {LARGEST:e}", at + 1),
            _ if is_closed && !has_three => {
                "a polygon needs three different corners; for a line, make it a `path`".into()
            }
            _ if points.len() < 2 => "a path needs two points; for one, use `hypot` or a circle".into(),
            _ => {
                let flat = Vec::from_iter(points.iter().map(|&it| plane.map_or(it, |plane| plane.place(it))));
                let ends = flat[1..].iter().chain(flat.first().filter(|_| is_closed));
                let edges = flat.iter().zip(ends).map(|(&from, &to)| Edge::new(from, to)).collect();
                let (points, index) = (points.to_vec(), OnceLock::new());
                return Ok(Self(Arc::new(Outline { points, is_closed, plane, edges, index })));
            }
        };
        Err(RegionError(problem))
    }

    /// The distance to a path, or to a polygon's edge and negative inside it. It is NaN if a
    /// coordinate is, or if they are no latitude and longitude where those are wanted.
    #[inline]
    pub fn distance(&self, x: f64, y: f64) -> f64 {
        let (Outline { edges, is_closed, index, .. }, point) = (&*self.0, self.place(x, y));
        let index = (edges.len() > FEW_EDGES).then(|| index.get_or_init(|| Index::new(edges, *is_closed)));
        index.and_then(|index| index.distance(point)).unwrap_or_else(|| self.by_every_edge(point))
    }

    /// The same, with no index.
    #[doc(hidden)]
    pub fn plain_distance(&self, x: f64, y: f64) -> f64 {
        self.by_every_edge(self.place(x, y))
    }

    #[inline]
    fn by_every_edge(&self, point: [f64; 2]) -> f64 {
        let Outline { edges, is_closed, .. } = &*self.0;
        match point.iter().all(|it| it.abs() <= LARGEST) {
            true => edge::signed(edge::least(edges, point), *is_closed && edge::enclose(edges, point)),
            false => crate::math::Binary::Hypot.apply(point[0], point[1]),
        }
    }

    /// Where a point lies on a map of it: in metres east and north, if it is on the Earth.
    #[doc(hidden)]
    #[inline]
    pub fn place(&self, x: f64, y: f64) -> [f64; 2] {
        self.0.plane.map_or([x, y], |plane| plane.place([x, y]))
    }

    #[doc(hidden)]
    pub fn points(&self) -> &[[f64; 2]] {
        &self.0.points
    }

    #[doc(hidden)]
    pub fn is_polygon(&self) -> bool {
        self.0.is_closed
    }

    #[doc(hidden)]
    pub fn is_geo(&self) -> bool {
        self.0.plane.is_some()
    }
}
