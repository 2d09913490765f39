//! Numbers the texts that a program and its trace hold.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use tracegate_operators::kernels::{Chunk, Symbol};

use crate::program::{Formula, Program, Value, ValueId};

/// A dictionary from texts to [`Symbol`]s.
#[derive(Clone, Debug)]
pub(crate) struct Symbols {
    numbers: HashMap<String, u64>,
    /// Whether two signals are compared. If not, only a few short texts beyond the program's own
    /// are numbered, for explanations to quote, and all others are one symbol.
    open: bool,
    /// The texts that came when `numbers` was full. They count on from [`OTHER`], and no number
    /// is used twice.
    passing: HashMap<Box<str>, u64>,
    latest: u64,
    /// How many of each signal's latest samples can still be compared, if there is such a number.
    depth: Option<usize>,
    /// Those samples, by signal.
    recent: Vec<VecDeque<f64>>,
}

const MOST_QUOTED: usize = 64;
const LONGEST_QUOTED: usize = 64;
/// Where two signals are compared, so many texts are kept for good.
const MOST_KEPT: usize = if cfg!(test) { 3 } else { 1 << 16 };
const OTHER: u64 = 1 << 40;

/// How many of a signal's latest samples a value can be, unless it can be one of any age.
fn depth(program: &Program, id: ValueId) -> Option<usize> {
    match program.terms[id] {
        Value::Signal(_) => Some(1),
        Value::Prev(operand) => Some(depth(program, operand)? + 1),
        ref value => value.operands().is_empty().then_some(0),
    }
}

impl Symbols {
    pub(crate) fn of(program: &Program) -> Self {
        let mut numbers = HashMap::default();
        let settings =
            program.properties.iter().map(|property| &property.settings).chain([&program.settings]);
        let constants =
            program.terms.values().iter().chain(settings.flat_map(|settings| settings.init.values()));
        let texts =
            constants.filter_map(|value| if let Value::Text(text) = value { Some(&**text) } else { None });
        for text in ["false", "true"].into_iter().chain(texts) {
            let next = numbers.len() as u64;
            numbers.entry(text.to_owned()).or_insert(next);
        }
        let sampled = |id| super::values::is_sampled(&program.terms[id]);
        let of_signals =
            |formula: &Formula| matches!(*formula, Formula::Same(a, b) if sampled(a) && sampled(b));
        let open = program.terms.formulas().iter().any(of_signals);
        let compared = program.terms.formulas().iter().filter(|it| matches!(it, Formula::Same(..)));
        let depth =
            compared.flat_map(Formula::values).try_fold(1, |most, id| Some(depth(program, id)?.max(most)));
        Self {
            numbers,
            open,
            passing: HashMap::default(),
            latest: OTHER,
            depth: depth.filter(|_| open),
            recent: Vec::new(),
        }
    }

    /// Takes each signal's next samples. If all signals have then come equally far, it may forget
    /// the texts that nothing can be compared with any more.
    #[inline]
    pub(crate) fn pass(&mut self, signals: &[Chunk]) {
        if let Some(depth) = self.depth {
            self.forget(signals, depth);
        }
    }

    /// Whether it must be [passed](Self::pass) the samples.
    pub(crate) fn may_forget(&self) -> bool {
        self.depth.is_some()
    }

    fn forget(&mut self, signals: &[Chunk], depth: usize) {
        self.recent.resize(signals.len(), VecDeque::new());
        for (recent, signal) in self.recent.iter_mut().zip(signals) {
            recent.extend(signal.numbers.values.rchunks(depth).next().unwrap_or_default());
            recent.drain(..recent.len().saturating_sub(depth));
        }
        let is_level = signals.iter().all(|signal| signal.numbers.through == signals[0].numbers.through);
        if self.passing.len() > 2 * depth * signals.len() && is_level {
            let live = HashSet::from_iter(self.recent.iter().flatten().filter_map(|&it| Symbol::number(it)));
            self.passing.retain(|_, number| live.contains(number));
        }
    }

    /// The value of a sample. If `loose`, text that spells a number or a Boolean is one.
    pub(crate) fn sample(&mut self, text: &str, loose: bool) -> f64 {
        let next = self.numbers.len() as u64;
        self.find(text, loose).unwrap_or_else(|| {
            if !self.open && (self.numbers.len() >= MOST_QUOTED || text.len() > LONGEST_QUOTED) {
                return Symbol::value(OTHER);
            }
            if self.open && self.numbers.len() >= MOST_KEPT {
                self.latest += 1;
                self.passing.insert(text.into(), self.latest);
                return Symbol::value(self.latest);
            }
            self.numbers.insert(text.to_owned(), next);
            Symbol::value(next)
        })
    }

    /// The texts that are kept for good, by number.
    pub(crate) fn texts(&self) -> Vec<String> {
        let mut texts = vec![String::new(); self.numbers.len()];
        self.numbers.iter().for_each(|(text, &number)| texts[number as usize].clone_from(text));
        texts
    }

    /// The value of a text in the program.
    pub(crate) fn constant(&self, text: &str, loose: bool) -> f64 {
        self.find(text, loose).expect("the program's texts are numbered first")
    }

    fn find(&self, text: &str, loose: bool) -> Option<f64> {
        let spelt = if loose { Self::spelt(text) } else { None };
        spelt
            .or_else(|| self.numbers.get(text).or_else(|| self.passing.get(text)).copied().map(Symbol::value))
    }

    /// The value of an `init`, for an entity that is read whole. Its later texts count on from it.
    pub(crate) fn initial(text: &str) -> f64 {
        Self::spelt(text).unwrap_or(Symbol::value(Symbol::FALSE + 2))
    }

    /// The number or Boolean that a text spells.
    pub(crate) fn spelt(text: &str) -> Option<f64> {
        let truth = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word));
        let truth = truth.map(|truth| Symbol::value(Symbol::FALSE + truth as u64));
        truth.or_else(|| text.parse().ok().filter(|number: &f64| !number.is_nan()))
    }
}
