//! Proposing, revising, approving and rejecting plans.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Body, Caller, Made, Path, Query};
use super::paging::Paging;
use super::problem::Result;
use crate::boards::{Error, PlanView, Revision};
use crate::domain::{Action, Actor, BoardId, PlanId, PlanNo, PlanStatus, VersionNo};

/// Exactly one of these.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({
    "actions": [{"action": "set_example", "records": ["1"], "score": 4}],
}))]
struct Propose {
    actions: Option<Vec<Action>>,
    /// Undo the last change.
    #[serde(default)]
    undo: bool,
    /// Go back to this version.
    restore: Option<VersionNo>,
}

#[derive(Deserialize, JsonSchema)]
struct PlanPath {
    /// The board's id, a dash and the plan's number.
    id: String,
}

#[derive(Serialize, JsonSchema)]
struct Plans {
    plans: Vec<PlanView>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Approved {
    version: VersionNo,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/plans",
            get_with(open, |route| route.summary("List the plans that are waiting")).post_with(
                propose,
                |route| {
                    route.summary("Propose a change and see its exact effect").description(
                        "The reply is 202 if a job must be started before there is a preview.",
                    )
                },
            ),
        )
        .api_route("/v1/plans/{id}", get_with(show, |route| route.summary("See a plan")))
        .api_route(
            "/v1/plans/{id}/revise",
            post_with(revise, |route| route.summary("Replace a plan with an edited one")),
        )
        .api_route(
            "/v1/plans/{id}/approve",
            post_with(approve, |route| {
                route.summary("Apply a plan. A repeat changes nothing; a stale plan gets 409")
            }),
        )
        .api_route(
            "/v1/plans/{id}/reject",
            post_with(reject, |route| route.summary("Reject a plan")),
        )
}

async fn propose(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Body(body): Body<Propose>,
) -> Result<Made<PlanView>> {
    let number = match (body.actions, body.undo, body.restore) {
        (Some(actions), false, None) => app.boards.propose(&actor, &id, actions).await?,
        (None, undo, restore) if undo == restore.is_none() => {
            app.boards.propose_return(&actor, &id, restore)?
        }
        _ => {
            return Err(Error::Invalid(
                "give one of \"actions\", \"undo\" and \"restore\"".to_owned(),
            )
            .into());
        }
    };
    made(&app, &actor, &id, number).await
}

async fn revise(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<PlanPath>,
    Body(revision): Body<Revision>,
) -> Result<Made<PlanView>> {
    let PlanId { board, number } = path.plan()?;
    let number = app.boards.revise(&actor, &board, number, revision).await?;
    made(&app, &actor, &board, number).await
}

async fn open(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Plans>> {
    let open = app.boards.open_plans(&actor, &path.id)?;
    let (plans, next_cursor) = paging.by(open, |plan| plan.number.0)?;
    Ok(Json(Plans { plans, next_cursor }))
}

async fn show(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<PlanPath>,
) -> Result<Json<PlanView>> {
    let PlanId { board, number } = path.plan()?;
    Ok(Json(app.boards.plan(&actor, &board, number)?))
}

async fn approve(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<PlanPath>,
) -> Result<Json<Approved>> {
    let PlanId { board, number } = path.plan()?;
    Ok(Json(Approved { version: app.boards.approve(&actor, &board, number)? }))
}

async fn reject(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<PlanPath>,
) -> Result<NoContent> {
    let PlanId { board, number } = path.plan()?;
    app.boards.reject(&actor, &board, number)?;
    Ok(NoContent)
}

pub(super) async fn made(
    app: &App,
    actor: &Actor,
    board: &BoardId,
    number: PlanNo,
) -> Result<Made<PlanView>> {
    app.boards.await_preview(actor, board, number).await?;
    let plan = app.boards.plan(actor, board, number)?;
    Ok(if plan.status == PlanStatus::Gathering {
        Made::Accepted(plan)
    } else {
        Made::Created(plan)
    })
}

impl PlanPath {
    fn plan(&self) -> Result<PlanId> {
        Ok(self.id.parse().map_err(|_| Error::NotFound(format!("plan {}", self.id)))?)
    }
}
