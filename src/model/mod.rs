//! One interface to language models, hosted or embedded, and the prompts sent to them.

mod ask;
mod backend;
mod counters;
mod embedded;
mod gate;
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
pub use ledger::{Ledger, MemoryLedger, OverBudget};
pub use models::Models;
pub use profile::{Price, Profile, Speed, estimate_tokens, generous_tokens};
pub use prompts::{PromptError, Prompts};
pub use request::{Answer, Example, Request, Tool, ToolCall, Turn, Want};
pub use schema::Schema;
pub use settings::{ModelEnvironment, ModelSettings, SettingsError};

/// Makes ring the process's TLS provider. Call it before building any HTTP client.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds without cmake")]
pub fn install_crypto() {
    // The only failure is that a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// A client for one configured address. It follows no redirect, so a secret goes nowhere else.
pub(crate) fn http_client(
    url: &reqwest::Url,
    timeout: std::time::Duration,
) -> Result<reqwest::Client, String> {
    install_crypto();
    let mut http = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(std::time::Duration::from_secs(10))
        .timeout(timeout);
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails where there are none.
        http = http.tls_certs_only([]);
    }
    http.build().map_err(|error| error.to_string())
}
