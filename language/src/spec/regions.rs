//! The `[regions]` table.

use tracegate_vocabulary::regions::Region;

use super::field::{Field, Table};
use super::keys::REGION;
use crate::diagnostics::quoted;
use crate::formulas::Scope;
use crate::program::RegionId;

/// Puts every region in scope.
pub(super) fn declare(root: &Table<'_>, scope: &mut Scope) {
    for field in root.named("regions") {
        let region = read(&field).map(|region| {
            scope.outlines.push((field.name.clone(), region));
            RegionId(scope.outlines.len() - 1)
        });
        scope.regions.insert(field.name, region);
    }
}

fn read(field: &Field<'_>) -> Option<Region> {
    let table = field.table(&[REGION])?;
    let (list, region) = match (table.get("polygon"), table.get("path")) {
        (Some(corners), None) => (corners, Region::polygon(&corners.each(point)?)),
        (None, Some(points)) => (points, Region::path(&points.each(point)?)),
        _ => {
            return table.fail(format!("{} needs one of the keys `polygon` and `path`", quoted(&field.path)));
        }
    };
    let region = if table.flag("geo") { region.and_then(Region::geo) } else { region };
    region.map_or_else(|error| list.fail(format!("{}: {error}", quoted(&list.path))), Some)
}

fn point(field: Field<'_>) -> Option<[f64; 2]> {
    let numbers = field.length().and_then(|_| field.each(|number| number.number()));
    let pair = numbers.and_then(|numbers| numbers.try_into().ok());
    pair.or_else(|| field.refuse("must be a pair of numbers: [x, y], or with `geo` [latitude, longitude]"))
}
