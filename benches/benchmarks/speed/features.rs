//! Every other feature, by command, over REST and by chat message, on a small and a large board.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::inputs::{self, JURY_TASK, TASK};
use super::rig::{Rig, fetch, finish, made, making, steer, timed};
use crate::marker::RUBRIC;
use crate::options::Options;
use crate::support::rest::Rest;
use crate::table;

/// Each feature's name, its path under a board, and its message.
const VIEWS: [(&str, &str, &str); 6] = [
    ("`why`", "/records/7", "why 7"),
    ("Rules", "/rules", "rules"),
    ("Diff", "/diff?from=1&to=2", "diff 1 2"),
    ("Export as CSV", "/export?format=csv", "export csv"),
    ("Export as XLSX", "/export?format=xlsx", "export xlsx"),
    ("Export the page", "/export?format=html", "export html"),
];
const UPLOAD: &str = "Upload, to the estimate";
const PLAIN_WORDS: &str = "A plan from plain words";
const FIRST_LOAD: &str = "First load of a stored board";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Door {
    Cli,
    Rest,
    Chat,
}

/// Milliseconds for one size of board.
#[derive(Default)]
struct Times {
    features: Vec<&'static str>,
    millis: HashMap<(&'static str, Door), f64>,
}

pub async fn run(options: &Options) -> Result<()> {
    let mut sizes = Vec::new();
    for (stored, judged) in [(500, 50), (100_000, 1_000)] {
        let mut times = Times::default();
        times.uploads(stored, options).await?;
        times.stored_board(stored, options).await?;
        times.methods(judged, options).await?;
        sizes.push(times);
    }
    table::heading(
        "Milliseconds on a board of 500 / 100,000 records, or of 50 / 1,000 for a rubric or a jury",
        "Feature | CLI | REST | Chat",
    );
    for &feature in sizes[0].features.iter().unique() {
        let cells = [Door::Cli, Door::Rest, Door::Chat].map(|door| {
            let times = sizes.iter().filter_map(|times| times.millis.get(&(feature, door)));
            format!("{:.0}", times.format(" / "))
        });
        table::row(format!("{feature} | {}", cells.join(" | ")));
    }
    Ok(())
}

impl Times {
    async fn take<T>(
        &mut self,
        feature: &'static str,
        door: Door,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (result, millis) = timed(work).await.context(feature)?;
        self.features.push(feature);
        self.millis.insert((feature, door), millis);
        Ok(result)
    }

    async fn uploads(&mut self, records: usize, options: &Options) -> Result<()> {
        let file = inputs::csv(&inputs::records(records, 0))?;
        let rig = Rig::new(options, Duration::ZERO).await?;
        rig.weighin.write("records.csv", &file);
        let arguments = ["chat", "records.csv", "--task", TASK, "--scale", "1-4"];
        self.take(UPLOAD, Door::Cli, command(&rig, &arguments, "")).await?;

        let rig = Rig::new(options, Duration::ZERO).await?;
        let server = rig.weighin.serve().await;
        let form = with_file(file.clone(), "records.csv").text("task", TASK).text("scale", "1-4");
        let request = server.rest.request(Method::POST, "/v1/boards").multipart(form);
        self.take(UPLOAD, Door::Rest, made(request)).await?;
        let form = with_file(file, "records.csv").text("text", "score these 1-4 for urgency");
        let said = self.take(UPLOAD, Door::Chat, send(&server.rest, form)).await?;
        ensure!(said["board"].is_string(), "no board was made: {said}");
        Ok(())
    }

    async fn stored_board(&mut self, records: usize, options: &Options) -> Result<()> {
        let rig = Rig::new(options, Duration::ZERO).await?;
        let (mut server, board) = rig.serving(records, options).await?;
        let (rest, id) = (&server.rest, board.trim_start_matches("/v1/boards/"));
        let get = |path: &str| fetch(rest.request(Method::GET, path));
        steer(rest, &board).await?;
        for (feature, path, message) in VIEWS {
            self.take(feature, Door::Rest, get(&format!("{board}{path}"))).await?;
            self.take(feature, Door::Chat, say(rest, &board, message)).await?;
            let arguments = match message.strip_prefix("export ") {
                Some(format) => format!("export {id} --out scores.{format}"),
                None => format!("chat --board {id}"),
            };
            let arguments = arguments.split(' ').collect_vec();
            self.take(feature, Door::Cli, command(&rig, &arguments, message)).await?;
        }
        let words = "I think that 1 deserves a 2";
        let said = self.take(PLAIN_WORDS, Door::Chat, say(rest, &board, words)).await?;
        ensure!(said["plan"].is_object(), "no plan was made: {}", said["replies"]);
        self.take("Open the live page", Door::Rest, open_page(rest, &board)).await?;
        self.take("Backup", Door::Rest, get("/v1/backup")).await?;
        self.take("Backup", Door::Cli, command(&rig, &["backup", "backup.zip"], "")).await?;

        server.process.kill().await?;
        let mut server =
            self.take("Start-up", Door::Rest, async { Ok(rig.weighin.serve().await) }).await?;
        self.take(FIRST_LOAD, Door::Rest, fetch(server.rest.request(Method::GET, &board))).await?;
        server.process.kill().await?;
        self.take("Start-up", Door::Cli, command(&rig, &["boards"], "")).await?;
        self.take(FIRST_LOAD, Door::Cli, command(&rig, &["chat", "--board", id], "")).await
    }

    /// Each door has a store of its own, or later ones would find their answers cached.
    async fn methods(&mut self, count: usize, options: &Options) -> Result<()> {
        let records = inputs::records(count, 0);
        let (file, labels) = (inputs::csv(&records)?, inputs::csv(&inputs::labels())?);
        let jury = "is this message polite, pass/fail, with a jury";
        for (feature, method) in [("Score by a rubric", "rubric"), ("Score by a jury", "jury")] {
            let (flags, messages): (&[&str], _) = match method {
                "rubric" => (
                    &["--rubric", "rubric.txt"],
                    [
                        with_file(file.clone(), "records.csv"),
                        with_file(RUBRIC.into(), "rubric.txt"),
                        Form::new().text("text", "approve"),
                    ],
                ),
                _ => (
                    &["--task", JURY_TASK, "--scale", "fail,pass", "--labels", "labels.csv"],
                    [
                        with_file(file.clone(), "records.csv").text("text", jury),
                        with_file(labels.clone(), "labels.csv").text("text", "labels"),
                        Form::new().text("text", "start"),
                    ],
                ),
            };

            let rig = Rig::new(options, Duration::ZERO).await?;
            rig.weighin.write("records.csv", &file);
            rig.weighin.write("labels.csv", &labels);
            rig.weighin.write("rubric.txt", RUBRIC);
            let score = ["score", "records.csv", "--yes", "--json", "--method", method];
            self.take(feature, Door::Cli, command(&rig, &[&score, flags].concat(), "")).await?;

            let rig = Rig::new(options, Duration::ZERO).await?;
            let server = rig.weighin.serve().await;
            let mut body = inputs::board(method, records.clone());
            body["start"] = true.into();
            let request = making(&server.rest, &body);
            let scoring = async { finish(&server.rest, &made(request).await?).await };
            self.take(feature, Door::Rest, scoring).await?;

            let rig = Rig::new(options, Duration::ZERO).await?;
            let server = rig.weighin.serve().await;
            self.take(feature, Door::Chat, converse(&server.rest, messages)).await?;
        }
        Ok(())
    }
}

async fn command(rig: &Rig, arguments: &[&str], typed: &str) -> Result<()> {
    let ran = rig.weighin.run_typing(arguments, typed).await;
    ensure!(ran.succeeded, "{}", ran.stderr);
    Ok(())
}

fn with_file(content: Vec<u8>, name: &'static str) -> Form {
    Form::new().part("file", Part::bytes(content).file_name(name))
}

/// A message, and any file that its reply comes with.
async fn say(rest: &Rest, board: &str, text: &str) -> Result<Value> {
    let said = rest.post(&format!("{board}/messages"), json!({"text": text})).await;
    let replies = said["replies"].as_array().into_iter().flatten();
    let files = replies.map(|reply| &reply["export"]).filter(|file| !file.is_null()).collect_vec();
    ensure!(!files.is_empty() || !text.starts_with("export"), "no file came: {said}");
    for file in files {
        fetch(rest.request(Method::POST, "/v1/attachments").json(file)).await?;
    }
    Ok(said)
}

/// A message in a conversation that may have no board yet.
async fn send(rest: &Rest, message: Form) -> Result<Value> {
    let request = rest.request(Method::POST, "/v1/conversations/timed/messages");
    Ok(serde_json::from_slice(&fetch(request.multipart(message)).await?)?)
}

/// Sends messages that set a board up, and waits to hear its scores.
async fn converse(rest: &Rest, messages: [Form; 3]) -> Result<()> {
    let mut said = Value::Null;
    for message in messages {
        said = send(rest, message).await?;
    }
    let id = said["board"].as_str().with_context(|| format!("no board was made: {said}"))?;
    finish(rest, &format!("/v1/boards/{id}")).await?;
    rest.post("/v1/conversations/timed/news", json!({})).await;
    Ok(())
}

/// Makes a link, and fetches what a browser would to draw the page.
async fn open_page(rest: &Rest, board: &str) -> Result<()> {
    let link = rest.post(&format!("{board}/links"), json!({})).await;
    let secret = link["url"].as_str().and_then(|url| url.split_once('#')).context("a link")?.1;
    for path in ["/page", "/page/board", "/page/records", "/page/versions/2"] {
        fetch(rest.with_token(secret).request(Method::GET, path)).await?;
    }
    Ok(())
}
