//! Publishes a recording or a trace.

use std::str::FromStr;
use std::time::{Duration, Instant};

use tracegate_sources::{Broker, Publisher};
use tracegate_traces::messages::Stored;

use super::timing::timing;
use crate::error::{Error, Result};
use crate::{Input, Options, Spec};

/// How many seconds of a trace go by in a second. It is read from a positive number, or `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed(f64);

impl FromStr for Speed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim_end_matches('x').parse() {
            _ if text == "max" => Ok(Self(f64::INFINITY)),
            Ok(factor) if factor > 0.0 => Ok(Self(factor)),
            _ => Err(Error::Invalid("a speed is a number above 0, or `max`".into())),
        }
    }
}

/// Publishes the messages of `input` to the broker at `url`, and says how many there were.
///
/// A recording's messages, or a JSON Lines log's, go out as they came. A table's signals become
/// messages as the entities and the `[live]` time of `spec` describe them. It may be empty: then
/// `robot.speed` is the field `speed` on the topic `robot`.
///
/// # Errors
///
/// If the input cannot be read, or any message may not have reached the broker.
pub fn replay(spec: &Spec, input: &Input, url: &str, speed: Speed, options: &Options) -> Result<u64> {
    replay_and_warn(spec, input, url, speed, options).map(|(count, _)| count)
}

/// As [`replay`], and it also says how what was published differs from the input.
pub(crate) fn replay_and_warn(
    spec: &Spec,
    input: &Input,
    url: &str,
    speed: Speed,
    options: &Options,
) -> Result<(u64, Vec<String>)> {
    let (broker, reading) = (Broker::new("--to", url)?, options.reading_for(spec)?);
    let mut messages =
        Stored::open_for(input, &reading, &spec.entities()?, &timing(&spec.live()?)?, broker.separator())?;
    let publisher = Publisher::connect(&broker)?;
    let (mut origin, mut count) = (None, 0);
    for message in &mut messages {
        let (time, topic, payload) = message?;
        let (first, began) = *origin.get_or_insert_with(|| (time, Instant::now()));
        let due = time.saturating_sub(first).max(0) as f64 / 1e9 / speed.0;
        std::thread::sleep(
            Duration::try_from_secs_f64(due).unwrap_or(Duration::MAX).saturating_sub(began.elapsed()),
        );
        publisher.send(&topic, payload)?;
        count += 1;
    }
    publisher.finish()?;
    Ok((count, messages.warnings().to_vec()))
}
