//! The body of a chat completion request, in the dialect that a server accepts.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::model::backend::Attempt;
use crate::model::{PromptError, Prompts, Schema, Tool, ToolCall, Turn, Want};

/// A choice is asked for as a JSON object with this one field.
pub(super) const CHOICE_FIELD: &str = "answer";

pub(super) struct Wording {
    pub model: String,
    pub extra: Map<String, Value>,
    pub prompts: Prompts,
}

/// What a server has been found to accept.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Dialect {
    /// The server shows schemas to the model itself, so the prompt need not.
    pub shows_schema: bool,
    no_temperature: bool,
    no_logprobs: bool,
    no_max_tokens: bool,
    no_max_completion_tokens: bool,
    no_json_schema: bool,
    no_json_mode: bool,
    no_strict_tools: bool,
    no_reasoning_with_tools: bool,
}

impl Dialect {
    /// Gives up whichever part of `sent` a server's complaint names. False if it names none.
    pub fn learn(&mut self, complaint: &str, sent: &Value) -> bool {
        let blames = |field: &str| sent.get(field).is_some() && complaint.contains(field);
        let has_tools = sent.get("tools").is_some();
        let format = &sent["response_format"]["type"];
        let blames_format = ["response_format", "json_schema", "json_object", "structured output"]
            .iter()
            .any(|word| complaint.contains(word));
        let lesson = if blames("max_tokens") {
            &mut self.no_max_tokens
        } else if blames("max_completion_tokens") {
            &mut self.no_max_completion_tokens
        } else if blames("temperature") {
            &mut self.no_temperature
        } else if blames("logprobs") {
            &mut self.no_logprobs
        } else if blames_format && format == "json_schema" {
            &mut self.no_json_schema
        } else if blames_format && format == "json_object" {
            &mut self.no_json_mode
        } else if has_tools && complaint.contains("reasoning_effort") {
            &mut self.no_reasoning_with_tools
        } else if has_tools && complaint.contains("strict") {
            &mut self.no_strict_tools
        } else {
            return false;
        };
        *lesson = true;
        true
    }
}

impl Wording {
    pub fn body(&self, attempt: &Attempt, dialect: Dialect) -> Result<Value, PromptError> {
        let request = &attempt.request;
        let mut body = json!({"model": self.model});
        let mut system = request.prefix.to_string();
        let mut user = request.body.clone();
        let mut later = Vec::new();
        match &request.want {
            Want::Choice(options) => {
                let answer = json!({"type": "string", "enum": options});
                let schema = json!({"type": "object", "properties": {CHOICE_FIELD: answer}});
                // Last, so that several questions about one record share a prefix.
                self.ask_for(&Schema::new(schema), dialect, &mut body, &mut user)?;
                if !dialect.no_logprobs {
                    body["logprobs"] = true.into();
                    body["top_logprobs"] = 10.into();
                }
            }
            Want::Json(schema) => self.ask_for(schema, dialect, &mut body, &mut system)?,
            Want::Tools { tools, turns, .. } => {
                if !tools.is_empty() {
                    body["tools"] = tools.iter().map(|it| tool(it, dialect)).collect();
                }
                later.extend(turns.iter().map(turn));
            }
        }
        later.extend(attempt.correction.iter().map(|text| message("user", text)));
        let system = (!system.is_empty()).then(|| message("system", &system));
        body["messages"] =
            system.into_iter().chain([message("user", &user)]).chain(later).collect();
        for (name, value) in &self.extra {
            body[name] = value.clone();
        }
        if !dialect.no_temperature && body.get("temperature").is_none() {
            body["temperature"] = if attempt.vary { 0.7 } else { 0.0 }.into();
        }
        if dialect.no_reasoning_with_tools && body.get("tools").is_some() {
            body["reasoning_effort"] = "none".into();
        }
        Ok(body)
    }

    fn ask_for(
        &self,
        schema: &Schema,
        dialect: Dialect,
        body: &mut Value,
        prompt: &mut String,
    ) -> Result<(), PromptError> {
        if !dialect.no_json_schema {
            let format = json!({"name": "answer", "strict": true, "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
        } else if !dialect.no_json_mode {
            body["response_format"] = json!({"type": "json_object"});
        }
        if dialect.no_json_schema || !dialect.shows_schema {
            let shape = self.prompts.render("model/shape", json!({"shape": schema.sketch()}))?;
            *prompt = format!("{prompt}\n\n{shape}");
        }
        Ok(())
    }
}

/// The older name goes first, because Ollama ignores the newer one without complaint.
pub(super) fn limit_output(body: &mut Value, dialect: Dialect, tokens: u64) {
    if !dialect.no_max_tokens {
        body["max_tokens"] = tokens.into();
    } else if !dialect.no_max_completion_tokens {
        body["max_completion_tokens"] = tokens.into();
    }
}

/// All in a body that takes up the model's context.
pub(super) fn text_of(body: &Value) -> String {
    let messages = body["messages"].as_array().into_iter().flatten();
    let parts = messages.flat_map(|message| [&message["content"], &message["tool_calls"]]);
    let parts = parts.chain([&body["tools"], &body["response_format"]["json_schema"]["schema"]]);
    parts
        .filter(|part| !part.is_null())
        .map(|part| part.as_str().map_or_else(|| part.to_string(), str::to_owned))
        .join("\n")
}

fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn tool(tool: &Tool, dialect: Dialect) -> Value {
    let mut function = json!(tool);
    if !dialect.no_strict_tools {
        function["strict"] = true.into();
    }
    json!({"type": "function", "function": function})
}

fn turn(turn: &Turn) -> Value {
    match turn {
        Turn::User(text) => message("user", text),
        Turn::ToolResult { call_id, content } => {
            json!({"role": "tool", "tool_call_id": call_id, "content": content})
        }
        Turn::Assistant { text, calls } if calls.is_empty() => {
            message("assistant", text.as_deref().unwrap_or_default())
        }
        Turn::Assistant { text, calls } => {
            let calls = calls.iter().map(tool_call).collect_vec();
            json!({"role": "assistant", "content": text, "tool_calls": calls})
        }
    }
}

fn tool_call(call: &ToolCall) -> Value {
    let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
    let mut sent = json!({"id": call.id, "type": "function", "function": function});
    if let Some(extra) = &call.extra_content {
        sent["extra_content"] = extra.clone();
    }
    sent
}
