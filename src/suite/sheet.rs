//! The requests that have personas and questions written.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::Writer;
use super::edits::{MAX_TEXT_CHARS, check_persona};
use super::similar::plain;
use crate::domain::*;
use crate::judging::{Form, JudgingError, Panel, Questions};
use crate::model::{Answer, Schema, Want, generous_tokens};

const QUESTIONS_PER_CALL: usize = 10;
const TOKENS_PER_QUESTION: u32 = 60;
const TOKENS_PER_PERSONA: u32 = 90;
/// The most of the knowledge base, and of the questions to avoid, that one call is shown.
const KNOWLEDGE_TOKENS: u64 = 3_000;
const AVOIDED_TOKENS: u64 = 1_000;
/// The embedded model reads slowly, and writes best about a passage or two.
const SMALL_KNOWLEDGE_TOKENS: u64 = 400;
const PERSONA_FIELDS: [&str; 4] = ["title", "background", "style", "use_case"];

/// One round of one step.
pub(super) struct Sheet<'a> {
    pub writer: &'a Writer,
    pub panel: &'a Panel,
    /// With all that has been written so far.
    pub suite: &'a Suite,
    pub step: usize,
    pub tried: usize,
}

impl Sheet<'_> {
    pub fn personas(
        &self,
        count: usize,
        focus: &Option<String>,
    ) -> Result<Questions, JudgingError> {
        let shape = object(PERSONA_FIELDS.map(|name| (name.to_owned(), json!({"type": "string"}))));
        let form = self.form("suite/personas", "persona", shape, count, TOKENS_PER_PERSONA)?;
        let shown = json!({
            "count": count,
            "focus": focus,
            "passages": self.passages(0, 1),
            "avoid": self.suite.personas.iter().map(|persona| &persona.title).collect_vec(),
            "batch": self.batch(0),
        });
        let read = self.reader(count, |value| {
            let persona: Persona = serde_json::from_value(value.clone()).ok()?;
            check_persona(&persona).ok().map(|()| SuiteEdit::AddPersona(persona))
        });
        Ok(vec![form.question(Vec::new(), shown, read)])
    }

    pub fn questions(
        &self,
        missing: Vec<QuestionTraits>,
        focus: &Option<String>,
    ) -> Result<Questions, JudgingError> {
        let per_call = if self.is_small() { 1 } else { QUESTIONS_PER_CALL };
        let counts = missing.iter().counts();
        let calls = missing.iter().unique().flat_map(|traits| {
            let all = counts[traits];
            (0..all).step_by(per_call).map(move |from| (traits, per_call.min(all - from)))
        });
        let calls = calls.collect_vec();
        let call = |(at, &(traits, count)): (usize, &(&QuestionTraits, usize))| {
            let shape = json!({"type": "string"});
            let form =
                self.form("suite/questions", "question", shape, count, TOKENS_PER_QUESTION)?;
            let titled = |persona: &&Persona| Some(&persona.title) == traits.persona.as_ref();
            let shown = json!({
                "count": count,
                "focus": focus,
                "traits": traits,
                "persona": self.suite.personas.iter().find(titled).map(Persona::to_string),
                "passages": focus.as_ref()
                    .map(|focus| self.writer.knowledge.relevant(focus, self.knowledge_room()))
                    .filter(|found| !found.is_empty())
                    .unwrap_or_else(|| self.passages(at, calls.len())),
                "avoid": self.avoided(traits),
                "batch": self.batch(at),
            });
            let traits = traits.clone();
            let read = self.reader(count, move |value| {
                let text = value.as_str()?.trim().to_owned();
                let usable = !plain(&text).is_empty() && text.chars().count() <= MAX_TEXT_CHARS;
                let question = NewQuestion { text, id: None, traits: traits.clone() };
                usable.then_some(SuiteEdit::AddQuestion(question))
            });
            Ok(form.question(Vec::new(), shown, read))
        };
        calls.iter().enumerate().map(call).collect()
    }

    /// Numbered fields make a server that follows the schema write exactly `count` items.
    fn form(
        &self,
        body: &'static str,
        item: &str,
        shape: Value,
        count: usize,
        tokens_each: u32,
    ) -> Result<Arc<Form>, JudgingError> {
        let Panel { models, prompts, .. } = self.panel;
        let fields = (1..=count).map(|number| (format!("{item}_{number}"), shape.clone()));
        Ok(Arc::new(Form {
            model: models.default().clone(),
            prompts: prompts.clone(),
            prefix: prompts.render("suite/target", &self.writer.target)?.into(),
            body,
            want: Want::Json(Schema::new(object(fields))),
            answer_tokens: tokens_each * count as u32,
        }))
    }

    /// Keeps the usable items of an answer. The others are asked for again in the next round.
    fn reader<R: Fn(&Value) -> Option<SuiteEdit> + Send + Sync>(
        &self,
        count: usize,
        read: R,
    ) -> impl Fn(&Answer) -> Result<Vec<Fact>, String> + Send + Sync + use<R> {
        let (plan, step) = (self.writer.plan, self.step);
        move |answer| {
            let fields: serde_json::Map<String, Value> = answer.parse()?;
            let edits = fields.values().filter_map(&read).take(count);
            let facts = edits.map(|edit| Fact::Drafted(Drafted { plan, step, edit }.into()));
            Some(facts.collect_vec())
                .filter(|facts| !facts.is_empty())
                .ok_or_else(|| "fill in every field, briefly".to_owned())
        }
    }

    /// Each call reads its own part of the knowledge base, and each plan and try starts elsewhere.
    fn passages(&self, call: usize, calls: usize) -> Vec<&Passage> {
        const OFFSETS: usize = 7;
        let offset = 3 * (self.writer.plan.index() + self.step + self.tried) % OFFSETS;
        self.writer.knowledge.stretch(
            call * OFFSETS + offset,
            calls * OFFSETS,
            self.knowledge_room(),
        )
    }

    fn knowledge_room(&self) -> u64 {
        if self.is_small() { SMALL_KNOWLEDGE_TOKENS } else { self.room(KNOWLEDGE_TOKENS) }
    }

    /// The latest questions of the same type and scope, which a new one is likeliest to repeat.
    /// The embedded model would copy them.
    fn avoided(&self, traits: &QuestionTraits) -> Vec<&str> {
        let mut room = if self.is_small() { 0 } else { self.room(AVOIDED_TOKENS) };
        let unlike =
            |it: &&SuiteQuestion| (it.traits.kind, it.traits.scope) != (traits.kind, traits.scope);
        let likeliest = self.suite.questions.iter().rev().sorted_by_key(unlike);
        let fits =
            |text: &&str| room.checked_sub(generous_tokens(text)).map(|left| room = left).is_some();
        likeliest.map(|question| question.text.as_str()).take_while(fits).collect()
    }

    /// Sets the request apart from one made for an earlier plan, whose answer is cached.
    fn batch(&self, call: usize) -> String {
        format!("{}.{}.{}.{call}", self.writer.plan, self.step, self.tried)
    }

    fn room(&self, most: u64) -> u64 {
        most.min(u64::from(self.panel.models.default().profile().context_tokens) / 5)
    }

    fn is_small(&self) -> bool {
        self.panel.models.default().profile().embedded
    }
}

fn object(fields: impl IntoIterator<Item = (String, Value)>) -> Value {
    let fields: serde_json::Map<_, _> = fields.into_iter().collect();
    json!({"type": "object", "properties": fields})
}
