//! Slack's web API, with its documented limits and scopes.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{APP_TOKEN, BOT, BOT_TOKEN, FakeSlack, TEAM};
use crate::chat::service::{At, PEOPLE, Post, Service, fits, items, text};

type Answer<T = Value> = Result<T, &'static str>;

pub fn router(fake: FakeSlack) -> Router {
    let socket = async |State(fake): State<FakeSlack>, upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |socket| _ = fake.socket(socket).await)
    };
    let upload = async |State(fake): State<FakeSlack>, Path(id): Path<String>, bytes: Bytes| {
        fake.stage.lock().files.insert(id, bytes.into());
        "OK"
    };
    Router::new()
        .route("/socket", get(socket))
        .route("/files/{name}", get(download))
        .route("/upload/{id}", post(upload))
        .route("/api/{method}", any(call))
        .layer(DefaultBodyLimit::disable())
        .with_state(fake)
}

async fn download(fake: State<FakeSlack>, Path(name): Path<String>, sent: HeaderMap) -> Response {
    if bearer(&sent) == BOT_TOKEN && fake.scopes().contains(&"files:read") {
        return fake.stage.lock().files[&name].clone().into_response();
    }
    Html("<!DOCTYPE html><title>Slack</title>\n<p>Sign in, please").into_response()
}

async fn call(
    State(fake): State<FakeSlack>,
    Path(method): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body = serde_json::from_slice(&body).unwrap_or(json!(query));
    match fake.permit(&method, bearer(&headers)).and_then(|()| fake.answer(&method, &body)) {
        Ok(mut answer) => {
            answer["ok"] = json!(true);
            ([("x-oauth-scopes", fake.scopes().join(","))], Json(answer)).into_response()
        }
        Err(error) => {
            let status = StatusCode::from_u16(if error == "ratelimited" { 429 } else { 200 });
            let error = Json(json!({"ok": false, "error": error}));
            (status.unwrap(), [("retry-after", "1")], error).into_response()
        }
    }
}

fn bearer(headers: &HeaderMap) -> &str {
    let header = headers.get("authorization").map(|value| value.to_str().unwrap());
    header.unwrap_or_default().trim_start_matches("Bearer ")
}

impl FakeSlack {
    fn scopes(&self) -> Vec<&str> {
        let withheld = self.stage.lock().withheld.clone();
        let asked = items(&self.manifest["oauth_config"]["scopes"]["bot"]).iter().map(text);
        let barred = |scope: &str| withheld.iter().any(|start| scope.starts_with(start));
        asked.filter(|scope| !barred(scope)).collect()
    }

    fn permit(&self, method: &str, token: &str) -> Answer<()> {
        let (family, _) = method.split_once('.').unwrap_or_default();
        let scope = match family {
            "chat" => Some("chat:write"),
            "files" => Some("files:write"),
            "users" => Some("users:read"),
            "conversations" => Some("im:write"),
            _ => None,
        };
        if token != if family == "apps" { APP_TOKEN } else { BOT_TOKEN } {
            return Err("invalid_auth");
        }
        scope
            .is_none_or(|scope| self.scopes().contains(&scope))
            .then_some(())
            .ok_or("missing_scope")
    }

    fn answer(&self, method: &str, body: &Value) -> Answer {
        let person = PEOPLE.into_iter().find(|who| body["user"] == self.user_id(who));
        let at = |channel: &str| At {
            channel: text(&body[channel]).to_owned(),
            thread: body["thread_ts"].as_str().map(str::to_owned),
        };
        match method {
            "auth.test" => Ok(json!({"user_id": BOT, "team_id": TEAM, "team": "Acme", "url": ""})),
            "apps.connections.open" => Ok(json!({"url": self.stage.socket_url()})),
            // Eve is from another company, and sees the channel because it is shared with it.
            "users.info" => Ok(json!({"user": {
                "profile": {"display_name": ""}, "real_name": person.ok_or("user_not_found")?,
                "team_id": if person == Some("eve") { "T8" } else { TEAM },
            }})),
            "conversations.open" => {
                Ok(json!({"channel": {"id": format!("D{}", text(&body["users"]))}}))
            }
            "chat.postMessage" if self.stage.lock().is_limited() => Err("ratelimited"),
            "chat.postMessage" | "chat.postEphemeral" => {
                let only_for = person.filter(|_| method == "chat.postEphemeral").map(str::to_owned);
                let post = Post { id: self.ts(), at: at("channel"), only_for, ..self.shown(body)? };
                self.stage.lock().posts.push(post.clone());
                let own = json!({"type": "message", "user": BOT, "bot_id": "B1", "ts": post.id,
                    "text": body["text"], "channel": post.at.channel, "thread_ts": post.at.thread});
                if post.only_for.is_none() {
                    self.publish("message.channels", own);
                }
                Ok(json!({"channel": post.at.channel, "ts": post.id, "message": {"ts": post.id}}))
            }
            "chat.update" => {
                let edit = self.shown(body)?;
                let mut state = self.stage.lock();
                let same = |it: &&mut Post| body["ts"] == it.id && body["channel"] == it.at.channel;
                let post = state.posts.iter_mut().find(same).ok_or("message_not_found")?;
                (post.text, post.buttons) = (edit.text, edit.buttons);
                Ok(json!({}))
            }
            "files.getUploadURLExternal" => {
                let id = format!("F{}-{}", self.ts(), text(&body["length"]));
                Ok(json!({"file_id": id, "upload_url": format!("{}/upload/{id}", self.stage.url)}))
            }
            "files.completeUploadExternal" => {
                let (id, title) = (text(&body["files"][0]["id"]), text(&body["files"][0]["title"]));
                let bytes = self.stage.lock().files.remove(id).ok_or("file_not_found")?;
                self.require(
                    id.ends_with(&format!("-{}", bytes.len())),
                    "a file's length is true",
                )?;
                let comment =
                    if body["blocks"].is_null() { Post::default() } else { self.shown(body)? };
                let files = vec![(title.to_owned(), bytes)];
                let post = Post { id: self.ts(), at: at("channel_id"), files, ..comment };
                self.stage.lock().posts.push(post);
                Ok(json!({"files": []}))
            }
            _ => self.require(false, &format!("no method {method}")).map(|()| Value::Null),
        }
    }

    /// Checks a message, and works out how it looks and whom it pings.
    fn shown(&self, body: &Value) -> Answer<Post> {
        let (blocks, preview) = (items(&body["blocks"]), text(&body["text"]));
        let small = blocks.len() <= 50 && body["blocks"].to_string().chars().count() < 13_000;
        self.require(small && preview.chars().count() <= 4_000, "a message is not too long")?;
        let mut post = Post::default();
        post.pings
            .extend((preview.contains("<!") || preview.contains("<@")).then(|| "anyone".into()));
        for block in blocks {
            let elements = items(&block["elements"]);
            if block["type"] == "actions" {
                let named = elements.iter().all(|it| {
                    fits(&it["text"]["text"], 75)
                        && fits(&it["action_id"], 255)
                        && fits(&it["value"], 2_000)
                });
                let distinct = elements.iter().map(|it| text(&it["action_id"])).all_unique();
                let few = (1..=25).contains(&elements.len());
                self.require(named && distinct && few, "up to 25 short, distinct buttons")?;
                let pair =
                    |it: &Value| (text(&it["text"]["text"]).into(), text(&it["value"]).into());
                post.buttons.extend(elements.iter().map(pair));
                continue;
            }
            self.require(block["type"] == "rich_text", "only text that has no markup")?;
            for element in elements.iter().flat_map(|section| items(&section["elements"])) {
                match text(&element["type"]) {
                    "text" => {
                        self.require(fits(&element["text"], 3_000), "1 to 3,000 characters")?;
                        post.text += text(&element["text"]);
                    }
                    "link" => {
                        post.text += &format!("<{}>", text(&element["url"]));
                        post.marked_up = true;
                    }
                    "usergroup" => {
                        post.pings.push(format!("<!subteam^{}>", text(&element["usergroup_id"])))
                    }
                    _ => post.marked_up = true,
                }
            }
        }
        self.require(!post.text.is_empty(), "no message is empty").map(|()| post)
    }

    fn require(&self, holds: bool, rule: &str) -> Answer<()> {
        self.stage.lock().require(holds, rule).then_some(()).ok_or("invalid_blocks")
    }
}
