//! Starting, pausing and cancelling jobs.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Body, Caller, Path, Query};
use super::paging::Paging;
use super::problem::Result;
use crate::boards::{JobView, Start};
use crate::domain::{BoardId, Job, JobNo};

#[derive(Deserialize, JsonSchema)]
struct JobPath {
    id: BoardId,
    job: JobNo,
}

#[derive(Serialize, JsonSchema)]
struct Jobs {
    jobs: Vec<JobView>,
    next_cursor: Option<String>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/jobs",
            get_with(list, |route| route.summary("List the unfinished jobs")),
        )
        .api_route(
            "/v1/boards/{id}/jobs/{job}/resume",
            post_with(start, |route| route.summary("Resume a paused job")),
        )
        .api_route(
            "/v1/boards/{id}/jobs/{job}/start",
            post_with(start, |route| route.summary("Say yes to a job's estimate")),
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

async fn list(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Jobs>> {
    let jobs = app.boards.jobs(&actor, &path.id)?;
    let (jobs, next_cursor) = paging.by(jobs, |view| view.job.number.0)?;
    Ok(Json(Jobs { jobs, next_cursor }))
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
