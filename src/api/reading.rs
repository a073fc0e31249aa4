//! Rules, criteria and history.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Caller, Path, Query};
use super::paging::Paging;
use super::problem::Result;
use crate::boards::{CriterionView, Diff, PointsView, RuleView, ScoreGroup, StepView, VersionView};
use crate::domain::VersionNo;

#[derive(Deserialize, JsonSchema)]
struct Depth {
    /// Learn the rules afresh with at most this many conditions each.
    depth: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Between {
    from: Option<VersionNo>,
    to: Option<VersionNo>,
}

#[derive(Serialize, JsonSchema)]
struct Rules {
    rules: Vec<RuleView>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Criteria {
    criteria: Vec<CriterionView>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Groups {
    groups: Vec<ScoreGroup>,
}

#[derive(Serialize, JsonSchema)]
struct Actions {
    actions: Vec<StepView>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Versions {
    /// Newest first.
    versions: Vec<VersionView>,
    next_cursor: Option<String>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/rules",
            get_with(rules, |route| route.summary("List the rules")),
        )
        .api_route(
            "/v1/boards/{id}/points",
            get_with(points, |route| route.summary("See the rules as points that add up")),
        )
        .api_route(
            "/v1/boards/{id}/criteria",
            get_with(criteria, |route| {
                route.summary("List the criteria, each with its spread across scores")
            }),
        )
        .api_route(
            "/v1/boards/{id}/describe",
            post_with(describe, |route| {
                route.summary("Describe each score group, asking the model once for each version")
            }),
        )
        .api_route(
            "/v1/boards/{id}/actions",
            get_with(actions, |route| route.summary("List the actions in force")),
        )
        .api_route(
            "/v1/boards/{id}/versions",
            get_with(versions, |route| route.summary("List versions")),
        )
        .api_route(
            "/v1/boards/{id}/diff",
            get_with(diff, |route| route.summary("Compare two versions, by default the last two")),
        )
}

async fn rules(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(query): Query<Depth>,
    Query(paging): Query<Paging>,
) -> Result<Json<Rules>> {
    let (rules, next_cursor) =
        paging.by_position(app.boards.rules(&actor, &path.id, query.depth)?)?;
    Ok(Json(Rules { rules, next_cursor }))
}

async fn points(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<Json<PointsView>> {
    Ok(Json(app.boards.points(&actor, &path.id)?))
}

async fn criteria(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Criteria>> {
    let (criteria, next_cursor) = paging.by_position(app.boards.criteria(&actor, &path.id)?)?;
    Ok(Json(Criteria { criteria, next_cursor }))
}

async fn describe(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<Json<Groups>> {
    Ok(Json(Groups { groups: app.boards.describe(&actor, &path.id, None).await? }))
}

async fn actions(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Actions>> {
    let (actions, next_cursor) = paging.by_position(app.boards.actions(&actor, &path.id)?)?;
    Ok(Json(Actions { actions, next_cursor }))
}

async fn versions(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Versions>> {
    let before = paging.start::<u32>()?.map(|first| VersionNo(first.saturating_add(1)));
    let limit = u32::try_from(paging.limit()).unwrap_or(u32::MAX);
    let versions = app.boards.versions(&actor, &path.id, before, limit)?;
    // Versions are numbered from 1, with no gaps.
    let next = versions.last().map(|last| last.number.0 - 1).filter(|&next| next > 0);
    Ok(Json(Versions { versions, next_cursor: next.map(|next| next.to_string()) }))
}

async fn diff(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(query): Query<Between>,
) -> Result<Json<Diff>> {
    Ok(Json(app.boards.diff(&actor, &path.id, query.from, query.to)?))
}
