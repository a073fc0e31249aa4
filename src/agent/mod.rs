//! A message in, replies out. It knows no chat platform.
//!
//! What happens on a board is told from its notices, whoever caused it, so a plan made over REST
//! reads in a thread just as one made there does.

mod command;
mod conversation;
mod decide;
mod durable;
pub mod evaluation;
mod floors;
mod interpret;
mod jury;
mod news;
mod perform;
mod reply;
mod rubric;
mod setup;
mod small;
mod suite;
mod tools;
mod typed;
mod upkeep;
pub mod wording;

use std::sync::Arc;

pub use floors::Floors;
pub use reply::*;

use crate::boards::{Boards, Error, MemoBatch, Result};
use crate::domain::{Actor, BoardId, PlaceId};
use conversation::{Conversation, Turn};

/// The longest message that is read, in characters.
pub const MAX_MESSAGE_CHARS: usize = 8_000;

#[derive(Clone)]
pub struct Agent {
    boards: Boards,
    /// One message at a time in each place.
    floors: Arc<Floors<PlaceId>>,
}

impl Agent {
    pub fn new(boards: Boards) -> Self {
        Self { boards, floors: Arc::default() }
    }

    pub fn boards(&self) -> &Boards {
        &self.boards
    }

    /// Answers one message. A refusal or a mistake in it is a reply, not an error.
    pub async fn hear(&self, message: Message) -> Result<Vec<Reply>> {
        let _floor = self.floors.take(message.place.clone()).await;
        let mut turn = self.turn(&message.actor, &message.place)?;
        turn.respond(&message).await?;
        self.close(turn, &message.place)
    }

    /// What has happened on a place's board since it was last told.
    pub async fn news(&self, actor: &Actor, place: &PlaceId) -> Result<Vec<Reply>> {
        let _floor = self.floors.take(place.clone()).await;
        self.close(self.turn(actor, place)?, place)
    }

    /// Makes a place's conversation about a board, passing over what has happened on it so far.
    pub async fn join(&self, actor: &Actor, place: &PlaceId, board: &BoardId) -> Result<()> {
        let _floor = self.floors.take(place.clone()).await;
        let mut turn = self.turn(actor, place)?;
        turn.join(board)?;
        self.close(turn, place).map(drop)
    }

    /// As [`Agent::join`], and says how the board stands and what waits on it.
    pub async fn introduce(
        &self,
        actor: &Actor,
        place: &PlaceId,
        board: &BoardId,
    ) -> Result<Vec<Reply>> {
        let _floor = self.floors.take(place.clone()).await;
        let mut turn = self.turn(actor, place)?;
        turn.join(board)?;
        turn.introduce(board)?;
        self.close(turn, place)
    }

    /// Ends a place's conversation. Its board stays.
    pub async fn leave(&self, actor: &Actor, place: &PlaceId) -> Result<()> {
        let _floor = self.floors.take(place.clone()).await;
        self.turn(actor, place)?.drop_draft()?;
        self.boards.save_memos(MemoBatch::default().remove::<Conversation>(place))
    }

    pub fn board_at(&self, place: &PlaceId) -> Result<Option<BoardId>> {
        Ok(self.boards.memo::<Conversation>(place)?.and_then(|conversation| conversation.board))
    }

    fn turn<'a>(&'a self, actor: &'a Actor, place: &PlaceId) -> Result<Turn<'a>> {
        let mut turn = Turn::new(&self.boards, actor, Conversation::load(&self.boards, place)?);
        // A place whose board was erased is free for another.
        if turn.conversation.board.as_ref().is_some_and(|id| !self.boards.exists(id)) {
            turn.drop_draft()?;
            turn.conversation = Conversation::default();
        }
        Ok(turn)
    }

    fn close(&self, turn: Turn, place: &PlaceId) -> Result<Vec<Reply>> {
        self.close_keeping(turn, place, |_, _| MemoBatch::default())
    }

    fn close_keeping(
        &self,
        mut turn: Turn,
        place: &PlaceId,
        keep: impl FnOnce(Option<&BoardId>, &[Reply]) -> MemoBatch,
    ) -> Result<Vec<Reply>> {
        match turn.catch_up() {
            Ok(()) | Err(Error::NoBoard(_)) => {}
            Err(error) => return Err(error),
        }
        let mut batch = keep(turn.conversation.board.as_ref(), &turn.replies);
        if turn.conversation != Conversation::load(&self.boards, place)? {
            batch = turn.conversation.save(batch, place);
        }
        self.boards.save_memos(batch)?;
        Ok(turn.replies)
    }
}
