//! A jury board's judges, and ratings made elsewhere.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::App;
use super::extract::{BoardPath, Caller, Path};
use super::form::JsonOrForm;
use super::labels::Noted;
use super::problem::Result;
use crate::boards::JuryView;
use crate::domain::JudgeStanding;
use crate::files::Upload;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddRatings {
    /// Each has `id`, `judge` and `score`.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    ratings: Box<RawValue>,
}

#[derive(Serialize, JsonSchema)]
struct JuryReport {
    /// What the judges are told. An `edit_task` action with `judge_prompt` changes it.
    prompt: String,
    judges: Vec<JudgeStanding>,
    #[serde(flatten)]
    jury: Option<JuryView>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/boards/{id}/jury",
            get_with(report, |route| {
                route.summary("See a jury's prompt, and how its judges stand")
            }),
        )
        .api_route(
            "/v1/boards/{id}/ratings",
            post_with(add_ratings, |route| {
                route.summary(
                    "Add judges to a jury: ratings made elsewhere, as JSON or a multipart `file`",
                )
            }),
        )
}

async fn report(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
) -> Result<Json<JuryReport>> {
    let prompt = app.boards.judge_prompt(&actor, &path.id)?;
    let overview = app.boards.overview(&actor, &path.id)?;
    Ok(Json(JuryReport { prompt, judges: overview.judges, jury: overview.jury }))
}

async fn add_ratings(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    body: JsonOrForm<AddRatings>,
) -> Result<Json<Noted>> {
    let uploads = match body {
        JsonOrForm::Json(request) => vec![Upload::new("ratings.json", request.ratings.get())],
        JsonOrForm::Form(mut form) => form.take("file"),
    };
    Ok(Json(Noted { noted: app.boards.import_ratings(&actor, &path.id, &uploads)? }))
}
