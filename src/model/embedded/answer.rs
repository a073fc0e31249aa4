//! Puts each kind of request in a form that a small model can answer.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::decode::{Decoder, Engine};
use super::vocabulary::Message;
use crate::model::backend::{Attempt, Fault, Flaw, Reply};
use crate::model::{Answer, Example, Prompts, Tool, ToolCall, Turn, Want};

/// Offered beside the tools' names.
const IN_WORDS: &str = "reply";

struct Asking<'a> {
    decoder: Decoder<'a>,
    prompts: &'a Prompts,
    attempt: &'a Attempt,
}

pub(super) fn answer(
    engine: &mut Engine,
    prompts: &Prompts,
    attempt: &Attempt,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Reply, Fault> {
    let mut asking = Asking { decoder: engine.decoder(is_cancelled), prompts, attempt };
    let answer = match &attempt.request.want {
        Want::Choice(options) => {
            let chat = [asking.system(""), user(&attempt.request.body)];
            let probabilities = asking.decoder.choose(&asking.corrected(chat), options)?;
            let index = likeliest(&probabilities);
            Ok(Answer::Choice { index, probabilities: Some(probabilities) })
        }
        Want::Json(schema) => {
            let shape = prompts.render("model/shape", json!({"shape": schema.sketch()}))?;
            let chat = asking.corrected([asking.system(&shape), user(&attempt.request.body)]);
            asking.decoder.json(&chat, schema, attempt.room)?.map(Answer::Json)
        }
        Want::Tools { tools, turns, examples } => asking.use_tools(tools, turns, examples)?,
    };
    Ok(Reply { answer, tokens: asking.decoder.tokens, reasoned: false })
}

impl Asking<'_> {
    /// Chooses one tool by name, then fills in that tool's schema alone.
    fn use_tools(
        &mut self,
        tools: &[Tool],
        turns: &[Turn],
        examples: &[Example],
    ) -> Result<Result<Answer, Flaw>, Fault> {
        let conversation = self.conversation(turns)?;
        let Some(tool) = self.choose_tool(tools, examples, &conversation)? else {
            let chat = self.corrected([self.system("")].into_iter().chain(conversation));
            let text = self.decoder.text(&chat, self.attempt.room)?.trim().to_owned();
            return Ok(match text.is_empty() {
                true => Err(Flaw::Empty),
                false => Ok(Answer::Tools { text: Some(text), calls: Vec::new() }),
            });
        };
        let Tool { name, description, parameters } = tool;
        let about = json!({"name": name, "description": description, "shape": parameters.sketch()});
        let mut chat = vec![self.system(&self.prompts.render("model/fill_tool", about)?)];
        for example in examples.iter().filter(|example| example.tool.as_ref() == Some(name)) {
            if let Some(arguments) = &example.arguments {
                let shown = as_written(arguments, parameters.value());
                chat.extend([user(&example.request), assistant(&shown)]);
            }
        }
        let chat = self.corrected(chat.into_iter().chain(conversation));
        Ok(self.decoder.json(&chat, parameters, self.attempt.room)?.map(|arguments| {
            let id = format!("call_{}", turns.len());
            let call = ToolCall { id, name: name.clone(), arguments, extra_content: None };
            Answer::Tools { text: None, calls: vec![call] }
        }))
    }

    /// The request's prefix is left out, so that the menu and examples are read only once.
    fn choose_tool<'t>(
        &mut self,
        tools: &'t [Tool],
        examples: &[Example],
        conversation: &[Message],
    ) -> Result<Option<&'t Tool>, Fault> {
        let menu = json!({"tools": tools, "in_words": IN_WORDS});
        let menu = self.prompts.render("model/choose_tool", menu)?;
        let names =
            tools.iter().map(|tool| tool.name.clone()).chain([IN_WORDS.into()]).collect_vec();
        let mut chat = vec![Message { role: "system", text: menu }];
        for example in examples {
            let name = example.tool.as_deref().unwrap_or(IN_WORDS);
            if names.iter().any(|offered| offered == name) {
                chat.extend([user(&example.request), assistant(name)]);
            }
        }
        let chat = self.corrected(chat.into_iter().chain(conversation.iter().cloned()));
        Ok(tools.get(likeliest(&self.decoder.choose(&chat, &names)?)))
    }

    fn conversation(&self, turns: &[Turn]) -> Result<Vec<Message>, Fault> {
        let mut messages = vec![user(&self.attempt.request.body)];
        for turn in turns {
            messages.push(match turn {
                Turn::User(text) => user(text),
                Turn::Assistant { text, calls } => {
                    let calls =
                        calls.iter().map(|call| format!("{} {}", call.name, call.arguments));
                    assistant(&text.iter().cloned().chain(calls).join("\n"))
                }
                Turn::ToolResult { content, .. } => {
                    user(&self.prompts.render("model/tool_result", json!({"content": content}))?)
                }
            });
        }
        Ok(messages)
    }

    fn system(&self, more: &str) -> Message {
        let text = format!("{}\n\n{more}", self.attempt.request.prefix);
        Message { role: "system", text: text.trim().to_owned() }
    }

    fn corrected(&self, chat: impl IntoIterator<Item = Message>) -> Vec<Message> {
        let mut chat = chat.into_iter().collect_vec();
        if let (Some(last), Some(correction)) = (chat.last_mut(), &self.attempt.correction) {
            last.text = format!("{}\n\n{correction}", last.text);
        }
        chat
    }
}

/// A value as decoding would write it: every field of the schema, in its order and spacing.
fn as_written(value: &Value, schema: &Value) -> String {
    let choices = schema["anyOf"].as_array().into_iter().flatten().chain([schema]);
    let part = |keyword| choices.clone().find_map(|it| it.get(keyword)).unwrap_or(&Value::Null);
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| as_written(item, part("items"))).join(", "))
        }
        Value::Object(_) => {
            let fields = part("properties").as_object().into_iter().flat_map(Map::iter);
            let mut fields = fields
                .map(|(name, it)| format!("{}: {}", json!(name), as_written(&value[name], it)));
            format!("{{{}}}", fields.join(", "))
        }
        _ => value.to_string(),
    }
}

fn user(text: &str) -> Message {
    Message { role: "user", text: text.to_owned() }
}

fn assistant(text: &str) -> Message {
    Message { role: "assistant", text: text.to_owned() }
}

fn likeliest(probabilities: &[f32]) -> usize {
    probabilities.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)
}
