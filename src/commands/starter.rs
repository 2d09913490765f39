//! A first spec for a log, from the signals that it has.

use std::fmt::Write;

use tracegate_traces::{Inspection, SignalFacts, SignalType};

use crate::words::{counted, inert, rounded};
use crate::{Formula, ReadOptions, Time};

/// How many signals get a property, and how many are listed.
const MOST_PROPERTIES: usize = 6;
const MOST_LISTED: usize = 500;

/// Text in quotes. JSON's escapes are TOML's too.
fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

/// A round number a little beyond `edge`, on the side of `sign`.
fn beyond(edge: f64, width: f64, sign: f64) -> String {
    let exponent = (width / 10.0).log10().floor() as i32;
    let steps = (edge * sign + width / 10.0) / 10f64.powi(exponent);
    let number = super::sweep::decimal((steps.ceil() * sign) as i128, exponent);
    Formula::from(number).to_string()
}

/// What held of a signal, if anything is worth saying.
fn observed(signal: &SignalFacts) -> Option<String> {
    let name = Formula::signal(&signal.name);
    match (signal.signal_type, signal.range, &signal.examples[..]) {
        _ if signal.unknown > 0 || signal.has_other_values => None,
        (SignalType::Number, Some((least, most)), _) if least < most && (most - least).is_finite() => {
            let width = (most - least).max(least.abs().max(most.abs()) * 1e-6);
            Some(format!("G({} <= {name} <= {})", beyond(least, width, -1.0), beyond(most, width, 1.0)))
        }
        (SignalType::Boolean, None, [only]) => {
            Some(format!("G({}{name})", if only.eq_ignore_ascii_case("true") { "" } else { "!" }))
        }
        (SignalType::Text, None, texts) => {
            Some(format!("G({})", name.among(texts.iter().map(|it| Formula::text(it)))))
        }
        _ => None,
    }
}

fn key_for(signal: &SignalFacts, taken: &[String]) -> String {
    let words = signal.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let key = Vec::from_iter(words.take(8).chain(["as_usual"])).join("_");
    if taken.contains(&key) { format!("{key}_{}", taken.len()) } else { key }
}

/// The keys of `[trace]` that the flags have set.
fn trace_keys(reading: &ReadOptions) -> Vec<String> {
    let list =
        |words: Vec<String>| format!("[{}]", Vec::from_iter(words.iter().map(|it| literal(it))).join(", "));
    let text = |text: &Option<String>| text.as_deref().map(literal);
    let flag = |is_set: bool| is_set.then(|| "true".to_owned());
    let directories =
        reading.msg_path.iter().map(|it| std::path::absolute(it).unwrap_or(it.clone()).display().to_string());
    let keys = [
        ("time", text(&reading.time)),
        ("time_unit", reading.time_unit.map(|unit| literal(&unit.to_string()))),
        ("time_format", text(&reading.time_format)),
        ("time_zone", text(&reading.time_zone)),
        ("ties", reading.ties.map(|ties| literal(&format!("{ties:?}").to_lowercase()))),
        ("by", text(&reading.by)),
        ("long", reading.long.clone().map(|(names, values)| list(vec![names, values]))),
        ("join", flag(reading.join)),
        ("sort", flag(reading.sort)),
        ("delimiter", reading.delimiter.map(|byte| literal(&char::from(byte).to_string()))),
        ("encoding", text(&reading.encoding)),
        ("missing", (!reading.missing.is_empty()).then(|| list(reading.missing.clone()))),
        ("max_dropout", reading.max_dropout.map(|it| it.as_secs_f64().to_string())),
        ("msg_path", (!reading.msg_path.is_empty()).then(|| list(directories.collect()))),
        ("include_late", flag(reading.include_late)),
    ];
    keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?))).collect()
}

/// The first of two keys' traces, with what its signals did in the other too.
pub(crate) fn widened(mut first: Inspection, other: Inspection) -> Inspection {
    let others = foldhash::HashMap::from_iter(other.signals.iter().map(|signal| (&signal.name, signal)));
    for signal in &mut first.signals {
        match others.get(&signal.name).filter(|it| it.signal_type == signal.signal_type && it.unknown == 0) {
            Some(other) => {
                signal.range = signal.range.zip(other.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
                signal.has_other_values |=
                    other.has_other_values || other.examples.iter().any(|it| !signal.examples.contains(it));
            }
            None => signal.unknown += 1,
        }
    }
    first
}

/// A spec that the trace of the input called `name` satisfies, with comments that say what to write next.
pub(crate) fn starter(name: &str, trace: &Inspection, reading: &ReadOptions) -> String {
    let (length, count) =
        (Time::from_nanos(trace.end - trace.start), counted(trace.signals.len() as u64, "signal"));
    let mut spec = format!("# A starter spec for {}: {length} s, {count}.\n", inert(name));
    let _ = writeln!(spec, "# Time is from {}.\nversion = 1", inert(&trace.summary.clock));
    let keys = trace_keys(reading);
    if !keys.is_empty() {
        let _ = write!(spec, "\n[trace]\n{}", keys.concat());
    }

    // The signals that are sampled most often are the likeliest to matter, and to begin in time.
    let is_clock =
        |signal: &SignalFacts| signal.name.rsplit('.').next().is_some_and(|it| it.contains("stamp"));
    let mut chosen = Vec::from_iter(
        trace.signals.iter().filter(|it| !is_clock(it)).filter_map(|it| Some((it, observed(it)?))),
    );
    chosen.sort_by_key(|(signal, _)| std::cmp::Reverse(signal.samples));
    spec += "\n# `G(...)` means \"always\". These only say that the signals stay about as they were in this log.\n\
        # Replace them with what your system must do.\n[properties]\n";
    let mut taken = Vec::new();
    for (signal, formula) in chosen.iter().take(MOST_PROPERTIES) {
        taken.push(key_for(signal, &taken));
        let _ = writeln!(spec, "{} = {}", taken[taken.len() - 1], literal(formula));
    }
    let number = chosen.iter().map(|(signal, _)| *signal).find(|signal| signal.range.is_some());
    let x = number.map_or("x".into(), |signal| Formula::signal(&signal.name).to_string());
    let _ = write!(
        spec,
        "\n# Whenever one thing happens, another follows within 2 s:\n# recovers = {}\n\
         # At most 3 times in any 10 s:\n# seldom = {}\n\n\
         # Numbers to report for each run. They change no verdict.\n[metrics]\nseconds = \"elapsed()\"\n",
        literal(&format!("G({x} > 1 -> F[0,2s]({x} < 1))")),
        literal(&format!("G(count({x} > 1, 10s) <= 3)")),
    );
    spec.extend(number.map(|_| format!("peak = {}\n", literal(&format!("max(past({x}))")))));

    spec += "\n# The log's signals, as a formula spells them:\n";
    for signal in trace.signals.iter().take(MOST_LISTED) {
        let range = signal.range.map(|(least, most)| format!("{} to {}", rounded(least), rounded(most)));
        let values = range.into_iter().chain(signal.examples.iter().map(|it| it.chars().take(24).collect()));
        let line = format!("{}: {}", Formula::signal(&signal.name), Vec::from_iter(values).join(", "));
        let _ = writeln!(spec, "#   {}", inert(&line));
    }
    if trace.signals.len() > MOST_LISTED {
        spec += "#   `tracegate inspect` lists the rest.\n";
    }
    spec
}
