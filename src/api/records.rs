//! Records and their scores.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::download::Download;
use super::extract::{BoardPath, Body, Caller, Path, Query};
use super::form::{JsonOrForm, Rows};
use super::paging::read_cursor;
use super::problem::Result;
use crate::agent::wording;
use crate::boards::{self, Explanation, Order, ScoredRecord, ScoresPage, ScoresQuery};
use crate::domain::{BoardId, Condition, RecordId, VersionNo};
use crate::files::Format;

const DEFAULT_LIMIT: u32 = 1_000;

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// How many records a page holds: 1,000 unless told.
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    order: Option<Order>,
    /// Only the records with this score.
    score: Option<String>,
    /// Only the records that this rule matches.
    rule: Option<u32>,
    /// An earlier version.
    version: Option<VersionNo>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    #[serde(rename = "where")]
    condition: Condition,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddRecords {
    /// Each has `id`, `text` and any other columns. One with an earlier record's id replaces it.
    records: Rows,
}

#[derive(Deserialize, JsonSchema)]
struct Wait {
    /// Reply once the records are scored.
    #[serde(default)]
    wait: bool,
}

#[derive(Serialize, JsonSchema)]
struct Added {
    added: usize,
    /// How many of them took the place of a different record with the same id.
    replaced: usize,
    /// What was left out or assumed.
    notes: Vec<String>,
    /// With `wait`. A score is null if it is withheld, or if scoring is paused or waits for a yes.
    scores: Vec<ScoredRecord>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    records: Vec<RecordId>,
}

#[derive(Serialize, JsonSchema)]
struct Removed {
    records: usize,
}

#[derive(Deserialize, JsonSchema)]
struct RecordPath {
    id: BoardId,
    record: RecordId,
}

#[derive(Deserialize, JsonSchema)]
struct ExportAs {
    format: Option<Format>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/boards/{id}/scores", get_with(scores, |route| route.summary("List scores")))
        .api_route(
            "/v1/boards/{id}/scores/search",
            post_with(search, |route| {
                route.summary("List the scores of records that meet a condition")
            }),
        )
        .api_route(
            "/v1/boards/{id}/records",
            post_with(add, |route| route.summary("Add records, as JSON or as a multipart `file`")),
        )
        .api_route(
            "/v1/boards/{id}/records/{record}",
            get_with(why, |route| route.summary("See why a record has its score"))
                .delete_with(erase_one, |route| route.summary("Erase a record")),
        )
        .api_route(
            "/v1/boards/{id}/archive",
            post_with(archive, |route| route.summary("Take records out of lists and exports")),
        )
        .api_route(
            "/v1/boards/{id}/erase",
            post_with(erase, |route| route.summary("Erase all that is stored about some records")),
        )
        .api_route(
            "/v1/boards/{id}/export",
            get_with(export, |route| {
                route.summary("Download the records with their scores").description(
                    "A note says so if people's labels differ from the scores. A plan with the \
                     action `calibrate` applies them.",
                )
            }),
        )
}

async fn scores(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(listing): Query<Listing>,
) -> Result<Json<ScoresPage>> {
    Ok(Json(app.boards.scores(&actor, &path.id, &listing.query(None)?)?))
}

async fn search(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(listing): Query<Listing>,
    Body(search): Body<Search>,
) -> Result<Json<ScoresPage>> {
    Ok(Json(app.boards.scores(&actor, &path.id, &listing.query(Some(search.condition))?)?))
}

async fn add(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(Wait { wait }): Query<Wait>,
    body: JsonOrForm<AddRecords>,
) -> Result<Json<Added>> {
    let added = match body {
        JsonOrForm::Json(request) => {
            app.boards.add_records(&actor, &path.id, request.records.table("records")?)?
        }
        JsonOrForm::Form(mut form) => {
            app.boards.add_uploads(&actor, &path.id, &form.take("file"))?
        }
    };
    let boards::Added { ids, replaced, notes } = added;
    let scores =
        if wait { app.boards.await_placed(&actor, &path.id, &ids).await? } else { Vec::new() };
    Ok(Json(Added { added: ids.len(), replaced, notes, scores }))
}

async fn archive(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Body(Named { records }): Body<Named>,
) -> Result<Json<Removed>> {
    Ok(Json(Removed { records: app.boards.archive(&actor, &path.id, &records)? }))
}

async fn erase(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Body(Named { records }): Body<Named>,
) -> Result<Json<Removed>> {
    Ok(Json(Removed { records: app.boards.erase(&actor, &path.id, &records)? }))
}

async fn erase_one(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<RecordPath>,
) -> Result<NoContent> {
    app.boards.erase(&actor, &path.id, &[path.record])?;
    Ok(NoContent)
}

async fn why(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<RecordPath>,
) -> Result<Json<Explanation>> {
    Ok(Json(app.boards.explain(&actor, &path.id, &path.record)?))
}

async fn export(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(path): Path<BoardPath>,
    Query(query): Query<ExportAs>,
) -> Result<Download> {
    let mut file = app.boards.export(&actor, &path.id, query.format.unwrap_or(Format::Csv))?;
    file.notes.extend(wording::differing_labels(&app.boards.label_report(&actor, &path.id, None)?));
    Ok(Download(file))
}

impl Listing {
    fn query(self, condition: Option<Condition>) -> Result<ScoresQuery> {
        Ok(ScoresQuery {
            order: self.order,
            score: self.score.as_deref().map(Into::into),
            rule: self.rule,
            version: self.version,
            condition,
            records: Vec::new(),
            skip: read_cursor(self.cursor.as_deref())?.unwrap_or(0),
            limit: Some(self.limit.unwrap_or(DEFAULT_LIMIT).max(1)),
        })
    }
}
