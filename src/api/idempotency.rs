//! `Idempotency-Key`: a POST that is sent again takes effect once, and gets its first reply.

use std::time::{Duration, Instant};

use axum::body::{self, Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::App;
use super::problem::{Problem, Result};
use crate::agent::Floors;
use crate::boards::{Earlier, Error, RequestKey};
use crate::domain::{Actor, BoardId, Digest, PlanId};
use crate::files::MAX_UPLOAD_BYTES;

pub const KEY_HEADER: &str = "Idempotency-Key";
pub const MAX_KEY_BYTES: usize = 255;
const MAX_KEPT_BYTES: usize = 8 << 20;
const TIDY_EVERY: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Keys {
    /// A repeat that comes while the first is running waits for its reply.
    in_use: Floors<RequestKey>,
    tidied: Mutex<Option<Instant>>,
}

/// The fields by which a reply names its board, where the path does not.
#[derive(Default, Deserialize)]
struct About {
    board: Option<BoardId>,
    id: Option<BoardId>,
}

pub async fn once(State(app): State<App>, request: Request, next: Next) -> Result<Response> {
    let name = request.headers().get(KEY_HEADER).filter(|_| request.method() == Method::POST);
    let (Some(name), Some(actor)) = (name, request.extensions().get::<Actor>().cloned()) else {
        return Ok(next.run(request).await);
    };
    if !(1..=MAX_KEY_BYTES).contains(&name.len()) {
        let limit = format!("an {KEY_HEADER} is 1 to {MAX_KEY_BYTES} characters long");
        return Err(Error::Invalid(limit).into());
    }
    let key = RequestKey::new(&actor, name.as_bytes());
    let (parts, body) = request.into_parts();
    let body = body::to_bytes(body, MAX_UPLOAD_BYTES).await.map_err(|_| Problem::too_large())?;
    // A task of its own, so that it runs to its end and is recorded even if the caller hangs up.
    let task = tokio::spawn(async move {
        let _turn = app.keys.in_use.take(key).await;
        if app.keys.is_time_to_tidy() {
            app.boards.drop_expired_attempts()?;
        }
        match app.boards.begin_once(&actor, key, block_in_place(|| fingerprint(&parts, &body)))? {
            Some(earlier) => replay(earlier),
            None => {
                let path = parts.uri.path().to_owned();
                let response = next.run(Request::from_parts(parts, body.into())).await;
                record(&app, key, &path, response).await
            }
        }
    });
    task.await.unwrap_or_else(|_| Err(Problem::internal("panic")))
}

async fn record(app: &App, key: RequestKey, path: &str, response: Response) -> Result<Response> {
    let (status, headers) = (response.status(), response.headers());
    if status == StatusCode::INTERNAL_SERVER_ERROR {
        return Ok(response);
    } else if !status.is_success() || headers.contains_key(header::CONTENT_DISPOSITION) {
        app.boards.abandon_once(key)?;
        return Ok(response);
    }
    let (parts, body) = response.into_parts();
    let body =
        body::to_bytes(body, usize::MAX).await.map_err(|_| Problem::internal("reply_lost"))?;
    let kept = str::from_utf8(&body).ok().filter(|text| text.len() <= MAX_KEPT_BYTES);
    app.boards.end_once(key, status.as_u16(), board_of(path, &body), kept)?;
    Ok(Response::from_parts(parts, body.into()))
}

fn replay(earlier: Earlier) -> Result<Response> {
    let (status, code, detail) = match earlier {
        Earlier::Done { status, body: Some(body) } => {
            let status = StatusCode::from_u16(status).unwrap_or(StatusCode::OK);
            let kind = (!body.is_empty()).then_some([(header::CONTENT_TYPE, "application/json")]);
            let replayed = [("idempotent-replayed", "true")];
            return Ok((status, kind, replayed, Body::from(body)).into_response());
        }
        Earlier::Done { body: None, .. } => (
            StatusCode::CONFLICT,
            "already_done",
            "this request was carried out. Its reply is not kept, because it held a secret, was \
             very large, or was about something since erased",
        ),
        Earlier::Interrupted => (
            StatusCode::CONFLICT,
            "outcome_unknown",
            "the server failed during this request. Check whether it took effect, and if not, \
             send it with a new key",
        ),
        Earlier::OtherRequest => (
            StatusCode::UNPROCESSABLE_ENTITY,
            "key_reused",
            "this Idempotency-Key was used for a different request. Give each request a key of \
             its own",
        ),
    };
    Err(Problem::new(status, code, detail))
}

/// A form gets a new boundary each time it is sent, so the boundary is left out.
fn fingerprint(parts: &Parts, body: &Bytes) -> Digest {
    let kind = parts.headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let is_form = kind.is_some_and(|kind| kind.starts_with("multipart/"));
    let lines = body.split_inclusive(|&byte| byte == b'\n');
    let boundary = lines.clone().next().filter(|_| is_form).map(<[u8]>::trim_ascii);
    let content =
        lines.map(|line| boundary.and_then(|boundary| line.strip_prefix(boundary)).unwrap_or(line));
    let target = parts.uri.path_and_query().map_or("", |target| target.as_str());
    Digest::of([target.as_bytes()].into_iter().chain(content))
}

fn board_of(path: &str, reply: &[u8]) -> Option<BoardId> {
    let about = || serde_json::from_slice::<About>(reply).unwrap_or_default();
    match path.split('/').skip(2).collect::<Vec<_>>()[..] {
        ["boards" | "suites"] => about().id,
        ["boards" | "suites", id, ..] => Some(id.into()),
        ["plans", id, ..] => id.parse().ok().map(|plan: PlanId| plan.board),
        _ => about().board,
    }
}

impl Keys {
    fn is_time_to_tidy(&self) -> bool {
        let mut tidied = self.tidied.lock();
        tidied.take_if(|at| at.elapsed() > TIDY_EVERY);
        tidied.is_none() && tidied.replace(Instant::now()).is_none()
    }
}
