//! Making a board, from JSON or from a form with files.

use axum::extract::State;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::App;
use super::extract::{Caller, Made};
use super::form::{Form, JsonOrForm, Rows, TextDocument};
use super::problem::Result;
use crate::boards::{
    self, Boards, Error, JurySetup, NewBoard, Outline, Overview, RubricSource, read_knowledge,
};
use crate::domain::{Action, Actor, BoardId, Cap, Method, Objective, Scale};
use crate::files::{self, ColumnChoice, Intake, Upload};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = example())]
pub struct CreateBoard {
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
    knowledge: Vec<TextDocument>,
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

pub async fn create(
    State(app): State<App>,
    Caller(actor): Caller,
    body: JsonOrForm<CreateBoard>,
) -> Result<Made<Overview>> {
    let (new, CreateBoard { rubric, start, .. }) = block_in_place(|| match body {
        JsonOrForm::Json(request) => from_json(request, &app.boards, &actor),
        JsonOrForm::Form(form) => from_form(form, &app.boards, &actor),
    })?;
    let id = match rubric {
        rubric if start => app.boards.create_and_start(&actor, new, rubric).await?,
        Some(source) => app.boards.create_with_rubric(&actor, new, source).await?.0,
        None => app.boards.create(&actor, new)?,
    };
    let overview = app.boards.overview(&actor, &id)?;
    let waits = if overview.jobs.is_empty() { overview.version.is_none() } else { !start };
    Ok(if waits { Made::Accepted(overview) } else { Made::Created(overview) })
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
    let documents: Vec<_> = request.knowledge.iter().map(TextDocument::upload).collect();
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
    let (contexts, comparisons) = (form.take_one("contexts")?, form.take_one("comparisons")?);
    let (ratings, labels) = (form.take_one("ratings")?, form.take_one("labels")?);
    let rubric = form.take_one("rubric")?.as_ref().map(RubricSource::read).transpose()?;
    let request = CreateBoard { rubric, ..form.parse()? };
    let read = |choice: &_| Ok(files::read_uploads(&uploads, choice, contexts.as_ref())?);
    let mut new = request.board(boards, actor, read, &files::name_of(&uploads), &documents)?;
    new.import_files(comparisons.as_ref(), ratings.as_ref(), labels.as_ref())?;
    Ok((new, request))
}

impl CreateBoard {
    fn board(
        &self,
        boards: &Boards,
        actor: &Actor,
        read: impl FnOnce(&ColumnChoice) -> boards::Result<Intake>,
        unnamed: &str,
        documents: &[Upload],
    ) -> boards::Result<NewBoard> {
        let outline = Outline {
            name: self.name.as_deref().unwrap_or(unnamed).to_owned(),
            task: self.task.clone(),
            scale: self.scale.clone(),
            like: self.like.clone(),
            rubric: self.rubric.as_ref(),
            method: self.method,
            objective: self.objective,
            effort: self.effort,
            columns: ColumnChoice {
                id: self.id_column.clone(),
                read: self.columns.clone(),
                label: self.label_column.clone(),
                group: self.group_column.clone(),
                context: self.context_column.clone(),
                ..ColumnChoice::default()
            },
            jury: self.jury.clone(),
            knowledge: read_knowledge(documents)?,
            daily_budget: self.daily_budget,
        };
        let lacking = match self.rubric {
            Some(_) => "the rubric does not make its scale plain. Give one, such as 1-5",
            None => "give a `task` and a `scale`, or a board to be `like`",
        };
        let new =
            boards.fill_in(actor, outline, read)?.ok_or(Error::Invalid(lacking.to_owned()))?;
        new.check_actions(&self.planned_actions)?;
        Ok(NewBoard { offline: self.offline, ..new })
    }
}
