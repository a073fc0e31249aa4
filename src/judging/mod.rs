//! Evidence so far in, questions for the judges out.
//!
//! A runner asks a round's questions, adds their facts in question order, adds a
//! [`Fact::Missing`] for each that got no usable answer, closes the round with
//! [`Fact::Closed`] and calls [`next_round`] again, until there is none.

mod compare;
mod criteria;
mod describe;
mod desk;
pub mod jury;
mod room;
mod round;
mod rubric;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use criteria::infer_definition;
pub use describe::describe;
pub(crate) use round::{Form, cost_of};
pub use round::{OneOff, Question, Questions, Round};
pub use rubric::compile_rubric;

use crate::domain::{Board, Criterion, Fit, Forecast, Method, RecordId, RubricError, TextNo};
use crate::model::{ModelError, Models, PromptError, Prompts};
use desk::Desk;

/// The judges, and the words they are asked in.
#[derive(Clone)]
pub struct Panel {
    pub models: Models,
    pub prompts: Prompts,
}

/// What a job gathers evidence for. It stays the same from the job's first round to its last.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// Score the whole board, or only the texts of a trial.
    Score { among: Option<Vec<TextNo>> },
    /// Measure these criteria on the texts that lack a value.
    Measure(Vec<Criterion>),
    /// Place arrivals among the texts of a stored fit. An empty fit gets them a direct rating.
    Place { texts: Vec<TextNo>, fit: Arc<Fit>, criteria: Vec<Criterion> },
    /// Judge these texts under variants of the board's rubric.
    Audit(Vec<TextNo>),
}

#[derive(Debug, thiserror::Error)]
pub enum JudgingError {
    #[error(transparent)]
    Prompt(#[from] PromptError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Rubric(#[from] RubricError),
    #[error(
        "the rubric and its checklist do not fit in the {context} tokens that {model} can read; \
         shorten it, or use a model with a longer context"
    )]
    RubricTooLong { model: String, context: u32 },
    #[error(
        "no record fits in the {context} tokens that {model} can read beside the task and the \
         instructions; shorten the records or the task, read fewer columns, or use a model with \
         a longer context"
    )]
    NothingFits { model: String, context: u32 },
    #[error("there is no record \"{0}\" with text on this board")]
    UnknownRecord(RecordId),
    #[error("give the new definition, or records for which the criterion is true or false")]
    NoExamples,
    #[error(
        "the example records do not fit in the {context} tokens that {model} can read; name \
         fewer of them, or write the definition"
    )]
    TooManyExamples { model: String, context: u32 },
}

/// The next questions to ask, or `None` when the goal is met or nothing more can be had.
pub fn next_round(
    panel: &Panel,
    board: &Board,
    goal: &Goal,
) -> Result<Option<Round>, JudgingError> {
    let desk = Desk::new(panel, board);
    match (goal, board.brief.method) {
        (Goal::Audit(texts), _) => rubric::next_audit_round(panel, board, texts),
        (Goal::Measure(criteria), _) => criteria::next_measurement(&desk, criteria),
        (_, Method::Compare) => compare::next_round(&desk, goal),
        (_, Method::Rubric) => rubric::next_round(&desk, goal),
        (_, Method::Jury) => jury::next_round(panel, board, goal),
    }
}

/// What the goal's remaining rounds are expected to take.
pub fn forecast(panel: &Panel, board: &Board, goal: &Goal) -> Result<Forecast, JudgingError> {
    let desk = Desk::new(panel, board);
    match (goal, board.brief.method) {
        (Goal::Audit(texts), _) => rubric::forecast_audit(panel, board, texts),
        (Goal::Measure(criteria), _) => criteria::forecast_measurement(&desk, criteria),
        (_, Method::Compare) => compare::forecast(&desk, goal),
        (_, Method::Rubric) => rubric::forecast(&desk, goal),
        (_, Method::Jury) => jury::forecast(panel, board, goal),
    }
}
