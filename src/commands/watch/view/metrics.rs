//! The overview in Prometheus' text format. Every label's value is a fixed word or a name from the
//! spec, so no fleet can add a series.

use std::fmt::Write;

use super::{Condition, Overview};
use crate::commands::watch::Standing;
use crate::commands::watch::standing::marks::Sender;

#[derive(Default)]
struct Exposition(String);

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

impl Exposition {
    /// A name that ends in `_total` is a counter's.
    fn family(&mut self, name: &str, help: &str, series: impl IntoIterator<Item = (String, f64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP tracegate_{name} {help}\n# TYPE tracegate_{name} {kind}");
        for (labels, value) in series {
            let labels = if labels.is_empty() { labels } else { format!("{{{labels}}}") };
            let value = match value {
                f64::INFINITY => "+Inf".into(),
                f64::NEG_INFINITY => "-Inf".into(),
                _ => value.to_string(),
            };
            let _ = writeln!(self.0, "tracegate_{name}{labels} {value}");
        }
    }

    fn one(&mut self, name: &str, help: &str, value: f64) {
        self.family(name, help, [(String::new(), value)]);
    }
}

impl Overview {
    pub(crate) fn metrics(&self) -> String {
        let (mut out, traffic) = (Exposition::default(), &self.traffic);
        out.one(
            "healthy",
            "Whether messages are being judged as they come.",
            self.trouble().is_none().into(),
        );
        out.one(
            "catching_up",
            "Whether a resumed run is still reading its recording.",
            self.is_catching_up.into(),
        );
        out.one("lag_seconds", "How long messages wait to be judged.", self.lag().as_secs_f64());
        // Figures that start from nothing would look as if an old violation had cleared and come back.
        if self.is_catching_up {
            return out.0;
        }
        out.one("reload_failed", "Whether the latest reload was refused.", traffic.has_reload_failed.into());
        out.one("messages_total", "Messages of the whole run.", traffic.counts.messages as f64);
        out.one(
            "dropped_messages_total",
            "Messages that could not be read in full, or were refused.",
            traffic.counts.dropped as f64,
        );
        out.one(
            "late_messages_total",
            "Messages that were left out for being late.",
            traffic.counts.late as f64,
        );
        out.one("outages_total", "Outages of a broker or of the monitor.", traffic.outages as f64);
        out.one("brokers_down", "Connections that are in an outage.", traffic.down.len() as f64);

        let conditions = Condition::ALL.iter().zip(self.conditions);
        out.family(
            "ids",
            "Ids by condition.",
            conditions.map(|(it, count)| (label("condition", it.word()), count as f64)),
        );
        out.one(
            "silent_ids",
            "Ids that have passed silent_after, whatever their condition.",
            self.silent as f64,
        );
        let entities = traffic.silent.iter().filter(|it| matches!(it, Sender::Entity(_))).count();
        out.one(
            "silent_entities",
            "Entities outside a fleet that have passed silent_after.",
            entities as f64,
        );

        let verdicts = self.standings.iter().flat_map(|it| {
            let counts =
                [("satisfied", it.satisfied), ("violated", it.violated), ("undecided", it.undecided)];
            counts.map(|(verdict, count)| {
                (format!("{},{}", label("check", &it.name), label("verdict", verdict)), count as f64)
            })
        });
        out.family("verdicts", "Traces by check and verdict.", verdicts);
        let properties = &self.standings[..self.program.properties.len()];
        let each = |value: fn(&Standing) -> Option<f64>| {
            properties.iter().filter_map(move |it| Some((label("check", &it.name), value(it)?)))
        };
        out.family(
            "violations",
            "Violations that have not been withdrawn.",
            each(|it| Some(it.violations as f64)),
        );
        out.family(
            "raised",
            "Traces whose latest violation has not been cleared.",
            each(|it| Some(it.raised as f64)),
        );
        out.family("margin", "The least robustness so far.", each(|it| it.margin));
        out.0
    }
}
