//! What `change` and `rate` goals see of a whole entity.

use std::collections::BTreeSet;

use super::steps::Steps;
use super::trace::Sample;
use super::values::Values;

/// The signals of an entity that have a sample or an `init`.
pub(super) fn signals_of<'a>(values: &Values<'a>, entity: &str) -> BTreeSet<&'a str> {
    let names = values.trace.names().chain(values.settings.init.keys().map(String::as_str));
    let belongs =
        |name: &&str| name.strip_prefix(entity).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    names.filter(belongs).collect()
}

/// The instants up to `to` at which a signal turns unknown.
pub(super) fn losses(signal: &Steps<Sample>, to: i64) -> Vec<i64> {
    let known = signal.map(Sample::is_known).merged();
    known.pieces(0, to).skip(1).filter(|(.., known)| !**known).map(|(t, ..)| t).collect()
}

/// The instants at which something happens to an entity.
pub(super) struct History {
    /// A signal takes a value other than its last known one.
    changes: BTreeSet<i64>,
    /// A signal turns unknown.
    losses: BTreeSet<i64>,
    /// A signal has a sample.
    messages: Vec<i64>,
}

impl History {
    pub(super) fn new(values: &Values, entity: &str) -> Self {
        let names = signals_of(values, entity);
        let messages = values.sample_instants(names.iter().copied()).into_iter().collect();
        let mut history = Self { changes: BTreeSet::new(), losses: BTreeSet::new(), messages };
        for name in names {
            let signal = values.signal(name);
            history.losses.extend(losses(&signal, values.trace.last()));
            let mut last_known = &Sample::Unknown;
            for (t, _, sample) in
                signal.pieces(0, values.trace.last()).filter(|(.., sample)| sample.is_known())
            {
                if !sample.means(last_known) {
                    history.changes.insert(t);
                }
                last_known = sample;
            }
        }
        history
    }

    /// The first instant at which a change after `start` has been followed by so much quiet.
    pub(super) fn change(&self, start: i64, quiet: i64) -> Option<i64> {
        let none_follow =
            |events: &BTreeSet<i64>, t: i64| events.range(t + 1..t + 1 + quiet).next().is_none();
        let mut changes = self.changes.range(start + 1..);
        changes.find(|&&t| none_follow(&self.changes, t) && none_follow(&self.losses, t)).map(|t| t + quiet)
    }

    /// The first instant at which the latest `window` messages since `start` are spaced as wanted.
    pub(super) fn steady(
        &self,
        start: i64,
        window: usize,
        (interval, tolerance): (i64, i64),
        jitter: Option<i64>,
    ) -> Option<i64> {
        let since_start = &self.messages[self.messages.partition_point(|&t| t < start)..];
        // Both tests are multiplied out, so that they are exact.
        let is_steady = |messages: &&[i64]| {
            let spacings = messages.windows(2).map(|pair| i128::from(pair[1] - pair[0]));
            let (n, sum) = (spacings.len() as i128, spacings.clone().sum::<i128>());
            let scatter = spacings.map(|s| s * s).sum::<i128>().saturating_mul(n) - sum * sum;
            (sum - n * i128::from(interval)).abs() <= n * i128::from(tolerance)
                && jitter
                    .is_none_or(|jitter| scatter <= i128::from(jitter).pow(2).saturating_mul(n * (n - 1)))
        };
        since_start.windows(window).find(is_steady).map(|messages| messages[window - 1])
    }
}
