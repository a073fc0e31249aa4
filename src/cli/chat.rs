//! `weighin chat`: the conversation in a terminal.

use std::path::{Path, PathBuf};

use clap::Args;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use tokio::task::block_in_place;

use super::Config;
use super::board_options::BoardOptions;
use super::terminal::{self, note, say};
use crate::agent::{Agent, Message, Reply};
use crate::domain::{Actor, BoardId, PlaceId, Scale};
use crate::files::Upload;

pub const EXAMPLES: &str = "\
Examples:
  weighin chat tickets.csv
  weighin chat tickets.csv --task \"How urgent is this ticket?\" --scale 1-4 --yes
  weighin chat              reopens the latest board";

const TERMINAL_HELP: &str =
    "Here\n  new FILE [what to score]     add FILE     labels FILE     quit";

#[derive(Args)]
pub struct Options {
    /// A file to score. Without one, the latest board is reopened
    file: Option<PathBuf>,
    /// Reopen this board
    #[arg(long = "board", value_name = "ID", conflicts_with = "file")]
    reopen: Option<String>,
    /// What the records are scored for. It is asked for if left out
    #[arg(long, value_name = "TEXT", requires_all = ["file", "scale"])]
    task: Option<String>,
    /// Such as 1-5, "1-5 by 0.5", A-F or fail,pass
    #[arg(long, allow_hyphen_values = true, requires = "task")]
    scale: Option<Scale>,
    #[command(flatten)]
    board: BoardOptions,
    /// Say yes to the first estimate
    #[arg(long, short, requires = "task")]
    yes: bool,
}

struct Terminal {
    agent: Agent,
    actor: Actor,
    place: PlaceId,
}

pub async fn run(config: &Config, options: Options) -> anyhow::Result<()> {
    let described = options.file.as_ref().zip(options.task.as_ref().zip(options.scale.as_ref()));
    let new =
        described.map(|(file, (task, scale))| options.board.read(file, task, scale)).transpose()?;
    let (boards, actor) = (config.open_boards()?, Actor::operator());
    let mut terminal = Terminal {
        agent: Agent::new(boards.clone()),
        actor: actor.clone(),
        place: "terminal".into(),
    };
    terminal.agent.leave(&actor, &terminal.place).await?;
    match (new, &options.file) {
        (Some(new), _) => {
            terminal.open(&boards.create(&actor, new)?).await?;
            if options.yes && !options.board.offline {
                terminal.send("start", Vec::new()).await?;
            }
        }
        (None, Some(file)) => {
            let uploads = uploads_at(file)?;
            crate::files::read_uploads(&uploads, &Default::default(), None)?;
            terminal.send("", uploads).await?;
        }
        (None, None) => match options.reopen.map(BoardId::from).or(boards
            .list(&actor)?
            .into_iter()
            .next()
            .map(|board| board.id))
        {
            Some(id) => {
                boards.resume_jobs_of(&actor, &id)?;
                note(format_args!("Board {id}, {}.", boards.overview(&actor, &id)?.name));
                terminal.open(&id).await?;
            }
            None => note("There are no boards yet. Say \"new FILE\" to score a file."),
        },
    }
    terminal.converse().await
}

impl Terminal {
    async fn converse(&mut self) -> anyhow::Result<()> {
        note("Say what you would change, or \"help\".");
        let mut editor = DefaultEditor::new()?;
        loop {
            let line = match block_in_place(|| editor.readline("> ")) {
                Err(ReadlineError::Eof | ReadlineError::Interrupted) => return Ok(()),
                line => line?,
            };
            editor.add_history_entry(&line)?;
            let handled = match line.trim() {
                "" => self.follow().await,
                "quit" | "exit" => return Ok(()),
                line => self.handle(line).await,
            };
            if let Err(error) = handled {
                note(format_args!("{error:#}"));
            }
        }
    }

    async fn handle(&mut self, line: &str) -> anyhow::Result<()> {
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        // The path may hold spaces, so it is the longest start of the line that exists.
        let ends = rest.match_indices(' ').map(|(at, _)| at).chain([rest.len()]).rev();
        let file = ends
            .map(|end| (Path::new(rest[..end].trim_matches(['"', '\''])), &rest[end..]))
            .find(|(path, _)| path.exists());
        match (verb, file) {
            ("new", Some((path, sentence))) => {
                let uploads = uploads_at(path)?;
                self.agent.leave(&self.actor, &self.place).await?;
                self.send(sentence, uploads).await
            }
            ("add" | "labels", Some((path, ""))) => self.send(verb, uploads_at(path)?).await,
            ("help", _) if rest.is_empty() => {
                self.send(line, Vec::new()).await.map(|()| say(TERMINAL_HELP))
            }
            _ => self.send(line, Vec::new()).await,
        }
    }

    async fn open(&self, id: &BoardId) -> anyhow::Result<()> {
        self.show(self.agent.introduce(&self.actor, &self.place, id).await?)?;
        self.follow().await
    }

    async fn send(&self, text: &str, uploads: Vec<Upload>) -> anyhow::Result<()> {
        let message =
            Message { uploads, ..Message::new(self.actor.clone(), self.place.clone(), text) };
        self.show(terminal::with_progress(self.agent.boards(), self.agent.hear(message)).await?)?;
        self.follow().await
    }

    /// Watches any running job to its end, and shows what came of it.
    async fn follow(&self) -> anyhow::Result<()> {
        let boards = self.agent.boards();
        if let Some(id) = self.agent.board_at(&self.place)? {
            terminal::with_progress(boards, boards.wait_until_idle(&self.actor, &id)).await?;
        }
        self.show(self.agent.news(&self.actor, &self.place).await?)
    }

    fn show(&self, replies: Vec<Reply>) -> anyhow::Result<()> {
        for reply in replies {
            say(terminal::rendered(&reply));
            if let Some(attachment) = reply.export {
                let file = attachment.fetch(self.agent.boards(), &Actor::operator())?;
                let path = unused_name(&file.name);
                super::score::save(&file, &path)?;
            }
        }
        Ok(())
    }
}

fn uploads_at(path: &Path) -> anyhow::Result<Vec<Upload>> {
    Ok(if path.is_dir() { Upload::from_folder(path)? } else { vec![Upload::from_path(path)?] })
}

/// An export never overwrites a file.
fn unused_name(name: &str) -> PathBuf {
    let numbered = (2..u32::MAX).map(|number| name.replacen('.', &format!("-{number}."), 1));
    let mut names = [name.to_owned()].into_iter().chain(numbered).map(PathBuf::from);
    names.find(|name| !name.exists()).unwrap_or_default()
}
