//! The timer for the next sample to go stale.

use std::collections::BTreeSet;

use timely::dataflow::StreamVec;
use tracegate_operators::dataflow::Round;
use tracegate_operators::kernels::NEVER;

use super::{Setting, Timer};
use crate::runtime::kernels::last;
use crate::runtime::{Graph, Output};

/// There is none unless something has a `stale_after`.
pub(super) fn follow<'scope>(graph: &Graph<'scope, u64>) -> Option<StreamVec<'scope, u64, (u64, Output)>> {
    let program = &graph.context.plan.program;
    let settings = program.properties.iter().map(|property| &property.settings).chain([&program.settings]);
    let limits: BTreeSet<i64> = settings.filter_map(|settings| settings.stale_after).collect();
    limits.first()?;
    // By signal: the instant of its latest sample.
    let begin = |_: &Round| (Setting::new(Timer::Staleness), Vec::<Option<i64>>::new());
    Some(last("Staleness", vec![graph.source.clone()], begin, move |(setting, latest), parts, out| {
        let (round, signals) = (&parts[0].round, &parts[0].lanes);
        latest.resize(signals.len(), None);
        for (latest, signal) in latest.iter_mut().zip(signals.iter()) {
            *latest = signal.numbers.times.last().copied().or(*latest);
        }
        let stale_at = |&sample: &i64| {
            limits.range(round.clock.now - sample..).next().map(|limit| limit.saturating_add(sample + 1))
        };
        out.extend(setting.set(latest.iter().flatten().filter_map(stale_at).min().unwrap_or(NEVER), round));
    }))
}
