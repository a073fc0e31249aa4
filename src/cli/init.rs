//! `weighin init`, `samples` and `completions`: files that come with the program, written out.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use include_dir::{Dir, DirEntry, include_dir};

use super::Config;
use super::terminal::say;

const CONFIGURATION: &str = include_str!("../../config/weighin.toml");
static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples");

pub const INIT_EXAMPLES: &str = "\
Examples:
  weighin init                                  where weighin looks by default
  weighin init --config /etc/weighin/config.toml";

pub const SAMPLES_EXAMPLES: &str = "\
Examples:
  weighin samples
  weighin chat examples/tickets.csv";

pub const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(weighin completions bash)
  weighin completions fish > ~/.config/fish/completions/weighin.fish";

#[derive(Args)]
pub struct Samples {
    /// A new or empty folder
    #[arg(default_value = "examples")]
    folder: PathBuf,
}

pub fn configuration(path: Option<PathBuf>) -> anyhow::Result<()> {
    let path = path.or_else(Config::usual_path).context("say where, with --config FILE")?;
    write_new(&path, CONFIGURATION.as_bytes())?;
    say(format_args!("Wrote {}. Every key in it is optional.", path.display()));
    Ok(())
}

pub fn samples(Samples { folder }: Samples) -> anyhow::Result<()> {
    let shown = folder.display();
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        bail!("{shown} already holds files. Name another folder: weighin samples FOLDER");
    }
    write_all(&SAMPLES, &folder)?;
    say(format_args!(
        "Wrote the samples to {shown}. Its README.md describes them. Try:\n  \
         weighin chat {shown}/tickets.csv --task \"How urgent is this ticket?\" --scale 1-4"
    ));
    Ok(())
}

pub fn completions(shell: clap_complete::Shell, mut command: clap::Command) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "weighin", &mut script);
    say(String::from_utf8(script)?);
    Ok(())
}

fn write_all(samples: &Dir, folder: &Path) -> anyhow::Result<()> {
    samples.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(inner) => write_all(inner, folder),
        DirEntry::File(file) => write_new(&folder.join(file.path()), file.contents()),
    })
}

fn write_new(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let cannot = || format!("cannot write {}", path.display());
    path.parent().map_or(Ok(()), fs::create_dir_all).with_context(cannot)?;
    match File::create_new(path).and_then(|mut file| file.write_all(contents)) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} already exists, and was left as it is", path.display())
        }
        written => written.with_context(cannot),
    }
}
