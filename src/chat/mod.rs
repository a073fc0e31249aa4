//! The Discord and Slack bots.
//!
//! An adapter turns its platform's events into [`platform::Incoming`] and posts
//! [`platform::Part`]s. All else is written once: the [`hub`] stores each event, and one
//! [`worker`] for each thread hands them to the agent in order and delivers the replies.

mod discord;
mod download;
mod hub;
mod inbox;
mod memos;
mod outbox;
mod parts;
mod platform;
mod settings;
mod slack;
mod wording;
mod worker;

use std::time::Duration;

pub use settings::{Bots, Settings};

use crate::agent::Agent;
use platform::Failure;

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// One line of `weighin doctor`.
#[derive(Clone, Debug)]
pub enum Finding {
    Good(String),
    Note(String),
    /// What is wrong, and what to do about it.
    Fix(String),
}

impl Bots {
    /// Runs each bot that has its tokens, for as long as the runtime does.
    pub fn start(self, agent: &Agent) {
        if let Some(bot) = self.discord {
            tokio::spawn(keep_running("Discord", discord::run, bot, agent.clone()));
        }
        if let Some(bot) = self.slack {
            tokio::spawn(keep_running("Slack", slack::run, bot, agent.clone()));
        }
    }

    pub async fn check(&self) -> Vec<Finding> {
        let off = |text: &str| Ok(vec![Finding::Note(text.to_owned())]);
        let discord = match &self.discord {
            Some(bot) => discord::check(bot).await,
            None => off("Discord is off. Set DISCORD_TOKEN to turn it on."),
        };
        let slack = match &self.slack {
            Some(bot) => slack::check(bot).await,
            None => off("Slack is off. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN to turn it on."),
        };
        let failed = |failure: Failure| vec![Finding::Fix(failure.to_string())];
        [discord, slack].into_iter().flat_map(|found| found.unwrap_or_else(failed)).collect()
    }
}

/// `run` returns only if the bot could not start, which leaves the rest of the server up.
async fn keep_running<B: Clone, F: Future<Output = Result<(), Failure>>>(
    name: &str,
    run: fn(B, Agent) -> F,
    bot: B,
    agent: Agent,
) {
    for failures in 0.. {
        let Err(failure) = run(bot.clone(), agent.clone()).await else { return };
        tracing::error!("the {name} bot cannot start, and will try again: {failure}");
        tokio::time::sleep(pause_after(failures)).await;
    }
}

fn pause_after(failures: u32) -> Duration {
    Duration::from_secs(1 << failures.min(6)).min(LONGEST_PAUSE)
}
