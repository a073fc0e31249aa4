//! The tokens that 500 real essays take, against the Attune paper's method.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::rig::{Rig, finish, made, making};
use crate::data::ASAP;
use crate::options::Options;
use crate::support::fake_judge::{Asked, FakeJudge};
use crate::{paper, table};

pub async fn run(options: &Options) -> Result<()> {
    let essays = ASAP.read(options)?.records;
    let records = essays.iter().map(|it| json!({"id": it.id, "text": it.text})).collect_vec();
    let rig = Rig::new(options, Duration::ZERO).await?;
    let server = rig.weighin.serve().await;
    let rest = &server.rest;
    let task = "How persuasive is this letter?";
    let body = json!({"task": task, "scale": {"min": 1, "max": 6}, "records": records});
    let board = made(making(rest, &body)).await?;
    finish(rest, &board).await?;
    rest.get(&format!("{board}/summary?wait=true")).await;
    let (calls, tokens) = (rig.model.calls(), rig.tokens());
    let criteria = rest.get(&format!("{board}/criteria")).await;
    let criteria = criteria["criteria"].as_array().context("a list of criteria")?.len();

    // The first round's prompts name no criteria, and nor do the paper's.
    let first_round = calls.iter().take_while(|call| Asked::of(call) == Some(Asked::Pair));
    let pair_tokens = first_round.filter_map(|call| {
        Some(call.input_tokens() + FakeJudge::new().answer(call)?.to_string().len() as u64 / 4)
    });
    let pair_tokens = pair_tokens.collect_vec();
    let per_pair = pair_tokens.iter().sum::<u64>() as f64 / pair_tokens.len() as f64;

    // Adding a criterion makes one call for each record, about that criterion alone.
    let add =
        json!({"action": "add_criterion", "name": "Family", "definition": "It speaks of family."});
    rest.post(&format!("{board}/plans"), json!({"actions": [add]})).await;
    finish(rest, &board).await?;
    ensure!(rig.model.totals().calls - calls.len() == essays.len(), "not one call for each essay");
    let per_criterion = (rig.tokens() - tokens) as f64;

    let pairs = paper::comparisons(essays.len());
    let baseline = pairs as f64 * per_pair + criteria as f64 * per_criterion;
    let ratio = baseline / tokens as f64;
    table::heading(
        &format!("{} ASAP essays, with {criteria} criteria found", essays.len()),
        "Method | Calls | Tokens",
    );
    table::row(format!("The paper's | {} | {baseline:.0}", pairs + criteria * essays.len()));
    table::row(format!("weighin | {} | {tokens}", calls.len()));
    table::target(format!("At least 15 times fewer tokens ({ratio:.1})"), ratio >= 15.0);
    Ok(())
}
