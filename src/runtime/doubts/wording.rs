//! Doubts in words: each cause, with its remedy.

use tracegate_operators::Time;
use tracegate_traces::Cause;

use super::Ledger;
use super::ledger::{Doubt, Reason};
use tracegate_language::quoted;

impl Ledger {
    /// A sentence for each cause, about the earliest doubt that it has.
    pub(super) fn sentences(&self, doubts: &[Doubt], point: usize) -> Vec<String> {
        let cause = |doubt: &Doubt| if let Reason::Gap(cause) = doubt.reason { Some(cause) } else { None };
        let mut doubts = doubts.to_vec();
        doubts.sort_by_key(|doubt| (cause(doubt), doubt.first().0));
        doubts.dedup_by_key(|doubt| cause(doubt));
        doubts.iter().map(|doubt| self.sentence(doubt, point)).collect()
    }

    /// The sentence for a pass that rests on when the trace began or ended, if that is in doubt.
    pub(super) fn sentence_on_ends(&self, rests_on_start: bool, rests_on_end: bool) -> Option<String> {
        let change = match (rests_on_start && self.may_begin_earlier, rests_on_end && self.may_end_later) {
            (true, _) => "begun earlier",
            (_, true) => "ended later",
            _ => return None,
        };
        Some(format!(
            "the trace might have {change} with a message that was left out, which could have changed the result; \
             correct the stamps, or raise `lateness` under [live]"
        ))
    }

    fn sentence(&self, doubt: &Doubt, point: usize) -> String {
        let (name, (from, to)) = (quoted(doubt.name), doubt.first());
        let seconds = |nanos: i64| format!("{} s", Time::from_nanos(nanos));
        // A gap may begin a nanosecond after a sample, which is not worth telling.
        let since = |word: &str| match from {
            ..0 => "before the trace began".to_owned(),
            _ => format!("{word} {}", seconds(from / 1000 * 1000)),
        };
        match doubt.reason {
            Reason::Replaced(Some(_)) if self.is_cut_short => format!(
                "the last row is incomplete and was left out, but its value of {name} could have changed the \
                 result; complete the row, or remove it"
            ),
            Reason::Replaced(atom) => {
                let (program, point) = (self.program(), self.points.get(point));
                let effect = atom.map_or("would have been a change".into(), |atom| {
                    match program.metrics.iter().find(|metric| metric.atom == atom) {
                        Some(metric) => format!("could have changed {}", quoted(&metric.name)),
                        None if program.has_measure(atom) => {
                            format!("could have changed {}", quoted(&program.show(atom, point)))
                        }
                        None => {
                            format!("would have given {} another truth", quoted(&program.show(atom, point)))
                        }
                    }
                });
                let split = self.told_apart_by.as_ref().map_or(String::new(), |column| {
                    format!("--by {column} if the rows belong to different traces, ")
                });
                format!(
                    "a sample of {name} that a later one of the same time replaced {effect} {}; use {split}--ties each \
                     to judge every sample, or --ties last if the last one is right",
                    since("at")
                )
            }
            Reason::Gap(Cause::Late) => format!(
                "a message for {name}, stamped {}, came too late and was left out; raise `lateness` under [live], or \
                 check the recording with --include-late",
                since("at")
            ),
            Reason::Gap(Cause::Untimed) => format!(
                "a message for {name} had no usable time and was left out, {}; correct its stamp, or if the clock \
                 really jumped raise `max_jump` under [live]",
                since("after")
            ),
            Reason::Gap(Cause::Unheard | Cause::Unstarted | Cause::Backdated) => format!(
                "{name} was not heard {}, in an outage or through a dropped message, and what it did then could have \
                 changed the result; repeat the run without the gap",
                since("from")
            ),
                        Reason::Gap(Cause::Deleted) => {
                "the start of the recording was deleted by --retain; only a plain `check` reads the checkpoint \
                 that stands for it"
                    .into()
            }
Reason::Gap(Cause::Silent) => format!(
                "the run ended with {name} silent for {}, which is longer than stale_after, and its own clock does not \
                 show that; in a fleet whose clocks agree, set `clock = \"shared\"` under [live]",
                seconds(to.saturating_sub(from) / 1_000_000 * 1_000_000)
            ),
        }
    }
}
