//! Pages, events, repeats, webhooks and jobs over REST, on the real binary.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, Uri};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use crate::support::binary::Binary;
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::{Rest, ladder, propose_pin};
use crate::support::team::{PATIENCE, assert_says, tickets_csv};

async fn pages(rest: &Rest, path: &str, name: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = rest.get(&format!("{path}?limit=2{cursor}")).await;
        assert!(page[name].as_array().unwrap().len() <= 2, "{path}");
        items.extend(page[name].as_array().unwrap().clone());
        let Some(next) = page["next_cursor"].as_str() else { return items };
        cursor = format!("&cursor={next}");
    }
}

#[tokio::test]
async fn pages_add_up_to_each_whole_list() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let board = rest.scored_board(ladder(8)).await;
    for record in ["1", "2", "3"] {
        rest.approve(&propose_pin(rest, &board, record, 4).await).await;
        propose_pin(rest, &board, record, 3).await;
        rest.scored_board(ladder(3)).await;
        rest.post("/v1/tokens", json!({"name": record, "role": "read"})).await;
    }
    for name in ["boards", "tokens", "versions", "actions", "plans", "events", "scores"] {
        let under = if ["boards", "tokens"].contains(&name) { "/v1" } else { &board };
        let path = format!("{under}/{name}");
        let paged = pages(rest, &path, name).await;
        assert!(paged.len() > 2, "{name}");
        assert_eq!(json!(paged), rest.get(&path).await[name], "{name}");
    }

    let (all, first) = (rest.get("/v1/boards").await, rest.get("/v1/boards?limit=2").await);
    rest.scored_board(ladder(3)).await;
    let cursor = first["next_cursor"].as_str().unwrap();
    assert_eq!(
        rest.get(&format!("/v1/boards?cursor={cursor}")).await["boards"][0],
        all["boards"][2]
    );
}

async fn follow(request: RequestBuilder) -> Response {
    request.header("accept", "text/event-stream").send().await.unwrap().error_for_status().unwrap()
}

/// What the stream says until it has said this, or ends.
async fn read_until(stream: &mut Response, phrase: &str) -> String {
    let mut said = String::new();
    while !said.contains(phrase)
        && let Some(chunk) = stream.chunk().await.unwrap()
    {
        said += str::from_utf8(&chunk).unwrap();
    }
    said
}

fn tickets_form() -> Form {
    let file = Part::text(tickets_csv(14)).file_name("tickets.csv");
    Form::new().part("file", file).text("task", "urgency").text("scale", "1-4")
}

async fn waiting_board(rest: &Rest) -> String {
    let made = rest.request(Method::POST, "/v1/boards").multipart(tickets_form()).send().await;
    let made: Value = made.unwrap().json().await.unwrap();
    format!("/v1/boards/{}", made["id"].as_str().unwrap())
}

#[tokio::test]
async fn a_stream_shows_progress_and_resumes_after_a_restart() {
    let model = FakeJudge::new().start().await;
    let weighin = Binary::with(&model);
    let mut server = weighin.serve().await;
    let board = waiting_board(&server.rest).await;
    let events = format!("{board}/events");
    let mut stream = follow(server.rest.request(Method::GET, &events)).await;
    server.rest.post(&format!("{board}/jobs/1/start"), json!({})).await;
    let said = read_until(&mut stream, "event: described").await;
    assert_says(&said, &["event: progress", "\"total\":", "id: 1\nevent: scored"]);
    assert!(!said.contains("job_waiting"));

    propose_pin(&server.rest, &board, "1", 4).await;
    server.process.kill().await.unwrap();
    let server = weighin.serve().await;
    let mut stream =
        follow(server.rest.request(Method::GET, &events).header("last-event-id", 2)).await;
    assert!(read_until(&mut stream, "\n\n").await.starts_with("id: 3\nevent: plan_ready"));
}

#[tokio::test]
async fn a_stream_ends_with_its_token() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let (ci, _) = rest.new_token("ci", "propose").await;
    let board = ci.scored_board(ladder(8)).await;
    let mut stream = follow(ci.request(Method::GET, &format!("{board}/events"))).await;
    assert_eq!(rest.call(Method::DELETE, "/v1/tokens/ci", None).await.0, 204);
    propose_pin(rest, &board, "1", 4).await;
    assert_eq!(read_until(&mut stream, "plan_ready").await, "");
}

#[tokio::test]
async fn a_job_is_paused_resumed_and_cancelled() {
    let model = FakeModel::start(|_| Reply::text("").after(Duration::from_secs(3600))).await;
    let weighin = Binary::with(&model);
    let server = weighin.serve().await;
    let board = waiting_board(&server.rest).await;
    let steps =
        [("start", "running"), ("pause", "paused"), ("resume", "running"), ("cancel", "waiting")];
    for (verb, state) in steps {
        server.rest.post(&format!("{board}/jobs/1/{verb}"), json!({})).await;
        assert_eq!(server.rest.get(&format!("{board}/jobs")).await["jobs"][0]["state"], state);
    }
}

fn keyed(rest: &Rest, path: &str, key: &str) -> RequestBuilder {
    rest.request(Method::POST, path).header("idempotency-key", key)
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

async fn board_count(rest: &Rest) -> usize {
    rest.get("/v1/boards").await["boards"].as_array().unwrap().len()
}

#[tokio::test]
async fn repeats_take_effect_once_for_each_caller_even_across_a_restart() {
    let weighin = Binary::offline();
    let mut server = weighin.serve().await;
    let create = |rest: &Rest| answer(keyed(rest, "/v1/boards", "a").json(&ladder(8)));
    let replies = futures::future::join_all((0..8).map(|_| create(&server.rest))).await;
    assert!(replies.iter().all(|reply| *reply == replies[0] && reply.0 == 201), "{replies:?}");
    server.process.kill().await.unwrap();
    let server = weighin.serve().await;
    let rest = &server.rest;
    assert_eq!((create(rest).await, board_count(rest).await), (replies[0].clone(), 1));

    let other = answer(keyed(rest, "/v1/boards", "a").json(&ladder(9))).await;
    assert_eq!((other.0, &other.1["code"]), (422, &json!("key_reused")));
    let theirs = create(&rest.new_token("ci", "approve").await.0).await;
    assert_eq!((theirs.0, board_count(rest).await), (201, 2));

    assert_eq!(answer(keyed(rest, "/v1/boards", "b").json(&json!({}))).await.0, 422);
    let upload = || answer(keyed(rest, "/v1/boards", "b").multipart(tickets_form()));
    let first = upload().await;
    assert_eq!((first.0, upload().await, board_count(rest).await), (202, first, 3));
}

#[tokio::test]
async fn a_request_that_a_kill_cut_short_is_not_run_again() {
    let model = FakeModel::start(|_| Reply::text("").after(Duration::from_secs(3600))).await;
    let weighin = Binary::with(&model);
    let mut server = weighin.serve().await;
    let empty = json!({"task": "urgency", "scale": {"min": 1, "max": 4}, "daily_budget": {"tokens": 1_000_000}});
    let path = format!("{}/records?wait=true", server.rest.scored_board(empty).await);
    let ticket = json!({"records": [{"id": "1", "text": "The site is down"}]});
    let add = |rest: &Rest| answer(keyed(rest, &path, "a").json(&ticket));
    tokio::select! {
        reply = add(&server.rest) => panic!("{reply:?}"),
        () = async { while model.calls().is_empty() { tokio::time::sleep(Duration::from_millis(10)).await } } => {}
    }
    server.process.kill().await.unwrap();
    let server = weighin.serve().await;
    assert_eq!(add(&server.rest).await.1["code"], "outcome_unknown");
}

#[tokio::test]
async fn no_reply_is_kept_that_holds_a_secret_or_erased_text() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let create = || answer(keyed(rest, "/v1/boards", "board").json(&ladder(8)));
    let board = format!("/v1/boards/{}", create().await.1["id"].as_str().unwrap());
    let messages = format!("{board}/messages");
    let say = |text: &str| answer(keyed(rest, &messages, text).json(&json!({"text": text})));

    let token =
        || answer(keyed(rest, "/v1/tokens", "token").json(&json!({"name": "ci", "role": "read"})));
    assert_eq!(token().await.0, 201);
    assert_eq!(token().await.1["code"], "already_done");
    assert_says(&say("page").await.1.to_string(), &["/page#"]);
    assert_eq!(say("page").await.1["code"], "already_done");

    let code = || answer(keyed(rest, &format!("{board}/chat"), "code"));
    assert_eq!((code().await.0, &code().await.1["code"]), (200, &json!("already_done")));

    for _ in 0..2 {
        assert_says(&say("why 3").await.1.to_string(), &["Record number 3"]);
    }
    rest.post(&format!("{board}/erase"), json!({"records": ["3"]})).await;
    assert_eq!(say("why 3").await.1["code"], "already_done");
    rest.call(Method::DELETE, &board, None).await;
    assert_eq!((&create().await.1["code"], board_count(rest).await), (&json!("already_done"), 0));
}

struct Receiver {
    url: String,
    /// What it answers. A redirect leads to another of its own paths.
    status: Arc<AtomicU16>,
    posts: UnboundedReceiver<(Uri, HeaderMap, String)>,
}

impl Receiver {
    async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let (status, (sender, posts)) = (Arc::new(AtomicU16::new(200)), unbounded_channel());
        let answer = status.clone();
        let receive = async move |uri: Uri, headers: HeaderMap, body: String| {
            let status = StatusCode::from_u16(answer.load(SeqCst)).unwrap();
            _ = sender.send((uri, headers, body));
            (status, [("location", "/elsewhere")])
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(receive)).into_future());
        Self { url, status, posts }
    }

    /// The type and number of the next event, whose signature must be right.
    async fn next(&mut self) -> String {
        let (uri, headers, body) = timeout(PATIENCE, self.posts.recv()).await.unwrap().unwrap();
        let header = |name: &str| headers[name].to_str().unwrap();
        let signed = format!("{}.{}.{body}", header("webhook-id"), header("webhook-timestamp"));
        let signer = Hmac::<sha2::Sha256>::new_from_slice(b"a shared secret").unwrap();
        let signature = BASE64_STANDARD.encode(signer.chain_update(signed).finalize().into_bytes());
        assert_eq!(
            (uri.path(), header("webhook-signature")),
            ("/hook", &*format!("v1,{signature}"))
        );
        let event: Value = serde_json::from_str(&body).unwrap();
        format!("{} {}", event["type"].as_str().unwrap(), event["number"])
    }
}

#[tokio::test]
async fn webhooks_are_signed_retried_in_order_and_owed_across_a_restart() {
    let mut receiver = Receiver::start().await;
    let weighin = Binary::offline();
    let mut server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(8)).await;
    server.process.kill().await.unwrap();

    let hook = format!("[[webhooks]]\nurl = {:?}\nsecret_env = \"HOOK\"\n", receiver.url);
    let weighin = weighin.configured(&hook);
    assert_says(&weighin.run(&["serve", "--listen", "127.0.0.1:0"]).await.stderr, &["secret_env"]);
    let weighin =
        weighin.set("HOOK", &format!("whsec_{}", BASE64_STANDARD.encode("a shared secret")));
    let mut server = weighin.serve().await;
    receiver.status.store(307, SeqCst);
    let plan = propose_pin(&server.rest, &board, "1", 4).await;
    server.rest.approve(&plan).await;
    assert_eq!([receiver.next().await, receiver.next().await], ["plan_ready 1", "plan_ready 1"]);
    server.process.kill().await.unwrap();
    while receiver.posts.try_recv().is_ok() {}

    receiver.status.store(204, SeqCst);
    let mut server = weighin.serve().await;
    assert_eq!([receiver.next().await, receiver.next().await], ["plan_ready 1", "plan_settled 2"]);
    server.process.kill().await.unwrap();

    let weighin = weighin.configured(&(hook + "events = [\"scored\"]"));
    let server = weighin.serve().await;
    propose_pin(&server.rest, &board, "2", 4).await;
    server.rest.scored_board(ladder(3)).await;
    assert_eq!(receiver.next().await, "scored 0");
}
