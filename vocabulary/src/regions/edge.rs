//! A straight piece of an outline.

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) from: [f64; 2],
    pub(super) to: [f64; 2],
    /// The square of its length.
    square: f64,
}

#[inline(always)]
pub(super) fn minus(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
pub(super) fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

impl Edge {
    pub(super) fn new(from: [f64; 2], to: [f64; 2]) -> Self {
        Self { from, to, square: dot(minus(to, from), minus(to, from)) }
    }

    /// Positive if the point is on its left. It is exactly 0 on an edge that runs along an axis.
    #[inline(always)]
    fn side(&self, point: [f64; 2]) -> f64 {
        let (along, off) = (minus(self.to, self.from), minus(point, self.from));
        along[0] * off[1] - along[1] * off[0]
    }

    /// The square of the distance to it.
    #[inline(always)]
    pub(super) fn square_to(&self, point: [f64; 2]) -> f64 {
        let (first, last, side) = (minus(point, self.from), minus(point, self.to), self.side(point));
        match dot(first, minus(self.to, self.from)) {
            ..=0.0 => dot(first, first),
            reach if reach >= self.square => dot(last, last),
            _ => side * side / self.square,
        }
    }

    /// From its nearest point to `point`.
    pub(super) fn way_to(&self, point: [f64; 2]) -> [f64; 2] {
        let (along, off) = (minus(self.to, self.from), minus(point, self.from));
        let share = if self.square > 0.0 { (dot(off, along) / self.square).clamp(0.0, 1.0) } else { 0.0 };
        minus(off, along.map(|it| it * share))
    }
}

/// The square of the distance to the nearest.
#[inline(always)]
pub(super) fn least<'a>(edges: impl IntoIterator<Item = &'a Edge>, point: [f64; 2]) -> f64 {
    let squares = edges.into_iter().map(|edge| edge.square_to(point));
    squares.fold(f64::INFINITY, |least, square| if square < least { square } else { least })
}

/// Whether a ray from the point along x crosses an odd number of them.
#[inline(always)]
pub(super) fn enclose<'a>(edges: impl IntoIterator<Item = &'a Edge>, point: [f64; 2]) -> bool {
    edges.into_iter().fold(false, |is_odd, edge| {
        let rises = edge.to[1] > point[1];
        is_odd ^ ((rises != (edge.from[1] > point[1])) & (rises == (edge.side(point) > 0.0)))
    })
}

#[inline(always)]
pub(super) fn signed(square: f64, is_inside: bool) -> f64 {
    if is_inside { 0.0 - square.sqrt() } else { square.sqrt() }
}
