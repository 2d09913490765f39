//! Numbers the texts that a program and its trace hold.

use foldhash::HashMap;
use tracegate_operators::kernels::Symbol;

use crate::program::{Formula, Program, Value};

/// A dictionary from texts to [`Symbol`]s.
#[derive(Clone, Debug)]
pub(crate) struct Symbols {
    numbers: HashMap<String, u64>,
    /// Whether two signals are compared. If not, only a few short texts beyond the program's own
    /// are numbered, for explanations to quote, and all others are one symbol.
    open: bool,
}

const MOST_QUOTED: usize = 64;
const LONGEST_QUOTED: usize = 64;
const OTHER: u64 = 1 << 40;

impl Symbols {
    pub(crate) fn of(program: &Program) -> Self {
        let mut symbols = Self { numbers: HashMap::default(), open: true };
        let settings =
            program.properties.iter().map(|property| &property.settings).chain([&program.settings]);
        let constants =
            program.terms.values().iter().chain(settings.flat_map(|settings| settings.init.values()));
        let texts =
            constants.filter_map(|value| if let Value::Text(text) = value { Some(&**text) } else { None });
        for text in ["false", "true"].into_iter().chain(texts) {
            symbols.sample(text, false);
        }
        let sampled = |id| super::values::is_sampled(&program.terms[id]);
        let of_signals =
            |formula: &Formula| matches!(*formula, Formula::Same(a, b) if sampled(a) && sampled(b));
        symbols.open = program.terms.formulas().iter().any(of_signals);
        symbols
    }

    /// The value of a sample. If `loose`, text that spells a number or a Boolean is one.
    pub(crate) fn sample(&mut self, text: &str, loose: bool) -> f64 {
        let next = self.numbers.len() as u64;
        self.find(text, loose).unwrap_or_else(|| {
            if !self.open && (self.numbers.len() >= MOST_QUOTED || text.len() > LONGEST_QUOTED) {
                return Symbol::value(OTHER);
            }
            self.numbers.insert(text.to_owned(), next);
            Symbol::value(next)
        })
    }

    /// The texts, by number.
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
        spelt.or_else(|| self.numbers.get(text).copied().map(Symbol::value))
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
