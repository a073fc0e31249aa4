//! Arrivals that stopped for want of the model or of budget go on by themselves.
//!
//! Trying again is the only test of either. It costs nothing while the cause remains.

use std::time::Duration;

use crate::boards::{Boards, Error, Result};
use crate::domain::*;
use crate::model::ModelError;
use crate::store::{Head, Transaction};

const LONGEST_WAIT_SECONDS: u64 = 60;

/// What a failure leaves arrivals waiting for, unless it takes a person.
pub(in crate::boards) fn awaited(error: &Error) -> Option<Awaited> {
    match error {
        Error::Model(ModelError::OverBudget(_)) => Some(Awaited::Budget),
        Error::Model(_) => Some(Awaited::Model),
        _ => None,
    }
}

/// Puts a running job on hold if it can go on by itself. Returns whether people know of that already.
pub(in crate::boards) fn hold(
    transaction: &mut Transaction,
    number: JobNo,
    until: Option<Awaited>,
) -> bool {
    let mut known = false;
    super::edit(transaction, number, |job| {
        // A job with a cap of its own has spent what was agreed, and must ask for more.
        let until = until.filter(|&until| {
            job.purpose == Purpose::Arrivals && (until == Awaited::Model || job.cap.is_none())
        });
        let earlier = job.hold.filter(|hold| Some(hold.until) == until);
        known = earlier.is_some();
        job.hold = until.map(|until| Hold { until, tries: earlier.map_or(0, |it| it.tries + 1) });
    });
    known
}

impl Boards {
    /// A job's hold changes with each try, so two timers for one wake it only once.
    pub(in crate::boards) fn retry_later(&self, head: &Head) {
        let paused = head.jobs.iter().filter(|job| matches!(job.state, JobState::Paused { .. }));
        for (number, hold) in paused.filter_map(|job| Some((job.number, job.hold?))) {
            let (boards, id) = (self.clone(), head.id.clone());
            let wait = 2_u64.saturating_pow(hold.tries).min(LONGEST_WAIT_SECONDS);
            self.tasks.spawn(async move {
                let waited = tokio::time::sleep(Duration::from_secs(wait));
                if boards.stopping.run_until_cancelled(waited).await.is_some()
                    && let Err(Error::Store(error)) = boards.retry(&id, number, hold)
                {
                    tracing::error!(board = %id, %error, "arrivals could not be resumed");
                }
            });
        }
    }

    fn retry(&self, id: &BoardId, number: JobNo, hold: Hold) -> Result<()> {
        self.change(id, |transaction| {
            super::edit(transaction, number, |job| {
                if job.hold == Some(hold) {
                    job.state = JobState::Running;
                }
            });
            Ok(())
        })
    }
}
