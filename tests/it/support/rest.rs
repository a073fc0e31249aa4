//! A client for the REST API, which must be on loopback.

use reqwest::{Method, RequestBuilder};
use serde_json::Value;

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

    /// Makes a board and waits for its scores. Returns its path.
    pub async fn scored_board(&self, body: Value) -> String {
        let path =
            format!("/v1/boards/{}", self.post("/v1/boards", body).await["id"].as_str().unwrap());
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

fn succeeded(path: &str, (status, body): (u16, Value)) -> Value {
    assert!((200..300).contains(&status), "{path}: {status} {body}");
    body
}
