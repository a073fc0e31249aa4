//! What the bots keep between restarts.
//!
//! Whatever may quote a board is kept on that board, and so is erased with it.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::platform::{Incoming, Room, Sender};
use crate::agent::{Reply, Topic};
use crate::boards::Memo;
use crate::domain::{BoardId, Digest, JobNo, PlaceId};

/// An event that has yet to be handled. Named by its place and its time.
#[derive(Serialize, Deserialize)]
pub struct Waiting {
    pub place: PlaceId,
    pub received: Timestamp,
    pub event: Incoming,
}

/// An event that was taken, so that it is not taken again.
#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub name: String,
    pub at: Timestamp,
}

/// A conversation that the bot is in. Named by its place, and written only by its worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Thread {
    pub place: PlaceId,
    pub room: Room,
    pub board: Option<BoardId>,
    /// What a slash command asked for, until the file that it could not carry arrives.
    pub request: Option<String>,
    /// Who spoke last, if it was to the bot. A first file from them needs no mention.
    pub speaker: Option<String>,
    pub progress: Option<ProgressMessage>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProgressMessage {
    pub job: JobNo,
    pub message: String,
}

/// The replies owed to a thread. On the board, named by the place.
#[derive(Serialize, Deserialize)]
pub struct Outbox {
    pub replies: VecDeque<Reply>,
    /// How many messages of the first reply are out.
    pub sent: usize,
    /// Whom private replies are for.
    pub asker: Option<Sender>,
    /// Tells these replies from any others with the same words.
    pub salt: u32,
}

/// What one of the bot's messages is about. On the board, named by the message.
#[derive(Serialize, Deserialize)]
pub struct About(pub Topic);

/// The messages whose buttons ask one question. On the board, named by the topic.
#[derive(Default, Serialize, Deserialize)]
pub struct Question(pub Vec<String>);

/// The text of such a message, to write the outcome under. On the board, named by the message.
#[derive(Serialize, Deserialize)]
pub struct Asked(pub String);

/// Where a message with an open question is, which a reaction does not say. Named by the message.
#[derive(Serialize, Deserialize)]
pub struct Whereabouts(pub Room);

/// What a button does. On the board, named by the button's value.
#[derive(Serialize, Deserialize)]
pub enum Choice {
    Send {
        command: String,
        topic: Option<Topic>,
        private: bool,
    },
    /// Shows a private reply that could not be sent unasked.
    Reveal {
        to: String,
        reply: Box<Reply>,
    },
}

/// Holds an [`About`] or a [`Choice`] that may name a record. Those of plans and jobs name none,
/// and must outlast a record's erasure.
#[derive(Serialize, Deserialize)]
pub struct Quoting<M>(pub M);

impl<M: Memo> Memo for Quoting<M> {
    const KIND: &str = M::KIND;
    const QUOTES: bool = true;
}

macro_rules! kinds {
    (quotes: $quotes:literal, $($memo:ident: $kind:literal),*) => {
        $(impl Memo for $memo {
            const KIND: &str = concat!("chat/", $kind);
            const QUOTES: bool = $quotes;
        })*
    };
}

kinds!(quotes: true, Asked: "asked");
// The outbox outlasts a record's erasure, since it may hold an alert about another record.
kinds!(
    quotes: false, Outbox: "outbox", Waiting: "waiting", Seen: "seen", Thread: "thread", About: "about",
    Question: "question", Whereabouts: "whereabouts", Choice: "choice"
);

/// Whether a reply waits for a yes or a no.
pub fn is_question(reply: &Reply) -> bool {
    fn waits(topic: &Topic) -> bool {
        match topic {
            Topic::Within { topic, .. } => waits(topic),
            topic => !matches!(topic, Topic::Record(_)),
        }
    }
    !reply.private && reply.topic.as_ref().is_some_and(waits)
}

impl Waiting {
    pub fn name(&self) -> String {
        format!("{}/{:020}-{}", self.place, self.event.at, self.event.id)
    }
}

impl Thread {
    pub fn new(place: PlaceId, room: Room) -> Self {
        Self { place, room, board: None, request: None, speaker: None, progress: None }
    }
}

impl Outbox {
    pub fn new(replies: &[Reply], asker: Option<&Sender>) -> Self {
        let replies = replies.iter().cloned().collect();
        Self { replies, sent: 0, asker: asker.cloned(), salt: rand::random() }
    }
}

/// A short name for a value, which gives nothing of it away.
pub fn name_of(value: impl Serialize) -> String {
    Digest::of([serde_json::json!(value).to_string()]).to_string()
}
