//! Plain language about a suite becomes commands, through one round of tool calls.

use std::sync::LazyLock;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{SuiteCommand, SuiteRequest};
use crate::agent::conversation::{Cue, Turn};
use crate::agent::tools::{self, Toolbox};
use crate::agent::{Message, wording};
use crate::boards::{Error, Fault, Result, Revision};
use crate::domain::{PlanNo, RunNo, SuiteEdit};
use crate::model::{Answer, Request, Tool, ToolCall, Want};

const ANSWER_TOKENS: u32 = 800;
/// How many questions, and steps of a plan, the model is shown.
const SHOWN: usize = 150;

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "route", rename_all = "snake_case", deny_unknown_fields)]
enum Route {
    /// Change the waiting plan instead of making a new one: drop some of its steps, and add any edits called with this.
    RevisePlan {
        #[serde(default)]
        drop_steps: Vec<usize>,
    },
    /// Hand the message to one rubric's board, if it is about single answers, their scores, labels or judges.
    AskBoard { rubric: String, run: Option<RunNo> },
}

enum Call {
    Edit(SuiteEdit),
    Show(SuiteRequest),
    Route(Route),
}

static EDITS: LazyLock<Toolbox<SuiteEdit>> = LazyLock::new(|| Toolbox::new("edit"));
static REQUESTS: LazyLock<Toolbox<SuiteRequest>> = LazyLock::new(|| Toolbox::new("request"));
static ROUTES: LazyLock<Toolbox<Route>> = LazyLock::new(|| Toolbox::new("route"));

impl Turn<'_> {
    pub(super) async fn interpret_for_suite(
        &mut self,
        message: &Message,
        text: &str,
        cue: &Cue,
        clarifying: Option<(String, String)>,
        addressed: bool,
    ) -> Result<()> {
        let (expected, plan) = (addressed || clarifying.is_some(), self.plan_meant(None, cue).ok());
        let request = self.suite_request(text, plan, clarifying.as_ref(), expected)?;
        let (words, calls) =
            match self.boards.consult(self.actor, &self.board()?, &request, read).await {
                Err(error) if !expected && error.classify().0 != Fault::Internal => return Ok(()),
                answer => answer?,
            };
        if calls.is_empty() && expected {
            // The embedded model's own words cannot be relied on.
            match words.filter(|_| !self.boards.models().default().profile().embedded) {
                Some(words) => self.say_in_answer(text, words),
                None => self.say(wording::suite_help()),
            }
        }
        let (mut edits, mut dropped) = (Vec::new(), None);
        for call in calls {
            match call {
                Call::Edit(edit) => edits.push(edit),
                Call::Show(request) => {
                    self.perform_on_suite(SuiteCommand::Request(request), cue).await?
                }
                Call::Route(Route::RevisePlan { drop_steps }) => {
                    dropped = plan.and(Some(drop_steps))
                }
                // The board hears the person's own words, so the model can approve nothing there.
                Call::Route(Route::AskBoard { rubric, run }) => {
                    let board = self.rubric_board(run, &rubric)?;
                    let board = board
                        .ok_or_else(|| Error::NotFound(format!("run with the rubric {rubric}")))?;
                    self.pass_on(&board, message, cue).await?
                }
            }
        }
        let change = match dropped {
            Some(drop) if !(drop.is_empty() && edits.is_empty()) => {
                SuiteCommand::Revise(plan, Revision { drop, add: edits, ..Revision::default() })
            }
            _ if edits.is_empty() => return Ok(()),
            _ => SuiteCommand::Propose(edits),
        };
        self.perform_on_suite(change, cue).await
    }

    fn suite_request(
        &self,
        text: &str,
        plan: Option<PlanNo>,
        clarifying: Option<&(String, String)>,
        addressed: bool,
    ) -> Result<Request> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let (prompts, suite) = (boards.prompts(), boards.suite(actor, id)?);
        let steps =
            plan.map(|plan| boards.plan(actor, id, plan)).transpose()?.map(|plan| plan.steps);
        let questions =
            suite.questions.iter().take(SHOWN).map(|it| format!("{}: {}", it.id, it.text));
        let steps = steps.iter().flatten().zip(1..=SHOWN);
        let situation = json!({
            "suite": wording::suite(&suite).text,
            "personas": suite.personas.iter().map(|persona| &persona.title).collect_vec(),
            "questions": questions.collect_vec(),
            "steps": steps.map(|(step, at)| format!("{at}. {step}")).collect_vec(),
            "clarifying": clarifying,
            "addressed": addressed,
            "message": text,
        });
        // The embedded model follows examples, and is lost in instructions.
        let (prefix, body, examples) = if boards.models().default().profile().embedded {
            (
                prompts.render("suite/small", json!({}))?,
                text.to_owned(),
                self.examples("suite/examples")?,
            )
        } else {
            let body = prompts.render("suite/situation", situation)?;
            (prompts.render("suite/instructions", json!({}))?, body, Vec::new())
        };
        let shown = |tool: &&Tool| {
            examples.is_empty() || examples.iter().any(|it| it.tool.as_ref() == Some(&tool.name))
        };
        let tools = EDITS.tools.iter().chain(&REQUESTS.tools).chain(&ROUTES.tools);
        let tools = tools.filter(shown).cloned().collect();
        let want = Want::Tools { tools, turns: Vec::new(), examples: examples.into() };
        Ok(Request { prefix: prefix.into(), body, want, max_tokens: ANSWER_TOKENS })
    }
}

/// The error is worded for the model, which is asked again.
fn read(answer: &Answer) -> Result<(Option<String>, Vec<Call>), String> {
    let (words, calls) = crate::agent::interpret::read(answer)?;
    let understand = |call: &ToolCall| {
        let known = EDITS.read(call, Call::Edit).or_else(|| REQUESTS.read(call, Call::Show));
        known.or_else(|| ROUTES.read(call, Call::Route)).ok_or_else(|| tools::unknown(call))?
    };
    Ok((words, calls.iter().map(understand).try_collect()?))
}
