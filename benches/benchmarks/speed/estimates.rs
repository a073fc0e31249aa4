//! The estimate shown before a job, against the tokens that the job then uses.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::inputs;
use super::rig::{Rig, finish, made, making};
use crate::options::Options;
use crate::table;

pub async fn run(options: &Options) -> Result<()> {
    table::heading(
        "Scoring 100 records",
        "Method | Words in a record | Calls, estimated / made | Tokens, estimated / used | Error",
    );
    let mut met = true;
    for (method, padding) in ["compare", "rubric", "jury"].into_iter().cartesian_product([0, 50]) {
        let rig = Rig::new(options, Duration::ZERO).await?;
        let server = rig.weighin.serve().await;
        let records = inputs::records(100, padding);
        let texts = records.iter().filter_map(|record| record["text"].as_str());
        let words = texts.flat_map(str::split_whitespace).count() / records.len();
        let board = made(making(&server.rest, &inputs::board(method, records))).await?;
        if method == "rubric" {
            let lock = board.replace("boards", "plans") + "-1/approve";
            server.rest.post(&lock, json!({})).await;
        }
        let (calls, tokens) = (rig.model.totals().calls, rig.tokens());
        let estimated = finish(&server.rest, &board).await?;
        let (calls, used) = (rig.model.totals().calls - calls, rig.tokens() - tokens);
        let error = 100.0 * (estimated.tokens() as f64 / used as f64 - 1.0);
        met &= error.abs() <= 25.0;
        table::row(format!(
            "{method} | {words} | {} / {calls} | {} / {used} | {error:+.0}%",
            estimated.calls,
            estimated.tokens()
        ));
    }
    table::target("Every estimate is within 25%", met);
    Ok(())
}
