//! Proof that a request has changed a board, written with the change itself.

use serde::{Deserialize, Serialize};

use crate::boards::memos::key;
use crate::boards::{Boards, Memo, Result};
use crate::domain::BoardId;
use crate::store::Transaction;

tokio::task_local! {
    /// Set around a whole request, so that every use case leaves a receipt without knowing of it.
    static REQUEST: String;
}

/// Named by its request. Whoever asked for it removes it.
#[derive(Serialize, Deserialize)]
pub struct Receipt(BoardId);

impl Memo for Receipt {
    const KIND: &str = "receipt";
}

impl Boards {
    pub async fn with_receipt<T>(&self, request: &str, work: impl Future<Output = T>) -> T {
        REQUEST.scope(request.to_owned(), work).await
    }

    /// The board that a request last changed, if it changed any.
    pub fn receipt(&self, request: &str) -> Result<Option<BoardId>> {
        Ok(self.memo(request)?.map(|Receipt(board)| board))
    }
}

pub(in crate::boards) fn add_receipt(transaction: &mut Transaction) {
    if let Ok(request) = REQUEST.try_with(String::clone) {
        let receipt = Receipt(transaction.id());
        transaction.batch.put(&key(None, request), &receipt);
    }
}
