//! Turns for front ends that owe their replies: a crash neither loses one nor repeats an effect.
//!
//! `keep` is given the place's board and the replies, and what it returns is saved in one write
//! with the conversation.

use super::conversation::Turn;
use super::{Agent, Message, Reply, wording};
use crate::boards::{Fault, MemoBatch, Receipt, Result};
use crate::domain::{Actor, BoardId, PlaceId};

impl Agent {
    /// As [`Agent::hear`]. If a turn of this name changed a board and was then cut short, what
    /// came of it is told, and it is not taken again.
    pub async fn hear_once(
        &self,
        message: Message,
        name: &str,
        keep: impl FnOnce(Option<&BoardId>, &[Reply]) -> MemoBatch,
    ) -> Result<()> {
        let _floor = self.floors.take(message.place.clone()).await;
        let mut turn = self.turn(&message.actor, &message.place)?;
        match self.boards.receipt(name)? {
            Some(board) => turn.recover(board)?,
            None => self.boards.with_receipt(name, turn.respond(&message)).await?,
        }
        let keep = |board: Option<&_>, replies: &[_]| keep(board, replies).remove::<Receipt>(name);
        self.close_keeping(turn, &message.place, keep).map(drop)
    }

    /// As [`Agent::news`].
    pub async fn news_kept(
        &self,
        actor: &Actor,
        place: &PlaceId,
        keep: impl FnOnce(Option<&BoardId>, &[Reply]) -> MemoBatch,
    ) -> Result<Vec<Reply>> {
        let _floor = self.floors.take(place.clone()).await;
        self.close_keeping(self.turn(actor, place)?, place, keep)
    }
}

impl Turn<'_> {
    /// A refusal or a mistake in the message is a reply, not an error.
    pub(super) async fn respond(&mut self, message: &Message) -> Result<()> {
        match self.hear(message).await {
            Err(error) if error.classify().0 == Fault::Internal => return Err(error),
            Err(error) => self.say(wording::refusal(&error)),
            Ok(()) => {}
        }
        Ok(())
    }

    fn recover(&mut self, board: BoardId) -> Result<()> {
        self.conversation.last_topic = None;
        // A turn may change a board that is not the conversation's, but makes one only in setting up.
        let setting_up = self.conversation.board.is_none() || self.conversation.draft.is_some();
        if setting_up && self.conversation.board.as_ref() != Some(&board) {
            self.drop_draft()?;
            self.conversation.turn_to(board);
        }
        self.catch_up()?;
        if self.replies.is_empty() {
            self.say(wording::done_before_restart());
        }
        Ok(())
    }
}
