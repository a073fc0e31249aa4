//! Durable notes that front ends keep for themselves, such as where a conversation stands.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use super::{Boards, Result};
use crate::store::{Batch, Shelf};

pub trait Memo: Serialize + DeserializeOwned {
    /// Names the shelf that memos of this type are kept on.
    const KIND: &str;
}

/// Changes to memos that are saved together or not at all.
#[derive(Default)]
pub struct MemoBatch(Batch);

impl MemoBatch {
    pub fn put<M: Memo>(mut self, name: impl Display, memo: &M) -> Self {
        self.0.put(&shelf().at(name), memo);
        self
    }

    pub fn remove<M: Memo>(mut self, name: impl Display) -> Self {
        self.0.remove(&shelf::<M>().at(name));
        self
    }
}

impl Boards {
    pub fn memo<M: Memo>(&self, name: impl Display) -> Result<Option<M>> {
        Ok(self.store.get(&shelf().at(name))?)
    }

    /// In the order of their names.
    pub fn memos<M: Memo>(&self) -> Result<Vec<M>> {
        Ok(self.store.all(&shelf()).collect::<Result<_, _>>()?)
    }

    pub fn save_memos(&self, batch: MemoBatch) -> Result<()> {
        Ok(block_in_place(|| self.store.commit(batch.0))?)
    }
}

fn shelf<M: Memo>() -> Shelf<M> {
    Shelf::new(format_args!("memo/{}", M::KIND))
}
