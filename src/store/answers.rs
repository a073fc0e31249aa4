//! Cached model answers. Each is deleted with the last board that used it.

use super::{Batch, Result, Store, keys};
use crate::domain::{BoardId, Digest, TextNo};
use crate::model::Answer;

impl Store {
    /// A cached answer, which `board` now counts as using.
    pub fn recall(&self, key: Digest, board: &BoardId, about: &[TextNo]) -> Result<Option<Answer>> {
        let answer = self.get(&keys::answers().at(key))?;
        if answer.is_some() && self.get(&keys::answer_users(key).at(board))?.is_none() {
            self.apply(usage(key, board, about))?;
        }
        Ok(answer)
    }

    pub fn remember(
        &self,
        key: Digest,
        answer: &Answer,
        board: &BoardId,
        about: &[TextNo],
    ) -> Result<()> {
        let mut batch = usage(key, board, about);
        batch.put(&keys::answers().at(key), answer);
        self.save(batch)
    }

    /// Gives up a board's claim on the answers whose texts `chosen` picks.
    pub(super) fn release_answers(
        &self,
        board: &BoardId,
        chosen: impl Fn(&[TextNo]) -> bool,
    ) -> Result<()> {
        for used in self.all(&keys::answers_used(board)) {
            let (key, about) = used?;
            if chosen(&about) {
                let mut batch = Batch::default();
                batch
                    .remove(&keys::answers_used(board).at(key))
                    .remove(&keys::answer_users(key).at(board));
                if self
                    .all(&keys::answer_users(key))
                    .all(|user| user.is_ok_and(|user| user == *board))
                {
                    batch.remove(&keys::answers().at(key));
                }
                self.apply(batch)?;
            }
        }
        Ok(())
    }
}

fn usage(key: Digest, board: &BoardId, about: &[TextNo]) -> Batch {
    let mut batch = Batch::default();
    batch
        .put(&keys::answer_users(key).at(board), board)
        .put(&keys::answers_used(board).at(key), &(key, about.to_vec()));
    batch
}
