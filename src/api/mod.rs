//! The REST API: a thin adapter over the use cases. Registering a route also documents it.

mod attach;
mod boards;
mod create;
mod document;
mod download;
mod events;
mod extract;
mod form;
mod gate;
mod idempotency;
mod jobs;
mod jury;
mod labels;
mod messages;
mod metrics;
mod page;
mod paging;
mod plans;
mod problem;
mod queue;
mod reading;
mod records;
mod rubric;
mod suites;
mod summary;
mod tokens;
mod webhooks;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::extract::DefaultBodyLimit;
use axum::{Json, Router, middleware};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tower_http::catch_panic::CatchPanicLayer;

use crate::agent::Agent;
use crate::boards::Boards;
use crate::domain::Digest;
use crate::files::MAX_UPLOAD_BYTES;
pub use download::NOTE_HEADER;
pub use events::EVENT_STREAM;
use problem::Problem;
pub use summary::Summary;
pub use webhooks::{Webhook, WebhookSettings};

#[derive(Clone)]
struct App {
    boards: Boards,
    agent: Agent,
    operator_tokens: Arc<[Digest]>,
    rate: Arc<gate::RateLimit>,
    keys: Arc<idempotency::Keys>,
    /// How many have been answered, by route and status.
    requests: Arc<Mutex<BTreeMap<(String, u16), u64>>>,
}

pub struct Settings {
    /// The hashes of the tokens that are the operator's, and are not stored.
    pub operator_tokens: Vec<Digest>,
    /// For each caller.
    pub requests_per_minute: NonZeroU32,
}

impl Settings {
    pub fn for_operator(token: &str) -> Self {
        Self { operator_tokens: vec![Digest::of([token])], requests_per_minute: NonZeroU32::MAX }
    }
}

#[derive(Serialize, JsonSchema)]
struct Health {
    status: &'static str,
}

pub fn router(agent: Agent, settings: Settings) -> Router {
    let app = App {
        boards: agent.boards().clone(),
        agent,
        operator_tokens: settings.operator_tokens.into(),
        rate: gate::RateLimit::new(settings.requests_per_minute).into(),
        keys: Arc::default(),
        requests: Arc::default(),
    };
    let routes = ApiRouter::new()
        .api_route(
            "/healthz",
            get_with(
                async || Json(Health { status: "ok" }),
                |route| route.summary("Check that the server is up"),
            ),
        )
        .merge(boards::routes())
        .merge(jobs::routes())
        .merge(records::routes())
        .merge(queue::routes())
        .merge(reading::routes())
        .merge(plans::routes())
        .merge(rubric::routes())
        .merge(labels::routes())
        .merge(jury::routes())
        .merge(messages::routes())
        .merge(attach::routes())
        .merge(tokens::routes())
        .merge(events::routes())
        .merge(download::routes())
        .merge(summary::routes())
        .merge(suites::routes())
        .merge(page::routes())
        .merge(metrics::routes());
    document::serve_with(routes)
        .fallback(async || Problem::no_route())
        .method_not_allowed_fallback(async || Problem::no_method())
        .layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), idempotency::once))
        .layer(CatchPanicLayer::custom(|_| {
            axum::response::IntoResponse::into_response(Problem::internal("panic"))
        }))
        .layer(middleware::from_fn_with_state(app.clone(), gate::pass))
        .with_state(app)
}
