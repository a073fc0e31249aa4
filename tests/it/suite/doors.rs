//! Suites on the command line and over REST, with the real binary.

use std::path::Path;
use std::time::Duration;

use reqwest::Method;

use super::*;
use crate::support::binary::{Binary, Ran};
use crate::support::team::{PATIENCE, assert_says};

fn weighin(model: &FakeModel, shop: &Shop) -> Binary {
    let weighin = Binary::with(model).configured(&shop.config());
    weighin.write("handbook.md", HANDBOOK);
    weighin.set("SHOP_KEY", SECRET).set("WEIGHIN_LOG", "trace")
}

async fn suite(weighin: &Binary, arguments: &str) -> Ran {
    let ran = weighin.run(&["suite"].into_iter().chain(arguments.split(' ')).collect_vec()).await;
    assert!(!ran.stdout.contains(SECRET) && !ran.stderr.contains(SECRET));
    ran
}

#[track_caller]
fn assert_fails(ran: &Ran, cause: &str) {
    assert!(!ran.succeeded, "{}", ran.stdout);
    assert_says(&ran.stderr, &[cause]);
}

fn holds(path: &Path, text: &str) -> bool {
    match path.read_dir() {
        Ok(entries) => entries.into_iter().any(|entry| holds(&entry.unwrap().path(), text)),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(text),
    }
}

#[tokio::test]
async fn the_exit_status_serves_as_a_check_in_ci() {
    let (shop, model) = (Shop::start().await, FakeModel::start(model()).await);
    let weighin = weighin(&model, &shop);
    weighin.write("questions.csv", questions_csv(18));
    assert_says(&suite(&weighin, "probe shop").await.stdout, &["Bearer [secret]"]);
    let made = suite(
        &weighin,
        "new shop --knowledge handbook.md --questions questions.csv --personas 2 --yes --json",
    )
    .await
    .json();
    assert_eq!(["questions", "personas"].map(|part| made[part].as_array().unwrap().len()), [18, 2]);

    assert_fails(&suite(&weighin, "run").await, "Pass --yes");
    assert_eq!(shop.asked().len(), 1);
    assert_fails(
        &suite(&weighin, "run --yes --min-pass-rate 0.5").await,
        "accuracy: all its scores are withheld",
    );
    assert!(suite(&weighin, "results").await.succeeded);

    let label = |n: usize| format!("label q{} {}\n", n + 1, truth(&wording(n)));
    let chat = ["chat", "--board", made["id"].as_str().unwrap()];
    weighin.run_typing(&chat, &(0..6).map(label).join("")).await;
    assert_fails(
        &suite(&weighin, "results --fail-on-withheld").await,
        "12 of its scores are withheld",
    );
    assert_says(&weighin.run_typing(&chat, &(6..18).map(label).join("")).await.stdout, &["passes"]);
    let checks = "--min-pass-rate 60% --fail-on-withheld --fail-on-regression";
    let same = suite(&weighin, &format!("run --yes --json {checks}")).await.json();
    assert_eq!(same["run"]["rubrics"][0]["passed"], 12);

    shop.regress();
    let worse = suite(&weighin, &format!("run --yes {checks}")).await;
    assert_fails(&worse, "pass rate of 33.3% is below 60.0%; accuracy: 6 of the answers got worse");
    assert_says(&worse.stdout, &["Run 2 → run 3", "now \"Refunds take 90 days.\""]);
    assert_eq!(
        suite(&weighin, "compare 1 2 --json").await.json()["rubrics"][0]["worse"],
        json!([])
    );
    assert_says(
        &suite(&weighin, "trend --charts charts").await.stdout,
        &["Run 3 of shop: 6 of 18 pass"],
    );
    assert!(weighin.path("charts/trend-1.png").exists());
    assert_says(&suite(&weighin, "export replies --run 1").await.stdout, &["Refunds take 5 days."]);
    assert_says(&suite(&weighin, "export personas").await.stdout, &["Buyer 1,Busy"]);
    assert!(
        holds(&weighin.path("data"), "Bearer [secret]") && !holds(&weighin.path("data"), SECRET)
    );
}

#[tokio::test]
async fn a_killed_run_is_resumed_where_it_stopped() {
    let stuck =
        |call: &Call| (6..8).contains(&call.number).then(|| Reply::status(500).after(PATIENCE));
    let (shop, model) = (Shop::start_with(stuck).await, FakeModel::start(model()).await);
    let weighin = weighin(&model, &shop);
    weighin.write("questions.csv", questions_csv(10));
    suite(&weighin, "new shop --knowledge handbook.md --questions questions.csv --yes --json")
        .await
        .json();
    let mut process = weighin.command(&["suite", "run", "--yes"]).spawn().unwrap();
    while shop.asked().len() < 8 {
        assert!(process.try_wait().unwrap().is_none());
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    process.kill().await.unwrap();

    let resumed = suite(&weighin, "run --json").await.json();
    assert_eq!(
        (&resumed["run"]["number"], &resumed["run"]["status"]),
        (&json!(1), &json!("finished"))
    );
    assert_eq!((shop.asked().len(), shop.asked().iter().unique().count()), (12, 10));
}

#[tokio::test]
async fn a_suite_is_built_and_run_over_rest() {
    let (shop, model) = (Shop::start().await, FakeModel::start(model()).await);
    let weighin = weighin(&model, &shop);
    let server = weighin.serve().await;
    let rest = &server.rest;
    let listed = json!([{"name": "shop", "purpose": "Answers questions about orders", "audience": "Customers"}]);
    assert_eq!(rest.get("/v1/targets").await["targets"], listed);
    assert_eq!(
        rest.post("/v1/targets/shop/probe", json!({"question": "refund"})).await["answer"],
        "Refunds take 5 days."
    );

    let new = json!({"target": "shop", "knowledge": [{"name": "handbook.md", "text": HANDBOOK}]});
    let made = rest.post("/v1/suites", new).await;
    let id = made["id"].as_str().unwrap();
    let (path, board) = (format!("/v1/suites/{id}"), format!("/v1/boards/{id}"));
    let edits = json!({"edits": [
        {"edit": "generate_questions", "count": 4, "styles": ["brief"]},
        {"edit": "add_question", "text": "Hello?", "type": "edge"},
        {"edit": "generate_personas", "count": 2},
        {"edit": "add_rubric", "name": "Tone", "criterion": "It is civil."},
    ]});
    let plan = rest.post(&format!("{path}/plans"), edits).await;
    assert_says(
        plan["steps"][0].as_str().unwrap(),
        &["(Buyer 0, typical, in scope, English, brief)"],
    );
    let plan = rest.post(&format!("{path}/plans/1/revise"), json!({"drop": [1]})).await;
    rest.post(&format!("/v1/plans/{}/approve", plan["id"].as_str().unwrap()), json!({})).await;
    assert_eq!(rest.get(&path).await["questions"][3]["type"], "edge");

    let (status, waiting) = rest.call(Method::POST, &format!("{path}/runs"), None).await;
    assert_eq!((status, &waiting["status"]), (202, &json!("waiting")));
    rest.post(&format!("{board}/jobs/{}/start", waiting["job"]["number"]), json!({})).await;
    let answered = rest.get(&format!("{path}/runs/1?wait=true")).await;
    assert_eq!(answered["status"], "waiting");
    rest.post(&format!("{board}/jobs/{}/start", answered["job"]["number"]), json!({})).await;
    let run = rest.get(&format!("{path}/runs/1?wait=true")).await;
    let tone = &run["rubrics"][1];
    assert_eq!(
        (&tone["rubric"], &tone["withheld"], &tone["pass_rate"]),
        (&json!("Tone"), &json!(4), &json!(null))
    );
    assert_eq!(
        rest.get(&format!("/v1/boards/{}", tone["board"].as_str().unwrap())).await["method"],
        "jury"
    );
    assert_eq!(rest.call(Method::GET, &format!("{path}/comparison"), None).await.0, 409);
    let records = json!({"records": [{"id": "1", "text": "Hi"}]});
    assert_eq!(rest.call(Method::POST, &format!("{board}/records"), Some(records)).await.0, 409);

    let token = rest.post("/v1/tokens", json!({"name": "other", "role": "propose"})).await;
    let other = rest.with_token(token["secret"].as_str().unwrap());
    for part in ["", "/runs", "/runs/1", "/comparison", "/export?table=replies"] {
        assert_eq!(other.call(Method::GET, &format!("{path}{part}"), None).await.0, 404, "{part}");
    }
    assert_eq!(other.call(Method::POST, "/v1/targets/shop/probe", None).await.0, 403);
    assert!(!weighin.read("log").contains(SECRET));
}

#[tokio::test]
async fn a_yes_up_front_reaches_the_end_and_no_run_drops_off_the_list() {
    let (shop, model) = (Shop::start().await, FakeModel::start(model()).await);
    let weighin = weighin(&model, &shop);
    weighin.write("questions.csv", questions_csv(1));
    let new = "new shop --knowledge handbook.md --questions questions.csv --yes --json";
    let made = suite(&weighin, new).await.json();
    let (server, path) =
        (weighin.serve().await, format!("/v1/suites/{}", made["id"].as_str().unwrap()));
    for number in 1..=23 {
        server.rest.post(&format!("{path}/runs"), json!({"start": true})).await;
        let run = server.rest.get(&format!("{path}/runs/{number}?wait=true")).await;
        assert_eq!(run["status"], "finished");
    }
    let page = server.rest.get(&format!("{path}/runs?limit=2")).await;
    assert_eq!((&page["runs"][0]["number"], &page["next_cursor"]), (&json!(1), &json!("3")));
    assert_eq!(suite(&weighin, "results 2 --json").await.json()["comparison"]["from"], 1);
    assert_eq!(suite(&weighin, "trend").await.stdout.matches("Run ").count(), 20);
}

#[tokio::test]
async fn on_the_command_line_a_run_that_has_its_answers_waits_for_the_second_yes() {
    let (shop, model) = (Shop::start().await, FakeModel::start(model()).await);
    let weighin = weighin(&model, &shop);
    weighin.write("questions.csv", questions_csv(3));
    suite(&weighin, "new shop --knowledge handbook.md --questions questions.csv --yes").await;
    assert_fails(&weighin.run_typing(&["suite", "run"], "y\nn\n").await, "About 12 calls");
    assert_eq!(model.totals().calls, 0);
    assert_says(&weighin.run_typing(&["suite", "run"], "y\n").await.stdout, &["Run 1 of shop"]);
    assert_eq!(shop.asked().len(), 3);
}
