//! Ctrl-C during `weighin score`. A job left running would go on spending in the server, or in the
//! next one to hold the data folder, so it is paused.

use std::sync::Arc;

use reqwest::Method;
use signal_hook::consts::SIGINT;
use tokio::sync::Mutex;

use super::client::Client;
use super::jobs::Standing;
use super::terminal::note;
use crate::domain::{BoardId, JobState};

/// Locked from the moment of the signal.
pub struct Interrupt(Arc<Mutex<()>>);

impl Interrupt {
    pub fn watch(client: &Client, id: &BoardId) -> Self {
        let (client, id, lock) = (client.clone(), id.clone(), Arc::new(Mutex::new(())));
        let interrupt = Self(lock.clone());
        tokio::spawn(async move {
            tokio::signal::ctrl_c().await?;
            let _ending = lock.lock().await;
            // A second Ctrl-C does not wait for a server that hangs.
            tokio::select! {
                paused = pause(&client, &id) => match paused {
                    Ok(()) => note(format_args!(
                        "\nStopped. What was paid for is kept. To go on: weighin chat --board {id}"
                    )),
                    Err(error) => note(format_args!("\nweighin: {error:#}")),
                },
                _ = tokio::signal::ctrl_c() => {}
            }
            // A shell ends its loop only if the signal itself ended the process.
            signal_hook::low_level::emulate_default_handler(SIGINT)
        });
        interrupt
    }

    /// After a Ctrl-C this never returns, so that the pause is not taken for a failure.
    pub async fn give_way(&self) {
        drop(self.0.lock().await);
    }
}

async fn pause(client: &Client, id: &BoardId) -> anyhow::Result<()> {
    let Standing { jobs, .. } = client.get(&format!("/v1/boards/{id}")).await?;
    for job in jobs.iter().filter(|job| matches!(job.state, JobState::Running)) {
        let path = format!("/v1/boards/{id}/jobs/{}/pause", job.number);
        client.send(client.request(Method::POST, &path)).await?;
    }
    Ok(())
}
