//! Turns Discord's events into the hub's.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use parking_lot::Mutex;
use serenity::all::{
    Channel, ChannelId, ChannelType, CommandInteraction, CommandOptionType, ComponentInteraction,
    Context, CreateCommand, CreateCommandOption, CreateInteractionResponse,
    CreateInteractionResponseMessage, EventHandler, GuildId, Interaction, Message, MessageType,
    PartialChannel, Reaction, ReactionType, Ready, ResolvedValue, User, UserId,
};

use super::{Discord, call, markup};
use crate::chat::hub::{Hub, logged};
use crate::chat::platform::{Act, Attachment, Failure, Incoming, Room, Said, Sender};
use crate::chat::{pause_after, wording};

const LOOKUP_TRIES: u32 = 6;
/// The start of 2015, from which Discord's ids count milliseconds.
const EPOCH_MILLIS: i64 = 1_420_070_400_000;

pub struct Listener {
    hub: Arc<Hub>,
    discord: Arc<Discord>,
    me: UserId,
    /// The channel that each thread is in, and `None` for a channel that is no thread.
    parents: Mutex<HashMap<ChannelId, Option<ChannelId>>>,
}

pub fn slash_command() -> CreateCommand {
    let (text, file) = (CommandOptionType::String, CommandOptionType::Attachment);
    CreateCommand::new("weighin")
        .description("Score a file, or steer the board in this thread")
        .add_option(CreateCommandOption::new(text, "say", "Such as: score these 1-4 for urgency"))
        .add_option(CreateCommandOption::new(file, "file", "The records to score"))
}

#[async_trait]
impl EventHandler for Listener {
    async fn ready(&self, _: Context, ready: Ready) {
        tracing::info!("connected to Discord as {}", ready.user.name);
    }

    async fn message(&self, _: Context, message: Message) {
        let spoken = matches!(message.kind, MessageType::Regular | MessageType::InlineReply);
        if spoken && !message.author.bot {
            match self.parent(message.guild_id, message.channel_id).await {
                Ok(parent) => logged(self.hub.receive(self.heard(&message, parent))),
                Err(failure) => tracing::error!("a Discord message was dropped: {failure}"),
            }
        }
    }

    async fn reaction_add(&self, _: Context, reaction: Reaction) {
        let ReactionType::Unicode(emoji) = &reaction.emoji else { return };
        let yes = emoji.starts_with(['👍', '✅']);
        let user = reaction.member.as_ref().map(|member| &member.user);
        if !(yes || emoji.starts_with(['👎', '❌'])) || user.is_some_and(|user| user.bot) {
            return;
        }
        let message = reaction.message_id.to_string();
        let (Ok(Some(room)), Some(id)) = (self.hub.room_of(&message), reaction.user_id) else {
            return;
        };
        // In a direct conversation, a reaction names nobody.
        let user = match user {
            Some(user) => Ok(user.clone()),
            None => call(self.discord.http.get_user(id)).await,
        };
        let name = user.map_or_else(|_| id.to_string(), |user| user.display_name().to_owned());
        logged(self.hub.receive(Incoming {
            id: reaction_id(&reaction),
            at: Timestamp::now().as_microsecond(),
            room,
            sender: Sender { id: id.to_string(), name, pass: None },
            act: Act::React { message, yes },
            opens: false,
        }));
    }

    async fn reaction_remove(&self, _: Context, reaction: Reaction) {
        logged(self.hub.forget(&reaction_id(&reaction)));
    }

    async fn interaction_create(&self, _: Context, interaction: Interaction) {
        let (event, mut response) = match &interaction {
            Interaction::Command(command) => (self.commanded(command), aside(wording::GOT_IT)),
            Interaction::Component(press) => {
                (pressed(press), CreateInteractionResponse::Acknowledge)
            }
            _ => return,
        };
        let _acknowledging = self.discord.acknowledging.read().await;
        if let Some(refusal) = self.hub.refusal(&event.room) {
            response = aside(&markup::escape(&refusal));
        } else if let Err(error) = self.hub.receive(event) {
            // Left unanswered, Discord tells the person that it failed.
            return logged(Err(error));
        }
        let (id, token) = (interaction.id(), interaction.token());
        let answered =
            self.discord.http.create_interaction_response(id, token, &response, Vec::new());
        if let Err(failure) = call(answered).await {
            tracing::warn!("a Discord interaction was not acknowledged: {failure}");
        }
    }
}

impl Listener {
    pub fn new(hub: Arc<Hub>, discord: Arc<Discord>, me: UserId) -> Self {
        Self { hub, discord, me, parents: Mutex::default() }
    }

    fn heard(&self, message: &Message, parent: Option<ChannelId>) -> Incoming {
        let original = message.referenced_message.as_deref();
        let named = message.mentions.iter().any(|user| user.id == self.me);
        // Without the message content intent, a reply that does not ping arrives blank.
        let readable = !message.content.is_empty() || !message.attachments.is_empty();
        let answers_bot = original.is_some_and(|original| original.author.id == self.me);
        let mut room = room(message.guild_id, message.channel_id, parent, &message.author);
        let opens = room.thread.is_none() && room.with.is_none();
        if opens {
            room.thread = Some(message.id.to_string());
        }
        let said = Said {
            text: markup::plain(&message.content, self.me),
            files: message.attachments.iter().map(attachment).collect(),
            reply_to: original.map(|original| original.id.to_string()),
            to_bot: named || (readable && (answers_bot || room.with.is_some())),
            to_others: original.is_some() || !message.mentions.is_empty(),
        };
        Incoming { opens, ..incoming(message.id.get(), room, &message.author, Act::Say(said)) }
    }

    fn commanded(&self, command: &CommandInteraction) -> Incoming {
        let mut said = Said { to_bot: true, ..Said::default() };
        for option in command.data.options() {
            match option.value {
                ResolvedValue::String(text) => said.text = markup::plain(text, self.me),
                ResolvedValue::Attachment(file) => said.files.push(attachment(file)),
                _ => {}
            }
        }
        let parent = command.channel.as_ref().and_then(parent_of);
        let room = room(command.guild_id, command.channel_id, parent, &command.user);
        let opens = room.thread.is_none() && room.with.is_none();
        let mut event = incoming(command.id.get(), room, &command.user, Act::Say(said));
        event.sender.pass = Some(command.token.clone());
        Incoming { opens, ..event }
    }

    /// A message does not say whether its channel is a thread.
    async fn parent(
        &self,
        server: Option<GuildId>,
        channel: ChannelId,
    ) -> Result<Option<ChannelId>, Failure> {
        let mut failures = 0;
        loop {
            let known = self.parents.lock().get(&channel).copied();
            if known.is_some() || server.is_none() {
                return Ok(known.flatten());
            }
            match call(self.discord.http.get_channel(channel)).await {
                Ok(Channel::Guild(found)) if is_thread(found.kind) => {
                    self.parents.lock().insert(channel, found.parent_id);
                }
                Ok(_) => drop(self.parents.lock().insert(channel, None)),
                Err(Failure::Passing { .. }) if failures < LOOKUP_TRIES => {
                    tokio::time::sleep(pause_after(failures)).await;
                    failures += 1;
                }
                Err(failure) => return Err(failure),
            }
        }
    }
}

fn pressed(press: &ComponentInteraction) -> Incoming {
    let parent = press.channel.as_ref().and_then(parent_of);
    let room = room(press.guild_id, press.channel_id, parent, &press.user);
    let act = Act::Press(press.data.custom_id.clone());
    let mut event = incoming(press.id.get(), room, &press.user, act);
    event.sender.pass = Some(press.token.clone());
    event
}

fn incoming(id: u64, room: Room, from: &User, act: Act) -> Incoming {
    let name = from.display_name().to_owned();
    Incoming {
        id: id.to_string(),
        at: ((id >> 22) as i64 + EPOCH_MILLIS) * 1_000,
        room,
        sender: Sender { id: from.id.to_string(), name, pass: None },
        act,
        opens: false,
    }
}

fn room(server: Option<GuildId>, here: ChannelId, parent: Option<ChannelId>, user: &User) -> Room {
    Room {
        space: server.map(|server| server.to_string()),
        channel: parent.unwrap_or(here).to_string(),
        thread: parent.map(|_| here.to_string()),
        with: server.is_none().then(|| user.id.to_string()),
    }
}

/// The parent of a channel that is no thread is its category.
fn parent_of(channel: &PartialChannel) -> Option<ChannelId> {
    channel.parent_id.filter(|_| is_thread(channel.kind))
}

fn is_thread(kind: ChannelType) -> bool {
    matches!(kind, ChannelType::PublicThread | ChannelType::PrivateThread | ChannelType::NewsThread)
}

fn attachment(file: &serenity::all::Attachment) -> Attachment {
    Attachment { name: file.filename.clone(), url: file.url.clone() }
}

/// A reaction has no id of its own.
fn reaction_id(reaction: &Reaction) -> String {
    let user = reaction.user_id.unwrap_or_default();
    format!("{}-{user}-{}", reaction.message_id, reaction.emoji)
}

fn aside(text: &str) -> CreateInteractionResponse {
    let message = CreateInteractionResponseMessage::new().content(text).ephemeral(true);
    CreateInteractionResponse::Message(message)
}
