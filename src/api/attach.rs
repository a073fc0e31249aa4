//! Attaching a board to a chat thread.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;

use super::App;
use super::extract::{BoardPath, Caller, Path};
use super::problem::Result;
use crate::boards::AttachCode;

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route(
        "/v1/boards/{id}/chat",
        post_with(code, |route| {
            route.summary("Get a code that attaches the board to a chat thread")
        })
        .delete_with(detach, |route| route.summary("Take the board out of its chat thread")),
    )
}

async fn code(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
) -> Result<Json<AttachCode>> {
    Ok(Json(app.boards.attach_code(&actor, &id)?))
}

async fn detach(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
) -> Result<NoContent> {
    app.boards.detach(&actor, &id)?;
    Ok(NoContent)
}
