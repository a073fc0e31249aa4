//! What a job does to its board once its evidence is all in.

use super::{edit, remove};
use crate::boards::history::add_version;
use crate::boards::precedent::first_outcome;
use crate::boards::{Boards, Result};
use crate::domain::*;
use crate::steering;
use crate::store::Transaction;

impl Boards {
    /// Ends a job whose evidence is all in. `rows` is how many the board had when it began to run.
    pub(in crate::boards) async fn finish(
        &self,
        id: &BoardId,
        number: JobNo,
        rows: u32,
    ) -> Result<()> {
        let scored = self.change(id, |transaction| {
            let Some(job) = transaction.state.job(number).cloned() else { return Ok(None) };
            remove(transaction, number);
            match job.purpose {
                Purpose::Score | Purpose::Trial { .. } => {
                    let by = starter(transaction, &job);
                    return self.publish_scores(transaction, by, rows).map(Some);
                }
                Purpose::Audit => transaction.notify(Notice::Audited),
                Purpose::Run { run } => self.finish_run(transaction, run)?,
                Purpose::Plan { plan } => self.finish_plan(transaction, plan)?,
                Purpose::Arrivals => {
                    if let Some(hold) = job.hold {
                        transaction.notify(Notice::Resumed { job: number, after: hold.until });
                    }
                    self.place_arrivals(transaction, rows)?
                }
            }
            Ok(None)
        })?;
        if let Some(version) = scored {
            self.describe_afterwards(id, version).await;
        }
        tokio::task::block_in_place(|| self.offer_refit(id))
    }

    /// Solves the board from its evidence, keeping any actions approved during a trial.
    pub(in crate::boards) fn publish_scores(
        &self,
        transaction: &mut Transaction,
        by: Person,
        rows: u32,
    ) -> Result<VersionNo> {
        let (board, trial) = (transaction.state.board(), transaction.state.current.clone());
        let outcome = match &trial {
            None => {
                let inherited = std::mem::take(&mut transaction.state.head.inherited);
                first_outcome(&board, &inherited, &by)?
            }
            Some(trial) => {
                steering::apply(&board, &trial.outcome, &[Action::Refit(Refit {})], &by)?.outcome
            }
        };
        self.stopwatch.solved(&outcome);
        let solution =
            transaction.add_outcome(trial.as_ref(), transaction.state.brief(), outcome)?;
        let version = add_version(transaction, solution, None, by, None);
        transaction.notify(Notice::Scored { version });
        transaction.state.head.counts.placed_rows = rows;
        self.ask_again_after_trial(transaction)?;
        self.queue_arrivals(transaction)?;
        Ok(version)
    }

    fn ask_again_after_trial(&self, transaction: &mut Transaction) -> Result<()> {
        let state = &transaction.state;
        if let Some(job) =
            state.head.jobs.iter().find(|job| job.purpose == Purpose::Score).map(|job| job.number)
        {
            let rest =
                self.needs(state, Purpose::Score, state.head.counts.rows)?.forecast(&self.panel)?;
            edit(transaction, job, |job| job.forecast = rest.unwrap_or_default());
            transaction.notify(Notice::JobWaiting { job });
        }
        Ok(())
    }
}

/// Whom the version that a job makes is put down to.
pub(super) fn starter(transaction: &Transaction, job: &Job) -> Person {
    job.started_by.as_ref().unwrap_or(&transaction.state.head.access.owner).clone()
}
