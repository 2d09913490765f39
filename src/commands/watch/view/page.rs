//! The overview as a page. It has no script: the browser loads it again every few seconds.

use super::{Cell, Condition, Overview, Row, word};
use crate::report::html::{document, sentence};
use crate::words::{clock_time, counted, grouped, markup, rounded};
use crate::{State, Time, Verdict};

/// The ids on a page.
pub(crate) const PAGE_ROWS: usize = 100;
const REFRESH_SECONDS: u32 = 2;
/// So many of an id's checks, goals and violations are shown.
const MOST_SHOWN: [usize; 3] = [12, 12, 2];

fn pill(class: &str, text: &str) -> String {
    format!(r#"<span class="badge {class}">{}</span>"#, markup(text))
}

fn class(condition: Condition) -> &'static str {
    ["violated", "inconclusive", "inconclusive", "plain", "satisfied", "soft"][condition as usize]
}

/// The first few items, and how many are left out.
fn few(items: Vec<String>, most: usize) -> String {
    let more =
        (items.len() > most).then(|| format!(r#"<span class="soft">and {} more</span>"#, items.len() - most));
    Vec::from_iter(items.into_iter().take(most).chain(more)).join(" ")
}

fn chip(class: &str, sign: &str, name: &str, meaning: &str) -> String {
    format!(r#"<span class="chip {class}" title="{}">{sign} {}</span>"#, markup(meaning), markup(name))
}

fn when(time: Time) -> String {
    clock_time(time)[..19].replace('T', " ")
}

fn check(name: &str, cell: &Cell) -> String {
    let margin = cell.margin.map_or(String::new(), |margin| format!("; least margin {}", rounded(margin)));
    let name =
        if cell.violations > 1 { format!("{name} ×{}", grouped(cell.violations)) } else { name.into() };
    match cell.verdict {
        Verdict::Violated if cell.is_raised => chip("violated", "✗", &name, &format!("violated{margin}")),
        Verdict::Violated => chip("plain", "↺", &name, &format!("violated, and cleared since{margin}")),
        Verdict::Satisfied => chip("satisfied", "✓", &name, &format!("satisfied{margin}")),
        _ if cell.is_withheld => chip("soft", "✓", &name, "passed, unless a message comes late"),
        verdict => chip("soft", "·", &name, &format!("{}{margin}", word(verdict))),
    }
}

impl Overview {
    /// `link` gives the address of a page by its number from 1, and whether it is paused.
    pub(crate) fn page(&self, is_paused: bool, link: impl Fn(usize, bool) -> String) -> String {
        let (traffic, counts) = (&self.traffic, self.traffic.counts);
        let conditions = Condition::ALL.into_iter().zip(self.conditions).filter(|&(_, count)| count > 0);
        let conditions = Vec::from_iter(
            conditions.map(|(it, count)| (it, format!("{} {}", grouped(count as u64), it.word()))),
        );
        let pills = Vec::from_iter(conditions.iter().map(|(it, text)| pill(class(*it), text))).join(" ");
        let mut body = format!(
            r#"<h1>tracegate {pills}</h1><p class="note">{} UTC · {}, {} dropped, {} late · {} · lag {:.2} s</p>"#,
            when(Time::from_nanos(self.now())),
            counted(counts.messages, "message"),
            grouped(counts.dropped),
            grouped(counts.late),
            counted(traffic.outages, "outage"),
            self.lag().as_secs_f64(),
        );
        let trouble =
            self.trouble().map(|trouble| format!("Messages are not being judged as they come: {trouble}."));
        let reloading = traffic.is_reloading.then(|| "A new spec is catching up.".into());
        let refused = traffic
            .has_reload_failed
            .then(|| "The latest reload was refused, and the old spec goes on.".into());
        let entities =
            traffic.silent.iter().filter_map(|it| Some(format!("The entity `{}` is silent.", it.entity()?)));
        for warning in [trouble, reloading, refused].into_iter().flatten().chain(entities) {
            body += &format!(r#"<p class="warning">{}</p>"#, sentence(&warning));
        }
        body += r#"<div class="wide"><table><tr><th>Check</th><th class="rest">So far</th></tr>"#;
        for (position, standing) in self.standings.iter().enumerate() {
            let class = if standing.violated > 0 { "violated" } else { "plain" };
            body += &format!(
                r#"<tr><td>{}</td><td class="{class}">{}</td></tr>"#,
                markup(&standing.name),
                self.tally(position)
            );
        }
        body += &format!("</table></div>{}", self.controls(is_paused, link));
        let goals = if self.program.scenarios.is_empty() { "" } else { "<th>Goals</th>" };
        body += &format!(
            r#"<div class="wide"><table class="fleet"><tr><th>Id</th><th>Condition</th><th>Last heard</th><th>Checks</th>{goals}<th>Latest violations (UTC)</th></tr>{}</table></div>"#,
            self.rows.iter().map(|row| self.table_row(row)).collect::<String>()
        );
        let refresh = if is_paused {
            String::new()
        } else {
            format!(r#"<meta http-equiv="refresh" content="{REFRESH_SECONDS}">"#)
        };
        let title =
            conditions.first().map_or("tracegate".into(), |(_, worst)| format!("{worst} · tracegate"));
        document(&title, &format!("{refresh}<style>{}</style>", include_str!("page.css")), &body)
    }

    /// A page that reloads would wipe what is being typed, so only a paused one has the search box.
    fn controls(&self, is_paused: bool, link: impl Fn(usize, bool) -> String) -> String {
        let (first, text) = (self.selection.places.start, markup(&self.selection.text));
        let anchor =
            |page, is_paused, label| format!(r#"<a href="{}">{label}</a>"#, markup(&link(page, is_paused)));
        let (page, with) =
            (first / PAGE_ROWS + 1, if text.is_empty() { String::new() } else { format!(" with “{text}”") });
        let mut parts = vec![match self.rows.len() {
            0 => format!("No id{with} here"),
            rows => format!(
                "Ids{with}, worst first: {} to {} of {}",
                grouped(first as u64 + 1),
                grouped((first + rows) as u64),
                grouped(self.matches as u64)
            ),
        }];
        parts.extend((page > 1).then(|| anchor(page - 1, is_paused, "Previous")));
        parts.extend((self.selection.places.end < self.matches).then(|| anchor(page + 1, is_paused, "Next")));
        parts.push(anchor(page, !is_paused, if is_paused { "Refresh again" } else { "Pause or search" }));
        let search = format!(
            r#"<form><input name="id" value="{text}" aria-label="Part of an id" placeholder="Part of an id"> <button>Search</button></form>"#
        );
        format!("<nav><span>{}</span>{}</nav>", parts.join(" · "), if is_paused { &search } else { "" })
    }

    fn table_row(&self, row: &Row) -> String {
        let mut checks = Vec::from_iter(self.standings.iter().zip(&row.checks));
        checks.sort_by_key(|(_, cell)| (!cell.is_raised, cell.verdict != Verdict::Violated));
        let checks = checks.into_iter().map(|(standing, cell)| check(&standing.name, cell));
        let goals = row.goals.iter().map(|goal| {
            let (class, sign) = match goal.state {
                State::Completed => ("completed", "✓"),
                State::Failed => ("failed", "✗"),
                State::Running => ("plain", "▸"),
                State::Idle | State::Terminated => ("soft", "·"),
            };
            chip(class, sign, &self.program.goals[goal.id.0].name, &goal.state.to_string())
        });
        let goals = format!("<td>{}</td>", few(goals.collect(), MOST_SHOWN[1]));
        let violations = row.violations.iter().take(MOST_SHOWN[2]).map(|(property, episode)| {
            let lasted = episode.end.map_or(String::new(), |end| {
                format!(", for {} s", rounded(end.seconds() - episode.start.seconds()))
            });
            let (name, why) = (markup(&self.standings[*property].name), sentence(&episode.why.text));
            format!(
                r#"<div>{} <b>{name}</b>{lasted}<br><span class="note">{why}</span></div>"#,
                when(row.at(episode.start))
            )
        });
        format!(
            r#"<tr><th scope="row"><bdi>{}</bdi></th><td>{}</td><td class="{}">{}</td><td>{}</td>{}<td>{}</td></tr>"#,
            markup(row.key.as_deref().unwrap_or("the run")),
            pill(class(row.condition), row.condition.word()),
            if row.is_silent { "inconclusive" } else { "plain" },
            self.ago(row),
            few(checks.collect(), MOST_SHOWN[0]),
            if self.program.scenarios.is_empty() { "" } else { &goals },
            violations.collect::<String>(),
        )
    }
}
