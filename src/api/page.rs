//! The board page: links to it, the document, and the calls that its script makes.
//!
//! Those calls take a link's secret and no token, and are left out of the API's document.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::extract::{FromRequestParts, State};
use axum::http::header;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Json, Router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Body, Caller, Made, Path, Query, bearer};
use super::problem::{Problem, Result};
use crate::boards::{Error, Front, Gesture, Grounds, Link, PageRecord, Sheet, Visit};
use crate::domain::{Digest, PlanNo, RecordId, VersionNo};
use crate::report::page;

#[derive(Serialize, JsonSchema)]
struct Revoked {
    revoked: usize,
}

#[derive(Deserialize)]
struct Seen {
    seen: Option<Digest>,
}

#[derive(Deserialize)]
struct Which {
    id: RecordId,
}

#[derive(Serialize)]
struct Proposed {
    plan: PlanNo,
}

pub fn routes() -> ApiRouter<App> {
    let page = Router::new()
        .route("/page", get(document))
        .route("/page/board", get(front))
        .route("/page/records", get(records))
        .route("/page/record", get(grounds))
        .route("/page/versions/{number}", get(version))
        .route("/page/plans/{number}", get(plan))
        .route("/page/plans", post(propose));
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/links",
            post_with(create_link, |route| {
                route.summary("Make an expiring link to the board's page").description(
                    "Whoever has the link may read this board and propose plans for it.",
                )
            })
            .delete_with(revoke_links, |route| route.summary("End every link to the board's page")),
        )
        .merge(page)
}

impl FromRequestParts<App> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(app.boards.visit(bearer(&parts.headers).ok_or(Error::LinkEnded)?)?)
    }
}

async fn create_link(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<Made<Link>> {
    Ok(Made::Created(app.boards.create_link(&actor, &path.id)?))
}

async fn revoke_links(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<Json<Revoked>> {
    Ok(Json(Revoked { revoked: app.boards.revoke_links(&actor, &path.id)? }))
}

async fn document() -> impl IntoResponse {
    let policy = format!("{}; frame-ancestors 'none'", page::live_policy());
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(page::live()))
}

async fn front(
    State(app): State<App>,
    visit: Visit,
    Query(query): Query<Seen>,
) -> Result<Json<Front>> {
    Ok(Json(app.boards.page_front(&visit, query.seen).await?))
}

async fn records(State(app): State<App>, visit: Visit) -> Result<Json<Vec<Option<PageRecord>>>> {
    Ok(Json(app.boards.page_records(&visit)?))
}

async fn grounds(
    State(app): State<App>,
    visit: Visit,
    Query(record): Query<Which>,
) -> Result<Json<Grounds>> {
    Ok(Json(app.boards.page_grounds(&visit, &record.id)?))
}

async fn version(
    State(app): State<App>,
    visit: Visit,
    Path(number): Path<VersionNo>,
) -> Result<Json<Sheet>> {
    Ok(Json(app.boards.page_version(&visit, number)?))
}

async fn plan(
    State(app): State<App>,
    visit: Visit,
    Path(number): Path<PlanNo>,
) -> Result<Json<Sheet>> {
    Ok(Json(app.boards.page_plan(&visit, number)?))
}

async fn propose(
    State(app): State<App>,
    visit: Visit,
    Body(gesture): Body<Gesture>,
) -> Result<Made<Proposed>> {
    Ok(Made::Created(Proposed { plan: app.boards.page_propose(&visit, gesture)? }))
}
