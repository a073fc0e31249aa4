//! A solved board: what a plan previews and a version keeps.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Criterion, Fit, Level, Person, Row, Rule, StepNo};

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// The actions in force, oldest first.
    pub steps: Vec<Arc<Step>>,
    /// Shared with the parent unless a step called for a refit.
    pub fit: Arc<Fit>,
    /// By row; `None` is withheld. Records not yet placed lie past its end.
    pub scores: Vec<Option<Level>>,
    pub summary: Arc<Summary>,
}

impl Outcome {
    pub fn score(&self, row: Row) -> Option<Level> {
        *self.scores.get(row.index())?
    }
}

/// The small parts of an outcome, which are stored whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The criteria in force.
    pub criteria: Vec<Criterion>,
    /// Highest score first. People number them from 1.
    pub rules: Vec<Rule>,
    pub solver: SolverReport,
    /// Quotas and the distribution bind only this many rows, so that arrivals displace nobody.
    pub counted_rows: u32,
    /// The number the next action will get. Numbers are not reused.
    pub next_step: StepNo,
}

/// An action in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub number: StepNo,
    /// With rule numbers and "similar" already turned into conditions or ids.
    pub action: Action,
    pub by: Person,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SolverReport {
    pub status: SolverStatus,
    pub millis: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SolverStatus {
    Optimal,
    BestFound,
}
