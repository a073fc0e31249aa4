//! `weighin boards`, `export` and `erase`.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use reqwest::{Method, Response, header};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Config;
use super::client::{self, Client};
use super::score::Standing;
use super::terminal::{self, note};
use crate::agent::Attachment;
use crate::api::NOTE_HEADER;
use crate::domain::{BoardId, VersionNo};
use crate::files::Format;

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
pub struct Destination {
    /// The file to write: .csv, .tsv, .xlsx, .json, .jsonl or a board's .html [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// What to print on standard output: one of those, or a board's rubric
    #[arg(long, default_value = "csv", conflicts_with = "out")]
    format: Format,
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

pub struct Download {
    pub name: String,
    bytes: Vec<u8>,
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
    let id = options.board.map(BoardId::from).or(latest(&client).await?);
    let id = id.context("there are no boards yet")?;
    options.to.write(&Download::of_scores(&client, id, options.to.format()?).await?)
}

impl Destination {
    pub fn format(&self) -> anyhow::Result<Format> {
        self.out.as_deref().map_or(Ok(self.format), writable_format)
    }

    pub fn write(&self, file: &Download) -> anyhow::Result<()> {
        match &self.out {
            Some(path) => file.save(path),
            None => terminal::say_bytes(&file.bytes),
        }
    }
}

pub async fn erase(config: &Config, options: Erase) -> anyhow::Result<()> {
    let (client, path) = (Client::connect(config)?, client::path(&[&"boards", &options.board]));
    let Standing { id, name, .. } = client.get(&path).await?;
    let records = options.records.join(", ");
    let question = match records.as_str() {
        "" => format!("Erase {name}, with its records, evidence and history?"),
        records => format!("Erase {records} from {name}, with the evidence and labels?"),
    };
    if !options.yes && !terminal::confirmed(question)? {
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

pub async fn latest(client: &Client) -> anyhow::Result<Option<BoardId>> {
    let page: Value = client.get("/v1/boards?limit=1").await?;
    Ok(page["boards"][0]["id"].as_str().map(BoardId::from))
}

impl Download {
    pub async fn of_scores(
        client: &Client,
        board: BoardId,
        format: Format,
    ) -> anyhow::Result<Self> {
        let path = client::path(&[&"boards", &board, &"export"]);
        let request = client.request(Method::GET, &path).query(&[("format", format)]);
        Self::read(client.send(request).await?).await
    }

    pub async fn of(client: &Client, attachment: &Attachment) -> anyhow::Result<Self> {
        Self::read(
            client.send(client.request(Method::POST, "/v1/attachments").json(attachment)).await?,
        )
        .await
    }

    /// Shows the notes that came with the file.
    pub async fn read(response: Response) -> anyhow::Result<Self> {
        let notes = response.headers().get_all(NOTE_HEADER).iter();
        notes.map(|text| String::from_utf8_lossy(text.as_bytes())).for_each(note);
        let disposition = response.headers().get(header::CONTENT_DISPOSITION);
        let name = disposition.and_then(|value| value.to_str().ok()?.split('"').nth(1));
        let name = name.context("the reply is not a file")?.to_owned();
        Ok(Self { name, bytes: response.bytes().await?.into() })
    }

    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        std::fs::write(path, &self.bytes)
            .with_context(|| format!("cannot write {}", path.display()))?;
        note(format_args!("Wrote {}.", path.display()));
        Ok(())
    }
}

/// Checked before anything is spent.
pub fn writable_format(path: &Path) -> anyhow::Result<Format> {
    if let Some(folder) =
        path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())
    {
        bail!("cannot write {}: there is no folder {}", path.display(), folder.display());
    } else if path.is_dir() {
        bail!("cannot write {}: it is a folder", path.display());
    }
    Ok(Format::of_path(path)?)
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned(TimeZone::system()).strftime("%F %R").to_string()
}
