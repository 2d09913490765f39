//! Lays latitudes and longitudes out flat, in metres.

/// WGS 84: the equator's radius, and the square of the eccentricity.
const RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY: f64 = 6.694_379_990_141_317e-3;

pub(super) fn is_place([latitude, longitude]: [f64; 2]) -> bool {
    latitude.abs() <= 90.0 && longitude.abs() <= 360.0
}

/// The plane that touches the Earth at one place.
///
/// A point is put in its direction from there, at its distance in a straight line. So no point on
/// the far side of the Earth can fall near the middle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    longitude: f64,
    /// The sine and the cosine of the latitude.
    tilt: (f64, f64),
    origin: [f64; 3],
}

/// From the Earth's centre, with x towards longitude 0 and z towards the north pole.
#[inline]
fn in_space(latitude: f64, longitude: f64) -> [f64; 3] {
    let ((sine, cosine), turn) = (libm::sincos(latitude.to_radians()), libm::sincos(longitude.to_radians()));
    let normal = RADIUS / (1.0 - ECCENTRICITY * sine * sine).sqrt();
    [normal * cosine * turn.1, normal * cosine * turn.0, normal * (1.0 - ECCENTRICITY) * sine]
}

impl Plane {
    pub(super) fn at([latitude, longitude]: [f64; 2]) -> Self {
        Self { longitude, tilt: libm::sincos(latitude.to_radians()), origin: in_space(latitude, 0.0) }
    }

    /// East and north.
    #[inline]
    pub(super) fn place(self, point: [f64; 2]) -> [f64; 2] {
        if !is_place(point) {
            return [f64::NAN; 2];
        }
        let [x, east, z] = in_space(point[0], point[1] - self.longitude);
        let (x, z) = (x - self.origin[0], z - self.origin[2]);
        let north = self.tilt.1 * z - self.tilt.0 * x;
        let (level, whole) = (east * east + north * north, x * x + east * east + z * z);
        let stretch = (whole / level).sqrt();
        if stretch.is_finite() { [east * stretch, north * stretch] } else { [whole.sqrt(), 0.0] }
    }
}
