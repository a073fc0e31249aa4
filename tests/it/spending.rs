//! Caps that hold, and jobs that outlast a failing model.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};
use weighin::domain::Digest;

use crate::support::binary::Binary;
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::ticket_board;
use crate::support::team::{assert_says, eventually};

const QUICK_RETRIES: &str = "[models.fake]\nretry_millis = 1\n";

async fn scores_by(model: &FakeModel, configuration: &str) -> Value {
    let weighin = Binary::with(model).configured(configuration);
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ticket_board(35, true)).await;
    server.rest.get(&format!("{board}/scores")).await
}

#[tokio::test]
async fn a_cap_holds_under_concurrency_and_a_kill_and_then_asks() {
    // A token costs a thousandth of a dollar, so both caps come to 30,000 tokens.
    for cap in [json!({"tokens": 30_000}), json!({"dollars": 30.0})] {
        let judge = FakeJudge::new().or(|_| Reply::refusal());
        let model =
            FakeModel::start(move |call| judge(call).after(Duration::from_millis(30))).await;
        let weighin = Binary::with(&model)
            .configured("[models.fake]\nprice = { input = 1000.0, output = 1000.0 }");
        let mut server = weighin.serve().await;
        let board = server.rest.new_board(ticket_board(70, false)).await;
        server.rest.post(&format!("{board}/jobs/1/start"), json!({"cap": cap})).await;
        eventually(|| model.totals().calls > 30).await;
        server.process.kill().await.unwrap();

        let server = weighin.serve().await;
        let paused = server.rest.settled(&board).await;
        assert_says(paused["jobs"][0]["cause"].as_str().unwrap(), &["cap"]);
        let spent = model.totals().input_tokens + model.totals().output_tokens;
        assert!(model.totals().most_in_flight > 4 && spent <= 30_000, "{:?}", model.totals());

        server.rest.post(&format!("{board}/jobs/1/resume"), json!({})).await;
        assert_eq!(server.rest.settled(&board).await["status"], "ready");
    }
}

#[tokio::test]
async fn three_failures_in_ten_change_no_score() {
    let judge = FakeJudge::new().or(|_| Reply::refusal());
    let flaky =
        FakeModel::start(move |call| match Digest::of([call.number.to_string()]).seed() % 50 {
            0..4 => Reply::status(429),
            4..8 => Reply::status(500),
            8..11 => Reply::cut("{\"reason\": \"Wha"),
            11..14 => Reply::text("{\"higher\": A"),
            14 => judge(call).after(Duration::from_secs(60)),
            _ => judge(call),
        })
        .await;
    let clean = scores_by(&FakeJudge::new().start().await, "").await;
    assert_eq!(scores_by(&flaky, &format!("{QUICK_RETRIES}timeout_millis = 1500")).await, clean);
}

#[tokio::test]
async fn a_job_pauses_with_the_cause_while_the_model_is_away_and_resumes_after() {
    let outages = [
        (Reply::status(503), "503"),
        (Reply::error(429, "insufficient_quota", "No credit is left."), "quota"),
    ];
    let clean = scores_by(&FakeJudge::new().start().await, "").await;
    for (outage, cause) in outages {
        let (judge, back) =
            (FakeJudge::new().or(|_| Reply::refusal()), Arc::new(AtomicBool::new(false)));
        let is_back = back.clone();
        let model = FakeModel::start(move |call| {
            if call.number < 50 || is_back.load(Relaxed) { judge(call) } else { outage.clone() }
        })
        .await;
        let weighin = Binary::with(&model).configured(QUICK_RETRIES);
        let server = weighin.serve().await;
        let board = server.rest.new_board(ticket_board(35, true)).await;
        assert_says(
            server.rest.settled(&board).await["jobs"][0]["cause"].as_str().unwrap(),
            &[cause],
        );

        back.store(true, Relaxed);
        server.rest.post(&format!("{board}/jobs/1/resume"), json!({})).await;
        server.rest.settled(&board).await;
        assert_eq!(server.rest.get(&format!("{board}/scores")).await, clean);
    }
}
