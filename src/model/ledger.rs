//! Where answers are kept and spending is capped.

use std::collections::HashMap;
use std::sync::Mutex;

use super::Answer;
use super::gate::lock;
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
        *lock(&self.spent)
    }
}

impl Ledger for MemoryLedger {
    fn recall(&self, key: Digest) -> Option<Answer> {
        lock(&self.answers).get(&key).cloned()
    }

    fn reserve(&self, _at_most: Cost) -> Result<(), OverBudget> {
        Ok(())
    }

    fn settle(&self, _reserved: Cost, spent: Cost) {
        *lock(&self.spent) += spent;
    }

    fn remember(&self, key: Digest, answer: &Answer) {
        lock(&self.answers).insert(key, answer.clone());
    }
}
