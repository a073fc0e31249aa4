//! What an operator relies on: commands beside a server, logs, metrics, limits and privacy.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::binary::{Binary, TOKEN};
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::ladder;
use crate::support::team::{assert_says, tickets_csv};

const SCORE: [&str; 8] =
    ["score", "tickets.csv", "--task", "How urgent is it?", "--scale", "1-4", "--yes", "--json"];

#[tokio::test]
async fn commands_do_the_same_with_a_server_without_one_and_after_it_was_killed() {
    let model = FakeJudge::new().start().await;
    let weighin = Binary::with(&model);
    weighin.write("tickets.csv", tickets_csv(14));
    let mut exports = Vec::new();
    for serving in [false, true, false] {
        let server = if serving { Some(weighin.serve().await) } else { None };
        let scored = weighin.run(&SCORE).await.json();
        let id = scored["board"].as_str().unwrap();
        assert_says(&weighin.run(&["boards"]).await.stdout, &[id, "ready", "v1", "tickets.csv"]);
        let chat = weighin.run_typing(&["chat", "--board", id], "pin 1 4\napprove\n").await;
        assert_says(&chat.stdout, &["Scored (v1)", "applied as v2"]);
        exports.push(weighin.run(&["export", id]).await.stdout);

        assert_says(&weighin.run(&["erase", "..", "--yes"]).await.stderr, &["no board \"..\""]);
        assert_says(&weighin.run(&["erase", id]).await.stderr, &["nothing was erased"]);
        assert!(weighin.run(&["erase", id, "--yes"]).await.succeeded);
        let gone = weighin.run(&["export", id]).await;
        assert_eq!(
            (gone.succeeded, gone.stderr),
            (false, format!("weighin: there is no board {id}\n"))
        );
        if let Some(mut server) = server {
            server.process.kill().await.unwrap();
        }
    }
    assert_says(&exports[0], &["Account 1.,4,"]);
    assert!(exports.iter().all(|export| *export == exports[0]));
}

#[tokio::test]
async fn a_folder_of_documents_is_scored_under_its_file_names() {
    let weighin = Binary::offline();
    std::fs::create_dir_all(weighin.path("essays/late")).unwrap();
    weighin.write("essays/café \"1\".md", "A short one.");
    weighin.write("essays/late/two.txt", "A longer one than that.");
    weighin.write("ratings.csv", "id,judge,score\n\"café \"\"1\"\".md\",a,1\nlate/two.txt,a,4\n");
    let command = "score essays --task Length --scale 1-4 --ratings ratings.csv --offline --json";
    let scored = weighin.run_line(command).await.json();
    let expected = json!([{"id": "café \"1\".md", "score": 1}, {"id": "late/two.txt", "score": 4}]);
    assert_eq!(scored["scores"], expected);
}

#[tokio::test]
async fn a_token_is_made_shared_listed_and_revoked_by_command() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let board = server.rest.scored_board(ladder(4)).await;
    let id = board.rsplit('/').next().unwrap();
    let made = weighin.run(&["tokens", "create", "ci", "--role", "read", "--board", id]).await;
    let ci = server.rest.with_token(made.stdout.trim());
    assert_eq!(ci.get(&board).await["version"], 1);
    let listed = weighin.run(&["tokens"]).await.stdout;
    assert_says(&listed, &["ci", "read"]);
    assert!(!listed.contains(&ci.token));
    assert!(weighin.run(&["tokens", "revoke", "ci"]).await.succeeded);
    assert_eq!(ci.call(Method::GET, &board, None).await.0, 401);
}

#[tokio::test]
async fn metrics_count_what_the_model_was_asked() {
    let model = FakeJudge::new().start().await;
    let weighin = Binary::with(&model);
    weighin.write("tickets.csv", tickets_csv(14));
    let server = weighin.serve().await;
    assert!(weighin.run(&SCORE[..7]).await.succeeded);
    let metrics = server.rest.request(Method::GET, "/metrics").send().await.unwrap();
    let (metrics, totals) = (metrics.text().await.unwrap(), model.totals());
    assert_says(
        &metrics,
        &[
            &format!("weighin_model_calls_total{{model=\"fake\"}} {}\n", totals.calls),
            &format!(
                "weighin_model_input_tokens_total{{model=\"fake\"}} {}\n",
                totals.input_tokens
            ),
            "weighin_model_queued_calls{model=\"fake\"} 0\n",
            "weighin_jobs{state=\"running\"} 0\n",
            "weighin_solve_seconds_bucket{le=\"+Inf\"} 1\n",
            "weighin_http_requests_total{route=\"/v1/boards\",status=\"202\"} 1\n",
        ],
    );
}

#[tokio::test]
async fn one_tokens_haste_does_not_hold_up_another() {
    let weighin = Binary::offline().configured("requests_per_minute = 2");
    let server = weighin.serve().await;
    let (ci, _) = server.rest.new_token("ci", "read").await;
    let calls = (0..8).map(|_| ci.request(Method::GET, "/v1/boards").send());
    let replies = futures::future::try_join_all(calls).await.unwrap();
    let refused = replies.into_iter().find(|reply| reply.status() == 429).unwrap();
    assert!(
        (1..=31).contains(&refused.headers()["retry-after"].to_str().unwrap().parse().unwrap())
    );
    assert_eq!(refused.json::<Value>().await.unwrap()["code"], "rate_limited");
    server.rest.get("/v1/boards").await;
}

#[tokio::test]
async fn secrets_and_text_stay_out_of_logs_errors_exports_and_the_store() {
    const KEY: &str = "sk-the-model's-key";
    // Providers quote the key and the prompt in their errors.
    let judge = FakeJudge::new();
    let model = FakeModel::start(move |call| match call.number % 9 {
        8 => Reply::error(500, "server_error", &format!("{KEY} failed on {}", call.body)),
        _ => judge.reply(call).unwrap(),
    })
    .await;
    let weighin = Binary::with(&model)
        .configured("[models.fake]\nretry_millis = 1")
        .set("OPENAI_API_KEY", KEY)
        .set("WEIGHIN_LOG", "trace")
        .set("WEIGHIN_LOG_FORMAT", "json");
    weighin.write("tickets.csv", tickets_csv(14));
    std::fs::create_dir(weighin.path("data")).unwrap();
    let server = weighin.serve().await;
    let rest = &server.rest;
    let made = rest.request(Method::POST, "/v1/tokens").header("idempotency-key", "a");
    let made = made.json(&json!({"name": "ci", "role": "read"})).send().await.unwrap();
    let token: Value = made.json().await.unwrap();
    let board =
        format!("/v1/boards/{}", weighin.run(&SCORE).await.json()["board"].as_str().unwrap());
    let mut shown = weighin.run(&["export"]).await.stdout;
    shown += &rest.get(&board).await.to_string();
    shown += &rest
        .call(Method::GET, &format!("{board}/records/Account?q=Account"), None)
        .await
        .1
        .to_string();
    shown += &rest.with_token(KEY).call(Method::GET, &board, None).await.1.to_string();

    while !weighin.read("log").contains("\"status\":401") {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    let log = weighin.read("log");
    assert_says(
        &log,
        &["a model call failed", "\"event\":\"scored\"", "\"route\":\"/v1/boards/{id}\""],
    );
    assert!(!log.contains("Account") && !log.contains("urgent"), "{log}");
    for line in log.lines().filter(|line| !line.starts_with("Listening")) {
        assert!(serde_json::from_str::<Value>(line).unwrap()["level"].is_string());
    }
    let stored = std::fs::read(weighin.path("data/store/db")).unwrap();
    let stored = String::from_utf8_lossy(&stored);
    assert_says(&stored, &["Account 1", "token:ci"]);
    for secret in [KEY, TOKEN, token["secret"].as_str().unwrap()] {
        assert!(![&*log, &shown, &stored].iter().any(|text| text.contains(secret)), "{secret}");
    }
    #[cfg(unix)]
    for path in ["data", "data/store", "data/server.json"] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            weighin.path(path).metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path}"
        );
    }
}

#[tokio::test]
async fn records_do_not_follow_a_models_redirect() {
    let elsewhere = FakeJudge::new().start().await;
    let location = format!("{}/chat/completions", elsewhere.url);
    let model =
        FakeModel::start(move |_| Reply::error(307, "moved", "").header("location", &location))
            .await;
    let weighin = Binary::with(&model);
    weighin.write("tickets.csv", tickets_csv(14));
    assert_says(&weighin.run(&SCORE).await.stderr, &["redirects are not followed"]);
    assert_eq!(elsewhere.totals().calls, 0);
}

#[tokio::test]
async fn the_docs_page_needs_nothing_but_the_server() {
    let weighin = Binary::offline();
    let server = weighin.serve().await;
    let page = server.rest.with_token("").request(Method::GET, "/docs").send().await.unwrap();
    assert_says(
        page.headers()["content-security-policy"].to_str().unwrap(),
        &["default-src 'none'"],
    );
    let page = page.text().await.unwrap();
    assert!(page.len() > 500_000 && page.contains("openapi.json"));
}
