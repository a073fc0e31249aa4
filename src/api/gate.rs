//! What every request passes: its caller is found and held to the request rate, and it is logged and counted.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use super::App;
use super::extract::bearer;
use super::problem::Problem;
use crate::boards::{self, Error};
use crate::domain::{Actor, ActorId, Digest};
use crate::files::MAX_UPLOAD_BYTES;

const MINUTE: Duration = Duration::from_secs(60);

/// Each caller may send a minute's requests at once, and earns them back evenly.
pub struct RateLimit {
    per_minute: NonZeroU32,
    /// When each caller will have earned all of them back.
    rested_at: Mutex<HashMap<ActorId, Instant>>,
}

pub async fn pass(State(app): State<App>, mut request: Request, next: Next) -> Response {
    let began = Instant::now();
    // The route's pattern, since a path or a query may hold a record's id or a secret.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    let method = request.method().clone();
    let actor = app.authenticate(request.headers());
    let caller = actor.as_ref().ok().map(|actor| actor.person.id.clone());
    let caller = caller.or_else(|| app.visitor(request.headers()));
    let wait = caller.as_ref().and_then(|caller| app.rate.wait(caller, began));
    let length = request.body().size_hint().lower();
    let mut response = match (actor, wait) {
        (_, Some(wait)) => {
            let seconds = wait.as_secs() + 1;
            let problem = Problem::too_fast(app.rate.per_minute, seconds);
            ([(header::RETRY_AFTER, seconds.to_string())], problem).into_response()
        }
        _ if length > MAX_UPLOAD_BYTES as u64 => Problem::too_large().into_response(),
        (Ok(actor), None) => {
            request.extensions_mut().insert(actor);
            next.run(request).await
        }
        // A route that needs a caller refuses this itself.
        (Err(Error::Unauthenticated), None) => next.run(request).await,
        (Err(error), None) => Problem::from(error).into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    let (status, millis) = (response.status().as_u16(), began.elapsed().as_millis() as u64);
    *app.requests.lock().entry((route.to_owned(), status)).or_default() += 1;
    let caller = caller.as_ref().map(ActorId::as_str);
    if !["/healthz", "/metrics"].contains(&route) || status != 200 {
        tracing::info!(%method, route, status, millis, caller, "request");
    }
    response
}

impl App {
    pub(super) fn authenticate(&self, headers: &HeaderMap) -> boards::Result<Actor> {
        let secret = bearer(headers).ok_or(Error::Unauthenticated)?;
        if self.operator_tokens.contains(&Digest::of([secret])) {
            return Ok(Actor::operator());
        }
        self.boards.authenticate(secret)
    }

    /// All who come by links to one board count as one caller.
    fn visitor(&self, headers: &HeaderMap) -> Option<ActorId> {
        let visit = self.boards.visit(bearer(headers)?).ok()?;
        Some(format!("link:{}", visit.board).into())
    }
}

impl RateLimit {
    pub fn new(per_minute: NonZeroU32) -> Self {
        Self { per_minute, rested_at: Mutex::default() }
    }

    /// How long the caller must wait. With `None`, the request is counted.
    fn wait(&self, caller: &ActorId, now: Instant) -> Option<Duration> {
        let mut callers = self.rested_at.lock();
        let rested_at = callers.entry(caller.clone()).or_insert(now);
        let after = now.max(*rested_at) + MINUTE / self.per_minute.get();
        let wait = after.checked_duration_since(now + MINUTE).filter(|wait| !wait.is_zero());
        if wait.is_none() {
            *rested_at = after;
        }
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_earned_back_evenly() {
        let (rate, start) = (RateLimit::new(3.try_into().unwrap()), Instant::now());
        let wait = |seconds| rate.wait(&"ci".into(), start + Duration::from_secs(seconds));
        let waits = [0, 0, 0, 0, 15, 20, 20].map(|at| wait(at).map(|wait| wait.as_secs()));
        assert_eq!(waits, [None, None, None, Some(20), Some(5), None, Some(20)]);
    }
}
