//! Rules, criteria and history.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Caller, Path, Query};
use super::problem::Result;
use crate::boards::{CriterionView, Diff, PointsView, RuleView, ScoreGroup, StepView, VersionView};
use crate::domain::VersionNo;

#[derive(Deserialize, JsonSchema)]
struct Depth {
    /// Learn the rules afresh with at most this many conditions each.
    depth: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Older {
    /// Only versions before this one.
    before: Option<VersionNo>,
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Between {
    from: Option<VersionNo>,
    to: Option<VersionNo>,
}

#[derive(Serialize, JsonSchema)]
struct Rules {
    rules: Vec<RuleView>,
}

#[derive(Serialize, JsonSchema)]
struct Criteria {
    criteria: Vec<CriterionView>,
}

#[derive(Serialize, JsonSchema)]
struct Groups {
    groups: Vec<ScoreGroup>,
}

#[derive(Serialize, JsonSchema)]
struct Actions {
    actions: Vec<StepView>,
}

#[derive(Serialize, JsonSchema)]
struct Versions {
    /// Newest first.
    versions: Vec<VersionView>,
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
) -> Result<Json<Rules>> {
    Ok(Json(Rules { rules: app.boards.rules(&actor, &path.id, query.depth)? }))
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
) -> Result<Json<Criteria>> {
    Ok(Json(Criteria { criteria: app.boards.criteria(&actor, &path.id)? }))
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
) -> Result<Json<Actions>> {
    Ok(Json(Actions { actions: app.boards.actions(&actor, &path.id)? }))
}

async fn versions(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(query): Query<Older>,
) -> Result<Json<Versions>> {
    Ok(Json(Versions {
        versions: app.boards.versions(&actor, &path.id, query.before, query.limit.unwrap_or(50))?,
    }))
}

async fn diff(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(query): Query<Between>,
) -> Result<Json<Diff>> {
    Ok(Json(app.boards.diff(&actor, &path.id, query.from, query.to)?))
}
