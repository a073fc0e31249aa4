//! What a back end does: one attempt at one request. Retrying is not its concern.

use std::time::Duration;

use async_trait::async_trait;

use super::profile::Tokens;
use super::{Answer, PromptError, Request, Speed};

/// Progress in getting a model ready.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preparing {
    Downloading { bytes: u64, of: u64 },
    Quantising { tensors: u64, of: u64 },
    Loading,
}

pub(super) type Progress = std::sync::Arc<dyn Fn(Preparing) + Send + Sync>;

#[async_trait]
pub(super) trait Backend: Send + Sync {
    /// Changes when the weights behind the model's name do, where that can be known.
    fn revision(&self) -> String {
        String::new()
    }

    async fn prepare(&self, _progress: Progress) -> Result<(), String> {
        Ok(())
    }

    fn speed(&self) -> Speed;

    /// All the text that the model would read, for counting tokens.
    fn prompt_text(&self, attempt: &Attempt) -> String;

    async fn call(&self, attempt: &Attempt) -> Result<Reply, Fault>;
}

#[derive(Clone)]
pub(super) struct Attempt {
    pub request: Request,
    /// The most tokens that the model may write.
    pub room: u32,
    /// Tells the model why its last answer was rejected.
    pub correction: Option<String>,
    /// True once the likeliest answer has proved useless, so that another is sampled.
    pub vary: bool,
}

pub(super) struct Reply {
    pub answer: Result<Answer, Flaw>,
    pub tokens: Tokens,
    /// The model spent tokens on reasoning before it answered.
    pub reasoned: bool,
}

/// Why a reply holds no answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    Cut,
    Refused,
    Empty,
    Malformed,
    /// The server read only part of the prompt.
    PromptCut {
        context: u32,
    },
}

/// Why there was no reply. No text in it comes from a record or a server's message.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("{cause}")]
    Passing { kind: Outage, cause: String, retry_after: Option<Duration> },
    /// The back end has changed how it asks, or whom, and can try again at once.
    #[error("the server keeps rejecting the request's parameters")]
    Adapted,
    /// This request will never be answered, though others may be.
    #[error("{0}")]
    Unusable(String),
    /// No request will be answered until someone acts.
    #[error("{0}")]
    Unavailable(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outage {
    RateLimited,
    TimedOut,
    /// The server failed while handling the request.
    Failed,
    Unreachable,
}

impl Attempt {
    pub fn first(request: &Request) -> Self {
        Self { request: request.clone(), room: request.max_tokens, correction: None, vary: false }
    }
}

impl From<PromptError> for Fault {
    fn from(error: PromptError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

pub(super) fn too_long(context: Option<u32>) -> String {
    let size = context.map(|tokens| format!(" of {tokens} tokens")).unwrap_or_default();
    format!(
        "the prompt is too long for the model's context{size}; shorten the records, or give the \
         model a larger context and set `context_tokens` to match"
    )
}
