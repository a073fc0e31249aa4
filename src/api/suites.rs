//! Targets, suites and their runs. A suite's plans, jobs, events and messages are those of a board.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::boards::newest_first;
use super::download::Download;
use super::extract::{BoardPath, Body, Caller, Made, Path, Query};
use super::form::{JsonOrForm, TextDocument};
use super::paging::Paging;
use super::plans::made;
use super::problem::Result;
use crate::boards::{
    BoardSummary, PlanView, Revision, RunComparison, RunView, SuiteTable, SuiteView,
};
use crate::domain::*;
use crate::files::Format;

#[derive(Deserialize, JsonSchema)]
struct TargetPath {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct NumberPath {
    id: BoardId,
    number: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Probe {
    question: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CreateSuite {
    /// The name of a configured target.
    target: String,
    name: Option<String>,
    #[serde(default)]
    knowledge: Vec<TextDocument>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProposeEdits {
    #[serde(default)]
    edits: Vec<SuiteEdit>,
    /// Documents to add. One replaces any with its name.
    #[serde(default)]
    knowledge: Vec<TextDocument>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProposeRun {
    /// Another of the configured targets, for this run only.
    target: Option<String>,
    /// Say yes to every estimate now.
    #[serde(default)]
    start: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Waited {
    /// Reply once the run's job is no longer running.
    #[serde(default)]
    wait: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Between {
    /// By default, the finished run before `to`.
    from: Option<RunNo>,
    /// By default, the latest finished run.
    to: Option<RunNo>,
}

#[derive(Deserialize, JsonSchema)]
struct Exported {
    /// By default, the replies.
    table: Option<SuiteTable>,
    run: Option<RunNo>,
    format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
struct TargetList {
    targets: Vec<TargetInfo>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct SuiteList {
    suites: Vec<BoardSummary>,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct RunList {
    runs: Vec<RunView>,
    next_cursor: Option<String>,
}

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/targets", get_with(targets, |route| route.summary("List the applications that can be tested")))
        .api_route(
            "/v1/targets/{name}/probe",
            post_with(probe, |route| route.summary("Ask a target one question, and see its raw reply")),
        )
        .api_route(
            "/v1/suites",
            get_with(list, |route| route.summary("List your suites, newest first")).post_with(create, |route| {
                route.summary("Make a suite").description(
                    "A multipart form takes the same fields, with documents as `knowledge`. The suite's id also \
                     works under `/v1/boards` for jobs, undo, messages, events, sharing and erasing.",
                )
            }),
        )
        .api_route("/v1/suites/{id}", get_with(show, |route| route.summary("See what a suite holds")))
        .api_route(
            "/v1/suites/{id}/plans",
            post_with(propose, |route| {
                route.summary("Propose edits to a suite").description(
                    "A multipart form takes documents as `knowledge` and tables as `questions`. The reply is 202 \
                     if a job must be started before there is a preview.",
                )
            }),
        )
        .api_route(
            "/v1/suites/{id}/plans/{number}/revise",
            post_with(revise, |route| route.summary("Replace a suite's plan with an edited one")),
        )
        .api_route(
            "/v1/suites/{id}/runs",
            get_with(runs, |route| route.summary("List the runs with their pass rates, oldest first"))
                .post_with(propose_run, |route| {
                    route.summary("Freeze the suite in a run").description("The reply is 202 while the estimate waits for a yes.")
                }),
        )
        .api_route("/v1/suites/{id}/runs/{number}", get_with(run, |route| route.summary("See how a run came out")))
        .api_route(
            "/v1/suites/{id}/comparison",
            get_with(compare, |route| route.summary("See which answers got worse or better between two runs")),
        )
        .api_route(
            "/v1/suites/{id}/export",
            get_with(export, |route| route.summary("Download the questions, the personas or a run's raw replies")),
        )
}

async fn targets(
    State(app): State<App>,
    Caller(actor): Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<TargetList>> {
    let (targets, next_cursor) = paging.by(app.boards.targets(&actor)?, |it| it.name.clone())?;
    Ok(Json(TargetList { targets, next_cursor }))
}

async fn probe(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(TargetPath { name }): Path<TargetPath>,
    Body(Probe { question }): Body<Probe>,
) -> Result<Json<TargetReply>> {
    Ok(Json(app.boards.probe(&actor, &name, question.as_deref()).await?))
}

async fn list(
    State(app): State<App>,
    Caller(actor): Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<SuiteList>> {
    let (suites, next_cursor) = paging.by(app.boards.suites(&actor)?, newest_first)?;
    Ok(Json(SuiteList { suites, next_cursor }))
}

async fn create(
    State(app): State<App>,
    Caller(actor): Caller,
    body: JsonOrForm<CreateSuite>,
) -> Result<Made<SuiteView>> {
    let (mut documents, new): (_, CreateSuite) = match body {
        JsonOrForm::Json(new) => (Vec::new(), new),
        JsonOrForm::Form(mut form) => (form.take("knowledge"), form.parse()?),
    };
    documents.extend(new.knowledge.iter().map(TextDocument::upload));
    let id = app.boards.create_suite(&actor, new.name.as_deref(), &new.target, &documents)?;
    Ok(Made::Created(app.boards.suite(&actor, &id)?))
}

async fn show(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
) -> Result<Json<SuiteView>> {
    Ok(Json(app.boards.suite(&actor, &id)?))
}

async fn propose(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    body: JsonOrForm<ProposeEdits>,
) -> Result<Made<PlanView>> {
    let (mut documents, tables, body): (_, _, ProposeEdits) = match body {
        JsonOrForm::Json(body) => (Vec::new(), Vec::new(), body),
        JsonOrForm::Form(mut form) => {
            (form.take("knowledge"), form.take("questions"), form.parse()?)
        }
    };
    documents.extend(body.knowledge.iter().map(TextDocument::upload));
    let number = app.boards.propose_edits(&actor, &id, &documents, &tables, body.edits)?;
    made(&app, &actor, &id, number).await
}

async fn revise(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(NumberPath { id, number }): Path<NumberPath>,
    Body(revision): Body<Revision<SuiteEdit>>,
) -> Result<Made<PlanView>> {
    made(&app, &actor, &id, app.boards.revise_edits(&actor, &id, PlanNo(number), revision)?).await
}

async fn runs(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<RunList>> {
    let from = RunNo(paging.start()?.unwrap_or_default());
    let runs = app.boards.suite_runs(&actor, &id, from, paging.limit() + 1)?;
    let (runs, next_cursor) = paging.cut(runs, |run| run.number.0);
    Ok(Json(RunList { runs, next_cursor }))
}

async fn propose_run(
    State(App { boards, .. }): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Body(ProposeRun { target, start }): Body<ProposeRun>,
) -> Result<Made<RunView>> {
    let view = |number| boards.suite_run(&actor, &id, Some(number));
    Ok(match start {
        true => Made::Created(view(boards.start_run(&actor, &id, target.as_deref())?)?),
        false => Made::Accepted(view(boards.propose_run(&actor, &id, target.as_deref())?)?),
    })
}

async fn run(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(NumberPath { id, number }): Path<NumberPath>,
    Query(Waited { wait }): Query<Waited>,
) -> Result<Json<RunView>> {
    let number = Some(RunNo(number));
    app.boards.wait_for_jobs(&actor, &id, |job| wait && job.purpose.run() == number).await?;
    Ok(Json(app.boards.suite_run(&actor, &id, number)?))
}

async fn compare(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Query(Between { from, to }): Query<Between>,
) -> Result<Json<RunComparison>> {
    Ok(Json(app.boards.compare_runs(&actor, &id, from, to)?))
}

async fn export(
    State(app): State<App>,
    Caller(actor): Caller,
    Path(BoardPath { id }): Path<BoardPath>,
    Query(Exported { table, run, format }): Query<Exported>,
) -> Result<Download> {
    let (table, format) = (table.unwrap_or(SuiteTable::Replies), format.unwrap_or(Format::Csv));
    Ok(Download(app.boards.export_suite(&actor, &id, table, run, format)?))
}
