//! Carries what is constant in a trace, such as the wind that it was flown in, along with its results.

use rayon::prelude::*;
use tracegate_language::quoted;
use tracegate_traces::{Request, SignalFacts, inspect_some};

use crate::error::{Error, Result};
use crate::report::{Cell, Origin};
use crate::{Input, Report, Run};

/// What a flight log's parameters are under.
const PARAMETERS: &str = "parameters.";

/// Gives every run a cell for each name. Unless its path has them all, an input is read again for them.
pub(crate) fn add_kept(report: &mut Report, names: &[String]) -> Result<()> {
    let Report { runs, origin, program, kept, .. } = report;
    names.iter().for_each(|name| kept.extend((!kept.contains(name)).then(|| name.clone())));
    if kept.is_empty() {
        return Ok(());
    }
    let mut request = Request::default();
    request.entities.clone_from(&program.entities);
    let found =
        runs.par_chunk_by_mut(|a, b| a.source.0 == b.source.0).map(|runs| fill(runs, kept, origin, &request));
    let any = |a: Vec<bool>, b: Vec<bool>| a.iter().zip(b).map(|(a, b)| a | b).collect();
    match found.reduce_with(any).and_then(|found| found.iter().position(|is_found| !is_found)) {
        Some(at) => Err(Error::Invalid(format!(
            "no trace has a column, a parameter or a partition {} to keep; `tracegate inspect` lists a trace's signals",
            quoted(&kept[at])
        ))),
        None => Ok(()),
    }
}

/// For the runs of one input. It says which names any of them has.
fn fill(runs: &mut [Run], names: &[String], origin: &Origin, request: &Request) -> Vec<bool> {
    let input = &origin.inputs[runs[0].source.0];
    let column = |name: &String| {
        if let Some(cell) = partition(input, name) {
            return vec![Some(Some(cell)); runs.len()];
        } else if origin.reading.by.as_ref() == Some(name) {
            return runs.iter().map(|run| Some(run.key.as_deref().map(Cell::spelt))).collect();
        }
        let read = |name: String| {
            let mut request = request.clone();
            request.prefixes.push(name.clone());
            let traces = inspect_some(input, &origin.reading, &request).ok()?;
            let traces =
                foldhash::HashMap::from_iter(traces.into_iter().map(|it| (it.summary.key, it.signals)));
            let cells = Vec::from_iter(
                runs.iter().map(|run| traces.get(&run.key)?.iter().find(|it| it.name == name).map(constant)),
            );
            cells.iter().any(Option::is_some).then_some(cells)
        };
        read(name.clone())
            .or_else(|| read(format!("{PARAMETERS}{name}")))
            .unwrap_or_else(|| vec![None; runs.len()])
    };
    let columns = Vec::from_iter(names.iter().map(column));
    for (name, cells) in names.iter().zip(&columns) {
        for (run, cell) in runs.iter_mut().zip(cells) {
            match cell {
                Some(Some(_)) => {}
                Some(None) => {
                    run.warnings.push(format!("{} is not constant, so it is not kept", quoted(name)))
                }
                None => run.warnings.push(format!("there is no {} to keep", quoted(name))),
            }
            run.kept.push(cell.clone().flatten());
        }
    }
    columns.iter().map(|cells| cells.iter().any(Option::is_some)).collect()
}

/// The value in a directory `name=value` that all the input's files are under.
fn partition(input: &Input, name: &str) -> Option<Cell> {
    let mut values = input.paths().into_iter().map(|path| {
        path.parent()?.iter().rev().find_map(|part| part.to_str()?.strip_prefix(name)?.strip_prefix('='))
    });
    let first = values.next()??;
    let text = percent_encoding::percent_decode_str(first).decode_utf8_lossy();
    values.all(|value| value == Some(first)).then(|| Cell::spelt(&text))
}

fn constant(signal: &SignalFacts) -> Option<Cell> {
    match (signal.range, &signal.examples[..]) {
        // A parameter has 32 bits, and was set to the shortest decimal that gives them.
        (Some((least, most)), [])
            if least == most && signal.name.starts_with(PARAMETERS) && least.fract() != 0.0 =>
        {
            Some(Cell::spelt(&(least as f32).to_string()))
        }
        (Some((least, most)), []) if least == most => Some(Cell::Number(least)),
        (None, [only]) => Some(Cell::Text(only.clone())),
        _ => None,
    }
}
