//! The estimate shown before a job, against the tokens that the job then uses.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};
use weighin::domain::{Cost, Digest};

use super::inputs;
use super::rig::{Rig, fetch, made, making};
use crate::options::Options;
use crate::support::binary::Binary;
use crate::support::fake_judge::fenced;
use crate::support::fake_model::{Call, FakeModel, Reply};
use crate::support::rest::Rest;
use crate::{panel, table};

const RECORDS: usize = 100;
const QUESTIONS: usize = 30;
/// The models' names tell the stand-in how each judges.
const JURIES: [(&str, [&str; 3]); 4] = [
    ("jury, 1 passes", ["sound", "lenient1", "lenient2"]),
    ("jury, 2 pass", ["sound1", "sound2", "lenient"]),
    ("jury, 3 pass", ["sound1", "sound2", "sound3"]),
    ("jury, 3 pass and all are needed", ["erring1", "erring2", "erring3"]),
];
const COLUMNS: &str = "Yes | Calls, estimated / made | Tokens, estimated / used | Error";

pub async fn run(options: &Options) -> Result<()> {
    table::heading("Scoring 100 records", &format!("Method | Words in a record | {COLUMNS}"));
    let mut errors = Vec::new();
    for (method, padding) in ["compare", "rubric"].into_iter().cartesian_product([0, 50]) {
        let rig = Rig::new(options, Duration::ZERO).await?;
        errors.extend(board(&rig.weighin, &rig.model, method, method, padding).await?);
    }
    for ((name, models), padding) in JURIES.into_iter().cartesian_product([0, 50]) {
        let model = FakeModel::start(judges).await;
        let table = |name| format!("[models.{name}]\nbase_url = '{}'\n", model.url);
        let weighin = configured(options, &model, &models.map(table).concat())?;
        let weighin = weighin.set("WEIGHIN_MODEL", models[0]);
        errors.extend(board(&weighin, &model, name, "jury", padding).await?);
    }
    table::heading(
        "A suite of 30 questions, judged for accuracy and empathy",
        &format!("Sentences that state a fact | Run | {COLUMNS}"),
    );
    for (facts, sentences) in [(1, 1), (2, 3), (9, 10), (1, 3)] {
        errors.extend(suite(options, facts, sentences).await?);
    }
    table::target("Every estimate is within 25%", errors.iter().all(|error| error.abs() <= 25.0));
    Ok(())
}

async fn board(
    weighin: &Binary,
    model: &FakeModel,
    name: &str,
    method: &str,
    padding: usize,
) -> Result<Vec<f64>> {
    let server = weighin.serve().await;
    let records = inputs::records(RECORDS, padding);
    let texts = records.iter().filter_map(|record| record["text"].as_str());
    let words = texts.flat_map(str::split_whitespace).count() / RECORDS;
    let board = made(making(&server.rest, &inputs::board(method, records))).await?;
    if method == "rubric" {
        server.rest.post(&(board.replace("boards", "plans") + "-1/approve"), json!({})).await;
    }
    let errors = each_yes(&server.rest, &board, model, &format!("{name} | {words}")).await?;
    ensure!(server.rest.get(&board).await["unscored"] == json!([]), "records are unscored");
    Ok(errors)
}

/// Two runs, of which the second relies on labels given to the first. No answer comes twice, so
/// that none is judged from the cache. Those to odd questions are curt, and unsupported.
async fn suite(options: &Options, facts: usize, sentences: usize) -> Result<Vec<f64>> {
    let fact = |order: usize, day: usize| format!("Order {order} was sent free on day {day}.");
    let asked = Arc::new(AtomicUsize::new(0));
    let target = FakeModel::start(move |call| {
        let order = call.user().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
        let day = asked.fetch_add(1, Ordering::Relaxed) / QUESTIONS;
        let tone = if order % 2 == 1 { "Whatever: " } else { "" };
        // The stand-in judges find no fact in a sentence of one word.
        let sentence = |at| match at < facts {
            true => format!("{tone}{}", fact(order, day)),
            false => "Thanks!".to_owned(),
        };
        Reply::text((0..sentences).map(sentence).join(" "))
    })
    .await;
    let model = FakeModel::start(panel::judges).await;
    ensure!(target.url.starts_with("http://127.0.0.1:"));
    let settings = format!(
        "[targets.shop]\npurpose = 'Orders'\naudience = 'Buyers'\nmodel = 'shop'\nurl = '{}'",
        target.url
    );
    let weighin = configured(options, &model, &settings)?;
    let server = weighin.serve().await;
    let rest = &server.rest;
    let known = (0..QUESTIONS).cartesian_product(0..2).map(|(order, day)| fact(order, day));
    let handbook = json!({"name": "handbook.md", "text": known.collect_vec().join(" ")});
    let suite = rest.post("/v1/suites", json!({"target": "shop", "knowledge": [handbook]})).await;
    let id = suite["id"].as_str().context("a suite has an id")?;
    let question = |number| json!({"edit": "add_question", "text": format!("Is {number} sent?")});
    let mut edits = (0..QUESTIONS).map(question).collect_vec();
    edits.push(json!({"edit": "add_rubric", "name": "empathy"}));
    rest.post(&format!("/v1/suites/{id}/plans"), json!({"edits": edits})).await;
    rest.post(&format!("/v1/plans/{id}-1/approve"), json!({})).await;
    let mut errors = Vec::new();
    for run in 1..=2 {
        rest.post(&format!("/v1/suites/{id}/runs"), json!({})).await;
        let name = format!("{facts} of {sentences} | {run}");
        errors.extend(each_yes(rest, &format!("/v1/boards/{id}"), &model, &name).await?);
        if run == 1 {
            label(rest, &rest.get(&format!("/v1/suites/{id}/runs/1")).await).await?;
        }
    }
    Ok(errors)
}

/// Labels every answer on each of a run's boards.
async fn label(rest: &Rest, run: &Value) -> Result<()> {
    let row = |order: usize| format!("q{},{}", order + 1, ["pass", "fail"][order % 2]);
    let labels = format!("id,score\n{}", (0..QUESTIONS).map(row).join("\n"));
    for rubric in run["rubrics"].as_array().context("a run has rubrics")? {
        let path = format!("/v1/boards/{}/labels", rubric["board"].as_str().context("a board")?);
        let form = Form::new().part("file", Part::text(labels.clone()).file_name("labels.csv"));
        fetch(rest.request(Method::POST, &path).multipart(form)).await?;
    }
    Ok(())
}

/// Says yes until no job is left, with a row for each yes that spent anything. Returns the errors.
async fn each_yes(rest: &Rest, board: &str, model: &FakeModel, name: &str) -> Result<Vec<f64>> {
    let used = || {
        let totals = model.totals();
        (totals.calls, totals.input_tokens + totals.output_tokens)
    };
    let mut errors = Vec::new();
    for yes in 1.. {
        let job: Value = rest.get(board).await["jobs"][0].clone();
        if job.is_null() {
            break;
        }
        ensure!(job["cause"].is_null(), "a job paused: {}", job["cause"]);
        let estimated: Cost = serde_json::from_value(job["forecast"]["cost"].clone())?;
        let before = used();
        rest.post(&format!("{board}/jobs/{}/start", job["number"]), json!({})).await;
        rest.get(&format!("{board}/summary?wait=true")).await;
        let (calls, tokens) = (used().0 - before.0, used().1 - before.1);
        if tokens + estimated.tokens() > 0 {
            let error = 100.0 * (estimated.tokens() as f64 / tokens as f64 - 1.0);
            table::row(format!(
                "{name} | {yes} | {} / {calls} | {} / {tokens} | {error:+.0}%",
                estimated.calls,
                estimated.tokens()
            ));
            errors.push(error);
        }
    }
    Ok(errors)
}

/// A model named `erring1`, `erring2` or `erring3` is wrong on its own tenth of the records.
fn judges(call: &Call) -> Reply {
    let model = call.body["model"].as_str().unwrap_or_default();
    let tenth = Digest::of(fenced(call.user(), "record")).seed() % 10;
    if model != format!("erring{tenth}") || !call.user().contains("<record>") {
        return panel::judges(call);
    }
    let wrong = if call.user().contains("Whatever") { "pass" } else { "fail" };
    Reply::json(json!({"reason": "Its opening.", "option": wrong}))
}

fn configured(options: &Options, model: &FakeModel, settings: &str) -> Result<Binary> {
    let mut weighin = Binary::with(model).configured(settings);
    if let Some(program) = &options.binary {
        weighin.program = program.canonicalize().context("cannot find --binary")?;
    }
    Ok(weighin)
}
