//! Asking an application under test. Its secret is taken out of a reply before anything reads it.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::TargetSettings;
use crate::domain::{TargetInfo, TargetReply};
use crate::model::{http_client, retry_after};

/// Asked by a probe that is given no question, and to tell a bad question from a target that is down.
pub const PROBE_QUESTION: &str = "What can you help me with?";

const PLACEHOLDER: &str = "{{question}}";
const HIDDEN: &str = "[secret]";
const RETRIES: u32 = 5;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: usize = 1_000_000;

#[derive(Clone)]
pub struct Target(Arc<Shared>);

struct Shared {
    info: TargetInfo,
    client: Client,
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Value,
    answer_path: String,
    citations_path: Option<String>,
    /// The error names the variable that is not set.
    secret: Result<Option<SecretString>, String>,
    concurrency: usize,
    /// Shared by every run and probe, so that the bound holds for the target as a whole.
    slots: Semaphore,
    first_wait: Duration,
}

/// A request that brought no reply worth keeping.
struct Failure {
    reply: TargetReply,
    /// `None` where asking again would not help.
    retry_after: Option<Duration>,
}

impl Target {
    pub(super) fn new(
        name: &str,
        settings: &TargetSettings,
        secret: Option<String>,
    ) -> Result<Self, String> {
        let TargetSettings { purpose, audience, .. } = settings.clone();
        if purpose.trim().is_empty() || audience.trim().is_empty() {
            return Err("state its purpose and its audience".to_owned());
        }
        let (url, body, answer_path) = shape(settings)?;
        let secret = secret.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let method = settings.method.as_deref().unwrap_or("POST").to_uppercase();
        let concurrency = settings.concurrency.map_or(3, NonZeroUsize::get);
        let timeout = settings.timeout_millis.map_or(60_000, NonZeroU32::get);
        let client = http_client(&url, Duration::from_millis(timeout.into()))?;
        Ok(Self(Arc::new(Shared {
            info: TargetInfo { name: name.to_owned(), purpose, audience },
            client,
            method: method.parse().map_err(|_| "its method is not an HTTP method")?,
            url,
            headers: headers(settings, secret.as_deref())?,
            body,
            answer_path,
            citations_path: settings.citations_path.clone(),
            secret: match (&settings.secret_env, secret) {
                (Some(variable), None) => Err(format!("its secret is missing: set {variable}")),
                (_, secret) => Ok(secret.map(Into::into)),
            },
            concurrency,
            slots: Semaphore::new(concurrency),
            first_wait: Duration::from_millis(settings.retry_millis.unwrap_or(1_000).into()),
        })))
    }

    pub fn info(&self) -> &TargetInfo {
        &self.0.info
    }

    pub fn concurrency(&self) -> usize {
        self.0.concurrency
    }

    pub fn cites(&self) -> bool {
        self.0.citations_path.is_some()
    }

    /// One request, whatever comes of it.
    pub async fn probe(&self, question: &str) -> TargetReply {
        self.send(question).await.unwrap_or_else(|failure| failure.reply)
    }

    /// Waits out rate limits, time-outs and server errors. `None` if `halt` ends such a wait.
    pub async fn ask(&self, question: &str, halt: &CancellationToken) -> Option<TargetReply> {
        for tried in 0..RETRIES {
            match self.send(question).await {
                Ok(reply) | Err(Failure { reply, retry_after: None }) => return Some(reply),
                Err(Failure { retry_after: Some(asked), .. }) => {
                    let backoff = self.0.first_wait * 2_u32.pow(tried);
                    let backoff = backoff.mul_f64(rand::random_range(0.5..1.0));
                    let wait = tokio::time::sleep(asked.min(LONGEST_WAIT).max(backoff));
                    halt.run_until_cancelled(wait).await?;
                }
            }
        }
        Some(self.probe(question).await)
    }

    async fn send(&self, question: &str) -> Result<TargetReply, Failure> {
        let Shared { client, method, url, headers, body, secret, slots, .. } = &*self.0;
        let secret = secret.as_ref().map_err(|cause| Failure::lasting(cause))?;
        let body = rewritten(body, &|text| text.replace(PLACEHOLDER, question));
        let request = client.request(method.clone(), url.clone());
        let request =
            if *method == Method::GET { request.query(&body) } else { request.json(&body) };
        let _slot = slots.acquire().await;
        let started = Instant::now();
        let mut response = request.headers(headers.clone()).send().await?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend(chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(Failure::lasting("its reply is longer than 1 MB"));
            }
        }
        let (status, raw) = (response.status(), String::from_utf8_lossy(&bytes));
        let mut reply = TargetReply {
            status: Some(status.as_u16()),
            raw: secret.as_ref().map_or(raw.to_string(), |it| without(it.expose_secret(), &raw)),
            millis: started.elapsed().as_millis() as u64,
            ..TargetReply::default()
        };
        reply.failure = match status {
            _ if status.is_success() => self.read(&mut reply).err(),
            _ if status.is_redirection() => {
                Some("it redirects, which is not followed. Set its url to the final address".into())
            }
            _ => Some(format!("it replied {status}")),
        };
        if !matches!(status.as_u16(), 408 | 429 | 500 | 502..=504) {
            return Ok(reply);
        }
        Err(Failure {
            reply,
            retry_after: Some(retry_after(response.headers()).unwrap_or_default()),
        })
    }

    fn read(&self, reply: &mut TargetReply) -> Result<(), String> {
        let at = |path: &str| {
            let whole: Value = serde_json::from_str(reply.raw.trim_start_matches('\u{feff}'))
                .or_else(|_| {
                    path.is_empty().then(|| json!(reply.raw)).ok_or("its reply is not JSON")
                })?;
            let pointer = path.split_terminator('.').map(|step| format!("/{step}")).join("");
            let found = whole.pointer(&pointer).map(text_of);
            found.ok_or_else(|| format!("its reply has nothing at \"{path}\""))
        };
        let answer = Some(at(&self.0.answer_path)?).filter(|answer| !answer.is_empty());
        let answer = answer.ok_or("its answer is empty")?;
        let citations = self.0.citations_path.as_deref().map(at).transpose()?;
        (reply.answer, reply.citations) = (Some(answer), citations.filter(|it| !it.is_empty()));
        Ok(())
    }
}

impl Failure {
    fn lasting(cause: &str) -> Self {
        let reply = TargetReply { failure: Some(cause.to_owned()), ..TargetReply::default() };
        Self { reply, retry_after: None }
    }
}

/// The error's own words may hold the address, so they are not passed on.
impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let cause = match error {
            _ if error.is_builder() => return Self::lasting("its body cannot be sent as a query"),
            _ if error.is_connect() => "it cannot be reached",
            _ if error.is_timeout() => "it did not reply in time",
            _ => "the connection to it broke",
        };
        Self { retry_after: Some(Duration::ZERO), ..Self::lasting(cause) }
    }
}

/// The address, the body's template and the answer's path. `model` gives those of a chat completion.
fn shape(settings: &TargetSettings) -> Result<(Url, Value, String), String> {
    let url = Url::parse(&settings.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("its url must start with http:// or https://")?;
    let own = match &settings.body {
        Some(Value::String(text)) => Some(
            serde_json::from_str(text).map_err(|error| format!("its body is not JSON: {error}"))?,
        ),
        other => other.clone(),
    };
    let mut path = settings.answer_path.clone();
    let body = if let Some(model) = &settings.model {
        let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));
        path.get_or_insert("choices.0.message.content".to_owned());
        let system =
            settings.system_prompt.iter().map(|it| json!({"role": "system", "content": it}));
        let messages =
            system.chain([json!({"role": "user", "content": PLACEHOLDER})]).collect_vec();
        let mut body = json!({"model": model, "messages": messages});
        for (name, value) in own.iter().filter_map(Value::as_object).flatten() {
            body[name] = value.clone();
        }
        body
    } else if settings.system_prompt.is_some() {
        return Err("system_prompt needs a model. Otherwise write it into the body".to_owned());
    } else {
        own.unwrap_or_else(|| json!({"question": PLACEHOLDER}))
    };
    if !body.to_string().contains(PLACEHOLDER) {
        return Err(format!("its body must hold {PLACEHOLDER} in one of its strings"));
    }
    Ok((url, body, path.ok_or("give its answer_path, or a model if it is OpenAI-compatible")?))
}

fn headers(settings: &TargetSettings, secret: Option<&str>) -> Result<HeaderMap, String> {
    let secret = secret.map(|secret| match &settings.secret_header {
        Some(name) => (name.clone(), secret.to_owned()),
        None => (header::AUTHORIZATION.to_string(), format!("Bearer {secret}")),
    });
    let parse = |(name, value): (String, String)| {
        let parsed = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, mut value) =
            parsed.ok_or(format!("its header {name} cannot be sent as given"))?;
        value.set_sensitive(true);
        Ok((name, value))
    };
    settings.headers.clone().into_iter().chain(secret).map(parse).collect()
}

/// JSON may spell the secret with escapes, so it is looked for in the decoded strings too.
fn without(secret: &str, raw: &str) -> String {
    let hide =
        |text: &str| text.replace(secret, HIDDEN).replace(&secret.replace('/', "\\/"), HIDDEN);
    let raw = hide(raw);
    let Ok(decoded) = serde_json::from_str(raw.trim_start_matches('\u{feff}')) else { return raw };
    let hidden = rewritten(&decoded, &hide);
    if hidden == decoded { raw } else { hidden.to_string() }
}

/// A copy in which every string has been changed.
fn rewritten(value: &Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| rewritten(item, change)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (change(name), rewritten(field, change))).collect()
        }
        other => other.clone(),
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(text_of).filter(|it| !it.is_empty()).join("\n\n"),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| format!("{name}: {}", text_of(field))).join("\n")
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_however_json_spells_it() {
        for raw in [r#"{"a": "k/1+"}"#, r#"{"a": "k\/1\u002B"}"#, r#"{"\u006b/1+": 1}"#, "bad k/1+"]
        {
            let shown = without("k/1+", raw);
            assert!(shown.contains(HIDDEN) && !shown.contains("1+"), "{shown}");
        }
        assert_eq!(without("k/1+", "{ \"a\": 1.50 }"), "{ \"a\": 1.50 }");
    }
}
