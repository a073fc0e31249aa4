//! A board put before one judge.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::round::{Form, Questions, cost_of};
use super::{JudgingError, Panel};
use crate::domain::{Board, Cost, Digest, Forecast, Level, TextNo};
use crate::model::{Model, Prompts, Want};

/// Forecasts are made from at most this many texts.
const SAMPLE: usize = 200;

pub(super) struct Desk<'a> {
    pub board: &'a Board,
    pub model: &'a Model,
    prompts: &'a Prompts,
}

/// A text as templates see it.
#[derive(Clone, Serialize)]
pub(super) struct Shown {
    text: Arc<str>,
    context: Option<Arc<str>>,
}

/// Sets one job's rounds apart from those of jobs on other texts or with another judge.
pub(super) struct Scope(Digest);

impl<'a> Desk<'a> {
    pub fn new(panel: &'a Panel, board: &'a Board) -> Self {
        Self { board, model: panel.models.default(), prompts: &panel.prompts }
    }

    /// The embedded model chooses better than it writes, so it is asked in other ways.
    pub fn is_small(&self) -> bool {
        self.model.profile().embedded
    }

    /// The prefix's template sees `task`, `lowest` and `highest`, besides the fields of `extra`.
    pub fn form(
        &self,
        [prefix, body]: [&'static str; 2],
        mut extra: Value,
        want: Want,
        answer_tokens: u32,
    ) -> Result<Arc<Form>, JudgingError> {
        let scale = self.board.scale();
        extra["task"] = json!(self.board.brief.task.trim());
        extra["lowest"] = json!(scale.score(Level(0)).to_string());
        extra["highest"] = json!(scale.score(scale.top()).to_string());
        Ok(Arc::new(Form {
            model: self.model.clone(),
            prompts: self.prompts.clone(),
            prefix: self.prompts.render(prefix, extra)?.into(),
            body,
            want,
            answer_tokens,
        }))
    }

    /// `None` for a text that was erased.
    pub fn show(&self, text: TextNo) -> Option<Shown> {
        let text = self.board.records.text(text)?;
        Some(Shown { text: text.body.clone(), context: text.context.clone() })
    }

    /// These texts in canonical order, or all the live ones.
    pub fn texts(&self, among: Option<&[TextNo]>) -> Vec<TextNo> {
        let Some(among) = among else { return self.board.records.canonical_texts() };
        let keyed = among.iter().filter_map(|&at| Some((self.board.records.text(at)?.digest, at)));
        keyed.sorted_unstable().dedup().map(|(_, text)| text).collect()
    }

    /// Texts spread evenly over the lengths of these, so that their mean cost is about the same.
    pub fn sample(&self, texts: &[TextNo]) -> Vec<TextNo> {
        let length = |&&text: &&TextNo| self.board.records.text(text).map(|text| text.body.len());
        let sorted = texts.iter().sorted_by_key(length).collect_vec();
        let size = sorted.len().min(SAMPLE);
        (0..size).map(|at| *sorted[(2 * at + 1) * sorted.len() / (2 * size)]).collect()
    }

    /// The cost of the questions about some texts, from those that `write` has for a sample.
    pub fn cost_over(
        &self,
        texts: &[TextNo],
        write: impl FnOnce(&[TextNo]) -> Result<Questions, JudgingError>,
    ) -> Result<Cost, JudgingError> {
        let sample = self.sample(texts);
        let questions = write(&sample)?;
        Ok(cost_of(&questions, questions.len() * texts.len() / sample.len().max(1))?)
    }

    /// `texts` must be in canonical order.
    pub fn scope(&self, texts: &[TextNo], purpose: &str) -> Scope {
        let digests = texts.iter().filter_map(|&text| self.board.records.text(text));
        let words = [&self.model.profile().name, purpose].map(str::as_bytes);
        Scope(Digest::of(words.into_iter().chain(digests.map(|text| &text.digest.0[..]))))
    }

    /// The name of a step's round, unless that has closed.
    pub fn open_round(&self, Scope(scope): &Scope, step: &str) -> Option<String> {
        let name = format!("{step} {scope}");
        (!self.board.evidence.closed_rounds.contains(&name)).then_some(name)
    }

    /// `rounds` has the cost of each round, as one must end before the next begins.
    pub fn forecast(&self, rounds: Vec<Cost>, notes: Vec<String>) -> Forecast {
        Forecast {
            models: vec![self.model.profile().name.clone()],
            seconds: rounds.iter().map(|&cost| self.model.seconds(cost)).sum(),
            cost: rounds.into_iter().sum(),
            notes,
            staged: false,
        }
    }
}
