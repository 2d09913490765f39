//! Prints a plan.

use std::fmt::Write;

use tracegate_operators::Time;
use tracegate_operators::kernels::{Extreme, Folded, History, Measure};

use super::{Atom, Block, Limit, NodeId, Plan, Points, Task};
use crate::program::{Bounds, Length};

impl Plan {
    /// A line for each node, with the lanes that it needs and the nodes that share it.
    pub(crate) fn explain(&self, points: &Points) -> String {
        let block = Block::new(self, points, 0..points.len());
        let mut readers = vec![0; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.inputs).for_each(|&input| readers[input] += 1);
        let mut text = format!("{:>4}  {:>7}  operator\n", "node", "lanes");
        for (id, node) in self.nodes.iter().enumerate() {
            let inputs: String = node.inputs.iter().map(|input| format!(" #{input}")).collect();
            let _ = write!(
                text,
                "{:>4}  {:>7}  {}",
                format!("#{id}"),
                block.lanes(id).points.len(),
                self.label(id)
            );
            if !inputs.is_empty() {
                let _ = write!(text, "  from{inputs}");
            }
            if !node.swept.is_empty() {
                let names: Vec<_> =
                    node.swept.iter().map(|param| &*self.program.params[param.0].name).collect();
                let _ = write!(text, "  (once per {})", names.join(", "));
            }
            if readers[id] > 1 {
                let _ = write!(text, "  (shared by {})", readers[id]);
            }
            text.push('\n');
        }
        text
    }

    pub(crate) fn label(&self, node: NodeId) -> String {
        let program = &self.program;
        let value = |id| program.show_value(id, &[]);
        let bound = |length| match length {
            Length::Nanos(nanos) => Time::from_nanos(nanos).to_string(),
            Length::Param(param) => format!("${}", program.params[param.0].name),
        };
        let window = |Bounds { from, to }| format!("[{},{}]", bound(from), to.map_or("inf".into(), bound));
        let over = |length: Option<Length>| {
            length.map_or("so far".into(), |it| format!("of the past {} s", bound(it)))
        };
        let pick = |extreme, min, max| if extreme == Extreme::Min { min } else { max };
        let threshold = |Limit { param, negated, strict }| {
            let (relation, sign) = (if strict { ">" } else { ">=" }, if negated { "-" } else { "" });
            format!("threshold {relation} {sign}${}", program.params[param.0].name)
        };
        match self.nodes[node].task {
            Task::Signal(signal) => format!("samples of {}", program.signals[signal.0].name.escape_debug()),
            Task::Start(needed) | Task::Samples(needed) => format!("start at sample {needed}"),
            Task::Hold { .. } => "hold".into(),
            Task::Resample => "resample".into(),
            Task::History(History::Past(aggregate, _), length) => {
                format!("{aggregate:?} {}", over(length)).to_lowercase()
            }
            Task::History(History::Integral(_), length) => format!("integral {}", over(length)),
            Task::Truths => "truth".into(),
            Task::Measure(Measure::Ago(_), length, _) => {
                format!("value {} s ago", length.map(bound).unwrap_or_default())
            }
            Task::Measure(Measure::Latch, ..) => "latch".into(),
            Task::Measure(Measure::Count(_), length, _) => format!("count {}", over(length)),
            Task::Measure(_, length, _) => format!("duration {}", over(length)),
            Task::History(History::Last(aggregate, size), _) => {
                format!("{aggregate:?} of the last {size}").to_lowercase()
            }
            Task::History(history, _) => format!("{history:?}").to_lowercase(),
            Task::Compute(id, _) | Task::Test(Atom::NonZero(id) | Atom::Level(id), ..) => value(id),
            Task::Test(Atom::Constant(holds), ..) => holds.to_string(),
            Task::Test(Atom::Compare(comparison, a, b), ..) => {
                format!("{} {comparison} {}", value(a), value(b))
            }
            Task::Test(Atom::Same(a, b), ..) => format!("{} == {}", value(a), value(b)),
            Task::Test(Atom::Known(id), ..) => format!("{} has a value", value(id)),
            Task::Linear { comparison, sides: (a, b), .. } => {
                format!("{} {comparison} {}, interpolated", value(a), value(b))
            }
            Task::Known(_) => "known".into(),
            Task::Threshold(limit) => threshold(limit),
            Task::FoldFronts(_, extreme, bounds, _) => {
                let (connective, operator) = (pick(extreme, "||", "&&"), pick(extreme, "G", "F"));
                format!("instants that can decide {connective}, for fold {operator}{}", window(bounds))
            }
            Task::Pick(limit) => format!("that fold at {}", threshold(limit)),
            Task::Not => "!".into(),
            Task::Connective(extreme) => pick(extreme, "&&", "||").into(),
            Task::Future(extreme, bounds, _) => format!("{}{}", pick(extreme, "G", "F"), window(bounds)),
            Task::Past(extreme, bounds) => format!("{}{}", pick(extreme, "H", "O"), window(bounds)),
            Task::Until(bounds, ..) => format!("U{}", window(bounds)),
            Task::Since(bounds, _) => format!("S{}", window(bounds)),
            Task::Nested(nested, _) => {
                let operator = if nested.until.is_some() { "U" } else { pick(nested.extreme, "G", "F") };
                format!(
                    "{operator}[0,inf]{}",
                    nested.beside.map_or("", |it| pick(it, " under &&", " under ||"))
                )
            }
            Task::Fold(folded, bounds, _) => {
                let (operator, of) = match folded {
                    Folded::One(extreme) => (pick(extreme, "G", "F"), ""),
                    Folded::Two(extreme) => (pick(extreme, "G", "F"), pick(extreme, " of ||", " of &&")),
                    Folded::Until(_) => ("U", ""),
                };
                format!("fold {operator}{}{of}", window(bounds))
            }
        }
    }
}
