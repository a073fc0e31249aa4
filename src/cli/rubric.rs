//! `weighin audit`, and locking a rubric on the way to scores.

use anyhow::bail;
use clap::Args;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Config;
use super::boards::named_or_latest;
use super::client::{self, Client};
use super::jobs;
use super::terminal::{self, note, say};
use crate::agent::wording;
use crate::boards::RubricView;
use crate::domain::{BoardId, Forecast, JobNo};

pub const AUDIT_EXAMPLES: &str = "\
Examples:
  weighin audit
  weighin audit k3x9q2m7d4fh --yes --json";

#[derive(Args)]
pub struct AuditOptions {
    /// The board's id [default: the latest board]
    board: Option<String>,
    /// Say yes to the estimate for the parts that need a model
    #[arg(long, short)]
    yes: bool,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize)]
struct Unasked {
    estimate: Option<Forecast>,
    job: Option<JobNo>,
}

/// Shows the rubric that a new board proposes, and approves it after a yes.
pub async fn lock(client: &Client, id: &BoardId, yes: bool) -> anyhow::Result<()> {
    let proposed: RubricView = client.get(&format!("/v1/boards/{id}/rubric")).await?;
    let Some(plan) = proposed.plan else { return Ok(()) };
    note(wording::rubric(&proposed).text);
    if !terminal::confirmed(yes, "Lock this rubric?")? {
        bail!(
            "no record was scored. Pass --yes to accept the rubric, or edit it: weighin chat \
             --board {id}"
        );
    }
    client.post::<Value>(&format!("/v1/plans/{id}-{plan}/approve"), json!({})).await.map(drop)
}

pub async fn audit(config: &Config, options: AuditOptions) -> anyhow::Result<()> {
    let client = Client::connect(config)?;
    let id = named_or_latest(&client, options.board).await?;
    let board = client::path(&[&"boards", &id]);
    let mut report: Value = client.post(&format!("{board}/audit"), json!({})).await?;
    if let Unasked { estimate: Some(estimate), job: Some(job) } = Unasked::deserialize(&report)? {
        note(wording::audit_estimate(&estimate));
        if terminal::confirmed(options.yes, "Start?")? {
            let left = jobs::run(&client, &id, job, json!({})).await?.jobs;
            left.iter()
                .filter(|it| it.number == job)
                .try_for_each(|it| jobs::check(it, "the audit"))?;
        } else {
            client
                .send(client.request(Method::POST, &format!("{board}/jobs/{job}/cancel")))
                .await?;
        }
        report = client.get(&format!("{board}/audit")).await?;
    }
    if options.json {
        return terminal::say_json(&report);
    }
    say(report["text"].as_str().unwrap_or_default());
    Ok(())
}
