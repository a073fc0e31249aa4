//! Boards in memory. Readers take a snapshot and never wait; each board has one writer at a time.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tokio::task::block_in_place;

use super::access::{permit, permit_owner};
use super::{Boards, Error, News, Result};
use crate::domain::{Actor, Board, BoardId, Outcome, RecordId, Role, Row, Version, VersionNo};
use crate::store::{BoardKind, BoardState, Solution, Transaction};

/// Past this many, boards that nobody is using are dropped from memory.
const KEPT_IN_MEMORY: usize = 32;

#[derive(Default)]
pub(super) struct Slots(Mutex<HashMap<BoardId, Arc<Slot>>>);

#[derive(Default)]
struct Slot {
    writer: Mutex<()>,
    /// `None` until it is loaded.
    state: RwLock<Option<Arc<BoardState>>>,
}

impl Slots {
    fn get(&self, id: &BoardId) -> Arc<Slot> {
        let mut slots = self.0.lock();
        if slots.len() >= KEPT_IN_MEMORY && !slots.contains_key(id) {
            slots.retain(|_, slot| Arc::strong_count(slot) > 1);
        }
        slots.entry(id.clone()).or_default().clone()
    }
}

impl Boards {
    /// Runs `read` on a board that the actor may see.
    pub(super) fn read<T>(
        &self,
        actor: &Actor,
        id: &BoardId,
        read: impl FnOnce(&BoardState) -> Result<T>,
    ) -> Result<T> {
        let state = self.permitted(actor, id, Role::Read)?;
        block_in_place(|| read(&state))
    }

    /// As [`Boards::read`], for a board that must have been scored.
    pub(super) fn read_scored<T>(
        &self,
        actor: &Actor,
        id: &BoardId,
        read: impl FnOnce(&Board, &Outcome) -> Result<T>,
    ) -> Result<T> {
        self.read(actor, id, |state| read(&state.board(), &current(state)?.outcome))
    }

    pub(super) fn permitted(
        &self,
        actor: &Actor,
        id: &BoardId,
        needed: Role,
    ) -> Result<Arc<BoardState>> {
        let state = self.state(id)?;
        permit(actor, &state, needed)?;
        Ok(state)
    }

    /// Commits what `change` does, if the actor has the role and `change` succeeds.
    pub(super) fn change_as<T>(
        &self,
        actor: &Actor,
        id: &BoardId,
        needed: Role,
        change: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        self.change(id, |transaction| {
            permit(actor, &transaction.state, needed)?;
            change(transaction)
        })
    }

    pub(super) fn change<T>(
        &self,
        id: &BoardId,
        change: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        self.as_writer(id, |slot| {
            let before = self.load(id, slot)?;
            let mut transaction = self.store.edit(&before);
            let result = change(&mut transaction)?;
            self.alert(&before, &mut transaction)?;
            self.share_with_runs(&before.head, &transaction.state.head)?;
            self.publish_to(slot, transaction)?;
            Ok(result)
        })
    }

    /// Commits a new board.
    pub(super) fn publish(&self, transaction: Transaction) -> Result<()> {
        self.as_writer(&transaction.id(), |slot| self.publish_to(slot, transaction))
    }

    /// Deletes a board with all that was stored about it.
    pub fn delete(&self, actor: &Actor, id: &BoardId) -> Result<()> {
        self.as_writer(id, |slot| {
            let state = self.load(id, slot)?;
            permit_owner(actor, &state)?;
            self.workers.stop_all(id);
            self.run_boards(id)?.iter().try_for_each(|board| self.delete(actor, board))?;
            *slot.state.write() = None;
            self.store.delete(id)?;
            self.broadcast(id, News::Changed);
            Ok(())
        })
    }

    pub fn exists(&self, id: &BoardId) -> bool {
        !matches!(self.state(id), Err(Error::NoBoard(_)))
    }

    pub(super) fn state(&self, id: &BoardId) -> Result<Arc<BoardState>> {
        let loaded = self.slots.get(id).state.read().clone();
        loaded.map_or_else(|| self.as_writer(id, |slot| self.load(id, slot)), Ok)
    }

    /// `None` for a board that has been erased.
    pub(super) fn state_if_kept(&self, id: &BoardId) -> Result<Option<Arc<BoardState>>> {
        match self.state(id) {
            Err(Error::NoBoard(_)) => Ok(None),
            state => state.map(Some),
        }
    }

    fn as_writer<T>(&self, id: &BoardId, write: impl FnOnce(&Slot) -> T) -> T {
        let slot = self.slots.get(id);
        block_in_place(|| {
            let _writer = slot.writer.lock();
            write(&slot)
        })
    }

    fn load(&self, id: &BoardId, slot: &Slot) -> Result<Arc<BoardState>> {
        if let Some(state) = slot.state.read().clone() {
            return Ok(state);
        }
        let state = Arc::new(self.store.load(id)?.ok_or_else(|| Error::NoBoard(id.clone()))?);
        *slot.state.write() = Some(state.clone());
        Ok(state)
    }

    fn publish_to(&self, slot: &Slot, mut transaction: Transaction) -> Result<()> {
        super::memos::add_receipt(&mut transaction);
        let notices = std::mem::take(&mut transaction.notices);
        // A failed commit may have been applied all the same, so only the store knows the state.
        let state = Arc::new(transaction.commit().inspect_err(|_| *slot.state.write() = None)?);
        *slot.state.write() = Some(state.clone());
        self.align_workers(&state.head);
        for (number, notice) in notices {
            self.broadcast(&state.head.id, News::Notice(number, notice));
        }
        self.broadcast(&state.head.id, News::Changed);
        if let BoardKind::RunOf(suite) = &state.head.kind {
            self.broadcast(suite, News::Changed);
        }
        Ok(())
    }
}

pub(super) fn current(state: &BoardState) -> Result<&Solution> {
    state.current.as_ref().ok_or(Error::NotScored)
}

pub(super) fn find(board: &Board, id: &RecordId) -> Result<Row> {
    board.records.find(id).ok_or_else(|| Error::NoRecord(id.clone()))
}

pub(super) fn version(state: &BoardState) -> Result<&Version> {
    state.head.version.as_ref().ok_or(Error::NotScored)
}

/// 0 before the first scores.
pub(super) fn version_number(state: &BoardState) -> VersionNo {
    state.head.version.as_ref().map_or_else(VersionNo::default, |version| version.number)
}
