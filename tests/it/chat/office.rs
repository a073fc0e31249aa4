//! A team, its chat service, a stand-in model and the real server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use super::fake_discord::FakeDiscord;
use super::fake_slack::FakeSlack;
use super::service::{At, Post, Service, Speech, State, TICK};
use crate::support::binary::{Binary, Server};
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::{Call, FakeModel, Reply};
use crate::support::rest::Rest;
use crate::support::team::{PATIENCE, tickets_csv};

/// The one piece of plain language that the model understands.
pub const FEEDBACK: &str = "the theme one deserves a 3";
pub const REQUEST: &str = "score these 1-4 for urgency";

pub struct Office {
    pub service: Arc<dyn Service>,
    pub weighin: Binary,
    pub model: FakeModel,
    /// Where people are talking. It follows the bot.
    pub at: At,
    server: Option<Server>,
    delay: Arc<Mutex<Duration>>,
    /// How many posts have been read.
    read: usize,
}

impl Office {
    pub async fn on_discord() -> Self {
        Self::on(Arc::new(FakeDiscord::start().await)).await
    }

    pub async fn on_slack() -> Self {
        Self::on(Arc::new(FakeSlack::start().await)).await
    }

    async fn on(service: Arc<dyn Service>) -> Self {
        let delay: Arc<Mutex<Duration>> = Arc::default();
        let (judge, wait) = (FakeJudge::new().or(converse), delay.clone());
        let model = FakeModel::start(move |call| judge(call).after(*wait.lock())).await;
        let mut weighin = Binary::with(&model).configured("");
        assert!(service.stage().url.starts_with("http://127.0.0.1:"));
        for (name, value) in service.environment() {
            weighin = weighin.set(name, &value);
        }
        let at = service.channel();
        let office = Self { service, weighin, model, at, server: None, delay, read: 0 };
        office.allow(&format!("{} = {{}}", office.service.space()));
        office
    }

    pub fn allow(&self, entries: &str) {
        self.weighin.write("config.toml", format!("[chat.{}]\n{entries}", self.service.name()));
    }

    /// Starts the server, after killing any that runs, and waits for the bot to connect.
    pub async fn start(&mut self) {
        self.kill().await;
        let before = self.state().connections;
        self.server = Some(self.weighin.serve().await);
        self.until("a connection", |state| (state.connections > before).then_some(())).await;
    }

    pub async fn kill(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.process.kill().await.unwrap();
        }
    }

    /// Ana has had 14 tickets scored.
    pub async fn scored(mut self) -> Self {
        self.start().await;
        self.score(&tickets_csv(14)).await;
        self
    }

    pub async fn score(&mut self, csv: &str) {
        self.upload("ana", &format!("@bot {REQUEST}"), csv);
        let estimate = self.hears("Start").await;
        self.press("ana", &estimate, "Start");
        self.hears("Scored (v1)").await;
        self.gets("chart.png").await;
        // Descriptions come last.
        self.hears("Score 1 (").await;
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.service.stage().lock()
    }

    pub fn rest(&self) -> &Rest {
        &self.server.as_ref().expect("the server runs").rest
    }

    pub async fn board_path(&self) -> String {
        let boards = self.rest().get("/v1/boards").await;
        format!("/v1/boards/{}", boards["boards"][0]["id"].as_str().unwrap())
    }

    /// The latest board, as REST shows it.
    pub async fn board(&self) -> Value {
        self.rest().get(&self.board_path().await).await
    }

    /// Kills the server, and fails if an entry of its store or an upload holds any of the phrases.
    pub async fn assert_forgotten(&mut self, phrases: &[&str]) {
        self.kill().await;
        for entry in sled::open(self.weighin.path("data/store")).unwrap().iter() {
            let (key, value) = entry.unwrap();
            let entry = String::from_utf8_lossy(&[&*key, &*value].concat()).into_owned();
            assert!(!phrases.iter().any(|phrase| entry.contains(phrase)), "{entry}");
        }
        let uploads = std::fs::read_dir(self.weighin.path("data/uploads"));
        assert_eq!(uploads.into_iter().flatten().count(), 0);
    }

    /// Sets how long the model takes over each call from now on.
    pub fn delay_model(&self, delay: Duration) {
        *self.delay.lock() = delay;
    }

    /// No person reacts before the bot has heard that its own message is out, so nor does this.
    pub async fn thumbs_up(&mut self, who: &str, post: &Post) {
        self.rest_of_it().await;
        self.service.thumbs_up(who, post);
    }

    pub fn say(&self, who: &str, text: &str) {
        self.service.say(self.speech(who, text));
    }

    pub fn upload(&self, who: &str, text: &str, csv: &str) {
        self.service.say(Speech { file: Some(("tickets.csv", csv)), ..self.speech(who, text) });
    }

    pub fn reply(&self, who: &str, to: &Post, text: &str) {
        self.service.say(Speech { reply_to: Some(to), ..self.speech(who, text) });
    }

    pub fn press(&self, who: &str, post: &Post, label: &str) {
        let button = post.buttons.iter().find(|(text, _)| text == label);
        self.service.press(who, post, &button.unwrap_or_else(|| panic!("{label}: {post:?}")).1);
    }

    /// Says something, and waits for the answer that holds a phrase.
    pub async fn ask(&mut self, who: &str, text: &str, phrase: &str) -> Post {
        self.say(who, text);
        self.hears(phrase).await
    }

    /// The next post that holds a phrase.
    pub async fn hears(&mut self, phrase: &str) -> Post {
        let find = |state: &State| {
            let found = state.posts[self.read..].iter().position(|post| post.text.contains(phrase));
            found.map(|skipped| self.read + skipped)
        };
        let index = self.until(phrase, find).await;
        let post = self.state().posts[index].clone();
        (self.read, self.at) = (index + 1, post.at.clone());
        post
    }

    /// A file that came with the post last read, or after it.
    pub async fn gets(&self, ending: &str) -> Vec<u8> {
        self.until(ending, |state| {
            let mut files = state.posts[self.read - 1..].iter().flat_map(|post| &post.files);
            files.find(|(name, _)| name.ends_with(ending)).map(|(_, bytes)| bytes.clone())
        })
        .await
    }

    /// A post, once it has been edited to hold a phrase.
    pub async fn sees_edited(&self, post: &Post, phrase: &str) -> Post {
        let edited = |it: &&Post| it.id == post.id && it.text.contains(phrase);
        self.until(phrase, |state| state.posts.iter().find(edited).cloned()).await
    }

    /// What the bot says to all that was sent so far and is not yet read.
    pub async fn rest_of_it(&mut self) -> Vec<Post> {
        let from = self.read;
        self.ask("ana", "@bot cost", "So far").await;
        self.state().posts[from..self.read - 1].to_vec()
    }

    /// How many posts start with a phrase.
    pub fn count(&self, phrase: &str) -> usize {
        self.state().posts.iter().filter(|post| post.text.starts_with(phrase)).count()
    }

    pub async fn until<T>(&self, what: &str, find: impl Fn(&State) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            let (found, violations) = {
                let state = self.state();
                (find(&state), state.violations.clone())
            };
            assert!(violations.is_empty(), "the service's rules were broken: {violations:?}");
            if let Some(found) = found {
                return found;
            }
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what:?}");
            tokio::time::sleep(TICK).await;
        }
    }

    fn speech<'a>(&self, who: &'a str, text: &'a str) -> Speech<'a> {
        Speech { who, at: self.at.clone(), text, ..Speech::default() }
    }
}

impl Drop for Office {
    fn drop(&mut self) {
        let state = self.state();
        if std::thread::panicking() {
            let log = std::fs::read_to_string(self.weighin.path("log")).unwrap_or_default();
            eprintln!("{}\n{log}", state.posts.iter().map(|post| &post.text).join("\n--\n"));
        } else {
            assert_eq!(state.violations, [""; 0]);
        }
    }
}

fn converse(call: &Call) -> Reply {
    match call.options() {
        Some(options) => Reply::choice(options[0]),
        None if call.user().contains(FEEDBACK) => {
            Reply::tool("set_example", json!({"records": ["1"], "score": 3}))
        }
        None => Reply::text("I have nothing to add."),
    }
}
