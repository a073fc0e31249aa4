//! The part of a record's explanation that its sheet does not hold.

use serde::Serialize;

use crate::boards::{Assessment, Bout, Deliberation, Explanation, RatingView};

#[derive(Serialize)]
pub struct Grounds {
    /// The actions that bind it, in words.
    actions: Vec<String>,
    ratings: Vec<RatingView>,
    comparisons: Vec<Bout>,
    assessment: Option<Assessment>,
    jury: Option<Deliberation>,
}

impl From<Explanation> for Grounds {
    fn from(explanation: Explanation) -> Self {
        let Explanation { actions, ratings, comparisons, assessment, jury, .. } = explanation;
        let actions = actions.into_iter().map(|step| step.text).collect();
        Self { actions, ratings, comparisons, assessment, jury }
    }
}
