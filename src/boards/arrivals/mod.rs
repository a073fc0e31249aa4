//! Records that come after a board is scored. The stored fit places them, and they move nobody.

mod refits;
mod watches;

use std::sync::Arc;

use itertools::Itertools;

use crate::boards::jobs;
use crate::boards::labels::add_imported;
use crate::boards::slots::{current, version};
use crate::boards::suites::refuse_suite;
use crate::boards::{Boards, Result, ScoredRecord, ScoresQuery};
use crate::domain::*;
use crate::files::{self, FileError, Intake, Table, Upload};
use crate::steering;
use crate::store::{BoardState, Transaction};

pub use refits::ENOUGH_TO_LEARN;
pub use watches::{NewWatch, Watching};

/// On the daily budget, arrivals are scored this many at a time, so that it never runs out with all half done.
const ROWS_PER_BATCH: u32 = 100;

#[derive(Clone, Debug)]
pub struct Added {
    /// In the order given, with those that the board already had just so.
    pub ids: Vec<RecordId>,
    /// How many took the place of a different record with the same id.
    pub replaced: usize,
    /// What was left out or assumed.
    pub notes: Vec<String>,
}

impl Boards {
    /// Adds records. One with the id of an earlier record replaces it.
    pub fn add_records(&self, actor: &Actor, id: &BoardId, table: Table) -> Result<Added> {
        self.take_in(actor, id, |records| files::more_records_from(table, records))
    }

    pub fn add_uploads(&self, actor: &Actor, id: &BoardId, uploads: &[Upload]) -> Result<Added> {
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
                !matches!(job.purpose, Purpose::Plan { .. } | Purpose::Audit)
                    && self.is_running(id, job)
            };
            records.iter().all(placed) || !state.head.jobs.iter().any(placing)
        })
        .await?;
        // Others may have been archived meanwhile, and a board's first scores may wait for a yes.
        let state = self.state(id)?;
        let live = |record: &&RecordId| state.records.find(record).is_some();
        let records = records.iter().filter(live).cloned().collect_vec();
        if records.is_empty() || state.current.is_none() {
            return Ok(records.into_iter().map(unscored).collect());
        }
        Ok(self.scores(actor, id, &ScoresQuery { records, ..ScoresQuery::default() })?.scores)
    }

    /// Places the rows that wait, or sees to it that a job will.
    pub(in crate::boards) fn queue_arrivals(&self, transaction: &mut Transaction) -> Result<()> {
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
                jobs::edit(transaction, job.number, |job| job.forecast = forecast)
            }
        }
        Ok(())
    }

    /// Scores the waiting rows before `end`, whose evidence is in.
    pub(in crate::boards) fn place_arrivals(
        &self,
        transaction: &mut Transaction,
        end: u32,
    ) -> Result<()> {
        let state = &transaction.state;
        let (before, version, first) =
            (current(state)?.clone(), version(state)?.clone(), state.head.counts.placed_rows);
        if first < end {
            let outcome = steering::admit(&state.board(), &before.outcome);
            let solution = transaction.add_outcome(Some(&before), before.brief, outcome)?;
            transaction.put_version(Version { outcome: solution.number, ..version }, solution);
            transaction.state.head.counts.placed_rows = end;
            transaction.notify(Notice::Placed { first: Row(first), end: Row(end) });
            report_withheld(transaction, (first..end).map(Row))?;
        }
        self.queue_arrivals(transaction)
    }

    fn take_in(
        &self,
        actor: &Actor,
        id: &BoardId,
        read: impl FnOnce(&Records) -> Result<Intake, FileError>,
    ) -> Result<Added> {
        let added = self.change_as(actor, id, Role::Propose, |transaction| {
            let state = &mut transaction.state;
            refuse_suite(state)?;
            let mut intake = read(&state.records)?;
            if state.records.row_count() == 0 && !intake.records.is_empty() {
                state.head.intake = intake.summary();
                intake.notes = vec![intake.summary()];
                state.records = Arc::new(Records::new(intake.columns.clone()));
            }
            let ids = intake.records.iter().map(|record| record.id.clone()).collect();
            // A sender that repeats itself must not cost a record its labels.
            let earlier = |new: &NewRecord| Some(state.records.get(state.records.find(&new.id)?));
            intake.records.retain(|new| {
                earlier(new).is_none_or(|old| {
                    new.cells.iter().enumerate().any(|(column, cell)| old.cell(column) != &**cell)
                })
            });
            let replaced = intake.records.iter().filter_map(earlier).count();
            let first = state.head.counts.rows;
            let labelled = intake.columns.label.map(|_| intake.clone().into_records());
            let labels =
                files::labels_in_column(&labelled.unwrap_or_default(), state.board().scale())?;
            transaction.add_records(&intake.columns.names, intake.records)?;
            if !labels.is_empty() {
                let moved = labels.into_iter().map(|(row, at, who)| (Row(first + row.0), at, who));
                add_imported(transaction, &actor.person, moved.collect());
            }
            self.queue_arrivals(transaction)?;
            Ok(Added { ids, replaced, notes: intake.notes })
        })?;
        tokio::task::block_in_place(|| self.offer_refit(id))?;
        Ok(added)
    }
}

fn unscored(id: RecordId) -> ScoredRecord {
    let (score, rule, estimate, confidence, text) = Default::default();
    ScoredRecord { id, score, rule, estimate, confidence, text }
}

/// The rows that a job covers, once it begins to run. Those that come later are arrivals.
pub(in crate::boards) fn rows_for(state: &BoardState, number: JobNo) -> u32 {
    let counts = state.head.counts;
    match state.job(number) {
        Some(Job { purpose: Purpose::Arrivals, cap: None, .. }) => {
            counts.rows.min(counts.placed_rows + ROWS_PER_BATCH)
        }
        _ => counts.rows,
    }
}

/// A record without a score meets no watch, so people are told of it.
fn report_withheld(transaction: &mut Transaction, rows: impl Iterator<Item = Row>) -> Result<()> {
    let state = &transaction.state;
    let outcome = &current(state)?.outcome;
    let unscored = |&row: &Row| outcome.score(row).is_none() && !state.records.get(row).archived;
    let rows = rows.filter(unscored).collect_vec();
    if !rows.is_empty() {
        let (records, more) = watches::alerts(state, rows)?;
        transaction.notify(Notice::Withheld { records, more });
    }
    Ok(())
}
