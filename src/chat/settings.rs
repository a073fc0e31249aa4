//! Which bots run, who may use them, and how much each may spend.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use reqwest::Url;
use secrecy::SecretString;
use serde::Deserialize;

use super::platform::Room;
use super::{discord, slack};
use crate::domain::{AccountId, Cap};

/// Both parts always hold, since a price limits nothing on a model whose price is not known.
const DAILY_TOKENS: u64 = 10_000_000;
const DAILY_DOLLARS: f64 = 5.0;

/// The `[chat]` table of the configuration.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    discord: Allowed,
    slack: Allowed,
}

/// The daily caps of the servers, workspaces, channels and people that may use a bot, by id.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Allowed(BTreeMap<String, Cap>);

/// The bots whose tokens are set.
pub struct Bots {
    pub(super) discord: Option<discord::Bot>,
    pub(super) slack: Option<slack::Bot>,
}

impl Settings {
    pub fn daily_caps(&self) -> impl Iterator<Item = (AccountId, Cap)> {
        let platforms = [(discord::NAME, &self.discord), (slack::NAME, &self.slack)];
        platforms.into_iter().flat_map(|(platform, allowed)| {
            allowed.0.iter().map(move |(id, cap)| {
                let tokens = cap.tokens.or(Some(DAILY_TOKENS));
                let dollars = cap.dollars.or(Some(DAILY_DOLLARS));
                (account(platform, id), Cap { tokens, dollars })
            })
        })
    }

    /// Reads the tokens from the environment.
    pub fn bots(&self) -> anyhow::Result<Bots> {
        let secret = |name| variable(name).map(SecretString::from);
        let (discord_url, slack_url) =
            (url("WEIGHIN_DISCORD_API_URL")?, url("WEIGHIN_SLACK_API_URL")?);
        let discord = secret("DISCORD_TOKEN").map(|token| discord::Bot {
            token,
            api_url: discord_url,
            allowed: self.discord.clone(),
        });
        let slack = match (secret("SLACK_BOT_TOKEN"), secret("SLACK_APP_TOKEN")) {
            (Some(token), Some(app_token)) => Some(slack::Bot {
                token,
                app_token,
                api_url: slack_url,
                allowed: self.slack.clone(),
            }),
            (None, None) => None,
            _ => bail!("Slack needs both SLACK_BOT_TOKEN (xoxb-…) and SLACK_APP_TOKEN (xapp-…)"),
        };
        Ok(Bots { discord, slack })
    }
}

impl Allowed {
    /// Who pays in a room: the narrowest entry that covers it. With none, the bot is off there.
    pub fn account(&self, platform: &str, room: &Room) -> Option<AccountId> {
        let ids = room.with.iter().chain([&room.channel]).chain(&room.space);
        ids.into_iter().find(|id| self.has(id)).map(|id| account(platform, id))
    }

    pub fn has(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn account(platform: &str, id: &str) -> AccountId {
    format!("{platform}:{id}").into()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn url(name: &str) -> anyhow::Result<Option<Url>> {
    variable(name).map(|url| url.parse().with_context(|| format!("{name} is no URL"))).transpose()
}
