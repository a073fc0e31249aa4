//! `weighin boards`, `export` and `erase`.

use anyhow::{Context, bail};
use clap::Args;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Config;
use super::client::{self, Client};
use super::download::{Destination, Download};
use super::jobs::Standing;
use super::terminal::{self, local_time, note};
use crate::domain::{BoardId, VersionNo};

pub const EXPORT_EXAMPLES: &str = "\
Examples:
  weighin export --out scored.xlsx
  weighin export k3x9q2m7d4fh --out board.html
  weighin export k3x9q2m7d4fh --format rubric > rubric.json";

pub const ERASE_EXAMPLES: &str = "\
Examples:
  weighin erase k3x9q2m7d4fh --records 12,40
  weighin erase k3x9q2m7d4fh --yes";

#[derive(Args)]
pub struct List {
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Export {
    /// The board's id [default: the latest board]
    board: Option<String>,
    #[command(flatten)]
    to: Destination,
}

#[derive(Args)]
pub struct Erase {
    /// The board's id
    board: String,
    /// Erase only these records
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    records: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

#[derive(Deserialize)]
struct Listed {
    id: BoardId,
    name: String,
    created: Timestamp,
    status: String,
    version: Option<VersionNo>,
}

pub async fn list(config: &Config, options: List) -> anyhow::Result<()> {
    let boards: Vec<Value> = Client::connect(config)?.all("/v1/boards", "boards").await?;
    if options.json {
        return terminal::say_json(&json!({"boards": boards}));
    } else if boards.is_empty() {
        note("There are no boards yet. To make one: weighin chat FILE");
        return Ok(());
    }
    let row = |Listed { id, name, created, status, version }| {
        let version = version.map_or_else(String::new, |version| format!("v{version}"));
        [id.to_string(), status, version, local_time(created), name]
    };
    let boards: Vec<Listed> = serde_json::from_value(boards.into())?;
    terminal::say_table(
        ["BOARD", "STATUS", "VERSION", "MADE", "NAME"],
        boards.into_iter().map(row),
    );
    Ok(())
}

pub async fn export(config: &Config, options: Export) -> anyhow::Result<()> {
    let client = Client::connect(config)?;
    let id = named_or_latest(&client, options.board).await?;
    options.to.write(&Download::of_scores(&client, id, options.to.format()?).await?)
}

pub async fn erase(config: &Config, options: Erase) -> anyhow::Result<()> {
    let (client, path) = (Client::connect(config)?, client::path(&[&"boards", &options.board]));
    let Standing { id, name, .. } = client.get(&path).await?;
    let records = options.records.join(", ");
    let question = match records.as_str() {
        "" => format!("Erase {name}, with its records, evidence and history?"),
        records => format!("Erase {records} from {name}, with the evidence and labels?"),
    };
    if !terminal::confirmed(options.yes, question)? {
        bail!("nothing was erased. Pass --yes to erase it");
    }
    if records.is_empty() {
        client.delete(&path).await?;
        note(format_args!("Erased board {id}, {name}."));
    } else {
        client.post::<Value>(&format!("{path}/erase"), json!({"records": options.records})).await?;
        note(format_args!("Erased {records} from {name}."));
    }
    Ok(())
}

pub async fn named_or_latest(client: &Client, named: Option<String>) -> anyhow::Result<BoardId> {
    match named {
        Some(id) => Ok(id.into()),
        None => latest(client).await?.context("there are no boards yet"),
    }
}

pub async fn latest(client: &Client) -> anyhow::Result<Option<BoardId>> {
    let page: Value = client.get("/v1/boards?limit=1").await?;
    Ok(page["boards"][0]["id"].as_str().map(BoardId::from))
}
