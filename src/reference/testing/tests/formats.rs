//! One trace gives one result, in whatever format it is saved and however it is cut into files.

use std::fs;
use std::path::PathBuf;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestCaseResult;
use tempfile::TempDir;

use super::logs::{self, Payloads};
use super::{
    Case, Checks, ENTITIES, Table, Type, cases, fields_of, for_all, messages, same_results, tables, type_of,
};
use crate::{Input, Options, Run, Spec, Ties, Time, Verdict};

/// A case, how it is read, and where it may be cut.
#[derive(Clone, Debug)]
struct Trial {
    case: Case,
    ties: Option<Ties>,
    batch_size: usize,
    cuts: Vec<Index>,
}

/// A trial's directory, and what its trace gives as one CSV file.
struct Saved {
    trial: Trial,
    directory: TempDir,
    expected: Vec<Run>,
}

/// Runs `test` on trials whose tables have been through `prepare`.
fn for_trials(count: u32, prepare: fn(&mut Table), test: impl Fn(&Saved, &Table) -> TestCaseResult) {
    let ties = select(vec![None, None, Some(Ties::Last)]);
    let trials = (1..40usize, cases(Checks::Either), ties, select(vec![0, 3]), vec(any::<Index>(), 1..4))
        .prop_map(|(rows, mut case, ties, batch_size, cuts)| {
            case.table.rows.truncate(rows);
            prepare(&mut case.table);
            Trial { case, ties, batch_size, cuts }
        });
    for_all(count, trials, |trial| {
        let mut saved = Saved { trial, directory: TempDir::new()?, expected: Vec::new() };
        let plain = saved.write("plain.csv", saved.trial.case.table.to_string());
        saved.expected = saved.check(&[Input::file(plain)], "")?;
        test(&saved, &saved.trial.case.table)
    });
}

impl Saved {
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, content)).unwrap();
        path
    }

    /// `keys` are lines of the spec's `[trace]`.
    fn check(&self, inputs: &[Input], keys: &str) -> Result<Vec<Run>, TestCaseError> {
        let mut options = Options { workers: 1.try_into().ok(), ..Options::default() };
        (options.batch_size, options.reading.ties) = (self.trial.batch_size.try_into().ok(), self.trial.ties);
        let spec = Spec::from_toml(&format!("{}\n[trace]\n{keys}", self.trial.case.spec))?;
        let report = crate::check(&spec, inputs, &options)?;
        prop_assert!(report.errors.is_empty(), "{:?}", report.errors);
        Ok(report.runs)
    }

    fn agrees(&self, input: Input, keys: &str) -> TestCaseResult {
        same_results(&self.check(std::slice::from_ref(&input), keys)?, &self.expected, &input.name())
    }

    /// As the command finds it, given its path.
    fn agrees_at(&self, path: PathBuf, keys: &str) -> TestCaseResult {
        let runs = self.check(&crate::expand(std::slice::from_ref(&path))?, keys)?;
        same_results(&runs, &self.expected, &path.display().to_string())
    }

    /// Parts that are not empty. A cut may fall within an instant.
    fn cut<'a, T>(&self, all: &'a [T]) -> Vec<&'a [T]> {
        let mut cuts =
            Vec::from_iter(self.trial.cuts.iter().map(|cut| cut.index(all.len())).chain([0, all.len()]));
        cuts.sort();
        cuts.dedup();
        cuts.array_windows().map(|&[from, to]| &all[from..to]).collect()
    }
}

/// Makes it what a format with definitions can hold: times are whole microseconds, an entity has all
/// its samples in a row or none, every row has some, and every entity is in the last.
fn make_whole(table: &mut Table) {
    let (entities, last) = (ENTITIES.map(|entity| fields_of(table, entity)), table.rows.len() - 1);
    for (row, (time, cells)) in table.rows.iter_mut().enumerate() {
        *time = Time::from_nanos(time.nanos() / 1000 * 1000);
        for fields in entities.iter().rev() {
            let is_blank = fields[0].0 == 0 && cells.iter().all(String::is_empty);
            if row == last || is_blank || fields.iter().any(|(column, _)| !cells[*column].is_empty()) {
                for &(column, name) in fields {
                    if cells[column].is_empty() {
                        let plain = match type_of(name) {
                            Type::Number => "1",
                            Type::Boolean => "true",
                            Type::Text => "auto",
                        };
                        cells[column] = plain.into();
                    }
                }
            }
        }
    }
}

#[test]
fn a_table_gives_one_result_in_every_format() {
    for_trials(
        40,
        |_| (),
        |saved, table| {
            for (extension, write) in tables::FORMATS {
                saved.agrees_at(saved.write(&format!("table.{extension}"), write(table)), "")?;
            }
            saved.agrees_at(saved.write("long.csv", tables::long(table)), "long = ['name', 'value']")?;
            saved.agrees(Input::table("memory", tables::batches(table)), "")
        },
    );
}

#[test]
fn so_does_a_table_out_of_order_once_it_is_sorted() {
    for_trials(
        30,
        |_| (),
        |saved, table| {
            let instants = table.rows.chunk_by(|a, b| a.0 == b.0);
            let backwards = Table { rows: instants.rev().flatten().cloned().collect(), ..table.clone() };
            let (extension, write) = saved.trial.cuts[0].get(&tables::FORMATS);
            saved.agrees_at(saved.write(&format!("backwards.{extension}"), write(&backwards)), "sort = true")
        },
    );
}

#[test]
fn so_does_a_table_whose_entities_are_merged_from_a_file_each() {
    for_trials(
        60,
        |_| (),
        |saved, table| {
            let files = ENTITIES.iter().enumerate().map(|(position, &entity)| {
                let (columns, signals): (Vec<_>, _) = fields_of(table, entity).into_iter().unzip();
                let own =
                    |cells: &[String]| Vec::from_iter(columns.iter().map(|&column| cells[column].clone()));
                let mut rows = Vec::from_iter(table.rows.iter().map(|(time, cells)| (*time, own(cells))));
                let ends = [rows[0].0, rows[rows.len() - 1].0];
                rows.retain(|(time, cells)| ends.contains(time) || !cells.concat().is_empty());
                let (extension, write) = tables::FORMATS[(saved.trial.cuts[0].index(6) + position) % 6];
                (
                    entity.into(),
                    saved.write(&format!("{entity}.{extension}"), write(&Table { signals, rows })),
                )
            });
            saved.agrees(Input::merge(files.collect()), "")
        },
    );
}

#[test]
fn so_does_a_table_that_is_joined_from_parts() {
    for_trials(
        60,
        |_| (),
        |saved, table| {
            let parts = saved.cut(&table.rows);
            // Only the files' names can tell the order of the rows of one instant.
            let shares_instants = parts.array_windows().any(|[a, b]| a[a.len() - 1].0 == b[0].0);
            let (extension, write) = saved.trial.cuts[0].get(&tables::FORMATS);
            for (position, rows) in parts.iter().enumerate() {
                let number = if shares_instants { position } else { 9 - position };
                let part = Table { rows: rows.to_vec(), ..table.clone() };
                saved.write(&format!("parts/{number}.{extension}"), write(&part));
            }
            saved.agrees_at(saved.directory.path().join("parts"), "join = true")
        },
    );
}

#[test]
fn so_do_its_rows_as_messages() {
    for_trials(
        60,
        |_| (),
        |saved, table| {
            let messages = messages(table);
            saved.agrees_at(saved.write("log.jsonl", logs::json_lines(&messages)), "")?;
            saved.agrees_at(saved.write("log.mcap", logs::mcap(&messages, Payloads::Json)), "")
        },
    );
}

#[test]
fn so_do_messages_on_their_own_clock() {
    for_trials(
        40,
        |_| (),
        |saved, table| {
            let messages = logs::stamped(&messages(table));
            // Only the stamps of topics that are read, or are declared, say how far the trace runs.
            let entities = ENTITIES.map(|entity| format!("{entity}.topic = '{entity}'\n"));
            let keys = format!("time = 'at'\n[entities]\n{}", entities.concat());
            let mcap = saved.write("log.mcap", logs::mcap(&messages, Payloads::Json));
            for path in [saved.write("log.jsonl", logs::json_lines(&messages)), mcap] {
                let mut runs = saved.check(&[Input::file(&path)], &keys)?;
                // Stamps cannot show that a sender has stopped. That doubt may undo a pass, and changes nothing else.
                for (found, wanted) in runs[0].properties.iter_mut().zip(&saved.expected[0].properties) {
                    let is_silent =
                        found.doubts.iter().any(|doubt| doubt.contains("longer than stale_after"));
                    if is_silent
                        && (found.verdict, wanted.verdict) == (Verdict::Inconclusive, Verdict::Satisfied)
                    {
                        (found.verdict, found.doubts) = (wanted.verdict, wanted.doubts.clone());
                    }
                }
                same_results(&runs, &saved.expected, &path.display().to_string())?;
            }
            Ok(())
        },
    );
}

#[test]
fn so_does_a_ros_2_bag_whole_or_split() {
    for_trials(40, make_whole, |saved, table| {
        let messages = messages(table);
        saved.agrees_at(saved.write("whole.mcap", logs::mcap(&messages, Payloads::Cdr)), "")?;
        for (name, payloads) in [("of_mcap", Some(Payloads::Cdr)), ("of_sqlite", None)] {
            let directory = saved.directory.path().join(name);
            logs::rosbag2(&directory, &saved.cut(&messages), payloads);
            saved.agrees_at(directory, "")?;
        }
        Ok(())
    });
}

#[test]
fn so_does_a_ros_1_bag() {
    for_trials(40, make_whole, |saved, table| {
        saved.agrees_at(saved.write("log.bag", logs::ros1_bag(&messages(table))), "")?;
        saved.agrees_at(saved.write("log.mcap", logs::mcap(&messages(table), Payloads::Ros1)), "")
    });
}

#[test]
fn so_does_a_ulog() {
    for_trials(60, make_whole, |saved, table| {
        saved.agrees_at(saved.write("log.ulg", logs::ulog(&messages(table))), "")
    });
}

#[test]
fn so_does_a_dataflash_log() {
    for_trials(60, make_whole, |saved, table| {
        saved.agrees_at(saved.write("log.BIN", logs::dataflash(&messages(table))), "")
    });
}
