//! Archiving records, and erasing them.

use std::collections::HashSet;

use itertools::Itertools;
use tokio::task::block_in_place;

use super::slots::find;
use super::{Boards, Error, Result};
use crate::domain::*;
use crate::store::BoardKind;

const MAX_RECORDS_REMOVED: usize = 1_000;

impl Boards {
    /// Takes records out of lists, exports and later fits. What is known about them stays stored.
    pub fn archive(&self, actor: &Actor, id: &BoardId, records: &[RecordId]) -> Result<usize> {
        self.change_as(actor, id, Role::Approve, |transaction| {
            let board = transaction.state.board();
            let named = checked(records)?.iter().unique();
            let rows: Vec<Row> = named.map(|record| find(&board, record)).try_collect()?;
            transaction.archive(&rows);
            Ok(rows.len())
        })
    }

    /// Removes all that is stored about records, archived and replaced ones too. No other score moves.
    pub fn erase(&self, actor: &Actor, id: &BoardId, records: &[RecordId]) -> Result<usize> {
        let state = self.permitted(actor, id, Role::Approve)?;
        let ids: HashSet<RecordId> = checked(records)?.iter().cloned().collect();
        let rows = rows_of(&state.records, &ids).into_iter();
        let found: HashSet<_> = rows.map(|row| &state.records.get(row).id).collect();
        if let Some(unknown) = records.iter().find(|record| !found.contains(record)) {
            return Err(Error::NoRecord(unknown.clone()));
        }
        // This board goes last, so that an erasure that was cut short can be asked for again.
        self.erase_from_run(&state.head, &ids)?;
        self.erase_from(id, &ids)?;
        Ok(ids.len())
    }

    pub(super) fn erase_from(&self, id: &BoardId, ids: &HashSet<RecordId>) -> Result<()> {
        let (texts, kind) = self.change(id, |transaction| {
            let rows = rows_of(&transaction.state.records, ids);
            Ok((transaction.erase(&rows)?, transaction.state.head.kind.clone()))
        })?;
        // Running rounds hold the texts, and may have cached an answer while the erasure was written.
        self.workers.stop_all(id);
        if let BoardKind::RunOf(suite) = &kind {
            self.workers.stop_all(suite);
        }
        block_in_place(|| self.store.release_answers_about(id, &texts))?;
        self.forget_replies(id)
    }
}

fn rows_of(records: &Records, ids: &HashSet<RecordId>) -> Vec<Row> {
    let rows = (0..records.row_count()).map(Row::at);
    rows.filter(|&row| ids.contains(&records.get(row).id)).collect()
}

fn checked(records: &[RecordId]) -> Result<&[RecordId]> {
    if (1..=MAX_RECORDS_REMOVED).contains(&records.len()) {
        return Ok(records);
    }
    Err(Error::Invalid(format!("name from 1 to {MAX_RECORDS_REMOVED} records")))
}
