//! Posts each board's events, signed and in order, to the addresses in the configuration.
//!
//! The headers follow Standard Webhooks, so its libraries can check them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use reqwest::{Client, Url, header, redirect};
use serde::Deserialize;
use sha2::Sha256;
use tokio::sync::Semaphore;
use tokio::sync::broadcast::error::RecvError;
use tokio::task::JoinSet;

use super::events::BoardEvent;
use crate::boards::{self, Boards, Event, News, Subscriber};
use crate::domain::{Actor, BoardId};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// About three days' worth.
const ATTEMPTS: u32 = 84;
const POSTS_AT_ONCE: usize = 8;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookSettings {
    url: String,
    /// The environment variable that holds the signing secret.
    secret_env: String,
    /// By default, all of them.
    events: Option<Vec<String>>,
    /// By default, all of them.
    boards: Option<Vec<BoardId>>,
}

pub struct Webhook {
    settings: WebhookSettings,
    url: Url,
    signer: Hmac<Sha256>,
    http: Client,
    room: Semaphore,
    subscriber: Subscriber,
}

impl Webhook {
    /// Delivers in the background from now on, beginning with what is still owed.
    pub fn start(settings: WebhookSettings, boards: &Boards) -> anyhow::Result<()> {
        let url =
            Url::parse(&settings.url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.context("a webhook's url must begin with http:// or https://")?;
        let known = BoardEvent::types();
        for name in settings.events.iter().flatten() {
            ensure!(
                known.contains(name),
                "there is no event {name}. There are: {}",
                known.join(", ")
            );
        }
        let webhook = Self {
            signer: signer(&settings.secret_env)?,
            http: Client::builder()
                .redirect(redirect::Policy::none())
                .no_proxy()
                .timeout(TIME_LIMIT)
                .build()?,
            room: Semaphore::new(POSTS_AT_ONCE),
            subscriber: boards.subscriber(&Actor::operator(), url.as_str())?,
            settings,
            url,
        };
        tokio::spawn(Arc::new(webhook).watch(boards.clone()));
        Ok(())
    }

    /// Each board that is owed something has a task, so one refused event holds up no other board.
    async fn watch(self: Arc<Self>, boards: Boards) {
        let mut events = boards.subscribe();
        let (mut tasks, mut busy) = (JoinSet::new(), HashSet::new());
        let all = || {
            let all = boards.list(&Actor::operator()).inspect_err(log_failure).unwrap_or_default();
            all.into_iter().map(|board| board.id).collect()
        };
        let mut due: Vec<BoardId> = all();
        loop {
            for id in due {
                let owed = self.subscriber.owed(&id).inspect_err(log_failure);
                if matches!(owed, Ok(Some(_))) && busy.insert(id.clone()) {
                    tasks.spawn(self.clone().catch_up(id));
                }
            }
            due = tokio::select! {
                event = events.recv() => match event {
                    Ok(Event { board, news: News::Notice(..) }) => vec![board],
                    Ok(_) => Vec::new(),
                    Err(RecvError::Lagged(_)) => all(),
                    Err(RecvError::Closed) => return,
                },
                // More may have happened while the task was ending.
                Some(Ok(id)) = tasks.join_next() => busy.take(&id).into_iter().collect(),
            };
        }
    }

    async fn catch_up(self: Arc<Self>, id: BoardId) -> BoardId {
        if self.deliver_owed(&id).await.inspect_err(log_failure).is_err() {
            tokio::time::sleep(LONGEST_WAIT).await;
        }
        id
    }

    async fn deliver_owed(&self, id: &BoardId) -> boards::Result<()> {
        let mut failures = 0;
        while let Some((number, notice)) = self.subscriber.owed(id)? {
            let event = BoardEvent { board: id.clone(), number, notice };
            if self.wants(&event)
                && let Err(cause) = self.post(&event).await
            {
                failures += 1;
                // The rest of the address may be a secret.
                let host = self.url.host_str();
                if failures < ATTEMPTS {
                    tracing::warn!(
                        host, board = %id, %number, failures, cause,
                        "a webhook will be retried"
                    );
                    let wait = Duration::from_secs(2_u64.saturating_pow(failures - 1));
                    tokio::time::sleep(wait.min(LONGEST_WAIT)).await;
                    continue;
                }
                tracing::error!(host, board = %id, %number, cause, "a webhook was given up");
            }
            failures = 0;
            self.subscriber.told(id, number)?;
        }
        Ok(())
    }

    fn wants(&self, event: &BoardEvent) -> bool {
        let WebhookSettings { events, boards, .. } = &self.settings;
        events.as_ref().is_none_or(|events| events.contains(&event.notice.kind()))
            && boards.as_ref().is_none_or(|boards| boards.contains(&event.board))
    }

    async fn post(&self, event: &BoardEvent) -> Result<(), String> {
        let _room = self.room.acquire().await;
        let (id, time) =
            (format!("{}-{}", event.board, event.number), Timestamp::now().as_second());
        let body = serde_json::json!(event).to_string();
        let signature = self.signer.clone().chain_update(format!("{id}.{time}.{body}")).finalize();
        let request = self
            .http
            .post(self.url.clone())
            .header(header::CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", time)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes())),
            );
        match request.body(body).send().await {
            Ok(response) if response.status().is_success() => Ok(()),
            Ok(response) => Err(response.status().to_string()),
            Err(error) => Err(format!("{:#}", anyhow::Error::from(error.without_url()))),
        }
    }
}

fn signer(variable: &str) -> anyhow::Result<Hmac<Sha256>> {
    // The name is not repeated, in case the secret itself was put there.
    let secret = std::env::var(variable).ok().filter(|secret| !secret.trim().is_empty());
    let secret =
        secret.context("a webhook's secret_env must name an environment variable that is set")?;
    let key = match secret.trim().strip_prefix("whsec_") {
        Some(encoded) => BASE64_STANDARD
            .decode(encoded)
            .ok()
            .context("what follows whsec_ in a webhook's secret must be Base64")?,
        None => secret.trim().into(),
    };
    Ok(Hmac::new_from_slice(&key)?)
}

fn log_failure(error: &boards::Error) {
    tracing::error!(%error, "webhooks are held up");
}
