//! A board's daily budget: a standing yes to scoring the records that arrive.

use schemars::JsonSchema;
use serde::Serialize;

use super::purse::{Meter, today};
use super::{Boards, Error, Result};
use crate::domain::*;
use crate::store::Head;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Budget {
    /// What the board may spend in one UTC day without a yes.
    pub daily: Cap,
    /// False for the operator's default, under which a large batch of arrivals still asks first.
    pub own: bool,
    pub spent_today: Cost,
    /// How many records have yet to be scored.
    pub waiting: u32,
}

impl Boards {
    pub fn budget(&self, actor: &Actor, id: &BoardId) -> Result<Budget> {
        self.read(actor, id, |state| {
            let head = &state.head;
            Ok(Budget {
                daily: self.daily_cap(head),
                own: head.daily_budget.is_some(),
                spent_today: self.spent(&Meter::Unasked(id.clone(), today()))?,
                waiting: head.counts.rows - head.counts.placed_rows,
            })
        })
    }

    /// Records that were waiting for money or a yes go ahead. `None` returns to the operator's default.
    pub fn set_budget(&self, actor: &Actor, id: &BoardId, daily: Option<Cap>) -> Result<Budget> {
        daily.map(check_budget).transpose()?;
        self.change_as(actor, id, Role::Approve, |transaction| {
            let head = &mut transaction.state.head;
            head.daily_budget = daily;
            let stuck = |job: &&mut Job| {
                let broke = job.hold.is_some_and(|hold| hold.until == Awaited::Budget);
                job.purpose == Purpose::Arrivals && (broke || job.state == JobState::Waiting)
            };
            for job in head.jobs.iter_mut().filter(stuck).filter(|_| daily.is_some()) {
                (job.state, job.cap) = (JobState::Running, None);
            }
            Ok(())
        })?;
        self.budget(actor, id)
    }

    /// A limit in money alone holds nothing back where no price is known, so the operator's tokens do.
    pub(super) fn daily_cap(&self, head: &Head) -> Cap {
        let default = self.spending.daily_budget;
        let own = head.daily_budget.unwrap_or(default);
        let unpriced = self.models().default().profile().price.is_none();
        Cap { tokens: own.tokens.or(default.tokens.filter(|_| unpriced)), ..own }
    }
}

pub(super) fn check_budget(daily: Cap) -> Result<()> {
    let sound = daily.dollars.is_none_or(|dollars| dollars.is_finite() && dollars >= 0.0);
    if sound && daily != Cap::default() {
        return Ok(());
    }
    Err(Error::Invalid("a daily budget is an amount of dollars, of tokens, or of both".to_owned()))
}
