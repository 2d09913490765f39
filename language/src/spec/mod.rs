//! Specs: what to judge, and how to read the data.
//!
//! TOML, JSON and the builder all make the same document. Nothing in it is interpreted until it is
//! compiled, so that flags can still supply parameters, and all problems are reported together.

pub mod builder;
mod clock;
mod compile;
mod computed;
mod document;
mod field;
mod geometry;
mod goals;
mod include;
mod inputs;
mod keys;
mod leaves;
mod numbers;
mod params;
mod regions;
mod scenarios;
mod schema;
mod selection;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use document::{Entry, Item};
use field::Table;
use inputs::Inputs;
pub use inputs::Live;
pub use settings::Settings;
use tracegate_vocabulary::Time;
use tracegate_vocabulary::computed::Computed;
use tracegate_vocabulary::{Entity, Options, Ties};

use crate::diagnostics::{Diagnostics, Place, Problem, Source, SpecError};
use crate::formulas::Purpose;

/// The latest version of the spec format.
const VERSION: u32 = 1;

/// The most bytes in a spec.
const MAX_BYTES: usize = 4 << 20;

/// Properties, goals and scenarios, with their parameters and settings.
///
/// Reading one finds only errors of syntax. The rest are found when it is used, or by
/// [`check`](Self::check), and are reported all at once.
///
/// ```
/// use tracegate_language::Spec;
///
/// let mut spec = Spec::from_toml("properties.slow = 'G(speed <= $limit)'")?;
/// assert!(spec.check().unwrap_err().to_string().contains("unknown parameter `limit`"));
/// spec.set_param("limit", "1.5");
/// assert!(spec.check()?.is_empty());
/// # Ok::<(), tracegate_language::SpecError>(())
/// ```
#[derive(Clone, Default)]
pub struct Spec {
    source: Source,
    /// What the paths in it are relative to.
    directory: PathBuf,
    document: Vec<Entry>,
    /// What has been set from outside, and wins.
    params: BTreeMap<String, String>,
    flags: Settings,
    ties: Option<Ties>,
    purpose: Purpose,
    computed: Vec<Computed>,
    only: Vec<String>,
}

impl Spec {
    /// A spec with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file of TOML or, if its name ends in `.json`, of JSON.
    ///
    /// # Errors
    /// If it cannot be read, is larger than 4 MiB, or does not parse.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SpecError> {
        let path = path.as_ref();
        let spec = Self::including(load(path)?, Some(path))?;
        Ok(Self { directory: path.parent().map(PathBuf::from).unwrap_or_default(), ..spec })
    }

    /// Reads TOML.
    ///
    /// # Errors
    /// If it is larger than 4 MiB, or does not parse.
    pub fn from_toml(text: &str) -> Result<Self, SpecError> {
        Self::including(parse(None, text, document::from_toml)?, None)
    }

    /// Reads JSON with the same keys as the TOML. An optional key may be `null`.
    ///
    /// # Errors
    /// If it is larger than 4 MiB, or does not parse.
    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        Self::including(parse(None, text, document::from_json)?, None)
    }

    /// A spec with one property, named `formula`.
    pub fn from_formula(formula: impl AsRef<str>) -> Self {
        Self::new().with_formula(formula)
    }

    /// Replaces the properties, goals, scenarios and metrics by one property, named `formula`.
    /// Parameters, named expressions, regions, settings and entities stay.
    #[must_use]
    pub fn with_formula(mut self, formula: impl AsRef<str>) -> Self {
        self.document
            .retain(|entry| !["properties", "goals", "scenarios", "metrics"].contains(&entry.key.as_str()));
        let property = Entry::new("formula", Item::Text(formula.as_ref().into()));
        self.document.push(Entry::new("properties", Item::Table(vec![property])));
        Self { purpose: Purpose::Formula, ..self }
    }

    /// As [`with_formula`](Self::with_formula), for `eval` to give the value of a signal, a named
    /// expression or any other number.
    #[must_use]
    pub fn with_number(self, expression: impl AsRef<str>) -> Self {
        Self { purpose: Purpose::Number, ..self.with_formula(expression) }
    }

    /// The spec with only what a formula over time needs. If `may_be_number`, its property may be one.
    #[doc(hidden)]
    pub fn for_following(&self, may_be_number: bool) -> Self {
        let mut spec = self.clone();
        spec.document.retain(|entry| entry.key != "metrics");
        if may_be_number && spec.purpose == Purpose::Formula {
            spec.purpose = Purpose::Either;
        }
        spec
    }

    /// Judges only the properties, scenarios and metrics that have one of these names or tags, as
    /// `--only` does. A goal's name or tag picks the scenarios that it is in. With none, all are judged.
    #[must_use]
    pub fn only(mut self, names_or_tags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.only.extend(names_or_tags.into_iter().map(Into::into));
        self
    }

    /// Sets a parameter as `--param name=text` does. The text is a number, a duration such as
    /// `250ms`, a Boolean or plain text. A parameter that the spec declares keeps its type.
    pub fn set_param(&mut self, name: &str, text: &str) {
        self.params.insert(name.into(), text.into());
    }

    /// Applies settings as the flags do: they win over the spec's, and over each property's own.
    pub fn override_settings(&mut self, settings: &Settings) {
        self.flags.overlay(settings);
    }

    /// Checks the spec without a trace, and gives its warnings.
    ///
    /// # Errors
    /// With every problem that it has.
    pub fn check(&self) -> Result<Vec<String>, SpecError> {
        self.compile().map(|program| program.warnings)
    }

    /// The JSON Schema of a spec, with which an editor can complete and check one.
    pub fn schema() -> String {
        format!("{:#}", schema::schema())
    }

    /// Applies `--ties`, if it is given. A live run has no other reading option.
    #[doc(hidden)]
    pub fn with_ties(self, ties: Option<Ties>) -> Self {
        Self { ties: ties.or(self.ties), ..self }
    }

    /// The `[trace]` table.
    #[doc(hidden)]
    pub fn trace_options(&self) -> Result<Options, SpecError> {
        self.reading(&Options::default())
    }

    /// The reading options: the flags, with the spec's keys where they say nothing.
    #[doc(hidden)]
    pub fn reading(&self, flags: &Options) -> Result<Options, SpecError> {
        let (mut all, Inputs { options: keys, live, .. }) = (flags.clone(), self.inputs()?);
        all.time = all.time.or(keys.time);
        all.time_unit = all.time_unit.or(keys.time_unit);
        all.time_format = all.time_format.or(keys.time_format);
        all.time_zone = all.time_zone.or(keys.time_zone);
        all.ties = all.ties.or(self.ties).or(keys.ties);
        all.by = all.by.or(keys.by);
        all.long = all.long.or(keys.long);
        all.join |= keys.join;
        all.sort |= keys.sort;
        all.delimiter = all.delimiter.or(keys.delimiter);
        all.encoding = all.encoding.or(keys.encoding);
        all.max_dropout = all.max_dropout.or(keys.max_dropout);
        all.include_late |= keys.include_late;
        if all.missing.is_empty() {
            all.missing = keys.missing;
        }
        if all.msg_path.is_empty() {
            all.msg_path = keys.msg_path.iter().map(|path| self.directory.join(path)).collect();
        }
        (all.live_max_jump, all.live_shares_clock) = (live.max_jump.map(Time::nanos), live.shares_clock);
        if all.time.is_none() {
            (all.live_time, all.live_time_unit) = (live.time, live.time_unit);
        }
        Ok(all)
    }

    /// The files of `[trace.merge]`, each with its prefix.
    #[doc(hidden)]
    pub fn merge(&self) -> Result<Vec<(String, PathBuf)>, SpecError> {
        Ok(self.inputs()?.merge.into_iter().map(|(name, path)| (name, self.directory.join(path))).collect())
    }

    /// The `[sweep]` table: each parameter, and its values as `--param` has them.
    #[doc(hidden)]
    pub fn sweep(&self) -> Result<Vec<(String, String)>, SpecError> {
        Ok(self.inputs()?.sweep)
    }

    /// Each broker's name, and its URL as it is written.
    #[doc(hidden)]
    pub fn brokers(&self) -> Result<Vec<(String, String)>, SpecError> {
        Ok(self.inputs()?.brokers)
    }

    #[doc(hidden)]
    pub fn entities(&self) -> Result<Vec<Entity>, SpecError> {
        Ok(self.inputs()?.entities.into_iter().map(|(entity, _)| entity).collect())
    }

    #[doc(hidden)]
    pub fn live(&self) -> Result<Live, SpecError> {
        Ok(self.inputs()?.live)
    }

    fn inputs(&self) -> Result<Inputs, SpecError> {
        let diagnostics = Diagnostics::default();
        let inputs = Inputs::read(&self.root(&diagnostics)?);
        diagnostics.finish(&self.source).map(|()| inputs)
    }

    fn including(
        (mut source, document): (Source, Vec<Entry>),
        file: Option<&Path>,
    ) -> Result<Self, SpecError> {
        Ok(Self { document: include::expand(document, &mut source, file)?, source, ..Self::default() })
    }

    /// The top-level table. The keys of another version mean nothing here, so that problem comes alone.
    fn root<'a>(&'a self, diagnostics: &'a Diagnostics) -> Result<Table<'a>, SpecError> {
        if let Some(Entry { node, .. }) = self.document.iter().find(|entry| entry.key == "version") {
            let place = Place { path: "version".into(), span: node.span.clone(), formula: None };
            check_version(&node.item).map_err(|problem| problem.error(&place, &self.source))?;
        }
        Ok(Table::new(&self.document, Place::default(), &[keys::SPEC], diagnostics))
    }
}

fn check_version(version: &Item) -> Result<(), Problem> {
    match if let Item::Number(number) = version { number.parse().ok() } else { None } {
        Some(1..=VERSION) => Ok(()),
        Some(later @ 1..) => Err(Problem::new(
            format!("the spec is of version {later}, and this tracegate reads version {VERSION}"),
            "upgrade tracegate",
        )),
        _ => {
            Err(Problem::new("`version` is that of the spec format", format!("write `version = {VERSION}`")))
        }
    }
}

/// It leaves out the text, which may hold a password.
impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spec").field("file", &self.source.name).finish_non_exhaustive()
    }
}

type Parsed = Result<(Source, Vec<Entry>), SpecError>;

fn load(path: &Path) -> Parsed {
    let named = Source { name: Some(path.display().to_string()), ..Source::default() };
    let text = read(path).map_err(|problem| problem.error(&Place::default(), &named))?;
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    parse(named.name, &text, if is_json { document::from_json } else { document::from_toml })
}

fn parse(name: Option<String>, text: &str, parse: fn(&Source) -> Result<Vec<Entry>, SpecError>) -> Parsed {
    let named = Source { name, ..Source::default() };
    if text.len() > MAX_BYTES {
        return Err(too_large().error(&Place::default(), &named));
    }
    let source = Source { text: text.trim_start_matches('\u{feff}').into(), ..named };
    parse(&source).map(|document| (source, document))
}

fn read(path: &Path) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Problem::new(format!("cannot read the spec: {error}"), "check the file's path"))?;
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(Problem::new("the spec is not text in UTF-8", "save it with that encoding")),
    }
}

fn too_large() -> Problem {
    Problem::new("the spec is larger than the limit of 4 MiB", "check that this is the spec, and not a trace")
}
