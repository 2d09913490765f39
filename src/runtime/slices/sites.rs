//! Both sides of a [`Site`]: summing it up in a slice, and reading that in the trace.

use std::borrow::Cow;

use tracegate_operators::Window;
use tracegate_operators::dataflow::{Part, Round};
use tracegate_operators::kernels::{Chunk, Interval, NEVER, Patch, Peak, Splice, Violations};

use crate::plan::{Plan, Site, Witness};
use crate::runtime::kernels::{Outputs, last};
use crate::runtime::properties::LISTED;
use crate::runtime::{Graph, Output};

/// What one site has found in the interior of a slice.
#[derive(Clone, Debug, Default)]
pub(in crate::runtime) struct Summary {
    /// By lane.
    pub(super) patches: Vec<[Patch; 2]>,
    pub(super) unlisted: u64,
    /// The instants from which an explanation may start.
    pub(super) peaks: Vec<i64>,
}

fn interior(round: &Round) -> (i64, i64) {
    round.interior.expect("only slices are summed up")
}

/// Gives the summary of the site at position `index` when a slice closes. All but a fold have one lane.
pub(super) fn summarise<'scope>(graph: &Graph<'scope, u64>, index: usize, site: Site) -> Outputs<'scope> {
    let begin = move |round: &Round| {
        let (from, to) = interior(round);
        // With one more than are shown, the trace's list is full even if the first joins an earlier one.
        let violations = Violations::new(Window::of_nanos(from, Some(to)), LISTED + 1);
        let peaks = match site {
            Site::Peak(_, extreme) | Site::Premise(_, extreme) => vec![Peak::new(extreme); 2],
            Site::Fold(_) | Site::Violations(_) => Vec::new(),
        };
        (violations, peaks)
    };
    last("Summary", vec![graph.stream(site.node())], begin, move |(violations, peaks), parts, out| {
        let (Part { round, lanes }, mut summary) = (&parts[0], Summary::default());
        let ((from, to), bounds) = (interior(round), &lanes[0].settled);
        match &mut peaks[..] {
            [lower, upper] if !bounds.is_split() && lower == upper => {
                lower.step(bounds.lower(), from, to);
                upper.clone_from(lower);
            }
            [lower, upper] => {
                lower.step(bounds.lower(), from, to);
                upper.step(bounds.upper(), from, to);
            }
            _ if matches!(site, Site::Violations(_)) => {
                violations.step(bounds.upper(), NEVER, round.clock.now)
            }
            _ => {}
        }
        match site {
            _ if !round.clock.closed => return,
            Site::Fold(_) => {
                let values = lanes.iter().map(|chunk| chunk.settled.at(0, Interval::UNKNOWN));
                summary.patches =
                    values.map(|it| [it.lower, it.upper].map(|it| Patch::constant(from, to, it))).collect();
            }
            Site::Violations(_) => {
                let (patch, unlisted) = violations.patch(from, to);
                (summary.patches, summary.unlisted) = (vec![[patch.clone(), patch]], unlisted);
            }
            Site::Peak(..) | Site::Premise(..) => {
                summary.patches = vec![[0, 1].map(|bound| peaks[bound].patch(from, to))];
                summary
                    .peaks
                    .extend(peaks.iter().filter(|_| matches!(site, Site::Peak(..))).filter_map(|it| it.time));
            }
        }
        out.push((round.key, Output::Summary(index, summary)));
    })
}

/// A formula as one site reads it.
#[derive(Clone)]
pub(in crate::runtime) struct Spliced {
    site: usize,
    splice: Splice,
    /// The violations that the patches so far do not show.
    pub(in crate::runtime) unlisted: u64,
}

impl Spliced {
    /// There is none unless `site` is among `sites`.
    pub(in crate::runtime) fn new(sites: &[Site], site: Site) -> Option<Self> {
        let site = sites.iter().position(|&other| other == site)?;
        Some(Self { site, splice: Splice::default(), unlisted: 0 })
    }

    pub(in crate::runtime) fn step<'a>(&mut self, round: &Round, chunk: &'a Chunk) -> Cow<'a, Chunk> {
        for skip in &round.skips {
            self.splice.add(&skip.patches[self.site][0], skip.origin - round.origin);
            self.unlisted += skip.unlisted[self.site];
        }
        self.splice.apply(chunk)
    }
}

/// The formulas that one explanation follows through the whole trace.
#[derive(Clone, Default)]
pub(in crate::runtime) struct Followed(Vec<(usize, Site, Spliced, Option<Chunk>)>);

impl Followed {
    pub(in crate::runtime) fn new(plan: &Plan, sites: &[Site], witness: &Witness) -> Self {
        let own = if sites.is_empty() { Vec::new() } else { witness.sites(plan) };
        Self(
            own.into_iter()
                .filter_map(|(slot, site)| Some((slot, site, Spliced::new(sites, site)?, None)))
                .collect(),
        )
    }

    /// Takes a part for each of the witness's nodes.
    pub(in crate::runtime) fn step(&mut self, parts: &[Part]) {
        for (slot, _, spliced, latest) in &mut self.0 {
            *latest = match spliced.step(&parts[0].round, &parts[*slot].lanes[0]) {
                Cow::Owned(chunk) => Some(chunk),
                Cow::Borrowed(_) => None,
            };
        }
    }

    /// The latest chunk as `site` reads it, if that is not as it came.
    pub(in crate::runtime) fn latest(&self, site: Site) -> Option<&Chunk> {
        self.0.iter().find(|it| it.1 == site)?.3.as_ref()
    }
}
