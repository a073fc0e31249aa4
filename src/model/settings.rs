//! How models are named and set up. `docs/models.md` describes each setting.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Price, Speed};

/// One `[models.NAME]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// The server's name for the model, or an embedded model's repository or folder.
    pub model: Option<String>,
    pub embedded: bool,
    pub base_url: Option<String>,
    /// The addresses of more servers with the same model.
    pub pool: Vec<String>,
    pub api_key: Option<SecretString>,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// Set for Azure, where `model` is the deployment's name.
    pub api_version: Option<String>,
    pub context_tokens: Option<NonZeroU32>,
    /// For each server.
    pub concurrency: Option<NonZeroUsize>,
    pub timeout_millis: Option<NonZeroU32>,
    /// The first wait after a failed call. Later ones double, to sixteen times this.
    pub retry_millis: Option<u32>,
    pub price: Option<Price>,
    pub speed: Option<Speed>,
    /// Added to every request, such as `reasoning_effort`.
    pub extra: Map<String, Value>,
}

/// What the process's environment says about models.
#[derive(Clone, Debug, Default)]
pub struct ModelEnvironment {
    pub api_key: Option<SecretString>,
    pub base_url: Option<String>,
    /// The default model: a configured name, a server's model, or an embedded model.
    pub model: Option<String>,
    /// Where embedded models are fetched from.
    pub hub_url: Option<String>,
    /// Where embedded models are kept. By default, under the user's cache folder.
    pub cache: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("model {model}: {problem}")]
    Invalid { model: String, problem: String },
    #[error("OPENAI_BASE_URL is set, so set WEIGHIN_MODEL to the name of a model on that server")]
    NoModelNamed,
    #[error("there is no model named {name}; the models are {known}")]
    Unknown { name: String, known: String },
}

impl ModelSettings {
    pub(super) fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_millis.map_or(180_000, NonZeroU32::get).into())
    }
}

impl ModelEnvironment {
    pub fn from_process() -> Self {
        Self {
            api_key: variable("OPENAI_API_KEY").map(Into::into),
            base_url: variable("OPENAI_BASE_URL"),
            model: variable("WEIGHIN_MODEL"),
            hub_url: variable("HF_ENDPOINT"),
            cache: variable("WEIGHIN_CACHE_DIR").map(Into::into),
        }
    }

    pub(super) fn names_a_server(&self) -> bool {
        self.api_key.is_some() || self.base_url.is_some()
    }
}

/// An empty variable counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
