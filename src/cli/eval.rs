//! `weighin eval`: how well the configured model understands plain requests.

use anyhow::bail;
use clap::Args;
use itertools::Itertools;
use serde_json::json;

use super::Config;
use super::board_options::named;
use super::terminal::{self, note, say};
use crate::agent::Agent;
use crate::agent::evaluation::{self, Half, Marked};

pub const EXAMPLES: &str = "\
Examples:
  weighin eval --half held_out
  WEIGHIN_MODEL=gpt-4.1-mini weighin eval --yes --json";

#[derive(Args)]
pub struct Options {
    /// Only the requests of one half [default: both]
    #[arg(long, value_name = "tuning|held_out", value_parser = named::<Half>)]
    half: Option<Half>,
    /// Do not ask before calling the model
    #[arg(long, short)]
    yes: bool,
    /// Print one JSON object, with every reply, instead of text
    #[arg(long)]
    json: bool,
}

pub async fn run(config: Config, options: Options) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let agent = Agent::new(Config { data_dir: scratch.path().to_owned(), ..config }.open_boards()?);
    let model = agent.boards().models().default().clone();
    let name = &model.profile().name;
    let mut cases = evaluation::cases();
    cases.retain(|case| options.half.is_none_or(|half| half == case.half));
    if !terminal::confirmed(options.yes, format!("Put {} requests to {name}?", cases.len()))? {
        bail!("nothing was spent. Pass --yes to start");
    }
    let mut marked = Vec::new();
    for case in cases {
        let result = agent.evaluate(case).await?;
        if model.usage().spent.output_tokens == 0 {
            bail!("{}", result.reply);
        }
        note(format_args!("{}  {}", if result.right { "right" } else { "WRONG" }, result.case.say));
        marked.push(result);
    }
    let right = |some: &[Marked]| some.iter().filter(|result| result.right).count();
    if options.json {
        let spent = model.usage().spent;
        return terminal::say_json(
            &json!({"model": name, "right": right(&marked), "spent": spent, "requests": marked}),
        );
    }
    marked.sort_by_key(|result| result.case.kind);
    let kinds = marked.chunk_by(|a, b| a.case.kind == b.case.kind);
    let mut kinds =
        kinds.map(|kind| format!("{:?} {} of {}", kind[0].case.kind, right(kind), kind.len()));
    say(format_args!(
        "{name}: {} of {} right ({}).",
        right(&marked),
        marked.len(),
        kinds.join(", ").to_lowercase()
    ));
    Ok(())
}
