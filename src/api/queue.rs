//! A board's standing orders: its watches and its daily budget.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Body, Caller, Made, Path, Query};
use super::paging::Paging;
use super::problem::Result;
use crate::boards::{Budget, NewWatch, Watching};
use crate::domain::{BoardId, Cap, Watch, WatchNo};

#[derive(Deserialize, JsonSchema)]
struct WatchPath {
    id: BoardId,
    watch: WatchNo,
}

#[derive(Serialize, JsonSchema)]
struct WatchList {
    watches: Vec<Watch>,
    next_cursor: Option<String>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/watches",
            get_with(watches, |route| route.summary("List the watches"))
                .post_with(watch, |route| {
                    route.summary("Announce each record that comes to meet a condition")
                }),
        )
        .api_route(
            "/v1/boards/{id}/watches/{watch}",
            delete_with(unwatch, |route| route.summary("End a watch")),
        )
        .api_route(
            "/v1/boards/{id}/budget",
            get_with(budget, |route| route.summary("See the daily budget and today's spend"))
                .put_with(set_budget, |route| route.summary("Set the daily budget"))
                .delete_with(reset_budget, |route| route.summary("Return to the default budget")),
        )
}

async fn watches(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<WatchList>> {
    let (watches, next_cursor) =
        paging.by(app.boards.watches(&actor, &path.id)?, |watch| watch.number.0)?;
    Ok(Json(WatchList { watches, next_cursor }))
}

async fn watch(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Body(new): Body<NewWatch>,
) -> Result<Made<Watching>> {
    Ok(Made::Created(app.boards.watch(&actor, &path.id, new)?))
}

async fn unwatch(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<WatchPath>,
) -> Result<NoContent> {
    app.boards.unwatch(&actor, &path.id, path.watch)?;
    Ok(NoContent)
}

async fn budget(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<Json<Budget>> {
    Ok(Json(app.boards.budget(&actor, &path.id)?))
}

async fn set_budget(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Body(daily): Body<Cap>,
) -> Result<Json<Budget>> {
    Ok(Json(app.boards.set_budget(&actor, &path.id, Some(daily))?))
}

async fn reset_budget(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<Json<Budget>> {
    Ok(Json(app.boards.set_budget(&actor, &path.id, None)?))
}
