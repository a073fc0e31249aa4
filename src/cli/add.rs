//! `weighin add`: more records for a board that exists.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use reqwest::multipart::Form;
use serde::Deserialize;
use serde_json::Value;

use super::Config;
use super::client::{self, Client};
use super::jobs::Standing;
use super::terminal::{self, note};
use crate::domain::{JobState, Purpose, RecordId, Score};

pub const EXAMPLES: &str = "\
Examples:
  weighin add k3x9q2m7d4fh today.csv
  weighin add k3x9q2m7d4fh passages.csv queries.csv --json";

#[derive(Args)]
pub struct Options {
    /// The board's id
    board: String,
    /// A table, perhaps with a table of new groups' contexts; or documents, or a ZIP or folder of them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize)]
struct Added {
    notes: Vec<String>,
    scores: Vec<Placed>,
}

#[derive(Deserialize)]
struct Placed {
    id: RecordId,
    score: Option<Score>,
    rule: Option<u32>,
}

pub async fn run(config: &Config, options: Options) -> anyhow::Result<()> {
    let (client, board) = (Client::connect(config)?, client::path(&[&"boards", &options.board]));
    let attach = |form, file: &PathBuf| client::attach(form, "file", file);
    let form = options.files.iter().try_fold(Form::new(), attach)?;
    let path = format!("{board}/records?wait=true");
    let (id, upload) = (options.board.into(), client.upload(&path, form));
    let reply: Value = terminal::with_progress(&client, Some(&id), upload).await?;
    let Added { notes, scores } = Added::deserialize(&reply)?;
    notes.iter().for_each(note);
    if options.json {
        terminal::say_json(&reply)?;
    } else {
        let row = |Placed { id, score, rule }| {
            let score = score.map_or_else(|| "none".to_owned(), |score| score.to_string());
            [id.to_string(), score, rule.map_or_else(String::new, |rule| rule.to_string())]
        };
        terminal::say_table(["ID", "SCORE", "RULE"], scores.into_iter().map(row));
    }

    let Standing { jobs, .. } = client.get(&board).await?;
    for job in jobs {
        let cause = match job.state {
            JobState::Running => continue,
            _ if job.purpose == Purpose::Audit => continue,
            _ if matches!(job.purpose, Purpose::Plan { .. }) => {
                note(format_args!("A plan is waiting: weighin chat --board {id}"));
                continue;
            }
            JobState::Waiting => "scoring waits for a yes".to_owned(),
            JobState::Paused { cause } => cause,
        };
        bail!("the records are stored, but {cause}. To go on: weighin chat --board {id}");
    }
    Ok(())
}
