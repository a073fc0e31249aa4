//! People's labels, and the queue of records to label.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::extract::{BoardPath, Caller, Path, Query};
use super::form::JsonOrForm;
use super::problem::Result;
use crate::boards::{LabelReport, NewLabel, ReviewItem};
use crate::domain::VersionNo;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddLabels {
    labels: Vec<NewLabel>,
}

#[derive(Serialize, JsonSchema)]
pub struct Noted {
    pub noted: usize,
}

#[derive(Deserialize, JsonSchema)]
struct OfVersion {
    version: Option<VersionNo>,
}

#[derive(Deserialize, JsonSchema)]
struct Limit {
    limit: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
struct Queue {
    records: Vec<ReviewItem>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/labels",
            get_with(report, |route| route.summary("See how the scores and the people agree"))
                .post_with(add, |route| {
                    route.summary("Give labels, as JSON or as a multipart `file`")
                }),
        )
        .api_route(
            "/v1/boards/{id}/review",
            get_with(review, |route| {
                route.summary("See your own queue of records to label, without their scores")
            }),
        )
}

async fn add(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    body: JsonOrForm<AddLabels>,
) -> Result<Json<Noted>> {
    let noted = match body {
        JsonOrForm::Json(request) => app.boards.label(&actor, &path.id, request.labels)?,
        JsonOrForm::Form(mut form) => {
            app.boards.import_labels(&actor, &path.id, &form.take("file"))?
        }
    };
    Ok(Json(Noted { noted }))
}

async fn report(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(query): Query<OfVersion>,
) -> Result<Json<LabelReport>> {
    Ok(Json(app.boards.label_report(&actor, &path.id, query.version)?))
}

async fn review(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(query): Query<Limit>,
) -> Result<Json<Queue>> {
    Ok(Json(Queue {
        records: app.boards.review(&actor, &path.id, query.limit.unwrap_or(10).into())?,
    }))
}
