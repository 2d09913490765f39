//! The state of lowering: what names mean, and the program so far.
//!
//! Whether `a == b` compares numbers depends on how `a` and `b` are used anywhere in the spec. So a
//! spec is lowered twice. The first pass reports problems and learns the [`Kinds`]. The second starts
//! from them, and lowers only what is judged.

use foldhash::{HashMap, HashSet};
use tracegate_vocabulary::Wanted;
use tracegate_vocabulary::lists::{self, ListSignal};
use tracegate_vocabulary::math::{Binary, Unary};
use tracegate_vocabulary::regions::Region;

use super::kinds::Uses;
use super::lists::{canonical, is_reduction};
use super::parser::parse;
use super::{Frame, Kinds, MAX_NESTING, too_deep};
use crate::diagnostics::{Diagnostics, Place, Problem, quoted};
use crate::program::{
    Formula, FormulaId, Literal, Measure, Param, ParamId, Program, RegionId, SignalId, Value, ValueId,
};

/// What a spec declares for its formulas to use.
#[derive(Default)]
pub(crate) struct Scope {
    /// A [`Value::Param`], a Boolean or text. `None` if its value has been refused.
    pub(crate) params: HashMap<String, Option<Value>>,
    pub(crate) numbers: Vec<Param>,
    /// The named expressions. Each place holds a formula.
    pub(crate) definitions: HashMap<String, Place>,
    pub(crate) frames: HashMap<String, Frame>,
    /// `None` if it has been refused.
    pub(crate) regions: HashMap<String, Option<RegionId>>,
    pub(crate) outlines: Vec<(String, Region)>,
    /// Whether anything is interpolated linearly. Two signals compared for equality are then
    /// numbers unless another use says otherwise, so that their crossing is seen.
    pub(crate) linear: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Term {
    Value(ValueId),
    Formula(FormulaId),
}

/// The temporal operators that a formula has anywhere in it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tenses {
    pub(crate) past: bool,
    pub(crate) future: bool,
    pub(crate) unbounded_future: bool,
}

enum Named {
    /// Being lowered, so that meeting it again is a cycle.
    Open,
    /// With its height.
    Done(Option<Term>, usize),
}

pub(crate) struct Checker<'a> {
    pub(crate) scope: &'a Scope,
    pub(crate) program: Program,
    pub(crate) diagnostics: &'a Diagnostics,
    pub(crate) kinds: Kinds,
    pub(crate) used_params: HashSet<String>,
    signals: HashMap<String, SignalId>,
    prefixes: HashSet<String>,
    named: HashMap<&'a str, Named>,
    /// By formula.
    tenses: Vec<Tenses>,
    /// The values that read a signal.
    pub(super) sampled: HashSet<ValueId>,
    /// The values that change between samples, each with a `duration` that makes it so.
    pub(super) growing: HashMap<ValueId, ValueId>,
    /// The operators above the one being lowered, and the most that there have been.
    depth: usize,
    deepest: usize,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(scope: &'a Scope, kinds: Kinds, diagnostics: &'a Diagnostics) -> Self {
        Self {
            scope,
            program: Program {
                params: scope.numbers.clone(),
                regions: scope.outlines.clone(),
                ..Program::default()
            },
            diagnostics,
            kinds,
            used_params: HashSet::default(),
            signals: HashMap::default(),
            prefixes: HashSet::default(),
            named: HashMap::default(),
            tenses: Vec::new(),
            sampled: HashSet::default(),
            growing: HashMap::default(),
            depth: 0,
            deepest: 0,
        }
    }

    /// Lowers the formula that a place holds.
    pub(crate) fn check(&mut self, place: &Place) -> Option<FormulaId> {
        let expr = self.parse(place)?;
        self.condition(&expr, place)
    }

    /// Lowers a named expression, whether or not anything uses it.
    pub(crate) fn check_definition(&mut self, name: &str, place: &Place) {
        self.name(name, place);
    }

    /// A signal or a named expression that must be a value.
    pub(crate) fn named_value(&mut self, name: &str, place: &Place) -> Option<ValueId> {
        match self.name(&canonical(name), place)? {
            Term::Value(value) => self.steady(value, place),
            Term::Formula(_) => {
                self.diagnostics.fail(place, format!("{} is a formula, and has no value", quoted(name)))
            }
        }
    }

    pub(super) fn parse(&mut self, place: &Place) -> Option<Box<super::tree::Expr>> {
        let (text, _) = place.formula.as_ref()?;
        parse(text).map_err(|error| self.diagnostics.add(&place.part(&error.0), error.1)).ok()
    }

    pub(crate) fn tenses(&self, formula: FormulaId) -> Tenses {
        self.tenses[formula.0]
    }

    pub(crate) fn formula(&mut self, formula: Formula) -> FormulaId {
        let id = self.program.terms.formula(formula);
        if id.0 == self.tenses.len() {
            let any = |has: fn(Tenses) -> bool| formula.operands().into_iter().any(|p| has(self.tenses(p)));
            self.tenses.push(Tenses {
                past: formula.past().is_some() || any(|tenses| tenses.past),
                future: formula.future().is_some() || any(|tenses| tenses.future),
                unbounded_future: formula.future().is_some_and(|bounds| bounds.to.is_none())
                    || any(|tenses| tenses.unbounded_future),
            });
        }
        id
    }

    pub(crate) fn value(&mut self, value: Value) -> ValueId {
        let sampled = matches!(value, Value::Signal(_))
            || value.operands().iter().any(|operand| self.sampled.contains(operand));
        let is_duration = matches!(value, Value::Measure(Measure::Duration(..)));
        let grows = value.operands().iter().find_map(|operand| self.growing.get(operand).copied());
        let grows = grows.filter(|_| !value.is_history() && !value.is_measure());
        let id = self.program.terms.value(value);
        self.growing.extend(if is_duration { Some(id) } else { grows }.map(|duration| (id, duration)));
        self.sampled.extend(sampled.then_some(id));
        id
    }

    pub(crate) fn number(&mut self, number: f64) -> ValueId {
        self.value(Value::Number(Literal(number)))
    }

    pub(crate) fn unary(&mut self, function: Unary, a: ValueId) -> ValueId {
        self.value(Value::Unary(function, a))
    }

    pub(crate) fn binary(&mut self, function: Binary, a: ValueId, b: ValueId) -> ValueId {
        self.value(Value::Binary(function, a, b))
    }

    pub(super) fn signal(&mut self, name: &str, fallback: Option<&str>) -> ValueId {
        let id = *self.signals.entry(name.into()).or_insert_with(|| {
            if is_reduction(name) {
                self.kinds.add(name, Uses::NUMBER);
            }
            let mut wanted = Wanted::new(name, self.kinds.kind(name));
            wanted.fallback = fallback.map(String::from);
            self.program.signals.push(wanted);
            SignalId(self.program.signals.len() - 1)
        });
        self.value(Value::Signal(id))
    }

    /// Whether anything lowered so far reads this signal by name.
    pub(crate) fn reads(&self, signal: &str) -> bool {
        self.signals.contains_key(signal)
    }

    /// Asks for every signal of an entity.
    pub(crate) fn read_whole(&mut self, entity: &str) {
        if self.prefixes.insert(entity.into()) {
            self.program.prefixes.push(entity.into());
        }
    }

    /// Whether this signal belongs to an entity that is read whole.
    pub(crate) fn reads_whole(&self, signal: &str) -> bool {
        let ends = signal.match_indices('.').map(|(dot, _)| dot).chain([signal.len()]);
        ListSignal::parse(signal).is_none()
            && ends.into_iter().any(|end| self.prefixes.contains(&signal[..end]))
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.program.warnings.push(warning);
    }

    pub(crate) fn param(&mut self, name: &str, place: &Place) -> Option<Value> {
        self.used_params.insert(name.into());
        let Some(value) = self.scope.params.get(name) else {
            let remedy = "give it a value under [params], or with --param NAME=VALUE";
            let known = self.scope.params.keys().map(String::as_str);
            self.diagnostics.unknown(place, ("parameter", name), known, remedy);
            return None;
        };
        value.clone()
    }

    /// A parameter that must be a number, and its value.
    pub(crate) fn numeric_param(&mut self, name: &str, place: &Place) -> Option<(ParamId, f64)> {
        match self.param(name, place)? {
            Value::Param(param) => Some((param, self.scope.numbers[param.0].value)),
            _ => {
                self.diagnostics.fail(place, format!("the parameter {} must be a number here", quoted(name)))
            }
        }
    }

    pub(super) fn name(&mut self, name: &str, place: &Place) -> Option<Term> {
        let Some((name, definition)) = self.scope.definitions.get_key_value(name) else {
            if self.scope.definitions.contains_key(lists::path(name)) {
                let message = format!("{} is a named expression, and not a list", quoted(lists::path(name)));
                return self.diagnostics.fail(place, Problem::new(message, "write the list's own name"));
            }
            return self.entity_signal(name, place).map(Term::Value);
        };
        match self.named.get(name.as_str()) {
            Some(&Named::Done(term, height)) => {
                term.and_then(|term| self.nested(height, place, |_| Some(term)))
            }
            Some(Named::Open) => {
                let message = format!("{} is defined in terms of itself", quoted(name));
                self.diagnostics.fail(place, Problem::new(message, "give it a name that no signal has"))
            }
            None => {
                self.named.insert(name, Named::Open);
                let outer = std::mem::replace(&mut self.deepest, self.depth);
                let term = self.nested(1, place, |this| this.define(name, definition));
                self.named.insert(name, Named::Done(term, self.deepest - self.depth));
                self.deepest = self.deepest.max(outer);
                term
            }
        }
    }

    fn define(&mut self, name: &str, definition: &Place) -> Option<Term> {
        let expr = self.parse(definition)?;
        let term = self.term(&expr, definition)?;
        // An atom keeps its own spelling, or every 5 would be shown by the name of one.
        match term {
            _ if expr.operands.is_empty() => {}
            Term::Value(value) if !self.sampled.contains(&value) => {}
            Term::Value(value) => _ = self.program.value_names.entry(value).or_insert_with(|| name.into()),
            Term::Formula(p) => _ = self.program.formula_names.entry(p).or_insert_with(|| name.into()),
        }
        Some(term)
    }

    /// Lowers something that lies `levels` deeper, unless that is too deep.
    pub(super) fn nested<T>(
        &mut self,
        levels: usize,
        place: &Place,
        lower: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if self.depth + levels > MAX_NESTING {
            return self.diagnostics.fail(place, too_deep());
        }
        self.depth += levels;
        self.deepest = self.deepest.max(self.depth);
        let lowered = lower(self);
        self.depth -= levels;
        lowered
    }

    /// The signal whose samples a value passes on unchanged, or else the type that it has itself.
    pub(super) fn type_of(&self, mut value: ValueId) -> Result<String, Uses> {
        loop {
            if let Some(source) = self.program.terms[value].source() {
                value = source;
                continue;
            }
            return match self.program.terms[value] {
                Value::Signal(signal) => match &self.program.signals[signal.0].name {
                    name if is_reduction(name) => Err(Uses::NUMBER),
                    name => Ok(name.clone()),
                },
                Value::Text(_) => Err(Uses::TEXT),
                Value::Boolean(_) => Err(Uses::BOOLEAN),
                _ => Err(Uses::NUMBER),
            };
        }
    }

    /// Records that a signal is used in this way.
    pub(super) fn use_as(&mut self, signal: &str, uses: Uses, place: &Place) -> Option<()> {
        self.kinds.add(signal, uses).or_else(|| {
            let message = format!("{} is used both as text and as a number or a Boolean", quoted(signal));
            self.diagnostics.fail(place, Problem::new(message, "a signal has one type in the whole spec"))
        })
    }

    /// Requires a value to be a number.
    pub(crate) fn numeric(&mut self, value: ValueId, place: &Place) -> Option<ValueId> {
        match self.type_of(value) {
            Ok(signal) => self.use_as(&signal, Uses::NUMBER, place).map(|()| value),
            Err(uses) if uses.number => Some(value),
            Err(_) => {
                let found = if let Value::Text(_) = self.program.terms[value] { "text" } else { "a Boolean" };
                let help = "text and Booleans can only be compared, with `==` or `!=`";
                self.diagnostics.fail(place, Problem::new(format!("expected a number, found {found}"), help))
            }
        }
    }

    /// Requires two values to be comparable for equality, and says whether they are numbers.
    pub(crate) fn comparable(&mut self, a: ValueId, b: ValueId, place: &Place) -> Option<bool> {
        match (self.type_of(a), self.type_of(b)) {
            (Ok(signal), Err(uses)) | (Err(uses), Ok(signal)) => {
                self.use_as(&signal, uses, place).map(|()| uses.number)
            }
            (Ok(a), Ok(b)) if self.kinds.unite(&a, &b).is_some() => {
                let untyped = self.kinds.kind(&a) == tracegate_vocabulary::Kind::Any;
                Some(self.kinds.uses(&a).number || untyped && self.scope.linear)
            }
            (Err(a), Err(b)) if a.with(b).is_some() => Some(a.number && b.number),
            _ => self.diagnostics.fail(place, "text is compared with a number or a Boolean"),
        }
    }
}
