//! `weighin serve`: the REST API and the bots.

use std::net::SocketAddr;

use anyhow::Context;
use clap::Args;
use tokio::net::TcpListener;

use super::Config;
use super::client::Door;
use super::terminal::note;
use crate::agent::Agent;
use crate::api;
use crate::boards::Boards;
use crate::domain::{Actor, Digest, Role};
use crate::model::variable;

pub const EXAMPLES: &str = "\
Examples:
  weighin serve
  weighin serve --listen 127.0.0.1:9000 --log-format json";

#[derive(Args)]
pub struct Options {
    /// The address to listen on [default: 127.0.0.1:8787]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<SocketAddr>,
}

pub async fn run(config: &Config, options: Options) -> anyhow::Result<()> {
    let bots = config.chat.bots()?;
    let boards = config.open_boards()?;
    let address = options.listen.unwrap_or(config.listen);
    let listener =
        TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    boards.serve_pages_at(config.page.site(listener.local_addr()?)?);
    let token = variable("WEIGHIN_API_TOKEN");
    if token.is_none() {
        ensure_token(&boards)?;
    }
    for webhook in &config.webhooks {
        api::Webhook::start(webhook.clone(), &boards)?;
    }
    boards.resume_jobs()?;
    let agent = Agent::new(boards.clone());
    bots.start(&agent);
    let door = Door::new(listener.local_addr()?);
    let mut settings = api::Settings::for_operator(&door.token);
    settings.requests_per_minute = config.requests_per_minute;
    settings.operator_tokens.extend(token.map(|token| Digest::of([token])));
    let router = api::router(agent, settings);
    let _posted = door.post(&config.data_dir)?;
    let stopped = stop_signal()?;
    note(format_args!("Listening on http://{}", listener.local_addr()?));
    let stop = async move {
        stopped.await;
        boards.stop().await;
    };
    Ok(axum::serve(listener, router).with_graceful_shutdown(stop).await?)
}

fn ensure_token(boards: &Boards) -> anyhow::Result<()> {
    let operator = Actor::operator();
    if boards.tokens(&operator)?.is_empty() {
        let (_, secret) = boards.create_token(&operator, "admin", Role::Admin)?;
        super::terminal::say(format_args!("Your API token, shown this once: {secret}"));
    }
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
