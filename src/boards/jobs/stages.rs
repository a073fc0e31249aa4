//! A job whose cost turns on what it first finds out is estimated again once that is known: a
//! jury's when its judges have faced the gate, and a run's when its target has answered.

use super::finish::starter;
use super::{cap_for, edit, remove};
use crate::boards::purse::Meter;
use crate::boards::{Boards, Result};
use crate::domain::*;

/// A yes to an estimate also covers one that is larger by up to this factor.
const TOLERANCE: f64 = 1.25;

impl Boards {
    /// Ends a job's first stage. Returns whether the job goes on. If its yes does not cover the
    /// rest, a new job waits for one, so that a repeat of the first yes cannot start it.
    pub(in crate::boards) fn next_stage(
        &self,
        id: &BoardId,
        number: JobNo,
        rows: u32,
    ) -> Result<bool> {
        self.change(id, |transaction| {
            let state = &transaction.state;
            let Some(job) = state.job(number).cloned() else { return Ok(false) };
            let rest = self.needs(state, job.purpose, rows)?.forecast(&self.panel)?;
            let rest = rest.unwrap_or_default();
            let cap = if let Some(overall) = job.overall_cap {
                Some(cap_for(overall, rest.cost, self.spent(&Meter::Job(id.clone(), number))?))
            } else if was_foreseen(&job, rest.cost) {
                job.cap
            } else if self.starts_unasked(&state.head, job.purpose, rest.cost) {
                None
            } else {
                remove(transaction, number);
                if job.purpose == Purpose::Score {
                    // People see how the judges fared before they pay for more.
                    self.publish_scores(transaction, starter(transaction, &job), rows)?;
                }
                self.add_job(transaction, job.purpose, rest);
                return Ok(false);
            };
            edit(transaction, number, |job| (job.forecast, job.cap) = (rest, cap));
            Ok(true)
        })
    }
}

/// Only a run's first estimate looks past its first stage, by the answers of the run before.
fn was_foreseen(job: &Job, rest: Cost) -> bool {
    job.purpose.run().is_some()
        && rest.tokens() as f64 <= TOLERANCE * job.forecast.cost.tokens() as f64
}
