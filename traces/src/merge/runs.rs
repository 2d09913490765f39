//! The runs that the `*` in a merge's paths stands for.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf, is_separator};

use crate::error::{Result, printable, quote};
use crate::input::Origin;
use crate::{Error, Input, Problem};

/// A path, cut at its `*`.
struct Pattern {
    before: String,
    after: String,
}

/// A merge for each run, in order of name. A path with no `*` is a part of every run.
pub(crate) fn runs(parts: Vec<(String, PathBuf)>) -> Result<Vec<Input>> {
    let patterns: Vec<_> = parts.iter().map(|(_, path)| Pattern::of(path)).collect::<Result<_>>()?;
    let Some(first) = patterns.iter().position(Option::is_some) else { return Ok(vec![Input::merge(parts)]) };
    let mut texts = BTreeSet::new();
    for (pattern, (_, path)) in patterns.iter().zip(&parts) {
        texts.extend(
            pattern
                .as_ref()
                .map(Pattern::texts)
                .transpose()
                .map_err(|it| named(it, path))?
                .into_iter()
                .flatten(),
        );
    }
    if texts.is_empty() {
        return Err(named(Problem::Unsupported("matches no file; check the path".into()), &parts[first].1));
    }
    let run = |text: String| {
        let paths = parts.iter().zip(&patterns).map(|((name, path), pattern)| {
            (name.clone(), pattern.as_ref().map_or_else(|| path.clone(), |it| it.with(&text)))
        });
        let mut run = Input::merge(paths.collect());
        if let (Origin::Merge(name, _), false) = (&mut run.0, text.is_empty()) {
            name.clone_from(&text);
        }
        let own = patterns.iter().flatten().map(|pattern| pattern.with(&text));
        let (present, absent): (Vec<_>, Vec<_>) = own.partition(|path| path.exists());
        let shown = |paths: &[PathBuf]| paths.first().map(|path| printable(&path.display().to_string()));
        let Some((present, absent)) = shown(&present).zip(shown(&absent)) else { return run };
        let remedy = format!("add it, or write paths in which `*` cannot stand for {}", quote(&text));
        run.refused(format!("this run has {present} and lacks {absent}; {remedy}"))
    };
    Ok(texts.into_iter().map(run).collect())
}

fn named(cause: impl Into<Error>, path: &Path) -> Error {
    cause.into().within(&path.display().to_string())
}

impl Pattern {
    /// `None` if the path has no `*`, or is a file's very name.
    fn of(path: &Path) -> Result<Option<Self>> {
        let text = path.to_string_lossy();
        match text.split_once('*').filter(|_| !path.exists()) {
            Some((_, after)) if after.contains('*') => Err(named(
                Problem::Unsupported("has more than one `*`; keep the one that names the run".into()),
                path,
            )),
            halves => Ok(halves.map(|(before, after)| Self { before: before.into(), after: after.into() })),
        }
    }

    fn with(&self, text: &str) -> PathBuf {
        [&self.before, text, &self.after].concat().into()
    }

    /// What the `*` stands for in the files that there are. As in a shell, that is a part of one name.
    fn texts(&self) -> std::io::Result<Vec<String>> {
        let (directory, start) = self.before.split_at(self.before.rfind(is_separator).map_or(0, |at| at + 1));
        let (end, beneath) = self.after.split_at(self.after.find(is_separator).unwrap_or(self.after.len()));
        let mut texts = Vec::new();
        for entry in fs::read_dir(if directory.is_empty() { "." } else { directory })? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(text) = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end))
                && (start.starts_with('.') || !name.starts_with('.'))
                && (beneath.is_empty()
                    || entry.path().join(beneath.trim_start_matches(is_separator)).exists())
            {
                texts.push(text.to_owned());
            }
        }
        Ok(texts)
    }
}
