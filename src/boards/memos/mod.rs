//! Durable notes that front ends keep for themselves, such as where a conversation stands.

mod receipts;
mod repeats;
mod stash;
mod subscribers;

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use crate::boards::{Boards, Result};
use crate::domain::BoardId;
use crate::store::{Batch, Key, Shelf, keys};

pub use receipts::Receipt;
pub(super) use receipts::add_receipt;
pub use repeats::*;
pub use subscribers::*;

pub trait Memo: Serialize + DeserializeOwned {
    /// Names the shelf that memos of this type are kept on.
    const KIND: &str;
    /// Whether it may quote records. On a board, it then goes when any record is erased.
    const QUOTES: bool = false;
}

/// Changes to memos that are saved together or not at all.
#[derive(Default)]
pub struct MemoBatch {
    batch: Option<Batch>,
    boards: BTreeSet<BoardId>,
}

impl MemoBatch {
    pub fn put<M: Memo>(self, name: impl Display, memo: &M) -> Self {
        self.put_on(None, name, memo)
    }

    /// A memo on a board is deleted with it.
    pub fn put_on<M: Memo>(mut self, on: Option<&BoardId>, name: impl Display, memo: &M) -> Self {
        self.batch.get_or_insert_default().put(&key(on, name), memo);
        self.boards.extend(on.cloned());
        self
    }

    pub fn remove<M: Memo>(self, name: impl Display) -> Self {
        self.remove_on::<M>(None, name)
    }

    pub fn remove_on<M: Memo>(mut self, on: Option<&BoardId>, name: impl Display) -> Self {
        self.batch.get_or_insert_default().remove(&key::<M>(on, name));
        self
    }
}

impl Boards {
    pub fn memo<M: Memo>(&self, name: impl Display) -> Result<Option<M>> {
        self.memo_on(None, name)
    }

    pub fn memo_on<M: Memo>(&self, on: Option<&BoardId>, name: impl Display) -> Result<Option<M>> {
        Ok(self.store.get(&key(on, name))?)
    }

    /// In the order of their names.
    pub fn memos<M: Memo>(&self) -> Result<Vec<M>> {
        Ok(self.store.all(&shelf(None)).collect::<Result<_, _>>()?)
    }

    /// The first of those whose names start with `folder/`.
    pub fn first_memo_in<M: Memo>(&self, folder: impl Display) -> Result<Option<M>> {
        let folder = Shelf::new(format_args!("memo/{}/{folder}", M::KIND));
        Ok(self.store.all(&folder).next().transpose()?)
    }

    pub fn save_memos(&self, memos: MemoBatch) -> Result<()> {
        let Some(batch) = memos.batch else { return Ok(()) };
        block_in_place(|| {
            self.store.commit(batch)?;
            // A board deleted meanwhile must not be left with new memos.
            for board in memos.boards {
                if self.store.get(&keys::heads().at(&board))?.is_none() {
                    self.store.delete(&board)?;
                }
            }
            Ok(())
        })
    }
}

pub(in crate::boards) fn key<M: Memo>(on: Option<&BoardId>, name: impl Display) -> Key<M> {
    shelf(on).at(name)
}

fn shelf<M: Memo>(on: Option<&BoardId>) -> Shelf<M> {
    let name = format!("memo/{}", M::KIND);
    match on {
        None => Shelf::new(name),
        Some(board) if M::QUOTES => keys::quoting(board, name),
        Some(board) => Shelf::of(board, name),
    }
}
