//! Plain language for the embedded model, which can make one call from a few close choices.
//!
//! Code finds what each clause names, narrows the tools to that, and picks the nearest examples.

mod mentions;
mod narrow;
mod precedents;

use itertools::Itertools;
use serde_json::json;

use super::conversation::Turn;
use super::tools;
use crate::boards::{Error, Result};
use crate::domain::{Criterion, RecordId, same_name};
use crate::model::{Answer, Example, Request, Schema, Tool, ToolCall, Want};
use mentions::Mentions;

const ANSWER_TOKENS: u32 = 120;
/// Each takes several seconds.
const MOST_CLAUSES: usize = 4;
/// Shorter parts, such as "yes" or "not 3", belong to their neighbour.
const FEWEST_WORDS: usize = 4;
const UNCLEAR: &str = "unclear";

impl Turn<'_> {
    /// A call for each clause that asks for something, after any that adds a criterion it needs.
    pub async fn small_calls(
        &self,
        text: &str,
        in_question: Option<&RecordId>,
    ) -> Result<Vec<ToolCall>> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let board = boards.snapshot(actor, id)?;
        let criteria = super::perform::or_none_yet(boards.criteria(actor, id))?.into_iter();
        let mut criteria =
            criteria.map(|it| Criterion::new(it.name, it.definition, it.kind)).collect_vec();
        let (prefix, examples) =
            (boards.prompts().render("agent/small", json!({}))?, self.examples("agent/examples")?);
        let mut calls = Vec::new();
        for clause in clauses(text) {
            let names_none = Mentions::new(clause, &board, &criteria).records.is_empty();
            let body = match in_question.filter(|_| names_none && points_back(clause)) {
                Some(record) => format!("record {record}: {clause}"),
                None => clause.to_owned(),
            };
            let said = Mentions::new(&body, &board, &criteria);
            let possible = tools::for_people().filter_map(|tool| narrow::narrowed(tool, &said));
            let (tools, examples) =
                precedents::nearest(&body, possible.chain([unclear()]).collect(), &examples);
            let want =
                Want::Tools { tools: tools.into(), turns: Vec::new(), examples: examples.into() };
            let request =
                Request { prefix: prefix.as_str().into(), body, want, max_tokens: ANSWER_TOKENS };
            let Some(call) = boards.consult(actor, id, &request, only_call).await? else {
                continue;
            };
            let is_known = |name: &str| {
                let built_in = ["length", "words", "score"].contains(&name);
                built_in
                    || board.records.columns().position(name).is_some()
                    || criteria.iter().any(|it| same_name(&it.name, name))
            };
            if let Some(name) =
                call.arguments["where"][0][0]["field"].as_str().filter(|name| !is_known(name))
            {
                let new = Criterion::about(name);
                let arguments = json!({"name": name, "definition": new.definition});
                calls.push(ToolCall { name: "add_criterion".into(), arguments, ..call.clone() });
                criteria.push(new);
            }
            calls.push(call);
        }
        Ok(calls)
    }

    pub fn examples(&self, template: &str) -> Result<Vec<Example>> {
        let written = self.boards.prompts().render(template, json!({}))?;
        let read = serde_json::Deserializer::from_str(&written).into_iter().try_collect();
        read.map_err(|error| {
            Error::Invalid(format!("the prompt {template} is not JSON Lines: {error}"))
        })
    }
}

/// Its own words cannot be relied on, so it has a tool for doing nothing.
fn unclear() -> Tool {
    let description = "The request is vague, or is not about the scores.".to_owned();
    Tool {
        name: UNCLEAR.to_owned(),
        description,
        parameters: Schema::new(json!({"type": "object"})),
    }
}

fn only_call(answer: &Answer) -> Result<Option<ToolCall>, String> {
    match answer {
        Answer::Tools { calls, .. } => {
            Ok(calls.first().filter(|call| call.name != UNCLEAR).cloned())
        }
        _ => Ok(None),
    }
}

fn points_back(clause: &str) -> bool {
    let mut words = clause.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase);
    words.any(|word| ["it", "this", "that"].contains(&word.as_str()))
}

fn clauses(text: &str) -> Vec<&str> {
    let parts = [";", "\n", ", and ", ", but ", ". "].iter().fold(vec![text], |parts, joint| {
        parts.into_iter().flat_map(|part| part.split(joint)).map(str::trim).collect()
    });
    let whole = parts.len() > MOST_CLAUSES
        || parts.iter().any(|part| part.split(' ').count() < FEWEST_WORDS);
    if whole { vec![text] } else { parts }
}
