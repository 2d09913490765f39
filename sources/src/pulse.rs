//! When to ask a broker whether it is there, and when to give it up.
//!
//! Silence looks the same from a quiet broker and from a dead connection. So a quiet broker is sent
//! a request that does nothing, one at a time. Its answer comes behind all that it had sent before.

use std::time::{Duration, Instant};

use crate::outlet::Outlet;
use crate::protocol::{PATIENCE, SILENT};

/// Even a busy broker gets a request this often, since it too wants a sign of life.
const SLOWEST_PACE: Duration = Duration::from_secs(1);

/// The pace while the listener waits to close.
const CLOSING_PACE: Duration = Duration::from_millis(10);

/// The longest that a thread may block before it looks at its duty again.
const LONGEST_GLANCE: Duration = Duration::from_millis(100);

/// What a connection is to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    Listen,
    /// Send a request.
    Ask,
    /// The answer is overdue. A protocol whose brokers drop answers asks again.
    Remind,
    /// Sign off.
    Leave,
}

/// The timing of one connection's requests.
pub(crate) struct Pulse {
    /// When bytes last came, and when a request or a reminder last went.
    heard: Instant,
    asked: Instant,
    /// Since when an answer has been owed, and whether the listener was closing then.
    owed: Option<(Instant, bool)>,
    is_drained: bool,
    /// The instant of the latest answer, on the inbox's clock.
    pub(crate) answered: i64,
}

impl Pulse {
    pub(crate) fn new() -> Self {
        let now = Instant::now();
        Self { heard: now, asked: now, owed: None, is_drained: false, answered: 0 }
    }

    fn pace(outlet: &Outlet) -> Duration {
        outlet.pace.min(if outlet.is_closing() { CLOSING_PACE } else { SLOWEST_PACE })
    }

    /// How long to wait for bytes before calling [`Self::duty`]. A whole number of these is the pace.
    pub(crate) fn glance(outlet: &Outlet) -> Duration {
        let pace = Self::pace(outlet).max(Duration::from_micros(1));
        pace / pace.as_nanos().div_ceil(LONGEST_GLANCE.as_nanos()) as u32
    }

    /// Notes that bytes have come.
    pub(crate) fn hear(&mut self) {
        self.heard = Instant::now();
    }

    /// Notes that a request has gone.
    pub(crate) fn ask(&mut self, outlet: &Outlet) {
        self.asked = Instant::now();
        self.owed = Some((self.asked, outlet.is_closing()));
    }

    /// Whether the answer that is owed should tell if the broker holds any more messages.
    pub(crate) fn is_draining(&self) -> bool {
        !self.is_drained && matches!(self.owed, Some((_, true)))
    }

    /// Notes the answer, and whether messages from before the request may still be to come.
    pub(crate) fn answer(&mut self, outlet: &Outlet, has_more: bool) {
        self.is_drained |= self.is_draining() && !has_more;
        (self.heard, self.owed) = (Instant::now(), None);
        self.answered = outlet.answered(self.is_drained);
    }

    /// It fails if the broker owes an answer, and has been silent for too long.
    pub(crate) fn duty(&mut self, outlet: &Outlet) -> Result<Duty, &'static str> {
        if outlet.has_ended() {
            return Ok(Duty::Leave);
        }
        let (now, pace) = (Instant::now(), Self::pace(outlet));
        let is_overdue = now - self.asked >= if outlet.is_closing() { pace } else { SLOWEST_PACE };
        // A timer may fire a little early, which must not cost a whole glance.
        let is_quiet = now - self.heard + Self::glance(outlet) / 4 >= pace;
        match self.owed {
            Some((since, _)) if now - since.max(self.heard) > PATIENCE => Err(SILENT),
            Some(_) if now - self.asked >= SLOWEST_PACE => {
                self.asked = now;
                Ok(Duty::Remind)
            }
            None if is_quiet || is_overdue || (outlet.is_closing() && !self.is_drained) => {
                self.ask(outlet);
                Ok(Duty::Ask)
            }
            _ => Ok(Duty::Listen),
        }
    }
}
