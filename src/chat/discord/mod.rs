//! Discord, through serenity: connecting and posting.

mod check;
mod events;
mod markup;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serenity::all::{
    ApplicationFlags, AutoArchiveDuration, ButtonStyle, ChannelId, ClientBuilder, Command,
    CreateActionRow, CreateAllowedMentions, CreateAttachment, CreateButton,
    CreateInteractionResponseFollowup, CreateMessage, CreateThread, CurrentApplicationInfo,
    EditMessage, GatewayIntents, Http, HttpBuilder, HttpError, MessageFlags, MessageId, Nonce,
};
use serenity::builder::Builder;
use tokio::sync::RwLock;

pub use check::check;

use super::download::{Downloader, Hosts};
use super::hub::Hub;
use super::platform::{Attachment, Failure, Identity, Limits, Part, Platform, Room, Sender};
use super::settings::Allowed;
use crate::agent::Agent;
use crate::files::Upload;

pub const NAME: &str = "discord";

const THREAD_EXISTS: isize = 160_004;
const NO_ACCESS: isize = 50_001;
const NO_PERMISSION: isize = 50_013;
const NONCE_CHARS: usize = 25;
const BUTTONS_PER_ROW: usize = 5;
/// Long enough to wait out a rate limit and then send the largest file.
const PATIENCE: Duration = Duration::from_secs(180);
/// Discord resets the token of a bot that identifies 1,000 times in a day.
const RECONNECT_PAUSE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Bot {
    pub token: SecretString,
    pub api_url: Option<Url>,
    pub allowed: Allowed,
}

struct Discord {
    http: Arc<Http>,
    files: Downloader,
    /// Read while an interaction is being acknowledged, before which it cannot be answered.
    acknowledging: RwLock<()>,
}

pub async fn run(bot: Bot, agent: Agent) -> Result<(), Failure> {
    let http = Arc::new(bot.http());
    let application = call(http.get_current_application_info()).await?;
    http.set_application_id(application.id);
    let me = call(http.get_current_user()).await?.id;
    call(Command::set_global_commands(&http, vec![events::slash_command()])).await?;
    tracing::info!("invite the Discord bot with {}", check::invite_link(&application));

    let hosts =
        Hosts { domains: &["discordapp.com", "discordapp.net"], proxy: bot.api_url.clone() };
    let files = Downloader::new(hosts, "Discord would not give me that file. Send it again.")?;
    let discord = Arc::new(Discord { http: http.clone(), files, acknowledging: RwLock::default() });
    let hub = Hub::start(agent, discord.clone(), bot.allowed.clone());
    let listener = Arc::new(events::Listener::new(hub, discord, me));
    for failures in 0.. {
        let pause = match bot.listen(&http, listener.clone()).await {
            Ok(()) => RECONNECT_PAUSE,
            Err(failure) => {
                tracing::error!("the Discord bot cannot connect, and will try again: {failure}");
                super::pause_after(failures)
            }
        };
        tokio::time::sleep(pause).await;
    }
    Ok(())
}

impl Bot {
    fn http(&self) -> Http {
        let builder = HttpBuilder::new(self.token.expose_secret())
            .default_allowed_mentions(CreateAllowedMentions::new());
        match &self.api_url {
            // serenity's rate limiter would go around the proxy. It adds the API's path itself.
            Some(url) => {
                let url = url.as_str().trim_end_matches('/').trim_end_matches("/api/v10");
                builder.proxy(url).ratelimiter_disabled(true).build()
            }
            None => builder.build(),
        }
    }

    /// serenity resumes a dropped connection itself. This returns when Discord turns it away.
    async fn listen(&self, http: &Http, listener: Arc<events::Listener>) -> Result<(), Failure> {
        let mut intents = GatewayIntents::GUILD_MESSAGES
            | GatewayIntents::GUILD_MESSAGE_REACTIONS
            | GatewayIntents::DIRECT_MESSAGES
            | GatewayIntents::DIRECT_MESSAGE_REACTIONS;
        let application = call(http.get_current_application_info()).await?;
        intents.set(GatewayIntents::MESSAGE_CONTENT, reads_messages(&application));
        let gateway = call(http.get_gateway()).await?.url;
        let builder =
            ClientBuilder::new_with_http(self.http(), intents).event_handler_arc(listener);
        let mut client = call(builder.into_future()).await?;
        // serenity asks for the address too, but falls back to the public one if that fails.
        *client.ws_url.lock().await = gateway;
        if let Err(error) = client.start().await {
            tracing::error!("Discord closed the connection: {}", failure(error));
        }
        client.shard_manager.shutdown_all().await;
        Ok(())
    }
}

#[async_trait]
impl Platform for Discord {
    fn name(&self) -> &'static str {
        NAME
    }

    fn limits(&self) -> Limits {
        Limits { text: 2_000, file_bytes: 10 << 20, files_apart: false }
    }

    fn escape(&self, line: &str) -> String {
        markup::escape(line)
    }

    async fn identify(&self, sender: &Sender) -> Result<Identity, Failure> {
        Ok(Identity { name: sender.name.clone(), space: None })
    }

    async fn download(&self, file: &Attachment) -> Result<Upload, Failure> {
        self.files.fetch(file, None).await
    }

    async fn open_thread(&self, room: &Room, title: &str) -> Result<(), Failure> {
        let (channel, message) = (id::<ChannelId>(&room.channel)?, channel_of(room)?.get());
        let thread = CreateThread::new(title).auto_archive_duration(AutoArchiveDuration::OneWeek);
        call(async {
            match channel.create_thread_from_message(&self.http, message, thread).await {
                Err(error) if code(&error) == Some(THREAD_EXISTS) => Ok(()),
                opened => opened.map(drop),
            }
        })
        .await
    }

    async fn show_typing(&self, room: &Room) {
        if let Ok(channel) = channel_of(room) {
            let _ = call(self.http.broadcast_typing(channel)).await;
        }
    }

    async fn post(&self, room: &Room, part: &Part) -> Result<Option<String>, Failure> {
        let (content, pings) = markup::content(part);
        let mut message = CreateMessage::new()
            .content(content)
            .allowed_mentions(pings)
            .flags(MessageFlags::SUPPRESS_EMBEDS)
            .components(rows(part))
            .add_files(attachment(part));
        if let Some(nonce) = part.nonce.get(..NONCE_CHARS) {
            message = message.nonce(Nonce::String(nonce.to_owned())).enforce_nonce(true);
        }
        let posted = call(channel_of(room)?.send_message(&self.http, message)).await?;
        Ok(Some(posted.id.to_string()))
    }

    /// Only the answer to a button or a slash command can be private, and only for 15 minutes.
    async fn whisper(&self, _room: &Room, to: &Sender, part: &Part) -> Result<(), Failure> {
        let token = to.pass.as_deref().ok_or(Failure::Refused("no interaction".to_owned()))?;
        drop(self.acknowledging.write().await);
        let message = CreateInteractionResponseFollowup::new()
            .content(markup::content(part).0)
            .flags(MessageFlags::SUPPRESS_EMBEDS | MessageFlags::EPHEMERAL)
            .components(rows(part))
            .add_files(attachment(part));
        call(async {
            match message.execute(&self.http, (None, token)).await {
                // Here it means that the interaction has expired, not that the bot's token is bad.
                Err(error) if status(&error) == Some(401) => Ok(Err(error.to_string())),
                sent => sent.map(|_| Ok(())),
            }
        })
        .await?
        .map_err(Failure::Refused)
    }

    async fn edit(&self, room: &Room, message: &str, text: &str) -> Result<(), Failure> {
        let edit = EditMessage::new().content(text).components(Vec::new());
        call(channel_of(room)?.edit_message(&self.http, id::<MessageId>(message)?, edit))
            .await
            .map(drop)
    }
}

fn reads_messages(application: &CurrentApplicationInfo) -> bool {
    let intent = ApplicationFlags::GATEWAY_MESSAGE_CONTENT
        | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
    application.flags.is_some_and(|flags| flags.intersects(intent))
}

fn rows(part: &Part) -> Vec<CreateActionRow> {
    let button = |(label, value): &(String, String)| {
        CreateButton::new(value).label(label).style(ButtonStyle::Secondary)
    };
    let rows = part.buttons.chunks(BUTTONS_PER_ROW);
    rows.map(|row| CreateActionRow::Buttons(row.iter().map(button).collect())).collect()
}

fn attachment(part: &Part) -> Option<CreateAttachment> {
    part.file.as_ref().map(|file| CreateAttachment::bytes(file.bytes.clone(), &file.name))
}

/// A thread is a channel of its own.
fn channel_of(room: &Room) -> Result<ChannelId, Failure> {
    id(room.thread.as_ref().unwrap_or(&room.channel))
}

fn id<T: std::str::FromStr>(text: &str) -> Result<T, Failure> {
    text.parse().map_err(|_| Failure::Refused(format!("{text} is not a Discord id.")))
}

/// serenity sets no time limit of its own.
async fn call<T>(request: impl Future<Output = serenity::Result<T>>) -> Result<T, Failure> {
    let answer = tokio::time::timeout(PATIENCE, request).await;
    answer.map_err(|_| Failure::passing("Discord did not answer."))?.map_err(failure)
}

fn failure(error: serenity::Error) -> Failure {
    match (status(&error), code(&error), error) {
        // What is owed waits for a good token.
        (Some(401), ..) => Failure::passing(
            "Discord rejects DISCORD_TOKEN. Copy a new one from the developer portal: Bot, Reset \
             Token.",
        ),
        (_, Some(NO_ACCESS | NO_PERMISSION), _) => Failure::Refused(
            "I lack a permission in this channel. \"weighin doctor\" lists those I need."
                .to_owned(),
        ),
        (Some(status @ (429 | 500..)), ..) => {
            Failure::passing(format!("Discord answered {status}."))
        }
        (Some(status), code, _) => {
            Failure::Refused(format!("Discord answered {status}, code {}.", code.unwrap_or(0)))
        }
        (.., serenity::Error::Http(HttpError::Request(error))) => {
            Failure::passing(format!("Discord cannot be reached: {}.", error.without_url()))
        }
        (.., serenity::Error::Json(_)) => {
            Failure::Refused("Discord's answer is unreadable.".into())
        }
        (.., error) => Failure::Refused(error.to_string()),
    }
}

fn status(error: &serenity::Error) -> Option<u16> {
    let serenity::Error::Http(error) = error else { return None };
    error.status_code().map(|status| status.as_u16())
}

fn code(error: &serenity::Error) -> Option<isize> {
    match error {
        serenity::Error::Http(HttpError::UnsuccessfulRequest(answer)) => Some(answer.error.code),
        _ => None,
    }
}
