//! A client for the REST API, which must be on loopback, and the boards that tests send it.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::fake_judge::tickets;
use super::team::PATIENCE;

#[derive(Clone)]
pub struct Rest {
    pub url: String,
    pub token: String,
    client: reqwest::Client,
}

impl Rest {
    pub fn new(url: &str, token: &str) -> Self {
        assert!(url.starts_with("http://127.0.0.1:"), "{url}");
        weighin::model::install_crypto();
        let client = reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        Self { url: url.to_owned(), token: token.to_owned(), client }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    /// The status, and the body or null.
    pub async fn call(&self, method: Method, path: &str, body: Option<Value>) -> (u16, Value) {
        let request = self.request(method, path);
        let request = match body {
            Some(body) => request.json(&body),
            None => request,
        };
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    /// Fails the test unless the call succeeds.
    pub async fn get(&self, path: &str) -> Value {
        succeeded(path, self.call(Method::GET, path, None).await)
    }

    /// Fails the test unless the call succeeds.
    pub async fn post(&self, path: &str, body: Value) -> Value {
        succeeded(path, self.call(Method::POST, path, Some(body)).await)
    }

    /// Fails the test unless the call succeeds.
    pub async fn download(&self, path: &str) -> Vec<u8> {
        let response = self.request(Method::GET, path).send().await.unwrap();
        response.error_for_status().unwrap().bytes().await.unwrap().into()
    }

    /// A client with a new token, and that token's actor.
    pub async fn new_token(&self, name: &str, role: &str) -> (Self, String) {
        let made = self.post("/v1/tokens", json!({"name": name, "role": role})).await;
        let text = |field: &str| made[field].as_str().unwrap();
        (self.with_token(text("secret")), text("actor").to_owned())
    }

    pub async fn approve(&self, plan: &Value) -> Value {
        self.post(&approval(plan), json!({})).await
    }

    /// Returns its path.
    pub async fn new_board(&self, body: Value) -> String {
        format!("/v1/boards/{}", self.post("/v1/boards", body).await["id"].as_str().unwrap())
    }

    /// Makes a board and waits for its scores. Returns its path.
    pub async fn scored_board(&self, body: Value) -> String {
        let path = self.new_board(body).await;
        assert_eq!(self.settled(&path).await["status"], "ready");
        path
    }

    /// The board, once it is no longer being scored.
    pub async fn settled(&self, path: &str) -> Value {
        let polling = async {
            loop {
                let board = self.get(path).await;
                if board["status"] != "running" {
                    return board;
                }
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(PATIENCE, polling).await.expect("scoring ends")
    }
}

/// An offline board on which each record beats the five before it.
pub fn ladder(count: usize) -> Value {
    let records: Vec<_> = (1..=count)
        .map(|id| json!({"id": id.to_string(), "text": format!("Record number {id}")}))
        .collect();
    let beats = |a: usize| {
        (a.saturating_sub(5).max(1)..a)
            .map(move |b| json!({"a": a.to_string(), "b": b.to_string(), "verdict": "a"}))
    };
    let comparisons: Vec<_> = (1..=count).flat_map(beats).collect();
    json!({"task": "Which is later?", "scale": {"min": 1, "max": 4}, "records": records, "comparisons": comparisons, "offline": true, "start": true})
}

pub fn ticket_board(count: usize, start: bool) -> Value {
    let records: Vec<_> =
        tickets(count).into_iter().map(|(id, text)| json!({"id": id, "text": text})).collect();
    json!({"task": "How urgent is it?", "scale": {"min": 1, "max": 4}, "records": records, "start": start})
}

pub async fn propose_pin(rest: &Rest, board: &str, record: &str, score: u8) -> Value {
    let pin = json!({"action": "set_example", "records": [record], "score": score});
    rest.post(&format!("{board}/plans"), json!({"actions": [pin]})).await
}

pub fn approval(plan: &Value) -> String {
    format!("/v1/plans/{}/approve", plan["id"].as_str().unwrap())
}

fn succeeded(path: &str, (status, body): (u16, Value)) -> Value {
    assert!((200..300).contains(&status), "{path}: {status} {body}");
    body
}
