//! A live run's scoreboard. Each check of a new trace is entered as inconclusive, and that entry is
//! retracted when its verdict becomes certain.

use tracegate_operators::Verdict;
use tracegate_operators::scoreboard::{Entry, Scoreboard, Tally};

use super::Board;

#[derive(Default)]
pub(crate) struct Standings {
    scoreboard: Scoreboard,
    /// How many of the board's traces, and of its decisions, have been entered.
    traces: usize,
    decided: usize,
}

impl Standings {
    /// Catches up with `board`, and gives a tally for each property and then each scenario.
    pub(crate) fn revise(&mut self, board: &Board) -> Vec<Tally> {
        let checks = board.program.properties.len() + board.program.scenarios.len();
        let open = |cell, trace| Entry { cell, trace, verdict: Verdict::Inconclusive, margin: None };
        for trace in self.traces..board.traces.len() {
            (0..checks).for_each(|cell| self.scoreboard.insert(open(cell, trace)));
        }
        for &entry in &board.decided[self.decided..] {
            self.scoreboard.retract(open(entry.cell, entry.trace));
            self.scoreboard.insert(entry);
        }
        (self.traces, self.decided) = (board.traces.len(), board.decided.len());
        let tallies = self.scoreboard.tallies();
        (0..checks).map(|cell| tallies.get(&cell).copied().unwrap_or_default()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Notice;
    use crate::{Spec, Time};

    #[test]
    fn a_violation_moves_its_key_out_of_the_open_ones_once() {
        let program = Spec::from_formula("G(x > 0)").compile().unwrap().into();
        let (mut board, mut standings) =
            (Board { program, traces: Vec::new(), decided: Vec::new() }, Standings::default());
        (0..3).for_each(|key| board.begin(Some(key.to_string()), 0));
        assert_eq!(standings.revise(&board)[0].counts, [0, 3, 0]);
        for (trace, seconds) in [(2, 5), (1, 3), (2, 9)] {
            board.note(trace, &Notice::Violation { property: 0, time: Time::from_secs(seconds) });
        }
        let tally = standings.revise(&board)[0];
        assert_eq!((tally.counts, tally.worst()), ([0, 1, 2], Some((Verdict::Violated, 1, Some(3.0)))));
    }
}
