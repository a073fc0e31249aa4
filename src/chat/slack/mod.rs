//! Slack, through slack-morphism in Socket Mode: connecting and posting.

mod check;
mod events;
mod markup;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hyper_rustls::HttpsConnectorBuilder;
use parking_lot::Mutex;
use reqwest::Url;
use rustls::crypto::CryptoProvider;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use slack_morphism::errors::SlackClientError;
use slack_morphism::prelude::{
    ClientResult, SlackApiFilesGetUploadUrlExternalRequest, SlackApiFilesUploadViaUrlRequest,
    SlackApiToken, SlackClient, SlackClientHyperConnector, SlackHyperClient,
};

pub use check::check;

use super::download::{Downloader, Hosts};
use super::hub::Hub;
use super::platform::{Attachment, Failure, Identity, Limits, Part, Platform, Room, Sender};
use super::settings::Allowed;
use crate::agent::Agent;
use crate::files::Upload;

pub const NAME: &str = "slack";

const API_URL: &str = "https://slack.com/api";
const PATIENCE: Duration = Duration::from_secs(180);
const LOGIN_PAGE: &str = "Slack would not give me that file. The app needs the scope files:read: \
                          add it under OAuth & Permissions, and reinstall the app.";

#[derive(Clone)]
pub struct Bot {
    pub token: SecretString,
    pub app_token: SecretString,
    pub api_url: Option<Url>,
    pub allowed: Allowed,
}

struct Slack {
    client: Arc<SlackHyperClient>,
    token: SlackApiToken,
    app_token: SlackApiToken,
    files: Downloader,
    people: Mutex<HashMap<String, Identity>>,
}

pub async fn run(bot: Bot, agent: Agent) -> Result<(), Failure> {
    let slack = Arc::new(Slack::new(&bot)?);
    let me = text(&slack.method("auth.test", json!({})).await?["user_id"]);
    // The listener would retry a bad token for ever without a word.
    slack.try_app_token().await?;
    let hub = Hub::start(agent, slack.clone(), bot.allowed);
    events::listen(&slack, hub, me).await
}

impl Bot {
    fn api_url(&self) -> &str {
        self.api_url.as_ref().map_or(API_URL, |url| url.as_str().trim_end_matches('/'))
    }
}

impl Slack {
    fn new(bot: &Bot) -> Result<Self, Failure> {
        let crypto = CryptoProvider::get_default().expect("it is installed at start-up").clone();
        let roots = HttpsConnectorBuilder::new().with_provider_and_native_roots(crypto).map_err(
            |error| Failure::Refused(format!("Slack needs the system's CA certificates: {error}")),
        )?;
        let connector = roots.https_or_http().enable_http1().build();
        let connector =
            SlackClientHyperConnector::with_connector(connector).with_slack_api_url(bot.api_url());
        let token = |secret: &SecretString| SlackApiToken::new(secret.expose_secret().into());
        let hosts = Hosts { domains: &["slack.com", "slack-gov.com"], proxy: bot.api_url.clone() };
        Ok(Self {
            client: SlackClient::new(connector).into(),
            token: token(&bot.token),
            app_token: token(&bot.app_token),
            files: Downloader::new(hosts, LOGIN_PAGE)?,
            people: Mutex::default(),
        })
    }

    async fn method(&self, name: &str, mut body: Value) -> Result<Value, Failure> {
        body.as_object_mut().into_iter().for_each(|body| body.retain(|_, value| !value.is_null()));
        let session = self.client.open_session(&self.token);
        call(session.http_session_api.http_post(name, &body, None)).await
    }

    async fn try_app_token(&self) -> Result<(), Failure> {
        let (session, nothing) = (self.client.open_session(&self.app_token), json!({}));
        let opened = session.http_session_api.http_post("apps.connections.open", &nothing, None);
        let opened = call::<Value>(opened).await.map(drop);
        opened.map_err(|failure| Failure::passing(format!("With SLACK_APP_TOKEN: {failure}")))
    }

    async fn share(&self, room: &Room, file: &Upload, comment: &Part) -> Result<(), Failure> {
        let session = self.client.open_session(&self.token);
        let request =
            SlackApiFilesGetUploadUrlExternalRequest::new(file.name.clone(), file.bytes.len());
        let slot = call(session.get_upload_url_external(&request)).await?;
        let kind = "application/octet-stream".to_owned();
        let bytes =
            SlackApiFilesUploadViaUrlRequest::new(slot.upload_url, file.bytes.clone(), kind);
        call(session.files_upload_via_url(&bytes)).await?;
        let share = json!({
            "files": [{"id": slot.file_id, "title": file.name}],
            "channel_id": room.channel,
            "thread_ts": room.thread,
            "blocks": (!comment.text.is_empty()).then(|| json!([markup::text_block(comment)])),
        });
        self.method("files.completeUploadExternal", share).await.map(drop)
    }
}

#[async_trait]
impl Platform for Slack {
    fn name(&self) -> &'static str {
        NAME
    }

    fn limits(&self) -> Limits {
        Limits { text: 3_000, file_bytes: 256 << 20, files_apart: true }
    }

    /// Text goes in rich text blocks, which have no markup.
    fn escape(&self, line: &str) -> String {
        line.to_owned()
    }

    async fn identify(&self, sender: &Sender) -> Result<Identity, Failure> {
        if let Some(known) = self.people.lock().get(&sender.id) {
            return Ok(known.clone());
        }
        let (session, query) =
            (self.client.open_session(&self.token), [("user", Some(&sender.id))]);
        let found: Value =
            call(session.http_session_api.http_get("users.info", &query, None)).await?;
        let user = &found["user"];
        let names = [&user["profile"]["display_name"], &user["real_name"], &user["name"]];
        let name = names.into_iter().map(text).find(|name| !name.is_empty());
        let identity = Identity {
            name: name.unwrap_or_else(|| sender.id.clone()),
            space: user["team_id"].as_str().map(str::to_owned),
        };
        self.people.lock().insert(sender.id.clone(), identity.clone());
        Ok(identity)
    }

    async fn download(&self, file: &Attachment) -> Result<Upload, Failure> {
        self.files.fetch(file, Some(&self.token.token_value.0)).await
    }

    async fn post(&self, room: &Room, part: &Part) -> Result<Option<String>, Failure> {
        if let Some(file) = &part.file {
            return self.share(room, file, part).await.map(|()| None);
        }
        let posted = self.method("chat.postMessage", markup::message(room, part)).await?;
        Ok(posted["ts"].as_str().map(str::to_owned))
    }

    async fn whisper(&self, room: &Room, to: &Sender, part: &Part) -> Result<(), Failure> {
        // An ephemeral message cannot hold a file, so that goes by direct message.
        if let Some(file) = &part.file {
            let opened = self.method("conversations.open", json!({"users": to.id})).await?;
            let direct = Room { channel: text(&opened["channel"]["id"]), ..room.outside_thread() };
            return self.share(&direct, file, part).await;
        }
        let mut message = markup::message(room, part);
        message["user"] = json!(to.id);
        self.method("chat.postEphemeral", message).await.map(drop)
    }

    async fn edit(&self, room: &Room, message: &str, text: &str) -> Result<(), Failure> {
        let mut edit = markup::message(&room.outside_thread(), &Part::text(text.to_owned()));
        edit["ts"] = json!(message);
        self.method("chat.update", edit).await.map(drop)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// slack-morphism sets no time limit of its own, and its errors quote whole answers.
async fn call<T>(request: impl Future<Output = ClientResult<T>>) -> Result<T, Failure> {
    let answer = tokio::time::timeout(PATIENCE, request).await;
    answer.map_err(|_| Failure::passing("Slack did not answer."))?.map_err(|error| match error {
        SlackClientError::RateLimitError(limit) => Failure::Passing {
            cause: "Slack's rate limit was reached.".to_owned(),
            retry_after: limit.retry_after,
        },
        SlackClientError::ApiError(error) => refusal(&error.code),
        SlackClientError::HttpError(error) if error.status_code.is_client_error() => {
            Failure::Refused(format!("Slack answered {}.", error.status_code))
        }
        SlackClientError::ProtocolError(_) => {
            Failure::Refused("Slack's answer is unreadable.".into())
        }
        _ => Failure::passing("Slack cannot be reached."),
    })
}

fn refusal(code: &str) -> Failure {
    let answered = format!("Slack answered {code}.");
    match code {
        // What is owed waits for a good token.
        "invalid_auth"
        | "not_authed"
        | "token_revoked"
        | "token_expired"
        | "account_inactive"
        | "not_allowed_token_type" => Failure::passing(format!(
            "Slack rejects the token ({code}). The bot token (xoxb-…) is under OAuth & \
             Permissions, and the app token (xapp-…) under Basic Information."
        )),
        "ratelimited"
        | "internal_error"
        | "fatal_error"
        | "service_unavailable"
        | "request_timeout" => Failure::passing(answered),
        "missing_scope" => Failure::Refused(
            "A token lacks a scope. The app token needs connections:write, and \"weighin doctor\" \
             checks the bot's."
                .into(),
        ),
        _ => Failure::Refused(answered),
    }
}
