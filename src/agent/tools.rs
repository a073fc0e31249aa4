//! The model's tools, made from the same types as REST bodies and typed commands.

use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::command::Request;
use super::upkeep::Upkeep;
use crate::domain::{Action, Condition, RecordId, Score};
use crate::model::{Schema, Tool, ToolCall};

/// One tool call, understood.
#[derive(Debug)]
pub enum Step {
    Act(Action),
    Show(Request),
    Keep(Upkeep),
    Consult(Consultation),
}

/// Tools whose results go to the model, or that say how its other calls are meant.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "consult", rename_all = "snake_case", deny_unknown_fields)]
pub enum Consultation {
    /// Read records before acting, by id, by score or by a condition. The person does not see this.
    LookAtRecords {
        #[serde(default)]
        records: Vec<RecordId>,
        score: Option<Score>,
        #[serde(rename = "where")]
        condition: Option<Condition>,
    },
    /// Read how one criterion is spread across the scores. The person does not see this.
    LookAtCriterion { criterion: String },
    /// Read one rule and some of its records. The person does not see this.
    LookAtRule { number: u32 },
    /// Change the waiting plan instead of making a new one: drop some of its steps, and add any actions called with this.
    RevisePlan {
        #[serde(default)]
        drop_steps: Vec<usize>,
    },
}

/// A tool for each variant of an enum that is tagged by the field `tag`.
pub struct Toolbox<T> {
    tag: &'static str,
    pub tools: Vec<Tool>,
    calls: PhantomData<T>,
}

static ACTIONS: LazyLock<Toolbox<Action>> = LazyLock::new(|| Toolbox::new("action"));
static REQUESTS: LazyLock<Toolbox<Request>> = LazyLock::new(|| Toolbox::new("request"));
static UPKEEP: LazyLock<Toolbox<Upkeep>> = LazyLock::new(|| Toolbox::new("upkeep"));
static CONSULTATIONS: LazyLock<Toolbox<Consultation>> = LazyLock::new(|| Toolbox::new("consult"));

pub fn offered() -> Arc<[Tool]> {
    for_people().chain(&CONSULTATIONS.tools).cloned().collect()
}

/// The tools that change or show something.
pub fn for_people() -> impl Iterator<Item = &'static Tool> {
    ACTIONS.tools.iter().chain(&REQUESTS.tools).chain(&UPKEEP.tools)
}

/// The error is worded for the model.
pub fn read(call: &ToolCall) -> Result<Step, String> {
    let step = ACTIONS.read(call, Step::Act).or_else(|| REQUESTS.read(call, Step::Show));
    let step = step.or_else(|| UPKEEP.read(call, Step::Keep));
    step.or_else(|| CONSULTATIONS.read(call, Step::Consult)).ok_or_else(|| unknown(call))?
}

pub fn unknown(call: &ToolCall) -> String {
    format!("there is no tool named {}", call.name)
}

impl<T: JsonSchema + DeserializeOwned> Toolbox<T> {
    pub fn new(tag: &'static str) -> Self {
        let tool = |variant: &Value| {
            let mut parameters = variant.as_object()?.clone();
            let name = parameters.get_mut("properties")?.as_object_mut()?.shift_remove(tag)?;
            parameters.get_mut("required")?.as_array_mut()?.retain(|field| field != tag);
            let description = parameters.shift_remove("description")?.as_str()?.to_owned();
            Some(Tool {
                name: name["enum"][0].as_str()?.to_owned(),
                description,
                parameters: Schema::new(parameters.into()),
            })
        };
        let schema = Schema::of::<T>();
        let variants = schema.value()["anyOf"].as_array().into_iter().flatten();
        Self { tag, tools: variants.filter_map(tool).collect(), calls: PhantomData }
    }

    /// `None` if the call is to none of these tools.
    pub fn read<U>(&self, call: &ToolCall, wrap: fn(T) -> U) -> Option<Result<U, String>> {
        self.tools.iter().any(|tool| tool.name == call.name).then(|| {
            let mut fields =
                call.arguments.as_object().ok_or("the arguments must be a JSON object")?.clone();
            fields.insert(self.tag.to_owned(), call.name.clone().into());
            serde_json::from_value(fields.into()).map(wrap).map_err(|error| error.to_string())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_is_a_tool() {
        let count = |schema: Schema| schema.value()["anyOf"].as_array().unwrap().len();
        let variants = count(Schema::of::<Action>())
            + count(Schema::of::<Request>())
            + count(Schema::of::<Upkeep>())
            + count(Schema::of::<Consultation>());
        assert_eq!(offered().len(), variants);
    }

    #[test]
    fn no_tool_approves_or_spends() {
        for name in ["approve", "reject", "start", "yes"] {
            let call = ToolCall {
                id: "1".into(),
                name: name.into(),
                arguments: serde_json::json!({}),
                extra_content: None,
            };
            assert!(read(&call).is_err());
        }
    }
}
