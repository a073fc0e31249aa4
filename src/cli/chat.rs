//! `weighin chat`: the conversation in a terminal.

use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::Args;
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use serde::Deserialize;
use serde_json::json;
use tokio::task::block_in_place;

use super::Config;
use super::board_options::BoardOptions;
use super::boards::latest;
use super::client::{self, Client};
use super::download::Download;
use super::jobs::Standing;
use super::terminal::{self, note, say};
use crate::agent::Reply;
use crate::domain::BoardId;
use crate::files::{self, Upload};

pub const EXAMPLES: &str = "\
Examples:
  weighin chat tickets.csv
  weighin chat tickets.csv --task \"How urgent is this ticket?\" --scale 1-4 --yes
  weighin chat --task \"How urgent is this ticket?\" --scale 1-4 --daily-budget 2
  weighin chat              reopens the latest board";

const TERMINAL_HELP: &str = "Here\n  new [FILE [what to score]]     add FILE     labels FILE     \
    rubric FILE     ratings FILE     knowledge FILE     contexts FILE     quit";

#[derive(Args)]
pub struct Options {
    /// A file to score. Without one, --task starts an empty board, and otherwise the latest is reopened
    file: Option<PathBuf>,
    /// Reopen this board
    #[arg(long = "board", value_name = "ID", conflicts_with_all = ["file", "brief"])]
    reopen: Option<String>,
    #[command(flatten)]
    board: BoardOptions,
    /// Say yes to the first estimate
    #[arg(long, short, requires_all = ["brief", "file"])]
    yes: bool,
}

struct Terminal {
    client: Client,
    /// The conversation's path in the API.
    conversation: String,
    board: Option<BoardId>,
}

#[derive(Deserialize)]
struct Said {
    board: Option<BoardId>,
    replies: Vec<Reply>,
}

pub async fn run(config: &Config, options: Options) -> anyhow::Result<()> {
    let client = Client::connect(config)?;
    // A server may have several terminals at once.
    let number = if client.is_alone() { 0 } else { std::process::id() };
    let conversation = format!("/v1/conversations/terminal-{number}");
    let mut terminal = Terminal { client, conversation, board: None };
    terminal.leave().await?;
    terminal.begin(options).await?;
    terminal.converse().await?;
    terminal.leave().await
}

impl Terminal {
    async fn begin(&mut self, options: Options) -> anyhow::Result<()> {
        match (&options.file, options.board.given()) {
            (file, true) => {
                let form = options.board.form(file.as_deref())?;
                let making = self.client.upload("/v1/boards", form);
                let Standing { id, .. } =
                    terminal::with_progress(&self.client, None, making).await?;
                if options.yes && options.board.rubric.is_some() {
                    super::rubric::lock(&self.client, &id, true).await?;
                }
                self.open(id).await?;
                if options.yes && !options.board.offline {
                    self.send("start", None).await?;
                }
            }
            (Some(file), false) => {
                // In a conversation a bad file gets a reply. On the command line it is an error.
                if !file.is_dir() {
                    files::read_records(&Upload::from_path(file)?, &Default::default(), None)?;
                }
                self.send("", Some(file)).await?;
            }
            (None, _) => match options.reopen.map(BoardId::from).or(latest(&self.client).await?) {
                Some(id) => {
                    let board: Standing = self.client.get(&client::path(&[&"boards", &id])).await?;
                    note(format_args!("Board {id}, {}.", board.name));
                    self.open(id).await?;
                }
                None => note("There are no boards yet. Say \"new FILE\" to score a file."),
            },
        }
        Ok(())
    }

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
        let file = ends.map(|end| (path_in(&rest[..end]), &rest[end..])).find(|it| it.0.exists());
        let takes_file = ["new", "add", "rubric", "labels", "ratings", "knowledge", "contexts"];
        let takes_file = takes_file.contains(&verb);
        match (verb, file) {
            ("new", Some((path, sentence))) => {
                self.leave().await?;
                self.send(sentence, Some(&path)).await
            }
            ("new", None) if rest.is_empty() => {
                self.leave().await.map(|()| note("Say \"new FILE\", or describe a queue to start."))
            }
            (_, Some((path, ""))) if takes_file => self.send(verb, Some(&path)).await,
            (_, None) if takes_file && !rest.contains(' ') && is_file_name(rest) => {
                bail!("There is no file {rest}.")
            }
            ("help", _) if rest.is_empty() => {
                self.send(line, None).await.map(|()| say(TERMINAL_HELP))
            }
            _ => self.send(line, None).await,
        }
    }

    async fn open(&mut self, id: BoardId) -> anyhow::Result<()> {
        self.show(self.request(Method::PUT, "").json(&json!({"board": id}))).await?;
        self.follow().await
    }

    async fn leave(&mut self) -> anyhow::Result<()> {
        self.board = None;
        self.client.delete(&self.conversation).await
    }

    async fn send(&mut self, text: &str, file: Option<&Path>) -> anyhow::Result<()> {
        let form = Form::new().text("text", text.to_owned());
        let form =
            file.into_iter().try_fold(form, |form, file| client::attach(form, "file", file))?;
        self.show(self.request(Method::POST, "/messages").multipart(form)).await?;
        self.follow().await
    }

    /// Watches any running job to its end, and shows what came of it.
    async fn follow(&mut self) -> anyhow::Result<()> {
        self.show(self.request(Method::POST, "/news")).await
    }

    async fn show(&mut self, request: RequestBuilder) -> anyhow::Result<()> {
        let client = &self.client;
        let said: Said =
            terminal::with_progress(client, self.board.as_ref(), client.json(request)).await?;
        self.board = said.board;
        for reply in said.replies {
            say(terminal::rendered(&reply));
            if let Some(attachment) = reply.export {
                let file = Download::of(client, &attachment).await?;
                file.save(&unused_name(&file.name))?;
            }
        }
        Ok(())
    }

    fn request(&self, method: Method, rest: &str) -> RequestBuilder {
        self.client.request(method, &format!("{}{rest}", self.conversation))
    }
}

/// A path as it would be typed in a shell.
fn path_in(typed: &str) -> PathBuf {
    let typed = typed.trim_matches(['"', '\'']);
    let at_home = typed.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    at_home.unwrap_or_else(|| typed.into())
}

/// `labels human.grade` names a column.
fn is_file_name(word: &str) -> bool {
    word.contains('/') || Path::new(word).extension().is_some_and(|it| (2..=4).contains(&it.len()))
}

/// An export never overwrites a file.
fn unused_name(name: &str) -> PathBuf {
    let numbered = (2..u32::MAX).map(|number| name.replacen('.', &format!("-{number}."), 1));
    let mut names = [name.to_owned()].into_iter().chain(numbered).map(PathBuf::from);
    names.find(|name| !name.exists()).unwrap_or_default()
}
