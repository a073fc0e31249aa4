//! Making, listing and deleting boards.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, put_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::task::block_in_place;

use super::App;
use super::extract::{BoardPath, Caller, Made, Path, Query};
use super::form::{Form, JsonOrForm};
use super::jury::KnownText;
use super::paging::Paging;
use super::problem::Result;
use crate::boards::{
    self, BoardSummary, Boards, Error, JurySetup, NewBoard, Overview, Precedent, RubricSource,
    Start, read_knowledge,
};
use crate::domain::{
    Action, Actor, ActorId, BoardId, Brief, Cap, Method, Objective, Role, Scale, checks_claims,
};
use crate::files::{self, ColumnChoice, Intake, Table, Upload};

/// JSON objects, kept as typed so that a long numeric id loses no digit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Rows(
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")] Vec<Box<RawValue>>,
);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = example())]
struct CreateBoard {
    /// What the records are scored for. It is needed, as is `scale`, unless `like` gives it. A jury's preset has the scale `fail,pass`.
    task: Option<String>,
    scale: Option<Scale>,
    /// A board whose task, scale, criteria and conditions this one starts from.
    like: Option<BoardId>,
    /// A rubric's text or an exported bundle, which may stand for the task and the scale. The board's first plan locks it.
    rubric: Option<RubricSource>,
    name: Option<String>,
    /// Each has `id`, `text` and any other columns.
    #[serde(default)]
    records: Rows,
    /// Verdicts already made. Each has `a`, `b`, `verdict` (`a`, `b` or `tie`) and perhaps `weight`.
    #[serde(default)]
    comparisons: Rows,
    /// Ratings already made. Each has `id`, `judge` and `score`.
    #[serde(default)]
    ratings: Rows,
    /// People's labels. Each has `id`, `score` and perhaps `who`.
    #[serde(default)]
    labels: Rows,
    id_column: Option<String>,
    /// The columns that the model reads.
    #[serde(default)]
    columns: Vec<String>,
    label_column: Option<String>,
    group_column: Option<String>,
    context_column: Option<String>,
    method: Option<Method>,
    objective: Option<Objective>,
    /// For the jury method, whose `task` may name a preset: `accuracy`, `empathy` or `verbosity`.
    #[serde(default)]
    jury: JurySetup,
    /// The documents that a jury checks accuracy against.
    #[serde(default)]
    knowledge: Vec<KnownText>,
    /// Comparisons for each record.
    effort: Option<u8>,
    /// What the board may spend each day on arrivals, without a yes.
    daily_budget: Option<Cap>,
    /// Call no model, and use only the evidence given.
    #[serde(default)]
    offline: bool,
    /// Actions that will be proposed once it is scored. Any that could never apply is refused now, before anything is spent.
    #[serde(default)]
    planned_actions: Vec<Action>,
    /// Say yes to the rubric and to every estimate now.
    #[serde(default)]
    start: bool,
}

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

async fn create(
    State(app): State<App>,
    Caller(actor): Caller,
    body: JsonOrForm<CreateBoard>,
) -> Result<Made<Overview>> {
    let (new, CreateBoard { rubric, start, .. }) = block_in_place(|| match body {
        JsonOrForm::Json(request) => from_json(request, &app.boards, &actor),
        JsonOrForm::Form(form) => from_form(form, &app.boards, &actor),
    })?;
    if start && !new.offline && actor.role < Role::Approve {
        return Err(Error::Forbidden(Role::Approve).into());
    }
    let id = match rubric {
        None => app.boards.create(&actor, new)?,
        Some(source) => {
            let (id, plan) = app.boards.create_with_rubric(&actor, new, source).await?;
            start.then(|| app.boards.approve(&actor, &id, plan)).transpose()?;
            id
        }
    };
    let overview = app.boards.overview(&actor, &id)?;
    match overview.jobs.first() {
        None if overview.version.is_none() => Ok(Made::Accepted(overview)),
        None => Ok(Made::Created(overview)),
        Some(_) if !start => Ok(Made::Accepted(overview)),
        Some(waiting) => {
            app.boards.start_job(&actor, &id, waiting.job.number, Start::UNATTENDED)?;
            Ok(Made::Created(app.boards.overview(&actor, &id)?))
        }
    }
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

fn example() -> serde_json::Value {
    serde_json::json!({
        "task": "How urgent is this ticket?",
        "scale": {"min": 1, "max": 4},
        "records": [
            {"id": "1", "text": "The site is down"},
            {"id": "2", "text": "A typo on the home page"},
        ],
        "comparisons": [{"a": "1", "b": "2", "verdict": "a"}],
        "offline": true,
    })
}

fn from_json(
    mut request: CreateBoard,
    boards: &Boards,
    actor: &Actor,
) -> boards::Result<(NewBoard, CreateBoard)> {
    request.rubric = request.rubric.map(RubricSource::checked).transpose()?;
    let read =
        |choice: &_| Ok(files::records_from(request.records.table("records")?, choice, None)?);
    let documents: Vec<_> = request.knowledge.iter().map(KnownText::upload).collect();
    let mut new = request.board(boards, actor, read, "records", &documents)?;
    new.import(
        request.comparisons.given("comparisons")?,
        request.ratings.given("ratings")?,
        request.labels.given("labels")?,
    )?;
    Ok((new, request))
}

fn from_form(
    mut form: Form,
    boards: &Boards,
    actor: &Actor,
) -> boards::Result<(NewBoard, CreateBoard)> {
    let (uploads, documents) = (form.take("file"), form.take("knowledge"));
    let [contexts, comparisons, ratings, labels] =
        ["contexts", "comparisons", "ratings", "labels"].map(|name| form.take(name).pop());
    let rubric = form.take("rubric").last().map(RubricSource::read).transpose()?;
    let request = CreateBoard { rubric, ..form.parse()? };
    let read = |choice: &_| Ok(files::read_uploads(&uploads, choice, contexts.as_ref())?);
    let mut new = request.board(boards, actor, read, &files::name_of(&uploads), &documents)?;
    new.import_files(comparisons.as_ref(), ratings.as_ref(), labels.as_ref())?;
    Ok((new, request))
}

impl CreateBoard {
    fn column_choice(&self, brief: &Brief) -> ColumnChoice {
        ColumnChoice {
            id: self.id_column.clone(),
            read: self.columns.clone(),
            label: self.label_column.clone(),
            group: self.group_column.clone(),
            context: self.context_column.clone(),
            citations: checks_claims(brief.method, &brief.task),
        }
    }

    fn board(
        &self,
        boards: &Boards,
        actor: &Actor,
        read: impl FnOnce(&ColumnChoice) -> boards::Result<Intake>,
        unnamed: &str,
        documents: &[Upload],
    ) -> boards::Result<NewBoard> {
        let like = self.like.as_ref().map(|id| boards.precedent(actor, id)).transpose()?;
        let brief = Precedent::brief(
            like.as_ref(),
            self.rubric.as_ref(),
            self.method,
            self.task.clone(),
            self.scale.clone(),
        );
        let brief = brief.ok_or_else(|| {
            if self.rubric.is_some() {
                return Error::Invalid(
                    "the rubric does not make its scale plain. Give one, such as 1-5".to_owned(),
                );
            }
            Error::Invalid("give a `task` and a `scale`, or a board to be `like`".to_owned())
        })?;
        let brief = Brief {
            objective: self.objective.unwrap_or(brief.objective),
            effort: self.effort.or(brief.effort),
            ..brief
        };
        let intake = read(&self.column_choice(&brief))?;
        let mut new = NewBoard::new(self.name.as_deref().unwrap_or(unnamed), brief, intake)?;
        like.map(|like| new.inherit(like)).transpose()?;
        new.knowledge = read_knowledge(documents)?;
        boards.set_up_jury(actor, &mut new, self.jury.clone(), self.like.as_ref())?;
        new.check_actions(&self.planned_actions)?;
        Ok(NewBoard { offline: self.offline, daily_budget: self.daily_budget, ..new })
    }
}

impl Rows {
    pub fn table(&self, name: &str) -> boards::Result<Table> {
        Ok(Table::from_json(name, &self.0)?)
    }

    fn given(&self, name: &str) -> boards::Result<Option<Table>> {
        (!self.0.is_empty()).then(|| self.table(name)).transpose()
    }
}
