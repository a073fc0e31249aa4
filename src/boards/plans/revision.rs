//! Edits to the steps of a plan, whether they are actions or edits to a suite.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::boards::{Error, Result};
use crate::domain::{Action, PlanNo};

/// Edits to a plan's steps, which are numbered from 1 as they stood before any of them.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Revision<S = Action> {
    pub drop: Vec<usize>,
    pub replace: Vec<Replacement<S>>,
    /// Steps to add at the end.
    pub add: Vec<S>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement<S = Action> {
    pub step: usize,
    pub with: S,
}

impl<S> Default for Revision<S> {
    fn default() -> Self {
        Self { drop: Vec::new(), replace: Vec::new(), add: Vec::new() }
    }
}

impl<S: Clone> Revision<S> {
    pub(in crate::boards) fn applied_to(self, plan: PlanNo, steps: &[S]) -> Result<Vec<S>> {
        if steps.is_empty() {
            return Err(Error::Conflict(format!(
                "plan {plan} has no steps of that kind to edit. Other changes need a plan of \
                 their own"
            )));
        }
        let mut steps: Vec<Option<S>> = steps.iter().cloned().map(Some).collect();
        let replacements =
            self.replace.into_iter().map(|replacement| (replacement.step, Some(replacement.with)));
        for (number, action) in
            replacements.chain(self.drop.into_iter().map(|number| (number, None)))
        {
            let missing = || Error::Invalid(format!("plan {plan} has no step {number}"));
            *steps.get_mut(number.wrapping_sub(1)).ok_or_else(missing)? = action;
        }
        let steps: Vec<S> = steps.into_iter().flatten().chain(self.add).collect();
        if steps.is_empty() {
            return Err(Error::Invalid(format!(
                "that would leave plan {plan} with no steps. Reject it instead"
            )));
        }
        Ok(steps)
    }
}
