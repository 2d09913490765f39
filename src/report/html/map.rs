//! Paths from above, with regions and a scenario's areas and waypoints.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;

use tracegate_operators::goals::State;
use tracegate_operators::kernels::Steps;

use super::figure::{self, Scale, axis, legend, line_key, panel};
use super::scenario::colour;
use crate::program::{GoalId, Program, Quantity, RegionId, Scenario, Shape};
use crate::words::markup;
use crate::{GoalResult, ScenarioResult};

pub(super) const MOST_TRACKS: usize = 6;
const MOST_AREAS: usize = 200;
/// A path is cut into this many stretches of time.
const STRETCHES: i64 = 500;

type Visit = (i64, [f64; 2]);

/// Of each stretch, the farthest visit in each direction.
pub(super) struct Path {
    stretch: i64,
    /// For x and y: the steps that wait for the other, how far it is known, and its latest value.
    waiting: [VecDeque<(i64, f64)>; 2],
    through: [i64; 2],
    position: [f64; 2],
    extremes: Vec<[Visit; 4]>,
}

impl Path {
    pub(super) fn new(last: i64) -> Self {
        let stretch = last / STRETCHES + 1;
        Self {
            stretch,
            waiting: Default::default(),
            through: [-1; 2],
            position: [f64::NAN; 2],
            extremes: Vec::new(),
        }
    }

    /// Takes the next piece of x (0) or y (1).
    pub(super) fn step(&mut self, axis: usize, steps: &Steps<f64>) {
        self.waiting[axis].extend(steps.times.iter().copied().zip(steps.values.iter().copied()));
        self.through[axis] = steps.through;
        while let Some(time) = self.waiting.iter().filter_map(|it| Some(it.front()?.0)).min()
            && self.through.iter().all(|&through| through >= time)
        {
            for (waiting, position) in self.waiting.iter_mut().zip(&mut self.position) {
                *position = waiting.pop_front_if(|step| step.0 == time).map_or(*position, |step| step.1);
            }
            let ([x, y], visit) = (self.position, (time, self.position));
            match self.extremes.last_mut() {
                _ if !(x.is_finite() && y.is_finite()) => {}
                Some(kept) if kept[0].0 / self.stretch == time / self.stretch => {
                    let farther = [x < kept[0].1[0], x > kept[1].1[0], y < kept[2].1[1], y > kept[3].1[1]];
                    kept.iter_mut()
                        .zip(farther)
                        .filter(|(_, farther)| *farther)
                        .for_each(|(kept, _)| *kept = visit);
                }
                _ => self.extremes.push([visit; 4]),
            }
        }
    }

    fn points(&self) -> Vec<[f64; 2]> {
        self.extremes.iter().flatten().copied().collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

struct Area {
    label: String,
    colour: State,
    center: [f64; 2],
    /// How far it reaches from its center.
    reach: [f64; 2],
    is_round: bool,
}

/// What is drawn beside the paths.
#[derive(Default)]
struct Places {
    areas: Vec<Area>,
    regions: Vec<(RegionId, State)>,
}

fn areas(program: &Program, id: GoalId, result: &GoalResult, is_wanted: bool, found: &mut Places) {
    let point = program.point();
    let pair = |pair: &[Quantity; 2]| pair.map(|it| it.at(&point));
    let (name, whole) = (&result.name, colour(result, is_wanted));
    let mut add = |label, colour, center, reach, is_round| {
        found.areas.push(Area { label, colour, center, reach, is_round })
    };
    for (_, shape) in program.map.shapes.iter().filter(|(goal, _)| *goal == id) {
        match shape {
            Shape::Rectangle { corner, lengths } => {
                let ([x, y], [across, up]) = (pair(corner), pair(lengths).map(|it| it / 2.0));
                add(name.clone(), whole, [x + across, y + up], [across, up], false);
            }
            Shape::Circle { center, radius } => {
                add(name.clone(), whole, pair(center), [radius.at(&point); 2], true)
            }
            Shape::Region(region) => found.regions.push((*region, whole)),
            Shape::Targets { points, deviation } => {
                for (index, target) in points.iter().enumerate() {
                    let label = if points.len() > 1 { format!("{name} {}", index + 1) } else { name.clone() };
                    let colour =
                        if is_wanted && index < result.reached.len() { State::Completed } else { whole };
                    add(label, colour, pair(target), [deviation.at(&point); 2], false);
                }
            }
        }
    }
    for (&child, result) in program.goals[id.0].kind.children().iter().zip(&result.children) {
        areas(program, child, result, is_wanted, found);
    }
}

/// Nothing, unless the scenario has a place in it.
pub(super) fn draw(
    program: &Program,
    scenario: &Scenario,
    result: &ScenarioResult,
    paths: &[Path],
) -> String {
    let mut found = Places::default();
    let ids = scenario
        .goals
        .iter()
        .chain(&scenario.anti_goals)
        .map(|&(id, _)| id)
        .chain(scenario.fatal_goals.iter().copied());
    let results = result.goals.iter().chain(&result.anti_goals).chain(&result.fatal_goals);
    for (index, (id, goal)) in ids.zip(results).enumerate() {
        areas(program, id, goal, index < result.goals.len(), &mut found);
    }
    let names = program.map.tracks.iter().map(|track| track.entity.clone());
    plot(program, found, names.zip(paths).collect())
}

/// A path, by its name, with the regions that a property measures it against.
pub(super) fn with_regions(program: &Program, regions: &[RegionId], name: String, path: &Path) -> String {
    let regions = regions.iter().map(|&region| (region, State::Idle)).collect();
    plot(program, Places { areas: Vec::new(), regions }, vec![(name, path)])
}

fn plot(
    program: &Program,
    Places { areas: mut found, mut regions }: Places,
    tracks: Vec<(String, &Path)>,
) -> String {
    found.truncate(MOST_AREAS);
    regions.truncate(MOST_AREAS);
    // Latitudes and longitudes are drawn in metres, on the plane of the first region that has them.
    let plane = regions.iter().map(|(id, _)| &program.regions[id.0].1).find(|region| region.is_geo());
    let place = |[x, y]: [f64; 2]| plane.map_or([x, y], |plane| plane.place(x, y));
    found.retain(|_| plane.is_none());
    let outlines = Vec::from_iter(regions.iter().map(|&(id, colour)| {
        let (name, region) = &program.regions[id.0];
        (name, colour, region.is_polygon(), Vec::from_iter(region.points().iter().copied().map(place)))
    }));
    // Seen from above, waypoints at two heights are one area.
    found.dedup_by(|next, area| {
        let same = (next.center, next.reach, next.colour) == (area.center, area.reach, area.colour);
        area.label.extend(same.then(|| format!(", {}", next.label)));
        same
    });
    let points =
        |path: &Path| Vec::from_iter(path.points().into_iter().map(place).filter(|it| !it[0].is_nan()));
    let paths = Vec::from_iter(tracks.iter().map(|(_, path)| points(path)));
    if paths.iter().all(Vec::is_empty) {
        return String::new();
    }
    let [x, y] = [0, 1].map(|axis| {
        let edges =
            found.iter().flat_map(|it| [-1.0, 1.0].map(|side| it.center[axis] + side * it.reach[axis]));
        Scale::around(
            paths
                .iter()
                .chain(outlines.iter().map(|it| &it.3))
                .flatten()
                .map(|point| point[axis])
                .chain(edges),
        )
    });
    let size = (x.1 - x.0).max(y.1 - y.0);
    let [x, y] =
        [x, y].map(|it| it.0.midpoint(it.1)).map(|middle| Scale(middle - size / 2.0, middle + size / 2.0));

    let (mut content, mut tags, mut keys) = (String::new(), String::new(), Vec::new());
    for Area { label, colour, center, reach, is_round } in found {
        let [across, up] = reach.map(|it| (it / size * 100.0).max(0.6));
        let (left, top) = (x.at(center[0]) - across, 100.0 - y.at(center[1]) - up);
        let (width, height, corner) = (2.0 * across, 2.0 * up, if is_round { across } else { 0.0 });
        let _ = write!(
            content,
            r#"<rect class="area {colour}" x="{left:.2}%" y="{top:.2}%" width="{width:.2}%" height="{height:.2}%" rx="{corner:.2}%"/>"#
        );
        let _ = write!(
            tags,
            r#"<text class="tag" x="{:.1}%" y="{top:.1}%" dy="-4" text-anchor="middle">{}</text>"#,
            left + across,
            markup(&label)
        );
    }
    for (name, colour, is_polygon, points) in &outlines {
        let mut stops = Vec::from_iter(points.iter().map(|it| Scale::point(x.at(it[0]), y.at(it[1]))));
        stops.dedup();
        let (class, end) = if *is_polygon { ("area", "z") } else { ("route", "") };
        content += &figure::shape(&format!("{class} {colour}"), &format!("M{}{end}", stops.join("L")));
        let top = points.iter().max_by(|a, b| a[1].total_cmp(&b[1])).expect("a region has points");
        let (left, top, name) = (x.at(top[0]), 100.0 - y.at(top[1]), markup(name));
        let _ = write!(
            tags,
            r#"<text class="tag" x="{left:.1}%" y="{top:.1}%" dy="-4" text-anchor="middle">{name}</text>"#
        );
    }
    for (series, (points, (name, _))) in paths.iter().zip(&tracks).enumerate() {
        let Some(first) = points.first() else { continue };
        let mut stops: Vec<_> = points.iter().map(|it| Scale::point(x.at(it[0]), y.at(it[1]))).collect();
        stops.dedup();
        content += &figure::line(series, &format!("M{}", stops.join("L")));
        let _ = write!(
            content,
            r#"<circle class="point" r="4" cx="{:.1}%" cy="{:.1}%"/>"#,
            x.at(first[0]),
            100.0 - y.at(first[1])
        );
        keys.push(line_key(&format!("series{}", series % 3), &markup(name)));
    }
    keys.push((r#"<circle class="point" r="4" cx="11" cy="6"/>"#.into(), "start".into()));
    let [across, up] = if plane.is_some() {
        ["east (m)", "north (m)"]
    } else {
        ["x (in the trace's units)", "y (in the trace's units)"]
    };
    let plot = panel(up, "aspect-ratio:1", &y.ticks(6), &(content + &tags));
    format!(
        r#"<h4>Map</h4><figure class="square">{plot}{}</figure>{}"#,
        axis(&x.ticks(6), across),
        legend(&keys)
    )
}
