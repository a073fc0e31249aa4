//! The REST calls that every integration uses, on the real binary.

use std::time::Duration;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::support::binary::Binary;
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::FakeModel;
use crate::support::rest::{approval, ladder, propose_pin};
use crate::support::team::{assert_says, tickets_csv};

#[tokio::test]
async fn a_plan_is_approved_once_and_a_stale_one_is_refused() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let board = rest.scored_board(ladder(20)).await;
    let (first, second) =
        (propose_pin(rest, &board, "1", 4).await, propose_pin(rest, &board, "20", 1).await);
    let change =
        first["changes"].as_array().unwrap().iter().find(|change| change["id"] == "1").unwrap();
    assert_eq!((&change["from"], &change["to"]), (&json!(1), &json!(4)));

    for _ in 0..2 {
        assert_eq!(rest.approve(&first).await["version"], 2);
    }
    let (status, problem) = rest.call(Method::POST, &approval(&second), None).await;
    assert_eq!((status, &problem["code"]), (409, &json!("plan_stale")));

    let mut server = server;
    server.process.kill().await.unwrap();
    let server = weighin.serve().await;
    let page = server.rest.get(&format!("{board}/scores?limit=1000")).await;
    assert_eq!((&page["version"], &page["scores"][0]["score"]), (&json!(2), &json!(4)));
}

#[tokio::test]
async fn scores_are_paged_by_cursor() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(20)).await;
    let first = server.rest.get(&format!("{board}/scores?limit=15")).await;
    let cursor = first["next_cursor"].as_str().unwrap();
    let second = server.rest.get(&format!("{board}/scores?limit=15&cursor={cursor}")).await;
    assert_eq!((&second["scores"][0]["id"], &second["next_cursor"]), (&json!("16"), &Value::Null));
}

#[tokio::test]
async fn an_uploaded_file_is_scored_and_steered_by_messages() {
    let judge = FakeJudge::new();
    let model = FakeModel::start(move |call| {
        let late = call.system().contains("Describe each score group");
        judge.reply(call).unwrap().after(Duration::from_millis(if late { 700 } else { 0 }))
    })
    .await;
    let weighin = Binary::with(&model);
    let server = weighin.serve().await;
    let rest = &server.rest;
    let file = Part::text(tickets_csv(14)).file_name("tickets.csv");
    let form = Form::new()
        .part("file", file)
        .text("task", "urgency")
        .text("scale", "1-4")
        .text("start", "true");
    let made: Value = rest
        .request(Method::POST, "/v1/boards")
        .multipart(form)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    let board = format!("/v1/boards/{}", made["id"].as_str().unwrap());
    assert_eq!(rest.settled(&board).await["version"], 1);

    let said = rest.post(&format!("{board}/messages"), json!({"text": "pin 1 4"})).await;
    assert_eq!(said["plan"]["number"], 1);
    // The descriptions land between the plan and its yes.
    rest.get(&format!("{board}/summary?wait=true")).await;
    let said = rest.post(&format!("{board}/messages"), json!({"text": "approve"})).await;
    assert_says(&said["replies"].to_string(), &["applied as v2"]);
}

#[tokio::test]
async fn only_health_and_the_api_document_need_no_token() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let stranger = server.rest.with_token("wrong");
    assert_eq!(stranger.get("/healthz").await["status"], "ok");
    assert!(stranger.get("/openapi.json").await["paths"]["/v1/boards"].is_object());
    assert_eq!(stranger.call(Method::GET, "/v1/boards", None).await.0, 401);
}

#[tokio::test]
async fn a_token_is_made_on_the_first_start() {
    use tokio::io::AsyncBufReadExt;
    let weighin = Binary::offline().set("WEIGHIN_API_TOKEN", "");
    let mut server = weighin.serve().await;
    let mut said = tokio::io::BufReader::new(server.process.stdout.take().unwrap()).lines();
    let line = said.next_line().await.unwrap().unwrap();
    let owner = server.rest.with_token(line.rsplit(' ').next().unwrap());
    assert_eq!(owner.get("/v1/boards").await["boards"], json!([]));
    assert_eq!(server.rest.call(Method::GET, "/v1/boards", None).await.0, 401);
}

#[tokio::test]
async fn a_second_file_for_a_field_that_takes_one_is_refused_and_not_dropped() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let file = |text: &str| Part::text(text.to_owned()).file_name("a.csv");
    let form = Form::new().text("task", "urgency").text("scale", "1-4").text("offline", "true");
    let form = form
        .part("file", file(&tickets_csv(2)))
        .part("ratings", file("id,judge,score\n1,a,1\n"))
        .part("ratings", file("id,judge,score\n2,a,4\n"));
    let reply = server.rest.request(Method::POST, "/v1/boards").multipart(form).send().await;
    assert_says(&reply.unwrap().text().await.unwrap(), &["`ratings` takes one file"]);
}
