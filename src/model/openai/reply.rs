//! Reads a chat completion, forgiving the ways in which servers and models differ.

use serde::Deserialize;
use serde_json::Value;

use super::body::CHOICE_FIELD;
use crate::model::backend::{Flaw, Reply};
use crate::model::profile::Tokens;
use crate::model::request::without_nulls;
use crate::model::{Answer, ToolCall, Want, estimate_tokens};

#[derive(Deserialize)]
pub(super) struct Completion {
    choices: Vec<Choice>,
    #[serde(default)]
    usage: Value,
    #[serde(default)]
    system_fingerprint: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    message: Value,
    finish_reason: Value,
    logprobs: Value,
}

impl Completion {
    pub fn is_whole(&self) -> bool {
        self.choices.first().is_some_and(|choice| choice.finish_reason != "error")
    }

    pub fn is_from_ollama(&self) -> bool {
        self.system_fingerprint == "fp_ollama"
    }

    /// Where the server counts no tokens, estimates stand in.
    pub fn read(self, want: &Want, estimated_input: u64) -> Reply {
        let choice = self.choices.into_iter().next().unwrap_or_default();
        let count = |path| self.usage.pointer(path).and_then(Value::as_u64).filter(|n| *n > 0);
        let content = text_of(&choice.message["content"]);
        let tokens = Tokens {
            input: count("/prompt_tokens").unwrap_or(estimated_input),
            cached: count("/prompt_tokens_details/cached_tokens").unwrap_or(0),
            output: count("/completion_tokens")
                .unwrap_or_else(|| estimate_tokens(&choice.message.to_string())),
        };
        let reasoned = count("/completion_tokens_details/reasoning_tokens").is_some()
            || ["reasoning", "reasoning_content"].iter().any(|key| is_text(&choice.message[key]))
            || after_thinking(&content) != content.trim();
        Reply { answer: choice.answer(want, after_thinking(&content)), tokens, reasoned }
    }
}

impl Choice {
    fn answer(&self, want: &Want, text: &str) -> Result<Answer, Flaw> {
        if is_text(&self.message["refusal"]) || self.finish_reason == "content_filter" {
            return Err(Flaw::Refused);
        }
        if self.finish_reason == "length" {
            return Err(Flaw::Cut);
        }
        let calls = self.message["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        if text.is_empty() && calls.is_empty() {
            return Err(Flaw::Empty);
        }
        let answer = match want {
            Want::Json(_) => object_in(text).map(Answer::Json),
            Want::Choice(options) => chosen(text, options).map(|index| Answer::Choice {
                index,
                probabilities: probabilities(&self.logprobs["content"], options, index),
            }),
            Want::Tools { .. } => {
                let calls = calls.iter().enumerate().map(tool_call).collect::<Option<_>>();
                let text = (!text.is_empty()).then(|| text.to_owned());
                calls.map(|calls| Answer::Tools { text, calls })
            }
        };
        answer.ok_or(Flaw::Malformed)
    }
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

/// Content is a string, or a list of parts.
fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

/// Some chat templates write the opening tag themselves, so only the closing one is sure to show.
fn after_thinking(content: &str) -> &str {
    let content = content.trim();
    match content.split_once("</think>") {
        Some((_, answer)) if !content.starts_with(['{', '`']) => answer.trim(),
        None if content.starts_with("<think>") => "",
        _ => content,
    }
}

/// The outermost object, whatever fence or remarks surround it. Never a piece of a broken one.
fn object_in(text: &str) -> Option<Value> {
    let fenced = text.split_once("```").filter(|_| !text.starts_with('{'));
    let text = fenced.map_or(text, |(_, inside)| inside);
    let start = text.find('{')?;
    let object = serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
    Some(without_nulls(object))
}

fn chosen(text: &str, options: &[String]) -> Option<usize> {
    let word = match object_in(text).as_ref().map(|object| &object[CHOICE_FIELD]) {
        Some(Value::String(word)) => word.trim().to_owned(),
        Some(number_or_truth) => number_or_truth.to_string(),
        None => text.trim_matches(['"', '*', '.', '`']).to_owned(),
    };
    let exact = options.iter().position(|option| *option == word);
    exact.or_else(|| options.iter().position(|option| option.eq_ignore_ascii_case(&word)))
}

/// From the rivals of the token at which the chosen word starts, if they tell the options apart.
fn probabilities(tokens: &Value, options: &[String], index: usize) -> Option<Vec<f32>> {
    let tokens = tokens.as_array()?;
    let pieces: Vec<&str> = tokens.iter().map(|it| it["token"].as_str()).collect::<Option<_>>()?;
    let start = pieces.concat().rfind(&format!("\"{}\"", options[index]))? + 1;
    let mut offset = 0;
    let at = pieces.iter().position(|piece| {
        offset += piece.len();
        offset > start
    })?;
    let lead = pieces[at].get(..start + pieces[at].len() - offset)?;
    let mut weights = vec![0.0; options.len()];
    for rival in tokens[at]["top_logprobs"].as_array()? {
        let begun = rival["token"].as_str()?.strip_prefix(lead).filter(|it| !it.is_empty());
        let Some(begun) = begun else { continue };
        let fits = |option: &String| {
            option.starts_with(begun) || begun.starts_with(&format!("{option}\""))
        };
        match (0..options.len()).filter(|option| fits(&options[*option])).collect::<Vec<_>>()[..] {
            [] => {}
            [option] => weights[option] += rival["logprob"].as_f64()?.exp() as f32,
            _ => return None,
        }
    }
    let total: f32 = weights.iter().sum();
    (weights[index] > 0.0).then(|| weights.iter().map(|weight| weight / total).collect())
}

fn tool_call((position, call): (usize, &Value)) -> Option<ToolCall> {
    let arguments = match &call["function"]["arguments"] {
        Value::String(text) if !text.trim().is_empty() => object_in(text)?,
        object @ Value::Object(_) => without_nulls(object.clone()),
        _ => Value::Object(Default::default()),
    };
    let id = call["id"].as_str().filter(|id| !id.is_empty());
    Some(ToolCall {
        id: id.map_or_else(|| format!("call_{position}"), str::to_owned),
        name: call["function"]["name"].as_str()?.to_owned(),
        arguments,
        extra_content: call.get("extra_content").cloned(),
    })
}
