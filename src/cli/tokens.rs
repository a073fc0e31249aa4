//! `weighin tokens`: who may call the REST API.

use clap::Subcommand;
use serde_json::{Value, json};

use super::Config;
use super::board_options::named;
use super::client::{self, Client};
use super::terminal::{self, local_time, note, say};
use crate::boards::Token;
use crate::domain::Role;

pub const EXAMPLES: &str = "\
Examples:
  weighin tokens create helpdesk --role propose --board k3x9q2m7d4fh
  weighin tokens revoke helpdesk";

#[derive(Subcommand)]
pub enum Command {
    /// Make a token, and print its secret this once
    Create {
        name: String,
        /// Each role includes those before it
        #[arg(long, value_name = "read|propose|approve|admin", value_parser = named::<Role>)]
        role: Role,
        /// Share this board with it. Otherwise it sees only the boards that it makes
        #[arg(long = "board", value_name = "ID")]
        boards: Vec<String>,
    },
    /// List the tokens
    List,
    /// Revoke a token at once
    Revoke { name: String },
}

pub async fn run(config: &Config, command: Option<Command>) -> anyhow::Result<()> {
    let client = Client::connect(config)?;
    match command.unwrap_or(Command::List) {
        Command::Create { name, role, boards } => {
            for id in &boards {
                client.get::<Value>(&client::path(&[&"boards", id])).await?;
            }
            let made: Value =
                client.post("/v1/tokens", json!({"name": name, "role": role})).await?;
            let text = |field: &str| made[field].as_str().unwrap_or_default();
            for id in &boards {
                let path = client::path(&[&"boards", id, &"approvers", &text("actor")]);
                client.send(client.request(reqwest::Method::PUT, &path)).await?;
            }
            note(format_args!("Made the token {name}. Its secret is shown this once:"));
            say(text("secret"));
        }
        Command::List => {
            let row = |Token { name, actor, role, created }| {
                [name, format!("{role:?}").to_lowercase(), local_time(created), actor.to_string()]
            };
            let tokens = client.all("/v1/tokens", "tokens").await?;
            terminal::say_table(["NAME", "ROLE", "MADE", "ACTOR"], tokens.into_iter().map(row));
        }
        Command::Revoke { name } => {
            client.delete(&client::path(&[&"tokens", &name])).await?;
            note(format_args!("Revoked the token {name}."));
        }
    }
    Ok(())
}
