//! Discord's web API, with its documented limits.

use axum::extract::{
    DefaultBodyLimit, FromRequest, Multipart, Path, Request, State, WebSocketUpgrade,
};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{BOT, CHANNEL, CONTENT_INTENT, FakeDiscord, SERVER, TOKEN, channel, message, user};
use crate::chat::service::{At, Post, fits, items, text};

type Files = Vec<(String, Vec<u8>)>;
/// A status and one of Discord's error codes.
type Answer = Result<Value, (u16, u32)>;

const BAD_BODY: (u16, u32) = (400, 50_035);
const EPHEMERAL: u64 = 1 << 6;

pub fn router(fake: FakeDiscord) -> Router {
    let socket = async |State(fake): State<FakeDiscord>, upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |socket| _ = fake.gateway(socket).await)
    };
    let file = async |State(fake): State<FakeDiscord>, Path(name): Path<String>| {
        fake.stage.lock().files[&name].clone()
    };
    Router::new()
        .route("/socket", get(socket))
        .route("/files/{name}", get(file))
        .route("/api/v10/{*path}", any(call))
        .layer(DefaultBodyLimit::max(25 << 20))
        .with_state(fake)
}

async fn call(
    State(fake): State<FakeDiscord>,
    Path(path): Path<String>,
    call: Request,
) -> Response {
    let method = call.method().to_string();
    let known = call.headers()["authorization"] == format!("Bot {TOKEN}");
    let (body, files) = read(call).await;
    let answer = match known {
        true => fake.answer(&method, &path.split('/').collect_vec(), &body, files),
        false => Err((401, 0)),
    };
    match answer {
        Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
        Ok(value) => Json(value).into_response(),
        Err((status, code)) => {
            let error = Json(json!({"code": code, "message": "Refused", "retry_after": 1.0}));
            (StatusCode::from_u16(status).unwrap(), [("retry-after", "1")], error).into_response()
        }
    }
}

async fn read(call: Request) -> (Value, Files) {
    let (mut body, mut files) = (Value::Null, Vec::new());
    if !call.headers().get("content-type").is_some_and(|it| it.as_bytes().starts_with(b"multi")) {
        return (Json::from_request(call, &()).await.map_or(body, |Json(body)| body), files);
    }
    let mut form = Multipart::from_request(call, &()).await.unwrap();
    while let Some(field) = form.next_field().await.unwrap() {
        match field.file_name().map(str::to_owned) {
            Some(name) => files.push((name, field.bytes().await.unwrap().into())),
            None => body = serde_json::from_slice(&field.bytes().await.unwrap()).unwrap(),
        }
    }
    (body, files)
}

impl FakeDiscord {
    fn answer(&self, method: &str, path: &[&str], body: &Value, files: Files) -> Answer {
        let withheld = |what| self.stage.lock().withheld.contains(&what);
        match (method, path) {
            ("GET", ["gateway"]) => Ok(json!({"url": self.stage.socket_url()})),
            ("GET", ["users", "@me"]) => Ok(user("bot")),
            ("GET", ["oauth2", "applications", "@me"]) => Ok(json!({
                "id": BOT, "name": "weighin", "description": "", "bot_public": true,
                "bot_require_code_grant": false, "verify_key": "",
                "flags": if withheld(CONTENT_INTENT) { 0 } else { 1 << 19 },
            })),
            ("GET", ["users", "@me", "guilds"]) => {
                let granted = if withheld("files") { !(1u64 << 15 | 1 << 3) } else { !(1 << 3) };
                Ok(json!([{"id": SERVER, "name": "Acme", "icon": null, "owner": false,
                    "permissions": granted.to_string(), "features": []}]))
            }
            ("PUT", ["applications", BOT, "commands"]) => {
                let described = |it: &Value| fits(&it["name"], 32) && fits(&it["description"], 100);
                let options = items(&body[0]["options"]);
                self.require(described(&body[0]) && options.iter().all(described), "command")?;
                self.books.lock().has_command = true;
                Ok(json!([]))
            }
            ("GET", ["channels", id]) => Ok(channel(&self.find(id)?)),
            ("POST", ["channels", _, "typing"]) => Ok(Value::Null),
            ("POST", ["channels", CHANNEL, "messages", id, "threads"]) => self.open(id, body),
            ("POST", ["channels", _, "messages"]) if withheld("files") && !files.is_empty() => {
                Err((403, 50_013))
            }
            ("POST", ["channels", id, "messages"]) => self.post(self.find(id)?, None, body, files),
            ("PATCH", ["channels", _, "messages", id]) => {
                let edit = self.shown(body, files)?;
                let mut state = self.stage.lock();
                let post = state.posts.iter_mut().find(|it| it.id == *id).ok_or((404, 10_008))?;
                (post.text, post.marked_up) = (edit.text, edit.marked_up);
                if body["components"].is_array() {
                    post.buttons = edit.buttons;
                }
                if let Some(kept) = body["attachments"].as_array() {
                    post.files.truncate(kept.len());
                }
                Ok(message(id, &post.at, "bot"))
            }
            ("POST", ["interactions", id, _, "callback"]) => {
                let (who, at, answered) = self.books.lock().interactions[*id].clone();
                if answered {
                    return Err((400, 40_060));
                }
                self.books.lock().interactions.get_mut(*id).unwrap().2 = true;
                self.stage.lock().unacknowledged.retain(|event| event != id);
                if body["type"] == 4 {
                    self.post(at, Some(who), &body["data"], files)?;
                }
                Ok(Value::Null)
            }
            ("POST", ["webhooks", BOT, token]) => {
                let (who, at, answered) = self.books.lock().interactions[*token].clone();
                self.require(answered, "a follow-up comes after the acknowledgement")?;
                if withheld("fresh interactions") {
                    return Err((401, 50_027));
                }
                self.post(at, Some(who), body, files)
            }
            _ => self.require(false, &format!("no route {method} {path:?}")),
        }
    }

    fn find(&self, id: &str) -> Result<At, (u16, u32)> {
        if self.books.lock().threads.iter().any(|thread| thread == id) {
            return Ok(At { channel: CHANNEL.to_owned(), thread: Some(id.to_owned()) });
        }
        self.require(id.len() <= 4, "a thread is opened before it is posted in")?;
        Ok(At { channel: id.to_owned(), thread: None })
    }

    fn open(&self, id: &str, body: &Value) -> Answer {
        let ours = self.stage.lock().posts.iter().any(|post| post.id == id);
        let exists = ours || self.books.lock().starters.iter().any(|it| it == id);
        self.require(exists && fits(&body["name"], 100), "a thread has a message and a name")?;
        if self.books.lock().threads.iter().any(|thread| thread == id) {
            return Err((400, 160_004));
        }
        self.books.lock().threads.push(id.to_owned());
        Ok(channel(&self.find(id)?))
    }

    fn post(&self, at: At, asker: Option<String>, body: &Value, files: Files) -> Answer {
        if asker.is_none() && self.stage.lock().is_limited() {
            return Err((429, 0));
        }
        let mut post = Post { id: self.snowflake(), at, ..self.shown(body, files)? };
        post.only_for = asker.filter(|_| body["flags"].as_u64().unwrap_or(0) & EPHEMERAL != 0);
        if body["enforce_nonce"] == true {
            self.require(fits(&body["nonce"], 25), "a nonce has up to 25 characters")?;
            let mut books = self.books.lock();
            let first = books.nonces.entry(text(&body["nonce"]).into()).or_insert(post.id.clone());
            if *first != post.id {
                return Ok(message(first, &post.at, "bot"));
            }
        }
        self.stage.lock().posts.push(post.clone());
        Ok(message(&post.id, &post.at, "bot"))
    }

    /// Checks a message, and works out how it looks and whom it pings.
    fn shown(&self, body: &Value, files: Files) -> Result<Post, (u16, u32)> {
        let (content, rows) = (text(&body["content"]), items(&body["components"]));
        let buttons = rows.iter().flat_map(|row| items(&row["components"])).collect_vec();
        self.require(content.chars().count() <= 2_000, "content has up to 2,000 characters")?;
        self.require(!content.trim().is_empty() || !files.is_empty(), "no message is empty")?;
        self.require(files.iter().all(|file| file.1.len() <= 10 << 20), "a file is up to 10 MiB")?;
        let in_rows = rows.iter().all(|row| (1..=5).contains(&items(&row["components"]).len()));
        self.require(rows.len() <= 5 && in_rows, "up to five rows of five buttons")?;
        let named = buttons.iter().all(|it| fits(&it["label"], 80) && fits(&it["custom_id"], 100));
        let distinct = buttons.iter().map(|it| text(&it["custom_id"])).all_unique();
        self.require(named && distinct, "a button has a short label and an id of its own")?;

        let mut post = Post { files, marked_up: content.contains("http://"), ..Post::default() };
        let mut signs = content.chars();
        while let Some(sign) = signs.next() {
            post.marked_up |= "*_`|[<".contains(sign);
            post.text.extend(if sign == '\\' { signs.next() } else { Some(sign) });
        }
        let allowed = &body["allowed_mentions"];
        let open = allowed.is_null() || !items(&allowed["parse"]).is_empty();
        post.pings.extend((open && content.contains('@')).then(|| "anyone".to_owned()));
        let roles = items(&allowed["roles"]).iter().map(|role| format!("<@&{}>", text(role)));
        post.pings.extend(roles.filter(|role| content.contains(role)));
        let pair = |it: &&Value| (text(&it["label"]).into(), text(&it["custom_id"]).into());
        post.buttons = buttons.iter().map(pair).collect();
        Ok(post)
    }

    fn require(&self, holds: bool, rule: &str) -> Answer {
        self.stage.lock().require(holds, rule).then_some(Value::Null).ok_or(BAD_BODY)
    }
}
