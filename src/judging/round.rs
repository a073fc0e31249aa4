//! Questions, and the forms they are written on.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use crate::domain::{Cost, Fact, TextNo};
use crate::model::{
    Answer, Ledger, Model, ModelError, PromptError, Prompts, Request, Urgency, Want,
};

pub(super) const LONGEST_REASON: usize = 300;

/// Questions that do not depend on each other's answers.
pub struct Round {
    /// Closing the round under this name keeps it from being asked again.
    pub name: String,
    /// What is being done, for people.
    pub stage: &'static str,
    /// Neighbours share a prefix, so they are best asked in this order.
    pub questions: Questions,
}

pub type Questions = Vec<Box<dyn Question>>;

pub trait Question: Send + Sync {
    fn model(&self) -> &Model;
    /// Built on demand, so that a round holds no copies of its records.
    fn request(&self) -> Result<Request, ModelError>;
    /// The texts that the model reads.
    fn about(&self) -> Vec<TextNo>;
    /// The error is worded for the model.
    fn read(&self, answer: &Answer) -> Result<Vec<Fact>, String>;
    /// About how many tokens the answer takes.
    fn answer_tokens(&self) -> u32;
}

/// A request whose answer is not evidence.
pub struct OneOff<T> {
    pub model: Model,
    pub request: Request,
    pub(super) read: Box<Reader<T>>,
}

type Reader<T> = dyn Fn(&Answer) -> Result<T, String> + Send + Sync;

impl<T> OneOff<T> {
    pub async fn ask(&self, ledger: &dyn Ledger, urgency: Urgency) -> Result<T, ModelError> {
        self.model.ask(&self.request, ledger, urgency, &self.read).await
    }
}

/// What the questions of one kind share.
pub(crate) struct Form {
    pub model: Model,
    pub prompts: Prompts,
    pub prefix: Arc<str>,
    /// The template of each question's own part.
    pub body: &'static str,
    pub want: Want,
    pub answer_tokens: u32,
}

impl Form {
    /// `shown` fills in the body's template.
    pub fn question(
        self: &Arc<Self>,
        about: Vec<TextNo>,
        shown: impl Serialize + Send + Sync + 'static,
        read: impl Fn(&Answer) -> Result<Vec<Fact>, String> + Send + Sync + 'static,
    ) -> Box<dyn Question> {
        Box::new(Filled { form: self.clone(), about, shown, read })
    }

    pub fn request(&self, shown: impl Serialize) -> Result<Request, PromptError> {
        Ok(Request {
            prefix: self.prefix.clone(),
            body: self.prompts.render(self.body, shown)?,
            want: self.want.clone(),
            max_tokens: 3 * self.answer_tokens,
        })
    }
}

/// The expected cost of `count` questions like these, asked in this order.
pub(crate) fn cost_of(sample: &Questions, count: usize) -> Result<Cost, ModelError> {
    let (mut total, mut before) = (Cost::default(), String::new());
    for question in sample {
        let request = question.request()?;
        total += question.model().forecast_cost(&request, &before, question.answer_tokens());
        before = request.body;
    }
    let factor = count as f64 / sample.len().max(1) as f64;
    let scaled = |number: u64| (number as f64 * factor).round() as u64;
    Ok(Cost {
        calls: scaled(total.calls),
        input_tokens: scaled(total.input_tokens),
        output_tokens: scaled(total.output_tokens),
        dollars: total.dollars.map(|dollars| dollars * factor),
    })
}

/// The chance of each option of a choice. A judge that shows none is certain of its pick.
pub(super) fn chances(answer: &Answer, options: usize) -> Result<Vec<f32>, String> {
    match answer {
        Answer::Choice { probabilities: Some(chances), .. } if chances.len() == options => {
            Ok(chances.clone())
        }
        Answer::Choice { index, .. } if *index < options => {
            Ok((0..options).map(|option| f32::from(option == *index)).collect())
        }
        _ => Err("the answer must be one of the options".into()),
    }
}

/// The option that a judge leans to most.
pub(super) fn choice(answer: &Answer, options: usize) -> Result<usize, String> {
    Ok(chances(answer, options)?.into_iter().position_max_by(f32::total_cmp).unwrap_or(0))
}

pub(super) fn reason_of(words: &str) -> Option<Arc<str>> {
    Some(tidy(words, LONGEST_REASON)).filter(|reason| !reason.is_empty()).map(Into::into)
}

/// A model's words on one line, and no longer than people would read.
pub(super) fn tidy(words: &str, most_characters: usize) -> String {
    let line = words.split_whitespace().join(" ");
    match line.char_indices().nth(most_characters) {
        Some((end, _)) => format!("{} […]", line[..end].trim_end()),
        None => line,
    }
}

struct Filled<S, R> {
    form: Arc<Form>,
    about: Vec<TextNo>,
    shown: S,
    read: R,
}

impl<S, R> Question for Filled<S, R>
where
    S: Serialize + Send + Sync,
    R: Fn(&Answer) -> Result<Vec<Fact>, String> + Send + Sync,
{
    fn model(&self) -> &Model {
        &self.form.model
    }

    fn request(&self) -> Result<Request, ModelError> {
        Ok(self.form.request(&self.shown)?)
    }

    fn about(&self) -> Vec<TextNo> {
        self.about.clone()
    }

    fn read(&self, answer: &Answer) -> Result<Vec<Fact>, String> {
        (self.read)(answer)
    }

    fn answer_tokens(&self) -> u32 {
        self.form.answer_tokens
    }
}
