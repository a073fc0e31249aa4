//! Saying yes to a job, and waiting for its end.

use anyhow::{bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::client::{self, Client};
use super::terminal;
use crate::domain::{BoardId, Cost, Job, JobNo, JobState};

/// As much of a board as commands act on.
#[derive(Deserialize)]
pub struct Standing {
    pub id: BoardId,
    pub name: String,
    pub intake: String,
    pub jobs: Vec<Job>,
    pub spent: Cost,
}

/// Fails unless the estimate, which has been shown, gets a yes.
pub fn accept_estimate(yes: bool, has_spent: bool) -> anyhow::Result<()> {
    let (accepted, more) =
        (terminal::confirmed(yes, "Start?")?, if has_spent { " more" } else { "" });
    ensure!(accepted, "nothing{more} was spent. Pass --yes to accept the estimate");
    Ok(())
}

/// Starts a job, and waits as [`wait`] does.
pub async fn run(
    client: &Client,
    id: &BoardId,
    job: JobNo,
    start: Value,
) -> anyhow::Result<Standing> {
    client.post::<Value>(&client::path(&[&"boards", id, &"jobs", &job, &"start"]), start).await?;
    wait(client, id).await
}

/// The board, once none of its jobs is being worked on.
pub async fn wait(client: &Client, id: &BoardId) -> anyhow::Result<Standing> {
    let path = client::path(&[&"boards", id]) + "?wait=true";
    terminal::with_progress(client, Some(id), client.get(&path)).await
}

/// Fails if a job that was waited for has stopped short. `what` names it in the error.
pub fn check(job: &Job, what: &str) -> anyhow::Result<()> {
    match &job.state {
        JobState::Waiting => Ok(()),
        JobState::Paused { cause } => bail!(
            "{what} stopped: {cause}. The answers so far are kept, so running this again pays \
             only for the rest"
        ),
        JobState::Running => {
            bail!("{what} stopped, because the store cannot be written or the server is stopping")
        }
    }
}
