//! The cache, the budget, the queue, and servers that fail.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use futures::future::join_all;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use weighin::domain::{Cost, Digest};
use weighin::model::{
    Answer, Ledger, MemoryLedger, ModelError, ModelSettings, OverBudget, Price, Request, Urgency,
    Want,
};

use crate::model_replies::{Rating, rate, rated, score, unusable};
use crate::support::fake_model::{FakeModel, Reply, model_with};

const NEVER: Duration = Duration::from_secs(3600);

#[track_caller]
fn unavailable(result: Result<u8, ModelError>) -> String {
    match result {
        Err(ModelError::Unavailable(cause)) => cause,
        other => panic!("expected Unavailable, got {other:?}"),
    }
}

/// Holds the tokens spent or reserved under a cap.
struct Capped {
    cap: u64,
    held: Mutex<u64>,
}

impl Ledger for Capped {
    fn recall(&self, _: Digest) -> Option<Answer> {
        None
    }

    fn reserve(&self, at_most: Cost) -> Result<(), OverBudget> {
        let mut held = self.held.lock().unwrap();
        if *held + at_most.tokens() > self.cap {
            return Err(OverBudget("the cap".into()));
        }
        *held += at_most.tokens();
        Ok(())
    }

    fn settle(&self, reserved: Cost, spent: Cost) {
        let mut held = self.held.lock().unwrap();
        *held = *held - reserved.tokens() + spent.tokens();
    }

    fn remember(&self, _: Digest, _: &Answer) {}
}

#[tokio::test]
async fn an_answer_is_reused_only_for_the_same_model_prompt_and_schema() {
    let server = FakeModel::start(|_| rated(3)).await;
    let ledger = MemoryLedger::default();
    let other_schema = Want::json::<weighin::domain::Refit>();
    let other_model =
        model_with(&ModelSettings { model: Some("other".into()), ..server.settings() });
    for (model, request, calls) in [
        (server.model(), rate("a"), 1),
        (server.model(), rate("a"), 1),
        (server.model(), rate("b"), 2),
        (server.model(), Request { prefix: "Grade it.".into(), ..rate("a") }, 3),
        (server.model(), Request { want: other_schema, ..rate("a") }, 4),
        (other_model, rate("a"), 5),
    ] {
        model.ask(&request, &ledger, Urgency::Bulk, Answer::parse::<Rating>).await.unwrap();
        assert_eq!(server.totals().calls, calls);
    }
}

#[tokio::test]
async fn a_rejected_answer_goes_back_with_the_reason_and_is_not_kept() {
    let server = FakeModel::start(|call| match call.messages().last().unwrap().to_string() {
        last if last.contains("at most 5") => rated(5),
        _ => rated(9),
    })
    .await;
    let (model, ledger, request) = (server.model(), MemoryLedger::default(), rate("a"));
    let within = |answer: &Answer| match answer.parse::<Rating>()?.score {
        score @ ..=5 => Ok(score),
        _ => Err("the score must be at most 5".to_owned()),
    };
    assert_eq!(model.ask(&request, &ledger, Urgency::Bulk, within).await, Ok(5));
    let kept = model.ask(&request, &ledger, Urgency::Bulk, Answer::parse::<Rating>).await;
    assert_eq!((kept.unwrap().score, server.totals().calls), (5, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn three_failures_in_ten_change_no_answer() {
    let chance = Mutex::new(rand_chacha::ChaCha8Rng::seed_from_u64(9));
    let right = |body: &str| (body.parse::<u32>().unwrap() % 5) as u8;
    let server = FakeModel::start(move |call| match chance.lock().unwrap().random_range(0..1000) {
        0..60 => Reply::status(429),
        60..120 => Reply::raw(500, "<html>Oops".into()),
        120..125 => rated(9).after(NEVER),
        125..180 => Reply::cut("{\"score\": 9"),
        180..230 => Reply::text("{\"score\": 9,, oops"),
        230..260 => Reply::text("not JSON at all"),
        260..280 => Reply::raw(200, json!({"error": {"code": 502, "message": "upstream"}})),
        280..300 => Reply::raw(200, "{\"choices\": [{\"mess".into()),
        _ => rated(right(call.user())),
    })
    .await;
    let model =
        &model_with(&ModelSettings { timeout_millis: NonZeroU32::new(700), ..server.settings() });
    let ask =
        |record: u32| async move { (record.to_string(), score(model, &record.to_string()).await) };
    for (record, answer) in join_all((0..2000).map(ask)).await {
        assert_eq!(answer, Ok(right(&record)));
    }
    assert!(model.usage().failures > 600);
}

#[tokio::test]
async fn retry_after_is_obeyed() {
    let server = FakeModel::start(|call| match call.number {
        0 => Reply::raw(429, json!([{"error": {"code": 429}}])).header("retry-after", "0.3"),
        _ => rated(1),
    })
    .await;
    let started = Instant::now();
    assert_eq!(score(&server.model(), "a").await, Ok(1));
    assert!(started.elapsed() >= Duration::from_millis(300));
}

#[tokio::test]
async fn an_exhausted_quota_stops_at_once_and_can_resume() {
    let server = FakeModel::start(|call| match call.number {
        0 => Reply::error(429, "insufficient_quota", "You exceeded your quota."),
        _ => rated(1),
    })
    .await;
    let model = server.model();
    assert!(unavailable(score(&model, "a").await).contains("quota is exhausted"));
    assert_eq!(server.totals().calls, 1);
    assert_eq!(score(&model, "a").await, Ok(1));
}

#[tokio::test]
async fn a_model_that_stays_down_says_why() {
    for (reply, why) in [
        (Reply::status(500), "500"),
        (Reply::status(429), "429"),
        (Reply::status(429).header("retry-after", "86400"), "429"),
        (Reply::status(404), "model's name"),
        (rated(1).after(NEVER), "timed out"),
    ] {
        let server = FakeModel::start(move |_| reply.clone()).await;
        let timeout_millis = NonZeroU32::new(if why == "timed out" { 20 } else { 60_000 });
        let model = model_with(&ModelSettings { timeout_millis, ..server.settings() });
        let cause = unavailable(score(&model, "a").await);
        assert!(cause.contains(why), "{cause}");
    }
}

#[tokio::test]
async fn one_request_that_breaks_the_server_does_not_stop_the_job() {
    let server = FakeModel::start(|call| match call.user() {
        "poison" => Reply::status(500),
        _ => Reply::choice("yes"),
    })
    .await;
    assert!(unusable(score(&server.model(), "poison").await).contains("answers other requests"));
}

#[tokio::test]
async fn errors_repeat_neither_the_key_nor_the_record() {
    for status in [400, 401, 500] {
        let echo = move |call: &crate::support::fake_model::Call| {
            Reply::error(
                status,
                "bad",
                &format!("{:?} {}", call.headers["authorization"], call.user()),
            )
        };
        let server = FakeModel::start(echo).await;
        let settings = ModelSettings { api_key: Some("sk-private".into()), ..server.settings() };
        let cause = unavailable(score(&model_with(&settings), "private words").await);
        assert!(!format!("{cause} {settings:?}").contains("private"), "{cause}");
    }
}

#[tokio::test]
async fn redirects_are_not_followed() {
    let elsewhere = FakeModel::start(|_| rated(1)).await;
    let target = format!("{}/chat/completions", elsewhere.url);
    let server = FakeModel::start(move |_| Reply::status(307).header("location", &target)).await;
    assert!(unavailable(score(&server.model(), "a").await).contains("redirects"));
    assert_eq!(elsewhere.totals().calls, 0);
}

#[tokio::test]
async fn a_pool_shares_the_work_and_outlives_a_server() {
    let steady = FakeModel::start(|_| rated(1)).await;
    let failing =
        FakeModel::start(|call| if call.number < 5 { rated(1) } else { Reply::status(502) }).await;
    let locked = FakeModel::start(|_| Reply::status(401)).await;
    let pool = vec![failing.url.clone(), locked.url.clone()];
    let model = model_with(&ModelSettings { pool, ..steady.settings() });
    assert!(join_all((0..100).map(|_| score(&model, "a"))).await.iter().all(|it| *it == Ok(1)));
    assert_eq!(steady.totals().calls, 95);
}

#[tokio::test]
async fn concurrency_is_bounded_and_spending_stays_under_the_cap() {
    let server = FakeModel::start(|_| rated(1).after(Duration::from_millis(5))).await;
    let price = Some(Price { input: 2.0, output: 8.0, cached_input: None });
    let model = model_with(&ModelSettings {
        concurrency: NonZeroUsize::new(6),
        price,
        ..server.settings()
    });
    let (ledger, request) = (Capped { cap: 5000, held: Mutex::new(0) }, rate("a"));
    let ask = |_| model.ask(&request, &ledger, Urgency::Bulk, Answer::parse::<Rating>);
    let answers = join_all((0..200).map(ask)).await;
    assert!(matches!(answers[199], Err(ModelError::OverBudget(_))));

    let (totals, spent) = (server.totals(), model.usage().spent);
    assert!((2..=6).contains(&totals.most_in_flight));
    assert!((3000..=5000).contains(&spent.tokens()));
    assert_eq!(
        (spent.input_tokens, spent.output_tokens),
        (totals.input_tokens, totals.output_tokens)
    );
    assert_eq!(*ledger.held.lock().unwrap(), spent.tokens());
    let dollars = (2 * totals.input_tokens + 8 * totals.output_tokens) as f64 / 1e6;
    assert!((spent.dollars.unwrap() - dollars).abs() < 1e-9);
    let forecast = model.forecast_cost(&request, "", 0).input_tokens * spent.calls;
    assert!(forecast.abs_diff(spent.input_tokens) * 10 < forecast);
}

#[tokio::test]
async fn a_person_does_not_wait_behind_a_job_and_a_cancelled_job_settles() {
    let server = FakeModel::start(|call| match call.user() {
        "bulk" => rated(1).after(NEVER),
        _ => rated(2),
    })
    .await;
    let model =
        model_with(&ModelSettings { concurrency: NonZeroUsize::new(2), ..server.settings() });
    let (job, person) = (MemoryLedger::default(), MemoryLedger::default());
    let (bulk, urgent) = (rate("bulk"), rate("urgent"));
    let ask = |_| model.ask(&bulk, &job, Urgency::Bulk, Answer::parse::<Rating>);
    tokio::select! {
        biased;
        _ = join_all((0..10).map(ask)) => panic!("the job cannot end"),
        answer = model.ask(&urgent, &person, Urgency::Interactive, Answer::parse::<Rating>) => {
            assert_eq!(answer.unwrap().score, 2);
        }
    }
    assert_eq!((job.spent().calls, model.usage().in_flight, model.usage().queued), (2, 0, 0));
}
