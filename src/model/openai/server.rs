//! One server: its client, its dialect and its health.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use async_openai::Client;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use parking_lot::Mutex;
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::body::Dialect;
use super::failure::Failure;
use super::reply::Completion;
use crate::model::backend::{Fault, Outage};
use crate::model::{ModelSettings, http_client};

/// How long a pool prefers its other servers after one fails.
const REST: Duration = Duration::from_secs(5);

pub(super) struct Server {
    pub port: Option<u16>,
    /// The only part of the address that errors show.
    host: String,
    client: Client<Address>,
    dialect: Mutex<Dialect>,
    failed_at: Mutex<Option<Instant>>,
    has_answered: AtomicBool,
    /// Cloned for the length of each call, so that its count is the calls in flight.
    busy: Arc<()>,
}

/// Unlike async-openai's own configurations, this reads nothing from the environment.
struct Address {
    base: String,
    key: SecretString,
    headers: HeaderMap,
    api_version: Option<String>,
}

impl Server {
    pub fn new(
        url: &str,
        key: Option<&SecretString>,
        model: &str,
        settings: &ModelSettings,
    ) -> Result<Self, String> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let parsed = parsed.ok_or("the base URL must look like http://localhost:11434/v1")?;
        let host = parsed.origin().ascii_serialization();
        let address = Address::new(parsed.clone(), key, model, settings)?;
        let http = http_client(&parsed, settings.timeout())?;
        let client = Client::build(http.clone(), address)
            .with_http_service(tower::service_fn(move |request| exchange(http.clone(), request)));
        let mut dialect = Dialect::default();
        dialect.shows_schema = host == "https://api.openai.com" || settings.api_version.is_some();
        Ok(Self {
            port: parsed.port(),
            host,
            client,
            dialect: Mutex::new(dialect),
            failed_at: Mutex::default(),
            has_answered: AtomicBool::new(false),
            busy: Arc::default(),
        })
    }

    pub fn dialect(&self) -> Dialect {
        *self.dialect.lock()
    }

    pub fn in_flight(&self) -> usize {
        Arc::strong_count(&self.busy) - 1
    }

    pub fn is_healthy(&self) -> bool {
        self.failed_at.lock().is_none_or(|failed| failed.elapsed() > REST)
    }

    /// Sends a body that was written in `dialect`.
    pub async fn send(&self, body: &Value, dialect: Dialect) -> Result<Completion, Fault> {
        let _busy = self.busy.clone();
        let fault = match self.client.chat().create_byot::<_, Completion>(body).await {
            Ok(completion) => {
                self.has_answered.store(true, Relaxed);
                return Ok(completion);
            }
            Err(OpenAIError::Boxed(error)) => match error.downcast::<Failure>() {
                Ok(failure) => self.explain(*failure, body, dialect),
                Err(_) => self.passing(Outage::Failed, "could not be asked"),
            },
            Err(OpenAIError::Reqwest(error)) if error.is_connect() => {
                let chain =
                    std::iter::successors(std::error::Error::source(&error), |it| it.source());
                let root = chain.last().map(ToString::to_string).unwrap_or_default();
                self.passing(Outage::Unreachable, &format!("cannot be reached: {root}"))
            }
            Err(OpenAIError::Reqwest(error)) if error.is_timeout() => {
                self.passing(Outage::TimedOut, "timed out; raise `timeout_millis` if it is slow")
            }
            Err(_) => self.passing(Outage::Failed, "broke off its reply"),
        };
        if matches!(fault, Fault::Passing { .. } | Fault::Unavailable(_)) {
            *self.failed_at.lock() = Some(Instant::now());
        }
        Err(fault)
    }

    fn explain(&self, failure: Failure, body: &Value, sent_in: Dialect) -> Fault {
        if failure.is_about_parameters() {
            let mut dialect = self.dialect.lock();
            if dialect.learn(&failure.complaint, body) && *dialect != sent_in {
                return Fault::Adapted;
            }
        }
        failure.into_fault(&self.host, self.has_answered.load(Relaxed))
    }

    fn passing(&self, kind: Outage, what: &str) -> Fault {
        Fault::Passing { kind, cause: format!("{} {what}", self.host), retry_after: None }
    }
}

/// Replaces async-openai's transport, which retries by itself, loses the status of errors
/// that it cannot parse, and logs their bodies. Only a well-formed completion gets through.
async fn exchange(
    http: reqwest::Client,
    request: HttpRequestFactory,
) -> Result<reqwest::Response, OpenAIError> {
    let response = http.execute(request.build().await?).await?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = response.bytes().await?;
    let is_completion = || serde_json::from_slice(&body).is_ok_and(|it: Completion| it.is_whole());
    if status.is_success() && is_completion() {
        return Ok(axum::http::Response::new(body).into());
    }
    Err(OpenAIError::Boxed(Box::new(Failure::new(status, &headers, &body))))
}

impl Address {
    fn new(
        url: Url,
        key: Option<&SecretString>,
        model: &str,
        settings: &ModelSettings,
    ) -> Result<Self, String> {
        let is_azure = settings.api_version.is_some();
        let mut headers = HeaderMap::new();
        if let Some(key) = key.map(|key| key.expose_secret().trim()) {
            let (name, value) = match is_azure {
                true => ("api-key", key.to_owned()),
                false => ("authorization", format!("Bearer {key}")),
            };
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| "the API key holds a character that cannot be sent")?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let base = url.as_str().trim_end_matches('/').trim_end_matches("/chat/completions");
        Ok(Self {
            base: if is_azure { format!("{base}/openai/deployments/{model}") } else { base.into() },
            key: key.cloned().unwrap_or_default(),
            headers,
            api_version: settings.api_version.clone(),
        })
    }
}

impl Config for Address {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    fn query(&self) -> Vec<(&str, &str)> {
        self.api_version.iter().map(|version| ("api-version", version.as_str())).collect()
    }

    fn api_base(&self) -> &str {
        &self.base
    }

    fn api_key(&self) -> &SecretString {
        &self.key
    }
}
