//! Turns Slack's events into the hub's. The listener acknowledges each when its callback returns.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use slack_morphism::prelude::{
    HttpStatusCode, SlackClientEventsListenerEnvironment, SlackClientEventsUserState,
    SlackClientSocketModeConfig, SlackClientSocketModeListener, SlackCommandEvent,
    SlackCommandEventResponse, SlackHyperClient, SlackInteractionEvent, SlackMessageContent,
    SlackPushEventCallback, SlackSocketModeListenerCallbacks, UserCallbackResult,
};

use super::{Slack, call, markup, text};
use crate::boards::Result;
use crate::chat::hub::Hub;
use crate::chat::platform::{Act, Attachment, Failure, Incoming, Room, Said, Sender};

const RECONNECT_SECONDS: u64 = 5;
const OPENING: &str = "I am opening a thread. If none appears, invite me to this channel first.";

#[derive(Clone)]
struct Listener {
    hub: Arc<Hub>,
    me: String,
}

/// Runs for ever, reconnecting as it must.
pub async fn listen(slack: &Slack, hub: Arc<Hub>, me: String) -> Result<(), Failure> {
    let environment = SlackClientEventsListenerEnvironment::new(slack.client.clone())
        .with_user_state(Listener { hub, me })
        // An event that could not be stored is not acknowledged, so Slack sends it again.
        .with_error_handler(|_, _, _| {
            tracing::warn!("a Slack event was not taken, or the connection dropped");
            HttpStatusCode::INTERNAL_SERVER_ERROR
        });
    let callbacks = SlackSocketModeListenerCallbacks::new()
        .with_hello_events(|_, _, _| async { tracing::info!("connected to Slack") })
        .with_push_events(on_event)
        .with_interaction_events(on_interaction)
        .with_command_events(on_command);
    // Over one connection, events arrive in order.
    let config = SlackClientSocketModeConfig::new()
        .with_max_connections_count(1)
        .with_reconnect_timeout_in_seconds(RECONNECT_SECONDS);
    let listener = SlackClientSocketModeListener::new(&config, environment.into(), callbacks);
    call(listener.listen_for(&slack.app_token)).await?;
    listener.start().await;
    std::future::pending().await
}

async fn on_event(
    push: SlackPushEventCallback,
    _: Arc<SlackHyperClient>,
    state: SlackClientEventsUserState,
) -> UserCallbackResult<()> {
    // As JSON, a message reads the same whether or not the library knows all of its blocks.
    let (listener, event) = (listener(&state).await?, json!(push.event));
    let heard = match event["type"].as_str() {
        Some("message" | "app_mention") => listener.heard(&push.team_id.0, &event),
        Some("reaction_added") => listener.reacted(&event)?,
        _ => None,
    };
    Ok(heard.map_or(Ok(()), |event| listener.hub.receive(event))?)
}

async fn on_interaction(
    interaction: SlackInteractionEvent,
    _: Arc<SlackHyperClient>,
    state: SlackClientEventsUserState,
) -> UserCallbackResult<()> {
    let press = json!(interaction);
    let (action, user) = (&press["actions"][0], text(&press["user"]["id"]));
    let value = text(&action["value"]);
    let Some((thread, value)) = value.split_once('/') else { return Ok(()) };
    let (space, channel) = (text(&press["team"]["id"]), text(&press["channel"]["id"]));
    let room = room(&space, &channel, Some(thread), &user);
    let act = Act::Press(value.to_owned());
    let event = incoming(text(&press["trigger_id"]), &action["action_ts"], room, user, act);
    Ok(listener(&state).await?.hub.receive(event)?)
}

/// A slash command carries no file and cannot be used in a thread, so it always opens one.
async fn on_command(
    command: SlackCommandEvent,
    _: Arc<SlackHyperClient>,
    state: SlackClientEventsUserState,
) -> UserCallbackResult<SlackCommandEventResponse> {
    let Listener { hub, me } = listener(&state).await?;
    let room = room(&command.team_id.0, &command.channel_id.0, None, &command.user_id.0);
    let refusal = hub.refusal(&room);
    if refusal.is_none() {
        let said = Said { to_bot: true, ..markup::read(&command.text.unwrap_or_default(), &me) };
        let (id, user) = (command.trigger_id.0, command.user_id.0);
        let event = incoming(id, &Value::Null, room, user, Act::Say(said));
        hub.receive(Incoming { opens: true, ..event })?;
    }
    let answer = refusal.unwrap_or_else(|| OPENING.to_owned());
    Ok(SlackCommandEventResponse::new(SlackMessageContent::new().with_text(answer)))
}

impl Listener {
    fn heard(&self, space: &str, event: &Value) -> Option<Incoming> {
        let (user, ts) = (event["user"].as_str()?, event["ts"].as_str()?);
        let spoken =
            matches!(event["subtype"].as_str(), None | Some("file_share" | "thread_broadcast"));
        if !spoken || user == self.me || event["bot_id"].is_string() || event["edited"].is_object()
        {
            return None;
        }
        let thread = event["thread_ts"].as_str().unwrap_or(ts);
        let room = room(space, event["channel"].as_str()?, Some(thread), user);
        let mut said = markup::read(&text(&event["text"]), &self.me);
        said.to_bot |= room.with.is_some();
        said.files.extend(event["files"].as_array().into_iter().flatten().map(|file| Attachment {
            name: text(&file["name"]),
            url: text(&file["url_private_download"]),
        }));
        // A mention comes as two events, so it is known by its message.
        let id = format!("{}-{ts}", room.channel);
        Some(incoming(id, &event["ts"], room, user.to_owned(), Act::Say(said)))
    }

    fn reacted(&self, event: &Value) -> Result<Option<Incoming>> {
        // A skin tone follows the name, after two colons.
        let yes = match text(&event["reaction"]).split(':').next() {
            Some("+1" | "thumbsup" | "white_check_mark") => true,
            Some("-1" | "thumbsdown" | "x") => false,
            _ => return Ok(None),
        };
        let (message, user) = (text(&event["item"]["ts"]), text(&event["user"]));
        let room = self.hub.room_of(&message)?;
        Ok(room.filter(|room| event["item"]["channel"] == room.channel).map(|room| {
            let id = format!("{user}-{}", text(&event["event_ts"]));
            incoming(id, &event["event_ts"], room, user, Act::React { message, yes })
        }))
    }
}

async fn listener(state: &SlackClientEventsUserState) -> UserCallbackResult<Listener> {
    Ok(state.read().await.get_user_state::<Listener>().ok_or("no listener")?.clone())
}

fn incoming(id: String, ts: &Value, room: Room, user: String, act: Act) -> Incoming {
    let at = text(ts).parse::<f64>().map(|seconds| (seconds * 1e6).round() as i64);
    Incoming {
        id,
        at: at.unwrap_or_else(|_| Timestamp::now().as_microsecond()),
        room,
        sender: Sender { id: user, ..Sender::default() },
        act,
        opens: false,
    }
}

fn room(space: &str, channel: &str, thread: Option<&str>, user: &str) -> Room {
    Room {
        space: Some(space.to_owned()),
        channel: channel.to_owned(),
        thread: thread.map(str::to_owned),
        with: channel.starts_with('D').then(|| user.to_owned()),
    }
}
