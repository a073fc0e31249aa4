//! What the tests need of a chat service, and what both stand-ins keep track of.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::net::TcpListener;

pub const PEOPLE: [&str; 3] = ["ana", "ben", "eve"];
pub const TICK: Duration = Duration::from_millis(15);

/// People's side of a chat service.
pub trait Service: Send + Sync {
    fn name(&self) -> &'static str;
    fn stage(&self) -> &Stage;
    /// The tokens, and the address that takes the public one's place.
    fn environment(&self) -> Vec<(&'static str, String)>;
    /// The server or workspace.
    fn space(&self) -> &'static str;
    fn channel(&self) -> At;
    fn direct(&self, who: &str) -> At;
    fn user_id(&self, who: &str) -> String;
    /// How the role `@oncall` is written.
    fn role(&self) -> &'static str;
    /// `@bot`, `@ben` and `@oncall` in the text become mentions.
    fn say(&self, speech: Speech);
    fn press(&self, who: &str, post: &Post, value: &str);
    fn thumbs_up(&self, who: &str, post: &Post);
    fn slash(&self, who: &str, text: &str);
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct At {
    pub channel: String,
    pub thread: Option<String>,
}

#[derive(Clone, Default)]
pub struct Speech<'a> {
    pub who: &'a str,
    pub at: At,
    pub text: &'a str,
    pub file: Option<(&'a str, &'a str)>,
    pub reply_to: Option<&'a Post>,
}

/// A message of the bot's, as people see it.
#[derive(Clone, Debug, Default)]
pub struct Post {
    pub id: String,
    pub at: At,
    pub text: String,
    /// Labels and values.
    pub buttons: Vec<(String, String)>,
    pub files: Vec<(String, Vec<u8>)>,
    pub only_for: Option<String>,
    pub pings: Vec<String>,
    /// Whether any of it is shown as a link, a mention or a style.
    pub marked_up: bool,
}

#[derive(Clone)]
pub struct Stage {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub posts: Vec<Post>,
    /// Whatever the real service would have rejected. Any fails the test.
    pub violations: Vec<String>,
    /// For the socket, oldest first.
    pub events: Vec<Value>,
    /// The ids of the events that the bot has yet to acknowledge.
    pub unacknowledged: Vec<String>,
    /// Raising it cuts the socket, without a goodbye.
    pub cuts: usize,
    pub connections: usize,
    pub deliver_twice: bool,
    /// Answers every message with a 429 that asks for a second's wait.
    pub limiting: bool,
    pub limited: Vec<Instant>,
    /// Scopes, permissions and intents that the bot was not given.
    pub withheld: Vec<&'static str>,
    pub files: HashMap<String, Vec<u8>>,
    /// Takes the place of the socket's address.
    pub socket_url: Option<String>,
    serial: u64,
}

impl Stage {
    pub async fn on_loopback() -> (Self, TcpListener) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        (Self { url, state: Arc::default() }, listener)
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn socket_url(&self) -> String {
        let usual = format!("{}/socket", self.url.replace("http", "ws"));
        self.lock().socket_url.clone().unwrap_or(usual)
    }

    /// Returns its address.
    pub fn host_file(&self, content: &str) -> String {
        let mut state = self.lock();
        let name = state.now().to_string();
        state.files.insert(name.clone(), content.into());
        format!("{}/files/{name}", self.url)
    }
}

impl State {
    /// Microseconds, never the same millisecond twice.
    pub fn now(&mut self) -> u64 {
        self.serial = (self.serial + 1_000).max(jiff::Timestamp::now().as_microsecond() as u64);
        self.serial
    }

    pub fn require(&mut self, holds: bool, rule: &str) -> bool {
        self.violations.extend((!holds).then(|| rule.to_owned()));
        holds
    }

    /// Whether this message gets a 429.
    pub fn is_limited(&mut self) -> bool {
        let waited = self.limited.last().is_none_or(|at| at.elapsed() >= Duration::from_secs(1));
        self.require(waited, "a client waits as long as Retry-After says");
        self.limited.extend(self.limiting.then(Instant::now));
        self.limiting
    }

    pub fn copies(&self) -> usize {
        1 + usize::from(self.deliver_twice)
    }
}

pub fn number_of(who: &str) -> usize {
    101 + PEOPLE.iter().position(|name| *name == who).expect("one of the people")
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn fits(value: &Value, most: usize) -> bool {
    (1..=most).contains(&text(value).chars().count())
}
