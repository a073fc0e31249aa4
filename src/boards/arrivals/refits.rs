//! Proposing a refit when arrivals call for one. It is a plan like any other, and waits for approval.

use crate::boards::plans::settle;
use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::steering;
use crate::store::{BoardState, Transaction};

/// Fewer records than this give too few comparisons to find criteria in.
pub const ENOUGH_TO_LEARN: usize = 30;

impl Boards {
    /// It follows the arrivals' own transaction, so that their scores do not wait for its preview.
    pub(in crate::boards) fn offer_refit(&self, id: &BoardId) -> Result<()> {
        if self.refit_due(&*self.state(id)?)?.is_none() {
            return Ok(());
        }
        self.change(id, |transaction| {
            let Some(notice) = self.refit_due(&transaction.state)? else { return Ok(()) };
            transaction.notify(notice);
            let plan = self.draft_refit(transaction)?;
            let head = &mut transaction.state.head;
            head.queue.refit_offer = Some(RefitOffer { plan, rows: head.counts.rows });
            Ok(())
        })
    }

    /// An earlier offer that nobody answered gives way to this one.
    fn draft_refit(&self, transaction: &mut Transaction) -> Result<Option<PlanNo>> {
        let head = &transaction.state.head;
        let earlier = head.queue.refit_offer.and_then(|offer| offer.plan);
        let earlier = earlier.filter(|plan| head.open_plans.contains(plan));
        let by = Person { id: "weighin".into(), name: "weighin".to_owned() };
        let refit = Proposal::Actions(vec![Action::Refit(Refit {})]);
        let successor = match self.draft(transaction, &by, refit) {
            Err(Error::Refused(_) | Error::Judging(_) | Error::Offline(_)) => return Ok(earlier),
            drafted => drafted?,
        };
        if let Some(earlier) = earlier {
            let earlier = self.stored_plan(&transaction.state, earlier)?;
            settle(transaction, earlier, PlanStatus::Replaced { successor });
        }
        Ok(Some(successor))
    }

    fn refit_due(&self, state: &BoardState) -> Result<Option<Notice>> {
        let head = &state.head;
        let busy = |job: &Job| match job.purpose {
            Purpose::Plan { .. } => job.state == JobState::Running,
            _ => true,
        };
        let Some(current) = state.current.as_ref().filter(|_| !head.jobs.iter().any(busy)) else {
            return Ok(None);
        };
        let (board, outcome) = (state.board(), &current.outcome);
        // After a no, or no answer, the arrivals must double before it is asked again.
        let since = |rows: u32| rows.saturating_sub(outcome.summary.counted_rows);
        if since(head.counts.rows) < 2 * head.queue.refit_offer.map_or(0, |it| since(it.rows)) {
            return Ok(None);
        }
        let fitted = outcome.fit.estimates.len();
        let is_new = |record: &Record| record.text.is_some_and(|text| text.index() >= fitted);
        let arrivals = board.records.live().filter(|(_, record)| is_new(record)).count();
        let learns = board.brief.method == Method::Compare && !head.offline;
        let refused = head.queue.refit_offer.is_some_and(|offer| offer.rows >= head.counts.rows);
        let outgrown = arrivals >= ENOUGH_TO_LEARN.max(board.records.live_count() - arrivals);
        Ok(match steering::needs_rebalance(&board, outcome).filter(|it| it.arrivals > 0) {
            _ if refused => None,
            Some(it) => Some(Notice::RefitDue { arrivals: it.arrivals, broken: it.broken }),
            None if learns && outgrown => Some(Notice::RefitDue { arrivals, broken: Vec::new() }),
            None => None,
        })
    }
}
