//! Areas and targets as formulas.
//!
//! Each is one comparison over `min` or `max`, and not several joined by `&&`, so that it is unknown
//! while any coordinate is. A difference of floats has the sign of their order, so nothing is lost.

use foldhash::HashSet;
use tracegate_vocabulary::Comparison::{self, AtMost, Greater};
use tracegate_vocabulary::math::Binary::{self, Add, Hypot, Max, Min, Subtract};
use tracegate_vocabulary::math::Unary;

use super::field::{Field, Table};
use super::goals::Goals;
use super::keys::{FACING, GoalType, Key, PLANE, POINT};
use crate::diagnostics::{Place, listed, quoted};
use crate::formulas::{ANGLES, AXES};
use crate::program::{Formula, FormulaId, Quantity, Rule, Shape, Track, Value, ValueId};

/// A condition for each entity, and what to draw.
type Area = (Vec<FormulaId>, Option<Shape>);

/// An entity, and where the goal names it.
type Named = (String, Place);

/// The axes or angles that are given.
type Target = [Option<Quantity>; 3];

impl Goals<'_, '_> {
    pub(super) fn rectangle(&mut self, table: &Table<'_>, entities: &mut Vec<String>) -> Option<Area> {
        let named = self.entities(table);
        let corner = self.in_plane(table, "corner");
        let [width, height] = ["length_x", "length_y"].map(|key| self.size(table, key));
        let (corner, lengths) = (corner?, [width?, height?]);
        let conditions = self.for_each(named?, entities, |this, at| {
            let margins = [0, 1].map(|axis| {
                let [low, length] = [corner[axis], lengths[axis]].map(|number| this.constant(number));
                let high = this.checker.binary(Add, low, length);
                let sides = [
                    this.checker.binary(Subtract, at[axis], low),
                    this.checker.binary(Subtract, high, at[axis]),
                ];
                this.checker.binary(Min, sides[0], sides[1])
            });
            let margin = this.checker.binary(Min, margins[0], margins[1]);
            this.compare(margin, Greater, Quantity::Fixed(0.0))
        })?;
        Some((conditions, Some(Shape::Rectangle { corner, lengths })))
    }

    pub(super) fn circle(&mut self, table: &Table<'_>, entities: &mut Vec<String>) -> Option<Area> {
        let (named, center) = (self.entities(table), self.in_plane(table, "center"));
        let (radius, center) = (self.size(table, "radius")?, center?);
        let middle = center.map(|number| self.constant(number));
        let conditions = self.for_each(named?, entities, |this, at| this.within(at, middle, radius))?;
        Some((conditions, Some(Shape::Circle { center, radius })))
    }

    pub(super) fn moving_circle(&mut self, table: &Table<'_>, entities: &mut Vec<String>) -> Option<Area> {
        let (named, radius) = (self.entities(table), self.size(table, "radius"));
        let follow = self.one_entity(table, "follow")?;
        let (middle, mut named, radius) = (self.track(&follow)?, named?, radius?);
        named.retain(|(entity, _)| *entity != follow.0);
        if named.is_empty() {
            return table.get("entities")?.refuse("needs an entity besides the one that is followed");
        }
        let conditions = self.for_each(named, entities, |this, at| this.within(at, middle, radius))?;
        Some((conditions, None))
    }

    pub(super) fn region(&mut self, table: &Table<'_>, entities: &mut Vec<String>) -> Option<Area> {
        let (named, field) = (self.entities(table), table.require("region")?);
        // A negative distance asks for a margin inside a polygon.
        let within =
            table.get("within").map_or(Some(Quantity::Fixed(0.0)), |it| self.quantity(it, Rule::Finite));
        let (region, within) = (self.checker.region(field.text()?, &field.place())?, within?);
        if matches!(within, Quantity::Fixed(..=0.0)) && !self.checker.program.regions[region.0].1.is_polygon()
        {
            return field.refuse("is a path, which has no width; give the goal a `within` above 0");
        }
        let conditions = self.for_each(named?, entities, |this, [x, y]| {
            let distance = this.checker.value(Value::Distance(region, x, y));
            this.compare(distance, AtMost, within)
        })?;
        Some((conditions, Some(Shape::Region(region))))
    }

    /// A `position`, an `orientation` or a `pose`.
    pub(super) fn pose(
        &mut self,
        of: GoalType,
        table: &Table<'_>,
        entities: &mut Vec<String>,
    ) -> Option<Area> {
        let entity = self.one_entity(table, "entity");
        let keys = if of == GoalType::Pose { ["deviation_pos", "deviation_ori"] } else { ["deviation"; 2] };
        let mut part = |key, axes, deviation| {
            let deviation = self.deviation(table, deviation);
            Some((self.target(table.require(key)?, axes)?, deviation))
        };
        let position = (of != GoalType::Orientation).then(|| part("position", POINT, keys[0]));
        let orientation = (of != GoalType::Position).then(|| part("orientation", FACING, keys[1]));
        let (entity, mut errors, mut shape) = (entity?, Vec::new(), None);
        if let Some(position) = position {
            let (target, deviation) = position?;
            errors.push((self.distance(&entity, target)?, deviation));
            shape = Some(targets(&[target], deviation));
        }
        if let Some(orientation) = orientation {
            let (target, deviation) = orientation?;
            errors.push((self.turn(&entity, target)?, deviation));
        }
        let condition = if let [(error, deviation)] = errors[..] {
            self.compare(error, AtMost, deviation)
        } else {
            let excesses = errors.into_iter().map(|(error, deviation)| self.less(error, deviation)).collect();
            let excess = self.join(Max, excesses);
            self.compare(excess, AtMost, Quantity::Fixed(0.0))
        };
        entities.push(entity.0);
        Some((vec![condition], shape))
    }

    pub(super) fn waypoints(
        &mut self,
        table: &Table<'_>,
        entities: &mut Vec<String>,
    ) -> Option<(Vec<FormulaId>, Shape)> {
        let (entity, deviation) = (self.one_entity(table, "entity"), self.deviation(table, "deviation"));
        let points = table.require("waypoints")?.one_or_more(|point| self.target(&point, POINT))?;
        let (entity, mut conditions) = (entity?, Vec::new());
        for &point in &points {
            let distance = self.distance(&entity, point)?;
            conditions.push(self.compare(distance, AtMost, deviation));
        }
        entities.push(entity.0);
        Some((conditions, targets(&points, deviation)))
    }

    fn one_entity(&self, table: &Table<'_>, key: &str) -> Option<Named> {
        let field = table.require(key)?;
        Some((self.entity(field)?, field.place()))
    }

    fn entities(&self, table: &Table<'_>) -> Option<Vec<Named>> {
        let mut seen = HashSet::default();
        table.require("entities")?.one_or_more(|field| match self.entity(&field)? {
            name if seen.insert(name.clone()) => Some((name, field.place())),
            name => field.fail(format!("the entity {} is listed twice", quoted(&name))),
        })
    }

    fn size(&mut self, table: &Table<'_>, key: &str) -> Option<Quantity> {
        self.quantity(table.require(key)?, Rule::NotNegative)
    }

    fn deviation(&mut self, table: &Table<'_>, key: &str) -> Quantity {
        table
            .get(key)
            .and_then(|field| self.quantity(field, Rule::NotNegative))
            .unwrap_or(Quantity::Fixed(0.0))
    }

    fn in_plane(&mut self, table: &Table<'_>, key: &str) -> Option<[Quantity; 2]> {
        let point = table.require(key)?.table(&[PLANE])?;
        let [x, y] = ["x", "y"].map(|axis| self.quantity(point.require(axis)?, Rule::Finite));
        Some([x?, y?])
    }

    fn target(&mut self, field: &Field<'_>, axes: &[Key]) -> Option<Target> {
        let table = field.table(&[axes])?;
        let given = [0, 1, 2].map(|axis| table.get(axes[axis].name));
        if given.iter().all(Option::is_none) {
            return field.refuse(&format!("needs one of {}", listed(axes.iter().map(|axis| axis.name))));
        }
        let target = given.map(|field| self.quantity(field?, Rule::Finite));
        target.iter().any(Option::is_some).then_some(target)
    }

    fn coordinate(&mut self, (entity, place): &Named, group: &str, axis: &str) -> Option<ValueId> {
        let value = self.checker.named_value(&format!("{entity}.{group}.{axis}"), place)?;
        self.checker.numeric(value, place)
    }

    /// An entity's x and y, which the map then shows.
    fn track(&mut self, entity: &Named) -> Option<[ValueId; 2]> {
        let (x, y) = (self.coordinate(entity, "position", "x")?, self.coordinate(entity, "position", "y")?);
        if self.tracked.insert(entity.0.clone()) {
            self.checker.program.map.tracks.push(Track { entity: entity.0.clone(), x, y });
        }
        Some([x, y])
    }

    fn for_each(
        &mut self,
        named: Vec<Named>,
        entities: &mut Vec<String>,
        condition: impl Fn(&mut Self, [ValueId; 2]) -> FormulaId,
    ) -> Option<Vec<FormulaId>> {
        entities.extend(named.iter().map(|(name, _)| name.clone()));
        named.iter().map(|entity| self.track(entity).map(|at| condition(self, at))).collect()
    }

    fn within(&mut self, at: [ValueId; 2], middle: [ValueId; 2], radius: Quantity) -> FormulaId {
        let [dx, dy] = [0, 1].map(|axis| self.checker.binary(Subtract, at[axis], middle[axis]));
        let distance = self.checker.binary(Hypot, dx, dy);
        self.compare(distance, AtMost, radius)
    }

    /// How far the entity is off along its worst axis.
    fn distance(&mut self, entity: &Named, target: Target) -> Option<ValueId> {
        if let [Some(_), Some(_), _] = target {
            self.track(entity)?;
        }
        self.worst(entity, ("position", AXES), target, Unary::Abs)
    }

    /// How far the entity is off in its worst angle.
    fn turn(&mut self, entity: &Named, target: Target) -> Option<ValueId> {
        let degrees = self.checker.scope.frames.get(&entity.0).is_some_and(|frame| frame.degrees);
        let size = if degrees { Unary::ShortWayDegrees } else { Unary::ShortWay };
        self.worst(entity, ("orientation", ANGLES), target, size)
    }

    fn worst(
        &mut self,
        entity: &Named,
        (group, axes): (&str, [&str; 3]),
        target: Target,
        size: Unary,
    ) -> Option<ValueId> {
        let mut errors = Vec::new();
        for (axis, wanted) in axes.into_iter().zip(target).filter_map(|(axis, wanted)| Some((axis, wanted?)))
        {
            let actual = self.coordinate(entity, group, axis)?;
            let error = self.less(actual, wanted);
            errors.push(self.checker.unary(size, error));
        }
        Some(self.join(Max, errors))
    }

    fn less(&mut self, value: ValueId, amount: Quantity) -> ValueId {
        let amount = self.constant(amount);
        self.checker.binary(Subtract, value, amount)
    }

    fn join(&mut self, function: Binary, values: Vec<ValueId>) -> ValueId {
        values.into_iter().reduce(|a, b| self.checker.binary(function, a, b)).expect("a target names an axis")
    }

    fn compare(&mut self, value: ValueId, comparison: Comparison, limit: Quantity) -> FormulaId {
        let limit = self.constant(limit);
        self.checker.formula(Formula::Compare(comparison, value, limit))
    }
}

fn targets(points: &[Target], deviation: Quantity) -> Shape {
    Shape::Targets { points: points.iter().filter_map(|&[x, y, _]| Some([x?, y?])).collect(), deviation }
}
