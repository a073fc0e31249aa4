//! A board's rubric, the items that wait for review, and its audit.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::App;
use super::download::Download;
use super::extract::{BoardPath, Caller, Made, Path, Query};
use super::form::JsonOrForm;
use super::paging::Paging;
use super::problem::Result;
use crate::agent::wording;
use crate::boards::{Audit, Error, PlanView, RubricChange, RubricSource, RubricView, Ungrounded};
use crate::domain::{RubricEdit, VersionNo};

/// Exactly one of these.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProposeRubric {
    /// Text to compile, or an exported bundle.
    rubric: Option<RubricSource>,
    /// Edits to the rubric that waits for approval or, if none does, to the locked one.
    edits: Option<Vec<RubricEdit>>,
    /// Draft one from the board's criteria and rules.
    #[serde(default)]
    draft: bool,
}

#[derive(Deserialize, JsonSchema)]
struct AtVersion {
    /// By default, the rubric that is locked now.
    version: Option<VersionNo>,
}

#[derive(Serialize, JsonSchema)]
struct ToReview {
    records: Vec<Ungrounded>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Report {
    #[serde(flatten)]
    audit: Audit,
    /// The same in words.
    text: String,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/rubric",
            get_with(show, |route| route.summary("See the rubric")).post_with(propose, |route| {
                route.summary("Propose a rubric, or edits to it").description(
                    "A multipart form takes `rubric` as a file. Approving the plan locks it. The \
                     reply is 202 if a job must be started before there is a preview.",
                )
            }),
        )
        .api_route(
            "/v1/boards/{id}/rubric/bundle",
            get_with(bundle, |route| route.summary("Download the locked bundle, to use it again")),
        )
        .api_route(
            "/v1/boards/{id}/rubric/review",
            get_with(review, |route| {
                route.summary("List the checklist items that no quote grounds")
            }),
        )
        .api_route(
            "/v1/boards/{id}/audit",
            get_with(audit, |route| route.summary("See the audit, calling no model")).post_with(
                request_audit,
                |route| {
                    route.summary("Audit a board").description(
                        "The reply is 202 while some parts need a model. Start its `job` to add \
                         them.",
                    )
                },
            ),
        )
}

async fn show(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
) -> Result<Json<RubricView>> {
    Ok(Json(app.boards.rubric(&actor, &id, false)?))
}

async fn propose(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    body: JsonOrForm<ProposeRubric>,
) -> Result<Made<PlanView>> {
    let body = match body {
        JsonOrForm::Json(body) => body,
        JsonOrForm::Form(mut form) => {
            let file = form.take_one("rubric")?;
            let rubric = block_in_place(|| file.as_ref().map(RubricSource::read).transpose())?;
            ProposeRubric { rubric, ..form.parse()? }
        }
    };
    let change = match (body.rubric, body.edits, body.draft) {
        (Some(source), None, false) => RubricChange::Use(source),
        (None, Some(edits), false) => RubricChange::Edit(edits),
        (None, None, true) => RubricChange::Draft,
        _ => Err(Error::Invalid("give one of \"rubric\", \"edits\" and \"draft\"".to_owned()))?,
    };
    let number = app.boards.propose_rubric(&actor, &id, change).await?;
    super::plans::made(&app, &actor, &id, number).await
}

async fn bundle(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Query(AtVersion { version }): Query<AtVersion>,
) -> Result<Download> {
    Ok(Download(app.boards.export_rubric(&actor, &id, version)?))
}

async fn review(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<ToReview>> {
    let (records, next_cursor) = paging.by_position(app.boards.ungrounded(&actor, &id)?)?;
    Ok(Json(ToReview { records, next_cursor }))
}

async fn audit(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
) -> Result<Json<Report>> {
    Ok(Json(app.boards.audit(&actor, &id)?.into()))
}

async fn request_audit(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
) -> Result<Made<Report>> {
    let audit = app.boards.request_audit(&actor, &id)?;
    Ok(if audit.job.is_some() { Made::Accepted(audit.into()) } else { Made::Created(audit.into()) })
}

impl From<Audit> for Report {
    fn from(audit: Audit) -> Self {
        Self { text: wording::audit(&audit).text, audit }
    }
}
