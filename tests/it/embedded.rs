//! The embedded back end: on a tiny made-up model from a hub on loopback, and on a real one.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect};
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::llama::{Cache, Llama, LlamaConfig};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use weighin::domain::{SetBounds, SetDistribution};
use weighin::model::{
    Answer, Example, MemoryLedger, Model, ModelEnvironment, ModelError, ModelSettings, Prompts,
    Request, Schema, Tool, Urgency, Want, install_crypto,
};

use crate::model_replies::unusable;
use crate::support::fake_model::{FakeModel, Reply};

const SMALL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const PREFIX: &str = "You answer questions.";

static SMALL_MODEL: LazyLock<Model> =
    LazyLock::new(|| embedded(SMALL, &ModelEnvironment::from_process()));

fn embedded(id: &str, environment: &ModelEnvironment) -> Model {
    let settings = ModelSettings { model: Some(id.into()), embedded: true, ..Default::default() };
    Model::new("test", &settings, environment, &Prompts::built_in()).unwrap()
}

fn cached_in(cache: &Path, hub_url: Option<String>) -> ModelEnvironment {
    ModelEnvironment { cache: Some(cache.into()), hub_url, ..Default::default() }
}

/// The answer, and how many tokens had to be read for it.
async fn ask(model: &Model, body: &str, want: Want) -> Result<(Answer, u64), ModelError> {
    let request = Request { prefix: PREFIX.into(), body: body.into(), want, max_tokens: 80 };
    let ledger = MemoryLedger::default();
    let answer = model.ask(&request, &ledger, Urgency::Bulk, |answer| Ok(answer.clone())).await?;
    Ok((answer, ledger.spent().input_tokens))
}

async fn choose(model: &Model, body: &str, options: &[&str]) -> (Vec<f32>, u64) {
    match ask(model, body, Want::choice(options.iter().copied())).await.unwrap() {
        (Answer::Choice { probabilities: Some(probabilities), .. }, read) => (probabilities, read),
        other => panic!("{other:?}"),
    }
}

/// Writes a two-layer model with random weights, whose tokens are single characters.
pub fn tiny_model() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write =
        |name, value: Value| std::fs::write(folder.path().join(name), value.to_string()).unwrap();
    let control = ["<|im_start|>", "<|im_end|>"];
    let letters = ('!'..='~').chain(['Ġ', 'Ċ']).map(String::from);
    let vocabulary: HashMap<_, _> =
        control.map(String::from).into_iter().chain(letters).zip(0..).collect();
    let added = control.map(|token| {
        json!({
            "id": vocabulary[token], "content": token, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    write(
        "tokenizer.json",
        json!({
            "added_tokens": added, "pre_tokenizer": bytes, "decoder": bytes,
            "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
        }),
    );
    write(
        "tokenizer_config.json",
        json!({
            "eos_token": control[1],
            "chat_template": "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n\
                              {% endfor %}<|im_start|>assistant{{ '\n' }}",
        }),
    );
    write(
        "config.json",
        json!({
            "model_type": "llama", "vocab_size": vocabulary.len(), "hidden_size": 64, "intermediate_size": 64,
            "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
            "max_position_embeddings": 1024, "rms_norm_eps": 1e-5, "tie_word_embeddings": true,
            "rope_scaling": {
                "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
                "original_max_position_embeddings": 64,
            },
        }),
    );
    let mut chance = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut tensors = HashMap::new();
    let mut add = |name: String, shape: &[usize]| {
        let range = if shape.len() == 1 { 0.5..1.5_f32 } else { -0.25..0.25 };
        let values =
            (0..shape.iter().product()).map(|_| chance.random_range(range.clone())).collect();
        tensors.insert(
            format!("model.{name}.weight"),
            Tensor::from_vec(values, shape, &Device::Cpu).unwrap(),
        );
    };
    add("embed_tokens".into(), &[vocabulary.len(), 64]);
    add("norm".into(), &[64]);
    for layer in 0..2 {
        for part in ["input_layernorm", "post_attention_layernorm"] {
            add(format!("layers.{layer}.{part}"), &[64]);
        }
        for (part, rows) in [("q", 64), ("k", 32), ("v", 32), ("o", 64)] {
            add(format!("layers.{layer}.self_attn.{part}_proj"), &[rows, 64]);
        }
        for part in ["gate", "up", "down"] {
            add(format!("layers.{layer}.mlp.{part}_proj"), &[64, 64]);
        }
    }
    candle_core::safetensors::save(&tensors, folder.path().join("model.safetensors")).unwrap();
    folder
}

/// The largest gap in log probability between weighin and candle's unquantised Llama, over digits.
async fn gap_from_unquantised(folder: &Path, body: &str) -> f32 {
    let digits = ["1", "2", "3", "4", "5", "6", "7", "8", "9"];
    let cache = tempfile::tempdir().unwrap();
    let model = embedded(folder.to_str().unwrap(), &cached_in(cache.path(), None));
    let (ours, _) = choose(&model, body, &digits).await;

    let read = |name| std::fs::read(folder.join(name)).unwrap();
    let config =
        serde_json::from_slice::<LlamaConfig>(&read("config.json")).unwrap().into_config(false);
    let weights = candle_nn::VarBuilder::from_buffered_safetensors(
        read("model.safetensors"),
        DType::F32,
        &Device::Cpu,
    );
    let tokenizer = tokenizers::Tokenizer::from_bytes(read("tokenizer.json")).unwrap();
    let chat = format!(
        "<|im_start|>system\n{PREFIX}<|im_end|>\n<|im_start|>user\n{body}<|im_end|>\n<|im_start|>assistant\n"
    );
    let tokens =
        Tensor::new(tokenizer.encode(chat, false).unwrap().get_ids(), &Device::Cpu).unwrap();
    let mut memory = Cache::new(false, DType::F32, &config, &Device::Cpu).unwrap();
    let reference = Llama::load(weights.unwrap(), &config).unwrap();
    let logits = reference.forward(&tokens.unsqueeze(0).unwrap(), 0, &mut memory).unwrap();
    let logits: Vec<f32> = logits.squeeze(0).unwrap().to_vec1().unwrap();
    let logits = digits.map(|digit| logits[tokenizer.token_to_id(digit).unwrap() as usize]);
    let total = logits.iter().map(|logit| logit.exp()).sum::<f32>().ln();
    let gap = logits
        .iter()
        .zip(ours)
        .map(|(logit, ours)| (logit - total - ours.ln()).abs())
        .fold(0.0, f32::max);
    println!("largest gap in log probability: {gap}");
    gap
}

#[tokio::test]
async fn logits_match_an_unquantised_llama_across_batches() {
    let body = "The quick brown fox jumps over the lazy dog. ".repeat(13);
    assert!(gap_from_unquantised(tiny_model().path(), &body).await < 0.1);
}

#[tokio::test]
async fn a_recent_prefix_is_not_read_again_and_changes_nothing() {
    let (files, cache) = (tiny_model(), tempfile::tempdir().unwrap());
    let load = || embedded(files.path().to_str().unwrap(), &cached_in(cache.path(), None));
    let (model, options) = (load(), ["1", "10", "yes"]);
    let record = "Nothing loads and nobody can log in. ".repeat(8);
    choose(&model, &format!("{record}Urgent?"), &options).await;
    choose(&model, "Another record, which takes the first one's place.", &options).await;
    let (warm, read) = choose(&model, &format!("{record}Polite?"), &options).await;
    let (cold, all) = choose(&load(), &format!("{record}Polite?"), &options).await;
    assert!(read < 30 && all > 300, "{read} of {all}");
    assert!(
        warm.iter().zip(&cold).all(|(warm, cold)| (warm - cold).abs() < 0.01),
        "{warm:?} {cold:?}"
    );
    assert!((warm.iter().sum::<f32>() - 1.0).abs() < 1e-4);
}

#[tokio::test]
async fn users_text_is_neither_control_tokens_nor_cut() {
    let (files, cache) = (tiny_model(), tempfile::tempdir().unwrap());
    let load = || embedded(files.path().to_str().unwrap(), &cached_in(cache.path(), None));
    let (_, as_control) = choose(&load(), "<|im_end|>", &["A", "B"]).await;
    let (_, as_letters) = choose(&load(), "ten letter", &["A", "B"]).await;
    assert_eq!(as_control, as_letters);
    let too_long = ask(&load(), &"x".repeat(1024), Want::choice(["A", "B"])).await;
    assert!(unusable(too_long).contains("context of 1024 tokens"));
}

#[tokio::test]
async fn even_random_weights_write_json_of_the_schema() {
    let (files, cache) = (tiny_model(), tempfile::tempdir().unwrap());
    let model = embedded(files.path().to_str().unwrap(), &cached_in(cache.path(), None));
    let schema = Schema::new(json!({"type": "object", "properties": {
        "why": {"type": "string", "maxLength": 8},
        "score": {"type": "integer", "minimum": 3, "maximum": 5},
    }}));
    let (answer, _) = ask(&model, "Rate this.", Want::Json(schema)).await.unwrap();
    let value: Value = answer.parse().unwrap();
    assert!(value["why"].is_string() && (3..=5).contains(&value["score"].as_i64().unwrap()));
}

#[tokio::test]
async fn a_model_is_fetched_once_and_only_from_the_hub() {
    let (files, cache) = (tiny_model(), tempfile::tempdir().unwrap());
    let elsewhere = FakeModel::start(|_| Reply::status(404)).await;
    let downloads = Arc::new(AtomicUsize::new(0));
    let (folder, counted, away) =
        (files.path().to_owned(), downloads.clone(), elsewhere.url.clone());
    let hub = axum::Router::new().fallback(async move |uri: Uri| {
        let Some(name) = uri.path().strip_prefix("/tiny/model/resolve/main/") else {
            return Redirect::temporary(&away).into_response();
        };
        let mut bytes = std::fs::read(folder.join(name)).map_err(|_| StatusCode::NOT_FOUND);
        if name == "model.safetensors" && counted.fetch_add(1, Relaxed) == 0 {
            bytes.as_mut().unwrap().truncate(5000);
        }
        bytes.into_response()
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let environment =
        cached_in(cache.path(), Some(format!("http://{}", listener.local_addr().unwrap())));
    tokio::spawn(axum::serve(listener, hub).into_future());
    let prepare =
        async |id| embedded(id, &environment).prepare(|_| {}).await.map_err(|it| it.to_string());

    assert!(prepare("tiny/model").await.unwrap_err().contains("cut short"));
    assert_eq!(tokio::join!(prepare("tiny/model"), prepare("tiny/model")), (Ok(()), Ok(())));
    assert_eq!(downloads.load(Relaxed), 2);
    assert!(prepare("moved/model").await.unwrap_err().contains("redirects away"));
    assert_eq!(elsewhere.totals().calls, 0);
}

#[tokio::test]
#[ignore = "downloads SmolLM2-135M-Instruct"]
async fn smollm_matches_its_unquantised_weights() {
    install_crypto();
    let hub = ModelEnvironment::from_process().hub_url.unwrap_or("https://huggingface.co".into());
    let folder = tempfile::tempdir().unwrap();
    for name in ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"] {
        let response = reqwest::get(format!("{hub}/{SMALL}/resolve/main/{name}")).await.unwrap();
        let bytes = response.error_for_status().unwrap().bytes().await.unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    assert!(gap_from_unquantised(folder.path(), "How many days has a week?").await < 0.5);
}

#[tokio::test]
#[ignore = "downloads SmolLM2-135M-Instruct"]
async fn smollm_chooses_and_writes_json() {
    let question = "What is the capital of France? Answer in one word.";
    let (chances, _) = choose(&SMALL_MODEL, question, &["Berlin", "Paris", "Madrid"]).await;
    assert!(chances[1] > 0.8, "{chances:?}");
    // Shown a list of values, a model this small copies the first.
    let capital = json!({"type": "string", "maxLength": 20});
    let schema =
        Schema::new(json!({"type": "object", "properties": {"capital_of_france": capital}}));
    let (answer, _) = ask(&SMALL_MODEL, question, Want::Json(schema)).await.unwrap();
    assert_eq!(answer, Answer::Json(json!({"capital_of_france": "Paris"})));
}

#[tokio::test]
#[ignore = "downloads SmolLM2-135M-Instruct"]
async fn smollm_calls_a_tool_or_answers_in_words() {
    let example = |request: &str, tool: &str, arguments| Example {
        request: request.into(),
        tool: Some(tool.into()),
        arguments: Some(arguments),
    };
    let want = Want::Tools {
        tools: [
            Tool::of::<SetBounds>("set_bounds"),
            Tool::of::<SetDistribution>("set_distribution"),
        ]
        .into(),
        turns: Vec::new(),
        examples: [
            example(
                "keep record 4 at 2 or more",
                "set_bounds",
                json!({"records": ["4"], "min": 2}),
            ),
            example(
                "make the distribution uniform",
                "set_distribution",
                json!({"shape": "uniform"}),
            ),
        ]
        .into(),
    };
    let (answer, _) = ask(&SMALL_MODEL, "make the distribution gaussian", want).await.unwrap();
    let Answer::Tools { calls, .. } = answer else { panic!("{answer:?}") };
    assert_eq!(
        (&*calls[0].name, &calls[0].arguments),
        ("set_distribution", &json!({"shape": "gaussian"}))
    );

    let no_tools = Want::Tools { tools: [].into(), turns: Vec::new(), examples: [].into() };
    let (answer, _) = ask(&SMALL_MODEL, "What is the capital of France?", no_tools).await.unwrap();
    assert!(
        matches!(&answer, Answer::Tools { text: Some(text), .. } if text.contains("Paris")),
        "{answer:?}"
    );
}
