//! How long to keep trying one request.

use std::time::Duration;

use super::backend::{Flaw, Outage};

/// If three calls in ten fail at random, this many in a row happens once in twenty million.
pub(super) const MOST_TRIES: u32 = 14;
/// After this many repeats in a row gave nothing, bad replies are the model's habit and not noise.
const HOPELESS_REPEATS: u32 = 24;
/// A server that asks for a longer wait than this is reported as unavailable.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// What the model's other calls have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Experience {
    pub replies: u64,
    /// Repeats after a bad reply, since one last gave a good answer.
    pub vain_repeats: u32,
    pub reasons: bool,
}

#[derive(Default)]
pub(super) struct Patience {
    outages: u32,
    time_outs: u32,
    replies_seen: u64,
    strikes: u32,
    pub bad_replies: u32,
}

pub(super) enum BadReply {
    Flawed(Flaw),
    /// It filled all the room that it will ever be given.
    Endless,
    Rejected,
}

impl Patience {
    /// How long to wait before trying again, or `None` to give up.
    pub fn after_outage(
        &mut self,
        kind: Outage,
        retry_after: Option<Duration>,
        first_delay: Duration,
        experience: Experience,
    ) -> Option<Duration> {
        let others_answered = experience.replies > self.replies_seen;
        self.replies_seen = experience.replies;
        if others_answered {
            self.time_outs = 0;
        }
        // Losing the race for a rate limit is no sign that the server is down.
        self.outages += u32::from(!(others_answered && kind == Outage::RateLimited));
        self.time_outs += u32::from(kind == Outage::TimedOut);
        let likely_wrong_address = kind == Outage::Unreachable && experience.replies == 0;
        let most = if likely_wrong_address { 4 } else { MOST_TRIES };
        let asked = retry_after.unwrap_or_default();
        if self.outages >= most || self.time_outs >= 6 || asked > LONGEST_WAIT {
            return None;
        }
        let backoff = first_delay * 2_u32.pow(self.outages.saturating_sub(1).min(4));
        Some(asked + backoff.mul_f64(rand::random_range(0.5..1.0)))
    }

    /// Whether to ask again.
    pub fn after_bad_reply(&mut self, reply: BadReply, experience: Experience) -> bool {
        self.bad_replies += 1;
        // The likelier a fault is to repeat, or the dearer, the fewer tries it gets.
        self.strikes += match reply {
            BadReply::Flawed(Flaw::PromptCut { .. }) => MOST_TRIES,
            BadReply::Flawed(Flaw::Refused) | BadReply::Endless => 5,
            BadReply::Rejected => 3,
            BadReply::Flawed(Flaw::Cut | Flaw::Empty | Flaw::Malformed) => 1,
        };
        let hopeless = experience.vain_repeats >= HOPELESS_REPEATS && self.bad_replies >= 3;
        self.strikes < MOST_TRIES && !hopeless
    }
}
