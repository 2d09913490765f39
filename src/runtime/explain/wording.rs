//! Puts what a descent found into words.

use foldhash::HashMap;
use tracegate_operators::kernels::Symbol;
use tracegate_operators::{Comparison, Interpolation, Time};
use tracegate_traces::Kind;

use super::Explanation;
use super::descent::{Aim, FormulaAt, Found, Scene};
use super::measures::Finding;
use crate::program::{Formula, FormulaId, Measure, Value, ValueId};
use crate::words::rounded;

pub(super) struct Wording<'a> {
    pub(super) scene: &'a Scene<'a>,
    /// The trace's texts, by symbol.
    pub(super) texts: &'a [String],
    /// The name of the property.
    pub(super) subject: &'a str,
}

fn seconds(time: i64) -> Time {
    Time::from_nanos(time)
}

impl Wording<'_> {
    pub(super) fn explanation(&self, found: &Found) -> Explanation {
        let (Scene { program, point, settings, .. }, place) = (self.scene, found.place);
        let margin = match found.aim {
            Aim::Lower(margin) | Aim::Upper(margin) => Some(margin),
            Aim::Unknown => None,
        };
        let mut text = match margin {
            None => self.missing(found),
            Some(margin) => {
                let within = found.within.filter(|_| !margin.holds()).map(|within| {
                    let truth = if within.negated { "holds" } else { "fails" };
                    format!("`{}` {truth} at {} s: ", program.show(within.id, point), seconds(within.time))
                });
                let told = self.told(found, margin.holds());
                let closest = match margin.holds() && margin.value().is_finite() {
                    true if told.starts_with("at ") => "closest ",
                    true => "closest: ",
                    false => "",
                };
                format!("{}{closest}{told}", within.unwrap_or_default())
            }
        };
        if let Some(until) =
            found.exclusive.filter(|until| !until.negated && margin.is_some_and(|it| !it.holds()))
        {
            text += &format!("; at {} s it would hold with `until = \"exclusive\"`", seconds(until.time));
        }
        let numbers = found
            .values
            .iter()
            .chain(found.guarded.iter().flat_map(|it| &it.values))
            .filter(|(_, number)| Symbol::number(*number).is_none());
        Explanation {
            time: seconds(place.time),
            formula: self.wanted(place),
            robustness: margin.filter(|_| settings.interpolation == Interpolation::Hold).map(|it| it.value()),
            values: numbers
                .map(|&(id, it)| (program.show_value(id, point), (!it.is_nan()).then_some(it)))
                .collect(),
            text,
            warnings: Vec::new(),
            is_exercised: None,
        }
    }

    /// The reasons for which a pass may say less than it seems to.
    pub(super) fn doubts(
        &self,
        root: FormulaId,
        start: i64,
        premises: &[FormulaId],
        risen: impl Iterator<Item = FormulaId>,
    ) -> Vec<String> {
        let Scene { program, point, now, .. } = self.scene;
        let show = |id| program.show(id, point);
        let mut doubts: Vec<_> =
            premises.iter().map(|&p| format!("its premise `{}` never held", show(p))).collect();
        doubts.extend(
            risen.map(|p| format!("`{}` already held at the start, which does not count as a rise", show(p))),
        );
        // For each sub-formula, the earliest instant at which it is looked at.
        let mut earliest = HashMap::from_iter([(root, start)]);
        for id in program.formulas_of(root).into_iter().rev() {
            let (formula, placed) = (program.terms[id], earliest[&id]);
            let opens = formula.future().map_or(placed, |bounds| placed + bounds.from.nanos(point));
            if placed <= *now && opens > *now {
                doubts.push(format!("the window of `{}` lies wholly after the end of the trace", show(id)));
            }
            for operand in formula.operands() {
                let opens = if formula.past().is_some() { 0 } else { opens };
                earliest.entry(operand).and_modify(|time| *time = opens.min(*time)).or_insert(opens);
            }
        }
        doubts
    }

    fn wanted(&self, FormulaAt { id, negated, .. }: FormulaAt) -> String {
        let Scene { program, point, .. } = self.scene;
        match program.terms[id] {
            Formula::Compare(comparison, a, b) => {
                let comparison = if negated { comparison.opposite() } else { comparison };
                format!("{} {comparison} {}", program.show_value(a, point), program.show_value(b, point))
            }
            _ if negated => format!("!({})", program.show(id, point)),
            _ => program.show(id, point),
        }
    }

    /// What happened, and when.
    fn told(&self, found: &Found, holds: bool) -> String {
        let (Scene { program, point, settings, .. }, FormulaAt { id, negated, time }) =
            (self.scene, found.place);
        let finding = Finding { program, point, subject: self.subject, time };
        let of_measure = match (program.terms[id], &found.guarded) {
            (Formula::Compare(comparison, a, b), Some(conclusion)) => {
                let sides = if program.signals_under(&[a]).is_empty() { [b, a] } else { [a, b] };
                let ([a, b], guard) = (
                    sides.map(|side| program.show_value(side, point)),
                    self.wanted(FormulaAt { negated: !negated, ..found.place }),
                );
                let mut told = format!("{}, while `{guard}`", self.told(conclusion, false));
                if comparison != Comparison::Equal || !negated {
                    told += &format!(" at {} s, which sets the robustness", seconds(found.place.time));
                } else if program.signals_under(&sides[1..]).is_empty() {
                    told += &format!(
                        "; the robustness of 0 is that of this guard, so write `{a} in {{{b}}}` to get the real margin"
                    );
                }
                Some(told)
            }
            (Formula::Compare(comparison, a, b), _) if settings.interpolation == Interpolation::Hold => {
                let comparison = if negated { comparison.opposite() } else { comparison };
                let [x, y] = [a, b].map(|side| program.evaluate(side, point, &found.values));
                let told = finding
                    .compared(a, x, comparison, y)
                    .or_else(|| finding.compared(b, y, comparison.mirrored(), x));
                // A position, or a limit that is no constant, is told beside it.
                let is_clear = !(x.is_nan() || y.is_nan() || rounded(x) == rounded(y) && x != y);
                let said =
                    Vec::from_iter([a, b].into_iter().filter(|&side| program.terms[side].is_measure()));
                told.filter(|_| is_clear).map(|told| self.with_values(told, &found.values, &said))
            }
            (Formula::NonZero(a), _) => finding.lasted(a, negated, holds),
            _ => None,
        };
        of_measure.unwrap_or_else(|| format!("at {} s, {}", seconds(time), self.decided(found, holds)))
    }

    fn decided(&self, found: &Found, holds: bool) -> String {
        let (Scene { program, point, settings, .. }, FormulaAt { id, negated, .. }) =
            (self.scene, found.place);
        let show = |value| program.show_value(value, point);
        // Between samples, an interpolated signal is not what was last held.
        let values = if settings.interpolation == Interpolation::Hold { &found.values[..] } else { &[] };
        let (sentence, said) = match program.terms[id] {
            Formula::Compare(comparison, a, b) if !values.is_empty() => {
                let comparison = if negated { comparison.opposite() } else { comparison };
                let is_constant = |value| program.signals_under(&[value]).is_empty();
                let (a, comparison, b) =
                    if is_constant(a) { (b, comparison.mirrored(), a) } else { (a, comparison, b) };
                let sides = [a, b].map(|side| program.evaluate(side, point, values));
                let look_equal = rounded(sides[0]) == rounded(sides[1]) && sides[0] != sides[1];
                let [first, second] = sides.map(|it| if look_equal { it.to_string() } else { rounded(it) });
                let other = if is_constant(b) { String::new() } else { format!(" = {second}") };
                (format!("`{}` = {first}, wanted `{comparison} {}`{other}", show(a), show(b)), vec![a, b])
            }
            Formula::NonZero(a) => {
                let wish = if holds { "as wanted".into() } else { format!("wanted {}", !negated) };
                (format!("`{}` is {}, {wish}", show(a), holds != negated), vec![a])
            }
            _ => (format!("`{}` is {}", program.show(id, point), holds != negated), Vec::new()),
        };
        self.with_values(sentence, values, &said)
    }

    /// A sentence, and after it the values that it has not said.
    fn with_values(&self, sentence: String, values: &[(ValueId, f64)], said: &[ValueId]) -> String {
        let show = |value| self.scene.program.show_value(value, self.scene.point);
        let others = values.iter().filter(|(value, _)| !said.contains(value));
        let others: Vec<_> = others
            .map(|&(value, number)| format!("`{}` = {}", show(value), self.spell(value, number)))
            .collect();
        if others.is_empty() { sentence } else { format!("{sentence} ({})", others.join(", ")) }
    }

    fn spell(&self, value: ValueId, number: f64) -> String {
        let program = self.scene.program;
        match (Symbol::number(number), &program.terms[value]) {
            (Some(symbol), _) => {
                self.texts.get(symbol as usize).map_or("another text".into(), |text| format!("{text:?}"))
            }
            _ if number.is_nan() => "unknown".into(),
            (_, Value::Truth(..)) => (number != 0.0).to_string(),
            (_, Value::Signal(signal)) if program.signals[signal.0].kind == Kind::Boolean => {
                (number != 0.0).to_string()
            }
            _ => rounded(number),
        }
    }

    fn missing(&self, found: &Found) -> String {
        let (Scene { program, point, now, .. }, FormulaAt { id, time, .. }) = (self.scene, found.place);
        let (formula, shown, end) = (program.terms[id], program.show(id, point), seconds(*now));
        let unknown = found.values.iter().find(|(_, number)| !Symbol::is_known(*number));
        match (unknown, formula.future().map(|bounds| self.scene.ahead(bounds, time))) {
            (Some(&(value, _)), _) => {
                let until =
                    found.known_again.map_or(String::new(), |time| format!(", until {} s", seconds(time)));
                let cause = match program.terms[value] {
                    Value::Integral(..)
                    | Value::Measure(Measure::Count(..) | Measure::Duration(..) | Measure::Lasts(..)) => {
                        let read = program
                            .signals_under(&[value])
                            .into_iter()
                            .map(|(signal, _)| format!("`{}`", program.signals[signal.0].name));
                        format!(
                            ": for a part of its window, {} had no value",
                            Vec::from_iter(read).join(" or ")
                        )
                    }
                    _ => String::new(),
                };
                format!(
                    "`{}` is unknown at {} s{until}{cause}",
                    program.show_value(value, point),
                    seconds(time)
                )
            }
            (_, Some((opens, _))) if opens > *now => {
                format!(
                    "the window of `{shown}` at {} s opens after the trace ends, at {end} s",
                    seconds(time)
                )
            }
            (_, Some((_, closes))) if closes > *now => {
                format!(
                    "`{shown}`, begun at {} s, is still open when the trace ends at {end} s",
                    seconds(time)
                )
            }
            _ => format!("`{shown}` is unknown at {} s", seconds(time)),
        }
    }
}
