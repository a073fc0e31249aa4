//! What is asked of a model, and what comes back.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Schema;

#[derive(Clone, Debug, Serialize)]
pub struct Request {
    /// The instructions that many requests share. They are sent first, so that prefix caches hit.
    pub prefix: Arc<str>,
    pub body: String,
    pub want: Want,
    /// Room for the answer. It is widened if the answer is cut short.
    pub max_tokens: u32,
}

#[derive(Clone, Debug, Serialize)]
pub enum Want {
    /// One of these words. The prompt should say what each means.
    Choice(Vec<String>),
    Json(Schema),
    Tools {
        tools: Arc<[Tool]>,
        /// What followed the request's body.
        turns: Vec<Turn>,
        /// Shown only to the embedded model, which cannot choose a tool without them.
        examples: Arc<[Example]>,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Schema,
}

/// A worked example of choosing a tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    pub request: String,
    /// `None` where the right response is in words.
    pub tool: Option<String>,
    /// The call's arguments, which show how the tool is filled in.
    pub arguments: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Turn {
    Assistant { text: Option<String>, calls: Vec<ToolCall> },
    ToolResult { call_id: String, content: String },
    User(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
    /// What some servers attach to a call and need sent back with it.
    pub extra_content: Option<Value>,
}

/// Null fields are left out of JSON and arguments, so that `#[serde(default)]` applies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Choice { index: usize, probabilities: Option<Vec<f32>> },
    Json(Value),
    Tools { text: Option<String>, calls: Vec<ToolCall> },
}

impl Want {
    pub fn choice<S: Into<String>>(options: impl IntoIterator<Item = S>) -> Self {
        Self::Choice(options.into_iter().map(Into::into).collect())
    }

    pub fn json<T: JsonSchema>() -> Self {
        Self::Json(Schema::of::<T>())
    }
}

impl Tool {
    /// A tool that takes a `T`, described by `T`'s doc comment.
    pub fn of<T: JsonSchema>(name: impl Into<String>) -> Self {
        let (description, parameters) = Schema::described::<T>();
        Self { name: name.into(), description, parameters }
    }
}

impl Answer {
    /// Reads a JSON answer. The error is worded for the model.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        match self {
            Self::Json(value) => T::deserialize(value).map_err(|error| error.to_string()),
            _ => Err("the answer must be JSON".into()),
        }
    }
}

pub(super) fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
