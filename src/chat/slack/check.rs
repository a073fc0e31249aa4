//! What `weighin doctor` finds of the Slack bot.

use itertools::Itertools;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{Bot, Slack, text};
use crate::chat::Finding;
use crate::chat::download::unreachable;
use crate::chat::platform::Failure;

const MANIFEST: &str = include_str!("../../../config/slack-manifest.json");

pub async fn check(bot: &Bot) -> Result<Vec<Finding>, Failure> {
    let slack = Slack::new(bot)?;
    let me = slack.method("auth.test", json!({})).await;
    let me = me.map_err(|failure| Failure::Refused(format!("With SLACK_BOT_TOKEN: {failure}")))?;
    let (name, id) = (text(&me["team"]), text(&me["team_id"]));
    let missing = missing_scopes(bot, &slack).await?;
    let allow = format!("To let all of {name} use it, put {id} = {{}} under [chat.slack].");
    Ok(vec![
        Finding::Good(format!("Slack accepts the bot token, for the workspace {name}.")),
        match missing.is_empty() {
            true => Finding::Good("It has every scope that it needs.".to_owned()),
            false => Finding::Fix(format!(
                "It lacks {missing}. Add that under OAuth & Permissions, and reinstall the app."
            )),
        },
        match slack.try_app_token().await {
            Ok(()) => Finding::Good("Slack accepts the app token for Socket Mode.".to_owned()),
            Err(failure) => Finding::Fix(failure.to_string()),
        },
        match (bot.allowed.has(&id), bot.allowed.is_empty()) {
            (true, _) => Finding::Good(format!("The workspace {name} may use it.")),
            (false, true) => Finding::Fix(format!("Nobody may use it yet. {allow}")),
            (false, false) => Finding::Note(allow),
        },
    ])
}

/// Slack lists a token's scopes in a header, which slack-morphism does not pass on.
async fn missing_scopes(bot: &Bot, slack: &Slack) -> Result<String, Failure> {
    let request = slack.files.client.post(format!("{}/auth.test", bot.api_url()));
    let answer =
        request.bearer_auth(bot.token.expose_secret()).send().await.map_err(unreachable)?;
    let granted = answer.headers().get("x-oauth-scopes").and_then(|scopes| scopes.to_str().ok());
    let granted = granted.unwrap_or_default().split(',').map(str::trim).collect_vec();
    let manifest: Value = serde_json::from_str(MANIFEST).expect("the manifest is JSON");
    let needed = manifest["oauth_config"]["scopes"]["bot"].as_array().into_iter().flatten();
    Ok(needed.map(text).filter(|scope| !granted.contains(&scope.as_str())).join(", "))
}
