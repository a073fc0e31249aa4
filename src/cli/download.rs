//! Fetching the files that the API gives, and writing them out.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use reqwest::{Method, Response, header};

use super::client::{self, Client};
use super::terminal::{self, note};
use crate::agent::Attachment;
use crate::api::NOTE_HEADER;
use crate::domain::BoardId;
use crate::files::Format;

#[derive(Args)]
pub struct Destination {
    /// The file to write: .csv, .tsv, .xlsx, .json, .jsonl or a board's .html [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// What to print on standard output: one of those, or a board's rubric
    #[arg(long, default_value = "csv", conflicts_with = "out")]
    format: Format,
}

pub struct Download {
    pub name: String,
    bytes: Vec<u8>,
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
    async fn read(response: Response) -> anyhow::Result<Self> {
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
