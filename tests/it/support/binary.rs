//! The real binary, in a folder of its own, with nothing of the caller's environment.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use super::fake_model::FakeModel;
use super::rest::Rest;
use super::team::PATIENCE;

const WEIGHIN: &str = env!("CARGO_BIN_EXE_weighin");
pub const TOKEN: &str = "the-operator's-token";
/// Nothing listens here, so a run that should call no model fails if it does.
const NO_SERVER: &str = "http://127.0.0.1:1/v1";

pub struct Binary {
    pub program: PathBuf,
    /// The working folder, which also holds the data folder, `data`.
    pub folder: TempDir,
    pub environment: Vec<(String, String)>,
}

pub struct Ran {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Killed when dropped.
pub struct Server {
    pub process: Child,
    pub rest: Rest,
}

impl Binary {
    pub fn offline() -> Self {
        Self::calling(NO_SERVER)
    }

    pub fn with(model: &FakeModel) -> Self {
        Self::calling(&model.url)
    }

    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn configured(self, toml: &str) -> Self {
        self.write("config.toml", toml);
        self.set("WEIGHIN_CONFIG", "config.toml")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(&self.program, arguments)
    }

    fn command_of(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(self.folder.path()).kill_on_drop(true).env_clear();
        command.env("HOME", self.folder.path()).envs(self.environment.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Ran {
        self.run_typing(arguments, "").await
    }

    /// For arguments that hold no spaces.
    pub async fn run_line(&self, line: &str) -> Ran {
        self.run(&line.split_whitespace().collect::<Vec<_>>()).await
    }

    pub async fn run_typing(&self, arguments: &[&str], input: &str) -> Ran {
        let mut process = self.command(arguments).spawn().unwrap();
        // It may end without reading.
        _ = process.stdin.take().unwrap().write_all(input.as_bytes()).await;
        let output =
            tokio::time::timeout(PATIENCE, process.wait_with_output()).await.unwrap().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            succeeded: output.status.success(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Its log goes on in the file `log`.
    pub async fn serve(&self) -> Server {
        self.listening(self.command(&["serve", "--listen", "127.0.0.1:0"])).await
    }

    /// As [`Binary::serve`], from a shell that has run `set_up`.
    pub async fn serve_after(&self, set_up: &str) -> Server {
        let script = format!("{set_up}; exec \"$0\" serve --listen 127.0.0.1:0");
        self.listening(self.command_of("/bin/sh", &["-c", &script, self.program.to_str().unwrap()]))
            .await
    }

    async fn listening(&self, mut command: Command) -> Server {
        let mut process = command.spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap());
        let mut seen = String::new();
        let url = loop {
            let read = tokio::time::timeout(PATIENCE, log.read_line(&mut seen)).await.unwrap();
            assert!(read.unwrap() > 0, "the server stopped: {seen}");
            if let Some((_, url)) = seen.split_once("Listening on ") {
                break url.trim().to_owned();
            }
        };
        let file =
            tokio::fs::File::options().create(true).append(true).open(self.path("log")).await;
        let mut file = file.unwrap();
        file.write_all(seen.as_bytes()).await.unwrap();
        tokio::spawn(async move { tokio::io::copy(&mut log, &mut file).await });
        Server { process, rest: Rest::new(&url, TOKEN) }
    }

    fn calling(model_url: &str) -> Self {
        assert!(model_url.starts_with("http://127.0.0.1:"), "{model_url}");
        Self {
            program: WEIGHIN.into(),
            folder: tempfile::tempdir().unwrap(),
            environment: Vec::new(),
        }
        .set("WEIGHIN_DATA_DIR", "data")
        .set("WEIGHIN_API_TOKEN", TOKEN)
        .set("WEIGHIN_MODEL", "fake")
        .set("OPENAI_BASE_URL", model_url)
    }
}

impl Ran {
    /// What it printed, which must be one JSON value, if it succeeded.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        assert!(self.succeeded, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The scores that `--json` printed, in the file's order.
pub fn scores(output: &serde_json::Value) -> Vec<Option<u64>> {
    output["scores"].as_array().unwrap().iter().map(|entry| entry["score"].as_u64()).collect()
}
