//! What the bots need of a chat platform, and what they hear from one.

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::files::Upload;

#[async_trait]
pub trait Platform: Send + Sync {
    /// Starts the ids of its people, places and accounts.
    fn name(&self) -> &'static str;

    fn limits(&self) -> Limits;

    /// One line of plain text, written so that the platform shows it as it is.
    fn escape(&self, line: &str) -> String;

    async fn identify(&self, sender: &Sender) -> Result<Identity, Failure>;

    async fn download(&self, file: &Attachment) -> Result<Upload, Failure>;

    /// Makes the room's thread, which hangs from the message with its id, unless it is there.
    async fn open_thread(&self, _room: &Room, _title: &str) -> Result<(), Failure> {
        Ok(())
    }

    /// Shows that an answer is on its way, where the platform has a sign for that.
    async fn show_typing(&self, _room: &Room) {}

    /// Returns the message's id, where the platform gives one.
    async fn post(&self, room: &Room, part: &Part) -> Result<Option<String>, Failure>;

    /// Posts for one person's eyes.
    async fn whisper(&self, room: &Room, to: &Sender, part: &Part) -> Result<(), Failure>;

    /// Replaces a message's text, and takes its buttons away.
    async fn edit(&self, room: &Room, message: &str, text: &str) -> Result<(), Failure>;
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In UTF-16 units, once escaped.
    pub text: usize,
    pub file_bytes: usize,
    /// Whether a file needs a message of its own.
    pub files_apart: bool,
}

/// Where something is said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Room {
    /// The server or workspace.
    pub space: Option<String>,
    pub channel: String,
    pub thread: Option<String>,
    /// The other person, in a direct conversation.
    pub with: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incoming {
    /// The same each time the platform delivers this event.
    pub id: String,
    /// By the platform's clock, in microseconds. Events are handled in this order.
    pub at: i64,
    pub room: Room,
    pub sender: Sender,
    pub act: Act,
    /// Whether a thread must be made for it: the room's, or else one under a new message.
    pub opens: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sender {
    pub id: String,
    /// Empty where events do not give it.
    pub name: String,
    /// Lets the bot answer this event privately, on a platform that asks for one.
    pub pass: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub name: String,
    /// Their own workspace, which differs from the room's in a channel shared with outsiders.
    pub space: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Act {
    Say(Said),
    /// A button, by its value.
    Press(String),
    React {
        message: String,
        yes: bool,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Said {
    /// Without the bot's mention, and with other people's as their ids: `slack:U1`.
    pub text: String,
    pub files: Vec<Attachment>,
    /// The message that it replies to.
    pub reply_to: Option<String>,
    pub to_bot: bool,
    pub to_others: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attachment {
    pub name: String,
    pub url: String,
}

/// One message, within the platform's limits.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Already escaped.
    pub text: String,
    /// Labels and values.
    pub buttons: Vec<(String, String)>,
    pub file: Option<Upload>,
    /// An address of weighin's own, shown as a link under the text. Nothing else is.
    pub link: Option<String>,
    /// A role or a person to ping, as the adapter read it. Nothing else pings.
    pub mention: Option<String>,
    /// The same each time this message is tried.
    pub nonce: String,
}

/// Its text holds no secret and nothing that a user wrote.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{cause}")]
    Passing { cause: String, retry_after: Option<Duration> },
    /// Trying again would not help.
    #[error("{0}")]
    Refused(String),
}

impl Failure {
    pub fn passing(cause: impl ToString) -> Self {
        Self::Passing { cause: cause.to_string(), retry_after: None }
    }
}

impl Room {
    pub fn outside_thread(&self) -> Self {
        Self { thread: None, ..self.clone() }
    }
}

impl Act {
    pub fn is_for_bot(&self) -> bool {
        !matches!(self, Self::Say(said) if !said.to_bot)
    }
}

impl Part {
    pub fn text(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}
