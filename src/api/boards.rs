//! Listing, sharing and deleting boards.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, put_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::create::create;
use super::extract::{BoardPath, Caller, Path, Query};
use super::paging::Paging;
use super::problem::Result;
use crate::boards::{BoardSummary, Overview};
use crate::domain::{ActorId, BoardId};

#[derive(Serialize, JsonSchema)]
struct BoardList {
    /// Newest first.
    boards: Vec<BoardSummary>,
    next_cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Idle {
    /// Reply once no job is running.
    #[serde(default)]
    wait: bool,
}

#[derive(Deserialize, JsonSchema)]
struct ApproverPath {
    id: BoardId,
    actor: ActorId,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards",
            get_with(list, |route| route.summary("List your boards")).post_with(create, |route| {
                route.summary("Make a board").description(
                    "A multipart form takes the same fields, with the records as `file`, and \
                     `rubric`, `comparisons`, `ratings`, `labels`, `contexts` and `knowledge` as \
                     files. The reply is 202 while the estimate waits for a yes.",
                )
            }),
        )
        .api_route(
            "/v1/boards/{id}",
            get_with(show, |route| route.summary("See how a board stands"))
                .delete_with(delete, |route| route.summary("Erase a board")),
        )
        .api_route(
            "/v1/boards/{id}/approvers/{actor}",
            put_with(set_approver::<true>, |route| {
                route.summary("Share a board with a person or a token")
            })
            .delete_with(set_approver::<false>, |route| route.summary("Stop sharing a board")),
        )
}

async fn list(
    State(app): State<App>,
    Caller(actor): Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<BoardList>> {
    let (boards, next_cursor) = paging.by(app.boards.list(&actor)?, newest_first)?;
    Ok(Json(BoardList { boards, next_cursor }))
}

pub fn newest_first(board: &BoardSummary) -> i128 {
    -board.created.as_nanosecond()
}

async fn show(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(Idle { wait }): Query<Idle>,
) -> Result<Json<Overview>> {
    if wait {
        app.boards.wait_for_jobs(&actor, &path.id, |_| true).await?;
    }
    Ok(Json(app.boards.overview(&actor, &path.id)?))
}

async fn delete(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<NoContent> {
    app.boards.delete(&actor, &path.id)?;
    Ok(NoContent)
}

async fn set_approver<const ALLOWED: bool>(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<ApproverPath>,
) -> Result<NoContent> {
    app.boards.set_approver(&actor, &path.id, path.actor, ALLOWED)?;
    Ok(NoContent)
}
