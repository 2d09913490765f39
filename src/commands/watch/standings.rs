//! A live run's scoreboard. Each check of a new trace is entered as inconclusive, and that entry is
//! retracted when its verdict is announced, as the announced one is if it is withdrawn.

use tracegate_operators::scoreboard::{Scoreboard, Tally};

use super::status::{Status, undecided};

#[derive(Default)]
pub(crate) struct Standings {
    scoreboard: Scoreboard,
    /// How many of the status's traces, and of its decisions, have been entered.
    traces: usize,
    decided: usize,
}

impl Standings {
    /// Catches up with `status`, and gives a tally for each property and then each scenario.
    pub(crate) fn revise(&mut self, status: &Status) -> Vec<Tally> {
        let checks = status.program.properties.len() + status.program.scenarios.len();
        for trace in self.traces..status.traces.len() {
            (0..checks).for_each(|cell| self.scoreboard.insert(undecided(cell, trace)));
        }
        for &(before, entry) in &status.decided[self.decided..] {
            self.scoreboard.retract(before);
            self.scoreboard.insert(entry);
        }
        (self.traces, self.decided) = (status.traces.len(), status.decided.len());
        let tallies = self.scoreboard.tallies();
        (0..checks).map(|cell| tallies.get(&cell).copied().unwrap_or_default()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Notice;
    use crate::{Spec, Time, Verdict};

    #[test]
    fn a_violation_moves_its_key_out_of_the_open_ones_until_all_are_withdrawn() {
        let program = Spec::from_formula("G(x > 0)").compile().unwrap().into();
        let (mut status, mut standings) =
            (Status { program, traces: Vec::new(), decided: Vec::new() }, Standings::default());
        (0..3).for_each(|key| status.begin(Some(key.to_string()), 0));
        assert_eq!(standings.revise(&status)[0].counts, [0, 3, 0]);
        for (trace, seconds) in [(2, 5), (1, 3), (2, 9)] {
            status.note(trace, &Notice::Violation { property: 0, time: Time::from_secs(seconds) });
        }
        let tally = standings.revise(&status)[0];
        assert_eq!((tally.counts, tally.worst()), ([0, 1, 2], Some((Verdict::Violated, 1, Some(3.0)))));
        for (trace, seconds, left) in [(2, 5, [0, 1, 2]), (1, 3, [0, 2, 1]), (2, 9, [0, 3, 0])] {
            let (time, reason) = (Time::from_secs(seconds), String::new());
            status.note(trace, &Notice::ViolationWithdrawn { property: 0, time, reason });
            assert_eq!(standings.revise(&status)[0].counts, left);
        }
    }
}
