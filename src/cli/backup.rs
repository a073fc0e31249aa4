//! `weighin backup` and `restore`.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use reqwest::Method;
use tempfile::NamedTempFile;
use zip::ZipArchive;

use super::Config;
use super::client::Client;
use super::terminal::note;
use crate::boards::Boards;

pub const EXAMPLES: &str = "\
Examples:
  weighin backup boards.zip
  weighin restore boards.zip --data-dir restored";

#[derive(Args)]
pub struct Options {
    /// The backup, a ZIP file
    file: PathBuf,
}

pub async fn save(config: &Config, Options { file }: Options) -> anyhow::Result<()> {
    // A mistyped folder, or another user's, would replace a good backup with an empty one.
    let folder = config.data_dir.display();
    ensure!(
        config.data_dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()),
        "there is nothing to back up in {folder}. Name the data folder with --data-dir"
    );
    ensure!(
        may_replace(&file),
        "{} is not a backup, and was left as it is. Name another file to write",
        file.display()
    );
    let client = Client::connect(config)?;
    let backup = client.send(client.request(Method::GET, "/v1/backup")).await?.bytes().await?;
    replace(&file, &backup).with_context(|| format!("cannot write {}", file.display()))?;
    note(format_args!("Wrote {}, from {folder}.", file.display()));
    Ok(())
}

pub fn restore(config: &Config, Options { file }: Options) -> anyhow::Result<()> {
    let backup = File::open(&file).with_context(|| format!("cannot read {}", file.display()))?;
    Boards::restore(&config.data_dir, BufReader::new(backup))?;
    note(format_args!("Restored {} into {}.", file.display(), config.data_dir.display()));
    Ok(())
}

/// Whether nothing is there, or an empty file, or an earlier backup.
fn may_replace(path: &Path) -> bool {
    let is_backup =
        |file| ZipArchive::new(file).is_ok_and(|zip| zip.index_for_name("format").is_some());
    !path.metadata().is_ok_and(|file| file.len() > 0) || File::open(path).is_ok_and(is_backup)
}

/// The file is private to its user, and an earlier backup stays until this one is whole.
fn replace(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
