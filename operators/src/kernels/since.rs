//! `p S[a,b] q`: the mirror image of [until](super::until), taken apart in the same way.

use super::bounds::{Context, Monotone};
use super::clamp::{Clamp, zip_clamps};
use super::connective::Connective;
use super::pair::Pair;
use super::past::{Cut, LooksBack};
use super::shift::Delay;
use super::trailing::Trailing;
use super::until::lead;
use super::{Extreme, Margin, Steps, View};
use crate::{UntilMode, Window};

/// Both ends of the window are included. It has no delay, and holds the steps of the last `b`, or
/// of the last `a` if `b` is infinite.
#[derive(Clone, Debug)]
pub(crate) struct Since {
    mode: UntilMode,
    pair: Pair,
    stretches: Steps<Clamp>,
    parts: Cut<Parts>,
}

#[derive(Clone, Debug)]
struct Parts {
    /// `p S q` with no window.
    so_far: Margin,
    /// `O[0,b−a] q`.
    witness: (Trailing, Connective),
    delay: Delay,
    /// `H[0,a] p`, unless that window is empty.
    lead: Option<(Trailing, Connective)>,
    scratch: [Steps; 4],
}

impl Since {
    pub(crate) fn new(window: Window, mode: UntilMode) -> Self {
        let parts = Parts {
            so_far: Margin::FALSE,
            witness: (Trailing::new(Extreme::Max, window.width()), Connective::and()),
            delay: Delay::new(window.from, Margin::FALSE),
            lead: lead(window.from, mode)
                .map(|to| (Trailing::new(Extreme::Min, Some(to)), Connective::and())),
            scratch: Default::default(),
        };
        Self { mode, pair: Pair::default(), stretches: Steps::default(), parts: Cut::new(parts) }
    }
}

impl Monotone for Since {
    fn binary(&self) -> bool {
        true
    }

    fn step(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        zip_clamps(&mut self.pair, p, q, self.mode, &mut self.stretches);
        self.parts.step(self.stretches.view(), context, out);
        self.stretches.clear();
    }

    fn held(&self) -> usize {
        let Parts { witness, delay, lead, .. } = &self.parts.operator;
        self.pair.held() + witness.0.held() + delay.held() + lead.as_ref().map_or(0, |(lead, _)| lead.held())
    }
}

impl LooksBack for Parts {
    type Value = Clamp;

    fn step(&mut self, input: View<Clamp>, context: Context, out: &mut Steps) {
        let [operand, windowed, since, both] = &mut self.scratch;
        for (&time, stretch) in input.times.iter().zip(input.values) {
            self.so_far = stretch.apply(self.so_far);
            since.push(time, self.so_far);
        }
        since.through = input.through;
        operand.append_map(input, |stretch| stretch.witness);
        self.witness.0.step(operand.view(), windowed);
        self.witness.1.step(since.view(), windowed.view(), context, both);

        if let Some((lead, and)) = &mut self.lead {
            [&mut *operand, windowed, since].into_iter().for_each(Steps::clear);
            self.delay.step(both.view(), since);
            operand.append_map(input, |stretch| stretch.hold);
            lead.step(operand.view(), windowed);
            and.step(since.view(), windowed.view(), context, out);
        } else {
            out.append(both.view());
        }
        self.scratch.iter_mut().for_each(Steps::clear);
    }
}
