//! Attempts at requests that must take effect only once, with the replies that they got.
//!
//! A reply may quote records, so it is kept with its board and erased with it. The attempt itself holds
//! no text and outlives the board, so that a late repeat does not make the board again.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::boards::access::holds_secret;
use crate::boards::{Boards, Error, Result};
use crate::domain::{Actor, BoardId, Digest, Role};
use crate::store::{Batch, Shelf, keys};

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// The store keeps its values small.
const PIECE_CHARS: usize = 4_000;

/// A caller's own name for one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RequestKey(Digest);

/// What came of the earlier use of a key.
pub enum Earlier {
    /// It named a different request.
    OtherRequest,
    /// The request began, and the process or the store failed before its end was recorded.
    Interrupted,
    /// The body is `None` if it was never kept, or has been erased.
    Done { status: u16, body: Option<String> },
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    key: RequestKey,
    request: Digest,
    at: Timestamp,
    status: Option<u16>,
    board: Option<BoardId>,
    pieces: Option<u32>,
}

impl RequestKey {
    pub fn new(actor: &Actor, name: &[u8]) -> Self {
        Self(Digest::of([actor.person.id.as_str().as_bytes(), name]))
    }
}

impl Boards {
    /// Records that a request is about to run, unless its key has been used. One caller at a time may hold a key.
    pub fn begin_once(
        &self,
        actor: &Actor,
        key: RequestKey,
        request: Digest,
    ) -> Result<Option<Earlier>> {
        let mut batch = Batch::default();
        match self.store.get(&attempts().at(key.0))? {
            Some(attempt) if attempt.has_expired() => attempt.remove(&mut batch),
            Some(attempt) if attempt.request != request => return Ok(Some(Earlier::OtherRequest)),
            Some(attempt) => return self.earlier(actor, &attempt).map(Some),
            None => {}
        }
        let attempt =
            Attempt { key, request, at: Timestamp::now(), status: None, board: None, pieces: None };
        batch.put(&attempts().at(key.0), &attempt);
        block_in_place(|| self.store.commit(batch))?;
        Ok(None)
    }

    /// Records a request's reply, under the board that it is about. One that holds a secret is not kept.
    pub fn end_once(
        &self,
        key: RequestKey,
        status: u16,
        board: Option<BoardId>,
        body: Option<&str>,
    ) -> Result<()> {
        let Some(begun) = self.store.get(&attempts().at(key.0))? else { return Ok(()) };
        let mut attempt = Attempt { status: Some(status), board, ..begun };
        let mut batch = Batch::default();
        if let Some(body) = body.filter(|body| !holds_secret(body)) {
            let mut count = 0;
            for piece in &body.chars().chunks(PIECE_CHARS) {
                batch.put(&attempt.reply().numbered(count), &piece.collect());
                count += 1;
            }
            attempt.pieces = Some(count);
        }
        batch.put(&attempts().at(key.0), &attempt);
        block_in_place(|| self.store.commit(batch))?;
        // The board may have been erased while the reply was on its way.
        match attempt.board.as_ref().map(|id| (id, self.state(id))) {
            Some((id, Err(Error::NoBoard(_)))) => self.forget_replies(id),
            _ => Ok(()),
        }
    }

    /// Frees the key of a request that changed nothing.
    pub fn abandon_once(&self, key: RequestKey) -> Result<()> {
        let mut batch = Batch::default();
        batch.remove(&attempts().at(key.0));
        Ok(block_in_place(|| self.store.commit(batch))?)
    }

    pub fn drop_expired_attempts(&self) -> Result<()> {
        self.tidy_attempts(Attempt::has_expired, Attempt::remove)
    }

    /// Erases the replies that may quote a board's records.
    pub(in crate::boards) fn forget_replies(&self, id: &BoardId) -> Result<()> {
        self.tidy_attempts(|attempt| attempt.board.as_ref() == Some(id), Attempt::remove_reply)
    }

    fn tidy_attempts(
        &self,
        chosen: impl Fn(&Attempt) -> bool,
        tidy: fn(&Attempt, &mut Batch),
    ) -> Result<()> {
        block_in_place(|| {
            for attempt in self.store.all(&attempts()).filter_ok(chosen) {
                let mut batch = Batch::default();
                tidy(&attempt?, &mut batch);
                self.store.apply(batch)?;
            }
            Ok(self.store.commit(Batch::default())?)
        })
    }

    fn earlier(&self, actor: &Actor, attempt: &Attempt) -> Result<Earlier> {
        let Some(status) = attempt.status else { return Ok(Earlier::Interrupted) };
        let visible = |id| self.permitted(actor, id, Role::Read).is_ok();
        let body = match attempt.pieces.filter(|_| attempt.board.as_ref().is_none_or(visible)) {
            Some(pieces) => (0..pieces)
                .map(|number| self.store.get(&attempt.reply().numbered(number)))
                .collect::<Result<Option<String>, _>>()?,
            None => None,
        };
        Ok(Earlier::Done { status, body })
    }
}

impl Attempt {
    fn has_expired(&self) -> bool {
        Timestamp::now().duration_since(self.at) > KEPT_FOR
    }

    fn reply(&self) -> Shelf<String> {
        let name = format!("reply/{}", self.key.0);
        self.board.as_ref().map_or_else(|| Shelf::new(&name), |id| keys::quoting(id, &name))
    }

    fn remove_reply(&self, batch: &mut Batch) {
        for number in 0..self.pieces.unwrap_or(0) {
            batch.remove(&self.reply().numbered(number));
        }
    }

    fn remove(&self, batch: &mut Batch) {
        self.remove_reply(batch);
        batch.remove(&attempts().at(self.key.0));
    }
}

fn attempts() -> Shelf<Attempt> {
    Shelf::new("request")
}
