//! `weighin doctor`: checks each model, token and scope, and says what to fix.

use std::time::Duration;

use anyhow::ensure;

use super::Config;
use super::terminal::say;
use crate::chat::Finding;
use crate::model::{MemoryLedger, Model, Prompts, Request, Urgency, Want};

/// A model that is down is retried for much longer than anyone would wait here.
const PATIENCE: Duration = Duration::from_secs(30);

pub async fn run(config: &Config) -> anyhow::Result<()> {
    let fix = |error: anyhow::Error| Finding::Fix(format!("{error:#}"));
    let mut found = Vec::new();
    match config.models() {
        Ok((models, prompts)) => {
            let checks = models.all().map(|model| check_model(model, &prompts));
            let checked = futures::future::join_all(checks).await;
            found.extend(checked.into_iter().map(|finding| finding.unwrap_or_else(fix)));
        }
        Err(error) => found.push(fix(error)),
    }
    match config.chat.bots() {
        Ok(bots) => found.extend(bots.check().await),
        Err(error) => found.push(fix(error)),
    }
    for finding in &found {
        say(match finding {
            Finding::Good(text) => format!("ok    {text}"),
            Finding::Note(text) => format!("note  {text}"),
            Finding::Fix(text) => format!("FIX   {text}"),
        });
    }
    let faults = found.iter().filter(|finding| matches!(finding, Finding::Fix(_))).count();
    ensure!(faults == 0, "{faults} to fix");
    Ok(())
}

async fn check_model(model: &Model, prompts: &Prompts) -> anyhow::Result<Finding> {
    let name = &model.profile().name;
    if model.profile().embedded {
        return Ok(Finding::Note(format!(
            "The model {name} runs on this machine, and is downloaded when first used. For a \
             faster one, set OPENAI_API_KEY or OPENAI_BASE_URL."
        )));
    }
    let request = Request {
        prefix: prompts.render("model/check", ())?.into(),
        body: "?".to_owned(),
        want: Want::Choice(vec!["yes".to_owned(), "no".to_owned()]),
        max_tokens: 16,
    };
    let ledger = MemoryLedger::default();
    let asked = model.ask(&request, &ledger, Urgency::Interactive, |_| Ok(()));
    Ok(match tokio::time::timeout(PATIENCE, asked).await {
        Ok(answer) => answer.map(|()| Finding::Good(format!("The model {name} answers.")))?,
        Err(_) => Finding::Fix(format!(
            "The model {name} gave no answer in {} s. Check its address and that it is running.",
            PATIENCE.as_secs()
        )),
    })
}
