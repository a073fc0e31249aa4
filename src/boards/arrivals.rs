//! Records that come after a board is scored. The stored fit places them, and they move nobody.

use super::plans::version;
use super::slots::current;
use super::{Boards, Result, ScoredRecord, ScoresQuery};
use crate::domain::*;
use crate::files::{self, FileError, Intake, Table, Upload};
use crate::steering;
use crate::store::Transaction;

impl Boards {
    /// Adds records. One with the id of an earlier record replaces it.
    pub fn add_records(&self, actor: &Actor, id: &BoardId, table: Table) -> Result<Vec<RecordId>> {
        self.take_in(actor, id, |records| files::more_records_from(table, records))
    }

    pub fn add_uploads(
        &self,
        actor: &Actor,
        id: &BoardId,
        uploads: &[Upload],
    ) -> Result<Vec<RecordId>> {
        self.take_in(actor, id, |records| files::read_more_records(uploads, records))
    }

    /// The records' scores, once they are placed or nothing more will happen without a person.
    pub async fn await_placed(
        &self,
        actor: &Actor,
        id: &BoardId,
        records: &[RecordId],
    ) -> Result<Vec<ScoredRecord>> {
        self.wait_until(actor, id, |state| {
            let placed =
                |id| state.records.find(id).is_none_or(|row| row.0 < state.head.counts.placed_rows);
            let placing = |job: &Job| {
                !matches!(job.purpose, Purpose::Plan { .. }) && self.is_running(id, job)
            };
            records.iter().all(placed) || !state.head.jobs.iter().any(placing)
        })
        .await?;
        if records.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self
            .scores(
                actor,
                id,
                &ScoresQuery { records: records.to_vec(), ..ScoresQuery::default() },
            )?
            .scores)
    }

    /// Places the rows that wait, or sees to it that a job will.
    pub(super) fn queue_arrivals(&self, transaction: &mut Transaction) -> Result<()> {
        let state = &transaction.state;
        let rows = state.head.counts.rows;
        let job = state.head.jobs.iter().find(|job| job.purpose == Purpose::Arrivals).cloned();
        if state.current.is_none()
            || state.head.counts.placed_rows == rows
            || job.as_ref().is_some_and(|job| job.state == JobState::Running)
        {
            return Ok(());
        }
        match (self.needs(state, Purpose::Arrivals, rows)?.forecast(&self.panel)?, job) {
            (None, _) => self.place_arrivals(transaction, rows)?,
            (Some(forecast), None) => drop(self.add_job(transaction, Purpose::Arrivals, forecast)),
            (Some(forecast), Some(job)) => {
                super::jobs::edit(transaction, job.number, |job| job.forecast = forecast)
            }
        }
        Ok(())
    }

    /// Scores the waiting rows before `end`, whose evidence is in.
    pub(super) fn place_arrivals(&self, transaction: &mut Transaction, end: u32) -> Result<()> {
        let state = &transaction.state;
        let (before, version, first) =
            (current(state)?.clone(), version(state)?.clone(), state.head.counts.placed_rows);
        if first < end {
            let outcome = steering::admit(&state.board(), &before.outcome);
            let solution = transaction.add_outcome(Some(&before), before.brief, outcome)?;
            transaction.put_version(Version { outcome: solution.number, ..version }, solution);
            transaction.state.head.counts.placed_rows = end;
            transaction.notify(Notice::Placed { first: Row(first), end: Row(end) });
        }
        self.queue_arrivals(transaction)
    }

    fn take_in(
        &self,
        actor: &Actor,
        id: &BoardId,
        read: impl FnOnce(&Records) -> Result<Intake, FileError>,
    ) -> Result<Vec<RecordId>> {
        self.change_as(actor, id, Role::Propose, |transaction| {
            let intake = read(&transaction.state.records)?;
            let ids = intake.records.iter().map(|record| record.id.clone()).collect();
            transaction.add_records(&intake.columns.names, intake.records)?;
            self.queue_arrivals(transaction)?;
            Ok(ids)
        })
    }
}
