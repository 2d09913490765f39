//! The overview for scripts.

use serde_json::{Value, json};

use super::{Condition, Overview, Row, word};
use crate::Time;
use crate::commands::watch::event::values;
use crate::commands::watch::standing::marks::Sender;
use crate::commands::watch::{Counts, Standing};
use crate::report::number;
use crate::words::clock_time;

/// Keys may be added within a version, and none is removed or changes its meaning.
const VERSION: u32 = 1;

impl Overview {
    pub(crate) fn json(&self) -> String {
        let (traffic, Counts { messages, dropped, late, .. }) = (&self.traffic, self.traffic.counts);
        let entities = traffic.entities.iter().map(|(name, messages)| {
            json!({"name": name, "messages": messages, "silent": traffic.silent.contains(&Sender::Entity(name.clone()))})
        });
        let conditions = Condition::ALL.iter().zip(self.conditions).map(|(it, count)| (it.word(), count));
        let head = json!({
            "version": VERSION, "at": clock_time(Time::from_nanos(self.now())), "trouble": self.trouble(),
            "reloading": traffic.is_reloading, "reload_failed": traffic.has_reload_failed,
            "messages": messages, "dropped": dropped, "late": late, "outages": traffic.outages,
            "lag": self.lag().as_secs_f64(), "entities": entities.collect::<Value>(),
            "standings": self.standings.iter().map(Standing::json).collect::<Value>(),
            "conditions": conditions.collect::<Value>(), "matches": self.matches,
        });
        // A large fleet's rows become text one at a time.
        let (head, rows) =
            (head.to_string(), Vec::from_iter(self.rows.iter().map(|row| self.row(row).to_string())));
        format!("{},\"ids\":[{}]}}\n", &head[..head.len() - 1], rows.join(","))
    }

    fn row(&self, row: &Row) -> Value {
        let checks = self.standings.iter().zip(&row.checks).map(|(check, cell)| {
            let cell = json!({
                "verdict": word(cell.verdict), "raised": cell.is_raised, "violations": cell.violations,
                "margin": cell.margin.map(number),
            });
            (&check.name, cell)
        });
        let goals = row.goals.iter().map(|goal| {
            let (scenario, name) =
                (&self.program.scenarios[goal.scenario].name, &self.program.goals[goal.id.0].name);
            json!({"scenario": scenario, "name": name, "depth": goal.depth, "state": goal.state.to_string()})
        });
        let violations = row.violations.iter().map(|(property, episode)| {
            json!({
                "name": self.standings[*property].name, "time": episode.start.seconds(),
                "at": clock_time(row.at(episode.start)), "cleared_at": episode.end.map(|end| clock_time(row.at(end))),
                "values": values(&episode.why), "explanation": episode.why.text,
            })
        });
        json!({
            "key": row.key, "condition": row.condition.word(), "silent": row.is_silent,
            "heard": row.heard.map(Time::from_nanos).map(clock_time), "checks": checks.collect::<Value>(),
            "goals": goals.collect::<Value>(), "violations": violations.collect::<Value>(),
        })
    }
}
