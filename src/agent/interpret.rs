//! Plain language becomes commands, through the model's tool calls.

use itertools::Itertools;
use serde_json::json;

use super::command::{Command, Request};
use super::conversation::{Cue, Turn};
use super::perform::or_none_yet;
use super::tools::{self, Consultation, Step};
use super::{Reply, Topic, wording};
use crate::boards::{Error, Fault, Result, Revision, ScoresQuery};
use crate::domain::{PlanNo, RecordId};
use crate::model::{self, Answer, ToolCall, Want};

const MOST_MODEL_TURNS: usize = 5;
const ANSWER_TOKENS: u32 = 800;
const RECORDS_SHOWN: u32 = 15;
/// After a plan, these say that what follows amends it.
const AMENDING: [&str; 7] = ["yes", "ok", "okay", "but", "also", "and", "except"];

/// What came of one round of tool calls.
enum Handled {
    Done,
    /// A result for each call, for the model to go on from.
    Continue(Vec<String>),
}

impl Turn<'_> {
    /// `clarifying` is an earlier request and the question that was asked about it.
    pub async fn interpret(
        &mut self,
        text: &str,
        cue: &Cue,
        clarifying: Option<(String, String)>,
        addressed: bool,
    ) -> Result<()> {
        let expected = addressed || clarifying.is_some();
        match self.converse(text, cue, clarifying.as_ref(), expected).await {
            Ok(None) => Ok(()),
            Ok(Some(words)) => {
                if expected {
                    self.say_in_answer(text, words);
                }
                Ok(())
            }
            Err(error) if !expected && error.classify().0 != Fault::Internal => Ok(()),
            Err(Error::Offline(_)) => {
                self.say(wording::typed_commands_only());
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    /// If the model's words ask a question, the next message is taken as its answer.
    pub fn say_in_answer(&mut self, request: &str, words: String) {
        self.conversation.clarifying =
            words.contains('?').then(|| (request.to_owned(), words.clone()));
        self.say(Reply::text(words));
    }

    /// Returns the model's words, if it answered in words.
    async fn converse(
        &mut self,
        text: &str,
        cue: &Cue,
        clarifying: Option<&(String, String)>,
        addressed: bool,
    ) -> Result<Option<String>> {
        let (boards, id) = (self.boards, self.board()?);
        if boards.overview(self.actor, &id)?.offline {
            return Err(Error::Offline("plain language"));
        }
        let plan = self.plan_meant(None, cue).ok();
        let opening =
            text.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
        let amending =
            matches!(cue.topic(), Some(Topic::Plan(_))) && AMENDING.contains(&opening.as_str());

        if boards.models().default().profile().embedded {
            let calls = self.small_calls(text, cue.record()).await?;
            return Ok(match self.handle(&calls, cue, plan, amending).await? {
                Handled::Done => None,
                Handled::Continue(results) => Some(not_understood(&results)),
            });
        }

        let prefix = boards.prompts().render("agent/instructions", json!({}))?;
        let (body, tools) =
            (self.situation(text, cue, plan, clarifying, addressed)?, tools::offered());
        let mut turns = Vec::new();
        let mut last_results = Vec::new();
        for _ in 0..MOST_MODEL_TURNS {
            let want =
                Want::Tools { tools: tools.clone(), turns: turns.clone(), examples: [].into() };
            let request = model::Request {
                prefix: prefix.as_str().into(),
                body: body.clone(),
                want,
                max_tokens: ANSWER_TOKENS,
            };
            let (words, calls) = boards.consult(self.actor, &id, &request, read).await?;
            if calls.is_empty() {
                return Ok(words);
            }
            match self.handle(&calls, cue, plan, amending).await? {
                Handled::Done => return Ok(None),
                Handled::Continue(results) => last_results = results,
            }
            turns.push(model::Turn::Assistant { text: words, calls: calls.clone() });
            let results = calls.into_iter().zip(last_results.iter().cloned());
            turns.extend(
                results
                    .map(|(call, content)| model::Turn::ToolResult { call_id: call.id, content }),
            );
        }
        Ok(Some(not_understood(&last_results)))
    }

    async fn handle(
        &mut self,
        calls: &[ToolCall],
        cue: &Cue,
        plan: Option<PlanNo>,
        amending: bool,
    ) -> Result<Handled> {
        let (mut actions, mut requests, mut dropped) =
            (Vec::new(), Vec::new(), amending.then(Vec::new));
        let mut results = Vec::new();
        for call in calls {
            let mut result = None;
            match tools::read(call) {
                Ok(Step::Act(action)) => actions.push(action),
                Ok(Step::Show(request)) => requests.push(Command::Request(request)),
                Ok(Step::Keep(upkeep)) => requests.push(Command::Suggest(upkeep)),
                Ok(Step::Consult(Consultation::RevisePlan { drop_steps })) => {
                    dropped = Some(drop_steps)
                }
                Ok(Step::Consult(look)) => {
                    result = Some(self.look(look).await.or_else(for_the_model)?)
                }
                Err(reason) => result = Some(format!("{REFUSED}{reason}")),
            }
            results.push(result);
        }
        if results.iter().any(Option::is_some) {
            return Ok(Handled::Continue(
                results
                    .into_iter()
                    .map(|result| result.unwrap_or_else(|| HELD_BACK.to_owned()))
                    .collect(),
            ));
        }
        let change = match dropped.filter(|_| plan.is_some()) {
            None if actions.is_empty() => None,
            None => Some(Command::Propose(actions)),
            Some(drop) if drop.is_empty() && actions.is_empty() => None,
            Some(drop) => {
                Some(Command::Revise(plan, Revision { drop, add: actions, ..Revision::default() }))
            }
        };
        if change.is_none() && requests.is_empty() {
            return Ok(Handled::Continue(vec![
                format!("{REFUSED}that would change nothing");
                calls.len()
            ]));
        }
        // Requests go first: a label may be meant for a calibration, and a second try must not repeat a plan.
        for command in requests.into_iter().chain(change) {
            if let Err(error) = self.perform(command, cue).await {
                return Ok(Handled::Continue(vec![for_the_model(error)?; calls.len()]));
            }
        }
        Ok(Handled::Done)
    }

    async fn look(&self, look: Consultation) -> Result<String> {
        let seen = match look {
            Consultation::LookAtRecords { records, score, condition } => self
                .records_for_the_model(&ScoresQuery {
                    records,
                    score,
                    condition,
                    limit: Some(RECORDS_SHOWN),
                    ..ScoresQuery::default()
                })?,
            Consultation::LookAtCriterion { criterion } => {
                self.told(Request::ShowCriteria { criterion: Some(criterion) }).await?
            }
            Consultation::LookAtRule { number } => self.told(Request::ShowRule { number }).await?,
            Consultation::RevisePlan { .. } => String::new(),
        };
        Ok(self.boards.prompts().render("agent/result", json!({"seen": seen}))?)
    }

    async fn told(&self, request: Request) -> Result<String> {
        Ok(self.answer(request).await?.into_iter().map(|reply| reply.text).join("\n"))
    }

    fn records_for_the_model(&self, query: &ScoresQuery) -> Result<String> {
        Ok(wording::records_at_length(&self.boards.scores(self.actor, &self.board()?, query)?))
    }

    /// The board as it stands, and then the message.
    fn situation(
        &self,
        text: &str,
        cue: &Cue,
        plan: Option<PlanNo>,
        clarifying: Option<&(String, String)>,
        addressed: bool,
    ) -> Result<String> {
        let (boards, actor, id) = (self.boards, self.actor, &self.board()?);
        let board = boards.snapshot(actor, id)?;
        let words = text
            .split_whitespace()
            .map(|word| RecordId::from(word.trim_matches(|c: char| !c.is_alphanumeric())));
        let named = cue
            .record()
            .cloned()
            .into_iter()
            .chain(words)
            .filter(|id| board.records.find(id).is_some());
        let records = named.unique().take(RECORDS_SHOWN as usize).collect_vec();
        let records = (!records.is_empty()).then(|| {
            self.records_for_the_model(&ScoresQuery { records, ..ScoresQuery::default() })
        });
        let plan = plan.map(|plan| boards.plan(actor, id, plan)).transpose()?;
        let context = json!({
            "board": boards.overview(actor, id)?,
            "scores": board.scale().levels().map(|level| board.scale().score(level)).collect_vec(),
            "columns": board.records.columns().own().map(|(_, name)| name).collect_vec(),
            "rubric": self.rubric_in_question()?,
            "criteria": or_none_yet(boards.criteria(actor, id))?,
            "rules": or_none_yet(boards.rules(actor, id, None))?,
            "actions": or_none_yet(boards.actions(actor, id))?,
            "plan": plan.map(|plan| json!({"number": plan.number, "steps": plan.steps})),
            "in_question": cue.record(),
            "records": records.transpose()?,
            "clarifying": clarifying,
            "addressed": addressed,
            "message": text,
        });
        Ok(boards.prompts().render("agent/situation", context)?)
    }
}

const REFUSED: &str = "Refused: ";
const HELD_BACK: &str = "Not carried out yet. Call it again with the rest, if it is still right.";

fn not_understood(results: &[String]) -> String {
    wording::not_understood(results.iter().find_map(|result| result.strip_prefix(REFUSED)))
}

pub fn read(answer: &Answer) -> Result<(Option<String>, Vec<ToolCall>), String> {
    match answer {
        Answer::Tools { text, calls }
            if !calls.is_empty() || text.as_ref().is_some_and(|text| !text.trim().is_empty()) =>
        {
            Ok((text.clone(), calls.clone()))
        }
        _ => Err("call a tool, or answer in words".to_owned()),
    }
}

/// A fault in the model's call goes back to it. Any other goes to the person.
fn for_the_model(error: Error) -> Result<String> {
    match error.classify().0 {
        Fault::Invalid | Fault::NotFound => Ok(format!("{REFUSED}{error}")),
        _ => Err(error),
    }
}

impl Cue {
    fn record(&self) -> Option<&RecordId> {
        match self.topic() {
            Some(Topic::Record(record)) => Some(record),
            _ => None,
        }
    }
}
