//! Where a conversation stands, and one turn of it.

use serde::{Deserialize, Serialize};

use super::command::{Command, Decision};
use super::setup::Draft;
use super::typed;
use super::upkeep::Upkeep;
use super::{Addressee, MAX_MESSAGE_CHARS, Message, Reply, Topic, wording};
use crate::boards::{Boards, Error, Memo, MemoBatch, Result, RubricSource};
use crate::domain::{Actor, BoardId, NoticeNo, PlaceId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub board: Option<BoardId>,
    /// An upload, until its scoring starts.
    pub draft: Option<Draft>,
    /// A rubric for that upload, which may come before it.
    pub rubric: Option<RubricSource>,
    /// The first notice not yet told.
    pub untold: NoticeNo,
    /// What the last reply was about, until anyone says anything else.
    #[serde(skip)]
    pub last_topic: Option<Topic>,
    /// The request that the last reply asked a question about, and that question.
    #[serde(skip)]
    pub clarifying: Option<(String, String)>,
    /// About a suite: the conversations with the boards of its runs.
    pub within: Vec<Conversation>,
    /// What the last reply asked for a yes to, until anything else is said.
    #[serde(skip)]
    pub suggested: Option<Upkeep>,
}

impl Memo for Conversation {
    const KIND: &str = "conversation";
}

/// The parts of a conversation that may name or quote a record. They are kept on the board.
#[derive(Default, Serialize, Deserialize)]
struct LastWords(Option<Topic>, Option<(String, String)>, Option<Upkeep>);

impl Memo for LastWords {
    const KIND: &str = "last-words";
    const QUOTES: bool = true;
}

impl Conversation {
    pub fn load(boards: &Boards, place: &PlaceId) -> Result<Self> {
        let stored: Self = boards.memo(place)?.unwrap_or_default();
        let LastWords(last_topic, clarifying, suggested) =
            boards.memo_on(stored.board.as_ref(), place)?.unwrap_or_default();
        Ok(Self { last_topic, clarifying, suggested, ..stored })
    }

    /// Makes it about a new board, all of whose notices are still to be told.
    pub fn turn_to(&mut self, board: BoardId) {
        (self.board, self.untold) = (Some(board), NoticeNo(0));
    }

    pub fn save(&self, batch: MemoBatch, place: &PlaceId) -> MemoBatch {
        let Self { last_topic, clarifying, suggested, .. } = self.clone();
        let words = LastWords(last_topic, clarifying, suggested);
        batch.put(place, self).put_on(self.board.as_ref(), place, &words)
    }
}

pub struct Turn<'a> {
    pub boards: &'a Boards,
    pub actor: &'a Actor,
    pub conversation: Conversation,
    pub replies: Vec<Reply>,
}

/// What a message is in answer to.
#[derive(Clone, Debug)]
pub enum Cue {
    RepliesTo(Topic),
    Follows(Topic),
    Nothing,
}

impl Cue {
    pub fn topic(&self) -> Option<&Topic> {
        match self {
            Self::RepliesTo(topic) | Self::Follows(topic) => Some(topic),
            Self::Nothing => None,
        }
    }
}

impl<'a> Turn<'a> {
    pub fn new(boards: &'a Boards, actor: &'a Actor, conversation: Conversation) -> Self {
        Self { boards, actor, conversation, replies: Vec::new() }
    }

    pub fn say(&mut self, reply: Reply) {
        if !reply.private {
            self.conversation.last_topic = reply.topic.clone();
            self.conversation.suggested = None;
        }
        self.replies.push(reply);
    }

    pub fn board(&self) -> Result<BoardId> {
        self.conversation.board.clone().ok_or_else(|| Error::NotFound("board here yet".to_owned()))
    }

    pub async fn hear(&mut self, message: &Message) -> Result<()> {
        let cue = match (message.reply_to.clone(), self.conversation.last_topic.take()) {
            (Some(topic), _) => Cue::RepliesTo(topic),
            (None, Some(topic)) => Cue::Follows(topic),
            (None, None) => Cue::Nothing,
        };
        let suggested = self.conversation.suggested.take().filter(|_| cue.topic().is_none());
        if message.addressee == Addressee::SomeoneElse {
            return Ok(());
        }
        let addressed = message.addressee == Addressee::Agent;
        let text = typed::own_words(&message.text);
        if text.chars().count() > MAX_MESSAGE_CHARS {
            let refusal = Error::Invalid(format!(
                "a message may be at most {MAX_MESSAGE_CHARS} characters long"
            ));
            return if addressed { Err(refusal) } else { Ok(()) };
        }
        if self.hear_for_suite(message, &text, &cue, addressed).await? {
            return Ok(());
        }
        if addressed && self.take_rubric(message).await? {
            return Ok(());
        }
        if !message.uploads.is_empty() && addressed {
            return self.receive(&message.uploads, &text).await;
        }
        if text.is_empty() && !(addressed && message.text.trim().is_empty()) {
            return Ok(());
        }
        if self.continue_setup(&text, addressed).await? {
            return Ok(());
        }
        let Some(id) = self.conversation.board.clone() else {
            self.replies.extend(addressed.then(wording::welcome));
            return Ok(());
        };
        let command = typed::parse_on(&self.boards.snapshot(self.actor, &id)?, &text);
        let clarifying = self.conversation.clarifying.take();
        match command {
            Some(Command::Decide(Decision::Yes)) if let Some(upkeep) = suggested => {
                self.upkeep(upkeep)
            }
            Some(Command::Decide(Decision::Yes | Decision::No))
                if clarifying.is_some() && cue.topic().is_none() =>
            {
                self.interpret(&text, &cue, clarifying, addressed).await
            }
            Some(Command::Decide(decision)) => self.decide(decision, &cue, addressed).await,
            Some(command) => self.perform(command, &cue).await,
            None => self.interpret(&text, &cue, clarifying, addressed).await,
        }
    }
}
