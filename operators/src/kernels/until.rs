//! `p U[a,b] q`.
//!
//! It is the conjunction of three things that are each easy to slide:
//!
//! - `F[a,b] q`: there is a witness in the window;
//! - from t + a, `p` holds until *some* witness, looking at least as far as t + b;
//! - `G[0,a] p`: `p` holds until the window opens.
//!
//! If the witness of the second lies beyond the window, then `p` holds all through the window, and
//! the witness of the first will do. So how far the second looks makes no difference.

mod tick;

use super::bounds::{Context, Monotone};
use super::clamp::{Clamp, append_values, extend_to_end, zip_clamps};
use super::connective::Connective;
use super::future::Future;
use super::mask::Mask;
use super::pair::Pair;
use super::shift::Advance;
use super::steps::{CROWD, Queue, count_through};
use super::tick::BoundTick;
use super::unbounded::Unbounded;
use super::{Extreme, FOREVER, Margin, Steps, View};
use crate::{AtEnd, UntilMode, Window};

/// Both ends of the window are included. It comes at most `b` late and holds the steps of `b`. If
/// those are a crowd, or `b` is infinite, it holds only what is undecided.
#[derive(Clone, Debug)]
pub(crate) struct Until {
    search: Search,
    /// `G[0,a] p`, unless that window is empty.
    lead: Option<(Future, Connective)>,
    /// Unknown where an unbounded window would begin after the last instant, even if `lead` is false.
    mask: Option<Mask>,
    scratch: [Steps; 2],
}

#[derive(Clone, Debug)]
enum Search {
    Within(Box<(Reach, Witness, Connective)>),
    Anywhere(Box<Unbounded>),
}

/// How far from t `p` must hold besides, if the search for a witness begins `from` away.
pub(crate) fn lead(from: i64, mode: UntilMode) -> Option<i64> {
    (from > 0).then_some(from - i64::from(mode == UntilMode::Exclusive))
}

impl Until {
    pub(crate) fn new(window: Window, mode: UntilMode, at_end: AtEnd) -> Self {
        let Window { from, to, .. } = window;
        let search = match to {
            Some(to) => {
                let witness = Witness::new(from, to);
                Search::Within(Box::new((Reach::new(from, to, mode), witness, Connective::and())))
            }
            None => Search::Anywhere(Box::new(Unbounded::until(from, mode, at_end))),
        };
        Self {
            search,
            lead: lead(from, mode).map(|to| (Future::new(Extreme::Min, 0, to), Connective::and())),
            mask: (to.is_none() && from > 0 && at_end == AtEnd::Unknown).then(|| Mask::near_end(from)),
            scratch: Default::default(),
        }
    }
}

impl Monotone for Until {
    fn binary(&self) -> bool {
        true
    }

    fn step(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        let [first, second] = &mut self.scratch;
        match &mut self.search {
            Search::Within(parts) => {
                let (reach, witness, and) = &mut **parts;
                reach.step(p, q, first);
                witness.step(q, first.through, context, second);
                and.step(first.view(), second.view(), context, out);
            }
            Search::Anywhere(unbounded) => unbounded.step(p, q, context, out),
        }
        // Each further stage reads the result so far from `first`.
        if let Some((lead, and)) = &mut self.lead {
            first.clear();
            second.clear();
            std::mem::swap(first, out);
            lead.step(p, p, context, second);
            and.step(first.view(), second.view(), context, out);
        }
        if let Some(mask) = &mut self.mask {
            first.clear();
            std::mem::swap(first, out);
            mask.step(first.view(), first.view(), context, out);
        }
        // The room of a large round is better used by the next kernel, while it is in the cache.
        self.scratch
            .iter_mut()
            .for_each(|it| if it.times.len() > CROWD { *it = Steps::default() } else { it.clear() });
    }

    #[inline(always)]
    fn fits(&self, p: i64, q: i64) -> Option<i64> {
        self.parts_fit(p, q)
    }

    #[inline(always)]
    fn tick(&mut self, p: BoundTick, q: BoundTick) -> BoundTick {
        self.tick_parts(p, q)
    }

    fn foresee(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        self.foresee_parts(p, q, context, out);
    }

    fn held(&self) -> usize {
        let lead = self.lead.as_ref().map_or(0, |(lead, and)| lead.held() + and.held());
        lead + match &self.search {
            Search::Within(parts) => parts.0.held() + parts.1.window.held() + parts.2.held(),
            Search::Anywhere(unbounded) => unbounded.held(),
        }
    }
}

/// `F[a,b] q`, but true wherever [`Reach`] has answered early, which it does only with a witness in
/// the window.
#[derive(Clone, Debug)]
struct Witness {
    window: Future,
    /// The window's latest value.
    current: Margin,
    /// The last instant that has been answered early, until the window has passed it.
    waived: Option<i64>,
}

impl Witness {
    fn new(from: i64, to: i64) -> Self {
        Self { window: Future::new(Extreme::Max, from, to), current: Margin::NONE, waived: None }
    }

    /// `out` is empty, and goes at least as far as `answered`.
    #[inline]
    fn step(&mut self, q: View, answered: i64, context: Context, out: &mut Steps) {
        self.window.step(q, q, context, out);
        let before = self.current;
        self.current = out.view().last_or(before);
        if let Some(waived) = self.waived {
            let passed = out.view().take(waived + 1);
            let (count, value) = (passed.times.len(), passed.last_or(before));
            let resumes = out.through > waived;
            out.times.splice(..count, resumes.then_some(waived + 1));
            out.values.splice(..count, resumes.then_some(value));
            (out.through, self.waived) = (out.through.max(waived), self.waived.filter(|_| !resumes));
        }
        if answered > out.through {
            out.push(out.through + 1, Margin::TRUE);
            (out.through, self.waived) = (answered, Some(answered));
        }
    }
}

/// At t, `p U q` from t + a, as far as the operands are known once they have reached t + b. In a
/// crowded window, it answers as soon as nothing later can matter.
#[derive(Clone, Debug)]
struct Reach {
    width: i64,
    mode: UntilMode,
    pair: Pair,
    /// From the step that holds at `through`. The first `extended` of them reach to the end of the
    /// last of those, and `rest` is all the others in one.
    stretches: Queue<Clamp>,
    extended: usize,
    rest: Clamp,
    through: i64,
    given: Margin,
    advance: Advance,
    /// It is crowded with more stretches.
    room: usize,
}

impl Reach {
    fn new(from: i64, to: i64, mode: UntilMode) -> Self {
        Self {
            width: to - from,
            mode,
            pair: Pair::default(),
            stretches: Queue::default(),
            extended: 0,
            rest: Clamp::EMPTY,
            through: -1,
            given: Margin::NONE,
            advance: Advance::new(from),
            room: CROWD,
        }
    }

    fn step(&mut self, p: View, q: View, out: &mut Steps) {
        let old = self.stretches.len();
        zip_clamps(&mut self.pair, p, q, self.mode, self.stretches.back());
        let known = self.stretches.view().through;
        let mut through = if known == FOREVER { FOREVER } else { (known - self.width).max(self.through) };

        let is_crowded = old > self.room;
        if is_crowded || count_through(self.stretches.view().times, through) > self.extended {
            extend_to_end(self.stretches.values_mut());
            if is_crowded {
                self.stretches.join_equals();
                let View { times, values, .. } = self.stretches.view();
                let decided = values.partition_point(|stretch| stretch.is_decided());
                through = through.max(times.get(decided).map_or(known, |time| time - 1));
                self.room = CROWD.max(2 * (times.len() - decided));
            }
            (self.extended, self.rest) = (self.stretches.len(), Clamp::EMPTY);
        } else {
            self.rest =
                self.stretches.view().values[old..].iter().fold(self.rest, |rest, &next| rest.then(next));
        }

        if through > self.through {
            // The step that was last given is given again, since it now looks further ahead.
            let View { times, values, .. } = self.stretches.view();
            let (from, due) = (self.through + 1, count_through(times, through));
            let first = usize::from(times.get(1) == Some(&from));
            out.reserve(due - first);
            out.change(from, values[first].apply(self.rest.witness), &mut self.given);
            let later = View { times: &times[first + 1..due], values: &values[first + 1..due], through };
            append_values(later, self.rest.witness, out);
            self.given = out.view().last_or(self.given);
            self.stretches.pop(due - 1);
            if due > CROWD {
                self.stretches.shrink();
            }
            (self.extended, self.through) = (self.extended - (due - 1), through);
        }
        out.through = through;
        self.advance.step(out);
    }

    fn held(&self) -> usize {
        self.pair.held() + self.stretches.len()
    }
}
