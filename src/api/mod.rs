//! The REST API: a thin adapter over the use cases. Registering a route also documents it.

mod attach;
mod boards;
mod download;
mod events;
mod extract;
mod form;
mod jobs;
mod labels;
mod messages;
mod page;
mod paging;
mod plans;
mod problem;
mod queue;
mod reading;
mod records;
mod summary;
mod tokens;

use std::sync::Arc;

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use aide::openapi::{OpenApi, SecurityScheme};
use axum::extract::DefaultBodyLimit;
use axum::{Json, Router, routing};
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

#[derive(Clone)]
struct App {
    boards: Boards,
    agent: Agent,
    operator_tokens: Arc<[Digest]>,
}

pub struct Settings {
    /// The hashes of the tokens that are the operator's, and are not stored.
    pub operator_tokens: Vec<Digest>,
}

impl Settings {
    pub fn for_operator(token: &str) -> Self {
        Self { operator_tokens: vec![Digest::of([token])] }
    }
}

#[derive(Serialize, JsonSchema)]
struct Health {
    status: &'static str,
}

pub fn router(agent: Agent, settings: Settings) -> Router {
    let operator_tokens = settings.operator_tokens.into();
    let app = App { boards: agent.boards().clone(), agent, operator_tokens };
    let mut document = OpenApi::default();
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
        .merge(reading::routes())
        .merge(plans::routes())
        .merge(labels::routes())
        .merge(messages::routes())
        .merge(attach::routes())
        .merge(tokens::routes())
        .merge(events::routes())
        .merge(download::routes())
        .merge(summary::routes())
        .merge(page::routes())
        .finish_api_with(&mut document, |api| {
            let bearer = SecurityScheme::Http {
                scheme: "bearer".into(),
                bearer_format: None,
                description: None,
                extensions: Default::default(),
            };
            api.title("weighin")
                .version(env!("CARGO_PKG_VERSION"))
                .security_scheme(extract::SECURITY, bearer)
        });
    let document = Arc::new(document);
    routes
        .route("/openapi.json", routing::get(async move || Json(document)))
        .fallback(async || Problem::no_route())
        .method_not_allowed_fallback(async || Problem::no_method())
        .layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
        .layer(CatchPanicLayer::custom(|_| {
            axum::response::IntoResponse::into_response(Problem::internal("panic"))
        }))
        .with_state(app)
}
