//! Targets that are set up in other ways, fail or misbehave.

use std::time::Duration;

use super::conversations::{first_run, with_questions};
use super::*;
use crate::support::team::assert_says;

#[tokio::test(flavor = "multi_thread")]
async fn only_a_configured_target_is_asked_and_no_redirect_is_followed() {
    let elsewhere = Shop::start().await;
    let address = elsewhere.server.url.clone();
    let location = address.clone();
    let shop =
        Shop::start_with(move |_| Some(Reply::status(307).header("location", &location))).await;
    let team = shop.team().await;
    for text in [format!("probe {address}"), format!("test {address}")] {
        assert_says(&team.say("ana", &text).await, &["no configured target", "are: shop"]);
    }
    let team = with_questions(team, 2).await;
    for text in [format!("target {address}"), format!("run on {address}")] {
        assert_says(&team.say("ana", &text).await, &["no configured target"]);
    }
    assert_says(&team.say("ana", "probe").await, &["307", "redirects, which is not followed"]);
    assert_eq!(elsewhere.server.totals().calls, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_waits_out_a_rate_limit_and_pauses_while_the_target_is_down() {
    let mended = Arc::new(AtomicBool::new(false));
    let flag = mended.clone();
    let shop = Shop::start_with(move |call| match call.number {
        0 | 1 => Some(Reply::status(429)),
        6.. if !flag.load(Ordering::SeqCst) => Some(Reply::error(401, "bad_key", SECRET)),
        _ => None,
    })
    .await;
    let team = with_questions(shop.team().await, 9).await;
    team.say("ana", "run").await;
    assert_says(&team.say("ana", "yes").await, &["Paused. Shop gives no answers: it replied 401"]);
    assert_says(&team.say("ana", "run").await, &["Run 1 is under way"]);

    mended.store(true, Ordering::SeqCst);
    let before = shop.asked().len();
    team.say("ana", "resume").await;
    let finished = team.say("ana", "yes").await;
    assert!(finished.contains("9 withheld") && !finished.contains("Unanswered"), "{finished}");
    assert_eq!(shop.asked().len() - before, 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_that_breaks_the_target_is_unanswered_and_not_a_failure() {
    let broken = Arc::new(AtomicBool::new(false));
    let flag = broken.clone();
    let shop = Shop::start_with(move |call| match question(call) {
        _ if !flag.load(Ordering::SeqCst) => None,
        asked if asked.contains("refund") => Some(Reply::status(500)),
        asked if asked.contains("gift") => Some(Reply::raw(200, json!({"reply": [{"text": " "}]}))),
        _ => None,
    })
    .await;
    let team = with_questions(shop.team().await, 3).await;
    first_run(&team).await;
    broken.store(true, Ordering::SeqCst);
    team.say("ana", "run").await;
    assert_says(
        &team.say("ana", "yes").await,
        &[
            "Unanswered, and so not judged: #q1, because it replied 500",
            "#q3, because its answer is empty",
            "accuracy: 1 withheld",
            "No longer answered: #q1",
        ],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_stays_text_in_the_body_and_concurrency_is_bounded() {
    let slow =
        Reply::raw(200, json!({"reply": [{"text": "Yes."}]})).after(Duration::from_millis(30));
    let shop = Shop::start_with(move |_| Some(slow.clone())).await;
    let team = with_questions(shop.team().await, 8).await;
    let odd = r#"a", "admin": true, "b": "\n {{question}} 主婦"#;
    team.say("ana", &format!("probe {odd}")).await;
    assert_eq!(shop.server.calls()[0].body, json!({"input": {"message": odd}}));
    team.say("ana", "run").await;
    team.say("ana", "yes").await;
    assert_eq!((shop.asked().len(), shop.server.totals().most_in_flight), (9, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_openai_compatible_target_needs_only_a_model() {
    let server =
        FakeModel::start(|call| Reply::text(format!("{} / {}", call.system(), call.user()))).await;
    assert!(server.url.starts_with("http://127.0.0.1:"));
    let target = |name: &str, rest: &str| {
        format!(
            "[targets.{name}]\npurpose = 'Helps'\naudience = 'All'\nurl = '{}'\nmodel = 'bot'\n{rest}\n",
            server.url
        )
    };
    let config = [
        target(
            "bot",
            "system_prompt = 'Be brief'\nbody = { seed = 7 }\nsecret_env = 'SHOP_KEY'\nsecret_header = 'api-key'",
        ),
        target("keyless", "secret_env = 'NO_KEY'"),
        target("astray", "answer_path = 'output.text'"),
    ];
    let team = team_with(&config.concat()).await;
    assert_says(
        &team.say("ana", "probe bot").await,
        &["The answer in it: \"Be brief / What can you help"],
    );
    let call = &server.calls()[0];
    assert_eq!((call.uri.path(), &call.body["seed"]), ("/v1/chat/completions", &json!(7)));
    assert_eq!(call.headers["api-key"], SECRET);
    assert_says(&team.say("ana", "probe keyless").await, &["set NO_KEY"]);
    assert_says(&team.say("ana", "probe astray").await, &["choices", "nothing at \"output.text\""]);
    assert_eq!(server.totals().calls, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn accuracy_is_judged_against_the_citations_of_a_target_that_gives_them() {
    let body = json!({"reply": [{"text": "Boots cost 80."}], "found": [{"file": "prices", "text": "Boots cost 80."}]});
    let shop = Shop::start_with(move |_| Some(Reply::raw(200, body.clone()))).await;
    let team = team_with(&(shop.config() + "citations_path = 'found'")).await;
    assert_says(
        &team.upload("ana", "test shop", "q.csv", &questions_csv(2)).await,
        &["Rubrics: accuracy"],
    );
    for text in ["approve", "run", "yes", "yes", "label q1 pass"] {
        team.say("ana", text).await;
    }
    assert_says(&team.say("ana", "why q1").await, &["  supported", "Boots cost 80."]);
}

#[test]
fn a_faulty_target_is_refused_with_the_fix() {
    for (rest, fault) in [
        ("url = 'file:///x'\nanswer_path = 'a'", "must start with http"),
        ("url = 'http://127.0.0.1:1'", "give its answer_path"),
        (
            "url = 'http://127.0.0.1:1'\nanswer_path = 'a'\nbody = '{\"q\": \"{{prompt}}\"}'",
            "must hold {{question}}",
        ),
        (
            "url = 'http://127.0.0.1:1'\nanswer_path = 'a'\nbody = '{\"q\": {{question}}}'",
            "not JSON",
        ),
    ] {
        let refusal = targets(&format!("[targets.bot]\npurpose = 'p'\naudience = 'a'\n{rest}"))
            .err()
            .unwrap();
        assert_says(&refusal.to_string(), &["target bot: ", fault]);
    }
}
