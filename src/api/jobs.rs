//! Starting, pausing and cancelling jobs.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::Deserialize;

use super::App;
use super::extract::{Body, Caller, Path};
use super::problem::Result;
use crate::boards::Start;
use crate::domain::{BoardId, Job, JobNo};

#[derive(Deserialize, JsonSchema)]
struct JobPath {
    id: BoardId,
    job: JobNo,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/jobs/{job}/start",
            post_with(start, |route| route.summary("Say yes to a job's estimate, or resume it")),
        )
        .api_route(
            "/v1/boards/{id}/jobs/{job}/pause",
            post_with(pause, |route| route.summary("Pause a job")),
        )
        .api_route(
            "/v1/boards/{id}/jobs/{job}/cancel",
            post_with(cancel, |route| route.summary("Cancel a job, keeping its evidence")),
        )
}

async fn start(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<JobPath>,
    Body(start): Body<Start>,
) -> Result<Json<Job>> {
    Ok(Json(app.boards.start_job(&actor, &path.id, path.job, start)?))
}

async fn pause(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<JobPath>,
) -> Result<NoContent> {
    app.boards.pause_job(&actor, &path.id, path.job)?;
    Ok(NoContent)
}

async fn cancel(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<JobPath>,
) -> Result<NoContent> {
    app.boards.cancel_job(&actor, &path.id, path.job)?;
    Ok(NoContent)
}
