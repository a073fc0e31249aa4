//! `weighin score`: a file in, scores out.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Config;
use super::board_options::BoardOptions;
use super::client::Client;
use super::download::{Download, writable_format};
use super::interrupt::Interrupt;
use super::jobs::{self, Standing};
use super::terminal::{self, note, say};
use crate::api::Summary;
use crate::domain::{Action, BoardId, Purpose, RecordId, Score};
use crate::files::{self, Upload};

pub const EXAMPLES: &str = "\
Examples:
  weighin score tickets.csv --task \"How urgent is this ticket?\" --scale 1-4 --out scored.xlsx
  weighin score essays/ --rubric rubric.md --out marked.xlsx
  weighin score reviews.csv --task Sentiment --scale 1-5 --comparisons pairs.csv --offline --json
  weighin score spring.zip --like k3x9q2m7d4fh --try 20";

const SCORES_PER_PAGE: u32 = 100_000;

#[derive(Args)]
pub struct Options {
    /// A table (CSV, TSV, XLSX, JSON, JSON Lines), or a ZIP or folder of documents
    file: PathBuf,
    #[command(flatten)]
    board: BoardOptions,
    /// A JSON array of actions, applied as one approved plan
    #[arg(long, value_name = "FILE")]
    actions: Option<PathBuf>,
    /// Score only this many records, and stop. Their evidence counts towards the rest
    #[arg(long = "try", value_name = "N", conflicts_with = "actions")]
    trial: Option<u32>,
    /// Say yes to the rubric and the estimate
    #[arg(long, short)]
    yes: bool,
    /// Write the records with their scores: .csv, .tsv, .xlsx, .json, .jsonl or .html
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Output<'a> {
    board: &'a BoardId,
    version: &'a Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    rubric: &'a Value,
    scores: Vec<IdAndScore>,
    criteria: Vec<Value>,
    rules: Vec<Value>,
    solver: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    judges: Option<&'a Vec<Value>>,
    models: &'a Value,
    trust: &'a Value,
    agreement: &'a Value,
}

#[derive(Serialize, Deserialize)]
struct IdAndScore {
    id: RecordId,
    score: Option<Score>,
}

#[derive(Deserialize)]
struct Plan {
    id: String,
    notes: Vec<String>,
}

struct Run {
    client: Client,
    id: BoardId,
    /// The board's path in the API.
    board: String,
    yes: bool,
    trial: Option<u32>,
}

pub async fn run(config: &Config, options: Options) -> anyhow::Result<()> {
    let form = options.board.form(Some(&options.file))?;
    let read = |path| files::read_actions(&Upload::from_path(path)?);
    let actions = options.actions.as_deref().map(read).transpose()?.unwrap_or_default();
    let format = options.out.as_deref().map(writable_format).transpose()?;
    options.spare_inputs()?;

    let client = Client::connect(config)?;
    let form = form.text("planned_actions", serde_json::to_string(&actions)?);
    let made: Standing =
        terminal::with_progress(&client, None, client.upload("/v1/boards", form)).await?;
    note(&made.intake);
    let interrupt = Interrupt::watch(&client, &made.id);
    if options.board.rubric.is_some() {
        super::rubric::lock(&client, &made.id, options.yes).await?;
    }
    let run = Run {
        client,
        board: format!("/v1/boards/{}", made.id),
        id: made.id,
        yes: options.yes,
        trial: options.trial,
    };
    let scored = run.score(actions).await;
    interrupt.give_way().await;
    if let Err(error) = scored {
        // A board is worth keeping only for the answers that were paid for.
        let standing = run.client.get::<Standing>(&run.board).await;
        if standing.is_ok_and(|board| board.spent.output_tokens == 0) {
            run.client.delete(&run.board).await?;
        }
        return Err(error);
    }
    if let Some((path, format)) = options.out.as_ref().zip(format) {
        Download::of_scores(&run.client, run.id.clone(), format).await?.save(path)?;
    }
    if options.json { run.print_json().await } else { run.print_text(format.is_none()).await }
}

impl Options {
    /// An export holds one table, so it would lose a workbook's other sheets, or a file of labels.
    fn spare_inputs(&self) -> anyhow::Result<()> {
        let Some(out) = self.out.as_deref().and_then(|out| out.canonicalize().ok()) else {
            return Ok(());
        };
        let inputs = self.board.files(Some(&self.file)).map(|(_, path)| path);
        let mut inputs = inputs.chain(self.actions.as_deref());
        match inputs.find(|input| input.canonicalize().is_ok_and(|input| input == out)) {
            Some(input) => {
                bail!("--out would overwrite {}. Name another file", input.display())
            }
            None => Ok(()),
        }
    }
}

impl Run {
    async fn score(&self, actions: Vec<Action>) -> anyhow::Result<()> {
        let Self { client, board, .. } = self;
        self.run_jobs().await?;
        if !actions.is_empty() {
            let plan: Plan =
                client.post(&format!("{board}/plans"), json!({"actions": actions})).await?;
            let plan = format!("/v1/plans/{}", plan.id);
            self.run_jobs().await?;
            client.get::<Plan>(&plan).await?.notes.iter().for_each(note);
            client.post::<Value>(&format!("{plan}/approve"), json!({})).await?;
        }
        Ok(())
    }

    async fn run_jobs(&self) -> anyhow::Result<()> {
        let Self { client, id, yes, .. } = self;
        let (mut standing, mut trial) = (jobs::wait(client, id).await?, self.trial);
        while let Some(job) = standing.jobs.last() {
            jobs::check(job, "scoring")?;
            let tried = self.trial.is_some() && trial.is_none();
            if tried && job.purpose == Purpose::Score {
                note(format_args!(
                    "That was a trial. To score the rest: weighin chat --board {id}"
                ));
                break;
            }
            self.summary().await?.estimates.iter().take(1).for_each(note);
            jobs::accept_estimate(*yes, standing.spent.calls > 0)?;
            let start = json!({"trial": trial.take(), "all_stages": yes});
            standing = jobs::run(client, id, job.number, start).await?;
        }
        Ok(())
    }

    async fn print_json(&self) -> anyhow::Result<()> {
        let Self { client, board, id, .. } = self;
        self.summary().await?.cautions.iter().for_each(note);
        let overview: Value = client.get(board).await?;
        terminal::say_json(&Output {
            board: id,
            version: &overview["version"],
            rubric: &overview["rubric"],
            scores: client
                .all(&format!("{board}/scores?limit={SCORES_PER_PAGE}"), "scores")
                .await?,
            criteria: client.all(&format!("{board}/criteria"), "criteria").await?,
            rules: client.all(&format!("{board}/rules"), "rules").await?,
            solver: &overview["solver"],
            judges: overview["judges"].as_array().filter(|judges| !judges.is_empty()),
            models: &overview["models"],
            trust: &overview["trust"],
            agreement: &overview["agreement"],
        })
    }

    async fn print_text(&self, with_records: bool) -> anyhow::Result<()> {
        let summary = self.summary().await?;
        summary.result.iter().map(terminal::rendered).for_each(say);
        summary.records.iter().filter(|_| with_records).for_each(say);
        let path = format!("{}/summary?wait=true", self.board);
        let described: Summary =
            terminal::with_progress(&self.client, Some(&self.id), self.client.get(&path)).await?;
        described.descriptions.iter().for_each(say);
        note(format_args!("To steer or export these scores: weighin chat --board {}", self.id));
        Ok(())
    }

    async fn summary(&self) -> anyhow::Result<Summary> {
        self.client.get(&format!("{}/summary", self.board)).await
    }
}
