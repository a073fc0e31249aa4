//! A stand-in for Discord: people's side of it, and the gateway. It keeps the documented rules.

mod web;

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::service::{At, PEOPLE, Post, Service, Speech, Stage, TICK, number_of};

pub const CONTENT_INTENT: &str = "message content";
const TOKEN: &str = "discord-token";
const SERVER: &str = "7";
const CHANNEL: &str = "10";
const BOT: &str = "99";
const MESSAGE_CONTENT: u64 = 1 << 15;

#[derive(Clone)]
pub struct FakeDiscord {
    stage: Stage,
    books: Arc<Mutex<Books>>,
}

#[derive(Default)]
struct Books {
    threads: Vec<String>,
    /// People's messages in the channel, which a thread may hang from.
    starters: Vec<String>,
    /// By id, which is also the token: who began it and where, and whether it was acknowledged.
    interactions: HashMap<String, (String, At, bool)>,
    nonces: HashMap<String, String>,
    has_command: bool,
    intents: u64,
}

impl FakeDiscord {
    pub async fn start() -> Self {
        let (stage, listener) = Stage::on_loopback().await;
        let fake = Self { stage, books: Arc::default() };
        tokio::spawn(axum::serve(listener, web::router(fake.clone())).into_future());
        fake
    }

    fn snowflake(&self) -> String {
        ((self.stage.lock().now() / 1_000 - 1_420_070_400_000) << 22).to_string()
    }

    /// `intent` is the bit that asks for it in a server; direct conversations have their own.
    fn dispatch(&self, kind: &str, intent: Option<u32>, data: Value) {
        let shift = if data["guild_id"].is_null() { 3 } else { 0 };
        if intent.is_none_or(|bit| self.books.lock().intents & (1 << (bit + shift)) != 0) {
            let mut state = self.stage.lock();
            for _ in 0..state.copies() {
                let sequence = state.events.len() + 1;
                state.events.push(json!({"op": 0, "s": sequence, "t": kind, "d": data}));
            }
        }
    }

    fn interact(&self, who: &str, at: &At, kind: u8, data: Value, message: Value) {
        let id = self.snowflake();
        self.books.lock().interactions.insert(id.clone(), (who.to_owned(), at.clone(), false));
        self.stage.lock().unacknowledged.push(id.clone());
        let mut interaction = json!({
            "id": id, "token": id, "application_id": BOT, "type": kind, "data": data, "version": 1,
            "channel_id": here(at), "channel": channel(at), "message": message, "locale": "en-US",
            "entitlements": [], "attachment_size_limit": 10 << 20,
        });
        match server(at) {
            Some(server) => {
                (interaction["guild_id"], interaction["member"]) = (json!(server), member(who))
            }
            None => interaction["user"] = user(who),
        }
        self.dispatch("INTERACTION_CREATE", None, interaction);
    }

    async fn gateway(self, mut socket: WebSocket) -> Option<()> {
        let frame = |value: Value| Message::text(value.to_string());
        let cuts = self.stage.lock().cuts;
        socket.send(frame(json!({"op": 10, "d": {"heartbeat_interval": 41_250}}))).await.ok()?;
        let mut next = None;
        while self.stage.lock().cuts == cuts {
            let due = next.and_then(|at: usize| self.stage.lock().events.get(at).cloned());
            if let Some(event) = due {
                socket.send(frame(event)).await.ok()?;
                next = next.map(|at| at + 1);
                continue;
            }
            let Ok(heard) = tokio::time::timeout(TICK, socket.recv()).await else { continue };
            let heard: Value = serde_json::from_slice(&heard?.ok()?.into_data()).ok()?;
            let answer = match heard["op"].as_u64()? {
                1 => json!({"op": 11}),
                2 => {
                    let intents = heard["d"]["intents"].as_u64()?;
                    self.books.lock().intents = intents;
                    let mut state = self.stage.lock();
                    let barred = state.withheld.contains(&CONTENT_INTENT);
                    let allowed = !barred || intents & MESSAGE_CONTENT == 0;
                    state.require(allowed, "a privileged intent is asked for only if it is on");
                    state.connections += 1;
                    next = Some(state.events.len());
                    json!({"op": 0, "s": next, "t": "READY", "d": {
                        "v": 10, "user": user("bot"), "guilds": [], "session_id": "session",
                        "resume_gateway_url": "", "application": {"id": BOT, "flags": 0},
                    }})
                }
                6 => {
                    self.stage.lock().connections += 1;
                    next = Some(heard["d"]["seq"].as_u64()? as usize);
                    json!({"op": 0, "s": next, "t": "RESUMED", "d": {}})
                }
                _ => continue,
            };
            socket.send(frame(answer)).await.ok()?;
        }
        None
    }
}

impl Service for FakeDiscord {
    fn name(&self) -> &'static str {
        "discord"
    }

    fn stage(&self) -> &Stage {
        &self.stage
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        vec![("DISCORD_TOKEN", TOKEN.into()), ("WEIGHIN_DISCORD_API_URL", self.stage.url.clone())]
    }

    fn space(&self) -> &'static str {
        SERVER
    }

    fn channel(&self) -> At {
        At { channel: CHANNEL.to_owned(), thread: None }
    }

    fn direct(&self, who: &str) -> At {
        At { channel: format!("2{}", number_of(who)), thread: None }
    }

    fn user_id(&self, who: &str) -> String {
        number_of(who).to_string()
    }

    fn role(&self) -> &'static str {
        "<@&5>"
    }

    fn say(&self, Speech { who, at, text, file, reply_to }: Speech) {
        let id = self.snowflake();
        let mut message = message(&id, &at, who);
        let (mut content, mut mentions) = (text.replace("@oncall", self.role()), Vec::new());
        for name in ["bot"].into_iter().chain(PEOPLE) {
            if text.contains(&format!("@{name}")) {
                let tag = format!("<@{}>", user(name)["id"].as_str().unwrap());
                content = content.replace(&format!("@{name}"), &tag);
                mentions.push(user(name));
            }
        }
        if let Some(post) = reply_to {
            message["type"] = json!(19);
            message["referenced_message"] = self::message(&post.id, &at, "bot");
            mentions.push(user("bot"));
        }
        let entitled = self.books.lock().intents & MESSAGE_CONTENT != 0;
        if entitled || mentions.contains(&user("bot")) || server(&at).is_none() {
            message["content"] = json!(content);
            message["attachments"] = Value::from_iter(file.map(|(name, content)| {
                let url = self.stage.host_file(content);
                json!({"id": id, "filename": name, "size": content.len(), "url": url, "proxy_url": url})
            }));
        }
        message["mentions"] = json!(mentions);
        self.books.lock().starters.push(id);
        self.dispatch("MESSAGE_CREATE", Some(9), message);
    }

    fn press(&self, who: &str, post: &Post, value: &str) {
        let data = json!({"custom_id": value, "component_type": 2});
        self.interact(who, &post.at, 3, data, message(&post.id, &post.at, "bot"));
    }

    fn thumbs_up(&self, who: &str, post: &Post) {
        let reaction = json!({
            "user_id": self.user_id(who), "channel_id": here(&post.at), "message_id": post.id,
            "guild_id": server(&post.at), "member": member(who), "burst": false, "type": 0,
            "burst_colors": [], "emoji": {"id": null, "name": "👍🏽"},
        });
        self.dispatch("MESSAGE_REACTION_ADD", Some(10), reaction);
    }

    fn slash(&self, who: &str, text: &str) {
        assert!(self.books.lock().has_command, "the command was never registered");
        let options = json!([{"name": "say", "type": 3, "value": text}]);
        let data = json!({"id": "5", "name": "weighin", "type": 1, "options": options});
        self.interact(who, &self.channel(), 2, data, Value::Null);
    }
}

fn here(at: &At) -> &str {
    at.thread.as_ref().unwrap_or(&at.channel)
}

fn server(at: &At) -> Option<&'static str> {
    (at.channel == CHANNEL).then_some(SERVER)
}

fn user(who: &str) -> Value {
    let id = if who == "bot" { BOT.to_owned() } else { number_of(who).to_string() };
    json!({"id": id, "username": who, "bot": who == "bot"})
}

fn member(who: &str) -> Value {
    json!({"user": user(who), "roles": [], "deaf": false, "mute": false, "flags": 0})
}

/// The channel is in a category, which is its parent as it is its threads'.
fn channel(at: &At) -> Value {
    let (kind, parent) = match (&at.thread, server(at)) {
        (Some(_), _) => (11, Some(CHANNEL)),
        (None, Some(_)) => (0, Some("8")),
        (None, None) => (1, None),
    };
    json!({"id": here(at), "type": kind, "name": "team", "guild_id": server(at), "parent_id": parent})
}

fn message(id: &str, at: &At, author: &str) -> Value {
    json!({
        "id": id, "channel_id": here(at), "guild_id": server(at), "author": user(author),
        "content": "", "timestamp": "2026-01-01T00:00:00Z", "tts": false, "pinned": false,
        "mention_everyone": false, "mentions": [], "mention_roles": [], "attachments": [],
        "embeds": [], "type": 0,
    })
}
