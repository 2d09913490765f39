//! Signals that belong to a declared entity: its attributes, and where its pose comes from.

use std::collections::BTreeSet;

use tracegate_vocabulary::lists::{path, with_path};
use tracegate_vocabulary::math::Binary::{self, Add, Atan2, Divide, Hypot, Multiply, Subtract};

use super::MAX_NAME;
use super::checker::Checker;
use super::lists::canonical;
use crate::diagnostics::{Place, Problem, listed, quoted};
use crate::program::ValueId;

pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];
pub(crate) const ANGLES: [&str; 3] = ["roll", "pitch", "yaw"];

/// What a spec says about an entity's signals. Each list is empty unless it was given.
#[derive(Default)]
pub(crate) struct Frame {
    pub(crate) attributes: BTreeSet<String>,
    /// The columns of x, y and perhaps z.
    pub(crate) position: Vec<String>,
    /// The columns of three angles, or of a quaternion's x, y, z and w.
    pub(crate) orientation: Vec<String>,
    pub(crate) degrees: bool,
}

/// What a name below an entity stands for.
enum Part<'a> {
    Column(&'a str),
    /// One of [`ANGLES`], to be worked out from the quaternion.
    Angle(usize),
    /// The z of a position in the plane.
    Missing,
    Attribute,
}

impl Frame {
    fn part(&self, entity: &str, field: &str) -> Part<'_> {
        let index = |group: &str, names: [&str; 3]| {
            names.iter().position(|name| field.strip_prefix(group) == Some(name))
        };
        match (index("position.", AXES), index("orientation.", ANGLES)) {
            (Some(axis), _) if !self.position.is_empty() => {
                self.position.get(axis).map_or(Part::Missing, |column| Part::Column(column))
            }
            (_, Some(angle)) if self.orientation.len() == 3 => Part::Column(&self.orientation[angle]),
            (_, Some(angle)) if self.orientation.len() == 4 => Part::Angle(angle),
            _ => (self.position.iter().chain(&self.orientation))
                .find(|column| below(entity, column).unwrap_or_else(|| canonical(column)) == field)
                .map_or(Part::Attribute, |column| Part::Column(column)),
        }
    }

    fn has(&self, field: &str) -> bool {
        let field = path(field);
        let ends = field.match_indices(['.', '[']).map(|(end, _)| end).chain([field.len()]);
        self.attributes.is_empty() || ends.into_iter().any(|end| self.attributes.contains(&field[..end]))
    }
}

/// A column's name without its entity's, if it has that.
fn below(entity: &str, column: &str) -> Option<String> {
    let name = canonical(column);
    Some(with_path(&name, path(&name).strip_prefix(entity)?.strip_prefix('.')?))
}

/// The signal that an entity's mapped column is.
fn column_signal(entity: &str, column: &str) -> String {
    let field = below(entity, column).unwrap_or_else(|| canonical(column));
    with_path(&field, &format!("{entity}.{}", path(&field)))
}

impl<'a> Checker<'a> {
    /// The declared entity with the longest name that a signal is below, and the signal's name without it.
    fn owner<'n>(&self, name: &'n str) -> Option<(&'n str, String, &'a Frame)> {
        let (frames, plain) = (&self.scope.frames, path(name));
        let mut dots = plain.rmatch_indices('.').map(|(dot, _)| dot).filter(|&dot| dot <= MAX_NAME);
        let (dot, frame) = dots.find_map(|dot| Some((dot, frames.get(&plain[..dot])?)))?;
        Some((&plain[..dot], with_path(name, &plain[dot + 1..]), frame))
    }

    /// The name under which a signal is read, which differs if it is mapped from another column.
    pub(crate) fn source_name(&self, name: &str) -> String {
        let name = canonical(name);
        match self.owner(&name).map(|(entity, field, frame)| (entity, frame.part(entity, &field))) {
            Some((entity, Part::Column(column))) => column_signal(entity, column),
            _ => name,
        }
    }

    pub(super) fn entity_signal(&mut self, name: &str, place: &Place) -> Option<ValueId> {
        let Some((entity, field, frame)) = self.owner(name) else { return Some(self.signal(name, None)) };
        match frame.part(entity, &field) {
            Part::Column(column) => Some(self.column(entity, column)),
            Part::Angle(angle) => {
                let value = self.euler_angle(entity, frame, angle, place)?;
                self.program.value_names.insert(value, name.into());
                Some(value)
            }
            Part::Missing => {
                let help = "add a third column to the entity's `position`";
                self.diagnostics.fail(place, Problem::new(format!("{} has no z", quoted(entity)), help))
            }
            Part::Attribute if frame.has(&field) => Some(self.signal(name, None)),
            Part::Attribute => {
                let known = || frame.attributes.iter().map(String::as_str);
                let remedy = format!("the `attributes` of {} are {}", quoted(entity), listed(known()));
                let attribute = path(&field).split(['.', '[']).next().unwrap_or(&field);
                self.diagnostics.unknown(place, ("attribute", attribute), known(), &remedy);
                None
            }
        }
    }

    fn column(&mut self, entity: &str, column: &str) -> ValueId {
        let fallback = below(entity, column).is_none().then(|| canonical(column));
        self.signal(&column_signal(entity, column), fallback.as_deref())
    }

    /// Roll, pitch or yaw, turned about z, then y, then x. The quaternion may have any length, but
    /// one of zeros, as an unset message has, gives unknown.
    fn euler_angle(&mut self, entity: &str, frame: &Frame, angle: usize, place: &Place) -> Option<ValueId> {
        let [x, y, z, w] = [0, 1, 2, 3].map(|part| {
            let column = self.column(entity, &frame.orientation[part]);
            self.numeric(column, place)
        });
        let (x, y, z, w) = (x?, y?, z?, w?);
        // The sine and the cosine of the turn about `axis`, both scaled alike.
        let turn = |this: &mut Self, axis, other| {
            let sine = this.products(Add, [w, axis], [y, other]);
            let near = this.products(Add, [w, w], [other, other]);
            let far = this.products(Add, [y, y], [axis, axis]);
            (this.binary(Add, sine, sine), this.binary(Subtract, near, far), this.binary(Add, near, far))
        };
        let (sine, cosine, length) = if angle == 2 { turn(self, z, x) } else { turn(self, x, z) };
        let (sine, cosine) = if angle == 1 {
            let half = self.products(Subtract, [w, y], [x, z]);
            (self.binary(Add, half, half), self.binary(Hypot, sine, cosine))
        } else {
            (sine, cosine)
        };
        let (sine, cosine) = (self.binary(Divide, sine, length), self.binary(Divide, cosine, length));
        let radians = self.binary(Atan2, sine, cosine);
        if !frame.degrees {
            return Some(radians);
        }
        let scale = self.number(1f64.to_degrees());
        Some(self.binary(Multiply, radians, scale))
    }

    fn products(&mut self, join: Binary, a: [ValueId; 2], b: [ValueId; 2]) -> ValueId {
        let [a, b] = [a, b].map(|[left, right]| self.binary(Multiply, left, right));
        self.binary(join, a, b)
    }
}
