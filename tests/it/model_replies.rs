//! What is sent to an OpenAI-compatible server, and how its replies are read.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use weighin::domain::*;
use weighin::model::{
    Answer, MemoryLedger, Model, ModelError, ModelSettings, Request, Schema, Tool, Turn, Urgency,
    Want,
};

use crate::support::fake_model::{FakeModel, Reply, check_strict, model_with};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Rating {
    pub score: u8,
    #[serde(default)]
    pub notes: Vec<String>,
}

pub fn rate(body: &str) -> Request {
    Request {
        prefix: "Rate it.".into(),
        body: body.into(),
        want: Want::json::<Rating>(),
        max_tokens: 100,
    }
}

pub fn rated(score: u8) -> Reply {
    Reply::json(json!({"score": score, "notes": null}))
}

pub async fn score(model: &Model, body: &str) -> Result<u8, ModelError> {
    let ledger = MemoryLedger::default();
    Ok(model.ask(&rate(body), &ledger, Urgency::Bulk, Answer::parse::<Rating>).await?.score)
}

async fn answer(model: &Model, want: Want) -> Result<Answer, ModelError> {
    let request = Request { want, ..rate("text") };
    model.ask(&request, &MemoryLedger::default(), Urgency::Bulk, |answer| Ok(answer.clone())).await
}

#[track_caller]
pub fn unusable<T: std::fmt::Debug>(result: Result<T, ModelError>) -> String {
    match result {
        Err(ModelError::Unusable(cause)) => cause,
        other => panic!("expected Unusable, got {other:?}"),
    }
}

#[test]
fn every_action_has_a_strict_schema() {
    let (strict, all) = (Schema::of::<Action>(), schemars::schema_for!(Action));
    let actions = strict.value()["anyOf"].as_array().unwrap();
    assert_eq!(actions.len(), all.as_value()["oneOf"].as_array().unwrap().len());
    for action in actions {
        assert_eq!(check_strict(action), Ok(()), "{action}");
        assert!(!action["description"].as_str().unwrap().is_empty(), "{action}");
    }
    assert!(check_strict(schemars::schema_for!(SetBounds).as_value()).is_err());
}

#[tokio::test]
async fn the_prefix_goes_first_with_the_shape_and_a_strict_schema() {
    let server = FakeModel::start(|_| rated(3)).await;
    assert_eq!(score(&server.model(), "a record").await, Ok(3));
    let call = &server.calls()[0];
    assert_eq!(
        call.system(),
        "Rate it.\n\nReply with JSON only, in this shape: \
         {\"score\": integer 0..255, \"notes\": [string]|null}"
    );
    assert_eq!(call.user(), "a record");
    assert_eq!(call.schema(), Schema::of::<Rating>().value());
    assert_eq!(call.body["response_format"]["json_schema"]["strict"], true);
}

#[tokio::test]
async fn json_is_read_from_fences_and_after_thinking() {
    for content in [
        "```json\n{\"score\": 4}\n```",
        "Here it is, as {score}:\n```\n{\"score\": 4}\n```\nAnything else?",
        "<think>Perhaps {\"score\": 1}.</think>\n{\"score\": 4}",
        "Perhaps {\"score\": 1}.</think>```json\n{\"score\": 4}```",
        "{\"score\": 4, \"notes\": [\"it says </think> and ``` {}\"]}",
    ] {
        let server = FakeModel::start(move |_| Reply::text(content)).await;
        assert_eq!(score(&server.model(), "text").await, Ok(4), "{content}");
        assert_eq!(server.totals().calls, 1);
    }
}

#[tokio::test]
async fn a_cut_reply_is_retried_with_more_room() {
    let server = FakeModel::start(|call| match call.body["max_tokens"].as_u64() {
        Some(400..) => rated(2),
        _ => Reply::cut("{\"score\": 2, \"no"),
    })
    .await;
    assert_eq!(score(&server.model(), "text").await, Ok(2));
    assert_eq!(server.totals().calls, 3);

    let endless = FakeModel::start(|_| Reply::cut(&"and on ".repeat(1000))).await;
    let cause = unusable(score(&endless.model(), "text").await);
    assert!(cause.contains("token limit of 800"), "{cause}");
    assert_eq!(endless.totals().calls, 6);
}

#[tokio::test]
async fn a_model_that_reasons_is_given_room_to() {
    let server = FakeModel::start(|call| match call.body["max_tokens"].as_u64() {
        Some(4000..) => rated(2),
        _ => Reply::cut("<think>Let me see"),
    })
    .await;
    let model = server.model();
    assert_eq!((score(&model, "one").await, score(&model, "two").await), (Ok(2), Ok(2)));
    assert_eq!(server.totals().calls, 3);
}

#[tokio::test]
async fn refusals_silence_and_prose_are_missing_evidence_at_bounded_cost() {
    let cases = [
        (Reply::refusal(), "refused"),
        (Reply::text(""), "empty"),
        (Reply::text("About 3."), "form"),
    ];
    for (reply, word) in cases {
        let server = FakeModel::start(move |_| reply.clone()).await;
        let model = server.model();
        for record in 0..30 {
            assert!(unusable(score(&model, &record.to_string()).await).contains(word));
        }
        assert!(server.totals().calls <= 30 * 4, "{word}: {}", server.totals().calls);
    }
}

#[tokio::test]
async fn a_rejected_parameter_is_left_out_from_then_on() {
    let parameters =
        ["logprobs", "temperature", "max_tokens", "max_completion_tokens", "response_format"];
    for rejected in parameters.map(|one| vec![one]).into_iter().chain([parameters.to_vec()]) {
        let server = FakeModel::start(move |call| {
            match rejected.iter().find(|name| call.body.get(name).is_some()) {
                Some(name) => {
                    Reply::error(400, "unsupported_parameter", &format!("No '{name}' here."))
                }
                None if call.user().contains("\"A\"|\"B\"") => Reply::choice("B"),
                None => Reply::text("I was not told the options."),
            }
        })
        .await;
        let model = server.model();
        let ask = || answer(&model, Want::choice(["A", "B"]));
        for chosen in futures::future::join_all((0..8).map(|_| ask())).await {
            assert_eq!(chosen, Ok(Answer::Choice { index: 1, probabilities: None }));
        }
        let calls = server.totals().calls;
        ask().await.unwrap();
        assert_eq!(server.totals().calls, calls + 1);
    }
}

#[tokio::test]
async fn a_choice_takes_its_probabilities_from_logprobs() {
    let server = FakeModel::start(|_| {
        Reply::text("{\"answer\":\"tie\"}").edit(|body| {
            let rival = |token: &str, chance: f64| json!({"token": token, "logprob": chance.ln()});
            let rivals = [rival(":\"t", 0.6), rival(":\"A", 0.2), rival(": ", 0.2)];
            body["choices"][0]["logprobs"] = json!({"content": [
                {"token": "{\"answer\""}, {"token": ":\"t", "top_logprobs": rivals}, {"token": "ie\"}"},
            ]});
        })
    })
    .await;
    let chosen = answer(&server.model(), Want::choice(["A", "B", "tie"])).await;
    assert_eq!(chosen, Ok(Answer::Choice { index: 2, probabilities: Some(vec![0.25, 0.0, 0.75]) }));
}

#[tokio::test]
async fn tool_calls_go_there_and_back() {
    let server = FakeModel::start(|call| match call.messages().last().unwrap()["role"].as_str() {
        Some("tool") => Reply::text("Done."),
        _ => Reply::tool(
            "set_bounds",
            json!({"records": ["7"], "where": null, "min": null, "max": 2}),
        )
        .edit(|body| {
            body["choices"][0]["message"]["tool_calls"][0]["extra_content"] = json!("signed")
        }),
    })
    .await;
    let model = server.model();
    let want = |turns| Want::Tools {
        tools: [Tool::of::<SetBounds>("set_bounds")].into(),
        turns,
        examples: [].into(),
    };
    let Ok(Answer::Tools { text, calls }) = answer(&model, want(vec![])).await else { panic!() };
    assert_eq!(calls[0].arguments, json!({"records": ["7"], "max": 2}));

    let result = Turn::ToolResult { call_id: calls[0].id.clone(), content: "ok".into() };
    let reply = answer(&model, want(vec![Turn::Assistant { text, calls }, result])).await;
    assert_eq!(reply, Ok(Answer::Tools { text: Some("Done.".into()), calls: vec![] }));
    assert_eq!(server.calls()[1].messages()[2]["tool_calls"][0]["extra_content"], "signed");
}

#[tokio::test]
async fn a_prompt_too_long_for_the_context_is_never_cut() {
    let long = "word ".repeat(5000);
    let server = FakeModel::start(|_| rated(1)).await;
    let small =
        model_with(&ModelSettings { context_tokens: NonZeroU32::new(2000), ..server.settings() });
    assert!(unusable(score(&small, &long).await).contains("context of 2000 tokens"));
    assert_eq!(server.totals().calls, 0);

    let error = json!({"error": {"code": 400, "type": "exceed_context_size_error", "message": ""}});
    let llama_cpp = FakeModel::start(move |_| Reply::raw(400, error.clone())).await;
    assert!(unusable(score(&llama_cpp.model(), &long).await).contains("too long"));

    let ollama = FakeModel::start(|call| {
        rated(1).edit(|body| {
            body["system_fingerprint"] = "fp_ollama".into();
            body["usage"] = json!({"prompt_tokens": (call.user().len() / 4).min(4096)});
        })
    })
    .await;
    let model = ollama.model();
    assert!(unusable(score(&model, &long).await).contains("context of 4096 tokens"));
    assert_eq!(score(&model, &long[..12_000]).await, Ok(1));
}

#[tokio::test]
async fn a_sparse_reply_is_read_and_its_tokens_estimated() {
    let message = json!({"content": [{"type": "text", "text": "{\"score\": 5}"}]});
    let body = json!({"choices": [{"message": message, "finish_reason": "eos"}], "usage": null});
    let server = FakeModel::start(move |_| Reply::raw(200, body.clone())).await;
    let model = server.model();
    assert_eq!(score(&model, &"word ".repeat(400)).await, Ok(5));
    assert!((500..650).contains(&model.usage().spent.input_tokens));
}
