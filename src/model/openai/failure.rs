//! What a server's error means. Its own words are never repeated: they may quote a key or a record.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::model::backend::{Fault, Outage, too_long};
use crate::model::retry_after;

const OUT_OF_QUOTA: &[&str] =
    &["insufficient_quota", "credit_balance", "spend_limit_exceeded", "usage_limit_exceeded"];
const TOO_LONG: &[&str] = &[
    "context_length",
    "context length",
    "context_size",
    "context size",
    "context window",
    "prompt is too long",
    "string_above_max_length",
    "input token count",
];
const FILTERED: &[&str] = &["content_filter", "content_policy", "invalid_prompt", "moderation"];
const NO_TOOLS: &[&str] = &["support tool", "enable-auto-tool-choice", "--jinja"];

#[derive(Debug, thiserror::Error)]
#[error("status {status}")]
pub(super) struct Failure {
    status: StatusCode,
    retry_after: Option<Duration>,
    /// The error's code, type, parameter and message, in lower case, for matching only.
    pub complaint: String,
    /// Its code or type, where that is a plain identifier.
    code: Option<String>,
}

impl Failure {
    pub fn new(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let body = serde_json::from_slice(body)
            .unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
        // Gemini wraps its error in an array.
        let body = body.get(0).unwrap_or(&body);
        let error = body.get("error").unwrap_or(body);
        // OpenRouter reports some errors with status 200, and the real status as their code.
        let inner = error["code"].as_u64().and_then(|code| StatusCode::from_u16(code as u16).ok());
        let is_identifier = |code: &&str| {
            code.len() < 50 && code.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
        };
        let code =
            ["code", "type"].iter().find_map(|key| error[key].as_str().filter(is_identifier));
        Self {
            status: inner.filter(|_| status.is_success()).unwrap_or(status),
            retry_after: retry_after(headers),
            complaint: error.to_string().to_lowercase(),
            code: code.map(str::to_owned),
        }
    }

    /// The request was at fault, and might succeed in another dialect.
    pub fn is_about_parameters(&self) -> bool {
        matches!(self.status.as_u16(), 400 | 422 | 501) && !self.says(TOO_LONG)
    }

    pub fn into_fault(self, host: &str, has_answered: bool) -> Fault {
        let code = self.code.as_ref().map(|code| format!(" ({code})")).unwrap_or_default();
        let said = format!("{host} answered {}{code}", self.status);
        let passing = |kind, cause| Fault::Passing { kind, cause, retry_after: self.retry_after };
        let stop = |advice: &str| Fault::Unavailable(format!("{said}: {advice}"));
        match self.status.as_u16() {
            status if status == 402 || self.says(OUT_OF_QUOTA) => {
                stop("the quota is exhausted; add credit or raise the limit, then resume")
            }
            429 | 503 | 529 => passing(Outage::RateLimited, said),
            status if status == 413 || self.says(TOO_LONG) => Fault::Unusable(too_long(None)),
            400..500 if self.says(FILTERED) => Fault::Unusable(format!("{said}: a content filter")),
            _ if self.says(NO_TOOLS) => stop("tool calling is not enabled for this model"),
            300..400 => stop("redirects are not followed; set the base URL to the final address"),
            401 | 403 => stop("check the API key"),
            404 | 405 => stop("check the model's name, and that the base URL ends as in /v1"),
            200..300 => passing(Outage::Failed, format!("{said}, but with no chat completion")),
            408 | 409 | 500.. => passing(Outage::Failed, said),
            _ if has_answered => Fault::Unusable(said),
            _ => stop("check the model's name and settings, and the server's log"),
        }
    }

    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.complaint.contains(phrase))
    }
}
