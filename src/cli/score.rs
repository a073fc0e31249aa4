//! `weighin score`: a file in, scores out.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use serde::Serialize;

use super::Config;
use super::board_options::BoardOptions;
use super::terminal::{self, note, say};
use crate::agent::wording;
use crate::boards::{Agreement, Boards, CriterionView, ExportFile, RuleView, ScoresQuery, Start};
use crate::domain::{
    Action, Actor, BoardId, JobState, JudgeStanding, RecordId, Scale, Score, SolverReport, Trust,
    VersionNo,
};
use crate::files::{self, Format, Upload};

pub const EXAMPLES: &str = "\
Examples:
  weighin score tickets.csv --task \"How urgent is this ticket?\" --scale 1-4 --out scored.xlsx
  weighin score reviews.csv --task Sentiment --scale 1-5 --comparisons pairs.csv --offline --json";

const RECORDS_PRINTED: u32 = 40;

#[derive(Args)]
pub struct Options {
    /// A table (CSV, TSV, XLSX, JSON, JSON Lines), or a ZIP or folder of documents
    file: PathBuf,
    /// What the records are scored for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: String,
    /// Such as 1-5, "1-5 by 0.5", A-F or fail,pass
    #[arg(long, allow_hyphen_values = true)]
    scale: Scale,
    #[command(flatten)]
    board: BoardOptions,
    /// A JSON array of actions, applied as one approved plan
    #[arg(long, value_name = "FILE")]
    actions: Option<PathBuf>,
    /// Say yes to the estimate
    #[arg(long, short)]
    yes: bool,
    /// Write the records with their scores: .csv, .tsv, .xlsx, .json or .jsonl
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Output {
    board: BoardId,
    version: VersionNo,
    scores: Vec<IdAndScore>,
    criteria: Vec<CriterionView>,
    rules: Vec<RuleView>,
    solver: Option<SolverReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    judges: Vec<JudgeStanding>,
    models: Vec<String>,
    trust: Trust,
    agreement: Option<Agreement>,
}

#[derive(Serialize)]
struct IdAndScore {
    id: RecordId,
    score: Option<Score>,
}

struct Run {
    boards: Boards,
    actor: Actor,
    id: BoardId,
    yes: bool,
}

pub async fn run(config: &Config, options: Options) -> anyhow::Result<()> {
    let new = options.board.read(&options.file, &options.task, &options.scale)?;
    let actions = options
        .actions
        .as_deref()
        .map(|path| files::read_actions(&Upload::from_path(path)?))
        .transpose()?
        .unwrap_or_default();
    new.check_actions(&actions)?;
    let out = options
        .out
        .as_deref()
        .map(|path| Ok::<_, anyhow::Error>((path, writable_format(path)?)))
        .transpose()?;

    let (boards, actor) = (config.open_boards()?, Actor::operator());
    let id = boards.create(&actor, new)?;
    let run = Run { boards, actor, id, yes: options.yes };
    if let Err(error) = run.score(actions).await {
        // A board is worth keeping only for the answers that were paid for.
        if run.boards.overview(&run.actor, &run.id)?.spent.output_tokens == 0 {
            run.boards.delete(&run.actor, &run.id)?;
        }
        return Err(error);
    }
    if let Some((path, format)) = out {
        save(&run.boards.export(&run.actor, &run.id, format)?, path)?;
    }
    if options.json { run.print_json() } else { run.print_text(out.is_none()).await }
}

pub fn save(file: &ExportFile, path: &Path) -> anyhow::Result<()> {
    std::fs::write(path, &file.bytes)
        .with_context(|| format!("cannot write {}", path.display()))?;
    file.notes.iter().for_each(note);
    note(format_args!("Wrote {}.", path.display()));
    Ok(())
}

impl Run {
    async fn score(&self, actions: Vec<Action>) -> anyhow::Result<()> {
        let Self { boards, actor, id, .. } = self;
        let overview = boards.overview(actor, id)?;
        note(&overview.intake);
        self.run_jobs().await?;
        if !actions.is_empty() {
            let plan = boards.propose(actor, id, actions).await?;
            self.run_jobs().await?;
            boards.plan(actor, id, plan)?.notes.iter().for_each(note);
            boards.approve(actor, id, plan)?;
        }
        Ok(())
    }

    async fn run_jobs(&self) -> anyhow::Result<()> {
        let Self { boards, actor, id, .. } = self;
        loop {
            terminal::with_progress(boards, boards.wait_for_jobs(actor, id, |_| true)).await?;
            let overview = boards.overview(actor, id)?;
            let Some(job) = overview.jobs.first().map(|view| &view.job) else { return Ok(()) };
            match &job.state {
                JobState::Paused { cause } => bail!(
                    "scoring stopped: {cause}. The answers so far are kept, so running this again pays only for the rest"
                ),
                JobState::Running => bail!("scoring stopped, because the store cannot be written"),
                JobState::Waiting => note(wording::estimate(&overview, job)),
            }
            if !self.yes && !confirmed()? {
                bail!("nothing was spent. Pass --yes to accept the estimate");
            }
            boards.start_job(actor, id, job.number, Start::default())?;
        }
    }

    fn print_json(&self) -> anyhow::Result<()> {
        let Self { boards, actor, id, .. } = self;
        let overview = boards.overview(actor, id)?;
        wording::cautions(&overview).iter().for_each(note);
        let page = boards.scores(actor, id, &ScoresQuery::default())?;
        let output = Output {
            board: id.clone(),
            version: page.version,
            scores: page
                .scores
                .into_iter()
                .map(|record| IdAndScore { id: record.id, score: record.score })
                .collect(),
            criteria: boards.criteria(actor, id)?,
            rules: boards.rules(actor, id, None)?,
            solver: overview.solver,
            judges: overview.judges,
            models: overview.models,
            trust: overview.trust,
            agreement: overview.agreement,
        };
        terminal::say_json(&output)
    }

    async fn print_text(&self, with_records: bool) -> anyhow::Result<()> {
        let Self { boards, actor, id, .. } = self;
        let overview = boards.overview(actor, id)?;
        say(terminal::rendered(&wording::result(
            &overview,
            &boards.criteria(actor, id)?,
            &boards.rules(actor, id, None)?,
        )));
        if with_records {
            let query = ScoresQuery { limit: Some(RECORDS_PRINTED), ..ScoresQuery::default() };
            say(wording::records(&boards.scores(actor, id, &query)?, &query).text);
        }
        terminal::with_progress(boards, boards.wait_until_idle(actor, id)).await?;
        let groups = boards.groups(actor, id, overview.version.unwrap_or_default())?;
        if groups.iter().any(|group| group.description.is_some()) {
            say(wording::descriptions(&groups).text);
        }
        note(format_args!("To steer or export these scores: weighin chat --board {id}"));
        Ok(())
    }
}

/// Checked before anything is spent.
fn writable_format(path: &Path) -> anyhow::Result<Format> {
    if let Some(folder) =
        path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())
    {
        bail!("cannot write {}: there is no folder {}", path.display(), folder.display());
    }
    Ok(Format::of_path(path)?)
}

fn confirmed() -> anyhow::Result<bool> {
    note("Start? [y/N]");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
