//! A record on a run's board is a copy of a reply, which the suite and the run's other boards
//! hold too.

use std::collections::HashSet;

use itertools::Itertools;

use crate::boards::{Boards, Result};
use crate::domain::*;
use crate::store::{BoardKind, Head};

impl Boards {
    /// Erases the other copies of these records, if the board is a run's. The questions stay.
    pub(in crate::boards) fn erase_from_run(
        &self,
        board: &Head,
        ids: &HashSet<RecordId>,
    ) -> Result<()> {
        let BoardKind::RunOf(suite) = &board.kind else { return Ok(()) };
        let mut runs = self.store.runs(suite)?.into_iter();
        let Some(run) = runs.find(|run| run.boards.contains(&board.id)) else { return Ok(()) };
        self.change(suite, |transaction| {
            let questions = self.content_of(&transaction.state, &run)?.questions;
            for position in questions.iter().positions(|question| ids.contains(&question.id)) {
                // With no reply at all, a resumed run would ask again.
                transaction.put_reply(run.number, position, &TargetReply::default());
            }
            Ok(())
        })?;
        // The suite has no records, but its conversation may have quoted these.
        let others = run.boards.iter().filter(|other| **other != board.id && self.exists(other));
        others.chain([suite]).try_for_each(|other| self.erase_from(other, ids))
    }
}
