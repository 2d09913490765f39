//! A comparison as tables, and as JSON.

use serde_json::{Value, json};

use super::{Change, Comparison, Kind, Standing};
use crate::Verdict;
use crate::report::number;
use crate::words::{counted, grouped, rounded};

/// Of changes that are neither good nor bad, so many are shown.
const MOST_NEUTRAL: usize = 5;

impl Kind {
    /// Its heading, and its name in JSON.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Failure => ("New failures", "failure"),
            Self::Missing => ("Missing", "missing"),
            Self::Fall => ("Margins that fell by more than the tolerance", "fall"),
            Self::Fix => ("Fixes", "fix"),
            Self::Blind => ("No longer decided, or no longer exercised", "blind"),
            Self::New => ("New", "new"),
            Self::Margin => ("Largest changes in margins", "margin"),
            Self::Metric => ("Largest changes in metrics", "metric"),
        }
    }
}

impl Change {
    fn line(&self) -> Vec<String> {
        let shown = |(verdict, number): Standing, nothing: &str| match (verdict, number.map(rounded)) {
            (Some(verdict), Some(number)) if verdict != Verdict::Inconclusive || !number.ends_with("inf") => {
                format!("{verdict}, {number}")
            }
            (Some(verdict), _) => verdict.to_string(),
            (None, number) => number.unwrap_or_else(|| nothing.into()),
        };
        let mut name = self.name.clone().unwrap_or_else(|| "(all)".into());
        if self.kind <= Kind::Fall && !self.is_regression {
            name += " (warning only)";
        }
        let mut line = vec![self.trace.clone().unwrap_or_else(|| "(all)".into()), name];
        if !matches!(self.kind, Kind::Missing | Kind::New) {
            line.extend([
                shown(self.before, if self.kind == Kind::Metric { "unknown" } else { "(new)" }),
                shown(self.now, "unknown"),
            ]);
        }
        line
    }
}

impl Comparison {
    pub(in crate::report) fn headline(&self) -> String {
        let fixes = self.changes.iter().filter(|change| change.kind == Kind::Fix).count() as u64;
        let fixes = if fixes > 0 { format!(", and {} fixed", grouped(fixes)) } else { String::new() };
        let regressions = match self.regressions() {
            0 if !self.is_complete => "No regression among the readable traces".into(),
            0 => "No regression".into(),
            count => counted(count as u64, "regression"),
        };
        format!("{regressions} since {}{fixes}", self.baseline)
    }

    /// A heading and a table for each kind of change that there is, with at most `most` lines.
    pub(in crate::report) fn tables(&self, most: usize) -> impl Iterator<Item = (String, Vec<Vec<String>>)> {
        self.changes.chunk_by(|a, b| a.kind == b.kind).map(move |changes| {
            let most = if changes[0].kind >= Kind::New { MOST_NEUTRAL } else { most };
            let lines = Vec::from_iter(changes.iter().take(most).map(Change::line));
            let headings = ["trace", "name", "before", "now"][..lines[0].len()]
                .iter()
                .map(|it| it.to_string())
                .collect();
            let shown = if changes.len() > most { format!("{most} of ") } else { String::new() };
            let heading = format!("{} ({shown}{})", changes[0].kind.words().0, grouped(changes.len() as u64));
            (heading, [headings].into_iter().chain(lines).collect())
        })
    }

    /// It has every change but the smaller of those in margins and metrics.
    pub(in crate::report) fn json(&self) -> Value {
        let standing = |(verdict, value): Standing| json!({"verdict": verdict.map(|it| it.word()), "value": value.map(number)});
        let kinds = self.changes.chunk_by(|a, b| a.kind == b.kind);
        let listed = kinds.flat_map(|changes| {
            changes.iter().take(if changes[0].kind >= Kind::Margin { 100 } else { usize::MAX })
        });
        let changes = listed.map(|it| {
            json!({
                "kind": it.kind.words().1, "regression": it.is_regression, "trace": it.trace, "name": it.name,
                "before": standing(it.before), "now": standing(it.now),
            })
        });
        json!({"file": self.baseline, "regressions": self.regressions(), "remarks": self.remarks, "changes": Value::from_iter(changes)})
    }
}
