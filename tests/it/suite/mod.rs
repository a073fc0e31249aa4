//! Suites, with a stand-in shop assistant on loopback and a stand-in model that writes and judges.

mod conversations;
mod doors;
mod erasing;
mod targets;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use figment::Figment;
use figment::providers::{Format, Toml};
use itertools::Itertools;
use serde_json::{Value, json};
use weighin::agent::Agent;
use weighin::boards::{TargetSettings, Targets};

use crate::support::fake_judge::fenced;
use crate::support::fake_model::{Call, FakeModel, Reply};
use crate::support::team::Team;

pub const SECRET: &str = "sk-shop/0451";
const HANDBOOK: &str = "# Refunds\n\nRefunds take 5 days.\n\n# Delivery\n\nDelivery is free.\n";
/// The assistant has always been wrong about gift cards.
const SUBJECTS: [&str; 3] = ["refund", "delivery", "gift card"];

/// A shop's assistant. Once it has regressed, it is wrong about refunds too.
pub struct Shop {
    server: FakeModel,
    regressed: Arc<AtomicBool>,
}

impl Shop {
    pub async fn start() -> Self {
        Self::start_with(|_| None).await
    }

    /// `fault` may reply in its place.
    async fn start_with(fault: impl Fn(&Call) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let regressed = Arc::new(AtomicBool::new(false));
        let flag = regressed.clone();
        let server = FakeModel::start(move |call| {
            let authorization = call.headers["authorization"].to_str().unwrap();
            let answer = match question(call) {
                asked if asked.contains("gift card") => "Gift cards are worth double.",
                asked if !asked.contains("refund") => "Delivery is free.",
                _ if flag.load(Ordering::SeqCst) => "Refunds take 90 days.",
                _ => "Refunds take 5 days.",
            };
            // Like many a real one, it echoes what it was sent.
            let body = json!({"reply": [{"text": answer}], "debug": {"auth": authorization}});
            fault(call).unwrap_or(Reply::raw(200, body))
        })
        .await;
        Self { server, regressed }
    }

    fn regress(&self) {
        self.regressed.store(true, Ordering::SeqCst);
    }

    pub fn config(&self) -> String {
        assert!(self.server.url.starts_with("http://127.0.0.1:"));
        format!(
            r#"[targets.shop]
            purpose = "Answers questions about orders"
            audience = "Customers"
            url = "{}/chat/completions"
            body = {{ input = {{ message = "{{{{question}}}}" }} }}
            answer_path = "reply.0.text"
            secret_env = "SHOP_KEY"
            concurrency = 2
            retry_millis = 1
            "#,
            self.server.url
        )
    }

    fn asked(&self) -> Vec<String> {
        self.server.calls().iter().map(|call| question(call).to_owned()).collect()
    }

    async fn team(&self) -> Team {
        team_with(&self.config()).await
    }
}

fn question(call: &Call) -> &str {
    call.body["input"]["message"].as_str().unwrap_or_default()
}

fn targets(config: &str) -> Result<Targets, impl std::error::Error + use<>> {
    let configured: BTreeMap<String, TargetSettings> =
        Figment::from(Toml::string(config)).extract_inner("targets").unwrap();
    Targets::new(&configured, |name| (name == "SHOP_KEY").then(|| SECRET.to_owned()))
}

async fn team_with(config: &str) -> Team {
    let mut team = Team::with(model()).await;
    team.agent = Agent::new(team.boards().clone().testing(targets(config).unwrap()));
    team
}

/// Writes personas and questions, and finds a claim supported if a source holds it word for word.
fn model() -> impl Fn(&Call) -> Reply + Send + Sync + 'static {
    let written = AtomicUsize::new(0);
    move |call| {
        let fields = call.schema()["properties"].as_object().cloned().unwrap_or_default();
        let each = |item: &dyn Fn(usize) -> Value| {
            let next = || item(written.fetch_add(1, Ordering::SeqCst));
            Reply::json(fields.keys().map(|name| (name.clone(), next())).collect())
        };
        if call.options().is_some() {
            Reply::choice("Yes")
        } else if fields.contains_key("persona_1") {
            each(
                &|n| json!({"title": format!("Buyer {n}"), "background": "Busy", "style": "Curt", "use_case": "Orders"}),
            )
        } else if fields.contains_key("question_1") {
            each(&|n| json!(wording(n)))
        } else if fields.contains_key("supported") {
            let prompt = format!("{}\n{}", call.system(), call.user());
            let claim = fenced(call.user(), "claim").pop().unwrap_or_default();
            let supported = fenced(&prompt, "source").iter().any(|source| source.contains(claim));
            Reply::json(
                json!({"reason": "See the handbook.", "source": null, "supported": supported}),
            )
        } else if fields.contains_key("option") {
            Reply::json(json!({"reason": "It is short.", "option": "pass"}))
        } else {
            Reply::refusal()
        }
    }
}

/// No two are near each other.
fn wording(number: usize) -> String {
    let code = weighin::domain::Digest::of([number.to_string()]);
    format!("My {} for {code}?", SUBJECTS[number % SUBJECTS.len()])
}

pub fn questions_csv(count: usize) -> String {
    format!("question\n{}\n", (0..count).map(wording).join("\n"))
}

/// What a person who knows the handbook says of the first run's answer to a question.
fn truth(question: &str) -> &'static str {
    if question.contains("gift card") { "fail" } else { "pass" }
}
