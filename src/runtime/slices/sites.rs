//! Both sides of a [`Site`]: summing it up in a slice, and reading that in the trace.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use tracegate_operators::Window;
use tracegate_operators::dataflow::{Part, Parts, Round, keyed_parts};
use tracegate_operators::kernels::{Chunk, Extreme, NEVER, Patch, Peak, Splice, Violations};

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
    /// How far those have been looked for, if they are.
    pub(super) searched: Option<i64>,
    /// Of a goal's condition: how often it has ceased to hold so far.
    pub(super) failures: u64,
}

fn interior(round: &Round) -> (i64, i64) {
    round.interior.expect("only slices are summed up")
}

/// Gives the summary of the site at position `index` when a slice closes, and its peaks or failures
/// so far in every round. All but a fold have one lane.
pub(super) fn summarise<'scope>(graph: &Graph<'scope, u64>, index: usize, site: Site) -> Outputs<'scope> {
    let begin = move |_: &Round| {
        let violations = |most| Violations::new(Window::of_nanos(0, None), most);
        match site {
            Site::Fold(_) => Default::default(),
            // With one more than are shown, the trace's list is full even if the first joins an earlier one.
            Site::Violations(_) => (vec![violations(LISTED + 1)], Vec::new()),
            Site::Truth(_) => (vec![violations(usize::MAX); 2], Vec::new()),
            Site::Greatest(_) => (Vec::new(), vec![Peak::new(Extreme::Max); 2]),
            Site::Peak(_, extreme) | Site::Premise(_, extreme) => (Vec::new(), vec![Peak::new(extreme); 2]),
        }
    };
    last("Summary", vec![graph.stream(site.node())], begin, move |(violations, peaks), parts, out| {
        let (Part { round, lanes }, mut summary) = (&parts[0], Summary::default());
        let ((from, to), bounds) = (interior(round), &lanes[0].settled);
        // A negated premise holds where its node does not.
        let has_held =
            |peak: &Peak, extreme| peak.found().is_some_and(|it| it.0.holds() == (extreme == Extreme::Max));
        match &mut peaks[..] {
            both if matches!(site, Site::Premise(_, extreme) if both.iter().all(|it| has_held(it, extreme))) =>
                {}
            [lower, upper] if !bounds.is_split() && lower == upper => {
                lower.step(bounds.lower(), from, to);
                upper.clone_from(lower);
            }
            [lower, upper] => {
                lower.step(bounds.lower(), from, to);
                upper.step(bounds.upper(), from, to);
            }
            _ => {}
        }
        for (violations, bound) in violations.iter_mut().zip([bounds.upper(), bounds.lower()]) {
            violations.confine(from, to);
            violations.step(bound, NEVER, round.clock.now);
        }
        match site {
            Site::Peak(..) => {
                summary.patches = vec![[0, 1].map(|bound| peaks[bound].patch(from, to))];
                summary.peaks = peaks.iter().filter_map(|it| it.time).collect();
                summary.searched = Some(bounds.lower().through.min(bounds.upper().through));
            }
            Site::Truth(_) if !round.clock.closed => {
                summary.failures = violations[0].count.max(violations[1].count)
            }
            _ if !round.clock.closed => return,
            Site::Fold(_) => summary.patches = lanes.iter().map(|it| Patch::of_fold(it, from, to)).collect(),
            Site::Violations(_) => {
                let (patch, unlisted) = violations[0].patch(from, to);
                (summary.patches, summary.unlisted) = (vec![[patch.clone(), patch]], unlisted);
            }
            Site::Truth(_) => summary.patches = vec![[1, 0].map(|bound| violations[bound].patch(from, to).0)],
            Site::Greatest(_) | Site::Premise(..) => {
                summary.patches = vec![[0, 1].map(|bound| peaks[bound].patch(from, to))]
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

/// The output of a site's node, which has one lane, as that site reads it.
pub(in crate::runtime) fn spliced<'scope>(
    graph: &Graph<'scope, u64>,
    sites: &[Site],
    site: Site,
) -> Parts<'scope, u64> {
    let stream = graph.stream(site.node());
    let Some(spliced) = Spliced::new(sites, site) else { return stream };
    let step = |spliced: &mut Spliced, parts: &[Part], out: &mut Vec<Part>| {
        let Part { round, lanes } = &parts[0];
        out.push(match spliced.step(round, &lanes[0]) {
            Cow::Owned(chunk) => Part { round: round.clone(), lanes: Rc::new([Arc::new(chunk)]) },
            Cow::Borrowed(_) => parts[0].clone(),
        });
    };
    keyed_parts("Splice", vec![stream], move |_| spliced.clone(), step, drop)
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
