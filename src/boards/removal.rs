//! Archiving records, and erasing them.

use std::collections::HashSet;

use itertools::Itertools;
use tokio::task::block_in_place;

use super::slots::find;
use super::{Boards, Error, Result};
use crate::domain::*;

pub const MAX_RECORDS_REMOVED: usize = 1_000;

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
        let ids: HashSet<RecordId> = records.iter().cloned().collect();
        let texts = self.change_as(actor, id, Role::Approve, |transaction| {
            checked(records)?;
            let board = &transaction.state.records;
            let rows = (0..board.row_count()).map(Row::at);
            let rows = rows.filter(|&row| ids.contains(&board.get(row).id)).collect_vec();
            let found: HashSet<_> = rows.iter().map(|&row| &board.get(row).id).collect();
            if let Some(unknown) = records.iter().find(|record| !found.contains(record)) {
                return Err(Error::NoRecord(unknown.clone()));
            }
            Ok(transaction.erase(&rows)?)
        })?;
        // Running rounds hold the texts, and may have cached an answer while the erasure was written.
        self.workers.stop_all(id);
        block_in_place(|| self.store.release_answers_about(id, &texts))?;
        self.forget_replies(id)?;
        Ok(ids.len())
    }
}

fn checked(records: &[RecordId]) -> Result<&[RecordId]> {
    if (1..=MAX_RECORDS_REMOVED).contains(&records.len()) {
        return Ok(records);
    }
    Err(Error::Invalid(format!("name from 1 to {MAX_RECORDS_REMOVED} records")))
}
