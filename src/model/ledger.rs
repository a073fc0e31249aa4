//! Where answers are kept and spending is capped.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Answer;
use crate::domain::{Cost, Digest};

pub trait Ledger: Send + Sync {
    /// Whose calls these are. A model's capacity is shared evenly between owners.
    fn owner(&self) -> u64 {
        0
    }

    fn recall(&self, key: Digest) -> Option<Answer>;
    /// Called before each attempt.
    fn reserve(&self, at_most: Cost) -> Result<(), OverBudget>;
    /// Called once for each reservation, even if the attempt failed or was cancelled.
    fn settle(&self, reserved: Cost, spent: Cost);
    /// Called only with answers that their reader accepted.
    fn remember(&self, key: Digest, answer: &Answer);
}

/// Says, for people, which cap was reached.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct OverBudget(pub String);

/// A ledger with no cap, for work that is not stored.
#[derive(Default)]
pub struct MemoryLedger {
    answers: Mutex<HashMap<Digest, Answer>>,
    spent: Mutex<Cost>,
}

impl MemoryLedger {
    pub fn spent(&self) -> Cost {
        *self.spent.lock()
    }
}

impl Ledger for MemoryLedger {
    fn recall(&self, key: Digest) -> Option<Answer> {
        self.answers.lock().get(&key).cloned()
    }

    fn reserve(&self, _at_most: Cost) -> Result<(), OverBudget> {
        Ok(())
    }

    fn settle(&self, _reserved: Cost, spent: Cost) {
        *self.spent.lock() += spent;
    }

    fn remember(&self, key: Digest, answer: &Answer) {
        self.answers.lock().insert(key, answer.clone());
    }
}
