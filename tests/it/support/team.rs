//! A team in one thread, with a real store and a stand-in model on loopback.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;
use tempfile::TempDir;
use weighin::agent::{Agent, Message, Reply};
use weighin::boards::{Boards, ScoresQuery, Spending};
use weighin::domain::{Actor, BoardId, Person, PlaceId, Role};
use weighin::files::Upload;
use weighin::model::Prompts;

use super::fake_judge::{FakeJudge, tickets};
use super::fake_model::{self, Call, FakeModel};

/// Long enough for a busy machine. It only keeps a stuck test from hanging.
pub const PATIENCE: Duration = Duration::from_secs(120);

const THREAD: &str = "thread";

pub struct Team {
    pub agent: Agent,
    pub model: FakeModel,
    pub folder: TempDir,
    script: Arc<Mutex<VecDeque<fake_model::Reply>>>,
}

impl Team {
    /// Its model judges tickets for urgency, and converses as [`Team::model_will`] says.
    pub async fn new() -> Self {
        Self::with(FakeJudge::new().or(|_| fake_model::Reply::refusal())).await
    }

    /// `judge` answers every call that offers no tools.
    pub async fn with(judge: impl Fn(&Call) -> fake_model::Reply + Send + Sync + 'static) -> Self {
        let script: Arc<Mutex<VecDeque<fake_model::Reply>>> = Arc::default();
        let lines = script.clone();
        let model = FakeModel::start(move |call| match call.tool_names().is_empty() {
            true => judge(call),
            false => lines.lock().unwrap().pop_front().unwrap_or_else(fake_model::Reply::refusal),
        })
        .await;
        let folder = tempfile::tempdir().unwrap();
        Self { agent: open(&folder, &model).await, model, folder, script }
    }

    /// Ana has uploaded `count` tickets, and they are scored from 1 to 4.
    pub async fn with_scored_tickets(count: usize) -> Self {
        let team = Self::new().await;
        assert_says(&team.score_tickets(&tickets_csv(count)).await, &["Scored (v1)"]);
        team
    }

    pub async fn restart(self) -> Self {
        let Self { agent, model, folder, script } = self;
        agent.boards().stop().await;
        drop(agent);
        Self { agent: open(&folder, &model).await, model, folder, script }
    }

    pub fn boards(&self) -> &Boards {
        self.agent.boards()
    }

    pub fn board(&self) -> BoardId {
        self.agent.board_at(&place()).unwrap().expect("the thread has a board")
    }

    /// Queues the model's next turn in conversation.
    pub fn model_will(&self, reply: fake_model::Reply) {
        self.script.lock().unwrap().push_back(reply);
    }

    pub async fn say(&self, who: &str, text: &str) -> String {
        words(&self.send(message(who, text)).await)
    }

    pub async fn upload(&self, who: &str, text: &str, name: &str, content: &str) -> String {
        self.hand_in(who, text, vec![Upload::new(name, content)]).await
    }

    /// Ana sends several files, each a name and its content.
    pub async fn attach(&self, text: &str, files: &[(&str, &str)]) -> String {
        let uploads = files.iter().map(|&(name, content)| Upload::new(name, content));
        self.hand_in("ana", text, uploads.collect()).await
    }

    pub async fn hand_in(&self, who: &str, text: &str, uploads: Vec<Upload>) -> String {
        words(&self.send(Message { uploads, ..message(who, text) }).await)
    }

    /// Ana has a table of tickets scored from 1 to 4. Returns what follows her yes.
    pub async fn score_tickets(&self, csv: &str) -> String {
        self.upload("ana", "score these 1-4 for urgency", "tickets.csv", csv).await;
        self.say("ana", "yes").await
    }

    /// The replies, and then the news of any job that the message started.
    pub async fn send(&self, message: Message) -> Vec<Reply> {
        let actor = message.actor.clone();
        let turn = async {
            let mut replies = self.agent.hear(message).await.unwrap();
            if let Some(id) = self.agent.board_at(&place()).unwrap() {
                // The message may have erased the board.
                _ = self.boards().wait_until_idle(&actor, &id).await;
            }
            replies.extend(self.agent.news(&actor, &place()).await.unwrap());
            replies
        };
        tokio::time::timeout(PATIENCE, turn).await.expect("the turn ends")
    }

    /// By id, with `None` for a withheld score.
    pub fn scores(&self) -> BTreeMap<String, Option<f64>> {
        let page = self.boards().scores(&Actor::operator(), &self.board(), &ScoresQuery::default());
        let scores = page.unwrap().scores.into_iter();
        scores
            .map(|record| (record.id.to_string(), record.score.and_then(|score| score.number())))
            .collect()
    }

    pub fn score(&self, id: &str) -> f64 {
        self.scores()[id].expect("the record has a score")
    }
}

/// Someone in the thread, as a chat platform would present them.
pub fn member(name: &str) -> Actor {
    let person = Person { id: format!("test:{name}").into(), name: name.to_owned() };
    Actor { person, role: Role::Approve, place: Some(place()), account: None }
}

pub fn message(who: &str, text: &str) -> Message {
    Message::new(member(who), place(), text)
}

pub fn words(replies: &[Reply]) -> String {
    replies.iter().map(|reply| &reply.text).join("\n")
}

/// The columns are `id`, `plan` (free or team, by turns) and `body`.
pub fn tickets_csv(count: usize) -> String {
    let rows = tickets(count).into_iter().zip(["free", "team"].into_iter().cycle());
    format!(
        "id,plan,body\n{}\n",
        rows.map(|((id, body), plan)| format!("{id},{plan},{body}")).join("\n")
    )
}

#[track_caller]
pub fn assert_says(said: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(said.contains(phrase), "expected {phrase:?} in:\n{said}");
    }
}

/// Waits for something that is bound to happen.
pub async fn eventually(holds: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

fn place() -> PlaceId {
    THREAD.into()
}

/// Tasks that held the last store may take a moment to let go of it.
async fn open(folder: &TempDir, model: &FakeModel) -> Agent {
    let started = std::time::Instant::now();
    loop {
        match Boards::open(
            folder.path(),
            model.model().into(),
            Prompts::built_in(),
            Spending::default(),
        ) {
            Ok(boards) => {
                boards.resume_jobs().unwrap();
                return Agent::new(boards);
            }
            Err(error) => assert!(started.elapsed() < PATIENCE, "{error}"),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
