//! Reads and judges whole units on one worker.

use std::ops::Range;
use std::time::{Duration, Instant};

use tracegate_traces::Keys;

use super::stage::Post;
use super::{Reply, Shared, pause};
use crate::error::{Error, Result};
use crate::runtime::TraceResult;
use crate::runtime::evaluator::{Evaluator, Source};
use crate::runtime::result::changed;

const PROGRESS_EVERY: Duration = Duration::from_millis(20);

pub(super) struct Whole<'a> {
    pub(super) shared: &'a Shared,
    pub(super) evaluator: &'a mut Evaluator,
    pub(super) worker: usize,
    /// How many points have been found to fit in memory together.
    pub(super) most_points: &'a mut usize,
    pub(super) post: &'a Post<()>,
}

impl Whole<'_> {
    /// Short inputs share a round of the kernels, so their results may wait for the next one's.
    pub(super) async fn units(&mut self, units: Range<usize>) -> Result<()> {
        let (mut read, post, worker) = (Vec::new(), self.post, self.worker);
        for unit in units.clone() {
            let points = self.shared.layout.points(unit);
            let outcome =
                if points.len() > *self.most_points { Ok(None) } else { self.read(unit, points).await };
            match outcome {
                Ok(Some(source)) => read.push((unit, source)),
                Ok(None) => post.reply(match self.in_parts(unit).await {
                    Ok(results) => Reply::Judged(unit, results, Some(worker)),
                    Err(error) => Reply::Failed(unit, None, error),
                }),
                Err(error) => post.reply(Reply::Failed(unit, None, error)),
            }
            if unit + 1 == units.end {
                self.evaluator.settle().await?;
            }
            if self.evaluator.is_settled() {
                for (unit, source) in read.drain(..) {
                    post.reply(Reply::Judged(unit, self.evaluator.finish(source), Some(worker)));
                }
            }
        }
        Ok(())
    }

    /// Reads the input as often as it takes, for as many points at a time as fit.
    async fn in_parts(&mut self, unit: usize) -> Result<Vec<TraceResult>> {
        let (mut left, mut results) = (self.shared.layout.points(unit), None::<Vec<TraceResult>>);
        while !left.is_empty() {
            let end = left.start + left.len().min(*self.most_points);
            let Some(source) = self.read(unit, left.start..end).await? else { continue };
            self.evaluator.settle().await?;
            let later = self.evaluator.finish(source);
            match &mut results {
                None => results = Some(later),
                Some(results)
                    if results.iter().map(TraceResult::extent).eq(later.iter().map(TraceResult::extent)) =>
                {
                    results.iter_mut().zip(later).for_each(|(result, later)| result.append(later));
                }
                Some(_) => return Err(changed(self.shared.input(unit))),
            }
            left.start = end;
        }
        Ok(results.unwrap_or_default())
    }

    /// Gives nothing if the points do not fit together, and then lowers their number.
    async fn read(&mut self, unit: usize, points: Range<usize>) -> Result<Option<Source>> {
        let outcome = match self.read_keys(unit, points.clone(), Keys::EndingEarly).await {
            Err(Error::Trace(error)) if error.is_key_returning() => {
                self.read_keys(unit, points.clone(), Keys::InTurn).await
            }
            outcome => outcome,
        };
        if self.evaluator.was_crowded() {
            *self.most_points = points.len() / 2;
            return Ok(None);
        }
        outcome.map(Some)
    }

    async fn read_keys(&mut self, unit: usize, points: Range<usize>, keys: Keys) -> Result<Source> {
        let (shared, evaluator, input) = (self.shared, &mut *self.evaluator, self.shared.input(unit));
        let (mut reader, mut reported) = (shared.open(unit, keys)?, Instant::now());
        let source = evaluator.begin_input(input, points);
        let outcome: Result<()> = async {
            while let Some(event) = reader.next().transpose()? {
                if shared.wants(&event) {
                    evaluator.feed(source, event).await?
                } else {
                    pause().await
                }
                if shared.options.progress.is_some() && reported.elapsed() >= PROGRESS_EVERY {
                    reported = Instant::now();
                    self.post.reply(Reply::Progress(unit, reader.progress()));
                }
            }
            Ok(())
        }
        .await;
        outcome.map(|()| source).inspect_err(|_| evaluator.abandon(source))
    }
}
