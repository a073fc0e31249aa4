//! One interface to language models, hosted or embedded, and the prompts sent to them.

mod ask;
mod backend;
mod counters;
mod embedded;
mod gate;
mod http;
mod ledger;
mod models;
mod openai;
mod patience;
mod profile;
mod prompts;
mod request;
mod schema;
mod settings;

pub use ask::{Model, ModelError};
pub use backend::Preparing;
pub use counters::Usage;
pub use embedded::DEFAULT_EMBEDDED;
pub use gate::Urgency;
pub use http::install_crypto;
pub(crate) use http::{http_client, retry_after};
pub use ledger::{Ledger, MemoryLedger, OverBudget};
pub use models::Models;
pub use profile::{Price, Profile, Speed, estimate_tokens, generous_tokens};
pub use prompts::{PromptError, Prompts};
pub use request::{Answer, Example, Request, Tool, ToolCall, Turn, Want};
pub use schema::Schema;
pub(crate) use settings::variable;
pub use settings::{ModelEnvironment, ModelSettings, SettingsError};
