//! A stand-in for Slack: people's side of it, and Socket Mode. It keeps the documented rules.

mod web;

use axum::extract::ws::{Message, WebSocket};
use serde_json::{Value, json};

use super::service::{At, PEOPLE, Post, Service, Speech, Stage, TICK, items, number_of, text};

const BOT_TOKEN: &str = "xoxb-token";
const APP_TOKEN: &str = "xapp-token";
const TEAM: &str = "T7";
const BOT: &str = "U99";

#[derive(Clone)]
pub struct FakeSlack {
    stage: Stage,
    /// The app is installed from the manifest that users get, so it has only what that asks for.
    manifest: Value,
}

impl FakeSlack {
    pub async fn start() -> Self {
        let (stage, listener) = Stage::on_loopback().await;
        let manifest = include_str!("../../../../config/slack-manifest.json");
        let fake = Self { stage, manifest: serde_json::from_str(manifest).unwrap() };
        tokio::spawn(axum::serve(listener, web::router(fake.clone())).into_future());
        fake
    }

    fn ts(&self) -> String {
        let now = self.stage.lock().now();
        format!("{}.{:06}", now / 1_000_000, now % 1_000_000)
    }

    fn send(&self, kind: &str, payload: Value) {
        let mut state = self.stage.lock();
        for retry in 0..state.copies() {
            let id = state.now().to_string();
            state.events.push(json!({
                "type": kind, "envelope_id": id, "payload": payload, "retry_attempt": retry,
                "accepts_response_payload": kind == "slash_commands",
            }));
            state.unacknowledged.push(id);
        }
    }

    fn publish(&self, subscription: &str, event: Value) {
        let subscribed = &self.manifest["settings"]["event_subscriptions"]["bot_events"];
        if items(subscribed).contains(&json!(subscription)) {
            let callback = json!({"team_id": TEAM, "api_app_id": "A1", "event": event,
                "event_id": format!("Ev{}", self.ts()), "event_time": 1_700_000_000});
            self.send("events_api", callback);
        }
    }

    /// What was not acknowledged on one connection is sent again on the next.
    async fn socket(self, mut socket: WebSocket) -> Option<()> {
        let frame = |value: &Value| Message::text(value.to_string());
        let hello = json!({"type": "hello", "num_connections": 1,
            "connection_info": {"app_id": "A1"}, "debug_info": {"host": "fake"}});
        let (cuts, mut next) = (self.stage.lock().cuts, 0);
        socket.send(frame(&hello)).await.ok()?;
        self.stage.lock().connections += 1;
        while self.stage.lock().cuts == cuts {
            let due = self.stage.lock().events.get(next).cloned();
            if let Some(envelope) = due {
                next += 1;
                let id = text(&envelope["envelope_id"]).to_owned();
                if self.stage.lock().unacknowledged.contains(&id) {
                    socket.send(frame(&envelope)).await.ok()?;
                }
                continue;
            }
            let Ok(heard) = tokio::time::timeout(TICK, socket.recv()).await else { continue };
            if let Message::Text(ack) = heard?.ok()? {
                self.acknowledged(&serde_json::from_str(&ack).ok()?);
            }
        }
        None
    }

    fn acknowledged(&self, ack: &Value) {
        let mut state = self.stage.lock();
        state.unacknowledged.retain(|id| ack["envelope_id"] != *id);
        if let Some(text) = ack["payload"]["text"].as_str() {
            let (at, only_for) = (self.channel(), Some("the asker".to_owned()));
            state.posts.push(Post { at, text: text.to_owned(), only_for, ..Post::default() });
        }
    }
}

impl Service for FakeSlack {
    fn name(&self) -> &'static str {
        "slack"
    }

    fn stage(&self) -> &Stage {
        &self.stage
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("SLACK_BOT_TOKEN", BOT_TOKEN.into()),
            ("SLACK_APP_TOKEN", APP_TOKEN.into()),
            ("WEIGHIN_SLACK_API_URL", format!("{}/api", self.stage.url)),
        ]
    }

    fn space(&self) -> &'static str {
        TEAM
    }

    fn channel(&self) -> At {
        At { channel: "C10".to_owned(), thread: None }
    }

    fn direct(&self, who: &str) -> At {
        At { channel: format!("D{}", self.user_id(who)), thread: None }
    }

    fn user_id(&self, who: &str) -> String {
        format!("U{}", number_of(who))
    }

    fn role(&self) -> &'static str {
        "<!subteam^S5>"
    }

    fn say(&self, Speech { who, at, text, file, reply_to }: Speech) {
        let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let mut text = escaped.replace("@bot", &format!("<@{BOT}>"));
        text = text.replace("@oncall", &self.role().replace('>', "|@oncall>"));
        for name in PEOPLE {
            text = text.replace(&format!("@{name}"), &format!("<@{}>", self.user_id(name)));
        }
        if let Some(post) = reply_to {
            let name = post.id.replace('.', "");
            text = format!("<https://acme.slack.com/archives/{}/p{name}> {text}", at.channel);
        }
        let mut event = json!({"type": "message", "user": self.user_id(who), "text": text,
            "ts": self.ts(), "channel": at.channel, "thread_ts": at.thread});
        if let Some((name, content)) = file {
            let url = self.stage.host_file(content);
            event["subtype"] = json!("file_share");
            event["files"] = json!([{"id": "F1", "name": name, "url_private_download": url}]);
        }
        let direct = at.channel.starts_with('D');
        self.publish(if direct { "message.im" } else { "message.channels" }, event.clone());
        if text.contains(BOT) && !direct {
            event["type"] = json!("app_mention");
            self.publish("app_mention", event);
        }
    }

    fn press(&self, who: &str, post: &Post, value: &str) {
        let ts = self.ts();
        let press = json!({
            "type": "block_actions", "team": {"id": TEAM}, "api_app_id": "A1", "trigger_id": ts,
            "user": {"id": self.user_id(who)}, "channel": {"id": post.at.channel},
            "container": {"type": "message", "message_ts": post.id},
            "actions": [{"type": "button", "action_id": "a", "value": value, "action_ts": ts}],
        });
        self.send("interactive", press);
    }

    fn thumbs_up(&self, who: &str, post: &Post) {
        let reaction = json!({
            "type": "reaction_added", "user": self.user_id(who), "reaction": "+1::skin-tone-4",
            "item": {"type": "message", "channel": post.at.channel, "ts": post.id},
            "event_ts": self.ts(),
        });
        self.publish("reaction_added", reaction);
    }

    fn slash(&self, who: &str, text: &str) {
        let command = json!({
            "team_id": TEAM, "channel_id": self.channel().channel, "user_id": self.user_id(who),
            "command": self.manifest["features"]["slash_commands"][0]["command"], "text": text,
            "response_url": self.stage.url, "trigger_id": self.ts(),
        });
        self.send("slash_commands", command);
    }
}
